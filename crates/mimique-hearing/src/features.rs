//! The model's input: cepstra without the speaker's and the microphone's colour.
//!
//! The speech is brought to a usual mean and spread, however much silence surrounds it. The
//! frequency axis is stretched by the factor under which the loud frames are most like vowels,
//! which suits the model to short and long vocal tracts.

use std::f32::consts::PI;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use mimique_speech::Phone;

use crate::Model;
use crate::model::{CEPSTRA, STREAMS};
use crate::simd::{max, widely};
use crate::spectra::Spectra;
use crate::spectrum::{BANDS, Bands, band, centre};

/// Cepstra, their slopes and their curvatures.
pub type Feature = [[f32; CEPSTRA]; STREAMS];
/// Padded to a whole vector.
type Cepstra = [f32; 16];

/// Stretches run from 0.84 to 1.68, a semitone apart. Only every third is tried.
const WARPS: usize = 13;
const UNWARPED: usize = 3;
const STRIDE: usize = 3;

/// The mean cepstra from which PocketSphinx starts on live speech, with this model.
const USUAL_MEAN: [f32; CEPSTRA - 1] =
    [-5.29, -0.12, 5.09, 2.48, -4.07, -1.37, -1.78, -5.08, -2.05, -6.45, -1.42, 1.17];
static USUAL_SHAPE: LazyLock<Bands> = LazyLock::new(|| {
    std::array::from_fn(|band| {
        let terms = (1..CEPSTRA).zip(USUAL_MEAN);
        terms.map(|(order, mean)| mean / lifter(order) * basis(order, band as f32)).sum()
    })
});

/// The root mean square of the level, the tilt and the finer cepstra, in clean synthetic speech.
const USUAL_SPREADS: [f32; 3] = [12.8, 18.0, 14.0];
/// The share of each one's departure that is undone. The tilt varies most with what is said.
const UNDONE: [f32; 3] = [0.8, 0.5, 0.8];

/// The features of `frames`, normalised by their own statistics.
pub fn features(model: &Model, spectra: &Spectra, frames: Range<usize>) -> Vec<Feature> {
    let sample = Sample::new(spectra, frames.clone());
    let warp = Warp::get(best_warp(model, &sample, frames.clone()));
    warp.features(&sample, &sample.gains(warp), frames)
}

/// The frames in and beside speech, each with a weight. A held sound counts for little.
struct Sample<'a> {
    spectra: &'a Spectra,
    weighted: Vec<(&'a Bands, f32)>,
    /// From 0 to 1: whether there are enough different sounds to tell of the speaker.
    trust: f32,
    mean: Bands,
}

impl<'a> Sample<'a> {
    fn new(spectra: &'a Spectra, frames: Range<usize>) -> Self {
        let (mut weighted, mut sums, mut total) = (Vec::new(), [0.0; BANDS], 1e-6);
        let (mut variety, mut loud, mut louds) = (0.0, 0.0, 1e-6);
        for frame in frames.filter(|&frame| spectra.near_speech[frame]) {
            let (bands, mut weight) = (&spectra.bands[frame], 1.0);
            if spectra.levels[frame] > spectra.threshold {
                weight = spectra.change(frame).max(0.02);
                variety += weight;
                loud += bands.iter().sum::<f32>() / BANDS as f32;
                louds += 1.0;
            }
            sums.iter_mut().zip(bands).for_each(|(sum, band)| *sum += weight * band);
            total += weight;
            weighted.push((bands, weight));
        }
        let trust = 1.0 / (1.0 + (30.0f32 / variety).powi(2));
        let mean = std::array::from_fn(|band| {
            // Speech is on average about 9 dB below its louder part.
            trust * sums[band] / total + (1.0 - trust) * (loud / louds - 2.0 + USUAL_SHAPE[band])
        });
        Self { spectra, weighted, trust, mean }
    }

    /// Noise and reverberation flatten a spectrum's changes, and a synthesiser may exaggerate
    /// them. These factors bring the cepstra back.
    fn gains(&self, warp: &Warp) -> Cepstra {
        let (mut sums, mut total) = ([0.0; 16], 1e-6);
        for &(bands, weight) in self.weighted.iter().step_by(3) {
            let cepstra = warp.cepstra(bands, &self.mean);
            sums.iter_mut().zip(cepstra).for_each(|(sum, value)| *sum += weight * value * value);
            total += weight;
        }
        let finer = sums[2..CEPSTRA].iter().sum::<f32>() / (CEPSTRA - 2) as f32;
        let spreads = [sums[0], sums[1], finer].map(|sum| (sum / total).sqrt().max(1e-3));
        let gains = [0, 1, 2].map(|at| {
            (USUAL_SPREADS[at] / spreads[at]).clamp(0.5, 2.2).powf(self.trust.powi(2) * UNDONE[at])
        });
        std::array::from_fn(|order| gains[order.min(2)])
    }
}

