//! Reads audio and finds its phones.
//!
//! [`Audio`] is a recording. A [`Model`] aligns it with a transcript, or recognises its phones
//! without one. [`estimate`] and [`Stream`] need no model.

mod align;
mod audio;
mod features;
mod model;
mod recognize;
mod signal;
mod simd;
mod spectra;
mod spectrum;
mod timeline;
mod voice;

pub use align::{Alignment, Mismatch};
pub use audio::{Audio, is_audio};
pub use model::Model;
pub use signal::{Moment, Stream, estimate};

macro_rules! knob {
    ($name:literal, $value:expr) => {{
        static KNOB: std::sync::LazyLock<f32> = std::sync::LazyLock::new(|| {
            std::env::var(concat!("K_", $name)).map_or($value, |text| text.parse().unwrap())
        });
        *KNOB
    }};
}
pub(crate) use knob;
