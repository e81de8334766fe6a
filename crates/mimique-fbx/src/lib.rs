//! Reads and writes FBX rigs and animation.
//!
//! `ufbx` reads every version, as text or binary. Writing edits the tree of nodes of the user's
//! file, or of a new one, so whatever we don't understand survives, and `fbxcel` encodes it. What
//! FBX can't say about a rig or a clip goes in notes that other programs pass over.

mod bones;
mod cache;
mod clip;
mod curves;
mod document;
mod material;
mod math;
mod model;
mod note;
mod read;
mod shapes;
mod write;

pub use cache::{has_cache, moving_mesh};
pub use clip::read_clip;
pub use document::{Document, is_fbx};
pub use read::{outline, read_rig};
pub use write::{Options, Source, write};
