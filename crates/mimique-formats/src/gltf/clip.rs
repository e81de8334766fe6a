//! From an animation to a clip.

use std::collections::HashMap;

use glam::{DAffine3, DQuat, DVec3};
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::{Clip, Curve, HeadKey};
use serde_json::Value;

use super::animate::rigid;
use super::channels::{Interpolation, Sampler, target};
use super::extension::NAME;
use super::json::{Within, damaged, indices, list, name, optional};
use super::model::Model;
use super::names::target_names;
use super::read::{file_space, memory_from};
use super::scene::{Scene, Trs, compose, trs};
use super::{Document, stored_clip, vrm, vrma};
use crate::joint_curves;

/// A head that turns about its neck follows an arc, so it gets keys at least this often.
const HEAD_FPS: f64 = 30.0;

/// Reads the animation of this name or number.
///
/// With none given, it is the last that Mimique wrote, or else the first that moves shapes.
pub fn read_clip(
    document: &Document,
    animation: Option<&str>,
    warnings: &mut Warnings,
) -> Result<Clip> {
    let mut found = Warnings::new();
    let clip = choose(document, animation, &mut found).and_then(|index| {
        let json = &document.json["animations"][index];
        if document.is_vrm_animation() {
            return vrma::read(document, json, &mut found).within("animation", index);
        }
        let stored = stored_clip::load(document, json, &mut found).transpose();
        stored
            .unwrap_or_else(|| read_channels(document, json, &mut found))
            .within("animation", index)
    });
    warnings.absorb(found, Some(&document.path));
    clip.map_err(|error| error.in_file(&document.path))
}

fn choose(document: &Document, wanted: Option<&str>, warnings: &mut Warnings) -> Result<usize> {
    let (names, all) = (document.animation_names(), list(&document.json, "animations"));
    let listed = || names.iter().map(|name| format!("\"{name}\"")).collect::<Vec<_>>().join(", ");
    if all.is_empty() {
        return Err(Error::input("it has no animation", "give a clip, or an animated file"));
    }
    if let Some(wanted) = wanted {
        let by_number = || wanted.parse().ok().filter(|&index| index < names.len());
        return names.iter().position(|name| name == wanted).or_else(by_number).ok_or_else(|| {
            Error::input(
                format!("it has no animation \"{wanted}\""),
                format!("choose from {}", listed()),
            )
        });
    }
    let is_weights = |channel| matches!(target(channel), Ok(Some((_, "weights"))));
    let ours = all.iter().rposition(|animation| animation["extensions"].get(NAME).is_some());
    let facial =
        || all.iter().position(|animation| list(animation, "channels").iter().any(is_weights));
    let index = ours.or_else(facial).unwrap_or(0);
    if all.len() > 1 {
        let message =
            format!("it has the animations {}, of which \"{}\" was read", listed(), names[index]);
        warnings.push(WarningKind::Guessed, message);
    }
    Ok(index)
}

