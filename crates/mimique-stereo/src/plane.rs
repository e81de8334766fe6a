//! Images of numbers, made a row at a time on all threads. NaN stands for no value.

use mimique_camera::Grey;
use rayon::prelude::*;

/// The rows that a thread takes at once.
const BAND: usize = 16;

/// Runs `body`, compiled for the widest vectors that the processor has.
#[inline(always)]
pub fn vectorized<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// An image whose rows `fill(y, row, scratch)` writes. It must be inlined to be vectorised.
pub fn by_rows(
    [width, height]: [usize; 2],
    fill: impl Fn(usize, &mut [f32], &mut Vec<f32>) + Sync,
) -> Grey {
    let mut levels = vec![0.0; width * height];
    let bands = levels.par_chunks_mut((BAND * width).max(1)).enumerate();
    bands.for_each_init(Vec::new, |scratch, (band, rows)| {
        vectorized(
            #[inline(always)]
            || {
                for (y, row) in rows.chunks_exact_mut(width).enumerate() {
                    fill(band * BAND + y, row, scratch);
                }
            },
        );
    });
    Grey { width, height, levels }
}

/// [`by_rows`], with the closure inlined.
macro_rules! plane {
    ($size:expr, |$y:pat_param, $row:pat_param, $scratch:pat_param| $body:expr) => {
        $crate::plane::by_rows(
            $size,
            #[inline(always)]
            |$y, $row, $scratch| $body,
        )
    };
}
pub(crate) use plane;

/// Sets each of `row` to `value(x)`.
#[inline(always)]
pub fn set<T>(row: &mut [T], mut value: impl FnMut(usize) -> T) {
    // Counting up to the length is what lets the compiler drop the caller's bounds checks.
    #[allow(clippy::needless_range_loop)]
    for x in 0..row.len() {
        row[x] = value(x);
    }
}

pub fn size(image: &Grey) -> [usize; 2] {
    [image.width, image.height]
}

/// Row `y + step`, or the nearest that there is.
#[inline(always)]
pub fn near_row(image: &Grey, y: usize, step: isize) -> &[f32] {
    image.row(y.saturating_add_signed(step).min(image.height - 1))
}

/// The means of `value` over squares of four pixels.
#[inline(always)]
pub fn halved_with(image: &Grey, value: impl Fn(f32) -> f32 + Sync) -> Grey {
    plane!([image.width / 2, image.height / 2], |y, row, _| {
        let [a, b] = [0, 1].map(|step| &image.row(2 * y + step).as_chunks::<2>().0[..row.len()]);
        set(row, |x| 0.25 * (value(a[x][0]) + value(a[x][1]) + value(b[x][0]) + value(b[x][1])));
    })
}

pub fn halved(image: &Grey) -> Grey {
    halved_with(image, |level| level)
}

/// The weighted mean over a tent that reaches `reach` pixels, with zeros beyond the image.
///
/// Each pixel is `channels` numbers, side by side.
pub fn blurred(image: &Grey, reach: usize, channels: usize) -> Grey {
    let weight = |tap: usize| (reach + 1 - tap.abs_diff(reach)) as f32 / (reach + 1).pow(2) as f32;
    #[inline(always)]
    fn add(to: &mut [f32], weight: f32, from: &[f32]) {
        to.iter_mut().zip(from).for_each(|(to, from)| *to += weight * from);
    }
    plane!(size(image), |y, row, sums| {
        sums.clear();
        sums.resize(row.len() + 2 * reach * channels, 0.0);
        for other in y.saturating_sub(reach)..(y + reach + 1).min(image.height) {
            add(&mut sums[reach * channels..], weight(other + reach - y), image.row(other));
        }
        for tap in 0..=2 * reach {
            add(row, weight(tap), &sums[tap * channels..]);
        }
    })
}

/// The value a quarter of the way from `own` to `other`, unless an edge or a hole parts them.
#[inline(always)]
fn towards(own: f32, other: f32) -> f32 {
    if (other - own).abs() < 1.5 { own + 0.25 * (other - own) } else { own }
}

/// Row `y` of a field of disparities at twice its size. `between` has room for a row and two more.
#[inline(always)]
pub fn doubled_row(field: &Grey, y: usize, between: &mut [f32], row: &mut [f32]) {
    let width = field.width;
    let own = &field.row(y / 2)[..width];
    let other = &near_row(field, y / 2, if y.is_multiple_of(2) { -1 } else { 1 })[..width];
    (between[0], between[width + 1]) = (f32::NAN, f32::NAN);
    set(&mut between[1..][..width], |x| towards(own[x], other[x]));
    let (before, own, after) = (&between[..width], &between[1..][..width], &between[2..][..width]);
    set(&mut row.as_chunks_mut::<2>().0[..width], |x| {
        [2.0 * towards(own[x], before[x]), 2.0 * towards(own[x], after[x])]
    });
}

/// A field of disparities at twice its size.
pub fn doubled(field: &Grey) -> Grey {
    plane!([2 * field.width, 2 * field.height], |y, row, between| {
        between.resize(field.width + 2, 0.0);
        doubled_row(field, y, between, row);
    })
}
