//! `mimique convert`

use std::path::PathBuf;

use crate::Result;
use crate::jobs::Runner;

use crate::cli::console::Console;
use crate::cli::flags::Files;

/// Write a rig, a clip or a take in another format
///
/// A rig becomes .glb, .gltf, .vrm, .fbx, .usda, .usdz, a folder of OBJ or PLY shapes, or a .png of
/// its controls. A clip becomes .json, .csv, .anim or .vrma, and with --rig takes that rig's names
/// or becomes anything that `bake` writes. A take becomes .abc, .usda, .usdz, .pc2, .mdd, .npy,
/// .trc, .c3d or a folder of meshes.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique convert shapes/ -o head.glb
  mimique convert capture.csv --rig head.glb --fps 24 -o animated.glb
  mimique convert scans/ --fps 30 -o take.pc2")]
pub struct Args {
    /// A rig, a clip or a take
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The rig that a clip plays on, or whose units and polygons a cache shares
    #[arg(long)]
    rig: Option<PathBuf>,
    /// The value between air and skin in a NIfTI volume [default: found]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    threshold: Option<f32>,
    /// Make a control of each pose in IN's animation, given a text file of `name frame` lines
    #[arg(long, value_name = "FILE")]
    pose_list: Option<PathBuf>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    stretch: crate::cli::flags::Stretch,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.stretch.apply(&mut runner.settings);
        let output = self.files.apply(&mut runner.settings);
        runner.settings.threshold = self.threshold;
        runner.settings.pose_list = self.pose_list;
        let written = runner.convert(&self.input, self.rig.as_deref(), &output)?;
        console.done(&self.input, &written, &runner.warnings)
    }
}
