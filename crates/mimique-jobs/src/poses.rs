//! Builds a rig's controls from an animation that shows one named pose on each frame.

use std::collections::HashSet;
use std::path::Path;

use glam::DVec3;
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_formats::{joint_curves, text};
use mimique_mesh::Pose;
use mimique_rig::{
    BindOptions, Binding, Clip, Drive, FaceGraph, Link, LinkFunction, Node, Op, Rate, Rig, Start,
};

/// Names of the pose that the others are measured from.
const NEUTRALS: [&str; 5] = ["rest", "neutral", "default", "bind", "base"];

/// Radians, metres or weight below which a pose leaves something alone.
const NOISE: f64 = 2e-6;

/// One line of a list of poses.
struct Entry {
    name: String,
    frame: Option<f64>,
    line: usize,
}

fn parse(text: &str) -> Result<Vec<Entry>> {
    let mut entries = Vec::<Entry>::new();
    for (row, line) in text.lines().map(str::trim).zip(1..) {
        let mark = ['\t', ';', ',', '=', '|'].into_iter().find(|&mark| row.contains(mark));
        let cells = row.split(|c: char| mark.map_or(c.is_whitespace(), |mark| c == mark));
        let cells = cells.map(|cell| cell.trim().trim_matches('"').trim());
        let mut cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
        if cells.is_empty() || cells[0].starts_with('#') || row.starts_with("sep=") {
            continue;
        }
        let number =
            |cell: &str| cell.replace(',', ".").parse().ok().filter(|n: &f64| n.is_finite());
        // Between spaces a name may hold numbers of its own, and a table may have further columns.
        let places =
            if mark.is_some() { (0..cells.len()).collect() } else { vec![cells.len() - 1, 0] };
        let found = places.into_iter().find_map(|at| Some((at, number(cells[at])?)));
        if let Some((at, _)) = found {
            cells.remove(at);
        }
        cells.truncate(if mark.is_some() { 1 } else { cells.len() });
        entries.push(Entry { name: cells.join(" "), frame: found.map(|own| own.1), line });
        limits::SHAPES.check(entries.len())?;
    }
    // What stands above the first numbered pose is a title or a header.
    let is_header = |own: &Entry| ["name", "pose"].iter().any(|h| own.name.eq_ignore_ascii_case(h));
    let first = entries.iter().position(|entry| entry.frame.is_some());
    entries.drain(..first.unwrap_or(usize::from(entries.first().is_some_and(is_header))));
    let advice = "write one pose to a line, all as `name frame` or all as `name`";
    let mut seen = HashSet::new();
    for entry in &entries {
        let problem = if entry.name.is_empty() {
            "its pose has no name".into()
        } else if entry.frame.is_some() != first.is_some() {
            format!("\"{}\" has no frame", entry.name)
        } else if !seen.insert(&entry.name) {
            format!("\"{}\" is listed twice", entry.name)
        } else {
            continue;
        };
        return Err(Error::input(problem, advice).at(format!("line {}", entry.line)));
    }
    if entries.is_empty() {
        return Err(Error::input("it names no pose", advice));
    }
    Ok(entries)
}

/// One frame: each joint's own motion, and each of the rig's own controls.
struct Snapshot {
    motions: Vec<Pose>,
    controls: Vec<f64>,
}

