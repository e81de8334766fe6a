//! The few frames of a performance from which all the others can be mixed.
//!
//! They are chosen by pivoted Gram-Schmidt: each is the frame that the earlier ones explain
//! worst. So they are real, extreme poses, and no mix of them needs large weights.

use glam::Vec3;
use mimique_core::Result;
use mimique_sparse::Dense;
use rayon::prelude::*;

/// The most frames that are chosen, and that are looked at.
const MOST: usize = 72;
const CANDIDATES: usize = 1200;
/// About how many vertices stand for a frame.
const VERTICES: usize = 2500;
/// A frame is explained when it is missed by this many head sizes, as an RMS.
const CLOSE: f64 = 6e-5;

/// Some frames, and how to mix any other from them.
pub struct Basis {
    /// Their numbers.
    pub frames: Vec<usize>,
    vertices: Vec<usize>,
    neutral: Vec<Vec3>,
    /// From the vertices' offsets to each frame's weight.
    weights: Dense,
}

impl Basis {
    /// Chooses among `count` frames, which `read` gives in the space of `neutral`.
    pub fn new(
        neutral: &[Vec3],
        size: f32,
        count: usize,
        read: impl Fn(usize) -> Result<Vec<Vec3>> + Sync,
    ) -> Result<Self> {
        let vertices = moving_vertices(neutral, count, &read)?;
        let neutral: Vec<_> = vertices.iter().map(|&vertex| neutral[vertex]).collect();
        let mut basis = Self { frames: Vec::new(), vertices, neutral, weights: Dense::zeros(0, 0) };
        let candidates: Vec<_> = (0..count).step_by(count.div_ceil(CANDIDATES).max(1)).collect();
        let rows = candidates.par_iter().map(|&frame| Ok(basis.offsets(&read(frame)?)));
        let rows = Dense::from_rows(&rows.collect::<Result<Vec<_>>>()?);
        let enough = (CLOSE * f64::from(size)).powi(2) * basis.vertices.len() as f64;
        let chosen = pivots(&rows.times_transposed(&rows), enough);
        let kept = Dense::from_fn(chosen.len(), rows.columns(), |i, j| rows[(chosen[i], j)]);
        let mut products = kept.times_transposed(&kept);
        products.add_to_diagonal(|_| 1e-3 * enough);
        basis.weights = products.solve(&kept).unwrap_or(Dense::zeros(chosen.len(), rows.columns()));
        basis.frames = chosen.into_iter().map(|row| candidates[row]).collect();
        Ok(basis)
    }

    fn offsets(&self, points: &[Vec3]) -> Vec<f64> {
        let pairs = self.vertices.iter().zip(&self.neutral);
        pairs.flat_map(|(&vertex, &rest)| (points[vertex] - rest).as_dvec3().to_array()).collect()
    }

    /// The weight of each chosen frame in the mix that is most like `points`.
    pub fn mix(&self, points: &[Vec3]) -> Vec<f64> {
        self.weights.apply(&self.offsets(points))
    }
}

/// An even sample of the vertices that move in some frames, or of all if none does.
fn moving_vertices(
    neutral: &[Vec3],
    count: usize,
    read: impl Fn(usize) -> Result<Vec<Vec3>>,
) -> Result<Vec<usize>> {
    let mut reach = vec![0.0f32; neutral.len()];
    for frame in (0..count).step_by(count.div_ceil(32).max(1)) {
        for ((reach, rest), point) in reach.iter_mut().zip(neutral).zip(read(frame)?) {
            *reach = reach.max(point.distance(*rest));
        }
    }
    // What moves only in other frames must be seen too, so some still vertices are kept.
    let noticeable = reach.iter().copied().fold(0.0, f32::max) / 100.0;
    let (moving, still): (Vec<_>, Vec<_>) =
        (0..neutral.len()).partition(|&v| reach[v] > noticeable);
    let sample = |all: Vec<usize>| {
        let step = (all.len() / VERTICES) | 1;
        all.into_iter().step_by(step)
    };
    Ok(sample(moving).chain(sample(still)).collect())
}

/// The pivots of a Cholesky factorisation of `products`, until none left is above `enough`.
fn pivots(products: &Dense, enough: f64) -> Vec<usize> {
    let mut left: Vec<f64> = (0..products.rows()).map(|row| products[(row, row)]).collect();
    let (mut chosen, mut factors) = (Vec::new(), Vec::<Vec<f64>>::new());
    while chosen.len() < MOST {
        let worst = (0..left.len()).max_by(|&a, &b| left[a].total_cmp(&left[b]));
        let Some(worst) = worst.filter(|&worst| left[worst] > enough) else { break };
        let explained = |row: usize| factors.iter().map(|f| f[row] * f[worst]).sum::<f64>();
        let part = |row: usize| (products[(worst, row)] - explained(row)) / left[worst].sqrt();
        let factor: Vec<f64> = (0..left.len()).map(part).collect();
        left.iter_mut().zip(&factor).for_each(|(left, part)| *left -= part * part);
        factors.push(factor);
        chosen.push(worst);
    }
    chosen
}
