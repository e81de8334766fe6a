//! Splits a take into overlapping windows, and joins their answers.
//!
//! Windows are fixed by frame number and each starts cold, so the result is the
//! same on any number of threads, and memory holds only the windows in hand.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mimique_core::{Progress, Result};
use rayon::prelude::*;

use crate::frame::Solved;

/// Frames that a smoothed window solves beyond each of its ends.
pub const MARGIN: usize = 12;
/// Frames on each side of a join over which two windows are blended.
pub const FADE: usize = 5;

/// How a take is cut up.
#[derive(Clone, Copy, Debug)]
pub struct Windows {
    length: usize,
    margin: usize,
    frame_count: usize,
}

impl Windows {
    pub fn new(frame_count: usize, solved_controls: usize, smoothed: bool) -> Self {
        let affordable = Self::smoothed_length(solved_controls);
        let (length, margin) = if smoothed { (affordable, MARGIN) } else { (64, 0) };
        Self { length, margin, frame_count }
    }

    /// A smoothed window holds two matrices of controls by controls for each frame.
    pub fn smoothed_length(solved_controls: usize) -> usize {
        (4_000_000 / solved_controls.pow(2).max(1)).clamp(4 * MARGIN, 256)
    }

    /// The windows that decide `frame`.
    pub fn around(&self, frame: usize) -> Range<usize> {
        let fade = FADE.min(self.margin);
        frame.saturating_sub(fade) / self.length
            ..((frame + fade) / self.length + 1).min(self.all().end)
    }

    pub fn all(&self) -> Range<usize> {
        // The last window takes in a remainder that is too short to smooth on its own.
        0..self.frame_count.saturating_sub(self.margin).div_ceil(self.length).max(1)
    }

    fn frames(&self, window: usize, margin: usize) -> Range<usize> {
        let end = if window + 1 == self.all().end {
            self.frame_count
        } else {
            (window + 1) * self.length + margin
        };
        (window * self.length).saturating_sub(margin)..end.min(self.frame_count)
    }

    /// Runs `solve` on the frames of some `windows`, and returns one answer for each frame that has any.
    ///
    /// The error returned is the earliest in the take.
    pub fn solve(
        &self,
        windows: Range<usize>,
        progress: &Progress,
        solve: impl Fn(Range<usize>) -> Result<Vec<Solved>> + Sync,
    ) -> Result<Vec<Solved>> {
        let (fade, first_failure) = (FADE.min(self.margin), AtomicUsize::new(usize::MAX));
        let run = |window: usize| {
            if window > first_failure.load(Relaxed) {
                return Ok(Vec::new());
            }
            let solved = solve(self.frames(window, self.margin));
            let counted = solved.and_then(|solved| {
                progress.advance(self.frames(window, 0).len() as u64).map(|()| solved)
            });
            counted.inspect_err(|_| _ = first_failure.fetch_min(window, Relaxed))
        };
        let windows = windows.start.min(self.all().end - 1)..windows.end;
        let answers: Vec<_> = windows.clone().into_par_iter().with_max_len(1).map(run).collect();
        let mut joined: Vec<Solved> = Vec::new();
        for (window, answer) in windows.zip(answers) {
            let kept = self.frames(window, fade);
            for frame in answer?.into_iter().filter(|frame| kept.contains(&frame.index)) {
                match joined.binary_search_by_key(&frame.index, |earlier| earlier.index) {
                    Ok(at) => {
                        let share = ((frame.index - kept.start) as f64 + 0.5) / (2 * fade) as f64;
                        joined[at].blend(&frame, share);
                    }
                    Err(_) => joined.push(frame),
                }
            }
        }
        Ok(joined)
    }
}

impl Solved {
    /// Moves a `share` of the way to `other`.
    pub fn blend(&mut self, other: &Self, share: f64) {
        self.controls.iter_mut().zip(&other.controls).for_each(|(a, b)| *a += share * (b - *a));
        self.head = self.head.lerp(&other.head, share);
    }
}
