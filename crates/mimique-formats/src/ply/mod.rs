//! Stanford PLY: ASCII, and binary in either byte order.
//!
//! Positions, polygons, vertex colours and UVs are read straight into a mesh.
//! Other elements and properties are stepped over.

mod header;
pub(crate) mod points;
mod read;
mod write;

pub(crate) use header::{Encoding, is_ply};
pub(crate) use read::parse;
pub(crate) use write::encode;
