//! The space of expressions and performers.

use mimique_core::{Error, Result, suggest};
use mimique_rig::{Clip, Curve, HeadKey, Rate};

use crate::align::{Outline, STEPS, between, step_of};
use crate::motion::{HEAD, Motion, head_pose};

/// One take of an expression, from rest to rest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Example {
    /// What it shows. Takes with the same expression and performer are averaged.
    pub expression: String,
    /// Who performs it, if that matters.
    pub performer: Option<String>,
    /// The take. Curves of the same name are the same control.
    pub clip: Clip,
}

impl Example {
    /// An example whose `label` is `EXPRESSION` or `EXPRESSION/PERFORMER`.
    pub fn new(label: &str, clip: Clip) -> Self {
        let (expression, performer) =
            label.split_once('/').map_or((label, None), |(what, who)| (what, Some(who.into())));
        Self { expression: expression.into(), performer, clip }
    }
}

/// An example in its place.
#[derive(Clone, Debug)]
struct Aligned {
    expression: usize,
    performer: usize,
    motion: Motion,
    /// The example's own time at each step of the space's.
    times: Vec<f64>,
}

/// Expressions aligned in time, from which any mix can be drawn at any intensity.
#[derive(Clone, Debug)]
pub struct Space {
    curves: Vec<String>,
    expressions: Vec<String>,
    /// The performer of examples that name none is the empty name.
    performers: Vec<String>,
    examples: Vec<Aligned>,
}

/// The index of `name` in `names`, to which it is added if need be.
fn enter(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.into());
        names.len() - 1
    })
}

impl Space {
    /// Aligns `examples`: takes of one expression by their poses, and different expressions by
    /// how their activity rises and falls.
    pub fn learn(examples: Vec<Example>) -> Result<Self> {
        if examples.is_empty() {
            return Err(Error::usage(
                "there is no example to learn from",
                "give at least one clip",
            ));
        }
        let (mut curves, mut expressions, mut performers) = (Vec::new(), Vec::new(), Vec::new());
        for Example { expression, clip, .. } in &examples {
            clip.validate().map_err(|error| error.at(format!("example \"{expression}\"")))?;
            clip.curves.iter().for_each(|curve| _ = enter(&mut curves, &curve.name));
        }
        let mut aligned: Vec<Aligned> = Vec::new();
        // Each expression's first take, and its share of its duration at each step.
        let mut leads: Vec<(Outline, Vec<f64>)> = Vec::new();
        for example in examples {
            let expression = enter(&mut expressions, &example.expression);
            let performer = enter(&mut performers, example.performer.as_deref().unwrap_or(""));
            let motion = Motion::new(example.clip, &curves);
            let outline = Outline::of(&motion);
            let shares: Vec<f64> = if let Some((lead, shares)) = leads.get(expression) {
                let warp = lead.warp_to(&outline, true);
                shares.iter().map(|share| between(&warp, share * STEPS as f64)).collect()
            } else {
                let first = leads.first().map_or(&outline, |lead| &lead.0);
                let shares = first.warp_to(&outline, false);
                leads.push((outline, shares.clone()));
                shares
            };
            let times = shares.iter().map(|share| share * motion.clip.duration()).collect();
            aligned.push(Aligned { expression, performer, motion, times });
        }
        if let Some(name) = expressions.iter().find(|name| performers.contains(name)) {
            let problem = format!("\"{name}\" names both an expression and a performer");
            return Err(Error::usage(problem, "rename one of them"));
        }
        Ok(Self { curves, expressions, performers, examples: aligned })
    }

    /// The expressions, in the order of their first examples.
    pub fn expressions(&self) -> impl Iterator<Item = &str> {
        self.expressions.iter().map(String::as_str)
    }

    /// The performers, in the order of their first examples.
    pub fn performers(&self) -> impl Iterator<Item = &str> {
        self.performers.iter().map(String::as_str).filter(|name| !name.is_empty())
    }

