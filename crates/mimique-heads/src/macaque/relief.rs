//! Relief too fine for the sculpt. Heights are millimetres.
//!
//! The broad folds move the vertices, and the creases and wrinkles go into the normal maps.

use glam::{Vec2, Vec3, vec2, vec3};
use mimique_mesh::ramp;
use rayon::prelude::*;

use super::coat::past_hairline;
use super::noise::{cloud, furrows, spots};
use super::parts::lips::height_over_line;
use super::proportions::{BROW, EYE, EYE_RADIUS, MOUTH, NOSE_TIP, head};
use crate::field::{bump, mix, patch, slope};
use crate::half::{Half, Part, Vertex};

/// A groove as seen from the front: its ends, its bow to the left, half its width, and its depth.
type Groove = (Vec2, Vec2, f32, f32, f32);

const FOLDS: [Groove; 6] = [
    // Under the lower lid, and from the inner corner of the eye across the cheek.
    (vec2(5.0, 10.0), vec2(28.0, 9.0), -5.0, 2.2, 0.5),
    (vec2(4.0, 8.0), vec2(25.0, -9.0), -2.5, 3.2, 0.8),
    // Round the wing of the nose, down the middle of the nose and lip, and between the brows.
    (vec2(4.0, -9.0), vec2(10.0, -22.0), 3.5, 2.6, 0.8),
    (vec2(0.0, -19.0), vec2(0.0, -31.0), 0.0, 2.2, 0.3),
    (vec2(0.0, 16.0), vec2(0.0, 34.0), 0.0, 4.0, 0.6),
    // Over the chin.
    (vec2(-16.0, -42.0), vec2(16.0, -42.0), 1.0, 3.5, 0.4),
];

const CREASES: [Groove; 14] = [
    // The fold of the upper lid, and the bags under the lower.
    (vec2(6.0, 15.0), vec2(26.5, 15.5), 5.6, 0.6, 0.25),
    (vec2(6.5, 10.5), vec2(26.5, 11.0), -4.0, 0.6, 0.2),
    (vec2(5.5, 9.5), vec2(28.0, 8.5), -4.6, 0.8, 0.28),
    (vec2(6.0, 7.0), vec2(28.5, 4.5), -4.2, 0.8, 0.22),
    // Slanting down the cheek.
    (vec2(4.0, 7.5), vec2(24.0, -5.0), -2.4, 0.9, 0.3),
    (vec2(4.5, 3.0), vec2(22.0, -11.0), -1.5, 0.9, 0.24),
    (vec2(6.0, -3.0), vec2(20.0, -18.0), 0.8, 0.9, 0.16),
    // From the outer corner of the eye.
    (vec2(24.5, 14.0), vec2(32.0, 12.0), 0.5, 0.6, 0.2),
    (vec2(24.5, 12.5), vec2(31.0, 7.0), 0.5, 0.6, 0.15),
    // The nose, and the groove beneath it.
    (vec2(5.0, -11.5), vec2(9.5, -20.0), 2.6, 1.0, 0.26),
    (vec2(0.0, -13.0), vec2(0.0, -33.0), 0.0, 0.8, 0.22),
    (vec2(2.4, -20.0), vec2(-0.3, -24.0), -0.3, 0.7, 0.3),
    // Frown lines.
    (vec2(2.5, 14.0), vec2(3.5, 28.0), 0.8, 0.8, 0.2),
    (vec2(3.5, 17.0), vec2(12.0, 23.5), 1.5, 0.7, 0.16),
];

/// How deep the `grooves` of the left half cut at a point.
fn depth(grooves: &[Groove], point: Vec2) -> f32 {
    let cut = |&(from, to, bow, width, depth): &Groove| {
        let (chord, arm) = (to - from, point - from);
        let along = arm.dot(chord) / chord.length_squared();
        if !(0.0..1.0).contains(&along) {
            return 0.0;
        }
        let middle = 4.0 * along * (1.0 - along);
        depth * middle * bump(chord.perp_dot(arm) / chord.length() - bow * middle, width)
    };
    grooves.iter().map(cut).sum()
}

