//! Smoothing as part of the solve.
//!
//! Each frame leaves the quadratic basin round its own answer. The sum of those
//! and a penalty on second differences is minimised within the controls' limits
//! by ADMM, which alternates between frames and curves. A basin is steep wherever
//! the take is sure, as across a closed lip, and shallow where controls can stand
//! in for each other, so the jitter goes and the face keeps its shape.

mod banded;
mod noise;

use glam::{DQuat, DVec3};
use mimique_core::median;
use mimique_mesh::Pose;

use self::banded::Banded;
use self::noise::{Character, penalties};
use crate::box_qp::{BoxQp, Range};
use crate::dense::Matrix;
use crate::frame::{Basin, Solved};
use crate::plan::Plan;
use crate::simd::{add_scaled, padded};
use crate::state::nudge;

/// At a smoothing of one, curves are this many times stiffer than the least error would ask:
/// animators will trade a little error for calm.
const CALMNESS: f64 = 3.0;
/// How much the bends that closures force on a curve count as its noise.
const DARTING: f64 = 1.0;
/// More rounds of ADMM than this change a curve's roughness by about one part in a hundred.
const ROUNDS: usize = 6;
/// How far past its target each round steps.
const RELAXATION: f64 = 1.3;
/// The acceleration that a control may always have, in ranges per second squared.
const CONTROL_ACCELERATION: f64 = 3.0;
/// The same for the head, in half radians and in the plan's units.
const HEAD_ACCELERATION: [f64; 2] = [0.1, 20.0];
/// No control is taken to be noisier than this many times what its stiffness suggests.
const NOISE_SPREAD: f64 = 10.0;
/// Noise shows in space as well as in time, so a take that the rig matches has none, however
/// abrupt it is. No one curve is shaken by more than this share of the misfit.
const MISFIT_SHARE: f64 = 1.0;
/// Nor by more than this: a share of a control's range, half radians, and the plan's units.
const WORST_NOISE: [f64; 3] = [0.05, 0.005, 2.0];
/// How far a typical point lies from the head's centre, in the plan's units.
const HEAD_RADIUS: f64 = 60.0;
/// Below this variance, noise is invisible. It is assumed, so that strong smoothing always acts.
const LEAST_NOISE: f64 = 1e-8;

/// How a control's curve is treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temper {
    /// Smoothed throughout, though less where it moves fast.
    Calm,
    /// Smoothed only while it holds still.
    Sharp,
    /// Not smoothed.
    Untouched,
}

/// Smooths consecutive `frames`, given the basin of each.
pub fn smooth(
    plan: &Plan,
    strength: f64,
    moving_head: bool,
    frames: &mut [Solved],
    basins: Vec<Basin>,
) {
    let times: Vec<_> = frames.iter().map(|frame| frame.time).collect();
    let steps = times.windows(2).map(|pair| pair[1] - pair[0]);
    let Some(step) = median(steps).filter(|&step| step > 0.0 && frames.len() > 2) else {
        return;
    };
    let strength = strength * CALMNESS;
    smooth_controls(plan, strength, &times, step, frames, basins);
    if moving_head {
        smooth_head(plan, strength, &times, step, frames);
    }
}

fn smooth_controls(
    plan: &Plan,
    strength: f64,
    times: &[f64],
    step: f64,
    frames: &mut [Solved],
    mut basins: Vec<Basin>,
) {
    let (length, count) = (frames.len(), plan.columns.len());
    let mut raw = Matrix::zeros(length, count);
    for (index, frame) in frames.iter().enumerate() {
        raw[index]
            .iter_mut()
            .zip(&plan.columns)
            .for_each(|(to, column)| *to = frame.controls[column.control]);
    }
    let Some(stiffness) = marginal_stiffness(&basins, count) else { return };
    let mut unforced = Matrix::zeros(length, count);
    for (frame, basin) in basins.iter().enumerate() {
        unforced[frame].copy_from_slice(&basin.unforced);
    }
    let mut characters = characters(plan, &unforced, &stiffness, strength, shaking(frames));
    // A control that darts in to help a closure is as unwelcome as one that trembles.
    for (curve, character) in characters.iter_mut().enumerate() {
        let forced = |frame: usize| raw[frame][curve] - unforced[frame][curve];
        let bend =
            |frame: usize| (forced(frame) - 2.0 * forced(frame + 1) + forced(frame + 2)).powi(2);
        let darting = (0..length - 2).map(bend).sum::<f64>() / (6 * length) as f64;
        character.stiffness *= 1.0 + DARTING * darting / character.noise;
    }
    let weights = penalties(&unforced, times, step, &characters);

    // ADMM is quickest with a coupling between the stiffnesses of its two halves.
    let coupling = |curve: usize| {
        let mean = (0..length).map(|frame| weights[frame][curve]).sum::<f64>() / length as f64;
        (stiffness[curve] * (stiffness[curve] + 6.0 * mean)).sqrt()
    };
    let couplings: Vec<_> = (0..count).map(coupling).collect();
    let curves = Banded::new(times, step, &couplings, &weights);
    let mut right_sides = Matrix::zeros(length, count);
    for (frame, basin) in basins.iter_mut().enumerate() {
        basin.hessian.multiply(&raw[frame], &mut right_sides[frame]);
        add_scaled(&mut right_sides[frame], -1.0, &basin.gradient);
        couplings.iter().enumerate().for_each(|(i, coupling)| basin.hessian[i][i] += coupling);
    }

    let ranges: Vec<Range> = plan.columns.iter().map(|column| column.range).collect();
    let mut solvers = vec![BoxQp::default(); length];
    // What the frames last asked of the curves, and the curves' answer.
    let (mut x, mut asked, mut smoothed) = (raw.clone(), raw.clone(), raw.clone());
    let mut right_side = vec![0.0; padded(count)];
    for _ in 0..ROUNDS {
        for frame in 0..length {
            let pairs = asked[frame].iter().zip(&couplings);
            smoothed[frame]
                .iter_mut()
                .zip(pairs)
                .for_each(|(to, (v, coupling))| *to = v * coupling);
        }
        curves.solve(&mut smoothed);
        for (frame, (solver, basin)) in solvers.iter_mut().zip(&basins).enumerate() {
            let (asked, smoothed, x) = (&mut asked[frame], &smoothed[frame], &mut x[frame]);
            for (i, coupling) in couplings.iter().enumerate() {
                right_side[i] = right_sides[frame][i] + coupling * (2.0 * smoothed[i] - asked[i]);
            }
            solver.solve_again(&basin.hessian, &right_side, &ranges, x);
            add_scaled(asked, RELAXATION, x);
            add_scaled(asked, -RELAXATION, smoothed);
        }
    }

    for (index, (frame, basin)) in frames.iter_mut().zip(&basins).enumerate() {
        let mut pose = [0.0; crate::simd::LANES];
        for (i, column) in plan.columns.iter().enumerate() {
            add_scaled(&mut pose, x[index][i] - raw[index][i], &basin.pose_response[i]);
            frame.controls[column.control] = x[index][i];
        }
        frame.head = nudge(frame.head, plan.center, &pose);
    }
}

