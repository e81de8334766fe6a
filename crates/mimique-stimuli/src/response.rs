//! The light that a screen gives for each 8-bit value.
//!
//! The three channels are taken to add, above a black that is always there.

use glam::Vec3;
use mimique_core::{Error, Result};
use mimique_mesh::linear_from_srgb;

use crate::table::{Reading, readings};

const LEVELS: usize = 256;
/// Each primary's share of white in Rec. 709, for screens whose primaries weren't measured.
const PRIMARIES: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);
/// Readings are joined by straight lines after this root, under which most screens are straight.
const USUAL_GAMMA: f64 = 2.2;
/// A fall in luminance of less than this share of the range is the photometer's noise.
const NOISE: f64 = 0.02;

/// A screen's luminance. Its unit is the gamma table's, usually cd/m².
#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    black: f64,
    /// From black to white.
    range: f64,
    /// Each channel's share of the range.
    weights: Vec3,
    /// Each channel's light at each level, from 0 to 1.
    light: Box<[[f32; LEVELS]; 3]>,
    /// The light halfway from each level to the next.
    borders: Box<[[f32; LEVELS - 1]; 3]>,
}

impl Response {
    fn new(black: f64, range: f64, weights: Vec3, light: [[f32; LEVELS]; 3]) -> Self {
        let borders = light.map(|own| std::array::from_fn(|at| own[at].midpoint(own[at + 1])));
        Self { black, range, weights, light: light.into(), borders: borders.into() }
    }

    fn ideal(black: f64, white: f64, curve: impl Fn(f32) -> f32) -> Self {
        let light = std::array::from_fn(|level| curve(level as f32 / 255.0));
        Self::new(black, white - black, PRIMARIES, [light; 3])
    }

    /// A screen that follows the sRGB curve.
    pub fn srgb(black: f64, white: f64) -> Self {
        Self::ideal(black, white, linear_from_srgb)
    }

    /// A screen that follows a power law.
    pub fn power(gamma: f64, black: f64, white: f64) -> Self {
        Self::ideal(black, white, |level| level.powf(gamma as f32))
    }

    /// A screen whose table has a level in each row, and then the luminance of grey, or of red,
    /// green and blue alone.
    pub fn measured(table: &str) -> Result<Self> {
        let rows = readings(table)?;
        let (first, last) = (&rows[0].values, &rows[rows.len() - 1].values);
        let black = first.iter().sum::<f64>() / first.len() as f64;
        let ranges: Vec<f64> = first.iter().zip(last).map(|(low, high)| high - low).collect();
        let curves = (0..ranges.len()).map(|column| curve(&rows, column, ranges[column]));
        let (curves, range) = (curves.collect::<Result<Vec<_>>>()?, ranges.iter().sum());
        Ok(match curves[..] {
            [red, green, blue] => {
                let weights = [0, 1, 2].map(|channel| (ranges[channel] / range) as f32);
                Self::new(black, range, weights.into(), [red, green, blue])
            }
            _ => Self::new(black, range, PRIMARIES, [curves[0]; 3]),
        })
    }

    /// The luminance of black and of white.
    pub fn extremes(&self) -> (f64, f64) {
        (self.black, self.black + self.range)
    }

    /// How far `luminance` is from black to white.
    pub(crate) fn share_of(&self, luminance: f64) -> f32 {
        ((luminance - self.black) / self.range) as f32
    }

    /// How far the luminance of linear `light` is from black to white.
    pub(crate) fn brightness(&self, light: Vec3) -> f32 {
        light.dot(self.weights)
    }

    /// Each channel's share of its full light.
    pub(crate) fn light(&self, levels: [u8; 3]) -> Vec3 {
        Vec3::from([0, 1, 2].map(|channel| self.light[channel][usize::from(levels[channel])]))
    }

    /// The luminance of a pixel.
    pub fn luminance(&self, levels: [u8; 3]) -> f64 {
        self.black + self.range * f64::from(self.brightness(self.light(levels)))
    }

    /// The levels that come nearest to linear `light`.
    pub fn levels(&self, light: Vec3) -> [u8; 3] {
        [0, 1, 2].map(|c| self.borders[c].partition_point(|&border| border < light[c]) as u8)
    }
}

/// The light of one column at every level.
fn curve(rows: &[Reading], column: usize, range: f64) -> Result<[f32; LEVELS]> {
    let advice = "measure again, with a darker room or a longer reading";
    if range <= 0.0 {
        let error = Error::input("the top level is no brighter than level 0", advice);
        return Err(error.at(format!("line {}", rows[rows.len() - 1].line)));
    }
    let (mut roots, mut highest) = (Vec::new(), 0.0f64);
    for row in rows {
        let share = (row.values[column] - rows[0].values[column]) / range;
        if share < highest - NOISE {
            let problem = format!("{} is darker than a lower level", row.values[column]);
            return Err(Error::input(problem, advice).at(format!("line {}", row.line)));
        }
        highest = highest.max(share);
        roots.push(highest.min(1.0).powf(USUAL_GAMMA.recip()));
    }
    Ok(std::array::from_fn(|level| {
        let level = level as f64;
        let above = rows.partition_point(|row| row.level < level).clamp(1, rows.len() - 1);
        let along = (level - rows[above - 1].level) / (rows[above].level - rows[above - 1].level);
        (roots[above - 1] + along * (roots[above] - roots[above - 1])).powf(USUAL_GAMMA) as f32
    }))
}
