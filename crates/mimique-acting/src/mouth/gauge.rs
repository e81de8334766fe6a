//! Measures the lips of a posed rig, without posing the rest of it.
//!
//! Lengths are millimetres on a mouth 50 mm wide, whatever the rig's size.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::Vec3;
use mimique_mesh::SurfacePoint;
use mimique_rig::{ClosureKind, Rig, Shape};

use super::teeth;
use crate::controls::Controls;

/// The most cross-sections of the lips that are measured.
const STATIONS: usize = 9;
/// How far the top of the lower lip is above the edge of the upper teeth.
pub const BITE_HEIGHT: usize = STATIONS;
/// How far the lower lip's line of contact is in front of that edge.
pub const BITE_DEPTH: usize = STATIONS + 1;
pub const ROWS: usize = STATIONS + 3;

/// The gap at each station, then the bite. Spare rows are zero.
pub type Reading = [f32; ROWS];

/// How far `jawOpen` parts the lips of an ordinary face.
pub const JAW_GAP: f32 = 30.0;
/// How far each control parts the lips of an ordinary face. It serves where lips can't be measured.
const USUAL: [(&str, f32); 18] = [
    ("jawOpen", JAW_GAP),
    ("mouthClose", -JAW_GAP),
    ("mouthFunnel", 10.0),
    ("mouthLowerDown", 6.0),
    ("mouthUpperUp", 6.0),
    ("noseSneer", 4.0),
    ("mouthShrugLower", -5.0),
    ("mouthShrugUpper", 4.0),
    ("mouthRollLower", -2.0),
    ("mouthPress", -2.0),
    ("V_Open", 20.0),
    ("V_Lip_Open", 6.0),
    ("V_Tight_O", 4.0),
    ("aa", 18.0),
    ("E", 10.0),
    ("ih", 6.0),
    ("oh", 14.0),
    ("ou", 4.0),
];

/// A rig's lips.
pub struct Gauge {
    /// The rig, cut down to one vertex for each point that is measured.
    probes: Rig,
    /// The vertices of the upper and the lower lip at each station.
    stations: Vec<[Range<usize>; 2]>,
    /// Each takes a point to a length, upwards and forwards.
    axes: [Vec3; 2],
    /// The vertex at which the middle of the lower lip meets the upper.
    crest: usize,
    /// The edge of the upper teeth.
    pub teeth: Option<Vec3>,
    /// Whether these are the rig's own lips.
    pub is_measured: bool,
    /// Unless joints move the lips: the lengths of the neutral, and what each shape adds.
    linear: Option<(Vec<f32>, Vec<Vec<f32>>)>,
}

impl Gauge {
    /// `open` is the value of each control when the mouth is open.
    pub fn new(controls: &Controls, open: &[f64]) -> Self {
        let mut gauge =
            Self::measured(&controls.rig, open).unwrap_or_else(|| Self::usual(controls));
        let rig = &gauge.probes;
        if rig.skeleton.joints.is_empty() {
            let count = rig.mesh.points.len();
            let shapes = rig.shapes.iter().map(|shape| gauge.lengths(&shape.dense(count)));
            gauge.linear = Some((gauge.lengths(&rig.mesh.points), shapes.collect()));
        }
        gauge
    }

    fn measured(rig: &Rig, open: &[f64]) -> Option<Self> {
        let anatomy = (!rig.mesh.points.is_empty()).then(|| rig.find_anatomy())?;
        let lips = anatomy.closure(ClosureKind::Lips)?;
        let rest = rig.pose(&rig.graph.defaults());
        let (all, kept) = (lips.stations.len(), lips.stations.len().min(STATIONS));
        // Stations stop a tenth short of each corner, and one alone has no width.
        let span = lips.bounds(&rest)?.size().x;
        let width = if all > 2 && span > 0.0 { span / 0.8 } else { rig.head_size() / 4.0 };
        let (mut points, mut stations, mut crest) = (Vec::new(), Vec::new(), 0);
        for index in 0..kept {
            let station = &lips.stations[index * (all - 1) / (kept - 1).max(1)];
            let sides = [&station.upper, &station.lower].map(|side| {
                points.extend_from_slice(side);
                points.len() - side.len()..points.len()
            });
            crest = if index == kept / 2 { sides[1].start + station.contact[1] } else { crest };
            stations.push(sides);
        }
        let middle = points[crest].position(&rest);
        Some(Self {
            probes: cut_down(rig, &points),
            stations,
            axes: [lips.direction, Vec3::Z].map(|axis| axis * 50.0 / width),
            crest,
            teeth: teeth::upper_edge(&anatomy, [&rest, &rig.pose(open)], middle, width),
            is_measured: true,
            linear: None,
        })
    }

