//! `mimique pack`

use std::path::PathBuf;

use crate::Result;
use crate::cli::console::Console;
use crate::cli::flags::{Naming, Reading};
use crate::jobs::Runner;

/// Put a rig and its clips in one file for a game in Rust
///
/// The crate mimique-rig reads and plays it, with no other part of Mimique. Each clip is named
/// after its file.
#[derive(clap::Args)]
#[command(after_help = "Example:
  mimique pack hero.glb lines/*.json -o hero.mqpack")]
pub struct Args {
    /// The rig
    rig: PathBuf,
    /// Clips in any format
    #[arg(value_name = "CLIP")]
    clips: Vec<PathBuf>,
    /// A file that ends in .mqpack, or a folder ending in /
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.naming.apply(&mut runner.settings);
        self.reading.apply(&mut runner.settings);
        let written = runner.pack(&self.rig, &self.clips, &self.output)?;
        console.done(&self.rig, &written, &runner.warnings)
    }
}
