//! Turns both cameras to one ideal orientation, in which a point has the same row in each.
//!
//! Rows run along the baseline, wherever it points, so cameras may be mounted any way round.

use glam::{DMat3, DVec2, DVec3, IVec2, Vec2};
use mimique_camera::{Calibration, Camera, Grey};
use mimique_core::{Error, Result};

use crate::plane::plane;

/// The lens is evaluated at this spacing in pixels, which leaves an error of about 0.01 pixel.
const CELL: usize = 8;
/// The bits after the point of a place in an image, which leave room for 131,072 pixels.
const FRACTION: i32 = 14;
/// Sides are multiples of this, so that they can be halved again and again.
const MULTIPLE: usize = 32;
/// The tangent of the furthest angle from straight ahead that is kept: 58°.
const WIDEST: f64 = 1.6;
/// The rectified images have at most about this many pixels for each of the camera's.
const GROWTH: f64 = 1.55;

/// The ideal cameras, and where their pixels are in the real ones.
pub struct Rectifier {
    pub size: [usize; 2],
    /// Its columns are the directions of a row, of a column and of sight, in cloud space.
    pub axes: DMat3,
    pub focal: f64,
    /// Each camera's pixel that looks straight ahead.
    pub centres: [DVec2; 2],
    baseline: f64,
    /// The number in a real image.
    pixels: f64,
    grids: [Vec<Vec2>; 2],
}

impl Rectifier {
    pub fn new(calibration: &Calibration, image_size: [usize; 2]) -> Result<Self> {
        let apart = || {
            let advice = "check that R and T take the left camera's space to the right's";
            Error::input("by this calibration the two cameras share no view", advice)
        };
        let cameras = &calibration.cameras;
        let baseline = cameras[1].origin - cameras[0].origin;
        let ahead: DVec3 = cameras.iter().map(|camera| camera.lens_from_cloud.row(2)).sum();
        let along = baseline.try_normalize().ok_or_else(apart)?;
        let down = ahead.cross(along).try_normalize().ok_or_else(apart)?;
        let axes = DMat3::from_cols(along, down, along.cross(down));

        let [left, right] = cameras.each_ref().map(|camera| view(camera, axes, image_size));
        let (left, right) = left.zip(right).ok_or_else(apart)?;
        // Whatever is in front of the cameras lies further along the row for the left one.
        let starts = [left[0].x.max(right[0].x), right[0].x];
        let ends = [left[1].x, right[1].x.min(left[1].x)];
        let top = left[0].y.max(right[0].y);
        let width = (ends[0] - starts[0]).max(ends[1] - starts[1]);
        let span = DVec2::new(width, left[1].y.min(right[1].y) - top);
        let own = cameras.iter().map(|camera| camera.lens.focal.element_sum()).sum::<f64>() / 4.0;
        let pixels = (image_size[0] * image_size[1]) as f64;
        let focal = own.min((GROWTH * pixels / span.element_product()).sqrt());
        if span.min_element() * focal < 4.0 || span.max_element() * focal > 1e5 {
            return Err(apart());
        }
        let side = |span: f64| ((span * focal).ceil() as usize + 1).next_multiple_of(MULTIPLE);
        let size = span.to_array().map(side);
        let centres = starts.map(|start| -focal * DVec2::new(start, top));
        let grids = [0, 1].map(|side| {
            let (camera, columns) = (&cameras[side], size[0] / CELL + 1);
            let node = |index: usize| {
                let pixel = DVec2::new((index % columns) as f64, (index / columns) as f64);
                let sight = axes * (pixel * CELL as f64 - centres[side]).extend(focal);
                camera.project(camera.origin + sight).map_or(Vec2::NAN, |pixel| pixel.as_vec2())
            };
            (0..columns * (size[1] / CELL + 1)).map(node).collect()
        });
        Ok(Self { size, axes, focal, centres, baseline: baseline.length(), pixels, grids })
    }

