//! Steadies a frame's depth by the frames on each side.

use mimique_camera::Grey;

use crate::Depth;
use crate::plane::{blurred, plane, set, size};

/// The jolt in pixels of the image that noise explains, where two views have this `likeness`.
#[inline(always)]
fn noise(likeness: f32) -> f32 {
    let likeness = likeness.clamp(0.5, 0.99);
    1.6 * ((1.0 - likeness) / likeness).sqrt()
}

/// The disparities of `depth`, averaged with its neighbours' where they move too evenly to blur.
///
/// Steady motion isn't delayed, and a jolt that is larger than the noise is kept.
pub fn steadied(depth: &Depth, neighbours: [Option<&Depth>; 2]) -> Grey {
    let field = &depth.field;
    let (before, after, share) = match neighbours.map(|depth| depth.map(|depth| &depth.field)) {
        [Some(before), Some(after)] => (before, after, 1.0 / 3.0),
        [Some(only), None] | [None, Some(only)] => (only, only, 0.25),
        [None, None] => return field.clone(),
    };
    let scale = field.width as f32 / depth.image.width as f32;
    let jolts = plane!(size(field), |y, row, _| {
        let (before, after) = (&before.row(y)[..row.len()], &after.row(y)[..row.len()]);
        let (own, likeness) = (&field.row(y)[..row.len()], &depth.likeness.row(y)[..row.len()]);
        set(row, |x| {
            let jolt = (before[x] + after[x] - 2.0 * own[x]) / (scale * noise(likeness[x]));
            if jolt.abs() < 4.0 { jolt } else { 4.0 }
        });
    });
    let squares = plane!(size(field), |y, row, _| {
        row.iter_mut().zip(jolts.row(y)).for_each(|(square, jolt)| *square = jolt * jolt);
    });
    let unrest = blurred(&squares, 2, 1);
    plane!(size(field), |y, row, _| {
        let (jolts, unrest) = (&jolts.row(y)[..row.len()], &unrest.row(y)[..row.len()]);
        let (own, likeness) = (&field.row(y)[..row.len()], &depth.likeness.row(y)[..row.len()]);
        set(row, |x| {
            own[x] + share * scale * noise(likeness[x]) * jolts[x] / (1.0 + unrest[x] * unrest[x])
        });
    })
}
