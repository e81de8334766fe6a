//! Observed points over time.

use std::path::PathBuf;

use glam::Vec3;
use mimique_core::{Error, Result};
use mimique_mesh::Polygons;

use crate::Rate;

/// What a take's points are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TakeKind {
    /// The vertices of a mesh, in its order.
    #[default]
    Mesh,
    /// Markers on a face, which may drop out.
    Markers,
    /// Point clouds or raw scans, whose frames share no points. A frame with none is a gap.
    Cloud,
}

/// What is known about a take without reading its frames.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TakeInfo {
    /// What its points are.
    pub kind: TakeKind,
    /// The number of frames.
    pub frame_count: usize,
    /// The number of points in a frame. For clouds it is that of the first that has any.
    pub point_count: usize,
    /// Its rate, if the source or the user stated one.
    pub rate: Option<Rate>,
    /// Each frame's time in seconds from zero, rising. Empty if frames are evenly spaced.
    pub times: Vec<f64>,
    /// The source's number for the first frame.
    pub start_frame: Option<f64>,
    /// Each marker's name. Empty if they have none.
    pub marker_names: Vec<String>,
    /// The mesh's faces, if the source holds them.
    pub polygons: Option<Polygons>,
    /// The file or folder that messages should name.
    pub source: Option<PathBuf>,
}

impl TakeInfo {
    /// A take of this size, with nothing else known.
    pub fn new(kind: TakeKind, frame_count: usize, point_count: usize) -> Self {
        Self { kind, frame_count, point_count, ..Self::default() }
    }

    /// The time of frame `index`, at [`Rate::DEFAULT`] if the take has neither times nor a rate.
    pub fn time(&self, index: usize) -> f64 {
        self.times
            .get(index)
            .copied()
            .unwrap_or_else(|| self.rate.unwrap_or(Rate::DEFAULT).time(index))
    }

    /// The time of the last frame.
    pub fn duration(&self) -> f64 {
        self.time(self.frame_count.saturating_sub(1))
    }

    /// The name of marker `index`. Unnamed markers are called `0`, `1` and so on.
    pub fn marker_name(&self, index: usize) -> String {
        self.marker_names.get(index).cloned().unwrap_or_else(|| index.to_string())
    }

    /// Makes `error` name this take's source, if it has one.
    #[doc(hidden)]
    pub fn blame(&self, error: Error) -> Error {
        match &self.source {
            Some(source) => error.in_file(source),
            None => error,
        }
    }
}

/// One frame of a take. Reuse it between reads.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// Positions in metres. Those that aren't valid mean nothing.
    pub points: Vec<Vec3>,
    /// Whether each point was seen. Empty if all were.
    pub valid: Vec<bool>,
    /// The brightness of each point of a cloud, from 0 to 1. Empty if the source has none.
    pub brightness: Vec<f32>,
}

impl Frame {
    /// Whether point `index` was seen.
    pub fn is_valid(&self, index: usize) -> bool {
        self.valid.get(index).copied().unwrap_or(true)
    }
}

/// Frames that can be read in any order and from any thread, and never all at once.
pub trait Take: Send + Sync {
    /// Its size, timing and names.
    fn info(&self) -> &TakeInfo;

    /// Replaces the whole of `frame` with frame `index`, counted from zero.
    ///
    /// Every valid point is finite: a damaged frame is an error that names it.
    fn read(&self, index: usize, frame: &mut Frame) -> Result<()>;
}

/// A short take held in memory.
#[derive(Clone, Debug)]
pub struct MemoryTake {
    info: TakeInfo,
    frames: Vec<Vec<Vec3>>,
}

impl MemoryTake {
    /// A take of `frames`. Among markers, a point that isn't finite is a gap.
    pub fn new(kind: TakeKind, frames: Vec<Vec<Vec3>>) -> Self {
        let info = TakeInfo::new(kind, frames.len(), frames.first().map_or(0, Vec::len));
        Self { info, frames }
    }

    /// Lets the caller state its rate, names and so on.
    pub fn info_mut(&mut self) -> &mut TakeInfo {
        &mut self.info
    }
}

impl Take for MemoryTake {
    fn info(&self) -> &TakeInfo {
        &self.info
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        let fail = |problem: String| {
            self.info.blame(Error::input(problem, "correct the take").at(format!("frame {index}")))
        };
        let count = self.info.point_count;
        let points = self.frames.get(index).filter(|points| points.len() == count);
        frame
            .points
            .clone_from(points.ok_or_else(|| fail(format!("it lacks the take's {count} points")))?);
        frame.valid.clear();
        match frame.points.iter().position(|point| !point.is_finite()) {
            Some(vertex) if self.info.kind == TakeKind::Mesh => {
                return Err(fail(format!("vertex {vertex} is not a finite number")));
            }
            Some(_) => frame.valid.extend(frame.points.iter().map(|point| point.is_finite())),
            None => {}
        }
        Ok(())
    }
}
