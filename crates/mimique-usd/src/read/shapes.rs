//! Blend shapes as a rig's shapes and controls, and their weights as curves.

use std::collections::HashMap;

use glam::{DMat3, Vec3};
use mimique_core::{Result, WarningKind, Warnings, limits};
use mimique_formats::description::distinct_names;
use mimique_rig::{Clip, Curve, FaceGraph, Node, Rate, Rig, Shape, Start, conventions};

use crate::scene::{ANIMATED, Channel, Model, Stage, Time};

/// The frames of an animation.
pub struct Timeline {
    pub codes: Vec<f64>,
    /// Each one's time from the first.
    pub seconds: Vec<f64>,
}

impl Timeline {
    /// The frames of an animation with these `keys`, unless there are none.
    pub fn of(stage: &Stage, keys: Vec<f64>) -> Result<Option<Self>> {
        if keys.is_empty() {
            return Ok(None);
        }
        let codes = stage.frames(keys, true)?;
        let seconds = codes.iter().map(|code| (code - codes[0]) / stage.codes_per_second).collect();
        Ok(Some(Self { codes, seconds }))
    }

    pub fn curve(&self, name: &str, values: &[f64]) -> Curve {
        Curve::from_samples(name, self.seconds.iter().copied().zip(values.iter().copied()))
    }

    /// A clip with its timing, and no curves.
    pub fn clip(&self, stage: &Stage) -> Clip {
        let is_even = |rate: &Rate| {
            (0..)
                .zip(&self.seconds)
                .all(|(frame, time)| (time - rate.time(frame)).abs() * rate.fps() < 0.02)
        };
        let own = self.seconds.get(1).and_then(|step| Rate::from_fps(step.recip()));
        let mut clip = Clip::default();
        clip.rate = stage.rate().filter(is_even).or(own.filter(is_even)).or(stage.rate());
        let first =
            |rate: Rate| (self.codes[0] / stage.codes_per_second * rate.fps() * 1e3).round() / 1e3;
        clip.start = clip.rate.map(first).map(Start::Frame);
        clip
    }
}

/// The blend shapes of several meshes that share a name and their weights.
struct Control<'a> {
    name: &'a String,
    /// Its weight in each frame, or just at rest.
    weights: Vec<f64>,
    /// Each one, with the number of its part.
    channels: Vec<(usize, &'a Channel)>,
}

fn controls<'a>(stage: &Stage, model: &'a Model, times: &[Time]) -> Result<Vec<Control<'a>>> {
    let count =
        limits::SHAPES.check(model.parts.iter().map(|part| part.channels.len()).sum::<usize>())?;
    limits::KEYS.check(count.saturating_mul(times.len()))?;
    let (mut controls, mut by_name) = (Vec::<Control>::new(), HashMap::<_, Vec<usize>>::new());
    for (number, part) in model.parts.iter().enumerate().filter(|part| !part.1.channels.is_empty())
    {
        let mut columns = vec![Vec::with_capacity(times.len()); part.channels.len()];
        for &time in times {
            let row = part.skeleton.map(|skeleton| model.skeletons[skeleton].weights(stage, time));
            let row = row.transpose()?.unwrap_or_default();
            for (column, channel) in columns.iter_mut().zip(&part.channels) {
                column.push(channel.slot.and_then(|slot| row.get(slot).copied()).unwrap_or(0.0));
            }
        }
        for (channel, weights) in part.channels.iter().zip(columns) {
            let kin = by_name.entry(&channel.name).or_default();
            match kin.iter().find(|&&control| controls[control].weights == weights) {
                Some(&control) => controls[control].channels.push((number, channel)),
                None => {
                    kin.push(controls.len());
                    controls.push(Control {
                        name: &channel.name,
                        weights,
                        channels: vec![(number, channel)],
                    });
                }
            }
        }
    }
    Ok(controls)
}

