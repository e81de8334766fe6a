//! A groom on a reshaped head.

use glam::Vec3;
use mimique_core::{Error, Result};
use mimique_mesh::{Mesh, area_normal};
use mimique_rig::{Groom, Guide};

use crate::Skin;

/// Moves `groom` from a mesh with the points `from` to the mesh `to`, which has the same polygons.
///
/// Each guide turns with the skin at its root. Lengths and widths scale with the whole growth
/// mesh, not with each triangle, so stretched skin doesn't grow longer hair.
pub fn carry(groom: &Groom, from: &[Vec3], to: &Mesh) -> Result<Groom> {
    to.validate()?;
    let count = to.points.len();
    let fits = |guide: &Guide| {
        !guide.points.is_empty() && guide.root.vertices.iter().all(|&at| (at as usize) < count)
    };
    if from.len() != count || groom.growth.len() != count || !groom.guides.iter().all(fits) {
        let problem = format!("it was not made for this mesh of {count} vertices");
        let error = Error::input(problem, "wrap the groom's own head onto the new one first");
        return Err(error.at(format!("groom \"{}\"", groom.name)));
    }
    let (before, after) = (Skin::posed(to, from), Skin::new(to));
    let area = |skin: &Skin| -> f32 {
        let grown =
            skin.triangles.iter().filter(|t| t.iter().any(|&v| groom.growth[v as usize] > 0.0));
        grown.map(|&triangle| area_normal(skin.points, triangle).length()).sum()
    };
    let scale =
        Some((area(&after) / area(&before)).sqrt()).filter(|s| s.is_normal()).unwrap_or(1.0);
    let mut carried = groom.clone();
    for guide in &mut carried.guides {
        let frame =
            before.frame(guide.root, guide.points[guide.points.len() - 1] - guide.points[0]);
        let turn = frame.axes(&after) * frame.axes(&before).transpose() * scale;
        let (old, new) = (guide.root.position(from), guide.root.position(&to.points));
        guide.points.iter_mut().for_each(|point| *point = new + turn * (*point - old));
    }
    let style = &mut carried.style;
    for size in [&mut style.root_width, &mut style.tip_width, &mut style.clump_size] {
        *size *= scale;
    }
    Ok(carried)
}
