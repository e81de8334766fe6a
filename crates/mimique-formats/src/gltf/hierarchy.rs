//! A document's nodes, for writers of other formats.

use mimique_core::{Result, Warnings};
use mimique_rig::FileSpace;

use super::Document;
use super::animate::HEAD_NODE;
use super::extension::Extension;
use super::json::{list, name};
use super::model::{Block, Model};
use super::read::memory_from;
use crate::layout::{FACE, STILL_JOINT};
use crate::outline::{Outline, OutlineNode};

/// The shown nodes and meshes, or `None` if we wrote it from a rig that had no hierarchy.
///
/// `space` is that of the rig that was read from it.
pub fn outline(document: &Document, space: FileSpace) -> Result<Option<Outline>> {
    let unheard = &mut Warnings::new();
    let model = Model::read(document, unheard)?;
    let extension = Extension::load(document, &model, unheard)?;
    let source = extension.as_ref().and_then(|own| own.source_mesh.as_ref());
    let (scene, all) = (&model.scene, list(&document.json, "nodes"));
    let is_plain = |node: usize| match name(&all[node]) {
        _ if model.joint_nodes.contains(&node) => true,
        Some(FACE) => scene.lineage(node).skip(1).all(|up| name(&all[up]) == Some(HEAD_NODE)),
        own => matches!(own, Some(STILL_JOINT | HEAD_NODE)),
    };
    if source.is_some() && model.parts.len() == 1 && (0..all.len()).all(is_plain) {
        return Ok(None);
    }
    // Geometry that we converted is in known units, whatever those of its caches are.
    let converted = extension.as_ref().filter(|own| own.space != own.source_space);
    let memory_from_file = memory_from(converted.map_or(space, |own| own.space));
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
    let mut start = 0;
    for copies in model.parts.chunk_by(|a, b| a.node == b.node) {
        let stored = copies.iter().flat_map(|part| &part.blocks).flat_map(Block::vertices);
        let own = |copy: usize| source.map_or(copy, |own| own.order[copy] as usize);
        let end = stored.map(|copy| own(copy) + 1).fold(start, usize::max);
        outline.parts.extend(places[copies[0].node].map(|node| (node, end - start)));
        start = end;
    }
    Ok(Some(outline))
}
