//! A cloud's brightness as bands of contrast.
//!
//! A band is the difference of the logarithms of two blurs. It keeps pores, freckles and the
//! edges of lips and brows, and drops exposure and the broad shading that changes as skin turns.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};

use crate::view::{SIZE, cells_round};

/// The number of bands. Each is twice as coarse as the last.
pub const BANDS: usize = 3;
/// A band's two blurs are this many halvings apart.
const WIDTH: usize = 1;
/// A blurred cell needs this many points.
const FEWEST_POINTS: f32 = 0.6;
/// Added to brightness, so that noise in the dark isn't taken for contrast.
const BLACK: f32 = 0.05;

/// A band is usable if it is known over this share of the area that the next one is.
const USABLE: f32 = 0.7;

pub struct Shading {
    /// For each level and cell: the logarithm, its two slopes for a finest pixel, and 1 if it is known.
    levels: Vec<Vec<Vec4>>,
    /// The first band for which the cloud is dense enough.
    pub finest: usize,
}

impl Shading {
    /// `sums` holds each finest pixel's total brightness and number of points.
    pub fn new(mut sums: Vec<Vec2>) -> Self {
        let level = |level: usize| {
            let side = SIZE >> level;
            let blurred = blur(&blur(&sums, 1), side);
            let quarter = |cell: usize| {
                let first = 2 * (cell / (side / 2) * side + cell % (side / 2));
                blurred[first]
                    + blurred[first + 1]
                    + blurred[first + side]
                    + blurred[first + side + 1]
            };
            sums = (0..side * side / 4).map(quarter).collect();
            with_slopes(&blurred, level)
        };
        let levels: Vec<_> = (0..BANDS + WIDTH).map(level).collect();
        let known =
            |at: usize| levels[at].iter().map(|cell| cell.w).sum::<f32>() / levels[at].len() as f32;
        let finest = (0..BANDS).find(|&band| known(band) >= USABLE * known(band + 1));
        Self { finest: finest.unwrap_or(BANDS - 1), levels }
    }

    /// The contrast in `band` at `pixel`, and its slopes along x and y.
    #[inline]
    pub fn at(&self, pixel: Vec2, band: usize) -> Option<Vec3> {
        let sample = |level: usize| {
            let terms =
                cells_round(pixel, level)?.map(|(cell, share)| self.levels[level][cell] * share);
            Some(terms.into_iter().sum::<Vec4>()).filter(|sum| sum.w > 0.999)
        };
        Some((sample(band)? - sample(band + WIDTH)?).xyz())
    }
}

/// One pass of (1, 2, 1) over cells that are `step` apart.
fn blur(cells: &[Vec2], step: usize) -> Vec<Vec2> {
    let mut blurred = vec![Vec2::ZERO; step];
    let threes = cells.iter().zip(&cells[step..]).zip(&cells[2 * step..]);
    blurred.extend(threes.map(|((&a, &b), &c)| (a + c) * 0.25 + b * 0.5));
    blurred.resize(cells.len(), Vec2::ZERO);
    blurred
}

fn with_slopes(sums: &[Vec2], level: usize) -> Vec<Vec4> {
    let (side, scale) = (SIZE >> level, 0.5 / (1 << level) as f32);
    let log =
        |sum: &Vec2| if sum.y < FEWEST_POINTS { f32::NAN } else { (sum.x / sum.y + BLACK).ln() };
    let (logs, mut cells) =
        (sums.iter().map(log).collect::<Vec<_>>(), vec![Vec4::ZERO; sums.len()]);
    for at in side..sums.len() - side {
        let (across, up) = (logs[at + 1] - logs[at - 1], logs[at + side] - logs[at - side]);
        if (logs[at] + across + up).is_finite() {
            cells[at] = Vec4::new(logs[at], across * scale, up * scale, 1.0);
        }
    }
    cells
}
