//! The nodes and the skin of a new document.

use glam::{DAffine3, DMat4, DQuat, DVec3, Mat4};
use serde_json::json;

use super::Document;
use super::accessor::FLOAT;
use super::json::push;
use crate::layout::{Layout, Piece};
use crate::outline::turn;

pub(super) struct Nodes<'a> {
    layout: &'a Layout,
    /// The world transform that each of the layout's nodes is given. None has a scale.
    worlds: Vec<DAffine3>,
}

impl<'a> Nodes<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        // Viewers ignore the transform of a skinned mesh, so it is given none.
        let mut is_skinned = vec![false; layout.nodes.len()];
        layout.pieces.iter().for_each(|piece| is_skinned[piece.node] = piece.is_skinned);
        let world = |node: usize| {
            let placed = layout.lineage(node).find(|&node| !is_skinned[node]);
            let world = placed.map(|node| layout.nodes[node].world).unwrap_or_default();
            DAffine3::from_rotation_translation(turn(world), world.translation)
        };
        Self { layout, worlds: (0..layout.nodes.len()).map(world).collect() }
    }

    /// The coordinates in which `piece` is stored, from the world's.
    pub fn stored_from_world(&self, piece: &Piece) -> DAffine3 {
        if piece.is_skinned { DAffine3::IDENTITY } else { self.worlds[piece.node].inverse() }
    }

    /// Adds them to a document that has a mesh for each piece, and no nodes.
    pub fn add_to(&self, document: &mut Document) {
        let layout = self.layout;
        // Meshes and joints are read in the order of their nodes.
        let joints = || layout.joints.iter().copied().chain(layout.still);
        let (mut places, mut order) = (vec![usize::MAX; layout.nodes.len()], Vec::new());
        let meshes = layout.pieces.iter().map(|piece| piece.node);
        for node in meshes.chain(joints()).chain(0..layout.nodes.len()) {
            if places[node] == usize::MAX {
                places[node] = order.len();
                order.push(node);
            }
        }
        for &node in &order {
            let above = layout.nodes[node].parent.map(|parent| self.worlds[parent]);
            let local = above.unwrap_or_default().inverse() * self.worlds[node];
            let mut json = json!({ "name": layout.nodes[node].name });
            if !local.translation.abs_diff_eq(DVec3::ZERO, 1e-12) {
                json["translation"] = json!(local.translation);
            }
            if !turn(local).abs_diff_eq(DQuat::IDENTITY, 1e-12) {
                json["rotation"] = json!(turn(local));
            }
            push(&mut document.json, "nodes", json);
        }
        document.json["scenes"] = json!([{}]);
        document.json["scene"] = 0.into();
        for (node, &place) in layout.nodes.iter().zip(&places) {
            match node.parent.map(|parent| places[parent]) {
                Some(parent) => push(&mut document.json["nodes"][parent], "children", place.into()),
                None => push(&mut document.json["scenes"][0], "nodes", place.into()),
            };
        }
        for (place, piece) in layout.pieces.iter().enumerate() {
            document.json["nodes"][place]["mesh"] = place.into();
            if piece.is_skinned {
                document.json["nodes"][place]["skin"] = 0.into();
            }
        }
        if !layout.joints.is_empty() {
            let bind = |node: usize| DMat4::from(self.worlds[node].inverse()).as_mat4();
            let binds: Vec<Mat4> = joints().map(bind).collect();
            let binds = document.append_accessor(&binds, [FLOAT, 16], None);
            let joints: Vec<usize> = joints().map(|node| places[node]).collect();
            document.json["skins"] = json!([{ "inverseBindMatrices": binds, "joints": joints }]);
        }
    }
}
