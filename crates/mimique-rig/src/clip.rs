//! A performance as named curves.

use std::collections::HashSet;

use mimique_core::{Error, Result};
use mimique_mesh::Pose;

use crate::{Curve, Owner, Rate, Start};

/// The head's pose at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeadKey {
    /// Seconds from the start of the clip.
    pub time: f64,
    /// The motion of the face about the rig's origin. See [`Neck`](crate::Neck) for a rig with a body.
    pub pose: Pose,
}

impl HeadKey {
    /// The head at `pose` at `time`.
    pub fn new(time: f64, pose: Pose) -> Self {
        Self { time, pose }
    }
}

/// A stretch of time in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// Where it begins.
    pub start: f64,
    /// Where it ends.
    pub end: f64,
}

/// A word or a phone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interval {
    /// When it is heard.
    pub span: Span,
    /// What is heard.
    pub label: String,
    /// Who placed it. If any phone is the artist's, regeneration keeps them all.
    pub owner: Owner,
}

impl Interval {
    /// `label` from `start` to `end`.
    pub fn new(start: f64, end: f64, label: impl Into<String>) -> Self {
        Self { span: Span { start, end }, label: label.into(), owner: Owner::Analysis }
    }
}

/// Control curves and head pose, in seconds from zero.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Clip {
    /// One curve for each animated control.
    pub curves: Vec<Curve>,
    /// Head poses in order of time, or none if the head is still.
    pub head: Vec<HeadKey>,
    /// The rate at which it is sampled for export, if its source had one.
    pub rate: Option<Rate>,
    /// Where time zero lay in its source.
    pub start: Option<Start>,
    /// Where tracking was lost: from the last good sample to the next. Curves bridge these.
    pub gaps: Vec<Span>,
    /// The path of its sound, as its maker gave it.
    pub audio: Option<String>,
    /// The words spoken.
    pub words: Vec<Interval>,
    /// The phones spoken.
    pub phones: Vec<Interval>,
}

impl Clip {
    /// The CSV columns of the head pose: metres, then a quaternion.
    #[doc(hidden)]
    pub const HEAD_COLUMNS: [&str; 7] =
        ["head_tx", "head_ty", "head_tz", "head_qx", "head_qy", "head_qz", "head_qw"];

    /// Checks that names are unique, numbers finite, and times in order and within a week of zero.
    pub fn validate(&self) -> Result<()> {
        let fail = |problem: &str, place: String| {
            Err(Error::input(problem, "correct the clip, or export it again").at(place))
        };
        let mut names = HashSet::new();
        for curve in &self.curves {
            let place = format!("curve \"{}\"", curve.name);
            if !names.insert(&curve.name) {
                return fail("two curves have this name", place);
            }
            let keys = curve.keys.iter().map(|key| {
                let finite = [key.value, key.slope_in, key.slope_out].iter().all(|n| n.is_finite());
                (key.time, (!finite).then_some("a value or slope is not a finite number"))
            });
            if let Some((index, flaw)) = first_flaw(keys) {
                return fail(flaw, format!("{place}, key {index}"));
            }
        }
        let head = self.head.iter().map(|HeadKey { time, pose }| {
            let sound = pose.translation.is_finite() && (pose.rotation.length() - 1.0).abs() < 1e-3;
            (*time, (!sound).then_some("a pose needs finite numbers and a unit quaternion"))
        });
        if let Some((index, flaw)) = first_flaw(head) {
            return fail(flaw, format!("head key {index}"));
        }
        let speech = self.words.iter().chain(&self.phones).map(|interval| &interval.span);
        for &Span { start, end } in self.gaps.iter().chain(speech) {
            if let Some((_, flaw)) = first_flaw([(start, None), (end, None)].into_iter()) {
                return fail(flaw, format!("the span from {start} to {end} s"));
            }
        }
        Ok(())
    }

    /// The time of the last key, word or phone.
    pub fn duration(&self) -> f64 {
        let keys = self.curves.iter().filter_map(|curve| curve.keys.last().map(|key| key.time));
        let speech = self.words.iter().chain(&self.phones).map(|interval| interval.span.end);
        keys.chain(self.head.last().map(|key| key.time)).chain(speech).fold(0.0, f64::max)
    }

    /// The curve with exactly this name.
    pub fn curve(&self, name: &str) -> Option<&Curve> {
        self.curves.iter().find(|curve| curve.name == name)
    }

    /// Everything but the curves and the head pose.
    pub(crate) fn without_motion(&self) -> Self {
        Self {
            curves: Vec::new(),
            head: Vec::new(),
            gaps: self.gaps.clone(),
            audio: self.audio.clone(),
            words: self.words.clone(),
            phones: self.phones.clone(),
            ..*self
        }
    }

    /// The head's pose at `time`, held beyond both ends.
    pub fn head_at(&self, time: f64) -> Pose {
        let after = self.head.partition_point(|key| key.time <= time);
        match (after.checked_sub(1).map(|before| &self.head[before]), self.head.get(after)) {
            (Some(a), Some(b)) if time > a.time => {
                a.pose.lerp(&b.pose, (time - a.time) / (b.time - a.time))
            }
            (Some(key), _) | (None, Some(key)) => key.pose,
            (None, None) => Pose::IDENTITY,
        }
    }
}

/// The first key that has a flaw of its own or a wrong time.
fn first_flaw(
    keys: impl Iterator<Item = (f64, Option<&'static str>)>,
) -> Option<(usize, &'static str)> {
    const WEEK: f64 = 7.0 * 86_400.0;
    let mut previous = -WEEK;
    keys.enumerate().find_map(|(index, (time, flaw))| {
        let flaw = if !(-WEEK..=WEEK).contains(&time) {
            Some("its time is not within a week of zero, so it can't be in seconds")
        } else if time < std::mem::replace(&mut previous, time) {
            Some("time runs backwards")
        } else {
            flaw
        };
        Some((index, flaw?))
    })
}
