//! The controls of a rig whose file has only named targets.

use std::collections::{HashMap, HashSet};

use mimique_core::Result;
use mimique_rig::{FaceGraph, Node, Rig, vocabulary};

use super::model::Model;

/// Gives each shape a control. Shapes in different meshes share one if their names mean the same.
pub(super) fn build(model: &mut Model) -> Result<()> {
    let mut meshes = vec![HashSet::new(); model.rig.shapes.len()];
    for part in &model.parts {
        part.shapes.iter().for_each(|&shape| _ = meshes[shape].insert(part.mesh));
    }
    let face = &model.parts[model.face()].shapes;
    share_controls(&mut model.rig, meshes, face, &model.defaults)
}

/// Makes the rig's graph, given the `meshes` that have each shape, and its weight at rest.
///
/// The shapes of the `face` go first among equals, so that controls are spelt as it spells them.
pub fn share_controls(
    rig: &mut Rig,
    mut meshes: Vec<HashSet<usize>>,
    face: &[usize],
    defaults: &[f64],
) -> Result<()> {
    let mut leaders: Vec<Option<usize>> = vec![None; meshes.len()];
    let mut by_meaning: HashMap<String, Vec<usize>> = HashMap::new();
    for shape in face.iter().copied().chain(0..meshes.len()) {
        if leaders[shape].is_some() {
            continue;
        }
        let kin = by_meaning.entry(meaning(&rig.shapes[shape].name)).or_default();
        match kin.iter().find(|&&leader| meshes[leader].is_disjoint(&meshes[shape])) {
            Some(&leader) => {
                let joined = std::mem::take(&mut meshes[shape]);
                meshes[leader].extend(joined);
                leaders[shape] = Some(leader);
            }
            None => {
                kin.push(shape);
                leaders[shape] = Some(shape);
            }
        }
    }
    let (shapes, mut nodes) = (&mut rig.shapes, Vec::new());
    for shape in (0..shapes.len()).filter(|&shape| leaders[shape] == Some(shape)) {
        let default = defaults[shape];
        let limits = (default.min(0.0), default.max(1.0));
        let mut node = Node::control(&shapes[shape].name).with_limits(limits.0, limits.1);
        node.control.iter_mut().for_each(|control| control.default = default);
        shapes[shape].node = nodes.len();
        nodes.push(node);
    }
    for (shape, leader) in leaders.into_iter().enumerate() {
        shapes[shape].node = shapes[leader.unwrap_or(shape)].node;
    }
    FaceGraph::new(nodes).map(|graph| rig.graph = graph)
}

/// What is left of a name without its namespace and its way of spelling.
fn meaning(name: &str) -> String {
    if let Some((arkit, side)) = vocabulary::arkit_name(name) {
        return format!("{arkit} {side:?}");
    }
    // What follows the dot in `smile.L`, `brow.up` or `Key.001` is no name of its own.
    let is_name = |rest: &&str| {
        let qualifiers = ["left", "right", "down", "upper", "lower", "inner", "outer"];
        rest.len() > 3
            && rest.starts_with(char::is_alphabetic)
            && !qualifiers.iter().any(|qualifier| rest.eq_ignore_ascii_case(qualifier))
    };
    let split = name.split_once("__").or_else(|| name.split_once(['.', ':']));
    let bare = split.map(|parts| parts.1).filter(is_name).unwrap_or(name);
    bare.chars().filter(|c| !"_. ".contains(*c)).flat_map(char::to_lowercase).collect()
}
