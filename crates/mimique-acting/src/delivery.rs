//! How a line is said: its sounds with their efforts, its phrases and its accents.

use mimique_rig::Span;
use mimique_speech::{Phone, Prosody};

use crate::Line;

/// A pause of this many seconds ends a phrase.
const BREATH: f64 = 0.15;
/// The fewest seconds between accents.
const ACCENT_SPACING: f64 = 0.6;
/// A vowel is loud or high beside this many of its neighbours on each side.
const NEIGHBOURS: usize = 40;
/// The decibels of a vowel in an ordinary recording.
const USUAL_LEVEL: f32 = -24.0;

/// A phone or a pause, at the time when the face shows it.
pub struct Sound {
    pub phone: Phone,
    pub stressed: Option<bool>,
    pub start: f64,
    pub end: f64,
    /// Factors on its shape.
    pub jaw: f32,
    pub lips: f32,
    /// For a vowel, semitones above the speaker's middle.
    pub height: f32,
    /// How far a vowel stands out: about 1 for an accent, and below 0 for a weak syllable.
    pub prominence: f32,
}

impl Sound {
    pub fn plain(phone: Phone, start: f64, end: f64) -> Self {
        Self {
            phone,
            stressed: None,
            start,
            end,
            jaw: 1.0,
            lips: 1.0,
            height: 0.0,
            prominence: 0.0,
        }
    }

    /// When a gesture that marks it should peak.
    pub fn peak(&self) -> f64 {
        self.start + (0.4 * (self.end - self.start)).min(0.08)
    }
}

/// A line's sounds, end to end with a pause before and after.
pub struct Delivery {
    pub sounds: Vec<Sound>,
    /// The stretches of speech between pauses.
    pub phrases: Vec<Span>,
}

impl Delivery {
    pub fn new(line: &Line, offset: f64) -> Self {
        let mut sounds: Vec<Sound> = Vec::new();
        let mut heard = -1.0;
        for phone in line.timing.phones.iter().filter(|p| p.phone != Phone::SIL) {
            if phone.start > heard + 1e-3 {
                sounds.push(Sound::plain(Phone::SIL, heard, phone.start));
            }
            heard = phone.end.max(heard);
            match sounds.last_mut() {
                Some(last) if last.phone == phone.phone => last.end = heard,
                _ => sounds.push(Sound {
                    stressed: phone.stressed,
                    ..Sound::plain(phone.phone, phone.start, heard)
                }),
            }
        }
        sounds.push(Sound::plain(Phone::SIL, heard, heard + 1.0));
        weigh_vowels(&mut sounds, line.prosody.unwrap_or(&Prosody::default()));
        let mut phrases: Vec<Span> = Vec::new();
        for sound in &mut sounds {
            (sound.start, sound.end) = (sound.start + offset, sound.end + offset);
            match phrases.last_mut() {
                _ if sound.phone == Phone::SIL => {}
                Some(phrase) if sound.start - phrase.end < BREATH => phrase.end = sound.end,
                _ => phrases.push(Span { start: sound.start, end: sound.end }),
            }
        }
        Self { sounds, phrases }
    }

    /// From the first sound to the last, unless the line is silent.
    pub fn speech(&self) -> Option<Span> {
        Some(Span { start: self.phrases.first()?.start, end: self.phrases.last()?.end })
    }

    /// The places of the sounds whose middles lie in `span`.
    pub fn within(&self, span: Span) -> std::ops::Range<usize> {
        let after = |time: f64| self.sounds.partition_point(|s| s.start + s.end < 2.0 * time);
        after(span.start)..after(span.end.max(span.start))
    }

    pub fn vowels(&self, span: Span) -> impl DoubleEndedIterator<Item = &Sound> {
        self.sounds[self.within(span)].iter().filter(|sound| sound.phone.is_vowel())
    }

    /// The vowels that stand out most, in order and well apart.
    pub fn accents(&self) -> Vec<&Sound> {
        let mut accents: Vec<&Sound> = Vec::new();
        for &phrase in &self.phrases {
            let most = self.vowels(phrase).map(|vowel| vowel.prominence).fold(0.0, f32::max);
            for vowel in self.vowels(phrase).filter(|vowel| vowel.prominence >= most.min(0.55)) {
                match accents.last_mut().filter(|last| vowel.start - last.start < ACCENT_SPACING) {
                    Some(last) if vowel.prominence > last.prominence => *last = vowel,
                    Some(_) => {}
                    None => accents.push(vowel),
                }
            }
        }
        accents
    }
}

fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    mimique_core::lower_quantile(values.filter(|value| value.is_finite()), 0.5)
}

/// Sets each vowel's efforts, height and prominence.
fn weigh_vowels(sounds: &mut [Sound], prosody: &Prosody) {
    let during = |track: &[f32], sound: &Sound| {
        let [start, end] =
            [sound.start, sound.end].map(|time| (time / Prosody::STEP).round() as usize);
        start.min(track.len())..end.saturating_add(1).min(track.len())
    };
    let measure = |sound: &&mut Sound| {
        let pitches = prosody.pitch[during(&prosody.pitch, sound)].iter().filter(|&&hz| hz > 0.0);
        let levels = prosody.loudness[during(&prosody.loudness, sound)].iter().copied();
        [median(levels), median(pitches.copied()).map(|hertz| 12.0 * hertz.log2())]
    };
    let mut vowels: Vec<_> = sounds.iter_mut().filter(|sound| sound.phone.is_vowel()).collect();
    let measures: Vec<_> = vowels.iter().map(measure).collect();
    for (index, vowel) in vowels.iter_mut().enumerate() {
        let near =
            &measures[index.saturating_sub(NEIGHBOURS)..measures.len().min(index + NEIGHBOURS)];
        let usual = [0, 1].map(|kind| median(near.iter().filter_map(|measure| measure[kind])));
        let [louder, higher] = [(0, 12.0), (1, 7.0)].map(|(kind, most): (usize, f32)| {
            measures[index][kind].zip(usual[kind]).map_or(0.0, |(a, b)| (a - b).clamp(-most, most))
        });
        // Where the lexicon is silent, stress shows as length.
        let long = (((vowel.end - vowel.start) as f32 - 0.08) / 0.05).clamp(-1.0, 1.0);
        let stress =
            vowel.stressed.map_or(0.7 * long, |stressed| if stressed { 1.0 } else { -1.0 });
        // A recording's level says little about the voice, so it counts for little.
        let level = usual[0].map_or(0.0, |level| (level - USUAL_LEVEL).clamp(-15.0, 15.0));
        vowel.jaw = 0.92 + 0.025 * louder + 0.007 * level + 0.14 * stress;
        vowel.lips = 0.96 + 0.01 * louder + 0.004 * level + 0.1 * stress;
        vowel.height = higher;
        vowel.prominence = louder / 8.0 + higher / 5.0 + 0.4 * stress + 0.2 * long;
    }
}