fn best_warp(model: &Model, sample: &Sample, frames: Range<usize>) -> usize {
    const TRIED: usize = 32;
    let spectra = sample.spectra;
    let peak = spectra.levels[frames.clone()].iter().copied().fold(f32::MIN, max);
    let sonorous = |&frame: &usize| {
        let bands = &spectra.bands[frame];
        spectra.levels[frame] > peak - 20.0 && bands[3] + bands[6] > bands[21] + bands[23] - 4.0
    };
    let loud: Vec<_> = frames.filter(sonorous).collect();
    if loud.is_empty() {
        return UNWARPED;
    }
    let tried = (0..TRIED).map(|index| loud[index * loud.len() / TRIED]);
    let gains = sample.gains(Warp::get(UNWARPED));
    let vowels = Phone::ALL.into_iter().filter(|phone| phone.is_vowel());
    let senones: Vec<_> = vowels
        .flat_map(|vowel| model.plain_senones(model.triphones.bases[vowel as usize]))
        .collect();
    // The model knows usual voices unstretched, and a short or flattened line misleads.
    let doubt = 12.0 * gains[2].max(1.0).powi(10) / loud.len().min(200) as f32;
    let likelihood = |warp: usize| {
        let feature = |frame| Warp::get(warp).features(sample, &gains, frame..frame + 1);
        let features: Vec<_> = tried.clone().flat_map(feature).collect();
        let scores = model.score(&features, &senones);
        let sum: f32 = scores.rows().map(|row| row.iter().copied().fold(f32::MIN, max)).sum();
        sum / TRIED as f32 - doubt * (warp as f32 - UNWARPED as f32).powi(2)
    };
    let (mut best, mut below) = (UNWARPED, None);
    let (mut here, mut above) = (likelihood(best), likelihood(best + STRIDE));
    while above > here && best + 2 * STRIDE < WARPS {
        best += STRIDE;
        (below, here, above) = (Some(here), above, likelihood(best + STRIDE));
    }
    let below = below.unwrap_or_else(|| likelihood(best - STRIDE));
    // The top of the parabola through the three.
    let shift = 0.5 * (above - below) / (2.0 * here - above - below).max(1e-3);
    (best as f32 + STRIDE as f32 * shift.clamp(-1.0, 1.0)).round() as usize
}

/// The orthonormal cosine transform, which also interpolates between bands.
fn basis(order: usize, band: f32) -> f32 {
    let scale = if order == 0 { 1.0 } else { 2.0 } / BANDS as f32;
    scale.sqrt() * (PI * order as f32 * (band + 0.5) / BANDS as f32).cos()
}

fn lifter(order: usize) -> f32 {
    1.0 + 11.0 * (PI * order as f32 / 22.0).sin()
}

/// What each band adds to the cepstra of a stretched spectrum.
struct Warp([Cepstra; BANDS]);

impl Warp {
    fn get(index: usize) -> &'static Self {
        static ALL: [OnceLock<Warp>; WARPS] = [const { OnceLock::new() }; WARPS];
        ALL[index].get_or_init(|| Self::new(((index as f32 - UNWARPED as f32) / 12.0).exp2()))
    }

    fn new(stretch: f32) -> Self {
        let cosines = |at: f32| -> Bands { std::array::from_fn(|order| basis(order, at)) };
        let plain: [Bands; BANDS] = std::array::from_fn(|band| cosines(band as f32));
        let mut matrix = [[0.0; _]; BANDS];
        for (target, transform) in plain.iter().enumerate() {
            let source = band(centre(target as f32) * stretch).clamp(0.0, BANDS as f32 - 1.0);
            let source = cosines(source);
            for (row, own) in matrix.iter_mut().zip(&plain) {
                let share: f32 = own.iter().zip(source).map(|(a, b)| a * b).sum();
                row.iter_mut().zip(transform).for_each(|(sum, factor)| *sum += share * factor);
            }
        }
        let lifters: Cepstra = std::array::from_fn(lifter);
        Self(matrix.map(|row: Cepstra| std::array::from_fn(|order| row[order] * lifters[order])))
    }

    #[inline(always)]
    fn cepstra(&self, bands: &Bands, mean: &Bands) -> Cepstra {
        let mut cepstra = [0.0; _];
        for ((row, band), mean) in self.0.iter().zip(bands).zip(mean) {
            cepstra.iter_mut().zip(row).for_each(|(sum, factor)| *sum += (band - mean) * factor);
        }
        cepstra
    }

    fn features(&self, sample: &Sample, gains: &Cepstra, frames: Range<usize>) -> Vec<Feature> {
        let Sample { spectra, mean, .. } = sample;
        let mut cepstra = Vec::with_capacity(frames.len() + 6);
        widely(
            #[inline(always)]
            || {
                for frame in frames.start..frames.end + 6 {
                    let frame = frame.saturating_sub(3).min(spectra.len() - 1);
                    let mut own = self.cepstra(&spectra.bands[frame], mean);
                    own.iter_mut().zip(gains).for_each(|(value, gain)| *value *= gain);
                    cepstra.push(own);
                }
            },
        );
        let feature = |around: &[Cepstra; 7]| {
            let [a, b, c, d, e, f, g] = around;
            [
                std::array::from_fn(|at| d[at]),
                std::array::from_fn(|at| f[at] - b[at]),
                std::array::from_fn(|at| (g[at] - c[at]) - (e[at] - a[at])),
            ]
        };
        cepstra.array_windows().map(feature).collect()
    }
}
