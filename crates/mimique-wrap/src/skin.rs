//! A head's skin as a welded triangle mesh, measured in head sizes.

use glam::Vec3;
use meshopt::{SimplifyOptions, VertexDataAdapter};
use mimique_mesh::{Adjacency, SurfacePoint, area_normal, vertex_normals};

use crate::sides::Label;
use crate::weld::{edge_uses, on_border, wind_alike};

/// Cotangent weights are held in this range, so that slivers neither tear nor lock the mesh.
const EDGE_WEIGHTS: (f64, f64) = (0.02, 20.0);

/// Triangles that face outwards, with what is known of each vertex.
#[derive(Clone)]
pub struct Skin {
    pub points: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub normals: Vec<Vec3>,
    pub border: Vec<bool>,
    pub labels: Vec<Label>,
    /// From 0 to 1, how far each vertex takes part in matching.
    pub grip: Vec<f32>,
    /// Each vertex's number in the mesh that the skin was taken from.
    pub vertices: Vec<u32>,
}

/// A point of a skin, with all by which its like is found on another.
#[derive(Clone, Copy, Debug, Default)]
pub struct Probe {
    pub point: Vec3,
    /// Zero matches any normal.
    pub normal: Vec3,
    pub label: Label,
}

/// The value at `spot` of what has a number at each vertex.
#[inline]
pub fn blend(spot: &SurfacePoint, value: impl Fn(usize) -> f32) -> f32 {
    let ([a, b, c], [u, v, w]) = (spot.vertices, spot.weights);
    value(a as usize) * u + value(b as usize) * v + value(c as usize) * w
}

impl Skin {
    /// The skin of these `triangles`, without the `points` that they don't use.
    pub fn new(points: &[Vec3], mut triangles: Vec<[u32; 3]>) -> Self {
        let mut numbers = vec![None; points.len()];
        let mut vertices = Vec::new();
        for vertex in triangles.as_flattened_mut() {
            *vertex = *numbers[*vertex as usize].get_or_insert_with(|| {
                vertices.push(*vertex);
                vertices.len() as u32 - 1
            });
        }
        let uses = edge_uses(&triangles);
        wind_alike(&mut triangles, &uses);
        let points: Vec<_> = vertices.iter().map(|&vertex| points[vertex as usize]).collect();
        Self {
            normals: vertex_normals(&points, &triangles, None),
            border: on_border(points.len(), &uses),
            labels: vec![Label::default(); points.len()],
            grip: vec![1.0; points.len()],
            points,
            triangles,
            vertices,
        }
    }

    /// Some of the skin's vertices, joined by other `triangles`.
    pub fn part(&self, triangles: Vec<[u32; 3]>) -> Self {
        let mut part = Self::new(&self.points, triangles);
        for (at, vertex) in part.vertices.iter_mut().enumerate() {
            part.labels[at] = self.labels[*vertex as usize];
            part.grip[at] = self.grip[*vertex as usize];
            *vertex = self.vertices[*vertex as usize];
        }
        part
    }

    /// The skin with about `count` triangles, or as it is if it has few more than that.
    pub fn coarsened(&self, count: usize) -> Self {
        /// No collapse moves the surface by more than this, in head sizes.
        const ERROR: f32 = 0.01;
        if 2 * self.triangles.len() <= 3 * count {
            return self.clone();
        }
        let positions = VertexDataAdapter::new(meshopt::typed_to_bytes(&self.points), 12, 0)
            .expect("a point is twelve bytes");
        let options = SimplifyOptions::Regularize | SimplifyOptions::ErrorAbsolute;
        let corners = self.triangles.as_flattened();
        let kept = meshopt::simplify(corners, &positions, 3 * count, ERROR, options, None);
        if kept.is_empty() { self.clone() } else { self.part(kept.as_chunks().0.to_vec()) }
    }

    /// Gives the skin other points.
    pub fn move_to(&mut self, points: Vec<Vec3>) {
        self.normals = vertex_normals(&points, &self.triangles, None);
        self.points = points;
    }

    pub fn turn_inside_out(&mut self) {
        self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        self.normals.iter_mut().for_each(|normal| *normal = -*normal);
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn rings(&self) -> Adjacency {
        Adjacency::new(self.len(), &self.triangles.iter().collect(), None)
    }

    /// A third of the area round each vertex, and never none.
    pub fn areas(&self) -> Vec<f32> {
        let mut areas = vec![0.0; self.len()];
        for &triangle in &self.triangles {
            let share = area_normal(&self.points, triangle).length() / 6.0;
            triangle.iter().for_each(|&vertex| areas[vertex as usize] += share);
        }
        let least = (1e-3 * areas.iter().sum::<f32>() / self.len() as f32).max(1e-12);
        areas.into_iter().map(|area| area.max(least)).collect()
    }

    /// The centre of its area.
    pub fn middle(&self) -> Vec3 {
        let areas = self.areas();
        let moment: Vec3 = self.points.iter().zip(&areas).map(|(&point, &area)| point * area).sum();
        moment / areas.iter().sum::<f32>()
    }

    /// Each edge with its cotangent weight.
    pub fn weighted_edges(&self) -> Vec<(u32, u32, f64)> {
        let mut edges = Vec::new();
        for uses in edge_uses(&self.triangles).chunk_by(|a, b| a.ends == b.ends) {
            let [a, b] = uses[0].ends;
            let mut weight = 0.0;
            for edge in uses {
                let apex = self.triangles[edge.triangle as usize][edge.facing as usize];
                let arm =
                    |end: u32| (self.points[end as usize] - self.points[apex as usize]).as_dvec3();
                weight += arm(a).dot(arm(b)) / arm(a).cross(arm(b)).length().max(1e-30) / 2.0;
            }
            edges.push((a, b, weight.clamp(EDGE_WEIGHTS.0, EDGE_WEIGHTS.1)));
        }
        edges
    }

    pub fn vertex_probe(&self, vertex: usize) -> Probe {
        Probe {
            point: self.points[vertex],
            normal: self.normals[vertex],
            label: self.labels[vertex],
        }
    }

    #[inline]
    pub fn probe(&self, spot: &SurfacePoint) -> Probe {
        let ([a, b, c], [u, v, w]) = (spot.vertices.map(|vertex| vertex as usize), spot.weights);
        let mix = |values: &[Vec3]| values[a] * u + values[b] * v + values[c] * w;
        let label = Label {
            side: blend(spot, |vertex| self.labels[vertex].side),
            depth: blend(spot, |vertex| self.labels[vertex].depth),
        };
        Probe { point: mix(&self.points), normal: mix(&self.normals).normalize_or_zero(), label }
    }

    /// Whether `spot` is on the skin's border, where all that lies beyond finds its nearest point.
    pub fn is_border(&self, spot: &SurfacePoint) -> bool {
        spot.weights.contains(&0.0) && spot.terms().all(|(vertex, _)| self.border[vertex])
    }
}
