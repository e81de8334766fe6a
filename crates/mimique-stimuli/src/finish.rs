//! From linear light to the values that the screen is sent, with the face's luminance and
//! contrast matched.
//!
//! Each pixel's brightness goes through a gain and a power, which keeps its hue and never clips
//! shadows. Newton's method finds the two numbers, measuring the rounded 8-bit values each time,
//! so that clipping, the screen's black and its steps are all allowed for.

use glam::{DMat2, DVec2, Vec3};
use rayon::prelude::*;

use crate::{Design, Response};

/// Pixels are summed in runs of this many, so that threads don't change the result.
const RUN: usize = 8192;
/// About how many pixels steer the search.
const FEW: usize = 4096;

/// A face's luminance, in the screen's unit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measures {
    /// How many pixels it has.
    pub pixels: usize,
    /// Their mean luminance.
    pub luminance: f64,
    /// Their standard deviation over their mean.
    pub contrast: f64,
}

impl Measures {
    fn from_sums([count, sum, squares]: [f64; 3]) -> Self {
        let luminance = sum / count.max(1.0);
        let deviation = (squares / count.max(1.0) - luminance * luminance).max(0.0).sqrt();
        let contrast = if luminance > 0.0 { deviation / luminance } else { 0.0 };
        Self { pixels: count as usize, luminance, contrast }
    }

    /// The measures of all the pixels of `parts` together.
    pub fn pooled(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::from_sums(parts.into_iter().fold([0.0; 3], |[count, sum, squares], part| {
            let (own, mean) = (part.pixels as f64, part.luminance);
            let square = mean * mean * (1.0 + part.contrast * part.contrast);
            [count + own, sum + own * mean, squares + own * square]
        }))
    }
}

/// The luminance and the contrast that faces are brought to. Either may be left as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Goal {
    /// The mean luminance.
    pub luminance: Option<f64>,
    /// The RMS contrast.
    pub contrast: Option<f64>,
}

impl Goal {
    /// The greatest relative error that counts as a match.
    pub const TOLERANCE: f64 = 0.01;

    /// The greater of the two relative errors.
    pub fn error(&self, measures: Measures) -> f64 {
        let pairs = [(self.luminance, measures.luminance), (self.contrast, measures.contrast)];
        let error = |(goal, actual): (Option<f64>, f64)| Some((actual / goal? - 1.0).abs());
        pairs.into_iter().filter_map(error).fold(0.0, f64::max)
    }
}

/// A change of brightness `y` to `gain · y^power`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToneCurve {
    gain: f32,
    power: f32,
}

impl ToneCurve {
    /// No change.
    pub const NONE: Self = Self { gain: 1.0, power: 1.0 };
}

/// Makes a design's final pixels. It is given linear light with straight alpha.
#[derive(Clone, Copy, Debug)]
pub struct Finisher<'a> {
    design: &'a Design,
    response: &'a Response,
    /// The levels of the background.
    blank: [u8; 3],
}

fn opacity(alpha: f32) -> u8 {
    (alpha * 255.0 + 0.5) as u8
}

impl<'a> Finisher<'a> {
    /// For the screen and the picture of `design`.
    pub fn new(design: &'a Design) -> Self {
        let response = &design.screen.response;
        Self { design, response, blank: response.levels(Vec3::splat(design.picture.background)) }
    }

    pub(crate) fn blank(&self) -> [u8; 3] {
        self.blank
    }

    /// The levels of `light` that covers this much of the background.
    fn over_background(&self, light: Vec3, alpha: f32) -> [u8; 3] {
        self.response.levels(self.response.light(self.blank).lerp(light, alpha))
    }

