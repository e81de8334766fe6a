//! A curve of the atlas, embedded in the flesh.

use glam::{DAffine3, DVec3};

use super::body::in_cube;
use super::chart::Chart;
use super::cube;
use crate::atlas::{Bone, Course};

/// The distance between samples, in the chart's units.
const SPACING: f64 = 0.2;
/// A curve shorter than this, in millimetres, has no strain worth the name.
const SHORTEST: f64 = 1.0;

#[derive(Clone, Copy, Debug)]
enum Point {
    /// The nodes of a tetrahedron, with their weights.
    InFlesh([(u32, f64); 4]),
    OnBone(DVec3, Bone),
}

#[derive(Clone, Debug, Default)]
pub struct Fibre {
    points: Vec<Point>,
    length: f64,
    /// The skin over it.
    pub above: Vec<DVec3>,
}

impl Fibre {
    /// The parts of `course` that lie off the mesh are left out.
    pub fn new(course: &Course, chart: &Chart, layers: usize, rest: &[DVec3]) -> Self {
        let embed = |place: DVec3| {
            let (cell, [out, up]) = chart.locate(place.x, place.y)?;
            let depth = place.z * layers as f64;
            let layer = (depth as usize).min(layers - 1);
            Some(in_cube(cube(cell, layer, chart.nodes.len()), [out, up, depth - layer as f64]))
        };
        let leg = |ends: &[DVec3]| {
            let (from, to) = (ends[0], ends[1]);
            let steps = (from.truncate().distance(to.truncate()) / SPACING).ceil().max(1.0);
            (0..steps as usize).map(move |step| from.lerp(to, step as f64 / steps))
        };
        let places = || course.path.windows(2).flat_map(leg).chain(course.path.last().copied());
        let mut points: Vec<_> = places().filter_map(embed).map(Point::InFlesh).collect();
        if points.len() < 2 {
            return Self::default();
        }
        if course.path.len() == 2 && course.ends.iter().all(Option::is_some) {
            points.drain(1..points.len() - 1);
        }
        for (end, bone) in [0, points.len() - 1].into_iter().zip(course.ends) {
            let place = points[end].position(rest, DAffine3::IDENTITY);
            points[end] = bone.map_or(points[end], |bone| Point::OnBone(place, bone));
        }
        let on_skin = places().filter_map(|place| embed(place.with_z(0.0)));
        let above = on_skin.map(|nodes| Point::InFlesh(nodes).position(rest, DAffine3::IDENTITY));
        let mut fibre = Self { points, length: 0.0, above: above.collect() };
        fibre.length = fibre.measure(rest, DAffine3::IDENTITY);
        if fibre.length < SHORTEST { Self::default() } else { fibre }
    }

    pub fn points(&self, nodes: &[DVec3], jaw: DAffine3) -> impl Iterator<Item = DVec3> {
        self.points.iter().map(move |point| point.position(nodes, jaw))
    }

    fn measure(&self, nodes: &[DVec3], jaw: DAffine3) -> f64 {
        let pairs = self.points(nodes, jaw).zip(self.points(nodes, jaw).skip(1));
        pairs.map(|(a, b)| a.distance(b)).sum()
    }

    /// Its change of length, as a share of its length at rest.
    pub fn strain(&self, nodes: &[DVec3], jaw: DAffine3) -> f64 {
        if self.points.is_empty() { 0.0 } else { self.measure(nodes, jaw) / self.length - 1.0 }
    }
}

impl Point {
    fn position(&self, nodes: &[DVec3], jaw: DAffine3) -> DVec3 {
        match *self {
            Self::InFlesh(mix) => {
                mix.iter().map(|&(node, weight)| nodes[node as usize] * weight).sum()
            }
            Self::OnBone(place, Bone::Skull) => place,
            Self::OnBone(place, Bone::Jaw) => jaw.transform_point3(place),
        }
    }
}
