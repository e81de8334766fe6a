//! The coat, the down on the bare skin, and the whiskers.

use std::sync::Arc;

use glam::{Vec3, vec3};
use mimique_core::Result;
use mimique_groom::{GrowOptions, grow};
use mimique_mesh::{Texture, ramp};
use mimique_rig::Groom;

use super::coat;
use super::noise::cloud;
use super::paint::Atlas;
use super::parts::lips::height_over_line;
use super::proportions::{BROW, EAR, EYE, EYE_RADIUS, MOUTH, NECK_BASE, NOSE_TIP};
use crate::color::srgb;
use crate::field::{bump, mix, patch};
use crate::half::{METERS_PER_MM, Part, Vertex, Whole};

/// A value for each vertex, from its place.
fn each<T>(whole: &Whole, value: impl Fn(Vec3) -> T) -> Vec<T> {
    whole.vertices.iter().map(|vertex| value(vertex.at)).collect()
}

/// The growth at each vertex, from the left half's on the skin of the head, and on the ears.
fn growth(whole: &Whole, on_skin: impl Fn(Vec3) -> f32, on_ears: fn(Vec3) -> f32) -> Vec<f32> {
    let at = |vertex: &Vertex| match vertex.part {
        Part::Coat | Part::Face if vertex.at.y > NECK_BASE.y - 0.5 => {
            on_skin(vertex.at.with_x(vertex.at.x.abs())).clamp(0.0, 1.0)
        }
        Part::Ear => on_ears(vertex.at.with_x(vertex.at.x.abs())),
        _ => 0.0,
    };
    whole.vertices.iter().map(at).collect()
}

fn coat(whole: &Whole, atlas: &Arc<Atlas>, colors: &Texture) -> Result<Groom> {
    // Short hair must be denser to cover the skin, and the back of the head is seldom seen.
    let density = |point: Vec3| {
        let past = coat::past_hairline(point);
        ramp(-4.0, 0.0, past)
            * hairy(point)
            * mix(1.0, 0.5, ramp(5.0, 22.0, past))
            * mix(1.0, 0.55, ramp(10.0, -25.0, point.z))
    };
    let mut options = GrowOptions::default();
    (options.guides, options.points, options.seed) = (2200, 5, 1);
    options.length = each(whole, |point| coat::length(point) * METERS_PER_MM).into();
    options.lift = each(whole, coat::lift).into();
    options.comb = each(whole, coat::lie).into();
    (options.bend, options.scatter) = (0.6.into(), 0.14);
    let mut groom = grow(&whole.mesh, &growth(whole, density, |_| 0.0), &options)?;
    groom.strands = 41_740;
    groom.physics.stiffness = 0.45;
    let style = &mut groom.style;
    (style.root_width, style.tip_width) = (0.16 * METERS_PER_MM, 0.03 * METERS_PER_MM);
    (style.root_color, style.tip_color) = ([0.6, 0.6, 0.62], [1.0, 1.0, 1.0]);
    (style.color_variation, style.banding, style.length_variation) = (0.42, 0.5, 0.4);
    (style.clumping, style.clump_size, style.frizz) = (0.3, 5.0 * METERS_PER_MM, 0.04);
    (style.roughness, style.specular) = (0.55, 0.4);
    style.color_map = Some(colors.clone());
    style.density_map =
        Some(atlas.values("macaque_fur_density", 512, |spot| Vec3::splat(coat::cover(spot.at))));
    style.length_map =
        Some(atlas.values("macaque_fur_length", 256, |spot| {
            Vec3::splat(0.9 + 0.1 * cloud(spot.at * 0.2))
        }));
    Ok(groom)
}

/// From 0 to 1 where the face may have hair: off the lids, the nose and the edges of the lips.
fn hairy(point: Vec3) -> f32 {
    let nose = patch(point, NOSE_TIP + vec3(0.0, -1.0, -2.0), vec3(16.0, 11.0, 16.0));
    let past_corner = ramp(MOUTH.z + 10.0, MOUTH.z + 7.0, point.z);
    let lips = ramp(1.2, 3.5, height_over_line(point).abs()).max(past_corner);
    lips * ramp(0.3, 0.05, nose) * ramp(3.0, 7.0, point.distance(EYE) - EYE_RADIUS)
}

