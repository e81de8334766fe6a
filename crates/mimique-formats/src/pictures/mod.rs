//! Stills and films: PNG, OpenEXR, GIF, APNG and MP4, and pictures of surrounding light.

pub(crate) mod ffmpeg;
mod film;
mod gif;
mod mp4;
mod palette;
mod still;

pub use film::{Film, FilmFormat, Pixels, Sound, overlap};
pub use still::{PngStyle, read_light, read_png, write_exr, write_grey, write_png};

/// A threshold between 0 and 1 for dithering the pixel at `x`, `y`: an 8×8 Bayer pattern.
///
/// Unlike error diffusion it stays put from frame to frame, so still parts don't shimmer.
pub fn dither_threshold(x: u32, y: u32) -> f32 {
    let rank = (0..3).fold(0, |rank, bit| rank << 2 | ((x ^ y) >> bit & 1) << 1 | y >> bit & 1);
    (rank as f32 + 0.5) / 64.0
}
