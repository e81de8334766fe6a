//! Acting: emotion, gestures and tags.
//!
//! A line is acted twice. The seed's take gives the eyes, brows and head. A take that ignores the
//! seed gives whatever moves the mouth, since the lip sync has to be corrected for it.

mod emotion;
mod eyes;
mod head;
mod tags;

use mimique_core::{WarningKind, Warnings};
use mimique_rig::Span;
use mimique_rig::vocabulary::is_known;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::controls::{Controls, Drives};
use crate::delivery::Delivery;
use crate::direction::Direction;
use crate::emotion::{Gesture, Motion};
use crate::stage::{Stage, ease};
pub use emotion::blocking_presets;
pub use eyes::aim;
pub use tags::set_curves;

/// The angles that a motion's mirror image reverses.
const SIDEWAYS: [&str; 3] = ["headLeft", "headTilt", "gazeLeft"];

/// FNV-1a, which is the same in every build.
pub fn hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, step)
}

/// Random choices for one purpose.
struct Dice(Pcg64);

impl Dice {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.random::<f64>()
    }

    fn amount(&mut self, low: f64, high: f64) -> f32 {
        self.between(low, high) as f32
    }

    fn chance(&mut self, probability: f32) -> bool {
        self.amount(0.0, 1.0) < probability
    }

    fn side(&mut self) -> f32 {
        if self.chance(0.5) { 1.0 } else { -1.0 }
    }
}

/// One pass over a line.
pub struct Take<'a> {
    pub controls: &'a Controls,
    pub delivery: &'a Delivery,
    pub direction: &'a Direction<'a>,
    pub stage: &'a mut Stage,
    /// Whether this pass makes each track.
    pub makes: Vec<bool>,
    /// Expressions that would stop the mouth.
    pub blocking: &'a [usize],
    pub id: &'a str,
    pub seed: Option<u64>,
    /// The size of the gestures that no tag asks for.
    pub size: f32,
    pub warnings: &'a mut Warnings,
}

impl Take<'_> {
    pub fn act(mut self) {
        let (whole, speech) =
            (Span { start: 0.0, end: self.stage.grid.end() }, self.delivery.speech());
        // The face comes alive just before the first word, and settles after the last.
        let awake = speech.map_or(whole, |speech| Span {
            start: (speech.start - 0.45).max(0.0),
            end: (speech.end + 0.7).min(whole.end),
        });
        self.hold_poses();
        let gestures = speech.is_some() && self.size > 0.0;
        let mut looks = Vec::new();
        if gestures {
            self.play_clips(awake);
            self.mark_accents();
            if self.seed.is_some() {
                self.sway(awake);
                looks = self.glance(awake);
            }
        }
        self.fade(awake);
        let tagged = self.play_tags();
        if gestures {
            self.blink(awake, &looks, &tagged);
        }
    }

    fn dice(&self, purpose: &str) -> Dice {
        let seed = self.seed.into_iter().flat_map(u64::to_le_bytes);
        Dice(Pcg64::seed_from_u64(hash(purpose.bytes().chain(self.id.bytes()).chain(seed))))
    }

    /// The tracks that a name in an emotion's file drives.
    fn tracks(&mut self, name: &str, emotion: &str) -> Drives {
        if let Some(angle) = self.stage.angle(name) {
            return [(angle, 1.0)].into();
        }
        let drives = self.controls.named(name);
        if drives.is_empty() && !is_known(name) {
            let advice = match mimique_core::closest(name, crate::stage::ANGLES) {
                Some(meant) => format!("did you mean \"{meant}\"?"),
                None => self.controls.suggest(name),
            };
            let message = format!("\"{name}\" in the emotion {emotion} drives nothing; {advice}");
            self.warnings.push(WarningKind::Unmatched, message);
        }
        drives
    }

    /// Adds `value(time)` over `span` to those `drives` that this pass makes.
    fn paint(&mut self, drives: &[(usize, f32)], span: Span, value: impl Fn(f64) -> f32) {
        let grid = self.stage.grid;
        let (samples, mut values) = (grid.between(span.start, span.end), Vec::new());
        for &(track, factor) in drives.iter().filter(|drive| self.makes[drive.0]) {
            if values.is_empty() {
                values.extend(samples.clone().map(|sample| value(grid.time(sample))));
            }
            self.stage.add(track, samples.start, &values, factor);
        }
    }

    /// Plays `motion` over `span`. A `side` of −1 mirrors the head and the gaze.
    fn play(&mut self, motion: &Motion, span: Span, size: f32, side: f32) {
        let length = span.end - span.start;
        let emotion = &self.direction.mood(span.start + length / 2.0).style.name;
        for (name, values) in motion.0.iter().filter(|_| length > 0.0) {
            let size = if SIDEWAYS.contains(&&**name) { size * side } else { size };
            let drives = self.tracks(name, emotion);
            self.paint(&drives, span, |t| size * Motion::sample(values, (t - span.start) / length));
        }
    }

    /// The time that `gesture` takes if it is to peak on the frame nearest to `time`.
    fn around(&self, gesture: &Gesture, time: f64) -> Span {
        let start = self.stage.grid.snap(time) - gesture.motion.peak() * gesture.seconds;
        Span { start, end: start + gesture.seconds }
    }

    /// Plays the current emotion's gesture of this name, to peak at `time`.
    fn gesture(&mut self, name: &str, time: f64, size: f32, side: f32) {
        let direction = self.direction;
        if let Ok(gesture) = direction.emotions.gesture(direction.mood(time).style, name) {
            self.play(&gesture.motion, self.around(gesture, time), size, side);
        }
    }

    /// Brings all that this pass has made to rest outside `awake`.
    fn fade(&mut self, awake: Span) {
        let (grid, seconds) =
            (self.stage.grid, ((awake.end - awake.start) / 4.0).clamp(0.01, 0.35));
        let share = |time: f64| ease((time - awake.start).min(awake.end - time) / seconds);
        let shares: Vec<f32> = (0..grid.count).map(|sample| share(grid.time(sample))).collect();
        for (track, _) in self.stage.tracks.iter_mut().zip(&self.makes).filter(|pair| *pair.1) {
            track.iter_mut().zip(&shares).for_each(|(value, share)| *value *= share);
        }
    }
}
