//! `mimique bake`

use std::path::PathBuf;

use crate::Result;
use crate::jobs::Runner;

use crate::cli::console::Console;
use crate::cli::flags::Files;

/// Play a clip on a rig, and write the moving mesh
///
/// OUT is a cache (.abc, .pc2, .mdd, .npy) in the rig's vertex order and units, a folder of OBJ or
/// PLY frames, an animated .glb, .gltf, .vrm, .fbx, .usda or .usdz, or a .png contact sheet in clay.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique bake head.glb capture.csv -o take.pc2
  mimique bake builtin:macaque capture.csv -o sheet.png")]
pub struct Args {
    /// A glTF, VRM, FBX or USD file, a folder of OBJ or PLY shapes, builtin:human or builtin:macaque
    rig: PathBuf,
    /// Curves: JSON, CSV, Live Link Face, Audio2Face, .anim, .vrma, or an animated glTF, FBX or USD
    clip: PathBuf,
    #[command(flatten)]
    files: Files,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        let output = self.files.apply(&mut runner.settings);
        let written = runner.bake(&self.rig, &self.clip, &output)?;
        console.done(&self.clip, &written, &runner.warnings)
    }
}
