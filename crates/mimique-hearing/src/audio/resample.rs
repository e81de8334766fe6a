//! Conversion to 16 kHz by a windowed sinc.
//!
//! Output sample `n` lies exactly at input time `n`/16000, and needs at most a few milliseconds of
//! later input. A stream couldn't wait for the blocks of an FFT resampler: 40 ms at 11,025 Hz.

use std::f32::consts::PI;

use mimique_core::{Error, Result};
use pulp::{Simd, WithSimd};

use super::Audio;
use crate::simd::{LANES, Vectors};

const OUT: u64 = Audio::RATE as u64;
/// Rates that need more filters than this use the nearest earlier one.
const MOST_PHASES: u64 = 640;

/// Takes mono samples in blocks of any size.
#[derive(Clone, Debug)]
pub struct Resampler {
    rate: u64,
    taps: usize,
    phases: u64,
    filters: Vec<f32>,
    /// The input from sample `dropped` on, counting the zeros that precede it.
    pending: Vec<f32>,
    dropped: u64,
    taken: u64,
    given: u64,
}

impl Resampler {
    pub fn new(rate: u32) -> Result<Self> {
        if !(1000..=3_072_000).contains(&rate) {
            let problem = format!("the sample rate is {rate} Hz");
            return Err(Error::input(problem, "export the audio at a usual rate, such as 48 kHz"));
        }
        let rate = u64::from(rate);
        let ratio = (OUT as f32 / rate as f32).min(1.0);
        let taps = ((32.0 / ratio) as usize).next_multiple_of(LANES);
        let phases = (1..MOST_PHASES).find(|n| (n * rate).is_multiple_of(OUT));
        let phases = phases.unwrap_or(MOST_PHASES);
        let half = taps as f32 / 2.0;
        let mut filters = Vec::with_capacity(phases as usize * taps);
        for phase in 0..phases {
            filters.extend((0..taps).map(|tap| {
                let x = tap as f32 - (half - 1.0) - phase as f32 / phases as f32;
                let (angle, cosine) = (PI * x * ratio * 0.97, (PI * x / half).cos());
                let blackman = 0.34 + cosine * (0.5 + 0.16 * cosine);
                blackman * if angle == 0.0 { 1.0 } else { angle.sin() / angle }
            }));
            let filter = &mut filters[phase as usize * taps..];
            let sum: f32 = filter.iter().sum();
            filter.iter_mut().for_each(|weight| *weight /= sum);
        }
        let pending = vec![0.0; taps / 2 - 1];
        Ok(Self { rate, taps, phases, filters, pending, dropped: 0, taken: 0, given: 0 })
    }

    /// Appends the output that `input` completes.
    pub fn push(&mut self, input: &[f32], output: &mut Vec<f32>) {
        if self.rate == OUT {
            return output.extend_from_slice(input);
        }
        self.taken += input.len() as u64;
        self.pending.extend_from_slice(input);
        pulp::Arch::new().dispatch(Convolve(self, output));
    }

    /// Appends the rest.
    pub fn finish(&mut self, output: &mut Vec<f32>) {
        self.pending.resize(self.pending.len() + self.taps, 0.0);
        pulp::Arch::new().dispatch(Convolve(self, output));
    }
}

struct Convolve<'a>(&'a mut Resampler, &'a mut Vec<f32>);

impl WithSimd for Convolve<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(from, output) = self;
        loop {
            let position = from.given * from.rate;
            let first = (position / OUT - from.dropped) as usize;
            if first + from.taps > from.pending.len() || position >= from.taken * OUT {
                let used = first.min(from.pending.len());
                from.pending.drain(..used);
                from.dropped += used as u64;
                return;
            }
            let phase = (position % OUT * from.phases / OUT) as usize;
            let filter = &from.filters[phase * from.taps..][..from.taps];
            output.push(simd.dot(filter, &from.pending[first..][..from.taps]));
            from.given += 1;
        }
    }
}
