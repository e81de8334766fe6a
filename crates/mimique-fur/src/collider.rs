//! The tables with which the GPU finds the skin nearest to a guide.

use std::collections::HashSet;

use glam::Vec3;
use mimique_groom::Skin;
use mimique_mesh::{Bounds, Mesh, SurfacePoint, area_normal, pieces};

use crate::Coat;

/// Cells along a side of the grids, which repeat through space. `simulate.wgsl` agrees.
pub(crate) const GRID: usize = 64;

/// The pieces of the mesh on which guides stand.
pub(crate) struct Collider {
    /// For each vertex, where its fan starts here. Then the fans, as the two other corners of each
    /// triangle. Then the samples, as three vertices and the weights of the last two.
    pub tables: Vec<u32>,
    pub first_sample: u32,
    pub sample_count: u32,
    /// The side of a cell: no two places that hair can reach share one.
    pub cell: f32,
}

impl Collider {
    pub fn new(mesh: &Mesh, skin: &Skin, coat: &Coat) -> Self {
        let count = skin.points.len();
        let piece = pieces(count, &mesh.polygons, Some(&skin.weld));
        let root_piece =
            |guide: &crate::coat::RestGuide| piece[guide.frame.root.vertices[0] as usize];
        let furred: HashSet<u32> = coat.guides.iter().map(root_piece).collect();
        let counts = |triangle: &[u32; 3]| {
            furred.contains(&piece[triangle[0] as usize])
                && area_normal(skin.points, *triangle) != Vec3::ZERO
        };
        let welded =
            skin.triangles.iter().map(|triangle| triangle.map(|at| skin.weld[at as usize]));
        let triangles: Vec<[u32; 3]> = welded.filter(counts).collect();

        let mut fans = vec![Vec::new(); count];
        for &[a, b, c] in &triangles {
            for [corner, next, last] in [[a, b, c], [b, c, a], [c, a, b]] {
                fans[corner as usize].extend([next, last]);
            }
        }
        let mut tables = vec![count as u32 + 1];
        fans.iter().for_each(|fan| tables.push(tables[tables.len() - 1] + fan.len() as u32));
        tables.extend(fans.into_iter().flatten());

        let points = || coat.guides.iter().flat_map(|guide| guide.points.iter().copied());
        let center = Bounds::of(points()).map_or(Vec3::ZERO, |bounds| bounds.center());
        let radius = points().map(|point| point.distance(center)).fold(1e-4, f32::max) + coat.reach;
        let cell = 2.0 * radius / (GRID - 3) as f32;
        let first_sample = tables.len();
        // One sample for each cell and side of the skin.
        let mut taken = HashSet::new();
        for triangle in triangles {
            let [a, b, c] = triangle.map(|vertex| skin.points[vertex as usize]);
            let normal = area_normal(skin.points, triangle);
            let axis = normal.abs().max_position();
            let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
            let cuts = ((longest / cell) as u32 + 1).min(2 * GRID as u32);
            for (u, v) in (0..cuts).flat_map(|u| (0..cuts - u).map(move |v| (u, v))) {
                let [u, v] = [u, v].map(|step| (step as f32 + 1.0 / 3.0) / cuts as f32);
                let point = SurfacePoint::on_triangle(triangle, u, v).position(skin.points);
                let key = ((point / cell).floor().as_ivec3(), axis, normal[axis] > 0.0);
                if point.distance(center) < radius && taken.insert(key) {
                    tables.extend(triangle);
                    tables.push((u * 65535.0) as u32 | ((v * 65535.0) as u32) << 16);
                }
            }
        }
        let sample_count = ((tables.len() - first_sample) / 4) as u32;
        Self { tables, first_sample: first_sample as u32, sample_count, cell }
    }
}
