//! The light mesh laid out in an image: which point of it each texel shows.

use std::ops::Range;

use glam::{Mat3, Vec2, Vec3, Vec4};
use mimique_mesh::{Mesh, corner_tangents};

/// One triangle, with its corners' places in texels from the top left.
pub struct Facet {
    places: [Vec2; 3],
    pub points: [Vec3; 3],
    normals: [Vec3; 3],
    tangents: [Vec4; 3],
}

/// The triangles of the `chosen` polygons in an image of `size`, and how many of them leave it.
///
/// The image lies on the tile of UV space that holds the most, since it repeats on any other.
pub fn facets(mesh: &Mesh, normals: &[Vec3], chosen: &[usize], size: u32) -> (Vec<Facet>, usize) {
    let tangents = corner_tangents(mesh, normals);
    let uv = |corner: usize| mesh.uvs[mesh.corner_uvs[corner] as usize];
    let fan =
        |range: Range<usize>| (range.start + 2..range.end).map(move |c| [range.start, c - 1, c]);
    let triangles: Vec<_> =
        chosen.iter().flat_map(|&p| fan(mesh.polygons.corner_range(p))).collect();
    let tile_of = |corners: &[usize; 3]| (corners.map(uv).iter().sum::<Vec2>() / 3.0).floor();
    let mut tiles: Vec<[i32; 2]> = triangles.iter().map(|t| tile_of(t).as_ivec2().into()).collect();
    tiles.sort_unstable();
    let fullest = tiles.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).unwrap_or(&[]);
    let tile = Vec2::from(fullest.first().unwrap_or(&[0; 2]).map(|at| at as f32));
    let facet = |corners: &[usize; 3]| {
        let vertices = corners.map(|corner| mesh.polygons.corners()[corner] as usize);
        Facet {
            places: corners
                .map(|c| (Vec2::Y + (uv(c) - tile) * Vec2::new(1.0, -1.0)) * size as f32),
            points: vertices.map(|vertex| mesh.points[vertex]),
            normals: vertices.map(|vertex| normals[vertex]),
            tangents: corners.map(|corner| tangents[corner]),
        }
    };
    let facets = triangles.iter().filter(|corners| tile_of(corners) == tile).map(facet).collect();
    (facets, triangles.len() - fullest.len())
}

impl Facet {
    /// The columns or the rows, by `axis`, whose centres its box holds.
    pub fn span(&self, axis: usize) -> Range<usize> {
        let [a, b, c] = self.places.map(|place| place[axis] - 0.5);
        a.min(b).min(c).ceil() as usize..(a.max(b).max(c) + 1.0) as usize
    }

    /// The corners' weights at the centre of a texel, if that is on the triangle.
    pub fn weights(&self, column: usize, row: usize) -> Option<Vec3> {
        let center = Vec2::new(column as f32, row as f32) + 0.5;
        let [a, b, c] = self.places.map(|place| place - center);
        let weights = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
        Some(weights / weights.element_sum()).filter(|w| w.cmpge(Vec3::splat(-1e-5)).all())
    }

    /// The point with these `weights`, and the directions of U, V and the normal there.
    pub fn at(&self, weights: Vec3) -> (Vec3, Mat3) {
        let blend = |[a, b, c]: [Vec3; 3]| a * weights.x + b * weights.y + c * weights.z;
        let normal = blend(self.normals).normalize_or(self.normals[0]);
        let along = blend(self.tangents.map(Vec4::truncate)).reject_from_normalized(normal);
        let along = along.try_normalize().unwrap_or_else(|| normal.any_orthonormal_vector());
        (
            blend(self.points),
            Mat3::from_cols(along, normal.cross(along) * self.tangents[0].w, normal),
        )
    }
}

/// Gives each empty texel of a square image the value of a nearest full one.
///
/// Filling all of them keeps seams clean in the smallest mipmap too.
pub fn pad<T: Copy>(texels: &mut [T], size: usize, is_full: impl Fn(&T) -> bool) {
    let beside = |at: usize| {
        let sides =
            [(!at.is_multiple_of(size)).then(|| at - 1), (at % size + 1 < size).then(|| at + 1)];
        sides
            .into_iter()
            .chain([at.checked_sub(size), Some(at + size).filter(|&i| i < size * size)])
            .flatten()
    };
    let is_shore = |&at: &usize| is_full(&texels[at]) && beside(at).any(|i| !is_full(&texels[i]));
    let mut front: std::collections::VecDeque<usize> = (0..texels.len()).filter(is_shore).collect();
    while let Some(at) = front.pop_front() {
        for next in beside(at) {
            if !is_full(&texels[next]) {
                texels[next] = texels[at];
                front.push_back(next);
            }
        }
    }
}
