//! Sparse keys for densely sampled motion.
//!
//! Keys go first on the turning points, where an animator would put them. Between those, each
//! segment is the longest that stays within the tolerance.

use mimique_rig::{Curve, Key};

use crate::controls::Control;
use crate::stage::{Grid, calm_slope};

/// Samples this close are equal but for rounding.
const ROUNDING: f32 = 2e-6;

/// The furthest sample after `from`, up to `limit`, that `fits`. The very next one always does.
pub fn furthest(from: usize, limit: usize, fits: impl Fn(usize) -> bool) -> usize {
    let (mut good, mut bad) = (from + 1, (from + 64).min(limit));
    while fits(bad) {
        if bad == limit {
            return limit;
        }
        (good, bad) = (bad, (2 * bad - from).min(limit));
    }
    while bad > good + 1 {
        let middle = (good + bad) / 2;
        *(if fits(middle) { &mut good } else { &mut bad }) = middle;
    }
    good
}

/// The samples at which `values` turn by more than `least`, both ends of any plateau there,
/// and the last sample.
fn turning_points(values: &[f32], least: f32) -> Vec<usize> {
    let (mut points, mut heading) = (Vec::new(), 0.0f32);
    let (mut first, mut last) = (0, 0);
    for (sample, &value) in values.iter().enumerate() {
        let change = value - values[first];
        if change.abs() <= ROUNDING {
            last = if last + 1 == sample { sample } else { last };
        } else if change * heading > 0.0 {
            (first, last) = (sample, sample);
        } else if change.abs() > least {
            points.extend([first, last]);
            (heading, first, last) = (change.signum(), sample, sample);
        }
    }
    points.extend([first, values.len() - 1]);
    points.dedup();
    points
}

/// The curve of `control`, which is within `tolerance(sample)` of each of its `values`.
///
/// It is smooth at every key, and never passes the control's limits.
pub fn curve(
    control: &Control,
    grid: Grid,
    values: &[f32],
    (usual, tolerance): (f32, impl Fn(usize) -> f32),
) -> Curve {
    let key = |sample: usize, value: f32, slope: f32| {
        let slope = f64::from(slope) * grid.rate;
        Key::new(grid.time(sample), control.default + f64::from(value), slope, slope)
    };
    if values.is_empty() {
        let ends = [0, grid.count - 1].into_iter().take(grid.count);
        return Curve::new(&control.name, ends.map(|sample| key(sample, 0.0, 0.0)).collect());
    }
    // A long faint tail would cost several keys.
    let faint = 0.8 * (0..values.len()).map(&tolerance).fold(0.3 * usual, f32::min);
    let exact = values;
    let values: Vec<f32> = exact.iter().map(|&v| if v.abs() < faint { 0.0 } else { v }).collect();
    let mut slopes = vec![0.0; values.len()];
    for (slope, near) in slopes[1..].iter_mut().zip(values.windows(3)) {
        *slope = calm_slope(near[1] - near[0], near[2] - near[1]);
    }
    let fits = |a: usize, b: usize| {
        let length = (b - a) as f32;
        let (start, rise) = (values[a], values[b] - values[a]);
        let (leaving, arriving) = (slopes[a] * length, slopes[b] * length);
        let (square, cube) =
            (3.0 * rise - 2.0 * leaving - arriving, leaving + arriving - 2.0 * rise);
        let is_near = |sample: usize| {
            let t = (sample - a) as f32 / length;
            let error = start + t * (leaving + t * (square + t * cube)) - exact[sample];
            error.abs() <= tolerance(sample).max(ROUNDING)
        };
        // A cubic stays between its ends and its handles.
        let handles = [start + leaving / 3.0, values[b] - arriving / 3.0];
        handles.iter().all(|handle| (control.low..=control.high).contains(handle))
            && is_near((a + b) / 2)
            && (a + 1..b).all(is_near)
    };
    let (mut keys, mut at) = (vec![key(0, values[0], 0.0)], 0);
    for point in turning_points(&values, 2.0 * usual.max(ROUNDING)) {
        while at < point {
            at = furthest(at, point, |end| fits(at, end));
            keys.push(key(at, values[at], slopes[at]));
        }
    }
    Curve::new(&control.name, keys)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(mimique_testkit::seeded(200))]

        #[test]
        fn a_curve_follows_any_samples_within_its_limits(
            steps in prop::collection::vec((-0.4..1.4f32, 1..30usize), 1..20),
            tolerance in 0.0..0.1f32,
            spread in 0.0..5.0,
        ) {
            let mut values: Vec<f32> = steps.iter().flat_map(|&(v, n)| vec![v; n]).collect();
            crate::stage::blur(&mut values, spread);
            values.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0));
            let control = Control { name: "c".into(), default: 0.0, low: 0.0, high: 1.0 };
            let grid = Grid { rate: 120.0, stride: 4, count: values.len() };
            let curve = curve(&control, grid, &values, (tolerance, |_| tolerance));
            for (sample, &value) in values.iter().enumerate() {
                let error = curve.value_at(grid.time(sample)) as f32 - value;
                prop_assert!(error.abs() <= tolerance + 1e-5);
                let between = curve.value_at(grid.time(sample) + 0.004);
                prop_assert!((-1e-6..=1.0 + 1e-6).contains(&between));
            }
        }
    }
}
