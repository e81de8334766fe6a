//! From blend shape channels to shapes and controls.
//!
//! A channel holds poses, each reached at a weight. Between them, and beyond the last, the mesh
//! moves in straight lines.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::Vec3;
use mimique_core::{Result, WarningKind, Warnings, limits};
use mimique_formats::gltf::share_controls;
use mimique_rig::{FaceGraph, Node, Rig, Shape, conventions};

use crate::math::vector;
use crate::model::{Model, Part};

/// The property of a channel that holds its weight, in percent.
pub(crate) const PERCENT: &str = "DeformPercent";

/// Where a channel's weight is keyed, which in the oldest files is a property of its mesh.
pub(crate) fn weight_of(channel: &ufbx::BlendChannel) -> (&ufbx::Element, &str) {
    let mut inputs = channel.element.connections_dst.iter();
    let link = inputs.find(|own| &*own.dst_prop == PERCENT && !own.src_prop.is_empty());
    let is_keyed = |own: &&ufbx::Connection| {
        own.src.connections_dst.iter().any(|key| *key.dst_prop == *own.src_prop)
    };
    link.filter(is_keyed).map_or((&channel.element, PERCENT), |own| (&*own.src, &*own.src_prop))
}

/// Offsets in memory, for ascending vertices of the model.
pub(crate) type Offsets = Vec<(u32, Vec3)>;

/// A channel's poses by rising weight, with the neutral among them as `None`.
fn poses(channel: &ufbx::BlendChannel) -> Vec<(f64, Option<&ufbx::BlendShape>)> {
    // Percentages such as 49.9 are stored with rounding that differs from mesh to mesh.
    let keys = channel
        .keyframes
        .iter()
        .map(|key| ((key.target_weight * 1e6).round() / 1e6, Some(&*key.shape)));
    let mut poses: Vec<_> = [(0.0, None)].into_iter().chain(keys).collect();
    poses.retain(|pose| pose.0.is_finite());
    poses.sort_by(|a, b| (a.0 + 0.0).total_cmp(&(b.0 + 0.0)));
    poses.dedup_by_key(|pose| pose.0);
    poses
}

/// The sum of some of a part's `shapes`, each with a factor.
fn sum<'a>(part: &Part, shapes: impl IntoIterator<Item = (&'a ufbx::BlendShape, f64)>) -> Offsets {
    let mut offsets = Offsets::new();
    for (shape, factor) in shapes.into_iter().filter(|pair| pair.1 != 0.0) {
        let stored = shape.offset_vertices.iter().zip(shape.position_offsets.iter()).enumerate();
        for (at, (&vertex, &offset)) in stored.filter(|o| (*o.1.0 as usize) < part.vertices.len()) {
            let offset = vector(offset) * factor * shape.offset_weights.get(at).unwrap_or(&1.0);
            let offset = part.transform(vertex as usize).transform_vector3(offset).as_vec3();
            offsets.push((vertex + part.vertices.start as u32, offset));
        }
    }
    offsets.sort_by_key(|pair| pair.0);
    offsets.dedup_by(|later, kept| {
        let is_repeat = later.0 == kept.0;
        if is_repeat {
            kept.1 += later.1;
        }
        is_repeat
    });
    offsets.retain(|pair| pair.1 != Vec3::ZERO);
    offsets
}

/// How `channel` moves its part at `weight`.
pub(crate) fn offsets_at(part: &Part, channel: &ufbx::BlendChannel, weight: f64) -> Offsets {
    let poses = poses(channel);
    if poses.len() < 2 {
        return Offsets::new();
    }
    let after = poses.partition_point(|pose| pose.0 < weight).clamp(1, poses.len() - 1);
    let (a, b) = (poses[after - 1], poses[after]);
    let share = (weight - a.0) / (b.0 - a.0);
    sum(part, a.1.zip(Some(1.0 - share)).into_iter().chain(b.1.zip(Some(share))))
}

/// Shapes that gather the offsets given under one name, mesh after mesh.
#[derive(Default)]
struct Gathered {
    shapes: Vec<Shape>,
    places: HashMap<String, usize>,
}

impl Gathered {
    fn add(&mut self, name: &str, offsets: Offsets) -> usize {
        let place = *self.places.entry(name.into()).or_insert(self.shapes.len());
        if place == self.shapes.len() {
            self.shapes.push(Shape::from_offsets(name, []));
        }
        let shape = &mut self.shapes[place];
        // A name that one mesh repeats keeps its first offsets.
        if offsets.first().is_some_and(|first| shape.vertices.last() < Some(&first.0)) {
            shape.vertices.extend(offsets.iter().map(|pair| pair.0));
            shape.offsets.extend(offsets.iter().map(|pair| pair.1));
        }
        place
    }
}

/// Every pose as a shape of its own name, for a file whose note says how they are driven.
pub(crate) fn as_stored(model: &Model) -> Vec<Shape> {
    let mut gathered = Gathered::default();
    for part in &model.parts {
        for (name, channel) in &part.channels {
            gathered.add(name, offsets_at(part, channel, 1.0));
            let steps = poses(channel).into_iter().filter(|pose| pose.0 != 1.0);
            for shape in steps.filter_map(|pose| pose.1).filter(|_| channel.keyframes.len() > 1) {
                gathered.add(&shape.element.name, sum(part, [(shape, 1.0)]));
            }
        }
    }
    gathered.shapes
}

