//! The shape of a surface round one point, as heights above its plane in rings and sectors.
//!
//! Two reliefs are compared at every turn and both ways up, so nothing need be known of the
//! cloud's axes, or of which side of it is the outside.

use std::f32::consts::TAU;

use glam::{Affine3A, Mat3, Vec3, Vec3Swizzles, Vec4};
use mimique_mesh::symmetric_eigen;

use super::grid::Grid;

/// Its radius in millimetres.
pub const RADIUS: f32 = 48.0;
/// A sector's rings are one vector.
const RINGS: usize = 4;
const SECTORS: usize = 24;
/// Heights that differ by more millimetres than this are no worse a match.
const UNLIKE: f32 = 7.0;
/// What a height that the cloud lacks counts as.
const MISSING: f32 = 5.0;
/// A surface that strays from its plane by less than this is a wall.
const FLAT: f32 = 2.0;
const FEWEST_POINTS: usize = 60;

pub struct Relief {
    /// From its own space, in which heights are along Z.
    frame: Affine3A,
    /// In millimetres, and NaN where there are no points.
    heights: [Vec4; SECTORS],
}

impl Relief {
    /// `None` where the surface is flat or scanty.
    pub fn new(grid: &Grid, center: Vec3, mm: f32) -> Option<Self> {
        let mut points = Vec::new();
        grid.near(center, RADIUS * mm, |offset| points.push(offset / mm));
        let count = Some(points.len()).filter(|&count| count >= FEWEST_POINTS)? as f32;
        let mean = points.iter().sum::<Vec3>() / count;
        let outer = |d: Vec3| Mat3::from_cols(d * d.x, d * d.y, d * d.z);
        let spread = points.iter().map(|&point| outer(point - mean)).sum::<Mat3>() / count;
        let [(thickness, normal), _, (_, along)] =
            symmetric_eigen(spread.as_dmat3().to_cols_array_2d());
        if thickness < f64::from(FLAT * FLAT) {
            return None;
        }
        let [z, x] = [normal, along].map(|axis| Vec3::from(axis.map(|value| value as f32)));
        let (axes, origin) = (Mat3::from_cols(x, z.cross(x), z), z * z.dot(mean));
        let mut sums = [[(0.0, 0.0); RINGS]; SECTORS];
        for point in points {
            let local = axes.transpose() * (point - origin);
            // The innermost ring would be too small to fill, so the middle is left out.
            let ring = (local.xy().length() / RADIUS * (RINGS as f32 + 0.5) - 0.5).floor();
            if (0.0..RINGS as f32).contains(&ring) {
                let sector = (local.xy().to_angle() / TAU + 1.0) * SECTORS as f32;
                let (sum, count) = &mut sums[sector as usize % SECTORS][ring as usize];
                (*sum, *count) = (*sum + local.z, *count + 1.0);
            }
        }
        let heights = sums.map(|sector| Vec4::from(sector.map(|(sum, count)| sum / count)));
        Some(Self { frame: Affine3A::from_mat3_translation(axes, center + origin * mm), heights })
    }

    /// The same surface from its other side.
    pub fn flipped(&self) -> Self {
        let mut heights = self.heights.map(|sector| -sector);
        heights.reverse();
        Self { frame: self.frame * Affine3A::from_scale(Vec3::new(1.0, -1.0, -1.0)), heights }
    }

    /// The least mean square difference from `seen` at any turn, and the motion onto it there.
    pub fn compare(&self, seen: &Self) -> (f32, Affine3A) {
        let (twice, known) = ([seen.heights; 2], self.heights.map(|own| !own.is_nan_mask()));
        let cost = |turn: usize| {
            let mut sum = Vec4::ZERO;
            for ((own, known), other) in
                self.heights.iter().zip(known).zip(&twice.as_flattened()[turn..])
            {
                let difference = (own - other).abs().min(Vec4::splat(UNLIKE));
                let difference =
                    Vec4::select(other.is_nan_mask(), Vec4::splat(MISSING), difference);
                sum += Vec4::select(known, difference * difference, Vec4::ZERO);
            }
            (sum.element_sum(), turn)
        };
        let best = (0..SECTORS).map(cost).min_by(|a, b| a.0.total_cmp(&b.0));
        let (cost, turn) = best.unwrap_or_default();
        let known = known.iter().map(|mask| mask.bitmask().count_ones()).sum::<u32>().max(1);
        let spin = Affine3A::from_rotation_z(turn as f32 * TAU / SECTORS as f32);
        (cost / known as f32, seen.frame * spin * self.frame.inverse())
    }
}
