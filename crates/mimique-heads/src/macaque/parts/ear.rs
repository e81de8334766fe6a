//! The ear: rings that rise from the skull to the rim, then fall into the bowl.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};
use mimique_mesh::ramp;

use crate::color::srgb;
use crate::field::{bump, cast, closed_curve, mix};
use crate::half::{Part, Vertex};
use crate::macaque::proportions::{EAR, EAR_FLARE, EAR_OUTLINE, head};
use crate::macaque::skin::{EAR_PORT, Skin};

/// The canal, in the plane of the outline.
const CANAL: Vec2 = vec2(5.5, -2.0);
/// From the rim in: share of the way from the canal to the outline, then heights at the top,
/// where the rim rolls over, and at the back, where it is flat and thin.
const FOLDS: [[f32; 3]; 11] = [
    [0.97, -1.0, -0.7],
    [1.0, 0.3, 0.0],
    [0.965, 1.7, 0.55],
    [0.89, 1.7, 0.5],
    [0.85, 0.1, 0.2],
    [0.76, -0.1, 0.1],
    [0.66, 0.2, 0.9],
    [0.58, 0.7, 1.7],
    [0.5, 0.4, 1.2],
    [0.42, -1.2, -1.4],
    [0.25, -3.6, -3.8],
];

/// Lumps on those folds, as place, reach and height: the flap before the canal, its partner
/// below, the root of the rim, and the ridge that runs to the tip.
const LUMPS: [(Vec2, f32, f32); 4] = [
    (vec2(1.5, -2.5), 4.5, 2.6),
    (vec2(8.0, -8.5), 4.5, 1.8),
    (vec2(6.0, 4.5), 4.5, 1.6),
    (vec2(15.0, 12.5), 6.0, 0.9),
];

pub fn add(skin: &mut Skin) {
    let (out, back) = EAR_FLARE.to_radians().sin_cos();
    let (backward, facing) = (vec3(out, 0.0, -back), vec3(back, 0.0, out));
    let on_skull = |y: f32, z: f32| cast(head, vec3(0.0, EAR.y + y, EAR.z + z), Vec3::X);
    let origin = on_skull(0.0, 2.0) + Vec3::X;
    let shell = |flat: Vec2, height: f32| {
        // The far rim cups forwards.
        let height = height + 0.005 * flat.distance_squared(vec2(8.0, 2.0));
        origin + backward * flat.x + Vec3::Y * flat.y + facing * height
    };
    let fold = |index: usize, turn: f32| {
        let [share, top, back] = FOLDS[index];
        let height = mix(back, top, bump(turn - 0.33, 0.3));
        let flat = CANAL.lerp(closed_curve(&EAR_OUTLINE, turn), share);
        let lumps = LUMPS.map(|(place, reach, height)| height * bump(flat.distance(place), reach));
        let at = shell(flat, height + lumps.iter().sum::<f32>() * ramp(1.0, 0.85, share));
        let rim = ramp(0.5, 1.0, share) * ramp(-12.0, 12.0, flat.x + flat.y - 8.0);
        let tint = Vec3::ONE.lerp(srgb(0x9c9c98), rim) * mix(0.55, 1.0, ramp(0.2, 0.5, share));
        Vertex::new(at, Part::Ear).tinted(tint)
    };
    let place = |ring: usize, turn: f32| {
        let round = Vec2::from_angle(TAU * turn);
        let root = on_skull(
            13.5 * round.y,
            2.0 - mix(4.5, 10.0, ramp(-1.0, 1.0, round.x)) * round.x - 2.0,
        );
        // At the front the rim lies on the skull, and leaves no room for a back.
        let behind = ramp(-0.8, 0.3, round.x);
        let under_rim = fold(1, turn).at.lerp(root, 0.3).lerp(fold(0, turn).at, behind);
        let back = |at| Vertex { at, anchor: at, ..fold(0, turn) };
        match ring {
            0 => Vertex::new(root, Part::Coat),
            1 => back(root.lerp(under_rim, 0.5) - facing * behind),
            2 => back(under_rim),
            _ => fold(ring - 2, turn),
        }
    };
    let canal = Vertex::new(shell(CANAL, -5.5), Part::Ear).tinted(srgb(0x503838));
    skin.fill(&EAR_PORT, [1, FOLDS.len() + 2], place, Some(canal));
}
