//! Writing a sequence.

use std::collections::HashSet;
use std::path::{Path, is_separator};

use mimique_core::{Error, Progress, Result, WarningKind, Warnings};
use mimique_mesh::Mesh;
use mimique_rig::{FileSpace, Frame, Take, TakeInfo, TakeKind};
use rayon::prelude::*;

use crate::folder::mesh_file::Encoder;
use crate::folder::names::{file_name, mesh_files, parent, some_of, stem};
use crate::folder::{MeshFormat, is_rig};
use crate::look::Store;
use crate::output::write_folder;
use crate::takes::write::read_whole;

/// Whether `path` names a folder, present or to be made.
pub(in crate::takes) fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.extension().is_none() || path.to_string_lossy().ends_with(is_separator)
}

/// Where the frames go and what they are called.
pub(in crate::takes) struct Destination<'a> {
    folder: &'a Path,
    format: MeshFormat,
    prefix: String,
    /// The least number of digits, or `None` for a lone frame with no number.
    digits: Option<usize>,
    suffix: String,
    first: usize,
    /// Whether the user will read the whole folder as the take.
    owns_folder: bool,
}

impl<'a> Destination<'a> {
    pub fn of(path: &'a Path, info: &TakeInfo, warnings: &mut Warnings) -> Result<Self> {
        let first = info.start_frame.map_or(0, |frame| frame.round().clamp(0.0, 1e9) as usize);
        let digits = Some(first.saturating_add(info.frame_count - 1).to_string().len().max(4));
        let (prefix, suffix) = ("frame_".into(), ".obj".into());
        let format = MeshFormat::Obj;
        let whole = Self { folder: path, format, prefix, digits, suffix, first, owns_folder: true };
        if is_folder(path) {
            return Ok(whole);
        }
        let format = MeshFormat::of_extension(path).ok_or_else(|| {
            let advice = "end it in .pc2, .mdd, .npy, .trc or .c3d, or in / for a folder of OBJs";
            Error::usage("a take can't be written under this name", advice)
        })?;
        let (name, stem) = (file_name(path), stem(path));
        let is_slot = |c: char| c == '#' || c == '*';
        let (prefix, digits, suffix) = match stem.rfind(is_slot) {
            Some(end) => {
                let prefix = name[..end].trim_end_matches(is_slot);
                let width = stem[prefix.len()..].matches('#').count();
                (prefix.into(), if width == 0 { digits } else { Some(width) }, &name[end + 1..])
            }
            None if info.frame_count == 1 => (String::new(), None, &name[..]),
            None => {
                let message =
                    format!("a mesh file holds one frame, so they are {stem}_ and a number");
                warnings.push_for(path, WarningKind::Guessed, message);
                (format!("{stem}_"), digits, &name[stem.len()..])
            }
        };
        let (folder, suffix) = (parent(path), suffix.into());
        Ok(Self { folder, format, prefix, digits, suffix, first, owns_folder: false })
    }

    fn name(&self, index: usize) -> String {
        let number = self.digits.map(|digits| format!("{:0digits$}", self.first + index));
        format!("{}{}{}", self.prefix, number.unwrap_or_default(), self.suffix)
    }

    /// Refuses a rig's folder, and one in which files that won't be replaced would pass for frames.
    fn refuse_stale(&self, frame_count: usize) -> Result<()> {
        if self.digits.is_none() || !self.folder.is_dir() {
            return Ok(());
        }
        let is_digit = |c: char| c.is_ascii_digit();
        let is_frame = |name: &String| {
            let number = name.strip_prefix(&self.prefix).and_then(|n| n.strip_suffix(&self.suffix));
            name.contains(is_digit)
                && (self.owns_folder || number.is_some_and(|n| n.chars().all(is_digit)))
        };
        let ours: HashSet<String> = (0..frame_count).map(|index| self.name(index)).collect();
        let mut others: Vec<_> = mesh_files(self.folder)?.iter().map(|f| file_name(f)).collect();
        others.retain(|name| !ours.contains(name));
        if !others.is_empty() && is_rig(self.folder) {
            let problem = "it holds a rig, which the frames would join as shapes";
            return Err(Error::input(problem, "choose another folder").in_file(self.folder));
        }
        let stale = some_of(others.into_iter().filter(is_frame));
        if stale.is_empty() {
            return Ok(());
        }
        let problem = format!("it already holds {stale}, which would join the take as frames");
        Err(Error::input(problem, "remove them or choose an empty folder").in_file(self.folder))
    }

    pub fn write(
        &self,
        take: &dyn Take,
        space: FileSpace,
        mesh: Option<&Mesh>,
        progress: &Progress,
    ) -> Result<()> {
        let info = take.info();
        let bare = Mesh::new(Vec::new(), info.polygons.clone().unwrap_or_default());
        if let Some(vertices) = mesh.map(|m| m.points.len()).filter(|&n| n != info.point_count) {
            let problem =
                format!("it has {} points, but the mesh has {vertices}", info.point_count);
            return Err(
                info.blame(Error::input(problem, "give the rig that the take was made from"))
            );
        }
        mesh.map_or(Ok(()), Mesh::validate)?;
        self.refuse_stale(info.frame_count)?;
        write_folder(self.folder, |staging| {
            let library =
                staging.join(format!("{}{}", self.prefix, self.suffix)).with_extension("mtl");
            let mut maps = Store::new(staging, &format!("{}{}maps", self.prefix, self.suffix));
            let encoder = Encoder::new(mesh.unwrap_or(&bare), self.format, &library, &mut maps)?;
            maps.write(&mut mimique_core::Warnings::new())?;
            let write = |frame: &mut Frame, index| {
                read_whole(take, index, frame)?;
                let name = self.name(index);
                let bytes = if info.kind == TakeKind::Cloud {
                    let mut cloud = Mesh::default();
                    cloud.colors = frame.brightness.iter().map(|&b| [b, b, b, 1.0]).collect();
                    let mut none = Store::new(staging, "maps");
                    Encoder::new(&cloud, self.format, &library, &mut none)?
                        .encode(&frame.points, space)
                } else {
                    encoder.encode(&frame.points, space)
                };
                std::fs::write(staging.join(&name), bytes)
                    .map_err(|cause| Error::io(self.folder.join(name), &cause))?;
                progress.advance(1)
            };
            let results = (0..info.frame_count).into_par_iter().map_init(Frame::default, write);
            results.find_first(Result::is_err).unwrap_or(Ok(()))
        })
    }
}
