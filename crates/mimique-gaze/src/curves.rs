//! Turns each frame's readings into curves and gaps.

use mimique_rig::{Clip, Curve, Rate, Span};

/// Yaw and upward pitch of the left eye and of the right, where they were read.
pub(crate) type Readings = [Option<[f64; 2]>; 2];

/// Live Link Face's curves, with a key wherever either eye was read, and at both ends.
///
/// Eyes move together, so one that is hidden follows the other, at the difference that they had
/// before and after.
pub(crate) fn clip(frames: &[Readings], rate: Rate) -> Clip {
    let timed = || frames.iter().enumerate().map(|(frame, eyes)| (rate.time(frame), *eyes));
    let end = rate.time(frames.len().saturating_sub(1));
    let mut clip = Clip::default();
    clip.rate = Some(rate);
    for (eye, side) in ["Left", "Right"].into_iter().enumerate() {
        for (angle, (name, sign)) in [("Yaw", 1.0), ("Pitch", -1.0)].into_iter().enumerate() {
            let both = timed()
                .filter_map(|(time, eyes)| Some((time, eyes[eye]?[angle] - eyes[1 - eye]?[angle])));
            let difference = Curve::from_samples("", both);
            let key = |(time, eyes): (f64, Readings)| {
                let follows = || Some(eyes[1 - eye]?[angle] + difference.value_at(time));
                Some((time, sign * eyes[eye].map(|own| own[angle]).or_else(follows)?))
            };
            let mut keys: Vec<_> = timed().filter_map(key).collect();
            let first = keys.first().filter(|key| key.0 > 0.0).map(|key| (0.0, key.1));
            keys.extend(keys.last().filter(|key| key.0 < end).map(|key| (end, key.1)));
            let name = format!("{side}Eye{name}");
            clip.curves.push(Curve::from_samples(name, first.into_iter().chain(keys)));
        }
    }
    let is_lost = |frame: &usize| frames[*frame] == [None, None];
    for frame in (0..frames.len()).filter(is_lost) {
        let end = rate.time(frame + 1).min(end);
        match clip.gaps.last_mut() {
            Some(gap) if is_lost(&(frame - 1)) => gap.end = end,
            _ => clip.gaps.push(Span { start: rate.time(frame.saturating_sub(1)), end }),
        }
    }
    clip
}
