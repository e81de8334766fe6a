//! Joints that the face graph moves, and the skin that follows them.
//!
//! Everything is stated in the rest pose and in the mesh's own space, so joints
//! need no orientation and no bind matrix.

use glam::{Affine3A, DQuat, DVec3, Vec3};
use mimique_mesh::Pose;

/// How one node moves one joint, per unit of the node's value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drive {
    /// The index of the node.
    pub node: usize,
    /// The axis of rotation about the joint's pivot, with the angle in radians as its length.
    pub rotation: DVec3,
    /// Metres, added after all of the joint's rotations.
    pub translation: DVec3,
}

impl Drive {
    /// A drive by `node`.
    pub fn new(node: usize, rotation: DVec3, translation: DVec3) -> Self {
        Self { node, rotation, translation }
    }
}

/// A pivot that skin can follow.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Joint {
    /// The name in the source file.
    pub name: String,
    /// The joint that carries it, which comes earlier in the list.
    pub parent: Option<usize>,
    /// Its place in the rest pose.
    pub pivot: DVec3,
    /// What moves it. Rotations apply in this order, about fixed axes.
    pub drives: Vec<Drive>,
}

impl Joint {
    /// A joint that nothing drives yet.
    pub fn new(name: impl Into<String>, parent: Option<usize>, pivot: DVec3) -> Self {
        Self { name: name.into(), parent, pivot, drives: Vec::new() }
    }

    /// Its own motion from rest, before its parent's, given the value of every node.
    #[doc(hidden)]
    pub fn local_motion(&self, values: &[f64]) -> Pose {
        let (mut rotation, mut shift) = (DQuat::IDENTITY, DVec3::ZERO);
        for drive in &self.drives {
            rotation = DQuat::from_scaled_axis(drive.rotation * values[drive.node]) * rotation;
            shift += drive.translation * values[drive.node];
        }
        Pose { rotation, translation: self.pivot - rotation * self.pivot + shift }
    }
}

/// Which joints each vertex follows.
///
/// A vertex stays still by as much as its weights fall short of one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Skin {
    ends: Vec<u32>,
    influences: Vec<(u32, f32)>,
}

impl Skin {
    /// Appends the next vertex's `(joint, weight)` pairs, less those with no weight.
    pub fn push(&mut self, influences: impl IntoIterator<Item = (u32, f32)>) {
        self.influences.extend(influences.into_iter().filter(|influence| influence.1 != 0.0));
        self.ends.push(self.influences.len() as u32);
    }

    /// How many vertices were pushed.
    pub(crate) fn vertex_count(&self) -> usize {
        self.ends.len()
    }

    /// The `(joint, weight)` pairs of `vertex`. Vertices never pushed have none.
    #[inline]
    pub fn of(&self, vertex: usize) -> &[(u32, f32)] {
        let Some(&end) = self.ends.get(vertex) else { return &[] };
        let start = if vertex == 0 { 0 } else { self.ends[vertex - 1] };
        &self.influences[start as usize..end as usize]
    }
}

/// Joints and skin. A rig of shapes alone has an empty one.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Skeleton {
    /// Parents before their children.
    pub joints: Vec<Joint>,
    /// Which joints each vertex follows.
    pub skin: Skin,
}

impl Skeleton {
    /// Each joint's whole motion from rest, given the value of every node.
    #[doc(hidden)]
    pub fn motions(&self, values: &[f64]) -> Vec<Pose> {
        self.turned_motions(values, None)
    }

    /// As [`Skeleton::motions`], with a further `turn` of one joint.
    #[doc(hidden)]
    pub fn turned_motions(&self, values: &[f64], turn: Option<(usize, Pose)>) -> Vec<Pose> {
        let mut motions = Vec::with_capacity(self.joints.len());
        self.motions_into(values, turn, &mut motions);
        motions
    }

    pub(crate) fn motions_into(
        &self,
        values: &[f64],
        turn: Option<(usize, Pose)>,
        motions: &mut Vec<Pose>,
    ) {
        motions.clear();
        for (index, joint) in self.joints.iter().enumerate() {
            let local = joint.local_motion(values);
            let local = turn.filter(|turn| turn.0 == index).map_or(local, |turn| turn.1 * local);
            motions.push(joint.parent.map_or(local, |parent| motions[parent] * local));
        }
    }

    /// For each joint, the nearest joint at or above it that has a drive.
    #[doc(hidden)]
    pub fn movers(&self) -> Vec<Option<usize>> {
        let mut movers: Vec<Option<usize>> = Vec::with_capacity(self.joints.len());
        for (index, joint) in self.joints.iter().enumerate() {
            let inherited = joint.parent.and_then(|parent| movers[parent]);
            movers.push(if joint.drives.is_empty() { inherited } else { Some(index) });
        }
        movers
    }

    /// Moves `points` by linear blend skinning.
    #[doc(hidden)]
    pub fn deform(&self, values: &[f64], points: &mut [Vec3]) {
        self.deform_by(&self.motions(values), points);
    }

    /// As [`Skeleton::deform`], given each joint's whole motion.
    #[doc(hidden)]
    pub fn deform_by(&self, motions: &[Pose], points: &mut [Vec3]) {
        self.deform_in(&mut Vec::new(), motions, points);
    }

    /// As [`Skeleton::deform_by`], with `matrices` as working memory.
    pub(crate) fn deform_in(
        &self,
        matrices: &mut Vec<Option<Affine3A>>,
        motions: &[Pose],
        points: &mut [Vec3],
    ) {
        let moving = |motion: &Pose| {
            (*motion != Pose::IDENTITY).then(|| {
                let (rotation, shift) = (motion.rotation.as_quat(), motion.translation.as_vec3());
                Affine3A::from_rotation_translation(rotation, shift)
            })
        };
        matrices.clear();
        matrices.extend(motions.iter().map(moving));
        if matrices.iter().all(Option::is_none) {
            return;
        }
        for (vertex, point) in points.iter_mut().enumerate() {
            let rest = *point;
            for &(joint, weight) in self.skin.of(vertex) {
                if let Some(matrix) = &matrices[joint as usize] {
                    *point += (matrix.transform_point3(rest) - rest) * weight;
                }
            }
        }
    }
}
