//! Reading a rig: each shape is checked against the neutral, then the neutral is subtracted.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_mesh::fit_similarity;
use mimique_rig::{Rig, Shape};
use rayon::prelude::*;

use super::mesh_file::{MeshFile, MeshFormat, Sibling, is_stl};
use super::names::{file_name, mesh_files, some_of, stem, unescape};
use super::order::{center_and_spread, check_count, check_pose};
use crate::space::{SpaceHint, import_rig, mismatch};

/// Whether [`read_rig`] is the reader for `path`: a folder with a neutral, or one mesh file.
pub fn is_rig(path: &Path) -> bool {
    if !path.is_dir() {
        return MeshFormat::of_content(path).is_some() || is_stl(path);
    }
    let files = mesh_files(path).unwrap_or_default();
    let named = neutrals(&files);
    // The frames of a take that is itself called "neutral" are no rig.
    let numbered = |file: &&PathBuf| stem(file).ends_with(|c: char| c.is_ascii_digit());
    named.len() == 1 || !named.iter().all(numbered)
}

/// The files that could be the neutral. One called just that outranks the rest.
fn neutrals(files: &[PathBuf]) -> Vec<&PathBuf> {
    let such = |test: fn(String) -> bool| -> Vec<_> {
        files.iter().filter(|file| test(stem(file).to_lowercase())).collect()
    };
    let exact = such(|stem| stem == "neutral");
    if exact.is_empty() { such(|stem| stem.contains("neutral")) } else { exact }
}

/// Reads a folder of OBJ or PLY meshes as a rig, or one such file or STL as a rig with no shapes.
///
/// The neutral is the file with `neutral` in its name. Every other mesh is a
/// shape, named after its file, in natural order. A setup file is not applied.
pub fn read_rig(path: &Path, hint: &SpaceHint, warnings: &mut Warnings) -> Result<Rig> {
    let (neutral, files) = if path.is_dir() { list(path)? } else { (path.into(), Vec::new()) };
    let mut own = Warnings::new();
    let base = MeshFile::read(&neutral, &mut own)?;
    let reference = format!("the neutral ({})", file_name(&neutral));
    let read = |file: &PathBuf| read_shape(file, &base, &reference).map_err(|e| e.in_file(file));
    // Collecting every result first makes the error the same for any number of threads.
    let results: Vec<_> = files.par_iter().map(read).collect();
    let (shapes, oddities): (Vec<_>, Vec<_>) = results.into_iter().collect::<Result<_>>()?;
    for oddity in Oddity::ALL {
        let odd = files.iter().zip(&oddities).filter(|pair| *pair.1 == Some(oddity));
        let names = some_of(odd.map(|(file, _)| file_name(file)));
        if !names.is_empty() {
            own.push(WarningKind::Guessed, format!("{names}: {}", oddity.explain()));
        }
    }
    let mut rig = Rig::new(base.mesh, shapes).map_err(|error| error.in_file(path))?;
    let mut hint = *hint;
    if hint.units.is_none() && is_stl(&neutral) {
        hint.units = crate::stl::usual_units(&rig.mesh, &mut own);
    }
    import_rig(&mut rig, &hint, base.space, &mut own);
    mimique_rig::conventions::apply(&mut rig, &mut own);
    warnings.absorb(own, Some(path));
    Ok(rig)
}

