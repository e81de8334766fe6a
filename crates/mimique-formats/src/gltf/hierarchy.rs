//! A document's nodes, for writers of other formats.

use mimique_core::{Result, Warnings};

use super::Document;
use super::extension::Extension;
use super::json::{list, name};
use super::model::Model;
use super::read::{file_space, memory_from};
use crate::outline::{Outline, OutlineNode};

/// The shown nodes and meshes, or `None` if the rig's vertices came from another file.
pub fn outline(document: &Document) -> Result<Option<Outline>> {
    let unheard = &mut Warnings::new();
    let model = Model::read(document, unheard)?;
    if Extension::load(document, &model, unheard)?.is_some_and(|own| own.source_mesh.is_some()) {
        return Ok(None);
    }
    let (scene, all) = (&model.scene, list(&document.json, "nodes"));
    let memory_from_file = memory_from(file_space(document, &model)?);
    let (mut outline, mut places) = (Outline::default(), vec![None; all.len()]);
    for &node in scene.order.iter().filter(|&&node| scene.shown[node]) {
        let own = name(&all[node]).map_or_else(|| format!("node_{node}"), String::from);
        let parent = scene.parents[node].and_then(|parent| places[parent]);
        places[node] = Some(outline.nodes.len());
        outline.nodes.push(OutlineNode::new(&own, parent, scene.worlds[node], memory_from_file));
    }
    for (joint, &node) in model.rig.skeleton.joints.iter().zip(&model.joint_nodes) {
        let Some(place) = places[node] else { continue };
        outline.nodes[place].name.clone_from(&joint.name);
        outline.nodes[place].is_joint = true;
    }
    for copies in model.parts.chunk_by(|a, b| a.node == b.node) {
        let count = copies.iter().flat_map(|part| &part.blocks).map(|block| block.count).sum();
        outline.parts.extend(places[copies[0].node].map(|node| (node, count)));
    }
    Ok(Some(outline))
}
