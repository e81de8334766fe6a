//! A take of clouds as the witness camera reads it.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};
use mimique_formats::stereo::Capture;
use mimique_mesh::Pose;
use mimique_rig::{Frame, Rate, Rig, Take, TakeInfo, TakeKind};

use crate::Runner;
use crate::caches;
use crate::content::Content;
use crate::render::RenderSettings;
use crate::render::output::Destination;
use crate::render::reference::{duration, nearest_frame};
use crate::target::{parent, resolve};

/// The number of frames from which the framing, the exposure and the scale are settled.
const SAMPLES: usize = 5;

pub(in crate::render) struct Clouds {
    pub path: PathBuf,
    take: Box<dyn Take>,
    /// Its rate, if its frames have no times.
    pub rate: Rate,
    pub capture: Option<Capture>,
}

/// Whether `path` is a PLY file whose header promises no faces.
fn is_bare_ply(path: &Path) -> bool {
    let Ok(file) = std::fs::File::open(path) else { return false };
    let mut lines = BufReader::new(file.take(1 << 16)).lines().map_while(|line| line.ok());
    let has_faces = |line: &str| {
        matches!(line.split_whitespace().collect::<Vec<_>>()[..],
            ["element", name, count] if ["face", "tristrips"].contains(&name) && count != "0")
    };
    lines.next().is_some_and(|line| line.trim() == "ply")
        && lines
            .find(|line| has_faces(line) || line.trim() == "end_header")
            .is_some_and(|l| !has_faces(&l))
}

impl Runner {
    /// The clouds at `path`, unless it is something else, such as a rig.
    pub(in crate::render) fn clouds_alone(
        &mut self,
        path: &Path,
        settings: &RenderSettings,
    ) -> Result<Option<Clouds>> {
        if let Some(named) = &settings.clouds {
            return (named == path).then(|| self.witnessed(path, None, Some(true))).transpose();
        }
        match Content::of(path)? {
            Content::Meshes if is_bare_ply(path) => {
                self.witnessed(path, None, Some(true)).map(Some)
            }
            content @ Content::Take(_) if !path.is_file() => match self.witnessed(path, None, None)
            {
                Ok(clouds) if clouds.info().kind == TakeKind::Cloud => Ok(Some(clouds)),
                Err(error) if !matches!(self.capture_of(path), Ok(None)) => Err(error),
                // It may as well be a rig that lacks its neutral.
                _ => {
                    let error = content.is_not("a rig", path);
                    let advice = format!("{}; --clouds draws frames as points", error.advice());
                    Err(Error::input(error.problem(), advice).in_file(path))
                }
            },
            // A cache that holds a moving mesh serves as a rig instead, and warns as one.
            caches::ALEMBIC | caches::USD_TAKE => {
                let warnings = self.warnings.clone();
                match self.witnessed(path, None, None) {
                    Ok(clouds) if clouds.info().kind == TakeKind::Cloud => Ok(Some(clouds)),
                    _ => {
                        self.warnings = warnings;
                        Ok(None)
                    }
                }
            }
            _ => Ok(None),
        }
    }

    /// Opens a take whose frames are `known` to be clouds, or else may be.
    pub(super) fn witnessed(
        &mut self,
        path: &Path,
        rig: Option<&Rig>,
        known: Option<bool>,
    ) -> Result<Clouds> {
        let capture = self.capture_of(path);
        let opened = self.take_file_with(path, rig, true, |options| {
            // The film's rate says less about a take's than the clip does.
            (options.fallback_rate, options.clouds) = (None, known.or(options.clouds));
        });
        Ok(Clouds { path: path.into(), capture: capture?, take: opened?.take, rate: Rate::DEFAULT })
    }
}

impl Clouds {
    pub fn info(&self) -> &TakeInfo {
        self.take.info()
    }

    pub fn duration(&self) -> f64 {
        duration(self.info(), self.rate)
    }

    pub fn time(&self, frame: usize) -> f64 {
        self.info().times.get(frame).copied().unwrap_or(self.rate.time(frame))
    }

    /// The frame that is shown at `time`.
    pub fn frame_at(&self, time: f64) -> usize {
        nearest_frame(self.info(), self.rate, time)
    }

    /// The number that its file has, which is that of its images in the footage.
    pub fn number(&self, frame: usize) -> usize {
        self.info().start_frame.unwrap_or(0.0) as usize + frame
    }

    /// The frame whose file was named, if the whole sequence was found from one of them.
    pub fn named_frame(&self) -> Option<usize> {
        let stem = self.path.file_stem().filter(|_| self.path.is_file())?.to_str()?;
        let digits = stem.rsplit(|c: char| !c.is_ascii_digit()).find(|run| !run.is_empty())?;
        let frame = digits.parse::<usize>().ok()?.checked_sub(self.info().start_frame? as usize)?;
        (frame < self.info().frame_count).then_some(frame)
    }

    /// Frame `index`, moved by `pose`.
    pub fn read(&self, index: usize, pose: Pose) -> Result<Frame> {
        let mut frame = Frame::default();
        self.take.read(index, &mut frame)?;
        let matrix = glam::DAffine3::from_rotation_translation(pose.rotation, pose.translation);
        for point in &mut frame.points {
            *point = matrix.transform_point3(point.as_dvec3()).as_vec3();
        }
        Ok(frame)
    }

    /// A few frames that are no gaps, from all through the take.
    pub fn samples(&self) -> Result<Vec<usize>> {
        let (count, mut frame, mut found) = (self.info().frame_count, Frame::default(), Vec::new());
        for part in 0..SAMPLES {
            let (first, end) = (part * count / SAMPLES, (part + 1) * count / SAMPLES);
            let middle = first.midpoint(end);
            for index in (middle..end).chain(first..middle) {
                self.take.read(index, &mut frame)?;
                if !frame.points.is_empty() {
                    found.push(index);
                    break;
                }
            }
        }
        Ok(found)
    }

    /// Refuses to write pictures where they could replace the footage, or be taken for it.
    pub fn check_output(&self, destination: &Destination) -> Result<()> {
        let (file, folder) = (resolve(&destination.path), resolve(parent(&destination.path)));
        let mut footage = self.capture.iter().flat_map(|capture| &capture.footage);
        if footage.any(|path| [&file, &folder].contains(&&resolve(path))) {
            let problem = "this is where the clouds' footage lies";
            return Err(Error::usage(problem, "write somewhere else").in_file(&destination.path));
        }
        Ok(())
    }
}
