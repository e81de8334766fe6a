//! The nostril: a slanted teardrop sunk into the end of the nose.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};

use crate::field::cast;
use crate::half::{Part, Vertex};
use crate::macaque::proportions::{MOUTH, NOSTRIL, NOSTRIL_SIZE, NOSTRIL_SLANT, head};
use crate::macaque::skin::{NOSTRIL_PORT, Skin};

/// From outside in: millimetres wider than the opening, depth, and brightness.
const RINGS: [[f32; 3]; 4] =
    [[0.6, 0.0, 0.9], [0.0, 0.4, 0.5], [-0.4, 1.6, 0.1], [-0.7, 3.2, 0.03]];

pub fn add(skin: &mut Skin) {
    let sunk = |offset: Vec2, depth: f32, brightness: f32| {
        let anchor = cast(head, (NOSTRIL + offset).extend(MOUTH.z), Vec3::Z);
        let at = anchor - vec3(0.1, 0.0, 1.0) * depth;
        Vertex { anchor, ..Vertex::new(at, Part::Face).tinted(Vec3::splat(brightness)) }
    };
    let place = |ring: usize, turn: f32| {
        let [wider, depth, brightness] = RINGS[ring];
        let slant = NOSTRIL_SLANT.to_radians();
        let round = Vec2::from_angle(TAU * turn - slant);
        let offset = round * (NOSTRIL_SIZE + wider) * vec2(1.0, 1.0 + 0.35 * round.x);
        // Its tail curls down towards the lip.
        let offset = offset + Vec2::Y * (0.4 - 0.05 * offset.x * offset.x);
        sunk(Vec2::from_angle(slant).rotate(offset), depth, brightness)
    };
    skin.fill(&NOSTRIL_PORT, [2, RINGS.len()], place, Some(sunk(vec2(-0.2, 0.3), 4.0, 0.02)));
}
