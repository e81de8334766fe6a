//! Films, encoded on other threads while their next frames are drawn.

use std::path::{Path, PathBuf};
use std::sync::mpsc::sync_channel;

use image::{Rgba32FImage, RgbaImage};
use mimique_core::{Error, Result};
use mimique_rig::Rate;
use rayon::prelude::*;

use super::still::{PngStyle, png_failure, write_exr, write_png};
use super::{gif, mp4};
use crate::output::{write_file, write_folder};

/// The most frames that wait to be encoded, and the most that are encoded at once.
const BATCH: usize = 8;

/// How frames are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilmFormat {
    /// A PNG for each frame.
    Png,
    /// An OpenEXR file for each frame.
    Exr,
    /// One animated GIF.
    Gif,
    /// One animated PNG.
    Apng,
    /// One H.264 film, encoded by `ffmpeg`.
    Mp4,
}

/// One frame.
#[derive(Clone, Debug)]
pub enum Pixels {
    /// sRGB with straight alpha, for every format but OpenEXR.
    Srgb(RgbaImage),
    /// Linear light with its alpha multiplied in, for OpenEXR.
    Linear(Rgba32FImage),
}

impl Pixels {
    pub(super) fn srgb(&self) -> &RgbaImage {
        match self {
            Self::Srgb(image) => image,
            Self::Linear(_) => panic!("only OpenEXR holds linear light"),
        }
    }
}

/// A film's sound.
#[derive(Clone, Debug, PartialEq)]
pub struct Sound {
    /// Any file that `ffmpeg` reads.
    pub path: PathBuf,
    /// The time in it, in seconds, at which the film starts.
    pub start: f64,
}

/// What is known of a film, or of a still, before its frames are drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Film {
    /// The file. In the name of numbered frames, a run of `#` stands for the number.
    pub path: PathBuf,
    /// Whether each frame is a file, numbered from this.
    pub first_number: Option<usize>,
    /// Its format.
    pub format: FilmFormat,
    /// Pixels across and down.
    pub size: [u32; 2],
    /// How many frames it has: at least one.
    pub frames: usize,
    /// How fast they pass.
    pub rate: Rate,
    /// Whether the frames' alpha is kept.
    pub alpha: bool,
    /// The sound of an MP4.
    pub sound: Option<Sound>,
}

/// Calls `make` for each number below `count` on this thread, and meanwhile `consume` on another.
///
/// `consume` gets the results in order, as many at a time as have gathered. The first failure of
/// either stops both.
pub fn overlap<T: Send>(
    count: usize,
    mut make: impl FnMut(usize) -> Result<T>,
    mut consume: impl FnMut(Vec<(usize, T)>) -> Result<()> + Send,
) -> Result<()> {
    let (sender, receiver) = sync_channel(rayon::current_num_threads().min(BATCH));
    std::thread::scope(|scope| {
        let consumer = scope.spawn(move || {
            while let Ok(first) = receiver.recv() {
                consume([first].into_iter().chain(receiver.try_iter()).take(BATCH).collect())?;
            }
            Ok(())
        });
        let mut made = Ok(());
        for index in 0..count {
            match make(index) {
                Ok(item) => {
                    if sender.send((index, item)).is_ok() {
                        continue;
                    }
                }
                Err(error) => made = Err(error),
            }
            break;
        }
        drop(sender);
        let consumed = consumer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        made.and(consumed)
    })
}

impl Film {
    /// The most frames a second in a GIF: players slow down anything faster.
    pub const GIF_FPS: u32 = 50;

