//! Reading a sequence: each frame is checked against the first as it is read.

use std::path::PathBuf;

use glam::Vec3;
use mimique_core::{Result, Warnings};
use mimique_rig::{TakeInfo, TakeKind};

use crate::folder::mesh_file::MeshFile;
use crate::folder::names::file_name;
use crate::folder::order::{check_count, check_pose};
use crate::takes::source::{Source, Stored};

struct Sequence {
    files: Vec<PathBuf>,
    first: MeshFile,
    /// How messages name the first frame.
    reference: String,
}

pub(in crate::takes) fn open((start, files): (Option<u64>, Vec<PathBuf>)) -> Result<Stored> {
    // What the first frame warns of, such as absent materials, is no part of a take.
    let first = MeshFile::read(&files[0], &mut Warnings::new())?;
    let mut info = TakeInfo::new(TakeKind::Mesh, files.len(), first.mesh.points.len());
    info.start_frame = start.map(|number| number as f64);
    info.polygons = Some(first.mesh.polygons.clone()).filter(|polygons| !polygons.is_empty());
    let reference = format!("the first frame ({})", file_name(&files[0]));
    let (recorded, mesh) = (first.space, Some(first.mesh.clone()));
    Ok(Stored { recorded, mesh, ..Stored::new(info, Sequence { files, first, reference }) })
}

impl Source for Sequence {
    fn fill(&self, index: usize, points: &mut [Vec3]) -> Result<()> {
        let (file, mesh) = (&self.files[index], &self.first.mesh);
        let frame = self.first.read_sibling(file)?;
        let checked = check_count(mesh, &frame.points, &self.reference).and_then(|()| {
            let other = frame.other_polygons.as_ref().filter(|polygons| !polygons.is_empty());
            other.map_or(Ok(()), |faces| check_pose(mesh, &frame.points, faces, &self.reference))
        });
        checked.map_err(|error| error.in_file(file))?;
        points.copy_from_slice(&frame.points);
        Ok(())
    }
}
