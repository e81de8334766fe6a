//! Blends discs and points into the samples of a band of the picture.

use std::ops::Range;

use glam::{Mat4, Vec2, Vec3, vec2};

use super::discs::Disc;
use crate::Camera;

/// A disc that is seen edge on keeps this much of its width.
const THINNEST: f32 = 0.3;
/// Only this share of a disc's area hides what is behind it, so that its rim can fade.
const SOLID: f32 = 0.8;

/// From the world to samples, counted from the top left.
pub(super) struct Projection {
    view_from_world: Mat4,
    focal: f32,
    middle: Vec2,
}

impl Projection {
    pub fn new(camera: &Camera, size: Vec2) -> Self {
        Self {
            view_from_world: camera.world_from_view().inverse(),
            focal: size.y / 2.0 / (camera.field_of_view / 2.0).tan(),
            middle: size / 2.0,
        }
    }

    /// A patch that faces the camera, unless the camera is at it or past it.
    pub fn patch(&self, center: Vec3, radius: f32, color: Vec3) -> Option<Splat> {
        let seen = self.view_from_world.transform_point3(center);
        let (depth, scale) = (-seen.z, self.focal / -seen.z);
        (depth > 10.0 * radius).then(|| Splat {
            at: self.middle + vec2(seen.x, -seen.y) * scale,
            // A smaller one could fall between the samples.
            reach: (radius * scale).max(1.0),
            radius,
            depth,
            slope: Vec2::ZERO,
            color,
        })
    }

    /// `disc`, whose normal has been turned towards the camera.
    pub fn disc(&self, disc: &Disc, normal: Vec3, color: Vec3) -> Option<Splat> {
        let patch = self.patch(disc.center, disc.radius, color)?;
        let seen = self.view_from_world.transform_point3(disc.center);
        let normal = self.view_from_world.transform_vector3(normal);
        let (across, facing) = (vec2(normal.x, -normal.y), normal.dot(seen) / seen.z);
        Some(Splat { slope: across / facing.max(THINNEST), ..patch })
    }
}

/// A disc or a point as the camera sees it.
#[derive(Clone, Copy)]
pub(super) struct Splat {
    at: Vec2,
    /// Its radius in samples.
    reach: f32,
    /// Its radius in metres.
    radius: f32,
    depth: f32,
    /// The depth that it gains for each step across and down, both in radii.
    slope: Vec2,
    color: Vec3,
}

impl Splat {
    /// The samples that it covers along `axis`, among those `allowed`.
    pub fn span(&self, axis: usize, allowed: &Range<usize>) -> Range<usize> {
        let [first, end] = [-self.reach, self.reach].map(|by| (self.at[axis] + by + 0.5) as usize);
        first.max(allowed.start)..end.min(allowed.end)
    }

    /// Calls `visit` for each sample of a band with its index, squared share of the radius and depth.
    #[inline]
    fn cover(&self, width: usize, rows: &Range<usize>, mut visit: impl FnMut(usize, f32, f32)) {
        let (columns, step) = (self.span(0, &(0..width)), self.reach.recip());
        for y in self.span(1, rows) {
            let (down, row) = ((y as f32 + 0.5 - self.at.y) * step, (y - rows.start) * width);
            let mut across = (columns.start as f32 + 0.5 - self.at.x) * step;
            for index in row + columns.start..row + columns.end {
                let back = self.slope.x * across + self.slope.y * down;
                let out = across * across + down * down + back * back;
                if out < 1.0 {
                    visit(index, out, self.depth + back * self.radius);
                }
                across += step;
            }
        }
    }
}

/// Weighted sums over what covers a sample.
#[derive(Clone, Copy, Default)]
pub(super) struct Sample {
    pub weight: f32,
    pub depth: f32,
    pub color: Vec3,
    radius: f32,
    /// The weight of the points on the surface, and their brightness.
    pub grain: Vec2,
}

/// The samples of `rows`, each blended from the `discs` and `grains` of the nearest surface.
pub(super) fn blend(
    width: usize,
    rows: Range<usize>,
    [discs, grains]: [&[Splat]; 2],
) -> Vec<Sample> {
    let mut limits = vec![f32::INFINITY; width * rows.len()];
    for disc in discs {
        disc.cover(width, &rows, |index, out, depth| {
            if out < SOLID {
                limits[index] = limits[index].min(depth + 1.5 * disc.radius);
            }
        });
    }
    let mut samples = vec![Sample::default(); limits.len()];
    for disc in discs {
        disc.cover(width, &rows, |index, out, depth| {
            if depth <= limits[index] {
                let (sample, weight) = (&mut samples[index], (1.0 - out) * (1.0 - out));
                sample.weight += weight;
                sample.depth += weight * depth;
                sample.radius += weight * disc.radius;
                sample.color += weight * disc.color;
            }
        });
    }
    for grain in grains {
        grain.cover(width, &rows, |index, out, depth| {
            let sample = &mut samples[index];
            if (depth * sample.weight - sample.depth).abs() < 1.5 * sample.radius {
                sample.grain += (1.0 - out) * (1.0 - out) * vec2(1.0, grain.color.x);
            }
        });
    }
    samples
}