    /// A finished pixel on the background, mixed in linear light.
    pub(crate) fn flattened(&self, [red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
        let [red, green, blue] = match alpha {
            0 => self.blank,
            u8::MAX => [red, green, blue],
            _ => {
                let light = self.response.light([red, green, blue]);
                self.over_background(light, f32::from(alpha) / 255.0)
            }
        };
        [red, green, blue, u8::MAX]
    }

    fn pixel(&self, [red, green, blue, alpha]: [f32; 4], curve: ToneCurve) -> [u8; 4] {
        let picture = &self.design.picture;
        let [red, green, blue] = if opacity(alpha) == 0 {
            self.blank
        } else {
            let light = Vec3::new(red, green, blue).max(Vec3::splat(1e-6));
            let before = self.response.brightness(light);
            let after = (curve.gain * before.powf(curve.power)).min(1.0);
            let (light, grey) = (light * (after / before), Vec3::splat(after));
            // A colour too bright for one channel gives up saturation, and keeps its luminance.
            let peak = light.max_element();
            let saturation = if peak > 1.0 { (1.0 - after) / (peak - after) } else { 1.0 };
            let light = if picture.grey { grey } else { grey.lerp(light, saturation) };
            self.over_background(light, if picture.transparent { 1.0 } else { alpha })
        };
        [red, green, blue, if picture.transparent { opacity(alpha) } else { u8::MAX }]
    }

    /// The bytes of a trial's `frame`, with the photodiode's patch on top.
    pub fn frame(&self, pixels: &[[f32; 4]], curve: ToneCurve, frame: usize) -> Vec<[u8; 4]> {
        let finish = |&pixel: &[f32; 4]| self.pixel(pixel, curve);
        let mut bytes: Vec<_> = pixels.par_iter().with_min_len(RUN).map(finish).collect();
        if let Some(patch) = &self.design.photodiode {
            let level = patch.level(frame);
            let indices = patch.indices(self.design.picture.pixels);
            indices.for_each(|index| bytes[index] = [level, level, level, u8::MAX]);
        }
        bytes
    }

    /// Clears the labels under the photodiode's patch, and returns the face's pixels: those that
    /// will be opaque, and whose label `is_face`.
    pub fn face(&self, pixels: &[[f32; 4]], labels: &mut [u16], is_face: &[bool]) -> Vec<[f32; 4]> {
        let picture = &self.design.picture;
        let patch = self.design.photodiode.iter().flat_map(|patch| patch.indices(picture.pixels));
        patch.for_each(|index| labels[index] = 0);
        let counts = |(pixel, label): &(&[f32; 4], &u16)| {
            is_face[usize::from(**label)] && (!picture.transparent || opacity(pixel[3]) == u8::MAX)
        };
        pixels.iter().zip(&*labels).filter(counts).map(|pair| *pair.0).collect()
    }

    /// What the screen will show of `face` after `curve`.
    pub fn measure(&self, face: &[[f32; 4]], curve: ToneCurve) -> Measures {
        let measure = |run: &[[f32; 4]]| {
            Measures::from_sums(run.iter().fold([0.0; 3], |[count, sum, squares], &pixel| {
                let [red, green, blue, _] = self.pixel(pixel, curve);
                let luminance = self.response.luminance([red, green, blue]);
                [count + 1.0, sum + luminance, squares + luminance * luminance]
            }))
        };
        Measures::pooled(face.par_chunks(RUN).map(measure).collect::<Vec<_>>())
    }

    /// The curve that brings `face` nearest to `goal`, and the measures that result.
    pub fn solve(&self, face: &[[f32; 4]], goal: Goal) -> (ToneCurve, Measures) {
        // An odd step keeps the sample from lining up in columns.
        let few: Vec<_> = face.iter().step_by((face.len() / FEW) | 1).copied().collect();
        let is_steered = goal.luminance.is_some();
        let own = self.measure(if is_steered { &few } else { face }, ToneCurve::NONE);
        if goal == Goal::default() || face.is_empty() {
            return (ToneCurve::NONE, own);
        }
        let luminance = goal.luminance.unwrap_or(own.luminance);
        let [from, to] = [own.luminance, luminance].map(|l| self.response.share_of(l).max(1e-6));
        // The unknowns are logarithms: of what the old mean becomes, and of the power.
        let curve = |at: DVec2| {
            let power = at.y.exp() as f32;
            ToneCurve { gain: at.x.exp() as f32 / from.powf(power), power }
        };
        let miss = |at: DVec2, pixels: &[[f32; 4]]| {
            let found = self.measure(pixels, curve(at));
            let ratio = |actual: f64, wanted: f64| (actual / wanted).max(1e-6).ln();
            let contrast = goal.contrast.map_or(at.y, |wanted| ratio(found.contrast, wanted));
            (DVec2::new(ratio(found.luminance, luminance), contrast), found)
        };
        let search = |mut at: DVec2, pixels: &[[f32; 4]], enough: f64, steps: usize| {
            let mut best = (f64::INFINITY, at, own);
            for _ in 0..steps {
                let (error, found) = miss(at, pixels);
                if error.abs().max_element() < best.0 {
                    best = (error.abs().max_element(), at, found);
                }
                if best.0 < enough {
                    break;
                }
                // The nudge is wide enough to step over the rounding.
                let slope = |way: DVec2| (miss(at + way, &few).0 - miss(at - way, &few).0) / 0.08;
                let slopes = DMat2::from_cols(slope(DVec2::X * 0.04), slope(DVec2::Y * 0.04));
                if slopes.determinant().abs() < 1e-6 {
                    break;
                }
                at -= (slopes.inverse() * error).clamp_length_max(0.5);
                at = at.clamp(DVec2::new(-14.0, -4.0), DVec2::new(8.0, 1.7));
            }
            (best.1, best.2)
        };
        let rough = search(DVec2::new(f64::from(to).ln(), 0.0), &few, 2e-3, 30).0;
        let (at, measures) = search(rough, face, 3e-4, 8);
        (curve(at), measures)
    }
}
