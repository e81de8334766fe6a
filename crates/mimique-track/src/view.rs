//! The camera through which a cloud and the rig are compared. It looks along −Z at the face.

use glam::{Affine3A, Mat3, Vec2, Vec3, Vec3Swizzles};
use mimique_mesh::Pose;

/// The pixels across the finest picture. One is about 0.7 mm on an adult's face.
pub const SIZE: usize = 384;
/// How far the picture reaches, in the face's radii.
const REACH: f32 = 1.3;
/// The distance of a made-up camera, in the same.
const STAND_OFF: f32 = 4.0;
/// The cosine of the widest angle from the front at which a cloud's origin is taken for its camera.
const FRONTAL: f32 = 0.7;

/// `pose` in single precision.
pub fn affine(pose: Pose) -> Affine3A {
    Affine3A::from_rotation_translation(pose.rotation.as_quat(), pose.translation.as_vec3())
}

/// The part of the head that is tracked.
#[derive(Clone, Copy, Debug)]
pub struct Ball {
    pub center: Vec3,
    pub radius: f32,
}

impl Ball {
    /// A millimetre, scaled to this face.
    pub fn mm(&self) -> f32 {
        self.radius / 100.0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct View {
    pub from_cloud: Affine3A,
    /// To the face's centre.
    pub distance: f32,
    focal: f32,
}

impl View {
    /// From the cloud's origin if a camera there would see the face, and else from the front.
    pub fn of_cloud(ball: Ball, head: Pose) -> Self {
        let head_from_cloud = affine(head.inverse());
        let origin = Vec3::from(head_from_cloud.translation) - ball.center;
        let is_camera = origin.z > ball.radius.max(FRONTAL * origin.length());
        let front = Vec3::new(0.0, -0.1, 1.0) * STAND_OFF * ball.radius;
        let view = Self::from(ball, if is_camera { origin } else { front });
        Self { from_cloud: view.from_cloud * head_from_cloud, ..view }
    }

    /// For points in head space, from this `offset` from the face's centre.
    pub fn from(ball: Ball, offset: Vec3) -> Self {
        let back = offset.normalize();
        let right = Vec3::Y.cross(back).normalize();
        let axes = Mat3::from_cols(right, back.cross(right), back);
        let from_cloud = Affine3A::from_mat3_translation(axes, ball.center + offset).inverse();
        let distance = offset.length();
        Self { from_cloud, distance, focal: SIZE as f32 / 2.0 * distance / (REACH * ball.radius) }
    }

    /// Where a point of view space falls in the finest picture.
    #[inline]
    pub fn pixel(&self, point: Vec3) -> Vec2 {
        point.xy() * (self.focal / -point.z) + SIZE as f32 / 2.0
    }

    /// The gradient at `point` of something that has this `slope` for each pixel.
    #[inline]
    pub fn gradient(&self, point: Vec3, slope: Vec2) -> Vec3 {
        slope.extend(slope.dot(point.xy()) / -point.z) * (self.focal / -point.z)
    }
}

/// The four cells round `pixel` in the picture that is halved `level` times, with their shares.
#[inline]
pub fn cells_round(pixel: Vec2, level: usize) -> Option<[(usize, f32); 4]> {
    let (side, at) = (SIZE >> level, pixel / (1 << level) as f32 - 0.5);
    let limit = (side - 1) as f32;
    (at.x >= 0.0 && at.y >= 0.0 && at.x < limit && at.y < limit).then(|| {
        let (x, y) = (at.x as usize, at.y as usize);
        let (first, u, v) = (y * side + x, at.x - x as f32, at.y - y as f32);
        [
            (first, (1.0 - u) * (1.0 - v)),
            (first + 1, u * (1.0 - v)),
            (first + side, (1.0 - u) * v),
            (first + side + 1, u * v),
        ]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_matches_finite_differences() {
        let ball = Ball { center: Vec3::new(0.0, 0.02, 0.1), radius: 0.1 };
        let view = View::from(ball, Vec3::new(0.05, -0.1, 0.25));
        let middle = view.pixel(view.from_cloud.transform_point3(ball.center));
        assert!(middle.abs_diff_eq(Vec2::splat(SIZE as f32 / 2.0), 1e-2));
        let (point, slope) = (Vec3::new(0.04, -0.03, -0.27), Vec2::new(0.7, -0.2));
        for axis in Vec3::AXES {
            let change = view.pixel(point + axis * 1e-3) - view.pixel(point - axis * 1e-3);
            assert!((slope.dot(change) / 2e-3 - view.gradient(point, slope).dot(axis)).abs() < 0.1);
        }
    }
}
