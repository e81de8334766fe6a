//! A clip as a take that any program plays: linear keys on shape weights, joints and the head.

use std::collections::HashSet;

use glam::DVec3;
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_formats::clips;
use mimique_formats::joint_curves::nearest_angles;
use mimique_mesh::Pose;
use mimique_rig::{BindOptions, Binding, Clip, Neck, Rate, Rig, Start};
use rayon::prelude::*;

use super::file::{File, id_of};
use super::movers::{self, Mover};
use super::shapes::{Channels, keys_on};
use super::tree::Property::{Double, Enum, Number, Text, Time};
use super::tree::node;
use crate::clip::read_keys;
use crate::curves::Timeline;
use crate::document::{TICKS, stacks};
use crate::model::Model;
use crate::note::{self, CLIP, ClipNote, RigNote};
use crate::shapes::PERCENT;

/// The rates that FBX has a number for.
const TIME_MODES: [(f64, i32); 12] = [
    (120.0, 1),
    (100.0, 2),
    (60.0, 3),
    (50.0, 4),
    (48.0, 5),
    (30.0, 6),
    (29.97, 9),
    (25.0, 10),
    (24.0, 11),
    (23.976, 13),
    (96.0, 15),
    (59.94, 17),
];
const CUSTOM_TIME_MODE: i32 = 14;

/// A key's flag for a straight line to the next, and the default weights of its unused tangents.
const LINEAR: i32 = 4;
const TANGENT_WEIGHTS: u32 = 3333 << 16 | 3333;

/// A clip with more keys than this would make a note of over a hundred megabytes.
const MOST_NOTED_KEYS: usize = 5_000_000;

/// A character that the head pose shifts by less than this gets no keys for it.
const STILL_METRES: f64 = 1e-6;

/// A layer that keys are being added to.
struct Layer<'a> {
    file: &'a mut File,
    id: i64,
    /// The time of each frame.
    ticks: Vec<i64>,
    /// The sum of the prints of its keys.
    print: u32,
}

impl<'a> Layer<'a> {
    fn new(file: &'a mut File, id: i64, begin: f64, times: impl Iterator<Item = f64>) -> Self {
        let ticks = times.map(|time| ((begin + time) * TICKS).round() as i64).collect();
        Self { file, id, ticks, print: 0 }
    }

    /// Keys an object's `property`, given the name of each of its numbers and a value for each frame.
    fn add(&mut self, object: i64, [property, label]: [&str; 2], columns: &[(&str, Vec<f32>)]) {
        let defaults = columns.iter().map(|(name, values)| (*name, Number(values[0].into())));
        let holder = node!("AnimationCurveNode").with_properties(defaults);
        let holder = self.file.add(holder, [label, "AnimCurveNode", ""]);
        self.file.connect(holder, self.id);
        self.file.connect_to(holder, object, property);
        for (name, values) in columns {
            let is_needed = |&at: &usize| {
                at == 0 || values.get(at + 1) != Some(&values[at]) || values[at - 1] != values[at]
            };
            let keys = (0..values.len()).filter(is_needed).map(|at| (self.ticks[at], values[at]));
            let (ticks, values): (Vec<i64>, Vec<f32>) = keys.unzip();
            let prints =
                ticks.iter().zip(&values).map(|(&t, &v)| note::key_print(t as f64 / TICKS, v));
            self.print = prints.fold(self.print, u32::wrapping_add);
            let count = ticks.len() as i32;
            let curve = node!("AnimationCurve").with([
                node!("Default", f64::from(values[0])),
                node!("KeyVer", 4009),
                node!("KeyTime", ticks),
                node!("KeyValueFloat", values),
                node!("KeyAttrFlags", vec![LINEAR]),
                node!("KeyAttrDataFloat", vec![0.0, 0.0, f32::from_bits(TANGENT_WEIGHTS), 0.0]),
                node!("KeyAttrRefCount", vec![count]),
            ]);
            let curve = self.file.add(curve, ["", "AnimCurve", ""]);
            self.file.connect_to(curve, holder, name);
        }
    }

