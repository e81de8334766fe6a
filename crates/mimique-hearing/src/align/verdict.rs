//! How well a transcript matches its audio.

use std::fmt;

use mimique_speech::{Timing, Word};

use super::Piece;
use super::graph::{Kind, length};

/// The mean score of a phone at which a transcript is as likely wrong as right. Right ones score
/// about 0 in clean speech and −1 in noise, and wrong ones about −4.
const EVEN_FIT: f64 = -2.8;

/// A transcript's words and phones in time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alignment {
    /// It has every word of the transcript. One that wasn't heard has no length and no phones.
    pub timing: Timing,
    /// How well the transcript fits the audio, from 0 to 1.
    pub confidence: f64,
    /// The largest disagreement between them, if there is one.
    pub mismatch: Option<Mismatch>,
}

impl Alignment {
    /// A line with less confidence than this is worth a listen.
    pub const DOUBTFUL: f64 = 0.5;
}

/// A way in which a transcript and its audio disagree.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Mismatch {
    /// The audio says something else, so the timing shouldn't be used.
    Different,
    /// The audio holds no speech, so the timing is all pause.
    Silent,
    /// Some words weren't heard. The rest are timed.
    Unspoken {
        /// The longest run of them.
        words: Vec<String>,
        /// Where they were expected, in seconds.
        time: f64,
    },
    /// The transcript lacks some of the speech, whose phones were recognised instead.
    Unwritten {
        /// The start of the longest such stretch, in seconds.
        start: f64,
        /// Its end.
        end: f64,
    },
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Different => formatter.write_str("the transcript doesn't match the audio"),
            Self::Silent => {
                formatter.write_str("there is a transcript, but no speech in the audio")
            }
            Self::Unspoken { words, time } => {
                let shown = words[..words.len().min(8)].join(" ");
                let more = if words.len() > 8 { "…" } else { "" };
                write!(formatter, "\"{shown}{more}\" isn't heard at {time:.2} s")
            }
            Self::Unwritten { start, end } => {
                write!(formatter, "the transcript lacks the speech from {start:.2} to {end:.2} s")
            }
        }
    }
}

pub fn judge(words: &[Word], pieces: &[Piece], timing: Timing) -> Alignment {
    let (mut fit, mut phones, mut written, mut unwritten) = (0.0, 0.0, 0.0, 0.0);
    let (mut heard, mut stretch) = (vec![false; words.len()], (0.0, 0.0));
    for (index, piece) in pieces.iter().enumerate() {
        let end = pieces.get(index + 1).map_or(timing.duration(), |next| next.start);
        match piece.kind {
            Kind::Phone(word, _) => {
                heard[word] = true;
                fit += f64::from(piece.fit);
                phones += 1.0;
                written += end - piece.start;
            }
            Kind::Unknown(word) => heard[word] = true,
            Kind::Unwritten => {
                unwritten += end - piece.start;
                if end - piece.start > stretch.1 - stretch.0 {
                    stretch = (piece.start, end);
                }
            }
            Kind::Pause | Kind::Junction => {}
        }
    }
    let lengths = |wanted: bool| -> usize {
        words.iter().zip(&heard).filter(|pair| *pair.1 == wanted).map(|pair| length(pair.0)).sum()
    };
    let of_text = lengths(true) as f64 / (lengths(true) + lengths(false)).max(1) as f64;
    let of_audio = written / (written + unwritten).max(1e-9);
    // A few phones say little, so they are joined by some of middling fit.
    let fit = (fit - 2.0 * 3.0) / (phones + 3.0);
    let quality = 1.0 / (1.0 + ((EVEN_FIT - fit) * 2.0).exp());
    let confidence = quality * of_text * of_audio;

    let indices: Vec<_> = (0..words.len()).collect();
    let unspoken = indices.split(|&word| heard[word]).rev().max_by_key(|run| run.len());
    // An odd voice fits badly too, but its words still cover the speech.
    let least_fit = match of_text.min(of_audio) {
        ..0.6 => -1.2,
        ..0.85 => -2.0,
        _ => -4.0,
    };
    let mismatch = if fit < least_fit || of_text.max(of_audio) < 0.7 {
        Some(Mismatch::Different)
    } else if let Some(run @ [first, ..]) = unspoken.filter(|_| of_text <= of_audio) {
        let words = run.iter().map(|&word| words[word].text.clone()).collect();
        Some(Mismatch::Unspoken { words, time: timing.words[*first].start })
    } else {
        (unwritten > 0.0).then_some(Mismatch::Unwritten { start: stretch.0, end: stretch.1 })
    };
    Alignment { timing, confidence, mismatch }
}
