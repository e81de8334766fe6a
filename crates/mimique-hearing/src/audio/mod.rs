//! A recording, as mono at 16 kHz.

mod decode;
mod pcm;
mod resample;
mod sphere;
mod wav;

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use mimique_core::{Error, Result};
use mimique_speech::Prosody;

pub use decode::is_audio;
pub(crate) use resample::Resampler;

use crate::simd::widely;
use crate::voice::{self, Voice};

const BLOCK: usize = 4096;

/// A recording, mixed to mono and resampled to 16 kHz. An hour takes 115 MB.
#[derive(Clone, Debug, Default)]
pub struct Audio {
    blocks: Vec<Block>,
    length: usize,
    duration: f64,
    voice: OnceLock<Vec<Voice>>,
}

/// Samples that share a scale, so that quiet takes keep their detail and loud floats don't clip.
#[derive(Clone, Debug)]
struct Block {
    scale: f32,
    values: Box<[i16]>,
}

impl Audio {
    /// Samples a second.
    pub const RATE: u32 = 16_000;

    /// Reads WAV, AIFF, SPHERE, FLAC, Ogg Vorbis, Ogg Opus or MP3, whatever the file is called.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        decode::read(path.as_ref(), Rate::Standard).map_err(|error| error.in_file(path))
    }

    /// Reads a file for listening: its mono samples, and their own rate.
    pub fn read_unresampled(path: &Path) -> Result<(Vec<f32>, u32)> {
        let audio = decode::read(path, Rate::Own).map_err(|error| error.in_file(path))?;
        let rate = (audio.length as f64 / audio.duration).round() as u32;
        Ok((audio.samples(0..audio.length), if audio.is_empty() { Self::RATE } else { rate }))
    }

    /// Takes interleaved samples, for which full scale is 1.
    pub fn from_samples(samples: &[f32], rate: u32, channels: usize) -> Result<Self> {
        if channels == 0 || !samples.len().is_multiple_of(channels) {
            let problem = format!("{} samples don't fill {channels} channels", samples.len());
            return Err(Error::usage(problem, "give every channel the same number of samples"));
        }
        let mut builder = Builder::new(rate, channels, Rate::Standard)?;
        samples.chunks(BLOCK * channels).try_for_each(|block| builder.push(block))?;
        Ok(builder.finish())
    }

    /// Its length in seconds.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// Its length in samples.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether it has no samples.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The samples in `range`, which are zero beyond the end.
    pub fn samples(&self, range: Range<usize>) -> Vec<f32> {
        let mut samples = Vec::with_capacity(range.len());
        let (mut at, end) = (range.start, range.end.min(self.length));
        while at < end {
            let Block { scale, values } = &self.blocks[at / BLOCK];
            let values = &values[at % BLOCK..values.len().min(at % BLOCK + end - at)];
            samples.extend(values.iter().map(|&value| f32::from(value) * scale));
            at += values.len();
        }
        samples.resize(range.len(), 0.0);
        samples
    }

    /// Its loudness and pitch.
    pub fn prosody(&self) -> Prosody {
        voice::prosody(self.voice())
    }

    pub(crate) fn voice(&self) -> &[Voice] {
        self.voice.get_or_init(|| voice::track(self, 0..self.length))
    }

    /// The samples of `range`, a block at a time.
    pub(crate) fn blocks(&self, range: Range<usize>) -> impl Iterator<Item = Vec<f32>> {
        let end = range.end;
        range.step_by(BLOCK).map(move |start| self.samples(start..end.min(start + BLOCK)))
    }

    /// What is left without the digital silence at either end.
    pub(crate) fn unpadded(&self) -> Range<usize> {
        let sounds = |&at: &usize| self.blocks[at / BLOCK].values[at % BLOCK] != 0;
        let start = (0..self.length).find(sounds).unwrap_or(0);
        start..(start..self.length).rfind(sounds).map_or(start, |last| last + 1)
    }
}

/// Refuses NaN, infinity and floats too large to be sound. `first` is the time of the first sample.
pub(crate) fn check(samples: &[f32], first: f64, per_second: f64) -> Result<()> {
    let sound = |sample: &f32| sample.abs() < 1e6;
    if samples.iter().fold(true, |all, sample| all & sound(sample)) {
        return Ok(());
    }
    let at = samples.iter().take_while(|sample| sound(sample)).count();
    let error = Error::input(format!("a sample is {:e}", samples[at]), "export the audio again");
    Err(error.at(format!("{:.3} s", first + at as f64 / per_second)))
}

