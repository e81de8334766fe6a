//! The mandible: measuring its pose, and three controls that keep it inside Posselt's envelope.
//!
//! Opening runs from shut at 0 to the widest at 1. The sideways and forward controls give a share
//! of what that opening allows, and the allowance narrows as the jaw opens, so the incisors stay
//! inside a shield. The pose is a sum of four rigid motions that are fitted to the data.

use glam::{DQuat, DVec3, Vec3};
use mimique_core::{Error, Result};
use mimique_mesh::{Pose, fit_pose, ramp};
use mimique_rig::{Drive, Joint};
use mimique_sparse::Dense;

use crate::face::Face;

/// The name of its joint.
pub const JOINT: &str = "muscle_jaw";
/// The limits of the three controls. A jaw goes forward further than back.
pub const LIMITS: [[f64; 2]; 3] = [[-0.1, 1.0], [-1.0, 1.0], [-0.3, 1.0]];
/// How much of the sideways and forward range is lost at the widest opening.
pub const NARROWING: f64 = mimique_edit::Jaw::NARROWING;
/// The least that the incisors can travel down, sideways and forward, in an adult's millimetres.
const LEAST_REACH: [f64; 3] = [24.0, 8.0, 6.0];
/// The envelope is this much larger than the data.
const ROOM: f64 = 1.12;
/// A jaw that drops by fewer millimetres never opens.
const LEAST_DROP: f64 = 2.0;

/// The weights of the four motions: opening, its square, and the confined other two.
pub fn motions([open, sway, forward]: [f64; 3]) -> [f64; 4] {
    let allowed = 1.0 - NARROWING * open * open;
    [open, open * open, sway * allowed, forward * allowed]
}

/// The middle of the hinge, and the lower incisors.
fn landmarks(face: &Face) -> [DVec3; 2] {
    let hinge = DVec3::new(0.0, 0.35 * face.mouth.y, 0.85 * face.axis);
    [hinge, face.mouth - DVec3::Z * 9.0].map(|local| face.on_mesh(local))
}

/// Reads the mandible's pose off a mesh.
pub struct Gauge {
    vertices: Vec<(usize, DVec3)>,
    /// Two points on the hinge that steady a pose which is read off skin.
    hinge: Vec<DVec3>,
}

impl Gauge {
    /// It goes by the lower teeth, or by the chin if there are none or `samples` leave them behind.
    pub fn new(face: &Face, samples: &[Vec<Vec3>]) -> Self {
        let mut is_rigid = vec![false; face.rest.len()];
        face.anatomy.rigid_pieces.iter().flatten().for_each(|&v| is_rigid[v as usize] = true);
        let jaw = face.anatomy.jaw.iter().map(|&vertex| vertex as usize);
        let teeth: Vec<_> = jaw.filter(|&vertex| is_rigid[vertex]).collect();
        let away = |vertex: usize| face.local(face.rest[vertex]).distance(face.chin);
        let mut chin: Vec<_> = (0..face.rest.len()).filter(|&v| face.survey.skin[v]).collect();
        chin.sort_by_cached_key(|&vertex| away(vertex).to_bits());
        chin.truncate(chin.partition_point(|&vertex| away(vertex) < 16.0).max(8));
        let motion = |vertices: &[usize]| {
            let each =
                samples.iter().flat_map(|s| vertices.iter().map(|&v| s[v].distance(face.rest[v])));
            each.sum::<f32>() / vertices.len() as f32
        };
        let by_teeth = !teeth.is_empty() && motion(&teeth) >= 0.3 * motion(&chin);
        let chosen = if by_teeth { teeth } else { chin };
        let sample = chosen.iter().step_by((chosen.len() / 200) | 1);
        let sides = [-50.0, 50.0].map(|x| landmarks(face)[0] + DVec3::X * x * face.unit);
        Self {
            vertices: sample.map(|&vertex| (vertex, face.rest[vertex].as_dvec3())).collect(),
            hinge: if by_teeth { Vec::new() } else { sides.into() },
        }
    }

    pub fn reads_teeth(&self) -> bool {
        self.hinge.is_empty()
    }

