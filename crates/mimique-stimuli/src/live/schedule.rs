//! Which frame belongs to each refresh. A dropped refresh skips frames, so trials keep their length.

use std::collections::VecDeque;

use super::clock::Flip;

/// The length of one condition.
#[derive(Clone, Copy, Debug)]
pub(super) struct Length {
    pub frames: usize,
    pub refreshes: u64,
}

/// What is on the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Showing {
    pub condition: usize,
    pub frame: usize,
    /// How many frames' time has passed, which goes on rising in a still.
    pub beat: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Onset {
        condition: usize,
    },
    /// `dropped` counts the whole trial's lost refreshes.
    Offset {
        condition: usize,
        refreshes: u64,
        dropped: u64,
    },
}

struct Playing {
    condition: usize,
    onset: u64,
    dropped: u64,
    is_stopped: bool,
}

pub(super) struct Schedule {
    lengths: Vec<Length>,
    /// The refreshes for which each frame stays.
    hold: u64,
    /// Conditions that are waiting, each with the blank refreshes that must come before it.
    queue: VecDeque<(usize, u64)>,
    playing: Option<Playing>,
    /// The first refresh of the present blank.
    blank_since: u64,
}

impl Schedule {
    pub fn new(lengths: Vec<Length>, hold: u64) -> Self {
        Self { lengths, hold, queue: VecDeque::new(), playing: None, blank_since: 0 }
    }

    pub fn push(&mut self, condition: usize, gap: u64) {
        self.queue.push_back((condition, gap));
    }

    /// Ends the trial at the next refresh, and forgets those that wait.
    pub fn stop(&mut self) {
        self.queue.clear();
        self.playing.iter_mut().for_each(|playing| playing.is_stopped = true);
    }

    /// The condition that is playing, and then those that wait.
    pub fn coming(&self) -> impl Iterator<Item = usize> {
        let playing = self.playing.iter().map(|playing| playing.condition);
        playing.chain(self.queue.iter().map(|waiting| waiting.0))
    }

    /// What to draw for `refresh`. A trial waits until its frames are loaded.
    pub fn plan(&self, refresh: u64, is_loaded: impl Fn(usize) -> bool) -> Option<Showing> {
        let Some(Playing { condition, onset, is_stopped, .. }) = self.playing else {
            let &(condition, gap) = self.queue.front()?;
            let is_due = refresh >= self.blank_since + gap && is_loaded(condition);
            return is_due.then_some(Showing { condition, frame: 0, beat: 0 });
        };
        let (length, age) = (self.lengths[condition - 1], refresh - onset);
        let beat = (age / self.hold) as usize;
        let frame = beat.min(length.frames - 1);
        (age < length.refreshes && !is_stopped).then_some(Showing { condition, frame, beat })
    }

    /// Notes that what was planned has reached the screen.
    pub fn shown(&mut self, showing: Option<Showing>, flip: Flip) -> Option<Change> {
        self.playing.iter_mut().for_each(|playing| playing.dropped += flip.dropped);
        match (showing, &self.playing) {
            (Some(Showing { condition, .. }), None) => {
                self.queue.pop_front();
                self.playing =
                    Some(Playing { condition, onset: flip.refresh, dropped: 0, is_stopped: false });
                Some(Change::Onset { condition })
            }
            (None, &Some(Playing { condition, onset, dropped, .. })) => {
                (self.playing, self.blank_since) = (None, flip.refresh);
                Some(Change::Offset { condition, refreshes: flip.refresh - onset, dropped })
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Change, Flip, Length, Schedule};

    /// The frame in each flip, as a digit or a dot, when these refreshes are `missed`.
    fn play(mut schedule: Schedule, missed: &[u64]) -> (String, Vec<Change>) {
        let (mut seen, mut changes, mut refresh) = (String::new(), Vec::new(), 0);
        while schedule.coming().next().is_some() {
            let showing = schedule.plan(refresh + 1, |_| true);
            let dropped = (refresh + 1..).take_while(|own| missed.contains(own)).count() as u64;
            refresh += 1 + dropped;
            changes.extend(schedule.shown(showing, Flip { refresh, time: 0.0, dropped }));
            seen += &showing.map_or(".".into(), |showing| showing.frame.to_string());
        }
        (seen, changes)
    }

    #[test]
    fn trials_and_gaps_last_their_refreshes() {
        let lengths = vec![Length { frames: 3, refreshes: 6 }, Length { frames: 1, refreshes: 3 }];
        let mut schedule = Schedule::new(lengths, 2);
        schedule.push(1, 2);
        schedule.push(2, 4);
        assert_eq!(play(schedule, &[]).0, ".001122....000.");
    }

    #[test]
    fn a_drop_skips_frames_and_keeps_the_length() {
        let mut schedule = Schedule::new(vec![Length { frames: 8, refreshes: 8 }], 1);
        schedule.push(1, 1);
        let (seen, changes) = play(schedule, &[1, 4, 5]);
        assert_eq!(seen, "012567.");
        assert_eq!(changes[1], Change::Offset { condition: 1, refreshes: 8, dropped: 2 });
    }
}
