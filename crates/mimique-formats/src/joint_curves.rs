//! The keys of face joints, as curves of a clip.
//!
//! A file that keys its jaw or eyes by joints doesn't say which control is meant. Each such joint
//! gets up to six curves, `jaw_rotateX` to `jaw_translateZ`: radians about the rig's fixed axes, in
//! that order, then metres. A rig gets the controls for them only when such a clip plays on it.

use std::f64::consts::{PI, TAU};

use glam::{DVec3, EulerRot};
use mimique_core::Result;
use mimique_mesh::Pose;
use mimique_rig::{Clip, Curve, Drive, FaceGraph, Node, Rig};

const CHANNELS: [&str; 6] =
    ["rotateX", "rotateY", "rotateZ", "translateX", "translateY", "translateZ"];

/// Radians, then metres, below which motion is an exporter's rounding.
const NOISE: [f64; 2] = [1e-5, 1e-6];

/// The Euler `angles`, or others for the same rotation, whichever are nearest to `last`.
///
/// `middle` is the axis of the second rotation.
pub fn nearest_angles(angles: DVec3, last: DVec3, middle: usize) -> DVec3 {
    let mut flipped = angles + PI;
    flipped[middle] = PI - angles[middle];
    let [a, b] = [angles, flipped].map(|angles| angles + ((last - angles) / TAU).round() * TAU);
    if a.distance_squared(last) <= b.distance_squared(last) { a } else { b }
}

/// The curves of the joint at `pivot`, given its own motion from rest at each time.
pub fn curves(
    joint: &str,
    pivot: DVec3,
    motions: impl IntoIterator<Item = (f64, Pose)>,
) -> Vec<Curve> {
    let mut angles = DVec3::ZERO;
    let row = |(time, motion): (f64, Pose)| {
        let (z, y, x) = motion.rotation.to_euler(EulerRot::ZYX);
        angles = nearest_angles(DVec3::new(x, y, z), angles, 1);
        (time, [angles, motion.apply(pivot) - pivot])
    };
    let rows: Vec<_> = motions.into_iter().map(row).collect();
    let curve = |(index, channel): (usize, &&str)| {
        let samples = || rows.iter().map(move |(time, row)| (*time, row[index / 3][index % 3]));
        let moves = samples().any(|sample| sample.1.abs() > NOISE[index / 3]);
        moves.then(|| Curve::from_samples(format!("{joint}_{channel}"), samples()))
    };
    CHANNELS.iter().enumerate().filter_map(curve).collect()
}

/// `rig` with a control for each of the clip's joint curves, or `None` if it needs no more.
///
/// A joint that the clip keys follows those keys alone.
pub fn rig_for(rig: &Rig, clip: &Clip) -> Result<Option<Rig>> {
    let mut found = Vec::new();
    for curve in &clip.curves {
        let Some((joint, channel)) = curve.name.rsplit_once('_') else { continue };
        let Some(channel) = CHANNELS.iter().position(|&known| known == channel) else { continue };
        let joint = rig.skeleton.joints.iter().position(|own| own.name == joint);
        found.extend(joint.map(|joint| (joint, channel, curve)));
    }
    if found.iter().all(|(.., curve)| rig.graph.find(&curve.name).is_some()) {
        return Ok(None);
    }
    found.sort_by_key(|&(joint, channel, _)| (joint, channel));
    let (mut rig, mut nodes) = (rig.clone(), rig.graph.nodes().to_vec());
    found.iter().for_each(|&(joint, ..)| rig.skeleton.joints[joint].drives.clear());
    for (joint, channel, curve) in found {
        let reach = curve.keys.iter().fold(PI, |most, key| most.max(key.value.abs()));
        let mut node = Node::control(&curve.name).with_limits(-reach, reach);
        node.control.iter_mut().for_each(|control| control.solved = false);
        let index = rig.graph.find(&curve.name).unwrap_or_else(|| {
            nodes.push(node);
            nodes.len() - 1
        });
        let mut unit = [DVec3::ZERO; 2];
        unit[channel / 3][channel % 3] = 1.0;
        rig.skeleton.joints[joint].drives.push(Drive::new(index, unit[0], unit[1]));
    }
    rig.graph = FaceGraph::new(nodes)?;
    Ok(Some(rig))
}
