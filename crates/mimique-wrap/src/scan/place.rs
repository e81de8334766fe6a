//! Finds how a scan is turned, placed and sized, with no landmarks.
//!
//! Thousands of poses take a few steps of point-to-plane ICP against a table of nearest points.
//! The best few that differ are refined with matches both ways, and the best of those wins.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, UVec3, Vec3};
use mimique_mesh::{Bounds, Pose, Similarity, symmetric_eigen};
use rayon::prelude::*;

use crate::finder::{Finder, Taste};
use crate::matcher::{Matcher, matches};
use crate::sides::Label;
use crate::skin::{Probe, Skin};

/// The directions that the face is tried in, and the turns about each.
const TURNS: (usize, usize) = (70, 8);
/// The points that a pose is tried with: so many from all over the head, and as many from its face.
const SAMPLES: usize = 45;
/// The cells along each side of the table.
const CELLS: u32 = 28;
/// How many poses are refined, and the radians by which they must differ.
const FINALISTS: (usize, f64) = (6, 0.5);
/// The reach of each round of refining, in head sizes. The last is also that of the score.
const REACHES: [f32; 8] = [0.25, 0.25, 0.18, 0.18, 0.12, 0.12, 0.08, 0.08];

/// A point, its goal, the goal's normal and a weight.
type Pair = (Vec3, Vec3, Vec3, f32);

/// `pose`, moved so that the points come nearer to their goals' planes.
fn improve(pose: Similarity, pairs: impl Iterator<Item = Pair>, resizes: bool) -> Similarity {
    let (mut matrix, mut forces) = ([[0.0; 7]; 7], [0.0; 7]);
    for (point, goal, normal, weight) in pairs {
        let (turn, growth) = (point.cross(normal), if resizes { point.dot(normal) } else { 0.0 });
        let row = [turn.x, turn.y, turn.z, normal.x, normal.y, normal.z, growth].map(f64::from);
        for ((entries, force), own) in matrix.iter_mut().zip(&mut forces).zip(row) {
            let own = own * f64::from(weight);
            entries.iter_mut().zip(row).for_each(|(entry, other)| *entry += own * other);
            *force += own * f64::from((goal - point).dot(normal));
        }
    }
    // A head is nearly a ball, whose turn nothing would hold.
    let damping = 1e-3 * (0..7).map(|at| matrix[at][at]).sum::<f64>() + 1e-12;
    let mut step = [0.0; 7];
    for (value, vector) in symmetric_eigen(matrix) {
        let along = vector.iter().zip(forces).map(|(v, f)| v * f).sum::<f64>() / (value + damping);
        step.iter_mut().zip(vector).for_each(|(step, part)| *step += along * part);
    }
    let (turn, growth) = (DQuat::from_scaled_axis(DVec3::from_slice(&step)), step[6].exp());
    let translation = turn * pose.pose.translation * growth + DVec3::from_slice(&step[3..]);
    let rotation = (turn * pose.pose.rotation).normalize();
    Similarity { scale: pose.scale * growth, pose: Pose { rotation, translation } }
}

pub fn apply(pose: &Similarity, point: Vec3) -> Vec3 {
    pose.apply(point.as_dvec3()).as_vec3()
}

/// The nearest point of a skin to the middle of each cell of a grid, unless it is on the border.
struct Table {
    bounds: Bounds,
    nearest: Vec<Option<Probe>>,
}

impl Table {
    fn new(skin: &Skin) -> Option<Self> {
        let Bounds { min, max } = Bounds::of(skin.points.iter().copied())?;
        let (bounds, finder) = (Bounds { min: min - 0.1, max: max + 0.1 }, Finder::new(skin));
        let nearest = |index: u32| {
            let cell = UVec3::new(index, index / CELLS, index / CELLS / CELLS) % CELLS;
            let point = bounds.min + (cell.as_vec3() + 0.5) / CELLS as f32 * bounds.size();
            let hit = finder
                .find(&Probe { point, normal: Vec3::ZERO, label: Label::ANY }, Taste::NEAREST)?;
            (!skin.is_border(&hit.spot)).then_some(hit.probe)
        };
        Some(Self { bounds, nearest: (0..CELLS.pow(3)).into_par_iter().map(nearest).collect() })
    }

    /// The pairs of `samples` in a `pose`, trusted to about `reach` of the source's head sizes.
    fn pairs(&self, samples: &[Probe], pose: Similarity, reach: f32) -> impl Iterator<Item = Pair> {
        let (turn, shift, scale) =
            (pose.pose.rotation.as_quat(), pose.pose.translation.as_vec3(), pose.scale as f32);
        samples.iter().filter_map(move |sample| {
            let point = turn * sample.point * scale + shift;
            let cell = ((point - self.bounds.min) / self.bounds.size() * CELLS as f32).as_uvec3();
            let cell = cell.min(UVec3::splat(CELLS - 1));
            let goal = self.nearest[((cell.z * CELLS + cell.y) * CELLS + cell.x) as usize]?;
            let far = (goal.point - point).dot(goal.normal) / (reach * scale);
            let trust =
                goal.normal.dot(turn * sample.normal).max(0.0).powi(2) / (1.0 + far * far).powi(2);
            Some((point, goal.point, goal.normal, trust))
        })
    }
}

