//! Adds speech to an expression, which gives way where it would hide the words.

use super::Lips;
use crate::controls::Controls;
use crate::stage::{Stage, ease};

/// What widens the mouth, against a rounded sound.
const WIDENING: [&str; 3] = ["mouthSmile", "mouthStretch", "mouthDimple"];
/// The share of those that is lost on a fully rounded sound.
const LOST_TO_ROUNDING: f32 = 0.55;
/// Controls that shut the lips by more millimetres than this work against an open sound.
const SHUTTING: f32 = 1.0;
/// The share of those that is lost when speech parts the lips by [`OPEN`] millimetres.
const LOST_TO_OPENING: f32 = 0.85;
const OPEN: f32 = 6.0;

/// Adds `speech`, with how round it is at each sample, to the expression on `stage`.
pub fn add_speech(controls: &Controls, lips: &Lips, speech: (Stage, Vec<f32>), stage: &mut Stage) {
    let ((speech, rounding), count) = (speech, controls.all.len());
    for name in WIDENING {
        for &(control, _) in controls.named(name).iter() {
            let samples = stage.tracks[control].iter_mut().zip(&rounding);
            samples.for_each(|(value, round)| *value *= 1.0 - LOST_TO_ROUNDING * round);
        }
    }
    let mut gaps = vec![0.0; stage.grid.count];
    for (control, track) in speech.tracks.iter().enumerate().take(count) {
        let parting = lips.parting(control) / OPEN;
        gaps.iter_mut().zip(track).for_each(|(gap, value)| *gap += parting * value);
    }
    for control in (0..count).filter(|&control| lips.parting(control) < -SHUTTING) {
        let samples = stage.tracks[control].iter_mut().zip(&gaps);
        samples.for_each(|(value, &gap)| *value *= 1.0 - LOST_TO_OPENING * ease(gap.into()));
    }
    for (control, track) in speech.tracks.into_iter().enumerate().filter(|t| !t.1.is_empty()) {
        stage.add(control, 0, &track, 1.0);
    }
}
