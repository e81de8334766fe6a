//! A palette of 255 colours for a whole film, and dithering to it.
//!
//! Colours are counted in cells of four levels a side. The box of cells with the most squared
//! error is halved until there are enough, and Lloyd's method then refines the boxes' means.

use glam::{DVec3, Vec3};
use image::RgbaImage;
use rayon::prelude::*;

use super::dither_threshold;

/// The index that stands for a transparent pixel.
pub(super) const CLEAR: u8 = 255;
const COLORS: usize = CLEAR as usize;
const CELLS: usize = 1 << 18;
const REFINEMENTS: usize = 5;
/// How much an error in each channel shows.
const VISIBILITY: Vec3 = Vec3::new(0.8, 1.0, 0.6);
/// A cell with this share of all pixels is a flat colour, which is kept exactly.
const FLAT_SHARE: f64 = 0.03;

fn cell_of([r, g, b, _]: [u8; 4]) -> usize {
    usize::from(r >> 2) << 12 | usize::from(g >> 2) << 6 | usize::from(b >> 2)
}

fn is_clear(pixel: [u8; 4], has_alpha: bool) -> bool {
    has_alpha && pixel[3] < 128
}

/// For each cell, the sums of its red, green and blue, and its count.
pub(super) struct Histogram(Vec<[u64; 4]>);

/// A cell that has pixels.
#[derive(Clone, Copy)]
struct Sample {
    cell: usize,
    /// Their mean, times [`VISIBILITY`].
    color: Vec3,
    weight: f64,
}

/// The weighted mean of `samples`, and their squared error along each axis.
fn moments(samples: &[Sample]) -> (Vec3, DVec3) {
    let total: f64 = samples.iter().map(|sample| sample.weight).sum();
    let mean = samples.iter().map(|s| s.color.as_dvec3() * s.weight).sum::<DVec3>() / total;
    let error = |s: &Sample| (s.color.as_dvec3() - mean) * (s.color.as_dvec3() - mean) * s.weight;
    (mean.as_vec3(), samples.iter().map(error).sum())
}

fn split_boxes(samples: &[Sample], count: usize) -> Vec<Vec3> {
    let measured = |samples: Vec<Sample>| (moments(&samples), samples);
    let mut boxes = vec![measured(samples.to_vec())];
    while boxes.len() < count {
        let error = |at: &usize| boxes[*at].0.1.element_sum();
        let divisible = (0..boxes.len()).filter(|&at| boxes[at].1.len() > 1);
        let Some(worst) = divisible.max_by(|a, b| error(a).total_cmp(&error(b))) else { break };
        let ((mean, error), mut low) = boxes.swap_remove(worst);
        let axis = error.max_position();
        low.sort_by(|a, b| a.color[axis].total_cmp(&b.color[axis]));
        let middle = low.partition_point(|sample| sample.color[axis] < mean[axis]);
        let high = low.split_off(middle.clamp(1, low.len() - 1));
        boxes.extend([measured(low), measured(high)]);
    }
    boxes.into_iter().map(|((mean, _), _)| mean).collect()
}

/// The index of the least of `costs`.
fn least(costs: impl Iterator<Item = f32>) -> usize {
    let better = |best: (usize, f32), next: (usize, f32)| if next.1 < best.1 { next } else { best };
    costs.enumerate().fold((0, f32::INFINITY), better).0
}

fn nearest(colors: &[Vec3], color: Vec3) -> usize {
    least(colors.iter().map(|own| own.distance_squared(color)))
}

/// How much of `to` must be mixed into `from` to come nearest to `color`.
fn mix(from: Vec3, to: Vec3, color: Vec3) -> f32 {
    ((color - from).dot(to - from) / from.distance_squared(to).max(1e-6)).clamp(0.0, 1.0)
}

impl Histogram {
    pub fn new() -> Self {
        Self(vec![[0; 4]; CELLS])
    }

