//! Fits a muscle rig.
//!
//! Its autoencoder hides most changes of the strains, so the solver works on a stand-in without
//! it, and pulls the strains to where it would put them. The pull is the Mahalanobis distance
//! from the poses that it has learnt, which is the cost that its gate weighs against noise.

use mimique_core::{Error, Result};
use mimique_rig::{Muscles, Rig};
use rayon::prelude::*;

use crate::controls::Column;
use crate::dense::Matrix;
use crate::simd::{add_scaled, dot, padded};
use crate::state::Quadratic;
use crate::{FitOptions, Role};

/// The pull on a take with no noise, in the plan's energy. It settles what the take can't show.
const LEAST_PULL: f64 = 4e-5;

/// Fails if `rig` has an autoencoder but not the poses that it learnt, as after a folder of meshes.
pub fn check_whole(rig: &Rig) -> Result<()> {
    let mut names = rig.graph.nodes().iter().map(|node| &node.name);
    if rig.muscles.is_none() && names.any(|name| name.starts_with(Muscles::AUTOENCODER)) {
        let problem = "this copy of a muscle rig lacks its known poses, so it can't be fitted";
        return Err(Error::input(problem, "use the .glb that `mimique muscle build` wrote"));
    }
    Ok(())
}

/// `rig` without its autoencoder, if it has one, and with its known poses as that shows them.
pub fn stand_in(rig: &Rig) -> Option<Rig> {
    let (layer, mut direct) = (rig.strain_layer().ok()?, rig.clone());
    direct.muscles.as_mut()?.poses.par_iter_mut().for_each(|pose| {
        let mut controls = rig.graph.defaults();
        layer.controls.iter().zip(&pose.values).for_each(|(&c, &value)| controls[c] = value.into());
        pose.values = layer.vector(&rig.graph, &controls).into_iter().map(|v| v as f32).collect();
    });
    direct.graph = rig.graph.without(Muscles::AUTOENCODER);
    Some(direct)
}

/// Leaves a muscle rig's gaze unsolved if no marker is on an eyeball, and the user didn't ask.
pub fn hold_unseen_gaze(rig: &Rig, options: &FitOptions, roles: &mut [Role]) {
    let eyes = || rig.anatomy.left_eye.iter().chain(&rig.anatomy.right_eye);
    let mut places = options.markers.map.iter().flatten().map(|marker| marker.1.vertices[0]);
    let is_seen = places.any(|vertex| eyes().any(|eye| eye.vertices.contains(&vertex)));
    if rig.muscles.is_some() && !is_seen && options.include.is_empty() {
        for (role, node) in roles.iter_mut().zip(rig.graph.controls()) {
            if *role != Role::Gaze && Muscles::GAZE.contains(&&*node.name) {
                *role = Role::Excluded;
            }
        }
    }
}

/// The inverse of the known poses' moments, by column. Other controls' rows are zero.
#[derive(Clone, Debug)]
pub struct Manifold(Matrix);

impl Manifold {
    /// `None` unless `rig` is a muscle rig.
    pub fn new(rig: &Rig, columns: &[Column]) -> Result<Option<Self>> {
        let Some(muscles) = &rig.muscles else { return Ok(None) };
        let (layer, moments) = (rig.strain_layer()?, muscles.moments());
        let place = |column: &Column| layer.controls.iter().position(|&c| c == column.control);
        let solved: Vec<_> =
            (0..).zip(columns).filter_map(|(at, c)| Some((at, place(c)?))).collect();
        let mut factor = Matrix::zeros(solved.len(), solved.len());
        for (row, &(_, a)) in solved.iter().enumerate() {
            for (to, &(_, b)) in factor[row].iter_mut().zip(&solved) {
                *to = moments[a * layer.controls.len() + b];
            }
        }
        if !factor.factorize() {
            return Err(Error::input("the rig's known poses are damaged", "build it again"));
        }
        let mut inverse = Matrix::zeros(columns.len(), columns.len());
        for (row, &(column, _)) in solved.iter().enumerate() {
            let mut unit = vec![0.0; padded(solved.len())];
            unit[row] = 1.0;
            factor.solve(&mut unit);
            solved.iter().zip(unit).for_each(|(&(other, _), value)| inverse[column][other] = value);
        }
        Ok(Some(Self(inverse)))
    }

    /// The energy of the padded controls `x`, when the take has this much `doubt` in each point's share.
    pub fn evaluate(&self, x: &[f64], doubt: f64, quadratic: Option<&mut Quadratic>) -> f64 {
        let (weight, mut pull) = (doubt.max(LEAST_PULL), vec![0.0; x.len()]);
        self.0.multiply(x, &mut pull);
        if let Some(Quadratic { gradient, hessian }) = quadratic {
            add_scaled(gradient, weight, &pull);
            (0..self.0.rows()).for_each(|row| add_scaled(&mut hessian[row], weight, &self.0[row]));
        }
        weight * dot(x, &pull)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_derivatives_match_finite_differences() {
        let mut matrix = Matrix::zeros(2, 2);
        matrix[0][..2].copy_from_slice(&[3.0, -1.0]);
        matrix[1][..2].copy_from_slice(&[-1.0, 2.0]);
        let (manifold, mut quadratic) = (Manifold(matrix), Quadratic::default());
        let at = |x: f64, y: f64| [x, y, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
        quadratic.reset(8);
        manifold.evaluate(&at(0.3, -0.7), 0.5, Some(&mut quadratic));
        let energy = |dx: f64, dy: f64| manifold.evaluate(&at(0.3 + dx, -0.7 + dy), 0.5, None);
        // A quadratic holds half of each derivative.
        assert!(
            ((energy(0.1, 0.0) - energy(-0.1, 0.0)) / 0.4 - quadratic.gradient[0]).abs() < 1e-9
        );
        let mixed = energy(0.1, 0.1) - energy(0.1, 0.0) - energy(0.0, 0.1) + energy(0.0, 0.0);
        assert!((mixed / 0.02 - quadratic.hessian[0][1]).abs() < 1e-9);
    }
}
