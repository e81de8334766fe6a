//! A performance while it is made: closely spaced samples of every control.

use std::ops::Range;

use mimique_core::Result;
use mimique_rig::Rate;

/// The tracks that follow the controls', in degrees.
pub const ANGLES: [&str; 5] = ["headDown", "headLeft", "headTilt", "gazeDown", "gazeLeft"];

/// The fewest samples a second.
const DENSITY: f64 = 100.0;
/// Below this many frames a second, the nearest frame is too far from a sound to stand for it.
const FEWEST_FRAMES: f64 = 11.0;

/// Rises from 0 to 1 as `x` does, level at both ends.
pub fn ease(x: f64) -> f32 {
    let x = x.clamp(0.0, 1.0) as f32;
    x * x * (3.0 - 2.0 * x)
}

/// A slope between two chords with which a cubic overshoots neither.
pub fn calm_slope(before: f32, after: f32) -> f32 {
    if before * after > 0.0 { 2.0 * before * after / (before + after) } else { 0.0 }
}

/// Evenly spaced times, among which are all of the output's frames.
#[derive(Clone, Copy)]
pub struct Grid {
    /// Samples a second.
    pub rate: f64,
    /// Samples from one frame to the next.
    pub stride: usize,
    pub count: usize,
}

impl Grid {
    pub fn new(frames: Rate, duration: f64) -> Result<Self> {
        let last_frame = frames.checked_frame_count(duration)? - 1;
        let stride = (DENSITY / frames.fps()).ceil() as usize;
        let rate = frames.fps() * stride as f64;
        Ok(if frames.fps() < FEWEST_FRAMES {
            Rate::DEFAULT.checked_frame_count(duration)?;
            Self { rate, stride: 1, count: (duration * rate) as usize + 1 }
        } else {
            Self { rate, stride, count: last_frame * stride + 1 }
        })
    }

    pub fn time(&self, sample: usize) -> f64 {
        sample as f64 / self.rate
    }

    pub fn end(&self) -> f64 {
        self.time(self.count - 1)
    }

    /// Seconds from one frame to the next.
    pub fn frame(&self) -> f64 {
        self.time(self.stride)
    }

    /// The samples from `start` to `end` seconds.
    pub fn between(&self, start: f64, end: f64) -> Range<usize> {
        let end = ((end * self.rate + 1.0).floor() as usize).min(self.count);
        ((start * self.rate).ceil() as usize).min(end)..end
    }

    /// The time of the frame that is nearest to `time`.
    pub fn snap(&self, time: f64) -> f64 {
        (time / self.frame()).round() * self.frame()
    }
}

/// A track for each control, then one for each of [`ANGLES`]. An empty track is at rest.
pub struct Stage {
    pub grid: Grid,
    pub tracks: Vec<Vec<f32>>,
}

impl Stage {
    pub fn new(grid: Grid, controls: usize) -> Self {
        Self { grid, tracks: vec![Vec::new(); controls + ANGLES.len()] }
    }

    /// The track with this number, with a sample for every time.
    pub fn track(&mut self, number: usize) -> &mut [f32] {
        let track = &mut self.tracks[number];
        track.resize(self.grid.count, 0.0);
        track
    }

    pub fn value(&self, number: usize, sample: usize) -> f32 {
        self.tracks[number].get(sample).copied().unwrap_or(0.0)
    }

    /// The number of the track of one of [`ANGLES`].
    pub fn angle(&self, name: &str) -> Option<usize> {
        let index = ANGLES.iter().position(|angle| *angle == name)?;
        Some(self.tracks.len() - ANGLES.len() + index)
    }

    /// Adds `factor` times `values` to a track, from the sample `first`.
    pub fn add(&mut self, number: usize, first: usize, values: &[f32], factor: f32) {
        if factor != 0.0 {
            let samples = self.track(number)[first..].iter_mut();
            samples.zip(values).for_each(|(sample, value)| *sample += factor * value);
        }
    }
}

/// Blurs `values` with a bell whose standard deviation is about `spread` samples.
pub fn blur(values: &mut [f32], spread: f64) {
    let reach = (spread * 2.65).round() as usize;
    let (Some(&first), Some(&last), 1..) = (values.first(), values.last(), reach) else { return };
    let bell = |tap: usize| (1.0 - (tap as f32 / (reach as f32 + 0.5)).powi(2)).powi(2);
    let total: f32 = (0..=2 * reach).map(|tap| bell(tap.abs_diff(reach))).sum();
    let padded = [&vec![first; reach][..], values, &vec![last; reach]].concat();
    values.fill(0.0);
    for tap in 0..=2 * reach {
        let weight = bell(tap.abs_diff(reach)) / total;
        values.iter_mut().zip(&padded[tap..]).for_each(|(value, near)| *value += weight * near);
    }
}
