//! Mimique's own clip format, which loses nothing.
//!
//! A curve of straight lines is a list of values. Their times are its own `times`,
//! or else the clip's `times`, or else the frames of the clip's `rate`. Any other
//! curve lists its keys with their slopes.

use glam::{DQuat, DVec3};
use mimique_core::{Error, Result};
use mimique_mesh::Pose;
use mimique_rig::{Clip, Curve, HeadKey, Interval, Key, Owner, Rate, Span, Start, Timecode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json;
use crate::output::Output;

pub(super) const FORMAT: &str = "mimique-clip";
const VERSION: u64 = 1;

/// `Curves` lets the writer make each curve's entry only as it goes out.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<Curves> {
    #[serde(rename = "$schema", default, skip_serializing)]
    _schema: Option<String>,
    format: String,
    version: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rate: Option<RateEntry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    start_frame: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    start_timecode: Option<TimecodeEntry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    audio: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    gaps: Vec<[f64; 2]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    words: Vec<IntervalEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    phones: Vec<IntervalEntry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    times: Option<Vec<f64>>,
    curves: Curves,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    head: Option<HeadEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a rate must be a number, or a ratio such as \"30000/1001\"")]
enum RateEntry {
    Whole(u32),
    Decimal(f64),
    Ratio(String),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TimecodeEntry {
    frame: f64,
    rate: RateEntry,
    #[serde(default)]
    drop_frame: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct IntervalEntry {
    label: String,
    span: [f64; 2],
    #[serde(default, skip_serializing_if = "Option::is_none")]
    owner: Option<OwnerEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum OwnerEntry {
    Analysis,
    Artist,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CurveEntry {
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    owner: Option<OwnerEntry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    times: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    values: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    keys: Option<Vec<[f64; 4]>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct HeadEntry {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    times: Option<Vec<f64>>,
    poses: Vec<[f64; 7]>,
}

impl OwnerEntry {
    fn of(owner: Owner) -> Option<Self> {
        (owner == Owner::Artist).then_some(Self::Artist)
    }

    fn owner(entry: Option<Self>) -> Owner {
        if matches!(entry, Some(Self::Artist)) { Owner::Artist } else { Owner::Analysis }
    }
}

impl RateEntry {
    fn of(rate: Rate) -> Self {
        match rate.ratio() {
            (frames, 1) => Self::Whole(frames),
            _ => Self::Ratio(rate.to_string()),
        }
    }

    fn rate(self) -> Result<Rate> {
        let text = match self {
            Self::Whole(frames) => frames.to_string(),
            Self::Decimal(fps) => fps.to_string(),
            Self::Ratio(text) => text,
        };
        text.parse().map_err(|error: Error| error.at("rate"))
    }
}

/// The times of samples that list none of their own.
#[derive(Clone)]
struct Clock {
    times: Option<Vec<f64>>,
    rate: Option<Rate>,
}

impl Clock {
    /// Lists times only if the first sampled curve, or else the head, is off the frames.
    fn of(clip: &Clip) -> Self {
        let sampled = clip.curves.iter().find(|curve| curve.keys.len() > 2 && curve.is_linear());
        let times = match sampled {
            Some(curve) => curve.keys.iter().map(|key| key.time).collect(),
            None => Vec::new(),
        };
        let frames = Self { times: None, rate: clip.rate };
        Self { times: frames.unless_implied(times).filter(|times| !times.is_empty()), ..frames }
    }

    fn implied(&self, count: usize) -> Option<Vec<f64>> {
        match &self.times {
            Some(times) => Some(times.clone()),
            None => self.rate.map(|rate| (0..count).map(|frame| rate.time(frame)).collect()),
        }
    }

    fn unless_implied(&self, times: Vec<f64>) -> Option<Vec<f64>> {
        (self.implied(times.len()).as_ref() != Some(&times)).then_some(times)
    }

    fn resolve(&self, own: Option<Vec<f64>>, count: usize) -> Result<Vec<f64>> {
        let times = own.or_else(|| self.implied(count)).ok_or_else(|| {
            Error::input("it has no times", "give it \"times\", or give the clip a \"rate\"")
        })?;
        if times.len() != count {
            let problem = format!("it has {count} values for {} times", times.len());
            return Err(Error::input(problem, "give it one value for each time"));
        }
        Ok(times)
    }
}

impl CurveEntry {
    fn of(curve: &Curve, clock: &Clock) -> Self {
        let owner = OwnerEntry::of(curve.owner);
        let entry = Self { name: curve.name.clone(), owner, times: None, values: None, keys: None };
        if curve.is_linear() {
            let (times, values) = curve.keys.iter().map(|key| (key.time, key.value)).unzip();
            return Self { times: clock.unless_implied(times), values: Some(values), ..entry };
        }
        let keys = curve.keys.iter().map(|key| [key.time, key.value, key.slope_in, key.slope_out]);
        Self { keys: Some(keys.collect()), ..entry }
    }

    fn curve(self, clock: &Clock) -> Result<Curve> {
        let here = |error: Error| error.at(format!("curve \"{}\"", self.name));
        let mut curve = match (self.times, self.values, self.keys) {
            (times, Some(values), None) => {
                let times = clock.resolve(times, values.len()).map_err(here)?;
                Curve::from_samples(&self.name, times.into_iter().zip(values))
            }
            (None, None, Some(keys)) => {
                let key = |[time, value, into, out]: [f64; 4]| Key::new(time, value, into, out);
                Curve::new(&self.name, keys.into_iter().map(key).collect())
            }
            _ => {
                let advice = "give it \"keys\" alone, or \"values\" with or without \"times\"";
                return Err(here(Error::input("its keys are missing or given twice", advice)));
            }
        };
        curve.owner = OwnerEntry::owner(self.owner);
        Ok(curve)
    }
}

fn document(clip: &Clip) -> impl Serialize {
    let clock = Clock::of(clip);
    let intervals = |track: &[Interval]| {
        let entry = |Interval { span, label, owner, .. }: &Interval| IntervalEntry {
            label: label.clone(),
            span: [span.start, span.end],
            owner: OwnerEntry::of(*owner),
        };
        track.iter().map(entry).collect()
    };
    let (start_frame, start_timecode) = match clip.start {
        Some(Start::Frame(frame)) => (Some(frame), None),
        Some(Start::Timecode(Timecode { frame, rate, drop_frame, .. })) => {
            (None, Some(TimecodeEntry { frame, rate: RateEntry::of(rate), drop_frame }))
        }
        _ => (None, None),
    };
    Document {
        _schema: None,
        format: FORMAT.into(),
        version: VERSION,
        rate: clip.rate.map(RateEntry::of),
        start_frame,
        start_timecode,
        audio: clip.audio.clone(),
        gaps: clip.gaps.iter().map(|gap| [gap.start, gap.end]).collect(),
        words: intervals(&clip.words),
        phones: intervals(&clip.phones),
        times: clock.times.clone(),
        head: (!clip.head.is_empty()).then(|| HeadEntry {
            times: clock.unless_implied(clip.head.iter().map(|key| key.time).collect()),
            poses: clip.head.iter().map(|key| pose_numbers(key.pose)).collect(),
        }),
        curves: json::Lazy(move || {
            let clock = clock.clone();
            clip.curves.iter().map(move |curve| CurveEntry::of(curve, &clock))
        }),
    }
}

/// A pose in the order of [`Clip::HEAD_COLUMNS`].
pub(super) fn pose_numbers(Pose { rotation: q, translation: t }: Pose) -> [f64; 7] {
    [t.x, t.y, t.z, q.x, q.y, q.z, q.w]
}

/// The inverse of [`pose_numbers`].
pub(super) fn pose_of(numbers: [f64; 7]) -> Pose {
    Pose { translation: DVec3::from_slice(&numbers), rotation: DQuat::from_slice(&numbers[3..]) }
}

impl Document<Vec<CurveEntry>> {
    fn clip(self) -> Result<Clip> {
        if self.format != FORMAT {
            let advice = format!("a clip's \"format\" is \"{FORMAT}\"");
            return Err(Error::input("it is not a Mimique clip", advice));
        }
        mimique_core::limits::SHAPES.check(self.curves.len())?;
        let mut clip = Clip::default();
        clip.rate = self.rate.map(RateEntry::rate).transpose()?;
        clip.start = match (self.start_frame, self.start_timecode) {
            (frame, None) => frame.map(Start::Frame),
            (None, Some(TimecodeEntry { frame, rate, drop_frame })) => {
                Some(Start::Timecode(Timecode::new(frame, rate.rate()?, drop_frame)))
            }
            _ => return Err(Error::input("it has two starts", "keep the frame or the timecode")),
        };
        clip.audio = self.audio;
        clip.gaps = self.gaps.into_iter().map(|[start, end]| Span { start, end }).collect();
        let interval = |entry: IntervalEntry| {
            let mut interval = Interval::new(entry.span[0], entry.span[1], entry.label);
            interval.owner = OwnerEntry::owner(entry.owner);
            interval
        };
        clip.words = self.words.into_iter().map(interval).collect();
        clip.phones = self.phones.into_iter().map(interval).collect();
        let clock = Clock { times: self.times, rate: clip.rate };
        clip.curves =
            self.curves.into_iter().map(|entry| entry.curve(&clock)).collect::<Result<_>>()?;
        if let Some(HeadEntry { times, poses }) = self.head {
            let times = clock.resolve(times, poses.len()).map_err(|error| error.at("head"))?;
            let key = |(time, numbers)| HeadKey::new(time, pose_of(numbers));
            clip.head = times.into_iter().zip(poses).map(key).collect();
        }
        Ok(clip)
    }
}

/// Refuses a file of ours whose `version` is newer than `known`.
pub(super) fn check_version(version: Option<u64>, known: u64) -> Result<()> {
    match version {
        Some(0) => Err(Error::input("there is no version 0", format!("use version {known}"))),
        Some(version) if version > known => Err(Error::input(
            format!("it is version {version}, which is newer than this Mimique's {known}"),
            "update Mimique",
        )),
        _ => Ok(()),
    }
}

pub(super) fn read(text: &str) -> Result<Clip> {
    check_version(json::peek(text).version, VERSION)?;
    serde_json::from_str::<Document<_>>(text).map_err(json::error)?.clip()
}

pub(super) fn write(output: &mut Output, clip: &Clip) -> Result<()> {
    json::write(output, &document(clip), 10)
}

/// The native form of `clip`, to embed in another JSON document.
pub fn to_json_value(clip: &Clip) -> Value {
    serde_json::to_value(document(clip)).expect("every member has a name")
}

/// Reads what [`to_json_value`] made.
pub fn from_json_value(value: &Value) -> Result<Clip> {
    check_version(value["version"].as_u64(), VERSION)?;
    let clip = Document::deserialize(value).map_err(json::error)?.clip()?;
    clip.validate().map(|()| clip)
}
