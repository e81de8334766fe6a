//! Makes a finished performance follow an edit of its phones, however long it is.
//!
//! Round the edit, the lip sync of the old phones is taken out and that of the new put in. The
//! emotion stays, so it needn't be known, and the lips are then shut as in a whole performance.

use mimique_core::{Result, Warnings};
use mimique_rig::{Curve, Interval, Key, Owner, Span};
use mimique_speech::{Phone, TimedPhone, Timing};

use crate::delivery::Delivery;
use crate::mouth::{add_speech, articulate, holds};
use crate::stage::{Grid, Stage, ease};
use crate::{Actor, Line, Options};

/// The seconds on each side of a phone in which it shapes the mouth.
const REACH: f64 = 0.45;
/// The seconds beyond those in which the change fades.
const FADE: f64 = 0.15;
/// The seconds beyond those whose phones are heeded.
const CONTEXT: f64 = 0.5;
/// A control that changes by less keeps its keys.
const FAINT: f32 = 1e-3;

/// The time in which two rows of phones differ, if they do.
fn difference(before: &[Interval], after: &[Interval]) -> Option<Span> {
    let is_same =
        |pair: &(&Interval, &Interval)| pair.0.span == pair.1.span && pair.0.label == pair.1.label;
    let first = before.iter().zip(after).take_while(is_same).count();
    let (before, after) = (&before[first..], &after[first..]);
    let last = before.iter().rev().zip(after.iter().rev()).take_while(is_same).count();
    let changed = [before, after].into_iter().flat_map(|phones| &phones[..phones.len() - last]);
    // A pause may last minutes, and where it changes a phone does too.
    let spans = changed.filter(|phone| phone.label != Phone::SIL.name()).map(|phone| phone.span);
    spans.reduce(|a, b| Span { start: a.start.min(b.start), end: a.end.max(b.end) })
}

/// The phones in `window`, timed from its start.
fn cropped(phones: &[Interval], window: Span) -> Timing {
    let first = phones.partition_point(|phone| phone.span.end <= window.start);
    let inside = phones[first..].iter().take_while(|phone| phone.span.start < window.end);
    let time = |time: f64| time.clamp(window.start, window.end) - window.start;
    let timed = |Interval { span, label, .. }: &Interval| {
        TimedPhone::new(Phone::named(label).unwrap_or(Phone::SIL), time(span.start), time(span.end))
    };
    Timing { phones: inside.map(timed).collect(), words: Vec::new() }
}

/// `curve` with `keys` in place of those that it has in their time, and its own shape elsewhere.
fn spliced(curve: &Curve, mut keys: Vec<Key>) -> Curve {
    const STEP: f64 = 1e-6;
    let [first, .., last] = &mut keys[..] else { return curve.clone() };
    let slope = |from: f64| (curve.value_at(from + STEP) - curve.value_at(from)) / STEP;
    (first.slope_in, last.slope_out) = (slope(first.time - STEP), slope(last.time));
    let start = curve.keys.partition_point(|key| key.time < first.time - STEP);
    let end = curve.keys.partition_point(|key| key.time <= last.time + STEP);
    Curve::new(&curve.name, [&curve.keys[..start], &keys, &curve.keys[end..]].concat())
}

impl Actor {
    /// The curves that change, or are added, if `curves` for the phones `before` get those `after`.
    ///
    /// Only the analysis's curves of the mouth do, and only near the phones that differ.
    pub fn retime(
        &self,
        curves: &[&Curve],
        [before, after]: [&[Interval]; 2],
        options: &Options,
    ) -> Result<Vec<Curve>> {
        options.validate()?;
        let Some(edit) = difference(before, after) else { return Ok(Vec::new()) };
        let ends = curves.iter().filter_map(|curve| Some(curve.keys.last()?.time));
        let duration = ends.chain(after.last().map(|phone| phone.span.end)).fold(0.0, f64::max);
        let named = |name: &str| curves.iter().find(|curve| curve.name == name);
        let margin = REACH + FADE + options.offset.abs();
        let (from, to) = (edit.start - margin, edit.end + margin);
        let origin = options.rate.time(((from - CONTEXT) * options.rate.fps()) as usize);
        let window = Span { start: origin, end: (to + CONTEXT).min(duration).max(origin) };
        let grid = Grid::new(options.rate, window.end - origin)?;
        let samples = grid.between(from - origin, to - origin);
        if samples.len() < 2 {
            return Ok(Vec::new());
        }

        let (controls, ignored) = (&self.controls, &mut Warnings::new());
        let count = controls.all.len();
        let mut base = Stage::new(grid, count);
        let (kept, ours): (Vec<_>, Vec<_>) =
            curves.iter().copied().partition(|curve| curve.owner == Owner::Artist);
        let is_driven = self.give_way(&ours, origin, &mut base);
        let mut is_fixed = self.give_way(&kept, origin, &mut base);
        for (number, control) in controls.all.iter().enumerate() {
            is_fixed[number] |= is_driven[number] && named(&control.name).is_none();
        }

        let mut stage = Stage { grid, tracks: base.tracks.clone() };
        let mut contacts = Vec::new();
        for (phones, sign) in [(before, -1.0), (after, 1.0)] {
            let timing = cropped(phones, window);
            let line = Line::new("", &timing);
            line.validate()?;
            let delivery = Delivery::new(&line, options.offset);
            contacts = holds(&delivery, grid);
            contacts.retain(|hold| hold.is_wanted(options));
            let mut alone = Stage::new(grid, count);
            let speech = articulate(&self.shapes, &delivery, &contacts, (grid, options));
            add_speech(controls, &self.lips, speech, &mut alone);
            self.enforce(&contacts, &vec![false; count], &mut alone, ignored);
            for (control, track) in alone.tracks.iter().enumerate().take(count) {
                if !is_fixed[control] && !track.is_empty() {
                    stage.add(control, 0, track, sign);
                }
            }
        }
        let room = self.enforce(&contacts, &is_fixed, &mut stage, ignored);

        let mut patch = Stage::new(Grid { count: samples.len(), ..grid }, count);
        let time = |sample: usize| origin + grid.time(sample);
        for (control, is_fixed) in is_fixed.iter_mut().enumerate() {
            let change = |sample: usize| {
                let share = ease((time(sample) - from).min(to - time(sample)) / FADE - 0.1);
                share * (stage.value(control, sample) - base.value(control, sample))
            };
            *is_fixed |= samples.clone().all(|sample| change(sample).abs() < FAINT);
            if !*is_fixed {
                let values = samples.clone().map(|at| base.value(control, at) + change(at));
                patch.tracks[control] = values.collect();
            }
        }
        let (start, last) = (time(samples.start), samples.len() - 1);
        let ends: Vec<_> = (0..count).map(|c| [0, last].map(|at| patch.value(c, at))).collect();
        let mut changed = Vec::new();
        for mut new in self.curves(patch, &room[samples], &is_fixed, options.tolerance as f32) {
            let Some(number) = controls.all.iter().position(|c| c.name == new.name) else {
                continue;
            };
            new.keys.iter_mut().for_each(|key| key.time += start);
            // Keying drops faint values, which here would bend the curve beyond the edit.
            for (key, value) in [0, new.keys.len() - 1].into_iter().zip(ends[number]) {
                new.keys[key].value = controls.all[number].default + f64::from(value);
            }
            changed.push(match named(&new.name) {
                Some(curve) => spliced(curve, new.keys),
                None => new,
            });
        }
        Ok(changed)
    }
}
