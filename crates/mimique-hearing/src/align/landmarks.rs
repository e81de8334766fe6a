//! Onsets to within a few milliseconds.
//!
//! The model sees 26 ms windows and their slopes over 60 ms, which blur the abrupt changes by
//! which phoneticians mark a boundary: a closure, a release, the start of voicing or of hiss. Each
//! pair of manners implies a rise or a fall in four bands. The steepness of that change, in 8 ms
//! windows, reweighs the model's chances.

use std::f32::consts::PI;
use std::sync::{Arc, LazyLock};

use mimique_speech::Phone;
use realfft::num_complex::Complex32;
use realfft::{RealFftPlanner, RealToComplex};

use super::onsets::Onset;
use crate::Audio;
use crate::simd::{ln, widely};
use crate::voice::HOP;

const SIZE: usize = 128;
/// Steps in a frame, and samples in a step.
const FINE: usize = 4;
const STEP: usize = HOP / FINE;
/// Steps that an onset may move either way.
const REACH: usize = 14;
/// Steps either side of an onset that are compared. They must span a low voice's period.
const SIDE: usize = 6;
const STEPS: usize = 2 * (REACH + SIDE);
/// Steps by which the model's chances are blurred.
const BLUR: f32 = 3.2;
/// The weight of a decibel of change, as a logarithm of odds.
const TRUST: f32 = 0.4;

/// The bins at which the bands meet: about 60, 450, 1,200, 3,500 and 8,000 Hz.
const EDGES: [usize; 5] = [1, 4, 10, 28, 64];
type Bands = [f32; 4];

static FFT: LazyLock<Arc<dyn RealToComplex<f32>>> =
    LazyLock::new(|| RealFftPlanner::new().plan_fft_forward(SIZE));
static HANN: LazyLock<[f32; SIZE]> = LazyLock::new(|| {
    std::array::from_fn(|at| (PI * (at + 1) as f32 / (SIZE + 1) as f32).sin().powi(2))
});
static BELL: LazyLock<[f32; 16]> =
    LazyLock::new(|| std::array::from_fn(|steps| (-0.5 * (steps as f32 / BLUR).powi(2)).exp()));

/// Roughly a phone's decibels in each band: as it starts or, for a stop, as it is released.
fn profile(phone: Phone, released: bool) -> Bands {
    use Phone::*;
    let levels: [i8; 4] = match phone {
        P | T | K if released => [-25, -20, -15, -15],
        B | D | G if released => [-15, -20, -15, -15],
        CH | JH if released => [-30, -30, -10, 5],
        P | T | K => [-30, -35, -35, -35],
        CH | JH => [-25, -35, -35, -35],
        B | D | G => [-15, -35, -35, -35],
        S | SH => [-30, -30, -10, 5],
        Z | ZH => [-15, -25, -10, 0],
        F | TH => [-30, -30, -25, -15],
        V | DH => [-10, -20, -20, -20],
        HH => [-20, -15, -10, -15],
        M | N | NG => [0, -15, -15, -25],
        SIL => [-35; 4],
        _ => [0, 0, 0, -15],
    };
    levels.map(f32::from)
}

fn is_glide(phone: Phone) -> bool {
    matches!(phone, Phone::W | Phone::Y | Phone::R | Phone::L)
}

