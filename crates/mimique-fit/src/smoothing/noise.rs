//! Tells a curve's noise from its motion.
//!
//! Faces move slowly beside any frame rate, so the typical fourth difference of a
//! curve is nearly all noise. Second differences that stand out from that noise,
//! at any of a few spacings, are real acceleration. The right penalty on a second
//! difference is then the ratio of the two variances.

use mimique_core::median;

use super::Temper;
use super::banded::stencil;
use crate::box_qp::Range;
use crate::dense::Matrix;

/// The fewest differences from which noise is estimated.
const FEWEST_SAMPLES: usize = 8;
/// A squared second difference counts as motion where it exceeds this many times that of noise.
const SIGNIFICANCE: f64 = 2.0;
/// How much more readily the motion of a blink or a glance is believed.
const SHARPNESS: f64 = 30.0;

/// The variance of the noise on one of `curves`, or `None` if it seldom leaves its limits.
pub fn variance(curves: &Matrix, curve: usize, range: Range) -> Option<f64> {
    let values: Vec<_> = (0..curves.rows()).map(|frame| curves[frame][curve]).collect();
    let moving =
        values.windows(5).filter(|five| five.iter().filter(|v| range.contains(v)).count() < 4);
    let sizes: Vec<_> =
        moving.map(|v| (v[0] - 4.0 * v[1] + 6.0 * v[2] - 4.0 * v[3] + v[4]).abs()).collect();
    // The median size of a normal variable is 0.6745 deviations, and the weights square to 70.
    median(sizes.iter().copied())
        .filter(|_| sizes.len() >= FEWEST_SAMPLES)
        .map(|size| (size / 0.6745).powi(2) / 70.0)
}

/// What is known of one curve.
#[derive(Clone, Copy, Debug)]
pub struct Character {
    /// The variance of its noise.
    pub noise: f64,
    /// The acceleration that it may always have, per second squared.
    pub acceleration: f64,
    /// What a departure from the unsmoothed curve costs, times the strength of smoothing.
    pub stiffness: f64,
    pub temper: Temper,
}

/// The penalty on each second difference of `curves`.
pub fn penalties(curves: &Matrix, times: &[f64], step: f64, characters: &[Character]) -> Matrix {
    let (frames, count) = (times.len(), characters.len());
    let mut motion = Matrix::zeros(frames, count);
    for reach in [1, 2, 4].into_iter().filter(|reach| 2 * reach < frames) {
        // Each squared second difference, less what noise alone would make it.
        let mut excess = Matrix::zeros(frames, count);
        for middle in reach..frames - reach {
            let [a, b, c] = stencil(times, middle, reach, step);
            let gain = SIGNIFICANCE * (a * a + b * b + c * c);
            let values =
                curves[middle - reach].iter().zip(&curves[middle]).zip(&curves[middle + reach]);
            for ((to, ((x, y), z)), character) in
                excess[middle].iter_mut().zip(values).zip(characters)
            {
                *to = (a * x + b * y + c * z).powi(2) - gain * character.noise;
            }
        }
        let mut mean = vec![0.0; crate::simd::padded(count)];
        for frame in 0..frames {
            let middle = frame.clamp(reach, frames - reach - 1);
            let near = (middle - reach).max(reach)..(middle + reach + 1).min(frames - reach);
            mean.fill(0.0);
            for other in near.clone() {
                crate::simd::add_scaled(&mut mean, 1.0 / near.len() as f64, &excess[other]);
            }
            motion[frame].iter_mut().zip(&mean).for_each(|(most, &mean)| *most = most.max(mean));
        }
    }
    for frame in 0..frames {
        for (value, character) in motion[frame].iter_mut().zip(characters) {
            let believed = match character.temper {
                Temper::Calm => *value,
                Temper::Sharp => *value * SHARPNESS,
                Temper::Untouched => f64::INFINITY,
            };
            let always = (character.acceleration * step * step).powi(2);
            // The limit keeps the banded system well within double precision.
            let ratio = (character.noise / (always + believed).max(f64::MIN_POSITIVE)).min(1e4);
            *value = character.stiffness * ratio;
        }
    }
    motion
}
