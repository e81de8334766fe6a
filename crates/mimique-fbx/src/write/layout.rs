//! The nodes of a new file: the source's where they still fit the rig, and else the fewest.

use std::collections::HashMap;
use std::ops::Range;

use glam::{DAffine3, DMat3};
use mimique_formats::description::joint_names;
use mimique_formats::outline::{Outline, OutlineNode};
use mimique_rig::Rig;

use crate::bones::STILL_JOINT;

/// One mesh of the file.
pub(super) struct Piece {
    pub node: usize,
    pub vertices: Range<usize>,
    pub polygons: Range<usize>,
    /// Whether it needs a skin, because its vertices don't simply follow its node.
    pub is_skinned: bool,
}

pub(super) struct Layout {
    /// In any order.
    pub nodes: Vec<OutlineNode>,
    pub pieces: Vec<Piece>,
    /// The node of each of the rig's joints.
    pub joints: Vec<usize>,
    /// The node for weight that no joint has.
    pub still: Option<usize>,
}

/// The share of `vertex` that follows no joint.
pub(super) fn shortfall(rig: &Rig, vertex: usize) -> f64 {
    let rest = 1.0 - rig.skeleton.skin.of(vertex).iter().map(|own| f64::from(own.1)).sum::<f64>();
    if rest > 1e-6 { rest } else { 0.0 }
}

fn plain(name: &str, parent: Option<usize>) -> OutlineNode {
    OutlineNode::new(name, parent, DAffine3::IDENTITY, DMat3::IDENTITY)
}

impl Layout {
    /// One mesh, beside the joints.
    pub fn plain(rig: &Rig) -> Self {
        let (vertices, polygons) = (0..rig.mesh.points.len(), 0..rig.mesh.polygons.len());
        let pieces = vec![Piece { node: 0, vertices, polygons, is_skinned: false }];
        let mut layout =
            Self { nodes: vec![plain("face", None)], pieces, joints: Vec::new(), still: None };
        layout.add_joints(rig);
        layout.add_skins(rig, true);
        layout
    }

    /// The nodes of `outline`, unless the rig's vertices or joints no longer go with them.
    pub fn of(rig: &Rig, outline: &Outline) -> Option<Self> {
        let (polygons, mut pieces) = (&rig.mesh.polygons, Vec::<Piece>::new());
        let mut nodes = outline.nodes.clone();
        for &(mut node, count) in outline.parts.iter().filter(|part| part.1 > 0) {
            let (vertex, polygon) =
                pieces.last().map_or((0, 0), |p| (p.vertices.end, p.polygons.end));
            let vertices = vertex..vertex + count;
            let is_own =
                |&at: &usize| polygons.get(at).iter().all(|&v| vertices.contains(&(v as usize)));
            let polygons = polygon..polygon + (polygon..polygons.len()).take_while(is_own).count();
            // A node of FBX is a joint or a mesh, and not both.
            if nodes[node].is_joint {
                let name = format!("{}_mesh", nodes[node].name);
                nodes.push(OutlineNode {
                    name,
                    parent: Some(node),
                    is_joint: false,
                    ..nodes[node].clone()
                });
                node = nodes.len() - 1;
            }
            pieces.push(Piece { node, vertices, polygons, is_skinned: false });
        }
        let last = pieces.last()?;
        let is_whole =
            (last.vertices.end, last.polygons.end) == (rig.mesh.points.len(), polygons.len());
        let mut layout = Self { nodes, pieces, joints: Vec::new(), still: None };
        layout.add_joints(rig);
        let is_alike = rig.skeleton.joints.iter().zip(&layout.joints).all(|(joint, &node)| {
            layout.nodes[node].parent.and_then(|parent| layout.carrier(parent)) == joint.parent
        });
        layout.add_skins(rig, false);
        (is_whole && is_alike).then_some(layout)
    }

    fn add_joints(&mut self, rig: &Rig) {
        let known = self.nodes.iter().enumerate().filter(|(_, node)| node.is_joint);
        let known: HashMap<String, usize> =
            known.map(|(at, node)| (node.name.clone(), at)).collect();
        self.nodes.iter_mut().for_each(|node| node.is_joint = false);
        for (joint, name) in rig.skeleton.joints.iter().zip(joint_names(rig)) {
            let node = known.get(&name).copied().unwrap_or_else(|| {
                self.nodes.push(plain(&name, joint.parent.map(|parent| self.joints[parent])));
                self.nodes.len() - 1
            });
            (self.nodes[node].world.translation, self.nodes[node].is_joint) = (joint.pivot, true);
            self.joints.push(node);
        }
    }

    /// The nearest of the rig's joints at or above `node`.
    fn carrier(&self, node: usize) -> Option<usize> {
        let mut lineage = std::iter::successors(Some(node), |&node| self.nodes[node].parent);
        let joint = lineage.find(|&node| self.nodes[node].is_joint)?;
        self.joints.iter().position(|&own| own == joint)
    }

    /// Decides which meshes have skins. With `one_root`, as engines want, one joint carries all.
    fn add_skins(&mut self, rig: &Rig, one_root: bool) {
        let mut falls_short = false;
        for at in 0..self.pieces.len() {
            let rigid = self.carrier(self.pieces[at].node).map(|joint| (joint as u32, 1.0));
            let piece = &mut self.pieces[at];
            let mut vertices = piece.vertices.clone();
            piece.is_skinned =
                vertices.any(|vertex| rig.skeleton.skin.of(vertex) != rigid.as_slice());
            falls_short |=
                piece.is_skinned && piece.vertices.clone().any(|v| shortfall(rig, v) > 0.0);
        }
        let roots =
            rig.skeleton.joints.iter().zip(&self.joints).filter(|own| own.0.parent.is_none());
        let roots: Vec<usize> = roots.map(|own| *own.1).collect();
        let Some(&first) = roots.first().filter(|_| falls_short || one_root && roots.len() > 1)
        else {
            return;
        };
        let (parent, still) = (self.nodes[first].parent, self.nodes.len());
        for root in roots {
            if self.nodes[root].parent == parent {
                self.nodes[root].parent = Some(still);
            }
        }
        let world = parent.map_or(DAffine3::IDENTITY, |parent| self.nodes[parent].world);
        self.nodes.push(OutlineNode { world, is_joint: true, ..plain(STILL_JOINT, parent) });
        self.still = Some(still);
    }
}
