//! What a cloud shows beyond the rig's shapes, as a displacement of the skin.
//!
//! Each vertex takes the move that best meets the pulls round it, as in Lucas and Kanade's optical
//! flow. "Round it" is a diffusion along the mesh, so one lip never drags the other, the same
//! factors serve every frame, and the displacement fades out where nothing is seen.

mod components;

use glam::{DMat3, DVec3, Vec3};
use mimique_core::Result;
use mimique_mesh::{Pose, area_normal, ramp};
use mimique_sparse::Cholesky;

pub use self::components::{Components, Learner};
use crate::cloud::Cloud;
use crate::face::Face;
use crate::matching::{Focus, Looks, Match, Sight};

/// How many millimetres a pull spreads, in a broad and in a fine round.
const SPREADS: [f64; 2] = [5.0, 2.0];
/// The weight that holds the skin where it is, where a fully trusted cloud has 1.
const HOLD: f64 = 0.15;
/// Within the first many millimetres of the lids, a cloud that stands out by the second is lashes.
const LASH_TIPS: f32 = 16.0;
const LASH_LIFT: f32 = 0.6;
const NONE: u32 = u32::MAX;

/// One refinement of the displacements: its matches, and which of the spreads it has.
pub struct Round(Focus, usize);

const BROAD: Round = Round(Focus { reach: 0, band: 1, tolerance: 2.5 }, 0);
const FINE: Round = Round(Focus { reach: 0, band: 0, tolerance: 1.5 }, 1);
const FAR: Round = Round(Focus { reach: 1, band: 2, tolerance: 4.0 }, 0);
/// For each frame.
pub const ROUNDS: [Round; 2] = [BROAD, FINE];
/// For a performer at rest, who may be far from the rig.
pub const NEUTRAL: [Round; 4] = [FAR, BROAD, BROAD, FINE];

/// The rig as near to a cloud as its controls take it.
pub struct Settled {
    pub cloud: Cloud,
    /// In head space.
    pub points: Vec<Vec3>,
    pub head: Pose,
    pub sight: Sight,
    pub looks: Looks,
}

/// The vertices that can be displaced, or *nodes*.
pub struct Skin {
    /// Each vertex's node, which its seam copies share.
    nodes: Vec<u32>,
    diffusions: [Cholesky; 2],
}

impl Skin {
    pub fn new(face: &Face) -> Result<Self> {
        let (mm, mut nodes, mut count) = (face.ball.mm(), vec![NONE; face.rest.len()], 0);
        let (mut areas, mut links) = (Vec::new(), Vec::new());
        for &triangle in &face.skin {
            let points = triangle.map(|vertex| face.rest[vertex as usize]);
            let area = area_normal(&face.rest, triangle).length() / 2.0;
            if area < 1e-6 * mm * mm {
                continue;
            }
            let corners = triangle.map(|vertex| {
                if nodes[vertex as usize] == NONE {
                    (nodes[vertex as usize], count) = (count, count + 1);
                }
                nodes[vertex as usize]
            });
            for (at, a, b) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
                let cotangent = (points[a] - points[at]).dot(points[b] - points[at]) / (2.0 * area);
                let weight = f64::from(mm * mm * cotangent.clamp(0.0, 20.0) / 2.0);
                let [at, a, b] = [at, a, b].map(|corner| corners[corner]);
                links.extend([(a, a, weight), (b, b, weight), (a, b, -weight)]);
                areas.push((at, at, f64::from(area / 3.0)));
            }
        }
        let nodes = face.weld.iter().map(|&first| nodes[first as usize]).collect();
        // A rig of rigid pieces alone has no node, and a matrix needs one.
        areas.extend((count == 0).then_some((0, 0, 1.0)));
        let [broad, fine] = SPREADS.map(|spread| {
            let links = links.iter().map(|&(a, b, weight)| (a, b, weight * spread * spread));
            Cholesky::new(count.max(1) as usize, links.chain(areas.iter().copied()))
        });
        Ok(Self { nodes, diffusions: [broad?, fine?] })
    }

    /// No displacement of any node.
    pub fn still(&self) -> Vec<Vec3> {
        vec![Vec3::ZERO; self.diffusions[0].size()]
    }

    /// Adds each node's displacement to its vertices among `points`.
    pub fn displace(&self, points: &mut [Vec3], displacements: &[Vec3]) {
        for (point, &node) in points.iter_mut().zip(&self.nodes).filter(|pair| *pair.1 != NONE) {
            *point += displacements[node as usize];
        }
    }

    /// The displacements that take the rig onto its cloud, refined in each of the `rounds`.
    pub fn displacements(&self, face: &Face, settled: Settled, rounds: &[Round]) -> Vec<Vec3> {
        let Settled { cloud, points, head, mut sight, looks } = settled;
        let mut displacements = self.still();
        for (round, &Round(focus, spread)) in rounds.iter().enumerate() {
            if round > 0 {
                let mut points = points.clone();
                self.displace(&mut points, &displacements);
                sight = Sight::new(face, &points, head, &cloud, Some(&sight));
            }
            let (matches, _) = sight.matches(face, &cloud, &looks, focus);
            self.improve(face, &matches, spread, &mut displacements);
        }
        displacements
    }

    /// Improves `displacements`, given the `matches` of the face that they displace.
    fn improve(&self, face: &Face, matches: &[Match], spread: usize, displacements: &mut [Vec3]) {
        let mut sums = vec![[0.0; 9]; displacements.len()];
        for (sample, found) in face.samples.iter().zip(matches).filter(|m| m.1.surface.weight > 0.0)
        {
            let may_be_lashes = ramp(0.0, -LASH_LIFT, found.surface.miss / face.ball.mm())
                * ramp(LASH_TIPS, LASH_TIPS * 0.7, sample.from_lids);
            let (mut own, belief) = ([0.0; 9], sample.bareness * (1.0 - may_be_lashes));
            for pull in [found.surface, found.slide] {
                let (d, wanted) = (pull.direction, pull.direction * -pull.miss);
                let terms =
                    [d * d, d * Vec3::new(d.y, d.z, d.x), wanted].map(|three| three.to_array());
                own.iter_mut()
                    .zip(terms.as_flattened())
                    .for_each(|(to, term)| *to += pull.weight.min(1.0) * belief * term);
            }
            for (vertex, share) in sample.terms().filter(|term| self.nodes[term.0] != NONE) {
                let to = sums[self.nodes[vertex] as usize].iter_mut();
                to.zip(own).for_each(|(to, term)| *to += f64::from(sample.area * share * term));
            }
        }
        self.diffusions[spread].solve(&mut sums);
        for (displacement, [xx, yy, zz, xy, yz, zx, x, y, z]) in displacements.iter_mut().zip(sums)
        {
            let firmness = [xx + HOLD, xy, zx, xy, yy + HOLD, yz, zx, yz, zz + HOLD];
            *displacement +=
                (DMat3::from_cols_array(&firmness).inverse() * DVec3::new(x, y, z)).as_vec3();
        }
    }
}
