//! What a result is compared with, and how far it lies from it.

use std::path::Path;

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind};
use mimique_formats::folder;
use mimique_formats::look::dress;
use mimique_mesh::{Mesh, Pose, SurfaceIndex};
use mimique_render::Scene;
use mimique_rig::{Clip, Frame, Neck, Rate, Relaxers, Rig, Take, TakeInfo, TakeKind};
use rayon::prelude::*;

use super::playback::{Playback, SETTLING};
use crate::Runner;
use crate::content::Content;

/// A rig that is ready to give its vertices at any time.
pub(super) struct Performer<'a> {
    pub rig: &'a Rig,
    pub playback: &'a Playback,
    relaxers: Relaxers,
    neck: Option<Neck>,
}

impl<'a> Performer<'a> {
    pub fn new(rig: &'a Rig, playback: &'a Playback) -> Self {
        Self { rig, playback, relaxers: Relaxers::new(rig), neck: rig.neck() }
    }

    fn points(&self, time: f64) -> Vec<Vec3> {
        self.points_with(time, self.playback.head(time))
    }

    /// Its vertices at `time`, with another pose of the `head`.
    pub fn points_with(&self, time: f64, head: Pose) -> Vec<Vec3> {
        let (mut points, head) = (Vec::new(), (self.neck, head));
        self.rig.pose_moved(&self.relaxers, &self.playback.controls(time), head, &mut points);
        points
    }
}

/// A reference as it is read.
pub(super) struct Reference {
    /// What is drawn. A take in the result's own topology borrows its materials and fur.
    pub rig: Rig,
    /// What the rig does, unless a take says where its vertices are.
    pub playback: Playback,
    /// The take, and its rate if its frames have no times.
    pub take: Option<(Box<dyn Take>, Rate)>,
}

impl Runner {
    /// Reads a take or a mesh, or a rig on which `clip` plays as it does on `result`.
    pub(super) fn reference(
        &mut self,
        path: &Path,
        result: &Rig,
        clip: Option<(&Clip, &Path)>,
    ) -> Result<Reference> {
        let is_one_mesh = path.is_file() && folder::is_rig(path);
        let as_take = matches!(Content::of(path)?, Content::Take(_));
        if !as_take {
            // The setup file and the rig's units are the result's alone.
            let own = self.settings.clone();
            (self.settings.setup, self.settings.rig_units, self.settings.rig_axes) =
                (None, None, None);
            let rig = self.open_rig(path);
            self.settings = own;
            let mut rig = rig?;
            dress(&mut rig, Some(path), &mut self.warnings);
            let has_controls = !is_one_mesh && rig.graph.controls().len() > 0;
            let played = match clip.filter(|_| has_controls) {
                Some((clip, source)) => self.bind(&rig, clip, source)?.convert(clip),
                None => Clip::default(),
            };
            return Ok(Reference { playback: Playback::new(&rig, played, 1.0), rig, take: None });
        }
        // The film's rate says less about a take's than the clip does.
        let asked = self.settings.rate.take();
        let take = self.take_file(path, Some(result), true);
        self.settings.rate = asked;
        let take = take?.take;
        let (info, mut first) = (take.info(), Frame::default());
        let refuse = |problem: String, advice| Err(Error::input(problem, advice).in_file(path));
        let is_like_result = info.point_count == result.mesh.points.len()
            && info
                .polygons
                .as_ref()
                .is_none_or(|own| own.is_empty() || *own == result.mesh.polygons);
        let rig = match &info.polygons {
            _ if info.kind == TakeKind::Cloud => {
                return refuse("clouds have no polygons to draw".into(), "name them with --clouds");
            }
            _ if info.kind != TakeKind::Mesh => {
                let advice = "give a moving mesh; `mimique fit --report` shows markers";
                return refuse("markers have no surface to draw".into(), advice);
            }
            _ if is_like_result => result.clone(),
            Some(polygons) if !polygons.is_empty() => {
                take.read(0, &mut first)?;
                let mut rig = Rig::new(Mesh::new(first.points, polygons.clone()), Vec::new())?;
                dress(&mut rig, None, &mut self.warnings);
                rig
            }
            _ => {
                let (own, other) = (info.point_count, result.mesh.points.len());
                let problem =
                    format!("it has {own} points and no polygons, and the rig has {other}");
                return refuse(problem, "give a cache of this rig, or OBJ or PLY frames");
            }
        };
        let rate = self.take_rate(path, info, clip.map(|clip| clip.0), asked);
        let playback = Playback::new(&rig, Clip::default(), 1.0);
        Ok(Reference { playback, rig, take: Some((take, rate)) })
    }

    /// The rate of the take at `path` as it plays beside `clip`, in a film whose rate is `asked`.
    pub(super) fn take_rate(
        &mut self,
        path: &Path,
        info: &TakeInfo,
        clip: Option<&Clip>,
        asked: Option<Rate>,
    ) -> Rate {
        let rate = info.rate.or(clip.and_then(|clip| shared_rate(clip, info)));
        let rate = rate.or(asked).or(clip.and_then(|clip| clip.rate)).unwrap_or(Rate::DEFAULT);
        let own = duration(info, rate);
        if let Some(other) =
            clip.map(Clip::duration).filter(|other| (other - own).abs() > 1.5 / rate.fps())
        {
            let message = format!(
                "it lasts {own:.2} s at {rate} frames a second, and the clip {other:.2} s; --input-fps sets the rate"
            );
            self.warnings.push_for(path, WarningKind::Unmatched, message);
        }
        rate
    }
}

