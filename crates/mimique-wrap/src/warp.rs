//! The first guess: a similarity, then a smooth bending of space, from paired points.
//!
//! The bending is Gaussian-process regression with a Matérn kernel of order 3/2. Like a
//! thin-plate spline it is smooth between the points, but it dies away beyond them, so a
//! body far below the face is moved by the similarity alone.

use glam::{DVec3, Vec3};
use mimique_core::{Error, Result};
use mimique_mesh::{Similarity, fit_similarity};
use mimique_sparse::Cholesky;

/// How far a point's influence carries, in head sizes.
const REACH: f64 = 0.3;
/// The variance of a trusted pair, relative to that of the bending. It lets two points that
/// touch on one head part on the other without tearing the space between, and keeps a landmark
/// that is a little off from stretching the forehead.
const NOISE: f64 = 0.03;

/// A point of the source's space, and its place in the target's.
#[derive(Clone, Copy)]
pub struct Pair {
    pub from: Vec3,
    pub to: Vec3,
    /// Up to 1, for a pair that the user gave.
    pub trust: f32,
}

/// A map from the source's space to the target's, which is measured in head sizes.
pub struct Warp {
    similarity: Similarity,
    /// Each point after the similarity, with its coefficient.
    terms: Vec<(DVec3, DVec3)>,
}

fn kernel(a: DVec3, b: DVec3) -> f64 {
    let distance = a.distance(b) / REACH;
    (1.0 + distance) * (-distance).exp()
}

impl Warp {
    pub fn new(pairs: &[Pair]) -> Result<Self> {
        let pairs: Vec<_> = (pairs.iter().filter(|pair| pair.trust > 0.0))
            .map(|&Pair { from, to, trust }| (from.as_dvec3(), to.as_dvec3(), f64::from(trust)))
            .collect();
        if !spans_plane(pairs.iter().map(|p| p.0)) || !spans_plane(pairs.iter().map(|p| p.1)) {
            let problem = format!(
                "the two meshes share {} landmarks, and a wrap needs three that aren't in a line",
                pairs.len()
            );
            return Err(Error::input(problem, "give both meshes more landmarks of the same names"));
        }
        let similarity = fit_similarity(pairs.iter().copied());
        let centers: Vec<_> = pairs.iter().map(|pair| similarity.apply(pair.0)).collect();
        let mut entries = Vec::new();
        for (row, (&center, pair)) in (0..).zip(centers.iter().zip(&pairs)) {
            let earlier = (0..=row).zip(&centers);
            entries.extend(earlier.map(|(column, &other)| (row, column, kernel(center, other))));
            entries.push((row, row, NOISE / (pair.2 * pair.2)));
        }
        let mut rows: Vec<_> =
            pairs.iter().zip(&centers).map(|(pair, center)| (pair.1 - center).to_array()).collect();
        Cholesky::new(rows.len(), entries)?.solve(&mut rows);
        let terms = centers.into_iter().zip(rows.into_iter().map(DVec3::from)).collect();
        Ok(Self { similarity, terms })
    }

    /// Where `point` goes.
    pub fn apply(&self, point: Vec3) -> Vec3 {
        let moved = self.similarity.apply(point.as_dvec3());
        let bend = self.terms.iter().map(|&(center, weight)| weight * kernel(moved, center));
        (moved + bend.sum::<DVec3>()).as_vec3()
    }
}

/// Whether the points fix a rotation: some lie off the line by a hundredth of its length.
pub fn spans_plane(points: impl Iterator<Item = DVec3> + Clone) -> bool {
    let Some(first) = points.clone().next() else { return false };
    let offsets = points.map(move |point| point - first);
    let longest = offsets.clone().max_by(|a, b| a.length().total_cmp(&b.length()));
    let line = longest.unwrap_or_default();
    offsets.into_iter().any(|offset| offset.cross(line).length() > 0.01 * line.length_squared())
}
