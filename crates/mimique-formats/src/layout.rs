//! The nodes of a new file: the source's where they still fit the rig, and else the fewest.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use glam::{DAffine3, DMat3};
use mimique_core::{WarningKind, Warnings};
use mimique_mesh::{Group, Mesh};
use mimique_rig::Rig;

use crate::description::joint_names;
use crate::outline::{Outline, OutlineNode};

/// The joint that stands for no joint at all, in formats whose weights must add up to one.
pub const STILL_JOINT: &str = "MIMIQUE_still";

/// The name of the one mesh of a rig that came with no hierarchy.
pub const FACE: &str = "face";

/// One mesh of the file.
pub struct Piece {
    /// The node that shows it, which is no joint.
    pub node: usize,
    /// Its share of the rig's vertices.
    pub vertices: Range<usize>,
    /// Its share of the rig's polygons.
    pub polygons: Range<usize>,
    /// Whether it needs a skin, because its vertices don't simply follow its node.
    pub is_skinned: bool,
}

/// What a format asks of skins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Skins {
    /// Nothing.
    Free,
    /// A node is a joint only if a skin lists it, and a skin's joints have one root.
    Listed,
}

/// Where a rig's meshes and joints go.
pub struct Layout {
    /// In any order.
    pub nodes: Vec<OutlineNode>,
    /// In the order of the rig's vertices.
    pub pieces: Vec<Piece>,
    /// The node of each of the rig's joints.
    pub joints: Vec<usize>,
    /// The node for weight that no joint has.
    pub still: Option<usize>,
}

/// The share of `vertex` that follows no joint.
pub fn shortfall(rig: &Rig, vertex: usize) -> f64 {
    let rest = 1.0 - rig.skeleton.skin.of(vertex).iter().map(|own| f64::from(own.1)).sum::<f64>();
    if rest > 1e-6 { rest } else { 0.0 }
}

/// The distinct `values` in rising order, and the place of each value among them.
pub fn renumbered(values: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let mut used = values.to_vec();
    used.sort_unstable();
    used.dedup();
    let place = |value| used.partition_point(|own| own < value) as u32;
    let places = values.iter().map(place).collect();
    (used, places)
}

fn plain(name: &str, parent: Option<usize>) -> OutlineNode {
    OutlineNode::new(name, parent, DAffine3::IDENTITY, DMat3::IDENTITY)
}

impl Piece {
    /// Its share of the corners of `whole`.
    pub fn corners(&self, whole: &Mesh) -> Range<usize> {
        let mut ranges = self.polygons.clone().map(|own| whole.polygons.corner_range(own));
        let Some(first) = ranges.next() else { return 0..0 };
        first.start..ranges.next_back().map_or(first.end, |last| last.end)
    }

    /// Its share of `whole`, numbered from zero. It has all the materials, used or not.
    pub fn mesh<'a>(&self, whole: &'a Mesh) -> Cow<'a, Mesh> {
        if self.vertices.len() == whole.points.len() {
            return Cow::Borrowed(whole);
        }
        let own = |vertex: &u32| vertex - self.vertices.start as u32;
        let polygon = |at| whole.polygons.get(at).iter().map(own).collect::<Vec<_>>();
        let points = whole.points[self.vertices.clone()].into();
        let mut mesh = Mesh::new(points, self.polygons.clone().map(polygon).collect());
        let (used, places) =
            renumbered(whole.corner_uvs.get(self.corners(whole)).unwrap_or_default());
        mesh.uvs = used.iter().map(|&uv| whole.uvs[uv as usize]).collect();
        mesh.corner_uvs = places;
        mesh.colors = whole.colors.get(self.vertices.clone()).unwrap_or_default().into();
        mesh.materials.clone_from(&whole.materials);
        mesh.polygon_materials =
            whole.polygon_materials.get(self.polygons.clone()).unwrap_or_default().into();
        for group in &whole.groups {
            let own = group.polygons.iter().filter(|&&at| self.polygons.contains(&(at as usize)));
            let own: Vec<_> = own.map(|at| at - self.polygons.start as u32).collect();
            mesh.groups.extend((!own.is_empty()).then(|| Group::new(&group.name, own)));
        }
        Cow::Owned(mesh)
    }
}

