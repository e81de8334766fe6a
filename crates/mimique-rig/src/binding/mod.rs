//! Plays a clip on a rig whose controls may be named, split or chosen differently.
//!
//! Each curve takes the first of these that the rig has: the user's mapping, the
//! rig's alias or control of exactly that name, the same control in another spelling
//! or set, its halves or its whole, and a recipe from other controls.

mod mix;
mod targets;

use std::collections::HashMap;

use glam::{DQuat, DVec3};
use mimique_core::{Result, WarningKind, Warnings};
use mimique_mesh::Pose;
use rayon::prelude::*;

use crate::vocabulary::{Term, mirrored_name};
use crate::{Alias, Clip, Curve, HeadKey, Rig};
use mix::Mix;
pub(crate) use targets::{Route, Targets};

impl Alias {
    /// Makes the curve `name` drive nothing, without being listed as unmatched.
    pub fn ignore(name: impl Into<String>) -> Self {
        Self::new(name, "", 0.0)
    }
}

/// How a clip is matched to a rig.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BindOptions {
    /// The user's mapping. Its curves drive only what it says, and its controls take no others.
    pub aliases: Vec<Alias>,
    /// Swaps left and right, head pose included, before names are matched.
    pub mirror: bool,
}

/// Finds the controls of one rig that a name means, as a clip's curve would.
#[doc(hidden)]
pub struct Names<'a>(Targets<'a>);

impl<'a> Names<'a> {
    /// It fails only if one of the rig's aliases names a control that it lacks.
    pub fn new(rig: &'a Rig) -> Result<Self> {
        Targets::new(rig).map(Self)
    }

    /// Control numbers, each with a factor. Other controls serve only if `stand_ins` is set.
    pub fn drives(&self, name: &str, stand_ins: bool) -> Vec<(usize, f64)> {
        let found = self.0.find(name, &Term::of(name));
        found.filter(|found| stand_ins || found.0 != Route::Recipe).map_or(Vec::new(), |f| f.1)
    }
}

/// Which curves of one clip drive which controls of one rig.
///
/// Its methods take that clip again, and may panic on one with fewer curves.
#[derive(Clone, Debug)]
pub struct Binding {
    controls: Vec<Mix>,
    mirror: bool,
    unmatched: Vec<String>,
    approximated: Vec<String>,
    unused_aliases: Vec<String>,
}

impl Binding {
    /// Matches names. It fails only if an alias names a control that the rig lacks.
    pub fn new(rig: &Rig, clip: &Clip, options: &BindOptions) -> Result<Self> {
        let targets = Targets::new(rig)?;
        let mapping = targets.resolve(&options.aliases)?;
        let mut controls: Vec<_> = rig.graph.controls().map(Mix::new).collect();
        let as_played = |curve: &Curve| match targets.control_named(&curve.name) {
            _ if !options.mirror => (curve.name.clone(), 1.0),
            Some(control) if targets.is_sideways(control) => (curve.name.clone(), -1.0),
            _ => reflected(&curve.name),
        };
        let played: Vec<_> = clip.curves.iter().map(as_played).collect();
        let terms: Vec<_> = played.iter().map(|(name, _)| Term::of(name)).collect();

        // An entry belongs to the curve that it names exactly, if the clip has one.
        let is_free = |&entry: &usize| played.iter().all(|curve| curve.0 != mapping.0[entry].0);
        let entry_of = |(curve, term): (&(String, f64), &Term)| {
            mapping.named(&curve.0).or_else(|| mapping.meaning(term).filter(is_free))
        };
        let entries: Vec<_> = played.iter().zip(&terms).map(entry_of).collect();
        let mut is_mapped = vec![false; controls.len()];
        for &entry in entries.iter().flatten() {
            mapping.0[entry].2.iter().for_each(|drive| is_mapped[drive.0] = true);
        }
        let mut own_curve = vec![None; controls.len()];
        for (curve, (name, _)) in played.iter().enumerate().filter(|c| entries[c.0].is_none()) {
            targets.control_named(name).into_iter().for_each(|c| own_curve[c] = Some(curve));
        }

        let mut copies: HashMap<_, usize> = HashMap::new();
        let mut is_ignored = vec![false; played.len()];
        for (curve, ((name, sign), term)) in played.iter().zip(&terms).enumerate() {
            if let Some(entry) = entries[curve] {
                is_ignored[curve] = mapping.0[entry].2.is_empty();
                for &(control, weight) in &mapping.0[entry].2 {
                    controls[control].add(Route::Same, 0, curve, weight * sign);
                }
                continue;
            }
            let Some((route, drives)) = targets.find(name, term) else { continue };
            is_ignored[curve] = drives.is_empty();
            let copy =
                *copies.entry((&term.motion, term.side)).and_modify(|n| *n += 1).or_default();
            let is_exact = targets.control_named(name).is_some();
            let is_respelt = route == Route::Same && !targets.has_alias(term);
            for (control, weight) in drives {
                // Another spelling yields to the exact one, unless that is a flat placeholder.
                let yields = own_curve[control].is_some_and(|own| {
                    own != curve && is_respelt && (is_exact || !clip.curves[own].is_idle())
                });
                if !yields && !is_mapped[control] {
                    controls[control].add(route, copy, curve, weight * sign);
                }
            }
        }
        controls.iter_mut().for_each(Mix::prune);

        let mut routes = vec![None; played.len()];
        controls.iter().flat_map(Mix::sources).for_each(|(c, route)| routes[c] = Some(route));
        // Eye angles repeat the gaze curves, and the other two are the face at rest.
        let is_spare =
            |term: &Term| term.is_eye_angle() || matches!(&*term.motion, "sil" | "neutral");
        let names_by_route = |route: Option<Route>| {
            let listed = |&c: &usize| routes[c] == route && !is_ignored[c] && !is_spare(&terms[c]);
            (0..played.len()).filter(listed).map(|c| clip.curves[c].name.clone()).collect()
        };
        let unused = (0..mapping.0.len()).filter(|&entry| !entries.contains(&Some(entry)));
        Ok(Self {
            mirror: options.mirror,
            unmatched: names_by_route(None),
            approximated: names_by_route(Some(Route::Recipe)),
            unused_aliases: unused.map(|entry| mapping.0[entry].0.clone()).collect(),
            controls,
        })
    }

