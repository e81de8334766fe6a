//! The frames that normal maps are stated in, after Mikkelsen (2008).

use std::collections::HashMap;

use glam::{Vec3, Vec4};

use crate::Mesh;

/// For each polygon corner, the unit direction along the surface in which U grows, and a sign.
///
/// V grows along `sign × normal.cross(direction)`. Corners that share a place, a UV and a sign get
/// the mean of their triangles, weighted by angle. A mesh without UVs has no tangents.
pub fn corner_tangents(mesh: &Mesh, normals: &[Vec3]) -> Vec<Vec4> {
    let vertex = |corner: usize| mesh.polygons.corners()[corner] as usize;
    let uv = |corner: usize| mesh.uvs[mesh.corner_uvs[corner] as usize];
    if mesh.corner_uvs.is_empty() {
        return Vec::new();
    }
    let (mut slots, mut sums) = (HashMap::new(), Vec::<Vec4>::new());
    let mut of_corners = vec![0; mesh.corner_uvs.len()];
    for polygon in 0..mesh.polygons.len() {
        let range = mesh.polygons.corner_range(polygon);
        let fan = (range.start + 2..range.end).map(move |last| [range.start, last - 1, last]);
        let area = |[a, b, c]: [usize; 3]| (uv(b) - uv(a)).perp_dot(uv(c) - uv(a));
        let sign = if fan.clone().map(area).sum::<f32>() < 0.0 { -1.0f32 } else { 1.0 };
        for corner in range {
            let (point, uv) = (mesh.points[vertex(corner)], uv(corner));
            let key = [point.x, point.y, point.z, uv.x, uv.y, sign].map(f32::to_bits);
            of_corners[corner] = *slots.entry(key).or_insert_with(|| {
                sums.push(Vec3::ZERO.extend(sign));
                sums.len() - 1
            });
        }
        for [a, b, c] in fan.flat_map(|[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]) {
            let [first, second] = [b, c].map(|to| mesh.points[vertex(to)] - mesh.points[vertex(a)]);
            let along = (first * (uv(c) - uv(a)).y - second * (uv(b) - uv(a)).y) * sign;
            let along = along.reject_from_normalized(normals[vertex(a)]).normalize_or_zero();
            let angle = first.cross(second).length().atan2(first.dot(second));
            sums[of_corners[a]] += (along * angle).extend(0.0);
        }
    }
    let tangent = |(corner, &slot): (usize, &usize)| {
        let normal = normals[vertex(corner)].normalize_or(Vec3::Z);
        let along = sums[slot].truncate().reject_from_normalized(normal);
        along.normalize_or(normal.any_orthonormal_vector()).extend(sums[slot].w)
    };
    of_corners.iter().enumerate().map(tangent).collect()
}
