//! Finding the files of a sequence of meshes.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, WarningKind, Warnings};

use crate::folder::names::{file_name, mesh_files, parent, some_of, stem};
use crate::folder::{MeshFormat, is_rig};
use crate::numbered::{Name, fits, in_order, several};

/// The meshes in a folder, or those that a pattern names.
fn candidates(path: &Path) -> Result<Vec<PathBuf>> {
    let pattern = file_name(path);
    if path.is_dir() || !pattern.contains(['*', '#']) {
        return mesh_files(path);
    }
    let mut files = mesh_files(parent(path))?;
    files.retain(|file| fits(&pattern, &file_name(file)));
    Ok(files)
}

/// One of the frames that `path` stands for.
pub(in crate::takes) fn any_frame(path: &Path) -> Option<PathBuf> {
    if path.is_file() {
        return Some(path.to_owned());
    }
    candidates(path)
        .ok()?
        .into_iter()
        .find(|file| stem(file).contains(|c: char| c.is_ascii_digit()))
}

/// The first frame's number, if it has one, and every frame's file in order.
pub(in crate::takes) fn frames(
    path: &Path,
    warnings: &mut Warnings,
) -> Result<(Option<u64>, Vec<PathBuf>)> {
    if path.is_file() {
        let names = siblings(path)?;
        if names.len() < 2 {
            return Ok((None, vec![path.to_owned()]));
        }
        let message = format!("it is one of {} numbered files, which were all read", names.len());
        warnings.push(WarningKind::Guessed, message);
        return in_order(names);
    }
    let all = candidates(path)?.into_iter().map(Name::of);
    let (names, unnumbered): (Vec<_>, Vec<_>) = all.partition(|name| !name.numbers.is_empty());
    let stranger = names.iter().find(|name| name.texts != names[0].texts);
    if (names.is_empty() || stranger.is_some()) && is_rig(path) {
        return Err(Error::input(
            "this folder is a rig, not a take",
            "name the rig first, then the take",
        ));
    }
    if names.is_empty() {
        let advice = "check the path, and name the frames like frame_0001.obj";
        return Err(Error::input("there are no numbered OBJ or PLY files here", advice));
    }
    if let Some(stranger) = stranger {
        return Err(several(&names[0], stranger));
    }
    if !unnumbered.is_empty() {
        let listed = some_of(unnumbered.iter().map(|name| file_name(&name.path)));
        warnings
            .push(WarningKind::Dropped, format!("{listed}: left out, for want of a frame number"));
    }
    in_order(names)
}

/// The files beside `path` whose names differ from its own in one number: the last that varies.
fn siblings(path: &Path) -> Result<Vec<Name>> {
    let own = Name::of(path.to_owned());
    if own.numbers.is_empty() || MeshFormat::of_extension(path).is_none() {
        return Ok(Vec::new());
    }
    let mut names: Vec<Name> = mesh_files(parent(path))?.into_iter().map(Name::of).collect();
    names.retain(|name| name.texts == own.texts && name.differences(&own).count() <= 1);
    let place = names.iter().flat_map(|name| name.differences(&own)).max();
    names.retain(|name| name.differences(&own).all(|at| Some(at) == place));
    Ok(names)
}
