//! The tissue between skin and bone, and the curves that ride in it.
//!
//! Each cell of the chart is a stack of cubes from skin to floor, and each cube six tetrahedra.
//! Node `n` of layer `l` is number `l × (the chart's nodes) + n`, and layer 0 is the skin.

mod body;
mod bones;
mod chart;
mod curves;

use glam::{DVec3, Vec3};
use mimique_core::Result;
use mimique_mesh::{Group, Mesh, Polygons, Pose};
use mimique_rig::Muscle;

use self::body::{Body, Contact, Patience, split_cube};
use self::bones::{Floor, Hold};
use self::chart::Chart;
use self::curves::Fibre;
use crate::BuildOptions;
use crate::atlas::{ACROSS, Atlas, UP};
use crate::face::Face;

/// This leaves nearly every strain within a hundredth of its spread of the exact answer.
const PATIENCE: Patience = Patience { step: 0.05, iterations: 24 };

pub struct Flesh<'a> {
    face: &'a Face<'a>,
    chart: Chart,
    floors: Vec<Floor>,
    layers: usize,
    rest: Vec<DVec3>,
    body: Body,
    fibres: Vec<Fibre>,
}

/// The layers, and the cells in a unit across and up, that come nearest to `tetrahedra`.
fn resolution(tetrahedra: usize) -> (usize, [i32; 2]) {
    let cubes = tetrahedra as f64 / f64::from(6 * 2 * ACROSS * (UP[1] - UP[0]));
    let layers = (cubes / 3.2).cbrt().round().max(2.0);
    let side = (cubes / layers).sqrt().round().max(2.0) as i32;
    let choices =
        (-1..=1).flat_map(|a| (-2..=2).map(move |b| [side + a, side + b].map(|n| n.max(2))));
    let miss = |[a, b]: &[i32; 2]| (f64::from(a * b) * layers - cubes).abs().to_bits();
    (layers as usize, choices.min_by_key(miss).unwrap_or([side; 2]))
}

impl<'a> Flesh<'a> {
    pub fn new(face: &'a Face, atlas: &Atlas, options: &BuildOptions) -> Result<Self> {
        let (layers, steps) = resolution(options.tetrahedra);
        let chart = Chart::new(face, steps)?;
        let own = [options.skull.as_ref(), options.mandible.as_ref()];
        let floors = bones::floors(face, &chart, atlas, own);
        let count = chart.nodes.len();
        let at_rest = |number: usize| {
            let (node, floor) = (&chart.nodes[number % count], &floors[number % count]);
            let depth = (number / count) as f64 / layers as f64;
            node.at(node.radius + depth * (floor.radius - node.radius))
        };
        let rest: Vec<_> = (0..count * (layers + 1)).map(at_rest).collect();
        let stack =
            |(cell, _)| (0..layers).flat_map(move |layer| split_cube(cube(cell, layer, count)));
        let tetrahedra: Vec<_> = chart.cells().flat_map(stack).collect();
        let lies =
            |number: usize, hold| number / count == layers && floors[number % count].hold == hold;
        let is_held = (0..rest.len()).map(|n| n < count || lies(n, Hold::Fixed)).collect();
        let body = Body::new(&rest, &tetrahedra, is_held, |number| lies(number, Hold::Sliding))?;
        let fibres = atlas.curves.iter().map(|c| Fibre::new(c, &chart, layers, &rest)).collect();
        Ok(Self { face, chart, floors, layers, rest, body, fibres })
    }

    pub fn tetrahedra(&self) -> usize {
        self.body.tetrahedra()
    }

