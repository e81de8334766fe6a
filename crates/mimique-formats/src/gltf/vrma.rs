//! VRM Animation: a GLB of bare nodes, which `VRMC_vrm_animation` gives meanings.
//!
//! An expression's weight is its node's translation along X, the gaze is a node's rotation, and
//! the head is a bone of a humanoid in T-pose.

use std::f64::consts::FRAC_PI_2;
use std::path::Path;

use glam::{DQuat, EulerRot, Quat, Vec3};
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_rig::vocabulary::{self, VRM_PRESETS};
use mimique_rig::{Clip, Curve, Rate};
use serde_json::{Value, json};

use super::Document;
use super::accessor::FLOAT;
use super::animate::Channels;
use super::channels::{Sampler, target};
use super::clip::{Motion, node_keys};
use super::container::Container;
use super::json::{Within, list, push, whole};
use super::scene::Scene;

pub(super) const EXTENSION: &str = "VRMC_vrm_animation";

/// The presets that the format states as one rotation.
const LOOKS: [&str; 4] = ["lookLeft", "lookRight", "lookDown", "lookUp"];

/// The angle at which an avatar's gaze is at its full range, unless its maker changed that.
const FULL_GAZE: f64 = FRAC_PI_2;

/// VRM 0.x's names for presets.
const EARLY: [(&str, &str); 10] = [
    ("a", "aa"),
    ("i", "ih"),
    ("u", "ou"),
    ("e", "ee"),
    ("o", "oh"),
    ("joy", "happy"),
    ("sorrow", "sad"),
    ("fun", "relaxed"),
    ("blink_l", "blinkLeft"),
    ("blink_r", "blinkRight"),
];

/// The bones that a humanoid must have, with their parents and offsets. Limbs are the left ones.
const TRUNK: [(&str, &str, [f32; 3]); 3] = [
    ("hips", "", [0.0, 0.9, 0.0]),
    ("spine", "hips", [0.0, 0.1, 0.0]),
    ("head", "spine", [0.0, 0.5, 0.0]),
];
const LIMBS: [(&str, &str, [f32; 3]); 6] = [
    ("UpperLeg", "hips", [0.1, 0.0, 0.0]),
    ("LowerLeg", "UpperLeg", [0.0, -0.4, 0.0]),
    ("Foot", "LowerLeg", [0.0, -0.4, 0.0]),
    ("UpperArm", "spine", [0.2, 0.4, 0.0]),
    ("LowerArm", "UpperArm", [0.25, 0.0, 0.0]),
    ("Hand", "LowerArm", [0.25, 0.0, 0.0]),
];

fn preset(name: &str) -> Option<&'static str> {
    let current = VRM_PRESETS.into_iter().find(|own| own.eq_ignore_ascii_case(name));
    current.or(EARLY.iter().find(|own| own.0.eq_ignore_ascii_case(name)).map(|own| own.1))
}

/// Adds the humanoid's nodes, and gives `humanBones`.
fn add_humanoid(document: &mut Document) -> Value {
    let mut bones = json!({});
    let trunk = [("", 1.0, &TRUNK[..]), ("left", 1.0, &LIMBS[..]), ("right", -1.0, &LIMBS[..])];
    for (side, sign, table) in trunk {
        for &(name, parent, [x, y, z]) in table {
            let name = format!("{side}{name}");
            let json = json!({ "name": name, "translation": [sign * x, y, z] });
            let node = push(&mut document.json, "nodes", json);
            let parent = bones.get(parent).or(bones.get(format!("{side}{parent}")));
            if let Some(parent) = parent.and_then(|bone| whole(&bone["node"])) {
                push(&mut document.json["nodes"][parent], "children", node.into());
            }
            bones[name] = json!({ "node": node });
        }
    }
    bones
}

