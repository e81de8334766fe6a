//! A rig's controls and head pose over time.

use glam::Vec3;
use mimique_core::{Error, Result, suggest};
use mimique_mesh::Pose;
use mimique_render::Scene;
use mimique_rig::{Clip, Names, Rig, vocabulary};

/// How long fur takes to forget how it started, in seconds.
pub(crate) const SETTLING: f64 = 0.6;
/// The poses that lead up to a first frame.
const SETTLING_STEPS: u32 = 18;

/// The numbers of the controls that `name` means, each with its share of `value`.
///
/// It may be a control's own name, a pattern, or any spelling that a clip could use.
pub(crate) fn control_values(rig: &Rig, name: &str, value: f64) -> Result<Vec<(usize, f64)>> {
    let controls: Vec<_> = rig.graph.controls().collect();
    let names = || controls.iter().map(|control| &*control.name);
    let mut found: Vec<_> =
        vocabulary::selection(name, names()).into_iter().map(|index| (index, value)).collect();
    for &(index, _) in &found {
        let control = controls[index];
        if !(control.min..=control.max).contains(&value) {
            let problem = format!("\"{}\" can't be {value}", control.name);
            let advice = format!("give a value from {} to {}", control.min, control.max);
            return Err(Error::input(problem, advice));
        }
    }
    if found.is_empty() && value.is_finite() {
        let drives = Names::new(rig)?.drives(name, true);
        found.extend(drives.into_iter().map(|(index, share)| (index, share * value)));
    }
    if found.is_empty() {
        let problem = format!("the rig has no control \"{name}\"");
        return Err(Error::input(problem, suggest(name, names())));
    }
    Ok(found)
}

/// What a rig does.
#[derive(Clone, Debug)]
pub(crate) struct Playback {
    /// A clip with a curve for each control, in the rig's order, or else with none.
    pub clip: Clip,
    /// The controls where the clip has no curves.
    pub rest: Vec<f64>,
    /// Controls that keep a value whatever the clip says.
    pub held: Vec<(usize, f64)>,
}

impl Playback {
    /// `clip`, which is in the rig's own controls, with its departure from rest times `intensity`.
    pub fn new(rig: &Rig, mut clip: Clip, intensity: f64) -> Self {
        let rest = rig.graph.defaults();
        let scaled = clip.curves.iter_mut().zip(&rest).filter(|_| intensity != 1.0);
        for (curve, rest) in scaled {
            for key in &mut curve.keys {
                key.value = rest + (key.value - rest) * intensity;
                (key.slope_in, key.slope_out) =
                    (key.slope_in * intensity, key.slope_out * intensity);
            }
        }
        Self { clip, rest, held: Vec::new() }
    }

    pub fn controls(&self, time: f64) -> Vec<f64> {
        let mut values = self.rest.clone();
        values.iter_mut().zip(&self.clip.curves).for_each(|(v, curve)| *v = curve.value_at(time));
        self.held.iter().for_each(|&(control, value)| values[control] = value);
        values
    }

    pub fn head(&self, time: f64) -> Pose {
        self.clip.head_at(time)
    }

    pub fn pose(&self, scene: &mut Scene, time: f64) -> Result<()> {
        scene.pose(&self.controls(time), self.head(time), time + SETTLING)
    }
}

/// Puts the fur at rest, and calls `pose` for the times that lead up to `time`, so that the first
/// frame finds it moving as the head and the wind would have it.
pub(crate) fn lead_up(
    scene: &mut Scene,
    (time, wind): (f64, Vec3),
    mut pose: impl FnMut(&mut Scene, f64) -> Result<()>,
) -> Result<()> {
    scene.reset();
    scene.set_wind(wind);
    if scene.strands() == 0 || time == 0.0 && wind == Vec3::ZERO {
        return Ok(());
    }
    let before = |step| time - SETTLING * f64::from(step) / f64::from(SETTLING_STEPS);
    (1..=SETTLING_STEPS).rev().map(before).try_for_each(|time| pose(scene, time))
}
