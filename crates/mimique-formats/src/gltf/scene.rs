//! The node hierarchy in its rest pose.

use glam::{DAffine3, DMat4, DQuat, DVec3};
use mimique_core::{Result, limits};
use serde_json::Value;

use super::Document;
use super::accessor::Accessor;
use super::json::{Within, damaged, indices, list, numbers, optional};

/// A node's transform as scale, rotation and translation.
pub(super) type Trs = (DVec3, DQuat, DVec3);

pub(super) struct Scene {
    pub parents: Vec<Option<usize>>,
    /// Every node, parents first.
    pub order: Vec<usize>,
    /// Each node's world transform.
    pub worlds: Vec<DAffine3>,
    /// Whether each node is in the scene that a viewer shows.
    pub shown: Vec<bool>,
}

impl Scene {
    pub fn read(document: &Document) -> Result<Self> {
        let nodes = list(&document.json, "nodes");
        let (mut parents, mut children) = (vec![None; nodes.len()], Vec::new());
        for (index, node) in nodes.iter().enumerate() {
            children.push(indices(node, "children", nodes.len()).within("node", index)?);
            for &child in &children[index] {
                if parents[child].replace(index).is_some() {
                    return Err(damaged("it is the child of two nodes")).within("node", child);
                }
            }
        }
        let mut shown = vec![list(&document.json, "scenes").is_empty(); nodes.len()];
        if !list(&document.json, "scenes").is_empty() {
            let scene = optional(&document.json, "scene")?.unwrap_or(0);
            let roots = indices(document.item("scenes", scene)?, "nodes", nodes.len());
            roots.within("scene", scene)?.into_iter().for_each(|root| shown[root] = true);
        }
        let mut order: Vec<usize> = (0..nodes.len()).filter(|&n| parents[n].is_none()).collect();
        let (mut worlds, mut next) = (vec![DAffine3::NAN; nodes.len()], 0);
        while let Some(&node) = order.get(next) {
            worlds[node] = local(&nodes[node]).within("node", node)?;
            if let Some(parent) = parents[node] {
                worlds[node] = worlds[parent] * worlds[node];
                shown[node] |= shown[parent];
            }
            if !worlds[node].is_finite() {
                return Err(damaged("its transform is not finite")).within("node", node);
            }
            order.extend(&children[node]);
            next += 1;
        }
        match worlds.iter().position(DAffine3::is_nan) {
            Some(node) => Err(damaged("its parents form a cycle")).within("node", node),
            None => Ok(Self { parents, order, worlds, shown }),
        }
    }

    /// `node`, then each node above it.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.parents[node])
    }

    /// The world transform of each copy of `node`'s mesh: one, unless the GPU is to repeat it.
    pub fn instances(&self, document: &Document, node: usize) -> Result<Vec<DAffine3>> {
        let json = &document.item("nodes", node)?["extensions"]["EXT_mesh_gpu_instancing"];
        let column = |name, width| match optional(&json["attributes"], name)? {
            Some(index) => {
                let accessor = Accessor::new(document, index, &[width])?;
                limits::OBJECTS.check(accessor.count).and_then(|_| accessor.floats())
            }
            None => Ok(Vec::new()),
        };
        let (t, r, s) = (column("TRANSLATION", 3)?, column("ROTATION", 4)?, column("SCALE", 3)?);
        let vector = |all: &[f32], index: usize, default| {
            all.as_chunks().0.get(index).map_or(default, |v: &[f32; 3]| v.map(f64::from).into())
        };
        let instance = |index: usize| {
            let rotation = r.as_chunks().0.get(index).map(|q: &[f32; 4]| q.map(f64::from));
            let rotation = rotation.map_or(DQuat::IDENTITY, unit_rotation);
            let trs = (vector(&s, index, DVec3::ONE), rotation, vector(&t, index, DVec3::ZERO));
            self.worlds[node] * compose(trs)
        };
        Ok((0..(t.len() / 3).max(r.len() / 4).max(s.len() / 3).max(1)).map(instance).collect())
    }
}

/// The rotation that a stored quaternion stands for, whatever its length.
pub(super) fn unit_rotation(xyzw: [f64; 4]) -> DQuat {
    glam::DVec4::from(xyzw).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

pub(super) fn compose((scale, rotation, translation): Trs) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(scale, rotation, translation)
}

fn local(node: &Value) -> Result<DAffine3> {
    if node["matrix"].is_null() {
        return trs(node).map(compose);
    }
    Ok(DAffine3::from_mat4(DMat4::from_cols_array(&numbers(node, "matrix", [0.0; 16])?)))
}

/// A node's own transform, taken apart if it is stored as a matrix.
pub(super) fn trs(node: &Value) -> Result<Trs> {
    if !node["matrix"].is_null() {
        let (scale, rotation, translation) = local(node)?.to_scale_rotation_translation();
        return Ok((scale, unit_rotation(rotation.to_array()), translation));
    }
    Ok((
        numbers(node, "scale", [1.0; 3])?.into(),
        unit_rotation(numbers(node, "rotation", [0.0, 0.0, 0.0, 1.0])?),
        numbers(node, "translation", [0.0; 3])?.into(),
    ))
}
