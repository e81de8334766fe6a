//! The deformation matrix: how each vertex follows the terms that are near it.
//!
//! Poses stream past, and only their products with the terms are kept. Each vertex is then a
//! small ridge regression, whose penalty on a curve rises with its distance and has no bound at
//! the edge of its reach. So a strain acts near its curve, and fades out without a crease.

use glam::{DVec3, Mat3, Vec3};
use mimique_core::{Progress, Result};
use mimique_mesh::Pose;
use mimique_rig::Shape;
use mimique_sparse::Dense;
use rayon::prelude::*;

use crate::face::Face;
use crate::terms::{Reach, Term};

/// How far a curve, and an eye's centre, reach, in an adult's millimetres.
const CURVE_REACH: f64 = 45.0;
const EYE_REACH: f64 = 34.0;
/// Nothing further than this from every curve is moved.
const JAW_REACH: f64 = 100.0;
/// The penalty on a curve at no distance, as a share of its variance, and where that has doubled.
const RIDGE: f64 = 2e-5;
const NEAR: f64 = 14.0;
/// Few poses need a larger penalty, so it is at least this over their number.
const FEW: f64 = 0.03;
/// A term is taken to vary by at least this.
const LEAST_SPREAD: f64 = 0.004;
/// An offset that never reaches this many millimetres is dropped.
const NEGLIGIBLE: f64 = 0.015;
const VERTICES_IN_BLOCK: usize = 512;

/// One pose, ready to be learnt from.
pub struct Sample {
    pub terms: Vec<f64>,
    pub points: Vec<Vec3>,
    /// The pose that the model will give its jaw.
    pub jaw: Pose,
    pub weight: f64,
}

pub struct Matrix<'a> {
    face: &'a Face<'a>,
    terms: &'a [Term],
    lines: Vec<Vec<DVec3>>,
    skin: &'a [f32],
    weld: Vec<u32>,
    /// The vertices that may move, and the products of the terms with their offsets.
    blocks: Vec<(Vec<usize>, Dense)>,
    products: Dense,
    /// The largest size of each term.
    peaks: Vec<f64>,
    weight: f64,
    count: usize,
}

fn distance(line: &[DVec3], point: DVec3) -> f64 {
    let to_leg = |ends: &[DVec3]| {
        let leg = ends[1] - ends[0];
        let share = ((point - ends[0]).dot(leg) / leg.length_squared().max(1e-12)).clamp(0.0, 1.0);
        point.distance_squared(ends[0] + leg * share)
    };
    line.windows(2).map(to_leg).fold(f64::INFINITY, f64::min).sqrt()
}

impl<'a> Matrix<'a> {
    /// `lines` are the curves at rest, and `skin` is how far each vertex goes with the jaw.
    pub fn new(face: &'a Face, terms: &'a [Term], lines: Vec<Vec<DVec3>>, skin: &'a [f32]) -> Self {
        let (weld, of_eye) = (face.rig.weld_map(), face.eye_of_vertices());
        let may_move = |&vertex: &usize| {
            let point = face.local(face.rest[vertex]);
            let is_near =
                |line: &Vec<DVec3>| line.first().is_some_and(|p| p.distance(point) < JAW_REACH);
            weld[vertex] as usize == vertex && of_eye[vertex].is_none() && lines.iter().any(is_near)
        };
        let vertices: Vec<_> = (0..face.rest.len()).filter(may_move).collect();
        let block = |own: &[usize]| (own.to_vec(), Dense::zeros(terms.len(), 3 * own.len()));
        Self {
            face,
            terms,
            blocks: vertices.chunks(VERTICES_IN_BLOCK).map(block).collect(),
            lines,
            skin,
            weld,
            products: Dense::zeros(terms.len(), terms.len()),
            peaks: vec![0.01; terms.len()],
            weight: 0.0,
            count: 0,
        }
    }

