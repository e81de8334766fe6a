//! Mixes example clips on disk into a new one.

use std::path::{Path, PathBuf};

use mimique_core::{Result, WarningKind};
use mimique_express::{Example, Space};
use mimique_rig::{Clip, Rate, Rig};

use crate::save::{ANIMATION, needs_rig};
use crate::target::stem;
use crate::{Format, Runner, Written};

/// A point in the space that [`Runner::blend`] learns. Start from `default()`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlendSettings {
    /// Shares of expressions and of performers. If none of a kind is named, all count equally.
    pub mix: Vec<(String, f64)>,
    /// 0 is rest, 1 is as performed, and more is caricature.
    pub intensity: f64,
    /// The rig that the examples play on. With it, they may spell their curves differently.
    pub rig: Option<PathBuf>,
}

impl Default for BlendSettings {
    fn default() -> Self {
        Self { mix: Vec::new(), intensity: 1.0, rig: None }
    }
}

/// The controls that `clip` takes beyond their limits.
fn beyond_limits<'a>(rig: &'a Rig, clip: &Clip) -> Vec<&'a str> {
    let exceeds = |node: &&mimique_rig::Node| {
        let mut keys = clip.curve(&node.name).into_iter().flat_map(|curve| &curve.keys);
        keys.any(|key| !(node.min - 1e-6..=node.max + 1e-6).contains(&key.value))
    };
    rig.graph.controls().filter(exceeds).map(|node| node.name.as_str()).collect()
}

impl Runner {
    /// Aligns example clips in time, and writes a mix of them.
    ///
    /// Each example has a label, `EXPRESSION` or `EXPRESSION/PERFORMER`, or else is called by its
    /// file's stem. Examples with the same label are averaged.
    pub fn blend(
        &mut self,
        examples: &[(Option<String>, PathBuf)],
        output: impl AsRef<Path>,
        settings: &BlendSettings,
    ) -> Result<Written> {
        let target = ANIMATION.target(output.as_ref(), self.settings.format, "blend".as_ref())?;
        let rig = settings.rig.as_deref();
        if rig.is_none() && target.format.is_in(Format::SCENES) {
            return Err(needs_rig(&target.path));
        }
        let paths = examples.iter().map(|example| example.1.as_path());
        self.guard(rig, paths).claim(&target, &target.path)?;
        let mut file = rig.map(|rig| self.rig_for_clips(rig)).transpose()?;
        file.as_ref().map(|file| target.check_suits(file)).transpose()?;
        let mut opened = Vec::new();
        for (label, path) in examples {
            let clip = match &file {
                Some(file) => self.clip_on(&file.rig, path)?,
                None => self.open_clip(path)?,
            };
            let stem = stem(path);
            opened.push(Example::new(label.as_deref().unwrap_or(&stem.to_string_lossy()), clip));
        }
        let own_rate = opened.iter().find_map(|example| example.clip.rate);
        let rate = self.settings.rate.or(own_rate).unwrap_or(Rate::DEFAULT);
        let mix: Vec<_> = settings.mix.iter().map(|part| (part.0.as_str(), part.1)).collect();
        let clip = Space::learn(opened)?.clip(&mix, settings.intensity, rate)?;
        if let Some(file) = file.as_mut() {
            let beyond = beyond_limits(&file.rig, &clip).join(", ");
            if target.format.is_in(Format::SCENES) && !beyond.is_empty() {
                file.rig = mimique_express::with_headroom(&file.rig, settings.intensity)?;
            } else if !beyond.is_empty() {
                let message = format!(
                    "the rig's limits will clip {beyond}; write a .glb, in which they are widened"
                );
                self.warnings.push_for(&target.path, WarningKind::Dropped, message);
            }
        }
        self.write_clip(&target, &clip, file.as_ref())
    }
}
