//! Marker takes.
//!
//! A few dozen markers can't tell fifty controls apart, and another performer's
//! motion is never quite the rig's. Left alone, the controls would chase that
//! difference with large values that cancel. So the misfit is measured on a few
//! frames first, and every control is restrained in proportion to it: not at all
//! when the markers really are on this rig.

mod gaps;
mod layout;
pub(crate) mod neutral;

use std::ops::Range;

use glam::{DVec3, Vec3};
use mimique_core::{Error, Result, Warnings};
use mimique_mesh::{Pose, SurfacePoint, fit_pose};
use mimique_rig::{Anatomy, Frame, Rig, Take};

use self::gaps::Gaps;
use self::layout::Layout;
use crate::frame::{FrameSolver, Restraint, Target};
use crate::metric::Metric;
use crate::observations::{Observations, Observed, Shortfall, Visitor, warn_of_moving_head};
use crate::plan::Plan;
use crate::points::{PointEnergy, PointSet};
use crate::state::POSE_COLUMNS;
use crate::{FitOptions, HeadMotion};

/// The number of frames on which the misfit is measured.
const CALIBRATION_FRAMES: usize = 24;
/// The value of a control that is as unlikely as one marker's typical misfit.
const USUAL_VALUE: f64 = 0.2;
/// The least variance of the misfit, in the plan's units, when the performer isn't the rig.
const LEAST_FOREIGN_MISFIT: f64 = 0.05;
/// No expression moves most of a face this far, in the plan's units.
const DISPLACED: f64 = 8.0;

/// A marker take, placed on a rig.
pub struct MarkerTake<'a> {
    take: &'a dyn Take,
    layout: Layout,
    set: PointSet,
    /// Where each marker is at rest, and its weight when seen.
    rest: Vec<DVec3>,
    masses: Vec<f64>,
    moving_head: bool,
    gaps: Option<Gaps>,
    /// The variance of the rig's misfit on each axis of a marker, in the plan's units.
    misfit: f64,
}

impl<'a> MarkerTake<'a> {
    pub fn open(
        rig: &Rig,
        anatomy: &Anatomy,
        options: &FitOptions,
        plan: &Plan,
        take: &'a dyn Take,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mesh = rig.pose(&rig.graph.defaults());
        let layout = Layout::new(rig, &mesh, anatomy, &options.markers, take, warnings)?;
        let points: Vec<_> = layout.markers.iter().map(|marker| marker.point).collect();
        let mut set = PointSet::new(rig, &points);
        set.offsets = layout.markers.iter().map(|marker| marker.offset).collect();
        let mass = |point: &SurfacePoint| {
            let masked = options
                .mask
                .as_ref()
                .map(|mask| point.terms().map(|(v, w)| mask.weights()[v] * w).sum::<f32>());
            f64::from(masked.unwrap_or(1.0).max(0.0))
                / (points.len() as f64 * plan.unit * plan.unit)
        };
        let mut opened = Self {
            take,
            rest: points
                .iter()
                .zip(&set.offsets)
                .map(|(p, &offset)| p.position(&mesh).as_dvec3() + offset)
                .collect(),
            masses: points.iter().map(mass).collect(),
            moving_head: options.head == HeadMotion::Solve,
            gaps: None,
            misfit: 0.0,
            layout,
            set,
        };
        if opened.masses.iter().filter(|&&mass| mass > 0.0).count() < opened.fewest_markers() {
            let advice = "map more of them, widen the mask, or hold the head fixed";
            return Err(Error::input("too few markers are in use to find the head's pose", advice));
        }
        if !opened.moving_head && opened.head_moves(plan.unit)? {
            warn_of_moving_head(warnings);
        }
        if !options.exact {
            let least = if opened.layout.relative { LEAST_FOREIGN_MISFIT } else { 0.0 };
            opened.misfit = opened.measure_misfit(rig, plan)?.max(least);
            opened.gaps = Some(Gaps::find(&opened.layout, take)?);
        }
        Ok(opened)
    }

    fn fewest_markers(&self) -> usize {
        if self.moving_head { 3 } else { 1 }
    }