fn read_channels(document: &Document, animation: &Value, warnings: &mut Warnings) -> Result<Clip> {
    let scene = Scene::read(document)?;
    let names = target_names(document, &scene, warnings)?;
    let (mut clip, mut places) = (Clip::default(), HashMap::new());
    let (mut motions, mut unused, mut keys) = (Vec::new(), 0, 0_usize);
    // Any number of channels may share one sampler.
    let mut sampler_of = |channel: &Value, width: usize| {
        let sampler = Sampler::new(document, animation, channel, width)?;
        keys = keys.saturating_add(sampler.times.len() * width);
        crate::clips::check_keys(keys).map(|()| sampler)
    };
    for (index, channel) in list(animation, "channels").iter().enumerate() {
        let mut read = || {
            match target(channel)? {
                Some((node, "weights")) => {
                    let mesh = optional(document.item("nodes", node)?, "mesh")?;
                    let Some(names) = mesh.and_then(|mesh| names.get(&mesh)) else {
                        return Ok(false);
                    };
                    let sampler = sampler_of(channel, names.len())?;
                    clip.rate = clip.rate.or(sampler.rate);
                    for (target, name) in names.iter().enumerate() {
                        merge(&mut clip.curves, &mut places, sampler.curve(name, target), warnings);
                    }
                }
                Some((node, path @ ("translation" | "rotation" | "scale"))) => {
                    document.item("nodes", node)?;
                    let width = if path == "rotation" { 4 } else { 3 };
                    motions.push((node, path, sampler_of(channel, width)?));
                }
                _ => return Ok(false),
            }
            Ok(true)
        };
        unused += usize::from(!read().within("channel", index)?);
    }
    if !motions.is_empty() && !names.is_empty() {
        let model = Model::read(document, &mut Warnings::new())?;
        let head = head_node(document, &model)?;
        let lineage: Vec<usize> = head.into_iter().flat_map(|node| scene.lineage(node)).collect();
        let place = (&scene, DAffine3::from_mat3(memory_from(file_space(document, &model)?)));
        let mut others: Vec<_> = motions.extract_if(.., |m| !lineage.contains(&m.0)).collect();
        clip.rate = clip.rate.or(motions.iter().find_map(|motion| motion.2.rate));
        if !motions.is_empty() {
            clip.head = node_keys(document, place, &lineage, &motions, warnings)?;
        }
        others.sort_by_key(|motion| motion.0);
        for own in others.chunk_by(|a, b| a.0 == b.0) {
            let lineage: Vec<usize> = scene.lineage(own[0].0).collect();
            let joint = model.joint_nodes.iter().position(|&node| node == lineage[0]);
            let Some(joint) = joint.filter(|_| head.is_none_or(|h| lineage.contains(&h))) else {
                unused += own.len();
                continue;
            };
            let keys = node_keys(document, place, &lineage, own, warnings)?;
            let (name, pivot) = (&model.rig.skeleton.joints[joint].name, scene.worlds[lineage[0]]);
            let pivot = place.1.transform_point3(pivot.translation);
            let poses = keys.iter().map(|key| (key.time, key.pose));
            for curve in joint_curves::curves(name, pivot, poses) {
                clip.rate = clip.rate.or(own[0].2.rate);
                merge(&mut clip.curves, &mut places, curve, warnings);
            }
        }
    }
    if clip.curves.is_empty() && clip.head.is_empty() {
        let advice = "export the animation with its shape keys";
        return Err(Error::input("it moves neither shapes nor the head", advice));
    }
    if unused > 0 {
        let message = format!(
            "{unused} of the animation's channels move neither shapes nor the head, and were not read"
        );
        warnings.push(WarningKind::Dropped, message);
    }
    Ok(clip)
}

/// Adds `curve` unless another mesh gave one of its name. One that moves beats one at zero.
fn merge(
    curves: &mut Vec<Curve>,
    places: &mut HashMap<String, usize>,
    curve: Curve,
    warnings: &mut Warnings,
) {
    let place = *places.entry(curve.name.clone()).or_insert(curves.len());
    let Some(first) = curves.get_mut(place) else { return curves.push(curve) };
    let moves = |curve: &Curve| curve.keys.iter().any(|key| key.value != 0.0);
    let differs =
        |key: &mimique_rig::Key| (first.value_at(key.time) - curve.value_at(key.time)).abs() > 1e-3;
    if !moves(first) {
        *first = curve;
    } else if moves(&curve) && curve.keys.iter().any(differs) {
        let message = format!(
            "meshes animate \"{}\" differently; the first one's curve was read",
            curve.name
        );
        warnings.push(WarningKind::Dropped, message);
    }
}