/// The rate of `clip`, if it has as many frames as a take that states none.
fn shared_rate(clip: &Clip, info: &TakeInfo) -> Option<Rate> {
    let keys = clip.curves.iter().map(|curve| curve.keys.len()).max().unwrap_or(0);
    let rate = clip.rate.or(Rate::from_fps(keys.saturating_sub(1) as f64 / clip.duration()))?;
    (rate.frame_count(clip.duration()) == info.frame_count).then_some(rate)
}

/// The time of a take's last frame.
pub(super) fn duration(info: &TakeInfo, rate: Rate) -> f64 {
    info.times.last().copied().unwrap_or(rate.time(info.frame_count.saturating_sub(1)))
}

/// The frame of a take that is nearest to `time`.
pub(super) fn nearest_frame(info: &TakeInfo, rate: Rate, time: f64) -> usize {
    let nearest = match info.times.is_empty() {
        true => (time * rate.fps()).round() as usize,
        false => {
            let after = info.times.partition_point(|&own| own < time);
            let gap = |at: usize| info.times.get(at).map_or(f64::MAX, |own| (own - time).abs());
            after - usize::from(after > 0 && gap(after - 1) < gap(after))
        }
    };
    nearest.min(info.frame_count.saturating_sub(1))
}

/// The least of 1, 2, 5, 10, 20 and so on, times any power of ten, that isn't below `value`.
pub(super) fn round_above(value: f32) -> f32 {
    let decade = 10f32.powf(value.log10().floor());
    let round = [1.0, 2.0, 5.0].into_iter().find(|step| step * decade >= value);
    round.unwrap_or(10.0) * decade
}

/// A result and its reference.
pub(super) struct Comparison<'a> {
    result: Performer<'a>,
    reference: Performer<'a>,
    take: Option<&'a (Box<dyn Take>, Rate)>,
    /// The reference's triangles, if its vertices aren't the result's.
    triangles: Option<Vec<[u32; 3]>>,
}

impl<'a> Comparison<'a> {
    pub fn new(result: Performer<'a>, reference: &'a Reference) -> Self {
        let (own, other) = (&reference.rig.mesh, &result.rig.mesh);
        let is_alike = own.points.len() == other.points.len() && own.polygons == other.polygons;
        Self {
            result,
            reference: Performer::new(&reference.rig, &reference.playback),
            take: reference.take.as_ref(),
            triangles: (!is_alike).then(|| own.polygons.triangles()),
        }
    }

    /// The reference at `time`. A point that a take lacks is at rest, and not valid.
    fn frame(&self, time: f64) -> Result<Frame> {
        let mut frame = Frame::default();
        let Some((take, rate)) = self.take else {
            frame.points = self.reference.points(time);
            return Ok(frame);
        };
        take.read(nearest_frame(take.info(), *rate, time), &mut frame)?;
        frame.valid = (0..frame.points.len()).map(|at| frame.is_valid(at)).collect();
        if frame.valid.contains(&false) {
            let stand_ins = match self.triangles {
                None => self.result.points(time),
                Some(_) => self.reference.rig.mesh.points.clone(),
            };
            for ((point, stand_in), _) in
                frame.points.iter_mut().zip(stand_ins).zip(&frame.valid).filter(|p| !p.1)
            {
                *point = stand_in;
            }
        }
        Ok(frame)
    }

    /// Poses the reference's `scene`.
    pub fn pose(&self, scene: &mut Scene, time: f64) -> Result<()> {
        if self.take.is_none() {
            return self.reference.playback.pose(scene, time);
        }
        // Fur and eyes are set in the head's own space, for which the result's pose stands in.
        let is_rigid = self.result.neck.is_none();
        let head = if is_rigid { self.result.playback.head(time) } else { Pose::IDENTITY };
        let (mut points, inverse) = (self.frame(time)?.points, head.inverse());
        points.iter_mut().for_each(|point| *point = inverse.apply(point.as_dvec3()).as_vec3());
        scene.pose_points(&points, head, time + SETTLING)
    }

    /// How far each vertex of the result lies from its twin, or else from the nearest surface.
    pub fn errors(&self, time: f64) -> Result<Vec<f32>> {
        let (own, other) = (self.result.points(time), self.frame(time)?.points);
        let Some(triangles) = &self.triangles else {
            return Ok(own.iter().zip(&other).map(|(a, b)| a.distance(*b)).collect());
        };
        let surface = SurfaceIndex::new(&other, triangles).ok_or_else(|| {
            Error::input("the reference has no surface", "give a mesh that has polygons")
        })?;
        Ok(own.par_iter().map(|&p| surface.closest(p).position(&other).distance(p)).collect())
    }

    /// A round number of metres that nearly all errors at these `times` stay below.
    pub fn scale(&self, times: impl Iterator<Item = f64>) -> Result<f32> {
        let mut reach = 1e-5f32;
        for time in times {
            let mut errors = self.errors(time)?;
            let rank = errors.len() * 99 / 100;
            reach = reach.max(*errors.select_nth_unstable_by(rank, f32::total_cmp).1);
        }
        Ok(round_above(reach))
    }
}
