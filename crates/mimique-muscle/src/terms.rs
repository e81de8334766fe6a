//! What the shapes of a model are weighted by: each strain, and a few products.
//!
//! A *vector* is every strain, then the jaw's three controls, then the gaze's four.

use mimique_rig::Muscles;

use crate::atlas::Atlas;
use crate::jaw;

/// What a term may move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// The skin near this curve.
    Curve(usize),
    Jaw,
    /// The skin round this eye.
    Eye(usize),
}

pub struct Term {
    /// The name of its shape.
    pub name: String,
    /// The places in a vector of its factors. The jaw's are confined first.
    pub factors: Vec<usize>,
    pub reach: Reach,
}

/// The strains, in order, and then the pose correctives.
pub fn terms(atlas: &Atlas) -> Vec<Term> {
    let count = atlas.curves.len();
    let names =
        atlas.curves.iter().map(|curve| &*curve.name).chain(Muscles::JAW).chain(Muscles::GAZE);
    let names: Vec<_> = names.collect();
    let mut terms = Vec::new();
    let mut add = |factors: &[usize], reach| {
        let parts: Vec<_> = factors.iter().map(|&factor| names[factor]).collect();
        terms.push(Term { name: parts.join("_by_"), factors: factors.into(), reach });
    };
    (0..count).for_each(|curve| add(&[curve], Reach::Curve(curve)));
    let [open, sway, forward] = [0, 1, 2].map(|control| count + control);
    for factors in
        [&[open][..], &[sway], &[forward], &[open, open], &[open, sway], &[open, forward]]
    {
        add(factors, Reach::Jaw);
    }
    for side in 0..2 {
        let [out, up] = [3, 4].map(|control| count + control + 2 * side);
        for factors in [&[out][..], &[up], &[out, out], &[up, up], &[out, up]] {
            add(factors, Reach::Eye(side));
        }
        let is_lid = |&curve: &usize| {
            atlas.curves[curve].is_round && (atlas.curves[curve].path[0].x < 0.0) == (side == 1)
        };
        for lid in (0..count).filter(is_lid) {
            [lid, out, up].into_iter().for_each(|other| add(&[lid, other], Reach::Curve(lid)));
        }
    }
    terms
}

/// The jaw's controls in `vector`.
pub fn jaw_of<T: Copy + Into<f64>>(vector: &[T]) -> [f64; 3] {
    [7, 6, 5].map(|back| vector[vector.len() - back].into())
}

/// The value of each of `terms` at `vector`.
pub fn values(terms: &[Term], vector: &[f64]) -> Vec<f64> {
    let (mut confined, first) = (vector.to_vec(), vector.len() - 7);
    confined[first + 1..first + 3].copy_from_slice(&jaw::motions(jaw_of(vector))[2..]);
    terms.iter().map(|term| term.factors.iter().map(|&factor| confined[factor]).product()).collect()
}
