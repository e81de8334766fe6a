//! Passive tissue at rest between its constraints.
//!
//! The energy is the stable neo-Hookean one of Smith, de Goes and Kim (2018), which survives
//! inversion. It is minimised by L-BFGS that starts from the factorised Laplacian of the rest
//! shape, as in Liu, Bouaziz and Kavan (2017), so no pose needs a factorisation of its own.

use glam::{DMat3, DVec3};
use mimique_core::Result;
use mimique_sparse::Cholesky;

/// Lamé's second parameter is 1. This first one makes Poisson's ratio 0.4.
const LAMBDA: f64 = 4.0;
/// The mean of the energy's stiffness over all directions.
const MEAN_STIFFNESS: f64 = (4.0 + LAMBDA) / 3.0;
/// How much stiffer a contact is than the tissue round its node.
const CONTACT: f64 = 4.0;
const MEMORY: usize = 5;

#[derive(Clone, Copy, Debug)]
struct Tetrahedron {
    nodes: [u32; 4],
    /// The inverse of its edges from the first node, at rest.
    inverse: DMat3,
    volume: f64,
}

/// What a node may not pass through.
#[derive(Clone, Copy, Debug)]
pub enum Contact {
    /// A sphere, which it may leave only if it `lifts`.
    Sphere { node: u32, center: DVec3, radius: f64, lifts: bool },
    /// Another node, which stays at least `gap` below it.
    Above { node: u32, other: u32, gap: f64 },
}

/// When a solve ends: after a step shorter than `step`, or after `iterations`.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    pub step: f64,
    pub iterations: usize,
}

pub struct Body {
    tetrahedra: Vec<Tetrahedron>,
    is_held: Vec<bool>,
    /// Each node's diagonal entry of the Laplacian.
    stiffness: Vec<f64>,
    laplacian: Cholesky,
}

#[inline(always)]
fn edges(points: &[DVec3], [a, b, c, d]: [u32; 4]) -> DMat3 {
    let from = |node: u32| points[node as usize] - points[a as usize];
    DMat3::from_cols(from(b), from(c), from(d))
}

fn dot(a: &[DVec3], b: &[DVec3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.dot(*b)).sum()
}

fn add_scaled(to: &mut [DVec3], factor: f64, from: &[DVec3]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += *from * factor);
}

impl Body {
    /// Tetrahedra without volume are left out. `touches` tells the nodes that usually have a contact.
    pub fn new(
        rest: &[DVec3],
        tetrahedra: &[[u32; 4]],
        is_held: Vec<bool>,
        touches: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let prepare = |&nodes: &[u32; 4]| {
            let edges = edges(rest, nodes);
            let longest = (0..3).map(|edge| edges.col(edge).length()).fold(0.0, f64::max);
            let volume = edges.determinant().abs() / 6.0;
            (volume > 1e-4 * longest.powi(3)).then(|| Tetrahedron {
                nodes,
                inverse: edges.inverse(),
                volume,
            })
        };
        let tetrahedra: Vec<_> = tetrahedra.iter().filter_map(prepare).collect();
        let (mut stiffness, mut entries) = (vec![0.0; rest.len()], Vec::new());
        for Tetrahedron { nodes, inverse, volume } in &tetrahedra {
            let [b, c, d] = [0, 1, 2].map(|row| inverse.row(row));
            let slopes = [-b - c - d, b, c, d];
            for (i, &node) in nodes.iter().enumerate() {
                let coupling = |j: usize| MEAN_STIFFNESS * volume * slopes[i].dot(slopes[j]);
                stiffness[node as usize] += coupling(i);
                let free =
                    (0..i).filter(|&j| !is_held[node as usize] && !is_held[nodes[j] as usize]);
                entries.extend(free.map(|j| (node, nodes[j], coupling(j))));
            }
        }
        for (node, &own) in stiffness.iter().enumerate() {
            let contact = if touches(node) { CONTACT / 6.0 } else { 1e-6 };
            entries.push((node as u32, node as u32, own * (1.0 + contact) + 1e-9));
        }
        Ok(Self { laplacian: Cholesky::new(rest.len(), entries)?, tetrahedra, is_held, stiffness })
    }

