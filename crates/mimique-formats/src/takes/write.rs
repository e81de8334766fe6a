//! Writing a take of any length: one block of frames is made in parallel while the last is written.

use std::path::Path;

use glam::Vec3;
use mimique_core::{Error, Progress, Result, WarningKind, Warnings};
use mimique_mesh::Mesh;
use mimique_rig::{FileSpace, Frame, Rate, Take, TakeInfo, TakeKind, Units};
use rayon::prelude::*;

use super::format::Format;
use super::resample::resampled_info;
use super::sequence::{self, Destination};
use super::{c3d, mdd, npy, pc2, resampled, trc};
use crate::output::write_file;

/// Appends frame `index`, given in the file's space with NaN for gaps.
type Encode<'a> = dyn Fn(usize, &[Vec3], &mut Vec<u8>) + Sync + 'a;

/// How a format lays a take out in one file.
pub(super) struct Layout<'a> {
    header: Vec<u8>,
    encode: Box<Encode<'a>>,
    pub trailer: Vec<u8>,
}

impl<'a> Layout<'a> {
    pub fn new(header: Vec<u8>, encode: impl Fn(usize, &[Vec3], &mut Vec<u8>) + Sync + 'a) -> Self {
        Self { header, encode: Box::new(encode), trailer: Vec::new() }
    }
}

/// A count that fits the signed 32 bits of a cache's header.
pub(super) fn count(count: usize) -> Result<u32> {
    i32::try_from(count).map(i32::cast_unsigned).map_err(|_| {
        Error::input(format!("the format can't count to {count}"), "lower the frame rate")
    })
}

/// Appends three `f32` for each point.
pub(super) fn put_floats(points: &[Vec3], big_endian: bool, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    bytes.extend_from_slice(bytemuck::cast_slice(points));
    if big_endian != cfg!(target_endian = "big") {
        bytes[start..].as_chunks_mut::<4>().0.iter_mut().for_each(|word| word.reverse());
    }
}

/// The format that `path` names, or `None` for a sequence.
fn file_format(path: &Path) -> Option<Format> {
    Format::of_extension(path).filter(|_| !sequence::is_folder(path))
}

fn needs_resampling(info: &TakeInfo, format: Option<Format>) -> bool {
    !info.times.is_empty() && !matches!(format, Some(Format::Mdd | Format::Trc))
}

/// The size and timing that a take has once [`write()`] has put it at `path`.
pub fn as_written(path: &Path, info: &TakeInfo) -> TakeInfo {
    match needs_resampling(info, file_format(path)) {
        true => resampled_info(info, info.rate.unwrap_or(Rate::DEFAULT)),
        false => info.clone(),
    }
}

