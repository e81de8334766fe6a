//! One instant of a performance, whatever brought it.

use std::sync::Arc;

use glam::DQuat;
use mimique_rig::Timecode;

/// A performer's face at one time, in the sender's own names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// Seconds on a clock that only goes forward.
    pub time: f64,
    /// Frames share this list until the sender adds a name.
    pub names: Arc<[String]>,
    /// A weight for each name, or radians for an eye's angle.
    pub values: Vec<f64>,
    /// The head's turn, if the sender tracks it.
    pub head: Option<DQuat>,
    /// The sender's time of day.
    pub timecode: Option<Timecode>,
}

impl Frame {
    /// Whether its names are `known`. If not, they become so.
    pub(crate) fn keeps_names(&self, known: &mut Arc<[String]>) -> bool {
        Arc::ptr_eq(&std::mem::replace(known, self.names.clone()), known)
    }
}

/// Times frames by the sender's stamps where they make sense, so that a network's delays leave
/// no mark, and by their arrival otherwise.
#[derive(Debug, Default)]
pub(crate) struct Clock {
    time: f64,
    arrival: Option<f64>,
    stamp: Option<f64>,
    /// How far arrivals have moved the time since the stamp last did.
    borrowed: f64,
}

impl Clock {
    /// The time of the next frame, or `None` if a later one has overtaken it.
    pub fn next(&mut self, stamp: Option<f64>, arrival: f64) -> Option<f64> {
        const SHORTEST_STEP: f64 = 1e-3;
        let waited = self.arrival.map_or(0.0, |last| (arrival - last).max(SHORTEST_STEP));
        let (step, borrowed) = match stamp.zip(self.stamp).map(|(stamp, last)| stamp - last) {
            Some(0.0) => (waited, self.borrowed + waited),
            Some(-0.5..0.0) if waited < 0.5 => return None,
            Some(step) if step > 0.0 && step < waited + 1.0 => {
                ((step - self.borrowed).max(SHORTEST_STEP), 0.0)
            }
            // The sender has no clock, or has set it.
            _ => (waited, 0.0),
        };
        *self = Self { time: self.time + step, arrival: Some(arrival), stamp, borrowed };
        Some(self.time)
    }

    /// Forgets the last stamp, as another sender's can't be compared with it.
    pub fn change_sender(&mut self) {
        self.stamp = None;
    }
}
