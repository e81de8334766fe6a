//! Semi-global matching, after Hirschmüller, along the six paths that cross rows.
//!
//! Costs are bytes laid out by row, disparity and column, so every step is one loop along a row.

use std::ops::Range;

use mimique_camera::Grey;
use rayon::prelude::*;

use crate::plane::{set, vectorized};

/// A disparity's number must fit in a byte.
pub const MOST_DISPARITIES: usize = 256;
/// The rows that a thread matches at once. They are fixed, so threads don't change the result.
const STRIP: usize = 56;
/// Paths start this many rows outside a strip.
const RUN_UP: usize = 10;
/// The most that one pixel adds to a cost. Nine of them fit in a byte.
const WORST: u8 = 28;
/// The penalties for a step of one disparity and for a jump. Three paths must fit in a byte.
const STEP: u8 = 5;
const JUMP: u8 = 48;
/// The best match must beat all but its neighbours by this much.
const MARGIN: u8 = 3;
/// The byte for no pattern.
const FLAT: u8 = 32;

/// Each left pixel's disparity, or NaN where it is ambiguous or the right image disagrees.
pub fn disparities([left, right]: [&Grey; 2], range: Range<i32>) -> Grey {
    let (width, height) = (left.width, left.height);
    let mut levels = vec![f32::NAN; width * height];
    let count = range.len().min(MOST_DISPARITIES);
    let strips = levels.par_chunks_mut(STRIP * width).enumerate().filter(|_| count > 0);
    strips.for_each(|(strip, rows)| {
        let own = strip * STRIP..strip * STRIP + rows.len() / width;
        let Some(columns) = patterned(left, own.clone()) else { return };
        let volume =
            Volume { start: columns.start, width: columns.len(), count, first: range.start };
        vectorized(
            #[inline(always)]
            || volume.match_strip([left, right], own, rows),
        );
    });
    Grey { width, height, levels }
}

/// The columns in which these `rows` of `image` have any pattern, widened to whole vectors.
fn patterned(image: &Grey, rows: Range<usize>) -> Option<Range<usize>> {
    let span = |y: usize| {
        let (row, is_lit) = (image.row(y), |level: &f32| *level != 0.0);
        Some(row.iter().position(is_lit)?..row.iter().rposition(is_lit)? + 1)
    };
    let all = rows.filter_map(span).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))?;
    let width = all.len().next_multiple_of(64).min(image.width);
    let start = all.start.min(image.width - width);
    Some(start..start + width)
}

/// The shape of one row's costs.
#[derive(Clone, Copy)]
struct Volume {
    /// The first column.
    start: usize,
    width: usize,
    count: usize,
    /// The least disparity.
    first: i32,
}

impl Volume {
    #[inline(always)]
    fn match_strip(self, images: [&Grey; 2], own: Range<usize>, found: &mut [f32]) {
        let (cells, height) = (self.width * self.count, images[0].height);
        let all = own.start.saturating_sub(RUN_UP)..(own.end + RUN_UP).min(height);
        let mut costs = vec![0; cells * all.len()];
        let mut totals = vec![0; cells * (own.len() + 1)];
        let (totals, spare) = totals.split_at_mut(cells * own.len());
        let mut recent = [vec![0; cells], vec![0; cells], vec![0; cells]];
        self.differences(images, all.start.saturating_sub(1), &mut recent[1]);
        self.differences(images, all.start, &mut recent[2]);
        let mut sweep = Sweep::new(self);
        for (y, costs) in all.clone().zip(costs.chunks_exact_mut(cells)) {
            recent.rotate_left(1);
            self.differences(images, (y + 1).min(height - 1), &mut recent[2]);
            let (a, b, c) = (&recent[0][..cells], &recent[1][..cells], &recent[2][..cells]);
            set(&mut costs[..cells], |at| a[at].wrapping_add(b[at]).wrapping_add(c[at]) >> 3);
            if own.contains(&y) {
                sweep.advance(costs, &mut totals[(y - own.start) * cells..][..cells]);
            } else if y < own.start {
                sweep.advance(costs, spare);
            }
        }
        let mut sweep = Sweep::new(self);
        for y in (own.start..all.end).rev() {
            sweep.advance(&costs[(y - all.start) * cells..][..cells], spare);
            if y < own.end {
                for (up, down) in spare.iter_mut().zip(&totals[(y - own.start) * cells..]) {
                    *up = ((u16::from(*up) + u16::from(*down) + 1) >> 1) as u8;
                }
                self.choose(
                    spare,
                    &mut found[(y - own.start) * images[0].width + self.start..][..self.width],
                );
            }
        }
    }

    /// How unlike each left pixel of row `y` is to each right one, summed over three columns.
    #[inline(always)]
    fn differences(self, [left, right]: [&Grey; 2], y: usize, sums: &mut [u8]) {
        let Self { start, width, count, first } = self;
        let padded = width + 2;
        let left = features(left.row(y), start as isize - 1, padded);
        let right = features(
            right.row(y),
            start as isize - first as isize - count as isize,
            padded + count,
        );
        let mut single = vec![0; padded];
        for (number, sums) in sums.chunks_exact_mut(width).enumerate() {
            let (a, b) = (&left[0][..padded], &left[1][..padded]);
            let start = count - 1 - number;
            let (c, d) = (&right[0][start..][..padded], &right[1][start..][..padded]);
            set(&mut single[..padded], |x| {
                a[x].abs_diff(c[x]).wrapping_add(b[x].abs_diff(d[x])).min(WORST)
            });
            let (a, b, c) = (&single[..width], &single[1..][..width], &single[2..][..width]);
            set(&mut sums[..width], |x| a[x].wrapping_add(b[x]).wrapping_add(c[x]));
        }
    }

