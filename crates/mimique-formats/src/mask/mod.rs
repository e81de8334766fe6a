//! Masks: a weight for each vertex, from JSON, a part's name, vertex colours or an image.

mod image;
pub(crate) mod json;

use std::path::Path;

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_mesh::{Mask, Mesh};

use crate::folder::MeshFormat;
use crate::folder::mesh_file::{MeshFile, read_start};
use crate::folder::names::some_of;
use crate::folder::order::check_edges;
use crate::text::read_text;

/// Reads the mask of `mesh` that `spec` names. The first of these that applies is used:
///
/// - a file: JSON, a PNG or JPEG in UV space, or a copy of the mesh with vertex colours
/// - a group or material, or several with commas between them
/// - `colors`, for the mesh's own vertex colours
pub fn read(spec: &str, mesh: &Mesh, warnings: &mut Warnings) -> Result<Mask> {
    let path = Path::new(spec);
    if !path.is_file() {
        return of_parts(spec, mesh, warnings);
    }
    let mut own = Warnings::new();
    let weights = from_file(path, mesh, &mut own).map_err(|error| error.in_file(path))?;
    warnings.absorb(own, Some(path));
    Ok(checked(weights, spec, warnings))
}

/// As [`read`], where `spec` is known not to be a file.
pub(crate) fn of_parts(spec: &str, mesh: &Mesh, warnings: &mut Warnings) -> Result<Mask> {
    Ok(checked(from_name(spec, mesh)?, spec, warnings))
}

fn checked(weights: Vec<f32>, spec: &str, warnings: &mut Warnings) -> Mask {
    if weights.iter().all(|&weight| weight == 0.0) {
        let message = "the mask is zero everywhere, so it selects nothing";
        warnings.push_for(spec.as_ref(), WarningKind::Missing, message);
    }
    Mask::new(weights)
}

fn from_file(path: &Path, mesh: &Mesh, warnings: &mut Warnings) -> Result<Vec<f32>> {
    if ::image::guess_format(&read_start(path, 32)?).is_ok() {
        return image::weights(path, mesh, warnings);
    }
    if MeshFormat::of_content(path).is_none() {
        return json::weights(&read_text(path)?, mesh.points.len(), warnings);
    }
    let painted = MeshFile::read(path, &mut Warnings::new())?.mesh;
    let (found, expected) = (painted.points.len(), mesh.points.len());
    if found != expected {
        let problem = format!("it has {found} vertices, but the mesh has {expected}");
        return Err(Error::input(problem, "paint the mask on a copy of the same mesh"));
    }
    check_edges(found, &mesh.polygons, &painted.polygons, "the mesh")?;
    from_colors(&painted)
}

/// The weight that a colour stands for. Grey and any one primary on black both work.
fn brightness([r, g, b, alpha]: [f32; 4]) -> f32 {
    (r.max(g).max(b) * alpha).clamp(0.0, 1.0)
}

fn from_colors(mesh: &Mesh) -> Result<Vec<f32>> {
    if mesh.colors.is_empty() {
        return Err(Error::input("the mesh has no vertex colours", "export it with its colours"));
    }
    Ok(mesh.colors.iter().copied().map(brightness).collect())
}

fn from_name(spec: &str, mesh: &Mesh) -> Result<Vec<f32>> {
    if let Some(mask) = Mask::of_part(mesh, spec) {
        return Ok(mask.weights().to_vec());
    }
    if matches!(spec, "colors" | "colours") {
        return from_colors(mesh);
    }
    let mut weights = vec![0.0f32; mesh.points.len()];
    for name in spec.split(',').map(str::trim) {
        let part = Mask::of_part(mesh, name).ok_or_else(|| unknown_part(name, mesh))?;
        weights.iter_mut().zip(part.weights()).for_each(|(all, &one)| *all = all.max(one));
    }
    Ok(weights)
}

fn unknown_part(name: &str, mesh: &Mesh) -> Error {
    let groups = mesh.groups.iter().map(|group| &group.name);
    let mut parts: Vec<_> = groups.chain(mesh.materials.iter().map(|m| &m.name)).collect();
    parts.sort_by_key(|part| !part.to_lowercase().contains(&name.to_lowercase()));
    let advice = match some_of(parts) {
        none if none.is_empty() => "check the path: the mesh has no groups or materials".into(),
        parts => format!("check the path, or name one of {parts}"),
    };
    Error::input(format!("the mask \"{name}\" is neither a file, a group nor a material"), advice)
}
