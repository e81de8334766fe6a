//! One camera's picture of one eye, undistorted, upright and at a fixed scale.

use glam::{DMat3, DVec2, DVec3, Vec2};
use mimique_camera::{Camera, Grey};
use mimique_mesh::Pose;

/// The width of a pixel at the eye, in millimetres.
pub(crate) const PIXEL: f64 = 0.25;
/// The lens is worked out at the corners of square cells, and interpolated within them.
const CELL: usize = 16;
const CELLS: usize = 11;
const SIZE: usize = CELL * CELLS;
const MIDDLE: f64 = SIZE as f64 / 2.0;

/// A pinhole picture from a camera's place, aimed at an eye. It is in the space of [`crate::eye`].
pub(crate) struct View {
    /// The camera's place.
    pub origin: DVec3,
    /// How bright the eye and the skin round it are.
    pub mean_level: f64,
    /// Right, up and ahead.
    axes: DMat3,
    /// In pixels.
    focal: f64,
    /// Slightly blurred, and not a number where the camera saw nothing.
    picture: Grey,
}

impl View {
    /// Cuts out what lies round `target`. `cloud_from_socket` is in metres.
    pub fn new(camera: &Camera, image: &Grey, cloud_from_socket: Pose, target: DVec3) -> Self {
        let origin = 1000.0 * cloud_from_socket.inverse().apply(camera.origin);
        let ahead = (target - origin).normalize_or(DVec3::NEG_Z);
        let right = ahead.cross(DVec3::Y).normalize_or(DVec3::X);
        let axes = DMat3::from_cols(right, right.cross(ahead), ahead);
        let focal = origin.distance(target) / PIXEL;
        let mut view = Self { origin, mean_level: 0.0, axes, focal, picture: Grey::default() };

        let corner = |at: usize| {
            let pixel = DVec2::new((at % (CELLS + 1)) as f64, (at / (CELLS + 1)) as f64);
            let ray = cloud_from_socket.rotation * view.ray(pixel * CELL as f64);
            camera.project(camera.origin + ray).unwrap_or(DVec2::NAN).as_vec2()
        };
        let corners: Vec<_> = (0..(CELLS + 1).pow(2)).map(corner).collect();
        let middle = corners.len() / 2 + CELLS / 2;
        // Finer footage is averaged, so that its noise falls and its lashes don't alias.
        let scale = corners[middle].distance(corners[middle + CELLS + 1]) / CELL as f32;
        let taps = (scale.round() as usize).clamp(1, 4);
        let sharp = Grey::from_fn(SIZE, SIZE, |x, y| {
            let at = y / CELL * (CELLS + 1) + x / CELL;
            let [a, b, c, d] = [0, 1, CELLS + 1, CELLS + 2].map(|step| corners[at + step]);
            let share = |pixel: usize, tap: usize| {
                ((pixel % CELL) as f32 + (tap as f32 + 0.5) / taps as f32 - 0.5) / CELL as f32
            };
            let mut sum = 0.0;
            for down in 0..taps {
                let (start, end) = (a.lerp(c, share(y, down)), b.lerp(d, share(y, down)));
                for across in 0..taps {
                    let place = start.lerp(end, share(x, across));
                    sum += image.sample(place.x, place.y).unwrap_or(f32::NAN);
                }
            }
            sum / (taps * taps) as f32
        });
        view.picture = blurred_and_transposed(&blurred_and_transposed(&sharp));
        let seen = || view.picture.levels.iter().step_by(7).filter(|level| !level.is_nan());
        view.mean_level = f64::from(seen().sum::<f32>()) / seen().count() as f64;
        view
    }

    /// The pixel that sees `point`.
    pub fn project(&self, point: DVec3) -> DVec2 {
        let local = self.axes.transpose() * (point - self.origin);
        MIDDLE + local.truncate() * (self.focal / local.z)
    }

    /// The unit direction that `pixel` sees.
    pub fn ray(&self, pixel: DVec2) -> DVec3 {
        self.axes * (pixel - MIDDLE).extend(self.focal).normalize()
    }

    /// The level of the pixel nearest to `pixel`, or not a number.
    pub fn rough_level(&self, pixel: Vec2) -> f32 {
        let [x, y] = (pixel + 0.5).as_ivec2().to_array().map(|at| at as usize);
        if x < SIZE && y < SIZE { self.picture.levels[y * SIZE + x] } else { f32::NAN }
    }

    /// The level at `pixel`, or not a number.
    pub fn level(&self, pixel: DVec2) -> f64 {
        self.picture.sample(pixel.x as f32, pixel.y as f32).map_or(f64::NAN, f64::from)
    }
}

fn blurred_and_transposed(picture: &Grey) -> Grey {
    Grey::from_fn(SIZE, SIZE, |x, y| {
        let row = picture.row(x);
        0.5 * row[y] + 0.25 * (row[y.saturating_sub(1)] + row[(y + 1).min(SIZE - 1)])
    })
}
