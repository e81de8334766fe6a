//! Smoothing that doesn't shrink, after Taubin (1995).

use glam::Vec3;
use mimique_mesh::{Adjacency, Bounds, Mesh, Polygons, area_normal, pieces};
use rayon::prelude::*;

/// A piece with less than this share of the largest one's area is a speck.
const SPECK: f32 = 0.03;
/// Bumps narrower than about this share of the whole are noise.
const GRAIN: f32 = 0.025;
/// The step towards the neighbours, and the step away that undoes its shrinking.
const STEPS: [f32; 2] = [0.5, -0.53];
const MOST_ROUNDS: f32 = 30.0;

/// The surface of `scan` without its specks and its noise. Vertices keep their numbers.
///
/// The coarser the mesh, the less it is smoothed.
pub fn denoise(scan: &Mesh) -> Mesh {
    let piece = pieces(scan.points.len(), &scan.polygons, None);
    let mut areas = vec![0.0; scan.points.len()];
    for triangle in scan.polygons.triangles() {
        areas[piece[triangle[0] as usize] as usize] +=
            area_normal(&scan.points, triangle).length() / 2.0;
    }
    let least = SPECK * areas.iter().copied().fold(0.0, f32::max);
    let is_kept = |polygon: &&[u32]| {
        polygon.first().is_some_and(|&v| areas[piece[v as usize] as usize] >= least)
    };
    let polygons: Polygons = scan.polygons.iter().filter(is_kept).collect();
    let mut mesh = Mesh::new(scan.points.clone(), polygons);
    let rings = Adjacency::new(mesh.points.len(), &mesh.polygons, None);
    let used = || (0..scan.points.len()).filter(|&vertex| !rings.of(vertex).is_empty());
    let Some(bounds) = Bounds::of(used().map(|vertex| scan.points[vertex])) else { return mesh };
    let area: f32 = areas.iter().filter(|&&area| area >= least).sum();
    let spacing = (area / used().count() as f32).sqrt();
    let rounds = (GRAIN * bounds.size().max_element() / spacing).powi(2).min(MOST_ROUNDS);
    // On a border there are more neighbours than polygons, and smoothing would eat it away.
    let mut uses = vec![0; mesh.points.len()];
    mesh.polygons.corners().iter().for_each(|&vertex| uses[vertex as usize] += 1);
    for step in STEPS.into_iter().cycle().take(2 * rounds as usize) {
        let moved = |(vertex, &point): (usize, &Vec3)| match rings.of(vertex) {
            ring if ring.is_empty() || ring.len() > uses[vertex] => point,
            ring => {
                let sum: Vec3 = ring.iter().map(|&other| mesh.points[other as usize]).sum();
                point.lerp(sum / ring.len() as f32, step)
            }
        };
        mesh.points = mesh.points.par_iter().enumerate().map(moved).collect();
    }
    mesh
}
