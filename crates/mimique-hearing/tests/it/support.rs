//! Real lines, synthetic sounds and the tools that make more.

use std::collections::HashMap;
use std::f32::consts::{PI, TAU};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use mimique_core::Progress;
use mimique_hearing::{Alignment, Audio, Model};
use mimique_speech::{Phone, TimedPhone, Timing, Word};
use mimique_testkit::{data, english, program};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

pub const RATE: usize = Audio::RATE as usize;

pub struct English {
    pub model: Model,
    dictionary: HashMap<String, Vec<String>>,
}

impl English {
    pub fn get() -> Option<&'static Self> {
        static ENGLISH: OnceLock<English> = OnceLock::new();
        let folder = english()?;
        Some(ENGLISH.get_or_init(|| {
            let mut dictionary = HashMap::<_, Vec<_>>::new();
            let text = std::fs::read_to_string(folder.join("cmudict-en-us.dict")).unwrap();
            for (word, phones) in text.lines().filter_map(|line| line.split_once(' ')) {
                let word = word.split('(').next().unwrap();
                dictionary.entry(word.to_owned()).or_default().push(phones.to_owned());
            }
            Self { model: Model::load(folder).unwrap(), dictionary }
        }))
    }

    /// A word that the dictionary lacks has no pronunciation.
    pub fn words(&self, text: &str) -> Vec<Word> {
        let text = text.to_lowercase();
        let words = text.split(|c: char| !c.is_alphabetic() && c != '\'').filter(|w| !w.is_empty());
        words.map(|text| word(text, self.dictionary.get(text).map_or(&[][..], |all| all))).collect()
    }

    pub fn align(&self, samples: &[f32], text: &str) -> Alignment {
        self.align_words(&mono(samples), &self.words(text))
    }

    pub fn align_words(&self, audio: &Audio, words: &[Word]) -> Alignment {
        let alignment = self.model.align(audio, words, &Progress::default()).unwrap();
        assert_whole(&alignment.timing, audio);
        let texts = alignment.timing.words.iter().map(|word| &word.text);
        assert!(texts.eq(words.iter().map(|word| &word.text)));
        assert!((0.0..=1.0).contains(&alignment.confidence));
        alignment
    }

    pub fn recognize(&self, audio: &Audio) -> Timing {
        let timing = self.model.recognize(audio, &Progress::default()).unwrap();
        assert_whole(&timing, audio);
        timing
    }
}

pub fn word(text: &str, pronunciations: &[impl AsRef<str>]) -> Word {
    let sound = |name| Phone::named(name).unwrap().into();
    let sounds = pronunciations.iter().map(|all| all.as_ref().split(' ').map(sound).collect());
    Word { text: text.into(), pronunciations: sounds.collect(), guessed: false, pause_after: false }
}

/// Phones run end to end over the whole audio, and words are in order inside it.
pub fn assert_whole(timing: &Timing, audio: &Audio) {
    let mut time = 0.0;
    for phone in &timing.phones {
        assert!(phone.start == time && phone.end > time, "{phone:?} follows {time}");
        time = phone.end;
    }
    assert_eq!(time, audio.duration());
    let times: Vec<_> = timing.words.iter().flat_map(|word| [word.start, word.end]).collect();
    assert!([&[0.0], &times[..], &[time]].concat().is_sorted(), "{:?}", timing.words);
}

pub fn spoken(timing: &Timing) -> Vec<TimedPhone> {
    timing.phones.iter().copied().filter(|phone| phone.phone != Phone::SIL).collect()
}

pub fn phone_at(timing: &Timing, time: f64) -> Phone {
    timing.phones.iter().find(|phone| phone.end > time).map_or(Phone::SIL, |phone| phone.phone)
}

