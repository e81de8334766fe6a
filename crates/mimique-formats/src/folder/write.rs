//! Writing a mesh, or a rig as a folder of them.

use std::collections::HashSet;
use std::path::Path;

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_mesh::Mesh;
use mimique_rig::{FileSpace, Rig};
use rayon::prelude::*;

use super::mesh_file::{Encoder, MeshFormat};
use super::names::{file_name, mesh_files, parent, some_of, stem, unique_stem};
use crate::look::Store;
use crate::output::{write_file, write_folder};
use crate::setup;

/// Writes `mesh` as OBJ or binary PLY, by the extension of `path`.
///
/// An OBJ's materials go in a `.mtl` of the same name, and their maps in a folder beside it.
pub fn write_mesh(path: &Path, mesh: &Mesh, space: FileSpace) -> Result<()> {
    let format = MeshFormat::of_extension(path).ok_or_else(|| {
        Error::usage("this is not the name of a mesh file", "end it in .obj or .ply").in_file(path)
    })?;
    mesh.validate().map_err(|error| error.in_file(path))?;
    write_folder(parent(path), |staging| {
        let file = staging.join(path.file_name().unwrap_or_default());
        let mut maps = Store::new(staging, &format!("{}_maps", stem(path)));
        let encoder = Encoder::new(mesh, format, &file.with_extension("mtl"), &mut maps)?;
        maps.write(&mut Warnings::new())?;
        write_file(&file, |output| output.put(encoder.encode(&mesh.points, space)))
    })
}

/// Writes `rig` as `neutral` and a mesh for each shape, in its source's vertex order and space.
///
/// A setup file is added when the meshes alone would give another rig. A folder
/// that holds other meshes is refused, because they would be read as shapes.
pub fn write_rig(
    folder: &Path,
    rig: &Rig,
    format: MeshFormat,
    warnings: &mut Warnings,
) -> Result<()> {
    rig.validate()?;
    let names = file_names(rig, format).map_err(|error| error.in_file(folder))?;
    if folder.is_dir() {
        let present = mesh_files(folder)?.into_iter().map(|file| file_name(&file));
        let stale = some_of(present.filter(|name| !names.contains(name)));
        if !stale.is_empty() {
            let problem = format!("it already holds {stale}, which would join the rig as shapes");
            return Err(
                Error::input(problem, "remove them or choose an empty folder").in_file(folder)
            );
        }
    }
    let mut own = Warnings::new();
    write_folder(folder, |staging| {
        let mut maps = Store::new(staging, setup::MAPS);
        let encoder = Encoder::new(&rig.mesh, format, &staging.join("materials.mtl"), &mut maps)?;
        names.par_iter().enumerate().try_for_each(|(index, name)| {
            let mut points = rig.mesh.points.clone();
            if let Some(shape) = index.checked_sub(1) {
                rig.shapes[shape].iter().for_each(|(vertex, offset)| points[vertex] += offset);
            }
            std::fs::write(staging.join(name), encoder.encode(&points, rig.space))
                .map_err(|cause| Error::io(folder.join(name), &cause))
        })?;
        // A setup that is already there must not be left to describe another rig.
        if setup::is_needed(rig) || setup::find(folder).is_some() {
            let text = setup::writer::text(rig, format == MeshFormat::Obj, &mut maps);
            write_file(&staging.join(setup::IN_FOLDER), |file| file.put(text))?;
        }
        maps.write(&mut own)
    })?;
    warnings.absorb(own, Some(folder));
    let mut lose = |message: &str| warnings.push_for(folder, WarningKind::Dropped, message);
    if !rig.skeleton.joints.is_empty() {
        lose(
            "meshes can't hold joints or skin: the setup file keeps those that controls move, \
             which other programs won't read; write a .glb to keep them all",
        );
    }
    if rig.muscles.is_some() {
        lose(
            "a folder plays clips, but lacks the curves and poses that fitting and editing a muscle rig need; write a .glb",
        );
    }
    if format != MeshFormat::Obj && !(rig.mesh.materials.is_empty() && rig.mesh.groups.is_empty()) {
        lose("PLY can't hold the mesh's materials and groups; write OBJ to keep them");
    }
    Ok(())
}

/// The name of the neutral's file, then of each shape's.
fn file_names(rig: &Rig, format: MeshFormat) -> Result<Vec<String>> {
    let (mut taken, mut seen) = (HashSet::from(["neutral".to_owned()]), HashSet::new());
    let shapes = rig.shapes.iter().map(|shape| {
        unique_stem(&shape.name, &mut taken).filter(|_| seen.insert(&shape.name)).ok_or_else(|| {
            let problem = format!("the shape name \"{}\" is empty or used twice", shape.name);
            Error::input(problem, "rename the shape, or write a .glb")
        })
    });
    let stems = std::iter::once(Ok("neutral".to_owned())).chain(shapes);
    stems.map(|stem| Ok(format!("{}.{}", stem?, format.extension()))).collect()
}
