//! Where pictures go, and which moments they show.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};
use mimique_formats::pictures::{Film, FilmFormat};
use mimique_rig::Rate;

use super::{Moment, RenderSettings};
use crate::format::has_extension;
use crate::target::is_folder;

const FORMATS: [(&str, FilmFormat); 5] = [
    ("png", FilmFormat::Png),
    ("exr", FilmFormat::Exr),
    ("gif", FilmFormat::Gif),
    ("apng", FilmFormat::Apng),
    ("mp4", FilmFormat::Mp4),
];

/// What an output's name asks for.
pub(super) struct Destination {
    pub path: PathBuf,
    pub format: FilmFormat,
    /// Whether each frame is a numbered file.
    pub is_numbered: bool,
}

impl Destination {
    /// In a folder, a sheet is named after `stem`.
    pub fn new(output: &Path, stem: &OsStr, settings: &RenderSettings) -> Result<Self> {
        let refuse = |problem, advice| Error::usage(problem, advice).in_file(output);
        let path = match (is_folder(output), if settings.exr_frames { "exr" } else { "png" }) {
            (true, kind) if settings.sheet => crate::target::file_in(output, stem, kind),
            (true, kind) => output.join(format!("frame_####.{kind}")),
            (false, _) => output.into(),
        };
        let format =
            FORMATS.iter().find(|format| has_extension(&path, format.0)).ok_or_else(|| {
                let advice = "end it in one of .png .exr .gif .apng .mp4, or in / for a folder";
                refuse("the name doesn't tell a format that can hold pictures", advice)
            })?;
        let is_file_each = matches!(format.1, FilmFormat::Png | FilmFormat::Exr);
        if settings.sheet && !is_file_each {
            return Err(refuse("a sheet is one picture", "write a .png or an .exr"));
        }
        if settings.exr_frames && format.1 != FilmFormat::Exr {
            return Err(refuse("the extension doesn't suit --format exr", "drop --format"));
        }
        if settings.audio.is_some() && format.1 != FilmFormat::Mp4 {
            return Err(refuse("only an MP4 has sound", "write an .mp4, or drop --audio"));
        }
        let has_slot = path.file_stem().is_some_and(|stem| stem.to_string_lossy().contains('#'));
        Ok(Self {
            is_numbered: is_file_each && has_slot && !settings.sheet,
            format: format.1,
            path,
        })
    }

    pub fn holds_many(&self) -> bool {
        self.is_numbered || !matches!(self.format, FilmFormat::Png | FilmFormat::Exr)
    }
}

/// The moments that are drawn.
#[derive(Clone, Copy)]
pub(super) struct Timeline {
    pub rate: Rate,
    /// The time of the first, in seconds.
    pub start: f64,
    pub frames: usize,
}

impl Timeline {
    /// The frames of a clip of this `duration`, at the rate that was `asked` or else its `own`.
    pub fn new(
        duration: f64,
        [asked, own]: [Option<Rate>; 2],
        format: FilmFormat,
        settings: &RenderSettings,
    ) -> Result<Self> {
        let mut rate = asked.or(own).unwrap_or(Rate::DEFAULT);
        let start = match settings.moment {
            Some(Moment::Time(time)) => time,
            Some(Moment::Frame(frame)) => rate.time(frame),
            None => settings.start,
        };
        if start > duration + 0.02 / rate.fps() && settings.end.is_none() {
            let last = rate.frame_count(duration) - 1;
            return Err(match duration > 0.0 {
                true => Error::input(
                    format!("it ends at {duration:.3} s, in frame {last}, before {start:.3} s"),
                    "choose an earlier moment",
                ),
                false => Error::usage("nothing moves, so there is no later moment", "name a clip"),
            });
        }
        if format == FilmFormat::Gif && asked.is_none() && rate.fps() > Film::GIF_FPS.into() {
            rate = Rate::new(Film::GIF_FPS, 1).unwrap_or(rate);
        }
        let end = if settings.moment.is_some() { start } else { settings.end.unwrap_or(duration) };
        Ok(Self { rate, start, frames: rate.checked_frame_count(end - start)? })
    }

    pub fn time(&self, frame: usize) -> f64 {
        self.start + self.rate.time(frame)
    }

    /// The number in the whole clip of its `frame`.
    pub fn number(&self, frame: usize) -> usize {
        (self.start * self.rate.fps()).round() as usize + frame
    }

    /// At most `count` of its frames, evenly spaced from first to last.
    pub fn spread(&self, count: usize) -> impl Iterator<Item = usize> + use<> {
        let (shown, last) = (self.frames.min(count), self.frames - 1);
        (0..shown).map(move |at| at * last / (shown - 1).max(1))
    }
}