/// The mean distance in seconds between the onsets of words, once `b` is moved back by `shift`.
pub fn distance(a: &Timing, b: &Timing, shift: f64) -> f64 {
    let pairs = a.words.iter().zip(&b.words);
    pairs.map(|(a, b)| (a.start + shift - b.start).abs()).sum::<f64>() / a.words.len() as f64
}

pub struct Line {
    pub path: PathBuf,
    pub samples: Vec<f32>,
    pub text: String,
}

impl Line {
    fn read(path: PathBuf) -> Self {
        let text = std::fs::read_to_string(path.with_extension("txt")).unwrap();
        Self { samples: samples(&Audio::read(&path).unwrap()), text, path }
    }
}

/// The lines of a speaker in a folder such as `arctic/bdl`.
pub fn lines(speaker: &str) -> Option<Vec<Line>> {
    let files = data(&format!("speech/{speaker}"))?.read_dir().unwrap();
    let mut paths: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wav"));
    paths.sort();
    Some(paths.into_iter().map(Line::read).collect())
}

/// "For the twentieth time that evening the two men shook hands."
pub fn line() -> Option<Line> {
    Some(Line::read(data("speech/arctic/bdl/arctic_a0003.wav")?))
}

pub fn mono(samples: &[f32]) -> Audio {
    Audio::from_samples(samples, Audio::RATE, 1).unwrap()
}

pub fn samples(audio: &Audio) -> Vec<f32> {
    audio.samples(0..audio.len())
}

pub fn seconds(samples: &[f32]) -> f64 {
    samples.len() as f64 / RATE as f64
}

/// Noise that leans to low frequencies, as a room's does.
pub fn room_tone(seconds: f64, level: f32) -> Vec<f32> {
    let (mut random, mut last) = (Pcg32::seed_from_u64(1), 0.0);
    let mut next = || {
        last = 0.8 * last + random.random_range(-level..level);
        last
    };
    (0..(seconds * RATE as f64) as usize).map(|_| next()).collect()
}

/// Pulses with a little vibrato, through resonators at these formants.
pub fn vowel(seconds: f64, pitch: f32, formants: [f32; 3]) -> Vec<f32> {
    let mut phase = 0.0;
    let pulse = |at: usize| {
        phase += pitch * (1.0 + 0.01 * (TAU * 5.0 * at as f32 / RATE as f32).sin()) / RATE as f32;
        phase %= 1.0;
        let harmonics = 1..(7000.0 / pitch) as usize;
        harmonics.map(|n| (TAU * phase * n as f32).sin() / n as f32).sum::<f32>()
    };
    let mut samples: Vec<_> = (0..(seconds * RATE as f64) as usize).map(pulse).collect();
    for formant in formants.into_iter().chain([3500.0, 4500.0]) {
        let radius = (-PI * (70.0 + formant / 30.0) / RATE as f32).exp();
        let (pull, mut last) = (2.0 * radius * (TAU * formant / RATE as f32).cos(), [0.0; 2]);
        for sample in &mut samples {
            *sample += pull * last[0] - radius * radius * last[1];
            last = [*sample, last[0]];
        }
    }
    let peak = samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
    samples.iter().map(|sample| 0.4 * sample / peak).collect()
}

/// Converts `input` into a file called `name`.
pub fn ffmpeg(input: &Path, flags: &str, folder: &Path, name: &str) -> Option<PathBuf> {
    let output = folder.join(name);
    let mut command = Command::new(program("ffmpeg")?);
    command.args(["-v", "error", "-y", "-i"]).arg(input).args(flags.split_whitespace());
    assert!(command.arg(&output).status().unwrap().success(), "{flags}");
    Some(output)
}

pub fn espeak(text: &str, flags: &str) -> Option<Vec<f32>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("line.wav");
    let mut command = Command::new(program("espeak-ng")?);
    command.args(flags.split_whitespace()).arg("-w").arg(&path).arg(text);
    assert!(command.status().unwrap().success());
    Some(samples(&Audio::read(path).unwrap()))
}
