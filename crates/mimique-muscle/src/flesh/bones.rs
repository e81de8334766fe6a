//! The skull and the mandible: a floor under each node of the chart.
//!
//! The skin is sunk by the atlas's tissue depths and smoothed, so that the nose and lips leave no
//! print. Under the lids the floor is the eyeball. A user's own bones replace it where they lie.

use glam::{DVec3, Vec3};
use mimique_mesh::{Mesh, SurfaceIndex, ramp};

use super::chart::{Chart, Node};
use crate::atlas::{ACROSS, Atlas, UP};
use crate::face::Face;

/// No flesh is thinner than this, and no bone of the user's is looked for deeper than that.
const THINNEST: f64 = 0.8;
const DEEPEST: f32 = 45.0;

/// How the flesh lies on its floor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hold {
    /// It is attached, as at the edge of the chart.
    Fixed,
    /// It slides, and stays in touch.
    Sliding,
    /// It slides or lifts off, as lips do on teeth.
    Loose,
}

/// The floor under one node.
#[derive(Clone, Copy, Debug)]
pub struct Floor {
    /// Its distance along the node's ray.
    pub radius: f64,
    /// How far it goes with the mandible, from 0 to 1.
    pub on_jaw: f64,
    pub hold: Hold,
    /// The centre of the sphere that stands for it nearby.
    pub center: DVec3,
}

fn on_jaw(node: &Node) -> f64 {
    let (out, up) = (node.across.abs() as f32, node.up as f32);
    let ramus = ramp(3.4, 4.2, out) * ramp(1.8, 1.0, up);
    let body = match up {
        0.0 if out < 2.0 => f32::from(node.is_below),
        0.0 => 0.5,
        _ => f32::from(up < 0.0) * ramp(-4.2, -2.3, up),
    };
    f64::from(if up < 0.0 { body } else { body.max(ramus) })
}

fn hold(node: &Node) -> Hold {
    let (out, up) = (node.across.abs(), node.up);
    if out == f64::from(ACROSS) || UP.map(f64::from).contains(&up) {
        Hold::Fixed
    } else if out < 3.7 && (-1.1..1.1).contains(&up) || up < -2.3 {
        Hold::Loose
    } else {
        Hold::Sliding
    }
}

/// The floor under each node. `own` is the user's skull and mandible.
pub fn floors(face: &Face, chart: &Chart, atlas: &Atlas, own: [Option<&Mesh>; 2]) -> Vec<Floor> {
    let floor = |(node, radius): (&Node, f64)| Floor {
        radius,
        on_jaw: on_jaw(node),
        hold: hold(node),
        center: node.origin,
    };
    let mut floors: Vec<_> = chart.nodes.iter().zip(sunk(chart, atlas)).map(floor).collect();
    let bones = own.map(|mesh| {
        let points: Vec<_> = mesh?.points.iter().map(|&p| face.local(p).as_vec3()).collect();
        SurfaceIndex::new(&points, &mesh?.polygons.triangles())
    });
    for (node, floor) in chart.nodes.iter().zip(&mut floors) {
        let (skin, inward) = (node.at(node.radius).as_vec3(), -node.outward.as_vec3());
        let hit = |bone: usize| Some((bones[bone].as_ref()?.cast(skin, inward)?.1, bone));
        let nearest = [0, 1].into_iter().filter_map(hit).min_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((depth, bone)) = nearest.filter(|hit| hit.0 < DEEPEST) {
            floor.radius = node.radius - f64::from(depth).max(THINNEST).min(0.7 * node.radius);
            floor.on_jaw = bone as f64;
        }
    }
    let mut normals = vec![DVec3::ZERO; floors.len()];
    for (cell, is_left) in chart.cells() {
        let [a, b, c, d] = cell.map(|n| chart.nodes[n as usize].at(floors[n as usize].radius));
        let normal = (d - a).cross(c - b) * if is_left { 1.0 } else { -1.0 };
        cell.iter().for_each(|&node| normals[node as usize] += normal);
    }
    for ((node, floor), normal) in chart.nodes.iter().zip(&mut floors).zip(normals) {
        floor.center = node.at(floor.radius) - normal.normalize_or(node.outward) * floor.radius;
        if let Some((radius, center)) = eyeball(face, node).filter(|eye| eye.0 > floor.radius) {
            (floor.radius, floor.center) = (radius.min(node.radius - THINNEST), center);
        }
    }
    floors
}

/// The distance along each ray of a smooth surface at about the tissue's depth.
fn sunk(chart: &Chart, atlas: &Atlas) -> Vec<f64> {
    let depth = |node: &Node| atlas.depth(node.across, node.up).min(0.35 * node.radius);
    let mut radii: Vec<_> = chart.nodes.iter().map(|node| node.radius - depth(node)).collect();
    for _ in 0..chart.steps[0] * chart.steps[1] / 3 {
        let mut sums: Vec<_> = radii.iter().map(|&radius| (radius, 1.0)).collect();
        for (cell, _) in chart.cells() {
            let mean = cell.iter().map(|&node| radii[node as usize]).sum::<f64>() / 4.0;
            cell.iter()
                .map(|&n| n as usize)
                .for_each(|n| sums[n] = (sums[n].0 + mean, sums[n].1 + 1.0));
        }
        for ((radius, node), (sum, count)) in radii.iter_mut().zip(&chart.nodes).zip(sums) {
            let depth = depth(node);
            *radius = (sum / count).clamp(node.radius - 2.0 * depth, node.radius - 0.6 * depth);
        }
    }
    radii
}

/// Where the node's ray leaves an eyeball, and the centre of that.
fn eyeball(face: &Face, node: &Node) -> Option<(f64, DVec3)> {
    let eye = &face.eyes[usize::from(node.across < 0.0)];
    let (center, radius) = (face.local(eye.center), f64::from(eye.radius) / face.unit);
    let along = (center - node.origin).dot(node.outward);
    let inside = radius * radius - node.at(along).distance_squared(center);
    (inside > 0.0).then(|| (along + inside.sqrt(), center))
}

/// The skull and the mandible, as open shells in the mesh's own space.
pub fn shells(face: &Face, chart: &Chart, floors: &[Floor]) -> [(Vec<Vec3>, Vec<[u32; 4]>); 2] {
    [false, true].map(|is_jaw| {
        let (mut points, mut numbers) = (Vec::new(), vec![None; floors.len()]);
        let mut quads = Vec::new();
        for ([a, b, c, d], is_left) in chart.cells() {
            let quad = if is_left { [a, b, d, c] } else { [a, c, d, b] }.map(|node| node as usize);
            let on_jaw = quad.iter().map(|&node| floors[node].on_jaw).sum::<f64>() > 2.0;
            if on_jaw == is_jaw && quad.iter().all(|&node| chart.nodes[node].up > -2.6) {
                quads.push(quad.map(|node| {
                    *numbers[node].get_or_insert_with(|| {
                        points.push(
                            face.on_mesh(chart.nodes[node].at(floors[node].radius)).as_vec3(),
                        );
                        points.len() as u32 - 1
                    })
                }));
            }
        }
        (points, quads)
    })
}