    pub fn tetrahedra(&self) -> usize {
        self.tetrahedra.len()
    }

    /// The energy at `points`. `slopes` gets its gradient by the nodes that are free.
    fn energy(&self, points: &[DVec3], contacts: &[Contact], slopes: &mut [DVec3]) -> f64 {
        slopes.fill(DVec3::ZERO);
        let mut energy = 0.0;
        for Tetrahedron { nodes, inverse, volume } in &self.tetrahedra {
            let DMat3 { x_axis: x, y_axis: y, z_axis: z } = edges(points, *nodes) * *inverse;
            let cofactor = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
            let swelling = x.dot(cofactor.x_axis) - 1.0;
            let stretch = x.length_squared() + y.length_squared() + z.length_squared() - 3.0;
            energy +=
                volume * (0.5 * stretch - swelling + 0.5 * (LAMBDA + 1.0) * swelling * swelling);
            let stress = DMat3::from_cols(x, y, z) + cofactor * ((LAMBDA + 1.0) * swelling - 1.0);
            let forces = stress * inverse.transpose() * *volume;
            slopes[nodes[0] as usize] -= forces.x_axis + forces.y_axis + forces.z_axis;
            (0..3).for_each(|corner| slopes[nodes[corner + 1] as usize] += forces.col(corner));
        }
        for contact in contacts {
            let (node, other, depth, normal) = match *contact {
                Contact::Sphere { node, center, radius, lifts } => {
                    let (normal, away) = (points[node as usize] - center).normalize_and_length();
                    (
                        node,
                        None,
                        if lifts { (radius - away).max(0.0) } else { radius - away },
                        normal,
                    )
                }
                Contact::Above { node, other, gap } => {
                    let apart = points[node as usize].y - points[other as usize].y;
                    (node, Some(other), (gap - apart).max(0.0), DVec3::Y)
                }
            };
            let force = CONTACT * self.stiffness[node as usize] * depth;
            energy += 0.5 * force * depth;
            slopes[node as usize] -= normal * force;
            other.iter().for_each(|&other| slopes[other as usize] += normal * force);
        }
        slopes
            .iter_mut()
            .zip(&self.is_held)
            .filter(|pair| *pair.1)
            .for_each(|p| *p.0 = DVec3::ZERO);
        energy
    }

    /// Moves the free nodes of `points` to where the tissue is at rest.
    pub fn settle(&self, points: &mut Vec<DVec3>, contacts: &[Contact], patience: Patience) {
        let mut slopes = vec![DVec3::ZERO; points.len()];
        let mut energy = self.energy(points, contacts, &mut slopes);
        let (mut trial, mut trial_slopes) = (points.clone(), slopes.clone());
        // Steps, the changes of slope that they made, and the products of the two.
        let mut history: Vec<(Vec<DVec3>, Vec<DVec3>, f64)> = Vec::new();
        for _ in 0..patience.iterations {
            let mut step = self.direction(&slopes, &history);
            let mut descent = dot(&step, &slopes);
            let reached = (0..12).find_map(|_| {
                trial.copy_from_slice(points);
                add_scaled(&mut trial, 1.0, &step);
                let reached = self.energy(&trial, contacts, &mut trial_slopes);
                if reached <= energy + 1e-4 * descent {
                    return Some(reached);
                }
                step.iter_mut().for_each(|step| *step *= 0.4);
                descent *= 0.4;
                None
            });
            let Some(reached) = reached else { return };
            std::mem::swap(points, &mut trial);
            if step.iter().all(|step| step.length_squared() < patience.step * patience.step) {
                return;
            }
            let change: Vec<_> = trial_slopes.iter().zip(&slopes).map(|(a, b)| a - b).collect();
            std::mem::swap(&mut slopes, &mut trial_slopes);
            energy = reached;
            let curvature = dot(&step, &change);
            if curvature > 0.0 {
                history.drain(..history.len().saturating_sub(MEMORY - 1));
                history.push((step, change, curvature));
            }
        }
    }

