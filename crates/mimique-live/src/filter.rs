//! Takes the jitter out of a face as it arrives, without holding back its movements.
//!
//! Each value has a slow average, and a gate that bypasses it. A change well above that value's
//! own noise opens the gate at once, and it shuts again gradually, so the whole of a quick
//! movement passes, peak included. The noise is learnt as the running median of the value's
//! second difference, so a webcam is smoothed more than a depth camera.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use mimique_rig::vocabulary::is_blink;

use crate::Frame;

/// The change that half opens the gate is this, plus so many times the noise.
const SMALLEST_MOVE: f64 = 0.025;
const NOISES: f64 = 2.3;
/// The average's time constant.
const AVERAGE_SECONDS: f64 = 0.08;
/// How long a gate stays open. A lid slows down before it shuts, so its gate waits longer.
const OPEN_SECONDS: f64 = 0.05;
const BLINK_SECONDS: f64 = 0.2;
/// The bounds of the noise, and the rate at which its logarithm moves.
const NOISE: (f64, f64) = (0.0005, 0.1);
const LEARNING_PER_SECOND: f64 = 3.0;
/// An output this near its input becomes it.
const SETTLED: f64 = 1e-4;
/// A turn of the head shows twice as much as the same change in a weight.
const HEAD_SCALE: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
struct Channel {
    output: f64,
    /// The last two inputs, the later first.
    inputs: [f64; 2],
    noise: f64,
    gate: f64,
    open_seconds: f64,
}

impl Channel {
    fn new(value: f64, open_seconds: f64) -> Self {
        Self { output: value, inputs: [value; 2], noise: NOISE.0, gate: 0.0, open_seconds }
    }

    fn push(&mut self, value: f64, seconds: f64, strength: f64) -> f64 {
        let bend = (value - 2.0 * self.inputs[0] + self.inputs[1]).abs();
        let learning = (LEARNING_PER_SECOND * seconds.min(0.1)).copysign(bend - self.noise);
        self.noise = (self.noise * learning.exp()).clamp(NOISE.0, NOISE.1);
        self.inputs = [value, self.inputs[0]];

        let change = value - self.output;
        let size = (change / (strength.sqrt() * (SMALLEST_MOVE + NOISES * self.noise))).powi(4);
        self.gate = (size / (1.0 + size)).max(self.gate * (-seconds / self.open_seconds).exp());
        let kept = (1.0 - self.gate) * (-seconds / (strength * AVERAGE_SECONDS)).exp();
        // A weight that only ever nears zero would keep its shape in every pose.
        self.output = if change.abs() < SETTLED { value } else { value - change * kept };
        self.output
    }
}

/// The filter of one stream of frames. No value leaves the range of its inputs.
#[derive(Debug, Default)]
pub struct Filter {
    time: f64,
    names: Arc<[String]>,
    channels: Vec<Channel>,
    head: Option<[Channel; 3]>,
}

impl Filter {
    /// Smooths the next `frame`. A `strength` of 0 changes nothing, and 1 suits most trackers.
    pub fn apply(&mut self, frame: &mut Frame, strength: f64) {
        let seconds = (frame.time - std::mem::replace(&mut self.time, frame.time)).max(0.0);
        if strength < 1e-6 {
            *self = Self::default();
            return;
        }
        if !frame.keeps_names(&mut self.names) {
            let channel = |(name, &value): (&String, _)| {
                Channel::new(value, if is_blink(name) { BLINK_SECONDS } else { OPEN_SECONDS })
            };
            self.channels = frame.names.iter().zip(&frame.values).map(channel).collect();
        }
        for (value, channel) in frame.values.iter_mut().zip(&mut self.channels) {
            *value = channel.push(*value, seconds, strength);
        }
        if let Some(head) = &mut frame.head {
            let turn = if head.w < 0.0 { -*head } else { *head };
            let turn = (turn.to_scaled_axis() * HEAD_SCALE).to_array();
            let channels = self.head.get_or_insert(turn.map(|v| Channel::new(v, OPEN_SECONDS)));
            let calm = [0, 1, 2].map(|axis| channels[axis].push(turn[axis], seconds, strength));
            *head = DQuat::from_scaled_axis(DVec3::from(calm) / HEAD_SCALE);
        }
    }
}
