//! `mimique stereo`

use std::path::PathBuf;

use crate::jobs::{LensModel, Runner, StereoSettings};
use crate::rig::Units;
use crate::{Rate, Result};
use serde_json::json;

use crate::cli::console::Console;

/// Turn a stereo camera's footage into a point cloud for each frame
///
/// LEFT and RIGHT are each a folder of numbered images, a pattern such as 'left_*.png', one image,
/// or a video. The clouds are PLY files in the calibration's units, with the left camera at the
/// origin looking along -Z. `fit` and `render` take their folder.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique stereo left/ right/ --calibration helmet.yml --fps 60 -o clouds/
  mimique stereo top.mov bottom.mov --calibration intrinsics.xml --calibration extrinsics.xml -o clouds/")]
pub struct Args {
    /// The footage of the calibration's first camera, wherever it is mounted
    left: PathBuf,
    /// The footage of its second
    right: PathBuf,
    /// OpenCV's YAML, XML or JSON with M1, D1, M2, D2, R and T; repeat it if they are in two files
    #[arg(long, value_name = "FILE", required = true)]
    calibration: Vec<PathBuf>,
    /// The folder to write, or a .ply file for one frame
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The distortion model: pinhole or fisheye [default: the calibration's, or the better match]
    #[arg(long, value_name = "MODEL")]
    lens: Option<LensModel>,
    /// The units of the calibration and the clouds: mm, cm, dm, in or m [default: guessed]
    #[arg(long)]
    units: Option<Units>,
    /// The least depth that is searched [default: found in each frame]
    #[arg(long, value_name = "MM")]
    near: Option<f64>,
    /// The greatest depth: what is behind it gets no points [default: found in each frame]
    #[arg(long, value_name = "MM")]
    far: Option<f64>,
    /// Keep every Nth pixel of every Nth row, for smaller files
    #[arg(long, value_name = "N", default_value_t = StereoSettings::default().step)]
    step: usize,
    /// Don't steady a frame by those beside it
    #[arg(long)]
    no_steady: bool,
    /// The frame rate of images, which is recorded for `fit` and `render`
    #[arg(long, value_name = "N")]
    fps: Option<Rate>,
    /// A video's frame rate, whatever it says itself
    #[arg(long, value_name = "N")]
    input_fps: Option<Rate>,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        runner.settings.units = self.units;
        (runner.settings.rate, runner.settings.input_rate) = (self.fps, self.input_fps);
        let mut settings = StereoSettings::default();
        [settings.near, settings.far] = [self.near, self.far].map(|mm| mm.map(|mm| mm / 1e3));
        (settings.lens, settings.step, settings.steady) = (self.lens, self.step, !self.no_steady);
        let made =
            runner.stereo(&self.left, &self.right, &self.calibration, &self.output, &settings)?;
        let facts =
            json!({ "points": made.points, "gaps": made.gaps, "units": made.units.symbol() });
        console.done_with(&self.left, &made.written, facts, &runner.warnings)
    }
}
