//! Fits an eye to its edges, by Gauss-Newton steps with Geman and McClure's robust weights.
//!
//! Frames share a shape and have a stance each, so the stances are eliminated first, as a bundle
//! adjustment eliminates its points.

use mimique_core::quantile;
use mimique_sparse::Dense;

use crate::edges::Edge;
use crate::eye::{Eye, Prior, Ring, Shape, Stance};

const STANCE: usize = 6;
const SHAPE: usize = 9;
const NUDGE: f64 = 1e-5;
/// The limits, in millimetres, of the miss at which an edge's weight has fallen to a quarter.
const TOLERANCES: [f64; 2] = [0.15, 1.0];
/// Errors of the model repeat in every frame, so no more frames than this count against a prior.
const MOST_FRAMES: f64 = 12.0;

/// One eye in one frame.
#[derive(Clone, Debug)]
pub(crate) struct Sighting {
    pub stance: Stance,
    pub edges: Vec<Edge>,
}

impl Sighting {
    /// The edges that lie within `tolerance` millimetres of their rings.
    pub fn agreeing(&self, shape: &Shape, tolerance: f64) -> impl Iterator<Item = &Edge> {
        let eye = Eye::new(shape, &self.stance);
        self.edges.iter().filter(move |edge| miss(&eye, edge).is_some_and(|m| m.abs() < tolerance))
    }

    /// The standard deviation of its gaze in radians, if the head's pose were exact.
    pub fn doubt(&self, shape: &Shape) -> Option<f64> {
        let (matrix, _) = self.equations::<STANCE>(shape, &crate::eye::usual_stance(1e-3));
        let matrix = Dense::from_fn(STANCE, STANCE, |row, column| matrix[row][column]);
        let covariance = matrix.solve(&Dense::identity(STANCE))?;
        Some((covariance[(0, 0)] + covariance[(1, 1)]).sqrt())
    }

    /// The normal equations in the first `N` numbers of the stance and the shape together.
    fn equations<const N: usize>(
        &self,
        shape: &Shape,
        prior: &Prior<STANCE>,
    ) -> ([[f64; N]; N], [f64; N]) {
        let eye = Eye::new(shape, &self.stance);
        let nudged: [Eye; N] = std::array::from_fn(|number| {
            let (mut shape, mut stance) = (*shape, self.stance);
            match number.checked_sub(STANCE) {
                Some(number) => shape[number] += NUDGE,
                None => stance[number] += NUDGE,
            }
            Eye::new(&shape, &stance)
        });
        let misses: Vec<_> = self.edges.iter().map(|edge| miss(&eye, edge)).collect();
        let usual = quantile(misses.iter().flatten().map(|miss| miss.abs()), 0.5).unwrap_or(0.0);
        let tolerance = (3.0 * usual).clamp(TOLERANCES[0], TOLERANCES[1]);

        let (mut matrix, mut right) = ([[0.0; N]; N], [0.0; N]);
        for (edge, base) in self.edges.iter().zip(misses) {
            let Some(base) = base else { continue };
            let slopes = nudged.each_ref().map(|eye| miss(eye, edge).map_or(0.0, |m| m - base));
            let slopes = slopes.map(|change| change / NUDGE);
            // Where a lid runs along the limbus, its edge passes for the limbus.
            let trust = if edge.ring == Ring::Limbus { 0.1 + edge.spoke.x.powi(2) } else { 1.0 };
            let weight = trust * (1.5 * tolerance / (tolerance * tolerance + base * base)).powi(2);
            for (row, slope) in slopes.iter().enumerate() {
                right[row] -= weight * slope * base;
                for (entry, other) in matrix[row].iter_mut().zip(slopes) {
                    *entry += weight * slope * other;
                }
            }
        }
        for (number, value) in self.stance.iter().enumerate() {
            let weight = prior.deviation[number].powi(-2);
            matrix[number][number] += weight;
            right[number] += weight * (prior.mean[number] - value);
        }
        (matrix, right)
    }

    /// Fits the stance alone.
    pub fn turn(&mut self, shape: &Shape, prior: &Prior<STANCE>, steps: usize) -> Option<()> {
        for _ in 0..steps {
            let (matrix, right) = self.equations::<STANCE>(shape, prior);
            let change = Dense::from_rows(&matrix).solve(&column(&right))?;
            add(&mut self.stance, |number| change[(number, 0)]);
        }
        Some(())
    }
}

/// Fits the shape, and the stance of every sighting.
pub(crate) fn adjust(
    shape: &mut Shape,
    sightings: &mut [Sighting],
    (shape_prior, stance_prior): (&Prior<SHAPE>, &Prior<STANCE>),
    steps: usize,
) -> Option<()> {
    let firmness = (sightings.len() as f64 / MOST_FRAMES).max(1.0);
    for _ in 0..steps {
        let weight = |number: usize| firmness * shape_prior.deviation[number].powi(-2);
        let mut reduced = Dense::zeros(SHAPE, SHAPE);
        reduced.add_to_diagonal(weight);
        let mut pull: Shape = std::array::from_fn(|n| weight(n) * (shape_prior.mean[n] - shape[n]));
        let mut responses = Vec::new();
        for sighting in sightings.iter() {
            let (matrix, right) = sighting.equations::<{ STANCE + SHAPE }>(shape, stance_prior);
            // How the stance follows each number of the shape, then its step if the shape stays.
            let sides = Dense::from_fn(STANCE, SHAPE + 1, |row, column| {
                matrix[row].get(STANCE + column).copied().unwrap_or(right[row])
            });
            let response = Dense::from_fn(STANCE, STANCE, |r, c| matrix[r][c]).solve(&sides)?;
            let taken = sides.transposed_times(&response);
            for (row, pull) in pull.iter_mut().enumerate() {
                *pull += right[STANCE + row] - taken[(row, SHAPE)];
                add(reduced.row_mut(row), |c| matrix[STANCE + row][STANCE + c] - taken[(row, c)]);
            }
            responses.push(response);
        }
        let change = reduced.solve(&column(&pull))?;
        add(shape, |number| change[(number, 0)]);
        for (sighting, response) in sightings.iter_mut().zip(responses) {
            add(&mut sighting.stance, |row| {
                let followed: f64 = (0..SHAPE).map(|n| response[(row, n)] * change[(n, 0)]).sum();
                response[(row, SHAPE)] - followed
            });
        }
    }
    Some(())
}

fn miss(eye: &Eye, edge: &Edge) -> Option<f64> {
    eye.miss(edge.ring, edge.origin, edge.direction)
}

fn column(values: &[f64]) -> Dense {
    Dense::from_fn(values.len(), 1, |row, _| values[row])
}

fn add(values: &mut [f64], change: impl Fn(usize) -> f64) {
    values.iter_mut().enumerate().for_each(|(number, value)| *value += change(number));
}
