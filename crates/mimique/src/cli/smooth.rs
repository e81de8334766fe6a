//! `mimique smooth`

use std::path::PathBuf;

use crate::Result;
use crate::jobs::{Event, Runner, SmoothOptions};

use crate::cli::console::Console;
use crate::cli::flags::{Curves, Writing, pattern};

/// Take the jitter out of a clip, leaving blinks and glances sharp
///
/// OUT is a clip (.json, .csv), or for an animated glTF, FBX or USD that rig again. Several clips
/// need a folder, in which each keeps its name and format.
#[derive(clap::Args)]
#[command(after_help = "Example:
  mimique smooth capture.csv --exclude 'mouth*,jawOpen' -o calm.csv")]
pub struct Args {
    /// Curves: JSON, CSV, Live Link Face, Audio2Face, .anim, .vrma, or an animated glTF, FBX or USD
    #[arg(value_name = "CLIP", required = true)]
    clips: Vec<PathBuf>,
    /// At 0.5 only flicker goes. At 2 fast speech starts to mumble, and at 4 only slow
    /// expressions are left
    #[arg(long, value_name = "N", default_value_t = SmoothOptions::default().strength)]
    strength: f64,
    /// Controls to leave alone, separated by commas and with * and ?. `head` is the head pose
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    exclude: Vec<String>,
    /// Smooth blinks and glances like the rest
    #[arg(long)]
    soften_eyes: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    curves: Curves,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.curves.apply(&mut runner.settings);
        let output = self.writing.apply(&mut runner.settings);
        let mut options = SmoothOptions::default();
        options.strength = self.strength;
        options.exclude = self.exclude;
        options.keep_eyes_sharp = !self.soften_eyes;
        let follow = |event: Event, warnings: &_| console.follow(event, warnings);
        let outcomes = runner.smooth(&self.clips, &output, &options, follow)?;
        console.batch_done(&outcomes, &runner.warnings)
    }
}
