//! A recording's mel bands every 10 ms, and which frames hold speech.

use std::ops::Range;
use std::sync::LazyLock;

use mimique_core::{Progress, Result};

use crate::Audio;
use crate::simd::{ln, max, widely};
use crate::spectrum::{Analyzer, BANDS, Bands, Filterbank, WINDOW};
use crate::voice::HOP;

/// How many frames a weak consonant may lie from the nearest loud one.
const REACH: usize = 20;
/// Frames that a sound must last to be more than a click.
const LASTING: usize = 5;
/// Decibels below the peak at which a floor is laid, since the model never heard digital silence.
const DEPTH: f32 = 60.0;

static FILTERBANK: LazyLock<Filterbank> = LazyLock::new(Filterbank::new);

/// Frame `n` stands for the `n`th 10 ms after `first`.
pub struct Spectra {
    /// The first sample that isn't digital silence.
    pub first: usize,
    /// The time at which the last such sample ends.
    pub end: f64,
    /// Natural logarithms of power, with steady noise suppressed.
    pub bands: Vec<Bands>,
    /// The decibels of the loudest lasting sound.
    pub peak: f32,
    /// Decibels above that, so mostly negative.
    pub levels: Vec<f32>,
    /// The level above which a frame is taken for speech.
    pub threshold: f32,
    /// Whether such a frame is close by.
    pub near_speech: Vec<bool>,
}

impl Spectra {
    /// `None` where nothing is said.
    pub fn new(audio: &Audio, progress: &Progress) -> Result<Option<Self>> {
        let range = audio.unpadded();
        if range.len() < 2 * LASTING * HOP {
            return Ok(None);
        }
        let mut bands = powers(audio, range.clone(), progress)?;
        let decibels = |bands: &Bands| 4.343 * ln(bands.iter().sum::<f32>() + 1e-20);
        let mut levels: Vec<_> = bands.iter().map(decibels).collect();
        let least = |levels: &[f32]| levels.iter().copied().fold(f32::MAX, f32::min);
        let peak = levels.windows(LASTING).map(least).fold(f32::MIN, f32::max);
        levels.iter_mut().for_each(|level| *level -= peak);
        let Some(threshold) = threshold(audio, &levels) else { return Ok(None) };

        let mut near_speech = vec![false; levels.len()];
        for (frame, run) in levels.windows(3).enumerate() {
            if least(run) > threshold {
                near_speech[frame.saturating_sub(REACH)..levels.len().min(frame + 3 + REACH)]
                    .fill(true);
            }
        }
        let floor = 10f32.powf((peak - DEPTH) / 10.0) / BANDS as f32;
        let live = live_bands(&bands);
        widely(
            #[inline(always)]
            || {
                let mut noise = Noise::new(bands[0].map(|power| power + floor));
                for frame in &mut bands {
                    let top = frame[live - 1];
                    frame[live..].fill(top);
                    frame.iter_mut().for_each(|power| *power += floor);
                    noise.suppress(frame);
                    frame.iter_mut().for_each(|power| *power = ln(*power));
                }
            },
        );
        let end = match range.end == audio.len() {
            true => audio.duration(),
            false => range.end as f64 / f64::from(Audio::RATE),
        };
        Ok(Some(Self { first: range.start, end, bands, peak, levels, threshold, near_speech }))
    }

    pub fn len(&self) -> usize {
        self.bands.len()
    }

    /// A counter of finished frames. A take of under a minute reports no progress.
    pub fn stage<'a>(
        &self,
        label: &str,
        progress: &'a Progress,
    ) -> impl Fn(usize) -> Result<()> + 'a {
        let long = self.len() > 6000;
        if long {
            progress.begin(label, self.len() as u64);
        }
        move |frames| if long { progress.advance(frames as u64) } else { progress.check() }
    }

    /// The time at which a frame starts.
    pub fn seconds(&self, frame: f64) -> f64 {
        (self.first as f64 + frame * HOP as f64) / f64::from(Audio::RATE)
    }

    /// From 0 in the middle of a held sound to 1 in running speech.
    pub fn change(&self, frame: usize) -> f32 {
        let distance = |other: usize| {
            let pairs = self.bands[frame].iter().zip(&self.bands[other]);
            pairs.map(|(a, b)| (a - b) * (a - b)).sum::<f32>() / BANDS as f32
        };
        let most =
            distance(frame.saturating_sub(12)).max(distance((frame + 12).min(self.len() - 1)));
        ((most.sqrt() - 0.8) / 0.6).clamp(0.0, 1.0)
    }
}

