//! What a performance is made from.

use mimique_core::{Error, Result};
use mimique_rig::{Clip, Rate};
use mimique_speech::{Prosody, Script, Timing};

/// One line of dialogue.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Line<'a> {
    /// Its name. Lines with the same words but other names are acted differently.
    pub id: &'a str,
    /// Another seed gives other acting and the same mouth.
    pub seed: u64,
    /// When each phone and word is heard.
    pub timing: &'a Timing,
    /// Its sentences and tags.
    pub script: Option<&'a Script>,
    /// The voice's loudness and pitch.
    pub prosody: Option<&'a Prosody>,
    /// Such as `angry` or `angry.stern`.
    pub emotion: &'a str,
    /// How strongly the emotion shows, from 0 to 2.
    pub intensity: f64,
    /// An earlier performance, whose artist-owned curves are kept.
    pub previous: Option<&'a Clip>,
}

impl<'a> Line<'a> {
    /// A neutral line with seed 0.
    pub fn new(id: &'a str, timing: &'a Timing) -> Self {
        let (script, prosody, previous) = (None, None, None);
        Self { id, seed: 0, timing, script, prosody, emotion: "neutral", intensity: 1.0, previous }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        within("the intensity", self.intensity, 0.0, 2.0)?;
        let phones = self.timing.phones.iter().map(|p| (p.phone.name(), p.start, p.end));
        let words = self.timing.words.iter().map(|word| (&*word.text, word.start, word.end));
        in_order(phones).and(in_order(words))
    }
}

fn in_order<'a>(spans: impl Iterator<Item = (&'a str, f64, f64)>) -> Result<()> {
    let mut previous = 0.0;
    for (label, start, end) in spans {
        if !(previous <= start && start <= end && end.is_finite()) {
            let problem = format!("\"{label}\", from {start} to {end} s, is out of order");
            return Err(Error::input(problem, "correct the line's timings"));
        }
        previous = start;
    }
    Ok(())
}

/// The dials of a performance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// How far the whole mouth moves, from 0 to 3. Under 0.7 it mumbles, and over 1.4 it mugs.
    pub strength: f64,
    /// Seconds by which the face follows the sound. A negative offset leads it.
    pub offset: f64,
    /// A further factor on the jaw, from 0 to 3.
    pub jaw: f64,
    /// A further factor on the lips, from 0 to 3.
    pub lips: f64,
    /// A further factor on the tongue, from 0 to 3.
    pub tongue: f64,
    /// The size of nods, brow raises, glances and the emotion's clips, from 0 to 3.
    ///
    /// At 0 there are no blinks either. Tags still act.
    pub gestures: f64,
    /// How far a curve may stray from the motion that it stands for. More gives fewer keys.
    pub tolerance: f64,
    /// The rate at which the clip will be shown. Closures and blinks fall on its frames.
    pub rate: Rate,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            strength: 1.0,
            offset: 0.0,
            jaw: 1.0,
            lips: 1.0,
            tongue: 1.0,
            gestures: 1.0,
            tolerance: 0.01,
            rate: Rate::DEFAULT,
        }
    }
}

impl Options {
    /// Checks that each dial is within its range.
    pub fn validate(&self) -> Result<()> {
        within("the strength", self.strength, 0.0, 3.0)?;
        within("the jaw's effort", self.jaw, 0.0, 3.0)?;
        within("the lips' effort", self.lips, 0.0, 3.0)?;
        within("the tongue's effort", self.tongue, 0.0, 3.0)?;
        within("the size of gestures", self.gestures, 0.0, 3.0)?;
        within("the offset in seconds", self.offset, -10.0, 10.0)?;
        within("the tolerance", self.tolerance, 0.0, 0.5)
    }
}

fn within(what: &str, value: f64, low: f64, high: f64) -> Result<()> {
    if (low..=high).contains(&value) {
        return Ok(());
    }
    Err(Error::usage(format!("{what} is {value}"), format!("give a number from {low} to {high}")))
}
