//! Turns the stretch that is playing into a device's samples, and keeps the time being heard.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// Seconds over which a stretch fades in and out, since a sudden edge clicks.
const FADE: f64 = 0.004;

/// A stretch of one sound. Its times are seconds in that sound.
#[derive(Debug)]
pub(crate) struct Voice {
    samples: Arc<[f32]>,
    rate: f64,
    from: f64,
    to: f64,
    /// The time of the next sample for the device.
    next: f64,
    /// The time that was being heard at a recent instant.
    clock: (f64, Instant),
    /// The last position given, so that none goes back.
    told: f64,
}

impl Voice {
    /// `None` if the stretch is empty.
    pub fn new(samples: Arc<[f32]>, rate: u32, from: f64, to: f64, now: Instant) -> Option<Self> {
        let rate = f64::from(rate);
        let to = to.min(samples.len() as f64 / rate);
        let is_sound = rate > 0.0 && from.is_finite() && from < to;
        is_sound.then_some(Self {
            samples,
            rate,
            from,
            to,
            next: from,
            clock: (from, now),
            told: from,
        })
    }

    /// The sound at `time`, on a cubic through its samples.
    fn at(&self, time: f64) -> f32 {
        let place = time * self.rate;
        let t = (place - place.floor()) as f32;
        let [a, b, c, d] = [-1, 0, 1, 2].map(|step| {
            let index = usize::try_from((place.floor() as i64).saturating_add(step)).ok();
            index.and_then(|index| self.samples.get(index)).copied().unwrap_or(0.0)
        });
        let bend = 2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a);
        b + 0.5 * t * (c - a + t * bend)
    }

    fn add_to(&mut self, block: &mut [f32], rate: f64) {
        for (index, sample) in block.iter_mut().enumerate() {
            let time = self.next + index as f64 / rate;
            let gain = ((time - self.from).min(self.to - time) / FADE).min(1.0);
            if gain > 0.0 {
                *sample += self.at(time) * gain as f32;
            }
        }
        self.next += block.len() as f64 / rate;
    }
}

/// The stretch that is playing, and the one that is fading out beneath it.
#[derive(Debug, Default)]
pub(crate) struct Mixer {
    voice: Option<Voice>,
    fading: Option<Voice>,
    is_closed: bool,
}

impl Mixer {
    fn replace(&mut self, voice: Option<Voice>) {
        let old = std::mem::replace(&mut self.voice, voice);
        if let Some(old) = old.filter(|old| old.next > old.from) {
            self.fading = Some(Voice { to: old.to.min(old.next + FADE), ..old });
        }
    }

    /// Whether it has sound for the device.
    #[cfg(target_os = "linux")]
    pub fn is_busy(&self) -> bool {
        self.voice.iter().chain(&self.fading).any(|voice| voice.next < voice.to)
    }

    /// Fills a mono `block` at `rate`, whose first sample will be heard `delay` seconds from `now`.
    pub fn fill(&mut self, block: &mut [f32], rate: u32, delay: f64, now: Instant) {
        block.fill(0.0);
        if let Some(voice) = self.voice.as_mut().filter(|voice| voice.next < voice.to) {
            voice.clock = (voice.next - delay, now);
        }
        for voice in self.voice.iter_mut().chain(&mut self.fading) {
            voice.add_to(block, rate.into());
        }
        for sample in block {
            *sample = if sample.is_finite() { sample.clamp(-1.0, 1.0) } else { 0.0 };
        }
    }

    /// The time being heard. If the device stops asking for sound, the system's clock carries on.
    pub fn position(&mut self, now: Instant) -> Option<f64> {
        let voice = self.voice.as_mut()?;
        let (time, then) = voice.clock;
        voice.told = voice.told.max(time + now.saturating_duration_since(then).as_secs_f64());
        (voice.told < voice.to).then_some(voice.told)
    }
}

/// The mixer, as the speaker and its device's thread share it.
#[derive(Debug, Default)]
pub(crate) struct Output {
    mixer: Mutex<Mixer>,
    changed: Condvar,
}

impl Output {
    pub fn mixer(&self) -> MutexGuard<'_, Mixer> {
        self.mixer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn replace(&self, voice: Option<Voice>) {
        self.mixer().replace(voice);
        self.changed.notify_all();
    }

    pub fn close(&self) {
        *self.mixer() = Mixer { is_closed: true, ..Mixer::default() };
        self.changed.notify_all();
    }

    /// Waits until `is_wanted` holds. It returns false instead once the speaker is gone.
    pub fn wait(&self, is_wanted: impl Fn(&Mixer) -> bool) -> bool {
        let mixer = self.changed.wait_while(self.mixer(), |m| !m.is_closed && !is_wanted(m));
        !mixer.unwrap_or_else(PoisonError::into_inner).is_closed
    }
}
