//! One frame's file as points. A scan's larger triangles are filled with more of them.

use std::path::Path;

use glam::Vec3;
use mimique_core::{Error, Result};
use mimique_mesh::{Mesh, area_normal};

use crate::folder::MeshFormat;
use crate::obj::{self, Detail};
use crate::ply::{self, points::LUMA};
use crate::text::{decode, read_bytes};

/// Filling leaves no point of a surface much further than this many metres from the next.
const SPACING: f32 = 0.001;
/// A large scan is filled more thinly, with about this many points.
const MOST_FILLED: f32 = 400_000.0;

/// Appends the points of `file`. With the `meters` in its unit, it fills the triangles too.
pub fn read(
    file: &Path,
    meters: Option<f32>,
    points: &mut Vec<Vec3>,
    brightness: &mut Vec<f32>,
) -> Result<()> {
    let bytes = read_bytes(file)?;
    let mesh = if ply::is_ply(&bytes) {
        if !ply::points::outline(&bytes)?.has_faces {
            return ply::points::read(&bytes, points, brightness);
        }
        let mesh = ply::parse(&bytes)?;
        if mesh.colors.is_empty() {
            ply::points::read(&bytes, &mut Vec::new(), brightness)?;
        }
        mesh
    } else {
        let text = decode(&bytes);
        if ply::is_ply(text.as_bytes()) {
            ply::parse(text.as_bytes())?
        } else if MeshFormat::of_extension(file) == Some(MeshFormat::Ply) && !obj::is_obj(&text) {
            return Err(Error::input("it is no PLY file", "export or copy the frame again"));
        } else {
            obj::parse(&text, Detail::Everything)?.mesh
        }
    };
    of_mesh(&mesh, meters, points, brightness);
    Ok(())
}

/// As [`read`], for a mesh that is at hand.
pub fn of_mesh(
    mesh: &Mesh,
    meters: Option<f32>,
    points: &mut Vec<Vec3>,
    brightness: &mut Vec<f32>,
) {
    points.extend(&mesh.points);
    let luma = |color: &[f32; 4]| Vec3::from_slice(color).dot(LUMA.into()).clamp(0.0, 1.0);
    brightness.extend(mesh.colors.iter().map(luma));
    if let Some(meters) = meters {
        fill(mesh, SPACING / meters, points, brightness);
    }
}

/// Adds points evenly over the triangles that are larger than a square of `spacing`.
fn fill(mesh: &Mesh, spacing: f32, points: &mut Vec<Vec3>, brightness: &mut Vec<f32>) {
    let triangles = mesh.polygons.triangles();
    // A wild vertex makes an area NaN, which would lift the bound on the other triangles.
    let area = |&triangle: &[u32; 3]| (area_normal(&mesh.points, triangle).length() / 2.0).max(0.0);
    let share = (spacing * spacing).max(triangles.iter().map(area).sum::<f32>() / MOST_FILLED);
    let (mut owed, mut u, mut v) = (0.0, 0.0f32, 0.0f32);
    for triangle in triangles.iter().filter(|_| share.is_finite()) {
        // Each triangle has half a vertex already.
        owed += (area(triangle) / share - 0.5).max(0.0);
        let corners = triangle.map(|vertex| vertex as usize);
        while owed >= 1.0 {
            owed -= 1.0;
            // Steps by the plastic number's powers cover a square evenly.
            (u, v) = ((u + 0.754_877_7).fract(), (v + 0.569_840_3).fract());
            let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
            let terms = || corners.into_iter().zip([1.0 - u - v, u, v]);
            points.push(terms().map(|(vertex, weight)| mesh.points[vertex] * weight).sum());
            if !brightness.is_empty() {
                brightness.push(terms().map(|(vertex, weight)| brightness[vertex] * weight).sum());
            }
        }
    }
}
