//! A take of clouds after tracking: a moving mesh, which is then fitted like any other.

use glam::Vec3;
use mimique_core::{Error, Progress, Result, WarningKind, Warnings};
use mimique_fit::follow::{Follower, Guess};
use mimique_fit::{Diagnosis, Fit, FitOptions, Fitter, GazeSource};
use mimique_mesh::{Mask, Pose};
use mimique_rig::{Frame, Span, Take, TakeInfo, TakeKind};

use crate::detail::{Components, Learner, ROUNDS, Settled, Skin};
use crate::face::{Face, eyeballs};
use crate::matching::quantile;
use crate::tracker::Tracker;
use crate::view::affine;

/// A rig that is usually more millimetres than this from the clouds is of another face.
const UNLIKE: f32 = 1.5;

/// What tracking needs besides a fit's options. Start from `default()`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrackOptions {
    /// Whether the clouds' brightness holds the skin from sliding. Turn it off under a projected
    /// pattern or moving shadows.
    pub brightness: bool,
    /// The principal components of detail to keep, up to 32. Too few, and wrinkles stand still;
    /// too many, and the skin boils. `None` keeps those that stand above the noise.
    pub components: Option<usize>,
}

impl Default for TrackOptions {
    fn default() -> Self {
        Self { brightness: true, components: None }
    }
}

/// A rig followed through a take of clouds or scans. It no longer needs the take.
pub struct Tracked<'a> {
    fitter: Fitter<'a>,
    /// That of the moving mesh.
    info: TakeInfo,
    poses: Vec<Guess>,
    gaps: Vec<Span>,
    distances: Vec<f32>,
    skin: Skin,
    components: Components,
}

impl<'a> Tracked<'a> {
    /// Follows the rig of `fitter` through `take`, and counts the frames off on `progress`.
    ///
    /// Of the fitter's options it uses the head's motion, the mask, the smoothing, the gaze and
    /// the neutral frame. The rest wait for [`Tracked::fit`].
    pub fn new(
        fitter: &Fitter<'a>,
        take: &dyn Take,
        options: &TrackOptions,
        progress: &Progress,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (info, mut own) = (take.info(), Warnings::new());
        let tracked = Self::follow(fitter, take, options, progress, &mut own);
        warnings.absorb(own, info.source.as_deref());
        tracked.map_err(|error| info.blame(error))
    }

    fn follow(
        user: &Fitter<'a>,
        take: &dyn Take,
        options: &TrackOptions,
        progress: &Progress,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (info, asked, mut plain) = (take.info(), user.options(), FitOptions::default());
        (plain.head, plain.mask, plain.gaze) = (asked.head, asked.mask.clone(), asked.gaze.clone());
        (plain.smoothing, plain.sharp) = (asked.smoothing, asked.sharp.clone());
        // A cloud hardly shows the tongue, whose controls would stand in for the lips' and jaw's.
        plain.exclude = vec!["tongue*".into(), "*Tongue*".into()];
        // Found before the fitter is copied, the anatomy serves every take of a batch.
        user.anatomy();
        let fitter = user.with_options(&plain)?;
        let follower = Follower::new(&fitter, info)?;
        let face = Face::new(&fitter, &follower.solved())?;
        let skin = Skin::new(&face)?;
        let mut tracker = Tracker::new(&fitter, follower, (&face, &skin), options.brightness);
        let (mut frame, mut next) = (Frame::default(), Frame::default());
        if let Some(index) = asked.markers.neutral_frame {
            let is_face = index < info.frame_count && {
                take.read(index, &mut frame)?;
                tracker.learn_neutral(index, &frame)
            };
            if !is_face {
                let advice =
                    format!("name a frame below {} that shows the face at rest", info.frame_count);
                return Err(Error::input("the face wasn't found in the neutral frame", advice)
                    .at(format!("frame {index}")));
            }
        }

        progress.begin("track", info.frame_count as u64);
        let (mut learner, mut distances, mut lost) = (Learner::default(), Vec::new(), 0);
        let read = |index, frame: &mut Frame| {
            if index < info.frame_count { take.read(index, frame) } else { Ok(()) }
        };
        let mut learn = |last: Option<(usize, Settled)>| {
            if let Some((index, settled)) = last {
                learner.push(index, &skin.displacements(&face, settled, &ROUNDS));
            }
        };
        read(0, &mut frame)?;
        let mut last = None;
        for index in 0..info.frame_count {
            // While one frame is tracked, the last one's detail is found and the next is read.
            let besides = || {
                learn(last.take());
                read(index + 1, &mut next)
            };
            let (found, read) = rayon::join(|| tracker.follow(index, &frame), besides);
            read?;
            lost += usize::from(found.is_none() && !frame.points.is_empty());
            distances.push(found.as_ref().map_or(f32::NAN, |found| found.1.distance));
            last = found.map(|found| (index, found.0));
            std::mem::swap(&mut frame, &mut next);
            progress.advance(1)?;
        }
        learn(last);

        let Tracker { follower, likeness, .. } = tracker;
        let (mut poses, gaps) = follower.finish().ok_or_else(|| {
            let advice = match asked.head {
                mimique_fit::HeadMotion::Fixed => "let the head be solved, since the clouds may not be in the rig's space",
                _ => "check the clouds' units (--take-units), and that the rig is this performer's or near it",
            };
            Error::input("the rig's face wasn't found in any frame", advice)
        })?;
        for Guess { controls, .. } in &mut poses {
            for opening in &face.openings {
                opening.finish_blink(fitter.solved_rig(), controls, face.ball.mm());
            }
        }
        warn(&distances, lost, face.ball.mm(), warnings);
        let mut components = learner.finish(options.components, face.ball.mm());
        components.mean.iter_mut().zip(likeness).for_each(|(mean, likeness)| *mean += likeness);
        let (mesh, mut info) = (&fitter.solved_rig().mesh, info.clone());
        (info.kind, info.point_count, info.marker_names) =
            (TakeKind::Mesh, mesh.points.len(), Vec::new());
        info.polygons = Some(mesh.polygons.clone());
        Ok(Self { fitter, info, poses, gaps, distances, skin, components })
    }

