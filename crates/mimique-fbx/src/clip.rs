//! From a take to a clip: shape weights, custom attributes, the head's pose and the face's joints.

use glam::DAffine3;
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_formats::space::SpaceHint;
use mimique_formats::{inbetweens, joint_curves};
use mimique_mesh::Pose;
use mimique_rig::{Clip, Curve, HeadKey, Key, Rig, Start, vocabulary};

use crate::bones::{index, lineage, local, world};
use crate::curves::Timeline;
use crate::document::{Document, stacks};
use crate::math::turn;
use crate::model::Model;
use crate::note::{self, RigNote};
use crate::read::{build, noted_model};
use crate::shapes::{PERCENT, weight_of};

/// Reads the take of this name or number.
///
/// With none given, it is the first that moves shapes. A scene with no take gives one frame, of the
/// pose that it was saved in.
pub fn read_clip(
    document: &Document,
    (animation, hint): (Option<&str>, &SpaceHint),
    warnings: &mut Warnings,
) -> Result<Clip> {
    document.about(warnings, |warnings| {
        let stack = choose(document, animation, warnings)?;
        let stored = stack.map(|stack| note::stored_clip(stack, warnings)).transpose()?;
        if let Some(clip) = stored.flatten() {
            return Ok(clip);
        }
        let (model, note) = noted_model(&document.scene, hint, &[], &mut Warnings::new())?;
        let timeline = Timeline::of(&document.scene, stack, warnings)?;
        let clip = read_keys(&model, note.as_ref(), &timeline, warnings)?;
        if clip.curves.is_empty() && clip.head.is_empty() {
            let problem = stack.map_or("it has no animation", |_| "it moves no part of the face");
            return Err(Error::input(problem, "export the animation with its blend shapes"));
        }
        if stack.is_none() {
            let message = "it has no animation, so the pose that it was saved in was read";
            warnings.push(WarningKind::Guessed, message);
        }
        clip.validate().map(|()| clip)
    })
}

fn choose<'a>(
    document: &'a Document,
    wanted: Option<&str>,
    warnings: &mut Warnings,
) -> Result<Option<&'a ufbx::AnimStack>> {
    let (names, all) = (document.animation_names(), stacks(&document.scene));
    let listed = format!("\"{}\"", names.join("\", \""));
    if let Some(wanted) = wanted {
        let place = names.iter().position(|name| name == wanted).or(wanted.parse().ok());
        let advice = if all.is_empty() {
            "drop --animation".into()
        } else {
            format!("choose from {listed}")
        };
        let absent = || Error::input(format!("it has no animation \"{wanted}\""), advice);
        return place.and_then(|place| all.get(place)).map(|&own| Some(own)).ok_or_else(absent);
    }
    let moves_shapes = |stack: &&ufbx::AnimStack| {
        let mut props = (&stack.layers).into_iter().flat_map(|layer| &layer.anim_props);
        props.any(|prop| &*prop.prop_name == PERCENT && moves(prop))
    };
    let place = all.iter().position(moves_shapes).unwrap_or(0);
    if all.len() > 1 {
        let message =
            format!("it has the animations {listed}, of which \"{}\" was read", names[place]);
        warnings.push(WarningKind::Guessed, message);
    }
    Ok(all.get(place).copied())
}

fn moves(prop: &ufbx::AnimProp) -> bool {
    prop.anim_value.curves.iter().flatten().any(|curve| curve.min_value < curve.max_value)
}

