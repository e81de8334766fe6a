//! A plain adult face, for rigs that look nothing like their performer.
//!
//! A muzzle can't be aligned with a person's markers. So they are aligned with this
//! face instead, and carried to the rig by a warp that matches eyes, lips and chin.

use glam::{Vec2, Vec3};
use mimique_mesh::vertex_normals;

use super::chart::angles;
use super::face::{EYE_DISTANCE, Face, Features, MOUTH, MOUTH_WIDTH, Outline};
use crate::dense::solve_positive;

/// Level half-ovals from the chin up: height, depth at the front, and half the width.
const LEVELS: [[f32; 3]; 13] = [
    [-122.0, -30.0, 20.0],
    [-116.0, 0.0, 30.0],
    [-105.0, 15.0, 42.0],
    [-88.0, 15.0, 56.0],
    [-68.0, 17.0, 64.0],
    [-50.0, 16.0, 69.0],
    [-25.0, 11.0, 73.0],
    [0.0, 8.0, 75.0],
    [20.0, 13.0, 76.0],
    [50.0, 8.0, 75.0],
    [75.0, -4.0, 69.0],
    [95.0, -25.0, 56.0],
    [110.0, -60.0, 30.0],
];
/// The depth at which the head is widest.
const WIDEST: f32 = -75.0;
/// Mirrored swellings: X, Y, their two radii, and height.
const SWELLINGS: [[f32; 5]; 7] = [
    [0.0, -32.0, 11.0, 13.0, 22.0], // The tip of the nose.
    [0.0, -11.0, 8.0, 14.0, 9.0],   // Its bridge.
    [15.0, -37.0, 6.0, 6.0, 7.0],   // Its wings.
    [19.0, -1.0, 10.0, 12.0, -7.0], // The hollow beside it.
    [0.0, -61.0, 20.0, 5.0, 6.0],   // The upper lip.
    [0.0, -76.0, 18.0, 5.0, 5.0],   // The lower lip.
    [48.0, -28.0, 16.0, 20.0, 3.0], // The cheek.
];

fn point_at(y: f32, turn: f32) -> Vec3 {
    let above = LEVELS.partition_point(|level| level[0] < y).clamp(1, LEVELS.len() - 1);
    let [low, high] = [LEVELS[above - 1], LEVELS[above]].map(Vec3::from);
    let [_, front, half_width] = low.lerp(high, (y - low.x) / (high.x - low.x)).to_array();
    let x = half_width * turn.sin();
    let swell = |&[at_x, at_y, wide, tall, height]: &[f32; 5]| {
        height * (-Vec2::new((x.abs() - at_x) / wide, (y - at_y) / tall).length_squared()).exp()
    };
    let forward = turn.cos().signum() * turn.cos().abs().powf(0.85);
    Vec3::new(x, y, WIDEST + (front - WIDEST) * forward + SWELLINGS.iter().map(swell).sum::<f32>())
}

pub(super) fn face() -> Option<Face> {
    const SIDE: u32 = 81;
    let (bottom, top) = (LEVELS[0][0], LEVELS[LEVELS.len() - 1][0]);
    let share = |index: u32| index as f32 / (SIDE - 1) as f32;
    let vertex =
        |i: u32| point_at(bottom + (top - bottom) * share(i / SIDE), 3.8 * (share(i % SIDE) - 0.5));
    let points: Vec<_> = (0..SIDE * SIDE).map(vertex).collect();
    let cells = (0..SIDE * (SIDE - 1)).filter(|i| i % SIDE != SIDE - 1);
    let skin: Vec<_> =
        cells.flat_map(|i| [[i, i + 1, i + SIDE], [i + 1, i + SIDE + 1, i + SIDE]]).collect();
    let eye = |side: f32| {
        Some(Outline::almond(
            Vec3::new(side * EYE_DISTANCE / 2.0, 0.0, 0.0),
            Vec3::new(24.0, 9.0, 4.0),
        ))
    };
    let features = Features {
        lips: Some(Outline::almond(MOUTH, Vec3::new(MOUTH_WIDTH, 0.0, 8.0))),
        eyes: [eye(1.0), eye(-1.0)],
        chin: Some(point_at(-107.0, 0.0)),
    };
    let normals = vertex_normals(&points, &skin, None);
    Face::new(points, &normals, skin, &[], features)
}

