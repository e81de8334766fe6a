//! Takes whose frames share no points: point clouds and raw scans.

mod detect;
mod scan;

use std::path::{Path, PathBuf};

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::{FileSpace, Frame, Rig, Take, TakeInfo, TakeKind, Units};

pub(super) use self::detect::are_clouds;
use super::source::{Source, Stored};
use super::{Poses, TakeOptions, timing};
use crate::folder::mesh_file::read_start;
use crate::space::record;
use crate::stereo::Capture;
use crate::text::decode;

/// The span in metres of most of a cloud of a face, with or without what is round it.
const FACE_SPANS: [f64; 2] = [0.06, 0.6];

/// Where a take's clouds come from.
pub(super) enum Origin {
    /// One OBJ or PLY file for each frame.
    Files(Vec<PathBuf>),
    /// A cache with this many points in each frame.
    Cache(Box<dyn Source>, usize),
    /// A scene's mesh whose vertices change.
    Poses(Box<dyn Poses>),
}

impl Origin {
    /// Fills `frame` in the file's own coordinates, less the points that aren't finite.
    fn read(&self, index: usize, frame: &mut Frame, meters: Option<f32>) -> Result<()> {
        let Frame { points, brightness, valid, .. } = frame;
        points.clear();
        brightness.clear();
        valid.clear();
        match self {
            Self::Files(files) => scan::read(&files[index], meters, points, brightness)
                .map_err(|error| error.in_file(&files[index]))?,
            Self::Cache(source, count) => {
                points.resize(*count, Vec3::ZERO);
                source.fill(index, points)?;
            }
            Self::Poses(poses) => scan::of_mesh(&poses.mesh(index)?, meters, points, brightness),
        }
        // Depth cameras mark a pixel that they couldn't measure with NaN or with zeros.
        let is_seen = |point: &Vec3| (*point * 1e3).is_finite() && *point != Vec3::ZERO;
        if !points.iter().all(is_seen) {
            let mut seen = points.iter().map(is_seen);
            brightness.retain(|_| seen.next() == Some(true));
            points.retain(is_seen);
        }
        brightness.iter_mut().filter(|level| level.is_nan()).for_each(|level| *level = 0.0);
        Ok(())
    }
}

/// A take of clouds, in metres with Y up.
pub(super) struct CloudTake {
    info: TakeInfo,
    origin: Origin,
    pub space: FileSpace,
}

impl CloudTake {
    /// The numbered `files` at `path`, of which the first is the source's frame `start`.
    pub fn of_files(
        path: &Path,
        (start, files): (Option<u64>, Vec<PathBuf>),
        options: &TakeOptions,
        rig: Option<&Rig>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut info = TakeInfo::new(TakeKind::Cloud, files.len(), 0);
        (info.start_frame, info.source) = (start.map(|number| number as f64), Some(path.into()));
        let capture = Capture::of(path)?;
        let recorded = match &capture {
            Some(capture) => Some(FileSpace::new(capture.units, Default::default())),
            None => record::find(&decode(&read_start(&files[0], record::REACH)?)),
        };
        info.rate = (options.override_rate)
            .or(capture.and_then(|capture| capture.rate))
            .or(options.fallback_rate);
        Self::new(info, Origin::Files(files), recorded, options, rig, warnings)
    }

    /// The frames of a cache, taken as unrelated points.
    pub fn of_cache(
        mut stored: Stored,
        options: &TakeOptions,
        rig: Option<&Rig>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        timing::apply_options(&mut stored, options, warnings)?;
        let Stored { mut info, source, units, .. } = stored;
        (info.kind, info.marker_names) = (TakeKind::Cloud, Vec::new());
        let origin = Origin::Cache(source, info.point_count);
        let recorded = units.map(|units| FileSpace::new(units, Default::default()));
        Self::new(info, origin, recorded, options, rig, warnings)
    }

    /// The frames of a scene's mesh, with the space that its file records.
    pub fn of_poses(
        mut info: TakeInfo,
        (poses, recorded): (Box<dyn Poses>, Option<FileSpace>),
        options: &TakeOptions,
        rig: Option<&Rig>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        timing::apply_rates(&mut info, options);
        Self::new(info, Origin::Poses(poses), recorded, options, rig, warnings)
    }

    fn new(
        mut info: TakeInfo,
        origin: Origin,
        recorded: Option<FileSpace>,
        options: &TakeOptions,
        rig: Option<&Rig>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut first = Frame::default();
        for index in 0..info.frame_count {
            origin.read(index, &mut first, None).map_err(|e| e.at(format!("frame {index}")))?;
            if !first.points.is_empty() {
                break;
            }
        }
        if first.points.is_empty() {
            return Err(Error::input("none of its frames holds a point", "capture it again"));
        }
        info.point_count = first.points.len();
        let hint = options.space.or(recorded);
        let units = hint.units.unwrap_or_else(|| {
            // A frame of a few stray points says nothing of the size of a face.
            for step in 1..5 {
                let (index, mut other) = (step * (info.frame_count - 1) / 4, Frame::default());
                let is_read = origin.read(index, &mut other, None).is_ok();
                if is_read && other.points.len() > 2 * first.points.len() {
                    first = other;
                }
            }
            guess_units(&first.points, rig, warnings)
        });
        let axes = hint.axes.or(rig.map(|rig| rig.space.axes)).unwrap_or_default();
        Ok(Self { info, origin, space: FileSpace::new(units, axes) })
    }
}

impl Take for CloudTake {
    fn info(&self) -> &TakeInfo {
        &self.info
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        let meters = self.space.units.meters() as f32;
        let read = if index < self.info.frame_count {
            self.origin.read(index, frame, Some(meters))
        } else {
            let problem = format!("the take has only {} frames", self.info.frame_count);
            Err(Error::usage(problem, "count frames from zero"))
        };
        read.map_err(|error| self.info.blame(error.at(format!("frame {index}"))))?;
        frame.points.iter_mut().for_each(|point| *point = self.space.axes.import(*point * meters));
        Ok(())
    }
}

/// The rig's units if they make `points` the size of a face, and else the nearest of m, cm and mm.
fn guess_units(points: &[Vec3], rig: Option<&Rig>, warnings: &mut Warnings) -> Units {
    let span = |axis: usize| {
        let sampled = points.iter().step_by(points.len() / 2000 + 1);
        let mut values: Vec<f32> = sampled.map(|point| point[axis]).collect();
        values.sort_by(f32::total_cmp);
        f64::from(values[values.len() * 19 / 20] - values[values.len() / 20])
    };
    // A wall behind the face spreads the points along one axis at least.
    let mut spans = [0, 1, 2].map(span);
    spans.sort_by(f64::total_cmp);
    let misfit = |units: &Units| {
        let meters = spans[1] * units.meters();
        // A room is a likelier sight than a doll.
        (FACE_SPANS[0] / meters).powi(3).max(meters / FACE_SPANS[1]).max(1.0)
    };
    let usual = [Units::Meters, Units::Centimeters, Units::Millimeters];
    let candidates = rig.map(|rig| rig.space.units).into_iter().chain(usual);
    let units = candidates.min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or_default();
    if rig.is_none_or(|rig| rig.space.units != units) {
        let message = format!(
            "no units are stated, so it was read as {} (a cloud {:.1} cm across); --units overrides this",
            units.symbol(),
            spans[1] * units.meters() * 100.0
        );
        warnings.push(WarningKind::Guessed, message);
    }
    units
}