/// The clip in a take's own keys.
pub(crate) fn read_keys<'a>(
    model: &Model<'a>,
    note: Option<&RigNote>,
    timeline: &Timeline<'a>,
    warnings: &mut Warnings,
) -> Result<Clip> {
    let mut clip = Clip::default();
    let tracks = timeline.stack.iter().flat_map(|stack| &stack.layers).map(|l| l.anim_props.len());
    limits::KEYS.check(tracks.sum::<usize>().saturating_mul(timeline.frames))?;
    for (name, channel) in model.parts.iter().flat_map(|part| &part.channels) {
        let is_set = channel.weight != 0.0 || timeline.stack.is_none();
        let saved = is_set.then(|| Curve::from_samples(name, [(0.0, channel.weight)]));
        if let Some(curve) = timeline.curve(name, weight_of(channel), 0.01).or(saved) {
            merge(&mut clip.curves, curve, warnings);
        }
    }
    read_attributes(model.scene, timeline, &mut clip, warnings);
    let is_moved = |node: &&'a ufbx::Node| {
        timeline.props(&node.element).any(|prop| prop.prop_name.starts_with("Lcl ") && moves(prop))
            || model.bones.is_posed(node, local(node, timeline.at(0.0)))
    };
    let moved: Vec<&ufbx::Node> = (&model.scene.nodes).into_iter().filter(is_moved).collect();
    if !moved.is_empty() || inbetweens::are_keyed(&clip) {
        let rig = build(model, note, &mut Warnings::new())?;
        inbetweens::fold(&rig, &mut clip);
        read_motion((model, &rig), timeline, &moved, &mut clip, warnings);
    }
    let end = timeline.rate.time(timeline.frames - 1);
    if clip.duration() < end
        && let Some(keys) = clip.curves.first_mut().map(|curve| &mut curve.keys)
    {
        keys.push(Key::new(end, keys.last().map_or(0.0, |key| key.value), 0.0, 0.0));
    }
    let first = (timeline.begin * timeline.rate.fps() * 1e3).round() / 1e3;
    (clip.rate, clip.start) = (Some(timeline.rate), (first != 0.0).then_some(Start::Frame(first)));
    Ok(clip)
}

/// Adds `curve` unless another mesh gave one of its name. One that moves beats one at zero.
fn merge(curves: &mut Vec<Curve>, curve: Curve, warnings: &mut Warnings) {
    let Some(first) = curves.iter_mut().find(|own| own.name == curve.name) else {
        return curves.push(curve);
    };
    let is_idle = |curve: &Curve| curve.keys.iter().all(|key| key.value == 0.0);
    let apart = curve.keys.iter().map(|key| first.value_at(key.time) - curve.value_at(key.time));
    let differs = apart.fold(0.0, |most: f64, gap| most.max(gap.abs())) > 1e-3;
    if is_idle(first) {
        *first = curve;
    } else if differs && !is_idle(&curve) {
        let message = format!("\"{}\" has several curves, of which the first was read", curve.name);
        warnings.push(WarningKind::Dropped, message);
    }
}

/// Adds the animated numbers that users put on nodes, which is how Unreal carries its curves.
fn read_attributes<'a>(
    scene: &'a ufbx::Scene,
    timeline: &Timeline<'a>,
    clip: &mut Clip,
    warnings: &mut Warnings,
) {
    let of_shapes = clip.curves.len();
    for node in &scene.nodes {
        for prop in timeline.props(&node.element) {
            let (name, curves) = (&*prop.prop_name, &prop.anim_value.curves);
            let own = node.element.props.find_prop(name);
            let is_custom = own.is_some_and(|own| own.flags.has_any(ufbx::PropFlags::USER_DEFINED));
            let is_shape = clip.curves[..of_shapes].iter().any(|curve| curve.name.ends_with(name));
            let Some(stored) = curves[0].as_deref().filter(|_| curves[1].is_none()) else {
                continue;
            };
            if !is_custom || is_shape || !moves(prop) {
                continue;
            }
            let is_percent =
                vocabulary::is_known(name) && (5.0..=150.0).contains(&stored.max_value);
            if is_percent {
                let message = "attributes named as shapes pass 5, so they were read as percentages";
                warnings.push(WarningKind::Guessed, message);
            }
            let factor = if is_percent { 0.01 } else { 1.0 };
            if let Some(curve) = timeline.curve(name, (&node.element, name), factor) {
                merge(&mut clip.curves, curve, warnings);
            }
        }
    }
}

