//! Builds an actor's model, from a blendshape rig, from takes, or from both.

use glam::Vec3;
use mimique_core::{Error, Progress, Result, WarningKind, Warnings};
use mimique_retarget::{Head, Steady};
use mimique_rig::{Clip, Curve, Frame, Muscles, Take, TakeKind};
use mimique_sparse::Dense;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;

use crate::arcs::{self, Arcs};
use crate::examples::{self, Example, Origin, Shown};
use crate::expressions::expressions;
use crate::face::Face;
use crate::flesh::Flesh;
use crate::jaw::{self, Envelope, Gauge};
use crate::source::Source;
use crate::training::Training;
use crate::{Atlas, BuildOptions, Built, assemble, autoencoder, eyes};

const FEWEST_FRAMES: usize = 20;
/// The strains must vary in this many independent ways, each by at least that.
const FEWEST_WAYS: usize = 4;
const LEAST_VARIATION: f64 = 0.02;
/// Beside takes, the rig's own poses have this share of the weight. They fill in what takes lack.
const RIG_SHARE: f64 = 0.15;
/// The frames on which the jaw's skin weights are judged.
const SAMPLES: usize = 120;
/// In one pose of this many, the eyes turn on their own.
const GLANCES: usize = 7;

/// Takes of a face's mesh, with the head's motion taken out.
struct Recordings<'a> {
    takes: Vec<Steady<'a>>,
    lengths: Vec<usize>,
}

