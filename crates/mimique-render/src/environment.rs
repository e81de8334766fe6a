//! Light from all round, filtered for matt and for glossy surfaces.
//!
//! Matt surfaces take nine spherical harmonics (Ramamoorthi and Hanrahan, 2001). Glossy ones take
//! a chain of images blurred by the GGX lobe (Karis, 2013).

use std::f32::consts::{PI, TAU};
use std::fmt;
use std::sync::{Arc, LazyLock};

use glam::{Vec2, Vec3, vec2, vec3};
use mimique_core::{Error, Result};
use mimique_mesh::ramp;
use rayon::prelude::*;

use crate::camera::towards;

/// Images in the chain, whose roughness runs evenly from 0 to 1.
pub(crate) const LEVELS: usize = 5;

/// The light that arrives from every direction. Clones share their images.
#[derive(Clone)]
pub struct Environment(pub(crate) Arc<Filtered>);

pub(crate) struct Filtered {
    /// What a white matt surface shows, as factors on [`harmonics`].
    pub matt: [Vec3; 9],
    pub glossy: Vec<Panorama>,
}

/// An equirectangular image, twice as wide as high, with +Z in the middle.
pub(crate) struct Panorama {
    pub height: usize,
    pub texels: Vec<Vec3>,
}

impl Panorama {
    fn new(height: usize, texel: impl Fn(usize, usize) -> Vec3 + Sync) -> Self {
        let at = |index: usize| texel(index % (2 * height), index / (2 * height));
        Self { height, texels: (0..2 * height * height).into_par_iter().map(at).collect() }
    }

    fn of(height: usize, light: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        Self::new(height, |x, y| light(direction(height, x, y)))
    }

    fn halved(&self) -> Self {
        let at = |x: usize, y: usize| self.texels[y * 2 * self.height + x];
        let pair = |x: usize, y: usize| at(2 * x, y) + at(2 * x + 1, y);
        Self::new(self.height / 2, |x, y| (pair(x, 2 * y) + pair(x, 2 * y + 1)) / 4.0)
    }

    /// Each texel's direction, solid angle and light.
    fn patches(&self) -> Vec<(Vec3, f32, Vec3)> {
        let patch = |(index, &light): (usize, &Vec3)| {
            let way = direction(self.height, index % (2 * self.height), index / (2 * self.height));
            (way, (PI / self.height as f32).powi(2) * way.with_y(0.0).length(), light)
        };
        self.texels.iter().enumerate().map(patch).collect()
    }

    /// Its mean over the GGX lobe of `roughness` round each texel of an image this `height`.
    fn blurred(&self, height: usize, roughness: f32) -> Self {
        let (patches, width) = (self.patches(), roughness.powi(4));
        Self::of(height, |normal| {
            let (mut sum, mut total) = (Vec3::ZERO, 0.0);
            for &(way, area, light) in &patches {
                let cosine = normal.dot(way);
                let spread = 0.5 * (1.0 + cosine) * (width - 1.0) + 1.0;
                let weight = area * cosine.max(0.0) / (spread * spread);
                (sum, total) = (sum + light * weight, total + weight);
            }
            sum / total
        })
    }
}

fn direction(height: usize, x: usize, y: usize) -> Vec3 {
    let place = (vec2(x as f32, y as f32) + 0.5) / vec2(2.0, 1.0) / height as f32;
    towards((0.5 - place.x) * TAU, (0.5 - place.y) * PI)
}

pub(crate) fn harmonics(Vec3 { x, y, z }: Vec3) -> [f32; 9] {
    [1.0, x, y, z, x * y, y * z, x * z, 3.0 * z * z - 1.0, x * x - y * y]
}

