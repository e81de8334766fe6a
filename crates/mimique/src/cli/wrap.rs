//! `mimique wrap`

use std::path::PathBuf;

use crate::Result;
use crate::jobs::{Format, Matching, Runner, WrapSettings};
use crate::rig::{Axes, Units};

use crate::cli::console::Console;
use crate::cli::flags::Up;

/// Give one head the shape of another, of any topology
///
/// OUT has the vertices, faces and UVs of MESH, and the shape and place of TARGET. As glTF, FBX,
/// USD or a folder of meshes it also has any shapes of MESH, adapted to the new face, and its maps.
/// On an STL or a NIfTI volume it takes only the shape and size, and keeps its own place.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique wrap base_mesh.obj scan.ply -o wrapped.obj
  mimique wrap builtin:macaque head.nii.gz -o lab.glb
  mimique wrap builtin:human creature.glb --landmarks creature.json -o wrapped.glb")]
pub struct Args {
    /// The mesh or rig that changes shape
    mesh: PathBuf,
    /// The head, scan, MRI or CT volume, or whole character whose shape it takes
    target: PathBuf,
    /// The file to write, whose extension tells the format, or a folder ending in /
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// For a folder, the format: obj, ply, glb and so on
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// Landmarks, for a creature or to correct those that are found
    #[arg(long, value_name = "FILE")]
    landmarks: Option<PathBuf>,
    /// Also write the landmarks that were used
    #[arg(long, value_name = "FILE")]
    write_landmarks: Option<PathBuf>,
    /// How firmly MESH keeps its own detail: 0.5 takes on creases and noise, 10 only broad forms
    #[arg(long, value_name = "N", default_value_t = WrapSettings::default().stiffness)]
    stiffness: f64,
    /// The part of MESH that only follows its surroundings: a mask file, a group or a material
    #[arg(long, value_name = "MASK")]
    free: Option<String>,
    /// What to go by [default: the surface of an STL or a volume, and else features]
    #[arg(long = "match", value_name = "WHAT", ignore_case = true)]
    matching: Option<Match>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Match {
    /// The eyes, lips and nose of TARGET
    Features,
    /// Its outer form, for a noisy scan with shut eyes that lies any way up
    Surface,
}

#[derive(clap::Args)]
#[group(id = "spaces")]
#[command(next_help_heading = "Reading")]
struct Reading {
    /// The units of TARGET, and of a MESH that states none: mm, cm, dm, in or m [default: guessed]
    #[arg(long)]
    units: Option<Units>,
    /// The up axis of TARGET, and of a MESH that states none
    #[arg(long, visible_alias = "axes", value_name = "AXIS", ignore_case = true)]
    up: Option<Up>,
    /// As --up, for MESH alone
    #[arg(long, value_name = "AXIS", ignore_case = true, hide_possible_values = true)]
    mesh_up: Option<Up>,
    /// The value between air and skin in a volume [default: found]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    threshold: Option<f32>,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        let files = &mut runner.settings;
        files.format = self.format;
        files.units = self.reading.units;
        files.axes = self.reading.up.map(Axes::from);
        files.rig_axes = self.reading.mesh_up.map(Axes::from);
        files.threshold = self.reading.threshold;
        let mut settings = WrapSettings::default();
        settings.landmarks = self.landmarks;
        settings.write_landmarks = self.write_landmarks;
        settings.stiffness = self.stiffness;
        settings.free = self.free;
        settings.matching = self.matching.map(|matching| match matching {
            Match::Features => Matching::Features,
            Match::Surface => Matching::Surface,
        });
        let written = runner.wrap(&self.mesh, &self.target, &self.output, &settings)?;
        console.done(&self.mesh, &written, &runner.warnings)
    }
}
