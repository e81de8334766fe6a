//! Poses and motions that are stored as strains, and so suit every character of one actor.

use std::collections::BTreeMap;

use mimique_core::{Error, Result, suggest};
use mimique_rig::{BindOptions, Binding, Clip, Curve, Rig};
use serde::{Deserialize, Serialize};

use crate::Poser;

const VERSION: u32 = 1;

/// Named poses and motions of one actor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Library {
    /// Where an editor finds its JSON Schema.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    version: u32,
    actor: String,
    /// What the values of a frame are for.
    controls: Vec<String>,
    entries: BTreeMap<String, Vec<Frame>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Frame {
    time: f64,
    values: Vec<f64>,
}

impl Library {
    /// An empty library for the actor of this poser's rig.
    pub fn new(poser: &Poser) -> Self {
        let (actor, controls) = (poser.muscles().actor.clone(), poser.muscles().controls());
        Self {
            schema: None,
            version: VERSION,
            actor,
            controls: controls.map(String::from).collect(),
            entries: BTreeMap::new(),
        }
    }

    /// Reads what [`Library::to_json`] wrote.
    pub fn from_json(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let advice = "give a pose library that Mimique wrote";
        let damaged = |cause: serde_json::Error| Error::input(cause.to_string(), advice);
        let Versioned { version } = serde_json::from_str(text).map_err(damaged)?;
        if version > VERSION {
            let problem = format!(
                "the library has version {version}, and this Mimique reads up to {VERSION}"
            );
            return Err(Error::input(problem, "use a newer Mimique"));
        }
        let library: Self = serde_json::from_str(text).map_err(damaged)?;
        library.entries.iter().try_for_each(|(name, frames)| library.check(name, frames))?;
        Ok(library)
    }

    /// Its stored form, with a line for each frame.
    pub fn to_json(&self) -> String {
        let text = serde_json::to_string(self).expect("names and finite numbers are JSON");
        text.replace("{\"time\":", "\n{\"time\":") + "\n"
    }

    fn check(&self, name: &str, frames: &[Frame]) -> Result<()> {
        let is_whole =
            |frame: &Frame| frame.time.is_finite() && frame.values.len() == self.controls.len();
        if frames.is_empty()
            || !frames.iter().all(is_whole)
            || !frames.is_sorted_by(|a, b| a.time < b.time)
        {
            let advice =
                "give one or more frames in order of time, each with a value for every control";
            return Err(
                Error::input("its frames are unusable", advice).at(format!("entry \"{name}\""))
            );
        }
        Ok(())
    }

    fn check_actor(&self, poser: &Poser) -> Result<()> {
        if poser.muscles().actor != self.actor
            || !poser.muscles().controls().eq(self.controls.iter().map(String::as_str))
        {
            let advice = "use a rig that was built from the library's actor, or `retarget` a clip of the pose";
            return Err(Error::input("the library is of another actor than the rig", advice));
        }
        Ok(())
    }

    /// The names of its entries, in alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// The time of an entry's last frame, which is zero for a pose.
    pub fn duration(&self, name: &str) -> Option<f64> {
        Some(self.entries.get(name)?.last()?.time)
    }

    /// Stores `pose` under `name`, in place of any entry of that name.
    pub fn add_pose(&mut self, poser: &Poser, name: &str, pose: &[f64]) -> Result<()> {
        self.add_motion(poser, name, &[(0.0, pose.into())])
    }

    /// Stores poses, each with its time in seconds, as one motion.
    pub fn add_motion(
        &mut self,
        poser: &Poser,
        name: &str,
        poses: &[(f64, Vec<f64>)],
    ) -> Result<()> {
        self.check_actor(poser)?;
        let frame = |(time, pose): &(f64, Vec<f64>)| {
            let values =
                poser.vector(pose)?.into_iter().map(|value| (value * 1e6).round() / 1e6 + 0.0);
            Ok(Frame { time: *time, values: values.collect() })
        };
        let frames: Vec<_> = poses.iter().map(frame).collect::<Result<_>>()?;
        self.check(name, &frames)?;
        self.entries.insert(name.into(), frames);
        Ok(())
    }

