//! `mimique split`

use crate::Result;
use crate::jobs::{Runner, SplitOptions};

use crate::cli::check::metres;
use crate::cli::console::Console;
use crate::cli::flags::pattern;
use crate::cli::repair::{RigFiles, finish_with_names};

/// Split shapes into a left and a right half, which add up to the whole
///
/// With no flag it splits those that stand for two absent ARKit shapes, such as mouthSmile and
/// eyesClosed. The whole shapes stay. It lists the shapes that it makes.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique split head.glb -o sided.glb
  mimique split head.glb --shapes 'cheekPuff,brow*' --width 30 -o sided.glb")]
pub struct Args {
    /// The controls to split, separated by commas and with * and ?
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    shapes: Vec<String>,
    /// The band across the middle in which one half fades into the other [default: a tenth of
    /// the head's size]
    #[arg(long, value_name = "MM", value_parser = metres)]
    width: Option<f32>,
    #[command(flatten)]
    files: RigFiles,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        let (rig, output) = self.files.apply(&mut runner.settings);
        let mut options = SplitOptions::default();
        (options.shapes, options.width) = (self.shapes, self.width);
        let (written, names) = runner.split(&rig, &output, &options)?;
        finish_with_names((&rig, &written), &names, runner, console)
    }
}