    /// The disparity of what is `depth` metres ahead.
    pub fn disparity(&self, depth: f64) -> f64 {
        self.focal * self.baseline / depth + self.centres[0].x - self.centres[1].x
    }

    /// The mean over the real left image of a `weight` that each rectified pixel has.
    pub fn share_of_left(&self, weight: impl Fn(usize, usize) -> f32) -> f32 {
        let (grid, columns) = (&self.grids[0], self.size[0] / CELL + 1);
        let cells = (0..grid.len() - columns).filter(|at| (at + 1) % columns != 0).map(|at| {
            let area = (grid[at + 1] - grid[at]).perp_dot(grid[at + columns] - grid[at]).abs();
            area * weight(at % columns * CELL + CELL / 2, at / columns * CELL + CELL / 2)
        });
        cells.filter(|cell| !cell.is_nan()).sum::<f32>() / self.pixels as f32
    }

    /// What the ideal camera on `side` sees, with NaN beyond the real one's image.
    pub fn rectified(&self, side: usize, image: &Grey) -> Grey {
        let columns = self.size[0] / CELL + 1;
        // A hair of slack keeps the border of an image that is rectified already.
        let last = Vec2::new((image.width - 1) as f32, (image.height - 1) as f32);
        let (low, high, inner) = (Vec2::splat(-0.01), last + 0.01, last - 0.005);
        plane!(self.size, |y, row, _| {
            let nodes = &self.grids[side][y / CELL * columns..][..2 * columns];
            let node =
                |at: usize| nodes[at].lerp(nodes[at + columns], (y % CELL) as f32 / CELL as f32);
            let mut to = node(0);
            for (cell, levels) in row.as_chunks_mut::<CELL>().0.iter_mut().enumerate() {
                let from = std::mem::replace(&mut to, node(cell + 1));
                let step = (to - from) / CELL as f32;
                let is_inside = |place: Vec2| place.cmpge(low).all() && place.cmple(high).all();
                let is_well_inside =
                    |place: Vec2| place.cmpge(Vec2::ONE).all() && place.cmplt(last - 1.0).all();
                if is_well_inside(from) && is_well_inside(to) {
                    let (mut place, step) = (fixed(from), fixed(step));
                    for level in levels {
                        *level = bilinear(image, place);
                        place += step;
                    }
                    continue;
                }
                for (offset, level) in levels.iter_mut().enumerate() {
                    let place = from + step * offset as f32;
                    *level = match is_inside(place) {
                        true => bilinear(image, fixed(place.clamp(Vec2::ZERO, inner))),
                        false => f32::NAN,
                    };
                }
            }
        })
    }
}

#[inline(always)]
fn fixed(place: Vec2) -> IVec2 {
    (place * (1 << FRACTION) as f32).as_ivec2()
}

#[inline(always)]
fn bilinear(image: &Grey, place: IVec2) -> f32 {
    let corner = place >> FRACTION;
    let share = (place - (corner << FRACTION)).as_vec2() / (1 << FRACTION) as f32;
    let square = &image.levels[corner.y as usize * image.width + corner.x as usize..];
    let square = &square[..image.width + 2];
    let across = |at: usize| square[at] + share.x * (square[at + 1] - square[at]);
    across(0) + share.y * (across(image.width) - across(0))
}

/// The corners of what `camera` sees of the plane one unit ahead.
fn view(camera: &Camera, axes: DMat3, [width, height]: [usize; 2]) -> Option<[DVec2; 2]> {
    const STEPS: usize = 32;
    let last = DVec2::new((width - 1) as f64, (height - 1) as f64);
    let seen = (0..(STEPS + 1).pow(2)).filter_map(|index| {
        let share = DVec2::new((index % (STEPS + 1)) as f64, (index / (STEPS + 1)) as f64);
        let ray = axes.transpose() * camera.ray(last * share / STEPS as f64)?;
        let limit = DVec2::splat(WIDEST);
        (ray.z > 0.0).then(|| (ray.truncate() / ray.z).clamp(-limit, limit))
    });
    seen.map(|place| [place; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}