    pub fn add(&mut self, samples: &[Sample]) {
        let (rows, columns) = (samples.len(), self.terms.len());
        let plain = Dense::from_fn(rows, columns, |i, j| samples[i].terms[j]);
        let weighted =
            Dense::from_fn(rows, columns, |i, j| samples[i].terms[j] * samples[i].weight);
        self.products.add_transposed_times(&weighted, &plain);
        for sample in samples {
            self.peaks
                .iter_mut()
                .zip(&sample.terms)
                .for_each(|(peak, t)| *peak = peak.max(t.abs()));
            self.weight += sample.weight;
            self.count += 1;
        }
        let (rest, skin) = (&self.face.rest, self.skin);
        self.blocks.par_iter_mut().for_each(|(vertices, products)| {
            let mut offsets = Dense::zeros(rows, 3 * vertices.len());
            for (row, Sample { points, jaw, .. }) in samples.iter().enumerate() {
                let turn = Mat3::from_quat(jaw.rotation.as_quat()) - Mat3::IDENTITY;
                for (to, &vertex) in offsets.row_mut(row).chunks_mut(3).zip(&*vertices) {
                    let (weight, mut point) = (skin[vertex], points[vertex]);
                    if weight > 0.0 {
                        let blend = Mat3::IDENTITY + turn * weight;
                        point = blend.inverse() * (point - jaw.translation.as_vec3() * weight);
                    }
                    (point - rest[vertex]).as_dvec3().write_to_slice(to);
                }
            }
            products.add_transposed_times(&weighted, &offsets);
        });
    }

    /// The terms that reach `vertex`, each with its penalty.
    fn support(&self, vertex: usize) -> Vec<(usize, f64)> {
        let point = self.face.local(self.face.rest[vertex]);
        let distances: Vec<_> = self.lines.iter().map(|line| distance(line, point)).collect();
        let nearest = distances.iter().copied().fold(f64::INFINITY, f64::min);
        let penalty = |(index, term): (usize, &Term)| {
            let (away, reach, rise) = match term.reach {
                Reach::Curve(curve) => {
                    (distances[curve], CURVE_REACH, ((distances[curve] - nearest) / NEAR).powi(2))
                }
                Reach::Eye(side) => {
                    (point.distance(self.face.local(self.face.eyes[side].center)), EYE_REACH, 0.0)
                }
                Reach::Jaw if point.y < 0.0 => (nearest, JAW_REACH, 0.0),
                Reach::Jaw => (point.y.max(0.6 * nearest), 0.6 * JAW_REACH, 0.0),
            };
            let spread = self.products[(index, index)].max(self.weight * LEAST_SPREAD.powi(2));
            let edge = 1.0 - (away / reach).powi(2);
            (edge > 0.02).then(|| {
                (index, RIDGE.max(FEW / self.count as f64) * spread * (1.0 + rise) / edge.powi(3))
            })
        };
        self.terms.iter().enumerate().filter_map(penalty).collect()
    }

    /// A shape for each term at its peak, and that peak.
    pub fn solve(&self, progress: &Progress) -> Result<Vec<(Shape, f64)>> {
        progress.begin("Learning the skin", self.blocks.len() as u64);
        let least = NEGLIGIBLE * self.face.unit;
        let of_block = |(vertices, products): &(Vec<usize>, Dense)| {
            let of_vertex = |(column, &vertex): (usize, &usize)| {
                let support = self.support(vertex);
                let count = support.len();
                let mut system = Dense::from_fn(count, count, |i, j| {
                    self.products[(support[i].0, support[j].0)]
                });
                system.add_to_diagonal(|i| support[i].1);
                let right =
                    Dense::from_fn(count, 3, |i, axis| products[(support[i].0, 3 * column + axis)]);
                let solved = system.solve(&right).unwrap_or(Dense::zeros(count, 3));
                let offset = |(i, &(term, _)): (usize, &(usize, f64))| {
                    let offset = DVec3::from_slice(solved.row(i)) * self.peaks[term];
                    (offset.length() > least).then(|| (term, offset.as_vec3()))
                };
                (vertex, support.iter().enumerate().filter_map(offset).collect::<Vec<_>>())
            };
            let solved: Vec<_> = vertices.iter().enumerate().map(of_vertex).collect();
            progress.advance(1).map(|()| solved)
        };
        let mut by_vertex = vec![Vec::new(); self.weld.len()];
        for block in self.blocks.par_iter().map(of_block).collect::<Result<Vec<_>>>()? {
            block.into_iter().for_each(|(vertex, offsets)| by_vertex[vertex] = offsets);
        }
        let mut shapes: Vec<_> =
            self.terms.iter().map(|term| Shape::from_offsets(&term.name, [])).collect();
        for (vertex, &first) in (0..).zip(&self.weld) {
            for &(term, offset) in &by_vertex[first as usize] {
                shapes[term].vertices.push(vertex);
                shapes[term].offsets.push(offset);
            }
        }
        Ok(shapes.into_iter().zip(self.peaks.iter().copied()).collect())
    }
}