    /// Keys every channel, then every mover, from the columns of `table`.
    fn add_table(&mut self, table: &[f64], channels: &Channels, movers: &[Mover]) {
        let rows = || table.chunks(channels.all.len() + 6 * movers.len());
        for (at, &(channel, _)) in channels.all.iter().enumerate() {
            let percents = rows().map(|row| (100.0 * row[at]) as f32).collect();
            self.add(channel, [PERCENT; 2], &[("d|DeformPercent", percents)]);
        }
        for (number, mover) in movers.iter().enumerate() {
            let (at, mut last) = (channels.all.len() + 6 * number, mover.saved()[1]);
            let degrees = rows().map(|row| {
                last = nearest_angles(DVec3::from_slice(&row[at + 3..]), last, mover.middle_axis());
                last.map(f64::to_degrees)
            });
            let tracks: [(_, Vec<DVec3>); 2] = [
                (
                    ["Lcl Translation", "T"],
                    rows().map(|row| DVec3::from_slice(&row[at..])).collect(),
                ),
                (["Lcl Rotation", "R"], degrees.collect()),
            ];
            for (names, track) in tracks {
                let column = |(axis, name)| (name, track.iter().map(|v| v[axis] as f32).collect());
                let columns = [(0_usize, "d|X"), (1, "d|Y"), (2, "d|Z")].map(column);
                self.add(id_of(&mover.node.element), names, &columns);
            }
        }
    }
}

/// A row for each frame: the weight of each channel, then each mover's translation and angles.
fn sample(
    (rig, neck): (&Rig, Option<Neck>),
    (channels, movers): (&Channels, &[Mover]),
    (clip, rate): (&Clip, Rate),
    warnings: &mut Warnings,
) -> Result<Vec<f64>> {
    let frames = rate.checked_frame_count(clip.duration())?;
    let width = channels.all.len() + 6 * movers.len();
    let mut table = vec![0.0; limits::KEYS.check(frames.saturating_mul(width))?];
    let binding = Binding::new(rig, clip, &BindOptions::default())?;
    binding.report(warnings);
    // What `ufbx` holds can't be shared between threads, so they only evaluate the graph.
    let nodes: Vec<usize> = channels.all.iter().map(|channel| channel.1).collect();
    let joints: Vec<_> = movers.iter().map(|mover| (mover.joint, mover.is_top)).collect();
    let pose = |frame: usize| {
        let (time, mut controls) = (rate.time(frame), Vec::new());
        binding.sample(clip, time, &mut controls);
        let (values, head) = (rig.graph.evaluate(&controls), clip.head_at(time));
        let (turn, whole) = neck.map_or((Pose::IDENTITY, head), |neck| neck.split(head));
        let motion = |&(joint, is_top): &(Option<usize>, bool)| {
            let own =
                joint.map_or(Pose::IDENTITY, |j| rig.skeleton.joints[j].local_motion(&values));
            let own =
                if neck.is_some_and(|neck| Some(neck.joint) == joint) { turn * own } else { own };
            if is_top { whole * own } else { own }
        };
        let weights: Vec<f64> = nodes.iter().map(|&node| values[node]).collect();
        (weights, joints.iter().map(motion).collect::<Vec<Pose>>())
    };
    const BLOCK: usize = 1024;
    for (block, rows) in table.chunks_mut(BLOCK * width.max(1)).enumerate() {
        let frames = block * BLOCK..block * BLOCK + rows.len() / width;
        let posed: Vec<_> = frames.into_par_iter().map(pose).collect();
        for (row, (weights, motions)) in rows.chunks_mut(width).zip(posed) {
            let numbers =
                movers.iter().zip(motions).flat_map(|(mover, motion)| mover.sample(motion));
            let all = weights.into_iter().chain(numbers.flat_map(|vector| vector.to_array()));
            row.iter_mut().zip(all).for_each(|(slot, value)| *slot = value);
        }
    }
    match table.iter().position(|&value| !((100.0 * value) as f32).is_finite()) {
        Some(at) => {
            let error = Error::input(
                "a weight or pose is not a finite number",
                "correct the clip or the rig",
            );
            Err(error.at(format!("frame {}", at / width)))
        }
        None => Ok(table),
    }
}

