//! Polylines.

use glam::Vec3;

/// The length along `points`.
pub fn curve_length(points: &[Vec3]) -> f32 {
    points.windows(2).map(|pair| pair[0].distance(pair[1])).sum()
}

/// `count` points at even steps along `points`, with the same ends.
///
/// # Panics
///
/// If either has fewer than two.
pub fn resample(points: &[Vec3], count: usize) -> Vec<Vec3> {
    assert!(points.len() >= 2 && count >= 2, "a curve has two ends");
    let step = curve_length(points) / (count - 1) as f32;
    let (mut segment, mut passed) = (0, 0.0);
    let span = |segment: usize| points[segment].distance(points[segment + 1]);
    let at = |index: usize| {
        let wanted = step * index as f32;
        while segment + 2 < points.len() && passed + span(segment) < wanted {
            passed += span(segment);
            segment += 1;
        }
        let share = (wanted - passed) / span(segment).max(f32::MIN_POSITIVE);
        points[segment].lerp(points[segment + 1], share.clamp(0.0, 1.0))
    };
    (0..count).map(at).collect()
}