/// Writes `clip` with a key on every frame. Curves that aren't presets become custom expressions.
pub(crate) fn write(path: &Path, clip: &Clip, rate: Rate, warnings: &mut Warnings) -> Result<()> {
    clip.validate()?;
    let count = rate.checked_frame_count(clip.duration())?;
    limits::KEYS.check(count.saturating_mul(clip.curves.len()))?;
    let times = || (0..count).map(|frame| rate.time(frame));
    let mut document = Document::empty(path);
    let bones = add_humanoid(&mut document);
    let head = whole(&bones["head"]["node"]).unwrap_or_default();
    let mut extension = json!({ "specVersion": "1.0", "humanoid": { "humanBones": bones } });
    let seconds: Vec<f32> = times().map(|time| time as f32).collect();
    let input = document.append_accessor(&seconds, [FLOAT, 1], None);
    let accessor = &mut document.json["accessors"][input];
    (accessor["min"], accessor["max"]) = (json!([seconds.first()]), json!([seconds.last()]));
    let mut channels = Channels { document: &mut document, json: json!({}), times: input };
    let (mut roots, mut looks, mut has_preset) = (vec![0], [None; 4], false);
    for curve in clip.curves.iter().filter(|curve| !vocabulary::is_eye_angle(&curve.name)) {
        let known = preset(&curve.name);
        if let Some(look) = LOOKS.iter().position(|&look| Some(look) == known) {
            looks[look] = Some(curve);
            continue;
        }
        // Of two spellings of one preset, the later stays a custom expression.
        let known = known.filter(|&name| extension["expressions"]["preset"].get(name).is_none());
        let (set, name) = known.map_or(("custom", &*curve.name), |name| ("preset", name));
        has_preset |= known.is_some();
        // Some players find a node by its name, which must then be plain and unique.
        let label = format!("expression{}", roots.len());
        let node = push(&mut channels.document.json, "nodes", json!({ "name": label }));
        extension["expressions"][set][name] = json!({ "node": node });
        let weight = |time| Vec3::X * curve.value_at(time).clamp(0.0, 1.0) as f32;
        channels.add(node, "translation", &times().map(weight).collect::<Vec<_>>());
        roots.push(node);
    }
    if looks.iter().any(Option::is_some) {
        let node = push(&mut channels.document.json, "nodes", json!({ "name": "lookAt" }));
        extension["lookAt"] = json!({ "node": node });
        let gaze = |time| {
            let [left, right, down, up] =
                looks.map(|curve: Option<&Curve>| curve.map_or(0.0, |c| c.value_at(time)));
            // Straight up or down, yaw has no meaning.
            let [yaw, pitch] =
                [left - right, down - up].map(|w| w.clamp(-0.999, 0.999) * FULL_GAZE);
            DQuat::from_euler(EulerRot::YXZ, yaw, pitch, 0.0).as_quat()
        };
        channels.add(node, "rotation", &times().map(gaze).collect::<Vec<_>>());
        roots.push(node);
    }
    // An animation must have a channel, even if nothing moves.
    if !clip.head.is_empty() || roots.len() == 1 {
        let turn = |time| clip.head_at(time).rotation.as_quat().normalize();
        channels.add(head, "rotation", &times().map(turn).collect::<Vec<Quat>>());
    }
    if !has_preset && !clip.curves.is_empty() {
        let message = "no curve is a VRM preset, so only an avatar with custom expressions of \
            these names will move; give --rig a VRM to drive its own";
        warnings.push(WarningKind::Unmatched, message);
    }
    let animation = channels.json;
    let json = &mut document.json;
    (json["animations"], json["scenes"]) = (json!([animation]), json!([{ "nodes": roots }]));
    (json["scene"], json["extensionsUsed"]) = (0.into(), json!([EXTENSION]));
    json["extensions"] = json!({ EXTENSION: extension });
    Container::Glb.save(path, document, warnings)
}

/// Reads the expressions, gaze and head of one of a VRM Animation's animations.
pub(super) fn read(
    document: &Document,
    animation: &Value,
    warnings: &mut Warnings,
) -> Result<Clip> {
    let (extension, scene) = (&document.json["extensions"][EXTENSION], Scene::read(document)?);
    let mut motions: Vec<Motion> = Vec::new();
    for (index, channel) in list(animation, "channels").iter().enumerate() {
        let Some((node, path @ ("translation" | "rotation"))) = target(channel)? else { continue };
        let width = if path == "rotation" { 4 } else { 3 };
        let sampler = Sampler::new(document, animation, channel, width);
        motions.push((node, path, sampler.within("channel", index)?));
    }
    let find = |holder: &Value, path: &str| {
        let is_own =
            |motion: &&Motion| Some(motion.0) == whole(&holder["node"]) && motion.1 == path;
        motions.iter().find(is_own).map(|motion| &motion.2)
    };
    let (mut clip, mut used) = (Clip::default(), 0);
    clip.rate = motions.iter().find_map(|motion| motion.2.rate);
    let sets = ["preset", "custom"].map(|set| extension["expressions"][set].as_object());
    for (name, holder) in sets.into_iter().flatten().flatten() {
        if let Some(sampler) = find(holder, "translation").filter(|_| clip.curve(name).is_none()) {
            clip.curves.push(sampler.curve(name, 0));
            used += 1;
        }
    }
    if let Some(sampler) = find(&extension["lookAt"], "rotation") {
        let rotation = sampler.rotation();
        for (index, name) in LOOKS.into_iter().enumerate() {
            let weight = |&time: &f64| {
                let (yaw, pitch, _) = rotation(time).to_euler(EulerRot::YXZ);
                (time, ([yaw, -yaw, pitch, -pitch][index] / FULL_GAZE).clamp(0.0, 1.0))
            };
            clip.curves.retain(|curve| curve.name != name);
            clip.curves.push(Curve::from_samples(name, sampler.times.iter().map(weight)));
        }
        used += 1;
    }
    let head = whole(&extension["humanoid"]["humanBones"]["head"]["node"]);
    let head = head.filter(|&node| node < scene.parents.len());
    let lineage: Vec<usize> = head.into_iter().flat_map(|node| scene.lineage(node)).collect();
    let unused = motions.len().saturating_sub(used);
    motions.retain(|motion| lineage.contains(&motion.0));
    if !motions.is_empty() {
        let place = (&scene, glam::DAffine3::IDENTITY);
        clip.head = node_keys(document, place, &lineage, &motions, warnings)?;
    }
    if clip.curves.is_empty() && clip.head.is_empty() {
        let advice = "export the animation with its expressions";
        return Err(Error::input("it moves neither expressions nor the head", advice));
    }
    if unused > motions.len() {
        let message = "it moves bones besides the head, which a clip has no place for";
        warnings.push(WarningKind::Dropped, message);
    }
    Ok(clip)
}
