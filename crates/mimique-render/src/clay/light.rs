//! A studio that turns with the camera: key, fill, rim and sky lights.
//!
//! The key casts soft shadows from a depth map. Hollows are darkened by how much
//! of the picture's own depth buffer overhangs them. Vectors are in view space:
//! X right, Y up, Z towards the camera.

use glam::{Quat, Vec2, Vec3, vec3};

use super::raster::Raster;

const KEY: Vec3 = vec3(-0.36, 0.48, 0.8);
const FILL: Vec3 = vec3(0.8, 0.0, 0.6);
const RIM: Vec3 = vec3(0.64, 0.6, -0.48);
/// The normal that shines. It is lower than the key's, so that eyes catch the light under a brow.
const GLINT: Vec3 = vec3(-0.2, 0.2, 0.959_166_3);
const TAPS: usize = 8;

/// Lights for a scene that is measured in samples, with Y down.
pub(crate) struct Studio<'a> {
    view: &'a Raster,
    shadow_map: Raster,
    key_from_view: Quat,
    center: Vec3,
    /// The size of the subject, in samples.
    size: f32,
    /// Points of the unit disc, in four turns so that neighbouring samples hide each other's bands.
    discs: [[Vec2; TAPS]; 4],
}

const MAP_SIZE: usize = 512;
const FLIP: Vec3 = vec3(1.0, -1.0, 1.0);

impl<'a> Studio<'a> {
    pub fn new(
        view: &'a Raster,
        points: &[Vec3],
        faces: &[[u32; 3]],
        center: Vec3,
        size: f32,
    ) -> Self {
        let discs = std::array::from_fn(|turn| {
            std::array::from_fn(|tap| {
                let along = tap as f32 + (turn as f32 + 0.5) / 4.0;
                let angle = 2.399_963 * tap as f32 + std::f32::consts::FRAC_PI_2 * turn as f32;
                Vec2::from_angle(angle) * (along / TAPS as f32).sqrt()
            })
        });
        let key_from_view = Quat::from_rotation_arc(KEY * FLIP, Vec3::Z);
        let shadow_map = Raster::new(0, 0, &[], &[]);
        let mut studio = Self { view, shadow_map, key_from_view, center, size, discs };
        let in_map: Vec<_> = points.iter().map(|&point| studio.in_map(point)).collect();
        studio.shadow_map = Raster::new(MAP_SIZE, MAP_SIZE, &in_map, faces);
        studio
    }

    fn in_map(&self, point: Vec3) -> Vec3 {
        (self.key_from_view * (point - self.center) / (1.6 * self.size) + 0.5) * MAP_SIZE as f32
    }

    /// The share of the key that reaches `point`, and the share of the sky.
    fn exposure(&self, point: Vec3, normal: Vec3) -> (f32, f32) {
        let disc = &self.discs[point.x as usize % 2 + point.y as usize % 2 * 2];
        let normal = normal * FLIP;
        let in_map = self.in_map(point + normal * (0.008 * self.size));
        let reach = 0.05 * self.size;
        let (mut lit, mut covered) = (0.0, 0.0);
        for &tap in disc {
            let overhang = self.shadow_map.depth(in_map.truncate() + tap * 5.0) - in_map.z;
            lit += (1.0 - (overhang - 4.0 * tap.length()) / 4.0).clamp(0.0, 1.0);
            let beside = point.truncate() + tap * (tap.length() * reach);
            let toward = beside.extend(self.view.depth(beside)) - point;
            if toward.is_finite() {
                let distance = toward.length() + 0.004 * self.size;
                let rise = (toward.dot(normal) / distance - 0.1).max(0.0);
                covered += rise / (1.0 + (distance / (3.0 * reach)).powi(2));
            }
        }
        (lit / TAPS as f32, (1.0 - 1.7 * covered / TAPS as f32).max(0.1))
    }

    /// The linear colour of a surface at `point`.
    pub fn shade(&self, point: Vec3, normal: Vec3, color: Vec3, roughness: f32) -> Vec3 {
        shade(self.exposure(point, normal), normal, color, roughness)
    }
}

/// The linear colour of a surface that these shares of the key and of the sky reach.
pub(crate) fn shade((lit, open): (f32, f32), normal: Vec3, color: Vec3, roughness: f32) -> Vec3 {
    let wrapped = |light: Vec3| ((normal.dot(light) + 0.15) / 1.15).max(0.0);
    let sky = vec3(0.2, 0.18, 0.17).lerp(vec3(0.36, 0.38, 0.42), 0.5 + 0.5 * normal.y);
    let soft = sky + vec3(0.2, 0.22, 0.25) * wrapped(FILL) + 0.4 * wrapped(RIM);
    let key = vec3(0.86, 0.81, 0.74) * (wrapped(KEY) * (0.12 * open + 0.88 * lit));
    let smoothness = 1.0 - roughness;
    let facing = normal.dot(GLINT).max(0.0);
    let glint = facing.powf((10.0 * smoothness).exp2()) * 2.0 * smoothness.powi(4);
    color * (soft * open + key) + glint * open
}

/// Linear light as sRGB, with highlights rolled off instead of clipped.
pub(crate) fn encode(color: Vec3) -> [u8; 3] {
    color.to_array().map(|value| {
        let value = if value > 0.8 { 1.0 - 0.04 / (value - 0.6) } else { value };
        let curved =
            if value > 0.003_130_8 { 1.055 * value.powf(1.0 / 2.4) - 0.055 } else { 12.92 * value };
        (255.0 * curved).round() as u8
    })
}
