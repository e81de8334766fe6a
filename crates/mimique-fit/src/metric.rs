//! How differences between the rig and a mesh are measured.
//!
//! The vertex and shape terms together are `rᵀWr` for the residual `r` on each
//! axis, with one sparse symmetric `W`. The vertex term is its diagonal. The
//! shape term is the squared gradient of the residual over each triangle, which
//! is the difference between the rig's and the take's deformation gradients; it
//! sums to the cotangent Laplacian. It ignores errors that are smooth in space,
//! such as most tracking jitter and differences of anatomy.

use mimique_rig::Rig;
use rayon::prelude::*;

/// At a shape weight of one, the shape term is this many times the vertex term for a typical shape.
const SHAPE_BALANCE: f64 = 1.4;

/// A sparse symmetric matrix over points: a diagonal and a Laplacian.
#[derive(Clone, Debug, Default)]
pub struct Metric {
    /// The weight of each point's own position.
    pub masses: Vec<f64>,
    starts: Vec<u32>,
    /// Each point's neighbours, with the weight of the difference from each.
    edges: Vec<(u32, f64)>,
}

impl Metric {
    /// Points that count on their own.
    pub fn diagonal(masses: Vec<f64>) -> Self {
        Self { starts: vec![0; masses.len() + 1], masses, edges: Vec::new() }
    }

    /// The vertex term with these `masses`, and a shape term on the triangles that have no
    /// corner sharper than `angle_degrees`. Seam copies count through their `weld` vertex.
    pub fn of_mesh(
        rig: &Rig,
        weld: &[u32],
        masses: Vec<f64>,
        [vertex_weight, shape_weight]: [f64; 2],
        angle_degrees: f64,
    ) -> Self {
        let mut metric = Self::diagonal(masses);
        if shape_weight > 0.0 {
            metric.add_triangles(rig, weld, angle_degrees);
            let scale = shape_weight * SHAPE_BALANCE * metric.typical_balance(rig);
            metric.edges.iter_mut().for_each(|edge| edge.1 *= scale);
        }
        metric.masses.iter_mut().for_each(|mass| *mass *= vertex_weight);
        metric
    }

    fn add_triangles(&mut self, rig: &Rig, weld: &[u32], angle_degrees: f64) {
        let sharpest = angle_degrees.max(0.01).to_radians().tan().recip();
        let mut halves = Vec::with_capacity(3 * rig.mesh.polygons.corners().len());
        for triangle in rig.mesh.polygons.triangles() {
            let corners = triangle.map(|vertex| weld[vertex as usize]);
            let points = corners.map(|vertex| rig.mesh.points[vertex as usize].as_dvec3());
            let mass = corners.iter().map(|&v| self.masses[v as usize]).fold(f64::MAX, f64::min);
            let double_area = (points[1] - points[0]).cross(points[2] - points[0]).length();
            let cotangents: [f64; 3] = std::array::from_fn(|i| {
                (points[(i + 1) % 3] - points[i]).dot(points[(i + 2) % 3] - points[i]) / double_area
            });
            if mass > 0.0 && cotangents.iter().all(|&cotangent| cotangent <= sharpest) {
                for (i, cotangent) in cotangents.into_iter().enumerate() {
                    let (a, b) = (corners[(i + 1) % 3], corners[(i + 2) % 3]);
                    halves.extend([(a, b, mass * cotangent), (b, a, mass * cotangent)]);
                }
            }
        }
        // A counting sort by first vertex, after which each short run is merged.
        let mut ends = vec![0; self.masses.len() + 1];
        halves.iter().for_each(|half| ends[half.0 as usize + 1] += 1);
        (1..ends.len()).for_each(|vertex| ends[vertex] += ends[vertex - 1]);
        let mut sorted = vec![(0, 0.0); halves.len()];
        for (from, to, weight) in halves {
            sorted[ends[from as usize]] = (to, weight);
            ends[from as usize] += 1;
        }
        let mut start = 0;
        for (vertex, &end) in ends[..self.masses.len()].iter().enumerate() {
            let first = self.edges.len();
            for &(to, weight) in &sorted[std::mem::replace(&mut start, end)..end] {
                match self.edges[first..].iter_mut().find(|edge| edge.0 == to) {
                    Some(edge) => edge.1 += weight,
                    None => self.edges.push((to, weight)),
                }
            }
            self.starts[vertex + 1] = self.edges.len() as u32;
        }
    }

    /// The median, over the motions of the rig, of the vertex term over the shape term.
    fn typical_balance(&self, rig: &Rig) -> f64 {
        let ratio = |offsets: &[glam::Vec3]| {
            let (mut vertex_term, mut shape_term) = (0.0, 0.0);
            for (vertex, &offset) in
                offsets.iter().enumerate().filter(|pair| *pair.1 != glam::Vec3::ZERO)
            {
                vertex_term += self.masses[vertex] * f64::from(offset.length_squared());
                for &(other, weight) in self.edges_of(vertex) {
                    shape_term += weight * f64::from(offset.dot(offset - offsets[other as usize]));
                }
            }
            // A motion that bends nothing, such as a loose piece sliding, says nothing of the balance.
            (shape_term > 1e-6 * vertex_term).then(|| vertex_term / shape_term)
        };
        let (defaults, mut rest) = (rig.graph.defaults(), Vec::new());
        rig.pose_into(&defaults, &mut rest);
        let tops: Vec<_> = rig.graph.controls().map(|node| node.max).enumerate().collect();
        let ratios: Vec<f64> = (tops.par_iter().step_by(tops.len().div_ceil(20).max(1)))
            .filter_map(|&(control, top)| {
                let mut controls = defaults.clone();
                controls[control] = top;
                let mut offsets = rig.pose(&controls);
                offsets.iter_mut().zip(&rest).for_each(|(point, rest)| *point -= *rest);
                ratio(&offsets)
            })
            .collect();
        mimique_core::median(ratios).unwrap_or(0.0)
    }

    fn edges_of(&self, point: usize) -> &[(u32, f64)] {
        &self.edges[self.starts[point] as usize..self.starts[point + 1] as usize]
    }

    /// Whether `point` counts at all.
    pub fn counts(&self, point: usize) -> bool {
        self.masses[point] > 0.0 || self.edges_of(point).iter().any(|edge| edge.1 != 0.0)
    }

    /// One row of `W`, as `(column, value)` with the diagonal first.
    #[inline(always)]
    pub fn row(&self, point: usize) -> impl Iterator<Item = (usize, f64)> {
        let edges = self.edges_of(point);
        let diagonal = self.masses[point] + edges.iter().map(|edge| edge.1).sum::<f64>();
        std::iter::once((point, diagonal))
            .chain(edges.iter().map(|&(to, weight)| (to as usize, -weight)))
    }
}
