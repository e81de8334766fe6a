//! The emphasis, gestures and curves that a script's tags ask for.

use mimique_rig::Span;

use super::Take;
use crate::controls::Controls;
use crate::direction::{Action, Direction};
use crate::emotion::Over;
use crate::stage::{Stage, ease};

/// Seconds over which a tag's curve rises before its words, and falls after them.
const EASING: f64 = 0.18;
/// Seconds for which a curve holds if its tag has no words.
const MOMENT: f64 = 0.2;

impl Take<'_> {
    /// Plays emphasis and gestures. It returns when those gestures move the lids.
    pub(super) fn play_tags(&mut self) -> Vec<Span> {
        let (grid, mut blinking) = (self.stage.grid, Vec::new());
        for mark in &self.direction.marks {
            let words = mark.span.end - mark.span.start;
            match mark.action {
                Action::Curve(_) => {}
                Action::Emphasis => {
                    let vowels = self.delivery.vowels(mark.span);
                    let main = vowels.max_by(|a, b| a.prominence.total_cmp(&b.prominence));
                    let time = main.map_or(mark.span.start + words / 2.0, |vowel| vowel.peak());
                    let time = time.min(grid.end() - 0.3).max(0.3);
                    self.gesture("beat", time, 1.5 * mark.amount, 0.0);
                    self.gesture("accent", time, 1.2 * mark.amount, 1.0);
                }
                Action::Gesture(gesture) => {
                    let (count, seconds) = match gesture.over {
                        Over::Once => (1.0, gesture.seconds),
                        Over::Stretch => (1.0, gesture.seconds.max(words + 2.0 * EASING)),
                        Over::Repeat => {
                            ((words / gesture.seconds).round().max(1.0), gesture.seconds)
                        }
                    };
                    // All of it must fit in the clip, and its peak falls on a frame.
                    let seconds = seconds.min(grid.end() / count);
                    let start =
                        (mark.span.start - EASING).min(grid.end() - count * seconds).max(0.0);
                    let peak = start + gesture.motion.peak() * seconds;
                    let start = start + grid.snap(peak) - peak;
                    for index in 0..count as usize {
                        let start = start + seconds * index as f64;
                        self.play(
                            &gesture.motion,
                            Span { start, end: start + seconds },
                            mark.amount,
                            1.0,
                        );
                    }
                    if gesture
                        .motion
                        .0
                        .iter()
                        .any(|curve| mimique_rig::vocabulary::is_blink(&curve.0))
                    {
                        blinking.push(Span { start, end: start + count * seconds });
                    }
                }
            }
        }
        blinking
    }
}

/// Takes each track that a tag names to the tag's amount, over its words.
pub fn set_curves(controls: &Controls, direction: &Direction, stage: &mut Stage) {
    let grid = stage.grid;
    for mark in &direction.marks {
        let Action::Curve(name) = mark.action else { continue };
        let drives = stage.angle(name).map_or_else(|| controls.named(name), |a| [(a, 1.0)].into());
        let start = mark.span.start.min(grid.end() - MOMENT - EASING).max(0.0);
        let end = mark.span.end.max(start + MOMENT);
        for &(track, factor) in drives.iter() {
            let default = controls.all.get(track).map_or(0.0, |control| control.default as f32);
            let (values, target) = (stage.track(track), factor * mark.amount - default);
            for sample in grid.between(start - EASING, end + EASING) {
                let time = grid.time(sample);
                let share = ease(1.0 + (time - start).min(end - time) / EASING);
                values[sample] += (target - values[sample]) * share;
            }
        }
    }
}
