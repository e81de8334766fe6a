//! What to show of takes that don't have the rig's vertices. An error that is NaN is unknown.

use std::collections::HashMap;

use glam::{IVec2, IVec3, Vec3};
use mimique_mesh::{SurfacePoint, vertex_normals};
use mimique_rig::Rig;
use rayon::prelude::*;

/// A marker speaks for the skin within this share of the head's size.
const MARKER_REACH: f32 = 0.14;
/// A vertex is unseen if no point of the cloud is within this share of the head's size.
const CLOUD_REACH: f32 = 0.025;
/// It is covered if that point lies nearer to other skin by this share of that reach.
const COVERED: f32 = 0.05;
/// The share of the head's size over which a cloud's slope is measured.
const RELIEF_CELL: f32 = 0.008;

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

/// Points in cubes, for finding the nearest within a cube's side.
struct Cells<'a> {
    points: &'a [Vec3],
    side: f32,
    members: HashMap<IVec3, Vec<usize>>,
}

impl<'a> Cells<'a> {
    fn new(points: &'a [Vec3], side: f32) -> Self {
        let mut members: HashMap<IVec3, Vec<usize>> = HashMap::new();
        for (index, point) in points.iter().enumerate().filter(|pair| pair.1.is_finite()) {
            members.entry((point / side).floor().as_ivec3()).or_default().push(index);
        }
        Self { points, side, members }
    }

    fn nearest(&self, to: Vec3) -> Option<usize> {
        let own = (to / self.side).floor().as_ivec3();
        let cell = |at: i32| own.saturating_add(IVec3::new(at % 3, at / 3 % 3, at / 9) - 1);
        let near = (0..27).filter_map(|at| self.members.get(&cell(at))).flatten();
        let spaced = near.map(|&index| (index, self.points[index].distance_squared(to)));
        let nearest = spaced.min_by(|a, b| a.1.total_cmp(&b.1))?;
        (nearest.1 < self.side * self.side).then_some(nearest.0)
    }
}

/// How far the nearest point of `cloud` lies off the skin at each vertex of the `posed` rig.
pub(super) fn of_cloud(rig: &Rig, posed: &[Vec3], cloud: &[Vec3]) -> Vec<f32> {
    let reach = CLOUD_REACH * rig.head_size();
    let (seen, skin) = rayon::join(|| Cells::new(cloud, reach), || Cells::new(posed, reach));
    let normals = vertex_normals(posed, &rig.mesh.polygons.triangles(), None);
    let error = |vertex: usize| {
        let point = cloud[seen.nearest(posed[vertex])?];
        let off = |vertex: usize| (point - posed[vertex]).dot(normals[vertex]).abs();
        // Eyeballs under lids and teeth behind lips are near the cloud too, but it isn't of them.
        (off(vertex) < off(skin.nearest(point)?) + COVERED * reach).then(|| off(vertex))
    };
    (0..posed.len()).into_par_iter().map(|vertex| error(vertex).unwrap_or(f32::NAN)).collect()
}

/// A brightness for each point of a `cloud` that has none: its relief, lit from the front and above.
pub(super) fn relief(rig: &Rig, cloud: &[Vec3]) -> Vec<f32> {
    let side = RELIEF_CELL * rig.head_size();
    let cell_of = |point: &Vec3| (point.truncate() / side).floor().as_ivec2();
    let mut fronts: HashMap<IVec2, Vec3> = HashMap::new();
    for point in cloud {
        let front = fronts.entry(cell_of(point)).or_insert(*point);
        *front = if point.z > front.z { *point } else { *front };
    }
    let shade = |point: &Vec3| {
        let beside =
            |step: IVec2| fronts.get(&cell_of(point).saturating_add(step)).unwrap_or(point);
        let normal =
            (beside(IVec2::X) - beside(-IVec2::X)).cross(beside(IVec2::Y) - beside(-IVec2::Y));
        normal.normalize_or(Vec3::Z).dot(Vec3::new(-0.36, 0.48, 0.8)).max(0.0).powi(2)
    };
    cloud.par_iter().map(shade).collect()
}