    /// Each curve's strain when the mesh has these `points` and the mandible this pose.
    pub fn strains(&self, points: &[Vec3], jaw: Pose) -> Vec<f64> {
        let to_local = self.face.local_from_mesh;
        let motion = glam::DAffine3::from_rotation_translation(jaw.rotation, jaw.translation);
        let jaw = to_local * motion * to_local.inverse();
        let count = self.chart.nodes.len();
        let (mut nodes, mut contacts) = (self.rest.clone(), Vec::new());
        for (index, (node, floor)) in self.chart.nodes.iter().zip(&self.floors).enumerate() {
            let shift = self.face.local(node.on_skin(points)) - self.rest[index];
            (0..=self.layers).for_each(|layer| nodes[layer * count + index] += shift);
            let with_bone = |point: DVec3| point.lerp(jaw.transform_point3(point), floor.on_jaw);
            let deepest = self.layers * count + index;
            let (center, radius) =
                (with_bone(floor.center), floor.center.distance(self.rest[deepest]));
            let sphere =
                |node: usize, lifts| Contact::Sphere { node: node as u32, center, radius, lifts };
            match floor.hold {
                Hold::Fixed => nodes[deepest] = with_bone(self.rest[deepest]),
                hold => contacts.push(sphere(deepest, hold == Hold::Loose)),
            }
            let clear = |&node: &usize| floor.center.distance(self.rest[node]) > radius;
            let inner = (1..self.layers).map(|layer| layer * count + index).filter(clear);
            contacts.extend(inner.map(|node| sphere(node, true)));
        }
        for pair in self.chart.lips() {
            // Where the skin's own lips overlap, the flesh behind them may too.
            let apart = |all: &[DVec3], [a, b]: [u32; 2]| all[a as usize].y - all[b as usize].y;
            for layer in 1..=self.layers {
                let [node, other] = pair.map(|node| node + (layer * count) as u32);
                let gap = apart(&self.rest, [node, other]).min(apart(&nodes, pair)).min(0.0);
                contacts.push(Contact::Above { node, other, gap });
            }
        }
        self.body.settle(&mut nodes, &contacts, PATIENCE);
        self.fibres.iter().map(|fibre| fibre.strain(&nodes, jaw)).collect()
    }

    /// Each curve at rest, in local coordinates. One that lies off this mesh has no points.
    pub fn lines(&self) -> Vec<Vec<DVec3>> {
        self.fibres
            .iter()
            .map(|f| f.points(&self.rest, glam::DAffine3::IDENTITY).collect())
            .collect()
    }

    /// The atlas's curves, with the skin above each.
    pub fn muscles(&self, atlas: &Atlas) -> Vec<Muscle> {
        let above = |fibre: &Fibre| {
            fibre.above.iter().map(|p| self.chart.skin.closest(p.as_vec3())).collect()
        };
        let pairs = atlas.curves.iter().zip(&self.fibres);
        pairs
            .map(|(curve, fibre)| Muscle::new(&curve.name, curve.groups.clone(), above(fibre)))
            .collect()
    }

    /// The skull, the mandible and a thin tube for each curve, each as a group.
    pub fn picture(&self, atlas: &Atlas) -> Mesh {
        let mut mesh = Mesh::new(Vec::new(), Polygons::new());
        let mut add = |name: &str, (points, quads): (Vec<Vec3>, Vec<[u32; 4]>)| {
            let (first, start) = (mesh.points.len() as u32, mesh.polygons.len() as u32);
            mesh.points.extend(points);
            quads.iter().for_each(|quad| mesh.polygons.push(&quad.map(|corner| first + corner)));
            mesh.groups.push(Group::new(name, (start..mesh.polygons.len() as u32).collect()));
        };
        let [skull, mandible] = bones::shells(self.face, &self.chart, &self.floors);
        add("skull", skull);
        add("mandible", mandible);
        for (curve, line) in atlas.curves.iter().zip(self.lines()).filter(|pair| !pair.1.is_empty())
        {
            let line: Vec<_> = line.into_iter().map(|p| self.face.on_mesh(p).as_vec3()).collect();
            add(&curve.name, mimique_mesh::tube(&line, 0.5 * self.face.unit as f32));
        }
        mesh
    }
}

/// The corners of a cell's cube under `layer`, in a chart of `count` nodes.
fn cube(cell: [u32; 4], layer: usize, count: usize) -> [u32; 8] {
    std::array::from_fn(|corner| cell[corner % 4] + ((layer + corner / 4) * count) as u32)
}
