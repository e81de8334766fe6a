//! The rig and its evaluation.

use glam::Vec3;
use mimique_core::{Error, Result};
use mimique_mesh::{Bounds, Mesh, Pose};

use crate::{
    Anatomy, FaceGraph, FileSpace, Groom, Muscles, Neck, Node, Relaxation, Relaxers, Skeleton, neck,
};

/// Offsets of some vertices from the neutral mesh.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shape {
    /// The name in the source file.
    pub name: String,
    /// The index of the graph node whose value is its weight.
    pub node: usize,
    /// The vertices that it moves, in ascending order.
    pub vertices: Vec<u32>,
    /// The offset of each of those, in metres.
    pub offsets: Vec<Vec3>,
}

impl Shape {
    /// A shape from one offset for every vertex. Zeros aren't stored.
    ///
    /// Its node is 0 until [`Rig::new`] or the caller sets it.
    pub fn from_offsets(name: impl Into<String>, offsets: impl IntoIterator<Item = Vec3>) -> Self {
        let all = offsets.into_iter();
        // Room for them all, given back afterwards, is cheaper than growing.
        let room = all.size_hint().0;
        let (vertices, offsets) = (Vec::with_capacity(room), Vec::with_capacity(room));
        let mut shape = Self { name: name.into(), node: 0, vertices, offsets };
        shape.set_offsets(all);
        shape.vertices.shrink_to_fit();
        shape.offsets.shrink_to_fit();
        shape
    }

    /// The vertices that it moves, with their offsets.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Vec3)> {
        self.vertices.iter().zip(&self.offsets).map(|(&vertex, &offset)| (vertex as usize, offset))
    }

    /// The offset of `vertex`.
    pub fn offset(&self, vertex: usize) -> Vec3 {
        self.vertices.binary_search(&(vertex as u32)).map_or(Vec3::ZERO, |at| self.offsets[at])
    }

    /// One offset for each of `count` vertices.
    #[doc(hidden)]
    pub fn dense(&self, count: usize) -> Vec<Vec3> {
        let mut offsets = vec![Vec3::ZERO; count];
        self.add_to(&mut offsets, 1.0);
        offsets
    }

    /// Replaces its offsets in their own memory, given one for every vertex.
    #[doc(hidden)]
    pub fn set_offsets(&mut self, offsets: impl IntoIterator<Item = Vec3>) {
        self.vertices.clear();
        self.offsets.clear();
        for (vertex, offset) in (0..).zip(offsets).filter(|pair| pair.1 != Vec3::ZERO) {
            self.vertices.push(vertex);
            self.offsets.push(offset);
        }
    }

    /// Adds `weight` times the shape to `points`.
    #[doc(hidden)]
    pub fn add_to(&self, points: &mut [Vec3], weight: f32) {
        const RUN: usize = 8;
        if weight == 0.0 {
            return;
        }
        for (vertices, offsets) in self.vertices.chunks(RUN).zip(self.offsets.chunks(RUN)) {
            let first = vertices[0] as usize;
            // Most vertices come in runs, which are added as whole vectors.
            if let (Ok(offsets), true) = (
                <&[Vec3; RUN]>::try_from(offsets),
                vertices.last() == Some(&(vertices[0] + RUN as u32 - 1)),
            ) {
                let run = points[first..first + RUN].iter_mut().zip(offsets);
                run.for_each(|(point, offset)| *point += offset * weight);
            } else {
                vertices.iter().zip(offsets).for_each(|(&v, o)| points[v as usize] += o * weight);
            }
        }
    }
}

/// Another name by which a clip can drive a control.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alias {
    /// The name of a clip's curve.
    pub name: String,
    /// The name of the control that it drives.
    pub control: String,
    /// The factor on the curve: −1 for the negative half of a two-sided control.
    pub weight: f64,
}

impl Alias {
    /// Lets the curve `name` drive `control`.
    pub fn new(name: impl Into<String>, control: impl Into<String>, weight: f64) -> Self {
        Self { name: name.into(), control: control.into(), weight }
    }
}

/// A neutral mesh and everything that deforms it.
///
/// The graph turns controls into node values. Shapes are added by their nodes'
/// values, relaxations smooth their sum, then the skeleton moves the result.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rig {
    /// The mesh with every node at zero, which differs from the rest pose if defaults aren't zero.
    pub mesh: Mesh,
    /// Controls, and the nodes derived from them.
    pub graph: FaceGraph,
    /// Blendshapes.
    pub shapes: Vec<Shape>,
    /// Masked relaxations, applied in this order.
    pub relaxations: Vec<Relaxation>,
    /// Joints and skin.
    pub skeleton: Skeleton,
    /// Fur and hair.
    pub grooms: Vec<Groom>,
    /// The curves and known poses of a muscle rig.
    pub muscles: Option<Muscles>,
    /// The parts that the rig's maker stated. The rest is found from the shapes when needed.
    pub anatomy: Anatomy,
    /// Names that override the vocabulary when a clip plays on this rig.
    pub aliases: Vec<Alias>,
    /// The phoneme map of the rig's setup, as the TOML of a standalone map.
    pub phonemes: Option<String>,
    /// The units and axes of the rig's source, and so of its caches.
    pub space: FileSpace,
}

