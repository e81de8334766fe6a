//! Makes a file's blend shape channels those of a rig. One that is already right stays as it is.

use std::collections::HashSet;

use mimique_formats::description::shape_names;
use mimique_formats::inbetweens::peak;
use mimique_rig::{Rig, Shape};

use super::file::{File, id_of};
use super::tree::Property::Number;
use super::tree::node;
use crate::math::inverse;
use crate::model::{Model, Part};
use crate::shapes::{Offsets, PERCENT, offsets_at};

/// The channels of the file, once they are the rig's.
#[derive(Default)]
pub(super) struct Channels {
    /// Each one's identifier, and the node of the graph whose value is its weight.
    pub all: Vec<(i64, usize)>,
    /// Whether in-betweens were nested or made plain, so that earlier keys have lost their meaning.
    pub are_regrouped: bool,
}

/// What one channel is to hold.
struct Wanted<'a> {
    name: &'a str,
    node: usize,
    /// The weight, name and offsets of each pose, by rising weight.
    poses: Vec<(f64, &'a str, Offsets)>,
}

fn within(shape: &Shape, part: &Part) -> Offsets {
    let [first, end] = [part.vertices.start, part.vertices.end]
        .map(|bound| shape.vertices.partition_point(|&vertex| (vertex as usize) < bound));
    shape.vertices[first..end]
        .iter()
        .copied()
        .zip(shape.offsets[first..end].iter().copied())
        .collect()
}

/// The channels of one part: those that move it, that it has already, or that it alone `adopts`.
fn wanted<'a>(
    (rig, names): (&Rig, &'a [String]),
    part: &Part,
    adopts: impl Fn(usize) -> bool,
    nests: bool,
) -> Vec<Wanted<'a>> {
    let peaks: Vec<_> =
        rig.shapes.iter().map(|shape| peak(rig, shape.node).filter(|_| nests)).collect();
    let family = |base: usize| {
        (0..peaks.len()).filter(|&own| peaks[own].is_some_and(|p| p.0 == base)).collect::<Vec<_>>()
    };
    let is_full = |shape: usize| peaks[shape].is_some_and(|peak| peak.1 == 1.0);
    let existing: HashSet<&str> = part.channels.iter().map(|channel| &*channel.0).collect();
    let is_here = |shape: usize| {
        existing.contains(&*names[shape])
            || adopts(shape)
            || !within(&rig.shapes[shape], part).is_empty()
    };
    let mut all = Vec::new();
    for (shape, own) in rig.shapes.iter().enumerate() {
        let pose = |shape: usize, at| (at, &*names[shape], within(&rig.shapes[shape], part));
        let (name, kin) = (&*names[shape], peaks[shape].map(|peak| (peak.0, family(peak.0))));
        let Some((base, kin)) = kin.filter(|kin| kin.1.iter().any(|&own| is_full(own))) else {
            all.extend(is_here(shape).then(|| Wanted {
                name,
                node: own.node,
                poses: vec![pose(shape, 1.0)],
            }));
            continue;
        };
        // The first full pose here carries the in-betweens, and any other only pauses at them.
        let (fulls, steps): (Vec<usize>, Vec<usize>) = kin.iter().partition(|&&own| is_full(own));
        let carrier = fulls.iter().copied().find(|&own| is_here(own)).unwrap_or(fulls[0]);
        let is_needed = is_here(shape) || shape == carrier && steps.iter().any(|&own| is_here(own));
        if is_full(shape) && is_needed {
            let mut poses: Vec<_> =
                steps.iter().filter_map(|&own| Some(pose(own, peaks[own]?.1))).collect();
            poses.iter_mut().filter(|_| shape != carrier).for_each(|pose| pose.2.clear());
            poses.push(pose(shape, 1.0));
            poses.sort_by(|a, b| a.0.total_cmp(&b.0));
            all.push(Wanted { name, node: base, poses });
        }
    }
    all
}

/// Whether `channel` already holds the one pose that is `wanted`.
fn is_right(part: &Part, channel: &ufbx::BlendChannel, wanted: &Wanted) -> bool {
    let ([key], [(_, _, offsets)]) = (&*channel.keyframes, &wanted.poses[..]) else {
        return false;
    };
    let stored = offsets_at(part, channel, 1.0);
    let is_near = |(a, b): (&(u32, glam::Vec3), &(u32, glam::Vec3))| {
        a.0 == b.0 && a.1.abs_diff_eq(b.1, 1e-6 * a.1.length())
    };
    // Blender refuses a file whose shape names a vertex that isn't there.
    key.shape.offset_vertices.iter().all(|&vertex| (vertex as usize) < part.vertices.len())
        && key.target_weight == 1.0
        && stored.len() == offsets.len()
        && stored.iter().zip(offsets).all(is_near)
}

