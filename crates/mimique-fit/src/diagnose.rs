//! Measures a finished fit, and solves its worst frames again with each term off.

use glam::{Affine3A, Vec3};
use mimique_core::{Error, Progress, Result, Warnings};
use mimique_mesh::{Mask, Pose};
use mimique_rig::{Frame, Take};
use rayon::prelude::*;

use crate::closure::contact_gap;
use crate::fitter::Opened;
use crate::{
    Diagnosis, Fit, FitOptions, Fitter, GapTrack, GazeSource, HeadMotion, Role, Term, WorstFrame,
};

const WORST_FRAMES: usize = 3;
/// Worst frames are at least this many seconds apart.
const SPACING: f64 = 1.0;
/// A term is to blame if the error without it is below this share of the error with it.
const BLAME_BELOW: f32 = 0.85;
/// An error below this, in the plan's units, is nobody's fault.
const BLAMELESS: f64 = 0.02;
/// Frames measured together. Their sums are added in order, whatever the thread count.
const RUN: usize = 64;

/// One frame compared with the fitted rig, in head space.
#[derive(Default)]
pub(crate) struct Comparison {
    posed: Vec<Vec3>,
    fitted: Vec<Vec3>,
    frame: Frame,
}

impl Comparison {
    pub(crate) fn make(
        &mut self,
        fitter: &Fitter,
        opened: &Opened,
        index: usize,
        (controls, head): (&[f64], Pose),
    ) -> Result<()> {
        match &fitter.relaxed {
            Some(relaxed) => fitter.rig.pose_with(&relaxed.relaxers, controls, &mut self.posed),
            None => fitter.rig.pose_into(controls, &mut self.posed),
        }
        opened.observations.compare(index, &self.posed, &mut self.frame, &mut self.fitted)?;
        let Pose { rotation, translation } = head.inverse();
        let to_head =
            Affine3A::from_rotation_translation(rotation.as_quat(), translation.as_vec3());
        self.frame.points.iter_mut().for_each(|point| *point = to_head.transform_point3(*point));
        Ok(())
    }

    /// Each seen point with its squared distance.
    fn squares(&self) -> impl Iterator<Item = (usize, f32)> {
        let all = self.fitted.iter().zip(&self.frame.points).map(|(a, &b)| a.distance_squared(b));
        all.enumerate().filter(|pair| self.frame.is_valid(pair.0))
    }

    /// The take's points, NaN where unseen, and their distances, which are `unseen` there.
    pub(crate) fn seen(&self, unseen: f32) -> (Vec<Vec3>, Vec<f32>) {
        let count = self.fitted.len();
        let (mut points, mut distances) = (vec![Vec3::NAN; count], vec![unseen; count]);
        for (point, square) in self.squares() {
            (points[point], distances[point]) = (self.frame.points[point], square.sqrt());
        }
        (points, distances)
    }

    fn rms(&self) -> f32 {
        let (count, sum) =
            self.squares().fold((0, 0.0), |(n, sum), pair| (n + 1, sum + f64::from(pair.1)));
        (sum / f64::from(count.max(1))).sqrt() as f32
    }
}

/// The measurements of a run of frames.
#[derive(Default)]
struct Run {
    /// Each frame's root-mean-square and greatest error, and each closure's target and fitted gap.
    frames: Vec<(f32, f32, Vec<[f32; 2]>)>,
    /// Each point's sum of squared errors, and the number of frames that saw it.
    points: Vec<(f32, u32)>,
}

fn sample(fit: &Fit, time: f64) -> (Vec<f64>, Pose) {
    (fit.clip.curves.iter().map(|curve| curve.value_at(time)).collect(), fit.clip.head_at(time))
}