/// The neutral and the shapes of `folder`.
fn list(folder: &Path) -> Result<(PathBuf, Vec<PathBuf>)> {
    let mut files = mesh_files(folder)?;
    let fail = |problem: &str, advice: &str| Err(Error::input(problem, advice).in_file(folder));
    let neutral = match neutrals(&files)[..] {
        [neutral] => neutral.clone(),
        [] if files.is_empty() => {
            return fail("it holds no OBJ or PLY files", "name the folder with the rig's meshes");
        }
        [] => {
            let problem = "none of its meshes has \"neutral\" in its name";
            return fail(problem, "rename the resting face to neutral.obj or neutral.ply");
        }
        ref several => {
            let names = some_of(several.iter().map(|file| file_name(file)));
            let advice = "give just one of them the plain name \"neutral\"";
            return fail(&format!("{names} could each be the neutral"), advice);
        }
    };
    files.retain(|file| *file != neutral);
    limits::SHAPES.check(files.len()).map_err(|error| error.in_file(folder))?;
    let mut seen = HashMap::new();
    for file in &files {
        if let Some(twin) = seen.insert(unescape(&stem(file)), file) {
            let problem = format!("{} and {} name one shape", file_name(twin), file_name(file));
            return fail(&problem, "remove or rename one of them");
        }
    }
    Ok((neutral, files))
}

/// Something about a shape's file that the user should hear of.
#[derive(Clone, Copy, PartialEq)]
enum Oddity {
    Offsets,
    Faceless,
    OtherFaces,
    Displaced,
}

impl Oddity {
    const ALL: [Self; 4] = [Self::Offsets, Self::Faceless, Self::OtherFaces, Self::Displaced];

    fn explain(self) -> &'static str {
        match self {
            Self::Offsets => "the vertices cluster at the origin, so they were read as offsets",
            Self::Faceless => "there are no faces, so the neutral's vertex order is assumed",
            Self::OtherFaces => {
                "the faces are ordered or divided differently from the neutral's, which are used"
            }
            Self::Displaced => {
                "the whole mesh lies away from the neutral and will move as one; \
                 if that isn't meant, export it at the neutral's position"
            }
        }
    }
}

fn read_shape(file: &Path, base: &MeshFile, reference: &str) -> Result<(Shape, Option<Oddity>)> {
    let Sibling { points, other_polygons } = base.read_sibling(file)?;
    let (mesh, name) = (&base.mesh, unescape(&stem(file)));
    check_count(mesh, &points, reference)?;
    let offsets = || points.iter().zip(&mesh.points).map(|(point, rest)| point - rest);
    let size = center_and_spread(&mesh.points).1 as f32;
    let displaced = offsets().filter(|offset| offset.length() > 0.25 * size).count();
    let mostly = |count: usize| 2 * count > points.len();
    if mostly(displaced) {
        check_scale(&mesh.points, &points, reference)?;
        let small = |pair: &(&Vec3, Vec3)| pair.0.length() < 0.25 * size.min(pair.1.length());
        if mostly(points.iter().zip(offsets()).filter(small).count()) {
            if let Some(polygons) = &other_polygons {
                check_pose(mesh, &mesh.points, polygons, reference)?;
            }
            return Ok((Shape::from_offsets(name, points), Some(Oddity::Offsets)));
        }
    }
    let oddity = match &other_polygons {
        Some(polygons) => {
            check_pose(mesh, &points, polygons, reference)?;
            Some(if polygons.is_empty() { Oddity::Faceless } else { Oddity::OtherFaces })
        }
        None => None,
    };
    let oddity = if displaced == points.len() { Some(Oddity::Displaced) } else { oddity };
    Ok((Shape::from_offsets(name, offsets()), oddity))
}

/// Refuses a copy of the neutral in other units, which could pass for bare offsets.
fn check_scale(neutral: &[Vec3], points: &[Vec3], reference: &str) -> Result<()> {
    let pairs = neutral.iter().zip(points).map(|(a, b)| (a.as_dvec3(), b.as_dvec3(), 1.0));
    let scale = fit_similarity(pairs).scale;
    // The share of the spread that a similarity explains is near one only for a copy.
    let explained = scale * center_and_spread(neutral).1 / center_and_spread(points).1;
    if explained > 0.95 && mismatch(scale, 1.0) > 2.3 {
        let problem = format!("it is {scale:.3} times the size of {reference}");
        return Err(Error::input(problem, "export it again in the neutral's units"));
    }
    Ok(())
}