/// Writes `take` in `space`, in the format that the extension of `path` names.
///
/// A folder gives an OBJ sequence, and a pattern such as `out/face_####.ply` a
/// sequence with those names. Sequences take their faces, UVs and materials from
/// `mesh`, or else their faces from the take.
pub fn write(
    path: &Path,
    take: &dyn Take,
    space: FileSpace,
    mesh: Option<&Mesh>,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<()> {
    let info = take.info();
    if info.frame_count == 0 || info.point_count == 0 {
        return Err(
            info.blame(Error::input("the take is empty", "give one with frames and points"))
        );
    }
    let format = file_format(path);
    if info.kind == TakeKind::Cloud && format.is_some() {
        return Err(info.blame(Error::input(
            "its frames are clouds that share no points, which only a folder of PLY or OBJ files can hold",
            "to get one moving mesh from them, use `mimique fit --write-mesh`",
        )));
    }
    let rate = info.rate.unwrap_or(Rate::DEFAULT);
    let mut lose = |message: String| warnings.push_for(path, WarningKind::Dropped, message);
    if needs_resampling(info, format) {
        lose(format!("the format can't hold uneven times, so frames were made at {rate} a second"));
        return write(path, &resampled(take, rate), space, mesh, progress, warnings);
    }
    if rate != Rate::DEFAULT && matches!(format, None | Some(Format::Pc2 | Format::Npy)) {
        lose(format!("the format holds no frame rate, so read it with --input-fps {rate}"));
    }
    if !info.marker_names.is_empty() && !matches!(format, Some(Format::Trc | Format::C3d)) {
        lose("the format can't hold the markers' names; write .trc or .c3d to keep them".into());
    }
    progress.begin("Writing frames", info.frame_count as u64);
    let written = match format {
        Some(format) => write_one_file(path, take, format, space, progress),
        None => Destination::of(path, info, warnings)
            .and_then(|destination| destination.write(take, space, mesh, progress)),
    };
    written.map_err(|error| error.in_file(path))
}

/// Reads a frame for a format that can't mark a gap.
pub fn read_whole(take: &dyn Take, index: usize, frame: &mut Frame) -> Result<()> {
    take.read(index, frame)?;
    let Some(gap) = frame.valid.iter().position(|&valid| !valid) else { return Ok(()) };
    let problem = format!("marker \"{}\" has a gap", take.info().marker_name(gap));
    let error = Error::input(problem, "write .trc, .c3d or .npy, which can hold gaps");
    Err(take.info().blame(error.at(format!("frame {index}"))))
}

/// About how many bytes of frames are made at a time.
const BLOCK_BYTES: usize = 8 << 20;

fn write_one_file(
    path: &Path,
    take: &dyn Take,
    format: Format,
    space: FileSpace,
    progress: &Progress,
) -> Result<()> {
    let info = take.info();
    let layout = match format {
        Format::Pc2 => pc2::layout(info)?,
        Format::Mdd => mdd::layout(info)?,
        Format::Npy => npy::layout(info),
        Format::Trc => trc::layout(info, space.units, path),
        Format::C3d => c3d::layout(info, space.units)?,
    };
    let encode = |frame: &mut Frame, index: usize, bytes: &mut Vec<u8>| {
        match format {
            Format::Pc2 | Format::Mdd => read_whole(take, index, frame)?,
            _ => take.read(index, frame)?,
        }
        if frame.points.len() != info.point_count {
            let problem = format!("frame {index} lacks the take's {} points", info.point_count);
            return Err(info.blame(Error::input(problem, "correct the take")));
        }
        export(frame, space, format);
        bytes.clear();
        (layout.encode)(index, &frame.points, bytes);
        Ok(())
    };
    write_file(path, |output| {
        output.put(&layout.header)?;
        in_blocks(info, progress, encode, |bytes: &Vec<u8>| output.put(bytes))?;
        output.put(&layout.trailer)
    })
}

/// Gives `put`, in order, what `make` makes of each frame's number, in memory that is reused.
pub fn in_blocks<T: Default + Send + Sync>(
    info: &TakeInfo,
    progress: &Progress,
    make: impl Fn(&mut Frame, usize, &mut T) -> Result<()> + Sync,
    mut put: impl FnMut(&T) -> Result<()> + Send,
) -> Result<()> {
    let block = BLOCK_BYTES / (12 * info.point_count.max(1));
    let block = block.min(1024).max(rayon::current_num_threads());
    let (mut ready, mut making) = (Vec::new(), Vec::new());
    for first in (0..info.frame_count).step_by(block) {
        making.resize_with(block.min(info.frame_count - first), T::default);
        let make = || -> Vec<Result<()>> {
            let slots = making.par_iter_mut().enumerate();
            slots.map_init(Frame::default, |f, (i, slot)| make(f, first + i, slot)).collect()
        };
        let (put, made) = rayon::join(|| ready.iter().try_for_each(&mut put), make);
        made.into_iter().try_fold(put?, |(), result| result)?;
        progress.advance(making.len() as u64)?;
        std::mem::swap(&mut ready, &mut making);
    }
    ready.iter().try_for_each(put)
}

/// Takes `frame` into the file's space, with NaN for gaps.
fn export(frame: &mut Frame, space: FileSpace, format: Format) {
    let points = frame.points.iter_mut();
    if format == Format::Trc {
        points.for_each(|point| *point = crate::space::export_tidily(space, *point));
    } else if space.units != Units::Meters || space.axes != Default::default() {
        points.for_each(|point| *point = space.export(*point));
    }
    if matches!(format, Format::Trc | Format::C3d) {
        // Much software reads a marker at the very origin as a gap.
        frame.points.iter_mut().filter(|point| **point == Vec3::ZERO).for_each(|p| p.x = 1e-9);
    }
    let gaps = frame.points.iter_mut().zip(&frame.valid).filter(|pair| !pair.1);
    gaps.for_each(|(point, _)| *point = Vec3::NAN);
}
