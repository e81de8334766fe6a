//! Builds a character: another head that follows an actor's strains.
//!
//! No flesh is solved. The actor's model says which strains each pose has, and the character's
//! mesh in that pose comes from its own shapes, or else from the actor's by transfer.

use glam::Vec3;
use mimique_core::{Error, Progress, Result, Warnings};
use mimique_retarget::{Carried, Head, Resting, carry};
use mimique_rig::vocabulary::arkit_name;
use mimique_rig::{
    Frame, Muscles, Names, PoseKind, Rig, Shape, StrainLayer, Take, TakeInfo, TakeKind,
};
use rand::SeedableRng;
use rand_pcg::Pcg64;
use rayon::prelude::*;

use crate::arcs::{self, Arcs};
use crate::build::warn_of_absent;
use crate::examples::{self, Origin, Shown};
use crate::expressions::expressions;
use crate::face::Face;
use crate::flesh::Flesh;
use crate::jaw::{self, Gauge};
use crate::source::{Source, full};
use crate::terms::jaw_of;
use crate::training::Training;
use crate::{Atlas, BuildOptions, Built, assemble, autoencoder};

/// Beside the actor's recorded poses, the share of the weight that the named controls have on a
/// bare head, and on one whose own shapes give it a style.
const NAMED_SHARE: [f64; 2] = [0.3, 0.9];

/// An actor's model.
struct Actor<'a> {
    rig: &'a Rig,
    muscles: &'a Muscles,
    layer: StrainLayer,
    names: Names<'a>,
}

impl Actor<'_> {
    /// Its controls when it has the strains, jaw and gaze of `vector`.
    fn controls(&self, vector: &[f32]) -> Vec<f64> {
        let mut controls = self.rig.graph.defaults();
        self.layer.controls.iter().zip(vector).for_each(|(&c, &value)| controls[c] = value.into());
        controls
    }

    /// Its named controls that do what the character's control `name` does.
    fn counterparts(&self, name: &str) -> Vec<(usize, f64)> {
        let mut found = self.names.drives(name, false);
        found.retain(|(control, _)| self.layer.drivers.contains(control));
        found
    }

    /// A rig of plain shapes, one for each control that isn't a strain, the jaw or the gaze.
    fn template(&self) -> Result<Rig> {
        let (rig, defaults) = (self.rig, self.rig.graph.defaults());
        let names: Vec<_> = rig.graph.controls().map(|node| &*node.name).collect();
        let means = |control: usize, arkit: &str| {
            arkit_name(names[control]).is_some_and(|own| own.0 == arkit)
        };
        let shape = |control: usize| {
            // Shutting the lips is on model only while the jaw is open.
            let mut controls = defaults.clone();
            let jaws =
                (0..names.len()).filter(|&c| means(control, "mouthClose") && means(c, "jawOpen"));
            jaws.for_each(|jaw| controls[jaw] = full(rig, jaw));
            let before = rig.pose(&controls);
            controls[control] = full(rig, control);
            let offsets =
                rig.pose(&controls).into_iter().zip(before).map(|(a, b): (Vec3, Vec3)| a - b);
            Shape::from_offsets(names[control], offsets)
        };
        let is_named = |c: &usize| !self.layer.controls.contains(c) && *c != self.layer.off_model;
        let named: Vec<_> = (0..names.len()).filter(is_named).collect();
        let mut template = Rig::new(rig.mesh.clone(), named.into_par_iter().map(shape).collect())?;
        template.anatomy = rig.anatomy.clone();
        Ok(template)
    }
}

