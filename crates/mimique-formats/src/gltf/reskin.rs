//! Writing skin weights, and adding a rig's new joints to the user's document.
//!
//! A part whose weights have changed gets a new skin of all the joints, with bind
//! matrices that leave it where it was. Other parts keep theirs.

use glam::{DAffine3, DMat4, Mat4};
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::{Joint, Rig};
use serde_json::{Value, json};

use super::Document;
use super::accessor::{FLOAT, SHORT};
use super::animate::head_node;
use super::append::VERTICES;
use super::json::{list, optional, push};
use super::model::Part;
use super::morphs::{own_mesh, replace_attributes};
use super::names::mesh_label;
use super::read::memory_from;
use super::skin::palette;
use super::targets::Comparison;
use crate::description::joint_names;
use crate::layout::STILL_JOINT;

/// Each vertex's distinct joints, with weights that add up to one. The still joint comes last.
pub(super) fn influences(rig: &Rig, warnings: &mut Warnings) -> Result<Vec<Vec<(u16, f32)>>> {
    let too_many = |_| Error::input("glTF allows 65,535 joints", "remove some from the rig");
    let still = u16::try_from(rig.skeleton.joints.len()).map_err(too_many)?;
    let of_vertex = |vertex: usize| {
        let (given, mut all) = (rig.skeleton.skin.of(vertex), Vec::<(u16, f32)>::new());
        for &(joint, weight) in given.iter().filter(|influence| influence.1 > 0.0) {
            match all.iter_mut().find(|known| u32::from(known.0) == joint) {
                Some(known) => known.1 += weight,
                None => all.push((joint as u16, weight)),
            }
        }
        let sum: f32 = all.iter().map(|influence| influence.1).sum();
        if sum > 1.001 || given.iter().any(|influence| influence.1 < 0.0) {
            let message = "glTF has no skin weights below zero or adding up to over one, \
                           so those were brought within range";
            warnings.push(WarningKind::Repaired, message);
        }
        if sum < 1.0 - 1e-5 {
            all.push((still, 1.0 - sum));
        } else if (sum - 1.0).abs() > f32::EPSILON {
            all.iter_mut().for_each(|influence| influence.1 /= sum);
        }
        // Many viewers use only the first four.
        if all.len() > 4 {
            all.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        all
    };
    Ok((0..if still == 0 { 0 } else { rig.mesh.points.len() }).map(of_vertex).collect())
}

/// Appends the weights of the rig's `vertices`, and names their accessors in `attributes`.
pub(super) fn add_weights(
    document: &mut Document,
    attributes: &mut Value,
    vertices: &[u32],
    influences: &[Vec<(u16, f32)>],
) {
    let of_vertices = || vertices.iter().filter_map(|&v| influences.get(v as usize));
    for set in 0..of_vertices().map(Vec::len).max().unwrap_or(0).div_ceil(4) {
        let slots = of_vertices().flat_map(|all| (0..4).map(move |i| all.get(set * 4 + i)));
        let (joints, weights): (Vec<u16>, Vec<f32>) =
            slots.map(|slot| slot.copied().unwrap_or_default()).unzip();
        attributes[format!("JOINTS_{set}")] =
            document.append_accessor(&joints, [SHORT, 4], VERTICES).into();
        attributes[format!("WEIGHTS_{set}")] =
            document.append_accessor(&weights, [FLOAT, 4], VERTICES).into();
    }
}

/// Whether `rig` has the joints of `shown`, and at most adds to them.
pub(super) fn extends(rig: &Rig, shown: &Rig) -> bool {
    let (old, new) = (&shown.skeleton.joints, &rig.skeleton.joints);
    let same = |((old, new), name): ((&Joint, &Joint), String)| {
        (&old.name, old.parent) == (&name, new.parent)
    };
    old.len() <= new.len() && old.iter().zip(new).zip(joint_names(rig)).all(same)
}

/// Stores the joints and weights that the document lacks. Returns whether there were any.
pub(super) fn update(
    document: &mut Document,
    comparison: &Comparison,
    warnings: &mut Warnings,
) -> Result<bool> {
    let Comparison { rig, model, order, .. } = *comparison;
    let differs = |copy: usize| {
        model.rig.skeleton.skin.of(copy) != rig.skeleton.skin.of(order[copy] as usize)
    };
    let reweighted = |part: &&Part| part.blocks.iter().any(|block| block.vertices().any(differs));
    let mut parts: Vec<&Part> = model.parts.iter().filter(reweighted).collect();
    if parts.is_empty() {
        if rig.skeleton.joints.len() == model.joint_nodes.len() {
            return Ok(false);
        }
        // A node is a joint only if some skin lists it.
        parts.push(&model.parts[model.face()]);
    }
    let (joints, influences) = (add_joints(document, comparison), influences(rig, warnings)?);
    for part in parts {
        let old = optional(&document.json["nodes"][part.node], "skin")?;
        let at_rest =
            old.map(|skin| palette(document, &model.scene, skin)).transpose()?.unwrap_or_default();
        let label = mesh_label(part.mesh, &document.json["meshes"][part.mesh]);
        if old.is_none() && !list(&document.json, "animations").is_empty() {
            let message = format!(
                "{label} is now skinned, so earlier animations of its node no longer move it"
            );
            warnings.push(WarningKind::Dropped, message);
        }
        let placed = part.blocks.first().map(|block| *block.transform(0)).unwrap_or_default();
        let bind = |&(node, world): &(usize, DAffine3)| {
            let rest = at_rest.iter().find(|entry| entry.0 == node).map_or(placed, |entry| entry.1);
            DMat4::from(world.inverse() * rest).as_mat4()
        };
        let binds: Vec<Mat4> = joints.iter().map(bind).collect();
        let nodes: Vec<usize> = joints.iter().map(|joint| joint.0).collect();
        let binds = document.append_accessor(&binds, [FLOAT, 16], None);
        let skin = push(
            &mut document.json,
            "skins",
            json!({ "inverseBindMatrices": binds, "joints": nodes }),
        );
        let mesh = own_mesh(document, part)?;
        document.json["nodes"][part.node]["skin"] = skin.into();
        for block in &part.blocks {
            let mut attributes = json!({});
            add_weights(document, &mut attributes, &order[block.vertices()], &influences);
            replace_attributes(document, mesh, block, &["JOINTS_", "WEIGHTS_"], &attributes);
        }
    }
    Ok(true)
}

/// Returns the node and world transform of each of the rig's joints, then of a still one.
fn add_joints(document: &mut Document, comparison: &Comparison) -> Vec<(usize, DAffine3)> {
    let Comparison { rig, model, space, .. } = *comparison;
    let add = |json: &mut Value, parent: usize, node: Value| {
        let node = push(json, "nodes", node);
        push(&mut json["nodes"][parent], "children", node.into());
        node
    };
    // The joints of a skin must have one root.
    let root = head_node(document, model);
    let still = (add(&mut document.json, root, json!({ "name": STILL_JOINT })), DAffine3::IDENTITY);
    let mut joints: Vec<_> =
        model.joint_nodes.iter().map(|&node| (node, model.scene.worlds[node])).collect();
    for (joint, name) in rig.skeleton.joints.iter().zip(joint_names(rig)).skip(joints.len()) {
        let (parent, frame) = joint.parent.map_or(still, |parent| joints[parent]);
        let offset = frame.inverse().transform_point3(memory_from(space).inverse() * joint.pivot);
        let node = add(&mut document.json, parent, json!({ "name": name, "translation": offset }));
        joints.push((node, frame * DAffine3::from_translation(offset)));
    }
    joints.push(still);
    joints
}