/// The rate at which samples are kept.
#[derive(Clone, Copy, PartialEq)]
enum Rate {
    Standard,
    Own,
}

const MOST_SECONDS: f64 = 86_400.0;

/// Mixes, resamples and packs blocks of interleaved samples.
struct Builder {
    rate: u32,
    channels: Vec<Channel>,
    resampler: Option<Resampler>,
    frames: u64,
    mono: Vec<f32>,
    unpacked: Vec<f32>,
    audio: Audio,
}

/// Sums, so far, over a channel and the mix of the channels before it.
#[derive(Clone, Copy, Default)]
struct Channel {
    energy: f64,
    mix_energy: f64,
    product: f64,
}

impl Builder {
    fn new(rate: u32, channels: usize, kept: Rate) -> Result<Self> {
        if !(1..=256).contains(&channels) {
            let problem = format!("the audio has {channels} channels");
            return Err(Error::input(problem, "export the voice alone"));
        }
        Ok(Self {
            rate,
            channels: vec![Channel::default(); channels],
            resampler: Some(Resampler::new(rate)?).filter(|_| kept == Rate::Standard),
            frames: 0,
            mono: Vec::new(),
            unpacked: Vec::new(),
            audio: Audio::default(),
        })
    }

    fn seconds(&self) -> f64 {
        self.frames as f64 / f64::from(self.rate)
    }

    fn push(&mut self, samples: &[f32]) -> Result<()> {
        let count = self.channels.len();
        check(samples, self.seconds(), f64::from(self.rate) * count as f64)?;
        self.frames += (samples.len() / count) as u64;
        // Silence packs so well that a small file could fill memory.
        if self.seconds() > MOST_SECONDS {
            return Err(Error::input("the audio lasts more than a day", "split it into lines"));
        }
        if count > 1 {
            self.mix(samples);
        }
        let mono = if count > 1 { &self.mono[..] } else { samples };
        match &mut self.resampler {
            Some(resampler) => resampler.push(mono, &mut self.unpacked),
            None => self.unpacked.extend_from_slice(mono),
        }
        self.pack(self.unpacked.len() / BLOCK * BLOCK);
        Ok(())
    }

    /// Adds the channels, and turns over any that would cancel the others.
    fn mix(&mut self, samples: &[f32]) {
        let count = self.channels.len();
        self.mono.clear();
        self.mono.resize(samples.len() / count, 0.0);
        for (index, channel) in self.channels.iter_mut().enumerate() {
            let own = || samples.chunks_exact(count).map(|frame| frame[index]);
            // Every third sample tells enough.
            for (sample, &mix) in own().zip(&self.mono).step_by(3) {
                channel.energy += f64::from(sample * sample);
                channel.mix_energy += f64::from(mix * mix);
                channel.product += f64::from(sample * mix);
            }
            let opposed = channel.product < -0.5 * (channel.energy * channel.mix_energy).sqrt();
            let sign = if opposed { -1.0 } else { 1.0 };
            self.mono.iter_mut().zip(own()).for_each(|(mix, sample)| *mix += sign * sample);
        }
    }

    fn pack(&mut self, count: usize) {
        for samples in self.unpacked[..count].chunks(BLOCK) {
            self.audio.blocks.push(widely(
                #[inline(always)]
                || Block::new(samples),
            ));
        }
        self.audio.length += count;
        self.unpacked.drain(..count);
    }

    fn finish(mut self) -> Audio {
        if let Some(resampler) = &mut self.resampler {
            resampler.finish(&mut self.unpacked);
        }
        self.pack(self.unpacked.len());
        let most = self.channels.iter().fold(0.0, |most, channel| channel.energy.max(most));
        let live = self.channels.iter().filter(|channel| channel.energy > most / 100.0).count();
        self.audio.blocks.iter_mut().for_each(|block| block.scale /= live.max(1) as f32);
        self.audio.duration = self.seconds();
        self.audio
    }
}

impl Block {
    /// The scale is a power of two, which keeps 16-bit samples exact.
    #[inline(always)]
    fn new(samples: &[f32]) -> Self {
        let peak = samples.iter().fold(0, |peak, sample| sample.abs().to_bits().max(peak));
        let peak = f32::from_bits(peak) * (32768.0 / 32767.0);
        let scale = f32::from_bits(peak.max(1.0 / 512.0).to_bits() & 0x7f80_0000) / 16384.0;
        // Adding 1.5 × 2²³ leaves the rounded number in the low bits.
        let round = |sample: f32| (sample * scale.recip() + 12_582_912.0).to_bits() as i16;
        Self { scale, values: samples.iter().map(|&sample| round(sample)).collect() }
    }
}
