//! Retargeting and muscle rigs, in memory.

use std::path::Path;

use mimique_core::Result;
use mimique_formats::landmarks::LandmarkFile;
#[cfg(feature = "muscle")]
use mimique_muscle::{BuildOptions, build, build_character, measure};
use mimique_retarget::Head;
use mimique_rig::{Clip, Rate, Rig, Take};

use super::held::{CLIP_NAME, Held};
use crate::Runner;
use crate::landmarks::named;

fn name_of(take: &dyn Take) -> &Path {
    take.info().source.as_deref().unwrap_or(Path::new("the take"))
}

/// The head that `landmarks` call the source, and the one that they call the target.
fn heads<'a>(
    source: (&Path, &'a Rig),
    target: (&Path, &'a Rig),
    landmarks: &LandmarkFile,
) -> Result<(Head<'a>, Head<'a>)> {
    Ok((
        Head::in_file(source.1, named(landmarks.source.clone())?, source.0),
        Head::in_file(target.1, named(landmarks.target.clone())?, target.0),
    ))
}

/// A clip of `to` that does what `clip` does on `from`, as `mimique retarget` makes it.
pub fn retarget_clip(
    runner: &mut Runner,
    clip: &Clip,
    (from, to): (&Held, &Held),
    landmarks: &LandmarkFile,
) -> Result<Clip> {
    let from = from.following(clip)?;
    let clip = from.bind(runner, clip)?.convert(clip);
    let rate = runner.settings.rate.or(clip.rate).unwrap_or(Rate::DEFAULT);
    let (from, to) = heads(from.named(), to.named(), landmarks)?;
    runner.about(CLIP_NAME.as_ref(), |progress, warnings| {
        mimique_retarget::retarget_clip(&clip, rate, (&from, &to), progress, warnings)
    })
}

/// The same for a mesh take, whose performer is at rest in `from` or in `neutral_frame`.
pub fn retarget_take(
    runner: &mut Runner,
    (take, neutral_frame): (&dyn Take, Option<usize>),
    (from, to): (Option<&Held>, &Held),
    landmarks: &LandmarkFile,
) -> Result<Clip> {
    let (name, mesh) = (name_of(take), from.map(|from| Rig::clone(&from.rig)));
    let performer = runner.performer_at_rest((name, take), mesh, neutral_frame)?;
    let source = (from.map_or(name, |from| &from.name), &performer);
    let (from, to) = heads(source, to.named(), landmarks)?;
    runner.about(name, |progress, warnings| {
        mimique_retarget::retarget_take(take, (&from, &to), progress, warnings)
    })
}

/// A muscle rig from `rig` and `takes`, or a character of `actor`, as `mimique muscle build` makes.
#[cfg(feature = "muscle")]
pub fn build_muscles(
    runner: &mut Runner,
    (rig, takes): (&Held, &[&dyn Take]),
    actor: Option<&Held>,
    (options, landmarks): (&BuildOptions, &LandmarkFile),
) -> Result<Held> {
    options.validate()?;
    if actor.is_some() && !takes.is_empty() {
        let advice = "drop the takes, or the actor";
        return Err(mimique_core::Error::usage("a character learns from its actor", advice));
    }
    let own = if rig.rig.muscles.is_some() { &rig.rig } else { &rig.played };
    let source = actor.unwrap_or(rig);
    let (model, head) = heads((&source.name, &source.rig), (&rig.name, own), landmarks)?;
    let built = runner.about(&rig.name, |progress, warnings| match actor {
        Some(_) => build_character(&head, &model, options, progress, warnings),
        None => build(&head, takes, options, progress, warnings),
    })?;
    Held::new(runner, built.rig)
}

/// The strains that the flesh of `rig` has in each frame of `take`.
#[cfg(feature = "muscle")]
pub fn measure_strains(
    runner: &mut Runner,
    (rig, take): (&Held, &dyn Take),
    (options, landmarks): (&BuildOptions, &LandmarkFile),
) -> Result<Clip> {
    options.validate()?;
    let head = Head::in_file(&rig.rig, named(landmarks.target.clone())?, &rig.name);
    runner.about(&rig.name, |progress, warnings| measure(&head, take, options, progress, warnings))
}