    fn usual(controls: &Controls) -> Self {
        let mut probes = Rig::default();
        probes.graph = controls.rig.graph.clone();
        probes.mesh.points = vec![Vec3::ZERO; 2];
        for (name, gap) in USUAL {
            let drives = controls.named(name);
            for &(control, by) in drives.iter() {
                let drop = Vec3::NEG_Y * gap * by.signum() / drives.len() as f32;
                let mut shape = Shape::from_offsets(name, [Vec3::ZERO, drop]);
                shape.node = probes.graph.control_nodes()[control];
                probes.shapes.push(shape);
            }
        }
        let (stations, axes) = (vec![[0..1, 1..2]], [Vec3::Y, Vec3::Z]);
        Self { probes, stations, axes, crest: 1, teeth: None, is_measured: false, linear: None }
    }

    /// The rows of a [`Reading`] that are gaps.
    pub fn gaps(&self) -> Range<usize> {
        0..self.stations.len()
    }

    /// The height of each point, then the depth of the crest.
    fn lengths(&self, points: &[Vec3]) -> Vec<f32> {
        let heights = points.iter().map(|point| point.dot(self.axes[0]));
        heights.chain([points[self.crest].dot(self.axes[1])]).collect()
    }

    /// Measures the lips, given a value for every control.
    pub fn read(&self, controls: &[f64]) -> Reading {
        let lengths = match &self.linear {
            None => self.lengths(&self.probes.pose(controls)),
            Some((neutral, shapes)) => {
                let (values, mut lengths) = (self.probes.graph.evaluate(controls), neutral.clone());
                for (shape, added) in self.probes.shapes.iter().zip(shapes) {
                    let weight = values[shape.node] as f32;
                    if weight != 0.0 {
                        lengths.iter_mut().zip(added).for_each(|(sum, add)| *sum += weight * add);
                    }
                }
                lengths
            }
        };
        let mut reading = [0.0; ROWS];
        for (index, [upper, lower]) in self.stations.iter().cloned().enumerate() {
            let top = lengths[lower].iter().copied().fold(f32::MIN, f32::max);
            reading[index] = lengths[upper].iter().copied().fold(f32::MAX, f32::min) - top;
            if let Some(edge) = self.teeth.filter(|_| index == self.stations.len() / 2) {
                reading[BITE_HEIGHT] = top - edge.dot(self.axes[0]);
                reading[BITE_DEPTH] = lengths[lengths.len() - 1] - edge.dot(self.axes[1]);
            }
        }
        reading
    }
}

/// A rig whose vertices move as `points` do on `rig`, but for any relaxations.
fn cut_down(rig: &Rig, points: &[SurfacePoint]) -> Rig {
    let mut probes = Rig::default();
    probes.graph = rig.graph.clone();
    probes.mesh.points = points.iter().map(|point| point.position(&rig.mesh.points)).collect();
    for source in &rig.shapes {
        let offset = |point: &SurfacePoint| point.terms().map(|(v, w)| source.offset(v) * w).sum();
        let mut shape = Shape::from_offsets(&source.name, points.iter().map(offset));
        shape.node = source.node;
        probes.shapes.extend((!shape.vertices.is_empty()).then_some(shape));
    }
    let (skeleton, movers) = (&rig.skeleton, rig.skeleton.movers());
    let mut is_jointed = false;
    for point in points {
        let mut weights = BTreeMap::new();
        for (vertex, share) in point.terms() {
            for &(joint, weight) in skeleton.skin.of(vertex) {
                *weights.entry(joint).or_default() += share * weight;
                is_jointed |= movers[joint as usize].is_some();
            }
        }
        probes.skeleton.skin.push(weights);
    }
    match is_jointed {
        true => probes.skeleton.joints.clone_from(&skeleton.joints),
        false => probes.skeleton = Default::default(),
    }
    probes
}
