//! The prims that hold a rig's meshes.
//!
//! They have their source's names and nesting, but no transforms, since readers disagree on what
//! those do to a skinned mesh. Joints are no prims, so what a joint carries goes above it.

use std::collections::{HashMap, HashSet};

use mimique_core::Result;
use mimique_formats::layout::Layout;

use super::{ROOT, Text, material, mesh, skeleton};
use crate::names::Identifiers;

/// Groups below this depth are left out.
const DEEPEST: usize = 48;

#[derive(Default)]
pub struct Prim {
    pub name: String,
    pub identifier: String,
    pub path: String,
    /// The number of the layout's piece, if it is a mesh.
    piece: Option<usize>,
    children: Vec<usize>,
}

pub struct Tree {
    prims: Vec<Prim>,
    root: usize,
}

impl Tree {
    /// One mesh.
    pub fn plain() -> Self {
        let mut tree = Self::empty();
        tree.add(0, mesh::NAME, Some(0));
        tree.named()
    }

    pub fn of(layout: &Layout) -> Self {
        let above = |node| layout.lineage(node).skip(1).filter(|&n| !layout.nodes[n].is_joint);
        let parents: HashSet<_> = layout.pieces.iter().flat_map(|own| above(own.node)).collect();
        let (mut tree, mut groups) = (Self::empty(), HashMap::new());
        for (number, piece) in layout.pieces.iter().enumerate() {
            // A mesh can't hold another, so one that has children becomes a group with a mesh in it.
            let own = parents.contains(&piece.node).then_some(piece.node);
            let lineage: Vec<_> = own.into_iter().chain(above(piece.node)).collect();
            let group = lineage.into_iter().rev().take(DEEPEST).fold(0, |parent, node| {
                let add = || tree.add(parent, &layout.nodes[node].name, None);
                *groups.entry(node).or_insert_with(add)
            });
            tree.add(group, &layout.nodes[piece.node].name, Some(number));
        }
        if let [only] = tree.prims[0].children[..]
            && tree.prims[only].piece.is_none()
        {
            tree.root = only;
        }
        tree.named()
    }

    fn empty() -> Self {
        Self { prims: vec![Prim { name: ROOT[1..].into(), ..Prim::default() }], root: 0 }
    }

    fn add(&mut self, parent: usize, name: &str, piece: Option<usize>) -> usize {
        let index = self.prims.len();
        self.prims[parent].children.push(index);
        self.prims.push(Prim { name: name.into(), piece, ..Prim::default() });
        index
    }

    /// Gives each prim its identifier and its path.
    fn named(mut self) -> Self {
        let root = &mut self.prims[self.root];
        root.identifier = Identifiers::default().claim(&root.name);
        root.path = format!("/{}", root.identifier);
        for parent in self.root..self.prims.len() {
            let ours = [skeleton::NAME, material::SCOPE];
            let mut taken = Identifiers::besides(if parent == self.root { &ours } else { &[] });
            for child in self.prims[parent].children.clone() {
                let identifier = taken.claim(&self.prims[child].name);
                self.prims[child].path = format!("{}/{identifier}", self.prims[parent].path);
                self.prims[child].identifier = identifier;
            }
        }
        self
    }

    pub fn root(&self) -> &Prim {
        &self.prims[self.root]
    }

    /// Writes the groups below `parent`, and has `mesh` write each piece in its place.
    pub fn write(
        &self,
        parent: &Prim,
        text: &mut Text,
        mesh: &mut dyn FnMut(&mut Text, usize, &Prim) -> Result<()>,
    ) -> Result<()> {
        for prim in parent.children.iter().map(|&child| &self.prims[child]) {
            if let Some(piece) = prim.piece {
                mesh(text, piece, prim)?;
            } else {
                text.open("Xform", &prim.identifier, &[]);
                text.spelling(&prim.name, &prim.identifier);
                self.write(prim, text, mesh)?;
                text.close();
            }
        }
        Ok(())
    }
}
