//! NIST SPHERE, the format of speech corpora, whose files are often named `.wav`.
//!
//! Each line of its header is a name, a type and a value.

use mimique_core::{Error, Result};

use super::decode::{AGAIN, FORMATS};
use super::pcm::{Layout, Sample};

pub const MAGIC: &[u8] = b"NIST_1A\n";

pub fn layout(head: &[u8]) -> Result<Layout> {
    let text = String::from_utf8_lossy(head);
    let header = || text.lines().take_while(|line| line.trim() != "end_head");
    let field = |name: &str| {
        header()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.split_whitespace().nth(1))
    };
    let number = |name: &str, value: Option<&str>| {
        let number = value.and_then(|value| value.trim().parse::<u32>().ok());
        number.ok_or_else(|| Error::input(format!("the SPHERE header has no valid {name}"), AGAIN))
    };
    let [rate, frames, channels, width] =
        ["sample_rate", "sample_count", "channel_count", "sample_n_bytes"]
            .map(|name| number(name, field(name)));
    let (coding, channels) = (field("sample_coding").unwrap_or("pcm"), channels?);
    let sample = match (coding, width?, field("sample_byte_format")) {
        ("pcm", 2, Some("01")) => Sample::I16,
        ("pcm", 2, Some("10")) => Sample::I16BigEndian,
        (_, width, _) => {
            let problem = format!("the SPHERE samples are {width}-byte {coding}, not 16-bit PCM");
            return Err(Error::input(problem, FORMATS));
        }
    };
    Ok(Layout {
        sample,
        rate: rate?,
        channels: channels as usize,
        start: number("size", header().nth(1))?.into(),
        length: Some((u64::from(frames?) * 2).saturating_mul(channels.into())),
    })
}
