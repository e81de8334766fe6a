//! The CMU Sphinx US English acoustic model.
//!
//! It is phonetically tied: each base phone has a codebook of 128 Gaussians for each of three
//! streams, and each senone is a set of weights over its phone's codebook.

mod files;
mod pairs;
mod score;
mod triphones;

use std::f32::consts::{LOG2_E, TAU};
use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use mimique_core::Result;
use mimique_speech::Phone;

use self::files::Reader;
pub(crate) use self::score::{Scores, Senone};
use self::triphones::Triphones;
pub(crate) use self::triphones::{Position, plain};
use crate::recognize::Network;

pub(crate) const PHONES: usize = Phone::ALL.len();
/// The phones, noise and unknown speech.
const CODEBOOKS: usize = PHONES + 2;
/// Cepstra, their slopes and their curvatures.
pub(crate) const STREAMS: usize = 3;
pub(crate) const CEPSTRA: usize = 13;
const GAUSSIANS: usize = 128;
/// What a pause pays, as a logarithm, for each frame that is a breath or a click.
pub(crate) const NOISE_COST: f32 = 2.0;

/// A senone's weights.
pub(crate) type Mixture = [[f32; GAUSSIANS]; STREAMS];
/// A log density to base 2, as the factors of each value, of each square and of one.
type Gaussian = [f32; 2 * CEPSTRA + 1];

/// The acoustic model, which aligns and recognises speech. Share one between threads.
pub struct Model {
    pub(crate) triphones: Triphones,
    /// The share of all pairs of phones that each makes.
    pub(crate) pairs: [[f32; PHONES]; PHONES],
    /// The chance of staying in each state of each phone for another frame.
    pub(crate) stays: [[f32; 3]; PHONES],
    pub(crate) network: OnceLock<Network>,
    /// By codebook and stream.
    codebooks: Vec<[Gaussian; GAUSSIANS]>,
    /// Quantised weights, by stream, Gaussian and senone, from `weights.at`.
    weights: Reader,
    levels: [f32; 256],
    mixtures: Vec<OnceLock<Box<Mixture>>>,
}

impl Model {
    /// Reads the folder of the `english` asset.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        check_front_end(folder)?;
        let triphones = Triphones::read(folder)?;
        let floats = |name, dimensions: &[usize], count| {
            let numbers = Reader::floats(folder, name, dimensions)?;
            if numbers.len() == count {
                Ok(numbers)
            } else {
                Err(files::damaged(&folder.join(name)))
            }
        };
        let shape = [CODEBOOKS, STREAMS, GAUSSIANS, CEPSTRA, CEPSTRA, CEPSTRA];
        let count = shape[..4].iter().product();
        let (means, variances) =
            (floats("means", &shape, count)?, floats("variances", &shape, count)?);
        let mut pairs = means.as_chunks().0.iter().zip(variances.as_chunks().0);
        let mut codebooks = vec![[[0.0; _]; GAUSSIANS]; CODEBOOKS * STREAMS];
        for (slot, (mean, variance)) in codebooks.as_flattened_mut().iter_mut().zip(&mut pairs) {
            *slot = gaussian(mean, variance);
        }

        let counts = floats("transition_matrices", &[CODEBOOKS, 3, 4], CODEBOOKS * 12)?;
        let stays = triphones.bases.map(|base| {
            [0, 1, 2].map(|state| {
                let row = &counts[12 * base + 4 * state..][..4];
                (row[state] / row.iter().sum::<f32>().max(1e-9)).clamp(0.01, 0.99)
            })
        });

        let mut weights = Reader::open(folder, "sendump")?;
        while let length @ 1.. = weights.number()? {
            weights.take(length)?;
        }
        let senones = triphones.senone_count;
        weights.expect(&[GAUSSIANS, senones])?;
        weights.require(weights.bytes.len() - weights.at == STREAMS * GAUSSIANS * senones)?;
        Ok(Self {
            triphones,
            pairs: pairs::read(folder)?,
            stays,
            network: OnceLock::new(),
            codebooks,
            weights,
            // A byte is a negative logarithm to base 1.0001, without its ten lowest bits.
            levels: std::array::from_fn(|byte| 1.0001f64.powi(-1024 * byte.min(160) as i32) as f32),
            mixtures: (0..senones).map(|_| OnceLock::new()).collect(),
        })
    }

    /// A senone's weights, which are unpacked when they are first wanted.
    pub(crate) fn mixture(&self, senone: u16) -> &Mixture {
        self.mixtures[usize::from(senone)].get_or_init(|| {
            let mut mixture = Box::new([[0.0; GAUSSIANS]; STREAMS]);
            let bytes = &self.weights.bytes[self.weights.at + usize::from(senone)..];
            let bytes = bytes.iter().step_by(self.mixtures.len());
            for (weight, &byte) in mixture.as_flattened_mut().iter_mut().zip(bytes) {
                *weight = self.levels[usize::from(byte)];
            }
            mixture
        })
    }

    /// The states of a base phone in any context.
    pub(crate) fn plain_senones(&self, codebook: usize) -> [Senone<'_>; 3] {
        plain(codebook).map(|senone| Senone { codebook, mixture: self.mixture(senone) })
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Model").finish_non_exhaustive()
    }
}

fn gaussian(mean: &[f32; CEPSTRA], variance: &[f32; CEPSTRA]) -> Gaussian {
    let mut factors = [0.0; _];
    let (mut volume, mut distance) = (1.0, 0.0);
    for (index, (mean, &variance)) in mean.iter().zip(variance).enumerate() {
        if variance < 0.5 {
            // Training collapsed a few Gaussians on to digital silence or single frames.
            return std::array::from_fn(|index| if index == 2 * CEPSTRA { -1e4 } else { 0.0 });
        }
        let precision = LOG2_E / variance;
        factors[index] = mean * precision;
        factors[CEPSTRA + index] = -0.5 * precision;
        distance += mean * mean * precision;
        volume *= f64::from(TAU * variance);
    }
    factors[2 * CEPSTRA] = -0.5 * (distance + volume.log2() as f32);
    factors
}

/// The features are computed in one way only, so a model that wants others is refused.
fn check_front_end(folder: &Path) -> Result<()> {
    let file = Reader::open(folder, "feat.params")?;
    let text = String::from_utf8_lossy(&file.bytes);
    let wanted = ["-lowerf 130", "-upperf 6800", "-nfilt 25", "-transform dct", "-lifter 22"];
    file.require(wanted.iter().all(|wanted| text.lines().any(|line| line.trim() == *wanted)))
}
