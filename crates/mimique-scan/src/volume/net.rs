//! The surface between two sets of voxels, as a surface net (Gibson, 1998).

use std::collections::HashMap;

use glam::DVec3;
use mimique_mesh::{Mesh, Polygons, Volume};

use super::grid::Grid;

/// Quads that face the voxels `outside`, where the values cross `level`. It is open at the box.
pub fn surface(volume: &Volume, outside: &[bool], level: f32) -> Mesh {
    let (grid, values) = (Grid(volume.size), &volume.values);
    let (strides, is_mirrored) =
        (grid.strides(), volume.world_from_voxel.matrix3.determinant() < 0.0);
    // Each cell's vertex is the mean of the crossings on its edges.
    let (mut vertices, mut sums) = (HashMap::new(), Vec::<(DVec3, f64)>::new());
    let mut polygons = Polygons::new();
    for (axis, stride) in strides.into_iter().enumerate() {
        let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
        for index in (0..values.len() - stride).filter(|&i| outside[i] != outside[i + stride]) {
            let place = grid.place(index);
            let is_inner = |axis: usize| (1..grid.0[axis] - 1).contains(&place[axis]);
            if place[axis] + 1 == grid.0[axis] || !is_inner(u) || !is_inner(v) {
                continue;
            }
            let share = (level - values[index]) / (values[index + stride] - values[index]);
            // Where a cavity was stopped up, the values don't cross.
            let share = if (0.0..=1.0).contains(&share) { share } else { 0.5 };
            let crossing =
                DVec3::from(place.map(|at| at as f64)) + DVec3::AXES[axis] * f64::from(share);
            let mut quad = [0, strides[u], strides[u] + strides[v], strides[v]].map(|back| {
                let vertex = *vertices.entry(index - back).or_insert(sums.len());
                sums.resize(sums.len().max(vertex + 1), Default::default());
                sums[vertex] = (sums[vertex].0 + crossing, sums[vertex].1 + 1.0);
                vertex as u32
            });
            if outside[index] != is_mirrored {
                quad.reverse();
            }
            polygons.push(&quad);
        }
    }
    let point = |(sum, count): (DVec3, f64)| volume.world_from_voxel.transform_point3(sum / count);
    Mesh::new(sums.into_iter().map(|sum| point(sum).as_vec3()).collect(), polygons)
}