/// Gives `rig`, whose mesh is the model's, its shapes and their controls. Returns their curves.
pub fn add(
    stage: &Stage,
    model: &Model,
    timeline: Option<&Timeline>,
    rig: &mut Rig,
) -> Result<Vec<Curve>> {
    let times: Vec<Time> =
        timeline.map_or(vec![None], |t| t.codes.iter().copied().map(Some).collect());
    let controls = controls(stage, model, &times)?;
    let (mut places, mut first) = (Vec::new(), 0);
    for part in &model.parts {
        places.push((first..first + part.count, model.rest(stage, part)?.matrix3));
        first += part.count;
    }
    let names = distinct_names(controls.iter().map(|control| control.name));
    let (mut nodes, mut curves, mut between) = (Vec::new(), Vec::new(), Vec::new());
    for (control, name) in controls.iter().zip(&names) {
        let knots = control.channels.iter().flat_map(|channel| &channel.1.knots);
        let mut knots: Vec<f64> = knots.map(|knot| knot.0).collect();
        knots.sort_by(f64::total_cmp);
        knots.dedup();
        let reached = || knots.iter().chain(&control.weights).copied();
        let mut node = Node::control(name)
            .with_limits(reached().fold(0.0, f64::min), reached().fold(1.0, f64::max));
        match timeline {
            Some(timeline) if control.channels.iter().any(|channel| channel.1.slot.is_some()) => {
                curves.push(timeline.curve(name, &control.weights));
            }
            _ => node.control.iter_mut().for_each(|own| own.default = control.weights[0]),
        }
        rig.shapes.push(shape(name, nodes.len(), control, 1.0, &places));
        knots.retain(|&knot| knot != 0.0 && knot != 1.0);
        between.push(knots);
        nodes.push(node);
    }
    for (base, knots) in between.into_iter().enumerate().filter(|pair| !pair.1.is_empty()) {
        let mut steps = Vec::new();
        for knot in knots {
            let mut name = format!("{}@{knot}", names[base]);
            while names.contains(&name) {
                name.push('\'');
            }
            rig.shapes.push(shape(&name, nodes.len(), &controls[base], knot, &places));
            steps.push((nodes.len(), knot));
            nodes.push(Node::control(name));
            limits::SHAPES.check(nodes.len())?;
        }
        conventions::add_inbetweens(&mut nodes, &mut rig.shapes, base, &steps);
    }
    rig.graph = FaceGraph::new(nodes)?;
    Ok(curves)
}

/// The offsets of `control` at `weight`. Each part has these vertices, and this turn into the world.
fn shape(
    name: &str,
    node: usize,
    control: &Control,
    weight: f64,
    places: &[(std::ops::Range<usize>, DMat3)],
) -> Shape {
    let mut offsets = vec![Vec3::ZERO; places.last().map_or(0, |place| place.0.end)];
    for group in control.channels.chunk_by(|a, b| a.0 == b.0) {
        let (vertices, turn) = &places[group[0].0];
        let own = &mut offsets[vertices.clone()];
        group.iter().for_each(|(_, channel)| channel.add_to(own, weight));
        if *turn != DMat3::IDENTITY {
            own.iter_mut().for_each(|offset| *offset = (*turn * offset.as_dvec3()).as_vec3());
        }
    }
    let mut shape = Shape::from_offsets(name, offsets);
    shape.node = node;
    shape
}

/// The weights of the `chosen` animation, or else of the first, in a stage with no meshes.
pub fn weights_alone(
    stage: &Stage,
    chosen: Option<usize>,
    warnings: &mut Warnings,
) -> Result<Option<Clip>> {
    let has_weights =
        |&prim: &usize| stage.prims[prim].get(ANIMATED[0]).is_some_and(|a| !a.samples.is_empty());
    let Some(index) = chosen.or_else(|| stage.of_kind("SkelAnimation").find(has_weights)) else {
        return Ok(None);
    };
    let Some(timeline) = Timeline::of(stage, stage.animation_keys(index))? else { return Ok(None) };
    let prim = &stage.prims[index];
    if chosen.is_none() && stage.of_kind("SkelAnimation").filter(has_weights).count() > 1 {
        let message =
            format!("of its animations, {} was read; --animation chooses another", prim.path);
        warnings.push(WarningKind::Guessed, message);
    }
    if !prim.texts("joints").is_empty() {
        warnings
            .push(WarningKind::Dropped, "it has no mesh, so the motion of its joints was not read");
    }
    let names = distinct_names(prim.texts("blendShapes"));
    limits::KEYS.check(limits::SHAPES.check(names.len())?.saturating_mul(timeline.codes.len()))?;
    let mut columns = vec![Vec::new(); names.len()];
    for &code in &timeline.codes {
        let row =
            stage.numbers(prim, ANIMATED[0], Some(code))?.into_iter().chain(std::iter::repeat(0.0));
        columns.iter_mut().zip(row).for_each(|(column, weight)| column.push(weight));
    }
    let mut clip = timeline.clip(stage);
    clip.curves =
        names.iter().zip(&columns).map(|(name, weights)| timeline.curve(name, weights)).collect();
    Ok(Some(clip))
}
