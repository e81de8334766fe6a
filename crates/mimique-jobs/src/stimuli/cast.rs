//! A design's heads, expressions and lights, opened and checked, and the trial of each condition.

use std::path::PathBuf;

use glam::{DQuat, DVec3, EulerRot, Vec3};
use mimique_core::{Error, Result};
use mimique_formats::look::dress;
use mimique_mesh::Pose;
use mimique_render::{Camera, Light, Lighting, Shot};
use mimique_rig::{Clip, HeadKey, Rate, Rig};
use mimique_stimuli::Design;
use mimique_stimuli::design::{self, Condition, Level, Still};

use super::gaze::{Eyes, direction};
use super::repertoire::Movement;
use super::size::Gauge;
use crate::Runner;
use crate::open::play_at;
use crate::render::RenderSettings;
use crate::render::playback::{Playback, control_values};

/// The most frames in one condition: ten minutes at 60 a second.
const MOST_FRAMES: usize = 36_000;

/// A rig, ready to perform.
pub(super) struct Head {
    pub path: PathBuf,
    pub rig: Rig,
    pub gauge: Gauge,
    movements: Vec<Movement>,
    eyes: Option<Eyes>,
}

pub(super) struct Cast<'a> {
    pub design: &'a Design,
    pub heads: Vec<Head>,
    /// For each identity, its head's number and the controls that it holds.
    identities: Vec<(usize, Vec<(usize, f64)>)>,
    lights: Vec<Lighting>,
}

/// What is drawn for one condition.
pub(super) struct Trial {
    pub playback: Playback,
    /// The time of each frame.
    pub times: Vec<f64>,
    /// The time at which the face is farthest from rest.
    pub peak: f64,
    pub shot: Shot,
    pub wind: Vec3,
}

fn index_of<T>(levels: &[Level<T>], level: &Level<T>) -> usize {
    levels.iter().position(|own| own.name == level.name).expect("it is one of them")
}

fn lighting(design: &Design, light: &design::Light) -> Result<Lighting> {
    let mut lighting = RenderSettings {
        lights: light.preset.clone(),
        environment: light.environment.as_ref().map(|file| design.locate(file)),
        environment_strength: light.environment_strength,
        ..RenderSettings::default()
    }
    .lighting()?;
    if let Some(lamps) = &light.lamps {
        let lamp = |own: &design::Lamp| {
            let mut lamp = Light::new(own.yaw.to_radians(), own.pitch.to_radians(), own.color);
            lamp.size = own.size.to_radians();
            lamp
        };
        if lamps.len() > Lighting::MOST_LIGHTS {
            let advice =
                format!("use at most {}, and an environment for the rest", Lighting::MOST_LIGHTS);
            return Err(Error::input(format!("the light has {} lamps", lamps.len()), advice));
        }
        lighting.lights = lamps.iter().map(lamp).collect();
    }
    Ok(lighting.turned(light.yaw.to_radians()))
}

impl Runner {
    /// Opens all that `design` names, and finds the mistakes that only its rigs can show.
    pub(super) fn cast<'a>(&mut self, design: &'a Design) -> Result<Cast<'a>> {
        let factors = &design.factors;
        let light =
            |level: &Level<_>| lighting(design, &level.value).map_err(|e| design.blame(level, e));
        let lights = factors.light.iter().map(light).collect::<Result<_>>()?;
        let mut cast = Cast { design, heads: Vec::new(), identities: Vec::new(), lights };
        for level in &factors.identity {
            let path = design.rig_of(&level.value);
            let head =
                cast.heads.iter().position(|head| head.path == path).unwrap_or(cast.heads.len());
            if head == cast.heads.len() {
                cast.heads.push(self.head(design, path)?);
            }
            let mut held = Vec::new();
            for (name, value) in &level.value.controls {
                let values = control_values(&cast.heads[head].rig, name, *value);
                held.extend(values.map_err(|error| design.blame(level, error))?);
            }
            cast.identities.push((head, held));
        }
        // Movements vary fastest, and neither they nor the light bear on the gaze.
        let movements = factors.expression.len() * factors.intensity.len() * factors.speed.len();
        for condition in factors.conditions() {
            self.progress.check()?;
            let is_first = |level: &Level<_>| level.name == factors.light[0].name;
            if (condition.number - 1) % movements == 0 && is_first(condition.light) {
                cast.gaze(&condition)?;
            }
            if condition.number <= movements {
                cast.trial(&condition)?;
            }
        }
        for Head { path, rig, .. } in &mut cast.heads {
            dress(rig, Some(path), &mut self.warnings);
        }
        Ok(cast)
    }

    fn head(&mut self, design: &Design, path: PathBuf) -> Result<Head> {
        let mut rig = self.rig_for_clips(&path)?.rig;
        let movements = self.repertoire(design, &rig)?;
        let typed = design.factors.gaze.iter().flatten().find(|level| level.place.is_some());
        let eyes = match typed.is_some() || design.gaze_from_viewer {
            true => Some(self.about(&path, |_, _| Eyes::find(&rig))?),
            false => None,
        };
        let most = design.factors.intensity.iter().map(|level| level.value).fold(1.0, f64::max);
        if most > 1.0 {
            rig = mimique_express::with_headroom(&rig, most)?;
        }
        let gauge = self.about(&path, |_, _| Gauge::new(&rig, design.size_of))?;
        Ok(Head { path, rig, gauge, movements, eyes })
    }
}

impl Head {
    /// The turn of `condition`, about the head's centre.
    fn turn(&self, condition: &Condition) -> Pose {
        let [yaw, pitch, roll] = condition.head.map(|level| level.value.to_radians());
        let (rotation, center) =
            (DQuat::from_euler(EulerRot::YXZ, yaw, -pitch, -roll), self.gauge.center.as_dvec3());
        Pose { rotation, translation: center - rotation * center }
    }
}

