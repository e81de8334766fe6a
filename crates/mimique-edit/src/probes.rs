//! A few points of a rig and their slopes, without posing all of it.

use glam::{DMat3, DVec3};
use mimique_mesh::{Pose, SurfacePoint};
use mimique_rig::{FaceGraph, GraphJacobian, Rig};
use mimique_sparse::Dense;

/// One vertex's part in a point.
struct Part {
    point: usize,
    vertex: usize,
    weight: f64,
    /// The nodes that move it, each with its offset.
    offsets: Vec<(usize, DVec3)>,
}

/// Points on the skin of one rig, in head space and before any relaxation.
pub struct Probes<'a> {
    rig: &'a Rig,
    count: usize,
    parts: Vec<Part>,
}

impl<'a> Probes<'a> {
    /// Follows up to 800 of the vertices that shapes move, or of all if none does.
    pub fn spread(rig: &'a Rig) -> Self {
        let moving = rig.shapes.iter().flat_map(|shape| shape.vertices.iter().copied());
        let mut vertices: Vec<_> = moving.step_by(97).collect();
        if vertices.is_empty() {
            vertices.extend(0..rig.mesh.points.len() as u32);
        }
        vertices.sort_unstable();
        vertices.dedup();
        let sample = vertices.iter().step_by(1 + vertices.len() / 800);
        Self::new(rig, sample.map(|&vertex| SurfacePoint::vertex(vertex)))
    }

    /// Follows `points`, which must lie on `rig`.
    pub fn new(rig: &'a Rig, points: impl Iterator<Item = SurfacePoint>) -> Self {
        let mut probes = Self { rig, count: 0, parts: Vec::new() };
        for point in points {
            for (vertex, weight) in point.terms() {
                let offsets =
                    rig.shapes.iter().map(|shape| (shape.node, shape.offset(vertex).as_dvec3()));
                let offsets = offsets.filter(|pair| pair.1 != DVec3::ZERO).collect();
                probes.parts.push(Part {
                    point: probes.count,
                    vertex,
                    weight: weight.into(),
                    offsets,
                });
            }
            probes.count += 1;
        }
        probes
    }

    fn shaped(&self, part: &Part, values: &[f64]) -> DVec3 {
        let offsets = part.offsets.iter().map(|&(node, offset)| offset * values[node]);
        self.rig.mesh.points[part.vertex].as_dvec3() + offsets.sum::<DVec3>()
    }

    fn skinned(&self, part: &Part, point: DVec3, motions: &[Pose]) -> DVec3 {
        let joints = self.rig.skeleton.skin.of(part.vertex).iter();
        point
            + joints
                .map(|&(j, w)| (motions[j as usize].apply(point) - point) * f64::from(w))
                .sum::<DVec3>()
    }

    /// Where the points are, given the value of every node.
    pub fn positions(&self, values: &[f64]) -> Vec<DVec3> {
        let (motions, mut points) =
            (self.rig.skeleton.motions(values), vec![DVec3::ZERO; self.count]);
        for part in &self.parts {
            points[part.point] +=
                self.skinned(part, self.shaped(part, values), &motions) * part.weight;
        }
        points
    }

    /// The slope of each coordinate of each point by the controls `columns`, through `graph`.
    pub fn slopes(&self, graph: &FaceGraph, columns: &[usize], pose: &[f64]) -> Dense {
        const STEP: f64 = 1e-6;
        let mut jacobian = GraphJacobian::new(graph, columns);
        jacobian.evaluate(pose);
        let (values, mut slopes) = (jacobian.values(), Dense::zeros(3 * self.count, columns.len()));
        let mut add = |part: &Part, node: usize, by_node: DVec3| {
            let (columns, by_column) = jacobian.row(node);
            for (&column, slope) in columns.iter().zip(by_column) {
                (0..3).for_each(|axis| {
                    slopes[(3 * part.point + axis, column as usize)] +=
                        part.weight * slope * by_node[axis]
                });
            }
        };
        let motions = self.rig.skeleton.motions(values);
        for part in &self.parts {
            let origin = self.skinned(part, DVec3::ZERO, &motions);
            let [x, y, z] = DVec3::AXES.map(|axis| self.skinned(part, axis, &motions) - origin);
            part.offsets
                .iter()
                .for_each(|&(node, offset)| add(part, node, DMat3::from_cols(x, y, z) * offset));
        }
        let drives = self.rig.skeleton.joints.iter().flat_map(|joint| &joint.drives);
        let mut driving: Vec<_> = drives.map(|drive| drive.node).collect();
        driving.sort_unstable();
        driving.dedup();
        for node in driving {
            let mut nudged = values.to_vec();
            nudged[node] += STEP;
            let moved = self.rig.skeleton.motions(&nudged);
            for part in &self.parts {
                let point = self.shaped(part, values);
                add(
                    part,
                    node,
                    (self.skinned(part, point, &moved) - self.skinned(part, point, &motions))
                        / STEP,
                );
            }
        }
        slopes
    }
}

#[cfg(test)]
mod tests {
    use mimique_rig::{Drive, Joint};

    use super::*;

    #[test]
    fn slopes_match_finite_differences_through_shapes_and_joints() {
        let mut rig = mimique_heads::macaque();
        let mut joint = Joint::new("jaw", None, DVec3::Y * 0.01);
        joint.drives.push(Drive::new(
            rig.graph.find("jawOpen").unwrap(),
            DVec3::X * 0.4,
            DVec3::Z * 0.01,
        ));
        rig.skeleton.joints.push(joint);
        (0..rig.mesh.points.len()).for_each(|_| rig.skeleton.skin.push([(0, 0.6)]));
        let columns: Vec<_> = (0..52).collect();
        let pose: Vec<_> = (0..75).map(|control| 0.1 + 0.004 * f64::from(control)).collect();
        let points = (0..12)
            .map(|at| SurfacePoint::on_triangle([700 * at, 700 * at + 1, 700 * at + 2], 0.2, 0.3));
        let probes = Probes::new(&rig, points.clone());
        let (slopes, posed) = (probes.slopes(&rig.graph, &columns, &pose), rig.pose(&pose));
        let at = |pose: &[f64]| probes.positions(&rig.graph.evaluate(pose));
        assert!(
            points
                .zip(at(&pose))
                .all(|(point, own)| point.position(&posed).distance(own.as_vec3()) < 1e-6)
        );
        for column in columns {
            let [ahead, behind] = [1e-6, -1e-6].map(|step| {
                let mut moved = pose.clone();
                moved[column] += step;
                at(&moved)
            });
            for row in 0..slopes.rows() {
                let slope = (ahead[row / 3] - behind[row / 3])[row % 3] / 2e-6;
                assert!((slope - slopes[(row, column)]).abs() < 1e-7);
            }
        }
    }
}
