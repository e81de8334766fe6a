//! A mouth that follows a microphone.

use std::sync::Arc;

use mimique_core::Result;
use mimique_hearing::{Moment, Stream};
use mimique_speech::Phone;

use crate::Frame;

/// An Oculus viseme, and its weight for some of the sounds that a [`Stream`] tells apart.
type Viseme = (&'static str, &'static [(Phone, f64)]);

const VISEMES: [Viseme; 10] = [
    ("viseme_aa", &[(Phone::AA, 1.0), (Phone::AE, 0.5), (Phone::AH, 0.6)]),
    ("viseme_E", &[(Phone::AE, 0.5), (Phone::AH, 0.15)]),
    ("viseme_I", &[(Phone::IY, 0.9)]),
    ("viseme_O", &[(Phone::OW, 0.9)]),
    ("viseme_U", &[(Phone::UW, 0.8)]),
    ("viseme_PP", &[(Phone::M, 1.0), (Phone::P, 1.0)]),
    ("viseme_FF", &[(Phone::F, 0.9)]),
    ("viseme_SS", &[(Phone::S, 0.8)]),
    ("viseme_CH", &[(Phone::SH, 0.8)]),
    ("viseme_DD", &[(Phone::T, 0.7)]),
];
/// The share of the way that each of two stages goes in 10 ms. Lips shut faster than they part.
const EASE: f64 = 0.4;
const EASE_SHUT: f64 = 0.65;
/// The loudest vowel is forgotten by so many decibels in 10 ms.
const FORGETTING: f32 = 0.02;

/// Turns sound into frames of visemes, a hundred a second and [`Stream::DELAY`] behind it.
#[derive(Debug)]
pub struct Voice {
    stream: Stream,
    names: Arc<[String]>,
    stages: [[f64; 2]; VISEMES.len()],
    loudest: f32,
}

impl Voice {
    /// A listener to mono sound with this many samples a second.
    pub fn new(rate: u32) -> Result<Self> {
        let names = VISEMES.iter().map(|viseme| viseme.0.to_owned()).collect();
        Ok(Self { stream: Stream::new(rate)?, names, stages: Default::default(), loudest: -100.0 })
    }

    /// The frames that `samples` complete. A block with a sample that is no number gives none.
    pub fn push(&mut self, samples: &[f32]) -> Vec<Frame> {
        let moments = self.stream.push(samples).unwrap_or_default();
        moments.into_iter().map(|moment| self.frame(moment)).collect()
    }

    fn frame(&mut self, Moment { time, phone, loudness, .. }: Moment) -> Frame {
        self.loudest = (self.loudest - FORGETTING).max(loudness);
        // A vowel opens as far as it is loud for this speaker.
        let effort = f64::from(1.0 - (self.loudest - loudness) / 30.0).max(0.4);
        let effort = if phone.is_vowel() { effort } else { 1.0 };
        let ease = if phone.is_bilabial() { EASE_SHUT } else { EASE };
        let follow = |([first, second], (_, sounds)): (&mut [f64; 2], Viseme)| {
            let goal = sounds.iter().find(|sound| sound.0 == phone).map_or(0.0, |sound| sound.1);
            *first += (goal * effort - *first) * ease;
            *second += (*first - *second) * ease;
            if *second < 1e-4 { 0.0 } else { *second }
        };
        let values = self.stages.iter_mut().zip(VISEMES).map(follow).collect();
        Frame { time, names: self.names.clone(), values, ..Frame::default() }
    }
}