/// Looks at the audio round each boundary.
pub struct Landmarks<'a> {
    audio: &'a Audio,
    /// The sample at which frame zero starts.
    first: usize,
    /// Power below which a change means nothing.
    floor: f32,
    output: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl<'a> Landmarks<'a> {
    /// `peak` is the level of the loudest speech, in the decibels of the mel bands.
    pub fn new(audio: &'a Audio, first: usize, peak: f32) -> Self {
        let floor = SIDE as f32 * 10f32.powf((peak - 47.0) / 10.0);
        Self { audio, first, floor, output: FFT.make_output_vec(), scratch: FFT.make_scratch_vec() }
    }

    /// Each phone's onset in frames. The first stays where it is, and the last phone ends at `end`.
    pub fn place(&mut self, phones: &[Phone], onsets: &[Onset], end: usize) -> Vec<f64> {
        let means: Vec<_> = onsets.iter().map(Onset::mean).chain([end as f64]).collect();
        let mut starts = vec![means[0]];
        for (index, (&[before, phone], &[earlier, mean, later])) in
            phones.array_windows().zip(means.array_windows()).enumerate()
        {
            let limits = [mean - 0.4 * (mean - earlier), mean + 0.4 * (later - mean)];
            let start = if is_glide(before) && phone.is_vowel() {
                // Nothing abrupt parts them, and by convention a glide takes a third of the pair.
                mean + (0.3 * (earlier + (later - earlier) / 3.0 - mean)).clamp(-2.0, 2.0)
            } else {
                self.abrupt([before, phone], &onsets[index + 1], mean, limits).unwrap_or(mean)
            };
            starts.push(start.max(limits[0]).min(limits[1]));
        }
        starts
    }

    fn abrupt(
        &mut self,
        [a, b]: [Phone; 2],
        onset: &Onset,
        mean: f64,
        limits: [f64; 2],
    ) -> Option<f64> {
        // A closure can only be heard to end before a sonorant, and to start after a sound.
        let sonorant = profile(b, false)[0] == 0.0;
        let (from, to) = (profile(a, sonorant), profile(b, a == Phone::SIL));
        let change: Bands = std::array::from_fn(|band| to[band] - from[band]);
        let size: f32 = change.iter().map(|change| change.abs()).sum();
        if size < 15.0 {
            return None;
        }
        let first = (mean * FINE as f64).round() as isize - REACH as isize;
        let levels = widely(
            #[inline(always)]
            || self.levels(first - SIDE as isize),
        );
        let (mut sum, mut total) = (0.0, 0.0);
        for (step, (before, after)) in (first..).zip(levels.iter().zip(&levels[SIDE..])) {
            let frame = step as f64 / FINE as f64;
            if frame < limits[0] || frame > limits[1] {
                continue;
            }
            let chances = (onset.first..).zip(&onset.chances).filter_map(|(at, chance)| {
                Some(f64::from(*BELL.get(step.abs_diff((at * FINE) as isize))?) * chance)
            });
            let steepness: f32 =
                (0..4).map(|band| (after[band] - before[band]) * change[band]).sum();
            let weight = chances.sum::<f64>() * f64::from(TRUST * steepness / size).exp();
            sum += weight * frame;
            total += weight;
        }
        (total > 0.0).then(|| sum / total)
    }

    /// Decibels over `SIDE` steps, from each step after `first`.
    #[inline(always)]
    fn levels(&mut self, first: isize) -> [Bands; STEPS - SIDE + 1] {
        let start =
            (self.first + STEP / 2) as isize + first * STEP as isize - (SIZE / 2 + 1) as isize;
        let mut samples = vec![0.0; (-start).max(0) as usize];
        let start = start.max(0) as usize;
        samples.extend(self.audio.samples(start..start + STEPS * STEP + SIZE));
        let emphasised: Vec<_> = samples.array_windows().map(|[a, b]| b - 0.97 * a).collect();
        let mut powers = [[0.0; 4]; STEPS];
        for (step, powers) in powers.iter_mut().enumerate() {
            let mut input = *HANN;
            input.iter_mut().zip(&emphasised[step * STEP..]).for_each(|(input, x)| *input *= x);
            FFT.process_with_scratch(&mut input, &mut self.output, &mut self.scratch)
                .expect("the plan made the buffers");
            for (power, &[low, high]) in powers.iter_mut().zip(EDGES.array_windows()) {
                *power = self.output[low..high].iter().map(Complex32::norm_sqr).sum();
            }
        }
        std::array::from_fn(|step| {
            let sum =
                |band: usize| powers[step..step + SIDE].iter().map(|at| at[band]).sum::<f32>();
            std::array::from_fn(|band| 4.343 * ln(sum(band) + self.floor))
        })
    }
}
