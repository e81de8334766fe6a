//! Loudness and pitch, every 10 ms, as a stream.
//!
//! Pitch is the first strong peak of the normalised autocorrelation, after McLeod and Wyvill's
//! *A Smarter Way to Find Pitch* (2005). It is found at 8 kHz, and each hop's products are summed
//! once and shared by three windows.

use std::f32::consts::{FRAC_1_SQRT_2, TAU};
use std::ops::Range;

use mimique_speech::Prosody;

use crate::Audio;
use crate::simd::widely;

/// Samples between frames.
pub const HOP: usize = 160;
/// The level of digital silence, in decibels.
pub const NOTHING: f32 = -100.0;

const SLOW_HOP: usize = HOP / 2;
const SLOW_RATE: f32 = Audio::RATE as f32 / 2.0;
/// The longest period, in samples at 8 kHz: 42 Hz.
const LAGS: usize = 192;
/// The shortest: 1,140 Hz.
const SHORTEST: usize = 7;
const WINDOW: usize = 3 * SLOW_HOP;

/// The voice at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Voice {
    /// Decibels of RMS level.
    pub loudness: f32,
    /// The same above 300 Hz, which leaves out hum and rumble.
    pub level: f32,
    /// Hertz, or zero.
    pub pitch: f32,
}

/// A Butterworth filter of the second order.
#[derive(Clone, Debug)]
struct Filter {
    feed: [f32; 2],
    back: [f32; 2],
    input: [f32; 2],
    output: [f32; 2],
}

impl Filter {
    fn new(cycles_per_sample: f32, high_pass: bool) -> Self {
        let (sine, cosine) = (TAU * cycles_per_sample).sin_cos();
        let (alpha, sign) = (sine * FRAC_1_SQRT_2, if high_pass { -1.0 } else { 1.0 });
        let gain = (1.0 - sign * cosine) / 2.0 / (1.0 + alpha);
        let back = [2.0 * cosine / (1.0 + alpha), (alpha - 1.0) / (1.0 + alpha)];
        Self { feed: [gain, 2.0 * sign * gain], back, input: [0.0; 2], output: [0.0; 2] }
    }

    #[inline(always)]
    fn next(&mut self, x: f32) -> f32 {
        // The constant keeps a decaying output from becoming denormal, which is slow.
        let fed = self.feed[0] * (x + self.input[1]) + self.feed[1] * self.input[0] + 1e-12;
        let y = fed + self.back[1] * self.output[1] + self.back[0] * self.output[0];
        (self.input, self.output) = ([x, self.input[0]], [y, self.output[0]]);
        y
    }
}

/// Takes hops of samples. Frame `n` is centred on the start of hop `n`, and follows hop `n + 1`.
#[derive(Clone, Debug)]
pub struct Tracker {
    filters: [Filter; 3],
    hops: usize,
    /// The mean squares of the last hops: whole, and above 300 Hz.
    powers: [[f32; 2]; 4],
    slow: [f32; LAGS + WINDOW],
    /// The energy of the window that ends at each of the last slow samples.
    energies: [f32; LAGS + SLOW_HOP],
    /// For the last hops, the products at lags from `LAGS` down to 1.
    products: [[f32; LAGS]; 3],
    period: f32,
}

impl Tracker {
    pub fn new() -> Self {
        let rate = Audio::RATE as f32;
        Self {
            filters: [
                Filter::new(300.0 / rate, true),
                Filter::new(900.0 / rate, false),
                Filter::new(70.0 / SLOW_RATE, true),
            ],
            hops: 0,
            powers: [[0.0; 2]; 4],
            slow: [0.0; _],
            energies: [0.0; _],
            products: [[0.0; LAGS]; 3],
            period: 0.0,
        }
    }

    pub fn push(&mut self, hop: &[f32; HOP]) -> Option<Voice> {
        widely(
            #[inline(always)]
            || {
                self.filter(hop);
                self.hops += 1;
                let [loudness, level] = [0, 1].map(|band| {
                    let [a, b, c, d] = self.powers.map(|power| power[band]);
                    (10.0 * ((a + 3.0 * (b + c) + d) / 8.0).log10()).max(NOTHING)
                });
                self.correlate();
                self.period = if loudness > -80.0 { self.period() } else { 0.0 };
                let pitch = if self.period > 0.0 { SLOW_RATE / self.period } else { 0.0 };
                (self.hops > 1).then_some(Voice { loudness, level, pitch })
            },
        )
    }

    #[inline(always)]
    fn filter(&mut self, hop: &[f32; HOP]) {
        self.slow.copy_within(SLOW_HOP.., 0);
        self.energies.copy_within(SLOW_HOP.., 0);
        let [mut upper, mut lower, mut steady] = self.filters.clone();
        if self.hops == 0 {
            // A constant offset would otherwise start with a click.
            upper.input = [hop[0]; 2];
        }
        let (mut whole, mut high) = (0.0, 0.0);
        let kept = self.slow.len() - SLOW_HOP;
        let mut energy = squares(&self.slow[kept - WINDOW..kept]);
        for (index, &[a, b]) in hop.as_chunks().0.iter().enumerate() {
            whole += a * a + b * b;
            high += upper.next(a).powi(2) + upper.next(b).powi(2);
            let slow = steady.next(lower.next(a) + lower.next(b));
            energy += slow * slow - self.slow[kept + index - WINDOW].powi(2);
            self.slow[kept + index] = slow;
            self.energies[LAGS + index] = energy;
        }
        self.filters = [upper, lower, steady];
        self.powers.copy_within(1.., 0);
        self.powers[3] = [whole / HOP as f32, high / HOP as f32];
    }

