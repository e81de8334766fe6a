//! Where the coat grows, and its colour, length and lie at each point of the skin.

use glam::{Vec2, Vec3, vec2, vec3};
use mimique_mesh::ramp;

use super::noise::cloud;
use super::proportions::{BROW, EAR, MOUTH};
use crate::color::{srgb, wash};
use crate::field::{bump, join, mix, patch};

/// Ellipses, as centre and radii, that cover the bare face as seen from the front.
const BARE_FACE: [(Vec2, Vec2); 3] = [
    (vec2(12.5, 14.0), vec2(18.5, 11.8)),
    (vec2(3.0, -2.5), vec2(22.5, 27.0)),
    (vec2(0.0, -28.0), vec2(25.0, 20.0)),
];

/// Roughly how many millimetres a point lies into the coat. It is negative on the bare face.
pub fn past_hairline(point: Vec3) -> f32 {
    let front = vec2(point.x.abs(), point.y);
    let from_front = BARE_FACE.iter().fold(1e3, |so_far, &(center, radii)| {
        join(so_far, (((front - center) / radii).length() - 1.0) * radii.min_element(), 8.0)
    });
    let behind = mix(44.0, 35.0, ramp(-26.0, 0.0, point.y)) - point.z;
    vec2(from_front, behind).max(Vec2::ZERO).length() + from_front.max(behind).min(0.0)
}

/// From 0 on the bare face to 1 in the full coat, along a ragged line.
pub fn cover(point: Vec3) -> f32 {
    ramp(-3.5, 2.5, past_hairline(point) + 1.4 * cloud(point * 0.35))
}

/// From 0 to 1 on the cheek, where the hair is long and stands out.
fn ruff(point: Vec3) -> f32 {
    patch(point.with_x(point.x.abs()), vec3(38.0, -16.0, 20.0), vec3(36.0, 52.0, 40.0))
}

fn near_ear(point: Vec3) -> f32 {
    patch(point.with_x(point.x.abs()), EAR + vec3(0.0, 3.0, 6.0), vec3(30.0, 30.0, 26.0))
}

/// The colour of the hair.
pub fn color(point: Vec3) -> Vec3 {
    let (left, past) = (point.with_x(point.x.abs()), past_hairline(point));
    let crown = ramp(20.0, 44.0, point.y);
    let nape = ramp(0.0, -40.0, point.z);
    let cheek = ramp(30.0, 6.0, past) * ramp(26.0, -14.0, point.y);
    let throat = ramp(-26.0, -50.0, point.y) * ramp(-8.0, 24.0, point.z - 0.3 * left.x);
    let over_brow = bump(past - 6.0, 8.0) * ramp(BROW[2].y - 8.0, BROW[2].y + 4.0, point.y);
    let brow = bump(past - 0.0, 4.0) * ramp(BROW[2].y - 4.0, BROW[2].y + 2.0, point.y);
    // A dark streak runs from the corner of the eye towards the ear.
    let streak = patch(left, vec3(38.0, 8.0, 22.0), vec3(16.0, 10.0, 18.0));
    // Dark tips edge the ruff, where it meets the hair from the ear.
    let crest = bump(past - 22.0, 10.0) * ramp(20.0, 0.0, point.y) * ramp(-48.0, -24.0, point.y);
    let parting = bump(point.x, 16.0) * ramp(24.0, 36.0, point.y);
    let washes = [
        (0x80664a, 0.9 * crown),
        (0x785e44, 0.7 * nape),
        (0xc4bcae, 0.85 * cheek),
        (0xccc4b6, 0.9 * throat),
        (0x94897a, 0.6 * over_brow),
        (0x3c322c, 0.5 * brow),
        (0x4c443e, 0.65 * streak),
        (0x4c4440, 0.6 * crest),
        (0x584a3c, 0.35 * parting),
    ];
    wash(srgb(0x7c6c58), &washes) * (1.0 + 0.16 * cloud(point * 0.11) + 0.16 * cloud(point * 0.3))
}

/// The length of the hair, in millimetres.
pub fn length(point: Vec3) -> f32 {
    let full = mix(18.0, 24.0, ramp(10.0, -50.0, point.y)) + 4.0 * ruff(point);
    let chin = patch(point, MOUTH + vec3(0.0, -18.0, 14.0), vec3(40.0, 30.0, 46.0));
    let full = full * (1.0 - 0.25 * near_ear(point)) * (1.0 - 0.5 * chin);
    mix(6.5, full, ramp(-2.0, 19.0, past_hairline(point)))
}

/// How the hair leaves the skin, from 0 (flat) to 1 (upright).
pub fn lift(point: Vec3) -> f32 {
    let forehead = patch(point, BROW[1].with_x(0.0), vec3(50.0, 30.0, 34.0));
    0.44 + 0.12 * ruff(point) + 0.08 * forehead + 0.1 * cloud(point * 0.12 + 5.0)
}

/// The way that the hair lies: away from the nose, and then down the neck.
pub fn lie(point: Vec3) -> Vec3 {
    let away = (point - vec3(0.0, 2.0, 80.0)).normalize_or(Vec3::Y);
    let fall = 0.25 * ramp(30.0, 0.0, point.y)
        + 3.0 * ramp(-30.0, -80.0, point.y)
        + 1.0 * ramp(-15.0, -45.0, point.z);
    let sway = vec3(cloud(point * 0.09), cloud(point * 0.09 + 17.0), 0.0);
    // On the brow and temple it sweeps back more than up.
    let temple = patch(point.with_x(point.x.abs()), vec3(34.0, 18.0, 30.0), vec3(30.0, 26.0, 40.0));
    away - Vec3::Y * (fall + 0.1 * temple) + 0.26 * sway
}
