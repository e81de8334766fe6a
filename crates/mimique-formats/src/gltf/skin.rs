//! Joints and skin, and where skinning puts each vertex in the rest pose.

use std::collections::HashSet;

use glam::{DAffine3, DMat3, DVec3, Mat4};
use mimique_core::{Result, WarningKind, Warnings};
use mimique_rig::{Joint, Skeleton};

use super::accessor::Accessor;
use super::fingerprint::Fingerprint;
use super::json::{Within, damaged, indices, list, name, optional, unique};
use super::primitive::Primitive;
use super::scene::Scene;
use super::{Document, vrm};
use crate::layout::STILL_JOINT;

/// A skin's joints as nodes, and the transform that each gives its vertices at rest.
pub(super) type Palette = Vec<(usize, DAffine3)>;

/// A skeleton in the making.
pub(super) struct Bones {
    pub skeleton: Skeleton,
    /// The node of each joint.
    pub nodes: Vec<usize>,
    /// For each node, the nearest joint at or above it.
    carriers: Vec<Option<u32>>,
}

impl Bones {
    /// The joints of every shown skin and of a VRM's humanoid, in node order but parents first.
    pub fn read(document: &Document, scene: &Scene, print: &mut Fingerprint) -> Result<Self> {
        let all = list(&document.json, "nodes");
        let mut wanted = vec![false; all.len()];
        vrm::bones(document).for_each(|(_, node)| wanted[node] = true);
        for (index, node) in all.iter().enumerate().filter(|node| scene.shown[node.0]) {
            if let Some(skin) = optional(node, "skin").within("node", index)? {
                let json = document.item("skins", skin).within("node", index)?;
                for joint in indices(json, "joints", all.len()).within("skin", skin)? {
                    wanted[joint] = name(&all[joint]) != Some(STILL_JOINT);
                }
            }
        }
        let (mut nodes, mut carriers) = (Vec::new(), vec![None; all.len()]);
        let (mut skeleton, mut names) = (Skeleton::default(), HashSet::new());
        let mut done = vec![false; all.len()];
        for start in (0..all.len()).filter(|&node| wanted[node]).chain(0..all.len()) {
            let pending: Vec<usize> = scene.lineage(start).take_while(|&n| !done[n]).collect();
            for node in pending.into_iter().rev() {
                done[node] = true;
                carriers[node] = scene.parents[node].and_then(|parent| carriers[parent]);
                if wanted[node] {
                    let fallback = format!("joint_{node}");
                    let name = unique(name(&all[node]).unwrap_or(&fallback), &mut names);
                    print.add_text(&name);
                    print.add_transform(&scene.worlds[node]);
                    let parent = carriers[node].replace(nodes.len() as u32).map(|j| j as usize);
                    skeleton.joints.push(Joint::new(name, parent, scene.worlds[node].translation));
                    nodes.push(node);
                }
            }
        }
        Ok(Self { skeleton, nodes, carriers })
    }

    /// Appends `count` vertices that `node` carries rigidly.
    pub fn attach(&mut self, node: usize, count: usize) {
        if !self.nodes.is_empty() {
            let influence = self.carriers[node].map(|joint| (joint, 1.0));
            (0..count).for_each(|_| self.skeleton.skin.push(influence));
        }
    }

    /// Appends a skinned primitive's vertices, and gives the world transform of each at rest.
    ///
    /// Returns `None`, and appends nothing, if the primitive has no weights.
    pub fn bind(
        &mut self,
        primitive: &Primitive,
        palette: &Palette,
        print: &mut Fingerprint,
        warnings: &mut Warnings,
    ) -> Result<Option<Vec<DAffine3>>> {
        let mut sets = Vec::new();
        while let Some(joints) = primitive.attribute(&format!("JOINTS_{}", sets.len()), &[4])? {
            let weights = primitive.attribute(&format!("WEIGHTS_{}", sets.len()), &[4])?;
            let weights = weights.ok_or_else(|| damaged("it has joints but no weights"))?;
            print.add(&joints.values);
            print.add(&weights.values);
            sets.push((joints.values, weights.values));
        }
        let Some(first) = palette.first().filter(|_| !sets.is_empty()) else { return Ok(None) };
        palette.iter().for_each(|entry| print.add_transform(&entry.1));
        let uniform = palette.iter().all(|entry| entry.1 == first.1);
        let mut transforms = if uniform { vec![first.1] } else { Vec::new() };
        let mut influences = Vec::new();
        for vertex in 0..primitive.count {
            influences.clear();
            for (joints, weights) in &sets {
                for (&joint, &weight) in
                    joints[vertex * 4..][..4].iter().zip(&weights[vertex * 4..])
                {
                    match palette.get(joint as usize) {
                        _ if weight == 0.0 => {}
                        Some(entry) if weight > 0.0 => influences.push((entry, weight)),
                        _ => {
                            let problem =
                                format!("joint {joint} with weight {weight} is out of range");
                            return Err(damaged(problem)).within("vertex", vertex);
                        }
                    }
                }
            }
            if influences.is_empty() {
                let message =
                    "some skinned vertices have no weights, so they follow the first joint";
                warnings.push(WarningKind::Repaired, message);
                influences.push((first, 1.0));
            }
            let sum: f64 = influences.iter().map(|influence| f64::from(influence.1)).sum();
            // Weights that are already right keep their bits.
            let divisor = if (sum - 1.0).abs() < 1e-6 { 1.0 } else { sum as f32 };
            self.skeleton.skin.push(influences.iter().filter_map(|&(entry, weight)| {
                self.carriers[entry.0].map(|joint| (joint, weight / divisor))
            }));
            if !uniform {
                let (mut matrix3, mut translation) = (DMat3::ZERO, DVec3::ZERO);
                for &((_, transform), weight) in &influences {
                    matrix3 += transform.matrix3 * (f64::from(weight) / sum);
                    translation += transform.translation * (f64::from(weight) / sum);
                }
                transforms.push(DAffine3 { matrix3, translation });
            }
        }
        Ok(Some(transforms))
    }
}

/// The joints of skin `index`.
pub(super) fn palette(document: &Document, scene: &Scene, index: usize) -> Result<Palette> {
    let skin = document.item("skins", index)?;
    let joints = indices(skin, "joints", scene.worlds.len())?;
    let matrices = match optional(skin, "inverseBindMatrices")? {
        Some(accessor) => Accessor::new(document, accessor, &[16])?.floats()?,
        None => Mat4::IDENTITY.to_cols_array().repeat(joints.len()),
    };
    if matrices.len() < joints.len() * 16 {
        return Err(damaged("it has fewer bind matrices than joints"));
    }
    let at_rest = |(node, matrix): (usize, &[f32; 16])| {
        let rest =
            scene.worlds[node] * DAffine3::from_mat4(Mat4::from_cols_array(matrix).as_dmat4());
        // A joint in its bind pose would otherwise add rounding error to every vertex.
        (node, if rest.abs_diff_eq(DAffine3::IDENTITY, 1e-6) { DAffine3::IDENTITY } else { rest })
    };
    Ok(joints.into_iter().zip(matrices.as_chunks().0).map(at_rest).collect())
}
