//! Removes a field's specks, and bridges its small holes.

use mimique_camera::Grey;

/// Neighbours whose disparities differ by more than this are on different surfaces.
const CONNECTED: f32 = 1.0;

/// Empties the connected patches of `field` for whose pixels `keep` is false.
pub fn sift(field: &mut Grey, keep: impl Fn(&[u32]) -> bool) {
    let Grey { width, levels, .. } = field;
    let (width, mut patch) = (*width, Vec::new());
    // What is left to visit. A row of NaN at each end spares the tests for edges.
    let mut left = vec![f32::NAN; levels.len() + 2 * width];
    left[width..][..levels.len()].copy_from_slice(levels);
    for start in 0..levels.len() {
        if left[start + width].is_nan() {
            continue;
        }
        left[start + width] = f32::NAN;
        patch.clear();
        patch.push(start as u32);
        let mut next = 0;
        while let Some(&at) = patch.get(next) {
            let (at, own) = (at as usize + width, levels[at as usize]);
            for other in [at - 1, at + 1, at - width, at + width] {
                if (left[other] - own).abs() <= CONNECTED {
                    left[other] = f32::NAN;
                    patch.push((other - width) as u32);
                }
            }
            next += 1;
        }
        if !keep(&patch) {
            patch.iter().for_each(|&at| levels[at as usize] = f32::NAN);
        }
    }
}

/// Interpolates across holes of up to `longest` pixels, down columns and then along rows.
///
/// What only one camera sees is as wide as the jump beside it, and stays a hole.
pub fn bridge(field: &mut Grey, longest: usize) {
    let Grey { width, height, levels } = field;
    let span = |levels: &mut [f32], end: usize, steps: usize, stride: usize| {
        let start = end - steps * stride;
        let (from, rise) = (levels[start], levels[end] - levels[start]);
        if rise.abs() <= 0.5 + 0.45 * steps as f32 {
            for step in 1..steps {
                levels[start + step * stride] = from + rise * step as f32 / steps as f32;
            }
        }
    };
    let mut above = vec![0; *width];
    for y in 0..*height {
        for (x, above) in above.iter_mut().enumerate() {
            let at = y * *width + x;
            if !levels[at].is_nan() {
                let steps = y - std::mem::replace(above, y);
                if (2..=longest + 1).contains(&steps) {
                    span(levels, at, steps, *width);
                }
            }
        }
    }
    for row in levels.chunks_exact_mut(*width) {
        let mut before = 0;
        for x in 0..row.len() {
            if !row[x].is_nan() {
                let steps = x - std::mem::replace(&mut before, x);
                if (2..=longest + 1).contains(&steps) {
                    span(row, x, steps, 1);
                }
            }
        }
    }
}

/// Carries a surface that is turning away up to `most` pixels further, along its own slope.
///
/// The search prefers surfaces that face the camera, so it stops short of a cheek's edge.
pub fn extend(field: &mut Grey, most: usize) {
    /// The slope is taken between these many pixels inside the edge.
    const INSIDE: [isize; 2] = [2, 7];
    let Grey { width, height, levels } = field;
    let (width, found) = (*width as isize, levels.clone());
    let margin = INSIDE[1].max(most as isize) + 1;
    for y in margin..*height as isize - margin {
        for at in y * width + margin..(y + 1) * width - margin {
            let value = |step: isize| found[(at + step) as usize];
            if value(0).is_nan() || !(value(-1) + value(1) + value(-width) + value(width)).is_nan()
            {
                continue;
            }
            for way in [-1, 1, -width, width].into_iter().filter(|&way| value(way).is_nan()) {
                let from = value(-INSIDE[0] * way);
                let fall = (value(-INSIDE[1] * way) - from) / (INSIDE[1] - INSIDE[0]) as f32;
                if !(0.12..1.2).contains(&fall) {
                    continue;
                }
                // A rounded surface falls away ever faster.
                let fall = 1.5 * fall;
                let free = (1..=most as isize).take_while(|&step| value(step * way).is_nan());
                for step in (1 - INSIDE[0]..=0).chain(free) {
                    let level = &mut levels[(at + step * way) as usize];
                    *level = level.min(from - fall * (step + INSIDE[0]) as f32);
                }
            }
        }
    }
}
