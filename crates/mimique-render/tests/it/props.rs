//! Simple things to draw, and ways to draw them.

use std::sync::LazyLock;

use glam::{Vec2, Vec3, vec2};
use mimique_core::Warnings;
use mimique_mesh::{Bitmap, Image, Material, Mesh, Shading, SkinLook, Texels, Texture};
use mimique_render::{Camera, Environment, Frame, Gpu, Light, Lighting, Scene, Shot, ToneMapping};
use mimique_rig::Rig;

/// The best adapter, which all tests share.
pub fn gpu() -> Option<&'static Gpu> {
    static GPU: LazyLock<Option<Gpu>> = LazyLock::new(|| Gpu::new().ok());
    GPU.as_ref().or_else(|| mimique_testkit::skip("a graphics adapter"))
}

/// Adds a grid of `cells` a side whose UVs fill the unit square, and `place` gives points for.
pub fn add_sheet(mesh: &mut Mesh, material: Material, cells: u32, place: impl Fn(Vec2) -> Vec3) {
    let (first, side) = (mesh.points.len() as u32, cells + 1);
    let first_uv = mesh.uvs.len() as u32;
    for index in 0..side * side {
        let uv = vec2((index % side) as f32, (index / side) as f32) / cells as f32;
        mesh.points.push(place(uv));
        mesh.uvs.push(uv);
    }
    for cell in 0..cells * cells {
        let corner = first + cell / cells * side + cell % cells;
        let polygon = [corner, corner + 1, corner + side + 1, corner + side];
        mesh.polygons.push(&polygon);
        mesh.corner_uvs.extend(polygon.map(|vertex| vertex - first + first_uv));
        mesh.polygon_materials.push(mesh.materials.len() as u32);
    }
    mesh.materials.push(material);
}

/// Adds a square of this `side` that faces +Z.
pub fn add_square(mesh: &mut Mesh, material: Material, center: Vec3, side: f32) {
    add_sheet(mesh, material, 1, |uv| center + ((uv - 0.5) * side).extend(0.0));
}

pub fn square(material: Material, side: f32) -> Mesh {
    let mut mesh = Mesh::default();
    add_square(&mut mesh, material, Vec3::ZERO, side);
    mesh
}

pub fn material(name: &str, color: [f32; 4], shading: Shading) -> Material {
    let mut material = Material::new(name);
    (material.base_color, material.shading) = (color, shading);
    material
}

/// White skin.
pub fn skin(change: impl FnOnce(&mut SkinLook)) -> Material {
    let mut look = SkinLook::default();
    change(&mut look);
    material("skin", [1.0; 4], Shading::Skin(Box::new(look)))
}

/// A square texture of `texel` at each UV.
pub fn texture(side: u32, texel: impl Fn(Vec2) -> [u8; 4]) -> Texture {
    let uv =
        |at: u32| (vec2((at % side) as f32, (side - 1 - at / side) as f32) + 0.5) / side as f32;
    let texels = Texels::Rgba((0..side * side).map(uv).map(texel).collect());
    Texture::new(Image::new("pattern", Bitmap::new(side, side, texels)))
}

pub fn scene_of(gpu: &Gpu, rig: &Rig) -> Scene {
    Scene::new(gpu, rig, &Default::default(), &mut Warnings::new()).unwrap()
}

pub fn still(gpu: &Gpu, mesh: Mesh) -> Scene {
    scene_of(gpu, &Rig::new(mesh, Vec::new()).unwrap())
}

/// A linear picture of `pixels` a side that spans `metres` at the origin, from a metre away.
pub fn shot(pixels: u32, metres: f32, lighting: Lighting) -> Shot {
    let mut shot = Shot::new(pixels, pixels, Camera::default());
    shot.camera.field_of_view = 2.0 * (metres / 2.0).atan();
    (shot.lighting, shot.tone_mapping, shot.background) = (lighting, ToneMapping::None, None);
    shot
}

/// One white lamp in the dark.
pub fn lamp(yaw: f32, pitch: f32, size: f32) -> Lighting {
    let mut light = Light::new(yaw, pitch, [1.0; 3]);
    light.size = size;
    Lighting::new(vec![light], Environment::uniform([0.0; 3]))
}

/// The same light from everywhere.
pub fn furnace(light: f32) -> Lighting {
    Lighting::new(Vec::new(), Environment::uniform([light; 3]))
}

pub fn at(frame: &Frame, x: u32, y: u32) -> [f32; 4] {
    frame.pixels[(y * frame.width + x) as usize]
}

pub fn middle(frame: &Frame) -> [f32; 4] {
    at(frame, frame.width / 2, frame.height / 2)
}

#[track_caller]
pub fn assert_near<const N: usize>(found: [f32; N], expected: [f32; N], tolerance: f32) {
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near, "{found:?} is not within {tolerance} of {expected:?}");
}

/// The point of a unit sphere whose UVs have +Z in the middle.
pub fn on_sphere(uv: Vec2) -> Vec3 {
    let (around, up) = ((uv - 0.5) * vec2(2.0, 1.0) * std::f32::consts::PI).into();
    Vec3::new(f32::sin(around) * f32::cos(up), up.sin(), around.cos() * up.cos())
}
