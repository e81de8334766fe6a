//! Rest-aware relaxation: smooths a pose towards the edge flow and detail of its rest mesh.
//!
//! After de Goes et al., *Patch-based Surface Relaxation*, 2018. Each vertex steps towards the
//! span-aware mean of its neighbours, less the offset that it has from that mean at rest. The
//! rest offset's part within the surface follows the neighbours' own stretch, so an even stretch
//! is left alone, and the remainder turns with them. All vertices step together, so the result
//! doesn't depend on their order.

mod decal;
mod ring;
mod rotation;

use glam::{DVec3, Vec3};
use mimique_core::{Error, Result};

use self::ring::Rings;
use crate::{Mesh, Patch};

/// The share of the way that a vertex goes in one iteration. At 1 a checkerboard would flip for
/// ever, and this is the share that damps all fine patterns on a grid most evenly.
const STEP: f64 = 0.8;

/// More iterations than this are taken for a slip, since they would run for hours.
const MOST_ITERATIONS: usize = 100_000;

/// How a surface is relaxed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RelaxOptions {
    /// How far the effect spreads. Too few leave broad pinches, and too many melt the pose.
    pub iterations: usize,
    /// How much of the result is used, from 0 to 1.
    pub amount: f64,
    /// At 1 the rest mesh's spacing and detail return. At 0 both are smoothed away.
    pub rest_influence: f64,
    /// At 1 vertices only slide along the surface. At 0 bumps and creases flatten too.
    pub volume: f64,
}

impl Default for RelaxOptions {
    fn default() -> Self {
        Self { iterations: 20, amount: 1.0, rest_influence: 1.0, volume: 0.0 }
    }
}

impl RelaxOptions {
    /// Fails if a number is out of range.
    pub fn validate(&self) -> Result<()> {
        let shares = [
            ("amount", self.amount),
            ("rest influence", self.rest_influence),
            ("volume", self.volume),
        ];
        if let Some((name, value)) = shares.iter().find(|share| !(0.0..=1.0).contains(&share.1)) {
            let problem = format!("a relaxation's {name} can't be {value}");
            return Err(Error::usage(problem, "give a number from 0 to 1"));
        }
        if self.iterations > MOST_ITERATIONS {
            let problem = format!("a relaxation can't have {} iterations", self.iterations);
            return Err(Error::usage(problem, format!("give at most {MOST_ITERATIONS}")));
        }
        Ok(())
    }
}

/// A relaxation of one region of one rest mesh, ready for any number of poses and threads.
///
/// A vertex on an open border only slides along it. Corners of borders, and vertices in no
/// polygon, stay.
#[derive(Clone, Debug)]
pub struct Relaxer {
    options: RelaxOptions,
    /// The mesh's vertices that the rings number from zero.
    vertices: Vec<u32>,
    rest: Vec<Vec3>,
    rings: Rings,
    /// Each vertex that moves, its place in `vertices`, and its weight.
    moved: Vec<(usize, usize, f64)>,
}

impl Relaxer {
    /// Prepares to relax poses of `rest`.
    ///
    /// `weld` gives each vertex's representative, and `mask` its weight. A weight below 1 moves
    /// a vertex that much of the way. Seam copies share their highest weight.
    pub fn new(rest: &Mesh, weld: &[u32], mask: &[f32], options: RelaxOptions) -> Self {
        let patch = Patch::new(rest, weld, mask, 1);
        let rings = Rings::new(&patch, options);
        let copies = patch.copies(weld, rings.centers()).into_iter();
        let moved = copies.map(|(vertex, at)| (vertex, at, patch.weights[at].into())).collect();
        Self { options, vertices: patch.vertices, rest: patch.points, rings, moved }
    }

    /// The vertices that it may move, in ascending order.
    pub fn vertices(&self) -> impl ExactSizeIterator<Item = usize> {
        self.moved.iter().map(|moved| moved.0)
    }

    /// Relaxes `points`, a pose of the rest mesh. `strength` multiplies the amount.
    pub fn relax(&self, strength: f64, points: &mut [Vec3]) {
        self.relax_in(&mut RelaxScratch::default(), strength, points);
    }

    /// Grows `scratch`, so that [`Relaxer::relax_in`] won't allocate.
    pub fn reserve(&self, scratch: &mut RelaxScratch) {
        let count = self.vertices.len();
        scratch.points.reserve(count);
        scratch.astir.reserve(count);
        scratch.steps.reserve(count);
    }

    /// As [`Relaxer::relax`], working in `scratch`.
    pub fn relax_in(&self, scratch: &mut RelaxScratch, strength: f64, points: &mut [Vec3]) {
        let share = strength * self.options.amount;
        if share == 0.0 {
            return;
        }
        let start = |vertex: &u32| points[*vertex as usize].as_dvec3();
        scratch.points.clear();
        scratch.points.extend(self.vertices.iter().map(start));
        self.iterate(scratch);
        for (relaxed, vertex) in scratch.points.iter_mut().zip(&self.vertices) {
            *relaxed -= start(vertex);
        }
        let changes = &scratch.points;
        for &(vertex, at, weight) in self.moved.iter().filter(|m| changes[m.1] != DVec3::ZERO) {
            points[vertex] = (points[vertex].as_dvec3() + changes[at] * (weight * share)).as_vec3();
        }
    }

    fn iterate(&self, RelaxScratch { points, astir, steps }: &mut RelaxScratch) {
        // A ring that is still at rest has nowhere to go, and most of a face's shapes are local.
        let rests = self.options.rest_influence == 1.0;
        let moved = |(point, rest): (&DVec3, &Vec3)| !rests || *point != rest.as_dvec3();
        astir.clear();
        astir.extend(points.iter().zip(&self.rest).map(moved));
        for _ in 0..self.options.iterations {
            self.rings.pulls(points, astir, steps);
            for (at, pull) in steps.drain(..) {
                points[at] += pull * STEP;
                astir[at] = true;
            }
        }
    }
}

/// The working memory of any [`Relaxer`].
#[derive(Debug, Default)]
pub struct RelaxScratch {
    points: Vec<DVec3>,
    astir: Vec<bool>,
    steps: Vec<(usize, DVec3)>,
}