/// The chart angles of points that mean the same on two faces, if both have eyes and lips.
fn landmarks(from: &Features, to: &Features) -> Option<Vec<[Vec2; 2]>> {
    let mut pairs = Vec::new();
    for (from, to) in from.eyes.iter().zip(&to.eyes) {
        let both = [from.as_ref()?, to.as_ref()?];
        let places = [(0.0, 0), (0.5, 0), (0.5, 1), (1.0, 0)];
        pairs.extend(places.map(|(t, side)| both.map(|eye| eye.across(t)[side])));
    }
    let both = [from.lips.as_ref()?, to.lips.as_ref()?];
    let middle = |[upper, lower]: [Vec3; 2]| upper.midpoint(lower);
    pairs.extend([0.0, 0.25, 0.5, 0.75, 1.0].map(|t| both.map(|lips| middle(lips.across(t)))));
    // A jaw without skin on it, such as a row of teeth, has no chin.
    let chins = from.chin.zip(to.chin).filter(|(_, chin)| chin.y < both[1].across(0.5)[1].y - 12.0);
    pairs.extend(chins.map(|(from, to)| [from.with_x(0.0), to.with_x(0.0)]));
    Some(pairs.into_iter().map(|pair| pair.map(angles)).collect())
}

/// How far `point` lies below the line of a face's lips, or below their nearer corner.
fn below_lips(face: &Face, point: Vec3) -> f32 {
    face.features.lips.as_ref().map_or(0.0, |lips| lips.at(point.x)[1].y - point.y)
}

/// How far `point` lies above a face's eyes, as a share of their height above its lips.
fn above_eyes(face: &Face, point: Vec3) -> f32 {
    let height = |outline: &Option<Outline>| Some(outline.as_ref()?.across(0.5)[0].y);
    let heights = height(&face.features.eyes[0]).zip(height(&face.features.lips));
    heights.map_or(0.0, |(eyes, lips)| (point.y - eyes) / (eyes - lips))
}

/// Carries `points` from one face to the like places on another.
///
/// The shift in chart angles is a Gaussian process through the landmarks. Its
/// exponential kernel doesn't overshoot between them, and fades beyond them.
pub(super) fn carry(from: &Face, to: &Face, points: &[Vec3]) -> Option<Vec<Vec3>> {
    let pairs = landmarks(&from.features, &to.features)?;
    let kernel = |a: Vec2, b: Vec2| (-a.distance(b) / 0.8).exp() + 0.2;
    let count = pairs.len();
    let matrix = |i: usize, j: usize| kernel(pairs[i][0], pairs[j][0]) + 1e-4 * f32::from(i == j);
    let weights = |axis: usize| {
        solve_positive(
            matrix,
            &pairs.iter().map(|[from, to]| (to - from)[axis]).collect::<Vec<_>>(),
        )
    };
    let (across, up) = (weights(0)?, weights(1)?);
    let carried = |&point: &Vec3| {
        let at = angles(point);
        let term = |i: usize| Vec2::new(across[i], up[i]) * kernel(at, pairs[i][0]);
        let shifted = at + (0..count).map(term).sum::<Vec2>();
        // Beside a long muzzle, the lips' shift would lift the jaw's markers to their level.
        // And a forehead that slopes back would leave its own markers on the brow.
        let (beyond, way): (fn(&Face, Vec3) -> f32, _) =
            if above_eyes(from, point) > 0.0 { (above_eyes, 0.01) } else { (below_lips, -0.01) };
        let least = if way > 0.0 { 0.65 } else { 0.5 } * beyond(from, point);
        let moved = |step: u8| to.chart.toward(shifted + Vec2::Y * way * f32::from(step));
        let far_enough = |&place: &Vec3| least <= 0.0 || beyond(to, place) >= least;
        (0..40).map(moved).find(far_enough).unwrap_or_else(|| moved(0))
    };
    Some(points.iter().map(carried).collect())
}
