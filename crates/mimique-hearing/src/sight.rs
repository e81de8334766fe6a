//! A recording as an editor draws it: peaks and a spectrogram, at every scale.
//!
//! Each level of detail has half the columns of the last, so drawing costs the same for any length.

use std::ops::Range;

use mimique_core::{Progress, Result};

use crate::Audio;
use crate::simd::{self, widely};
use crate::spectrum::{Analyzer, BIN, WINDOW};

/// Samples to a peak at the finest level.
const PEAK: usize = 8;
/// Samples from one column of the spectrogram to the next, at the finest level.
const HOP: usize = 64;
/// Columns that are computed between checks for cancellation.
const BATCH: usize = 1024;
/// The decibels between the loudest shade and none.
const DEPTH: f32 = 62.0;
/// While they are computed, shades are half decibels above this level.
const FLOOR: f32 = -85.0;

/// A recording's waveform and spectrogram.
#[derive(Clone, Debug)]
pub struct Sight {
    /// The lowest and highest sample of each stretch, of 127 at the recording's peak.
    peaks: Vec<Vec<[i8; 2]>>,
    shades: Vec<Vec<Column>>,
    duration: f64,
}

type Column = [u8; Sight::ROWS];

/// `finest`, and coarser copies of it down to a single entry.
fn pyramid<T: Copy>(finest: Vec<T>, join: impl Fn(T, T) -> T) -> Vec<Vec<T>> {
    let halve = |finer: &Vec<T>| {
        let pairs = finer.chunks(2).map(|pair| join(pair[0], pair[pair.len() - 1]));
        (finer.len() > 1).then(|| pairs.collect())
    };
    std::iter::successors(Some(finest), halve).collect()
}

