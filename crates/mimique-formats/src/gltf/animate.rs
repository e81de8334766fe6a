//! A clip as an animation that any viewer plays: sampled weights, joint poses and head pose.

use std::collections::{HashMap, HashSet};

use glam::{DAffine3, DMat3, DQuat, Quat, Vec3};
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_mesh::Pose;
use mimique_rig::{BindOptions, Binding, Clip, FileSpace, HeadKey, Neck, Rate, Rig};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::accessor::FLOAT;
use super::extension::NAME;
use super::json::{Within, list, list_mut, name, push, remove, unique, whole};
use super::model::Model;
use super::read::memory_from;
use super::scene::{trs, unit_rotation};
use super::{Document, stored_clip};
use crate::description::shape_names;

/// The name of the animation that we write.
const ANIMATION: &str = "Mimique";

/// The node above the whole character that carries the head's pose.
pub(super) const HEAD_NODE: &str = "MIMIQUE_head";

/// A body that the head pose shifts by less than this gets no node to carry it.
const STILL_METRES: f64 = 1e-5;

/// Beyond this many frames, 32-bit times can no longer tell one from the next.
const MOST_FRAMES: usize = 1 << 22;

/// The most sampled numbers, which keeps a GLB within its 4 GiB.
const MOST_SAMPLES: usize = 1 << 29;

/// Removes the animation that we wrote before, unless somebody has edited or renamed it.
pub(super) fn retire(document: &mut Document) {
    let ours = |json| name(json) == Some(ANIMATION) && stored_clip::is_current(document, json);
    let Some(index) = list(&document.json, "animations").iter().position(ours) else { return };
    let old = list_mut(&mut document.json, "animations").remove(index);
    let kept: Vec<usize> = list(&document.json, "animations").iter().flat_map(accessors).collect();
    let spare: Vec<usize> = accessors(&old).filter(|index| !kept.contains(index)).collect();
    document.remove_last(&spare, whole(&old["extensions"][NAME]["keys"]).into_iter().collect());
}

fn accessors(animation: &Value) -> impl Iterator<Item = usize> {
    let samplers = list(animation, "samplers").iter();
    samplers.flat_map(|sampler| [&sampler["input"], &sampler["output"]]).filter_map(whole)
}

/// The index and node of each joint that the graph or the head pose moves.
fn driven(model: &Model, rig: &Rig, neck: Option<Neck>) -> Vec<(usize, usize)> {
    let moves = |&(joint, _): &(usize, usize)| {
        !rig.skeleton.joints[joint].drives.is_empty() || neck.is_some_and(|n| n.joint == joint)
    };
    model.joint_nodes.iter().copied().enumerate().filter(moves).collect()
}

/// Takes apart the matrix of each joint that is to move, as glTF can't animate a matrix.
pub(super) fn free_joints(document: &mut Document, model: &Model, rig: &Rig) -> Result<()> {
    for (_, node) in driven(model, rig, rig.neck()) {
        let json = &mut document.json["nodes"][node];
        let (scale, rotation, translation) = trs(json).within("node", node)?;
        if remove(json, "matrix").is_some() {
            json["translation"] = json!(translation);
            (json["rotation"], json["scale"]) = (json!(rotation), json!(scale));
        }
    }
    Ok(())
}

/// The rotation and translation nearest to `motion`.
pub(super) fn rigid(motion: DAffine3) -> Pose {
    let rotation = unit_rotation(motion.to_scale_rotation_translation().1.to_array());
    Pose { rotation, translation: motion.translation }
}

/// A node that moves, and how to turn a motion in memory into its own transform.
struct Mover {
    node: usize,
    /// The rig's joint, or `None` for the head.
    joint: Option<usize>,
    memory_from_parent: DAffine3,
    parent_from_memory: DAffine3,
    rest: Pose,
}

impl Mover {
    fn new(node: usize, joint: Option<usize>, memory_from_parent: DAffine3, rest: Pose) -> Self {
        Self {
            node,
            joint,
            memory_from_parent,
            parent_from_memory: memory_from_parent.inverse(),
            rest,
        }
    }

    /// The node's translation, then its rotation.
    fn sample(&self, motion: Pose) -> [f32; 7] {
        let motion = DAffine3::from_rotation_translation(motion.rotation, motion.translation);
        let pose = rigid(self.parent_from_memory * motion * self.memory_from_parent) * self.rest;
        let (t, r) = (pose.translation.as_vec3(), pose.rotation.as_quat().normalize());
        [t.x, t.y, t.z, r.x, r.y, r.z, r.w]
    }
}

