//! `mimique transfer`

use std::path::PathBuf;

use crate::Result;
use crate::jobs::{ExampleFile, ExpressionSet, Format, Runner, TransferSettings};
use crate::rig::{Axes, Units};

use crate::cli::console::Console;
use crate::cli::flags::{Up, pattern};

/// Put a rig's controls on another head, of any topology
///
/// OUT is HEAD with the new shapes, as .glb, .vrm, .fbx, .usdz or a folder of meshes. Its vertex order,
/// UVs, materials, skin, animations and own shapes stay as they are.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique transfer builtin:human my_head.glb --add visemes -o rigged.glb
  mimique transfer arm.obj other_arm.obj --sculpt elbow.obj -o other_elbow.obj")]
pub struct Args {
    /// The rig whose controls are carried over, such as builtin:human
    rig: PathBuf,
    /// The head or whole character that gets them
    head: PathBuf,
    /// The file to write, whose extension tells the format, or a folder ending in /
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// For a folder, the format: obj, ply, glb and so on
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// The head's landmarks, for a creature or to correct those that are found
    #[arg(long, value_name = "FILE")]
    landmarks: Option<PathBuf>,
    /// Also write the landmarks that were used
    #[arg(long, value_name = "FILE")]
    write_landmarks: Option<PathBuf>,
    /// The part of the head that may move: a mask file, a group or a material
    #[arg(long, value_name = "MASK")]
    mask: Option<String>,
    /// Carry this one pose of RIG's mesh, and write HEAD in that pose
    #[arg(long, value_name = "MESH")]
    sculpt: Option<PathBuf>,
    #[command(flatten)]
    nesting: crate::cli::flags::Nesting,
    #[command(flatten)]
    controls: Controls,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Controls")]
struct Controls {
    /// Carry only these controls, separated by commas and with * and ?
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    include: Vec<String>,
    /// Leave these controls out
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    exclude: Vec<String>,
    /// Build more controls from the ARKit shapes: visemes, vrm, or both with a comma
    #[arg(long, value_name = "SETS", value_delimiter = ',')]
    add: Vec<ExpressionSet>,
    /// An expression of the head that the rig must reproduce, or a folder of them named after
    /// their controls. It may be repeated
    #[arg(long, value_name = "[NAME=W,...:]MESH")]
    example: Vec<ExampleFile>,
    /// Replace shapes that the head has already [default: keep them, with a warning]
    #[arg(long)]
    replace: bool,
}

#[derive(clap::Args)]
#[group(id = "spaces")]
#[command(next_help_heading = "Reading")]
struct Reading {
    /// The units of the head, and of a rig that states none: mm, cm, dm, in or m [default: guessed]
    #[arg(long)]
    units: Option<Units>,
    /// The up axis of the head, and of a rig that states none
    #[arg(long, visible_alias = "axes", value_name = "AXIS", ignore_case = true)]
    up: Option<Up>,
    /// As --up, for the rig alone
    #[arg(long, value_name = "AXIS", ignore_case = true, hide_possible_values = true)]
    rig_up: Option<Up>,
    /// The rig's setup file [default: the one beside the rig, if any]
    #[arg(long, value_name = "FILE")]
    setup: Option<PathBuf>,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        let files = &mut runner.settings;
        files.format = self.format;
        self.nesting.apply(files);
        files.units = self.reading.units;
        files.axes = self.reading.up.map(Axes::from);
        files.rig_axes = self.reading.rig_up.map(Axes::from);
        files.setup = self.reading.setup;
        let mut settings = TransferSettings::default();
        settings.landmarks = self.landmarks;
        settings.write_landmarks = self.write_landmarks;
        settings.mask = self.mask;
        settings.sculpt = self.sculpt;
        settings.include = self.controls.include;
        settings.exclude = self.controls.exclude;
        settings.add = self.controls.add;
        settings.examples = self.controls.example;
        settings.replace = self.controls.replace;
        let written = runner.transfer(&self.rig, &self.head, &self.output, &settings)?;
        console.done(&self.head, &written, &runner.warnings)
    }
}