fn widest(a: [i8; 2], b: [i8; 2]) -> [i8; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// The bins under each row, which are spaced as the ear hears them.
fn rows() -> [Range<usize>; Sight::ROWS] {
    let edge = |row: usize| {
        let hertz = 1400.0 * (1.0 + 7900.0f32 / 1400.0).powf(row as f32 / Sight::ROWS as f32);
        ((hertz - 1400.0) / BIN) as usize
    };
    std::array::from_fn(|row| edge(row)..edge(row + 1).max(edge(row) + 1))
}

fn peaks(audio: &Audio) -> Vec<[i8; 2]> {
    let extremes = |samples: &[f32]| {
        samples.iter().fold([0.0f32; 2], |[low, high], &s| [low.min(s), high.max(s)])
    };
    let mut exact = Vec::with_capacity(audio.len().div_ceil(PEAK));
    audio.blocks(0..audio.len()).for_each(|block| exact.extend(block.chunks(PEAK).map(extremes)));
    let most = exact.iter().fold(1e-3f32, |most, [low, high]| most.max(-low).max(*high));
    exact.iter().map(|pair| pair.map(|sample| (sample * 127.0 / most).round() as i8)).collect()
}

fn shades(audio: &Audio, progress: &Progress) -> Result<Vec<Column>> {
    let (count, rows, mut analyzer) = (audio.len().div_ceil(HOP), rows(), Analyzer::new());
    let mut columns: Vec<Column> = Vec::with_capacity(count);
    for first in (0..count).step_by(BATCH) {
        progress.check()?;
        // A column's window is centred on the stretch that it is drawn over.
        let (start, lead) = (first * HOP + HOP / 2, WINDOW / 2);
        let mut samples = vec![0.0; lead.saturating_sub(start)];
        samples.extend(audio.samples(start.saturating_sub(lead)..start + BATCH * HOP + WINDOW));
        widely(
            #[inline(always)]
            || {
                for column in 0..BATCH.min(count - first) {
                    let spectrum = analyzer.spectrum(&samples[column * HOP..]);
                    columns.push(std::array::from_fn(|row| {
                        let bins = spectrum[rows[row].clone()].iter();
                        let power = bins.fold(1e-12, |most, &power| simd::max(most, power));
                        (2.0 * (10.0 * std::f32::consts::LOG10_E * simd::ln(power) - FLOOR)) as u8
                    }));
                }
            },
        );
    }
    // Faint noise stays faint, even in a recording that has nothing else.
    let top = f32::from(columns.as_flattened().iter().fold(140, |most, &shade| shade.max(most)));
    let stretched: [u8; 256] =
        std::array::from_fn(|shade| (255.0 * (1.0 - (top - shade as f32) / (2.0 * DEPTH))) as u8);
    columns.as_flattened_mut().iter_mut().for_each(|shade| *shade = stretched[usize::from(*shade)]);
    Ok(columns)
}

impl Sight {
    /// The rows of the spectrogram, from 0 Hz up to 8 kHz.
    pub const ROWS: usize = 64;

    /// Looks at `audio`. Ten minutes take 24 MB.
    pub fn new(audio: &Audio, progress: &Progress) -> Result<Self> {
        let mean = |a: Column, b: Column| std::array::from_fn(|row| a[row].midpoint(b[row]));
        Ok(Self {
            peaks: pyramid(peaks(audio), widest),
            shades: pyramid(shades(audio, progress)?, mean),
            duration: audio.duration(),
        })
    }

    /// The recording's length in seconds.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// The lowest and highest sample from `start` to `end` seconds, where 1 is the recording's peak.
    pub fn peak(&self, start: f64, end: f64) -> [f32; 2] {
        let [start, end] = [start, end].map(|time| time * f64::from(Audio::RATE) / PEAK as f64);
        let level =
            (((end - start) as usize / 2).max(1).ilog2() as usize).min(self.peaks.len() - 1);
        let inside = start as usize >> level..(end.ceil() as usize).div_ceil(1 << level);
        let peaks = self.peaks[level].iter().take(inside.end).skip(inside.start);
        peaks.copied().fold([0, 0], widest).map(|peak| f32::from(peak) / 127.0)
    }

    /// The coarsest level of the spectrogram whose columns last no more than `seconds`.
    pub fn level(&self, seconds: f64) -> usize {
        let columns = (seconds / Self::step(0)) as usize;
        (columns.max(1).ilog2() as usize).min(self.shades.len() - 1)
    }

    /// The seconds that a column of `level` lasts.
    pub fn step(level: usize) -> f64 {
        (HOP << level) as f64 / f64::from(Audio::RATE)
    }

    /// The spectrogram at `level`, with shades from 0 for silence to 255 for the loudest.
    pub fn columns(&self, level: usize) -> &[[u8; Self::ROWS]] {
        &self.shades[level]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_shows_at_its_time_and_pitch_at_every_scale() {
        let tone = |at: usize| 0.25 * (at as f32 * std::f32::consts::TAU / 16.0).sin();
        let samples: Vec<f32> = (0..160_000)
            .map(|at| if (80_000..96_000).contains(&at) { tone(at) } else { 0.0 })
            .collect();
        let audio = Audio::from_samples(&samples, Audio::RATE, 1).unwrap();
        let sight = Sight::new(&audio, &Progress::default()).unwrap();
        let kilohertz = rows().iter().position(|bins| bins.contains(&32)).unwrap();
        for width in [0.002, 0.03, 0.2] {
            assert_eq!(sight.peak(5.5, 5.5 + width), [-1.0, 1.0]);
            assert_eq!(sight.peak(4.5, 4.5 + width), [0.0, 0.0]);
            let level = sight.level(width);
            let at = |time: f64| sight.columns(level)[(time / Sight::step(level)) as usize];
            assert_eq!((0..Sight::ROWS).max_by_key(|&row| at(5.5)[row]), Some(kilohertz));
            assert_eq!([at(4.7), at(6.3)], [[0; Sight::ROWS]; 2]);
        }
        assert_eq!([sight.peak(-3.0, -2.0), sight.peak(11.0, 12.0)], [[0.0; 2]; 2]);
        let nothing = Sight::new(&Audio::default(), &Progress::default()).unwrap();
        assert!(nothing.columns(nothing.level(1.0)).is_empty());
    }
}
