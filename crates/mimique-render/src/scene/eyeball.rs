//! Finds the balls among an eye material's triangles, and takes a picture of each one's iris.

use std::collections::BTreeMap;

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4, vec2};
use mimique_mesh::{Bitmap, Bounds, EyeLook, Material, Polygons, Texels, linear_from_srgb, pieces};
use mimique_rig::Rig;

use super::corners::Corner;
use crate::shot::encode_srgb;

/// The width of the picture, in radii of the iris.
pub(super) const IRIS_SPAN: f32 = 2.6;
const SIDE: usize = 256;

pub(super) struct Ball {
    pub triangles: Vec<[u32; 3]>,
    /// From the mesh at rest to a unit ball that looks along Z.
    pub ball_from_rest: Mat4,
}

/// Sorts `triangles` of `corners` into balls. Pieces that overlap, as a cornea and an iris do, are one.
pub(super) fn balls(
    rig: &Rig,
    weld: &[u32],
    corners: &[Corner],
    triangles: &[[u32; 3]],
    look: EyeLook,
) -> Vec<Ball> {
    let forward = look.forward.try_normalize().unwrap_or(Vec3::Z);
    let right = Vec3::Y.cross(forward).try_normalize().unwrap_or(Vec3::X);
    let turned = Mat3::from_cols(right, forward.cross(right), forward).transpose();
    let vertex = |corner: u32| corners[corner as usize].vertex;
    let polygons: Polygons = triangles.iter().map(|triangle| triangle.map(vertex)).collect();
    let piece_of = pieces(weld.len(), &polygons, Some(weld));
    let mut by_piece = BTreeMap::<u32, Vec<[u32; 3]>>::new();
    for &triangle in triangles {
        by_piece.entry(piece_of[vertex(triangle[0]) as usize]).or_default().push(triangle);
    }
    let mut groups: Vec<(Bounds, Vec<[u32; 3]>)> = Vec::new();
    for mut own in by_piece.into_values() {
        let place = |&corner: &u32| turned * Vec3::from(corners[corner as usize].rest);
        let Some(mut bounds) = Bounds::of(own.as_flattened().iter().map(place)) else { continue };
        groups.retain_mut(|(other, triangles)| {
            let (min, max) = (other.min.max(bounds.min), other.max.min(bounds.max));
            let is_apart = min.x > max.x || min.y > max.y;
            if !is_apart {
                bounds = Bounds { min: bounds.min.min(other.min), max: bounds.max.max(other.max) };
                own.append(triangles);
            }
            is_apart
        });
        groups.push((bounds, own));
    }
    let ball = |(bounds, triangles): (Bounds, Vec<[u32; 3]>)| {
        let mut stated = [&rig.anatomy.left_eye, &rig.anatomy.right_eye].into_iter().flatten();
        let radius = (bounds.size().truncate().max_element() / 2.0).max(1e-9);
        let (center, radius) =
            match stated.find(|eye| eye.vertices.contains(&vertex(triangles[0][0]))) {
                Some(eye) => (turned * eye.center, eye.radius),
                None => (bounds.center().with_z(bounds.max.z - radius), radius),
            };
        let scaled = Mat4::from_scale(Vec3::splat(1.0 / radius)) * Mat4::from_translation(-center);
        Ball { triangles, ball_from_rest: scaled * Mat4::from_mat3(turned) }
    };
    groups.into_iter().map(ball).collect()
}

impl Ball {
    /// The colours of its front, seen along its axis, where the iris has this share of its radius.
    pub fn iris(&self, corners: &[Corner], material: &Material, share: f32) -> Bitmap {
        let mut nearest = vec![(f32::NEG_INFINITY, Vec2::ZERO, Vec4::ZERO); SIDE * SIDE];
        for triangle in &self.triangles {
            let own = triangle.map(|corner| corners[corner as usize]);
            let points = own.map(|corner| self.ball_from_rest.transform_point3(corner.rest.into()));
            let [a, b, c] = points.map(|p| {
                (0.5 + p.truncate() * vec2(1.0, -1.0) / (share * IRIS_SPAN)) * SIDE as f32 - 0.5
            });
            let area = (b - a).perp_dot(c - a);
            let (first, last) = (a.min(b).min(c).ceil(), a.max(b).max(c) + 1.0);
            for y in first.y as usize..(last.y as usize).min(SIDE) {
                for x in first.x as usize..(last.x as usize).min(SIDE) {
                    let p = vec2(x as f32, y as f32);
                    let shares =
                        [(b, c), (c, a), (a, b)].map(|(u, v)| (u - p).perp_dot(v - p) / area);
                    let height: f32 = (0..3).map(|at| shares[at] * points[at].z).sum();
                    if shares.iter().all(|&share| share >= -1e-4)
                        && height > nearest[y * SIDE + x].0
                    {
                        let uv = (0..3).map(|at| shares[at] * Vec2::from(own[at].uv)).sum();
                        let color = (0..3).map(|at| shares[at] * Vec4::from(own[at].color)).sum();
                        nearest[y * SIDE + x] = (height, uv, color);
                    }
                }
            }
        }
        let texel = |(_, uv, color): (f32, Vec2, Vec4)| {
            let tint = material.maps.color.as_ref().and_then(|map| map.sample(uv));
            let tint = tint.map_or(Vec4::ONE, |tint| tint.map(linear_from_srgb));
            (tint * color * Vec4::from(material.base_color)).with_w(1.0).to_array().map(encode_srgb)
        };
        Bitmap::new(
            SIDE as u32,
            SIDE as u32,
            Texels::Rgba(nearest.into_iter().map(texel).collect()),
        )
    }
}
