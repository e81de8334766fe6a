//! Opening a take: its format, then its kind, timing and space.

use std::collections::HashSet;
use std::path::Path;

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_mesh::Mesh;
use mimique_rig::{FileSpace, Rate, Rig, Take, TakeInfo};

use super::clouds::{CloudTake, are_clouds};
use super::format::{Format, sequence_name};
use super::source::{FileTake, SharedFile, Stored};
use super::{c3d, mdd, npy, pc2, sequence, space, timing, trc};
use crate::folder::MeshFormat;
use crate::folder::order::check_edges;
use crate::space::SpaceHint;

/// What the user says about a take.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TakeOptions {
    /// Overrides its units and axes.
    pub space: SpaceHint,
    /// Its frame rate, if the file states none.
    pub fallback_rate: Option<Rate>,
    /// Its frame rate, whatever the file states.
    pub override_rate: Option<Rate>,
    /// Whether its frames are clouds or scans that share no points. By default the files decide.
    pub clouds: Option<bool>,
}

/// A take on disk, ready to read.
#[non_exhaustive]
pub struct OpenTake {
    /// Its frames, in metres with Y up.
    pub take: Box<dyn Take>,
    /// The units and axes of its file.
    pub space: FileSpace,
    /// A sequence's first frame, in metres with Y up, with its UVs, groups and materials.
    pub mesh: Option<Mesh>,
    /// The name of its format, as [`sniff`](super::sniff) gives it.
    pub format: &'static str,
}

impl std::fmt::Debug for OpenTake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("OpenTake");
        fields.field("format", &self.format).field("space", &self.space).finish_non_exhaustive()
    }
}

/// Opens the take at `path`: a file, a folder of frames, one numbered frame or a `*` or `#` pattern.
///
/// A mesh take is in the space of `rig`, unless its frames plainly show another.
/// A take with another number of vertices is opened, for the caller to refuse.
pub fn open(
    path: &Path,
    options: &TakeOptions,
    rig: Option<&Rig>,
    warnings: &mut Warnings,
) -> Result<OpenTake> {
    let mut own = Warnings::new();
    let opened = settle(path, options, rig, &mut own).map_err(|error| error.in_file(path))?;
    warnings.absorb(own, Some(path));
    Ok(opened)
}

fn settle(
    path: &Path,
    options: &TakeOptions,
    rig: Option<&Rig>,
    warnings: &mut Warnings,
) -> Result<OpenTake> {
    let format = format_of(path)?;
    let frame_format = || sequence::any_frame(path).and_then(|f| MeshFormat::of_extension(&f));
    let name = format.map_or_else(|| sequence_name(frame_format()), Format::name);
    let of_clouds = |take: CloudTake| OpenTake {
        space: take.space,
        take: Box::new(take),
        mesh: None,
        format: name,
    };
    let mut stored = match format {
        Some(Format::Pc2) => pc2::open(SharedFile::open(path)?)?,
        Some(Format::Mdd) => mdd::open(SharedFile::open(path)?, warnings)?,
        Some(Format::Npy) => npy::open(SharedFile::open(path)?, rig)?,
        Some(Format::Trc) => trc::open(SharedFile::open(path)?, warnings)?,
        Some(Format::C3d) => c3d::open(SharedFile::open(path)?, warnings)?,
        None => {
            let frames = sequence::frames(path, warnings)?;
            if options.clouds.unwrap_or_else(|| are_clouds(path, &frames.1, rig)) {
                return CloudTake::of_files(path, frames, options, rig, warnings).map(of_clouds);
            }
            sequence::open(frames)?
        }
    };
    limits::VERTICES.check(stored.info.point_count)?;
    stored.info.source = Some(path.to_owned());
    if options.clouds == Some(true) {
        return CloudTake::of_cache(stored, options, rig, warnings).map(of_clouds);
    }
    let zero_is_gap = matches!(format, Some(Format::Trc | Format::C3d));
    of_stored(stored, (name, zero_is_gap), options, rig, warnings)
}

/// Settles the timing and space of a take in the format `name`, which may hold markers with gaps.
pub(super) fn of_stored(
    mut stored: Stored,
    (name, zero_is_gap): (&'static str, bool),
    options: &TakeOptions,
    rig: Option<&Rig>,
    warnings: &mut Warnings,
) -> Result<OpenTake> {
    if let Some((mesh, polygons)) = rig.map(|rig| &rig.mesh).zip(stored.info.polygons.as_ref())
        && mesh.points.len() == stored.info.point_count
    {
        check_edges(mesh.points.len(), &mesh.polygons, polygons, "the rig")?;
    }
    if zero_is_gap {
        name_markers(&mut stored.info, warnings);
        report_zeros(&stored, warnings)?;
    }
    timing::apply_options(&mut stored, options, warnings)?;
    // Marker files come from a capture volume, whose axes owe nothing to the rig's.
    let axes = rig.filter(|_| !zero_is_gap).map(|rig| rig.space.axes).unwrap_or_default();
    let (space, meters) = space::settle(&stored, &options.space, rig, axes, warnings);
    let Stored { info, source, mut mesh, .. } = stored;
    let points = mesh.iter_mut().flat_map(|mesh| &mut mesh.points);
    points.for_each(|point| *point = space.axes.import(*point) * meters as f32);
    let take =
        FileTake { info, source, meters_per_unit: meters as f32, axes: space.axes, zero_is_gap };
    Ok(OpenTake { take: Box::new(take), space, mesh, format: name })
}

/// The format of the file at `path`, or `None` for a sequence of meshes.
fn format_of(path: &Path) -> Result<Option<Format>> {
    if !path.is_file() {
        return Ok(None);
    }
    SharedFile::open(path)?;
    let format = Format::of_content(path);
    if format.is_some() || MeshFormat::of_content(path).is_some() {
        return Ok(format);
    }
    // The reader that the extension names can say best what is wrong.
    match Format::of_extension(path) {
        None if MeshFormat::of_extension(path).is_none() => Err(Error::input(
            "it is not a take in any known format",
            "give a PC2, MDD, NumPy .npy, TRC or C3D file, or a folder of OBJ or PLY frames",
        )),
        format => Ok(format),
    }
}

/// Gives every marker a name of its own, so that a map can tell them apart.
fn name_markers(info: &mut TakeInfo, warnings: &mut Warnings) {
    info.marker_names.resize(info.point_count, String::new());
    let mut taken = HashSet::new();
    for (index, name) in info.marker_names.iter_mut().enumerate() {
        if name.is_empty() {
            *name = index.to_string();
        }
        let stated = name.clone();
        while !taken.insert(name.clone()) {
            *name += &format!("_{index}");
        }
        if *name != stated {
            let message = format!("markers share the name \"{stated}\", so one is now \"{name}\"");
            warnings.push(WarningKind::Repaired, message);
        }
    }
}

/// Says so if the file has zeros where other software would mark a gap.
fn report_zeros(stored: &Stored, warnings: &mut Warnings) -> Result<()> {
    let mut points = vec![Vec3::ZERO; stored.info.point_count];
    for index in 0..stored.info.frame_count {
        stored.source.fill(index, &mut points)?;
        if let Some(marker) = points.iter().position(|&point| point == Vec3::ZERO) {
            let message = format!(
                "markers at exactly (0, 0, 0) were read as gaps, starting with \"{}\" in frame {index}",
                stored.info.marker_name(marker)
            );
            warnings.push(WarningKind::Repaired, message);
            break;
        }
    }
    Ok(())
}
