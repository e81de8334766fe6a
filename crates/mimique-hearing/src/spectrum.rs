//! Short-time spectra and mel bands, as the CMU Sphinx front end defines them.

use std::f32::consts::TAU;
use std::sync::{Arc, LazyLock};

use realfft::num_complex::Complex32;
use realfft::{RealFftPlanner, RealToComplex};

use crate::Audio;

/// Samples in a frame.
pub const WINDOW: usize = 410;
const SIZE: usize = 512;
/// Hertz between bins.
pub const BIN: f32 = Audio::RATE as f32 / SIZE as f32;
pub const BANDS: usize = 25;

/// Power from zero to just under 8 kHz, after pre-emphasis.
pub type Spectrum = [f32; SIZE / 2];
pub type Bands = [f32; BANDS];

static FFT: LazyLock<Arc<dyn RealToComplex<f32>>> =
    LazyLock::new(|| RealFftPlanner::new().plan_fft_forward(SIZE));
static HAMMING: LazyLock<[f32; WINDOW]> = LazyLock::new(|| {
    std::array::from_fn(|at| 0.54 - 0.46 * (TAU * at as f32 / (WINDOW - 1) as f32).cos())
});

/// The buffers of a transform.
#[derive(Clone, Debug)]
pub struct Analyzer {
    input: Vec<f32>,
    output: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl Analyzer {
    pub fn new() -> Self {
        let (input, output) = (FFT.make_input_vec(), FFT.make_output_vec());
        Self { input, output, scratch: FFT.make_scratch_vec() }
    }

    /// The spectrum of a frame, given with the sample before it.
    #[inline(always)]
    pub fn spectrum(&mut self, samples: &[f32]) -> Spectrum {
        let pairs = samples[..WINDOW].iter().zip(&samples[1..=WINDOW]);
        for ((input, weight), (before, sample)) in self.input.iter_mut().zip(&*HAMMING).zip(pairs) {
            *input = weight * (sample - 0.97 * before);
        }
        self.input[WINDOW..].fill(0.0);
        FFT.process_with_scratch(&mut self.input, &mut self.output, &mut self.scratch)
            .expect("the plan made the buffers");
        let mut spectrum = [0.0; SIZE / 2];
        spectrum.iter_mut().zip(&self.output).for_each(|(power, bin)| *power = bin.norm_sqr());
        spectrum
    }
}

/// The frequency at the middle of a band, or between two.
pub fn centre(band: f32) -> f32 {
    830.0 * (7500f32 / 830.0).powf((band + 1.0) / (BANDS + 1) as f32) - 700.0
}

/// The inverse of [`centre`].
pub fn band(hertz: f32) -> f32 {
    ((hertz + 700.0) / 830.0).log(7500.0 / 830.0) * (BANDS + 1) as f32 - 1.0
}

/// Triangles of unit area, evenly spaced in mels from 130 to 6,800 Hz.
#[derive(Clone, Debug)]
pub struct Filterbank(Vec<(usize, Vec<[f32; 8]>)>);

impl Filterbank {
    pub fn new() -> Self {
        let edge = |index: usize| (centre(index as f32 - 1.0) / BIN).round();
        let filters = (0..BANDS).map(|band| {
            let [low, middle, high] = [0, 1, 2].map(|corner| edge(band + corner));
            let weight = |bin: f32| {
                let height = ((bin - low) / (middle - low)).min((high - bin) / (high - middle));
                height.max(0.0) * 2.0 / (high - low)
            };
            let groups = (low as usize + 1..high as usize).step_by(8);
            let weights = groups.map(|first| std::array::from_fn(|at| weight((first + at) as f32)));
            (low as usize + 1, weights.collect())
        });
        Self(filters.collect())
    }

    #[inline(always)]
    pub fn apply(&self, spectrum: &Spectrum) -> Bands {
        let mut bands = [0.0; BANDS];
        for (band, (first, weights)) in bands.iter_mut().zip(&self.0) {
            let mut sums = [0.0; 8];
            for (weights, powers) in weights.iter().zip(spectrum[*first..].as_chunks::<8>().0) {
                for lane in 0..8 {
                    sums[lane] += weights[lane] * powers[lane];
                }
            }
            let [a, b, c, d, e, f, g, h] = sums;
            *band = ((a + e) + (c + g)) + ((b + f) + (d + h));
        }
        bands
    }
}
