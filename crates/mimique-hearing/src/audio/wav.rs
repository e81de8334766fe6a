//! The chunks of a WAV file.
//!
//! Symphonia has no RF64, trusts the file's outer length, which tools often get wrong, and doesn't
//! name an encoding that it lacks. It is left the compressed encodings that it has.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use mimique_core::{Error, Result};

use super::decode::{AGAIN, FORMATS};
use super::pcm::{Layout, Sample};

pub fn is_wav(head: &[u8]) -> bool {
    matches!(head.get(..4), Some(b"RIFF" | b"RF64" | b"BW64")) && head.get(8..12) == Some(b"WAVE")
}

/// A little-endian number, of which any missing bytes are zero.
fn number(bytes: &[u8], at: usize, size: usize) -> u64 {
    bytes.iter().skip(at).take(size).rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// `None` for ADPCM, A-law and µ-law.
pub fn layout(path: &Path, file: &mut File, head: &[u8]) -> Result<Option<Layout>> {
    let (mut at, mut format, mut long_length) = (12, None, None);
    loop {
        let mut chunk = Vec::with_capacity(48);
        let read =
            file.seek(SeekFrom::Start(at)).and_then(|_| file.take(48).read_to_end(&mut chunk));
        read.map_err(|cause| Error::io(path, &cause))?;
        let damaged = |problem| Error::input(problem, AGAIN).at(format!("byte {at}"));
        let (name, size) = (chunk.get(..8).map(|header| &header[..4]), number(&chunk, 4, 4));
        let body = chunk.get(8..chunk.len().min(8 + size as usize)).unwrap_or_default();
        match name {
            None => return Err(damaged("the file is cut short before its samples")),
            Some(b"ds64") => long_length = Some(number(body, 8, 8)),
            Some(b"fmt ") => format = Some(body.to_vec()),
            Some(b"data") => {
                let format =
                    format.ok_or_else(|| damaged("the samples come before their format"))?;
                // A program that writes to a pipe, or crashes, leaves a huge length or none.
                let length = match size {
                    0xffff_ffff => long_length.filter(|&length| length > 0),
                    0x7fff_0000..=0x8000_0000 | 0xffff_0000.. => None,
                    0 if number(head, 4, 4) <= at => None,
                    _ => Some(size),
                };
                let (rate, channels) =
                    (number(&format, 4, 4) as u32, number(&format, 2, 2) as usize);
                let layout = |sample| Layout { sample, rate, channels, start: at + 8, length };
                return Ok(sample(&format)?.map(layout));
            }
            Some(_) => {}
        }
        at += 8 + size.next_multiple_of(2);
    }
}

fn sample(format: &[u8]) -> Result<Option<Sample>> {
    let field = |at| number(format, at, 2);
    let tag = if field(0) == 0xfffe { field(24) } else { field(0) };
    // A sample's bits sit at the top of its share of a frame.
    let bytes = (field(12) / field(2).max(1)).max(field(14).div_ceil(8));
    let name = match (tag, bytes) {
        (1, 1) => return Ok(Some(Sample::U8)),
        (1, 2) => return Ok(Some(Sample::I16)),
        (1, 3) => return Ok(Some(Sample::I24)),
        (1, 4) => return Ok(Some(Sample::I32)),
        (3, 4) => return Ok(Some(Sample::F32)),
        (3, 8) => return Ok(Some(Sample::F64)),
        (2 | 6 | 7 | 0x11, _) => return Ok(None),
        (1 | 3, _) => format!("{}-bit PCM", 8 * bytes),
        (0x31, _) => "GSM".into(),
        (0x50 | 0x55, _) => "MPEG audio".into(),
        (0xff | 0x1610, _) => "AAC".into(),
        (0x160..=0x163, _) => "Windows Media Audio".into(),
        (0x165 | 0x166, _) => "XMA".into(),
        (0xffff, _) => "a private format, such as Wwise's Vorbis".into(),
        _ => format!("format {tag:#06x}"),
    };
    Err(Error::input(format!("the WAV file holds {name}, which Mimique doesn't read"), FORMATS))
}
