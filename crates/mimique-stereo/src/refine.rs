//! Sub-pixel disparities: warps the right image onto the left, and corrects by what is left over.
//!
//! The warp follows the surface, so a slanted cheek is matched as well as a flat wall.

use mimique_camera::Grey;

use crate::plane::{blurred, doubled_row, near_row, plane, set, size};

/// A bend of more than this many pixels is an edge, which smoothing leaves alone.
const EDGE: f32 = 1.5;

/// For each pixel of a field, four sums over its part of the images: slope times difference,
/// slope squared, the product of the two patterns, and their energy.
pub struct Comparison(Grey);

impl Comparison {
    /// Compares `textures`, which are the size of `field` or twice that, over a tent of `reach`.
    pub fn new(field: &Grey, [left, right]: [&Grey; 2], reach: usize) -> Self {
        let (width, ratio) = (left.width, left.width / field.width);
        let sums = plane!([4 * field.width, field.height], |y, row, scratch| {
            scratch.resize(7 * (width + 2), 0.0);
            let (between, rest) = scratch.split_at_mut(width + 2);
            let (fine, rest) = rest.split_at_mut(width);
            let (warped, terms) = rest.split_at_mut(width + 2);
            let terms = &mut terms[..4 * width];
            terms.fill(0.0);
            let Some(first) = field.row(y).iter().position(|value| !value.is_nan()) else { return };
            let end = field.row(y).iter().rposition(|value| !value.is_nan()).unwrap_or(first) + 1;
            let columns = ratio * first..ratio * end;
            for line in ratio * y..ratio * (y + 1) {
                match ratio {
                    1 => fine.copy_from_slice(field.row(y)),
                    _ => doubled_row(field, line, between, fine),
                }
                let warped = &mut warped[..columns.len()];
                warp(right.row(line), &fine[columns.clone()], columns.start, warped);
                accumulate(&left.row(line)[columns.clone()], warped, terms, width);
            }
            let (count, sums) = (end - first, &mut row.as_chunks_mut::<4>().0[first..end]);
            for (term, terms) in terms.chunks_exact(width).enumerate() {
                let pairs = sums.iter_mut().zip(terms[..ratio * count].chunks_exact(ratio));
                pairs.for_each(|(sums, own)| {
                    sums[term] = 0.5 * (own[0] + own[ratio - 1]) / ratio as f32
                });
            }
        });
        Self(blurred(&sums, reach, 4))
    }

    /// `field` moved towards the best match. The textures were `ratio` times its size.
    pub fn corrected(&self, field: &Grey, ratio: f32) -> Grey {
        plane!(size(field), |y, row, _| {
            let own = &field.row(y)[..row.len()];
            let sums = &self.0.row(y).as_chunks::<4>().0[..row.len()];
            set(row, |x| own[x] - (sums[x][0] / (sums[x][1] + 0.03)).clamp(-0.7, 0.7) / ratio);
        })
    }

    /// How alike the two patterns are round each pixel, from −1 to 1.
    pub fn correlation(&self) -> Grey {
        plane!([self.0.width / 4, self.0.height], |y, row, _| {
            let sums = &self.0.row(y).as_chunks::<4>().0[..row.len()];
            set(row, |x| sums[x][2] / (sums[x][3] + 0.02));
        })
    }
}

/// What the right `row` shows at these `disparities` from column `start` on, or NaN.
#[inline(always)]
fn warp(row: &[f32], disparities: &[f32], start: usize, warped: &mut [f32]) {
    let end = (row.len() - 1) as f32;
    for (x, (warped, disparity)) in warped.iter_mut().zip(disparities).enumerate() {
        let place = (start + x) as i32 as f32 - disparity;
        *warped = if place >= 0.0 && place < end {
            let column = place as i32;
            let pair = &row[column as usize..][..2];
            pair[0] + (place - column as f32) * (pair[1] - pair[0])
        } else {
            f32::NAN
        };
    }
}

/// Adds each inner pixel's four terms to `terms`, which has a row of `stride` for each.
#[inline(always)]
fn accumulate(left: &[f32], warped: &[f32], terms: &mut [f32], stride: usize) {
    let Some(count) = left.len().checked_sub(2) else { return };
    let (before, own, after) = (&left[..count], &left[1..][..count], &left[2..][..count]);
    let (behind, other, ahead) = (&warped[..count], &warped[1..][..count], &warped[2..][..count]);
    let (pulls, rest) = terms[1..].split_at_mut(stride);
    let (stiffness, rest) = rest.split_at_mut(stride);
    let (products, energy) = rest.split_at_mut(stride);
    let (pulls, stiffness) = (&mut pulls[..count], &mut stiffness[..count]);
    let (products, energy) = (&mut products[..count], &mut energy[..count]);
    for x in 0..count {
        let slope = 0.25 * (after[x] - before[x] + ahead[x] - behind[x]);
        let difference = own[x] - other[x];
        let known = |value: f32| if (slope + difference).is_nan() { 0.0 } else { value };
        // A glint that only one camera sees has little say.
        let weighted = slope / (1.0 + 0.25 * difference * difference);
        pulls[x] += known(weighted * difference);
        stiffness[x] += known(weighted * slope);
        products[x] += known(own[x] * other[x]);
        energy[x] += known(0.5 * (own[x] * own[x] + other[x] * other[x]));
    }
}

/// `field` smoothed by the neighbours `step` pixels away. Planes, edges and holes stay as they are.
pub fn smoothed(field: &Grey, step: usize) -> Grey {
    relaxed(field, field, step, |bend, _| if bend.abs() < EDGE { bend } else { 0.0 })
}

/// As [`smoothed`], but only of the bumps that `strength` times the noise explains.
///
/// The less `likeness` two views have, the more noise is in their match.
pub fn calmed(field: &Grey, likeness: &Grey, step: usize, strength: f32) -> Grey {
    relaxed(field, likeness, step, |bend, likeness| {
        let likeness = likeness.clamp(0.2, 0.999);
        let noise = strength * (1.0 - likeness);
        let share = noise / (noise + likeness * bend * bend);
        if bend.abs() < 2.0 * EDGE { bend * share } else { 0.0 }
    })
}

/// Flattens what `removed(bend, guide)` says of each pixel's bend, down columns and along rows.
#[inline(always)]
fn relaxed(
    field: &Grey,
    guide: &Grey,
    step: usize,
    removed: impl Fn(f32, f32) -> f32 + Sync,
) -> Grey {
    plane!(size(field), |y, row, padded| {
        let width = row.len();
        let guide = &guide.row(y)[..width];
        padded.resize(width + 2 * step, f32::NAN);
        let (above, own) = (&near_row(field, y, -(step as isize))[..width], &field.row(y)[..width]);
        let below = &near_row(field, y, step as isize)[..width];
        set(&mut padded[step..][..width], |x| {
            own[x] + 0.3 * removed(above[x] + below[x] - 2.0 * own[x], guide[x])
        });
        let (before, own) = (&padded[..width], &padded[step..][..width]);
        let after = &padded[2 * step..][..width];
        set(row, |x| own[x] + 0.3 * removed(before[x] + after[x] - 2.0 * own[x], guide[x]));
    })
}