/// Presses the folds into the outer skin, and parts the bare face from the coat.
pub fn emboss(half: &mut Half) {
    // Rings that a feature placed stay exactly where it put them.
    let free = |vertex: &&mut Vertex| vertex.part == Part::Coat;
    half.vertices.par_iter_mut().filter(free).for_each(|vertex| {
        let point = vertex.anchor;
        if past_hairline(point) < 5.0 {
            let normal = slope(head, point).1 * vec3(f32::from(point.x != 0.0), 1.0, 1.0);
            let off_eye = ramp(1.6, 3.5, point.distance(EYE) - EYE_RADIUS);
            vertex.at -= normal * depth(&FOLDS, point.truncate()) * off_eye;
            vertex.part = Part::Face;
        }
    });
}

/// How deep the creases of the face at rest are. The two sides differ.
pub fn creases(point: Vec3) -> f32 {
    let left = point.with_x(point.x.abs());
    let wander = 0.4 * cloud(point * 0.3) + 0.12 * cloud(point * 1.1);
    let strength = 1.0 + 0.6 * cloud(point * 0.22 + 9.0);
    let mut cut = depth(&CREASES, left.truncate() + vec2(0.3, 1.0) * wander);

    let orbit = (left - EYE).truncate() * vec2(0.8, 1.0);
    let round_eye = ramp(21.0, 9.0, orbit.length()) * ramp(4.0, 7.0, orbit.length());
    if round_eye > 0.0 {
        let rings = (orbit.normalize() * 2.2 + point.x.signum()).extend(orbit.length() * 0.9);
        cut += 0.15 * round_eye * furrows(rings + wander);
    }
    let bridge = patch(left, NOSE_TIP.lerp(BROW[0].with_x(0.0), 0.5), vec3(11.0, 26.0, 30.0));
    if bridge > 0.0 {
        cut += 0.16 * bridge * furrows(vec3(0.13 * point.x, 0.8 * (point.y + 0.4 * left.x), 0.5));
    }
    if point.y < MOUTH.y + 14.0 {
        let lips =
            bump(height_over_line(left) - 1.0, 11.0) * ramp(MOUTH.z, MOUTH.z + 16.0, point.z);
        cut += 0.19 * lips * furrows(point * vec3(0.6, 0.07, 0.5) + 0.4 * wander);
    }
    cut * strength
}

/// From 0 to 1 in the pits that the hairs of the muzzle grow from.
pub fn follicles(point: Vec3) -> f32 {
    let on_muzzle = ramp(NOSE_TIP.y + 4.0, NOSE_TIP.y - 8.0, point.y);
    on_muzzle * spots(point * 0.9, 0.8, 0.3)
}

/// The grain of bare skin.
pub fn grain(point: Vec3) -> f32 {
    let slanted = vec3(point.x + point.y, point.y - point.z, point.z - point.x);
    0.14 * cloud(slanted * 0.35) - 0.06 * furrows(slanted * 0.8) + 0.03 * cloud(point * 2.6)
}

/// The height of the face at rest.
pub fn at_rest(point: Vec3) -> f32 {
    // The lids stretch as they shut, and would stretch the grain with them.
    let off_lids = ramp(1.2, 3.5, point.with_x(point.x.abs()).distance(EYE) - EYE_RADIUS);
    grain(point) * off_lids - creases(point) - 0.05 * follicles(point)
}

/// The height of the face where it is bunched up.
pub fn bunched(point: Vec3) -> f32 {
    let left = point.with_x(point.x.abs());
    let wander = 0.5 * cloud(point * 0.2);
    let ridges = |across: f32, spacing: f32| (across / spacing + wander).sin().abs() - 0.64;
    let brow = ramp(EYE.y + 6.0, EYE.y + 11.0, point.y);
    let snout =
        ramp(EYE.y - 2.0, EYE.y - 10.0, point.y) * ramp(MOUTH.y + 6.0, MOUTH.y + 16.0, point.y);
    let cheek = ramp(14.0, 20.0, left.x) * ramp(EYE.y - 18.0, EYE.y - 28.0, point.y);
    let lips = bump(point.y - MOUTH.y, 12.0);
    let inner = 0.4 * brow * ridges(point.y, 0.9)
        + 0.5 * snout * ridges(point.y + 0.7 * left.x, 1.2)
        + 0.25 * lips * ridges(left.x - 0.6 * point.z, 0.9);
    let round_corner = left.distance(MOUTH + vec3(14.0, 0.0, 24.0));
    at_rest(point) + mix(inner, 0.55 * ridges(round_corner, 1.3), cheek)
}
