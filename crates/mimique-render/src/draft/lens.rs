//! Between the world and a picture, and what hides what in it.

use glam::{Affine3A, Vec2, Vec3, vec2, vec3};

use crate::{Camera, Frame};

/// A [`Camera`] and the size of its picture.
#[derive(Clone, Copy, Debug)]
pub struct Lens {
    view_from_world: Affine3A,
    camera: Camera,
    middle: Vec2,
    focal: f32,
}

impl Lens {
    /// The lens of a picture of `size`.
    pub fn new(camera: &Camera, size: Vec2) -> Self {
        Self {
            view_from_world: Affine3A::from_mat4(camera.world_from_view()).inverse(),
            camera: *camera,
            middle: size / 2.0,
            focal: size.y / 2.0 / (camera.field_of_view / 2.0).tan(),
        }
    }

    /// Where the camera stands.
    pub fn eye(&self) -> Vec3 {
        self.camera.eye()
    }

    /// The pixels that a metre spans, a metre away.
    pub fn focal(&self) -> f32 {
        self.focal
    }

    /// The place of `point` from the picture's top left, and its metres along the view's axis.
    pub fn project(&self, point: Vec3) -> Vec3 {
        let seen = self.view_from_world.transform_point3(point);
        (self.middle + vec2(seen.x, -seen.y) * (self.focal / -seen.z)).extend(-seen.z)
    }

    /// The unit vector from the camera through a place in the picture.
    pub fn ray(&self, place: Vec2) -> Vec3 {
        let seen = vec3(place.x - self.middle.x, self.middle.y - place.y, -self.focal);
        self.view_from_world.matrix3.transpose().mul_vec3(seen).normalize()
    }

    pub(super) fn turn(&self, direction: Vec3) -> Vec3 {
        self.view_from_world.transform_vector3(direction)
    }

    /// The height towards the camera, in samples, of what is `depth` metres away. It is linear
    /// across the picture of a triangle, and at the camera's target it has the scale of X and Y.
    fn height(&self, depth: f32) -> f32 {
        self.focal * (self.camera.distance / depth - 1.0)
    }

    /// As [`Lens::project`], with a height for its depth. It isn't finite at or behind the camera.
    pub(super) fn sample(&self, point: Vec3) -> Vec3 {
        let place = self.project(point);
        match place.z > 0.02 * self.camera.distance {
            true => place.with_z(self.height(place.z)),
            false => Vec3::NAN,
        }
    }
}

/// How far away the nearest surface is in each part of a picture.
#[derive(Clone, Debug)]
pub struct Depths {
    lens: Lens,
    width: usize,
    heights: Vec<f32>,
}

impl Depths {
    pub(super) fn of_samples(lens: Lens, width: usize, heights: Vec<f32>) -> Self {
        Self { lens, width, heights }
    }

    /// Those of a frame that was drawn with maps through `camera`. Fur hides nothing.
    pub fn of_frame(frame: &Frame, camera: &Camera) -> Self {
        const FUR: u16 = 1;
        let lens = Lens::new(camera, vec2(frame.width as f32, frame.height as f32));
        let height = |(&depth, &label): (&f32, &u16)| match label > FUR {
            true => lens.height(depth),
            false => f32::NEG_INFINITY,
        };
        let heights = frame.depth.iter().zip(&frame.labels).map(height).collect();
        Self { lens, width: frame.width as usize, heights }
    }

    /// Whether a surface lies more than `slack` metres in front of `point`.
    pub fn hides(&self, point: Vec3, slack: f32) -> bool {
        let place = self.lens.project(point);
        let is_inside = place.cmpge(Vec3::ZERO).all() && place.x < self.width as f32;
        let at = (place.y as usize).saturating_mul(self.width).saturating_add(place.x as usize);
        let surface = self.heights.get(at).filter(|_| is_inside && place.z > slack);
        surface.is_some_and(|&height| height > self.lens.height(place.z - slack))
    }
}
