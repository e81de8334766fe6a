//! Performs lines on one rig.

use glam::DVec3;
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::vocabulary::ARKIT;
use mimique_rig::{Clip, Curve, Interval, Owner, Rig};
use mimique_speech::Phone;

use crate::acting::{self, Take};
use crate::controls::Controls;
use crate::delivery::Delivery;
use crate::direction::Direction;
use crate::mouth::{Hold, Lips, Shapes, add_speech, articulate, holds};
use crate::stage::{ANGLES, Grid, Stage};
use crate::{Emotions, Line, Options, PhonemeMap, keys, pivot};

/// A rig, made ready to perform any number of lines on any number of threads.
pub struct Actor {
    pub(crate) controls: Controls,
    pub(crate) shapes: Shapes,
    pub(crate) lips: Lips,
    pivot: Option<DVec3>,
    blocking: Vec<usize>,
    /// Whether each control has a curve even in a clip that doesn't move it.
    is_listed: Vec<bool>,
}

impl Actor {
    /// An actor for `rig`, or for the ARKit 52.
    ///
    /// The map of the rig's setup goes on top of the built-in one, and `map` on top of both.
    /// It fails if nothing on the rig can open a mouth.
    pub fn new(
        rig: Option<&Rig>,
        map: Option<&PhonemeMap>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let controls = Controls::new(rig)?;
        let built_in = PhonemeMap::parse(PhonemeMap::BUILT_IN)?;
        let of_setup = controls.rig.phonemes.as_deref().map(PhonemeMap::of_setup).transpose()?;
        let maps: Vec<_> =
            [Some(&built_in), of_setup.as_ref(), map].into_iter().flatten().collect();
        let mut shapes = Shapes::new(&controls, &maps, warnings)?;
        let mut lips = Lips::new(&controls, &shapes);
        if shapes.used.is_empty() {
            let advice = "list its mouth shapes under [phonemes] in its setup file";
            let problem = "the rig has no controls that are known to be for speech";
            let (opener, gap) =
                lips.widest_opener().ok_or_else(|| Error::input(problem, advice))?;
            let name = &controls.all[opener].name;
            warnings
                .push(WarningKind::Guessed, format!("{problem}, so {name} is its jaw; {advice}"));
            shapes = Shapes::puppet(&controls, &built_in, opener, gap);
            lips = Lips::new(&controls, &shapes);
        }
        if rig.is_some() && !lips.is_measured() {
            let message = "found no lips on the rig, so they are shut as on an ordinary face; \
                           [anatomy] in its setup file can state them";
            warnings.push(WarningKind::Guessed, message);
        }
        let mut is_listed = vec![false; controls.all.len()];
        ARKIT
            .iter()
            .for_each(|name| controls.named(name).iter().for_each(|d| is_listed[d.0] = true));
        shapes.used.iter().for_each(|&control| is_listed[control] = true);
        let pivot = pivot::find(&controls.rig, warnings);
        let blocking = acting::blocking_presets(&controls, shapes.of(Phone::AA).0, warnings);
        Ok(Self { controls, shapes, lips, pivot, blocking, is_listed })
    }

    /// Whether the rig has a control with exactly this name.
    pub fn has_control(&self, name: &str) -> bool {
        self.controls.all.iter().any(|control| control.name == name)
    }

