//! `mimique info`

use std::path::PathBuf;

use crate::clip::Start;
use crate::jobs::Runner;
use crate::rig::{Axes, FileSpace};
use crate::take::{TakeInfo, TakeKind};
use crate::{Clip, Rate, Result, Rig};
use serde_json::{Map, Value, json};

use crate::cli::console::{Console, decimal, printable, without_nulls};
use crate::cli::flags::Reading;

const LINE_WIDTH: usize = 100;
const LABEL_WIDTH: usize = 13;

/// Say what a rig, a clip or a take holds
#[derive(clap::Args)]
pub struct Args {
    /// Any file or folder that Mimique reads, or builtin:human or builtin:macaque
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    stretch: crate::cli::flags::Stretch,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.stretch.apply(&mut runner.settings);
        self.reading.apply(&mut runner.settings);
        let info = runner.info(&self.file)?;
        let animations = Some(&info.animations).filter(|names| !names.is_empty());
        // The first to give a fact wins, so an animated rig is a rig that has a duration.
        let parts = [
            Some(json!({ "format": info.format })),
            info.rig.as_ref().map(rig),
            info.take.as_ref().map(take),
            info.space.map(space),
            info.clip.as_ref().map(clip),
            Some(json!({ "animations": animations })),
        ];
        let mut facts = Map::new();
        for part in parts.into_iter().flatten().map(without_nulls) {
            for (key, value) in part.as_object().into_iter().flatten() {
                facts.entry(key).or_insert_with(|| value.clone());
            }
        }
        console.warn(&runner.warnings);
        if console.json {
            return console.print_json(facts.into(), &runner.warnings);
        }
        let lines: Vec<_> = facts.iter().map(|(key, value)| line(key, value)).collect();
        console.print(&lines.join("\n"))
    }
}

fn rig(rig: &Rig) -> Value {
    let controls: Vec<_> = rig.graph.controls().map(|node| &node.name).collect();
    let nonzero = |count: usize| Some(count).filter(|&count| count > 0);
    let materials: Vec<_> = rig.mesh.materials.iter().map(|material| &material.name).collect();
    let groups: Vec<_> = rig.mesh.groups.iter().map(|group| &group.name).collect();
    let relaxations: Vec<_> = (rig.relaxations.iter())
        .map(|relaxation| {
            let from = &rig.graph.nodes()[relaxation.node].name;
            json!({ "name": relaxation.name, "from": from, "vertices": relaxation.vertices.len() })
        })
        .collect();
    json!({
        "kind": if controls.is_empty() { "mesh" } else { "rig" },
        "vertices": rig.mesh.points.len(),
        "polygons": rig.mesh.polygons.len(),
        "shapes": rig.shapes.len(),
        "joints": nonzero(rig.skeleton.joints.len()),
        "head_size_mm": (f64::from(rig.head_size()) * 1e4).round() / 10.0,
        "materials": nonzero(materials.len()).and(Some(materials)),
        "groups": nonzero(groups.len()).and(Some(groups)),
        "relaxations": nonzero(relaxations.len()).and(Some(relaxations)),
        "controls": controls,
    })
}

fn space(space: FileSpace) -> Value {
    let up = match space.axes {
        Axes::ZUp => "z",
        Axes::YUpFacingBack => "y-back",
        _ => "y",
    };
    json!({ "units": space.units.symbol(), "up": up })
}

fn take(take: &TakeInfo) -> Value {
    let is_markers = take.kind == TakeKind::Markers;
    let names = || (0..take.point_count).map(|marker| take.marker_name(marker)).collect::<Vec<_>>();
    json!({
        "kind": "take",
        "vertices": take.point_count,
        "clouds": (take.kind == TakeKind::Cloud).then_some(true),
        "frames": take.frame_count,
        "fps": take.rate.map(Rate::fps),
        "duration": take.duration(),
        "start_frame": take.start_frame,
        "markers": is_markers.then(names),
    })
}

fn clip(clip: &Clip) -> Value {
    let (start_frame, timecode) = match clip.start {
        Some(Start::Frame(frame)) => (Some(frame), None),
        Some(Start::Timecode(timecode)) => (None, Some(timecode)),
        _ => (None, None),
    };
    json!({
        "kind": "clip",
        "duration": clip.duration(),
        "fps": clip.rate.map(Rate::fps),
        "frames": clip.rate.map(|rate| rate.frame_count(clip.duration())),
        "start_frame": start_frame,
        "timecode": timecode.map(|timecode| timecode.to_string()),
        "timecode_fps": timecode.map(|timecode| timecode.rate.fps()),
        "head_pose": !clip.head.is_empty(),
        "gaps": clip.gaps.len(),
        "audio": clip.audio,
        "controls": clip.curves.iter().map(|curve| &curve.name).collect::<Vec<_>>(),
    })
}

/// One fact for people to read.
fn line(key: &str, value: &Value) -> String {
    let text = match value {
        Value::Array(names) => wrapped(names),
        Value::String(text) => printable(text),
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.into(),
        _ => {
            decimal(value.as_f64().unwrap_or_default()) + if key == "duration" { " s" } else { "" }
        }
    };
    format!("{:LABEL_WIDTH$} {text}", key.replace('_', " "))
}

/// The number of `names`, then all of them on as many lines as they need.
fn wrapped(names: &[Value]) -> String {
    let mut lines = vec![names.len().to_string()];
    for (index, name) in names.iter().map(label).enumerate() {
        let line = lines.last_mut().expect("there is a first line");
        line.push(if index == 0 { ':' } else { ',' });
        if LABEL_WIDTH + line.chars().count() + name.chars().count() + 3 > LINE_WIDTH {
            lines.push(name);
        } else {
            *line += &format!(" {name}");
        }
    }
    lines.join(&format!("\n{:LABEL_WIDTH$} ", ""))
}

/// A name, or a relaxation with what drives it.
fn label(item: &Value) -> String {
    let text = |value: &Value| printable(value.as_str().unwrap_or_default());
    if item.is_string() {
        return text(item);
    }
    format!("{} ({} vertices, from {})", text(&item["name"]), item["vertices"], text(&item["from"]))
}
