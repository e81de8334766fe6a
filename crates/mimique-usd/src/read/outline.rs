//! A stage's prims and joints, for writers.

use std::collections::HashMap;

use mimique_core::Result;
use mimique_formats::description::joint_names;
use mimique_formats::outline::{Outline, OutlineNode};
use mimique_formats::scenes::memory_from;
use mimique_rig::Rig;

use crate::scene::{Model, Stage};

/// The meshes and skeletons of `model` with all above them, and those joints that `rig` has.
pub fn read(stage: &Stage, model: &Model, rig: &Rig) -> Result<Outline> {
    let memory_from_file = memory_from(rig.space);
    // A skeleton that we wrote stands for no node of the source.
    let holders =
        model.skeletons.iter().map(|own| match stage.prims[own.prim].get("mimique:names") {
            Some(_) => stage.prims[own.prim].parent,
            None => Some(own.prim).filter(|_| !own.names.is_empty()),
        });
    let mut kept = vec![false; stage.prims.len()];
    for prim in model.parts.iter().map(|part| part.prim).chain(holders.clone().flatten()) {
        std::iter::successors(Some(prim), |&prim| stage.prims[prim].parent)
            .for_each(|prim| kept[prim] = true);
    }
    let (mut outline, mut places) = (Outline::default(), HashMap::new());
    for (index, prim) in stage.prims.iter().enumerate().filter(|own| kept[own.0]) {
        let (parent, world) = (prim.parent.map(|own| places[&own]), stage.world(index, None)?);
        places.insert(index, outline.nodes.len());
        outline.nodes.push(OutlineNode::new(&prim.name(), parent, world, memory_from_file));
    }
    outline.parts = model.parts.iter().map(|part| (places[&part.prim], part.count)).collect();
    let mut wanted = rig.skeleton.joints.iter().zip(joint_names(rig)).peekable();
    for (skeleton, holder) in model.skeletons.iter().zip(holders) {
        let placed = skeleton.palette(stage, None)?.first().copied().unwrap_or_default();
        // For each joint, its node or else the nearest above.
        let mut nodes: Vec<Option<usize>> = Vec::new();
        for (joint, name) in skeleton.names.iter().enumerate() {
            let above = skeleton.parents[joint].map(|parent| nodes[parent]);
            let above = above.unwrap_or(holder.map(|prim| places[&prim]));
            let Some((_, name)) = wanted.next_if(|own| own.0.name == *name) else {
                nodes.push(above);
                continue;
            };
            nodes.push(Some(outline.nodes.len()));
            let node =
                OutlineNode::new(&name, above, placed * skeleton.binds[joint], memory_from_file);
            outline.nodes.push(OutlineNode { is_joint: true, ..node });
        }
    }
    Ok(outline)
}
