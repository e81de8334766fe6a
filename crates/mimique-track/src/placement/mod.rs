//! Finds the face in a cloud, in any frame of reference and among other things.
//!
//! Reliefs round the rig's nose are compared with reliefs all over the cloud. The best matches
//! each give a pose, which rigid point-to-plane steps refine and score.

mod grid;
mod relief;

use glam::{Affine3A, Quat, Vec3};
use mimique_mesh::Pose;
use mimique_rig::Frame;
use mimique_sparse::Dense;
use rayon::prelude::*;

use self::grid::{Grid, thinned, without_strays};
use self::relief::{RADIUS, Relief};
use crate::face::{BURIED, Face};
use crate::matching::trust;

/// The millimetres between thinned points, between the cloud's reliefs, and between the rig's.
const SPACINGS: [f32; 3] = [4.0, 14.0, 9.0];
/// The rig's reliefs lie within this many millimetres of the line through the face's centre.
const MIDDLE: f32 = 24.0;
const MOST_RELIEFS: usize = 24;
/// A larger cloud is sampled down to this many points.
const MOST_POINTS: usize = 300_000;
/// A cube with less than this share of the points of the fullest near it holds only strays.
const STRAY: f32 = 0.1;
/// The poses that are refined, and the number of the rig's points that refine them.
const TRIED: usize = 32;
const PROBES: usize = 400;
/// How many millimetres each refining step searches. The wide ones use fewer probes.
const SEARCHES: [f32; 9] = [16.0, 16.0, 12.0, 12.0, 9.0, 9.0, 6.0, 6.0, 6.0];
/// Poses that put the face within this many millimetres of each other are one.
const ALIKE: f32 = 15.0;
/// A pose is offered if it scores this share of the best.
const RIVAL: f32 = 0.8;
const MOST_OFFERED: usize = 3;

/// What is known of the rig at rest.
pub struct Finder {
    reliefs: Vec<Relief>,
    /// Points of the front of the face, and their normals.
    probes: Vec<(Vec3, Vec3)>,
    center: Vec3,
    mm: f32,
}

impl Finder {
    pub fn new(face: &Face) -> Self {
        let (center, mm, rest) = (face.ball.center, face.ball.mm(), &face.rest);
        let showing = face.samples.iter().zip(face.burial(rest, Vec3::new(0.0, -0.5, 3.0)));
        let front: Vec<_> = showing.filter(|pair| pair.1 < BURIED).map(|pair| *pair.0).collect();
        let points = || front.iter().map(|sample| sample.position(rest));
        let middle = points().filter(|&p| (p - center).truncate().length() < MIDDLE * mm);
        let anchors = thinned(middle, SPACINGS[2] * mm);
        // A scan that was made from a model has its eyeballs and the inside of its mouth too.
        let inside = face.solid.iter().flatten().map(|&vertex| rest[vertex as usize]);
        let surfaces = [points().collect::<Vec<_>>(), points().chain(inside).collect()];
        let mut reliefs = Vec::new();
        for surface in surfaces {
            let cubes = thinned(surface.into_iter(), SPACINGS[0] * mm);
            let grid =
                Grid::new(&cubes.iter().map(|cube| cube.0).collect::<Vec<_>>(), RADIUS * mm / 2.0);
            reliefs.extend(
                anchors
                    .iter()
                    .step_by(anchors.len().div_ceil(MOST_RELIEFS).max(1))
                    .filter_map(|anchor| Relief::new(&grid, anchor.0, mm)),
            );
        }
        let share =
            front.iter().map(|sample| sample.area * sample.weight).sum::<f32>() / PROBES as f32;
        let mut owed = 0.0;
        let probes = front.iter().filter_map(|sample| {
            owed += sample.area * sample.weight / share;
            let is_due = owed >= 1.0;
            owed -= f32::from(is_due);
            is_due.then(|| (sample.position(rest), sample.normal(rest)))
        });
        Self { reliefs, probes: probes.collect(), center, mm }
    }

