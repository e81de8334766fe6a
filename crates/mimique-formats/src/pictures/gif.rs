//! Animated GIF, with one palette for the whole film so that its colours don't flicker.
//!
//! Frames are counted into a histogram as they are drawn, and wait in a temporary file until
//! the palette is known. Each frame then stores only the pixels that changed.

use std::io::{Read, Seek, Write};

use ::gif::{DisposalMethod, Encoder, EncodingError, Frame, Repeat};
use mimique_core::{Error, Result};
use rayon::prelude::*;

use super::film::{Film, Pixels, overlap};
use super::palette::{CLEAR, Histogram, Palette};
use super::still::{PngStyle, png_failure};
use crate::output::{write_file, write_folder};

/// How many frames are dithered at once.
const BATCH: usize = 16;

pub(super) fn write(film: &Film, draw: impl FnMut(usize) -> Result<Pixels>) -> Result<()> {
    let failed = |cause: std::io::Error| Error::io(&film.path, &cause);
    write_folder(film.folder(), |staging| {
        let mut spool = tempfile::tempfile_in(staging).map_err(failed)?;
        let (mut histogram, mut lengths) = (Histogram::new(), Vec::new());
        overlap(film.frames, draw, |batch| {
            batch.iter().try_for_each(|(_, pixels)| {
                histogram.add(pixels.srgb(), film.alpha);
                let packed = pack(pixels).map_err(|cause| png_failure(&film.path, cause))?;
                lengths.push(packed.len());
                spool.write_all(&packed).map_err(failed)
            })
        })?;
        spool.rewind().map_err(failed)?;
        let path = staging.join(film.path.file_name().unwrap_or_default());
        write_file(&path, |output| {
            let encoded = encode(film, &histogram.palette(), &mut spool, &lengths, output);
            encoded.map_err(|cause| match cause {
                EncodingError::Io(cause) => failed(cause),
                other => failed(std::io::Error::other(other)),
            })
        })
    })
}

fn pack(pixels: &Pixels) -> std::result::Result<Vec<u8>, png::EncodingError> {
    let (image, mut bytes) = (pixels.srgb(), Vec::new());
    let style = PngStyle { alpha: true, srgb: false, quick: true };
    let mut writer = style.encoder(&mut bytes, image.dimensions()).write_header()?;
    writer.write_image_data(image)?;
    writer.finish().map(|()| bytes)
}

fn encode(
    film: &Film,
    palette: &Palette,
    spool: &mut impl Read,
    lengths: &[usize],
    output: impl Write,
) -> std::result::Result<(), EncodingError> {
    let [width, height] = film.size.map(|side| side as u16);
    let mut encoder = Encoder::new(output, width, height, &palette.bytes())?;
    encoder.set_repeat(Repeat::Infinite)?;
    // Delays are hundredths of a second. Rounding the times, not the delays, keeps the total.
    let tick = |frame: usize| (film.rate.time(frame) * 100.0).round();
    let mut last: Option<Vec<u8>> = None;
    for (batch, lengths) in lengths.chunks(BATCH).enumerate() {
        let mut packed: Vec<_> = lengths.iter().map(|&length| vec![0; length]).collect();
        packed.iter_mut().try_for_each(|bytes| spool.read_exact(bytes))?;
        let dither = |bytes: &Vec<u8>| {
            let image = image::load_from_memory(bytes).map_err(std::io::Error::other)?;
            Ok(palette.dither(&image.into_rgba8(), film.alpha))
        };
        let mut indexed: Vec<_> = packed.par_iter().map(dither).collect::<std::io::Result<_>>()?;
        let frame = |at: usize| {
            let before = at.checked_sub(1).map(|before| &indexed[before]).or(last.as_ref());
            let mut buffer = indexed[at].clone();
            if let Some(before) = before.filter(|_| !film.alpha) {
                buffer.iter_mut().zip(before).filter(|p| p.0 == p.1).for_each(|p| *p.0 = CLEAR);
            }
            let number = batch * BATCH + at;
            let mut frame = Frame {
                delay: (tick(number + 1) - tick(number)) as u16,
                dispose: if film.alpha { DisposalMethod::Background } else { DisposalMethod::Keep },
                transparent: (film.alpha || number > 0).then_some(CLEAR),
                width,
                height,
                buffer: buffer.into(),
                ..Frame::default()
            };
            frame.make_lzw_pre_encoded();
            frame
        };
        let frames: Vec<_> = (0..indexed.len()).into_par_iter().map(frame).collect();
        frames.iter().try_for_each(|frame| encoder.write_lzw_pre_encoded_frame(frame))?;
        last = indexed.pop();
    }
    encoder.into_inner().map(drop)
}