    /// The performance of `line`, as curves with the names of the rig's controls.
    pub fn perform(
        &self,
        line: &Line,
        emotions: &Emotions,
        options: &Options,
        warnings: &mut Warnings,
    ) -> Result<Clip> {
        options.validate().and(line.validate())?;
        let controls = &self.controls;
        let mut delivery = Delivery::new(line, options.offset);
        let direction = Direction::new(line, (&delivery, options.offset), emotions, controls)?;
        direction.colour(&mut delivery);
        let spoken = delivery.speech().map_or(0.0, |speech| speech.end);
        let grid = Grid::new(options.rate, line.timing.duration().max(spoken))?;

        let mut stage = Stage::new(grid, controls.all.len());
        for seed in [Some(line.seed), None] {
            let is_mouth = self.lips.is_mouth.iter().copied().chain(ANGLES.map(|_| false));
            let take = Take {
                controls,
                delivery: &delivery,
                direction: &direction,
                stage: &mut stage,
                makes: is_mouth.map(|is_mouth| is_mouth == seed.is_none()).collect(),
                blocking: &self.blocking,
                id: line.id,
                seed,
                size: options.gestures as f32,
                warnings,
            };
            take.act();
        }
        let mut holds = holds(&delivery, grid);
        holds.retain(|hold| hold.is_wanted(options));
        let speech = articulate(&self.shapes, &delivery, &holds, (grid, options));
        add_speech(controls, &self.lips, speech, &mut stage);
        acting::set_curves(controls, &direction, &mut stage);
        if self.pivot.is_none() {
            stage.tracks[controls.all.len()..][..3].fill(Vec::new());
        }
        acting::aim(controls, &mut stage);

        let curves = line.previous.iter().flat_map(|clip| &clip.curves);
        let kept: Vec<&Curve> = curves.filter(|curve| curve.owner == Owner::Artist).collect();
        let is_kept = self.give_way(&kept, 0.0, &mut stage);
        let room = self.enforce(&holds, &is_kept, &mut stage, warnings);

        let (mut clip, tolerance) = (Clip::default(), options.tolerance as f32);
        clip.rate = Some(options.rate);
        clip.head = self.pivot.map_or(Vec::new(), |pivot| pivot::keys(&stage, pivot, tolerance));
        clip.curves = self.curves(stage, &room, &is_kept, tolerance);
        clip.curves.retain(|ours| kept.iter().all(|curve| curve.name != ours.name));
        clip.curves.extend(kept.into_iter().cloned());
        let place = |curve: &Curve| controls.rig.graph.find(&curve.name).unwrap_or(usize::MAX);
        clip.curves.sort_by_cached_key(place);
        let (words, phones) = (line.timing.words.iter(), line.timing.phones.iter());
        clip.words = words.map(|word| Interval::new(word.start, word.end, &word.text)).collect();
        clip.phones = phones.map(|p| Interval::new(p.start, p.end, p.phone.name())).collect();
        Ok(clip)
    }

    /// Brings each control within its limits and makes the lips meet. See [`Lips::enforce`].
    pub(crate) fn enforce(
        &self,
        holds: &[Hold],
        is_kept: &[bool],
        stage: &mut Stage,
        warnings: &mut Warnings,
    ) -> Vec<f32> {
        for (track, control) in stage.tracks.iter_mut().zip(&self.controls.all) {
            track.iter_mut().for_each(|value| *value = value.clamp(control.low, control.high));
        }
        self.lips.enforce((&self.controls, &self.shapes), holds, is_kept, stage, warnings)
    }

    /// Puts `kept`, from `origin` seconds on, in place of our curves, and says for each control
    /// whether they drive it.
    pub(crate) fn give_way(&self, kept: &[&Curve], origin: f64, stage: &mut Stage) -> Vec<bool> {
        let (grid, mut is_kept) = (stage.grid, vec![false; self.controls.all.len()]);
        for curve in kept {
            let mut sampler = curve.sampler();
            let values: Vec<f32> =
                (0..grid.count).map(|at| sampler(origin + grid.time(at)) as f32).collect();
            for &(control, factor) in self.controls.named(&curve.name).iter() {
                if !std::mem::replace(&mut is_kept[control], true) {
                    stage.track(control).fill(-self.controls.all[control].default as f32);
                }
                stage.add(control, 0, &values, factor);
            }
        }
        is_kept
    }

    /// Keys for each control. Between them they use no more than the lips' `room` at each sample.
    pub(crate) fn curves(
        &self,
        mut stage: Stage,
        room: &[f32],
        is_kept: &[bool],
        tolerance: f32,
    ) -> Vec<Curve> {
        stage
            .tracks
            .iter_mut()
            .filter(|t| t.iter().all(|&value| value == 0.0))
            .for_each(Vec::clear);
        let sway = |control: usize| match self.lips.is_mouth[control] {
            true if !stage.tracks[control].is_empty() => self.lips.sway[control].sqrt(),
            _ => 0.0,
        };
        let total: f32 = (0..is_kept.len()).map(sway).sum();
        let is_ours =
            |&c: &usize| !is_kept[c] && (self.is_listed[c] || !stage.tracks[c].is_empty());
        let curve = |control: usize| {
            let share = 1.0 / (sway(control) * total);
            let limit = |sample: usize| tolerance.min(room[sample] * share);
            let values = &stage.tracks[control];
            keys::curve(&self.controls.all[control], stage.grid, values, (tolerance, limit))
        };
        (0..is_kept.len()).filter(is_ours).map(curve).collect()
    }
}
