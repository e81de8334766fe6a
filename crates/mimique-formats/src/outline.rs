//! The hierarchy of a scene file, which a rig doesn't hold and a writer of another format can keep.

use glam::{DAffine3, DMat3};

/// A scene's nodes, and which of a rig's vertices each one shows.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Parents before their children.
    pub nodes: Vec<OutlineNode>,
    /// The node and the vertex count of each mesh, in the order of the rig's vertices.
    pub parts: Vec<(usize, usize)>,
}

/// A named place in a scene.
#[derive(Clone, Debug)]
pub struct OutlineNode {
    /// Its name, which for a joint is the one that the rig has.
    pub name: String,
    /// The node that carries it.
    pub parent: Option<usize>,
    /// Its place at rest, in metres with Y up.
    pub world: DAffine3,
    /// Whether it is one of the rig's joints.
    pub is_joint: bool,
}

impl OutlineNode {
    /// A node that is no joint, at `world` in a file's coordinates.
    pub fn new(
        name: &str,
        parent: Option<usize>,
        world: DAffine3,
        memory_from_file: DMat3,
    ) -> Self {
        let change = DAffine3::from_mat3(memory_from_file);
        let world = change * world * change.inverse();
        Self { name: name.into(), parent, world, is_joint: false }
    }
}

impl Outline {
    /// The names from the top of the scene down to `node`, parted by slashes.
    pub fn path(&self, node: usize) -> String {
        let lineage = std::iter::successors(Some(node), |&node| self.nodes[node].parent);
        let mut names: Vec<&str> = lineage.map(|node| &*self.nodes[node].name).collect();
        names.reverse();
        names.join("/")
    }
}