/// What moving each control costs in the mean basin, when the others may make up for it.
fn marginal_stiffness(basins: &[Basin], count: usize) -> Option<Vec<f64>> {
    let mut mean = Matrix::zeros(count, count);
    basins.iter().for_each(|basin| mean.add_scaled(1.0 / basins.len() as f64, &basin.hessian));
    let mut factor = mean.clone();
    let marginal = |factor: &Matrix, control: usize| {
        let mut column = vec![0.0; padded(count)];
        column[control] = 1.0;
        factor.solve(&mut column);
        // Duplicate shapes make up for each other entirely, and must still be smoothed.
        column[control].recip().max(1e-3 * mean[control][control])
    };
    factor.factorize().then(|| (0..count).map(|control| marginal(&factor, control)).collect())
}

/// The most energy that the noise of `frames` can put into one curve.
fn shaking(frames: &[Solved]) -> f64 {
    MISFIT_SHARE * frames.iter().map(|frame| frame.misfit).sum::<f64>() / frames.len() as f64
}

fn characters(
    plan: &Plan,
    raw: &Matrix,
    stiffness: &[f64],
    strength: f64,
    shaking: f64,
) -> Vec<Character> {
    let variances: Vec<_> = plan
        .columns
        .iter()
        .enumerate()
        .map(|(i, column)| noise::variance(raw, i, column.range))
        .collect();
    // Noise on the take shakes each control in inverse proportion to its stiffness.
    let levels = variances.iter().zip(stiffness).filter_map(|(v, s)| Some((*v)? * s));
    let level = median(levels).unwrap_or(0.0);
    let character =
        |((column, variance), &stiffness): ((&crate::controls::Column, &Option<f64>), &f64)| {
            let expected = level / stiffness;
            let noise = variance.unwrap_or(expected).clamp(expected / 2.0, expected * NOISE_SPREAD);
            let span = column.range[1] - column.range[0];
            let most = (shaking / stiffness).min((WORST_NOISE[0] * span).powi(2));
            Character {
                noise: noise.min(most).max(LEAST_NOISE),
                acceleration: CONTROL_ACCELERATION * span,
                stiffness: stiffness * strength,
                temper: column.temper,
            }
        };
    plan.columns.iter().zip(&variances).zip(stiffness).map(character).collect()
}

/// Smooths the head's quaternion and the position of its centre, as seven plain curves.
fn smooth_head(plan: &Plan, strength: f64, times: &[f64], step: f64, frames: &mut [Solved]) {
    const CURVES: usize = 7;
    let (mut curves, mut last) = (Matrix::zeros(frames.len(), CURVES), frames[0].head.rotation);
    for (index, Solved { head, .. }) in frames.iter().enumerate() {
        last = if head.rotation.dot(last) < 0.0 { -head.rotation } else { head.rotation };
        last.write_to_slice(&mut curves[index]);
        head.apply(plan.center).write_to_slice(&mut curves[index][4..]);
    }
    // Smooth jitter is largely taken for head motion, so more of it may hide there.
    let shift = 3.0 * shaking(frames).sqrt();
    let character = |curve: usize| {
        let (most, acceleration) = if curve < 4 {
            ((shift / (2.0 * HEAD_RADIUS)).min(WORST_NOISE[1]), HEAD_ACCELERATION[0])
        } else {
            (shift.min(WORST_NOISE[2]) * plan.unit, HEAD_ACCELERATION[1] * plan.unit)
        };
        let noise = noise::variance(&curves, curve, [f64::MIN, f64::MAX]).unwrap_or(0.0);
        Character {
            noise: noise.min(most * most),
            acceleration,
            stiffness: strength,
            temper: Temper::Calm,
        }
    };
    let characters: [_; CURVES] = std::array::from_fn(character);
    let weights = penalties(&curves, times, step, &characters);
    Banded::new(times, step, &[1.0; CURVES], &weights).solve(&mut curves);
    for (index, frame) in frames.iter_mut().enumerate() {
        let rotation = DQuat::from_slice(&curves[index]).normalize();
        let translation = DVec3::from_slice(&curves[index][4..]) - rotation * plan.center;
        frame.head = Pose { rotation, translation };
    }
}