fn movers(
    document: &Document,
    model: &Model,
    (rig, neck): (&Rig, Option<Neck>),
    memory_from_file: DAffine3,
    warnings: &mut Warnings,
) -> Result<Vec<Mover>> {
    let mover = |(joint, node): (usize, usize)| {
        let parent = model.scene.parents[node].map(|parent| model.scene.worlds[parent]);
        let frame = memory_from_file * parent.unwrap_or_default();
        let square = frame.matrix3.transpose() * frame.matrix3;
        if !(square / square.x_axis.x).abs_diff_eq(DMat3::IDENTITY, 1e-3) {
            let message = format!(
                "joint \"{}\" is under an uneven scale, so viewers will turn it only roughly as \
                 the rig does; apply the skeleton's scale before exporting it",
                rig.skeleton.joints[joint].name
            );
            warnings.push(WarningKind::Repaired, message);
        }
        let (_, rotation, translation) = trs(&document.json["nodes"][node])?;
        Ok(Mover::new(node, Some(joint), frame, Pose { rotation, translation }))
    };
    driven(model, rig, neck).into_iter().map(mover).collect()
}

/// The node above every mesh and joint, made if need be. Cameras and lights stay outside it.
pub(super) fn head_node(document: &mut Document, model: &Model) -> usize {
    let (scene, nodes) = (&model.scene, list(&document.json, "nodes"));
    let mut carries = vec![false; nodes.len()];
    for part in &model.parts {
        // A skinned mesh follows its joints, wherever its node is.
        let skin = whole(&nodes[part.node]["skin"]).map(|skin| &document.json["skins"][skin]);
        let joints = skin.map_or(&[][..], |skin| list(skin, "joints"));
        joints.iter().filter_map(whole).for_each(|joint| carries[joint] = true);
        let mut primitives = list(&document.json["meshes"][part.mesh], "primitives").iter();
        carries[part.node] |=
            joints.is_empty() || primitives.any(|p| p["attributes"]["JOINTS_0"].is_null());
    }
    for &node in scene.order.iter().rev() {
        scene.parents[node].inspect(|&parent| carries[parent] |= carries[node]);
    }
    let roots: Vec<usize> =
        (0..nodes.len()).filter(|&node| carries[node] && scene.parents[node].is_none()).collect();
    if let [root] = roots[..]
        && name(&nodes[root]) == Some(HEAD_NODE)
        && scene.worlds[root] == DAffine3::IDENTITY
        && nodes[root]["matrix"].is_null()
    {
        return root;
    }
    let head = push(&mut document.json, "nodes", json!({ "name": HEAD_NODE, "children": roots }));
    for scene in document.json.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten()
    {
        let moved = |node: &Value| whole(node).is_some_and(|node| roots.contains(&node));
        if let Some(first) = list(scene, "nodes").iter().position(moved) {
            let listed = list_mut(scene, "nodes");
            listed.retain(|node| !moved(node));
            listed.insert(first, head.into());
        }
    }
    head
}

/// An animation in the making, whose samplers all share one list of times.
pub(super) struct Channels<'a> {
    pub document: &'a mut Document,
    pub json: Value,
    pub times: usize,
}

impl Channels<'_> {
    pub fn add<T: bytemuck::Pod>(&mut self, node: usize, path: &str, values: &[T]) {
        let output = self.document.append_accessor(values, [FLOAT, size_of::<T>() / 4], None);
        let sampler = json!({ "input": self.times, "output": output, "interpolation": "LINEAR" });
        let sampler = push(&mut self.json, "samplers", sampler);
        push(
            &mut self.json,
            "channels",
            json!({ "sampler": sampler, "target": { "node": node, "path": path } }),
        );
    }

    fn add_poses<'a>(&mut self, node: usize, poses: impl Iterator<Item = &'a [f32]>) {
        let (mut translations, mut rotations) = (Vec::new(), Vec::<Quat>::new());
        for pose in poses {
            translations.push(Vec3::from_slice(pose));
            // Viewers that blend components one by one need neighbours of the same sign.
            let rotation = Quat::from_slice(&pose[3..]);
            let turned = rotations.last().is_some_and(|last| last.dot(rotation) < 0.0);
            rotations.push(if turned { -rotation } else { rotation });
        }
        self.add(node, "translation", &translations);
        self.add(node, "rotation", &rotations);
    }
}

/// Appends the animation of `clip` to a document that holds `rig`, in coordinates of `space`.
pub(super) fn add(
    document: &mut Document,
    model: &Model,
    rig: &Rig,
    space: FileSpace,
    (clip, rate): (&Clip, Rate),
    warnings: &mut Warnings,
) -> Result<()> {
    let name = unique(ANIMATION, &mut document.animation_names().into_iter().collect());
    add_named(document, model, rig, space, (&name, clip, rate), warnings)
}

