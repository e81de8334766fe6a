//! Starts a live session and writes its recording, for a front end that runs it itself.

use std::path::Path;
use std::sync::Arc;

use mimique_core::{Error, Result};
use mimique_formats::clips;
use mimique_live::{Addresses, Neutral, Source};
pub use mimique_live::{Puppet, PuppetOptions, Session};
use mimique_rig::{Clip, Rig};

use crate::open::RigFile;
use crate::save::ANIMATION;
use crate::target::Target;
use crate::{CaptureSettings, Runner, Written};

/// The longest calibration, in seconds. Nobody holds still for longer.
const LONGEST_CALIBRATION: f64 = 60.0;

/// Fails if the settings make no sense, or if a recording could never be written to `output`.
pub fn check(
    runner: &Runner,
    rig: &Path,
    output: Option<&Path>,
    settings: &CaptureSettings,
) -> Result<()> {
    let times = [
        ("--calibrate", settings.calibrate, LONGEST_CALIBRATION),
        ("--duration", settings.duration, f64::MAX),
        ("--idle", settings.idle, f64::MAX),
    ];
    for (flag, seconds, most) in times {
        if let Some(seconds) = seconds.filter(|&seconds| !(seconds > 0.0 && seconds <= most)) {
            let bound = if most < f64::MAX { format!(", up to {most}") } else { String::new() };
            let advice = format!("give a positive number of seconds{bound}");
            return Err(Error::usage(format!("{flag} can't be {seconds}"), advice));
        }
    }
    PuppetOptions::check_smoothing(settings.smoothing)?;
    Addresses::parse(&settings.listen, &settings.send)?;
    output.map_or(Ok(()), |output| target(runner, rig, output, settings).map(drop))
}

/// Opens the source, and has `rig` follow it. If it `records`, it misses no frame.
pub fn start(
    runner: &mut Runner,
    rig: Arc<Rig>,
    settings: &CaptureSettings,
    records: bool,
) -> Result<Session> {
    let addresses = Addresses::parse(&settings.listen, &settings.send)?;
    let mut options = PuppetOptions::default();
    let map = runner.settings.name_map.clone();
    let aliases = map.as_deref().map(clips::read_name_map).transpose()?;
    options.binding.aliases = aliases.unwrap_or_default();
    options.binding.mirror = runner.settings.mirror;
    // A voice has no noise to filter, and no resting face.
    options.smoothing = if settings.microphone { 0.0 } else { settings.smoothing };
    options.turns_head = settings.head;
    let pivot = mimique_acting::head_pivot(&rig, &mut runner.warnings);
    let mut puppet = Puppet::new(rig, pivot, options)
        .map_err(|error| map.iter().fold(error, |error, map| error.in_file(map)))?;
    if records {
        puppet.record();
    }
    let mut source = Source::Microphone;
    if !settings.microphone {
        source = Source::Packets(settings.subject.clone());
        let neutral = settings.neutral.as_ref().map(|path| runner.open_clip(path)).transpose()?;
        puppet.set_neutral(neutral.as_ref().map(Neutral::of_clip));
        settings.calibrate.into_iter().for_each(|seconds| puppet.calibrate(seconds));
    }
    let session = Session::start(puppet, source, &addresses, &mut runner.warnings)?;
    session.stage().poses_mesh = settings.pose_mesh;
    Ok(session)
}

/// Writes a recording of the rig in the file `rig`, in any format that holds a clip.
pub fn save(runner: &mut Runner, rig: &Path, clip: &Clip, output: &Path) -> Result<Written> {
    let target = target(runner, rig, output, &CaptureSettings::default())?;
    let file = runner.rig_for_clips(rig)?;
    write(runner, &file, clip, &target)
}

pub(crate) fn target(
    runner: &Runner,
    rig: &Path,
    output: &Path,
    settings: &CaptureSettings,
) -> Result<Target> {
    let target = ANIMATION.target(output, runner.settings.format, "live".as_ref())?;
    runner.guard(Some(rig), settings.neutral.as_deref()).claim(&target, rig)?;
    Ok(target)
}

pub(crate) fn write(
    runner: &mut Runner,
    file: &RigFile,
    clip: &Clip,
    target: &Target,
) -> Result<Written> {
    if clip.curves.is_empty() && clip.head.is_empty() {
        let problem = "nothing was recorded, as none of the sender's names drives the rig";
        return Err(
            Error::input(problem, "say which drives which with --map").in_file(&target.path)
        );
    }
    // The clip is mapped and mirrored already, and the Ctrl-C that ended it must not lose it.
    let mut writer = Runner { settings: runner.settings.clone(), ..Runner::default() };
    (writer.settings.name_map, writer.settings.mirror) = (None, false);
    let written = writer.play(file, clip, &target.path, target);
    runner.warnings.absorb(writer.warnings, None);
    written
}
