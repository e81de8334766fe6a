//! The nodes that an animation keys, and how a motion in memory becomes their own numbers.
//!
//! No node is added for the head's pose. It goes to the highest joints, and to meshes under none.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use mimique_core::{WarningKind, Warnings};
use mimique_formats::description::joint_names;
use mimique_mesh::Pose;
use mimique_rig::{Neck, Rig};
use ufbx::RotationOrder;

use crate::bones::{index, inheritance, lineage, local};
use crate::math::{angles, inverse, rotation, turn, vector};
use crate::model::Model;

pub(super) struct Mover<'a> {
    pub node: &'a ufbx::Node,
    /// The rig's joint.
    pub joint: Option<usize>,
    /// Whether it carries the motion of the whole character.
    pub is_top: bool,
    parent_from_memory: DAffine3,
    /// Memory from the node at rest, without the node's own scale.
    memory_from_node: DAffine3,
    /// What undoes its pre-rotation, and its post-rotation.
    around: [DQuat; 2],
    order: RotationOrder,
    /// What its pivots add to its translation, before they are turned.
    lever: DVec3,
}

impl<'a> Mover<'a> {
    fn new(model: &Model, node: &'a ufbx::Node, joint: Option<usize>, is_top: bool) -> Self {
        let own = |name| {
            let value = node.element.props.find_prop(name).map(|prop| prop.value_vec4);
            value.map_or(DVec3::ZERO, |v| DVec3::new(v.x, v.y, v.z))
        };
        let fixed = |name| {
            let DVec3 { x, y, z } = if node.use_rotation_space { own(name) } else { DVec3::ZERO };
            rotation(ufbx::euler_to_quat(ufbx::Vec3 { x, y, z }, RotationOrder::Xyz))
        };
        let (scale, pivot) = (vector(node.local_transform.scale), own("ScalingPivot"));
        let frame = model.memory_from_file * model.bones.above(node) * inheritance(node);
        let rest = model.memory_from_file * model.bones.rests[index(node)];
        let unscaled = rest.matrix3 * inverse(DAffine3::from_scale(scale)).matrix3;
        let is_ordered = node.use_rotation_space && node.rotation_order != RotationOrder::Spheric;
        Self {
            node,
            joint,
            is_top,
            parent_from_memory: inverse(frame),
            memory_from_node: DAffine3 { matrix3: unscaled, ..rest },
            around: [fixed("PreRotation").inverse(), fixed("PostRotation")],
            order: if is_ordered { node.rotation_order } else { RotationOrder::Xyz },
            lever: own("ScalingOffset") + pivot - scale * pivot - own("RotationPivot"),
        }
    }

    /// The axis of its second rotation.
    pub fn middle_axis(&self) -> usize {
        match self.order {
            RotationOrder::Yxz | RotationOrder::Zxy => 0,
            RotationOrder::Xzy | RotationOrder::Yzx => 2,
            _ => 1,
        }
    }

    /// Its translation as it was saved, and its angles in radians.
    pub fn saved(&self) -> [DVec3; 2] {
        let value = self.node.element.props.find_prop("Lcl Translation").map(|own| own.value_vec4);
        let translation = value.map_or(DVec3::ZERO, |v| DVec3::new(v.x, v.y, v.z));
        [translation, vector(self.node.euler_rotation).map(f64::to_radians)]
    }

    /// The same numbers after `motion` from rest.
    pub fn sample(&self, motion: Pose) -> [DVec3; 2] {
        let motion = DAffine3::from_rotation_translation(motion.rotation, motion.translation);
        let local = self.parent_from_memory * motion * self.memory_from_node;
        let (turned, saved) = (turn(local), &self.node.local_transform);
        let shift = local.translation - vector(saved.translation);
        let swing = turned * self.lever - rotation(saved.rotation) * self.lever;
        [
            self.saved()[0] + shift - swing,
            angles(self.around[0] * turned * self.around[1], self.order),
        ]
    }
}

/// The nodes to key, given whether the whole character `travels`.
pub(super) fn find<'a>(
    model: &Model<'a>,
    (rig, neck): (&Rig, Option<Neck>),
    travels: bool,
    warnings: &mut Warnings,
) -> Vec<Mover<'a>> {
    let (names, count) = (joint_names(rig), model.scene.nodes.len());
    let (mut joints, mut carries) = (vec![None; count], vec![false; count]);
    for (joint, node) in model.rig.skeleton.joints.iter().zip(&model.bones.nodes) {
        joints[index(node)] = names.iter().position(|name| *name == joint.name);
        carries[index(node)] = true;
    }
    for node in model.scene.skin_clusters.iter().filter_map(|own| own.bone_node.as_deref()) {
        carries[index(node)] = true;
    }
    for part in &model.parts {
        // A skinned mesh follows its joints, and Maya would move it twice.
        let skin = part.mesh.skin_deformers.first();
        carries[index(part.node)] |=
            skin.is_none_or(|s| s.vertices.iter().any(|v| v.num_weights == 0));
    }
    let mut movers = Vec::new();
    for node in (&model.scene.nodes).into_iter().filter(|node| carries[index(node)]) {
        let joint = joints[index(node)];
        let is_top = travels && !lineage(node).skip(1).any(|above| carries[index(above)]);
        let is_driven = joint.is_some_and(|joint| {
            !rig.skeleton.joints[joint].drives.is_empty() || neck.is_some_and(|n| n.joint == joint)
        });
        if !is_top && !is_driven && !model.bones.is_posed(node, local(node, None)) {
            continue;
        }
        let mover = Mover::new(model, node, joint, is_top);
        let square =
            mover.parent_from_memory.matrix3 * mover.parent_from_memory.matrix3.transpose();
        if !(square / square.x_axis.x).abs_diff_eq(DMat3::IDENTITY, 1e-3) {
            let message = format!(
                "\"{}\" is under an uneven scale, so it turns only roughly as the rig does; apply \
                 the scale before exporting it",
                node.element.name
            );
            warnings.push(WarningKind::Repaired, message);
        }
        movers.push(mover);
    }
    movers
}