    /// Replaces `values` with each control's value at `time`: its default if no curve drives it.
    pub fn sample(&self, clip: &Clip, time: f64, values: &mut Vec<f64>) {
        values.clear();
        values.extend(self.controls.iter().map(|mix| mix.value_at(clip, time)));
    }

    /// The head's pose at `time`, mirrored if the binding is.
    pub fn head_at(&self, clip: &Clip, time: f64) -> Pose {
        let pose = clip.head_at(time);
        if self.mirror { reflected_pose(pose) } else { pose }
    }

    /// Whether any curve drives the control with this number.
    pub fn drives(&self, control: usize) -> bool {
        self.controls.get(control).is_some_and(|mix| mix.sources().next().is_some())
    }

    /// The curves that drive nothing, as the clip spells them.
    pub fn unmatched(&self) -> &[String] {
        &self.unmatched
    }

    /// Lists the curves that drive nothing or only a stand-in, and mappings that found no curve.
    pub fn report(&self, warnings: &mut Warnings) {
        let mut list = |kind, before: &str, names: &[String], after: &str| {
            if !names.is_empty() {
                warnings.push(kind, format!("{before} {}; {after}", names.join(", ")));
            }
        };
        let (unmatched, guessed) = (WarningKind::Unmatched, WarningKind::Guessed);
        let advice = "a mapping file can say what each should drive";
        list(unmatched, "these curves are unmatched and drive nothing:", &self.unmatched, advice);
        list(guessed, "other controls stand in for", &self.approximated, advice);
        let advice = "check the spelling in the mapping file";
        list(unmatched, "the clip has no curve for the mapped", &self.unused_aliases, advice);
    }

    /// The clip with one curve for each of the rig's controls, in its order and spelling.
    pub fn convert(&self, clip: &Clip) -> Clip {
        let duration = clip.duration();
        let curves = self.controls.par_iter().map(|mix| mix.to_curve(clip, duration)).collect();
        let head = if self.mirror { reflected_head(clip) } else { clip.head.clone() };
        Clip { curves, head, ..clip.without_motion() }
    }
}

/// The clip as a mirror shows it: left and right swap, in the curves and the head pose.
pub fn mirror(clip: &Clip) -> Clip {
    let reflect = |curve: &Curve| {
        let (name, sign) = reflected(&curve.name);
        curve.scaled(&name, sign)
    };
    let mut curves: Vec<_> = clip.curves.iter().map(reflect).collect();
    // Columns stay where they were, and their values move.
    let places: HashMap<_, _> = clip.curves.iter().map(|curve| &curve.name).zip(0..).collect();
    curves.sort_by_key(|curve| places.get(&curve.name).copied().unwrap_or(usize::MAX));
    Clip { curves, head: reflected_head(clip), ..clip.without_motion() }
}

/// The name of a curve's mirror image, and the factor on its values.
fn reflected(name: &str) -> (String, f64) {
    let turns = matches!(&*Term::of(name).motion, "eyeYaw" | "eyeRoll");
    (mirrored_name(name), if turns { -1.0 } else { 1.0 })
}

fn reflected_pose(Pose { rotation: q, translation: t }: Pose) -> Pose {
    Pose {
        rotation: DQuat::from_xyzw(q.x, -q.y, -q.z, q.w),
        translation: DVec3::new(-t.x, t.y, t.z),
    }
}

fn reflected_head(clip: &Clip) -> Vec<HeadKey> {
    clip.head.iter().map(|key| HeadKey::new(key.time, reflected_pose(key.pose))).collect()
}
