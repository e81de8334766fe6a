//! The frames on which a sound must be seen exactly.
//!
//! Blending undershoots, and a short consonant can fall between two frames. So each sound that
//! a viewer can check is given at least one frame of its own.

use std::ops::Range;

use mimique_speech::Phone;

use crate::Options;
use crate::delivery::Delivery;
use crate::stage::{Grid, ease};

/// Seconds over which the mouth is drawn into a hold, and let go.
const APPROACH: f64 = 0.06;
const RELEASE: f64 = 0.05;

/// A P of fewer seconds is all closure.
const SHORTEST_STOP: f64 = 0.04;

/// What meets, in order of importance.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Touch {
    /// TH and DH.
    TongueOnTeeth,
    /// F and V.
    LipOnTeeth,
    /// P, B and M.
    Lips,
}

/// A run of frames that show one [`Touch`].
pub struct Hold {
    pub touch: Touch,
    pub phone: Phone,
    /// The first and last samples, which are frames.
    pub first: usize,
    pub last: usize,
    /// The samples from it to where its pull ends, before and after. They spare other holds.
    fades: [usize; 2],
}

impl Hold {
    /// Whether the dials leave any effort for it. An open jaw is always closed over.
    pub fn is_wanted(&self, options: &Options) -> bool {
        options.strength > 0.0 && (self.touch != Touch::LipOnTeeth || options.lips > 0.0)
    }

    /// The samples that it pulls on.
    pub fn reach(&self, grid: Grid) -> Range<usize> {
        (self.first + 1).saturating_sub(self.fades[0])..(self.last + self.fades[1]).min(grid.count)
    }

    /// Its pull on one of those, up to 1.
    pub fn pull(&self, sample: usize) -> f32 {
        let before = self.first.saturating_sub(sample) as f64 / self.fades[0] as f64;
        ease(1.0 - before - sample.saturating_sub(self.last) as f64 / self.fades[1] as f64)
    }
}

fn touch(phone: Phone) -> Option<Touch> {
    match phone {
        Phone::TH | Phone::DH => Some(Touch::TongueOnTeeth),
        _ if phone.is_labiodental() => Some(Touch::LipOnTeeth),
        _ => phone.is_bilabial().then_some(Touch::Lips),
    }
}

/// The line's holds, in order and apart.
pub fn holds(delivery: &Delivery, grid: Grid) -> Vec<Hold> {
    let (stride, last_frame) = (grid.stride, (grid.count - 1) / grid.stride);
    let (mut holds, mut is_vowel) = (Vec::<Hold>::new(), false);
    for run in delivery.sounds.chunk_by(|a, b| touch(a.phone) == touch(b.phone)) {
        let (head, tail) = (&run[0], &run[run.len() - 1]);
        let was_vowel = std::mem::replace(&mut is_vowel, run.iter().any(|s| s.phone.is_vowel()));
        let Some(touch) = touch(head.phone).filter(|_| tail.end > 0.0) else { continue };
        // The end of a P is its puff of air, and a fricative eases in and out.
        let trim = |share: f64, most: f64| (share * (tail.end - tail.start)).min(most);
        let (start, end) = match (touch, tail.phone) {
            (_, Phone::P) => {
                let puff = (0.6 * (tail.end - tail.start - SHORTEST_STOP)).clamp(0.0, 0.045);
                (head.start, tail.end - puff)
            }
            (Touch::Lips, _) => (head.start, tail.end),
            _ => (head.start + trim(0.15, 0.02), tail.end - trim(0.3, 0.03)),
        };
        let (start, end) = (start / grid.frame(), end / grid.frame());
        let nearest = ((start + end) / 2.0).round() as usize;
        let [mut first, mut last] =
            [(start.ceil() as usize).min(nearest), nearest.max(end as usize)]
                .map(|frame| frame.min(last_frame) * stride);
        // A short vowel between two holds keeps a frame too.
        if let Some(before) = holds.last_mut().filter(|before| before.last + stride >= first)
            && was_vowel
        {
            if before.first < before.last && before.last + stride == first {
                before.last -= stride;
            } else if before.last + 2 * stride <= last {
                first = before.last + 2 * stride;
            }
        }
        let floor = holds.len().checked_sub(2).map_or(0, |earlier| holds[earlier].last + stride);
        if let Some(before) = holds.last_mut().filter(|before| before.last >= first) {
            if touch > before.touch && first >= floor + stride {
                before.last = first - stride;
                before.first = before.first.min(before.last);
            } else if touch > before.touch {
                first = first.max(floor);
                holds.pop();
            } else {
                first = before.last + stride;
            }
            last = last.max(first);
        }
        if last < grid.count && grid.time(first) < tail.end + 1.5 * grid.frame() {
            holds.push(Hold { touch, phone: head.phone, first, last, fades: [0; 2] });
        }
    }
    for index in 0..holds.len() {
        let before = index.checked_sub(1).map(|before| holds[index].first - holds[before].last);
        let after = holds.get(index + 1).map(|after| after.first - holds[index].last);
        holds[index].fades = [(before, APPROACH), (after, RELEASE)].map(|(room, seconds)| {
            ((seconds * grid.rate).round() as usize).min(room.unwrap_or(usize::MAX))
        });
    }
    holds
}