    pub fn add(&mut self, image: &RgbaImage, has_alpha: bool) {
        for &pixel in image.as_chunks().0.iter().filter(|&&pixel| !is_clear(pixel, has_alpha)) {
            let [r, g, b, _] = pixel.map(u64::from);
            let sums = &mut self.0[cell_of(pixel)];
            *sums = [sums[0] + r, sums[1] + g, sums[2] + b, sums[3] + 1];
        }
    }

    pub fn palette(&self) -> Palette {
        let sample = |(cell, sums): (usize, &[u64; 4])| {
            let [r, g, b, count] = sums.map(|sum| sum as f64);
            let color = (DVec3::new(r, g, b) / count).as_vec3() * VISIBILITY;
            // Less than proportional weight leaves colours for small parts, such as eyes and teeth.
            (count > 0.0).then(|| Sample { cell, color, weight: count.powf(0.7) })
        };
        let samples: Vec<_> = self.0.iter().enumerate().filter_map(sample).collect();
        let mut pairs = vec![[0; 2]; CELLS];
        if samples.is_empty() {
            return Palette { colors: vec![Vec3::ZERO], pairs };
        }
        let total = self.0.iter().map(|sums| sums[3]).sum::<u64>() as f64;
        let is_flat = |sample: &&Sample| self.0[sample.cell][3] as f64 > FLAT_SHARE * total;
        let mut colors: Vec<_> = samples.iter().filter(is_flat).map(|flat| flat.color).collect();
        let flats = colors.len();
        colors.extend(split_boxes(&samples, COLORS - flats));
        for _ in 0..REFINEMENTS {
            let owners: Vec<_> = samples.par_iter().map(|s| nearest(&colors, s.color)).collect();
            let mut members = vec![Vec::new(); colors.len()];
            owners.iter().zip(&samples).for_each(|(&owner, &sample)| members[owner].push(sample));
            for (color, own) in colors.iter_mut().zip(&members).skip(flats) {
                *color = if own.is_empty() { *color } else { moments(own).0 };
            }
        }
        colors.iter_mut().for_each(|color| *color = (*color / VISIBILITY).round() * VISIBILITY);

        let pair = |sample: &Sample| {
            let first = nearest(&colors, sample.color);
            let from = colors[first];
            // A far partner may give a truer mixture, but its dots would show.
            let cost = |&to: &Vec3| {
                let share = mix(from, to, sample.color);
                let grain = share * (1.0 - share) * from.distance_squared(to);
                from.lerp(to, share).distance_squared(sample.color) + 0.08 * grain
            };
            [first as u8, least(colors.iter().map(cost)) as u8]
        };
        let found: Vec<_> = samples.par_iter().map(pair).collect();
        for (sample, [first, second]) in samples.iter().zip(found) {
            let is_exact = colors[usize::from(first)].distance(sample.color) < 0.5;
            pairs[sample.cell] = [first, if is_exact { first } else { second }];
        }
        Palette { colors, pairs }
    }
}

pub(super) struct Palette {
    /// Times [`VISIBILITY`].
    colors: Vec<Vec3>,
    /// For each cell, the two colours that are mixed to show it.
    pairs: Vec<[u8; 2]>,
}

impl Palette {
    /// Red, green and blue for all 256 indices.
    pub fn bytes(&self) -> Vec<u8> {
        let color = |&color: &Vec3| (color / VISIBILITY).round().to_array().map(|v| v as u8);
        let mut bytes: Vec<_> = self.colors.iter().flat_map(color).collect();
        bytes.resize(3 * 256, 0);
        bytes
    }

    /// The index for each pixel of a frame that was counted.
    pub fn dither(&self, image: &RgbaImage, has_alpha: bool) -> Vec<u8> {
        let index = |(x, y, &image::Rgba(pixel)): (u32, u32, &image::Rgba<u8>)| {
            if is_clear(pixel, has_alpha) {
                return CLEAR;
            }
            let pair = self.pairs[cell_of(pixel)];
            let [from, to] = pair.map(|index| self.colors[usize::from(index)]);
            let color = Vec3::from_slice(&pixel.map(f32::from)) * VISIBILITY;
            pair[usize::from(mix(from, to, color) > dither_threshold(x, y))]
        };
        image.enumerate_pixels().map(index).collect()
    }
}