/// Makes `clip` the file's only take.
pub(super) fn replace(
    file: &mut File,
    (model, rig, channels): (&Model, &Rig, &Channels),
    (name, clip, rate): (&str, &Clip, Rate),
    warnings: &mut Warnings,
) -> Result<()> {
    clip.validate()?;
    let is_foreign = |stack: &&ufbx::AnimStack| stack.element.props.find_prop(CLIP).is_none();
    for stack in stacks(model.scene).into_iter().filter(is_foreign) {
        let message =
            format!("the clip takes the place of the rig's take \"{}\"", stack.element.name);
        warnings.push(WarningKind::Dropped, message);
    }
    file.remove_all(&["AnimationStack", "AnimationLayer", "AnimationCurveNode", "AnimationCurve"]);
    let neck = if clip.head.is_empty() { None } else { rig.neck() };
    let travels = clip.head.iter().any(|key| {
        neck.is_none_or(|neck| neck.split(key.pose).1.translation.length() > STILL_METRES)
    });
    let movers = movers::find(model, (rig, neck), travels || channels.all.is_empty(), warnings);
    let table = sample((rig, neck), (channels, &movers), (clip, rate), warnings)?;
    let stack = file.add(node!("AnimationStack"), [name, "AnimStack", ""]);
    let layer = file.add(node!("AnimationLayer"), ["BaseLayer", "AnimLayer", ""]);
    file.connect(layer, stack);
    let begin = match clip.start {
        Some(Start::Frame(frame)) => frame / clip.rate.unwrap_or(rate).fps(),
        _ => 0.0,
    };
    let times = (0..rate.frame_count(clip.duration())).map(|frame| rate.time(frame));
    let mut layer = Layer::new(file, layer, begin, times);
    layer.add_table(&table, channels, &movers);
    let (first, last, keys) = (layer.ticks[0], layer.ticks[layer.ticks.len() - 1], layer.print);

    let ends = [
        ("LocalStart", first),
        ("LocalStop", last),
        ("ReferenceStart", first),
        ("ReferenceStop", last),
    ];
    if let Some(stack) = file.object(stack) {
        ends.into_iter().for_each(|(name, tick)| stack.set(name, Time(tick)));
        if clip.curves.iter().map(|curve| curve.keys.len()).sum::<usize>() <= MOST_NOTED_KEYS {
            let mut own = clip.clone();
            (own.rate, own.start) = (
                Some(rate),
                clip.start.map(|start| match start {
                    Start::Frame(_) => Start::Frame((begin * rate.fps() * 1e6).round() / 1e6),
                    other => other,
                }),
            );
            let note = ClipNote { version: note::VERSION, keys, clip: clips::to_json_value(&own) };
            stack.set(CLIP, Text(&super::json(&note)?));
        } else {
            let message = "the clip is too long to be kept beside its keys, so reading this file \
                gives shape weights and joint poses in place of controls";
            warnings.push(WarningKind::Dropped, message);
        }
    }
    let mode = TIME_MODES.iter().find(|mode| Rate::from_fps(mode.0) == Some(rate));
    let settings = file.root.child("GlobalSettings");
    settings.set("TimeMode", Enum(mode.map_or(CUSTOM_TIME_MODE, |mode| mode.1)));
    settings.set("CustomFrameRate", Double(rate.fps()));
    settings.set("TimeSpanStart", Time(first));
    settings.set("TimeSpanStop", Time(last));
    file.root.child("Documents").child("Document").set("ActiveAnimStackName", Text(name));
    let take = node!("Take", name).with([
        node!("FileName", format!("{name}.tak")),
        node!("LocalTime", first, last),
        node!("ReferenceTime", first, last),
    ]);
    file.root.put(node!("Takes").with([node!("Current", name), take]));
    Ok(())
}

/// Keys the shapes anew in each of the file's own takes, which then play as they did before.
pub(super) fn rekey(
    file: &mut File,
    (model, rig, channels): (&Model, &Rig, &Channels),
    note: Option<&RigNote>,
) -> Result<()> {
    let (unheard, all) = (&mut Warnings::new(), model.parts.iter().flat_map(|part| &part.channels));
    file.remove(&all.flat_map(|own| keys_on(&own.1.element)).collect::<HashSet<i64>>());
    for stack in stacks(model.scene) {
        let timeline = Timeline::of(model.scene, Some(stack), unheard)?;
        let stored = note::stored_clip(stack, unheard)?;
        let clip = stored.map_or_else(|| read_keys(model, note, &timeline, unheard), Ok)?;
        let table = sample((rig, None), (channels, &[]), (&clip, timeline.rate), unheard)?;
        let times = (0..timeline.rate.frame_count(clip.duration())).map(|f| timeline.rate.time(f));
        let layer = id_of(&stack.layers[0].element);
        Layer::new(file, layer, timeline.begin, times).add_table(&table, channels, &[]);
        file.object(id_of(&stack.element)).into_iter().for_each(|own| own.unset(CLIP));
    }
    Ok(())
}
