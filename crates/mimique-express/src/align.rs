//! Dynamic time warping between two motions.

use crate::motion::Motion;

/// Motions are compared at this many even steps.
pub(crate) const STEPS: usize = 400;

/// Activity is held over this many seconds either side, which bridges the cycles of a lip-smack.
/// Otherwise a rhythm would be pulled about to fit an expression that has none.
const HOLD: f64 = 0.13;

/// The cost of one step of stretching, which keeps the warp even where nothing tells against it.
const STRETCHING: f64 = 0.002;

/// What a motion is compared by, at each step.
pub(crate) struct Outline {
    /// Poses, of which the strongest has length one.
    poses: Vec<Vec<f64>>,
    /// The length of the pose, with brief dips filled.
    activity: Vec<f64>,
}

fn distance_squared(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

/// Each value replaced by `pick` over those within `reach` of it.
fn spread(values: &[f64], reach: usize, pick: fn(f64, f64) -> f64) -> Vec<f64> {
    let near = |at: usize| &values[at.saturating_sub(reach)..(at + reach + 1).min(values.len())];
    (0..values.len()).map(|at| near(at).iter().copied().fold(values[at], pick)).collect()
}

impl Outline {
    pub fn of(motion: &Motion) -> Self {
        let mut poses = motion.rows(STEPS);
        let length = |pose: &Vec<f64>| pose.iter().map(|value| value * value).sum::<f64>().sqrt();
        let peak = poses.iter().map(length).fold(f64::MIN_POSITIVE, f64::max);
        poses.iter_mut().flatten().for_each(|value| *value /= peak);
        let lengths: Vec<_> = poses.iter().map(length).collect();
        let reach = ((HOLD / motion.clip.duration() * STEPS as f64) as usize).min(STEPS / 8);
        Self { activity: spread(&spread(&lengths, reach, f64::max), reach, f64::min), poses }
    }

    /// For each of its own steps, the matching share of `other`'s duration, from 0 to 1.
    ///
    /// Takes of the same expression are matched `by_pose` too, and others by activity alone.
    pub fn warp_to(&self, other: &Self, by_pose: bool) -> Vec<f64> {
        const SIDE: usize = STEPS + 1;
        let cost = |own: usize, theirs: usize| {
            let poses = || distance_squared(&self.poses[own], &other.poses[theirs]);
            (self.activity[own] - other.activity[theirs]).powi(2)
                + if by_pose { poses() } else { 0.0 }
        };
        let mut totals = vec![0.0f64; SIDE * SIDE];
        // The cheapest way into a cell, and the cell that it comes from.
        let way_in = |totals: &[f64], own: usize, theirs: usize| {
            let ways = [(1, 1, 0.0), (1, 0, STRETCHING), (0, 1, STRETCHING)].into_iter();
            let from = ways.filter_map(|(up, left, toll)| {
                let cell = (own.checked_sub(up)?, theirs.checked_sub(left)?);
                Some((totals[cell.0 * SIDE + cell.1] + toll, cell))
            });
            from.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        for (own, theirs) in (0..SIDE * SIDE).map(|cell| (cell / SIDE, cell % SIDE)) {
            let so_far = way_in(&totals, own, theirs).map_or(0.0, |way| way.0);
            totals[own * SIDE + theirs] = so_far + cost(own, theirs);
        }
        let (mut met, mut cell) = (vec![(0.0, 0.0); SIDE], Some((STEPS, STEPS)));
        while let Some((own, theirs)) = cell {
            met[own] = (met[own].0 + theirs as f64 / STEPS as f64, met[own].1 + 1.0);
            cell = way_in(&totals, own, theirs).map(|way| way.1);
        }
        smoothed(met.iter().map(|(sum, count)| sum / count).collect())
    }
}

/// A path of whole steps made smooth and strictly rising, from 0 to 1.
fn smoothed(mut warp: Vec<f64>) -> Vec<f64> {
    const EVEN_SHARE: f64 = 0.02;
    (warp[0], warp[STEPS]) = (0.0, 1.0);
    for _ in 0..24 {
        let middles: Vec<_> = warp.windows(3).map(|w| (w[0] + 2.0 * w[1] + w[2]) / 4.0).collect();
        warp[1..STEPS].copy_from_slice(&middles);
    }
    let even = |step: usize| step as f64 / STEPS as f64;
    warp.iter().enumerate().map(|(step, at)| at + EVEN_SHARE * (even(step) - at)).collect()
}

/// The value of `warp` between its steps.
pub(crate) fn between(warp: &[f64], step: f64) -> f64 {
    let before = (step as usize).min(STEPS - 1);
    warp[before] + (warp[before + 1] - warp[before]) * (step - before as f64)
}

/// The step, with its fraction, at which a rising `warp` reaches `value`.
pub(crate) fn step_of(warp: &[f64], value: f64) -> f64 {
    let before = warp.partition_point(|&at| at <= value).clamp(1, STEPS) - 1;
    let rise = warp[before + 1] - warp[before];
    before as f64 + if rise > 0.0 { ((value - warp[before]) / rise).clamp(0.0, 1.0) } else { 0.0 }
}
