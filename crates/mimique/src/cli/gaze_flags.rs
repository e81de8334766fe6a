//! The gaze flags of `mimique fit`.

use std::path::PathBuf;

use crate::cli::typed::Typed;
use crate::fit::GazeSource;
use crate::jobs::FitSettings;
use clap::ValueEnum;

#[derive(Clone, Copy, ValueEnum)]
enum Source {
    /// Measure it if the gaze controls turn the rig's eyeballs, read it from the footage of stereo
    /// clouds, and otherwise fit it
    Auto,
    /// Fit gaze controls like any others
    Fit,
    /// Measure it from the take's eyeballs, even if the rig doesn't move its own
    Measure,
}

/// A value for left, right, up and down, or `None` to find it from the rig.
type Directions<T> = [Option<T>; 4];

#[derive(clap::Args)]
#[command(next_help_heading = "Gaze")]
pub struct GazeFlags {
    /// Where the gaze comes from
    #[arg(long, value_name = "SOURCE", default_value = "auto")]
    gaze: Source,
    /// Take the gaze from this clip's LeftEyeYaw, LeftEyePitch, RightEyeYaw and RightEyePitch, in
    /// radians, as Live Link Face records them; or from the `images` that stereo clouds were made of
    #[arg(long, value_name = "CLIP|images", conflicts_with = "gaze")]
    gaze_from: Option<PathBuf>,
    /// The degrees at which the left eye's controls reach one: LEFT,RIGHT,UP,DOWN, or one number
    /// for all. Too small, and glances hit the limit; too large, and they look timid [default: as
    /// far as each control turns the eyeball]
    #[arg(long, value_name = "DEGREES", value_parser = angles)]
    left_eye_angles: Option<Directions<f64>>,
    /// The same for the right eye
    #[arg(long, value_name = "DEGREES", value_parser = angles)]
    right_eye_angles: Option<Directions<f64>>,
    /// The left eye's controls: LEFT,RIGHT,UP,DOWN, or SIDE,VERTICAL if they are two-sided with
    /// left and up positive [default: found by name, or by what turns the eyeball]
    #[arg(long, value_name = "NAMES", value_parser = controls)]
    left_eye_controls: Option<Directions<String>>,
    /// The same for the right eye
    #[arg(long, value_name = "NAMES", value_parser = controls)]
    right_eye_controls: Option<Directions<String>>,
}

impl GazeFlags {
    pub fn apply(self, typed: &Typed, settings: &mut FitSettings) {
        settings.gaze_from_images = self.gaze_from.as_ref().is_some_and(|from| from == "images");
        settings.gaze_clip = self.gaze_from.filter(|_| !settings.gaze_from_images);
        let gaze = &mut settings.options.gaze;
        let source = match self.gaze {
            Source::Auto => GazeSource::Auto,
            Source::Fit => GazeSource::Fit,
            Source::Measure => GazeSource::Measure,
        };
        typed.set("gaze", &mut gaze.source, source);
        for (eye, angles, controls) in [
            (&mut gaze.left, self.left_eye_angles, self.left_eye_controls),
            (&mut gaze.right, self.right_eye_angles, self.right_eye_controls),
        ] {
            eye.max_degrees = angles.unwrap_or(eye.max_degrees);
            eye.controls = controls.unwrap_or(std::mem::take(&mut eye.controls));
        }
    }
}

/// The items between commas, with `None` for those left empty.
fn items(text: &str) -> Vec<Option<&str>> {
    text.split(',').map(|item| Some(item.trim()).filter(|item| !item.is_empty())).collect()
}

fn angles(text: &str) -> Result<Directions<f64>, String> {
    let number = |item: &str| item.parse().map_err(|_| format!("\"{item}\" is not a number"));
    let numbers = items(text).into_iter().map(|item| item.map(number).transpose());
    match numbers.collect::<Result<Vec<_>, _>>()?[..] {
        [all] => Ok([all; 4]),
        [left, right, up, down] => Ok([left, right, up, down]),
        _ => Err("give one angle, or four: LEFT,RIGHT,UP,DOWN".into()),
    }
}

fn controls(text: &str) -> Result<Directions<String>, String> {
    let names = match items(text)[..] {
        [side, vertical] => [side, side, vertical, vertical],
        [left, right, up, down] => [left, right, up, down],
        _ => return Err("give two names (SIDE,VERTICAL) or four (LEFT,RIGHT,UP,DOWN)".into()),
    };
    Ok(names.map(|name| name.map(String::from)))
}
