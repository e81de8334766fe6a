//! Mesh takes: checking them against the rig, and turning their frames into energies.

mod anchors;
mod masses;

use std::ops::Range;
use std::sync::Mutex;

use glam::Vec3;
use mimique_core::{Error, Result, Warnings};
use mimique_mesh::{Bounds, Pose, SurfacePoint};
use mimique_rig::{Anatomy, Frame, Rig, Take};

use self::anchors::Anchors;
pub use self::masses::masses;
use crate::correspondence;
use crate::gram::{BATCH, Batch, Gram, GramEnergy};
use crate::metric::Metric;
use crate::observations::{
    Observations, Observed, Shortfall, Visitor, frame_name, warn_of_moving_head,
};
use crate::plan::Plan;
use crate::points::{PointEnergy, PointSet};
use crate::{FitOptions, HeadMotion, Solver};

/// A vertex this far beyond the rig's reach, in the plan's units, is no part of a performance.
const STRAY: f64 = 400.0;
/// Offsets below this, in the plan's units, are exporters' noise. Only an exact fit keeps them.
const NEGLIGIBLE: f64 = 0.002;

enum Path {
    Gram(Box<Gram>),
    General(PointSet, Metric),
}

/// What is worked out once for fitting a rig to mesh takes.
pub struct MeshModel {
    path: Path,
    anchors: Anchors,
    /// The vertices that count, and where they are at rest.
    counted: Vec<(usize, Vec3)>,
    /// How far from there a vertex is a stray.
    stray: f32,
    unit: f64,
    moving_head: bool,
    /// The vertices that closures, gaze and anchors look at.
    watched: Vec<usize>,
    /// Buffers to reuse, since fresh memory costs as much as reading into it.
    spare: Mutex<Vec<(Frame, Batch)>>,
}

impl MeshModel {
    pub fn new(
        rig: &Rig,
        anatomy: &Anatomy,
        options: &FitOptions,
        plan: &Plan,
        head: Bounds,
    ) -> Result<Self> {
        let count = rig.mesh.points.len();
        let (weld, mut masses) = rayon::join(
            // An exact fit counts every vertex, seam copies included.
            || if options.exact { (0..count as u32).collect() } else { rig.weld_map() },
            || masses(rig, anatomy, options, head),
        );
        for (vertex, &first) in weld.iter().enumerate() {
            let mass = std::mem::take(&mut masses[vertex]);
            masses[first as usize] = masses[first as usize].max(mass);
        }
        let total: f64 = masses.iter().sum();
        if total == 0.0 {
            return Err(Error::input(
                "the mask is zero everywhere",
                "give weight to the part to fit",
            ));
        }
        let rest = rig.pose(&rig.graph.defaults());
        let anchors = Anchors::new(rig, &rest, &masses, plan.unit);
        let counted = rest.into_iter().enumerate().filter(|pair| masses[pair.0] > 0.0).collect();
        let stray = (STRAY * plan.unit + 2.0 * anchors.reach()) as f32;
        masses.iter_mut().for_each(|mass| *mass /= total * plan.unit * plan.unit);
        let weights = [options.vertex_weight, options.shape_weight];
        let metric = Metric::of_mesh(rig, &weld, masses, weights, options.shape_angle_degrees);
        let negligible = if options.exact { 0.0 } else { (NEGLIGIBLE * plan.unit) as f32 };
        let gram = (options.solver == Solver::Auto)
            .then(|| Gram::new(rig, &metric, plan.center, negligible));
        let path = match gram.flatten() {
            Some(gram) => Path::Gram(Box::new(gram)),
            None => {
                let points: Vec<_> = (0..count as u32).map(SurfacePoint::vertex).collect();
                Path::General(PointSet::new(rig, &points), metric)
            }
        };
        let moving_head = options.head == HeadMotion::Solve;
        let watched = plan
            .closures
            .vertices()
            .chain(plan.gaze.vertices())
            .chain(anchors.vertices())
            .collect();
        Ok(Self {
            path,
            anchors,
            counted,
            stray,
            watched,
            unit: plan.unit,
            moving_head,
            spare: Mutex::default(),
        })
    }

    /// Checks that `take` is of this rig's mesh.
    pub fn open<'a>(
        &'a self,
        rig: &Rig,
        take: &'a dyn Take,
        warnings: &mut Warnings,
    ) -> Result<MeshTake<'a>> {
        let (info, mut frame) = (take.info(), Frame::default());
        correspondence::check_layout(rig, info)?;
        let opened = MeshTake { model: self, take };
        for index in [0, info.frame_count - 1] {
            opened.read(index, &mut frame)?;
            correspondence::check_edges(rig, &frame.points, self.unit)
                .map_err(|error| error.at(frame_name(info, index)))?;
            let head = opened.rough_pose(index, &frame.points)?;
            if !self.moving_head && self.anchors.are_displaced_by(head) {
                warn_of_moving_head(warnings);
                break;
            }
        }
        Ok(opened)
    }
}

/// A mesh take that matches its rig.
pub struct MeshTake<'a> {
    model: &'a MeshModel,
    take: &'a dyn Take,
}