/// The node whose motion is the head's: the neck's joint, the face's own, or the root of its skin.
fn head_node<'a>(model: &Model<'a>, rig: &Rig) -> Option<&'a ufbx::Node> {
    let Some(face) = model.face().map(|face| &model.parts[face]) else {
        let is_head = |node: &&ufbx::Node| node.element.name.to_lowercase().ends_with("head");
        return model.bones.nodes.iter().copied().find(is_head);
    };
    if let Some(neck) = rig.neck() {
        return Some(model.bones.nodes[neck.joint]);
    }
    let Some(skin) = face.mesh.skin_deformers.first() else { return Some(face.node) };
    let weighted = (&skin.clusters).into_iter().filter(|cluster| cluster.num_weights > 0);
    let bones: Vec<_> = weighted.filter_map(|cluster| cluster.bone_node.as_deref()).collect();
    let carries_all = |node: &&ufbx::Node| bones.iter().all(|bone| is_under(bone, node));
    bones.first().map_or(Some(face.node), |first| lineage(first).find(carries_all))
}

fn is_under(node: &ufbx::Node, top: &ufbx::Node) -> bool {
    lineage(node).any(|own| index(own) == index(top))
}

/// Reads the head's pose, and curves for the `moved` joints below the head.
fn read_motion(
    (model, rig): (&Model, &Rig),
    timeline: &Timeline,
    moved: &[&ufbx::Node],
    clip: &mut Clip,
    warnings: &mut Warnings,
) {
    let (head, bones, mut is_scaled) = (head_node(model, rig), &model.bones, false);
    let pivot =
        |node| model.memory_from_file.transform_point3(bones.rests[index(node)].translation);
    let mut pose = |node, world: DAffine3| {
        let motion = bones.motion(node, world);
        let (rotation, pivot) = (turn(motion), pivot(node));
        is_scaled |= !glam::DMat3::from_quat(rotation).abs_diff_eq(motion.matrix3, 3e-3);
        Pose { rotation, translation: motion.transform_point3(pivot) - rotation * pivot }
    };
    if let Some(head) = head.filter(|head| moved.iter().any(|node| is_under(head, node))) {
        let key = |time| HeadKey::new(time, pose(head, world(head, timeline.at(time))));
        clip.head = timeline.times().map(key).collect();
    }
    let mut unread = Vec::new();
    for &node in moved.iter().filter(|node| head.is_none_or(|head| !is_under(head, node))) {
        let joint = bones.nodes.iter().position(|own| index(own) == index(node));
        if let Some(joint) = joint.filter(|_| head.is_none_or(|head| is_under(node, head))) {
            let motion =
                |time| (time, pose(node, bones.above(node) * local(node, timeline.at(time))));
            let name = &rig.skeleton.joints[joint].name;
            for curve in joint_curves::curves(name, pivot(node), timeline.times().map(motion)) {
                merge(&mut clip.curves, curve, warnings);
            }
            continue;
        }
        // Teeth and eyes that are meshes of their own are keyed as the head is.
        let follows = |time: f64| {
            let motion = |node| bones.motion(node, world(node, timeline.at(time)));
            head.is_some_and(|head| motion(head).abs_diff_eq(motion(node), 1e-4))
        };
        let matters = joint.is_some() || model.parts.iter().any(|part| is_under(part.node, node));
        if matters && !timeline.times().all(follows) {
            unread.push(node);
        }
    }
    if let Some(first) = unread.first() {
        let message = format!(
            "{} moving nodes, starting with \"{}\", are neither the head nor joints of the face, \
             and were not read",
            unread.len(),
            first.element.name
        );
        warnings.push(WarningKind::Dropped, message);
    }
    if is_scaled {
        warnings.push(WarningKind::Dropped, "the scaling of its nodes has no place in a clip");
    }
}
