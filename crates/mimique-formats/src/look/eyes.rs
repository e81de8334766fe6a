//! Eyeballs for the guess: where they are, and an iris for those that have none painted.

use glam::{Vec2, Vec3};
use mimique_mesh::{Bounds, Image, Mesh, Texture, Wrap, ramp};
use mimique_rig::{Anatomy, Eyeball};

use super::images::painted;
use super::parts::Part;

/// The eyeballs that `anatomy` knows, or else the round things on either side that are named so.
pub(super) fn find(mesh: &Mesh, anatomy: &Anatomy, parts: &[Option<Part>]) -> Vec<Eyeball> {
    let known: Vec<Eyeball> = anatomy.left_eye.iter().chain(&anatomy.right_eye).cloned().collect();
    if !known.is_empty() {
        return known;
    }
    let named =
        mesh.polygons.iter().zip(parts).filter(|p| matches!(p.1, Some(Part::Eye | Part::Iris)));
    let mut vertices: Vec<u32> = named.flat_map(|pair| pair.0).copied().collect();
    vertices.sort_unstable();
    vertices.dedup();
    let bounds = |vertices: &[u32]| Bounds::of(vertices.iter().map(|&v| mesh.points[v as usize]));
    let Some(both) = bounds(&vertices) else { return Vec::new() };
    let sides: (Vec<u32>, Vec<u32>) =
        vertices.iter().partition(|&&v| mesh.points[v as usize].x > both.center().x);
    let ball = |vertices: Vec<u32>| {
        let own = bounds(&vertices)?;
        let radius = own.size().y / 2.0;
        let is_round = (1.6..2.5).contains(&(own.size().x / radius)) && own.size().z > 0.8 * radius;
        is_round.then(|| Eyeball::new(vertices, own.center().with_z(own.max.z - radius), radius))
    };
    [sides.0, sides.1].into_iter().filter_map(ball).collect()
}

pub(super) fn give_uvs(mesh: &mut Mesh) {
    if mesh.corner_uvs.is_empty() {
        (mesh.uvs, mesh.corner_uvs) = (vec![Vec2::ZERO], vec![0; mesh.polygons.corners().len()]);
    }
}

/// Gives `polygons` of `eye` the UVs of [`iris`], whose radius is `share` of the eyeball's.
pub(super) fn project(mesh: &mut Mesh, eye: &Eyeball, polygons: &[usize], share: f32) {
    give_uvs(mesh);
    let first = mesh.uvs.len();
    mesh.uvs.extend(eye.vertices.iter().map(|&vertex| {
        let out = (mesh.points[vertex as usize] - eye.center) / eye.radius;
        let flat = if out.z > 0.0 { out.truncate() } else { out.truncate().normalize_or(Vec2::X) };
        0.5 + flat * (IRIS / share)
    }));
    let places: std::collections::HashMap<u32, usize> =
        eye.vertices.iter().copied().zip(first..).collect();
    for corner in polygons.iter().flat_map(|&polygon| mesh.polygons.corner_range(polygon)) {
        mesh.corner_uvs[corner] = places[&mesh.polygons.corners()[corner]] as u32;
    }
}

/// The radius of the iris in its picture, whose side is 1.
const IRIS: f32 = 0.25;

/// A brown iris in the white of an eye, seen from the front.
pub(super) fn iris() -> Texture {
    const SIDE: u32 = 512;
    let texel = |column: u32, row: u32| {
        let at = ((Vec2::new(column as f32, row as f32) + 0.5) / SIDE as f32 - 0.5) / IRIS;
        let (out, angle) = (at.length(), at.to_angle());
        let wave = |count: f32| (count * angle + 2.0 * (count * out * 0.11).sin() + count).sin();
        let fibres = 1.0 + 0.06 * [13.0, 29.0, 47.0, 71.0, 101.0].map(wave).iter().sum::<f32>();
        let stroma =
            Vec3::new(0.47, 0.32, 0.16).lerp(Vec3::new(0.33, 0.27, 0.17), ramp(0.45, 0.7, out));
        let white =
            Vec3::new(0.86, 0.83, 0.8).lerp(Vec3::new(0.82, 0.68, 0.65), ramp(1.4, 2.1, out));
        let color = Vec3::splat(0.02)
            .lerp(stroma * fibres, ramp(0.3, 0.35, out))
            .lerp(Vec3::new(0.13, 0.12, 0.11), ramp(0.8, 0.96, out))
            .lerp(white, ramp(0.96, 1.08, out));
        color.extend(1.0)
    };
    let mut texture =
        Texture::new(Image::lazy("iris", None, move || Ok(painted(SIDE, SIDE, texel))));
    texture.wrap = [Wrap::Clamp; 2];
    texture
}
