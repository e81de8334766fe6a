//! How far light spreads in skin: the six Gaussians of d'Eon and Luebke (2007).

use glam::{Vec3, Vec4};

/// Each Gaussian's variance in mm², and its weights in red, green and blue.
const GAUSSIANS: [(f32, [f32; 3]); 6] = [
    (0.0064, [0.233, 0.455, 0.649]),
    (0.0484, [0.100, 0.336, 0.344]),
    (0.187, [0.118, 0.198, 0.0]),
    (0.567, [0.113, 0.007, 0.007]),
    (1.99, [0.358, 0.004, 0.0]),
    (7.41, [0.078, 0.0, 0.0]),
];

pub(super) const MOST_BLURS: usize = GAUSSIANS.len();

/// The blurs that are worth making, each of the one before it.
pub(super) struct Cascade {
    /// The weights of the Gaussians that are far narrower than a pixel.
    pub sharp: Vec3,
    /// Each blur as the `Stage` of `skin_blur.wgsl`.
    pub blurs: Vec<[Vec4; 2]>,
}

impl Cascade {
    /// The cascade for pixels this many `millimetres` wide.
    pub fn new(millimetres: f32) -> Self {
        let (mut cascade, mut reached) = (Self { sharp: Vec3::ZERO, blurs: Vec::new() }, 0f32);
        for (variance, weights) in GAUSSIANS {
            if variance < 0.08 * millimetres * millimetres {
                cascade.sharp += Vec3::from(weights);
            } else {
                // Light that is blurred already can be sampled in strides, with a ripple below 1%.
                let stride = Vec4::splat((1.9 * (reached / variance).sqrt()).max(0.25));
                cascade.blurs.push([Vec3::from(weights).extend(variance - reached), stride]);
                reached = variance;
            }
        }
        cascade
    }
}

/// WGSL for the light that passes through skin, given the square of its thickness in millimetres.
pub(super) fn transmittance() -> String {
    let terms = GAUSSIANS.map(|(variance, [red, green, blue])| {
        format!("vec3f({red:?}, {green:?}, {blue:?}) * exp(-min(square / {variance:?}, 60.0))")
    });
    format!("fn transmittance(square: f32) -> vec3f {{ return {}; }}", terms.join(" + "))
}
