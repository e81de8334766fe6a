//! The eyelids and the eyeball.
//!
//! The lids lie on spheres round the eyeball and hinge on its X axis, so turning
//! them never changes their distance from it.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3, vec2, vec3};
use mimique_mesh::ramp;

use crate::field::mix;
use crate::half::{Half, Part, Ring, Vertex};
use crate::macaque::proportions::{
    EYE, EYE_CORNERS, EYE_RADIUS, IRIS, LID_OPENING, LID_SAG, LID_THICKNESS, PUPIL, head,
};
use crate::macaque::skin::{EYE_PORT, Skin};

/// From outside in: degrees back from the lid's edge, height over the eyeball as a share
/// of the lid's thickness, share of the edge's motion, brightness, and the millimetres
/// by which it may rise to meet the sculpt.
const LID_RINGS: [[f32; 5]; 6] = [
    [13.0, 1.05, 0.62, 1.0, 0.9],
    [7.0, 1.05, 0.84, 0.95, 0.45],
    [2.5, 1.0, 0.97, 0.4, 0.15],
    [0.0, 0.7, 1.0, 0.07, 0.0],
    [0.3, 0.3, 1.0, 0.06, 0.0],
    [7.0, 0.3, 0.9, 0.05, 0.0],
];
/// The rings over the lid's edge. The middle one meets the other lid.
const EDGE_RINGS: std::ops::Range<usize> = 2..5;

/// Degrees from the level of the corners up to the lid's edge, at an angle round the eye.
pub fn opening(angle: f32) -> f32 {
    LID_OPENING[usize::from(angle.sin() < 0.0)] * angle.sin()
}

/// Degrees up that the lid's edge turns to meet the other.
///
/// The line where they meet is level at the corners, or the skin there would fold.
pub fn closing(angle: f32) -> f32 {
    -LID_SAG * angle.sin().abs().powf(2.2) - opening(angle)
}

/// Degrees along the hinge and about it, `back` degrees behind the lid's edge.
fn on_lid(angle: f32, back: f32) -> Vec2 {
    let (rise, outward) = angle.sin_cos();
    // A little of a diamond in the ellipse gives the eye corners that can fold shut.
    let across = mix(outward, outward.asin() / FRAC_PI_2, 0.2);
    let along = mix(EYE_CORNERS[0], EYE_CORNERS[1], 0.5 + 0.5 * across) + 0.7 * back * outward;
    // The eye slants, and its inner corner droops towards the nose.
    let slant = 0.02 * along - 7.0 * ramp(-20.0, -65.0, along);
    vec2(along, opening(angle) + back * rise.abs().powf(0.7).copysign(rise) + slant)
}

/// Adds the lids, and returns the rings over their edge.
pub fn add_lids(skin: &mut Skin) -> Vec<Ring> {
    let place = |ring: usize, turn: f32| {
        let [back, height, lid, brightness, rise] = LID_RINGS[ring];
        let lid_angle = TAU * turn;
        let degrees = on_lid(lid_angle, back);
        let [(x, round), (y, z)] = degrees.to_array().map(|angle| angle.to_radians().sin_cos());
        let direction = vec3(x, round * y, round * z);
        let on_sphere = EYE + direction * (EYE_RADIUS + height * LID_THICKNESS);
        let at = on_sphere + direction * (-head(on_sphere)).clamp(0.0, rise);
        Vertex { lid, lid_angle, ..Vertex::new(at, Part::Face).tinted(Vec3::splat(brightness)) }
    };
    skin.fill(&EYE_PORT, [5, LID_RINGS.len()], place, None)[EDGE_RINGS].to_vec()
}

/// Adds a true sphere, with rings at the edges of the iris and pupil.
pub fn add_eyeball(half: &mut Half) {
    const SIDES: usize = 24;
    let degrees = [165.0, 130.0, 100.0, 78.0, 62.0, IRIS + 12.0, IRIS + 4.0, IRIS];
    let in_iris = [0.25, 0.5, 0.75, 1.0, 1.3].map(|share| mix(IRIS, PUPIL, share));
    let bands: Vec<_> = degrees.into_iter().chain(in_iris).map(|at| (at, Vec3::ONE)).collect();
    half.add_globe(EYE, SIDES, &bands, |_| EYE_RADIUS);
}
