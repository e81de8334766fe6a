//! Draws conditions, and matches their faces.

use std::collections::BTreeSet;
use std::time::Instant;

use glam::Vec3;
use mimique_core::{Error, Progress, Result, WarningKind, Warnings, suggest};
use mimique_formats::pictures::overlap;
use mimique_render::{Frame, Gpu, Scene, SceneOptions};
use mimique_rig::vocabulary::wildcard_match;
use mimique_stimuli::design::{Condition, Fur, Target};
use mimique_stimuli::{Finisher, FrameRow, Goal, Layers, Measures, Set, ToneCurve};

use super::cast::{Cast, Head, Trial};
use crate::render::playback::lead_up;

/// The most conditions that are drawn to find the usual luminance and contrast.
const PROBES: usize = 16;
/// About the most pixels from which a whole film's curve is found.
const FILM_SAMPLE: usize = 1 << 20;

/// The label of the neck, shoulders and clothes, which are no part of the face.
const BELOW_CHIN: &str = "below_chin";

/// A head's number, and its coat's strands if it has one.
type Outfit = (usize, Option<Option<u32>>);

/// A frame as it was drawn, with the set's labels, and the pixels of its face.
type Drawn = (Frame, Vec<[f32; 4]>);

pub(super) struct Studio<'a> {
    cast: &'a Cast<'a>,
    pub gpu: Gpu,
    /// The one scene that is kept on the adapter.
    scene: Option<(Outfit, Scene)>,
    /// The name of each label in any of the scenes, and whether it counts as the face.
    pub parts: Vec<(String, bool)>,
    /// The seconds that each frame took to pose and draw.
    pub seconds: Vec<f64>,
    /// The conditions in which the head reaches the edge of the picture, or the photodiode's patch.
    cut: BTreeSet<usize>,
}

fn outfit(head: usize, fur: Option<Fur>) -> Outfit {
    (head, fur.map(|fur| fur.strands))
}

impl<'a> Studio<'a> {
    /// Puts each head in each coat on the adapter once, so that what it can't draw is named now.
    pub fn new(cast: &'a Cast, warnings: &mut Warnings) -> Result<Self> {
        let (design, gpu) = (cast.design, Gpu::new()?);
        let (parts, seconds, cut) = Default::default();
        let mut studio = Self { cast, gpu, scene: None, parts, seconds, cut };
        let shot = cast.trial(&design.factors.condition(1))?.shot;
        let mut names = BTreeSet::from([BELOW_CHIN.to_owned()]);
        let in_design = |error: Error| {
            Error::input(error.problem(), error.advice()).at("[picture]").in_file(&design.path)
        };
        studio.gpu.check_size(shot.width, shot.height).map_err(in_design)?;
        // The first condition's scene comes last, and so stays.
        for (index, head) in cast.heads.iter().enumerate().rev() {
            for level in design.factors.fur.iter().rev() {
                let mut own = Warnings::new();
                if level.place.is_some() && level.value.is_some() && head.rig.grooms.is_empty() {
                    own.push(
                        WarningKind::Missing,
                        format!("it has no fur for the level \"{}\"", level.name),
                    );
                }
                let scene = studio.dress(outfit(index, level.value), &mut own);
                let scene = scene.map_err(|error| design.blame(level, error))?;
                scene.check(&shot).map_err(in_design)?;
                names.extend(scene.labels().iter().skip(1).cloned());
                warnings.absorb(own, Some(&head.path));
            }
        }
        let parts = &design.matching.parts;
        let selects = |pattern: &str, name: &str| {
            wildcard_match(&pattern.to_lowercase(), &name.to_lowercase())
        };
        if let Some(part) =
            parts.iter().find(|part| !names.iter().any(|name| selects(&part.name, name)))
        {
            let advice = suggest(&part.name, names.iter().map(String::as_str));
            return Err(design.blame(
                part,
                Error::input(format!("no part is called \"{}\"", part.name), advice),
            ));
        }
        studio.parts.push(("background".into(), false));
        for name in names {
            let is_face = parts.is_empty() && name != BELOW_CHIN
                || parts.iter().any(|part| selects(&part.name, &name));
            studio.parts.push((name, is_face));
        }
        Ok(studio)
    }

    fn dress(&mut self, outfit: Outfit, warnings: &mut Warnings) -> Result<&mut Scene> {
        self.scene.take_if(|own| own.0 != outfit);
        let kept = match self.scene.take() {
            Some(kept) => kept,
            None => {
                let mut options = SceneOptions::default();
                (options.fur, options.strands) = (outfit.1.is_some(), outfit.1.flatten());
                (outfit, Scene::new(&self.gpu, &self.cast.heads[outfit.0].rig, &options, warnings)?)
            }
        };
        Ok(&mut self.scene.insert(kept).1)
    }