    /// An empty library of a rig that has no muscles. It has no actor, and its values are controls'.
    #[doc(hidden)]
    pub fn of_controls() -> Self {
        let (actor, controls, entries) = Default::default();
        Self { schema: None, version: VERSION, actor, controls, entries }
    }

    /// Whether its values are those of named controls, and not an actor's strains.
    #[doc(hidden)]
    pub fn holds_controls(&self) -> bool {
        self.actor.is_empty()
    }

    /// Stores `pose` of `rig` under `name`, in a library that [holds controls](Self::holds_controls).
    #[doc(hidden)]
    pub fn add_controls(&mut self, rig: &Rig, name: &str, pose: &[f64]) {
        let mut values = vec![0.0; self.controls.len()];
        for (node, &value) in rig.graph.controls().zip(pose) {
            match self.controls.iter().position(|own| *own == node.name) {
                Some(known) => values[known] = value,
                None => {
                    self.controls.push(node.name.clone());
                    values.push(value);
                }
            }
        }
        self.entries
            .values_mut()
            .flatten()
            .for_each(|frame| frame.values.resize(values.len(), 0.0));
        self.entries.insert(name.into(), vec![Frame { time: 0.0, values }]);
    }

    /// Takes `pose` an `amount` of the way to an entry of controls, which are matched as a clip's are.
    #[doc(hidden)]
    pub fn apply_controls(
        &self,
        rig: &Rig,
        pose: &mut [f64],
        name: &str,
        amount: f64,
    ) -> Result<()> {
        let level = |(name, &value)| Curve::from_samples(name, [(0.0, value)]);
        let mut clip = Clip::default();
        clip.curves = self.controls.iter().zip(&self.frames(name)?[0].values).map(level).collect();
        let (binding, mut stored) =
            (Binding::new(rig, &clip, &BindOptions::default())?, Vec::new());
        binding.sample(&clip, 0.0, &mut stored);
        if !(0..stored.len()).any(|control| binding.drives(control)) {
            let advice = "use a library of a rig whose controls mean the same";
            return Err(Error::input("none of the library's controls is the rig's", advice));
        }
        for (control, value) in pose.iter_mut().enumerate().filter(|pair| binding.drives(pair.0)) {
            *value += amount * (stored[control] - *value);
        }
        Ok(())
    }

    fn frames(&self, name: &str) -> Result<&[Frame]> {
        self.entries.get(name).map(Vec::as_slice).ok_or_else(|| {
            Error::input(format!("the library has no \"{name}\""), suggest(name, self.names()))
        })
    }

    /// Forgets an entry, and tells whether there was one.
    pub fn remove(&mut self, name: &str) -> bool {
        self.entries.remove(name).is_some()
    }

    /// Takes `pose` an `amount` of the way to the entry `name` at `time`, and stays on model.
    ///
    /// `regions` are groups such as `upper`, `lips` or `left`. None means the whole face.
    pub fn apply(
        &self,
        poser: &Poser,
        pose: &mut [f64],
        (name, time): (&str, f64),
        regions: &[String],
        amount: f64,
    ) -> Result<()> {
        self.check_actor(poser)?;
        let frames = self.frames(name)?;
        let after = frames.partition_point(|frame| frame.time < time).min(frames.len() - 1);
        let (a, b) = (&frames[after.saturating_sub(1)], &frames[after]);
        let share =
            if b.time > a.time { ((time - a.time) / (b.time - a.time)).min(1.0) } else { 0.0 };
        let vector: Vec<_> =
            a.values.iter().zip(&b.values).map(|(a, b)| a + share * (b - a)).collect();
        poser.blend(pose, &vector, regions, amount)
    }
}
