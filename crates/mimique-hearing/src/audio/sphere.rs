//! NIST SPHERE, the format of speech corpora, whose files are often named `.wav`.
//!
//! A header of text lines, each a name, a type and a value, precedes the samples.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use mimique_core::{Error, Result};

use super::decode::{AGAIN, FORMATS, cut_short};
use super::{Audio, BLOCK, Builder};

pub const MAGIC: &[u8] = b"NIST_1A\n";

pub fn read(path: &Path, mut file: File) -> Result<Audio> {
    let failed = |cause| Error::io(path, &cause);
    let mut bytes = Vec::new();
    (&mut file).take(1 << 16).read_to_end(&mut bytes).map_err(failed)?;
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let header = || text.lines().take_while(|line| line.trim() != "end_head");
    let field = |name: &str| {
        header()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.split_whitespace().nth(1))
    };
    let bad = |name: &str| Error::input(format!("the SPHERE header has no valid {name}"), AGAIN);
    let number =
        |name: &str| field(name).and_then(|value| value.parse().ok()).ok_or_else(|| bad(name));
    let size =
        header().nth(1).and_then(|line| line.trim().parse().ok()).ok_or_else(|| bad("size"))?;
    let (rate, frames): (u32, u32) = (number("sample_rate")?, number("sample_count")?);
    let channels = number("channel_count")? as usize;
    if !(1..=64).contains(&channels) {
        return Err(bad("channel_count"));
    }
    let (coding, width) = (field("sample_coding").unwrap_or("pcm"), number("sample_n_bytes")?);
    let sample = match (coding, width, field("sample_byte_format")) {
        ("pcm", 2, Some("01")) => i16::from_le_bytes,
        ("pcm", 2, Some("10")) => i16::from_be_bytes,
        _ => {
            let problem = format!("the SPHERE samples are {width}-byte {coding}, not 16-bit PCM");
            return Err(Error::input(problem, FORMATS));
        }
    };

    file.seek(SeekFrom::Start(size)).map_err(failed)?;
    let mut data = file.take(u64::from(frames) * 2 * channels as u64);
    let mut builder = Builder::new(rate, channels)?;
    while builder.frames < u64::from(frames) {
        bytes.clear();
        (&mut data).take((2 * channels * BLOCK) as u64).read_to_end(&mut bytes).map_err(failed)?;
        if bytes.is_empty() || !bytes.len().is_multiple_of(2 * channels) {
            return Err(cut_short(builder.seconds(), f64::from(frames) / f64::from(rate)));
        }
        let samples = bytes.as_chunks().0.iter().map(|&pair| f32::from(sample(pair)) / 32768.0);
        builder.push(&samples.collect::<Vec<_>>())?;
    }
    Ok(builder.finish())
}
