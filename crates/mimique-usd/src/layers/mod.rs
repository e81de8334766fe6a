//! From files to a composed stage, as plain data.
//!
//! `openusd` parses and composes, but it holds every layer whole. So each layer reaches it with its
//! long arrays replaced by stubs, and those are read from the file when they are needed.

mod binary;
mod bulk;
mod compose;
mod counts;
mod files;
mod text;

pub use bulk::Bulk;
pub use compose::compose;
pub use files::{Location, is_usd};