fn add_pose(file: &mut File, part: &Part, name: &str, offsets: &Offsets) -> i64 {
    let (mut vertices, mut stored) = (Vec::<i32>::new(), Vec::<f64>::new());
    for &(vertex, offset) in offsets {
        let vertex = vertex as usize - part.vertices.start;
        vertices.push(vertex as i32);
        stored.extend(
            inverse(part.transform(vertex)).transform_vector3(offset.as_dvec3()).to_array(),
        );
    }
    // Some readers drop a shape that lists no vertex.
    if vertices.is_empty() {
        (vertices, stored) = (vec![0], vec![0.0; 3]);
    }
    let shape = [node!("Version", 100), node!("Indexes", vertices), node!("Vertices", stored)];
    file.add(node!("Geometry").with(shape), [name, "Geometry", "Shape"])
}

/// The identifiers of the keys on `element`: its curve nodes, and their curves.
pub(super) fn keys_on(element: &ufbx::Element) -> Vec<i64> {
    let values = element.connections_dst.iter().filter_map(|own| ufbx::as_anim_value(&own.src));
    let parts = values.flat_map(|value| {
        value.curves.iter().flatten().map(|curve| &curve.element).chain([&value.element])
    });
    parts.map(id_of).collect()
}

/// Gives every mesh of `model` the shapes of `rig`, with in-betweens under their control if `nests`.
pub(super) fn update(file: &mut File, model: &Model, rig: &Rig, nests: bool) -> Channels {
    let (names, rests) = (shape_names(rig), rig.graph.evaluate(&rig.graph.defaults()));
    let (mut channels, mut gone, mut done) = (Channels::default(), HashSet::new(), HashSet::new());
    let placed: HashSet<&str> =
        model.parts.iter().flat_map(|p| &p.channels).map(|own| &*own.0).collect();
    for (number, part) in model.parts.iter().enumerate() {
        if !done.insert(part.mesh.element.element_id) {
            continue;
        }
        let is_face = model.face() == Some(number);
        let adopts = |shape: usize| {
            is_face && rig.shapes[shape].vertices.is_empty() && !placed.contains(&*names[shape])
        };
        let wanted = wanted((rig, &names), part, adopts, nests);
        let mut deformer = part.mesh.blend_deformers.first().map(|own| id_of(&own.element));
        for (name, channel) in &part.channels {
            if wanted.iter().all(|own| own.name != name) {
                gone.extend(keys_on(&channel.element).into_iter().chain([id_of(&channel.element)]));
                gone.extend(channel.keyframes.iter().map(|key| id_of(&key.shape.element)));
            }
        }
        for wanted in wanted {
            let old = part.channels.iter().find(|own| own.0 == wanted.name).map(|own| own.1);
            let id = old.map_or_else(
                || {
                    let deformer = *deformer.get_or_insert_with(|| {
                        let own = node!("Deformer").with([node!("Version", 100)]);
                        let name = format!("{}_shapes", part.node.element.name);
                        let id = file.add(own, [&name, "Deformer", "BlendShape"]);
                        file.connect(id, id_of(&part.mesh.element));
                        id
                    });
                    let own = node!("Deformer").with([node!("Version", 100)]);
                    let id = file.add(own, [wanted.name, "SubDeformer", "BlendShapeChannel"]);
                    file.connect(id, deformer);
                    id
                },
                |old| id_of(&old.element),
            );
            let mut weights = None;
            if old.is_none_or(|old| !is_right(part, old, &wanted)) {
                let keys = old.map_or(&[][..], |old| &*old.keyframes);
                channels.are_regrouped |=
                    old.is_some() && (keys.len() > 1) != (wanted.poses.len() > 1);
                gone.extend(keys.iter().map(|key| id_of(&key.shape.element)));
                for (_, name, offsets) in &wanted.poses {
                    let pose = add_pose(file, part, name, offsets);
                    file.connect(pose, id);
                }
                weights =
                    Some(wanted.poses.iter().map(|pose| 100.0 * pose.0).collect::<Vec<f64>>());
            }
            if let Some(channel) = file.object(id) {
                let percent = 100.0 * rests[wanted.node];
                if old.is_none_or(|old| (100.0 * old.weight - percent).abs() > 1e-6) {
                    channel.set(PERCENT, Number(percent));
                    channel.put(node!(PERCENT, percent));
                }
                weights.into_iter().for_each(|weights| channel.put(node!("FullWeights", weights)));
            }
            channels.all.push((id, wanted.node));
        }
    }
    file.remove(&gone);
    channels
}
