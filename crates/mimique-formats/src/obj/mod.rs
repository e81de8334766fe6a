//! Wavefront OBJ and its material libraries.
//!
//! Vertices keep the order of the `v` lines, whatever the faces and UVs do.
//! Coordinates are read as the file has them; the caller settles the units.

mod material;
mod read;
mod surface;
mod write;

pub(crate) use material::{as_stored, library, read_libraries};
pub(crate) use read::{Detail, Obj, is_obj, number, parse};
pub(crate) use surface::Surface;
pub(crate) use write::Writer;