    pub fn measure(&self, points: &[Vec3]) -> Pose {
        let seen =
            self.vertices.iter().map(|&(vertex, rest)| (rest, points[vertex].as_dvec3(), 1.0));
        let weight = 0.05 * self.vertices.len() as f64;
        fit_pose(seen.chain(self.hinge.iter().map(|&point| (point, point, weight))))
    }
}

/// How far `pose` lowers the incisors, in an adult's millimetres.
pub fn drop_of(face: &Face, pose: Pose) -> f64 {
    let incisors = landmarks(face)[1];
    (incisors - pose.apply(incisors)).y / face.unit
}

/// `pose` as a turn about the hinge and a shift of it.
pub fn about_hinge(face: &Face, pose: Pose) -> [DVec3; 2] {
    let hinge = landmarks(face)[0];
    [pose.rotation.to_scaled_axis(), pose.apply(hinge) - hinge]
}

/// Undoes [`about_hinge`].
pub fn from_hinge(face: &Face, [turn, shift]: [DVec3; 2]) -> Pose {
    let (hinge, rotation) = (landmarks(face)[0], DQuat::from_scaled_axis(turn));
    Pose { rotation, translation: hinge - rotation * hinge + shift }
}

/// How far each vertex goes with the jaw, judged from `samples`.
pub fn skin_weights(face: &Face, gauge: &Gauge, samples: &[Vec<Vec3>]) -> Result<Vec<f32>> {
    let poses: Vec<_> = samples.iter().map(|points| gauge.measure(points)).collect();
    if poses.iter().all(|&pose| drop_of(face, pose) < LEAST_DROP) {
        let advice = "give a rig with a control that opens it, or takes in which it opens";
        return Err(Error::input("the jaw never opens", advice));
    }
    let weight = |vertex: usize| {
        let (rest, mut sums) = (face.rest[vertex].as_dvec3(), [0.0, 1e-30]);
        for (points, pose) in samples.iter().zip(&poses) {
            let rigid = pose.apply(rest) - rest;
            sums[0] += rigid.dot(points[vertex].as_dvec3() - rest);
            sums[1] += rigid.length_squared();
        }
        // What only happens to move with the jaw, such as a brow, is no part of it.
        let is_low = ramp(-10.0, -30.0, face.local(face.rest[vertex]).y as f32);
        (((sums[0] / sums[1]) as f32 * is_low - 0.005) / 0.99).clamp(0.0, 1.0)
    };
    let mut weights: Vec<_> = (0..face.rest.len()).map(weight).collect();
    for piece in &face.anatomy.rigid_pieces {
        let mean = piece.iter().map(|&v| weights[v as usize]).sum::<f32>() / piece.len() as f32;
        piece.iter().for_each(|&vertex| weights[vertex as usize] = mean.round());
    }
    Ok(weights)
}

/// Turns a pose into the three controls.
pub struct Envelope {
    incisors: DVec3,
    /// Metres down, sideways and forward at a control of 1.
    reach: [f64; 3],
    /// How far the incisors stray sideways and forward with the opening and with its square.
    drift: [[f64; 2]; 2],
}

impl Envelope {
    /// The envelope round `poses`, each of which has a weight.
    pub fn round(face: &Face, poses: &[(Pose, f64)]) -> Self {
        let incisors = landmarks(face)[1];
        let shifts: Vec<_> = poses.iter().map(|pose| pose.0.apply(incisors) - incisors).collect();
        let mut reach = LEAST_REACH.map(|least| least * face.unit);
        reach[0] = shifts.iter().fold(reach[0], |most, shift| most.max(-ROOM * shift.y));
        let path =
            Dense::from_fn(poses.len(), 2, |i, j| (-shifts[i].y / reach[0]).powi(j as i32 + 1));
        // The least absolute error finds the usual path, which sideways poses don't bend.
        let drift = [0, 2].map(|axis| {
            let strays = Dense::from_fn(poses.len(), 1, |row, _| shifts[row][axis]);
            let mut fitted = [0.0; 2];
            for _ in 0..20 {
                let miss = |row: usize| {
                    strays[(row, 0)] - path[(row, 0)] * fitted[0] - path[(row, 1)] * fitted[1]
                };
                let weight = |row: usize| poses[row].1 / (miss(row).abs() / face.unit + 0.1);
                let weights: Vec<_> = (0..poses.len()).map(weight).collect();
                let solved = path.regress(&strays, &weights, |_| 1e-6);
                fitted = [solved[(0, 0)], solved[(1, 0)]];
            }
            fitted
        });
        let mut envelope = Self { incisors, reach, drift };
        for (pose, _) in poses {
            let controls = envelope.unconfined(*pose);
            for axis in 1..3 {
                let share = controls[axis] / LIMITS[axis][usize::from(controls[axis] > 0.0)];
                envelope.reach[axis] *= (ROOM * share).max(1.0);
            }
        }
        envelope
    }

