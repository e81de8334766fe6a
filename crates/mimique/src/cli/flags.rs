//! Flags that several subcommands share.

use std::path::PathBuf;

use crate::Rate;
use crate::jobs::{Format, FrameRange, Settings};
use crate::rig::{Axes, Units};
use clap::ValueEnum;

/// Which way a file's head stands and looks.
#[derive(Clone, Copy, ValueEnum)]
pub enum Up {
    /// Y up, facing +Z
    Y,
    /// Z up, facing -Y, as in Blender and 3ds Max
    Z,
    /// Y up, facing -Z
    YBack,
}

impl From<Up> for Axes {
    fn from(up: Up) -> Self {
        match up {
            Up::Y => Self::YUp,
            Up::Z => Self::ZUp,
            Up::YBack => Self::YUpFacingBack,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct RigReading {
    /// The units of files that state none: mm, cm, dm, in or m [default: guessed from the head's size]
    #[arg(long)]
    units: Option<Units>,
    /// The up axis of files that state none [default: guessed]
    #[arg(long, visible_alias = "axes", value_name = "AXIS", ignore_case = true)]
    up: Option<Up>,
    /// The rig's setup file [default: the one beside the rig, if any]
    #[arg(long, value_name = "FILE")]
    setup: Option<PathBuf>,
    /// The meshes to read from an Alembic or USD file: names or paths, with * and ? [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    object: Vec<String>,
}

impl RigReading {
    pub fn apply(self, settings: &mut Settings) {
        settings.units = self.units;
        settings.axes = self.up.map(Axes::from);
        settings.setup = self.setup;
        settings.objects = self.object;
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Stretch {
    /// The frames to read of a take, by their own numbers: 1001:1100, 1001: or :1100
    #[arg(long, value_name = "FIRST:LAST", allow_hyphen_values = true)]
    range: Option<FrameRange>,
}

impl Stretch {
    pub fn apply(self, settings: &mut Settings) {
        settings.range = self.range;
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Geometry {
    #[command(flatten)]
    rig: RigReading,
    /// The input's frame rate, whatever it says itself
    #[arg(long, value_name = "N")]
    input_fps: Option<Rate>,
}

impl Geometry {
    pub fn apply(self, settings: &mut Settings) {
        self.rig.apply(settings);
        settings.input_rate = self.input_fps;
    }
}

#[derive(clap::Args)]
pub struct Reading {
    #[command(flatten)]
    geometry: Geometry,
    #[command(flatten)]
    clips: Clips,
}

impl Reading {
    pub fn apply(self, settings: &mut Settings) {
        self.geometry.apply(settings);
        self.clips.apply(settings);
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Curves {
    /// The input's frame rate, whatever it says itself
    #[arg(long, value_name = "N")]
    input_fps: Option<Rate>,
    #[command(flatten)]
    clips: Clips,
}

impl Curves {
    pub fn apply(self, settings: &mut Settings) {
        settings.input_rate = self.input_fps;
        self.clips.apply(settings);
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
struct Clips {
    /// The animation to read from a glTF, FBX or USD file that has several
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// Whether a clip's weights run from 0 to 100 [default: told by their values]
    #[arg(long, value_name = "yes|no", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    percent: Option<bool>,
}

impl Clips {
    fn apply(self, settings: &mut Settings) {
        settings.animation = self.animation;
        settings.percent = self.percent;
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Writing")]
pub struct Output {
    /// The file to write, whose extension tells the format, or a folder ending in /
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The output's frame rate, such as 24, 29.97 or 30000/1001; also the input's if it has none
    /// [default: the input's, or 60]
    #[arg(long, value_name = "N")]
    fps: Option<Rate>,
    /// The format, where the name doesn't tell it: live-link (.csv), audio2face (.json), maya or
    /// unity (.anim), or for a folder any extension, such as csv, glb, fbx, pc2 or ply
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    #[command(flatten)]
    nesting: Nesting,
}

impl Output {
    /// Returns the output's path.
    pub fn apply(self, settings: &mut Settings) -> PathBuf {
        settings.rate = self.fps;
        settings.format = self.format;
        self.nesting.apply(settings);
        self.output
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Writing")]
pub struct Nesting {
    /// In an FBX, nest in-betweens under their control, which Blender refuses [default: plain shapes]
    #[arg(long)]
    inbetweens: bool,
}

impl Nesting {
    pub fn apply(self, settings: &mut Settings) {
        settings.export.inbetweens = self.inbetweens;
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Writing")]
pub struct Writing {
    #[command(flatten)]
    output: Output,
    /// In an FBX, leave out the meshes and materials
    #[arg(long)]
    animation_only: bool,
    /// In an .anim, Maya's blend shape node or the path of Unity's mesh [default: the rig's]
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
}

impl Writing {
    /// Returns the output's path.
    pub fn apply(self, settings: &mut Settings) -> PathBuf {
        settings.export.animation_only = self.animation_only;
        settings.export.node = self.node;
        self.output.apply(settings)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Playing a clip on a rig")]
pub struct Naming {
    /// A file that says which curve drives which control, overriding the built-in names
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Swap the clip's left and right
    #[arg(long)]
    mirror: bool,
}

impl Naming {
    pub fn apply(self, settings: &mut Settings) {
        settings.name_map = self.map;
        settings.mirror = self.mirror;
    }
}

#[derive(clap::Args)]
pub struct Files {
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    reading: Reading,
}

impl Files {
    /// Returns the output's path.
    pub fn apply(self, settings: &mut Settings) -> PathBuf {
        self.naming.apply(settings);
        self.reading.apply(settings);
        self.writing.apply(settings)
    }
}

/// Parses one pattern of a list, so that `a, b` works like `a,b`.
pub fn pattern(text: &str) -> Result<String, String> {
    let pattern = text.trim();
    if pattern.is_empty() { Err("a name is empty".into()) } else { Ok(pattern.into()) }
}
