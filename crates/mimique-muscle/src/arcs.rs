//! Poses a blendshape rig as a face would move: jaw and lids on arcs, and eyeballs that turn.

use glam::{DVec3, Vec3};
use mimique_mesh::{Mask, Pose, ramp};
use mimique_retarget::Seams;
use mimique_rig::Rig;
use rayon::prelude::*;

use crate::examples::Shown;
use crate::eyes::{self, Cornea};
use crate::face::Face;
use crate::jaw::{self, Gauge};
use crate::source::{Source, alone, full};

/// What one control does on the way to one of its limits.
struct Move {
    control: usize,
    default: f64,
    limit: f64,
    jaw: Pose,
    gaze: [f64; 4],
    /// How much further from its eye's centre each lid vertex ends.
    rises: Vec<f32>,
}

/// A vertex near an eye.
struct Lid {
    vertex: usize,
    side: usize,
    radius: f32,
    /// How far it keeps to its arc, and yields to the cornea.
    shares: [f32; 2],
}

pub struct Arcs<'a> {
    face: &'a Face<'a>,
    rig: &'a Rig,
    gauge: &'a Gauge,
    skin: &'a [f32],
    moves: Vec<Move>,
    lids: Vec<Lid>,
    corneas: [Cornea; 2],
    /// Whether the jaw opens in a straight line, and so needs an arc.
    is_straight: bool,
    pub seams: Seams,
}

/// The mesh with its jaw at the widest that one control opens it, and that control.
pub fn widest(face: &Face, source: &Source) -> Option<(Vec<Vec3>, usize)> {
    let (rig, gauge) = (&source.trained, Gauge::new(face, &[]));
    let drop = |&control: &usize| {
        (jaw::drop_of(face, gauge.measure(&alone(rig, control, full(rig, control)))), control)
    };
    let drops: Vec<_> = source.controls.par_iter().map(drop).collect();
    let control = drops.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?.1;
    Some((alone(rig, control, full(rig, control)), control))
}

fn lids(face: &Face, mask: Option<&Mask>) -> Vec<Lid> {
    let (of_eye, unit) = (face.eye_of_vertices(), face.unit as f32);
    let lid = |vertex: usize| {
        let away = |side: usize| face.rest[vertex].distance(face.eyes[side].center);
        let side = usize::from(away(1) < away(0));
        let (radius, ball) = (away(side), face.eyes[side].radius);
        let near = ramp(2.4 * ball, 1.8 * ball, radius);
        let share = mask.map_or(near, |mask| mask.weights()[vertex]);
        let shares = [share, share * ramp(ball + 12.0 * unit, ball + 4.0 * unit, radius)];
        (share > 0.0 && of_eye[vertex].is_none()).then_some(Lid { vertex, side, radius, shares })
    };
    (0..face.rest.len()).filter_map(lid).collect()
}

impl<'a> Arcs<'a> {
    /// `skin` is how far each vertex goes with the jaw.
    pub fn new(
        face: &'a Face,
        source: &'a Source,
        (gauge, skin): (&'a Gauge, &'a [f32]),
        eye_mask: Option<&Mask>,
    ) -> Self {
        let (rig, lids) = (&source.trained, lids(face, eye_mask));
        let (nodes, defaults): (Vec<_>, _) = (rig.graph.controls().collect(), rig.graph.defaults());
        let ends = source.controls.iter().flat_map(|&c| [(c, nodes[c].min), (c, nodes[c].max)]);
        let ends: Vec<_> = ends.filter(|&(control, limit)| limit != defaults[control]).collect();
        let measure = |&(control, limit): &(usize, f64)| {
            let points = alone(rig, control, limit);
            let rise =
                |lid: &Lid| points[lid.vertex].distance(face.eyes[lid.side].center) - lid.radius;
            let (jaw, gaze) =
                (gauge.measure(&points), eyes::measure(&face.eyes, &face.rest, &points));
            Move {
                control,
                default: defaults[control],
                limit,
                jaw,
                gaze,
                rises: lids.iter().map(rise).collect(),
            }
        };
        let mut moves: Vec<_> = ends.par_iter().map(measure).collect();
        let turns_eyes = moves.iter().flat_map(|own| own.gaze).any(|gaze| gaze.abs() > 0.05);
        let widest = moves.iter().map(|own| jaw::drop_of(face, own.jaw)).fold(0.0, f64::max);
        for own in &mut moves {
            let name = &nodes[own.control].name;
            if !turns_eyes {
                own.gaze = eyes::by_name(name);
            }
            // The chin's own muscles move it too.
            let is_jaws =
                name.to_lowercase().contains("jaw") || jaw::drop_of(face, own.jaw) > 0.3 * widest;
            if !gauge.reads_teeth() && !is_jaws {
                own.jaw = Pose::IDENTITY;
            }
        }
        let is_straight = self::widest(face, source).is_some_and(|(open, control)| {
            let half = alone(rig, control, defaults[control].midpoint(full(rig, control)));
            let bend = |v: usize| f64::from(half[v].distance(open[v].midpoint(face.rest[v])));
            (0..skin.len()).filter(|&v| skin[v] > 0.9).all(|v| bend(v) < 0.05 * face.unit)
        });
        let corneas = face.eyes.each_ref().map(|eye| Cornea::of(eye, &face.rest));
        let seams = Seams::new(rig, &face.anatomy, &face.rest);
        Self { face, rig, gauge, skin, moves, lids, corneas, is_straight, seams }
    }

