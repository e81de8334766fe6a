//! Draws point clouds as solid surfaces, with no graphics adapter.
//!
//! The points are gathered into small cubes, and each cube becomes a disc that lies along its
//! neighbours and is wide enough to meet them. The discs are blended where they overlap, as in
//! Botsch et al., *High-quality surface splatting on today's GPUs*, 2005. The points themselves
//! then give the brightness, so that it is as sharp as the camera saw it.

mod discs;
mod face;
mod grid;
mod paint;
mod splat;

use glam::Vec3;
use mimique_mesh::{Bounds, linear_from_srgb};

use discs::Disc;
pub use face::find_face;
use grid::Grid;

/// One frame of a cloud, ready to be drawn from any side.
pub struct Cloud {
    discs: Vec<Disc>,
    /// The points with their linear brightness. Empty if they have none.
    grains: Vec<(Vec3, f32)>,
    /// The usual distance between them.
    spacing: f32,
}

impl Cloud {
    /// The surface of those `points` that lie `within` a box, in cubes of side `cell`.
    ///
    /// `brightness` is empty, or has each point's sRGB level. Stray points are left out.
    pub fn new(points: &[Vec3], brightness: &[f32], within: Bounds, cell: f32) -> Self {
        let table: [f32; 256] = std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0));
        let light =
            |at: usize| brightness.get(at).map_or(0.0, |l| table[(l * 255.0 + 0.5) as u8 as usize]);
        let is_inside =
            |point: &Vec3| point.cmpge(within.min).all() && point.cmple(within.max).all();
        let mut grains: Vec<_> = (points.iter().enumerate())
            .filter(|pair| is_inside(pair.1))
            .map(|(at, &point)| (point, light(at)))
            .collect();
        let grid = Grid::new(grains.iter().copied(), cell);
        let spacing = cell * (grid.cells.len() as f32 / grains.len().max(1) as f32).sqrt();
        if brightness.is_empty() {
            grains = Vec::new();
        }
        Self { discs: discs::cover(grid), grains, spacing }
    }

    /// The middles of its discs, which a [`View::Error`](crate::View::Error) has one value each for.
    pub fn centers(&self) -> Vec<Vec3> {
        self.discs.iter().map(|disc| disc.center).collect()
    }
}