impl Layout {
    /// One mesh, beside the joints. As engines want, one joint carries all others.
    pub fn plain(rig: &Rig, skins: Skins) -> Self {
        let (vertices, polygons) = (0..rig.mesh.points.len(), 0..rig.mesh.polygons.len());
        let pieces = vec![Piece { node: 0, vertices, polygons, is_skinned: false }];
        let mut layout =
            Self { nodes: vec![plain(FACE, None)], pieces, joints: Vec::new(), still: None };
        layout.add_joints(rig);
        let roots = rig.skeleton.joints.iter().filter(|joint| joint.parent.is_none()).count();
        layout.add_skins(rig, skins, skins == Skins::Listed || roots > 1);
        layout
    }

    /// The nodes of any `outline`. If the rig's vertices or joints no longer go with them, a
    /// warning says so.
    pub fn of(
        rig: &Rig,
        outline: Option<&Outline>,
        skins: Skins,
        warnings: &mut Warnings,
    ) -> Option<Self> {
        let layout = Self::fitted(rig, outline?, skins);
        if layout.is_none() {
            let message = "the rig no longer fits its source's nodes, so it is written as one mesh";
            warnings.push(WarningKind::Dropped, message);
        }
        layout
    }

    /// `node`, then each node above it.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    fn fitted(rig: &Rig, outline: &Outline, skins: Skins) -> Option<Self> {
        let (polygons, mut pieces) = (&rig.mesh.polygons, Vec::<Piece>::new());
        // It is added again where it is needed.
        let Outline { mut nodes, parts } = outline.without(STILL_JOINT);
        for &(mut node, count) in parts.iter().filter(|part| part.1 > 0) {
            let (vertex, polygon) =
                pieces.last().map_or((0, 0), |p| (p.vertices.end, p.polygons.end));
            let vertices = vertex..vertex + count;
            let is_own =
                |&at: &usize| polygons.get(at).iter().all(|&v| vertices.contains(&(v as usize)));
            let polygons = polygon..polygon + (polygon..polygons.len()).take_while(is_own).count();
            // In FBX and USD a node is a joint or a mesh, and not both.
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
        if !is_whole {
            return None;
        }
        let mut layout = Self { nodes, pieces, joints: Vec::new(), still: None };
        layout.add_joints(rig);
        let is_alike = rig.skeleton.joints.iter().zip(&layout.joints).all(|(joint, &node)| {
            layout.nodes[node].parent.and_then(|parent| layout.carrier(parent)) == joint.parent
        });
        layout.add_skins(rig, skins, false);
        if skins == Skins::Listed {
            layout.unite_joints();
        }
        is_alike.then_some(layout)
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
        let joint = self.lineage(node).find(|&node| self.nodes[node].is_joint)?;
        self.joints.iter().position(|&own| own == joint)
    }

    /// Puts a node above the trees that hold joints, if there are several.
    fn unite_joints(&mut self) {
        let joints = self.joints.iter().chain(&self.still);
        let mut tops: Vec<_> = joints.filter_map(|&joint| self.lineage(joint).last()).collect();
        tops.sort_unstable();
        tops.dedup();
        if tops.len() > 1 {
            let above = self.nodes.len();
            tops.into_iter().for_each(|top| self.nodes[top].parent = Some(above));
            self.nodes.push(plain("Character", None));
        }
    }

    /// Decides which meshes have skins, and adds the still joint if they need it or `wants_still`.
    fn add_skins(&mut self, rig: &Rig, skins: Skins, wants_still: bool) {
        for at in 0..self.pieces.len() {
            let rigid = self.carrier(self.pieces[at].node).map(|joint| (joint as u32, 1.0));
            let piece = &mut self.pieces[at];
            let mut vertices = piece.vertices.clone();
            piece.is_skinned =
                vertices.any(|vertex| rig.skeleton.skin.of(vertex) != rigid.as_slice());
        }
        let is_unlisted = !self.joints.is_empty() && !self.pieces.iter().any(|p| p.is_skinned);
        self.pieces[0].is_skinned |= skins == Skins::Listed && is_unlisted;
        let skinned = self.pieces.iter().filter(|piece| piece.is_skinned);
        let falls_short = skinned.flat_map(|p| p.vertices.clone()).any(|v| shortfall(rig, v) > 0.0);
        let roots =
            rig.skeleton.joints.iter().zip(&self.joints).filter(|own| own.0.parent.is_none());
        let roots: Vec<usize> = roots.map(|own| *own.1).collect();
        let Some(&first) = roots.first().filter(|_| falls_short || wants_still) else { return };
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
