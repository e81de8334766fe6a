//! The playhead, and the sound that keeps its time.

use std::sync::Arc;

use mimique_sound::Speaker;

use crate::work::Sound;

/// The seconds of sound that each step of a scrub plays.
const GRAIN: f64 = 0.07;

enum Device {
    Unopened,
    Open(Speaker),
    /// Why there is none.
    Missing(String),
}

/// Where the playhead is, and whether it moves.
pub struct Transport {
    time: f64,
    is_playing: bool,
    /// Whether playback starts again at the end.
    pub is_looping: bool,
    /// Whether the user turned the sound off.
    pub is_muted: bool,
    device: Device,
    /// The sound that the device is playing through.
    sounding: Option<Arc<Sound>>,
    /// Whether the user moved the playhead since the last frame.
    has_jumped: bool,
}

impl Transport {
    pub(crate) fn new(has_sound: bool) -> Self {
        let off = || Device::Missing("sound is turned off".into());
        Self {
            time: 0.0,
            is_playing: false,
            is_looping: true,
            is_muted: false,
            device: if has_sound { Device::Unopened } else { off() },
            sounding: None,
            has_jumped: false,
        }
    }

    /// The playhead's time in seconds.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Whether it is playing.
    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    /// Why playback is silent, if a device was wanted and there is none.
    pub fn silence(&self) -> Option<&str> {
        if let Device::Missing(why) = &self.device { Some(why) } else { None }
    }

    /// Moves the playhead without a sound.
    pub fn seek(&mut self, time: f64) {
        self.time = time.max(0.0);
        self.hush();
    }

    /// Moves the playhead, and plays a moment of the sound there.
    pub fn scrub(&mut self, time: f64) {
        if time.max(0.0) != self.time {
            self.seek(time);
            self.has_jumped = true;
        }
    }

    /// Plays from the playhead, or from the start if that is at the end of `duration`.
    pub fn play(&mut self, duration: f64) {
        if self.time >= duration {
            self.time = 0.0;
        }
        self.is_playing = duration > 0.0;
    }

    /// Stops the playhead.
    pub fn pause(&mut self) {
        self.is_playing = false;
        self.hush();
    }

    fn hush(&mut self) {
        if let (Some(_), Device::Open(speaker)) = (self.sounding.take(), &mut self.device) {
            speaker.stop();
        }
    }

    /// Moves on by `elapsed` seconds, or to the moment that is being heard.
    pub(crate) fn advance(&mut self, elapsed: f64, duration: f64, sound: Option<&Arc<Sound>>) {
        let sound = sound.filter(|_| !self.is_muted);
        if sound.is_some() && matches!(self.device, Device::Unopened) {
            self.device = Speaker::open()
                .map_or_else(|error| Device::Missing(error.problem().into()), Device::Open);
        }
        if self.sounding.as_ref().map(Arc::as_ptr) != sound.map(Arc::as_ptr) {
            self.hush();
        }
        if self.is_playing {
            let heard = match (&self.sounding, &self.device) {
                (Some(_), Device::Open(speaker)) => speaker.position(),
                _ => None,
            };
            self.time = heard.unwrap_or(self.time + elapsed);
            if self.time >= duration {
                self.is_playing = self.is_looping && duration > 0.0;
                self.seek(if self.is_playing { 0.0 } else { duration });
            }
        }
        let has_jumped = std::mem::take(&mut self.has_jumped);
        let (Some(sound), Device::Open(speaker)) = (sound, &mut self.device) else { return };
        if self.is_playing && self.sounding.is_none() {
            speaker.play(sound.samples.clone(), sound.rate, self.time, duration);
            self.sounding = Some(sound.clone());
        } else if has_jumped && !self.is_playing {
            speaker.play(sound.samples.clone(), sound.rate, self.time, self.time + GRAIN);
        }
    }
}
