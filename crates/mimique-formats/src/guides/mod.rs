//! Guide curves for fur and hair, from TressFX's `.tfx` and from OBJ.

mod obj;
mod spline;
mod tfx;

use std::path::Path;

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_rig::FileSpace;

use crate::text;

/// Reads the curves in a `.tfx` or `.obj` file, each as at least two points from root to tip.
///
/// Neither format states its units or axes, so `space` is that of the mesh that they grow on.
pub fn read(path: &Path, space: FileSpace, warnings: &mut Warnings) -> Result<Vec<Vec<Vec3>>> {
    let extension = path.extension().map(|end| end.to_string_lossy().to_ascii_lowercase());
    let curves = match extension.as_deref() {
        Some("tfx") => tfx::parse(&text::read_bytes(path)?),
        Some("obj") => obj::parse(&text::read_text(path)?),
        _ => {
            Err(Error::input("this is not a known kind of guide file", "give a .tfx or .obj file"))
        }
    };
    let mut curves = curves.map_err(|error| error.in_file(path))?;
    let points = curves.iter().map(Vec::len).sum::<usize>();
    limits::VERTICES.check(points).map_err(|error| error.in_file(path))?;
    let count = curves.len();
    curves.retain(|curve| curve.iter().any(|&point| point != curve[0]));
    if curves.is_empty() {
        let advice = "export the guides as curves or polylines, not as a mesh";
        return Err(Error::input("it holds no curves with a length", advice).in_file(path));
    } else if curves.len() < count {
        let message =
            format!("{} of {count} curves have no length, and were left out", count - curves.len());
        warnings.push_for(path, WarningKind::Dropped, message);
    }
    curves.iter_mut().flatten().for_each(|point| *point = space.import(*point));
    Ok(curves)
}
