//! What a frame's spectrum says about the mouth, whatever the gain and the microphone.

use std::collections::VecDeque;

use crate::spectrum::{BIN, Spectrum};
use crate::voice::{NOTHING, Voice};

/// Frames of the future that tell whether this one is a dip.
const AHEAD: usize = 3;
const BEHIND: usize = 6;
/// Frames over which the room's tone is the quietest sound.
const MEMORY: usize = 200;

pub const CUES: usize = 8;
/// In this order:
/// - decibels below the recent peak, and below the frames close by;
/// - 10 if there is a pitch;
/// - the first formant, in semitones above the speaker's usual one, which rises as the jaw drops;
/// - decibels above the speaker's usual ratio of murmur to formants, of a front vowel's second
///   formant to a back one's, of hiss to voice, and of S's hiss to SH's.
pub type Cues = [f32; CUES];

/// The last five cues of a typical voice, averaged over its loud, pitched frames.
const USUAL: [f32; 5] = [0.0, -9.0, -3.0, -16.0, -8.0];

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    voice: Voice,
    shape: [f32; 5],
}

impl Frame {
    pub fn new(voice: Voice, spectrum: &Spectrum) -> Self {
        let bins = |low: f32, high: f32| (low / BIN) as usize..(high / BIN) as usize;
        let power = |low, high| spectrum[bins(low, high)].iter().sum::<f32>() + 1e-14;
        let ratio = |a: f32, b: f32| 10.0 * (a / b).log10();
        // Dividing by frequency halves the pre-emphasis, so that the second formant counts less.
        let weighted: f32 = bins(200.0, 1100.0).map(|bin| spectrum[bin] / bin as f32).sum();
        let formant = power(200.0, 1100.0) / (weighted + 1e-14 / 16.0) * BIN;
        let shape = [
            12.0 * (formant / 550.0).log2(),
            ratio(power(100.0, 400.0), power(400.0, 3200.0)),
            ratio(power(1600.0, 3400.0), power(600.0, 1400.0)),
            ratio(power(3000.0, 8000.0), power(100.0, 2000.0)),
            ratio(power(4500.0, 8000.0), power(2000.0, 3800.0)),
        ];
        Self { voice, shape }
    }
}

/// A frame's cues, and the decibels by which it is loud enough to be speech.
pub struct Heard {
    pub cues: Cues,
    pub margin: f32,
}

/// Follows the room's tone and the speaker's level and colour.
#[derive(Clone, Debug)]
pub struct Listener {
    frames: VecDeque<Frame>,
    /// The levels of the last unpitched frames.
    quiet: VecDeque<f32>,
    /// The level of the recent loud sounds, which sinks by 2 dB a second down to `least_peak`.
    peak: f32,
    least_peak: f32,
    loudest: f32,
    usual: [f32; 5],
    /// How many frames `usual` is worth.
    weight: f32,
}

impl Listener {
    pub fn new() -> Self {
        let voice = Voice { loudness: NOTHING, level: NOTHING, pitch: 0.0 };
        let frames = vec![Frame { voice, shape: USUAL }; BEHIND].into();
        Self {
            frames,
            quiet: VecDeque::new(),
            peak: NOTHING,
            least_peak: NOTHING,
            loudest: NOTHING,
            usual: USUAL,
            weight: 30.0,
        }
    }

    /// One that starts with what this one has learned.
    pub fn rehearsed(self) -> Self {
        let Self { quiet, usual, weight, loudest, .. } = self;
        Self { quiet, usual, weight, least_peak: (loudest - 6.0).max(NOTHING), ..Self::new() }
    }

    /// Returns an earlier frame.
    pub fn push(&mut self, frame: Frame) -> Option<Heard> {
        self.frames.push_back(frame);
        if self.frames.len() <= BEHIND + AHEAD {
            return None;
        }
        let Frame { voice, shape } = self.frames[BEHIND];
        let levels = self.frames.iter().map(|frame| frame.voice.level);
        let nearby = levels.clone().fold(NOTHING, f32::max);
        // Digital silence and its edges say nothing of the room.
        let whole = levels.skip(BEHIND - AHEAD).all(|level| level > NOTHING);
        if whole && (voice.pitch == 0.0 || voice.level < -42.0) {
            self.quiet.push_back(voice.level);
            self.quiet.drain(..self.quiet.len().saturating_sub(MEMORY));
        }
        let room = self.quiet.iter().copied().reduce(f32::min);
        // A click is over within five frames.
        let mut sorted = [0.0; BEHIND + AHEAD + 1];
        sorted.iter_mut().zip(&self.frames).for_each(|(level, frame)| *level = frame.voice.level);
        let lasting = *sorted.select_nth_unstable_by(BEHIND + AHEAD - 4, f32::total_cmp).1;
        let voiced = self.frames.range(BEHIND..).all(|frame| frame.voice.pitch > 0.0);
        self.peak = (self.peak - 0.02).max(self.least_peak);
        if voiced && nearby > -42.0 || room.is_some_and(|room| lasting > room + 15.0) {
            self.peak = self.peak.max(nearby);
            self.loudest = self.loudest.max(lasting);
        }
        // The quietest sound so far may be a closure, so a pitched one needs less.
        let highest = self.peak - if voice.pitch > 0.0 { 25.0 } else { 10.0 };
        let gate = room.map_or(NOTHING, |room| room + 8.0).min(highest).max(self.peak - 40.0);
        let speaking = self.peak > room.map_or(NOTHING, |room| room + 6.0) && lasting > gate;
        let margin = if speaking { voice.level - gate } else { NOTHING };
        if voice.pitch > 0.0 && margin > 0.0 && voice.level > self.peak - 15.0 {
            self.adapt(shape);
        }
        self.frames.pop_front();
        let mut cues = [0.0; CUES];
        cues[..3].copy_from_slice(&[
            self.peak - voice.level,
            nearby - voice.level,
            voice.pitch.min(10.0),
        ]);
        cues[3..]
            .iter_mut()
            .zip(shape)
            .zip(self.usual)
            .for_each(|((cue, own), usual)| *cue = own - usual);
        Some(Heard { cues, margin })
    }

    /// A held vowel isn't learned, or it would become the usual one and change its shape.
    fn adapt(&mut self, shape: [f32; 5]) {
        let [first, last] = [0, BEHIND + AHEAD].map(|at| self.frames[at].shape);
        if first.iter().zip(last).take(3).map(|(a, b)| (a - b).abs()).sum::<f32>() > 6.0 {
            self.weight = (self.weight + 1.0).min(400.0);
            self.usual
                .iter_mut()
                .zip(shape)
                .for_each(|(usual, own)| *usual += (own - *usual) / self.weight);
        }
    }
}
