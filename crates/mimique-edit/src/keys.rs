//! Edits of one curve's keys. Lists of keys are indices in rising order.

use mimique_rig::{Curve, Key};

/// Keys that are nearer than this many seconds are at the same time.
const SAME_TIME: f64 = 1e-6;
/// Moved keys stay this many seconds from the others.
const CLEARANCE: f64 = 1e-4;

fn chord(a: &Key, b: &Key) -> f64 {
    if b.time > a.time { (b.value - a.value) / (b.time - a.time) } else { 0.0 }
}

fn is_straight(a: &Key, b: &Key) -> bool {
    let slope = chord(a, b);
    [a.slope_out, b.slope_in].iter().all(|own| (own - slope).abs() <= 1e-9 * (1.0 + slope.abs()))
}

/// Makes the stretch that ends at key `after` a straight line.
fn straighten(keys: &mut [Key], after: usize) {
    let slope = chord(&keys[after - 1], &keys[after]);
    (keys[after - 1].slope_out, keys[after].slope_in) = (slope, slope);
}

/// Adds a key at `time` without changing the curve's shape, and gives its index, or that of the
/// key which is there already.
pub fn insert(curve: &mut Curve, time: f64) -> usize {
    let at = curve.keys.partition_point(|key| key.time <= time + SAME_TIME);
    let (value, keys) = (curve.value_at(time), &mut curve.keys);
    let slope = match (at.checked_sub(1).map(|before| keys[before]), keys.get(at).copied()) {
        (Some(a), _) if a.time >= time - SAME_TIME => return at - 1,
        (Some(a), Some(b)) => {
            let (t, slope) = ((time - a.time) / (b.time - a.time), chord(&a, &b));
            let (leaving, arriving) = (a.slope_out - slope, b.slope_in - slope);
            slope + leaving * (1.0 - t) * (1.0 - 3.0 * t) + arriving * t * (3.0 * t - 2.0)
        }
        // A curve is level beyond its ends, whatever their outer slopes say.
        (Some(_), None) => {
            keys[at - 1].slope_out = 0.0;
            0.0
        }
        (None, _) => {
            keys.iter_mut().take(1).for_each(|first| first.slope_in = 0.0);
            0.0
        }
    };
    keys.insert(at, Key::new(time, value, slope, slope));
    at
}

/// Gives the curve `value` at `time`, and eases the change in and out over `reach` seconds on each
/// side, so that the detail there is kept. Keys are added from zero to `end` only.
///
/// With no reach, it sets one key.
pub fn set(curve: &mut Curve, (time, value): (f64, f64), reach: f64, end: f64) {
    let by = value - curve.value_at(time);
    if reach <= SAME_TIME {
        let index = insert(curve, time);
        return shift(curve, &[index], 0.0, by);
    }
    let first = insert(curve, (time - reach).max(0.0));
    let middle = insert(curve, time);
    let last = insert(curve, (time + reach).min(end.max(time)));
    for key in &mut curve.keys[first..=last] {
        // A smooth step is cubic, so the sum is exactly a curve on these keys.
        let near = (1.0 - (key.time - time).abs() / reach).max(0.0);
        let slope = by * 6.0 * near * (1.0 - near) / reach * (time - key.time).signum();
        key.value += by * near * near * (3.0 - 2.0 * near);
        (key.slope_in, key.slope_out) = (key.slope_in + slope, key.slope_out + slope);
    }
    curve.keys[middle].value = value;
}

/// The least and the most seconds by which `chosen` keys can move without passing zero or the others.
pub fn room(curve: &Curve, chosen: &[usize]) -> [f64; 2] {
    let (keys, mut room) = (&curve.keys, [f64::NEG_INFINITY, f64::INFINITY]);
    for run in chosen.chunk_by(|a, b| a + 1 == *b) {
        let (first, last) = (run[0], run[run.len() - 1]);
        let floor = first.checked_sub(1).map_or(0.0, |before| keys[before].time + CLEARANCE);
        let ceiling = keys.get(last + 1).map_or(f64::INFINITY, |after| after.time - CLEARANCE);
        room = [room[0].max(floor - keys[first].time), room[1].min(ceiling - keys[last].time)];
    }
    [room[0].min(0.0), room[1].max(0.0)]
}

/// Moves `chosen` keys `later` in time, as far as there is [`room`], and `higher` in value.
///
/// Stretches that were straight slopes stay straight. Level ones ease instead.
pub fn shift(curve: &mut Curve, chosen: &[usize], later: f64, higher: f64) {
    let [least, most] = room(curve, chosen);
    let keys = &mut curve.keys;
    let ends = chosen.chunk_by(|a, b| a + 1 == *b).flat_map(|run| [run[0], run[run.len() - 1] + 1]);
    let is_ramp = |&after: &usize| {
        (1..keys.len()).contains(&after)
            && keys[after].slope_in != 0.0
            && is_straight(&keys[after - 1], &keys[after])
    };
    let ramps: Vec<_> = ends.filter(is_ramp).collect();
    for &index in chosen {
        keys[index].time += later.clamp(least, most);
        keys[index].value += higher;
    }
    ramps.into_iter().for_each(|after| straighten(keys, after));
}

