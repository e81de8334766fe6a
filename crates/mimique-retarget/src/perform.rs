//! From a clip or a take of one head to a clip of another.

use glam::{DVec3, Vec3};
use mimique_core::{Error, Progress, Result, Warnings};
use mimique_fit::{FitOptions, Fitter, GazeSource, HeadMotion, Initial};
use mimique_mesh::{Bounds, Pose};
use mimique_rig::{
    BakedTake, BindOptions, Binding, Clip, Curve, Frame, HeadKey, Rate, Rig, Take, TakeInfo,
    vocabulary,
};

use crate::carried::{Carried, Reader, Resting};
use crate::{Head, Steady};

/// An eyeball that moves by less than this share of its radius is still.
const STILL_EYE: f32 = 0.02;

/// `clip`, which is in the controls of `from`, as a clip of `to` with a key on each frame at `rate`.
pub fn retarget_clip(
    clip: &Clip,
    rate: Rate,
    (from, to): (&Head, &Head),
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Clip> {
    let mut still = clip.clone();
    still.head.clear();
    let binding = Binding::new(from.rig, &still, &BindOptions::default())?;
    let baked = BakedTake::new(from.rig, &still, &binding, rate)?;
    let resting = [from, to].map(|head| Resting::new(head, warnings));
    let actors = from.rig.muscles.as_ref().zip(to.rig.muscles.as_ref());
    let curves = if actors.is_some_and(|(a, b)| a.actor == b.actor) {
        shared_strains(clip, &binding, baked.info(), [from.rig, to.rig])?
    } else {
        let read = |index: usize| {
            let mut frame = Frame::default();
            baked.read(index, &mut frame).map(|()| frame.points)
        };
        let mut options = FitOptions::default();
        options.smoothing = 0.0;
        if !turns_eyes(&resting[0], baked.info(), &read)? {
            gaze_by_name(clip, to.rig, &mut options);
        }
        fitted(&resting, (&read, baked.info()), options, progress, warnings)?.curves
    };
    let mut result = clip.clone();
    (result.curves, result.rate) = (curves, Some(rate));
    result.head.iter_mut().for_each(|key| key.pose = moved_like(key.pose, &resting));
    Ok(result)
}

/// A clip of `to` that does what `take` does. `from` is the performer at rest, in the take's mesh.
pub fn retarget_take(
    take: &dyn Take,
    (from, to): (&Head, &Head),
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Clip> {
    let resting = [from, to].map(|head| Resting::new(head, warnings));
    let survey = from.survey(warnings)?;
    let is_above_mouth = |vertex: usize| {
        survey.skin[vertex] && survey.frame.to_head(resting[0].points[vertex]).y > -0.25
    };
    let steady = Steady::new(take, &resting[0].points, is_above_mouth)?;
    let read = |index: usize| {
        let mut frame = Frame::default();
        steady.read(index, &mut frame).map(|_| frame.points)
    };
    let mut clip =
        fitted(&resting, (&read, take.info()), FitOptions::default(), progress, warnings)?;
    let mut frame = Frame::default();
    for index in 0..take.info().frame_count {
        let pose = moved_like(steady.read(index, &mut frame)?, &resting);
        clip.head.push(HeadKey::new(take.info().time(index), pose));
        progress.check()?;
    }
    Ok(clip)
}

fn fitted(
    [from, to]: &[Resting; 2],
    performance: (&Reader, &TakeInfo),
    mut options: FitOptions,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Clip> {
    if to.head.rig.graph.controls().len() == 0 {
        let advice = "give it some with `mimique transfer` or `mimique muscle build --actor`";
        return Err(to.head.blame(Error::input("it has no controls to animate", advice)));
    }
    let carried = Carried::new((from, to), performance, progress, warnings)?;
    options.head = HeadMotion::Fixed;
    Ok(Fitter::new(to.head.rig, &options, warnings)?.fit(&carried, progress, warnings)?.clip)
}

/// The curves of `to` when it has the strains, jaw and gaze that `clip` gives `from`.
fn shared_strains(
    clip: &Clip,
    binding: &Binding,
    info: &TakeInfo,
    [from, to]: [&Rig; 2],
) -> Result<Vec<Curve>> {
    let (layer, mut controls) = (from.strain_layer()?, Vec::new());
    let fold = |index: usize| {
        binding.sample(clip, info.time(index), &mut controls);
        layer.fold(&from.graph, &mut controls);
        controls.clone()
    };
    let frames: Vec<_> = (0..info.frame_count).map(fold).collect();
    let mut folded = Clip::default();
    for (control, node) in from.graph.controls().enumerate() {
        let samples = frames.iter().enumerate().map(|(at, frame)| (info.time(at), frame[control]));
        if !layer.drivers.contains(&control) {
            folded.curves.push(Curve::from_samples(&node.name, samples));
        }
    }
    Ok(Binding::new(to, &folded, &BindOptions::default())?.convert(&folded).curves)
}

/// Whether an eyeball moves in any of some frames.
fn turns_eyes(head: &Resting, info: &TakeInfo, read: &Reader) -> Result<bool> {
    let eyes: Vec<_> = head.anatomy.left_eye.iter().chain(&head.anatomy.right_eye).collect();
    for index in (0..info.frame_count).step_by(info.frame_count.div_ceil(200).max(1)) {
        let points = read(index)?;
        let shift = |&vertex: &u32| points[vertex as usize].distance(head.points[vertex as usize]);
        if eyes.iter().any(|eye| eye.vertices.iter().any(|v| shift(v) > STILL_EYE * eye.radius)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A surface whose eyeballs are still says nothing of gaze, so the gaze curves go by name.
fn gaze_by_name(clip: &Clip, to: &Rig, options: &mut FitOptions) {
    let mut gaze = Clip::default();
    gaze.curves.extend(clip.curves.iter().filter(|c| vocabulary::is_gaze(&c.name)).cloned());
    let Ok(binding) = Binding::new(to, &gaze, &BindOptions::default()) else { return };
    if (0..to.graph.controls().len()).any(|control| binding.drives(control)) {
        let names = to.graph.controls().map(|node| node.name.clone());
        options.exclude = names.filter(|name| vocabulary::is_gaze(name)).collect();
        options.gaze.source = GazeSource::Fit;
        options.initial = Initial::Clip(Box::new(binding.convert(&gaze)));
    }
}

/// The pose that turns the second head as `pose` turns the first, and moves it in proportion.
fn moved_like(pose: Pose, heads: &[Resting; 2]) -> Pose {
    let [(from, from_size), (to, to_size)] = heads.each_ref().map(face_of);
    let shift = (pose.apply(from) - from) * to_size / from_size;
    Pose { rotation: pose.rotation, translation: to + shift - pose.rotation * to }
}

/// The middle and the size of the box round a head's lips and lids.
fn face_of(head: &Resting) -> (DVec3, f64) {
    let closures = head.anatomy.closures.iter().filter_map(|closure| closure.bounds(&head.points));
    let corners: Vec<Vec3> = closures.flat_map(|bounds| [bounds.min, bounds.max]).collect();
    let face = if corners.len() == 6 { Bounds::of(corners) } else { None };
    match face {
        Some(face) => (face.center().as_dvec3(), face.size().truncate().length().into()),
        None => {
            let center = head.head.rig.head_bounds().map_or(Vec3::ZERO, |head| head.center());
            (center.as_dvec3(), 0.5 * f64::from(head.head.rig.head_size()))
        }
    }
}
