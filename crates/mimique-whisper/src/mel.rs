//! The log-mel spectrogram that Whisper was trained on.

use std::f32::consts::PI;
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use crate::RATE;

/// The frames in 30 seconds, to which shorter audio is padded with silence.
pub(crate) const FRAMES: usize = 3000;
const WINDOW: usize = 400;
const HOP: usize = 160;

pub(crate) struct Mel {
    transform: Arc<dyn RealToComplex<f32>>,
    /// Each band's bins and their weights: triangles of equal area.
    bands: Vec<Vec<(usize, f32)>>,
}

/// Slaney's scale, which is linear up to 15 mels, or 1 kHz, and logarithmic above.
fn hertz(mel: f32) -> f32 {
    if mel < 15.0 { mel * 200.0 / 3.0 } else { 1000.0 * 6.4_f32.powf((mel - 15.0) / 27.0) }
}

impl Mel {
    pub fn new(count: usize) -> Self {
        let top = 15.0 + 27.0 * 8.0_f32.ln() / 6.4_f32.ln();
        let band = |band: usize| {
            let [low, middle, high] =
                [0, 1, 2].map(|n| hertz(top * (band + n) as f32 / (count + 1) as f32));
            let weights = (0..=WINDOW / 2).map(|bin| {
                let at = (bin * RATE / WINDOW) as f32;
                let height = ((at - low) / (middle - low)).min((high - at) / (high - middle));
                (bin, height * 2.0 / (high - low))
            });
            weights.filter(|pair| pair.1 > 0.0).collect()
        };
        Self {
            transform: RealFftPlanner::new().plan_fft_forward(WINDOW),
            bands: (0..count).map(band).collect(),
        }
    }

    /// All the frames of the first band, then of the second, and so on.
    pub fn of(&self, samples: &[f32]) -> Vec<f32> {
        const FLOOR: f32 = -10.0;
        let hann: Vec<f32> =
            (0..WINDOW).map(|n| (PI * n as f32 / WINDOW as f32).sin().powi(2)).collect();
        let (mut frame, mut spectrum) =
            (self.transform.make_input_vec(), self.transform.make_output_vec());
        let mut levels = vec![FLOOR; self.bands.len() * FRAMES];
        for index in 0..FRAMES.min((samples.len() + WINDOW) / HOP) {
            for (offset, (value, weight)) in frame.iter_mut().zip(&hann).enumerate() {
                // Frames are centred, and the first ones see the start in a mirror.
                let sample = samples.get((index * HOP + offset).abs_diff(WINDOW / 2));
                *value = sample
                    .filter(|sample| sample.is_finite())
                    .map_or(0.0, |sample| sample * weight);
            }
            self.transform.process(&mut frame, &mut spectrum).expect("the plan made the buffers");
            for (row, band) in levels.chunks_mut(FRAMES).zip(&self.bands) {
                let power: f32 =
                    band.iter().map(|&(bin, weight)| weight * spectrum[bin].norm_sqr()).sum();
                row[index] = power.log10().max(FLOOR);
            }
        }
        let loudest = levels.iter().copied().fold(FLOOR, f32::max);
        levels.into_iter().map(|level| (level.max(loudest - 8.0) + 4.0) / 4.0).collect()
    }
}