/// Removes `chosen` keys, but for one if that would leave none. Slopes round each gap are smoothed.
pub fn remove(curve: &mut Curve, chosen: &[usize]) {
    let chosen = if chosen.len() == curve.keys.len() { chosen.get(1..) } else { Some(chosen) };
    let chosen = chosen.unwrap_or_default();
    let kept = (0..curve.keys.len()).filter(|index| chosen.binary_search(index).is_err());
    let kept: Vec<_> = kept.collect();
    curve.keys = kept.iter().map(|&index| curve.keys[index]).collect();
    // A slope that suited a sixtieth of a second would throw a long stretch far out.
    for after in (1..kept.len()).filter(|&after| kept[after] > kept[after - 1] + 1) {
        let slope = chord(&curve.keys[after - 1], &curve.keys[after]);
        let tame = |own: f64| own.clamp((3.0 * slope).min(0.0), (3.0 * slope).max(0.0));
        curve.keys[after - 1].slope_out = tame(curve.keys[after - 1].slope_out);
        curve.keys[after].slope_in = tame(curve.keys[after].slope_in);
    }
}

/// Removes as many of `chosen` keys as it can while the curve stays within `tolerance` of every one
/// of them, and gives the new indices of those that are left. They get smooth slopes.
pub fn thin(curve: &mut Curve, chosen: &[usize], tolerance: f64) -> Vec<usize> {
    let old = std::mem::take(&mut curve.keys);
    let mut is_kept = vec![true; old.len()];
    let mut new = Curve::new("", old.clone());
    for run in chosen.chunk_by(|a, b| a + 1 == *b).filter(|run| run.len() > 2) {
        let (first, last) = (run[0], run[run.len() - 1]);
        set_slopes(&mut new, run, Slopes::Smooth);
        (new.keys[first].slope_in, new.keys[last].slope_out) =
            (old[first].slope_in, old[last].slope_out);
        is_kept[first + 1..last].fill(false);
        let mut stretches = vec![(first, last)];
        while let Some((from, to)) = stretches.pop() {
            let bridge = Curve::new("", vec![new.keys[from], new.keys[to]]);
            let miss = |index: usize| (bridge.value_at(old[index].time) - old[index].value).abs();
            let worst = (from + 1..to).max_by(|&a, &b| miss(a).total_cmp(&miss(b)));
            if let Some(worst) = worst.filter(|&worst| miss(worst) > tolerance) {
                // A long stretch is halved first, so that the time doesn't grow with the square.
                let split = if to - from > 1024 { (from + to) / 2 } else { worst };
                is_kept[split] = true;
                stretches.extend([(from, split), (split, to)]);
            }
        }
    }
    let kept: Vec<_> = (0..old.len()).filter(|&index| is_kept[index]).collect();
    curve.keys = kept.iter().map(|&index| new.keys[index]).collect();
    (0..kept.len()).filter(|&index| chosen.binary_search(&kept[index]).is_ok()).collect()
}

/// A rule for a key's slopes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slopes {
    /// One slope on both sides, which overshoots neither neighbour.
    Smooth,
    /// Level.
    Flat,
    /// Straight at each neighbour.
    Straight,
}

/// Gives `chosen` keys their slopes by `rule`.
pub fn set_slopes(curve: &mut Curve, chosen: &[usize], rule: Slopes) {
    let keys = &mut curve.keys;
    for &index in chosen {
        let before = index.checked_sub(1).map_or(0.0, |before| chord(&keys[before], &keys[index]));
        let after = keys.get(index + 1).map_or(0.0, |after| chord(&keys[index], after));
        // The harmonic mean is at most twice either chord, which keeps both stretches monotone.
        let smooth =
            if before * after > 0.0 { 2.0 * before * after / (before + after) } else { 0.0 };
        (keys[index].slope_in, keys[index].slope_out) = match rule {
            Slopes::Smooth => (smooth, smooth),
            Slopes::Flat => (0.0, 0.0),
            Slopes::Straight => (before, after),
        };
    }
}

/// Puts `copied` keys, which are in order of time, in place of those from their first to their
/// last, and gives their indices.
pub fn paste(curve: &mut Curve, copied: &[Key]) -> std::ops::Range<usize> {
    let (Some(first), Some(last)) = (copied.first(), copied.last()) else { return 0..0 };
    let from = curve.keys.partition_point(|key| key.time < first.time - SAME_TIME);
    let to = curve.keys.partition_point(|key| key.time <= last.time + SAME_TIME);
    curve.keys.splice(from..to, copied.iter().copied());
    from..from + copied.len()
}