    fn direction(&self, slopes: &[DVec3], history: &[(Vec<DVec3>, Vec<DVec3>, f64)]) -> Vec<DVec3> {
        let mut step: Vec<_> = slopes.iter().map(|slope| -*slope).collect();
        let mut shares = Vec::new();
        for (earlier, change, curvature) in history.iter().rev() {
            shares.push(dot(earlier, &step) / curvature);
            add_scaled(&mut step, -shares[shares.len() - 1], change);
        }
        let mut rows: Vec<_> = step.iter().map(DVec3::to_array).collect();
        self.laplacian.solve(&mut rows);
        step.iter_mut().zip(rows).for_each(|(step, row)| *step = row.into());
        for ((earlier, change, curvature), share) in history.iter().zip(shares.into_iter().rev()) {
            let share = share - dot(change, &step) / curvature;
            add_scaled(&mut step, share, earlier);
        }
        step
    }
}

/// The six tetrahedra of a cube whose corner `x + 2y + 4z` is given. Neighbours' faces agree.
pub fn split_cube(corners: [u32; 8]) -> [[u32; 4]; 6] {
    [[1, 3], [1, 5], [2, 3], [2, 6], [4, 5], [4, 6]].map(|[a, b]| [0, a, b, 7].map(|c| corners[c]))
}

/// The corners of the one of those that holds a point of the unit cube, with their weights.
pub fn in_cube(corners: [u32; 8], point: [f64; 3]) -> [(u32, f64); 4] {
    let mut axes = [0, 1, 2];
    axes.sort_by(|&a, &b| point[b].total_cmp(&point[a]));
    let [a, b, c] = axes.map(|axis| point[axis]);
    let (first, second) = (1 << axes[0], 1 << axes[0] | 1 << axes[1]);
    [(0, 1.0 - a), (first, a - b), (second, b - c), (7, c)]
        .map(|(at, weight)| (corners[at], weight))
}

#[cfg(test)]
mod tests {
    use glam::DQuat;
    use proptest::prelude::*;

    use super::*;

    const SIDE: u32 = 4;
    const THOROUGH: Patience = Patience { step: 1e-9, iterations: 2000 };

    /// A cube of unit cells, held where `is_held` says.
    fn block(is_held: impl Fn(DVec3) -> bool) -> (Vec<DVec3>, Body) {
        let place = |node: u32| [node % SIDE, node / SIDE % SIDE, node / SIDE / SIDE];
        let rest: Vec<_> = (0..SIDE.pow(3)).map(|n| DVec3::from(place(n).map(f64::from))).collect();
        let cube = |node: u32| {
            std::array::from_fn(|c| {
                node + (c as u32 & 1) + SIDE * (c as u32 >> 1 & 1) + SIDE * SIDE * (c as u32 >> 2)
            })
        };
        let cells = (0..SIDE.pow(3)).filter(|&node| place(node).iter().all(|&at| at < SIDE - 1));
        let tetrahedra: Vec<_> = cells.flat_map(|node| split_cube(cube(node))).collect();
        let held = rest.iter().map(|&point| is_held(point)).collect();
        let body = Body::new(&rest, &tetrahedra, held, |_| false).unwrap();
        (rest, body)
    }

    fn worst(points: &[DVec3], rest: &[DVec3], exact: impl Fn(DVec3) -> DVec3) -> f64 {
        points.iter().zip(rest).map(|(a, &b)| a.distance(exact(b))).fold(0.0, f64::max)
    }

    #[test]
    fn tissue_follows_a_rigid_motion_of_its_skin() {
        let (rest, body) = block(|point| point.z == 0.0);
        let moved = |point| DQuat::from_rotation_x(0.8) * point + DVec3::new(1.0, -2.0, 0.5);
        let mut points =
            rest.iter().map(|&p| if p.z == 0.0 { moved(p) } else { p + DVec3::Z }).collect();
        body.settle(&mut points, &[], THOROUGH);
        assert!(worst(&points, &rest, moved) < 1e-5);
    }

