//! Blends a second performance into a first, by region and by time.

use mimique_core::{Error, Result};
use mimique_rig::{Clip, Curve, Key, Rate, Rig};

use crate::shares;

/// Where and when a second clip replaces a first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpliceOptions {
    /// `upper`, `lower`, a muscle rig's groups, or patterns of controls. None means the whole face.
    pub regions: Vec<String>,
    /// The second of the first clip from which the second holds in full. By default, its own start.
    pub start: Option<f64>,
    /// The second up to which it does. By default, its own end.
    pub end: Option<f64>,
    /// The seconds before `start` and after `end` over which one gives way to the other.
    pub fade: f64,
    /// The second of the first clip at which the second begins.
    pub offset: f64,
    /// How much of the second is taken, from 0 to 1.
    pub amount: f64,
}

impl Default for SpliceOptions {
    fn default() -> Self {
        Self { regions: Vec::new(), start: None, end: None, fade: 0.2, offset: 0.0, amount: 1.0 }
    }
}

impl SpliceOptions {
    /// Checks the numbers, whatever the clips.
    pub fn validate(&self) -> Result<()> {
        let (week, start) = (604_800.0, self.start.unwrap_or(0.0));
        for (flag, value, least, most) in [
            ("--start", start, 0.0, week),
            ("--end", self.end.unwrap_or(week), start, week),
            ("--fade", self.fade, 0.0, week),
            ("--offset", self.offset, -week, week),
            ("--amount", self.amount, 0.0, 1.0),
        ] {
            if !(least..=most).contains(&value) {
                let advice = format!("give a number from {least} to {most}");
                return Err(Error::usage(format!("{flag} can't be {value}"), advice));
            }
        }
        Ok(())
    }
}

/// `base` with a part of `other` in it. Both have a curve for each of the rig's controls, in order.
///
/// The part gets a key on each frame at `rate`. Other keys, the head's pose and the sound stay.
pub fn splice(
    rig: &Rig,
    (base, other): (&Clip, &Clip),
    rate: Rate,
    options: &SpliceOptions,
) -> Result<Clip> {
    options.validate()?;
    let shares = shares(rig, &options.regions)?;
    let (mut start, mut end) = (options.offset.max(0.0), options.offset + other.duration());
    // One pose can be held for any time, but a performance has only its own.
    let is_pose = other.duration() == 0.0;
    start = options.start.map_or(start, |asked| if is_pose { asked } else { asked.max(start) });
    end = options.end.map_or(end, |asked| if is_pose { asked } else { asked.min(end) });
    end = end.min(base.duration());
    if start > end {
        let problem = format!("the part would run from {start} to {end} s, and so is empty");
        return Err(Error::input(problem, "choose a time that both clips have, or give --offset"));
    }
    let frames = rate.checked_frame_count(base.duration())?;
    let first = ((start - options.fade) * rate.fps() - 1.0).floor().max(0.0) as usize;
    let last = (((end + options.fade) * rate.fps()).ceil() as usize + 1).min(frames - 1);
    let times: Vec<_> = (first.min(last)..=last).map(|frame| rate.time(frame)).collect();

    let layer = rig.muscles.as_ref().map(|_| rig.strain_layer()).transpose()?;
    // A muscle rig's named controls reach across regions, so they are taken as strains, unless
    // they are what was asked for.
    let layer = layer.filter(|layer| layer.drivers.iter().all(|&control| shares[control] == 0.0));
    let values = |clip: &Clip, time: f64| {
        let plain: Vec<_> = clip.curves.iter().map(|curve| curve.value_at(time)).collect();
        let mut folded = plain.clone();
        layer.iter().for_each(|layer| layer.fold(&rig.graph, &mut folded));
        (plain, folded)
    };
    let change = |&time: &f64| {
        let outside = (start - time).max(time - end).max(0.0);
        let near = if outside < 1e-9 { 1.0 } else { (1.0 - outside / options.fade).max(0.0) };
        let ((plain, from), to) = (values(base, time), values(other, time - options.offset).1);
        let mixed = |c: usize| from[c] + options.amount * shares[c] * (to[c] - from[c]);
        (0..plain.len()).map(|c| near * near * (3.0 - 2.0 * near) * (mixed(c) - plain[c])).collect()
    };
    let changes: Vec<Vec<f64>> = times.iter().map(change).collect();
    let mut result = base.clone();
    for (control, curve) in result.curves.iter_mut().enumerate() {
        if changes.iter().any(|change| change[control] != 0.0) {
            let samples = times.iter().zip(&changes);
            let part = samples.map(|(&time, by)| (time, curve.value_at(time) + by[control]));
            let part = Curve::from_samples("", part).keys;
            replace(curve, part);
        }
    }
    Ok(result)
}

/// Puts `part` in place of the keys in its span, and keeps the curve's form on either side.
fn replace(curve: &mut Curve, mut part: Vec<Key>) {
    const STEP: f64 = 1e-6;
    let last = part.len() - 1;
    let (start, end) = (part[0].time, part[last].time);
    part[0].slope_in = (curve.value_at(start) - curve.value_at(start - STEP)) / STEP;
    part[last].slope_out = (curve.value_at(end + STEP) - curve.value_at(end)) / STEP;
    let from = curve.keys.partition_point(|key| key.time < start - STEP);
    let to = curve.keys.partition_point(|key| key.time <= end + STEP);
    curve.keys.splice(from..to, part);
}
