//! The hierarchy at rest, its joints, and the skin on them.
//!
//! A file is saved in whatever pose its scene was in. Skinning a skinned mesh a second time would
//! shrink it, so at rest the joints are put back as they were bound.

use std::collections::HashMap;

use glam::{DAffine3, DMat3, DVec3};
use mimique_core::{WarningKind, Warnings};
use mimique_formats::description::distinct_names;
use mimique_formats::layout::STILL_JOINT;
use mimique_rig::{Joint, Skeleton};

use crate::math::{inverse, matrix, transform};

/// A node's place in the scene's list, in which parents come first.
pub(crate) fn index(node: &ufbx::Node) -> usize {
    node.element.typed_id as usize
}

/// `node`, then each node above it.
pub(crate) fn lineage(node: &ufbx::Node) -> impl Iterator<Item = &ufbx::Node> {
    std::iter::successors(Some(node), |node| node.parent.as_deref())
}

/// What stands between a node's parent and its own transform, if it doesn't inherit scale plainly.
pub(crate) fn inheritance(node: &ufbx::Node) -> DAffine3 {
    match node.parent.as_deref().filter(|_| node.inherit_mode != ufbx::InheritMode::Normal) {
        Some(parent) => {
            let own = matrix(&node.node_to_world) * inverse(matrix(&node.node_to_parent));
            inverse(matrix(&parent.node_to_world)) * own
        }
        None => DAffine3::IDENTITY,
    }
}

/// Parent from node, at a time of an animation or else as it was saved.
pub(crate) fn local(node: &ufbx::Node, when: Option<(&ufbx::Anim, f64)>) -> DAffine3 {
    let own = when.map(|(anim, time)| ufbx::evaluate_transform(anim, node, time));
    inheritance(node) * transform(own.as_ref().unwrap_or(&node.local_transform))
}

/// World from node, likewise.
pub(crate) fn world(node: &ufbx::Node, when: Option<(&ufbx::Anim, f64)>) -> DAffine3 {
    lineage(node).fold(DAffine3::IDENTITY, |below, node| local(node, when) * below)
}

pub(crate) struct Bones<'a> {
    /// Each node's world transform at rest, in the file's coordinates.
    pub rests: Vec<DAffine3>,
    /// The node of each joint.
    pub nodes: Vec<&'a ufbx::Node>,
    /// For each node, the nearest joint at or above it.
    carriers: Vec<Option<u32>>,
    memory_from_file: DAffine3,
}

impl<'a> Bones<'a> {
    pub fn read(scene: &'a ufbx::Scene, memory_from_file: DAffine3) -> (Self, Skeleton) {
        let mut binds = vec![None; scene.nodes.len()];
        for cluster in &scene.skin_clusters {
            if let Some(node) = cluster.bone_node.as_deref() {
                let bind = matrix(&cluster.bind_to_world);
                binds[index(node)].get_or_insert(bind);
            }
        }
        let (mut rests, mut nodes) = (Vec::<DAffine3>::new(), Vec::new());
        let (mut carriers, mut skeleton) = (Vec::<Option<u32>>::new(), Skeleton::default());
        // How each skeleton has been moved as a whole since it was bound, by the node above it.
        let (mut shifts, mut of_roots) = (Vec::<Option<DAffine3>>::new(), HashMap::new());
        for node in &scene.nodes {
            let parent = node.parent.as_deref().map(index).filter(|&parent| parent < rests.len());
            let saved =
                parent.map_or(DAffine3::IDENTITY, |parent| rests[parent]) * local(node, None);
            let bind = binds[index(node)].filter(|bind| bind.matrix3.determinant() != 0.0);
            let of_root = |bind| *of_roots.entry(parent).or_insert(saved * inverse(bind));
            let shift = parent.and_then(|parent| shifts[parent]).or_else(|| bind.map(of_root));
            let rest = shift.zip(bind).map_or(saved, |(shift, bind)| shift * bind);
            let mut carrier = parent.and_then(|parent| carriers[parent]);
            let is_bone = node.bone.is_some() || binds[index(node)].is_some();
            if is_bone && &*node.element.name != STILL_JOINT {
                let above = carrier.replace(nodes.len() as u32).map(|joint| joint as usize);
                let pivot = memory_from_file.transform_point3(rest.translation);
                skeleton.joints.push(Joint::new(&*node.element.name, above, pivot));
                nodes.push(node);
            }
            rests.push(rest);
            shifts.push(shift);
            carriers.push(carrier);
        }
        let names = distinct_names(skeleton.joints.iter().map(|joint| &joint.name));
        skeleton.joints.iter_mut().zip(names).for_each(|(joint, name)| joint.name = name);
        (Self { rests, nodes, carriers, memory_from_file }, skeleton)
    }