    /// The face at `controls`, with the gaze that `look` makes of the one that they give.
    pub fn pose(&self, controls: &[f64], look: impl Fn([f64; 4]) -> [f64; 4]) -> Shown {
        let straight = self.rig.pose(controls);
        let mut points = straight.clone();
        let share = |own: &Move| (controls[own.control] - own.default) / (own.limit - own.default);
        let acting = self.moves.iter().map(|own| (own, share(own))).filter(|pair| pair.1 > 0.0);
        let acting: Vec<_> = acting.collect();
        let jaw = match self.is_straight || !self.gauge.reads_teeth() {
            true => self.swing_jaw(&acting, &mut points),
            false => self.gauge.measure(&points),
        };
        let gaze =
            std::array::from_fn(|i| acting.iter().map(|(own, share)| own.gaze[i] * share).sum());
        let gaze = look(gaze).map(|value: f64| value.clamp(-1.0, 1.0));
        self.turn_eyes(&acting, gaze, &mut points);
        // Arcs move the two lips, and the two lids, by different amounts.
        self.seams.keep_shut(&mut points, &straight);
        Shown { points, jaw, gaze }
    }

    fn swing_jaw(&self, acting: &[(&Move, f64)], points: &mut [Vec3]) -> Pose {
        // The straight mix of rigid motions is affine.
        let (mut sums, mut mixed) = ([DVec3::ZERO; 2], glam::DAffine3::IDENTITY);
        for &(own, share) in acting {
            let parts = jaw::about_hinge(self.face, own.jaw);
            sums = [0, 1].map(|part| sums[part] + parts[part] * share);
            mixed.matrix3 +=
                (glam::DMat3::from_quat(own.jaw.rotation) - glam::DMat3::IDENTITY) * share;
            mixed.translation += own.jaw.translation * share;
        }
        let pose = jaw::from_hinge(self.face, sums);
        if self.is_straight {
            for ((point, rest), &weight) in points.iter_mut().zip(&self.face.rest).zip(self.skin) {
                if weight > 0.0 {
                    let rest = rest.as_dvec3();
                    *point += (pose.apply(rest) - mixed.transform_point3(rest)).as_vec3() * weight;
                }
            }
            let teeth = self.face.anatomy.rigid_pieces.iter().flatten().map(|&v| v as usize);
            for vertex in teeth.filter(|&vertex| self.skin[vertex] == 1.0) {
                points[vertex] = pose.apply(self.face.rest[vertex].as_dvec3()).as_vec3();
            }
        }
        pose
    }

    fn turn_eyes(&self, acting: &[(&Move, f64)], gaze: [f64; 4], points: &mut [Vec3]) {
        let turns =
            [0, 1].map(|side| eyes::rotation(side, [gaze[2 * side], gaze[2 * side + 1]]).as_quat());
        for (eye, turn) in self.face.eyes.iter().zip(turns) {
            for vertex in eye.vertices.iter().map(|&vertex| vertex as usize) {
                points[vertex] = eye.center + turn * (self.face.rest[vertex] - eye.center);
            }
        }
        let mut rises = vec![0.0; self.lids.len()];
        for &(own, share) in acting {
            rises.iter_mut().zip(&own.rises).for_each(|(sum, rise)| *sum += rise * share as f32);
        }
        for (Lid { vertex, side, radius, shares }, rise) in self.lids.iter().zip(rises) {
            let (direction, now) =
                (points[*vertex] - self.face.eyes[*side].center).normalize_and_length();
            let bulge = self.corneas[*side].lift(direction, turns[*side] * Vec3::Z);
            points[*vertex] +=
                direction * (shares[0] * (radius + rise - now).max(0.0) + shares[1] * bulge);
        }
    }
}
