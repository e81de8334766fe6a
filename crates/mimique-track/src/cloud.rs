//! One frame's points, binned in a view so that matching needs no search tree.
//!
//! Each cell keeps the mean of its front layer. A mean lies on the surface wherever in the cell
//! its points fell, so sparse clouds and slopes bring no bias.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use mimique_rig::Frame;

use crate::depths::SIDE;
use crate::matching::quantile;
use crate::shading::Shading;
use crate::view::{Ball, SIZE, View, cells_round};

/// Points within this many millimetres in depth are of one layer.
const LAYER: f32 = 3.0;
/// A cloud is sparse if it fills less than this share of the cells that it covers.
const SPARSE: f32 = 0.85;
/// The radius in cells of the holes in a sparse cloud.
const HOLE: usize = 2;
/// Each cell counts its points in this many steps of depth, each about a layer thick.
const BINS: usize = 64;
/// A layer with this many times fewer points than a surface is strays.
const STRAY: u8 = 3;
/// That can be told only if a surface usually has this many points in a cell.
const DENSE: u8 = 8;
const COARSE_SIDE: usize = SIDE / 2;

pub struct Cloud {
    pub view: View,
    /// The mean point and the count of each cell, in the picture halved once and twice.
    fine: Vec<Vec4>,
    coarse: Vec<Vec4>,
    pub shading: Option<Shading>,
    layer: f32,
}

impl Cloud {
    pub fn new(frame: &Frame, view: View, ball: Ball, with_brightness: bool) -> Self {
        let depths = (view.distance - ball.radius).max(0.0)..view.distance + ball.radius;
        let bright = with_brightness && frame.brightness.len() == frame.points.len();
        let (mut seen, mut counts) =
            (Vec::with_capacity(frame.points.len()), vec![[0u8; BINS]; SIDE * SIDE]);
        let mut front = vec![f32::INFINITY; SIDE * SIDE];
        let bin = (depths.end - depths.start) / BINS as f32;
        for (index, &point) in frame.points.iter().enumerate().filter(|p| frame.is_valid(p.0)) {
            let point = view.from_cloud.transform_point3(point);
            let pixel = view.pixel(point);
            let inside = pixel.min_element() >= 0.0 && pixel.max_element() < SIZE as f32;
            if inside && depths.contains(&-point.z) {
                let (x, y) = (pixel.x as u16, pixel.y as u16);
                let cell = usize::from(y / 2) * SIDE + usize::from(x / 2);
                front[cell] = front[cell].min(-point.z);
                let count =
                    &mut counts[cell][(((-point.z - depths.start) / bin) as usize).min(BINS - 1)];
                *count = count.saturating_add(1);
                seen.push((point, if bright { frame.brightness[index] } else { 0.0 }, x, y));
            }
        }
        if let Some(peaks) = first_peaks(&counts) {
            front = peaks.iter().map(|at| depths.start + bin * at).collect();
        }
        let (front, layer) = (front_layer(&front), LAYER * ball.mm());
        let mut fine = vec![Vec4::ZERO; SIDE * SIDE];
        let mut levels = vec![Vec2::ZERO; if bright { SIZE * SIZE } else { 0 }];
        for (point, brightness, x, y) in seen {
            let (x, y) = (usize::from(x), usize::from(y));
            let cell = y / 2 * SIDE + x / 2;
            if (point.z + front[cell]).abs() < layer {
                fine[cell] += point.extend(1.0);
                if bright {
                    levels[y * SIZE + x] += Vec2::new(brightness, 1.0);
                }
            }
        }
        fine.iter_mut().for_each(|cell| *cell = (cell.xyz() / cell.w.max(1.0)).extend(cell.w));
        let halved = |cell: usize| {
            let first = 2 * (cell / COARSE_SIDE * SIDE + cell % COARSE_SIDE);
            let four = [0, 1, SIDE, SIDE + 1].map(|step| fine[first + step]);
            let fullest = four.into_iter().reduce(|a, b| if b.w > a.w { b } else { a });
            mean_near(four.map(|cell| (cell, 1.0)), fullest.unwrap_or_default().z, 2.0 * layer)
        };
        let coarse = (0..COARSE_SIDE * COARSE_SIDE).map(halved).collect();
        Self { view, fine, coarse, shading: bright.then(|| Shading::new(levels)), layer }
    }

    /// The surface along the ray through `point`, which falls on `pixel`.
    #[inline]
    pub fn under(&self, point: Vec3, pixel: Vec2) -> Option<Vec3> {
        let four = cells_round(pixel, 1)?.map(|(cell, share)| (self.fine[cell], share));
        let filled = four.iter().filter(|cell| cell.0.w > 0.0).map(|cell| cell.0.z);
        let z =
            filled.reduce(|a, b| if (b - point.z).abs() < (a - point.z).abs() { b } else { a })?;
        Some(mean_near(four, z, self.layer)).filter(|mean| mean.w > 0.0).map(Vec4::xyz)
    }

