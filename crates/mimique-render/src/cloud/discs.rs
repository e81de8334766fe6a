//! From cubes of points to discs that cover their surface.
//!
//! A cube's neighbours tell which way it faces and how far apart the points are. Where they are
//! too few or too scattered, cubes twice as wide are asked, and so on.

use glam::{Mat3, Vec3};
use rayon::prelude::*;

use super::grid::{Cell, Grid};

const LEVELS: usize = 5;
/// The fewest cubes, and the fewest points in them, that make a surface.
const FEWEST: (usize, f32) = (6, 14.0);
/// A disc's radius in spacings of the cubes. Thinly strewn points leave wider holes by chance.
const OVERLAP: [f32; 2] = [1.7, 2.3];

/// A piece of a surface.
pub(super) struct Disc {
    pub center: Vec3,
    /// To either side.
    pub normal: Vec3,
    pub radius: f32,
    pub light: f32,
}

/// The plane through a cube's neighbourhood.
#[derive(Clone, Copy)]
struct Plane {
    origin: Vec3,
    normal: Vec3,
    is_flat: bool,
    /// The distance between the finest cubes on it.
    spacing: f32,
}

impl Plane {
    fn through(grid: &Grid, cell: &Cell) -> Option<Self> {
        let (mut count, mut points, mut leaves) = (0, 0.0, 0.0);
        let (mut total, mut sum, mut squares) = (0.0, Vec3::ZERO, Mat3::ZERO);
        for index in grid.around(cell.place) {
            let other = &grid.cells[index];
            (count, points, leaves) = (count + 1, points + other.points, leaves + other.leaves);
            let (offset, weight) = ((other.center - cell.center) / grid.side, other.points.sqrt());
            total += weight;
            sum += offset * weight;
            squares += outer(offset) * weight;
        }
        if count < FEWEST.0 || points < FEWEST.1 {
            return None;
        }
        let mean = sum / total;
        let spread = squares * total.recip() - outer(mean);
        // The adjugate's greatest eigenvector is the matrix's least.
        let Mat3 { x_axis: x, y_axis: y, z_axis: z } = spread;
        let adjugate = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let diagonal = Vec3::new(adjugate.x_axis.x, adjugate.y_axis.y, adjugate.z_axis.z);
        let start = adjugate.col(diagonal.max_position()).try_normalize()?;
        let normal = (adjugate * (adjugate * start)).try_normalize()?;
        let thickness = normal.dot(spread * normal);
        // The two other eigenvalues, from their sum and their product.
        let half = (x.x + y.y + z.z - thickness) / 2.0;
        let width = half - (half * half - normal.dot(adjugate * normal)).max(0.0).sqrt();
        // At a border the cubes fill only part of the neighbourhood. Each spreads by a twelfth.
        let area = ((12.0 * width + 1.0) * (12.0 * (2.0 * half - width) + 1.0)).sqrt().min(9.0);
        (width > 0.1).then(|| Self {
            origin: cell.center + mean * grid.side,
            normal,
            is_flat: thickness < 0.2 * width,
            spacing: grid.side * f32::sqrt(area / leaves),
        })
    }
}

fn outer(vector: Vec3) -> Mat3 {
    Mat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

/// A disc for each cube of `finest` that lies on a surface.
pub(super) fn cover(finest: Grid) -> Vec<Disc> {
    let grids: Vec<_> =
        std::iter::successors(Some(finest), |grid| Some(grid.coarser())).take(LEVELS).collect();
    let planes = |grid: &Grid| -> Vec<_> {
        grid.cells.par_iter().map(|cell| Plane::through(grid, cell)).collect()
    };
    let planes: Vec<_> = grids.iter().map(planes).collect();
    let disc = |cell: &Cell| {
        let plane =
            |level: usize| planes.get(level)?[grids[level].find(cell.place >> level as i32)?];
        let flat = |level| plane(level).filter(|plane| plane.is_flat);
        // Creases and noisy patches are flat at no scale, but are dense enough to be no strays.
        let (level, own) = (0..LEVELS).find_map(|level| Some((level, plane(level)?)))?;
        let wider = flat(level + 1);
        let is_near =
            |plane: Plane| plane.normal.dot(cell.center - plane.origin).abs() < 1.5 * plane.spacing;
        if level > 0 && !(is_near(own) && (level == 1 || own.is_flat || wider.is_some())) {
            return None;
        }
        let normal = match wider {
            Some(wider) if own.is_flat => {
                own.normal + wider.normal * (0.5 * wider.normal.dot(own.normal))
            }
            Some(wider) => wider.normal,
            None => own.normal,
        };
        let radius = OVERLAP[level.min(1)] * own.spacing;
        Some(Disc { center: cell.center, normal: normal.normalize(), radius, light: cell.light })
    };
    let mut discs: Vec<_> = grids[0].cells.par_iter().filter_map(disc).collect();
    // The thin fringe of a dense cloud would otherwise be the most striking part of it.
    let mut radii: Vec<_> = discs.iter().map(|disc| disc.radius).collect();
    if let Some(last) = radii.len().checked_sub(1) {
        let usual = *radii.select_nth_unstable_by(last * 9 / 10, f32::total_cmp).1;
        discs.retain(|disc| disc.radius < 2.5 * usual);
        discs.iter_mut().for_each(|disc| disc.radius = disc.radius.min(1.3 * usual));
    }
    discs
}