/// Vertices of `skin` that are far from each other.
fn spread(skin: &Skin) -> Vec<Probe> {
    let (mut gaps, mut next) = (vec![f32::INFINITY; skin.len()], 0);
    let mut take = |_| {
        let probe = skin.vertex_probe(next);
        gaps.iter_mut()
            .zip(&skin.points)
            .for_each(|(gap, p)| *gap = gap.min(p.distance(probe.point)));
        next = (0..gaps.len()).max_by_key(|&vertex| gaps[vertex].to_bits()).unwrap_or(0);
        probe
    };
    (0..SAMPLES).map(&mut take).collect()
}

/// Poses of `source` at these `scales`, with its nose or its middle at that of `scan`.
fn starts(source: &Skin, scan: &Skin, scales: &[f64]) -> Vec<Similarity> {
    let foremost = |skin: &Skin, way: DVec3| {
        let points = skin.points.iter().map(|point| point.as_dvec3());
        points.max_by(|a, b| a.dot(way).total_cmp(&b.dot(way))).unwrap_or_default()
    };
    let (nose, middles) =
        (foremost(source, DVec3::Z), [source, scan].map(|s| s.middle().as_dvec3()));
    let mut starts = Vec::new();
    for index in 0..TURNS.0 {
        // Steps of the golden angle cover a sphere evenly.
        let z = 1.0 - (2 * index + 1) as f64 / TURNS.0 as f64;
        let way =
            (glam::DVec2::from_angle(2.399_963 * index as f64) * (1.0 - z * z).sqrt()).extend(z);
        let anchors = [[nose, foremost(scan, way)], middles];
        for roll in (0..TURNS.1).map(|at| DQuat::from_rotation_z(TAU * at as f64 / TURNS.1 as f64))
        {
            let rotation = DQuat::from_rotation_arc(DVec3::Z, way) * roll;
            starts.extend(scales.iter().flat_map(|&scale| {
                let pose = move |[from, to]: [DVec3; 2]| Pose {
                    rotation,
                    translation: to - rotation * from * scale,
                };
                anchors.map(|anchor| Similarity { scale, pose: pose(anchor) })
            }));
        }
    }
    starts
}

/// The pose that lays `source` on `scan`, which is about as large at one of these `scales`.
///
/// The `face` of the source counts most, as the scan may lack all else.
pub fn search([source, face]: [&Skin; 2], scan: &Skin, scales: &[f64]) -> Option<Similarity> {
    let (table, samples) = (Table::new(scan)?, [source, face].map(spread).concat());
    let glance = |start: Similarity| {
        let step = |pose, reach| improve(pose, table.pairs(&samples, pose, reach), false);
        let pose = [0.25, 0.2, 0.15, 0.1].into_iter().fold(start, step);
        (table.pairs(&samples, pose, 0.06).map(|pair| pair.3).sum::<f32>(), pose)
    };
    let mut tried: Vec<_> = starts(source, scan, scales).into_par_iter().map(glance).collect();
    tried.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut finalists: Vec<Similarity> = Vec::new();
    for (_, pose) in tried {
        let differs = |other: &Similarity| {
            other.pose.rotation.angle_between(pose.pose.rotation) > FINALISTS.1
        };
        if finalists.len() < FINALISTS.0 && finalists.iter().all(differs) {
            finalists.push(pose);
        }
    }
    let refined = finalists.into_iter().map(|start| {
        let pose = refine(source, scan, start);
        let reach = REACHES[REACHES.len() - 1] * pose.scale as f32;
        (cover(&posed(face, &pose), scan, reach) + cover(scan, &posed(source, &pose), reach), pose)
    });
    refined.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

pub fn posed(skin: &Skin, pose: &Similarity) -> Skin {
    let mut moved = skin.clone();
    moved.move_to(skin.points.iter().map(|&point| apply(pose, point)).collect());
    moved
}

fn refine(source: &Skin, scan: &Skin, start: Similarity) -> Similarity {
    let matcher = Matcher::new(scan);
    REACHES.into_iter().fold(start, |pose, reach| {
        let moved = posed(source, &pose);
        let pulls = matcher.pulls(&moved, &moved.areas(), reach * pose.scale as f32);
        let pairs =
            pulls.iter().map(|p| (p.spot.position(&moved.points), p.goal, p.axis, p.axis_weight));
        improve(pose, pairs, true)
    })
}

/// The share of `skin` that has its like on the `other` within `reach`.
pub fn cover(skin: &Skin, other: &Skin, reach: f32) -> f32 {
    let (areas, found) = (skin.areas(), matches(skin, &Finder::new(other), reach));
    found.iter().map(|&(vertex, _, trust)| trust * areas[vertex]).sum::<f32>()
        / areas.iter().sum::<f32>()
}
