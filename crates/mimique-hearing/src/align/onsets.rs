//! How likely each frame is to start each segment of a path.
//!
//! The best path alone jumps between near-equal choices. The forward-backward algorithm weighs
//! every timing of the same phones, which also places a boundary between frames.

use std::ops::Range;

use super::graph::{Graph, Node};
use super::search::Path;
use crate::model::Scores;

/// How many frames a boundary may move.
const REACH: usize = 8;
/// Neighbouring frames overlap and share their slopes, so each is worth less than it claims.
const WORTH: f32 = 0.15;

/// Chances that sum to one, for frames from `first`.
#[derive(Clone)]
pub struct Onset {
    pub first: usize,
    pub chances: Vec<f64>,
}

impl Onset {
    fn certain(frame: usize) -> Self {
        Self { first: frame, chances: vec![1.0] }
    }

    fn at(&self, frame: usize) -> f64 {
        self.chances.get(frame.wrapping_sub(self.first)).copied().unwrap_or(0.0)
    }

    fn end(&self) -> usize {
        self.first + self.chances.len()
    }

    /// `frame` is the best path's choice, for when the arithmetic underflows.
    fn normalised(mut self, frame: usize) -> Self {
        let sum: f64 = self.chances.iter().sum();
        self.chances.iter_mut().for_each(|chance| *chance /= sum);
        if sum.is_normal() { self } else { Self::certain(frame) }
    }

    /// In frames. Means keep their order, and stay as far apart as the shortest segment.
    pub fn mean(&self) -> f64 {
        (self.first..).zip(&self.chances).map(|(frame, chance)| frame as f64 * chance).sum()
    }
}

/// One onset for each segment.
pub fn onsets(graph: &Graph, scores: &Scores, path: &Path) -> Vec<Onset> {
    let total = path.fits.len();
    // Dividing by the best path's terms keeps a long segment from underflowing.
    let mut offsets = Vec::with_capacity(total);
    for segment in &path.segments {
        let stay = graph.nodes[segment.node].stay;
        let offset =
            |frame: usize| WORTH * path.fits[frame] + stay[usize::from(path.states[frame])];
        offsets.extend(segment.frames.clone().map(offset));
    }
    let around = |frame: usize| match frame {
        _ if frame == 0 || frame == total => frame..frame + 1,
        _ => frame.saturating_sub(REACH)..total.min(frame + REACH + 1),
    };
    let chains: Vec<_> = (path.segments.iter())
        .map(|segment| {
            let node = &graph.nodes[segment.node];
            let (starts, ends) = (around(segment.frames.start), around(segment.frames.end));
            let likelihoods = (starts.start..ends.end - 1).map(|frame| {
                let row = scores.row(frame);
                node.columns.map(|at| f64::from((WORTH * row[at as usize] - offsets[frame]).exp()))
            });
            Chain::new(node, likelihoods.collect(), starts, ends)
        })
        .collect();

    let mut onsets = vec![Onset::certain(0)];
    for (index, (chain, segment)) in chains.iter().zip(&path.segments).enumerate() {
        onsets.push(chain.forward(&onsets[index]).normalised(segment.frames.end));
    }
    onsets.pop();
    let mut rest = Onset::certain(total);
    for ((chain, segment), onset) in chains.iter().zip(&path.segments).zip(&mut onsets).rev() {
        rest = chain.backward(&rest).normalised(segment.frames.start);
        let chances = (onset.first..onset.end()).map(|frame| onset.at(frame) * rest.at(frame));
        *onset = Onset { first: onset.first, chances: chances.collect() }
            .normalised(segment.frames.start);
    }
    onsets
}

/// A segment's three states, over every frame that it may take.
struct Chain {
    stay: [f64; 3],
    likelihoods: Vec<[f64; 3]>,
    starts: Range<usize>,
    ends: Range<usize>,
}

impl Chain {
    /// The chances of leaving are left out, since every timing leaves each state once.
    fn new(
        node: &Node,
        likelihoods: Vec<[f64; 3]>,
        starts: Range<usize>,
        ends: Range<usize>,
    ) -> Self {
        Self { stay: node.stay.map(|stay| f64::from(stay.exp())), likelihoods, starts, ends }
    }

    fn forward(&self, start: &Onset) -> Onset {
        let mut end = Onset { first: self.ends.start, chances: vec![0.0; self.ends.len()] };
        let ([p, q, r], [mut a, mut b, mut c]) = (self.stay, [0.0; 3]);
        for (frame, [x, y, z]) in (self.starts.start..).zip(&self.likelihoods) {
            [a, b, c] = [(a * p + start.at(frame)) * x, (b * q + a) * y, (c * r + b) * z];
            if self.ends.contains(&(frame + 1)) {
                end.chances[frame + 1 - end.first] = c;
            }
        }
        end
    }

    fn backward(&self, end: &Onset) -> Onset {
        let mut start = Onset { first: self.starts.start, chances: vec![0.0; self.starts.len()] };
        let ([p, q, r], [mut a, mut b, mut c]) = (self.stay, [0.0; 3]);
        for (index, [x, y, z]) in self.likelihoods.iter().enumerate().rev() {
            [a, b, c] =
                [(a * p + b) * x, (b * q + c) * y, (c * r + end.at(start.first + index + 1)) * z];
            if let Some(chance) = start.chances.get_mut(index) {
                *chance = a;
            }
        }
        start
    }
}
