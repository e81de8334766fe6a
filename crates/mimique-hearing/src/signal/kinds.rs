//! The kinds of sound that the signal tells apart, and the choice between them.

use std::collections::VecDeque;

use mimique_speech::Phone;

use super::cues::{CUES, Heard};

/// Frames that are heard before one is decided.
const LAG: usize = 3;
/// The cost of a change of kind, as a logarithm.
const CHANGE: f32 = 7.0;
/// The kinds, and a pause.
const COUNT: usize = KINDS.len() + 1;

/// Each kind's phone, and the middle and spread of its cues in synthetic speech.
const KINDS: [(Phone, [i8; CUES], [u8; CUES]); 12] = [
    (Phone::AA, [3, 2, 9, 5, -7, -7, 0, -3], [3, 3, 4, 3, 4, 8, 6, 6]),
    (Phone::AE, [3, 2, 9, 3, -7, 1, 3, -4], [3, 3, 4, 3, 4, 5, 4, 5]),
    (Phone::AH, [6, 2, 9, 0, -2, -1, 0, 0], [5, 3, 4, 4, 5, 8, 7, 7]),
    (Phone::IY, [6, 2, 9, -4, 0, 16, 9, -6], [5, 3, 4, 4, 6, 8, 7, 7]),
    (Phone::OW, [3, 2, 9, 2, -3, -8, -1, 0], [3, 3, 4, 3, 5, 8, 6, 6]),
    (Phone::UW, [8, 5, 9, -4, 6, -1, -2, 1], [6, 4, 4, 3, 5, 11, 7, 9]),
    (Phone::M, [12, 6, 9, -8, 11, 3, -1, 2], [5, 4, 4, 3, 6, 7, 8, 8]),
    (Phone::S, [12, 5, 3, 1, -10, 15, 43, 24], [6, 5, 5, 6, 11, 9, 10, 14]),
    (Phone::SH, [15, 8, 3, 0, -19, 23, 28, 7], [9, 8, 4, 6, 17, 12, 14, 7]),
    (Phone::F, [25, 12, 3, 3, -13, 11, 25, 14], [7, 8, 5, 4, 9, 6, 7, 5]),
    (Phone::P, [29, 20, 5, -3, 3, 2, 9, 10], [11, 11, 5, 7, 11, 6, 10, 7]),
    (Phone::T, [24, 16, 4, -2, -3, 7, 13, 8], [10, 10, 5, 6, 13, 8, 12, 8]),
];

/// Viterbi's algorithm with a fixed lag.
#[derive(Clone, Debug)]
pub struct Chooser {
    sums: [f32; COUNT],
    /// For each recent frame and kind, the best kind for the frame before.
    steps: VecDeque<[usize; COUNT]>,
    last: usize,
    /// How many frames have been given as `last`.
    age: usize,
}

impl Chooser {
    pub fn new() -> Self {
        Self { sums: [0.0; COUNT], steps: VecDeque::new(), last: KINDS.len(), age: LAG }
    }

    /// Returns the phone of an earlier frame.
    pub fn push(&mut self, heard: &Heard) -> Option<Phone> {
        let best = |sums: &[f32; COUNT]| {
            (0..COUNT).max_by(|&a, &b| sums[a].total_cmp(&sums[b])).unwrap_or_default()
        };
        let leader = best(&self.sums);
        let (lead, mut steps) = (self.sums[leader], [leader; COUNT]);
        for (kind, (sum, merit)) in self.sums.iter_mut().zip(merits(heard)).enumerate() {
            if *sum - lead > -CHANGE {
                steps[kind] = kind;
            }
            *sum = (*sum - lead).max(-CHANGE) + merit;
        }
        self.steps.push_back(steps);
        if self.steps.len() <= LAG {
            return None;
        }
        self.steps.pop_front();
        let kind = self.steps.iter().rev().fold(best(&self.sums), |kind, steps| steps[kind]);
        // The best path can change its mind about the past, which would be a flicker.
        if kind != self.last && self.age >= LAG {
            (self.last, self.age) = (kind, 0);
        }
        self.age += 1;
        Some(KINDS.get(self.last).map_or(Phone::SIL, |kind| kind.0))
    }
}

/// Log likelihoods, less the greatest among the kinds.
fn merits(Heard { cues, margin }: &Heard) -> [f32; COUNT] {
    let mut merits = [f32::MIN; COUNT];
    for (merit, (_, middles, spreads)) in merits.iter_mut().zip(&KINDS) {
        let terms = cues.iter().zip(middles).zip(spreads).map(|((cue, &middle), &spread)| {
            let distance = (cue - f32::from(middle)) / f32::from(spread);
            // Student's t, whose long tails forgive one odd cue.
            f32::from(spread) * (1.0 + distance * distance / 5.0).powi(3)
        });
        *merit = -terms.map(f64::from).product::<f64>().ln() as f32;
    }
    let best = merits.iter().copied().fold(f32::MIN, f32::max);
    merits.iter_mut().for_each(|merit| *merit -= best);
    // A quiet frame beside loud ones is a closure, not a pause.
    merits[KINDS.len()] = (-0.5 * (margin + 0.4 * cues[1])).clamp(-8.0, 8.0);
    merits
}
