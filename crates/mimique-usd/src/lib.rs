//! Reads and writes USD rigs and animation.
//!
//! `openusd` parses and composes layers. Transforms, UsdSkel and preview materials are evaluated
//! here, and so is all writing, since Pixar's reader refuses what `openusd` writes.

mod layers;
mod names;
mod read;
mod record;
mod scene;
mod write;

pub use layers::is_usd;
pub use read::{Document, Selection};
pub use write::{write_rig, write_take};

/// The name of the format, for people to read.
pub const FORMAT: &str = "USD";

/// The refusal of a file that contradicts itself.
fn damaged(problem: impl Into<String>) -> mimique_core::Error {
    mimique_core::Error::input(problem, "export or copy it again")
}
