//! The series of He, Torrance, Sillion and Greenberg (1991), as a table.
//!
//! A surface whose heights have the deviation σ and the correlation length τ spreads light by
//! `Σ gᵐ e⁻ᵍ / (m! m) · exp(−v²τ² / 4m)`, where g is the squared change of phase over σ, and v is
//! the change of the wave vector along the surface. The table holds this times `g + 1`, over
//! `vτ / (2 √(g + 1))` and `log₂(g + 1)`, in which it is smooth and near 1 at its peak.

use half::f16;
use wgpu::{TextureFormat, TextureView};

use super::kit;
use crate::Gpu;

const SIDE: usize = 96;
/// The ends of the table's two axes.
const REACH: f64 = 4.0;
const OCTAVES: f64 = 8.0;
/// σ in micrometres. Roughness sets τ.
const HEIGHT: f64 = 0.35;

pub(super) fn constants() -> String {
    format!(
        "const HE_SIDE = {SIDE}.0; const HE_REACH = {REACH:?}; const HE_OCTAVES = {OCTAVES:?}; \
        const HE_HEIGHT = {HEIGHT:?};"
    )
}

fn series(across: f64, g: f64) -> f64 {
    let terms = (g + 8.0 * g.sqrt() + 12.0) as u32;
    let (mut chance, mut sum) = ((-g).exp(), 0.0);
    for m in (1..=terms).map(f64::from) {
        chance *= g / m;
        if chance > 1e-9 {
            sum += chance / m * (-across * across * (g + 1.0) / m).exp();
        }
    }
    sum * (g + 1.0)
}

pub(super) fn table(gpu: &Gpu) -> TextureView {
    let share = |index: usize| index as f64 / (SIDE - 1) as f64;
    let texel =
        |at: usize| series(share(at % SIDE) * REACH, (share(at / SIDE) * OCTAVES).exp2() - 1.0);
    let texels: Vec<_> = (0..SIDE * SIDE).map(texel).map(f16::from_f64).collect();
    kit::upload(gpu, [SIDE as u32; 2], (TextureFormat::R16Float, 1), &texels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_has_the_limits_of_smooth_and_of_rough_surfaces() {
        for across in [0.0, 0.5, 1.0f64] {
            let beckmann = (-across * across).exp();
            assert!((series(across, 250.0) / beckmann - 1.0).abs() < 0.01);
            assert!((series(across, 1e-3) / (1e-3 * beckmann) - 1.0).abs() < 0.01);
        }
    }
}
