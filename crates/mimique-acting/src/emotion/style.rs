//! What one emotion or sub-emotion is made of.

use std::collections::BTreeMap;

use mimique_speech::SentenceKind;

use crate::stage::calm_slope;

/// The seconds under which a sentence is short, and medium.
const LENGTHS: [f64; 2] = [1.5, 3.5];

#[derive(Clone, Debug, Default)]
pub struct Style {
    pub name: String,
    /// A hash of its name and its file.
    pub print: u64,
    /// What the face holds throughout.
    pub pose: BTreeMap<String, f32>,
    /// Whole expressions, for a rig that has few of the pose's controls.
    pub presets: BTreeMap<String, f32>,
    pub manner: Manner,
    pub clips: Vec<PoolClip>,
    pub gestures: BTreeMap<String, Gesture>,
}

impl Style {
    /// The clips for a sentence of this kind that lasts `seconds`.
    pub fn pool(&self, kind: SentenceKind, seconds: f64) -> Vec<&Motion> {
        let length = LENGTHS.partition_point(|&limit| limit <= seconds);
        let fits = |clip: &&PoolClip| clip.lengths.contains(&length) && clip.kinds.contains(&kind);
        self.clips.iter().filter(fits).map(|clip| &clip.motion).collect()
    }
}

/// Factors on how speech is made and gestured.
#[derive(Clone, Copy, Debug)]
pub struct Manner {
    pub jaw: f32,
    pub lips: f32,
    pub blinks: f32,
    pub brows: f32,
    pub nods: f32,
    pub sway: f32,
    pub glances: f32,
}

impl Default for Manner {
    fn default() -> Self {
        Self { jaw: 1.0, lips: 1.0, blinks: 1.0, brows: 1.0, nods: 1.0, sway: 1.0, glances: 1.0 }
    }
}

/// A motion that is stretched over a sentence.
#[derive(Clone, Debug)]
pub struct PoolClip {
    /// 0 for short, 1 for medium and 2 for long.
    pub lengths: Vec<usize>,
    pub kinds: Vec<SentenceKind>,
    pub motion: Motion,
}

/// A motion with a length of its own.
#[derive(Clone, Debug)]
pub struct Gesture {
    pub seconds: f64,
    pub over: Over,
    pub motion: Motion,
}

/// What a gesture does over words that outlast it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Over {
    Once,
    Stretch,
    Repeat,
}

/// Names, each with evenly spaced values that begin and end with zero.
#[derive(Clone, Debug)]
pub struct Motion(pub Vec<(String, Vec<f32>)>);

impl Motion {
    /// How far through it the first curve is first at its largest.
    pub fn peak(&self) -> f64 {
        let Some((_, values)) = self.0.first() else { return 0.5 };
        let most = values.iter().fold(0.0f32, |most, value| most.max(value.abs()));
        values.iter().position(|value| value.abs() == most).unwrap_or(0) as f64
            / (values.len() - 1) as f64
    }

    /// A smooth curve through `values`, at `share` of the way along.
    pub fn sample(values: &[f32], share: f64) -> f32 {
        let place = share.clamp(0.0, 1.0) * (values.len() - 1) as f64;
        let index = (place as usize).min(values.len() - 2);
        let (t, a, b) = ((place - index as f64) as f32, values[index], values[index + 1]);
        let leaving = calm_slope(a - values[index.saturating_sub(1)], b - a);
        let arriving = calm_slope(b - a, values.get(index + 2).map_or(0.0, |next| next - b));
        let bend = (1.0 - t) * (leaving - (b - a)) - t * (arriving - (b - a));
        a + t * (b - a + (1.0 - t) * bend)
    }
}
