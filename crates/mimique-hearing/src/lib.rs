//! Reads audio and finds its phones.
//!
//! [`Audio`] is a recording. A [`Model`] aligns it with a transcript, or recognises its phones
//! without one. [`estimate`] and [`Stream`] need no model.

mod align;
mod audio;
mod features;
mod model;
mod recognize;
mod sight;
mod signal;
mod simd;
mod spectra;
mod spectrum;
mod timeline;
mod voice;

pub use align::{Alignment, Mismatch};
pub use audio::{Audio, is_audio};
pub use model::Model;
pub use sight::Sight;
pub use signal::{Moment, Stream, estimate};