/// A muscle rig of `head` that shares the strains and the autoencoder of `actor`.
pub fn build_character(
    head: &Head,
    actor: &Head,
    options: &BuildOptions,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Built> {
    options.check(head.rig)?;
    if options.atlas.is_some() {
        return Err(Error::usage("a character has its actor's atlas", "drop --atlas"));
    }
    let (layer, muscles) = actor.rig.muscle_parts().map_err(|error| actor.blame(error))?;
    let atlas = Atlas::parse(&muscles.atlas).map_err(|error| actor.blame(error.at("its atlas")))?;
    assemble::check_names(head.rig, atlas.curves.iter().map(|curve| &*curve.name))?;
    let model = Actor { rig: actor.rig, muscles, layer, names: Names::new(actor.rig)? };
    head.survey(warnings)?;

    // A head with shapes of its own keeps them, and is given only what it lacks.
    let (template, own) = (model.template()?, Names::new(head.rig)?);
    let lacks = |node: &mimique_rig::Node| own.drives(&node.name, false).is_empty();
    let rigged = match template.graph.controls().any(lacks) {
        true => carry((&template, actor), (head.rig, head), progress, warnings)?,
        false => head.rig.clone(),
    };
    let has_style = template.graph.controls().any(|node| !lacks(node));
    let head = &head.with_rig(&rigged);
    let face = Face::new(head, rigged.pose(&rigged.graph.defaults()), warnings)?;
    let patterns = [&atlas.keep[..], &options.keep].concat();
    let source = Source::new(&face, &patterns, |name| model.counterparts(name).is_empty());
    source.warn_of_unmatched(&options.keep, warnings);
    let flesh = Flesh::new(&face, &atlas, options)?;
    warn_of_absent(&atlas, &flesh, warnings);

    let is_recorded = |kind| matches!(kind, PoseKind::Recorded | PoseKind::Added);
    let recorded = model.muscles.poses.iter().filter(|pose| is_recorded(pose.kind));
    let recorded: Vec<_> = recorded.map(|pose| model.controls(&pose.values)).collect();
    let read = |index: usize| Ok(actor.rig.pose(&recorded[index]));
    let resting = [actor, head].map(|head| Resting::new(head, warnings));
    let info = TakeInfo::new(TakeKind::Mesh, recorded.len(), actor.rig.mesh.points.len());
    let carried = Carried::new((&resting[0], &resting[1]), (&read, &info), progress, warnings)?;
    let carried = |index: usize| {
        let mut frame = Frame::default();
        carried.read(index, &mut frame).map(|()| frame.points)
    };

    let samples = match arcs::widest(&face, &source) {
        Some((open, _)) => vec![open],
        None => (0..recorded.len())
            .step_by(1 + recorded.len() / 100)
            .map(carried)
            .collect::<Result<_>>()?,
    };
    let gauge = Gauge::new(&face, &samples);
    let skin = jaw::skin_weights(&face, &gauge, &samples)?;
    let skin = options.jaw_mask.as_ref().map_or(&skin[..], |mask| mask.weights());
    let arcs = Arcs::new(&face, &source, (&gauge, skin), options.eye_mask.as_ref());
    let posed = expressions(&source, options.poses, &mut Pcg64::seed_from_u64(options.seed))?;
    let examples = examples::plan(
        posed,
        &[recorded.len()],
        options.frames,
        NAMED_SHARE[usize::from(has_style)],
    );

    let names = rigged.graph.controls().map(|node| model.counterparts(&node.name));
    let (counterparts, defaults): (Vec<_>, _) = (names.collect(), rigged.graph.defaults());
    let of_actor = |origin: &Origin| match origin {
        Origin::Recorded { frame, .. } => recorded[*frame].clone(),
        Origin::Posed { controls, .. } => {
            let mut values = actor.rig.graph.defaults();
            for ((value, default), drives) in controls.iter().zip(&defaults).zip(&counterparts) {
                drives
                    .iter()
                    .for_each(|&(control, share)| values[control] += share * (value - default));
            }
            values
        }
    };
    let vector = |example: &examples::Example| {
        model.layer.vector(&actor.rig.graph, &of_actor(&example.origin))
    };
    let vectors: Vec<_> = examples.par_iter().map(vector).collect();
    let seams = resting[0].seams();
    let show = |index: usize| {
        let gaze = std::array::from_fn(|i| vectors[index][vectors[index].len() - 4 + i]);
        match &examples[index].origin {
            origin @ Origin::Posed { controls, .. } => {
                let mut shown = arcs.pose(controls, |_| gaze);
                arcs.seams.shut_like(&mut shown.points, &seams, &actor.rig.pose(&of_actor(origin)));
                Ok(shown)
            }
            Origin::Recorded { frame, .. } => {
                carried(*frame).map(|points| Shown { jaw: gauge.measure(&points), gaze, points })
            }
        }
    };
    let (face, source, atlas, flesh) = (&face, &source, &atlas, &flesh);
    let training =
        Training { face, source, atlas, flesh, examples: &examples, show: &show, skin, progress };
    let poses = training.jaw_poses()?.into_iter().zip(&examples).zip(&vectors);
    let fitted: Vec<_> =
        poses.map(|((pose, example), vector)| (jaw_of(vector), pose, example.weight)).collect();
    let (mut rig, _) =
        training.model(jaw::joint(face, &fitted), "Posing the character", |index, _| {
            vectors[index].clone()
        })?;
    autoencoder::share(&mut rig, actor.rig).map_err(|error| actor.blame(error))?;
    training.conclude(rig, &vectors, 0, warnings)
}
