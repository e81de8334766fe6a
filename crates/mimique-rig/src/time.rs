//! Frame rates and timecode.

use std::fmt;

use mimique_core::{Error, Result, limits};

const MOST_FRAMES: usize = limits::FRAMES.most();

/// Frames a second, as a ratio, so that 29.97 never drifts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    frames: u32,
    seconds: u32,
}

impl Rate {
    /// The rate used when nothing states one.
    pub const DEFAULT: Self = Self { frames: 60, seconds: 1 };

    /// `frames` in `seconds`, or `None` if either is zero.
    pub fn new(frames: u32, seconds: u32) -> Option<Self> {
        let (mut a, mut b) = (frames, seconds);
        while b != 0 {
            (a, b) = (b, a % b);
        }
        (frames != 0 && seconds != 0).then(|| Self { frames: frames / a, seconds: seconds / a })
    }

    /// The rate meant by a decimal such as 25, 29.97 or 12.5, or `None` outside 0.001 to 100,000.
    pub fn from_fps(fps: f64) -> Option<Self> {
        if !(0.001..=100_000.0).contains(&fps) {
            return None;
        }
        let television = |&whole: &u32| (fps * 1.001 / f64::from(whole) - 1.0).abs() < 2e-4;
        match [24, 30, 48, 60, 120, 240].into_iter().find(television) {
            Some(whole) => Self::new(whole * 1000, 1001),
            None => Self::new((fps * 1000.0).round() as u32, 1000),
        }
    }

    /// Frames a second.
    pub fn fps(self) -> f64 {
        f64::from(self.frames) / f64::from(self.seconds)
    }

    /// The ratio as `(frames, seconds)`, in lowest terms.
    pub fn ratio(self) -> (u32, u32) {
        (self.frames, self.seconds)
    }

    /// The time of frame `index`, counted from zero.
    pub fn time(self, index: usize) -> f64 {
        index as f64 * f64::from(self.seconds) / f64::from(self.frames)
    }

    /// How many frames fall between zero and `duration`, both included.
    pub fn frame_count(self, duration: f64) -> usize {
        // A fiftieth of a frame forgives times that were rounded when written.
        ((duration * self.fps() + 0.02).floor().max(0.0) as usize).saturating_add(1)
    }

    /// As [`Rate::frame_count`], but refuses more frames than a day has at 60 a second.
    #[doc(hidden)]
    pub fn checked_frame_count(self, duration: f64) -> Result<usize> {
        let count = self.frame_count(duration);
        if count > MOST_FRAMES || duration.is_nan() {
            return Err(Error::input(
                format!("{duration} s at {self} frames a second is more than {MOST_FRAMES} frames"),
                "check that the clip's times are seconds, or use a lower rate",
            ));
        }
        Ok(count)
    }

    /// The frames that timecode counts in each second: 30 at 29.97.
    fn labels_per_second(self) -> u64 {
        (self.fps().round() as u64).max(1)
    }
}

impl fmt::Display for Rate {
    /// Writes `30` or `30000/1001`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.seconds {
            1 => write!(f, "{}", self.frames),
            seconds => write!(f, "{}/{seconds}", self.frames),
        }
    }
}

impl std::str::FromStr for Rate {
    type Err = Error;

    /// Reads `30`, `29.97` or `30000/1001`.
    fn from_str(text: &str) -> Result<Self> {
        let whole = |part: &str| part.trim().parse().ok();
        let rate = match text.split_once('/') {
            Some((a, b)) => whole(a).zip(whole(b)).and_then(|(a, b)| Self::new(a, b)),
            None => text.trim().parse().ok().and_then(Self::from_fps),
        };
        rate.filter(|rate| Self::from_fps(rate.fps()).is_some()).ok_or_else(|| {
            let advice = "write a positive number such as 30, 29.97 or 30000/1001";
            Error::input(format!("\"{text}\" is not a frame rate"), advice)
        })
    }
}

/// A time of day, counted in frames.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Timecode {
    /// Frames since midnight, with any fraction of a frame.
    pub frame: f64,
    /// The rate at which it counts, which need not be the rate of the samples.
    pub rate: Rate,
    /// Whether its labels skip numbers to keep up with the clock.
    pub drop_frame: bool,
}

