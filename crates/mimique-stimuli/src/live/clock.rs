//! Time, counted in refreshes.

/// One picture's arrival on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Flip {
    /// Refreshes since the start.
    pub refresh: u64,
    /// Seconds since the start.
    pub time: f64,
    /// How many refreshes it missed, in which the picture before it stayed.
    pub dropped: u64,
}

pub(super) struct Clock {
    period: f64,
    /// Whether the screen paces us. If not, a timer must.
    pub is_synchronized: bool,
    pub refresh: u64,
    /// When that refresh was.
    last: f64,
}

impl Clock {
    /// A clock whose refresh 0 is at time 0, for a screen that flipped at the `measured` period.
    pub fn new(period: f64, measured: f64) -> Self {
        Self {
            period,
            is_synchronized: (measured / period - 1.0).abs() < 0.05,
            refresh: 0,
            last: 0.0,
        }
    }

    /// When the next picture is to be handed over, if the screen won't make it wait.
    pub fn due(&self) -> Option<f64> {
        (!self.is_synchronized).then_some(self.last + self.period)
    }

    pub fn flipped(&mut self, time: f64) -> Flip {
        let periods = (time - self.last) / self.period;
        let passed =
            (if self.is_synchronized { periods.round() } else { periods.floor() }).max(1.0);
        // A screen's own rate is never quite the stated one, so each flip is timed from the last.
        self.last = if self.is_synchronized { time } else { self.last + passed * self.period };
        self.refresh += passed as u64;
        Flip { refresh: self.refresh, time, dropped: passed as u64 - 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::Clock;

    #[test]
    fn a_slightly_slow_screen_drops_nothing_and_a_late_frame_is_counted() {
        let mut clock = Clock::new(1.0 / 60.0, 1.0 / 59.94);
        assert!((1..5000).all(|flip| clock.flipped(f64::from(flip) / 59.94).dropped == 0));
        let late = clock.flipped(5002.0 / 59.94);
        assert_eq!((late.refresh, late.dropped, clock.due()), (5002, 2, None));
    }

    #[test]
    fn a_timer_keeps_to_its_grid() {
        let mut clock = Clock::new(0.1, 0.001);
        assert_eq!(clock.flipped(0.18).dropped, 0);
        assert_eq!(clock.due(), Some(0.2));
        assert_eq!(clock.flipped(0.31).dropped, 1);
    }
}
