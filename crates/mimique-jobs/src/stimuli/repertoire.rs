//! The expressions of a design, as one rig performs them.

use mimique_core::{Error, Result, suggest};
use mimique_express::{Example, Space};
use mimique_heads::{MACAQUE_DISPLAYS, macaque_display};
use mimique_rig::{Clip, Curve, Key, Rate, Rig};
use mimique_stimuli::Design;
use mimique_stimuli::design::{Expression, Level};

use crate::Runner;
use crate::render::playback::control_values;

/// A space whose curves are departures from rest, and the point of it that a level means.
pub(super) struct Movement {
    space: Space,
    mix: Vec<(String, f64)>,
}

impl Movement {
    /// Its departures from rest, with a key on each frame at `rate`.
    pub fn clip(&self, intensity: f64, rate: Rate) -> Result<Clip> {
        let mix: Vec<_> = self.mix.iter().map(|part| (part.0.as_str(), part.1)).collect();
        self.space.clip(&mix, intensity, rate)
    }
}

/// `clip`, which is in the rig's own controls, less the rig's rest and the head's first pose.
fn departures(rig: &Rig, mut clip: Clip, keeps_head: bool) -> Clip {
    for (curve, rest) in clip.curves.iter_mut().zip(rig.graph.defaults()) {
        curve.keys.iter_mut().for_each(|key| key.value -= rest);
    }
    let back = clip.head_at(0.0).inverse();
    clip.head.retain(|_| keeps_head);
    clip.head.iter_mut().for_each(|key| key.pose = back * key.pose);
    clip
}

/// Departures that ease from rest to `controls`, stay, and ease back.
fn gesture(rig: &Rig, controls: &[(String, f64)], [rise, stay, fall]: [f64; 3]) -> Result<Clip> {
    let (rest, mut clip) = (rig.graph.defaults(), Clip::default());
    let mut peak = rest.clone();
    for (name, value) in controls {
        control_values(rig, name, *value)?.into_iter().for_each(|(at, value)| peak[at] = value);
    }
    for (node, (peak, rest)) in rig.graph.controls().zip(peak.into_iter().zip(rest)) {
        let keys = [(0.0, rest), (rise, peak), (rise + stay, peak), (rise + stay + fall, rest)];
        let keys = keys.map(|(time, value)| Key::new(time, value - rest, 0.0, 0.0));
        clip.curves.push(Curve::new(&node.name, keys.into()));
    }
    Ok(clip)
}

impl Runner {
    /// A movement for each level of the design's expressions.
    pub(super) fn repertoire(&mut self, design: &Design, rig: &Rig) -> Result<Vec<Movement>> {
        let mut examples = Vec::new();
        for Level { name, value, .. } in &design.examples {
            let clip = self.clip_on(rig, &design.locate(value))?;
            examples.push(Example::new(name, departures(rig, clip, design.head_motion)));
        }
        let movement = |level: &Level<Expression>| {
            let movement = self.movement(design, rig, &examples, level);
            // Drawing a clip finds any mistake in its mix.
            let tried = movement.and_then(|own| own.clip(1.0, Rate::DEFAULT).map(|_| own));
            tried.map_err(|error| design.blame(level, error))
        };
        design.factors.expression.iter().map(movement).collect()
    }

    fn movement(
        &mut self,
        design: &Design,
        rig: &Rig,
        own: &[Example],
        level: &Level<Expression>,
    ) -> Result<Movement> {
        let mix = match &level.value {
            Expression::Mix(mix) => mix.clone(),
            Expression::Pose(controls, seconds) => {
                let example = Example::new("pose", gesture(rig, controls, *seconds)?);
                return Ok(Movement { space: Space::learn(vec![example])?, mix: Vec::new() });
            }
        };
        let mut examples = own.to_vec();
        let known = |examples: &[Example]| -> Vec<String> {
            examples
                .iter()
                .flat_map(|e| e.performer.iter().chain([&e.expression]))
                .cloned()
                .collect()
        };
        for (name, _) in mix.iter().filter(|part| !known(own).contains(&part.0)) {
            let clip = match macaque_display(name) {
                Some(clip) => {
                    let source = format!("builtin:{name}");
                    departures(
                        rig,
                        self.bind(rig, &clip, source.as_ref())?.convert(&clip),
                        design.head_motion,
                    )
                }
                None if name == "neutral" => gesture(rig, &[], [1.0 / 3.0; 3])?,
                None => {
                    let known = known(own);
                    let known =
                        known.iter().map(String::as_str).chain(MACAQUE_DISPLAYS).chain(["neutral"]);
                    let advice = match design.locate(name.as_ref()).is_file() {
                        true => "give the clip a name under [examples], and use that".into(),
                        false => suggest(name, known),
                    };
                    return Err(Error::input(format!("there is no expression \"{name}\""), advice));
                }
            };
            examples.push(Example::new(name, clip));
        }
        Ok(Movement { space: Space::learn(examples)?, mix })
    }
}