    /// A function that draws `trial` at rising times, from `start`. Its fur starts at rest, so
    /// that no condition depends on the one before.
    fn take<'b>(
        &'b mut self,
        (condition, trial): (&Condition, &'b Trial),
        start: f64,
    ) -> Result<impl FnMut(f64) -> Result<Drawn> + use<'a, 'b>> {
        let (cast, playback) = (self.cast, &trial.playback);
        self.dress(
            outfit(cast.head_of(condition.identity), condition.fur.value),
            &mut Warnings::new(),
        )?;
        let Self { scene: Some((_, scene)), parts, seconds, cut, .. } = self else {
            unreachable!("the head was dressed");
        };
        let place =
            |name: &String| parts.iter().rposition(|part| part.0 == *name).unwrap_or(0) as u16;
        let mut labels: Vec<_> = scene.labels().iter().map(place).collect();
        labels[0] = 0;
        let (body, number) = (place(&BELOW_CHIN.into()), condition.number);
        let head = &cast.heads[cast.head_of(condition.identity)];
        let is_face: Vec<_> = parts.iter().map(|part| part.1).collect();
        lead_up(scene, (start, trial.wind), |scene, time| playback.pose(scene, time))?;
        let finisher = Finisher::new(cast.design);
        Ok(move |time| {
            let started = Instant::now();
            playback.pose(scene, time)?;
            let mut frame = scene.render(&trial.shot)?;
            seconds.push(started.elapsed().as_secs_f64());
            frame.labels.iter_mut().for_each(|label| *label = labels[usize::from(*label)]);
            label_body(&mut frame, (head, trial), time, body);
            let of_head = |labels: &[u16]| labels.iter().filter(|&&l| l != 0 && l != body).count();
            let whole = of_head(&frame.labels);
            let face = finisher.face(&frame.pixels, &mut frame.labels, &is_face);
            let rows: Vec<_> = frame.labels.chunks(frame.width as usize).collect();
            let sides = rows.iter().map(|row| of_head(&[row[0], row[row.len() - 1]]));
            let at_edge = sides.sum::<usize>() + of_head(rows[0]) + of_head(rows[rows.len() - 1]);
            if at_edge > 0 || of_head(&frame.labels) < whole {
                cut.insert(number);
            }
            Ok((frame, face))
        })
    }

    /// Warns of the conditions so far that don't show the whole head.
    pub fn warn_of_cuts(&self, warnings: &mut Warnings) {
        if let Some(first) = self.cut.first() {
            let message = format!(
                "in {} conditions, from number {first}, the head reaches the picture's edge or the \
                 photodiode's patch; make the picture larger under [picture]",
                self.cut.len()
            );
            warnings.push_for(&self.cast.design.path, WarningKind::Dropped, message);
        }
    }

    /// The design's targets, with any that it leaves open found from a sample of its conditions.
    pub fn goal(&mut self, progress: &Progress) -> Result<Goal> {
        let (cast, design) = (self.cast, self.cast.design);
        let (targets, count) =
            ([design.matching.luminance, design.matching.contrast], design.factors.count());
        // Steps of the golden ratio don't fall in with the period of any factor.
        let scattered = |at: usize| {
            if count <= PROBES {
                at
            } else {
                ((at as f64 * 0.618_034).fract() * count as f64) as usize
            }
        };
        let wanted = if targets.contains(&Target::Usual) { count.min(PROBES) } else { 0 };
        let probes: BTreeSet<_> = (0..wanted).map(scattered).collect();
        progress.begin("Measuring", probes.len() as u64);
        let mut found = Vec::new();
        for condition in probes.into_iter().map(|index| design.factors.condition(index + 1)) {
            let trial = cast.trial(&condition)?;
            let (_, face) = self.take((&condition, &trial), trial.peak)?(trial.peak)?;
            found.extend(
                Some(Finisher::new(design).measure(&face, ToneCurve::NONE))
                    .filter(|own| own.pixels > 0),
            );
            progress.advance(1)?;
        }
        let resolve = |target, measure: fn(&Measures) -> f64| match target {
            Target::Free => None,
            Target::Value(value) => Some(value),
            Target::Usual => Some(f64::from(
                (found.iter().map(measure).sum::<f64>() / found.len().max(1) as f64) as f32,
            )),
        };
        Ok(Goal {
            luminance: resolve(targets[0], |m| m.luminance),
            contrast: resolve(targets[1], |m| m.contrast),
        })
    }

