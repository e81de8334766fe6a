//! The steps that an actor's build and a character's share.

use glam::Vec3;
use mimique_core::{Progress, Result, WarningKind, Warnings};
use mimique_rig::{Joint, KnownPose, Muscles, PoseKind, Rig};
use rayon::prelude::*;

use crate::assemble::{Parts, assemble};
use crate::examples::{Example, Shown};
use crate::face::Face;
use crate::flesh::Flesh;
use crate::matrix::{Matrix, Sample};
use crate::nodes::Nodes;
use crate::source::Source;
use crate::terms::{self, jaw_of};
use crate::{Atlas, BuildReport, Built, driver, jaw};

/// Poses are made this many at a time, which bounds the memory.
const BATCH: usize = 96;
/// An RMS error above this, in an adult's millimetres, gets a warning.
const POOR: f64 = 1.0;
/// The most recorded poses that a model keeps for its autoencoder.
const MOST_KEPT: usize = 1500;

pub struct Training<'a> {
    pub face: &'a Face<'a>,
    pub source: &'a Source,
    pub atlas: &'a Atlas,
    pub flesh: &'a Flesh<'a>,
    pub examples: &'a [Example],
    /// Makes an example, given its number.
    pub show: &'a (dyn Fn(usize) -> Result<Shown> + Sync),
    /// How far each vertex goes with the jaw.
    pub skin: &'a [f32],
    pub progress: &'a Progress,
}

impl Training<'_> {
    /// The mandible's pose in each example.
    pub fn jaw_poses(&self) -> Result<Vec<mimique_mesh::Pose>> {
        self.progress.begin("Measuring the jaw", self.examples.len() as u64);
        let pose = |index| self.progress.advance(1).and_then(|()| Ok((self.show)(index)?.jaw));
        (0..self.examples.len()).into_par_iter().map(pose).collect()
    }

    /// The model without its autoencoder, and each example's vector, which `vector_of` gives.
    pub fn model(
        &self,
        jaw: Joint,
        label: &str,
        vector_of: impl Fn(usize, &Shown) -> Vec<f64> + Sync,
    ) -> Result<(Rig, Vec<Vec<f64>>)> {
        let terms = terms::terms(self.atlas);
        let mut matrix = Matrix::new(self.face, &terms, self.flesh.lines(), self.skin);
        let mut vectors = Vec::new();
        self.progress.begin(label, self.examples.len() as u64);
        let sample = |index: usize| {
            let (shown, example) = ((self.show)(index)?, &self.examples[index]);
            let vector = vector_of(index, &shown);
            let sample = Sample {
                terms: terms::values(&terms, &vector),
                points: shown.points,
                jaw: jaw.local_motion(&jaw::motions(jaw_of(&vector))),
                weight: if example.is_left_out { 0.0 } else { example.weight * example.emphasis },
            };
            self.progress.advance(1).map(|()| (sample, vector))
        };
        for first in (0..self.examples.len()).step_by(BATCH) {
            let batch = (first..self.examples.len().min(first + BATCH)).into_par_iter();
            let (samples, own): (Vec<_>, Vec<_>) = batch.map(sample).collect::<Result<_>>()?;
            matrix.add(&samples);
            vectors.extend(own);
        }
        let shapes = matrix.solve(self.progress)?;
        let mut nodes = Nodes::of(&self.face.rig.graph);
        let drivers = driver::links(self.source, self.examples, &vectors, &mut nodes);
        let muscles = Muscles::new(self.flesh.muscles(self.atlas), self.atlas.text());
        let parts = Parts { terms: &terms, shapes, drivers, jaw, skin: self.skin, muscles };
        Ok((assemble(self.face, self.source, nodes, parts)?, vectors))
    }

    /// The poses for the autoencoder to learn, now and whenever it learns again.
    pub fn known_poses(&self, vectors: &[Vec<f64>]) -> Vec<KnownPose> {
        let learnt = self.examples.iter().zip(vectors).filter(|pair| !pair.0.is_left_out);
        let (recorded, posed): (Vec<_>, Vec<_>) = learnt.partition(|pair| pair.0.is_recorded());
        let step = recorded.len().div_ceil(MOST_KEPT).max(1);
        let known = |kind, step: usize| {
            move |(example, vector): (&Example, &Vec<f64>)| {
                let values = vector.iter().map(|&value| value as f32).collect();
                KnownPose::new(kind, example.weight as f32 * step as f32, values)
            }
        };
        let recorded = recorded.into_iter().step_by(step).map(known(PoseKind::Recorded, step));
        posed.into_iter().map(known(PoseKind::Posed, 1)).chain(recorded).collect()
    }

    /// Measures the finished `rig` on the examples that were left out.
    pub fn conclude(
        &self,
        rig: Rig,
        vectors: &[Vec<f64>],
        tetrahedra: usize,
        warnings: &mut Warnings,
    ) -> Result<Built> {
        rig.validate()?;
        let layer = rig.strain_layer()?;
        let left_out: Vec<_> =
            (0..vectors.len()).filter(|&i| self.examples[i].is_left_out).collect();
        self.progress.begin("Measuring the error", left_out.len() as u64);
        let miss = |&index: &usize| {
            let mut controls = rig.graph.defaults();
            layer.controls.iter().zip(&vectors[index]).for_each(|(&c, &value)| controls[c] = value);
            let pairs = rig.pose(&controls).into_iter().zip((self.show)(index)?.points);
            let squares = pairs.map(|(a, b): (Vec3, Vec3)| f64::from(a.distance_squared(b)));
            let miss = squares.fold([0.0f64; 2], |[sum, worst], own| [sum + own, worst.max(own)]);
            self.progress.advance(1).map(|()| miss)
        };
        let misses: Vec<_> = left_out.par_iter().map(miss).collect::<Result<_>>()?;
        let count = (misses.len() * rig.mesh.points.len()).max(1) as f64;
        let report = BuildReport {
            curves: self.atlas.curves.len(),
            tetrahedra,
            poses: vectors.len() - left_out.len(),
            left_out: left_out.len(),
            rms_error: (misses.iter().map(|miss| miss[0]).sum::<f64>() / count).sqrt(),
            worst_error: misses.iter().fold(0.0, |worst: f64, miss| worst.max(miss[1])).sqrt(),
            kept: self.source.kept_names.clone(),
        };
        if report.rms_error > POOR * self.face.unit {
            let message = format!(
                "the model misses its poses by {:.1} mm, so something moves that its curves can't \
                 feel; name such controls in --keep, or check the landmarks and the takes",
                1e3 * report.rms_error
            );
            warnings.push(WarningKind::Missing, message);
        }
        Ok(Built { rig, anatomy: self.flesh.picture(self.atlas), report })
    }
}