impl Rig {
    /// A rig in which each shape has a control of its own name, from 0 to 1.
    pub fn new(mesh: Mesh, mut shapes: Vec<Shape>) -> Result<Self> {
        shapes.iter_mut().enumerate().for_each(|(index, shape)| shape.node = index);
        let graph =
            FaceGraph::new(shapes.iter().map(|shape| Node::control(&shape.name)).collect())?;
        let rig = Self { mesh, graph, shapes, ..Self::default() };
        rig.validate().map(|()| rig)
    }

    /// Checks that the parts agree. Other methods may panic on a rig that fails this.
    pub fn validate(&self) -> Result<()> {
        self.mesh.validate()?;
        let fail = |problem: String| Error::input(problem, "correct the rig or its setup file");
        let (vertex_count, node_count) = (self.mesh.points.len(), self.graph.nodes().len());
        for shape in &self.shapes {
            let problem = if shape.node >= node_count {
                "its node doesn't exist".into()
            } else if shape.vertices.len() != shape.offsets.len()
                || !shape.vertices.is_sorted_by(|a, b| a < b)
                || shape.vertices.last().is_some_and(|&last| last as usize >= vertex_count)
            {
                format!("it needs one offset each for ascending vertices below {vertex_count}")
            } else if let Some((vertex, _)) = shape.iter().find(|pair| !pair.1.is_finite()) {
                format!("the offset of vertex {vertex} is not a finite number")
            } else {
                continue;
            };
            return Err(fail(problem).at(format!("shape \"{}\"", shape.name)));
        }
        for (index, relaxation) in self.relaxations.iter().enumerate() {
            let repeated = self.relaxations[..index].iter().any(|r| r.name == relaxation.name);
            let flaw = repeated.then(|| "two relaxations have this name".into());
            if let Some(flaw) = flaw.or_else(|| relaxation.flaw(vertex_count, node_count)) {
                return Err(fail(flaw).at(format!("relaxation \"{}\"", relaxation.name)));
            }
        }
        let joints = &self.skeleton.joints;
        for (index, joint) in joints.iter().enumerate() {
            let sound = joint.parent.is_none_or(|parent| parent < index)
                && joint.pivot.is_finite()
                && joint.drives.iter().all(|drive| {
                    drive.node < node_count && (drive.rotation + drive.translation).is_finite()
                });
            if !sound {
                let problem = "it needs an earlier parent, finite numbers and existing nodes";
                return Err(fail(problem.into()).at(format!("joint \"{}\"", joint.name)));
            }
        }
        let unsound =
            |&(joint, weight): &(u32, f32)| joint as usize >= joints.len() || !weight.is_finite();
        if let Some(vertex) =
            (0..vertex_count).find(|&v| self.skeleton.skin.of(v).iter().any(unsound))
        {
            return Err(fail(format!("vertex {vertex} has an unusable skin weight")));
        }
        for groom in &self.grooms {
            if let Some(flaw) = groom.flaw(vertex_count) {
                return Err(fail(flaw).at(format!("groom \"{}\"", groom.name)));
            }
        }
        if let Some(flaw) = self.muscles.as_ref().and_then(|muscles| muscles.flaw(vertex_count)) {
            return Err(fail(flaw.into()));
        }
        self.anatomy.flaw(vertex_count).map_or(Ok(()), |flaw| Err(fail(flaw)))
    }

    /// The vertices in head space, given a value for each control.
    ///
    /// Each call prepares the relaxations that act. A [`BakedTake`](crate::BakedTake) does so once.
    pub fn pose(&self, controls: &[f64]) -> Vec<Vec3> {
        let mut points = Vec::new();
        self.pose_into(controls, &mut points);
        points
    }

    /// As [`Rig::pose`], reusing `points`.
    pub fn pose_into(&self, controls: &[f64], points: &mut Vec<Vec3>) {
        let values = self.graph.evaluate(controls);
        self.deform_into(&Relaxers::acting(self, &values), &values, points);
    }

