//! A mesh as something for hair to grow on.

use std::collections::HashMap;

use glam::{Mat3, Vec3};
use mimique_mesh::{Mesh, SurfaceIndex, SurfacePoint, area_normal, vertex_normals};
use rand::{Rng, RngExt};

/// A mesh's triangles and smooth normals, with its seams closed.
#[non_exhaustive]
pub struct Skin<'a> {
    /// The vertices.
    pub points: &'a [Vec3],
    /// The triangles, as [`Polygons::triangles`](mimique_mesh::Polygons::triangles) gives them.
    pub triangles: Vec<[u32; 3]>,
    /// For each vertex, the first at the same place.
    pub weld: Vec<u32>,
    /// For each vertex, a unit normal.
    pub normals: Vec<Vec3>,
}

/// How the skin carries a guide: its axes are the way that the hair lies, across it, and the normal.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RootFrame {
    /// The origin.
    pub root: SurfacePoint,
    /// The way that the hair lies, as weights on the two edges from the triangle's first vertex.
    pub lie: [f32; 2],
}

impl RootFrame {
    /// The axes on `skin`, as columns.
    pub fn axes(&self, skin: &Skin) -> Mat3 {
        let [a, b, c] = self.root.vertices.map(|vertex| skin.points[vertex as usize]);
        let normal = skin.normal(&self.root);
        let lie = ((b - a) * self.lie[0] + (c - a) * self.lie[1]).reject_from_normalized(normal);
        let lie = lie.normalize_or(normal.any_orthonormal_vector());
        Mat3::from_cols(lie, normal.cross(lie), normal)
    }
}

impl<'a> Skin<'a> {
    /// The surface of `mesh`.
    pub fn new(mesh: &'a Mesh) -> Self {
        Self::posed(mesh, &mesh.points)
    }

    /// The polygons of `mesh` on other `points`.
    pub fn posed(mesh: &Mesh, points: &'a [Vec3]) -> Self {
        let mut first = HashMap::with_capacity(points.len());
        let place = |point: &Vec3| (point + Vec3::ZERO).to_array().map(f32::to_bits);
        let weld: Vec<u32> =
            (0..).zip(points).map(|(at, point)| *first.entry(place(point)).or_insert(at)).collect();
        let triangles = mesh.polygons.triangles();
        let normals = vertex_normals(points, &triangles, Some(&weld));
        Self { points, triangles, weld, normals }
    }

    /// The smooth normal at `place`.
    pub fn normal(&self, place: &SurfacePoint) -> Vec3 {
        place.position(&self.normals).normalize_or(Vec3::Z)
    }

    /// A search tree, or `None` if no triangle has an area.
    pub fn index(&self) -> Option<SurfaceIndex> {
        SurfaceIndex::new(self.points, &self.triangles)
    }

    /// The frame of a guide that leaves `root` towards `direction`.
    pub fn frame(&self, mut root: SurfacePoint, direction: Vec3) -> RootFrame {
        let has_area = |triangle: [u32; 3]| area_normal(self.points, triangle) != Vec3::ZERO;
        if let [(vertex, _)] = root.terms().collect::<Vec<_>>()[..]
            && !has_area(root.vertices)
            && let Some(&triangle) =
                self.triangles.iter().find(|&&t| t.contains(&(vertex as u32)) && has_area(t))
        {
            let weights = triangle.map(|corner| f32::from(corner as usize == vertex));
            root = SurfacePoint { vertices: triangle, weights };
        }
        let [a, b, c] = root.vertices.map(|vertex| self.points[vertex as usize].as_dvec3());
        let (normal, direction) = ((b - a).cross(c - a), direction.as_dvec3());
        let lie =
            glam::dvec2(direction.cross(c - a).dot(normal), (b - a).cross(direction).dot(normal));
        RootFrame { root, lie: lie.normalize_or(glam::DVec2::X).as_vec2().to_array() }
    }

    /// `count` places with their triangles, in the triangles' order and as dense as `density` says.
    ///
    /// Only triangles with some `growth` are tried. Also returns the integral of the density,
    /// in square metres; if that is zero, there are no places.
    pub fn scatter(
        &self,
        growth: &[f32],
        density: impl Fn(usize, &SurfacePoint) -> f32,
        count: usize,
        random: &mut impl Rng,
    ) -> (Vec<(usize, SurfacePoint)>, f32) {
        let area = |index: usize| area_normal(self.points, self.triangles[index]).length() / 2.0;
        let grown =
            |&index: &usize| self.triangles[index].iter().any(|&v| growth[v as usize] > 0.0);
        let triangles: Vec<usize> = (0..self.triangles.len()).filter(grown).collect();
        // Triangles are cut into cells of about one place each, over which the density is even.
        let cell_area =
            triangles.iter().map(|&index| area(index)).sum::<f32>() / count.max(1) as f32;
        let (mut cells, mut total) = (Vec::new(), 0.0);
        for index in triangles {
            let cuts = ((area(index) / cell_area).sqrt().ceil() as u32).max(1);
            for (row, column) in (0..cuts).flat_map(|r| (0..2 * r + 1).map(move |c| (r, c))) {
                let cell = Cell { triangle: index, cuts, row, column };
                let middle = cell.place(self, 1.0 / 3.0, 1.0 / 3.0);
                let weight = density(index, &middle) * area(index) / (cuts * cuts) as f32;
                if weight > 0.0 {
                    total += f64::from(weight);
                    cells.push((total, cell));
                }
            }
        }
        if cells.is_empty() {
            return (Vec::new(), 0.0);
        }
        let mut at = 0;
        let place = |index: usize| {
            let wanted = (index as f64 + random.random::<f64>()) / count as f64 * total;
            while at + 1 < cells.len() && cells[at].0 < wanted {
                at += 1;
            }
            let (u, v): (f32, f32) = (random.random(), random.random());
            let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
            (cells[at].1.triangle, cells[at].1.place(self, u, v))
        };
        ((0..count).map(place).collect(), total as f32)
    }
}

/// One of the `cuts²` small triangles in a triangle.
struct Cell {
    triangle: usize,
    cuts: u32,
    row: u32,
    column: u32,
}

impl Cell {
    fn place(&self, skin: &Skin, u: f32, v: f32) -> SurfacePoint {
        let (x, y) = ((self.row - self.column / 2) as f32, (self.column / 2) as f32);
        let (u, v) = if self.column % 2 == 1 { (x - u, y + 1.0 - v) } else { (x + u, y + v) };
        let cuts = self.cuts as f32;
        SurfacePoint::on_triangle(skin.triangles[self.triangle], u / cuts, v / cuts)
    }
}
