//! Animation curves.

/// Who may change a curve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Owner {
    /// A tool made it, and may make it again.
    #[default]
    Analysis,
    /// A person edited it, so regeneration leaves it alone.
    Artist,
}

/// A point that a curve passes through.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Key {
    /// Seconds from the start of the clip.
    pub time: f64,
    /// The control's value.
    pub value: f64,
    /// The slope on arrival, per second.
    pub slope_in: f64,
    /// The slope on leaving, per second.
    pub slope_out: f64,
}

impl Key {
    /// A key with these slopes.
    pub fn new(time: f64, value: f64, slope_in: f64, slope_out: f64) -> Self {
        Self { time, value, slope_in, slope_out }
    }
}

/// One control's value over time: cubic between keys, and level beyond both ends.
///
/// Two keys at one time make a step, and at that time the second one holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// The control, spelt as the source spells it.
    pub name: String,
    /// Who may change it.
    pub owner: Owner,
    /// In order of time.
    pub keys: Vec<Key>,
}

impl Curve {
    /// A curve through `keys`, owned by the analysis.
    pub fn new(name: impl Into<String>, keys: Vec<Key>) -> Self {
        Self { name: name.into(), owner: Owner::Analysis, keys }
    }

    /// Straight lines through `(time, value)` samples, which therefore never overshoot.
    pub fn from_samples(
        name: impl Into<String>,
        samples: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let mut keys: Vec<_> =
            samples.into_iter().map(|(time, value)| Key::new(time, value, 0.0, 0.0)).collect();
        for after in 1..keys.len() {
            let slope = chord(&keys[after - 1], &keys[after]);
            (keys[after - 1].slope_out, keys[after].slope_in) = (slope, slope);
        }
        Self::new(name, keys)
    }

    /// Whether its slopes are exactly those that [`Curve::from_samples`] gives.
    #[doc(hidden)]
    pub fn is_linear(&self) -> bool {
        let straight = |pair: &[Key]| {
            let slope = chord(&pair[0], &pair[1]);
            pair[0].slope_out == slope && pair[1].slope_in == slope
        };
        self.keys.windows(2).all(straight)
            && self.keys.first().is_none_or(|key| key.slope_in == 0.0)
            && self.keys.last().is_none_or(|key| key.slope_out == 0.0)
    }

    /// The value at `time`. A curve with no keys is zero.
    pub fn value_at(&self, time: f64) -> f64 {
        self.value_before(self.keys.partition_point(|key| key.time <= time), time)
    }

    /// As [`Curve::value_at`], but quicker when each time is a little after the last.
    #[doc(hidden)]
    pub fn sampler(&self) -> impl FnMut(f64) -> f64 {
        let mut after = 0;
        move |time| {
            let is_past = |index: usize| self.keys.get(index).is_some_and(|key| key.time <= time);
            if is_past(after + 2) || (after > 0 && !is_past(after - 1)) {
                after = self.keys.partition_point(|key| key.time <= time);
            }
            while is_past(after) {
                after += 1;
            }
            self.value_before(after, time)
        }
    }

    /// Whether it is zero throughout.
    pub fn is_idle(&self) -> bool {
        self.keys.iter().all(|key| key.value == 0.0 && key.slope_out == 0.0 && key.slope_in == 0.0)
    }

    /// The same curve under another name, times `factor`.
    pub(crate) fn scaled(&self, name: &str, factor: f64) -> Self {
        let scale = |key: &Key| {
            let [value, slope_in, slope_out] =
                [key.value, key.slope_in, key.slope_out].map(|number| number * factor + 0.0);
            Key::new(key.time, value, slope_in, slope_out)
        };
        let keys = self.keys.iter().map(scale);
        // Rounding would make scaled slopes differ from the new chords.
        let curve = if factor.abs() != 1.0 && self.is_linear() {
            Self::from_samples(name, keys.map(|key| (key.time, key.value)))
        } else {
            Self::new(name, keys.collect())
        };
        Self { owner: self.owner, ..curve }
    }

    /// The value at `time`, given the index of the first key that is later.
    fn value_before(&self, after: usize, time: f64) -> f64 {
        let Some(a) = after.checked_sub(1).map(|before| &self.keys[before]) else {
            return self.keys.first().map_or(0.0, |key| key.value);
        };
        let Some(b) = self.keys.get(after) else { return a.value };
        let (elapsed, slope) = (time - a.time, chord(a, b));
        let t = elapsed / (b.time - a.time);
        let bend = (1.0 - t) * (a.slope_out - slope) - t * (b.slope_in - slope);
        a.value + elapsed * (slope + (1.0 - t) * bend)
    }
}

pub(crate) fn chord(a: &Key, b: &Key) -> f64 {
    if b.time > a.time { (b.value - a.value) / (b.time - a.time) } else { 0.0 }
}
