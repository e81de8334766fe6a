//! One camera's frames: an image, a numbered sequence of them, or a video.

use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageReader};
use mimique_camera::Grey;
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::Rate;

use super::video::Video;
use crate::folder::names::{file_name, parent, some_of};
use crate::numbered::{Name, fits, in_order, several};

const EXTENSIONS: [&str; 10] =
    ["png", "jpg", "jpeg", "tif", "tiff", "bmp", "pgm", "ppm", "pnm", "webp"];

enum Source {
    Images { first: Option<u64>, files: Vec<PathBuf> },
    Video(Video),
}

/// Frames that are read one at a time, fastest in rising order.
pub struct Footage {
    source: Source,
    size: [usize; 2],
}

impl Footage {
    /// Opens an image, a folder of numbered images, a `*` or `#` pattern, or a video.
    pub fn open(path: &Path, warnings: &mut Warnings) -> Result<Self> {
        let (first, files) = if path.is_dir() || is_pattern(path) {
            images(path, warnings).map_err(|error| error.in_file(path))?
        } else if reader(path)?.format().is_some_and(|format| format.reading_enabled()) {
            (None, vec![path.to_owned()])
        } else {
            let video = Video::open(path).map_err(|error| error.in_file(path))?;
            return Ok(Self { size: video.size, source: Source::Video(video) });
        };
        let size = reader(&files[0])?.into_dimensions().map_err(|e| unreadable(&files[0], &e))?;
        Ok(Self {
            source: Source::Images { first, files },
            size: [size.0 as usize, size.1 as usize],
        })
    }

    /// The number of frames, which is at least one.
    pub fn frame_count(&self) -> usize {
        match &self.source {
            Source::Images { files, .. } => files.len(),
            Source::Video(video) => video.frame_count,
        }
    }

    /// The width and height of every frame.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// A video's rate.
    pub fn rate(&self) -> Option<Rate> {
        match &self.source {
            Source::Images { .. } => None,
            Source::Video(video) => video.rate,
        }
    }

    /// The number in the name of a sequence's first file.
    pub fn first_number(&self) -> Option<u64> {
        match self.source {
            Source::Images { first, .. } => first,
            Source::Video(_) => None,
        }
    }

    /// Frame `index`, counted from zero.
    pub fn read(&mut self, index: usize) -> Result<Grey> {
        let (count, [width, height]) = (self.frame_count(), self.size);
        if index >= count {
            let problem = format!("the footage has {count} frames, so there is no frame {index}");
            return Err(Error::input(problem, "give the footage that the clouds were made from"));
        }
        let file = match &mut self.source {
            Source::Images { files, .. } => &files[index],
            Source::Video(video) => return video.read(index),
        };
        let grey = grey(reader(file)?.decode().map_err(|cause| unreadable(file, &cause))?);
        if [grey.width, grey.height] != self.size {
            let problem = format!(
                "it is {}×{}, but the first frame is {width}×{height}",
                grey.width, grey.height
            );
            return Err(Error::input(problem, "export every frame at one size").in_file(file));
        }
        Ok(grey)
    }
}

fn is_pattern(path: &Path) -> bool {
    !path.exists() && file_name(path).contains(['*', '#'])
}

fn reader(file: &Path) -> Result<ImageReader<std::io::BufReader<std::fs::File>>> {
    let reader = ImageReader::open(file).and_then(ImageReader::with_guessed_format);
    reader.map_err(|cause| Error::io(file, &cause))
}

fn unreadable(file: &Path, cause: &image::ImageError) -> Error {
    Error::input(format!("the image can't be read ({cause})"), "export or copy it again")
        .in_file(file)
}

fn grey(image: DynamicImage) -> Grey {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let levels = match image.color().bytes_per_pixel() == image.color().channel_count() {
        true => image.into_luma8().iter().map(|&level| f32::from(level) / 255.0).collect(),
        false => image.into_luma16().iter().map(|&level| f32::from(level) / 65535.0).collect(),
    };
    Grey { width, height, levels }
}

/// The first frame's number, and the files of a folder or a pattern in order.
fn images(path: &Path, warnings: &mut Warnings) -> Result<(Option<u64>, Vec<PathBuf>)> {
    let (folder, pattern) =
        if path.is_dir() { (path, "*".into()) } else { (parent(path), file_name(path)) };
    let failed = |cause: std::io::Error| Error::io(folder, &cause);
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(failed)? {
        let file = entry.map_err(failed)?.path();
        let (name, extension) = (file_name(&file), file.extension().unwrap_or_default());
        let is_image = EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        if is_image && !name.starts_with('.') && fits(&pattern, &name) {
            files.push(file);
        }
    }
    files.sort();
    if files.len() == 1 {
        return Ok((None, files));
    }
    let (names, unnumbered): (Vec<_>, Vec<_>) =
        files.into_iter().map(Name::of).partition(|name| !name.numbers.is_empty());
    if names.is_empty() {
        let advice = "check the path, and give PNG, JPEG, TIFF, BMP, PGM or WebP files named \
                      like left_0001.png";
        return Err(Error::input("there are no numbered images here", advice));
    }
    if let Some(stranger) = names.iter().find(|name| name.texts != names[0].texts) {
        return Err(several(&names[0], stranger));
    }
    if !unnumbered.is_empty() {
        let listed = some_of(unnumbered.iter().map(|name| file_name(&name.path)));
        let message = format!("{listed}: left out, for want of a frame number");
        warnings.push_for(path, WarningKind::Dropped, message);
    }
    in_order(names)
}
