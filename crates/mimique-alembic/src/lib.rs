//! Reads and writes Alembic polygon-mesh caches.
//!
//! Opening a cache reads its tree of objects and the places of its samples. A frame is then one
//! positioned read for each mesh, from any thread. Only the Ogawa container is known.

mod archive;
mod builder;
mod digest;
mod ogawa;
mod read;
mod scene;
#[cfg(test)]
mod tests;
mod write;
mod xform;

pub use read::{is_alembic, open};
pub use write::write;

/// The name of the format, for people to read.
pub const FORMAT: &str = "Alembic";

/// The archive's metadata in which we note its units and axes, with `~` for the forbidden `=`.
const SPACE_KEY: &str = "mimique";
