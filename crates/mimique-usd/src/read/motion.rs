//! The motion of joints, as the head's pose and as controls of their own.
//!
//! The head's joint gives the pose. What that leaves unexplained in each joint becomes up to six
//! controls: turns in radians about X, Y and then Z, and shifts in metres.

use std::f64::consts::TAU;

use glam::{DAffine3, DMat3, DQuat, DVec3, EulerRot};
use mimique_core::{Result, WarningKind, Warnings, limits};
use mimique_formats::scenes::memory_from;
use mimique_mesh::Pose;
use mimique_rig::{Clip, Drive, FaceGraph, HeadKey, Neck, Node, Rig};

use super::shapes::Timeline;
use crate::damaged;
use crate::scene::{Model, Stage};

const CHANNELS: [&str; 6] = ["rx", "ry", "rz", "tx", "ty", "tz"];
/// A turn in radians or a shift in metres that stays below this is only rounding.
const STILL: f64 = 2e-6;

/// What moves one of the rig's joints, and that thing's transform at rest.
pub enum Source {
    Joint { skeleton: usize, joint: usize, rest: DAffine3 },
    Mesh { prim: usize, rest: DAffine3 },
}

/// Gives `clip` the motion of the rig's joints, and `rig` the controls that this needs.
pub fn add(
    scene: (&Stage, &Model),
    (sources, timeline): (&[Source], &Timeline),
    (rig, clip): (&mut Rig, &mut Clip),
    warnings: &mut Warnings,
) -> Result<()> {
    limits::KEYS.check(sources.len().saturating_mul(timeline.codes.len()))?;
    let sample = |&code: &f64| motions(scene, sources, rig, code, warnings);
    let frames: Vec<_> = timeline.codes.iter().map(sample).collect::<Result<_>>()?;
    let (graph, joints, curves) =
        (rig.graph.clone(), rig.skeleton.joints.clone(), clip.curves.len());
    let neck = rig.neck();
    explain(&frames, timeline, (neck, neck.map(|neck| neck.joint).or(carrier(rig))), rig, clip)?;
    // A joint with controls may no longer pass for the neck, and then the pose would be misapplied.
    if !clip.head.is_empty() && rig.neck() != neck {
        (rig.graph, rig.skeleton.joints) = (graph, joints);
        clip.curves.truncate(curves);
        explain(&frames, timeline, (None, None), rig, clip)?;
    }
    Ok(())
}

/// Each joint's whole motion from rest at `code`, in memory's coordinates.
fn motions(
    (stage, model): (&Stage, &Model),
    sources: &[Source],
    rig: &Rig,
    code: f64,
    warnings: &mut Warnings,
) -> Result<Vec<Pose>> {
    let palettes = model.skeletons.iter().map(|skeleton| skeleton.palette(stage, Some(code)));
    let palettes: Vec<_> = palettes.collect::<Result<_>>()?;
    let memory = DAffine3::from_mat3(memory_from(rig.space));
    let motion = |(source, own): (&Source, &mimique_rig::Joint)| {
        let motion = match *source {
            Source::Joint { skeleton, joint, rest } => palettes[skeleton][joint] * rest.inverse(),
            Source::Mesh { prim, rest } => stage.world(prim, Some(code))? * rest.inverse(),
        };
        let motion = memory * motion * memory.inverse();
        if !motion.is_finite() {
            return Err(damaged(format!("the pose of \"{}\" is not finite", own.name))
                .at(format!("time code {code}")));
        }
        if !(motion.matrix3.transpose() * motion.matrix3).abs_diff_eq(DMat3::IDENTITY, 2e-3) {
            let message =
                "its joints change size, which a clip can't hold; read as a take, it keeps that";
            warnings.push(WarningKind::Dropped, message);
        }
        let [x, y, z] = DVec3::AXES.map(|axis| (motion.matrix3 * axis).normalize_or(axis));
        let rotation = glam::DVec4::from(DQuat::from_mat3(&DMat3::from_cols(x, y, z)));
        let rotation = DQuat::from_vec4(rotation.normalize_or(glam::DVec4::W));
        Ok(Pose {
            rotation,
            translation: motion.transform_point3(own.pivot) - rotation * own.pivot,
        })
    };
    sources.iter().zip(&rig.skeleton.joints).map(motion).collect()
}

/// The skin weight on each joint.
fn loads(rig: &Rig) -> Vec<f64> {
    let mut loads = vec![0.0; rig.skeleton.joints.len()];
    for &(joint, weight) in
        (0..rig.mesh.points.len()).flat_map(|vertex| rig.skeleton.skin.of(vertex))
    {
        loads[joint as usize] += f64::from(weight.abs());
    }
    loads
}

