//! A stretch of a take.

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::{Frame, Take, TakeInfo};

/// Frames by their numbers in the source, with both ends included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameRange {
    /// The first frame. By default it is the take's own.
    pub first: Option<i64>,
    /// The last frame. By default it is the take's own.
    pub last: Option<i64>,
}

impl FrameRange {
    /// From `first` to `last`.
    pub fn new(first: Option<i64>, last: Option<i64>) -> Self {
        Self { first, last }
    }
}

impl std::str::FromStr for FrameRange {
    type Err = Error;

    /// Reads `1001:1100`, `1001-1100`, `1001..1100`, `1001:`, `:1100` or `1001`.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let dash = || {
            let (at, mark) = text.char_indices().skip(1).find(|c| matches!(c.1, '-' | '–'))?;
            Some((&text[..at], &text[at + mark.len_utf8()..]))
        };
        let halves = text.split_once(':').or_else(|| text.split_once("..")).or_else(dash);
        let (first, last) = halves.unwrap_or((text, text));
        let end = |half: &str| match half.trim() {
            "" => Some(None),
            number => number.parse().ok().map(Some),
        };
        match end(first).zip(end(last)).filter(|_| !text.is_empty()) {
            Some((Some(first), Some(last))) if first > last => Err(Error::usage(
                format!("frame {first} comes after frame {last}"),
                "give the first frame first",
            )),
            Some((first, last)) => Ok(Self { first, last }),
            None => Err(Error::usage(
                format!("\"{text}\" is not a range of frames"),
                "write it as 1001:1100, 1001: or :1100",
            )),
        }
    }
}

struct Ranged {
    take: Box<dyn Take>,
    info: TakeInfo,
    skipped: usize,
}

impl Take for Ranged {
    fn info(&self) -> &TakeInfo {
        &self.info
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        if index >= self.info.frame_count {
            let problem = format!("the take has only {} frames", self.info.frame_count);
            return Err(self.info.blame(Error::usage(problem, "count frames from zero")));
        }
        self.take.read(self.skipped + index, frame)
    }
}

/// The frames of `take` within `range`. A take with no start frame counts from zero.
pub fn ranged(
    take: Box<dyn Take>,
    range: FrameRange,
    warnings: &mut Warnings,
) -> Result<Box<dyn Take>> {
    let source = take.info();
    let number = |index: usize| {
        let steps = source.times.get(index).zip(source.rate).map(|(time, rate)| time * rate.fps());
        let number = source.start_frame.unwrap_or(0.0) + steps.unwrap_or(index as f64);
        if (number - number.round()).abs() < 0.02 { number.round() } else { number }
    };
    let first = range.first.map_or(f64::NEG_INFINITY, |frame| frame as f64);
    let last = range.last.map_or(f64::INFINITY, |frame| frame as f64);
    let count = source.frame_count;
    let [skipped, end] = [
        (0..count).take_while(|&index| number(index) < first).count(),
        (0..count).take_while(|&index| number(index) <= last).count(),
    ];
    let (earliest, latest) = (number(0), number(count.saturating_sub(1)));
    let own = format!("its frames run from {earliest} to {latest}");
    if end <= skipped {
        return Err(Error::input(format!("{own}, so none is in --range"), "give a range in those"));
    }
    if first.is_finite() && first < earliest || last.is_finite() && last > latest {
        warnings.push(WarningKind::Missing, format!("--range reaches beyond the take: {own}"));
    }
    let mut info = source.clone();
    (info.frame_count, info.start_frame) = (end - skipped, Some(number(skipped)));
    let times = source.times.get(skipped..end).unwrap_or_default();
    info.times = times.iter().map(|time| time - times[0]).collect();
    Ok(Box::new(Ranged { take, info, skipped }))
}