/// As [`add`], under a name of the caller's.
pub(super) fn add_named(
    document: &mut Document,
    model: &Model,
    rig: &Rig,
    space: FileSpace,
    (name, clip, rate): (&str, &Clip, Rate),
    warnings: &mut Warnings,
) -> Result<()> {
    let memory_from_file = DAffine3::from_mat3(memory_from(space));
    let neck = if clip.head.is_empty() { None } else { rig.neck() };
    let mut movers = movers(document, model, (rig, neck), memory_from_file, warnings)?;
    let moves_all = |key: &HeadKey| {
        neck.is_none_or(|neck| neck.split(key.pose).1.translation.length() > STILL_METRES)
    };
    // An animation must have a channel, even if nothing moves.
    if clip.head.iter().any(moves_all) || movers.is_empty() && model.rig.shapes.is_empty() {
        let rest = Pose { rotation: DQuat::IDENTITY, ..Pose::default() };
        movers.push(Mover::new(head_node(document, model), None, memory_from_file, rest));
    }
    let shape_count = model.rig.shapes.len();
    let table = sample(model, (rig, neck), &movers, (clip, rate), warnings)?;
    let rows = || table.chunks(shape_count + 7 * movers.len());
    let times: Vec<f32> = (0..rows().len()).map(|frame| rate.time(frame) as f32).collect();
    let input = document.append_accessor(&times, [FLOAT, 1], None);
    let accessor = &mut document.json["accessors"][input];
    (accessor["min"], accessor["max"]) = (json!([times.first()]), json!([times.last()]));
    let json = json!({ "name": name });
    let (mut channels, mut keyed) = (Channels { document, json, times: input }, HashSet::new());
    for part in model.parts.iter().filter(|part| !part.shapes.is_empty() && keyed.insert(part.node))
    {
        let weights = rows().flat_map(|row| part.shapes.iter().map(|&shape| row[shape]));
        channels.add(part.node, "weights", &weights.collect::<Vec<f32>>());
    }
    for (index, mover) in movers.iter().enumerate() {
        channels.add_poses(mover.node, rows().map(|row| &row[shape_count + 7 * index..]));
    }
    let mut json = channels.json;
    stored_clip::store(document, &mut json, clip, rate)?;
    push(&mut document.json, "animations", json);
    Ok(())
}

/// A row for each frame: the weight of each of the model's shapes, then each mover's pose.
fn sample(
    model: &Model,
    (rig, neck): (&Rig, Option<Neck>),
    movers: &[Mover],
    (clip, rate): (&Clip, Rate),
    warnings: &mut Warnings,
) -> Result<Vec<f32>> {
    let (frames, width) =
        (rate.frame_count(clip.duration()), model.rig.shapes.len() + 7 * movers.len());
    if frames > MOST_FRAMES || frames.saturating_mul(width) > MOST_SAMPLES {
        let problem = format!("{frames} frames are more than a glTF animation can hold");
        return Err(Error::input(problem, "check the clip's times, or lower --fps"));
    }
    clip.validate()?;
    let binding = Binding::new(rig, clip, &BindOptions::default())?;
    binding.report(warnings);
    let by_name: HashMap<String, usize> =
        shape_names(rig).into_iter().zip(rig.shapes.iter().map(|shape| shape.node)).collect();
    let nodes: Vec<_> = model.rig.shapes.iter().map(|shape| by_name.get(&shape.name)).collect();
    let mut table = vec![0.0; frames * width];
    table.par_chunks_mut(width).enumerate().for_each_init(Vec::new, |controls, (frame, row)| {
        let time = rate.time(frame);
        binding.sample(clip, time, controls);
        let values = rig.graph.evaluate(controls);
        let (weights, poses) = row.split_at_mut(nodes.len());
        for ((weight, node), &rest) in weights.iter_mut().zip(&nodes).zip(&model.defaults) {
            *weight = node.map_or(rest, |&node| values[node]) as f32;
        }
        let head = clip.head_at(time);
        let (turn, whole) = neck.map_or((Pose::IDENTITY, head), |neck| neck.split(head));
        for (pose, mover) in poses.as_chunks_mut().0.iter_mut().zip(movers) {
            *pose = mover.sample(match mover.joint {
                Some(joint) if neck.is_some_and(|neck| neck.joint == joint) => {
                    turn * rig.skeleton.joints[joint].local_motion(&values)
                }
                Some(joint) => rig.skeleton.joints[joint].local_motion(&values),
                None => whole,
            });
        }
    });
    match table.iter().position(|value| !value.is_finite()) {
        Some(at) => Err(Error::input(
            "a weight or pose is not a finite number",
            "correct the clip or the rig",
        ))
        .within("frame", at / width),
        None => Ok(table),
    }
}
