//! The principal components of a take's displacements, learnt a block of frames at a time.
//!
//! Each block is merged with the components so far, and only the strongest are kept (Brand,
//! *Incremental singular value decomposition*, 2002). So a frame costs a few dozen numbers.

use glam::Vec3;
use mimique_sparse::Dense;

use crate::matching::quantile;

/// The most components, and the frames in a block.
const MOST: usize = 32;
/// A component is noise unless its variance is this many times that of the median one.
const ABOVE_NOISE: f64 = 3.0;
/// Or unless it moves the whole skin by this many millimetres, as in a few unlike scans.
const EVIDENT: f64 = 0.15;

#[derive(Default)]
pub struct Learner {
    /// The components so far, each as long as its singular value, and then the waiting frames.
    rows: Vec<Vec<f64>>,
    waiting: usize,
    /// For each merge, the new components in terms of the rows before it, and how many were frames.
    merges: Vec<(Dense, usize)>,
    frames: Vec<usize>,
}

impl Learner {
    /// Adds frame `index`, which comes after all the others.
    pub fn push(&mut self, index: usize, displacements: &[Vec3]) {
        self.rows.push(displacements.iter().flat_map(Vec3::to_array).map(f64::from).collect());
        self.frames.push(index);
        self.waiting += 1;
        if self.waiting == MOST {
            self.merge();
        }
    }

    fn merge(&mut self) {
        let rows = Dense::from_rows(&std::mem::take(&mut self.rows));
        let mix = first_rows(&rows.times_transposed(&rows).eigen().1, MOST);
        let merged = mix.times(&rows);
        self.rows = (0..merged.rows()).map(|row| merged.row(row).to_vec()).collect();
        self.merges.push((mix, std::mem::take(&mut self.waiting)));
    }

    /// Keeps `count` components, or else those above the noise. It needs a frame.
    pub fn finish(mut self, count: Option<usize>, mm: f32) -> Components {
        if self.waiting > 0 {
            self.merge();
        }
        // Each frame's amount of each final component, from the last block back to the first.
        let (size, mut amounts) = (self.rows.len(), Vec::new());
        let mut later = Dense::identity(size);
        for (mix, frames) in self.merges.iter().rev() {
            let (all, old) = (later.times(mix).transposed(), mix.columns() - frames);
            amounts.extend((old..all.rows()).rev().map(|row| all.row(row).to_vec()));
            if old > 0 {
                later = first_rows(&all, old).transposed();
            }
        }
        amounts.reverse();
        let lengths: Vec<f64> =
            self.rows.iter().map(|row| row.iter().map(|v| v * v).sum::<f64>().sqrt()).collect();
        let scores =
            Dense::from_fn(amounts.len(), size, |frame, at| amounts[frame][at] * lengths[at]);
        let unit = |at: usize, column: usize| self.rows[at][column] / lengths[at].max(1e-30);
        let basis = Dense::from_fn(size, self.rows[0].len(), unit);

        let weights = vec![1.0 / amounts.len() as f64; amounts.len()];
        let (centered, mean) = scores.centered(&weights);
        let (variances, axes) = centered.moments(&weights).eigen();
        let noise = f64::from(quantile(variances.iter().map(|&variance| variance as f32), 0.5));
        let evident = (EVIDENT * f64::from(mm)).powi(2) * basis.columns() as f64 / 3.0;
        let clear =
            variances.partition_point(|&variance| variance > evident.min(ABOVE_NOISE * noise));
        let kept = count.unwrap_or(clear).min(size);
        let field = |amounts: &[f64]| {
            let field = Dense::from_rows(&[amounts]).times(&basis);
            field.row(0).chunks_exact(3).map(|v| glam::DVec3::from_slice(v).as_vec3()).collect()
        };
        let scores = centered.times_transposed(&axes);
        let amounts = |frame: usize| scores.row(frame)[..kept].iter().map(|&v| v as f32).collect();
        Components {
            mean: field(&mean),
            fields: (0..kept).map(|axis| field(axes.row(axis))).collect(),
            frames: self
                .frames
                .iter()
                .enumerate()
                .map(|(at, &index)| (index, amounts(at)))
                .collect(),
        }
    }
}

fn first_rows(matrix: &Dense, most: usize) -> Dense {
    Dense::from_fn(matrix.rows().min(most), matrix.columns(), |row, column| matrix.row(row)[column])
}

/// Every frame's displacements, without their noise.
pub struct Components {
    pub mean: Vec<Vec3>,
    fields: Vec<Vec<Vec3>>,
    /// Each frame that was seen, with its amount of each field.
    frames: Vec<(usize, Vec<f32>)>,
}

impl Components {
    pub fn count(&self) -> usize {
        self.fields.len()
    }

    /// Adds how frame `index` differs from the mean. Frames that weren't seen are bridged.
    pub fn add(&self, index: usize, displacements: &mut [Vec3]) {
        let next = self.frames.partition_point(|frame| frame.0 < index);
        let [from, to] =
            [next.saturating_sub(1), next].map(|at| &self.frames[at.min(self.frames.len() - 1)]);
        let share =
            if to.0 > from.0 { (index - from.0) as f32 / (to.0 - from.0) as f32 } else { 0.0 };
        for ((field, a), b) in self.fields.iter().zip(&from.1).zip(&to.1) {
            let amount = a + share * (b - a);
            displacements.iter_mut().zip(field).for_each(|(to, &by)| *to += by * amount);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(mimique_testkit::seeded(8))]

        #[test]
        fn two_planted_motions_survive_and_the_noise_goes(frames in 20usize..110, mut seed in 1u32..) {
            let clean = |frame: usize, node: usize| {
                let (t, x) = (frame as f32, node as f32);
                Vec3::new((0.4 * t).sin() * (0.05 * x).cos(), (0.23 * t).cos() * (0.11 * x).sin(), 0.5)
            };
            let mut noise = || {
                seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                0.4 * (seed as f32 / u32::MAX as f32 - 0.5)
            };
            let mut learner = Learner::default();
            for frame in 0..frames {
                let noisy = |node| clean(frame, node) + Vec3::new(noise(), noise(), noise());
                learner.push(frame, &(0..400).map(noisy).collect::<Vec<_>>());
            }
            let components = learner.finish(None, 1.0);
            prop_assert_eq!(components.count(), 2);
            for frame in 0..frames {
                let mut found = components.mean.clone();
                components.add(frame, &mut found);
                let squares = found.iter().enumerate().map(|(n, p)| p.distance_squared(clean(frame, n)));
                // The noise was 0.2 long.
                prop_assert!((squares.sum::<f32>() / 400.0).sqrt() < 0.12);
            }
        }
    }
}
