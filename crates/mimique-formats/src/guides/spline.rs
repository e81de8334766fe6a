//! Rational B-splines, by de Boor's algorithm. Bézier curves are those with repeated knots.

use glam::{DVec4, Vec3, Vec4Swizzles};

/// The points made for each control point, and the most in all.
const DENSITY: usize = 4;
const MOST: usize = 256;

/// The knots that make a B-spline a chain of Bézier segments with these `joints`.
pub(super) fn bezier_knots(joints: &[f64], degree: usize) -> Vec<f64> {
    let repeats = |at: usize| degree + usize::from(at == 0 || at + 1 == joints.len());
    (0..joints.len()).flat_map(|at| std::iter::repeat_n(joints[at], repeats(at))).collect()
}

/// Points along `range` of the curve whose `controls` are multiplied by their weights.
///
/// There must be `degree + 1` more `knots` than controls, in order, and more controls than `degree`.
pub(super) fn sample(
    controls: &[DVec4],
    knots: &[f64],
    degree: usize,
    range: [f64; 2],
) -> Vec<Vec3> {
    let [from, to] = range.map(|end| end.clamp(knots[degree], knots[controls.len()]));
    let steps = ((controls.len() - 1) * DENSITY).min(MOST);
    let at = |step: usize| {
        let u = from + (to - from) * step as f64 / steps as f64;
        // The span that holds `u` and has a length, even at either end.
        let before = |&knot: &f64| knot < u || knot <= knots[degree];
        let span = knots.partition_point(before).clamp(degree + 1, controls.len()) - 1;
        let mut blend = controls[span - degree..=span].to_vec();
        for round in 1..=degree {
            for index in (round..=degree).rev() {
                let (low, high) = (knots[span - degree + index], knots[span + 1 + index - round]);
                let share = if high > low { (u - low) / (high - low) } else { 0.0 };
                blend[index] = blend[index - 1].lerp(blend[index], share);
            }
        }
        (blend[degree].xyz() / blend[degree].w).as_vec3()
    };
    (0..=steps).map(at).collect()
}
