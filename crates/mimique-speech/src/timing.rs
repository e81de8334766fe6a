//! When each sound is heard, and how it is voiced.

use crate::Phone;

/// The phones and words of a line in time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timing {
    /// Phones and pauses, end to end from zero to the end of the line.
    pub phones: Vec<TimedPhone>,
    /// The words in order, without pauses. With a [`Script`](crate::Script), there is one for each
    /// of its words; without, there may be none.
    pub words: Vec<TimedWord>,
}

impl Timing {
    /// The end of the last phone or pause.
    pub fn duration(&self) -> f64 {
        self.phones.last().map_or(0.0, |phone| phone.end)
    }
}

/// A phone or a pause in time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimedPhone {
    /// The phone.
    pub phone: Phone,
    /// Whether a vowel is stressed, where the lexicon says.
    pub stressed: Option<bool>,
    /// Its onset.
    pub start: f64,
    /// Its end.
    pub end: f64,
}

impl TimedPhone {
    /// A phone of unknown stress.
    pub fn new(phone: Phone, start: f64, end: f64) -> Self {
        Self { phone, stressed: None, start, end }
    }
}

/// A word in time.
#[derive(Clone, Debug, PartialEq)]
pub struct TimedWord {
    /// Its spelling.
    pub text: String,
    /// Its onset.
    pub start: f64,
    /// Its end.
    pub end: f64,
}

/// The voice's loudness and pitch. Value `n` of each is centred on `n` × [`Prosody::STEP`].
///
/// Both are empty for a line without audio.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prosody {
    /// Decibels of RMS level relative to full scale, from −100.
    pub loudness: Vec<f32>,
    /// Hertz, or zero where the sound is unvoiced.
    pub pitch: Vec<f32>,
}

impl Prosody {
    /// Seconds between values.
    pub const STEP: f64 = 0.01;
}