    /// The likeliest poses of the head in `frame`, best first.
    ///
    /// If its surfaces are taken to be evenly sampled, their thin parts are dropped as strays.
    pub fn find(&self, frame: &Frame, is_even: bool) -> Vec<Pose> {
        let (mm, step) = (self.mm, frame.points.len().div_ceil(MOST_POINTS).max(1));
        let seen = (0..frame.points.len()).step_by(step).filter(|&index| frame.is_valid(index));
        let cubes = thinned(seen.map(|index| frame.points[index]), SPACINGS[0] * mm);
        let points = without_strays(&cubes, RADIUS * mm / 2.0, if is_even { STRAY } else { 0.0 });

        let (wide, seeds) = (
            Grid::new(&points, RADIUS * mm / 2.0),
            thinned(points.iter().copied(), SPACINGS[1] * mm),
        );
        let likeliest = |seed: &(Vec3, f32)| {
            let relief = Relief::new(&wide, seed.0, mm)?;
            let sides = [relief.flipped(), relief];
            let all =
                sides.iter().flat_map(|side| self.reliefs.iter().map(|own| own.compare(side)));
            all.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut starts = self.distinct(seeds.par_iter().filter_map(likeliest).collect(), TRIED);
        starts.push((0.0, Affine3A::IDENTITY));

        let close = Grid::new(&points, SEARCHES[2] * mm);
        let refined = starts.par_iter().map(|start| self.refine(&close, start.1)).collect();
        let best = self.distinct(refined, MOST_OFFERED);
        let pose = |&(_, motion): &(f32, Affine3A)| Pose {
            rotation: Quat::from_mat3a(&motion.matrix3).as_dquat().normalize(),
            translation: motion.translation.as_dvec3(),
        };
        best.iter().filter(|found| found.0 < RIVAL * best[0].0).map(pose).collect()
    }

    /// Up to `most` of the cheapest `poses`, no two of which are alike.
    fn distinct(&self, mut poses: Vec<(f32, Affine3A)>, most: usize) -> Vec<(f32, Affine3A)> {
        poses.sort_by(|a, b| a.0.total_cmp(&b.0));
        let marks = Vec3::AXES.map(|axis| self.center + axis * RADIUS * self.mm);
        let mut kept: Vec<(f32, Affine3A)> = Vec::new();
        for pose in poses {
            let is_alike = |other: &(f32, Affine3A)| {
                let apart =
                    |&p: &Vec3| pose.1.transform_point3(p).distance(other.1.transform_point3(p));
                marks.iter().all(|mark| apart(mark) < ALIKE * self.mm)
            };
            if kept.len() < most && !kept.iter().any(is_alike) {
                kept.push(pose);
            }
        }
        kept
    }

    /// Settles `pose` on the cloud. The cost is minus the number of probes that lie close to it.
    fn refine(&self, cloud: &Grid, mut pose: Affine3A) -> (f32, Affine3A) {
        let mut cost = 0.0;
        for (search, stride) in SEARCHES.map(|search| (search, if search > 10.0 { 3 } else { 1 })) {
            let (mut square, mut right) = (Dense::identity(6), Dense::zeros(6, 1));
            cost = 0.0;
            for &(point, normal) in self.probes.iter().step_by(stride) {
                let at = pose.transform_point3(point);
                let mut offset = Vec3::INFINITY;
                cloud.near(at, search * self.mm, |near| {
                    if near.length_squared() < offset.length_squared() {
                        offset = near;
                    }
                });
                if !offset.is_finite() {
                    continue;
                }
                let miss = pose.transform_vector3(normal).dot(offset) / self.mm;
                let turn = (point - self.center).cross(normal) / self.mm;
                let row = [turn.x, turn.y, turn.z, normal.x, normal.y, normal.z].map(f64::from);
                let weight = f64::from(trust(3.0 * miss / search));
                for (index, slope) in row.into_iter().enumerate() {
                    square
                        .row_mut(index)
                        .iter_mut()
                        .zip(row)
                        .for_each(|(to, other)| *to += weight * slope * other);
                    right.row_mut(index)[0] += weight * slope * f64::from(miss);
                }
                cost -= trust(miss / 1.5);
            }
            let Some(step) = square.solve(&right) else { break };
            let [turn, shift] = [0, 3]
                .map(|first| Vec3::from_array([0, 1, 2].map(|i| step.row(first + i)[0] as f32)));
            let turn = Quat::from_scaled_axis(turn);
            let shift = self.center - turn * self.center + shift * self.mm;
            pose *= Affine3A::from_rotation_translation(turn, shift);
        }
        (cost, pose)
    }
}
