//! Lights a cloud's discs, and lays them on a background.

use glam::{Quat, Vec3, Vec4, vec2, vec3};
use mimique_core::{Error, Result};
use mimique_mesh::ramp;
use rayon::prelude::*;

use super::Cloud;
use super::splat::{Projection, Sample, Splat, blend};
use crate::environment::harmonics;
use crate::{Frame, Lighting, Shot, ToneMapping, View, error_color};

const LUMA: Vec3 = vec3(0.2126, 0.7152, 0.0722);
const CLAY: f32 = 0.42;
/// The rows of pixels that one thread draws at a time.
const BAND: usize = 16;
/// The most samples in a row.
const WIDEST: u32 = 1 << 15;
/// A cloud shows through this many metres of what it is drawn over.
const SEE_THROUGH: f32 = 0.02;

/// The brightness of a white, matt surface with this `normal`.
fn lit(lighting: &Lighting, normal: Vec3) -> f32 {
    let turned = Quat::from_rotation_y(-lighting.environment_yaw) * normal;
    let terms = lighting.environment.0.matt.iter().zip(harmonics(turned));
    let around = terms.map(|(factor, harmonic)| factor.dot(LUMA) * harmonic).sum::<f32>();
    let lamps = lighting.lights.iter().map(|lamp| {
        Vec3::from(lamp.color).dot(LUMA) * normal.dot(lamp.direction.normalize()).max(0.0)
    });
    around.max(0.0) * lighting.environment_strength + lamps.sum::<f32>()
}

/// The shoulder of [`ToneMapping::Neutral`], for a grey.
fn eased(light: f32) -> f32 {
    if light > 0.7 { 1.0 - 0.09 / (light - 0.4) } else { light }
}

/// For each band of `rows` samples in a picture of `size`, the splats that touch it.
fn bands(splats: Vec<Splat>, [width, height]: [usize; 2], rows: usize) -> Vec<Vec<Splat>> {
    let mut bands = vec![Vec::new(); height.div_ceil(rows)];
    for splat in splats {
        let own = splat.span(1, &(0..height));
        if !own.is_empty() && !splat.span(0, &(0..width)).is_empty() {
            bands[own.start / rows..own.end.div_ceil(rows)].iter_mut().for_each(|b| b.push(splat));
        }
    }
    bands
}

impl Cloud {
    /// Draws it in grey, or in the colours of a [`View::Error`], on any number of threads alike.
    ///
    /// [`View::Shaded`] shows its brightness, and other views its form alone. It may be drawn `over`
    /// a frame of the same shot, whose depths then hide only what lies well behind them.
    pub fn draw(&self, shot: &Shot, over: Option<&Frame>) -> Result<Frame> {
        shot.validate(self.discs.len())?;
        let (width, height) = (shot.width, shot.height);
        let longest = width.max(height).saturating_mul(shot.supersampling);
        if width.min(height) == 0 || longest > WIDEST {
            let problem = format!("a cloud can't be drawn at {width}×{height} pixels");
            return Err(Error::usage(problem, format!("keep to {WIDEST} samples a side")));
        }
        if over.is_some_and(|over| (over.width, over.height) != (width, height)) {
            return Err(Error::usage("the two pictures differ in size", "draw both in one shot"));
        }
        let (columns, side) = (width as usize, shot.supersampling as usize);
        let size = [columns * side, height as usize * side];
        let is_bright = shot.view == View::Shaded && !self.grains.is_empty();
        let [discs, grains] =
            self.splats(shot, size, is_bright).map(|s| bands(s, size, BAND * side));

        let is_error = matches!(shot.view, View::Error { .. });
        let gain = shot.exposure.exp2();
        let color = |sample: &Sample| {
            let mean = sample.color / sample.weight;
            if is_error {
                return mean;
            }
            // Where no point fell, the discs' own brightness shows.
            let own = (sample.grain.y + 0.02 * mean.y) / (sample.grain.x + 0.02);
            let light = gain * mean.x * if is_bright { own } else { CLAY };
            Vec3::splat(if shot.tone_mapping == ToneMapping::Neutral {
                eased(light)
            } else {
                light
            })
        };
        let plain = shot.background.map_or([0.0; 4], |[r, g, b]| [r, g, b, 1.0]);
        let mut pixels =
            over.map_or_else(|| vec![plain; columns * height as usize], |over| over.pixels.clone());
        pixels.par_chunks_mut(columns * BAND).enumerate().for_each(|(band, pixels)| {
            let first = band * BAND * side;
            let rows = first..first + pixels.len() / columns * side;
            let samples = blend(size[0], rows, [&discs[band], &grains[band]]);
            for (index, pixel) in pixels.iter_mut().enumerate() {
                let behind = over.and_then(|over| over.depth.get(band * BAND * columns + index));
                let limit = behind.map_or(f32::INFINITY, |depth| depth + SEE_THROUGH);
                let corner = (index / columns * size[0] + index % columns) * side;
                let mut sum = Vec4::ZERO;
                for row in 0..side {
                    for sample in &samples[corner + row * size[0]..][..side] {
                        if sample.weight > 0.0 && sample.depth / sample.weight < limit {
                            sum += color(sample).extend(1.0) * ramp(0.0, 0.04, sample.weight);
                        }
                    }
                }
                if sum.w > 0.0 {
                    let (own, below) = (sum / (side * side) as f32, Vec4::from(*pixel));
                    let both = own + below.with_w(1.0) * (below.w * (1.0 - own.w));
                    *pixel = (both / both.w).with_w(both.w).into();
                }
            }
        });
        Ok(Frame { width, height, pixels, labels: Vec::new(), depth: Vec::new() })
    }

    /// The discs and the points. A grey disc's colour is the light on it and its own brightness.
    fn splats(&self, shot: &Shot, size: [usize; 2], is_bright: bool) -> [Vec<Splat>; 2] {
        let projection = Projection::new(&shot.camera, vec2(size[0] as f32, size[1] as f32));
        let eye = shot.camera.eye();
        let discs = self.discs.par_iter().enumerate().filter_map(|(index, disc)| {
            let facing = disc.normal.dot((eye - disc.center).normalize_or_zero());
            let normal = disc.normal * facing.signum();
            let color = match &shot.view {
                View::Error { values, top } => {
                    Vec3::from(error_color(values[index] / top)) * (0.35 + 0.65 * facing.abs())
                }
                // The brightness holds the light of the set already.
                _ if is_bright => vec3(0.55 + 0.45 * lit(&shot.lighting, normal), disc.light, 0.0),
                _ => Vec3::X * lit(&shot.lighting, normal),
            };
            projection.disc(disc, normal, color)
        });
        let grains = if is_bright { &self.grains[..] } else { &[] };
        let grain = |&(point, light): &(Vec3, f32)| {
            projection.patch(point, 1.2 * self.spacing, Vec3::splat(light))
        };
        [discs.collect(), grains.par_iter().filter_map(grain).collect()]
    }
}
