//! `mimique landmarks`

use std::path::PathBuf;

use crate::Result;
use crate::jobs::Runner;
use crate::rig::Axes;

use crate::cli::console::Console;
use crate::cli::flags::Up;

/// Find a head's eyes, lips, nose and chin, to look at or to correct
///
/// OUT is a landmark file (.json) that `transfer` and `wrap` take with --landmarks, or a picture
/// of the landmarks (.png).
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique landmarks my_head.glb -o landmarks.json
  mimique landmarks my_head.glb --landmarks landmarks.json -o landmarks.png")]
pub struct Args {
    /// A head or a whole character, with or without shapes
    head: PathBuf,
    /// Landmarks that override those found
    #[arg(long, value_name = "FILE")]
    landmarks: Option<PathBuf>,
    /// The up axis of the head's file [default: as the file states, or guessed]
    #[arg(long, visible_alias = "axes", value_name = "AXIS", ignore_case = true)]
    up: Option<Up>,
    /// The file to write, ending in .json or .png, or a folder ending in /
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        runner.settings.axes = self.up.map(Axes::from);
        let written = runner.landmarks(&self.head, self.landmarks.as_deref(), &self.output)?;
        console.done(&self.head, &written, &runner.warnings)
    }
}
