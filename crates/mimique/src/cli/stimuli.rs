//! `mimique stimuli`

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use crate::Result;
use crate::jobs::{LiveSettings, Runner, StimuliSettings};
use serde_json::json;

use crate::cli::console::{Console, count, without_nulls};
use crate::cli::flags::RigReading;
use crate::cli::render::mean_milliseconds;
use crate::cli::shard_flag::Sharding;

/// Draw the stimuli of a factorial design for an experiment, and show them
///
/// Each condition gets RGBA frames, maps of parts and depth, and a row of manifest.csv. Running
/// the command again resumes an interrupted set. docs/stimuli.md describes the design.
#[derive(clap::Args)]
#[command(after_help = "A design:
  [screen]
  pixels = [1920, 1080]
  width_cm = 53.1
  distance_cm = 57
  [factors]
  expression = [\"lip-smack\", \"fear-grin\", \"threat\"]
  head_yaw = [-30, 0, 30]
  [timing]
  still = true
  [match]
  luminance = true
  contrast = true

Examples:
  mimique stimuli faces.toml -o faces
  mimique stimuli faces.toml -o faces --live --remote")]
pub struct Args {
    /// The design, in TOML
    #[arg(value_name = "SPEC")]
    design: PathBuf,
    /// The folder of the set
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Only look for mistakes, and draw nothing
    #[arg(long, conflicts_with = "live")]
    check: bool,
    /// Remove the set that is in the folder, and draw it all anew
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    live: Live,
    #[command(flatten)]
    reading: RigReading,
    #[command(flatten)]
    sharding: Sharding,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Showing the set")]
#[group(id = "showing", requires = "live")]
struct Live {
    /// Play the set on the whole screen once it is drawn; Escape ends it
    #[arg(long, conflicts_with = "shard")]
    live: bool,
    /// Play only what UDP commands ask for
    #[arg(long, conflicts_with_all = ["repeats", "shuffle"])]
    remote: bool,
    /// Play every condition this many times [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    repeats: Option<u16>,
    /// Shuffle each round of conditions, by this seed
    #[arg(long, value_name = "SEED")]
    shuffle: Option<u64>,
    /// Where commands arrive; port 0 picks a free one [default: 127.0.0.1:9870]
    #[arg(long, value_name = "[IP:]PORT", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Where events go, besides the sender of the last command
    #[arg(long, value_name = "[IP:]PORT", value_parser = address)]
    send: Option<SocketAddr>,
    /// The log of frames, which must be new [default: log_0001.csv and so on, in the folder]
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// The monitor, from 1 [default: the main one]
    #[arg(long, value_name = "N")]
    monitor: Option<usize>,
    /// Preview in a window, on a monitor of any size and rate
    #[arg(long)]
    window: bool,
}

fn address(text: &str) -> std::result::Result<SocketAddr, &'static str> {
    match text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>() {
        Ok(port) => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => text.parse().map_err(|_| "give a port, or an address such as 127.0.0.1:9870"),
    }
}

impl Live {
    fn settings(self) -> LiveSettings {
        let mut settings = LiveSettings::default();
        (settings.remote, settings.shuffle) = (self.remote, self.shuffle);
        settings.repeats = self.repeats.map_or(settings.repeats, usize::from);
        (settings.listen, settings.send) = (self.listen.unwrap_or(settings.listen), self.send);
        (settings.log, settings.monitor, settings.windowed) = (self.log, self.monitor, self.window);
        settings
    }
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.reading.apply(&mut runner.settings);
        self.sharding.apply(&mut runner.settings);
        let mut settings = StimuliSettings::default();
        (settings.check, settings.replace) = (self.check, self.replace);
        let mut set = runner.stimuli(&self.design, &self.output, &settings)?;
        let [width, height] = set.size;
        if self.check && !console.json {
            console.warn(&runner.warnings);
            let conditions = count(set.conditions, "condition");
            return console.print(&format!("{conditions} of {width}×{height} pixels; no mistakes"));
        }
        let mut live = None;
        if self.live.live {
            let shown = runner.present(
                &self.design,
                &self.output,
                &self.live.settings(),
                |at, warnings| {
                    console.warn(warnings);
                    console.tell(&format!("listening on {at}"));
                },
            )?;
            live = Some(json!({
                "trials": shown.trials,
                "refreshes": shown.refreshes,
                "dropped": shown.dropped,
                "synchronized": shown.synchronized,
            }));
            set.written.files.push(shown.log);
        }
        let facts = json!({
            "conditions": set.conditions,
            "drawn": set.drawn,
            "adapter": set.adapter,
            "width": width,
            "height": height,
            "match_error": set.match_error,
            "frame_ms": mean_milliseconds(&set.draw_seconds),
            "live": live,
        });
        console.done_with(&self.design, &set.written, without_nulls(facts), &runner.warnings)
    }
}