/// Hair on the face lies away from the bridge of the nose.
fn on_face(whole: &Whole, guides: usize, seed: u64) -> GrowOptions {
    let mut options = GrowOptions::default();
    (options.guides, options.points, options.seed) = (guides, 4, seed);
    options.comb = each(whole, |point| (point - vec3(0.0, 8.0, 60.0)) * vec3(1.5, 1.0, 0.4)).into();
    options
}

fn down(whole: &Whole, colors: &Texture) -> Result<Groom> {
    let density = |point: Vec3| {
        let past = coat::past_hairline(point);
        let muzzle = ramp(NOSE_TIP.y + 4.0, NOSE_TIP.y - 10.0, point.y);
        (0.2 + 0.55 * muzzle + 0.8 * ramp(-7.0, 0.0, past)) * ramp(4.0, 0.0, past) * hairy(point)
    };
    let length = |point: Vec3| {
        let chin = ramp(MOUTH.y - 2.0, MOUTH.y - 14.0, point.y);
        (1.9 + 2.0 * ramp(-7.0, 1.0, coat::past_hairline(point))
            + 2.0 * chin
            + 1.5 * ramp(20.0, 10.0, point.z))
            * METERS_PER_MM
    };
    let on_ears = |point: Vec3| mix(0.45, 0.1, ramp(6.0, 20.0, point.distance(EAR)));
    let mut options = on_face(whole, 800, 2);
    (options.length, options.lift) = (each(whole, length).into(), 0.3.into());
    let mut groom = grow(&whole.mesh, &growth(whole, density, on_ears), &options)?;
    (groom.name, groom.strands, groom.physics.stiffness) = ("down".into(), 8_000, 0.9);
    let style = &mut groom.style;
    (style.root_width, style.tip_width) = (0.07 * METERS_PER_MM, 0.025 * METERS_PER_MM);
    (style.root_color, style.tip_color) = ([0.8; 3], [1.0; 3]);
    style.color_map = Some(colors.clone());
    (style.clumping, style.frizz, style.length_variation) = (0.0, 0.15, 0.5);
    (style.roughness, style.specular) = (0.55, 0.4);
    Ok(groom)
}

fn whiskers(whole: &Whole) -> Result<Groom> {
    let density = |point: Vec3| {
        let brow =
            patch(point, BROW[0].lerp(BROW[1], 0.6) + vec3(0.0, 3.2, 4.0), vec3(22.0, 4.0, 14.0));
        let lip = patch(point, MOUTH + vec3(14.0, 8.0, 24.0), vec3(12.0, 8.0, 18.0));
        let chin =
            bump(point.y - MOUTH.y + 9.0, 6.0) * ramp(MOUTH.z + 12.0, MOUTH.z + 22.0, point.z);
        (brow + 0.09 * lip + 0.04 * chin) * hairy(point)
    };
    let mut options = on_face(whole, 260, 3);
    let length = |point: Vec3| mix(7.0, 11.0, ramp(0.0, 20.0, point.y)) * METERS_PER_MM;
    options.length = each(whole, length).into();
    (options.lift, options.bend, options.scatter) = (0.55.into(), 0.5.into(), 0.45);
    let mut groom = grow(&whole.mesh, &growth(whole, density, |_| 0.0), &options)?;
    (groom.name, groom.strands, groom.physics.stiffness) = ("whiskers".into(), 260, 0.8);
    let style = &mut groom.style;
    (style.root_width, style.tip_width) = (0.17 * METERS_PER_MM, 0.03 * METERS_PER_MM);
    (style.root_color, style.tip_color) = (srgb(0x201814).into(), srgb(0x3c322a).into());
    (style.clumping, style.frizz, style.length_variation) = (0.0, 0.12, 0.6);
    (style.roughness, style.specular) = (0.5, 0.4);
    Ok(groom)
}

/// The grooms, of 50,000 strands in all.
pub fn all(whole: &Whole, atlas: &Arc<Atlas>) -> Result<Vec<Groom>> {
    let colors = atlas.colors("macaque_fur_color", 512, |spot| coat::color(spot.at));
    let (coat, (down, whiskers)) =
        rayon::join(|| coat(whole, atlas, &colors), || (down(whole, &colors), whiskers(whole)));
    Ok(vec![coat?, down?, whiskers?])
}