    /// Whether, in any of a few frames, nearly every marker is far from its place at rest.
    fn head_moves(&self, unit: f64) -> Result<bool> {
        let (count, mut frame) = (self.take.info().frame_count, Frame::default());
        for index in (0..count).step_by(count.div_ceil(CALIBRATION_FRAMES)) {
            self.layout.read(self.take, index, &mut frame)?;
            let seen = (0..self.rest.len()).filter(|&marker| frame.valid[marker]);
            let moved =
                |&m: &usize| frame.points[m].as_dvec3().distance(self.rest[m]) > DISPLACED * unit;
            if seen.clone().count() > 3 && 5 * seen.clone().filter(moved).count() > 4 * seen.count()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn measure_misfit(&self, rig: &Rig, plan: &Plan) -> Result<f64> {
        let head = if self.moving_head { HeadMotion::Solve } else { HeadMotion::Fixed };
        let (options, initial) =
            (FitOptions { head, ..FitOptions::default() }, rig.graph.defaults());
        let mut solver = FrameSolver::new(rig, plan, &options, Restraint::default());
        let (info, count, mut variances) = (self.take.info(), self.rest.len() as f64, Vec::new());
        for index in (0..info.frame_count).step_by(info.frame_count.div_ceil(CALIBRATION_FRAMES)) {
            self.visit(index..index + 1, &|_| None, &mut |energy, Observed { head, .. }| {
                let target =
                    Target { index, time: info.time(index), points: &[], head, initial: &initial };
                let Some(solved) = solver.solve(energy, &target) else { return Ok(()) };
                let inside =
                    plan.columns.iter().filter(|c| !c.range.contains(&solved.controls[c.control]));
                let freedom = 3.0 * count - (inside.count() + POSE_COLUMNS) as f64;
                variances.push(solved.misfit * count / freedom.max(count / 2.0));
                Ok(())
            })?;
        }
        // The upper quartile, since a take may be mostly at rest, where any rig fits.
        variances.sort_by(f64::total_cmp);
        Ok(variances.get(variances.len() * 3 / 4).copied().unwrap_or(0.0))
    }
}

impl Observations for MarkerTake<'_> {
    fn visit(
        &self,
        range: Range<usize>,
        shortfall: &Shortfall,
        visitor: &mut Visitor,
    ) -> Result<()> {
        let mut energy = PointEnergy::new(&self.set, Metric::diagonal(self.masses.clone()));
        let mut frame = Frame::default();
        for index in range {
            self.layout.read(self.take, index, &mut frame)?;
            let seen = (0..self.rest.len())
                .filter(|&marker| frame.valid[marker] && self.masses[marker] > 0.0);
            if seen.clone().count() < self.fewest_markers() {
                continue;
            }
            energy.targets.clone_from(&frame.points);
            for (marker, &mass) in self.masses.iter().enumerate() {
                energy.metric.masses[marker] = if frame.valid[marker] { mass } else { 0.0 };
                if let (false, Some(gaps)) = (frame.valid[marker], &self.gaps)
                    && let Some((guess, doubt)) =
                        gaps.guess(&self.layout, self.take, (index, &frame), marker)?
                {
                    energy.targets[marker] = guess;
                    energy.metric.masses[marker] = mass * self.misfit / (self.misfit + doubt);
                }
            }
            if let Some(offsets) = shortfall(index) {
                let pairs = energy.targets.iter_mut().zip(&self.layout.markers);
                pairs.for_each(|(target, marker)| *target -= marker.point.position(&offsets));
            }
            let pairs =
                seen.map(|marker| (self.rest[marker], frame.points[marker].as_dvec3(), 1.0));
            let head = if self.moving_head { fit_pose(pairs) } else { Pose::IDENTITY };
            visitor(&mut energy, Observed { index, points: &[], head })?;
        }
        Ok(())
    }

    fn compare(
        &self,
        index: usize,
        posed: &[Vec3],
        frame: &mut Frame,
        fitted: &mut Vec<Vec3>,
    ) -> Result<()> {
        fitted.clear();
        fitted.extend(
            self.layout.markers.iter().map(|m| m.point.position(posed) + m.offset.as_vec3()),
        );
        self.layout.read(self.take, index, frame)
    }

    fn restraint(&self) -> Restraint {
        let each = self.misfit / self.rest.len() as f64;
        Restraint { quadratic: each / USUAL_VALUE.powi(2), linear: each / USUAL_VALUE, doubt: each }
    }

    fn markers(&self) -> Vec<(String, SurfacePoint)> {
        self.layout.markers.iter().map(|marker| (marker.name.clone(), marker.point)).collect()
    }
}
