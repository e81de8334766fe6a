//! The macaque's landmarks and the blobs that are sculpted round them.
//!
//! Lengths are millimetres and angles are degrees. Only the left (+X) half is
//! described. The mesh, its paint and its shapes all follow what is written here,
//! and the number and order of the vertices don't depend on it.

use glam::{Vec2, Vec3, vec2, vec3};

use crate::field::Blob::{self, Bow, Egg, Rod};
use crate::field::join;

/// The centre of the eyeball.
pub const EYE: Vec3 = vec3(15.3, 14.0, 39.8);
pub const EYE_RADIUS: f32 = 10.0;
/// From the eyeball to the outside of the lids.
pub const LID_THICKNESS: f32 = 1.4;
/// How far round the eyeball the inner and outer corners of the eye lie.
pub const EYE_CORNERS: [f32; 2] = [-47.0, 45.0];
/// How far round the eyeball the upper and lower lids stand open.
pub const LID_OPENING: [f32; 2] = [20.0, 26.0];
/// How far below the corners the lids meet.
pub const LID_SAG: f32 = 16.0;
/// Seen from the centre of the eyeball, from the line of sight.
pub const IRIS: f32 = 35.0;
pub const PUPIL: f32 = 12.5;

/// The core of the brow ridge at its inner end, over the eye and at the temple.
pub const BROW: [Vec3; 3] = [vec3(2.0, 22.6, 51.6), vec3(18.0, 23.6, 50.6), vec3(29.5, 16.5, 38.5)];
pub const NOSE_TIP: Vec3 = vec3(0.0, -16.0, 78.0);
/// The middle of the nostril, seen from the front.
pub const NOSTRIL: Vec2 = vec2(5.15, -17.5);
/// Half its length and half its width.
pub const NOSTRIL_SIZE: Vec2 = vec2(3.8, 1.1);
pub const NOSTRIL_SLANT: f32 = 33.0;

/// A point on the upright axis that the lips and teeth curve round, level with the lips.
pub const MOUTH: Vec3 = vec3(0.0, -34.0, 44.5);
/// How far round that axis the corner of the mouth lies.
pub const MOUTH_CORNER: f32 = 56.0;
pub const LIP_THICKNESS: f32 = 3.4;
pub const JAW_HINGE: Vec3 = vec3(0.0, -4.0, -4.0);
pub const CHEEKBONE: Vec3 = vec3(24.0, 0.0, 29.0);

/// The middle of the root of the ear.
pub const EAR: Vec3 = vec3(43.0, 10.0, -5.0);
/// How far the ear stands out from the skull.
pub const EAR_FLARE: f32 = 41.0;
/// The rim of the ear, backwards and upwards from its root: back, tip, front, lobe.
pub const EAR_OUTLINE: [Vec2; 12] = [
    vec2(25.5, 3.5),
    vec2(25.0, 12.0),
    vec2(21.0, 21.5),
    vec2(12.5, 20.5),
    vec2(5.0, 16.5),
    vec2(0.5, 9.0),
    vec2(-1.0, 1.0),
    vec2(-0.5, -7.0),
    vec2(3.0, -13.5),
    vec2(9.5, -14.5),
    vec2(16.5, -11.0),
    vec2(22.5, -4.5),
];
/// The middle of the cut through the neck.
pub const NECK_BASE: Vec3 = vec3(0.0, -80.0, -19.0);

/// A blob, and the width of its fillet. A width below zero carves it out.
type Stroke = (Blob, f32);

const SKULL: [Stroke; 6] = [
    // The braincase, and the mass behind the eyes.
    (Egg(vec3(0.0, 14.5, 0.0), vec3(42.0, 32.0, 49.0)), 1.0),
    (Egg(vec3(0.0, 9.0, 21.0), vec3(37.0, 27.0, 25.0)), 12.0),
    // The neck, and the slope to the shoulders.
    (Rod(vec3(0.0, -8.0, -13.0), 31.0, vec3(0.0, -130.0, -24.0), 38.0), 20.0),
    (Egg(vec3(0.0, -100.0, -21.0), vec3(56.0, 66.0, 33.0)), 22.0),
    // The jowl, and the chewing muscle under the ruff.
    (Egg(vec3(0.0, -24.0, 15.0), vec3(30.0, 28.0, 36.0)), 18.0),
    (Egg(vec3(24.0, -10.0, 14.0), vec3(18.0, 29.0, 23.0)), 12.0),
];

const FACE: [Stroke; 8] = [
    // The forehead, the flesh round the orbit, and the cheekbone.
    (Egg(vec3(0.0, 24.5, 24.0), vec3(28.0, 15.5, 27.0)), 10.0),
    (Egg(vec3(16.0, 10.0, 35.0), vec3(17.5, 19.0, 14.5)), 10.0),
    (Rod(vec3(16.0, -3.0, 39.0), 8.0, vec3(29.0, 0.0, 27.0), 9.0), 12.0),
    // The snout, and the flesh beside it.
    (Rod(vec3(0.0, 0.0, 42.0), 9.0, vec3(0.0, -23.0, 59.5), 13.0), 14.0),
    (Rod(vec3(9.0, -9.0, 46.0), 7.0, vec3(9.0, -27.0, 61.0), 7.5), 11.0),
    // The brow ridge.
    (Bow(BROW, 5.2), 9.0),
    // The hollow under the cheekbone, and the orbit.
    (Egg(vec3(33.5, -15.0, 58.0), vec3(9.0, 10.0, 11.0)), -12.0),
    (Egg(vec3(14.4, 12.4, 53.8), vec3(11.5, 7.0, 9.5)), -6.0),
];

const NOSE: [Stroke; 4] = [
    // The bridge, in two slopes.
    (Rod(vec3(0.0, 19.0, 49.5), 3.0, vec3(0.0, 6.0, 50.5), 2.8), 7.0),
    (Rod(vec3(0.0, 5.0, 50.0), 2.8, vec3(0.0, -16.0, 71.5), 4.6), 9.0),
    // The wing, and the septum.
    (Egg(vec3(5.0, -16.2, 71.6), vec3(5.4, 4.2, 5.6)), 3.0),
    (Rod(vec3(0.0, -17.5, 75.5), 2.2, vec3(0.0, -22.0, 76.5), 1.5), 4.0),
];

fn sculpt(shape: f32, strokes: &[Stroke], point: Vec3) -> f32 {
    strokes.iter().fold(shape, |shape, &(blob, blend)| {
        let sign = blend.signum();
        sign * join(sign * shape, blob.distance(point), blend.abs())
    })
}

/// The upper and lower jaws alone, which the teeth and the lining of the mouth follow.
pub fn muzzle(point: Vec3) -> f32 {
    let upper = Egg(MOUTH + vec3(0.0, 5.0, 4.0), vec3(22.5, 17.0, 31.2));
    let lower = Egg(MOUTH + vec3(0.0, -6.0, -1.0), vec3(19.5, 14.0, 29.6));
    join(upper.distance(point), lower.distance(point), 6.0)
}

/// The whole head but for its ears and fine relief.
pub fn head(point: Vec3) -> f32 {
    // Rounding the fold at the midline keeps blobs that cross it from meeting in a crease.
    let point = point.with_x((point.x * point.x + 1.0).sqrt());
    let mut shape = sculpt(1e3, &SKULL, point);
    if point.z < 5.0 {
        return shape;
    }
    shape = sculpt(join(shape, muzzle(point), 16.0), &FACE, point);
    shape = sculpt(shape, &NOSE, point);
    join(shape, point.distance(EYE) - EYE_RADIUS - LID_THICKNESS, 3.5)
}