    /// Fails if the film could never be written, without drawing or writing anything.
    pub fn check(&self) -> Result<()> {
        let refuse =
            |problem: String, advice: &str| Err(Error::usage(problem, advice).in_file(&self.path));
        let [width, height] = self.size;
        match self.format {
            FilmFormat::Png | FilmFormat::Exr if self.frames > 1 && self.first_number.is_none() => {
                refuse(
                    format!("one picture can't hold {} frames", self.frames),
                    "choose a moment with --time or --frame, give a folder ending in /, or write \
                     a .gif, .apng or .mp4",
                )
            }
            FilmFormat::Gif if self.frames > 1 && self.rate.fps() > f64::from(Self::GIF_FPS) => {
                let problem = format!("a GIF can't play {} frames a second", self.rate);
                refuse(problem, "use --fps 50 or less, or write an .apng or .mp4")
            }
            FilmFormat::Gif if width.max(height) > u16::MAX.into() => {
                refuse(format!("a GIF can't hold {width}×{height} pixels"), "use a smaller --size")
            }
            FilmFormat::Mp4 if width % 2 + height % 2 > 0 => refuse(
                format!("players can't show an MP4 of {width}×{height} pixels"),
                "give --size an even width and height",
            ),
            FilmFormat::Mp4 if self.alpha => refuse(
                "an MP4 can't be transparent".into(),
                "give --background a colour, or write an .apng or a folder of frames",
            ),
            FilmFormat::Mp4 => mp4::check(self),
            _ => Ok(()),
        }
    }

    /// The file that holds `frame`, counted from zero.
    pub fn file_of(&self, frame: usize) -> PathBuf {
        let Some(first) = self.first_number else { return self.path.clone() };
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let (before, after) = name.rsplit_once('#').unwrap_or(("", &name));
        let stem = before.trim_end_matches('#');
        // Every number gets as many digits as the last, so that the names sort.
        let last = (first + self.frames - 1).to_string();
        let digits = (before.len() - stem.len() + 1).max(last.len());
        self.path.with_file_name(format!("{stem}{:0digits$}{after}", first + frame))
    }

    /// Calls `draw` for each frame in turn, and writes them all or nothing.
    ///
    /// # Panics
    /// If a frame's kind of [`Pixels`] doesn't suit the format.
    pub fn write(&self, draw: impl FnMut(usize) -> Result<Pixels>) -> Result<()> {
        match self.format {
            FilmFormat::Png | FilmFormat::Exr => self.write_frames(draw),
            FilmFormat::Gif => gif::write(self, draw),
            FilmFormat::Apng => self.write_apng(draw),
            FilmFormat::Mp4 => mp4::write(self, draw),
        }
    }

    /// The folder that gets its files.
    pub(super) fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    fn write_frames(&self, draw: impl FnMut(usize) -> Result<Pixels>) -> Result<()> {
        let style = PngStyle { alpha: self.alpha, srgb: true, quick: self.frames > 1 };
        write_folder(self.folder(), |staging| {
            let save = |(frame, pixels): (usize, Pixels)| {
                let path = staging.join(self.file_of(frame).file_name().unwrap_or_default());
                match pixels {
                    Pixels::Srgb(image) => write_png(&path, &image, style),
                    Pixels::Linear(image) => write_exr(&path, &image),
                }
            };
            overlap(self.frames, draw, |batch| batch.into_par_iter().try_for_each(save))
        })
    }

    fn write_apng(&self, draw: impl FnMut(usize) -> Result<Pixels>) -> Result<()> {
        let style = PngStyle { alpha: self.alpha, srgb: true, quick: false };
        let failed = |cause| png_failure(&self.path, cause);
        // A delay is a ratio of 16-bit numbers, which a few rates only come near.
        let (frames, seconds) = self.rate.ratio();
        let shrink = frames.max(seconds).div_ceil(u16::MAX.into());
        let seconds = (seconds / shrink).max(1);
        let frames = (f64::from(seconds) * self.rate.fps()).round().max(1.0);
        write_file(&self.path, |output| {
            let mut encoder = style.encoder(output, self.size.into());
            encoder.set_animated(self.frames as u32, 0).map_err(failed)?;
            encoder.set_frame_delay(seconds as u16, frames as u16).map_err(failed)?;
            let mut writer = encoder.write_header().map_err(failed)?;
            overlap(self.frames, draw, |batch| {
                let put =
                    |frame: &(_, Pixels)| writer.write_image_data(&style.samples(frame.1.srgb()));
                batch.iter().try_for_each(put).map_err(failed)
            })?;
            writer.finish().map_err(failed)
        })
    }
}
