//! Lip sync from the signal alone, as the audio arrives.
//!
//! Each frame's cues are compared with those of a dozen kinds of sound, and a short search that
//! lags a few frames keeps the choice steady.

mod cues;
mod kinds;

use std::collections::VecDeque;

use mimique_core::{Error, Result};
use mimique_speech::{Phone, Prosody, Timing};

use self::cues::{Frame, Listener};
use self::kinds::Chooser;
use crate::Audio;
use crate::audio::{Resampler, check};
use crate::spectrum::{Analyzer, WINDOW};
use crate::timeline::Timeline;
use crate::voice::{HOP, Tracker, Voice};

/// What is heard over 10 ms.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Moment {
    /// Seconds from the start of the stream to its middle.
    pub time: f64,
    /// A phone that looks like the sound, or a pause.
    pub phone: Phone,
    /// Decibels of RMS level relative to full scale, from −100.
    pub loudness: f32,
    /// Hertz, or zero where the sound is unvoiced.
    pub pitch: f32,
}

/// Analyses live audio. Each [`Moment`] is given at most [`Stream::DELAY`] after its time.
#[derive(Clone, Debug)]
pub struct Stream {
    rate: u32,
    taken: u64,
    given: usize,
    resampler: Resampler,
    /// Resampled audio that doesn't yet fill a hop.
    pending: Vec<f32>,
    /// The last four hops, whose middle is the time of the tracker's last frame.
    recent: [f32; 4 * HOP],
    tracker: Tracker,
    analyzer: Analyzer,
    listener: Listener,
    chooser: Chooser,
    /// The frames that await a phone.
    voices: VecDeque<Voice>,
}

impl Stream {
    /// Seconds.
    pub const DELAY: f64 = 0.085;

    /// A stream of mono audio with this many samples a second.
    pub fn new(rate: u32) -> Result<Self> {
        if rate < 4000 {
            let problem = format!("the sample rate is {rate} Hz");
            return Err(Error::usage(problem, "stream at a usual rate, such as 48 kHz"));
        }
        Ok(Self {
            rate,
            taken: 0,
            given: 0,
            resampler: Resampler::new(rate)?,
            pending: Vec::new(),
            recent: [0.0; _],
            tracker: Tracker::new(),
            analyzer: Analyzer::new(),
            listener: Listener::new(),
            chooser: Chooser::new(),
            voices: VecDeque::new(),
        })
    }

    /// Takes any number of samples, and returns the moments that they complete. If one isn't a
    /// finite number, none are taken.
    pub fn push(&mut self, samples: &[f32]) -> Result<Vec<Moment>> {
        let rate = f64::from(self.rate);
        check(samples, self.taken as f64 / rate, rate)?;
        Ok(self.take(samples))
    }

    /// The moments that remain at the end of the audio.
    pub fn finish(mut self) -> Vec<Moment> {
        let left = (self.taken * 100).div_ceil(self.rate.into()) as usize - self.given;
        self.resampler.finish(&mut self.pending);
        self.pending.resize(self.pending.len() + 10 * HOP, 0.0);
        let mut moments = self.drain();
        moments.truncate(left);
        moments
    }

    fn take(&mut self, samples: &[f32]) -> Vec<Moment> {
        self.taken += samples.len() as u64;
        self.resampler.push(samples, &mut self.pending);
        self.drain()
    }

    fn drain(&mut self) -> Vec<Moment> {
        let pending = std::mem::take(&mut self.pending);
        let (hops, rest) = pending.as_chunks();
        self.pending = rest.to_vec();
        hops.iter().filter_map(|hop| self.hop(hop)).collect()
    }

    fn hop(&mut self, hop: &[f32; HOP]) -> Option<Moment> {
        self.recent.copy_within(HOP.., 0);
        self.recent[3 * HOP..].copy_from_slice(hop);
        let voice = self.tracker.push(hop)?;
        self.voices.push_back(voice);
        let spectrum = self.analyzer.spectrum(&self.recent[2 * HOP - WINDOW / 2 - 1..]);
        let heard = self.listener.push(Frame::new(voice, &spectrum))?;
        let phone = self.chooser.push(&heard)?;
        let Voice { loudness, pitch, .. } = self.voices.pop_front()?;
        self.given += 1;
        Some(Moment { time: (self.given - 1) as f64 * Prosody::STEP, phone, loudness, pitch })
    }
}

/// Estimates phones without a model. They look like the speech, but don't spell it.
pub fn estimate(audio: &Audio) -> Timing {
    let new = || Stream::new(Audio::RATE).expect("the rate is a usual one");
    // Unlike a live stream, this can hear the speaker and the room before it starts.
    let mut rehearsal = new();
    for block in audio.blocks(0..audio.len().min(5 * Audio::RATE as usize)) {
        rehearsal.take(&block);
    }
    let mut stream = Stream { listener: rehearsal.listener.rehearsed(), ..new() };
    let (mut timeline, mut last) = (Timeline::new(audio.duration()), Phone::SIL);
    let mut add = |moments: Vec<Moment>| {
        for Moment { time, phone, .. } in moments {
            if std::mem::replace(&mut last, phone) != phone {
                timeline.push(phone, time - Prosody::STEP / 2.0);
            }
        }
    };
    audio.blocks(0..audio.len()).for_each(|block| add(stream.take(&block)));
    add(stream.finish());
    Timing { phones: timeline.finish(), words: Vec::new() }
}
