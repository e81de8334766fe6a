//! An error for each vertex, from takes that don't have the rig's vertices. NaN is unknown.

use std::collections::HashMap;

use glam::{IVec3, Vec3};
use mimique_mesh::{SurfacePoint, vertex_normals};
use mimique_rig::Rig;
use rayon::prelude::*;

/// A marker speaks for the skin within this share of the head's size.
const MARKER_REACH: f32 = 0.14;
/// A vertex is unseen if no point of the cloud is within this share of the head's size.
const CLOUD_REACH: f32 = 0.025;

/// The mean of the `errors` of the `markers` near each vertex of the `posed` rig.
pub(super) fn of_markers(
    rig: &Rig,
    posed: &[Vec3],
    markers: &[(String, SurfacePoint)],
    errors: &[f32],
) -> Vec<f32> {
    let reach = MARKER_REACH * rig.head_size();
    let places = markers.iter().map(|marker| marker.1.position(posed));
    let seen: Vec<_> = places.zip(errors).filter(|pair| pair.1.is_finite()).collect();
    let mean = |point: &Vec3| {
        let (mut sum, mut total) = (0.0, 0.0);
        for &(place, &error) in &seen {
            // Franke and Little's weights: endless at the marker, and nothing at its reach.
            let weight = (reach / place.distance(*point).max(1e-3 * reach) - 1.0).max(0.0).powi(2);
            (sum, total) = (sum + weight * error, total + weight);
        }
        sum / total
    };
    posed.iter().map(mean).collect()
}

/// How far the nearest point of `cloud` lies off the skin at each vertex of the `posed` rig.
pub(super) fn of_cloud(rig: &Rig, posed: &[Vec3], cloud: &[Vec3]) -> Vec<f32> {
    let reach = CLOUD_REACH * rig.head_size();
    let cell_of = |point: Vec3| (point / reach).floor().as_ivec3();
    let mut cells: HashMap<IVec3, Vec<Vec3>> = HashMap::new();
    for &point in cloud.iter().filter(|point| point.is_finite()) {
        cells.entry(cell_of(point)).or_default().push(point);
    }
    let normals = vertex_normals(posed, &rig.mesh.polygons.triangles(), None);
    let off_skin = |(&vertex, normal): (&Vec3, &Vec3)| {
        let step = |at: i32| IVec3::new(at % 3, at / 3 % 3, at / 9) - 1;
        let near = (0..27).filter_map(|at| cells.get(&cell_of(vertex).saturating_add(step(at))));
        let offsets = near.flatten().map(|point| point - vertex);
        let nearest = offsets.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        nearest.filter(|o| o.length() < reach).map_or(f32::NAN, |o| o.dot(*normal).abs())
    };
    posed.par_iter().zip(&normals).map(off_skin).collect()
}