/// The node whose motion is the head's: the face's own, its head joint, or the root of its skin.
fn head_node(document: &Document, model: &Model) -> Result<Option<usize>> {
    let (face, nodes) = (model.parts[model.face()].node, list(&document.json, "nodes"));
    let Some(skin) = optional(&nodes[face], "skin")? else { return Ok(Some(face)) };
    let joints = indices(document.item("skins", skin)?, "joints", nodes.len())?;
    let is_head = |&joint: &usize| {
        name(&nodes[joint]).is_some_and(|n| {
            n.to_lowercase().ends_with("head") && !n.to_lowercase().contains("fore")
        })
    };
    let carries_all =
        |&node: &usize| joints.iter().all(|&j| model.scene.lineage(j).any(|n| n == node));
    Ok(vrm::bone(document, "head")
        .or_else(|| joints.iter().copied().find(is_head))
        .or_else(|| model.scene.lineage(*joints.first()?).find(carries_all)))
}

/// A channel's node, the part of its transform that moves, and the keys.
pub(super) type Motion<'a> = (usize, &'a str, Sampler);

type Setter = Box<dyn Fn(&mut Trs, f64)>;

/// The motion from rest of the first node of `lineage`, about the rig's origin.
pub(super) fn node_keys(
    document: &Document,
    (scene, memory_from_file): (&Scene, DAffine3),
    lineage: &[usize],
    motions: &[(usize, &str, Sampler)],
    warnings: &mut Warnings,
) -> Result<Vec<HeadKey>> {
    let mut chain = Vec::new();
    for &node in lineage {
        let setter = |(_, path, sampler): &(usize, &str, Sampler)| -> Setter {
            if *path == "rotation" {
                let rotation = sampler.rotation();
                return Box::new(move |trs: &mut (DVec3, DQuat, DVec3), time| {
                    trs.1 = rotation(time)
                });
            }
            let (vector, is_scale) = (sampler.vector(), *path == "scale");
            Box::new(move |trs, time| {
                *(if is_scale { &mut trs.0 } else { &mut trs.2 }) = vector(time)
            })
        };
        let setters: Vec<Setter> = motions.iter().filter(|m| m.0 == node).map(setter).collect();
        chain.push((trs(&document.json["nodes"][node])?, setters));
    }
    let rest_from_memory = (memory_from_file * scene.worlds[lineage[0]]).inverse();
    let key = |time: f64| {
        let motion = chain.iter().fold(rest_from_memory, |below, (rest, setters)| {
            let mut trs = *rest;
            setters.iter().for_each(|set| set(&mut trs, time));
            compose(trs) * below
        });
        let motion = Some(memory_from_file * motion).filter(DAffine3::is_finite);
        let motion = motion.ok_or_else(|| damaged("the head is scaled to nothing"))?;
        if (motion.matrix3.determinant() - 1.0).abs() > 0.01 {
            warnings.push(WarningKind::Dropped, "the head's change of size has no place in a clip");
        }
        Ok(HeadKey::new(time, rigid(motion)))
    };
    head_times(motions).into_iter().map(key).collect()
}

/// Every key's time, a moment before each step, and enough between them to follow arcs.
fn head_times(motions: &[(usize, &str, Sampler)]) -> Vec<f64> {
    const MOMENT: f64 = 1e-4;
    const MOST_BETWEEN: f64 = 1000.0;
    let mut times = Vec::new();
    for (.., sampler) in motions {
        times.extend(&sampler.times);
        if sampler.interpolation == Interpolation::Step {
            times.extend(sampler.times[1..].iter().map(|time| (time - MOMENT).max(0.0)));
        }
    }
    times.sort_by(f64::total_cmp);
    times.dedup();
    let between = times.windows(2).flat_map(|pair| {
        let count = ((pair[1] - pair[0]) * HEAD_FPS - 0.3).ceil().clamp(1.0, MOST_BETWEEN);
        (0..count as usize).map(move |step| pair[0] + (pair[1] - pair[0]) * step as f64 / count)
    });
    between.chain(times.last().copied()).collect()
}
