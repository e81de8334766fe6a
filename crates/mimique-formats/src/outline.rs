//! The hierarchy of a scene file, which a rig doesn't hold and a writer of another format can keep.

use glam::{DAffine3, DMat3, DQuat};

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

/// The rotation in `transform`, whatever its scale.
pub fn turn(transform: DAffine3) -> DQuat {
    if transform.matrix3.determinant() == 0.0 || !transform.is_finite() {
        return DQuat::IDENTITY;
    }
    transform.to_scale_rotation_translation().1.normalize()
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
    /// The same without the bare nodes called `name`, whose children go to their parents.
    pub fn without(&self, name: &str) -> Self {
        let (mut kept, mut places) = (Self::default(), Vec::<Option<usize>>::new());
        for (at, node) in self.nodes.iter().enumerate() {
            let parent = node.parent.and_then(|parent| places[parent]);
            if node.name == name && !node.is_joint && self.parts.iter().all(|part| part.0 != at) {
                places.push(parent);
            } else {
                places.push(Some(kept.nodes.len()));
                kept.nodes.push(OutlineNode { parent, ..node.clone() });
            }
        }
        kept.parts = self.parts.iter().filter_map(|part| Some((places[part.0]?, part.1))).collect();
        kept
    }

    /// The names from the top of the scene down to `node`, parted by slashes.
    pub fn path(&self, node: usize) -> String {
        let lineage = std::iter::successors(Some(node), |&node| self.nodes[node].parent);
        let mut names: Vec<&str> = lineage.map(|node| &*self.nodes[node].name).collect();
        names.reverse();
        names.join("/")
    }
}
