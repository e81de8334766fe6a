//! The likeliest path through a graph, by Viterbi's algorithm without pruning.

use std::ops::Range;

use super::graph::{Graph, Kind, Node};
use crate::model::Scores;

const NEVER: f32 = -1e30;

/// A stay in one node.
#[derive(Clone)]
pub struct Segment {
    pub node: usize,
    pub kind: Kind,
    pub frames: Range<usize>,
}

pub struct Path {
    pub segments: Vec<Segment>,
    /// The score of each frame in its state.
    pub fits: Vec<f32>,
    /// The state of each frame.
    pub states: Vec<u8>,
}

/// With `whole` the path ends after the last word, and otherwise anywhere. Needs three frames.
pub fn search(graph: &Graph, scores: &Scores, whole: bool) -> Path {
    let (count, frames) = (graph.nodes.len(), scores.rows().len());
    let mut states = vec![[NEVER; 3]; count];
    let (mut exits, mut earlier) = (vec![NEVER; count], vec![NEVER; count]);
    // For each node, before any frame and after each: which states were just entered, in three
    // bits, and above them by which arc.
    let mut steps = vec![0u16; (frames + 1) * count];
    let enter = |node: &Node, exits: &[f32]| {
        let mut best = (NEVER, 0);
        for (index, &(from, cost)) in graph.arcs[node.arcs.clone()].iter().enumerate() {
            let score = exits[from] - cost;
            best = if score > best.0 { (score, (index as u16) << 3) } else { best };
        }
        best
    };
    exits[graph.start] = 0.0;
    for (index, node) in graph.nodes.iter().enumerate().skip(graph.start + 1) {
        if node.kind == Kind::Junction {
            (exits[index], steps[index]) = enter(node, &exits);
        }
    }
    for (row, steps) in scores.rows().zip(steps.chunks_exact_mut(count).skip(1)) {
        std::mem::swap(&mut exits, &mut earlier);
        for (index, (node, states)) in graph.nodes.iter().zip(&mut states).enumerate() {
            if matches!(node.kind, Kind::Junction) {
                (exits[index], steps[index]) = enter(node, &exits);
                continue;
            }
            let (mut arriving, mut step) = enter(node, &earlier);
            for (state, score) in states.iter_mut().enumerate() {
                let (staying, leaving) = (*score + node.stay[state], *score + node.leave[state]);
                step |= u16::from(arriving > staying) << state;
                *score = crate::simd::max(arriving, staying) + row[node.columns[state] as usize];
                arriving = leaving;
            }
            (exits[index], steps[index]) = (states[2] + node.leave[2], step);
        }
    }
    let best = (0..count).max_by(|&a, &b| exits[a].total_cmp(&exits[b]));
    trace(graph, scores, &steps, best.filter(|_| !whole).unwrap_or(count - 1))
}

fn trace(graph: &Graph, scores: &Scores, steps: &[u16], mut index: usize) -> Path {
    let mut frame = scores.rows().len();
    let mut path = Path { segments: Vec::new(), fits: vec![0.0; frame], states: vec![0; frame] };
    while frame > 0 {
        let node = &graph.nodes[index];
        let step = |frame: usize| steps[frame * graph.nodes.len() + index];
        let (mut last, end) = (step(frame), frame);
        if node.kind != Kind::Junction {
            let mut state = Some(2u8);
            while let Some(now) = state.filter(|_| frame > 0) {
                last = step(frame);
                frame -= 1;
                path.fits[frame] = scores.row(frame)[node.columns[usize::from(now)] as usize];
                path.states[frame] = now;
                state = now.checked_sub((last >> now & 1) as u8);
            }
            path.segments.push(Segment { node: index, kind: node.kind, frames: frame..end });
        }
        index = graph.arcs[node.arcs.start + usize::from(last >> 3)].0;
    }
    path.segments.reverse();
    path
}
