//! The performer's resting face, which a tracker seldom reads as zero.

use std::sync::Arc;

use glam::{DQuat, DVec4};
use mimique_core::median;
use mimique_rig::Clip;
use mimique_rig::vocabulary::{arkit_name, is_eye_angle};

use crate::Frame;

/// A higher resting weight would leave so little range that its noise would fill it.
const HIGHEST_REST: f64 = 0.8;
const OPPOSITES: [[&str; 2]; 3] =
    [["lookdown", "lookup"], ["lookin", "lookout"], ["lookleft", "lookright"]];

#[derive(Clone, Copy, Debug)]
enum Rule {
    /// What is above the resting weight is stretched, so that a full movement stays full.
    Weight(f64),
    Angle(f64),
    /// Half of one axis of gaze: the place of the other half, and where the axis rests.
    Look(usize, f64),
}

/// A resting face, to be taken off every frame.
#[derive(Clone, Debug, Default)]
pub struct Neutral {
    rests: Vec<(String, f64)>,
    head: Option<DQuat>,
    /// The names for which `rules` were made.
    names: Arc<[String]>,
    rules: Vec<Rule>,
}

/// One spelling of `name`.
fn plain(name: &str) -> String {
    arkit_name(name).filter(|found| found.1.is_none()).map_or(name, |found| found.0).to_lowercase()
}

fn middle(turns: impl Iterator<Item = DQuat> + Clone) -> Option<DQuat> {
    let turns = turns.map(|turn| if turn.w < 0.0 { -turn } else { turn }.to_array());
    let [x, y, z, w] = [0, 1, 2, 3].map(|part| median(turns.clone().map(|turn| turn[part])));
    Some(DQuat::from_vec4(DVec4::new(x?, y?, z?, w?).try_normalize()?))
}

impl Neutral {
    /// The medians of `frames`, so that a blink among them does no harm.
    pub fn of_frames(frames: &[Frame]) -> Self {
        let names = frames.last().map(|frame| frame.names.clone()).unwrap_or_default();
        let alike: Vec<_> = frames.iter().filter(|frame| frame.names == names).collect();
        let rest = |(place, name): (usize, &String)| {
            Some((plain(name), median(alike.iter().map(|frame| frame.values[place]))?))
        };
        let rests = names.iter().enumerate().filter_map(rest).collect();
        let head = middle(frames.iter().filter_map(|frame| frame.head));
        Self { rests, head, ..Self::default() }
    }

    /// The medians of a recording of the resting face, in any spelling.
    pub fn of_clip(clip: &Clip) -> Self {
        let rests = clip.curves.iter().filter_map(|curve| {
            Some((plain(&curve.name), median(curve.keys.iter().map(|key| key.value))?))
        });
        let head = middle(clip.head.iter().map(|key| key.pose.rotation));
        Self { rests: rests.collect(), head, ..Self::default() }
    }

    /// Makes `frame` relative to the resting face.
    pub fn apply(&mut self, frame: &mut Frame) {
        if !frame.keeps_names(&mut self.names) {
            let names: Vec<String> = frame.names.iter().map(|name| plain(name)).collect();
            self.rules = names.iter().map(|name| self.rule(name, &names)).collect();
        }
        let raw = &frame.values;
        let calibrated = |(&value, rule): (&f64, &Rule)| match *rule {
            Rule::Weight(rest) => ((value - rest) / (1.0 - rest)).max(value.min(0.0)),
            Rule::Angle(rest) => value - rest,
            Rule::Look(other, rest) => (value - raw[other] - rest).clamp(0.0, 1.0),
        };
        frame.values = raw.iter().zip(&self.rules).map(calibrated).collect();
        frame.head = frame.head.map(|turn| self.head.unwrap_or_default().conjugate() * turn);
    }

    fn rule(&self, name: &str, names: &[String]) -> Rule {
        let rest = |name: &str| self.rests.iter().find(|r| r.0 == name).map_or(0.0, |r| r.1);
        let mut pairs = OPPOSITES.into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
        let opposite = pairs.find(|pair| name.contains(pair.0)).map(|(a, b)| name.replace(a, b));
        match opposite.and_then(|opposite| names.iter().position(|name| *name == opposite)) {
            Some(other) => Rule::Look(other, rest(name) - rest(&names[other])),
            None if is_eye_angle(name) => Rule::Angle(rest(name)),
            None => Rule::Weight(rest(name).clamp(0.0, HIGHEST_REST)),
        }
    }
}