    #[test]
    fn a_stretched_bar_narrows_as_the_material_law_says() {
        // With no stress across it, n + n·s·((λ + 1)(n²s − 1) − 1) = 0.
        let stretch = 1.4;
        let narrowing = ((1.0 + (1.0 - 1.0 / stretch) / (LAMBDA + 1.0)) / stretch).sqrt();
        let exact = |point: DVec3| point * DVec3::new(narrowing, narrowing, stretch);
        let is_end = |point: DVec3| point.z == 0.0 || point.z == 3.0;
        let (rest, body) = block(is_end);
        let mut points = rest.iter().map(|&p| if is_end(p) { exact(p) } else { p }).collect();
        body.settle(&mut points, &[], THOROUGH);
        assert!(worst(&points, &rest, exact) < 1e-5);
    }

    #[test]
    fn tissue_slides_on_a_floor_lifts_off_it_and_never_sinks_in() {
        let (rest, body) = block(|point| point.z == 3.0);
        let settled = |shift: DVec3, lifts: bool| {
            let floor = |node: u32| {
                let center = rest[node as usize] - DVec3::Z * 1e6;
                Contact::Sphere { node, center, radius: 1e6, lifts }
            };
            let contacts: Vec<_> = (0..SIDE * SIDE).map(floor).collect();
            let mut points = rest.iter().map(|&p| if p.z == 3.0 { p + shift } else { p }).collect();
            body.settle(&mut points, &contacts, THOROUGH);
            points
        };
        let floor = |points: Vec<DVec3>| points[..16].iter().map(|p| p.z.abs()).fold(0.0, f64::max);
        assert!(worst(&settled(DVec3::X, false), &rest, |point| point + DVec3::X) < 1e-4);
        assert!(worst(&settled(DVec3::Z, true), &rest, |point| point + DVec3::Z) < 1e-4);
        assert!(floor(settled(DVec3::Z * 0.5, false)) < 0.02);
        assert!(floor(settled(DVec3::Z * -0.5, true)) < 0.03);
    }

    proptest! {
        #![proptest_config(mimique_testkit::seeded(12))]

        #[test]
        fn the_gradient_matches_finite_differences(noise in prop::collection::vec(-0.6..0.6f64, 192)) {
            let (rest, body) = block(|_| false);
            let points: Vec<_> =
                rest.iter().zip(noise.chunks(3)).map(|(p, n)| p + DVec3::from_slice(n)).collect();
            let center = DVec3::new(1.0, 2.0, -5.0);
            let contacts = [
                Contact::Sphere { node: 1, center, radius: 5.0, lifts: false },
                Contact::Sphere { node: 2, center, radius: 7.0, lifts: true },
                Contact::Sphere { node: 3, center, radius: 1.0, lifts: true },
                Contact::Above { node: 20, other: 28, gap: 0.0 },
            ];
            let (mut slopes, mut spare) = (points.clone(), points.clone());
            body.energy(&points, &contacts, &mut slopes);
            for (node, axis) in (0..points.len()).flat_map(|node| (0..3).map(move |axis| (node, axis))) {
                let [ahead, behind] = [1e-6, -1e-6].map(|step| {
                    let mut moved = points.clone();
                    moved[node][axis] += step;
                    body.energy(&moved, &contacts, &mut spare)
                });
                prop_assert!(((ahead - behind) / 2e-6 - slopes[node][axis]).abs() < 1e-5);
            }
        }

        #[test]
        fn a_point_is_the_mix_of_its_tetrahedrons_corners(point in prop::array::uniform3(0.0..1.0f64)) {
            let corners = [0, 1, 2, 3, 4, 5, 6, 7];
            let found = in_cube(corners, point);
            let place = |c: u32| DVec3::from([c & 1, c >> 1 & 1, c >> 2].map(f64::from));
            let mix: DVec3 = found.iter().map(|&(corner, weight)| place(corner) * weight).sum();
            prop_assert!(mix.distance(point.into()) < 1e-12 && found.iter().all(|pair| pair.1 >= 0.0));
            prop_assert!(split_cube(corners).contains(&found.map(|pair| pair.0)));
        }
    }
}
