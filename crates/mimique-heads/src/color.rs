//! Colours for painting heads.

use std::sync::LazyLock;

use glam::Vec3;

/// Linear RGB from a colour written as `0xRRGGBB`.
#[inline]
pub fn srgb(hex: u32) -> Vec3 {
    static LEVELS: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|level| (level as f32 / 255.0).powf(2.2)));
    let ([_, red, green, blue], levels) = (hex.to_be_bytes(), &*LEVELS);
    Vec3::new(levels[red as usize], levels[green as usize], levels[blue as usize])
}

/// Lays sRGB colours over `base` in turn, each at its strength.
pub fn wash(base: Vec3, washes: &[(u32, f32)]) -> Vec3 {
    washes.iter().fold(base, |color, &(over, strength)| color.lerp(srgb(over), strength))
}
