//! A smooth bending of space by a lattice of cubic B-splines, after Rueckert et al. (1999).

use glam::{Vec3, Vec3A};
use mimique_mesh::Bounds;
use rayon::prelude::*;

use crate::elastic::Pull;

/// The steps of conjugate gradients between one matching and the next.
const STEPS: usize = 16;

pub struct Lattice {
    bounds: Bounds,
    cell: f32,
    /// How far apart in `offsets` the neighbours along each axis are.
    strides: [usize; 3],
    /// The weight of a difference between neighbours.
    stiffness: f32,
    offsets: Vec<Vec3A>,
}

/// The first of the 4 × 4 × 4 nodes round a point, and their weights along each axis.
struct Stencil(usize, [[f32; 4]; 3]);

impl Lattice {
    /// A lattice that moves nothing yet. Beyond `bounds`, points move as the nearest within do.
    pub fn new(bounds: Bounds, cell: f32, stiffness: f32) -> Self {
        let [x, y, z] = (bounds.size() / cell).to_array().map(|cells| cells as usize + 4);
        let offsets = vec![Vec3A::ZERO; x * y * z];
        Self { bounds, cell, strides: [1, x, x * y], stiffness: stiffness * cell * cell, offsets }
    }

    fn stencil(&self, point: Vec3) -> Stencil {
        let place = ((point.clamp(self.bounds.min, self.bounds.max) - self.bounds.min) / self.cell)
            .to_array();
        let weights = |t: f32| {
            let [rise, fall] =
                [t, 1.0 - t].map(|t| (t * t * t / 6.0, (4.0 + t * t * (3.0 * t - 6.0)) / 6.0));
            [fall.0, rise.1, fall.1, rise.0]
        };
        let first = place.iter().zip(self.strides).map(|(&at, stride)| at as usize * stride).sum();
        Stencil(first, place.map(|at| weights(at.fract())))
    }

    /// The first node of each row of four in a stencil, with the row's weight.
    #[inline]
    fn rows(&self, Stencil(first, weights): &Stencil) -> [(usize, f32); 16] {
        std::array::from_fn(|row| {
            let (y, z) = (row % 4, row / 4);
            (first + y * self.strides[1] + z * self.strides[2], weights[1][y] * weights[2][z])
        })
    }

    #[inline]
    fn gather(&self, stencil: &Stencil, values: &[Vec3A]) -> Vec3A {
        let ([a, b, c, d], mut sum) = (stencil.1[0], Vec3A::ZERO);
        for (at, weight) in self.rows(stencil) {
            sum += (values[at] * a + values[at + 1] * b + values[at + 2] * c + values[at + 3] * d)
                * weight;
        }
        sum
    }

    #[inline]
    fn scatter(&self, stencil: &Stencil, value: Vec3A, sums: &mut [Vec3A]) {
        for (at, weight) in self.rows(stencil) {
            for (sum, share) in sums[at..at + 4].iter_mut().zip(stencil.1[0]) {
                *sum += value * (weight * share);
            }
        }
    }

    /// Where `points` go.
    pub fn apply(&self, points: &[Vec3]) -> Vec<Vec3> {
        points
            .par_iter()
            .map(|&p| p + Vec3::from(self.gather(&self.stencil(p), &self.offsets)))
            .collect()
    }

    /// The forces that hold the lattice at these `offsets`.
    fn resist(&self, offsets: &[Vec3A]) -> Vec<Vec3A> {
        let mut forces = vec![Vec3A::ZERO; offsets.len()];
        let [_, row, slice] = self.strides;
        for (stride, block) in [(1, row), (row, slice), (slice, offsets.len())] {
            for start in (0..offsets.len()).step_by(block) {
                for at in start..start + block - stride {
                    let force = (offsets[at] - offsets[at + stride]) * self.stiffness;
                    forces[at] += force;
                    forces[at + stride] -= force;
                }
            }
        }
        forces
    }

    /// Takes a few steps towards the balance of stiffness and `pulls` on a skin at `rest`.
    pub fn settle(&mut self, rest: &[Vec3], pulls: &[Pull]) {
        let force = |pull: &Pull, gap: Vec3A| {
            let axis = Vec3A::from(pull.axis);
            gap * pull.weight + axis * (axis.dot(gap) * pull.axis_weight)
        };
        let stencils: Vec<_> =
            pulls.iter().map(|pull| self.stencil(pull.spot.position(rest))).collect();
        let mut residual: Vec<_> =
            self.resist(&self.offsets).into_iter().map(|force| -force).collect();
        let mut diagonal = vec![Vec3A::splat(6.0 * self.stiffness); residual.len()];
        for (pull, stencil) in pulls.iter().zip(&stencils) {
            let gap = Vec3A::from(pull.goal - pull.spot.position(rest))
                - self.gather(stencil, &self.offsets);
            self.scatter(stencil, force(pull, gap), &mut residual);
            self.scatter(
                stencil,
                Vec3A::splat(pull.weight + pull.axis_weight / 3.0),
                &mut diagonal,
            );
        }
        let dot = |a: &[Vec3A], b: &[Vec3A]| {
            a.iter().zip(b).map(|(a, b)| f64::from(a.dot(*b))).sum::<f64>()
        };
        let (mut direction, mut last_fall) = (vec![Vec3A::ZERO; residual.len()], f64::INFINITY);
        for _ in 0..STEPS {
            let guess: Vec<_> = residual.iter().zip(&diagonal).map(|(r, d)| r / d).collect();
            let fall = dot(&guess, &residual);
            direction
                .iter_mut()
                .zip(guess)
                .for_each(|(d, g)| *d = g + *d * (fall / last_fall) as f32);
            let mut forces = self.resist(&direction);
            for (pull, stencil) in pulls.iter().zip(&stencils) {
                self.scatter(stencil, force(pull, self.gather(stencil, &direction)), &mut forces);
            }
            let step = (fall / dot(&direction, &forces)) as f32;
            if !(step.is_finite() && step > 0.0) {
                break;
            }
            self.offsets.iter_mut().zip(&direction).for_each(|(offset, d)| *offset += d * step);
            residual.iter_mut().zip(forces).for_each(|(residual, force)| *residual -= force * step);
            last_fall = fall;
        }
    }
}
