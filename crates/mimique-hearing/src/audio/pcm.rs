//! Uncompressed samples, which follow a header.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use mimique_core::{Error, Result};

use super::decode::cut_short;
use super::{Audio, BLOCK, Builder, Rate};

/// How a sample is stored. All but one are little-endian.
#[derive(Clone, Copy)]
pub enum Sample {
    U8,
    I16,
    I16BigEndian,
    I24,
    I32,
    F32,
    F64,
}

/// What a header says.
pub struct Layout {
    pub sample: Sample,
    pub rate: u32,
    pub channels: usize,
    /// The byte at which the samples start.
    pub start: u64,
    /// Their length in bytes, unless they run to the end of the file.
    pub length: Option<u64>,
}

impl Sample {
    fn size(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::I16 | Self::I16BigEndian => 2,
            Self::I24 => 3,
            Self::I32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    fn decode(self, bytes: &[u8]) -> Vec<f32> {
        fn each<const N: usize>(bytes: &[u8], value: impl Fn([u8; N]) -> f32) -> Vec<f32> {
            bytes.as_chunks().0.iter().map(|&sample| value(sample)).collect()
        }
        let wide = |bytes| i32::from_le_bytes(bytes) as f32 / 2_147_483_648.0;
        match self {
            Self::U8 => each(bytes, |[byte]| (f32::from(byte) - 128.0) / 128.0),
            Self::I16 => each(bytes, |[low, high]| wide([0, 0, low, high])),
            Self::I16BigEndian => each(bytes, |[high, low]| wide([0, 0, low, high])),
            Self::I24 => each(bytes, |[low, middle, high]| wide([0, low, middle, high])),
            Self::I32 => each(bytes, wide),
            Self::F32 => each(bytes, f32::from_le_bytes),
            Self::F64 => each(bytes, |bytes| f64::from_le_bytes(bytes) as f32),
        }
    }
}

pub(super) fn read(path: &Path, mut file: File, layout: Layout, kept: Rate) -> Result<Audio> {
    let failed = |cause| Error::io(path, &cause);
    let Layout { sample, rate, channels, start, length } = layout;
    let mut builder = Builder::new(rate, channels, kept)?;
    let frame = sample.size() * channels;
    let present = file.metadata().map_err(failed)?.len().saturating_sub(start);
    let [present, frames] = [present, length.unwrap_or(present)].map(|bytes| bytes / frame as u64);
    if present < frames {
        return Err(cut_short(present as f64 / f64::from(rate), frames as f64 / f64::from(rate)));
    }
    file.seek(SeekFrom::Start(start)).map_err(failed)?;
    let mut bytes = vec![0; BLOCK * frame];
    while builder.frames < frames {
        let bytes = &mut bytes[..(frames - builder.frames).min(BLOCK as u64) as usize * frame];
        file.read_exact(bytes).map_err(failed)?;
        builder.push(&sample.decode(bytes))?;
    }
    Ok(builder.finish())
}