    fn unconfined(&self, pose: Pose) -> [f64; 3] {
        let shift = pose.apply(self.incisors) - self.incisors;
        let open = (-shift.y / self.reach[0]).clamp(LIMITS[0][0], LIMITS[0][1]);
        let allowed = motions([open, 1.0, 1.0])[2];
        let stray = |shift: f64, [a, b]: [f64; 2]| (shift - open * (a + open * b)) / allowed;
        [
            open,
            stray(shift.x, self.drift[0]) / self.reach[1],
            stray(shift.z, self.drift[1]) / self.reach[2],
        ]
    }

    pub fn controls(&self, pose: Pose) -> [f64; 3] {
        let controls = self.unconfined(pose);
        [0, 1, 2].map(|axis| controls[axis].clamp(LIMITS[axis][0], LIMITS[axis][1]))
    }
}

/// The joint whose four drives, by nodes 0 to 3, best give each pose from its controls.
///
/// A motion that the data never shows is a plain hinge's.
pub fn joint(face: &Face, examples: &[([f64; 3], Pose, f64)]) -> Joint {
    let [hinge, incisors] = landmarks(face);
    let [down, side, forward] = LEAST_REACH.map(|least| least * face.unit);
    let arm = (incisors - hinge).z;
    let plain = [
        [down / arm, 0.0, 0.0, 0.0, 0.0, 0.0],
        [0.0; 6],
        [0.0, side / arm, 0.0, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.0, 0.0, 0.0, forward],
    ];
    let plain = Dense::from_rows(&plain);
    let inputs = Dense::from_rows(&examples.iter().map(|e| motions(e.0)).collect::<Vec<_>>());
    let expected = inputs.times(&plain);
    let seen: Vec<_> = examples.iter().map(|example| about_hinge(face, example.1)).collect();
    let beyond = Dense::from_fn(seen.len(), 6, |i, j| seen[i][j / 3][j % 3] - expected[(i, j)]);
    let weights: Vec<_> = examples.iter().map(|example| example.2).collect();
    let fitted = inputs.regress(&beyond, &weights, |_| 2e-5);
    let mut joint = Joint::new(JOINT, None, hinge);
    for motion in 0..4 {
        let part = |first: usize| {
            DVec3::from([0, 1, 2].map(|i| plain[(motion, first + i)] + fitted[(motion, first + i)]))
        };
        joint.drives.push(Drive::new(motion, part(0), part(3)));
    }
    joint
}

/// The controls at which a model's `joint` puts the incisors where `pose` does.
pub fn controls_for(face: &Face, joint: &Joint, pose: Pose) -> [f64; 3] {
    let (incisors, mut joint) = (landmarks(face)[1], joint.clone());
    joint.drives.iter_mut().zip(0..).for_each(|(drive, motion)| drive.node = motion);
    let at = |controls: DVec3| joint.local_motion(&motions(controls.into())).apply(incisors);
    let [low, high] = [0, 1].map(|end| DVec3::from(LIMITS.map(|limits| limits[end])));
    let mut controls = DVec3::ZERO;
    for _ in 0..6 {
        let [x, y, z] = DVec3::AXES.map(|axis| (at(controls + axis * 1e-4) - at(controls)) / 1e-4);
        let step =
            glam::DMat3::from_cols(x, y, z).inverse() * (pose.apply(incisors) - at(controls));
        controls = if step.is_finite() { (controls + step).clamp(low, high) } else { controls };
    }
    controls.into()
}