    /// Draws and stores all of `condition`, and returns its table.
    pub fn draw(
        &mut self,
        set: Set,
        condition: &Condition,
        goal: Goal,
        progress: &Progress,
    ) -> Result<Vec<FrameRow>> {
        let (design, parts) = (set.design, self.parts.len());
        let (trial, finisher) = (&self.cast.trial(condition)?, Finisher::new(design));
        let refuse = |found| {
            unmatched(goal, found).map_err(|e| e.at(title(condition)).in_file(&design.path))
        };
        let mut film_curve = None;
        if design.matching.whole_films && trial.times.len() > 1 && goal != Goal::default() {
            let (mut draw, mut sample, mut step) =
                (self.take((condition, trial), 0.0)?, Vec::new(), None);
            for (index, &time) in trial.times.iter().enumerate() {
                let (_, face) = progress.check().and_then(|()| draw(time))?;
                let step = *step.get_or_insert((face.len() * trial.times.len() / FILM_SAMPLE) | 1);
                sample.extend(face.into_iter().skip(index % step).step_by(step));
            }
            film_curve = Some(finisher.solve(&sample, goal).0);
        }

        set.clear(condition.number)?;
        let (mut draw, mut rows) = (self.take((condition, trial), 0.0)?, Vec::new());
        let mut store = |(index, (frame, face)): (usize, Drawn)| {
            let (curve, found) = match film_curve {
                Some(curve) => (curve, finisher.measure(&face, curve)),
                None => finisher.solve(&face, goal),
            };
            if film_curve.is_none() {
                refuse(found)?;
            }
            let ([width, height], distance) = (outline(&frame), trial.shot.camera.distance);
            rows.push(FrameRow {
                frame: index,
                face_pixels: found.pixels,
                mean_luminance: found.luminance as f32,
                rms_contrast: found.contrast as f32,
                outline_width_deg: design.screen.degrees_of(width.into()) as f32,
                outline_height_deg: design.screen.degrees_of(height.into()) as f32,
                camera_mm: distance * 1e3,
            });
            let pixels = finisher.frame(&frame.pixels, curve, index);
            let depth = frame.depth.into_iter().map(|depth| depth - distance).collect();
            set.write_frame(
                (condition.number, index),
                Layers { pixels, labels: frame.labels, depth },
                parts,
            )
        };
        let next = |index: usize| progress.check().and_then(|()| draw(trial.times[index]));
        overlap(trial.times.len(), next, |batch| batch.into_iter().try_for_each(&mut store))?;
        refuse(Measures::pooled(rows.iter().map(FrameRow::measures)))?;
        set.finish(condition.number, &rows).map(|()| rows)
    }
}

/// Gives the label `body` to all that lies lower on the head than its chin does at `time`.
fn label_body(frame: &mut Frame, (head, trial): (&Head, &Trial), time: f64, body: u16) {
    let chin = head.rig.pose(&trial.playback.controls(time))[head.gauge.chin];
    let lowest = chin.y.min(head.rig.mesh.points[head.gauge.chin].y);
    let (camera, to_head) = (trial.shot.camera, trial.playback.head(time).inverse());
    let (up, eye) = (to_head.rotation.inverse().as_quat() * Vec3::Y, camera.eye());
    let level = lowest - to_head.apply(eye.as_dvec3()).y as f32;
    let step = 2.0 * (camera.field_of_view / 2.0).tan() / frame.height as f32;
    let from_middle = |place: u32, size: u32| (place as f32 + 0.5 - size as f32 / 2.0) * step;
    for (index, (label, depth)) in (0..).zip(frame.labels.iter_mut().zip(&frame.depth)) {
        let [x, y] = [index % frame.width, index / frame.width];
        let ray = Vec3::new(from_middle(x, frame.width), -from_middle(y, frame.height), -1.0);
        if *label != 0 && ray.dot(up) * depth < level {
            *label = body;
        }
    }
}

/// Such as `condition 7 (fur bare, expression yawn)`.
fn title(condition: &Condition) -> String {
    let [_, fur, light, .., expression, _, _] = condition.names();
    format!("condition {} ({expression}, {fur}, {light})", condition.number)
}

/// Fails if `found` is too far from `goal`.
fn unmatched(goal: Goal, found: Measures) -> Result<()> {
    if goal == Goal::default() || found.pixels > 0 && goal.error(found) <= Goal::TOLERANCE {
        return Ok(());
    }
    if found.pixels == 0 {
        let advice = "add to the parts under [match], or turn the head so that they show";
        return Err(Error::input("none of the face is in view", advice));
    }
    let Measures { luminance, contrast, pixels } = found;
    Err(Error::input(
        format!(
            "the nearest that its {pixels} pixels come is a luminance of {luminance:.3} and a contrast of {contrast:.3}"
        ),
        "under [match], ask for less contrast, or a luminance farther from black and white",
    ))
}

/// The pixels across and down of the box round all that is at least half opaque.
fn outline(frame: &Frame) -> [u32; 2] {
    let (mut low, mut high) = ([u32::MAX; 2], [0; 2]);
    for (y, row) in (0..).zip(frame.pixels.chunks(frame.width as usize)) {
        let covers = |pixel: &[f32; 4]| pixel[3] >= 0.5;
        if let Some((first, last)) = row.iter().position(covers).zip(row.iter().rposition(covers)) {
            (low, high) =
                ([low[0].min(first as u32), low[1].min(y)], [high[0].max(last as u32 + 1), y + 1]);
        }
    }
    [0, 1].map(|axis| high[axis].saturating_sub(low[axis]))
}