fn powers(audio: &Audio, range: Range<usize>, progress: &Progress) -> Result<Vec<Bands>> {
    let count = range.len().div_ceil(HOP);
    // The first and last windows stay inside the sound, since its edges would be clicks.
    let start = |frame: usize| {
        let centred = (frame * HOP + HOP / 2).saturating_sub(WINDOW / 2 + 1);
        range.start + centred.min(range.len() - WINDOW - 1)
    };
    let (mut analyzer, mut bands) = (Analyzer::new(), Vec::with_capacity(count));
    for first in (0..count).step_by(64) {
        progress.check()?;
        let end = count.min(first + 64);
        let samples = audio.samples(start(first)..start(end) + WINDOW + 1);
        widely(
            #[inline(always)]
            || {
                for frame in first..end {
                    let spectrum = analyzer.spectrum(&samples[start(frame) - start(first)..]);
                    bands.push(FILTERBANK.apply(&spectrum));
                }
            },
        );
    }
    Ok(bands)
}

/// Speech either rises well above the room's tone, or has a pitch and isn't faint hum.
fn threshold(audio: &Audio, levels: &[f32]) -> Option<f32> {
    let mut sounding: Vec<_> = levels.iter().copied().filter(|&level| level > -90.0).collect();
    let tenth = sounding.len() / 10;
    let room = *sounding.select_nth_unstable_by(tenth, f32::total_cmp).1;
    let voiced = || {
        let least = if room < -6.0 { -70.0 } else { -42.0 };
        let mut runs = audio.voice().split(|voice| voice.pitch == 0.0 || voice.level < least);
        runs.any(|run| run.len() >= LASTING)
    };
    (room < -15.0 || voiced()).then(|| (room + 6.0).clamp(-35.0, -6.0))
}

/// How many bands lie below the recording's upper limit, which a low sample rate sets.
fn live_bands(frames: &[Bands]) -> usize {
    let mut sums = [0.0; BANDS];
    for frame in frames {
        sums.iter_mut().zip(frame).for_each(|(sum, power)| *sum += power);
    }
    // Bands 14 to 17 span 2 to 3 kHz.
    let usual = sums[14..18].iter().sum::<f32>() / 4.0;
    (18..BANDS).rfind(|&band| sums[band] > usual / 400.0).map_or(18, |top| top + 1)
}

/// The suppression that the model was trained with: the asymmetric noise estimate, temporal
/// masking and smoothed gains of Kim and Stern's power-normalised cepstral coefficients.
struct Noise {
    power: Bands,
    noise: Bands,
    floor: Bands,
    peak: Bands,
}

impl Noise {
    const MOST_GAIN: f32 = 20.0;

    fn new(power: Bands) -> Self {
        let noise = power.map(|power| power / Self::MOST_GAIN);
        Self { power, noise, floor: noise, peak: [0.0; BANDS] }
    }

    #[inline(always)]
    fn suppress(&mut self, frame: &mut Bands) {
        const SPREAD: usize = 4;
        let follow =
            |low: f32, value: f32| low + (value - low) * if value < low { 0.5 } else { 0.005 };
        let mut gains = [0.0; BANDS + 2 * SPREAD];
        for band in 0..BANDS {
            let power = 0.7 * self.power[band] + 0.3 * frame[band];
            self.power[band] = power;
            self.noise[band] = follow(self.noise[band], power);
            let signal = max(power - self.noise[band], power * 1e-4);
            self.floor[band] = follow(self.floor[band], signal);
            let peak = 0.85 * self.peak[band];
            self.peak[band] = max(peak, signal);
            let masked = if signal < 0.85 * peak { 0.2 * peak } else { signal };
            let gain = max(masked, self.floor[band]) / power;
            gains[band + SPREAD] = gain.clamp(1.0 / Self::MOST_GAIN, Self::MOST_GAIN);
        }
        let mut sums = [0.0; BANDS];
        for shift in 0..=2 * SPREAD {
            sums.iter_mut().zip(&gains[shift..]).for_each(|(sum, gain)| *sum += gain);
        }
        for (band, (power, sum)) in frame.iter_mut().zip(sums).enumerate() {
            *power *= sum / (1 + band.min(SPREAD) + (BANDS - 1 - band).min(SPREAD)) as f32;
        }
    }
}
