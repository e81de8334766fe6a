//! Tells black and blurred frames from a camera's usual ones.

use std::collections::VecDeque;

use mimique_camera::Grey;
use mimique_core::quantiles;

use crate::plane::vectorized;

/// A frame is compared with this many before it.
const MEMORY: usize = 120;
/// A frame is black below this share of the usual contrast.
const BLACK: f32 = 0.15;
/// A frame is blurred below this share of the usual sharpness.
const BLURRED: f32 = 0.25;

/// How an image looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quality {
    /// The range of its levels, with noise averaged out.
    pub contrast: f32,
    /// Its brightest level.
    pub peak: f32,
    /// Fine detail for its contrast, across and down.
    sharpness: [f32; 2],
}

impl Quality {
    /// That of `image`.
    pub fn of(image: &Grey) -> Self {
        const BLOCK: usize = 8;
        let (mut means, mut detail, mut peak) = (Vec::new(), [0.0f32; 2], 0.0f32);
        let blocks = image.width.saturating_sub(5) / BLOCK;
        for y in (2..image.height.saturating_sub(3)).step_by(4) {
            let rows: [_; 6] = std::array::from_fn(|step| image.row(y + step - 2));
            let at =
                |row: usize, column: usize| &rows[row][column..].as_chunks::<BLOCK>().0[..blocks];
            // Two parallel second differences share detail but no pixel, and so no noise.
            let shared = |a: [&[[f32; BLOCK]]; 3], b: [&[[f32; BLOCK]]; 3]| {
                let mut sums = [0.0; BLOCK];
                vectorized(|| {
                    for block in 0..blocks {
                        for (x, sum) in sums.iter_mut().enumerate() {
                            let bend = |of: [&[[f32; BLOCK]]; 3]| {
                                of[0][block][x] + of[2][block][x] - 2.0 * of[1][block][x]
                            };
                            *sum += bend(a) * bend(b);
                        }
                    }
                });
                sums.iter().sum::<f32>()
            };
            detail[0] += shared([0, 2, 4].map(|x| at(2, x)), [0, 2, 4].map(|x| at(3, x)));
            detail[1] += shared([0, 2, 4].map(|y| at(y, 2)), [0, 2, 4].map(|y| at(y, 3)));
            means.extend(at(2, 0).iter().map(|block| block.iter().sum::<f32>() / BLOCK as f32));
            peak =
                rows[2].iter().fold(peak, |peak, &level| if level > peak { level } else { peak });
        }
        let count = means.len().max(1) as f32;
        let [dark, bright] = quantiles(means, [0.01, 0.99]).unwrap_or_default();
        let contrast = bright - dark;
        let sharpness = detail.map(|detail| detail / count / contrast.max(1e-6).powi(2));
        Self { contrast, peak, sharpness }
    }

    /// How much fine detail there is, which a black image and a blurred one both lack.
    pub fn detail(&self) -> f32 {
        self.sharpness[0].min(self.sharpness[1]) * self.contrast * self.contrast
    }
}

/// Why an image is of no use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// It is black, or all of one level.
    Black,
    /// It has lost its fine detail.
    Blurred,
}

/// Remembers what one camera's frames have looked like lately.
#[derive(Clone, Debug, Default)]
pub struct Watch(VecDeque<Quality>);

impl Watch {
    /// One that has seen these `samples` of a take, less any that are black beside the rest.
    pub fn new(mut samples: Vec<Quality>) -> Self {
        let most = samples.iter().fold(0.0f32, |most, sample| most.max(sample.contrast));
        samples.retain(|sample| sample.contrast > BLACK * most);
        Self(samples.into())
    }

    /// Notes a frame, and says what is wrong with it beside those noted before.
    pub fn judge(&mut self, quality: Quality) -> Option<Flaw> {
        let usual = |measure: &dyn Fn(&Quality) -> f32| {
            quantiles(self.0.iter().map(measure), [0.75]).map_or(0.0, |[usual]| usual)
        };
        if quality.contrast <= BLACK * usual(&|quality| quality.contrast) {
            return Some(Flaw::Black);
        }
        let is_soft = |way: usize| {
            let usual = usual(&|own| own.sharpness[way]);
            usual > 0.0 && quality.sharpness[way] < BLURRED * usual
        };
        let flaw = (is_soft(0) || is_soft(1)).then_some(Flaw::Blurred);
        if self.0.len() >= MEMORY {
            self.0.pop_front();
        }
        self.0.push_back(quality);
        flaw
    }
}
