//! What is matched: an image's fine pattern along its rows, at one contrast everywhere.
//!
//! Gain, shading and broad highlights differ between two cameras, and none of them is left in it.

use mimique_camera::Grey;
use mimique_core::quantiles;

use crate::plane::{blurred, halved_with, near_row, plane, set, size};

/// What one camera's levels mean.
#[derive(Clone, Copy)]
pub struct Exposure {
    /// The level at and below which a pixel is unlit backdrop.
    pub dark: f32,
    /// The range of levels.
    pub contrast: f32,
}

/// The pattern of `image`, with a root mean square near one, and zero where it is unlit.
///
/// Large differences are cut short, or an outline would drown the faint skin beside it.
pub fn texture(image: &Grey, Exposure { dark, contrast }: Exposure) -> Grey {
    const REACH: usize = 4;
    let lit = |level: f32| if level > dark { level } else { f32::NAN };
    let samples = image.levels.windows(7).step_by((image.levels.len() / 3000) | 1);
    let bends = samples.map(|run| (lit(run[3]) - 0.5 * (lit(run[0]) + lit(run[6]))).abs());
    let [usual] = quantiles(bends, [0.5]).unwrap_or_default();
    let (faint, most) = (0.004 * contrast, (4.0 * usual - 0.05 * contrast).max(0.02 * contrast));
    let pattern = plane!(size(image), |y, row, padded| {
        let width = row.len();
        padded.resize(width + 2 * REACH, f32::NAN);
        let (above, own) = (&near_row(image, y, -1)[..width], &image.row(y)[..width]);
        let below = &near_row(image, y, 1)[..width];
        set(&mut padded[REACH..][..width], |x| {
            0.25 * (lit(above[x]) + lit(below[x])) + 0.5 * lit(own[x])
        });
        let at = |tap: usize| &padded[tap..][..width];
        let (a, b, c) = (at(REACH - 1), at(REACH), at(REACH + 1));
        for (away, weight) in [(2, 0.36), (3, 0.4), (REACH, 0.24)] {
            let (before, after) = (at(REACH - away), at(REACH + away));
            for x in 0..width {
                // A bend ignores the shading, and is dropped if either end is unlit.
                let bend = 0.25 * (a[x] + c[x]) + 0.5 * b[x] - 0.5 * (before[x] + after[x]);
                let cut = if bend.abs() > most { most.copysign(bend) } else { bend };
                row[x] += if bend.is_nan() { 0.0 } else { weight * cut };
            }
        }
    });
    let energy = blurred(&halved_with(&pattern, |level| level * level), 2, 1);
    plane!(size(image), |y, row, _| {
        let energy = energy.row(y / 2);
        let pairs = &pattern.row(y).as_chunks::<2>().0[..energy.len()];
        set(&mut row.as_chunks_mut::<2>().0[..energy.len()], |x| {
            let scale = (energy[x] + faint * faint).sqrt().recip();
            [pairs[x][0] * scale, pairs[x][1] * scale]
        });
    })
}
