//! `mimique gaze`

use std::path::PathBuf;

use crate::Result;
use crate::gaze::GazeSettings;
use crate::jobs::Runner;
use serde_json::json;

use crate::cli::console::{Console, count};
use crate::cli::flags::{Geometry, Writing};

/// Read the eyes' rotations from the footage of a stereo head camera
///
/// OUT is a clip (.json, .csv) of LeftEyeYaw, LeftEyePitch, RightEyeYaw and RightEyePitch in
/// radians, for `fit --gaze-from`. Blinks are gaps, which .json keeps.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique gaze head.glb clouds/ -o eyes.json
  mimique fit head.glb clouds/ --gaze-from eyes.json -o animated.glb")]
pub struct Args {
    /// The actor's rig, which must have eyeballs
    rig: PathBuf,
    /// A folder that `mimique stereo` wrote. Its footage must still be in place
    clouds: PathBuf,
    /// Take the head's pose from this clip, which was fitted to the same clouds [default: track it]
    #[arg(long, value_name = "CLIP")]
    head_from: Option<PathBuf>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    geometry: Geometry,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.geometry.apply(&mut runner.settings);
        let output = self.writing.apply(&mut runner.settings);
        let mut settings = GazeSettings::default();
        settings.head_clip = self.head_from;
        let made = runner.gaze(&self.rig, &self.clouds, &output, &settings)?;
        let mut facts = json!({ "gap_frames": made.gaze.gap_frames });
        for (side, eye) in ["left", "right"].into_iter().zip(made.gaze.eyes) {
            let Some(eye) = eye else { continue };
            let (offset, width) = (1e3 * eye.pivot_offset, 1e3 * eye.iris_width);
            console.inform(&format!(
                "{side} eye: read in {}, with an iris {width:.1} mm wide",
                count(eye.frames, "frame")
            ));
            facts[format!("{side}_eye")] = json!({
                "frames": eye.frames, "iris_width_mm": width, "pivot_offset_mm": offset.to_array(),
            });
        }
        console.done_with(&self.clouds, &made.written, facts, &runner.warnings)
    }
}
