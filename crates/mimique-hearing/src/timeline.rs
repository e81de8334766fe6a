//! Phones laid end to end.

use mimique_speech::{Phone, Sound, TimedPhone};

/// Takes onsets in order. It starts with a pause, and joins pauses that meet.
pub struct Timeline {
    pub phones: Vec<TimedPhone>,
    duration: f64,
}

impl Timeline {
    pub fn new(duration: f64) -> Self {
        Self { phones: vec![TimedPhone::new(Phone::SIL, 0.0, duration)], duration }
    }

    /// Ends the last phone at `start`, and gives this one the rest of the time.
    pub fn push(&mut self, sound: impl Into<Sound>, start: f64) {
        let Sound { phone, stressed } = sound.into();
        let mut start = start.min(self.duration);
        if let Some(last) = self.phones.last_mut() {
            start = start.max(last.start);
            if last.phone == Phone::SIL && phone == Phone::SIL {
                return;
            }
            last.end = start;
        }
        self.phones.push(TimedPhone { phone, stressed, start, end: self.duration });
    }

    pub fn finish(mut self) -> Vec<TimedPhone> {
        self.phones.retain(|phone| phone.end > phone.start);
        self.phones
    }
}