    /// The rest transform of the node above `node`.
    pub fn above(&self, node: &ufbx::Node) -> DAffine3 {
        node.parent.as_deref().map_or(DAffine3::IDENTITY, |parent| self.rests[index(parent)])
    }

    /// The motion from rest, in memory, that takes `node` to `world`.
    pub fn motion(&self, node: &ufbx::Node, world: DAffine3) -> DAffine3 {
        self.memory_from_file * world * inverse(self.memory_from_file * self.rests[index(node)])
    }

    /// Whether `node`, with `local` as its transform, is noticeably away from rest.
    pub fn is_posed(&self, node: &ufbx::Node, local: DAffine3) -> bool {
        let motion = self.motion(node, self.above(node) * local);
        !motion.abs_diff_eq(DAffine3::IDENTITY, 2e-5)
    }

    /// Appends the skin of the mesh at `node`. Gives memory from stored, for each vertex or for all.
    pub fn bind(
        &self,
        (node, mesh): (&ufbx::Node, &ufbx::Mesh),
        skeleton: &mut Skeleton,
        warnings: &mut Warnings,
    ) -> Vec<DAffine3> {
        let place =
            |node, to_node| self.memory_from_file * self.rests[index(node)] * matrix(to_node);
        let rigid = (place(node, &node.geometry_to_node), self.carriers[index(node)]);
        let Some(skin) = mesh.skin_deformers.first() else {
            if !self.nodes.is_empty() {
                (0..mesh.num_vertices).for_each(|_| skeleton.skin.push(rigid.1.map(|j| (j, 1.0))));
            }
            return vec![rigid.0];
        };
        let name = &node.element.name;
        if mesh.skin_deformers.len() > 1 {
            warnings
                .push(WarningKind::Dropped, format!("only the first skin of \"{name}\" was read"));
        }
        if skin.vertices.iter().any(|vertex| vertex.dq_weight > 0.0) {
            let message = format!("the dual quaternion skin of \"{name}\" is blended linearly");
            warnings.push(WarningKind::Repaired, message);
        }
        let mut palette = Vec::new();
        for cluster in &skin.clusters {
            let bone = cluster.bone_node.as_deref();
            palette
                .push(bone.map(|b| (place(b, &cluster.geometry_to_bone), self.carriers[index(b)])));
        }
        let mut influences = Vec::new();
        let bind_one = |vertex: usize| {
            let weights = skin.vertices.get(vertex).and_then(|own| {
                skin.weights.get(own.weight_begin as usize..)?.get(..own.num_weights as usize)
            });
            influences.clear();
            influences.extend(weights.unwrap_or_default().iter().filter_map(|own| {
                let entry = (*palette.get(own.cluster_index as usize)?)?;
                (own.weight > 0.0).then_some((entry, own.weight))
            }));
            if influences.is_empty() {
                influences.push((rigid, 1.0));
            }
            let sum: f64 = influences.iter().map(|influence| influence.1).sum();
            // Weights that are already right keep their bits.
            let divisor = if (sum - 1.0).abs() < 1e-6 { 1.0 } else { sum };
            let shares = influences.iter().map(|(entry, weight)| (entry.1, weight / divisor));
            skeleton.skin.push(shares.filter_map(|(joint, share)| Some((joint?, share as f32))));
            let (mut matrix3, mut translation) = (DMat3::ZERO, DVec3::ZERO);
            for ((transform, _), weight) in &influences {
                matrix3 += transform.matrix3 * (weight / sum);
                translation += transform.translation * (weight / sum);
            }
            DAffine3 { matrix3, translation }
        };
        (0..mesh.num_vertices).map(bind_one).collect()
    }
}
