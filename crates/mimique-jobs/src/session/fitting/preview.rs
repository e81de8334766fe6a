//! One frame of a take, solved or measured quickly enough to follow a slider.

use glam::Vec3;
use mimique_core::{Error, Progress, Result, Warnings};
use mimique_fit::{Fitter, Frames, Role};
use mimique_mesh::{Pose, SurfacePoint};
use mimique_rig::{Frame, Rig, Take, TakeInfo, TakeKind};
use mimique_track::{TrackOptions, Tracked};

use super::spread;

/// A pose of the rig against one frame of a take. Distances are metres, and NaN where unseen.
#[derive(Clone, Debug, Default)]
pub struct FrameFit {
    /// The frame, counted from zero.
    pub frame: usize,
    /// The value of each control.
    pub controls: Vec<f64>,
    /// The motion from head space into the take's.
    pub head: Pose,
    /// The role of each control.
    pub roles: Vec<Role>,
    /// The take in head space: its vertices, its cloud, or a point for each of `markers`.
    pub points: Vec<Vec3>,
    /// For a cloud, how bright to draw each of those, from 0 to 1.
    pub brightness: Vec<f32>,
    /// The markers in use, and their places on the rig.
    pub markers: Vec<(String, SurfacePoint)>,
    /// Each marker's distance from its place.
    pub marker_error: Vec<f32>,
    /// Each vertex's distance from the take. Between markers it is interpolated.
    pub vertex_error: Vec<f32>,
}

impl FrameFit {
    /// The root-mean-square and the greatest error of the markers, or else of the vertices.
    pub fn errors(&self) -> Option<[f32; 2]> {
        let all = if self.markers.is_empty() { &self.vertex_error } else { &self.marker_error };
        let seen = || all.iter().copied().filter(|error| error.is_finite());
        let squares: f32 = seen().map(|error| error * error).sum();
        Some([(squares / seen().count() as f32).sqrt(), seen().reduce(f32::max)?])
    }
}

/// A rig, its settings and a take, prepared for any number of single frames.
pub struct Preview<'a> {
    rig: &'a Rig,
    fitter: &'a Fitter<'a>,
    take: &'a dyn Take,
    /// Clouds have none, since each is tracked afresh.
    frames: Option<Frames<'a>>,
}

impl<'a> Preview<'a> {
    /// Checks `take` against `rig`, which `fitter` is for.
    pub fn new(
        (rig, fitter): (&'a Rig, &'a Fitter<'a>),
        take: &'a dyn Take,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let is_cloud = take.info().kind == TakeKind::Cloud;
        let frames = (!is_cloud).then(|| fitter.frames(take, warnings)).transpose()?;
        Ok(Self { rig, fitter, take, frames })
    }

    /// Solves frame `index` by itself, with no smoothing.
    pub fn solve(
        &self,
        index: usize,
        tracking: &TrackOptions,
        progress: &Progress,
    ) -> Result<FrameFit> {
        self.check(index)?;
        if let Some(frames) = &self.frames {
            let (controls, head) = frames.solve(index, progress)?;
            return self.measure(index, controls, head);
        }
        let mut options = self.fitter.options().clone();
        let neutral = options.markers.neutral_frame;
        neutral.into_iter().try_for_each(|neutral| self.check(neutral))?;
        (options.smoothing, options.markers.neutral_frame) = (0.0, neutral.map(|_| 1));
        let excerpt = Excerpt::new(self.take, [index].into_iter().chain(neutral).collect());
        let (fitter, unheard) = (self.fitter.with_options(&options)?, &mut Warnings::new());
        let tracked = Tracked::new(&fitter, &excerpt, tracking, progress, unheard)?;
        let fit = tracked.fit(&options, progress, unheard)?;
        let controls = fit.clip.curves.iter().map(|curve| curve.value_at(0.0)).collect();
        Ok(FrameFit { roles: fit.roles, ..self.measure(index, controls, fit.clip.head_at(0.0))? })
    }

    /// Measures a pose, such as a solved clip's, against frame `index`.
    pub fn measure(&self, index: usize, controls: Vec<f64>, head: Pose) -> Result<FrameFit> {
        self.check(index)?;
        let (rig, mut fit) = (self.rig, FrameFit { frame: index, head, ..FrameFit::default() });
        if let Some(frames) = &self.frames {
            (fit.roles, fit.markers) = (frames.roles().to_vec(), frames.markers());
            (fit.points, fit.vertex_error) = frames.compare(index, (&controls, head))?;
            if !fit.markers.is_empty() {
                fit.marker_error = std::mem::take(&mut fit.vertex_error);
                fit.vertex_error =
                    spread::of_markers(rig, &rig.pose(&controls), &fit.markers, &fit.marker_error);
            }
        } else {
            let (mut frame, to_head) = (Frame::default(), head.inverse());
            self.take.read(index, &mut frame)?;
            let seen = || (0..frame.points.len()).filter(|&point| frame.is_valid(point));
            let in_head = |point: usize| to_head.apply(frame.points[point].as_dvec3()).as_vec3();
            fit.points = seen().map(in_head).collect();
            fit.brightness = match frame.brightness.is_empty() {
                true => spread::relief(rig, &fit.points),
                false => seen().map(|point| frame.brightness[point]).collect(),
            };
            fit.roles = super::roles(&rig.graph, self.fitter.options());
            fit.vertex_error = spread::of_cloud(rig, &rig.pose(&controls), &fit.points);
        }
        Ok(FrameFit { controls, ..fit })
    }

    fn check(&self, index: usize) -> Result<()> {
        let (info, count) = (self.take.info(), self.take.info().frame_count);
        if index < count {
            return Ok(());
        }
        let advice = format!("it has {count}, counted from zero");
        Err(info.blame(Error::input(format!("the take has no frame {index}"), advice)))
    }
}

/// Some frames of a take, as a take of their own.
struct Excerpt<'a> {
    take: &'a dyn Take,
    frames: Vec<usize>,
    info: TakeInfo,
}

impl<'a> Excerpt<'a> {
    fn new(take: &'a dyn Take, frames: Vec<usize>) -> Self {
        let whole = take.info();
        let mut info = TakeInfo::new(whole.kind, frames.len(), whole.point_count);
        (info.rate, info.source) = (whole.rate, whole.source.clone());
        Self { take, frames, info }
    }
}

impl Take for Excerpt<'_> {
    fn info(&self) -> &TakeInfo {
        &self.info
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        self.take.read(self.frames[index], frame)
    }
}
