//! The materials, and the maps that they share.

mod atlas;
mod colors;

use std::sync::Arc;

use glam::{Vec3, vec3};
use mimique_mesh::{EyeLook, Material, Shading, SkinLook, ramp};

use super::noise::cloud;
use super::proportions::{EYE, EYE_RADIUS, IRIS, NOSE_TIP};
use super::{coat, relief};
use crate::field::{mix, patch};
use crate::half::Part;
pub use atlas::Atlas;
use atlas::Spot;

/// The `relief` of the face, which fades out under the coat.
fn height(spot: &Spot, relief: fn(Vec3) -> f32) -> f32 {
    match spot.part {
        Part::Face => relief(spot.at) * ramp(4.0, 0.0, coat::past_hairline(spot.at)),
        Part::Ear => 2.0 * relief::grain(spot.at * 0.5),
        _ => 0.0,
    }
}

/// The roughness of the outer skin, in green. The nose and the rims of the lids shine.
fn surface(spot: &Spot) -> Vec3 {
    let left = spot.at.with_x(spot.at.x.abs());
    let nose = patch(left, NOSE_TIP, vec3(14.0, 20.0, 20.0));
    let rim = ramp(1.5, 0.8, left.distance(EYE) - EYE_RADIUS);
    let bare = 0.51 - 0.07 * nose - 0.2 * rim + 0.06 * cloud(spot.at * 0.5);
    let furred = if spot.part == Part::Ear { 0.1 } else { coat::cover(spot.at) };
    vec3(1.0, mix(bare, 0.95, furred), 0.0)
}

/// Skin, with factors on its translucency and its shine.
fn flesh(translucency: f32, specular: f32) -> SkinLook {
    let mut look = SkinLook::default();
    (look.translucency, look.specular, look.wrinkles) = (translucency, specular, 0.0);
    look.scattering = 0.38;
    look
}

/// In the order that [`Part`] numbers them.
pub fn materials(atlas: &Arc<Atlas>) -> Vec<Material> {
    let color = atlas.colors("macaque_color", 1536, colors::of);
    let material = |name, roughness, shading| {
        let mut material = Material::new(name);
        (material.base_color, material.roughness) = ([1.0; 4], roughness);
        (material.maps.color, material.shading) = (Some(color.clone()), shading);
        material.chosen = true;
        material
    };
    let skin = |look| Shading::Skin(Box::new(look));

    let mut look = flesh(0.5, 1.0);
    let wrinkles = atlas.normals("macaque_wrinkles", 768, |spot| height(spot, relief::bunched));
    (look.wrinkles, look.wrinkle_map) = (1.6, Some(wrinkles));
    let mut face = material("skin", 1.0, skin(look));
    face.maps.metallic_roughness = Some(atlas.values("macaque_surface", 512, surface));
    face.maps.normal =
        Some(atlas.normals("macaque_normal", 1536, |spot| height(spot, relief::at_rest)));
    let mut eye = EyeLook::default();
    eye.iris = IRIS.to_radians().sin();
    vec![
        material("coat", 0.95, skin(flesh(0.0, 0.3))),
        face,
        material("mouth", 0.4, skin(flesh(0.0, 0.6))),
        material("eye", 0.1, Shading::Eye(eye)),
        material("gums", 0.3, skin(flesh(0.0, 1.0))),
        material("teeth", 0.3, Shading::Standard),
        material("tongue", 0.38, skin(flesh(0.0, 0.8))),
    ]
}
