//! A sum of squares that is linear in shape weights and in small motions of joints and head.
//!
//! The face graph stays exact, so corners, correctives and limits are solved as for any take,
//! while a step costs nothing for each point.

use glam::DVec3;
use mimique_mesh::Pose;

use crate::dense::Matrix;
use crate::simd::{add_scaled, dot, padded};
use crate::state::{Energy, POSE_COLUMNS, Quadratic, State};

/// `energy + 2·gradient·z + zᵀ·hessian·z`, for a change `z` from some guess.
///
/// `z` holds each shape's weight, then six numbers for each moving joint, and six for the head.
/// Each six are a rotation about the head's centre and a shift, in head space.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// At the guess.
    pub energy: f64,
    /// Half the gradient there.
    pub gradient: Vec<f64>,
    /// Half the second derivative, by rows.
    pub hessian: Vec<f64>,
}

/// A [`Model`] as a function of the rig's state.
pub struct ModelEnergy<'a> {
    energy: f64,
    gradient: Vec<f64>,
    hessian: Matrix,
    /// The state that the model was made in.
    origin: &'a State<'a>,
    joints: &'a [usize],
}

impl<'a> ModelEnergy<'a> {
    pub fn new(model: &Model, origin: &'a State<'a>, joints: &'a [usize]) -> Self {
        let size = model.gradient.len();
        let (mut gradient, mut hessian) = (model.gradient.clone(), Matrix::zeros(size, size));
        gradient.resize(padded(size), 0.0);
        for (index, row) in model.hessian.chunks_exact(size).enumerate() {
            hessian[index][..size].copy_from_slice(row);
        }
        Self { energy: model.energy, gradient, hessian, origin, joints }
    }

    fn change(&self, state: &State) -> Vec<f64> {
        let six = |motion: Pose| {
            let turn = if motion.rotation.w < 0.0 { -motion.rotation } else { motion.rotation };
            let shift = motion.apply(state.center) - state.center;
            turn.to_scaled_axis().to_array().into_iter().chain(shift.to_array())
        };
        let weights = state.weights.iter().zip(&self.origin.weights).map(|(now, was)| now - was);
        let mut change: Vec<_> = weights.take(state.rig.shapes.len()).collect();
        for &joint in self.joints {
            let back = self.origin.joints[joint].motion.inverse();
            change.extend(six(state.joints[joint].motion * back));
        }
        change.extend(six(self.origin.head.inverse() * state.head));
        change.resize(self.gradient.len(), 0.0);
        change
    }

    /// Each slope of the change, as its place in it, its column and its value.
    fn slopes(&self, state: &State) -> Vec<(usize, usize, f64)> {
        let (mut slopes, mut first) = (Vec::new(), state.rig.shapes.len());
        for (place, shape) in state.rig.shapes.iter().enumerate() {
            slopes.extend(state.slopes(shape.node).map(|(column, slope)| (place, column, slope)));
        }
        for &joint in self.joints {
            for twist in &state.joints[joint].twists {
                let shift: DVec3 = twist.spin.cross(state.center) + twist.shift;
                let six = twist.spin.to_array().into_iter().chain(shift.to_array());
                slopes.extend((first..).zip(six).map(|(at, slope)| (at, twist.column, slope)));
            }
            first += POSE_COLUMNS;
        }
        slopes.extend((0..POSE_COLUMNS).map(|axis| (first + axis, state.solved + axis, 1.0)));
        slopes
    }
}

impl Energy for ModelEnergy<'_> {
    fn evaluate(&mut self, state: &State, quadratic: Option<&mut Quadratic>) -> f64 {
        let (change, mut pull) = (self.change(state), vec![0.0; self.gradient.len()]);
        self.hessian.multiply(&change, &mut pull);
        add_scaled(&mut pull, 1.0, &self.gradient);
        if let Some(Quadratic { gradient, hessian }) = quadratic {
            let slopes = self.slopes(state);
            let mut half = Matrix::zeros(state.columns(), self.hessian.rows());
            for &(place, column, slope) in &slopes {
                gradient[column] += slope * pull[place];
                add_scaled(&mut half[column], slope, &self.hessian[place]);
            }
            for row in 0..state.columns() {
                let (to, from) = (&mut hessian[row], &half[row]);
                slopes.iter().for_each(|&(place, column, slope)| to[column] += slope * from[place]);
            }
        }
        self.energy + dot(&change, &pull) + dot(&change, &self.gradient)
    }
}
