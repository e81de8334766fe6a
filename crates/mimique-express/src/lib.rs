//! Learns a space of expressions from example clips.
//!
//! The examples are aligned in time, so that onsets meet onsets and peaks meet peaks. A point of
//! the [`Space`] is then a mix of expressions and of performers, at an intensity. Both the poses
//! and the timing are mixed: half of a quick expression and half of a slow one take a time between.

mod align;
mod caricature;
mod motion;
mod space;

pub use caricature::with_headroom;
pub use space::{Example, Space};
