//! How the head and the brows follow the voice.

use mimique_rig::Span;

use super::Take;
use crate::stage::{blur, ease};

/// The most degrees that the head settles away from straight ahead.
const SWAY: [(&str, f64); 3] = [("headDown", 1.5), ("headLeft", 4.0), ("headTilt", 2.5)];
/// Degrees by which the head lifts for each semitone.
const LIFT: f32 = 0.35;

impl Take<'_> {
    /// Nods on the syllables that stand out, and moves the brows on the high ones.
    pub(super) fn mark_accents(&mut self) {
        let (mut dice, accents) = (self.dice("accents"), self.delivery.accents());
        let most = accents.iter().map(|accent| accent.prominence).fold(0.0, f32::max);
        for accent in accents {
            let (time, mood) = (accent.peak(), self.direction.mood(accent.peak()));
            let size = self.size * (0.55 + 0.35 * accent.prominence).clamp(0.5, 1.2);
            let nod = size * dice.amount(0.6, 1.2) * mood.temper(mood.style.manner.nods);
            self.gesture("beat", time, nod, dice.amount(-1.0, 1.0));
            let chance = if accent.prominence == most { 1.0 } else { 0.3 + 0.12 * accent.height };
            if dice.chance(chance.max(0.1) * mood.temper(mood.style.manner.brows)) {
                self.gesture("accent", time, size * dice.amount(0.7, 1.1), dice.side());
            }
        }
    }

    /// Turns the head a little for each phrase, and lifts it with the pitch.
    pub(super) fn sway(&mut self, awake: Span) {
        let (grid, mut dice) = (self.stage.grid, self.dice("sway"));
        let mut turns: Vec<f64> = Vec::new();
        for phrase in &self.delivery.phrases {
            let mut time = phrase.start - 0.2;
            while time < phrase.end - 0.3 {
                turns.extend(turns.last().is_none_or(|last| time - last > 0.9).then_some(time));
                time += dice.between(1.1, 2.2);
            }
        }
        for (name, most) in SWAY {
            let Some(track) = self.stage.angle(name) else { continue };
            let (mut angles, mut from) = (vec![0.0; grid.count], 0.0);
            for (index, &start) in turns.iter().enumerate() {
                let (mood, end) =
                    (self.direction.mood(start), turns.get(index + 1).unwrap_or(&awake.end));
                let to = dice.amount(-most, most) * mood.temper(mood.style.manner.sway);
                // Most of the turn is quick, and the rest is a drift that keeps the head alive.
                let (length, quick) = (end - start, dice.between(0.55, 0.9));
                for sample in grid.between(start, *end) {
                    let elapsed = grid.time(sample) - start;
                    let share = 0.7 * ease(elapsed / quick) + 0.3 * ease(elapsed / length);
                    angles[sample] = from + (to - from) * share;
                }
                from = to;
            }
            self.stage.add(track, 0, &angles, self.size);
        }
        let mut heights = vec![0.0; grid.count];
        for vowel in self.delivery.vowels(awake) {
            heights[grid.between(vowel.start - 0.08, vowel.end + 0.04)].fill(vowel.height);
        }
        blur(&mut heights, 0.12 * grid.rate);
        if let Some(track) = self.stage.angle("headDown") {
            self.stage.add(track, 0, &heights, -LIFT * self.size);
        }
    }
}