    /// As [`Rig::pose_into`], with this rig's relaxations prepared already.
    #[doc(hidden)]
    pub fn pose_with(&self, relaxers: &Relaxers, controls: &[f64], points: &mut Vec<Vec3>) {
        self.deform_into(relaxers, &self.graph.evaluate(controls), points);
    }

    /// As [`Rig::pose_with`], then moved by a clip's `head` pose, given this rig's [`Rig::neck`].
    #[doc(hidden)]
    pub fn pose_moved(
        &self,
        relaxers: &Relaxers,
        controls: &[f64],
        (neck, head): (Option<Neck>, Pose),
        points: &mut Vec<Vec3>,
    ) {
        let values = self.graph.evaluate(controls);
        self.shape_into(&values, points);
        relaxers.apply(&values, points);
        let (turn, whole) = neck::share(neck, head);
        self.skeleton.deform_by(&self.skeleton.turned_motions(&values, turn), points);
        neck::move_whole(whole, points);
    }

    fn deform_into(&self, relaxers: &Relaxers, values: &[f64], points: &mut Vec<Vec3>) {
        self.shape_into(values, points);
        relaxers.apply(values, points);
        self.skeleton.deform(values, points);
    }

    /// The neutral plus the shapes, given the value of every node.
    #[doc(hidden)]
    pub fn shape_into(&self, values: &[f64], points: &mut Vec<Vec3>) {
        points.clone_from(&self.mesh.points);
        self.shapes.iter().for_each(|shape| shape.add_to(points, values[shape.node] as f32));
    }

    /// The box round the head: the vertices that shapes or driven joints noticeably move.
    ///
    /// If nothing moves, it is the box round the whole mesh.
    pub fn head_bounds(&self) -> Option<Bounds> {
        let points = &self.mesh.points;
        let mut reach = vec![0.0f32; points.len()];
        for (vertex, offset) in self.shapes.iter().flat_map(Shape::iter) {
            reach[vertex] = reach[vertex].max(offset.length_squared());
        }
        // A fiftieth of the longest offset: exporters leave noise on still vertices.
        let noticeable = reach.iter().fold(0.0f32, |a, &b| a.max(b)) / 2500.0;
        let movers = self.skeleton.movers();
        let follows =
            |&(joint, weight): &(u32, f32)| weight > 0.1 && movers[joint as usize].is_some();
        let moving = (0..points.len())
            .filter(|&v| reach[v] > noticeable || self.skeleton.skin.of(v).iter().any(follows));
        Bounds::of(moving.map(|vertex| points[vertex]))
            .filter(|bounds| bounds.size().max_element() > 0.0)
            .or_else(|| Bounds::of(points.iter().copied()))
    }

    /// The longest side of [`Rig::head_bounds`], about 0.2 m for an adult.
    ///
    /// Weights and tolerances are relative to it. It is never zero.
    pub fn head_size(&self) -> f32 {
        let size = self.head_bounds().map_or(0.0, |bounds| bounds.size().max_element());
        if size > 0.0 { size } else { 1.0 }
    }

    /// For each vertex, the first vertex that is the same point of the surface.
    ///
    /// Copies along a UV or material seam agree in position, offsets and skin.
    /// Lips that merely touch don't, so they stay apart.
    pub fn weld_map(&self) -> Vec<u32> {
        // Adding zero makes −0 and +0 the same bits.
        let bits = |v: Vec3| (v + Vec3::ZERO).to_array().map(f32::to_bits);
        let skin = &self.skeleton.skin;
        let same = |a: usize, b: usize| {
            // Exporters list a vertex's joints in any order.
            skin.of(a).len() == skin.of(b).len()
                && skin.of(a).iter().all(|influence| skin.of(b).contains(influence))
                && self.shapes.iter().all(|s| s.offset(a) == s.offset(b))
        };
        let key =
            |[x, y, z]: [u32; 3]| u128::from(x) << 96 | u128::from(y) << 64 | u128::from(z) << 32;
        let mut by_place: Vec<u128> = self
            .mesh
            .points
            .iter()
            .zip(0..)
            .map(|(&point, vertex)| key(bits(point)) | vertex)
            .collect();
        by_place.sort_unstable();
        let mut weld: Vec<u32> = (0..by_place.len() as u32).collect();
        let mut firsts: Vec<u32> = Vec::new();
        for at_place in by_place.chunk_by(|a, b| a >> 32 == b >> 32) {
            firsts.clear();
            for vertex in at_place.iter().map(|&key| key as u32) {
                match firsts.iter().find(|&&first| same(first as usize, vertex as usize)) {
                    Some(&first) => weld[vertex as usize] = first,
                    None => firsts.push(vertex),
                }
            }
        }
        weld
    }
}
