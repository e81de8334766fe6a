//! `mimique mirror`

use crate::Result;
use crate::jobs::{MirrorOptions, Runner};

use crate::rig;

use crate::cli::console::Console;
use crate::cli::flags::pattern;
use crate::cli::repair::{RigFiles, finish_with_names};

/// Make one side's shapes from the other's
///
/// With no flag it makes each side that is absent or moves nothing, such as mouthSmileRight from
/// mouthSmileLeft. The mesh needn't be exactly symmetric. It lists the shapes that it changes.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique mirror half.glb -o whole.glb
  mimique mirror head.glb --shapes eyeBlinkLeft -o head2.glb
  mimique mirror head.glb --from left -o symmetric.glb")]
pub struct Args {
    /// The controls whose images replace their partners, separated by commas and with * and ?
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    shapes: Vec<String>,
    /// The subject's side to keep. It replaces the other, even within a shape such as jawOpen
    #[arg(long, value_name = "SIDE", ignore_case = true)]
    from: Option<Side>,
    #[command(flatten)]
    files: RigFiles,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Side {
    Left,
    Right,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        let (rig, output) = self.files.apply(&mut runner.settings);
        let mut options = MirrorOptions::default();
        options.shapes = self.shapes;
        options.from = self.from.map(|side| match side {
            Side::Left => rig::Side::Left,
            Side::Right => rig::Side::Right,
        });
        let (written, names) = runner.mirror(&rig, &output, &options)?;
        finish_with_names((&rig, &written), &names, runner, console)
    }
}
