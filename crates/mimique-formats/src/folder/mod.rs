//! Rigs as folders of OBJ or PLY meshes: a neutral, and one file for each shape.

mod dense;
pub(crate) mod mesh_file;
pub(crate) mod names;
pub(crate) mod order;
mod read;
mod write;

pub use dense::read_surface;
pub use mesh_file::{MeshFormat, is_stl};
pub use read::{is_rig, read_rig};
pub use write::{write_mesh, write_rig};