    #[inline(always)]
    fn correlate(&mut self) {
        let recent = &self.slow[WINDOW - SLOW_HOP..];
        pulp::Arch::new().dispatch(Correlate(recent, &mut self.products[self.hops % 3]));
    }

    /// The period in slow samples, or zero.
    #[inline(always)]
    fn period(&self) -> f32 {
        let (now, earlier) = (self.energies[LAGS + SLOW_HOP - 1], &self.energies[SLOW_HOP - 1..]);
        let [a, b, c] = &self.products;
        let mut likeness = [0.0; LAGS];
        for (index, likeness) in likeness.iter_mut().enumerate() {
            let energy = (now * earlier[index]).max(0.05 * now * now).sqrt() + 1e-12;
            *likeness = (a[index] + b[index] + c[index]) / energy;
        }
        let (mut dipped, mut best) = (false, (0.0, 0.0, 0.0));
        for lag in 2..LAGS {
            let [after, here, before] = [0, 1, 2].map(|step| likeness[LAGS - lag - 1 + step]);
            dipped |= here < 0.0;
            if here > 0.35 && dipped && here > before && here >= after && lag >= SHORTEST {
                let shift = 0.5 * (after - before) / (2.0 * here - before - after);
                let (period, height) = (lag as f32 + shift, here + 0.25 * (after - before) * shift);
                let goes_on = (period - self.period).abs() < 0.12 * period;
                let strength = height.min(1.0) + if goes_on { 0.06 } else { 0.0 };
                // A multiple of the period is as alike, so a longer one must be clearly better.
                let margin = if period < 1.4 * best.1 { 0.0 } else { 0.1 };
                if strength > best.0 + margin {
                    best = (strength, period, if goes_on { 0.55 } else { 0.68 });
                }
            }
        }
        if best.0 > best.2 { best.1 } else { 0.0 }
    }
}

#[inline(always)]
fn squares(values: &[f32]) -> f32 {
    let mut sums = [0.0; 16];
    for values in values.as_chunks::<16>().0 {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * value);
    }
    sums.iter().sum()
}

/// Multiplies the hop at the end of the samples by what came before it.
struct Correlate<'a>(&'a [f32], &'a mut [f32; LAGS]);

impl pulp::WithSimd for Correlate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        let Self(samples, products) = self;
        for (group, products) in S::as_mut_simd_f32s(products).0.chunks_exact_mut(4).enumerate() {
            let [mut a, mut b, mut c, mut d] = [simd.splat_f32s(0.0); 4];
            let earlier = samples[group * 4 * S::F32_LANES..].windows(4 * S::F32_LANES);
            for (&sample, earlier) in samples[LAGS..].iter().zip(earlier) {
                let (sample, earlier) = (simd.splat_f32s(sample), S::as_simd_f32s(earlier).0);
                a = simd.mul_add_e_f32s(sample, earlier[0], a);
                b = simd.mul_add_e_f32s(sample, earlier[1], b);
                c = simd.mul_add_e_f32s(sample, earlier[2], c);
                d = simd.mul_add_e_f32s(sample, earlier[3], d);
            }
            products.copy_from_slice(&[a, b, c, d]);
        }
    }
}

/// The frames of `range`, from its first sample to its last.
pub fn track(audio: &Audio, range: Range<usize>) -> Vec<Voice> {
    let count = range.len().div_ceil(HOP);
    let (mut tracker, mut frames) = (Tracker::new(), Vec::with_capacity(count));
    for first in (0..=count).step_by(64) {
        let start = range.start + first * HOP;
        let samples = audio.samples(start..start + (count + 1 - first).min(64) * HOP);
        frames.extend(samples.as_chunks().0.iter().filter_map(|hop| tracker.push(hop)));
    }
    frames
}

/// Drops voicing shorter than 30 ms, and brings back pitches that leap from their neighbours.
pub fn prosody(frames: &[Voice]) -> Prosody {
    let mut pitch = Vec::with_capacity(frames.len());
    for run in frames.chunk_by(|a, b| (a.pitch > 0.0) == (b.pitch > 0.0)) {
        pitch.extend((0..run.len()).map(|index| {
            if run.len() < 3 || run[index].pitch == 0.0 {
                return 0.0;
            }
            let near = &run[index.saturating_sub(4)..run.len().min(index + 5)];
            let mut sorted = [f32::MAX; 9];
            sorted.iter_mut().zip(near).for_each(|(pitch, frame)| *pitch = frame.pitch);
            sorted.sort_unstable_by(f32::total_cmp);
            let (own, median) = (run[index].pitch, sorted[near.len() / 2]);
            if (0.77..1.3).contains(&(own / median)) { own } else { median }
        }));
    }
    Prosody { loudness: frames.iter().map(|frame| frame.loudness).collect(), pitch }
}
