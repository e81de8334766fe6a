//! A tile of skin's fine relief, for skin whose own maps have none.

use std::sync::LazyLock;

use glam::{IVec2, Vec2, Vec3, ivec2, vec2};
use mimique_mesh::{Bitmap, Image, Texels, Texture, ramp};

const SIDE: usize = 384;
/// The metres that the tile spans.
pub(super) const TILE: f32 = 0.032;

/// Three numbers from 0 to 1 for a cell of a grid that repeats after `count`.
fn dice(cell: IVec2, count: i32) -> Vec3 {
    let [x, y] = cell.rem_euclid(IVec2::splat(count)).to_array().map(|at| at as u64);
    let mix = |bits: u64| (bits ^ bits >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = mix(mix(x << 40 | y << 20 | count as u64));
    Vec3::from([16, 32, 48].map(|shift| f32::from((bits >> shift) as u16))) / 65536.0
}

/// Of points scattered one to a cell: the distances in cells to the two nearest, and a number that
/// belongs to the nearest.
fn nearest(place: Vec2, count: i32) -> (f32, f32, f32) {
    let place = place * count as f32;
    let (mut first, mut second, mut own) = (f32::MAX, f32::MAX, 0.0);
    for index in 0..9 {
        let cell = place.floor().as_ivec2() + ivec2(index % 3 - 1, index / 3 - 1);
        let dice = dice(cell, count);
        let square = place.distance_squared(cell.as_vec2() + dice.truncate());
        if square < first {
            (first, second, own) = (square, first, dice.z);
        } else {
            second = second.min(square);
        }
    }
    (first.sqrt(), second.sqrt(), own)
}

/// In millimetres: pores, the net of furrows between them, and a gentle swell.
fn height(place: Vec2) -> f32 {
    let (pore, _, size) = nearest(place, 30);
    let (near, next, _) = nearest(place, 53);
    let swell = nearest(place, 14).0;
    let pit = 1.0 - ramp(0.0, 0.2 + 0.16 * size, pore);
    -(0.012 + 0.03 * size * size) * pit + 0.011 * ramp(0.0, 0.5, next - near)
        - 0.035 * swell * swell
}

/// Slopes across and down in red and green, and height in blue, each about 0.5.
pub(super) fn tile() -> &'static Texture {
    static TEXTURE: LazyLock<Texture> = LazyLock::new(|| {
        Texture::new(Image::lazy("pores", None, || {
            let place = |at: usize| vec2((at % SIDE) as f32, (at / SIDE) as f32) / SIDE as f32;
            let heights: Vec<_> = (0..SIDE * SIDE).map(place).map(height).collect();
            let mean = heights.iter().sum::<f32>() / heights.len() as f32;
            let at = |x: usize, y: usize| heights[y % SIDE * SIDE + x % SIDE];
            let texel = |index: usize| {
                let (x, y) = (index % SIDE + SIDE, index / SIDE + SIDE);
                let rise = vec2(at(x + 1, y) - at(x - 1, y), at(x, y + 1) - at(x, y - 1));
                let slope = rise * SIDE as f32 / (2000.0 * TILE);
                let all = slope.extend(8.0 * (at(x, y) - mean)).extend(1.0);
                all.to_array().map(|value| (128.5 + 255.0 * value) as u8)
            };
            let texels = Texels::Rgba((0..SIDE * SIDE).map(texel).collect());
            Ok(Bitmap::new(SIDE as u32, SIDE as u32, texels))
        }))
    });
    &TEXTURE
}