impl Fitter<'_> {
    /// Measures `fit`, which this fitter made from `take`. It reads the whole take again.
    pub fn diagnose(&self, take: &dyn Take, fit: &Fit, progress: &Progress) -> Result<Diagnosis> {
        if fit.clip.curves.len() != self.rig.graph.controls().len() {
            return Err(Error::usage(
                "the fit is of another rig",
                "diagnose it with the fitter that made it",
            ));
        }
        let diagnosis = self.open(take, &mut Warnings::new()).and_then(|opened| {
            let mut diagnosis = self.measure(&opened, fit, progress)?;
            diagnosis.worst = self.explain(&opened, fit, &diagnosis, progress)?;
            Ok(diagnosis)
        });
        diagnosis.map_err(|error| take.info().blame(error))
    }

    fn measure(&self, opened: &Opened, fit: &Fit, progress: &Progress) -> Result<Diagnosis> {
        let info = opened.take.info();
        progress.begin("report", info.frame_count as u64);
        let closures = if fit.markers.is_empty() { &self.anatomy().closures[..] } else { &[] };
        let measure_run = |&first: &usize| -> Result<Run> {
            let (mut run, mut now) = (Run::default(), Comparison::default());
            for index in first..(first + RUN).min(info.frame_count) {
                let (controls, head) = sample(fit, info.time(index));
                now.make(self, opened, index, (&controls, head))?;
                run.points.resize(now.fitted.len(), (0.0, 0));
                let mut greatest = 0.0f32;
                for (point, square) in now.squares() {
                    greatest = greatest.max(square);
                    run.points[point] = (run.points[point].0 + square, run.points[point].1 + 1);
                }
                let gaps = closures.iter().map(|closure| {
                    [&now.frame.points, &now.posed].map(|points| {
                        let gaps = closure
                            .stations
                            .iter()
                            .map(|s| contact_gap(s, points, closure.direction.as_dvec3()));
                        gaps.fold(0.0, f64::max) as f32
                    })
                });
                run.frames.push((now.rms(), greatest.sqrt(), gaps.collect()));
            }
            progress.advance(run.frames.len() as u64).map(|()| run)
        };

        let track = |closure: &mimique_rig::Closure| GapTrack {
            kind: closure.kind,
            target: Vec::new(),
            fitted: Vec::new(),
        };
        let mut diagnosis =
            Diagnosis { gaps: closures.iter().map(track).collect(), ..Diagnosis::default() };
        let mut totals: Vec<(f64, u32)> = Vec::new();
        let firsts: Vec<_> = (0..info.frame_count).step_by(RUN).collect();
        for firsts in firsts.chunks(4 * rayon::current_num_threads()) {
            for run in firsts.par_iter().map(measure_run).collect::<Vec<_>>() {
                let Run { frames, points } = run?;
                totals.resize(points.len(), (0.0, 0));
                for (total, (sum, count)) in totals.iter_mut().zip(points) {
                    *total = (total.0 + f64::from(sum), total.1 + count);
                }
                for (rms, greatest, gaps) in frames {
                    diagnosis.rms_error.push(rms);
                    diagnosis.max_error.push(greatest);
                    for (track, [target, fitted]) in diagnosis.gaps.iter_mut().zip(gaps) {
                        track.target.push(target);
                        track.fitted.push(fitted);
                    }
                }
            }
        }
        diagnosis.times = (0..info.frame_count).map(|index| info.time(index)).collect();
        diagnosis.point_error = totals
            .iter()
            .map(|&(sum, count)| (sum / f64::from(count.max(1))).sqrt() as f32)
            .collect();
        Ok(diagnosis)
    }

    fn explain(
        &self,
        opened: &Opened,
        fit: &Fit,
        diagnosis: &Diagnosis,
        progress: &Progress,
    ) -> Result<Vec<WorstFrame>> {
        let Diagnosis { times, rms_error, .. } = diagnosis;
        let mut order: Vec<_> = (0..times.len()).collect();
        order.sort_by(|&a, &b| rms_error[b].total_cmp(&rms_error[a]));
        let mut worst: Vec<WorstFrame> = Vec::new();
        for frame in order {
            if worst.len() < WORST_FRAMES
                && worst.iter().all(|w| (times[w.frame] - times[frame]).abs() >= SPACING)
            {
                let (mut now, (controls, head)) =
                    (Comparison::default(), sample(fit, times[frame]));
                now.make(self, opened, frame, (&controls, head))?;
                let (target, point_error) = now.seen(0.0);
                let (error, without) = (rms_error[frame], Vec::new());
                worst.push(WorstFrame {
                    frame,
                    error,
                    without,
                    best: error,
                    blame: None,
                    posed: now.posed,
                    target,
                    point_error,
                });
            }
        }

        let terms = self.terms_in_use(fit);
        progress.begin("worst frames", terms.len() as u64 + 1);
        let mut plain = self.options.clone();
        for &term in &terms {
            let mut options = self.options.clone();
            [&mut options, &mut plain]
                .into_iter()
                .for_each(|options| self.switch_off(term, options));
            self.rerun(&options, opened.take, &mut worst, |worst, error| {
                worst.without.push((term, error))
            })?;
            progress.advance(1)?;
        }
        plain.exact = true;
        self.rerun(&plain, opened.take, &mut worst, |worst, error| worst.best = error)?;
        for worst in &mut worst {
            let least = worst.without.iter().min_by(|a, b| a.1.total_cmp(&b.1));
            let matters = f64::from(worst.error) > BLAMELESS * opened.plan.unit;
            worst.blame = least
                .filter(|least| matters && least.1 < BLAME_BELOW * worst.error)
                .map(|least| least.0);
        }
        progress.advance(1).map(|()| worst)
    }

    fn rerun(
        &self,
        options: &FitOptions,
        take: &dyn Take,
        worst: &mut [WorstFrame],
        record: impl Fn(&mut WorstFrame, f32) + Sync,
    ) -> Result<()> {
        let fitter = self.with_options(options)?;
        let opened = fitter.open(take, &mut Warnings::new())?;
        worst.par_iter_mut().try_for_each(|worst| {
            let solved =
                fitter.solve(&opened, opened.windows.around(worst.frame), &Progress::default())?;
            let mut now = Comparison::default();
            // A frame with too few markers was bridged, and no term changes that.
            let error = match solved.iter().find(|solved| solved.index == worst.frame) {
                Some(solved) => now
                    .make(&fitter, &opened, worst.frame, (&solved.controls, solved.head))
                    .map(|()| now.rms())?,
                None => worst.error,
            };
            record(worst, error);
            Ok(())
        })
    }

    fn terms_in_use(&self, fit: &Fit) -> Vec<Term> {
        let (options, is_mesh) = (&self.options, fit.markers.is_empty());
        let terms = [
            (Term::Mask, options.mask.is_some() || (is_mesh && !options.exact)),
            (Term::Shape, is_mesh && options.shape_weight > 0.0),
            (
                Term::Closure,
                is_mesh && options.closure_weight > 0.0 && !self.anatomy().closures.is_empty(),
            ),
            (Term::Initial, options.initial_weight > 0.0),
            (Term::Regularization, fit.roles.contains(&Role::Regularized)),
            (Term::Exclusion, !options.include.is_empty() || !options.exclude.is_empty()),
            (Term::Gaze, fit.roles.contains(&Role::Gaze)),
            (Term::Smoothing, options.smoothing > 0.0),
            (
                Term::FixedHead,
                options.head == HeadMotion::Fixed && (is_mesh || fit.markers.len() > 2),
            ),
        ];
        terms.into_iter().filter(|term| term.1).map(|term| term.0).collect()
    }

    fn switch_off(&self, term: Term, options: &mut FitOptions) {
        match term {
            Term::Mask => options.mask = Some(Mask::new(vec![1.0; self.rig.mesh.points.len()])),
            Term::Shape if options.vertex_weight == 0.0 => {
                (options.vertex_weight, options.shape_weight) = (1.0, 0.0)
            }
            Term::Shape => options.shape_weight = 0.0,
            Term::Closure => options.closure_weight = 0.0,
            Term::Initial => options.initial_weight = 0.0,
            Term::Regularization => options.regularization.clear(),
            Term::Exclusion => (options.include, options.exclude) = Default::default(),
            Term::Gaze => options.gaze.source = GazeSource::Fit,
            Term::Smoothing => options.smoothing = 0.0,
            Term::FixedHead => options.head = HeadMotion::Solve,
        }
    }
}
