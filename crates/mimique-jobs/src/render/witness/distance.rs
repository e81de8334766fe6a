//! How far a cloud lies from a rig's surface.

use glam::Vec3;
use mimique_mesh::SurfaceIndex;
use rayon::prelude::*;

/// Further than this share of the head's size, a point is of something that the rig doesn't have.
const REACH: f32 = 0.06;

pub(super) struct Gauge {
    triangles: Vec<[u32; 3]>,
    reach: f32,
}

impl Gauge {
    /// A gauge for these `triangles` of a head that is `size` metres high.
    pub fn new(triangles: Vec<[u32; 3]>, size: f32) -> Self {
        Self { triangles, reach: REACH * size }
    }

    /// The distance of each of `points` from the rig with these `vertices`, or NaN beyond reach.
    pub fn distances(&self, points: &[Vec3], vertices: &[Vec3]) -> Vec<f32> {
        let surface = (!points.is_empty()).then(|| SurfaceIndex::new(vertices, &self.triangles));
        let surface = surface.flatten();
        let distance = |&point: &Vec3| {
            let distance = surface.as_ref()?.closest(point).position(vertices).distance(point);
            (distance < self.reach).then_some(distance)
        };
        points.par_iter().map(|point| distance(point).unwrap_or(f32::NAN)).collect()
    }
}

/// The median of the distances that are within reach, or zero if none is.
pub(super) fn median(distances: &[f32]) -> f32 {
    mimique_core::median(distances.iter().copied().filter(|own| own.is_finite())).unwrap_or(0.0)
}

/// Squared distances, summed.
#[derive(Clone, Copy, Default)]
pub(super) struct Squares {
    sum: f64,
    count: u64,
}

impl Squares {
    /// With those of `distances` that are within reach.
    pub fn with(self, distances: &[f32]) -> Self {
        distances.iter().filter(|distance| distance.is_finite()).fold(self, |own, &distance| Self {
            sum: own.sum + f64::from(distance).powi(2),
            count: own.count + 1,
        })
    }

    pub fn rms(self) -> Option<f64> {
        (self.count > 0).then(|| (self.sum / self.count as f64).sqrt())
    }
}
