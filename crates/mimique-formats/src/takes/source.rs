//! What every reader of takes provides, and the [`Take`] that is made of it.

use std::fs::File;
use std::path::{Path, PathBuf};

use glam::Vec3;
use mimique_core::{Error, Result, limits};
use mimique_mesh::Mesh;
use mimique_rig::{Axes, FileSpace, Frame, Take, TakeInfo, TakeKind, Units};

/// Frames in a file's own coordinates.
pub(super) trait Source: Send + Sync {
    /// Fills `points` with frame `index`, which exists. A gap is NaN.
    fn fill(&self, index: usize, points: &mut [Vec3]) -> Result<()>;
}

/// A take as its file states it.
pub(super) struct Stored {
    pub info: TakeInfo,
    pub source: Box<dyn Source>,
    pub units: Option<Units>,
    /// The space that a sequence's first frame records.
    pub recorded: Option<FileSpace>,
    /// A sequence's first frame.
    pub mesh: Option<Mesh>,
    /// How many frames of the scene lie between samples.
    pub frames_per_sample: f64,
}

impl Stored {
    pub fn new(info: TakeInfo, source: impl Source + 'static) -> Self {
        Self {
            info,
            source: Box::new(source),
            units: None,
            recorded: None,
            mesh: None,
            frames_per_sample: 1.0,
        }
    }
}

/// The refusal of a file that isn't what its header says.
pub(super) fn damaged(problem: impl Into<String>) -> Error {
    Error::input(problem, "export or copy the take again")
}

/// A file that many threads read at once, each at its own position.
#[derive(Debug)]
pub struct SharedFile {
    file: File,
    path: PathBuf,
    /// Its size in bytes.
    pub length: u64,
}

impl SharedFile {
    /// Opens the file at `path`.
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |cause: std::io::Error| Error::io(path, &cause);
        let file = File::open(path).map_err(failed)?;
        Ok(Self { length: file.metadata().map_err(failed)?.len(), file, path: path.to_owned() })
    }

    /// Fills `buffer` from `offset`.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        read_exact_at(&self.file, offset, buffer).map_err(|cause| Error::io(&self.path, &cause))
    }

    /// `length` bytes from `offset`, which a header claims are there.
    pub fn header_bytes(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        if offset.saturating_add(length) > self.length {
            return Err(damaged("the file is cut short inside its header"));
        }
        let mut bytes = vec![0; limits::BYTES.check(length)?];
        self.read_at(offset, &mut bytes).map(|()| bytes)
    }

    /// Checks that `frames` of `stride` bytes follow `start`, and returns how many bytes are left.
    pub fn surplus(&self, start: u64, stride: u64, frames: u64) -> Result<u64> {
        if stride == 0 || frames == 0 {
            return Err(damaged(if frames == 0 { "it has no frames" } else { "it has no points" }));
        }
        let present = self.length.saturating_sub(start);
        match present / stride {
            whole if whole >= frames => {
                limits::FRAMES.check(frames).map(|_| present - frames * stride)
            }
            whole => Err(damaged(format!(
                "the file is cut short: its header promises {frames} frames, but it holds {whole}"
            ))
            .at(format!("frame {whole}"))),
        }
    }

    /// As [`Self::surplus`], for a format in which nothing follows the frames.
    pub fn check_length(&self, start: u64, stride: u64, frames: u64) -> Result<()> {
        match self.surplus(start, stride, frames)? {
            0 => Ok(()),
            // A wrong count of points would shear every frame, so this is no small matter.
            extra => Err(damaged(format!(
                "it holds {extra} bytes more than the {frames} frames that its header promises"
            ))),
        }
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, offset: u64, buffer: &mut [u8]) -> std::io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, mut offset: u64, mut buffer: &mut [u8]) -> std::io::Result<()> {
    while !buffer.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, buffer, offset)? {
            0 => return Err(std::io::ErrorKind::UnexpectedEof.into()),
            count => (buffer, offset) = (&mut buffer[count..], offset + count as u64),
        }
    }
    Ok(())
}

/// Frames of three `f32` a point, one after another.
pub(super) struct PackedFloats {
    pub file: SharedFile,
    pub start: u64,
    pub big_endian: bool,
}

impl Source for PackedFloats {
    fn fill(&self, index: usize, points: &mut [Vec3]) -> Result<()> {
        let offset = self.start + index as u64 * size_of_val(points) as u64;
        self.file.read_at(offset, bytemuck::cast_slice_mut(points))?;
        if self.big_endian != cfg!(target_endian = "big") {
            let words: &mut [u32] = bytemuck::cast_slice_mut(points);
            pulp::Arch::new().dispatch(|| words.iter_mut().for_each(|w| *w = w.swap_bytes()));
        }
        Ok(())
    }
}

/// A take that converts a [`Source`]'s frames to metres with Y up as they are read.
pub(super) struct FileTake {
    pub info: TakeInfo,
    pub source: Box<dyn Source>,
    pub meters_per_unit: f32,
    pub axes: Axes,
    /// Whether a marker at exactly (0, 0, 0) is a gap.
    pub zero_is_gap: bool,
}

impl FileTake {
    fn convert(&self, index: usize, frame: &mut Frame) -> Result<()> {
        let Frame { points, valid, .. } = frame;
        if index >= self.info.frame_count {
            let problem = format!("the take has only {} frames", self.info.frame_count);
            return Err(Error::usage(problem, "count frames from zero"));
        }
        // A frame that is reused keeps its length, so nothing is zeroed.
        points.resize(self.info.point_count, Vec3::ZERO);
        valid.clear();
        self.source.fill(index, points)?;
        let finite = scale_and_check(bytemuck::cast_slice_mut(points), self.meters_per_unit);
        if self.axes != Axes::YUp {
            points.iter_mut().for_each(|point| *point = self.axes.import(*point));
        }
        if self.info.kind == TakeKind::Markers {
            let seen = |p: &Vec3| p.is_finite() && !(self.zero_is_gap && *p == Vec3::ZERO);
            if !points.iter().all(seen) {
                valid.extend(points.iter().map(seen));
                points.iter_mut().filter(|p| !p.is_finite()).for_each(|p| *p = Vec3::ZERO);
            }
        } else if !finite {
            let vertex = points.iter().position(|point| !point.is_finite()).unwrap_or_default();
            let problem = format!("vertex {vertex} is not a finite number (NaN or infinity)");
            return Err(Error::input(problem, "repair that frame and export the take again"));
        }
        Ok(())
    }
}

impl Take for FileTake {
    fn info(&self) -> &TakeInfo {
        &self.info
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        self.convert(index, frame).map_err(|e| self.info.blame(e.at(format!("frame {index}"))))
    }
}

/// Multiplies `values` by `scale`, and tells whether all are finite, in one pass without branches.
fn scale_and_check(values: &mut [f32], scale: f32) -> bool {
    const EXPONENT: u32 = 0x7f80_0000;
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            let mut carries = 0;
            for value in values {
                *value *= scale;
                // Only an exponent of all ones carries into the sign bit.
                carries |= (value.to_bits() & EXPONENT).wrapping_add(1 << 23);
            }
            carries >> 31 == 0
        },
    )
}