impl MeshTake<'_> {
    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        self.take.read(index, frame)?;
        let problem = if frame.points.len() != self.take.info().point_count {
            format!("it has {} vertices, unlike the rest of the take", frame.points.len())
        } else if let Some(vertex) = frame.valid.iter().position(|&valid| !valid) {
            format!("vertex {vertex} is missing")
        } else {
            return Ok(());
        };
        Err(Error::input(problem, "export the frame again").at(frame_name(self.take.info(), index)))
    }

    fn rough_pose(&self, index: usize, points: &[Vec3]) -> Result<Pose> {
        self.model.anchors.rough_pose(points).ok_or_else(|| {
            self.refuse_strays(index, points, None).err().unwrap_or_else(|| {
                let advice = "check that it has the rig's vertex order, units and handedness";
                Error::input("the mesh is far from any pose of the rig", advice)
                    .at(frame_name(self.take.info(), index))
            })
        })
    }

    /// Names a vertex that lies far from its place under a `rough` pose, or without one, from the others.
    fn refuse_strays(&self, index: usize, points: &[Vec3], rough: Option<Pose>) -> Result<()> {
        let MeshModel { counted, stray, .. } = self.model;
        let middle = counted[counted.len() / 2];
        let distance = |&(vertex, rest): &(usize, Vec3)| match rough {
            Some(pose) => pose.apply(rest.as_dvec3()).as_vec3().distance(points[vertex]),
            None => points[vertex].distance(points[middle.0]) - rest.distance(middle.1),
        };
        let strays: Vec<_> = counted.iter().filter(|counted| distance(counted) > *stray).collect();
        match strays.first() {
            Some((vertex, _)) if rough.is_some() || 4 * strays.len() < counted.len() => {
                let problem =
                    format!("vertex {vertex} lies far from anywhere that the rig can put it");
                Err(Error::input(problem, "mend it, or leave it out with a mask")
                    .at(frame_name(self.take.info(), index)))
            }
            _ => Ok(()),
        }
    }

    /// Reads a frame, and returns its rough pose and the pose from which to start solving.
    fn read_posed(
        &self,
        index: usize,
        shortfall: &Shortfall,
        frame: &mut Frame,
    ) -> Result<(Pose, Pose)> {
        self.read(index, frame)?;
        frame
            .points
            .iter_mut()
            .zip(shortfall(index).unwrap_or_default())
            .for_each(|(p, by)| *p -= by);
        let rough = self.rough_pose(index, &frame.points)?;
        Ok((rough, if self.model.moving_head { rough } else { Pose::IDENTITY }))
    }

    /// One frame's buffer serves a whole batch, so that it stays in cache. The watched vertices
    /// are set aside, and put back when their frame's turn comes.
    fn visit_batches(
        &self,
        range: Range<usize>,
        shortfall: &Shortfall,
        energy: GramEnergy,
        frame: &mut Frame,
        visitor: &mut Visitor,
    ) -> Result<()> {
        let (watched, mut gauged) = (&self.model.watched, self.model.anchors.gauge(energy));
        let mut kept: Vec<(Pose, Vec<Vec3>)> = Vec::new();
        for first in range.clone().step_by(BATCH) {
            for (slot, index) in (first..range.end).take(BATCH).enumerate() {
                let (rough, head) = self.read_posed(index, shortfall, frame)?;
                if gauged.energy.load(slot, &frame.points, rough) > self.model.stray {
                    self.refuse_strays(index, &frame.points, Some(rough))?;
                }
                kept.push((head, watched.iter().map(|&vertex| frame.points[vertex]).collect()));
            }
            gauged.energy.project(kept.len());
            for (slot, (head, points)) in kept.drain(..).enumerate() {
                watched
                    .iter()
                    .zip(points)
                    .for_each(|(&vertex, point)| frame.points[vertex] = point);
                gauged.energy.select(slot);
                gauged.aim(&frame.points);
                visitor(
                    &mut gauged,
                    Observed { index: first + slot, points: &frame.points, head },
                )?;
            }
        }
        Ok(())
    }
}

impl Observations for MeshTake<'_> {
    fn visit(
        &self,
        range: Range<usize>,
        shortfall: &Shortfall,
        visitor: &mut Visitor,
    ) -> Result<()> {
        let spare = || self.model.spare.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let (mut frame, mut batch) = spare().pop().unwrap_or_default();
        let outcome = match &self.model.path {
            Path::Gram(gram) => self.visit_batches(
                range,
                shortfall,
                GramEnergy::new(gram, &mut batch),
                &mut frame,
                visitor,
            ),
            Path::General(set, metric) => {
                let mut gauged = self.model.anchors.gauge(PointEnergy::new(set, metric.clone()));
                range.into_iter().try_for_each(|index| {
                    let (rough, head) = self.read_posed(index, shortfall, &mut frame)?;
                    self.refuse_strays(index, &frame.points, Some(rough))?;
                    gauged.energy.targets.clone_from(&frame.points);
                    gauged.aim(&frame.points);
                    visitor(&mut gauged, Observed { index, points: &frame.points, head })
                })
            }
        };
        spare().push((frame, batch));
        outcome
    }

    fn compare(
        &self,
        index: usize,
        posed: &[Vec3],
        frame: &mut Frame,
        fitted: &mut Vec<Vec3>,
    ) -> Result<()> {
        posed.clone_into(fitted);
        self.read(index, frame)
    }
}
