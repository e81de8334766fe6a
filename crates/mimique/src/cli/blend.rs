//! `mimique blend`

use std::path::{Path, PathBuf};

use crate::Result;
use crate::jobs::{BlendSettings, Runner};

use crate::cli::console::Console;
use crate::cli::flags::Files;

/// Mix expressions and performers from example clips, at any intensity
///
/// The examples are aligned in time first, so onsets meet onsets and peaks meet peaks. Each should
/// run from rest to rest. OUT is a clip (.json, .csv), or with --rig the animated rig (.glb, .vrm,
/// .fbx, .usdz).
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique blend builtin:threat builtin:fear-grin --mix threat=0.7,fear-grin=0.3 -o mixed.json
  mimique blend smile/a=a.csv smile/b=b.csv --mix a=1,b=3 --intensity 1.4 -o caricature.json")]
pub struct Args {
    /// Example clips. A label is EXPRESSION or EXPRESSION/PERFORMER, and by default the file's
    /// stem. Examples with the same label are averaged
    #[arg(value_name = "[LABEL=]CLIP", required = true)]
    examples: Vec<PathBuf>,
    /// Shares of expressions and performers, separated by commas [default: all equally]
    #[arg(long, value_name = "NAME=SHARE", value_delimiter = ',', value_parser = share)]
    mix: Vec<(String, f64)>,
    /// 0 is rest, 1 is as performed, and more is caricature
    #[arg(long, value_name = "N", default_value_t = BlendSettings::default().intensity)]
    intensity: f64,
    /// The rig that the examples play on, which lets them spell their curves differently
    #[arg(long)]
    rig: Option<PathBuf>,
    #[command(flatten)]
    files: Files,
}

fn share(text: &str) -> std::result::Result<(String, f64), String> {
    let (name, share) = text.rsplit_once('=').unwrap_or((text, "1"));
    let share = share.trim().parse().map_err(|_| format!("{share:?} is not a number"))?;
    Ok((name.trim().into(), share))
}

/// A file whose own name has an equals sign is not taken apart.
fn labelled(argument: &Path) -> (Option<String>, PathBuf) {
    match argument.to_str().and_then(|text| text.split_once('=')) {
        Some((label, path)) if !argument.exists() => (Some(label.into()), path.into()),
        _ => (None, argument.into()),
    }
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        let output = self.files.apply(&mut runner.settings);
        let examples: Vec<_> = self.examples.iter().map(|example| labelled(example)).collect();
        let mut settings = BlendSettings::default();
        (settings.mix, settings.intensity, settings.rig) = (self.mix, self.intensity, self.rig);
        let written = runner.blend(&examples, &output, &settings)?;
        console.done(&examples[0].1, &written, &runner.warnings)
    }
}
