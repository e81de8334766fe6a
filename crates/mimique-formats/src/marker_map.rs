//! Marker maps: JSON from each marker's name to a vertex index or `[triangle, u, v]`.
//!
//! Triangles are the mesh's polygons as fans, with the weights (1 − u − v, u, v).

use std::collections::HashSet;
use std::path::Path;

use mimique_core::{Error, Result, limits};
use mimique_mesh::{Mesh, SurfacePoint};
use serde_json::Value;

use crate::mask::json::{Entries, index, number, parse};
use crate::output::write_file;
use crate::text::read_text;

const FORM: &str = "write a JSON object from marker name to a vertex index or [triangle, u, v]";

/// How far outside its triangle rounding can put a point.
const MARGIN: f64 = 0.011;

/// Reads the map at `path` for `mesh`, in the file's order.
pub fn read(path: &Path, mesh: &Mesh) -> Result<Vec<(String, SurfacePoint)>> {
    let Entries(entries) = parse(&read_text(path)?, FORM).map_err(|error| error.in_file(path))?;
    if entries.is_empty() {
        return Err(Error::input("it maps no markers", FORM).in_file(path));
    }
    limits::MARKERS.check(entries.len()).map_err(|error| error.in_file(path))?;
    let (triangles, mut seen) = (mesh.polygons.triangles(), HashSet::new());
    let read_entry = |(name, place): (String, Value)| {
        // Marker files pad and trim their names, so spaces at the ends mean nothing.
        let name = name.trim().to_owned();
        let point = match seen.insert(name.clone()) {
            true => surface_point(&place, mesh, &triangles),
            false => Err(Error::input("it is mapped twice", "remove one of the entries")),
        };
        let point = point.map_err(|error| error.at(format!("marker \"{name}\"")).in_file(path))?;
        Ok((name, point))
    };
    entries.into_iter().map(read_entry).collect()
}

pub(crate) fn surface_point(
    place: &Value,
    mesh: &Mesh,
    triangles: &[[u32; 3]],
) -> Result<SurfacePoint> {
    match place {
        Value::Number(_) | Value::String(_) => {
            Ok(SurfacePoint::vertex(index(place, mesh.points.len(), "vertex")? as u32))
        }
        Value::Array(parts) if parts.len() == 3 => {
            let triangle = triangles[index(&parts[0], triangles.len(), "triangle")?];
            let inside = |&(u, v): &(f64, f64)| u.min(v).min(1.0 - u - v) >= -MARGIN;
            let (u, v) =
                number(&parts[1]).zip(number(&parts[2])).filter(inside).ok_or_else(|| {
                    let advice = "give u and v from zero, with a sum of at most one";
                    Error::input(format!("{place} is not inside its triangle"), advice)
                })?;
            Ok(SurfacePoint::on_triangle(triangle, u as f32, v as f32))
        }
        _ => Err(Error::input(format!("{place} is not a place on the mesh"), FORM)),
    }
}

/// Writes a map with a line for each marker. Each point is a vertex, or on a triangle of `mesh`.
pub fn write(path: &Path, mesh: &Mesh, markers: &[(String, SurfacePoint)]) -> Result<()> {
    let triangles = mesh.polygons.triangles();
    let line = |(name, point): &(String, SurfacePoint)| {
        let place = describe(point, mesh, &triangles).ok_or_else(|| {
            let error = Error::input("it is not on the mesh", "place the markers on this mesh");
            error.at(format!("marker \"{name}\"")).in_file(path)
        })?;
        Ok(format!("  {}: {place}", Value::from(name.as_str())))
    };
    let lines = markers.iter().map(line).collect::<Result<Vec<_>>>()?;
    write_file(path, |output| output.put(format!("{{\n{}\n}}\n", lines.join(",\n"))))
}

pub(crate) fn describe(
    point: &SurfacePoint,
    mesh: &Mesh,
    triangles: &[[u32; 3]],
) -> Option<String> {
    let terms: Vec<(usize, f32)> = point.terms().collect();
    let &(first, _) = terms.first().filter(|_| terms.iter().all(|term| term.1.is_finite()))?;
    if terms.iter().all(|term| term.0 == first) {
        return (first < mesh.points.len()).then(|| first.to_string());
    }
    let holds = |triangle: &[u32; 3]| terms.iter().all(|term| triangle.contains(&(term.0 as u32)));
    let index = triangles.iter().position(holds)?;
    let mut weights = [0.0; 3];
    for &(vertex, weight) in &terms {
        weights[triangles[index].iter().position(|&corner| corner as usize == vertex)?] += weight;
    }
    Some(format!("[{index}, {}, {}]", weights[1], weights[2]))
}