    /// Picks each pixel's disparity from one row's `totals`.
    #[inline(always)]
    fn choose(self, totals: &[u8], found: &mut [f32]) {
        let Self { width, count, first, .. } = self;
        // A key is a total above its disparity's number. The right's are `count - 1` along.
        let (mut left, mut right) = (vec![u16::MAX; width], vec![u16::MAX; width + count]);
        for (number, totals) in totals.chunks_exact(width).enumerate() {
            let keys = left.iter_mut().zip(&mut right[count - 1 - number..]);
            for ((left, right), &total) in keys.zip(totals) {
                let key = u16::from(total) << 8 | number as u16;
                (*left, *right) = (key.min(*left), key.min(*right));
            }
        }
        let best: Vec<u8> = left.iter().map(|&key| key as u8).collect();
        let mut rivals = vec![u8::MAX; width];
        for (number, totals) in totals.chunks_exact(width).enumerate() {
            for ((rival, &best), &total) in rivals.iter_mut().zip(&best).zip(totals) {
                *rival =
                    (*rival).min(if best.abs_diff(number as u8) > 1 { total } else { u8::MAX });
            }
        }
        for (x, found) in found.iter_mut().enumerate() {
            let (number, total) = (usize::from(best[x]), (left[x] >> 8) as u8);
            let is_mutual = (right[x + count - 1 - number] as u8).abs_diff(best[x]) <= 1;
            if is_mutual && rivals[x] - total >= MARGIN && (1..count - 1).contains(&number) {
                let rise = |number: usize| f32::from(totals[number * width + x] - total);
                let (before, after) = (rise(number - 1), rise(number + 1));
                *found =
                    (first + number as i32) as f32 + 0.5 * (before - after) / before.max(after);
            }
        }
    }
}

/// The pattern and its slope as bytes, for `length` columns from `start`.
#[inline(always)]
fn features(row: &[f32], start: isize, length: usize) -> [Vec<u8>; 2] {
    // Adding 2²³ leaves a small whole number in the low bits, which a cast can't do in vectors.
    let byte =
        |value: f32| (value.clamp(-14.0, 14.0) + (8_388_608.0 + f32::from(FLAT))).to_bits() as u8;
    let [mut levels, mut slopes] = [vec![FLAT; length], vec![FLAT; length]];
    let (from, to) = (start.max(1), (start + length as isize).min(row.len() as isize - 1));
    if from < to {
        let (at, count, from) = ((from - start) as usize, (to - from) as usize, from as usize);
        let (before, own) = (&row[from - 1..][..count], &row[from..][..count]);
        let after = &row[from + 1..][..count];
        set(&mut levels[at..][..count], |x| byte(9.0 * own[x]));
        set(&mut slopes[at..][..count], |x| byte(5.0 * (after[x] - before[x])));
    }
    [levels, slopes]
}

/// Three paths that go down the image, or up it: straight, and slanting each way.
struct Sweep {
    volume: Volume,
    /// For the last row and the next, each path's costs with a border round them.
    paths: [[Vec<u8>; 3]; 2],
    /// The least of each column's.
    least: [[Vec<u8>; 3]; 2],
}

impl Sweep {
    #[inline(always)]
    fn new(volume: Volume) -> Self {
        let stride = volume.width + 2;
        let mut path = vec![u8::MAX - STEP; stride * (volume.count + 2)];
        path[stride..][..stride * volume.count].fill(0);
        let six = |one: Vec<u8>| [(); 2].map(|()| [(); 3].map(|()| one.clone()));
        Self { volume, paths: six(path), least: six(vec![0; stride]) }
    }

    /// Takes each path one row on, and puts the sum of the three in `totals`.
    #[inline(always)]
    fn advance(&mut self, costs: &[u8], totals: &mut [u8]) {
        let (width, stride) = (self.volume.width, self.volume.width + 2);
        let ([last, next], [last_least, next_least]) = (&mut self.paths, &mut self.least);
        next_least.iter_mut().for_each(|least| least[1..][..width].fill(u8::MAX));
        let rows = costs.chunks_exact(width).zip(totals.chunks_exact_mut(width));
        for (number, (costs, totals)) in rows.enumerate() {
            let own = (number + 1) * stride + 1;
            for way in 0..3 {
                let from = &last[way][number * stride + way..];
                let from = [from, &from[stride..], &from[2 * stride..], &last_least[way][way..]];
                extend(costs, from, &mut next[way][own..], &mut next_least[way][1..]);
            }
            let (a, b) = (&next[0][own..][..width], &next[1][own..][..width]);
            let c = &next[2][own..][..width];
            set(&mut totals[..width], |x| a[x].wrapping_add(b[x]).wrapping_add(c[x]));
        }
        std::mem::swap(last, next);
        std::mem::swap(last_least, next_least);
    }
}

/// One disparity of one path, from the last row's at one less, the same, one more, and its least.
#[inline(always)]
fn extend(costs: &[u8], [less, same, more, floor]: [&[u8]; 4], path: &mut [u8], least: &mut [u8]) {
    let width = costs.len();
    let (less, same, more, floor) =
        (&less[..width], &same[..width], &more[..width], &floor[..width]);
    let (path, least) = (&mut path[..width], &mut least[..width]);
    for x in 0..width {
        let way = same[x].min(less[x].min(more[x]).wrapping_add(STEP)).wrapping_sub(floor[x]);
        path[x] = costs[x].wrapping_add(way.min(JUMP));
        least[x] = least[x].min(path[x]);
    }
}
