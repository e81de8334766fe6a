//! Transcripts, TextGrids and Rhubarb's files.

mod encodings;
mod rhubarb;
mod textgrid;

use mimique_speech::{Phone, TimedPhone, Timing};

/// Phones end to end, each with its length in milliseconds.
fn timing(phones: impl IntoIterator<Item = (Phone, u32)>) -> Timing {
    let mut now = 0;
    let timed = |(phone, length): (Phone, u32)| {
        now += length;
        TimedPhone::new(phone, f64::from(now - length) / 1e3, f64::from(now) / 1e3)
    };
    Timing { phones: phones.into_iter().map(timed).collect(), words: Vec::new() }
}
