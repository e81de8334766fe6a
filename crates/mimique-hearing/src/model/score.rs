//! The likelihood of frames under senones.
//!
//! Each lane of a vector holds another frame. Both the Gaussians and their weighted sums are then
//! matrix products, with no sorting and no sums across lanes.

use std::f32::consts::LN_2;

use pulp::{Simd, WithSimd};

use super::{CEPSTRA, GAUSSIANS, Mixture, Model, STREAMS};
use crate::features::Feature;
use crate::simd::Vectors;

/// A state's distribution.
#[derive(Clone, Copy)]
pub struct Senone<'a> {
    pub codebook: usize,
    pub mixture: &'a Mixture,
}

/// Natural logarithms of likelihoods, with a row for each frame.
pub struct Scores {
    pub width: usize,
    pub values: Vec<f32>,
}

impl Scores {
    pub fn row(&self, frame: usize) -> &[f32] {
        &self.values[frame * self.width..][..self.width]
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width)
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.width)
    }
}

impl Model {
    /// Scores every frame against every senone.
    pub(crate) fn score(&self, features: &[Feature], senones: &[Senone]) -> Scores {
        pulp::Arch::new().dispatch(Score { model: self, features, senones })
    }
}

struct Score<'a> {
    model: &'a Model,
    features: &'a [Feature],
    senones: &'a [Senone<'a>],
}

/// A value for each frame of a block.
type Pair<S> = [<S as Simd>::f32s; 2];

impl WithSimd for Score<'_> {
    type Output = Scores;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Scores {
        let Self { model, features, senones } = self;
        let (width, block) = (senones.len(), 2 * S::F32_LANES);
        let mut values = Vec::with_capacity(features.len() * width);
        let mut order: Vec<_> = (0..width).collect();
        order.sort_by_key(|&column| senones[column].codebook);
        let zero = [simd.splat_f32s(0.0); 2];
        let mut terms = [[[simd.splat_f32s(1.0); 2]; 2 * CEPSTRA + 1]; STREAMS];
        let mut densities = [zero; GAUSSIANS];
        let (mut products, mut logs) = (Vec::new(), vec![zero; width]);
        for frames in features.chunks(block) {
            spread::<S>(frames, &mut terms);
            for group in order.chunk_by(|&a, &b| senones[a].codebook == senones[b].codebook) {
                products.clear();
                products.resize(group.len().next_multiple_of(4), [simd.splat_f32s(1.0); 2]);
                let mut shift = zero;
                for (stream, terms) in terms.iter().enumerate() {
                    let gaussians = &model.codebooks[senones[group[0]].codebook * STREAMS + stream];
                    let most = evaluate(simd, gaussians, terms, &mut densities);
                    shift = [simd.add_f32s(shift[0], most[0]), simd.add_f32s(shift[1], most[1])];
                    for (columns, products) in group.chunks(4).zip(products.chunks_exact_mut(4)) {
                        let row = |at: usize| &senones[columns[at % columns.len()]].mixture[stream];
                        let sums = multiply(simd, [row(0), row(1), row(2), row(3)], &densities);
                        for (product, [a, b]) in products.iter_mut().zip(sums) {
                            *product = [simd.mul_f32s(product[0], a), simd.mul_f32s(product[1], b)];
                        }
                    }
                }
                for (&column, product) in group.iter().zip(&products) {
                    for half in 0..2 {
                        let log = simd.add_f32s(simd.rough_log2(product[half]), shift[half]);
                        logs[column][half] = simd.mul_f32s(log, simd.splat_f32s(LN_2));
                    }
                }
            }
            transpose(bytemuck::cast_slice(&logs), block, frames.len(), &mut values);
        }
        Scores { width, values }
    }
}

/// Puts each frame's values and their squares in its lane.
#[inline(always)]
fn spread<S: Simd>(frames: &[Feature], terms: &mut [[Pair<S>; 2 * CEPSTRA + 1]; STREAMS]) {
    let block = 2 * S::F32_LANES;
    for (stream, terms) in terms.iter_mut().enumerate() {
        let terms: &mut [f32] = bytemuck::cast_slice_mut(terms);
        for (lane, frame) in frames.iter().enumerate() {
            for (index, &value) in frame[stream].iter().enumerate() {
                terms[index * block + lane] = value;
                terms[(CEPSTRA + index) * block + lane] = value * value;
            }
        }
    }
}

/// Appends a row for each of the first `frames` lanes. Inlined, it would become slow gathers.
#[inline(never)]
fn transpose(columns: &[f32], block: usize, frames: usize, rows: &mut Vec<f32>) {
    let (start, width) = (rows.len(), columns.len() / block);
    rows.resize(start + frames * width, 0.0);
    // Sixteen columns at a time stay in the nearest cache.
    for (tile, columns) in columns.chunks(16 * block).enumerate() {
        for (lane, row) in rows[start..].chunks_exact_mut(width).enumerate() {
            for (value, column) in row[16 * tile..].iter_mut().zip(columns.chunks_exact(block)) {
                *value = column[lane];
            }
        }
    }
}

/// Sets the densities relative to the greatest, whose logarithm it returns.
#[inline(always)]
fn evaluate<S: Simd>(
    simd: S,
    gaussians: &[super::Gaussian; GAUSSIANS],
    terms: &[Pair<S>; 2 * CEPSTRA + 1],
    densities: &mut [Pair<S>; GAUSSIANS],
) -> Pair<S> {
    let [mut left, mut right] = [simd.splat_f32s(f32::MIN); 2];
    for ([a, b, c, d], logs) in gaussians.as_chunks().0.iter().zip(densities.as_chunks_mut().0) {
        *logs = multiply(simd, [a, b, c, d], terms);
        let [a, b, c, d] = *logs;
        let most = |half: usize| (a[half], b[half], c[half], d[half]);
        let ((a, b, c, d), (e, f, g, h)) = (most(0), most(1));
        left = simd.max_f32s(left, simd.max_f32s(simd.max_f32s(a, b), simd.max_f32s(c, d)));
        right = simd.max_f32s(right, simd.max_f32s(simd.max_f32s(e, f), simd.max_f32s(g, h)));
    }
    for [a, b] in densities {
        *a = simd.rough_exp2(simd.sub_f32s(*a, left));
        *b = simd.rough_exp2(simd.sub_f32s(*b, right));
    }
    [left, right]
}

/// Four weighted sums of `columns`. Eight running sums keep the multipliers busy.
#[inline(always)]
fn multiply<S: Simd, const N: usize>(
    simd: S,
    rows: [&[f32; N]; 4],
    columns: &[Pair<S>; N],
) -> [Pair<S>; 4] {
    let [mut a, mut b, mut c, mut d] = [[simd.splat_f32s(0.0); 2]; 4];
    for (index, &[left, right]) in columns.iter().enumerate() {
        macro_rules! add {
            ($($sum:ident $row:literal)*) => {$(
                let weight = simd.splat_f32s(rows[$row][index]);
                $sum[0] = simd.mul_add_e_f32s(weight, left, $sum[0]);
                $sum[1] = simd.mul_add_e_f32s(weight, right, $sum[1]);
            )*};
        }
        add!(a 0 b 1 c 2 d 3);
    }
    [a, b, c, d]
}