    /// The take as one moving mesh in the rig's topology and the clouds' space, with the detail
    /// that the rig lacks. Gaps are bridged.
    pub fn mesh(&self) -> impl Take {
        MovingMesh { tracked: self, with_mean: true }
    }

    /// Each frame's root-mean-square distance in metres from the visible face of the tracked rig to
    /// the cloud, counting no point as further than 5 mm. NaN in a gap.
    pub fn distances(&self) -> &[f32] {
        &self.distances
    }

    /// The motion from head space into the clouds' in frame `index`, if the take has it.
    pub fn head(&self, index: usize) -> Option<Pose> {
        self.poses.get(index).map(|pose| pose.head)
    }

    /// The number of principal components in the mesh's detail.
    pub fn components(&self) -> usize {
        self.components.count()
    }

    /// Solves the curves, with every term and option of a fit to a mesh.
    pub fn fit(
        &self,
        options: &FitOptions,
        progress: &Progress,
        warnings: &mut Warnings,
    ) -> Result<Fit> {
        let mut fit = self.fitter(options)?.fit(&self.motion(), progress, warnings)?;
        fit.clip.gaps.clone_from(&self.gaps);
        Ok(fit)
    }

    /// Measures `fit`, which [`Tracked::fit`] made with these `options`, against the moving mesh.
    pub fn diagnose(
        &self,
        options: &FitOptions,
        fit: &Fit,
        progress: &Progress,
    ) -> Result<Diagnosis> {
        self.fitter(options)?.diagnose(&self.motion(), fit, progress)
    }

    /// The mesh without its mean detail, which is anatomy and would only bias the controls.
    fn motion(&self) -> MovingMesh<'_> {
        MovingMesh { tracked: self, with_mean: false }
    }

    fn fitter(&self, options: &FitOptions) -> Result<Fitter<'a>> {
        let mut options = options.clone();
        options.markers = Default::default();
        match options.gaze.source {
            // The mesh's eyeballs weren't seen, so they mustn't argue with rotations that were.
            GazeSource::Given(_) => {
                let mut weights: Vec<_> =
                    self.fitter.masses().iter().map(|&mass| mass as f32).collect();
                eyeballs(self.fitter.anatomy()).for_each(|vertex| weights[vertex] = 0.0);
                options.mask = Some(Mask::new(weights));
            }
            _ => options.gaze.source = GazeSource::Fit,
        }
        self.fitter.with_options(&options)
    }
}

fn warn(distances: &[f32], lost: usize, mm: f32, warnings: &mut Warnings) {
    let tracked = || distances.iter().copied().filter(|distance| distance.is_finite());
    if let Some(first) = distances.iter().position(|distance| distance.is_nan()) {
        let (all, gaps) = (distances.len(), distances.len() - tracked().count());
        let message = format!(
            "the face is missing from {gaps} of {all} frames ({} empty), first in frame {first}; the curves bridge them, and the clip marks them as gaps",
            gaps - lost
        );
        warnings.push(WarningKind::Missing, message);
    }
    let usual = quantile(tracked(), 0.5);
    if usual > UNLIKE * mm {
        let message = format!(
            "the rig is usually {:.1} mm from the clouds; if it isn't this performer's, name a frame at rest with --neutral-frame",
            1000.0 * usual
        );
        warnings.push(WarningKind::Missing, message);
    }
}

struct MovingMesh<'a> {
    tracked: &'a Tracked<'a>,
    with_mean: bool,
}

impl Take for MovingMesh<'_> {
    fn info(&self) -> &TakeInfo {
        &self.tracked.info
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        let Tracked { fitter, poses, skin, components, .. } = self.tracked;
        let Guess { controls, head } = poses.get(index).ok_or_else(|| {
            Error::usage(
                format!("the take has only {} frames", poses.len()),
                "count frames from zero",
            )
        })?;
        fitter.solved_rig().pose_into(controls, &mut frame.points);
        let mut displacements: Vec<Vec3> =
            if self.with_mean { components.mean.clone() } else { skin.still() };
        components.add(index, &mut displacements);
        skin.displace(&mut frame.points, &displacements);
        let cloud_from_head = affine(*head);
        frame.points.iter_mut().for_each(|point| *point = cloud_from_head.transform_point3(*point));
        frame.valid.clear();
        frame.brightness.clear();
        Ok(())
    }
}
