//! How a clip's head pose moves a rig that has a body.

use glam::{DAffine3, DVec3, Vec3};
use mimique_mesh::Pose;

use crate::Rig;

/// The joint on which a character's head turns.
///
/// A head pose is the motion of the face. The joint takes its rotation, and the whole character
/// only the shift that is left, so the body neither tilts nor parts from the head.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neck {
    /// The joint's index.
    pub joint: usize,
    /// Its place at rest.
    pub pivot: DVec3,
}

impl Neck {
    /// The joint's turn about its pivot, and the motion of the whole rig that follows it.
    pub fn split(&self, head: Pose) -> (Pose, Pose) {
        let rotation = head.rotation.normalize();
        let turn = Pose { rotation, translation: self.pivot - rotation * self.pivot };
        (turn, Pose { translation: head.translation - turn.translation, ..Pose::IDENTITY })
    }
}

/// The turn of a joint, if there is a neck, and the motion that is left for the whole rig.
pub(crate) fn share(neck: Option<Neck>, head: Pose) -> (Option<(usize, Pose)>, Pose) {
    neck.map_or((None, head), |neck| {
        let (turn, whole) = neck.split(head);
        (Some((neck.joint, turn)), whole)
    })
}

pub(crate) fn move_whole(whole: Pose, points: &mut [Vec3]) {
    if whole != Pose::IDENTITY {
        let world_from_rig =
            DAffine3::from_rotation_translation(whole.rotation.normalize(), whole.translation);
        for point in points {
            *point = world_from_rig.transform_point3(point.as_dvec3()).as_vec3();
        }
    }
}

impl Rig {
    /// The head's joint, if there is one that carries the face and leaves a body behind.
    ///
    /// It is the joint named as a head, or else the last that carries nearly all that shapes move.
    pub fn neck(&self) -> Option<Neck> {
        let (joints, skin) = (&self.skeleton.joints, &self.skeleton.skin);
        if joints.is_empty() {
            return None;
        }
        // The share of some vertices' weight that each joint carries, with its descendants.
        let shares = |vertices: &mut dyn Iterator<Item = usize>| {
            let (mut carried, mut count) = (vec![0.0; joints.len()], 0.0f64);
            for vertex in vertices {
                count += 1.0;
                skin.of(vertex).iter().for_each(|&(j, w)| carried[j as usize] += f64::from(w));
            }
            for (index, joint) in joints.iter().enumerate().rev() {
                joint.parent.inspect(|&parent| carried[parent] += carried[index]);
            }
            carried.into_iter().map(|weight| weight / count.max(1.0)).collect::<Vec<_>>()
        };
        let noticeable = self.head_size() / 200.0;
        let offsets = self.shapes.iter().flat_map(|shape| shape.iter());
        let face = shares(&mut offsets.filter(|o| o.1.length() > noticeable).map(|o| o.0));
        let whole = shares(&mut (0..self.mesh.points.len()));
        let is_named = |&joint: &usize| {
            let name = joints[joint].name.to_lowercase();
            let carries =
                if self.shapes.is_empty() { whole[joint] > 0.0 } else { face[joint] > 0.5 };
            carries && name.contains("head") && !name.contains("fore")
        };
        let carries_face = |&joint: &usize| face[joint] > 0.9 && joints[joint].drives.is_empty();
        let joint = (0..joints.len()).find(is_named);
        let joint = joint.or_else(|| (0..joints.len()).rfind(carries_face))?;
        (whole[joint] < 0.999).then(|| Neck { joint, pivot: joints[joint].pivot })
    }
}
