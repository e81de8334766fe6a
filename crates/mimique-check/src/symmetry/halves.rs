//! The two halves of a rig, for tools that work on both at once.

use mimique_mesh::SurfacePoint;
use mimique_rig::Rig;

use super::Symmetry;
use crate::face::Face;
use crate::names;

/// For each vertex, the point at its mirror image. `None` if the head has no symmetry.
pub fn mirror_points(rig: &Rig) -> Option<Vec<Option<SurfacePoint>>> {
    Symmetry::new(rig, &Face::new(rig)).map(|symmetry| symmetry.twins)
}

/// The shape for the other side from shape number `shape`, if the rig has one.
pub fn opposite_shape(rig: &Rig, shape: usize) -> Option<usize> {
    let name = names::opposite(rig, &rig.shapes[shape].name);
    rig.shapes.iter().position(|other| other.name == name).filter(|&other| other != shape)
}
