//! `mimique live`

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::cli::console::{Console, count, without_nulls};
use crate::cli::flags::{Naming, RigReading};
use crate::jobs::{Format, Runner};
use crate::live::{CaptureSettings, CaptureStatus, Captured, PacketCounts};
use crate::{Rate, Result};

/// Drive a rig from Live Link Face, VMC or a microphone
///
/// It opens the studio's Live workspace, or runs without a window where there is no display. Only
/// this machine can reach it unless --listen says otherwise, so a phone needs --listen 0.0.0.0.
/// Ctrl-C ends it, and writes the recording.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique live builtin:human --listen 0.0.0.0
  mimique live avatar.vrm --headless --listen 0.0.0.0:11111 --calibrate 2 --send 39539 -o take.json")]
pub struct Args {
    /// The rig
    rig: PathBuf,
    /// Where to listen, as PORT, HOST or HOST:PORT; may be repeated, and each takes both protocols
    /// [default: 127.0.0.1, on 11111 and 39539]
    #[arg(long, value_name = "ADDRESS")]
    listen: Vec<String>,
    /// Follow only the Live Link subject of this name [default: the first performer heard]
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// Move the mouth by the default microphone, in place of packets
    #[arg(long, conflicts_with_all = ["listen", "subject", "calibrate", "neutral"])]
    microphone: bool,
    /// Take the first seconds as the resting face, and don't record them
    #[arg(long, value_name = "SECONDS", conflicts_with = "neutral")]
    calibrate: Option<f64>,
    /// A clip of the resting face, such as the app's _neutral.csv
    #[arg(long, value_name = "CLIP")]
    neutral: Option<PathBuf>,
    /// The jitter filter's strength, up to 10. At 0 it is off, and at 3 small movements go too
    #[arg(long, value_name = "N", default_value_t = CaptureSettings::default().smoothing)]
    smoothing: f64,
    /// Keep the head still
    #[arg(long)]
    no_head: bool,
    /// Send the rig's pose on as VMC, to a PORT on this machine or to HOST:PORT; may be repeated
    #[arg(long, value_name = "ADDRESS")]
    send: Vec<String>,
    /// Open no window. So do --duration, --idle, --latency and --json
    #[arg(long, help_heading = "Without a window")]
    headless: bool,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", help_heading = "Without a window")]
    duration: Option<f64>,
    /// Stop once frames have come, and then none for this long
    #[arg(long, value_name = "SECONDS", help_heading = "Without a window")]
    idle: Option<f64>,
    /// Pose the mesh for every frame before sending it on, and say how long frames took
    #[arg(long, help_heading = "Without a window")]
    latency: bool,
    /// Record to this clip, or to this rig with the clip as its animation
    #[arg(short, long, value_name = "OUT", help_heading = "Writing")]
    output: Option<PathBuf>,
    /// The recording's frame rate [default: the sender's, or 60]
    #[arg(long, value_name = "N", help_heading = "Writing", requires = "output")]
    fps: Option<Rate>,
    /// The recording's format, where its name doesn't tell it, such as live-link for a .csv
    #[arg(long, value_name = "NAME", help_heading = "Writing", requires = "output")]
    format: Option<Format>,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    reading: RigReading,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.naming.apply(&mut runner.settings);
        self.reading.apply(&mut runner.settings);
        (runner.settings.rate, runner.settings.format) = (self.fps, self.format);
        let mut settings = CaptureSettings::default();
        (settings.listen, settings.send) = (self.listen, self.send);
        (settings.subject, settings.microphone) = (self.subject, self.microphone);
        (settings.calibrate, settings.neutral) = (self.calibrate, self.neutral);
        (settings.smoothing, settings.head) = (self.smoothing, !self.no_head);
        (settings.duration, settings.idle) = (self.duration, self.idle);
        settings.pose_mesh = self.latency;
        let (rig, output) = (&self.rig, self.output.as_deref());

        let is_scripted = console.json || self.latency || self.duration.or(self.idle).is_some();
        if !self.headless && !is_scripted && in_window(rig, output, &settings, runner, console)? {
            return Ok(());
        }
        let mut before = None;
        let Captured { status, written, .. } =
            runner.live(rig, output, &settings, |status, warnings| {
                announce(console, before.replace(status.performer.clone()), status);
                console.warn(warnings);
            })?;
        let facts = conclude(console, &status, self.latency);
        match written {
            Some(written) => console.done_with(rig, &written, facts, &runner.warnings),
            None if console.json => {
                console.print_json(json!({ "ok": true, "results": [facts] }), &runner.warnings)
            }
            None => Ok(()),
        }
    }
}

/// Runs the studio, and tells whether it opened.
#[cfg(feature = "studio")]
fn in_window(
    rig: &Path,
    output: Option<&Path>,
    capture: &CaptureSettings,
    runner: &Runner,
    console: &Console,
) -> Result<bool> {
    use mimique_jobs::session::{files, live};
    live::check(runner, rig, output, capture)?;
    // Without a rig the studio would open its macaque, and record that.
    if !matches!(files::kind(rig)?, files::Kind::Rig) {
        return Ok(false);
    }
    let start =
        mimique_studio::live::Start { settings: capture.clone(), output: output.map(Into::into) };
    let mut options = super::studio::options(vec![rig.into()], runner);
    options.live = Some(start);
    let opened = mimique_studio::run(options);
    let tell = |error: &crate::Error| {
        console.inform(&format!("running without a window, as {}", error.problem()));
    };
    Ok(opened.inspect_err(tell).is_ok())
}

#[cfg(not(feature = "studio"))]
fn in_window(
    _: &Path,
    _: Option<&Path>,
    _: &CaptureSettings,
    _: &Runner,
    _: &Console,
) -> Result<bool> {
    Ok(false)
}

/// Says where it listens, and whom it follows. `before` is whom it did, after the first call.
fn announce(console: &Console, before: Option<Option<String>>, status: &CaptureStatus) {
    if before.is_none() {
        for address in &status.listening {
            console.tell(&format!("listening on {address}"));
        }
        if status.listening.first().is_some_and(|address| address.ip().is_loopback()) {
            console.inform("only this machine can reach it; a phone needs --listen 0.0.0.0");
        }
    }
    if let Some(performer) = &status.performer
        && before.flatten().as_ref() != Some(performer)
    {
        console.inform(&format!("following {performer}; Ctrl-C ends it"));
    }
}

/// Says what arrived, and gives the same for a JSON summary.
fn conclude(console: &Console, status: &CaptureStatus, is_timed: bool) -> Value {
    let PacketCounts { packets, malformed, ignored, late, .. } = status.counts;
    let mut line = count(status.frames as usize, "frame");
    if !status.listening.is_empty() {
        line += &format!(" from {}", count(packets as usize, "packet"));
    }
    let losses =
        [(malformed, "malformed"), (ignored, "ignored"), (late, "late"), (status.unsent, "unsent")];
    for (number, kind) in losses.into_iter().filter(|loss| loss.0 > 0) {
        line += &format!(", {number} {kind}");
    }
    let latency = status.latency.filter(|_| is_timed).map(|both| both.map(|seconds| seconds * 1e3));
    if let Some([median, slow]) = latency {
        line += &format!("; a mesh {median:.2} ms after arrival, and 99% within {slow:.2} ms");
    }
    console.inform(&line);
    without_nulls(json!({
        "performer": status.performer,
        "received": status.frames,
        "packets": packets,
        "malformed": malformed,
        "ignored": ignored,
        "late": late,
        "unsent": status.unsent,
        "latency_ms": latency.map(|[median, slow]| json!({ "median": median, "p99": slow })),
    }))
}
