//! Gaze and blinks.

use mimique_rig::Span;

use super::Take;
use crate::controls::Controls;
use crate::stage::{Stage, ease};

/// Seconds that the eyes take to jump.
const SACCADE: f64 = 0.06;
/// The mean seconds between a speaker's blinks, and the fewest.
const BLINK_SPACING: [f64; 2] = [3.0, 0.8];
/// The share of the head's turn that the eyes undo, to stay on the listener.
const STEADINESS: f32 = 0.85;
/// Each angle of the eyes and the head, its two controls, and the degrees that those turn at 1.
const LOOKS: [(&str, &str, [&str; 2], f32); 2] = [
    ("gazeDown", "headDown", ["eyeLookDown", "eyeLookUp"], 25.0),
    ("gazeLeft", "headLeft", ["eyeLookLeft", "eyeLookRight"], 30.0),
];

impl Take<'_> {
    /// Looks away while finding a phrase, and otherwise about the listener's face.
    ///
    /// It returns the times at which the eyes look away or back.
    pub(super) fn glance(&mut self, awake: Span) -> Vec<f64> {
        let (mut dice, mut looks) = (self.dice("gaze"), Vec::new());
        let mut free = awake.start;
        for phrase in &self.delivery.phrases {
            let mood = self.direction.mood(phrase.start);
            let start = (phrase.start + dice.between(-0.2, 0.3)).max(awake.start + 0.25);
            let end = (start + dice.between(0.6, 1.3)).min(phrase.end - 0.4);
            let wants = dice.chance(0.35 * mood.temper(mood.style.manner.glances));
            if wants && start >= free && end - start > 0.4 {
                let angles = [dice.amount(-4.0, 7.0), dice.side() * dice.amount(6.0, 12.0)];
                self.look(Span { start, end }, angles, 0.25);
                looks.extend([start, end]);
                free = end + 1.5;
            }
        }
        let mut start = awake.start + dice.between(0.3, 0.9);
        while start < awake.end - 0.6 {
            let end = start + dice.between(0.5, 1.4);
            self.look(Span { start, end }, [dice.amount(-1.0, 1.5), dice.amount(-2.0, 2.0)], 0.0);
            start = end;
        }
        looks
    }

    /// Fixes the eyes at `angles` over `span`. The head comes after them by a `share` of the way.
    fn look(&mut self, span: Span, angles: [f32; 2], share: f32) {
        for ((gaze, head, ..), angle) in LOOKS.into_iter().zip(angles) {
            for (name, share, seconds) in [(gaze, 1.0, SACCADE), (head, share, 0.45)] {
                let Some(track) = self.stage.angle(name).filter(|_| share > 0.0) else { continue };
                let since = |time: f64, moment: f64| ease((time - moment) / seconds);
                let (whole, size) = (Span { end: span.end + seconds, ..span }, share * self.size);
                let value = |time| angle * (since(time, span.start) - since(time, span.end));
                self.paint(&[(track, size)], whole, value);
            }
        }
    }

    /// Blinks at pauses, as the eyes jump, and when too long has passed, but not during `tagged`.
    pub(super) fn blink(&mut self, awake: Span, looks: &[f64], tagged: &[Span]) {
        let (mut dice, [usual, fewest]) = (self.dice("blinks"), BLINK_SPACING);
        let pauses = self.delivery.phrases.iter().map(|phrase| (phrase.end + 0.05, 0.5));
        let mut reasons: Vec<_> = pauses.chain(looks.iter().map(|&time| (time, 0.4))).collect();
        reasons.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut reasons = reasons.into_iter().peekable();
        // The urge grows with time and is met by any blink.
        let (mut urge, mut needed, mut last) = (dice.between(0.1, 0.9), 1.0, f64::NEG_INFINITY);
        const STEP: f64 = 0.05;
        let (start, end) = (awake.start + 0.2, awake.end - 0.25);
        for time in (0..).map(|step| start + STEP * f64::from(step)).take_while(|&t| t < end) {
            let mood = self.direction.mood(time);
            let rate = mood.temper(mood.style.manner.blinks);
            urge += STEP * f64::from(rate) / usual;
            let mut wants = urge >= needed;
            while let Some((_, chance)) = reasons.next_if(|reason| reason.0 <= time) {
                wants |= dice.chance(chance * rate);
            }
            let is_tagged = |span: &Span| (span.start - 0.3..span.end + 0.2).contains(&time);
            if wants && time - last >= fewest && !tagged.iter().any(is_tagged) {
                self.gesture("blink", time, 1.0, 1.0);
                (urge, needed, last) = (0.0, dice.between(0.6, 1.6), time);
            }
        }
    }
}

/// Turns the angles of the gaze into controls, and keeps other lid shapes from spoiling blinks.
pub fn aim(controls: &Controls, stage: &mut Stage) {
    for (gaze, head, names, degrees) in LOOKS {
        let Some((gaze, head)) = stage.angle(gaze).zip(stage.angle(head)) else { continue };
        if stage.tracks[gaze].is_empty() && stage.tracks[head].is_empty() {
            continue;
        }
        for (name, sign) in names.into_iter().zip([1.0, -1.0]) {
            let angle = |at| stage.value(gaze, at) - STEADINESS * stage.value(head, at);
            let values: Vec<f32> =
                (0..stage.grid.count).map(|at| (sign * angle(at) / degrees).max(0.0)).collect();
            controls.standing_for(name).iter().for_each(|&(c, by)| stage.add(c, 0, &values, by));
        }
    }
    for side in ["Left", "Right"] {
        let mut open = vec![1.0f32; stage.grid.count];
        for &(blink, _) in controls.named(&format!("eyeBlink{side}")).iter() {
            let shut = stage.tracks[blink].iter().map(|value| value.clamp(0.0, 1.0));
            open.iter_mut().zip(shut).for_each(|(open, shut)| *open *= 1.0 - shut * shut);
        }
        for name in ["eyeWide", "eyeSquint", "eyeLookUp", "eyeLookDown"] {
            // A control that serves both eyes is left alone, or a wink would move the other.
            let drives = controls.named(&format!("{name}{side}"));
            for &(control, _) in drives.iter().filter(|drive| drive.1 == 1.0) {
                stage.tracks[control]
                    .iter_mut()
                    .zip(&open)
                    .for_each(|(value, open)| *value *= open);
            }
        }
    }
}