impl Filtered {
    fn new(sharp: Panorama) -> Self {
        // Each harmonic's squared norm over 4π, times its share of the cosine lobe.
        const GAINS: [f32; 9] = [1.0, 2.0, 2.0, 2.0, 3.75, 3.75, 3.75, 0.3125, 0.9375];
        let half = sharp.halved();
        let quarter = half.halved();
        let eighth = quarter.halved();
        let mut matt = [Vec3::ZERO; 9];
        for (way, area, light) in quarter.patches() {
            for ((sum, harmonic), gain) in matt.iter_mut().zip(harmonics(way)).zip(GAINS) {
                *sum += light * (area * harmonic * gain / (4.0 * PI));
            }
        }
        // The quarter image's texels are as wide as the lobe of roughness 0.25.
        let soft = Panorama::new(half.height, |x, y| {
            let near = (-2..=2).flat_map(|dy| (-2..=2).map(move |dx| (dx, dy)));
            let at = |(dx, dy): (isize, isize)| {
                let row = y.saturating_add_signed(dy).min(half.height - 1);
                let column = (x as isize + dx).rem_euclid(2 * half.height as isize) as usize;
                half.texels[row * 2 * half.height + column]
                    * ((3 - dx.abs()) * (3 - dy.abs())) as f32
            };
            near.map(at).sum::<Vec3>() / 81.0
        });
        let mut glossy = vec![sharp, soft];
        for level in 2..LEVELS {
            glossy.push(eighth.blurred(glossy[0].height >> level, level as f32 / 4.0));
        }
        Self { matt, glossy }
    }
}

impl Environment {
    const HEIGHT: usize = 128;

    /// A dim room with a bright ceiling and two large panels.
    pub fn studio() -> Self {
        static STUDIO: LazyLock<Environment> = LazyLock::new(|| {
            let panel = |way: Vec3, yaw: f32, pitch: f32, half: Vec2| {
                let axis = towards(yaw, pitch);
                let across = Vec3::Y.cross(axis).normalize();
                let place = vec2(way.dot(across), way.dot(axis.cross(across))).abs() / half;
                let edge = |share: f32| 1.0 - ramp(0.8, 1.1, share);
                if way.dot(axis) > 0.0 { edge(place.x) * edge(place.y) } else { 0.0 }
            };
            let light = |way: Vec3| {
                vec3(0.125, 0.105, 0.09).lerp(vec3(0.19, 0.195, 0.21), ramp(-0.4, 0.8, way.y))
                    + vec3(0.85, 0.86, 0.9) * panel(way, 0.95, 0.1, vec2(0.3, 0.42))
                    + vec3(1.0, 0.97, 0.92) * panel(way, -0.6, 0.45, vec2(0.33, 0.33))
            };
            Environment(Arc::new(Filtered::new(Panorama::of(Environment::HEIGHT, light))))
        });
        STUDIO.clone()
    }

    /// The same linear `color` from every direction.
    pub fn uniform(color: [f32; 3]) -> Self {
        let mut matt = [Vec3::ZERO; 9];
        matt[0] = color.into();
        let glossy = (0..LEVELS).rev().map(|level| Panorama::new(1 << level, |_, _| color.into()));
        Self(Arc::new(Filtered { matt, glossy: glossy.collect() }))
    }

    /// A panorama of linear `pixels` in rows from the top. The face looks at its middle.
    pub fn from_equirectangular(width: u32, height: u32, pixels: &[[f32; 3]]) -> Result<Self> {
        let (width, height) = (width as usize, height as usize);
        let advice = "use an equirectangular panorama of linear light";
        if pixels.is_empty() || pixels.len() != width * height {
            let problem = format!("{} pixels don't fill {width}×{height}", pixels.len());
            return Err(Error::input(problem, advice));
        }
        if let Some(at) = pixels.iter().position(|&pixel| !Vec3::from(pixel).is_finite()) {
            let error = Error::input("its light is not a finite number", advice);
            return Err(error.at(format!("pixel {}, {}", at % width, at / width)));
        }
        let span = |index: usize, of: usize, among: usize| {
            index * among / of..((index + 1) * among / of).max(index * among / of + 1)
        };
        let mean = |x: usize, y: usize| {
            let (columns, rows) = (span(x, 2 * Self::HEIGHT, width), span(y, Self::HEIGHT, height));
            let count = (columns.len() * rows.len()) as f32;
            let within = rows.flat_map(|row| &pixels[row * width..][columns.clone()]);
            within.map(|&pixel| Vec3::from(pixel).max(Vec3::ZERO) / count).sum()
        };
        Ok(Self(Arc::new(Filtered::new(Panorama::new(Self::HEIGHT, mean)))))
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Environment").field("mean", &self.0.matt[0]).finish()
    }
}