    /// The nearest of the coarse cells up to `reach` from the one that `pixel` is in.
    #[inline]
    pub fn nearest(&self, point: Vec3, pixel: Vec2, reach: usize) -> Option<Vec3> {
        let span = |at: f32| {
            let middle = at as usize / 4;
            middle.saturating_sub(reach)..(middle + reach + 1).min(COARSE_SIDE)
        };
        let (mut least, mut nearest) = (f32::INFINITY, None);
        for y in span(pixel.y) {
            for cell in &self.coarse[y * COARSE_SIDE..][span(pixel.x)] {
                let distance = cell.xyz().distance_squared(point);
                if cell.w > 0.0 && distance < least {
                    (least, nearest) = (distance, Some(cell.xyz()));
                }
            }
        }
        nearest
    }

    /// The depth in a cell of [`Depths`](crate::depths::Depths).
    pub fn depth(&self, cell: usize) -> Option<f32> {
        (self.fine[cell].w > 0.0).then(|| -self.fine[cell].z)
    }
}

/// The mean and the weight of the `cells` that lie within `layer` of `z`, given a share for each.
#[inline]
fn mean_near(cells: [(Vec4, f32); 4], z: f32, layer: f32) -> Vec4 {
    let near = cells.into_iter().filter(|cell| (cell.0.z - z).abs() < layer);
    let sum: Vec4 = near.map(|(cell, share)| cell.xyz().extend(1.0) * (cell.w * share)).sum();
    if sum.w > 1e-3 { (sum.xyz() / sum.w).extend(sum.w) } else { Vec4::ZERO }
}

/// For each cell, the place in bins of the first layer that isn't just strays, or else infinity.
/// `None` if the cloud is too sparse to tell.
fn first_peaks(counts: &[[u8; BINS]]) -> Option<Vec<f32>> {
    let pairs = |bins: &[u8; BINS]| -> [u8; BINS - 1] {
        std::array::from_fn(|at| bins[at].saturating_add(bins[at + 1]))
    };
    let fullest: Vec<_> =
        counts.iter().map(|bins| pairs(bins).into_iter().fold(0, u8::max)).collect();
    let usual =
        quantile(fullest.iter().filter(|&&count| count > 1).map(|&count| count.into()), 0.5) as u8;
    let first_peak = |(bins, fullest): (&[u8; BINS], u8)| {
        if fullest == 0 {
            return f32::INFINITY;
        }
        let (pairs, strays) = (pairs(bins), fullest.min(usual) / STRAY);
        let first = pairs.iter().position(|&pair| pair > strays).unwrap_or(0);
        let at = first + usize::from(pairs.get(first + 1) > Some(&pairs[first]));
        at as f32 + 0.5 + f32::from(bins[at + 1]) / f32::from(pairs[at])
    };
    (usual >= DENSE).then(|| counts.iter().zip(fullest).map(first_peak).collect())
}

/// The depth of the front layer in each cell, given that of the `nearest` in that cell alone.
fn front_layer(nearest: &[f32]) -> Vec<f32> {
    // Spreading the nearest depths and then the furthest fills holes, and keeps edges and slopes.
    let spread = |depths: &[f32], step: usize, pick: fn(f32, f32) -> f32| {
        let (mut spread, reach) = (depths.to_vec(), HOLE * step);
        for first in (0..=2 * reach).step_by(step) {
            let pairs = spread[reach..depths.len() - reach].iter_mut().zip(&depths[first..]);
            pairs.for_each(|(to, &from)| *to = pick(*to, from));
        }
        spread
    };
    let near = spread(&spread(nearest, 1, f32::min), SIDE, f32::min);
    let closed = spread(&spread(&near, 1, f32::max), SIDE, f32::max);
    let filled = |depths: &[f32]| depths.iter().filter(|depth| depth.is_finite()).count() as f32;
    // Through the holes of a sparse scan, its back and its insides would show.
    if filled(nearest) < SPARSE * filled(&closed) { closed } else { without_specks(nearest) }
}

/// The median of the filled cells round each, so that a stray point in front hides nothing.
fn without_specks(front: &[f32]) -> Vec<f32> {
    let mut medians = front.to_vec();
    for cell in (SIDE + 1..front.len() - SIDE - 1).filter(|&cell| front[cell].is_finite()) {
        let mut nine: [f32; 9] =
            std::array::from_fn(|i| front[cell + i / 3 * SIDE + i % 3 - SIDE - 1]);
        // Depths are positive, so their bits are in their order.
        nine.sort_unstable_by_key(|depth| depth.to_bits());
        medians[cell] = nine[(nine.partition_point(|depth| depth.is_finite()) - 1) / 2];
    }
    medians
}