/// The lowest and highest weights that the file may give `channel`.
fn reach(scene: &ufbx::Scene, channel: &ufbx::BlendChannel) -> (f64, f64) {
    let mut weights = vec![channel.weight];
    for layer in &scene.anim_layers {
        let (element, property) = weight_of(channel);
        let prop = ufbx::find_anim_prop(layer, element, property);
        let Some(curve) = prop.and_then(|prop| prop.anim_value.curves[0].as_deref()) else {
            continue;
        };
        weights.extend([curve.min_value / 100.0, curve.max_value / 100.0]);
        // A cubic stays between its handles.
        let cubic = |pair: &&[ufbx::Keyframe]| pair[0].interpolation == ufbx::Interpolation::Cubic;
        for pair in curve.keyframes.windows(2).filter(cubic) {
            weights.push((pair[0].value + f64::from(pair[0].right.dy)) / 100.0);
            weights.push((pair[1].value - f64::from(pair[1].left.dy)) / 100.0);
        }
    }
    let beyond = weights.into_iter().filter(|w| w.is_finite() && !(-1e-6..=1.0 + 1e-6).contains(w));
    beyond.fold((0.0, 1.0), |(low, high), weight| (weight.min(low), weight.max(high)))
}

fn report_flaws(part: &Part, name: &str, channel: &ufbx::BlendChannel, warnings: &mut Warnings) {
    let mut vertices = channel.keyframes.iter().flat_map(|key| key.shape.offset_vertices.iter());
    if let Some(vertex) = vertices.find(|&&vertex| vertex as usize >= part.vertices.len()) {
        let message = format!(
            "shape \"{name}\" moves vertex {}, which \"{}\" lacks; such offsets were left out",
            *vertex as i32, part.node.element.name
        );
        warnings.push(WarningKind::Repaired, message);
    }
    if poses(channel).len() <= channel.keyframes.len() {
        let message =
            format!("\"{name}\" has a pose at 0% or two at one weight, so one was left out");
        warnings.push(WarningKind::Dropped, message);
    }
}

/// Gives `rig`, which is the model's, the shapes and controls that its channels state.
pub(crate) fn build(model: &Model, rig: &mut Rig, warnings: &mut Warnings) -> Result<()> {
    limits::SHAPES.check(model.scene.blend_shapes.len().max(model.scene.blend_channels.len()))?;
    let (mut gathered, mut uses, face) = (Gathered::default(), Vec::new(), model.face());
    let (mut meshes, mut defaults, mut of_face) = (Vec::new(), Vec::new(), Vec::new());
    for (number, part) in model.parts.iter().enumerate() {
        for &(ref name, channel) in &part.channels {
            report_flaws(part, name, channel, warnings);
            let shape = gathered.add(name, offsets_at(part, channel, 1.0));
            if shape == meshes.len() {
                meshes.push(HashSet::new());
                defaults.push(Some(channel.weight).filter(|w| w.is_finite()).unwrap_or(0.0));
            }
            meshes[shape].insert(number);
            of_face.extend((face == Some(number)).then_some(shape));
            uses.push((shape, part, channel));
        }
    }
    rig.shapes = gathered.shapes;
    share_controls(rig, meshes, &of_face, &defaults)?;

    let mut nodes = rig.graph.nodes().to_vec();
    let mut families: BTreeMap<usize, Vec<(&Part, &ufbx::BlendChannel)>> = BTreeMap::new();
    for (shape, part, channel) in uses {
        families.entry(rig.shapes[shape].node).or_default().push((part, channel));
    }
    for (base, family) in families {
        let nested = family.iter().filter(|(_, channel)| channel.keyframes.len() > 1);
        let mut knots: Vec<f64> = nested.flat_map(|own| poses(own.1)).map(|pose| pose.0).collect();
        knots.sort_by(f64::total_cmp);
        knots.dedup();
        knots.retain(|&knot| knot != 0.0 && knot != 1.0);
        limits::SHAPES.check(rig.shapes.len() + knots.len())?;
        let reaches = family.iter().map(|own| reach(model.scene, own.1));
        for (low, high) in reaches.chain(knots.iter().map(|&knot| (knot, knot))) {
            (nodes[base].min, nodes[base].max) =
                (nodes[base].min.min(low), nodes[base].max.max(high));
        }
        // Meshes that share a control all get its poses, or those without would stall there.
        let mut steps = Vec::new();
        for knot in knots {
            let mut name = format!("{}@{knot}", nodes[base].name);
            while rig.graph.find(&name).is_some() {
                name.push('\'');
            }
            let mut step = Gathered::default();
            for (part, channel) in &family {
                step.add(&name, offsets_at(part, channel, knot));
            }
            step.shapes[0].node = nodes.len();
            rig.shapes.append(&mut step.shapes);
            steps.push((nodes.len(), knot));
            nodes.push(Node::control(name));
        }
        if !steps.is_empty() {
            conventions::add_inbetweens(&mut nodes, &mut rig.shapes, base, &steps);
        }
    }
    FaceGraph::new(nodes).map(|graph| rig.graph = graph)
}
