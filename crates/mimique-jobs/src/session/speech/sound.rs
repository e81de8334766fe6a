//! A recording to play and to look at.

use std::path::Path;

use mimique_core::{Progress, Result};
use mimique_hearing::{Audio, Sight};

use crate::speak::lines::{named_as_audio, start_of};

/// A recording, mixed to mono.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sound {
    /// Its samples, for which full scale is 1.
    pub samples: Vec<f32>,
    /// Samples a second.
    pub rate: u32,
}

impl Sound {
    /// Reads any recording that `speak` does, at its own rate.
    pub fn read(path: &Path) -> Result<Self> {
        Audio::read_unresampled(path).map(|(samples, rate)| Self { samples, rate })
    }

    /// The waveform and spectrogram of mono `samples`.
    pub fn look_at(samples: &[f32], rate: u32, progress: &Progress) -> Result<Sight> {
        Sight::new(&Audio::from_samples(samples, rate, 1)?, progress)
    }
}

/// Whether the file at `path` is a recording, even a damaged one.
pub fn is_sound(path: &Path) -> bool {
    named_as_audio(path) || start_of(path).is_ok_and(|start| mimique_hearing::is_audio(&start))
}
