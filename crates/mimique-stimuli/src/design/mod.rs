//! The design file: what is shown, on which screen, and for how long.

mod factors;
mod levels;
mod read;

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};
use mimique_formats::references;
use mimique_formats::text::read_text;

use crate::{Photodiode, Screen};
pub use factors::{Condition, Factors};
pub use levels::{Expression, Fur, Identity, Lamp, Level, Light};

/// A checked design. Its paths are as typed: see [`Design::locate`].
#[derive(Clone, Debug)]
pub struct Design {
    /// Its own file.
    pub path: PathBuf,
    /// The head of every identity that names no other.
    pub rig: PathBuf,
    /// Clips to learn expressions from, each called `EXPRESSION` or `EXPRESSION/PERFORMER`.
    pub examples: Vec<Level<PathBuf>>,
    /// Whether the examples' own head motion is kept.
    pub head_motion: bool,
    /// Whether a gaze of zero meets the viewer's eye. Otherwise it is straight ahead of the head.
    pub gaze_from_viewer: bool,
    /// The part of the head whose size is given in degrees.
    pub size_of: Span,
    /// The screen.
    pub screen: Screen,
    /// The files that are written.
    pub picture: Picture,
    /// How long things last.
    pub timing: Timing,
    /// What varies.
    pub factors: Factors,
    /// What is kept equal.
    pub matching: Matching,
    /// The patch for a photodiode.
    pub photodiode: Option<Photodiode>,
    /// The gamma table's file.
    table: Option<PathBuf>,
    /// All that it says about pixels, without comments or layout.
    essence: String,
}

/// A length of a head at rest, from the front and without its fur.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// From the crown to the chin.
    Height,
    /// From ear to ear.
    Width,
    /// From pupil to pupil.
    Eyes,
}

impl Span {
    /// The side of a picture in such spans, which leaves room for fur, turns and yawns.
    fn room(self) -> f64 {
        match self {
            Self::Height => 1.9,
            Self::Width => 2.2,
            Self::Eyes => 7.0,
        }
    }
}

/// The frames' size and content.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// Pixels across and down.
    pub pixels: [u32; 2],
    /// The background's share of the way from the screen's black to its white.
    pub background: f32,
    /// Whether the background is left for the presenter to fill.
    pub transparent: bool,
    /// Whether colour is removed.
    pub grey: bool,
    /// Samples across each pixel.
    pub supersampling: u32,
    /// Whether maps of the parts are written.
    pub labels: bool,
    /// Whether maps of the depth are written.
    pub depth: bool,
}

/// Which moment of an expression a still shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Still {
    /// The one that is farthest from rest.
    Peak,
    /// This second of it.
    At(f64),
}

/// Durations, in refreshes of the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    /// The moment that is shown, if the stimuli don't move.
    pub still: Option<Still>,
    /// The length of every trial. Otherwise each lasts as long as its expression.
    pub refreshes: Option<u64>,
    /// How long each frame of a film stays.
    pub hold: u64,
    /// The blank between trials that follow each other by themselves.
    pub gap: u64,
}

/// What a measure of the face is brought to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Target {
    /// Nothing.
    #[default]
    Free,
    /// Its mean over a sample of the conditions.
    Usual,
    /// This.
    Value(f64),
}

/// What is equal in every condition.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matching {
    /// The face's mean luminance.
    pub luminance: Target,
    /// Its standard deviation over its mean.
    pub contrast: Target,
    /// Whether each film is adjusted as a whole, in place of each frame by itself.
    pub whole_films: bool,
    /// Names or patterns of the parts that count as the face. With none, all do.
    pub parts: Vec<Level<()>>,
}

impl Design {
    /// Reads the design at `path`, and its gamma table.
    pub fn read(path: &Path) -> Result<Self> {
        read::design(&read_text(path)?, path).map_err(|error| error.in_file(path))
    }

    /// Where a file that the design names is.
    pub fn locate(&self, typed: &Path) -> PathBuf {
        locate(&self.path, typed)
    }

    /// Every file or `builtin:` head that it names, in a fixed order.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let rigs = self.factors.identity.iter().map(|level| self.rig_of(&level.value));
        let clips = self.examples.iter().map(|example| self.locate(&example.value));
        let lights = self.factors.light.iter().filter_map(|level| level.value.environment.as_ref());
        rigs.chain(clips).chain(lights.chain(&self.table).map(|file| self.locate(file))).collect()
    }

    /// The head of `identity`.
    pub fn rig_of(&self, identity: &Identity) -> PathBuf {
        self.locate(identity.rig.as_ref().unwrap_or(&self.rig))
    }

    /// A text that changes only if the design's pixels might.
    pub fn essence(&self) -> &str {
        &self.essence
    }

    /// The frames a second of its films.
    pub fn fps(&self) -> f64 {
        self.screen.refresh_hz / self.timing.hold as f64
    }

    /// How many refreshes a trial of this many `frames` lasts.
    pub fn refreshes(&self, frames: usize) -> u64 {
        self.timing.refreshes.unwrap_or(frames as u64 * self.timing.hold)
    }

    /// `error` as a mistake in the design at `level`, unless it blames another file.
    pub fn blame<T>(&self, level: &Level<T>, error: Error) -> Error {
        if error.file().is_some() || error.kind() == mimique_core::ErrorKind::Cancelled {
            return error;
        }
        let blamed = Error::input(error.problem(), error.advice());
        level.place.iter().fold(blamed, Error::at).in_file(&self.path)
    }
}

/// Refuses a path that leads out of the design's folder, and names its `place`.
fn confine(design: &Path, typed: &Path, place: Option<String>) -> Result<()> {
    let followed = references::follow(design, &typed.to_string_lossy());
    followed.map(drop).map_err(|error| place.into_iter().fold(error, Error::at))
}

fn locate(design: &Path, typed: &Path) -> PathBuf {
    match typed.to_string_lossy().starts_with("builtin:") {
        true => typed.into(),
        false => design
            .parent()
            .unwrap_or(Path::new(""))
            .join(typed.to_string_lossy().replace('\\', "/")),
    }
}