/// Gives `rig` a control for each pose in `list`, which moves its joints and shapes as `clip` does
/// on that frame.
pub(crate) fn add(rig: &mut Rig, clip: &Clip, list: &Path, warnings: &mut Warnings) -> Result<()> {
    let entries = parse(&text::read_text(list)?)?;
    let rate = clip.rate.unwrap_or(Rate::DEFAULT);
    let first = if let Some(Start::Frame(frame)) = clip.start { frame } else { 0.0 };
    let last = first + (rate.frame_count(clip.duration()) - 1) as f64;
    let keyed = joint_curves::rig_for(rig, clip)?;
    let (keyed, neck) = (keyed.as_ref().unwrap_or(rig), rig.neck());
    let binding = Binding::new(keyed, clip, &BindOptions::default())?;
    let snapshot = |(at, entry): (usize, &Entry)| {
        let frame = entry.frame.unwrap_or(first + at as f64);
        if !(first..=last).contains(&frame) {
            let problem = format!(
                "\"{}\" is on frame {frame}, but the animation has {first} to {last}",
                entry.name
            );
            return Err(
                Error::input(problem, "correct the list").at(format!("line {}", entry.line))
            );
        }
        let (time, mut controls) = ((frame - first) / rate.fps(), Vec::new());
        binding.sample(clip, time, &mut controls);
        let values = keyed.graph.evaluate(&controls);
        let mut motions: Vec<Pose> =
            keyed.skeleton.joints.iter().map(|j| j.local_motion(&values)).collect();
        if let Some(neck) = neck {
            motions[neck.joint] = neck.split(clip.head_at(time)).0 * motions[neck.joint];
        }
        controls.truncate(rig.graph.controls().len());
        Ok(Snapshot { motions, controls })
    };
    let snapshots: Vec<Snapshot> =
        entries.iter().enumerate().map(snapshot).collect::<Result<_>>()?;
    let is_neutral = |own: &Entry| NEUTRALS.iter().any(|name| own.name.eq_ignore_ascii_case(name));
    let bound = Snapshot {
        motions: vec![Pose::IDENTITY; rig.skeleton.joints.len()],
        controls: rig.graph.defaults(),
    };
    let neutral = entries.iter().position(is_neutral);
    let rest = neutral.map_or(&bound, |at| &snapshots[at]);

    let (mut nodes, mut joints) = (rig.graph.nodes().to_vec(), rig.skeleton.joints.clone());
    joints.iter_mut().for_each(|joint| joint.drives.clear());
    // Adds the drives by which `node` takes the joints from one snapshot to another.
    let mut drive = |node: usize, from: &Snapshot, to: &Snapshot| {
        let mut moves = false;
        for (joint, (from, to)) in joints.iter_mut().zip(from.motions.iter().zip(&to.motions)) {
            let turn = to.rotation * from.rotation.inverse();
            let turn = (if turn.w < 0.0 { -turn } else { turn }).to_scaled_axis();
            let shift: DVec3 = to.apply(joint.pivot) - from.apply(joint.pivot);
            if turn.length().max(shift.length()) > NOISE {
                joint.drives.push(Drive::new(node, turn, shift));
                moves = true;
            }
        }
        moves
    };
    let (always, mut idle) = (nodes.len(), Vec::new());
    if drive(always, &bound, rest) {
        nodes.push(Node::derived("neutral pose", Op::Sum, Vec::new()).with_limits(1.0, 1.0));
    }
    let poses = entries.iter().zip(&snapshots).enumerate().filter(|own| Some(own.0) != neutral);
    for (_, (entry, pose)) in poses {
        // A pose that is named as a shape joins that shape's control.
        let own = rig.graph.find(&entry.name).filter(|&node| nodes[node].control.is_some());
        let node = own.unwrap_or_else(|| {
            nodes.push(Node::control(&entry.name));
            nodes.len() - 1
        });
        let mut moves = drive(node, rest, pose) || own.is_some();
        let changes = pose.controls.iter().zip(&rest.controls).map(|(to, from)| to - from);
        for (&shape, change) in rig.graph.control_nodes().iter().zip(changes) {
            if change.abs() > NOISE && shape != node {
                nodes[shape].links.push(Link::new(node, LinkFunction::scale(change)));
                // Where poses drive a shape, a fit solves the poses.
                let is_pose = entries.iter().any(|entry| entry.name == nodes[shape].name);
                nodes[shape].control.iter_mut().for_each(|control| control.solved = is_pose);
                moves = true;
            }
        }
        idle.extend((!moves).then(|| format!("\"{}\"", entry.name)));
    }
    for (&shape, &value) in rig.graph.control_nodes().iter().zip(&rest.controls) {
        nodes[shape].control.iter_mut().for_each(|control| control.default = value);
    }
    if !idle.is_empty() {
        let message = format!("the poses {} move nothing; check their frames", idle.join(", "));
        warnings.push(WarningKind::Missing, message);
    }
    for (joint, old) in
        joints.iter_mut().zip(&rig.skeleton.joints).filter(|j| j.0.drives.is_empty())
    {
        joint.drives.clone_from(&old.drives);
    }
    (rig.graph, rig.skeleton.joints) = (FaceGraph::new(nodes)?, joints);
    rig.validate()
}