/// The first of the times at which `clip` departs most from rest.
fn peak(clip: &Clip) -> f64 {
    let times = clip.curves.first().into_iter().flat_map(|curve| &curve.keys).map(|key| key.time);
    let size = |time| clip.curves.iter().map(|curve| curve.value_at(time).powi(2)).sum::<f64>();
    let larger =
        |best: (f64, f64), next: (f64, f64)| if next.1 > best.1 + 1e-9 { next } else { best };
    times.map(|time| (time, size(time))).fold((0.0, 0.0), larger).0
}

impl Cast<'_> {
    /// The number of the head that performs `identity`.
    pub fn head_of(&self, identity: &Level<design::Identity>) -> usize {
        self.identities[index_of(&self.design.factors.identity, identity)].0
    }

    /// The controls that aim the eyes, if the design aims them.
    fn gaze(&self, condition: &Condition) -> Result<Vec<(usize, f64)>> {
        let head = &self.heads[self.head_of(condition.identity)];
        let Some(eyes) = &head.eyes else { return Ok(Vec::new()) };
        let wanted = direction(condition.gaze.map(|level| level.value));
        let mut directions = [wanted; 2];
        if self.design.gaze_from_viewer {
            let turn = head.turn(condition);
            let viewer = head.gauge.center + Vec3::Z * head.gauge.distance(condition.size.value);
            directions = eyes.balls.each_ref().map(|ball| {
                let towards = (viewer.as_dvec3() - turn.apply(ball.center.as_dvec3())).normalize();
                turn.rotation.conjugate() * DQuat::from_rotation_arc(DVec3::Z, towards) * wanted
            });
        }
        let turns = condition.head.into_iter().filter(|_| self.design.gaze_from_viewer);
        let largest =
            turns.chain(condition.gaze).max_by(|a, b| a.value.abs().total_cmp(&b.value.abs()));
        let blamed = largest.unwrap_or(condition.gaze[0]);
        eyes.aim(&head.rig, directions).map_err(|error| self.design.blame(blamed, error))
    }

    /// What the face does, and when its frames are.
    fn motion(&self, condition: &Condition, head: &Head) -> Result<(Clip, Vec<f64>)> {
        let Design { timing, factors, .. } = self.design;
        let movement = &head.movements[index_of(&factors.expression, condition.expression)];
        let rate = |fps| Rate::from_fps(fps).unwrap_or(Rate::DEFAULT);
        let fps = self.design.fps();
        let clip = movement.clip(condition.intensity.value, rate(fps / condition.speed.value))?;
        let clip = play_at(clip, rate(fps));
        let frames = match timing.refreshes {
            _ if timing.still.is_some() => 1,
            Some(refreshes) => refreshes.div_ceil(timing.hold) as usize,
            None => rate(fps).frame_count(clip.duration()),
        };
        if frames > MOST_FRAMES {
            let advice = "give [timing] a number of refreshes, or use a shorter clip";
            return Err(Error::input(format!("the expression lasts {frames} frames"), advice));
        }
        Ok((clip, (0..frames).map(|frame| rate(fps).time(frame)).collect()))
    }

    pub fn trial(&self, condition: &Condition) -> Result<Trial> {
        let Design { factors, picture, screen, timing, .. } = self.design;
        let (head, identity) = &self.identities[index_of(&factors.identity, condition.identity)];
        let head = &self.heads[*head];
        let motion = self.motion(condition, head);
        let (mut clip, times) =
            motion.map_err(|error| self.design.blame(condition.expression, error))?;
        let mut peak = peak(&clip).min(times[times.len() - 1]);
        let mut rest = head.rig.graph.defaults();
        let turn = head.turn(condition);
        if let Some(still) = timing.still {
            let time = if let Still::At(time) = still { time } else { self::peak(&clip) };
            let moves =
                clip.curves.iter().flat_map(|curve| &curve.keys).any(|key| key.value != 0.0);
            if moves && time > clip.duration() + 1e-6 {
                let problem =
                    format!("it ends at {:.3} s, before the still at {time} s", clip.duration());
                let error =
                    Error::input(problem, "give [timing] an earlier still, or `true` for the peak");
                return Err(self.design.blame(condition.expression, error));
            }
            rest.iter_mut()
                .zip(&clip.curves)
                .for_each(|(rest, curve)| *rest += curve.value_at(time));
            (clip.head, peak) = (vec![HeadKey::new(0.0, clip.head_at(time))], 0.0);
            clip.curves.clear();
        }
        for (curve, rest) in clip.curves.iter_mut().zip(&rest) {
            curve.keys.iter_mut().for_each(|key| key.value += rest);
        }
        if clip.head.is_empty() {
            clip.head.push(HeadKey::new(0.0, Pose::IDENTITY));
        }
        clip.head.iter_mut().for_each(|key| key.pose = turn * key.pose);
        let held = [identity.clone(), self.gaze(condition)?].concat();

        let mut camera = Camera::default();
        (camera.target, camera.distance) =
            (head.gauge.center, head.gauge.distance(condition.size.value));
        camera.field_of_view = screen.degrees_of(picture.pixels[1].into()).to_radians() as f32;
        let mut shot = Shot::new(picture.pixels[0], picture.pixels[1], camera);
        shot.lighting = self.lights[index_of(&factors.light, condition.light)].clone();
        shot.exposure = condition.light.value.exposure;
        (shot.background, shot.maps, shot.supersampling) = (None, true, picture.supersampling);
        let wind = condition.fur.value.unwrap_or_default().wind.into();
        Ok(Trial { playback: Playback { clip, rest, held }, times, peak, shot, wind })
    }
}
