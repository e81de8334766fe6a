//! `mimique splice`

use std::path::PathBuf;

use crate::Result;
use crate::jobs::{Runner, SpliceOptions};

use crate::cli::console::Console;
use crate::cli::flags::{Files, pattern};

/// Blend a second clip into a first, by region and time
///
/// The first keeps its head pose, its sound and all its other keys.
#[derive(clap::Args)]
#[command(after_help = "Example:
  mimique splice rig.glb body.json retake.json --region lower --start 4.5 --end 9 -o final.json")]
pub struct Args {
    /// The rig that both clips play on
    rig: PathBuf,
    /// The clip to change
    base: PathBuf,
    /// The clip to take a part of
    other: PathBuf,
    /// upper, lower, a muscle rig's groups, or controls with * and ? [default: the whole face]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    region: Vec<String>,
    /// The second of BASE from which OTHER holds in full [default: where OTHER begins]
    #[arg(long, value_name = "SECONDS")]
    start: Option<f64>,
    /// The second up to which it does [default: where OTHER ends]
    #[arg(long, value_name = "SECONDS")]
    end: Option<f64>,
    /// The time before and after those over which one gives way to the other
    #[arg(long, value_name = "SECONDS", default_value_t = SpliceOptions::default().fade)]
    fade: f64,
    /// The second of BASE at which OTHER begins
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, allow_hyphen_values = true)]
    offset: f64,
    /// How much of OTHER to take, from 0 to 1
    #[arg(long, value_name = "N", default_value_t = SpliceOptions::default().amount)]
    amount: f64,
    #[command(flatten)]
    files: Files,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        let output = self.files.apply(&mut runner.settings);
        let mut options = SpliceOptions::default();
        (options.regions, options.start, options.end) = (self.region, self.start, self.end);
        (options.fade, options.offset, options.amount) = (self.fade, self.offset, self.amount);
        let written = runner.splice(&self.rig, &self.base, &self.other, output, &options)?;
        console.done(&self.base, &written, &runner.warnings)
    }
}
