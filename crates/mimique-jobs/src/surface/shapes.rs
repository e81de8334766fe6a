//! Applies a tool to some of a rig's shapes, each in the pose where it applies.

use glam::Vec3;
use mimique_core::{Error, Progress, Result};
use mimique_mesh::pieces;
use mimique_rig::{Rig, Shape, Skeleton, vocabulary};
use mimique_sculpt::amend::{amend, unskinner};

use super::tool::Edit;

/// The indices of the shapes that `patterns` select. Each pattern must select one.
pub(super) fn select(rig: &Rig, patterns: &[String]) -> Result<Vec<usize>> {
    let mut chosen = Vec::new();
    for pattern in patterns {
        let found = vocabulary::selection(pattern, rig.shapes.iter().map(|shape| &*shape.name));
        if found.is_empty() {
            let advice = match rig.shapes.first() {
                Some(first) => format!("give names such as \"{}\", with * and ?", first.name),
                None => "it has no shapes, so drop --shapes".into(),
            };
            return Err(Error::input(format!("no shape matches \"{pattern}\""), advice));
        }
        chosen.extend(found);
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok(chosen)
}

/// The rig's shapes, with `edit` applied to the `chosen` ones.
pub(crate) fn edited(
    rig: &Rig,
    chosen: &[usize],
    edit: &Edit,
    progress: &Progress,
) -> Result<Vec<Shape>> {
    let mut nodes: Vec<usize> = chosen.iter().map(|&shape| rig.shapes[shape].node).collect();
    nodes.sort_unstable();
    nodes.dedup();
    progress.begin("Editing shapes", nodes.len() as u64 + 1);
    let changes = rig.shape_changes(&nodes, |values, points| {
        if progress.advance(1).is_ok() {
            edit_skinned(&rig.skeleton, values, edit, points);
        }
    });
    progress.check()?;
    let pieces = pieces(rig.mesh.points.len(), &rig.mesh.polygons, Some(&rig.weld_map()));
    let mut shapes = rig.shapes.clone();
    for change in changes.by_node {
        amend(&mut shapes, &change, &pieces, |shape| chosen.contains(&shape));
    }
    Ok(shapes)
}

/// Edits `points` as they look once skinned, and takes the change back through the skin.
fn edit_skinned(skeleton: &Skeleton, values: &[f64], edit: &Edit, points: &mut [Vec3]) {
    let mut posed = points.to_vec();
    skeleton.deform(values, &mut posed);
    let mut edited = posed.clone();
    edit(&mut edited);
    let unskin = unskinner(skeleton, values);
    for vertex in (0..points.len()).filter(|&vertex| edited[vertex] != posed[vertex]) {
        points[vertex] += unskin(vertex, edited[vertex] - posed[vertex]);
    }
}