impl Timecode {
    /// The timecode `frame` frames after midnight.
    pub fn new(frame: f64, rate: Rate, drop_frame: bool) -> Self {
        Self { frame, rate, drop_frame }
    }

    /// The number of frames from one midnight to the next.
    #[doc(hidden)]
    pub fn frames_per_day(&self) -> f64 {
        (144 * self.frames_per_ten_minutes()) as f64
    }

    /// The labels skipped at the start of nine minutes in ten.
    fn skipped(&self) -> u64 {
        if self.drop_frame { self.rate.labels_per_second() / 30 * 2 } else { 0 }
    }

    fn frames_per_ten_minutes(&self) -> u64 {
        600 * self.rate.labels_per_second() - 9 * self.skipped()
    }
}

impl fmt::Display for Timecode {
    /// Writes `HH:MM:SS:FF.fff`, with `;` before the frames if it is drop-frame.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let thousandths = (self.frame * 1000.0).round().rem_euclid(self.frames_per_day() * 1000.0);
        let (frame, fraction) = (thousandths as u64 / 1000, thousandths as u64 % 1000);
        let (base, skipped) = (self.rate.labels_per_second(), self.skipped());
        let block = self.frames_per_ten_minutes();
        let short_minutes = (frame % block).saturating_sub(skipped) / (60 * base - skipped);
        let label = frame + skipped * (9 * (frame / block) + short_minutes);
        let (seconds, frames) = (label / base, label % base);
        let (hours, minutes, seconds) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        let mark = if self.drop_frame { ';' } else { ':' };
        write!(f, "{hours:02}:{minutes:02}:{seconds:02}{mark}{frames:02}.{fraction:03}")
    }
}

/// Timecode as it is written, which doesn't say its rate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TimecodeLabel {
    /// The hours, minutes and seconds, as seconds.
    pub second: u32,
    /// The frames field, with any fraction.
    pub frame: f64,
    /// Whether it has a `;`.
    pub drop_frame: bool,
}

impl TimecodeLabel {
    /// The timecode that it names at `rate`, or `None` if that rate never counts so high.
    ///
    /// ```
    /// # use mimique_rig::TimecodeLabel;
    /// let label: TimecodeLabel = "01:00:00;00".parse()?;
    /// assert_eq!(label.at("29.97".parse()?).unwrap().frame, 107_892.0);
    /// # Ok::<(), mimique_core::Error>(())
    /// ```
    pub fn at(&self, rate: Rate) -> Option<Timecode> {
        let (base, minutes) = (rate.labels_per_second(), u64::from(self.second / 60));
        let midnight = Timecode::new(0.0, rate, self.drop_frame);
        let whole = u64::from(self.second) * base - midnight.skipped() * (minutes - minutes / 10);
        // A fraction that was rounded up may give a label such as 60.000.
        let fits = self.frame <= base as f64;
        fits.then_some(Timecode { frame: whole as f64 + self.frame, ..midnight })
    }
}

impl std::str::FromStr for TimecodeLabel {
    type Err = Error;

    /// Reads `HH:MM:SS:FF` or `HH:MM:SS;FF`, with any fraction after a point or a comma.
    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let mut fields = text.trim().split([':', ';']);
            let mut whole = |limit| fields.next()?.parse::<u32>().ok().filter(|&n| n < limit);
            let second = whole(100)? * 3600 + whole(60)? * 60 + whole(60)?;
            let frame = fields.next()?.replace(',', ".").parse().ok()?;
            let sound = (0.0..1000.0).contains(&frame) && fields.next().is_none();
            sound.then(|| Self { second, frame, drop_frame: text.contains(';') })
        };
        parse().ok_or_else(|| {
            Error::input(format!("\"{text}\" is not a timecode"), "write it as HH:MM:SS:FF.fff")
        })
    }
}

/// Where a clip's time zero lay in its source.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Start {
    /// A frame number.
    Frame(f64),
    /// A time of day.
    Timecode(Timecode),
}
