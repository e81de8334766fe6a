//! `mimique studio`

use std::path::PathBuf;

use mimique_studio::Options;

use crate::Result;
use crate::cli::console::Console;
use crate::cli::flags::{Naming, Reading};
use crate::jobs::Runner;

/// Preview, polish and pose in a desktop editor
///
/// Files are told by their content. With none, it opens the macaque with a clip.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique studio
  mimique studio hero.glb script.csv
  mimique studio actor.glb take.abc")]
pub struct Args {
    /// Rigs, clips, takes, sounds, scripts, fit settings, landmarks or a pose library
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Open no window: play and drag as a user would, and print the times as JSON
    #[arg(long)]
    measure: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    naming: Naming,
}

/// A studio that reads `files` as `runner` would, and asks to close when that is cancelled.
pub(super) fn options(files: Vec<PathBuf>, runner: &Runner) -> Options {
    let (settings, interrupt) = (runner.settings.clone(), Some(runner.progress.clone()));
    Options { files, settings, interrupt, ..Options::default() }
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.reading.apply(&mut runner.settings);
        self.naming.apply(&mut runner.settings);
        let options = options(self.files, runner);
        if self.measure {
            return console.print_json(mimique_studio::measure(options)?, &runner.warnings);
        }
        mimique_studio::run(options)
    }
}