impl<'a> Recordings<'a> {
    fn new(face: &Face, takes: &[&'a dyn Take]) -> Result<Self> {
        let is_skull = |vertex: usize| {
            face.survey.skin[vertex] && face.local(face.rest[vertex]).y > face.nose_base.y
        };
        let steady = |&take: &&'a dyn Take| Steady::new(take, &face.rest, is_skull);
        let lengths = takes.iter().map(|take| take.info().frame_count).collect();
        Ok(Self { takes: takes.iter().map(steady).collect::<Result<_>>()?, lengths })
    }

    fn read(&self, take: usize, index: usize) -> Result<Vec<Vec3>> {
        let mut frame = Frame::default();
        self.takes[take].read(index, &mut frame).map(|_| frame.points)
    }

    /// Frames from all over them.
    fn samples(&self) -> Result<Vec<Vec<Vec3>>> {
        let planned = examples::plan(Vec::new(), &self.lengths, SAMPLES, 0.0).into_iter();
        let read = |example: Example| match example.origin {
            Origin::Recorded { take, frame } => Some(self.read(take, frame)),
            Origin::Posed { .. } => None,
        };
        planned.filter_map(read).collect()
    }
}

fn check_take(head: &Head, take: &dyn Take) -> Result<()> {
    mimique_fit::refuse_clouds(take.info())?;
    if take.info().kind != TakeKind::Mesh {
        let advice = "give a moving mesh with the rig's vertices; `mimique fit` solves markers";
        return Err(take.info().blame(Error::input("it holds markers, not a mesh", advice)));
    }
    mimique_fit::check_mesh_take(head.rig, take)
}

/// A muscle rig of `head`, which learns from its own shapes and from `takes` of its mesh.
pub fn build(
    head: &Head,
    takes: &[&dyn Take],
    options: &BuildOptions,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Built> {
    let (rig, atlas) = (head.rig, options.atlas.clone().unwrap_or_default());
    options.check(rig)?;
    assemble::check_names(rig, atlas.curves.iter().map(|curve| &*curve.name))?;
    takes.iter().try_for_each(|&take| check_take(head, take))?;
    let frames: usize = takes.iter().map(|take| take.info().frame_count).sum();
    if let Some(take) = takes.first().filter(|_| frames < FEWEST_FRAMES) {
        let problem = format!("the takes have only {frames} poses");
        let advice = format!(
            "supply at least {FEWEST_FRAMES} different expressions, and better some minutes of expressions and speech"
        );
        return Err(take.info().blame(Error::input(problem, advice)));
    }
    let face = Face::new(head, rig.pose(&rig.graph.defaults()), warnings)?;
    let source = Source::new(&face, &[&atlas.keep[..], &options.keep].concat(), |_| false);
    source.warn_of_unmatched(&options.keep, warnings);
    if source.controls.is_empty() && takes.is_empty() {
        let advice =
            "supply takes of its mesh, an actor with --actor, or shapes with `mimique transfer`";
        return Err(Error::input(
            "it has no controls that move its face, so there are no poses to learn from",
            advice,
        ));
    }
    let flesh = Flesh::new(&face, &atlas, options)?;
    warn_of_absent(&atlas, &flesh, warnings);
    let recordings = Recordings::new(&face, takes)?;
    let blame =
        |error| takes.first().into_iter().fold(error, |error, take| take.info().blame(error));
    let mut samples = recordings.samples()?;
    samples.extend(
        takes.is_empty().then(|| arcs::widest(&face, &source)).flatten().map(|open| open.0),
    );
    let gauge = Gauge::new(&face, &samples);
    let skin = jaw::skin_weights(&face, &gauge, &std::mem::take(&mut samples)).map_err(blame)?;
    let skin = options.jaw_mask.as_ref().map_or(&skin[..], |mask| mask.weights());
    let arcs = Arcs::new(&face, &source, (&gauge, skin), options.eye_mask.as_ref());

    let mut random = Pcg64::seed_from_u64(options.seed);
    let posed = expressions(&source, options.poses, &mut random)?;
    let first_mix = posed.iter().filter(|expression| expression.is_plain).count();
    let mut examples = examples::plan(posed, &recordings.lengths, options.frames, RIG_SHARE);
    for example in examples.iter_mut().skip(first_mix).step_by(GLANCES) {
        if let Origin::Posed { glance, .. } = &mut example.origin {
            *glance = Some([0; 4].map(|_| random.random_range(-0.5..0.5)));
        }
    }
    let show = |index: usize| match &examples[index].origin {
        Origin::Posed { controls, glance } => Ok(arcs.pose(controls, |gaze| {
            std::array::from_fn(|i| gaze[i] + glance.unwrap_or_default()[i])
        })),
        &Origin::Recorded { take, frame } => recordings.read(take, frame).map(|points| Shown {
            jaw: gauge.measure(&points),
            gaze: eyes::measure(&face.eyes, &face.rest, &points),
            points,
        }),
    };
    let (face, source, atlas, flesh) = (&face, &source, &atlas, &flesh);
    let training =
        Training { face, source, atlas, flesh, examples: &examples, show: &show, skin, progress };

    let weights =
        examples.iter().map(|example| if example.is_left_out { 0.0 } else { example.weight });
    let poses: Vec<_> = training.jaw_poses()?.into_iter().zip(weights).collect();
    let envelope = Envelope::round(face, &poses);
    let fitted: Vec<_> =
        poses.iter().map(|&(pose, weight)| (envelope.controls(pose), pose, weight)).collect();
    let (mut rig, vectors) =
        training.model(jaw::joint(face, &fitted), "Solving the flesh", |index, shown| {
            [&flesh.strains(&shown.points, shown.jaw)[..], &fitted[index].0, &shown.gaze].concat()
        })?;
    check_variety(&examples, &vectors, atlas.curves.len()).map_err(blame)?;

    if let Some(muscles) = &mut rig.muscles {
        (muscles.poses, muscles.seed) = (training.known_poses(&vectors), options.seed);
        let mut sum = crc32fast::Hasher::new();
        vectors.iter().flatten().for_each(|value| sum.update(&value.to_le_bytes()));
        muscles.actor = format!("{:08x}", sum.finalize());
    }
    autoencoder::install(&mut rig, progress)?;
    training.conclude(rig, &vectors, flesh.tetrahedra(), warnings)
}

pub(crate) fn warn_of_absent(atlas: &Atlas, flesh: &Flesh, warnings: &mut Warnings) {
    let pairs = atlas.curves.iter().zip(flesh.lines());
    let absent: Vec<_> = pairs.filter(|pair| pair.1.is_empty()).map(|pair| &*pair.0.name).collect();
    if !absent.is_empty() {
        let message =
            format!("the mesh ends short of these curves, which do nothing: {}", absent.join(", "));
        warnings.push(WarningKind::Missing, message);
    }
}

/// Fails if the takes, or without any the rig's poses, are too much alike.
fn check_variety(examples: &[Example], vectors: &[Vec<f64>], curves: usize) -> Result<()> {
    let has_takes = examples.iter().any(Example::is_recorded);
    let judged = examples.iter().zip(vectors).filter(|pair| pair.0.is_recorded() == has_takes);
    let strains = Dense::from_rows(&judged.map(|pair| &pair.1[..curves]).collect::<Vec<_>>());
    let weights = vec![1.0; strains.rows()];
    let variances = strains.centered(&weights).0.moments(&weights).eigen().0;
    let least = LEAST_VARIATION.powi(2).max(1e-3 * variances[0]);
    match variances.iter().filter(|&&variance| variance > least).count() {
        FEWEST_WAYS.. => Ok(()),
        ways => Err(Error::input(
            format!(
                "the poses are too much alike: they vary in {ways} ways, and {FEWEST_WAYS} are the fewest to learn from"
            ),
            "supply poses in which the brows, lids, cheeks, lips and jaw each move on their own",
        )),
    }
}

/// The strain of each curve in each frame of `take`, from the flesh of `head`.
///
/// With the options of a build, these are the strains that it learns from. A muscle rig gets
/// its jaw and gaze too, so the clip plays on it.
pub fn measure(
    head: &Head,
    take: &dyn Take,
    options: &BuildOptions,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Clip> {
    let (rig, info) = (head.rig, take.info());
    options.check(rig)?;
    check_take(head, take)?;
    let own = rig.muscles.as_ref().map(|muscles| Atlas::parse(&muscles.atlas)).transpose()?;
    let atlas = options.atlas.clone().or(own).unwrap_or_default();
    let face = Face::new(head, rig.pose(&rig.graph.defaults()), warnings)?;
    let flesh = Flesh::new(&face, &atlas, options)?;
    warn_of_absent(&atlas, &flesh, warnings);
    let recordings = Recordings::new(&face, &[take])?;
    let gauge = Gauge::new(&face, &recordings.samples()?);
    let joint = rig
        .skeleton
        .joints
        .iter()
        .find(|joint| joint.name == jaw::JOINT && joint.drives.len() == 4);
    progress.begin("Solving the flesh", info.frame_count as u64);
    let solve = |frame: usize| {
        let points = recordings.read(0, frame)?;
        let pose = gauge.measure(&points);
        let mut vector = flesh.strains(&points, pose);
        if let Some(joint) = joint {
            vector.extend(jaw::controls_for(&face, joint, pose));
            vector.extend(eyes::measure(&face.eyes, &face.rest, &points));
        }
        progress.advance(1).map(|()| vector)
    };
    let frames: Vec<_> = (0..info.frame_count).into_par_iter().map(solve).collect::<Result<_>>()?;
    let mut clip = Clip::default();
    let joints = Muscles::JAW.into_iter().chain(Muscles::GAZE).filter(|_| joint.is_some());
    for (index, name) in atlas.curves.iter().map(|curve| &*curve.name).chain(joints).enumerate() {
        let rounded = frames.iter().map(|strains| (strains[index] * 1e6).round() / 1e6 + 0.0);
        let samples = rounded.enumerate().map(|(frame, strain)| (info.time(frame), strain));
        clip.curves.push(Curve::from_samples(name, samples));
    }
    clip.rate = Some(info.rate.unwrap_or(mimique_rig::Rate::DEFAULT));
    Ok(clip)
}