/// The same, with each joint's descendants.
fn carried(rig: &Rig) -> Vec<f64> {
    let mut carried = loads(rig);
    for (index, joint) in rig.skeleton.joints.iter().enumerate().rev() {
        joint.parent.inspect(|&parent| carried[parent] += carried[index]);
    }
    carried
}

/// The last joint that carries as much as any does.
fn carrier(rig: &Rig) -> Option<usize> {
    let carried = carried(rig);
    let most = carried.iter().copied().fold(0.0, f64::max);
    carried.iter().rposition(|&weight| weight >= 0.9999 * most)
}

/// Splits `frames` into the pose of the joint `head` and what is left in each joint.
fn explain(
    frames: &[Vec<Pose>],
    timeline: &Timeline,
    (neck, head): (Option<Neck>, Option<usize>),
    rig: &mut Rig,
    clip: &mut Clip,
) -> Result<()> {
    let is_still = |pose: Pose| {
        pose.rotation.xyz().length() < STILL / 2.0 && pose.translation.length() < STILL
    };
    let head = head.filter(|&head| !frames.iter().all(|frame| is_still(frame[head])));
    let poses: Vec<_> =
        frames.iter().map(|frame| head.map_or(Pose::IDENTITY, |head| frame[head])).collect();
    let keys = timeline.seconds.iter().zip(&poses).filter(|_| head.is_some());
    clip.head = keys.map(|(&time, &pose)| HeadKey::new(time, pose)).collect();
    let (loads, carried) = (loads(rig), carried(rig));
    let joints = &mut rig.skeleton.joints;
    // The joints that lead to the head, with no skin of their own, may stay as they are.
    let mut is_idle: Vec<_> = carried.iter().map(|&weight| weight == 0.0).collect();
    let above = std::iter::successors(head, |&joint| joints[joint].parent).skip(1);
    above.filter(|&joint| loads[joint] == 0.0).for_each(|joint| is_idle[joint] = true);
    let mut tracks = vec![Vec::<[f64; 6]>::new(); joints.len()];
    for (frame, &pose) in frames.iter().zip(&poses) {
        let (turn, whole) = neck.map_or((Pose::IDENTITY, pose), |neck| neck.split(pose));
        let mut reached: Vec<Pose> = Vec::with_capacity(joints.len());
        for (index, joint) in joints.iter().enumerate() {
            let mut base = joint.parent.map_or(whole, |parent| reached[parent]);
            if neck.is_some_and(|neck| neck.joint == index) {
                base = base * turn;
            }
            reached.push(if is_idle[index] { base } else { frame[index] });
            let local = base.inverse() * reached[index];
            let channels = channels(local, joint.pivot, tracks[index].last());
            tracks[index].push(channels);
        }
    }
    let mut nodes = rig.graph.nodes().to_vec();
    let mut taken: std::collections::HashSet<_> =
        nodes.iter().map(|node| node.name.clone()).collect();
    for (joint, track) in joints.iter_mut().zip(&tracks) {
        for (channel, suffix) in CHANNELS.iter().enumerate() {
            let values: Vec<f64> = track.iter().map(|row| row[channel]).collect();
            let (low, high) =
                values.iter().fold((0.0f64, 0.0f64), |(low, high), &v| (low.min(v), high.max(v)));
            if high.max(-low) < STILL {
                continue;
            }
            let mut name = format!("{}.{suffix}", joint.name);
            while !taken.insert(name.clone()) {
                name.push('\'');
            }
            let axis = DVec3::AXES[channel % 3];
            let (rotation, translation) =
                if channel < 3 { (axis, DVec3::ZERO) } else { (DVec3::ZERO, axis) };
            joint.drives.push(Drive::new(nodes.len(), rotation, translation));
            clip.curves.push(timeline.curve(&name, &values));
            nodes.push(Node::control(name).with_limits(low, high));
        }
    }
    FaceGraph::new(nodes).map(|graph| rig.graph = graph)
}

/// The turns about `pivot` and the shifts that make `local`, with the turns nearest to the `last`.
fn channels(local: Pose, pivot: DVec3, last: Option<&[f64; 6]>) -> [f64; 6] {
    let (z, y, x) = local.rotation.normalize().to_euler(EulerRot::ZYX);
    let shift = local.apply(pivot) - pivot;
    let mut channels = [x, y, z, shift.x, shift.y, shift.z];
    for (angle, last) in channels[..3].iter_mut().zip(last.into_iter().flatten()) {
        *angle += TAU * ((last - *angle) / TAU).round();
    }
    channels
}
