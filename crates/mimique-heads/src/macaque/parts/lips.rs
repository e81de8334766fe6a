//! The lips, and the bag that lines the mouth.
//!
//! Each ring is the line of the lips widened by some distance. The rings run over the
//! outer skin, roll in to where the lips touch, and open out again inside the cheeks.

use std::f32::consts::FRAC_PI_2;

use glam::{Vec3, vec3};
use mimique_mesh::ramp;

use crate::color::srgb;
use crate::field::{cast, mix};
use crate::half::{Part, Ring, Vertex};
use crate::macaque::proportions::{LIP_THICKNESS, MOUTH, MOUTH_CORNER, head, muzzle};
use crate::macaque::skin::{MOUTH_PORT, Skin};

/// From outside in: millimetres from the line of the lips, and depth as a share of their thickness.
const LIP_RINGS: [[f32; 2]; 9] = [
    [2.8, 0.0],
    [1.6, 0.01],
    [0.6, 0.08],
    [0.004, 0.18],
    [0.3, 0.68],
    [1.6, 1.0],
    [4.5, 1.0],
    [8.0, 1.0],
    [11.5, 1.1],
];
const CONTACT_RING: usize = 3;
/// Rings between the last of those and the throat.
const BAG_RINGS: usize = 2;
/// Degrees round the muzzle for each millimetre along the lips.
const DEGREES_PER_MM: f32 = 2.1;

/// The height of the line of the lips, at some degrees round the muzzle.
fn line_height(degrees: f32) -> f32 {
    let along = (degrees / MOUTH_CORNER).min(1.0);
    MOUTH.y - 1.7 * ramp(0.1, 0.85, along) + 0.1 * ramp(0.5, 1.1, along)
}

/// The point `depth` inside `field`, at some degrees round the muzzle and a height.
pub fn round_muzzle(field: fn(Vec3) -> f32, degrees: f32, y: f32, depth: f32) -> Vec3 {
    let (x, z) = degrees.to_radians().sin_cos();
    cast(|point| field(point) + depth, MOUTH.with_y(y), vec3(x, 0.0, z))
}

/// The point of the sculpt on the line of the lips, from 0 at the middle to 1 at the corner.
pub fn line(along: f32) -> Vec3 {
    round_muzzle(head, along * MOUTH_CORNER, line_height(along * MOUTH_CORNER), 0.0)
}

/// How far a point of the sculpt lies above the line of the lips, or its continuation.
pub fn height_over_line(point: Vec3) -> f32 {
    let degrees = point.x.abs().atan2(point.z - MOUTH.z).to_degrees();
    let height = point.y - line_height(degrees);
    // Far from the lips, the angle round the muzzle means little.
    mix(height, point.y - MOUTH.y, ramp(4.0, 14.0, height.abs()))
}

fn lip_vertex(ring: usize, turn: f32) -> Vertex {
    let [distance, depth] = LIP_RINGS[ring];
    let (along, side) = (1.0 - (2.0 * turn - 1.0).abs(), (turn - 0.5).signum());
    let (beyond, rise) = (FRAC_PI_2 * ((along - 0.68) / 0.32).max(0.0).powf(1.5)).sin_cos();
    let eased = mix(along, (along * FRAC_PI_2).sin(), 0.75);
    let stretch = if ring > CONTACT_RING { 1.7 } else { 1.0 };
    let degrees = eased * MOUTH_CORNER + beyond * distance * stretch * DEGREES_PER_MM;
    let y = line_height(degrees) + side * rise * distance;
    let anchor = round_muzzle(head, degrees, y, 0.0);
    let under_skin = round_muzzle(head, degrees, y, depth * LIP_THICKNESS);
    let over_gums = round_muzzle(muzzle, degrees, y, depth * LIP_THICKNESS - 1.0);
    let inside = if ring > CONTACT_RING { ramp(0.0, 8.0, distance) } else { 0.0 };
    let at = under_skin.lerp(over_gums, inside * ramp(0.5, 1.0, along));
    let (part, color) = match ring.cmp(&CONTACT_RING) {
        std::cmp::Ordering::Less => (Part::Face, Vec3::ONE.lerp(srgb(0xd0bcbc), depth / 0.08)),
        std::cmp::Ordering::Equal => (Part::Face, srgb(0x686060)),
        std::cmp::Ordering::Greater => (Part::Lining, srgb(0x9c6464).lerp(srgb(0x7c3c40), inside)),
    };
    let follow = 1.0 - 0.6 * inside * ramp(2.0, 12.0, distance);
    Vertex { anchor, follow, ..Vertex::new(at, part).tinted(color) }
}

/// Adds the lips and lining, and returns the rings over the lips' edge. The middle one touches.
pub fn add(skin: &mut Skin) -> Vec<Ring> {
    let throat = MOUTH + vec3(0.0, -1.0, -24.0);
    let dark = srgb(0x2a0c10);
    let place = |ring: usize, turn: f32| {
        let last = ring.min(LIP_RINGS.len() - 1);
        let lip = lip_vertex(last, turn);
        let deep = (ring - last) as f32 / (BAG_RINGS + 1) as f32;
        let toward = (throat - lip.at) * vec3(deep * deep, deep * deep * deep - 0.2 * deep, deep);
        let follow = if ring == last { lip.follow } else { 0.0 };
        Vertex { at: lip.at + toward, follow, color: lip.color.lerp(dark, deep.sqrt()), ..lip }
    };
    let tip = Vertex { follow: 0.0, ..Vertex::new(throat, Part::Lining).tinted(dark) };
    let rings = skin.fill(&MOUTH_PORT, [3, LIP_RINGS.len() + BAG_RINGS], place, Some(tip));
    rings[CONTACT_RING - 2..=CONTACT_RING + 2].to_vec()
}
