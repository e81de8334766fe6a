//! `mimique retarget`

use std::path::PathBuf;

use crate::Result;
use crate::jobs::{RetargetSettings, Runner};

use crate::cli::console::Console;
use crate::cli::flags::Files;

/// Carry a performance to another rig, by matching the motion of the surface
///
/// The rigs may differ in topology and in the names of their controls. Muscle rigs of one actor
/// share their strains, which are copied. OUT is a clip (.json, .csv) or the animated rig
/// (.glb, .vrm, .fbx, .usdz).
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique retarget take.csv --from actor.glb --to creature.glb -o creature.json
  mimique retarget frames/ --to creature.glb --neutral-frame 12 -o creature.glb")]
pub struct Args {
    /// A clip, or a mesh take of another performer
    input: PathBuf,
    /// The rig that the clip is for, or the performer's mesh at rest
    #[arg(long, value_name = "RIG")]
    from: Option<PathBuf>,
    /// The rig to animate
    #[arg(long, value_name = "RIG")]
    to: PathBuf,
    /// The frame of a take, from zero, in which the performer is at rest [default: the mesh of
    /// --from, or else 0]
    #[arg(long, value_name = "N")]
    neutral_frame: Option<usize>,
    /// Landmarks of the two heads, for a creature or to correct those that are found
    #[arg(long, value_name = "FILE")]
    landmarks: Option<PathBuf>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    stretch: crate::cli::flags::Stretch,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.stretch.apply(&mut runner.settings);
        let output = self.files.apply(&mut runner.settings);
        let mut settings = RetargetSettings::default();
        (settings.from, settings.landmarks) = (self.from, self.landmarks);
        settings.neutral_frame = self.neutral_frame;
        let written = runner.retarget(&self.input, &self.to, output, &settings)?;
        console.done(&self.input, &written, &runner.warnings)
    }
}