    /// The clip at a point of the space, with a key on each frame at `rate`.
    ///
    /// `mix` gives shares to expressions and to performers, and each kind is scaled to total one.
    /// If it names none of a kind, all count equally. An `intensity` of 0 is rest, 1 is as
    /// performed, and more is caricature: see [`with_headroom`](crate::with_headroom).
    pub fn clip(&self, mix: &[(&str, f64)], intensity: f64, rate: Rate) -> Result<Clip> {
        if !(intensity.is_finite() && intensity >= 0.0) {
            let problem = format!("an intensity can't be {intensity}");
            return Err(Error::usage(problem, "use 0 for rest, 1 as performed, or more"));
        }
        let weights = self.weights(mix)?;
        let used = || self.examples.iter().zip(&weights).filter(|pair| *pair.1 != 0.0);
        // Negative weights could turn time back, so they shape only the poses.
        let total: f64 = weights.iter().map(|weight| weight.max(0.0)).sum();
        let time_at = |step: usize| {
            used().map(|(example, weight)| weight.max(0.0) / total * example.times[step]).sum()
        };
        let times: Vec<f64> = (0..=STEPS).map(time_at).collect();
        let duration = times[STEPS];
        // The last frame is never before the end, so the clip comes back to rest.
        let last = rate.checked_frame_count(duration)?.saturating_sub(1);
        let last = last + usize::from(rate.time(last) < duration - 1e-9);
        let row = |frame: usize| {
            let (time, mut row) = (rate.time(frame), vec![0.0; self.curves.len() + HEAD]);
            let step = step_of(&times, time);
            for (example, weight) in used() {
                example.motion.add_to(&mut row, between(&example.times, step), weight * intensity);
            }
            (time, row)
        };
        let rows: Vec<_> = (0..=last).map(row).collect();
        let mut clip = Clip::default();
        clip.rate = Some(rate);
        for (column, name) in self.curves.iter().enumerate() {
            if used().any(|(example, _)| example.motion.clip.curve(name).is_some()) {
                let samples = rows.iter().map(|(time, row)| (*time, row[column]));
                clip.curves.push(Curve::from_samples(name, samples));
            }
        }
        if used().any(|(example, _)| !example.motion.clip.head.is_empty()) {
            let head = |row: &[f64]| head_pose(&row[self.curves.len()..]);
            clip.head = rows.iter().map(|(time, row)| HeadKey::new(*time, head(row))).collect();
        }
        Ok(clip)
    }

    /// The weight of each example in `mix`.
    fn weights(&self, mix: &[(&str, f64)]) -> Result<Vec<f64>> {
        for &(name, share) in mix {
            let known = || self.expressions().chain(self.performers());
            if known().all(|known| known != name) {
                let problem = format!("no example has an expression or performer \"{name}\"");
                return Err(Error::usage(problem, suggest(name, known())));
            }
            if !(share.is_finite() && share >= 0.0) {
                let problem = format!("the share of \"{name}\" can't be {share}");
                return Err(Error::usage(problem, "use zero or more"));
            }
        }
        let (whats, whos) = (shares(&self.expressions, mix)?, shares(&self.performers, mix)?);
        let mut weights = vec![0.0; self.examples.len()];
        let even = |names: &[String]| vec![1.0 / names.len() as f64; names.len()];
        for (what, &of_what) in whats.unwrap_or_else(|| even(&self.expressions)).iter().enumerate()
        {
            let Some(whos) = &whos else {
                self.add_usual(&mut weights, what, of_what);
                continue;
            };
            for (who, of_who) in whos.iter().enumerate() {
                self.add_performance(&mut weights, what, who, of_what * of_who);
            }
        }
        Ok(weights)
    }

    fn takes(&self, expression: usize, performer: usize) -> Vec<usize> {
        let fits =
            |example: &Aligned| (example.expression, example.performer) == (expression, performer);
        (0..self.examples.len()).filter(|&index| fits(&self.examples[index])).collect()
    }

    /// Adds the mean of `expression` over those who performed it.
    fn add_usual(&self, weights: &mut [f64], expression: usize, share: f64) {
        let has_it = |&performer: &usize| !self.takes(expression, performer).is_empty();
        let performers: Vec<_> = (0..self.performers.len()).filter(has_it).collect();
        for &performer in &performers {
            self.add_performance(weights, expression, performer, share / performers.len() as f64);
        }
    }

    /// Adds the mean of a performer's takes. Without any, it adds the usual expression and the way
    /// in which the performer departs from the usual in the others.
    fn add_performance(
        &self,
        weights: &mut [f64],
        expression: usize,
        performer: usize,
        share: f64,
    ) {
        let takes = self.takes(expression, performer);
        takes.iter().for_each(|&take| weights[take] += share / takes.len() as f64);
        if takes.is_empty() {
            self.add_usual(weights, expression, share);
            let performed = |&other: &usize| !self.takes(other, performer).is_empty();
            let others: Vec<_> = (0..self.expressions.len()).filter(performed).collect();
            for &other in &others {
                self.add_performance(weights, other, performer, share / others.len() as f64);
                self.add_usual(weights, other, -share / others.len() as f64);
            }
        }
    }
}

/// The share of each of `names` in `mix`, totalling one, if it has any of them.
fn shares(names: &[String], mix: &[(&str, f64)]) -> Result<Option<Vec<f64>>> {
    let Some((first, _)) = mix.iter().find(|part| names.iter().any(|name| name == part.0)) else {
        return Ok(None);
    };
    let of = |name: &String| mix.iter().filter(|part| part.0 == name).map(|part| part.1).sum();
    let shares: Vec<f64> = names.iter().map(of).collect();
    let total: f64 = shares.iter().sum();
    if total == 0.0 {
        let problem = format!("\"{first}\" and all others of its kind have a share of zero");
        return Err(Error::usage(problem, "give one of them more, or use an intensity of 0"));
    }
    Ok(Some(shares.iter().map(|share| share / total).collect()))
}
