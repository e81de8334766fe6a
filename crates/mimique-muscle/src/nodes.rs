//! Writes arithmetic as nodes of a face graph.

use std::collections::HashMap;

use mimique_core::Result;
use mimique_rig::{FaceGraph, Link, LinkFunction, Node, Op};

/// A graph that is being added to.
pub struct Nodes {
    nodes: Vec<Node>,
    by_name: HashMap<String, usize>,
}

/// A link that scales, by a number short enough to read.
pub fn scaled(from: usize, factor: f64) -> Link {
    Link::new(from, LinkFunction::scale((factor * 1e8).round() / 1e8))
}

/// A link that gives `slope·x + offset`.
pub fn linear(from: usize, slope: f64, offset: f64) -> Link {
    Link::new(from, LinkFunction::Linear { slope, offset })
}

/// Links that sum `sources` by `weights`, without those that do nothing.
pub fn weighted(sources: &[usize], weights: impl IntoIterator<Item = f64>) -> Vec<Link> {
    let pairs = sources.iter().zip(weights).filter(|pair| pair.1.abs() > 1e-7);
    pairs.map(|(&from, weight)| scaled(from, weight)).collect()
}

/// A node with no limits.
pub fn open(name: impl Into<String>, op: Op, links: Vec<Link>) -> Node {
    Node::derived(name, op, links).with_limits(f64::NEG_INFINITY, f64::INFINITY)
}

impl Nodes {
    pub fn of(graph: &FaceGraph) -> Self {
        let by_name = graph.nodes().iter().map(|node| node.name.clone()).zip(0..).collect();
        Self { nodes: graph.nodes().to_vec(), by_name }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Adds `node`, or puts it in the place of the one of its name. Returns its number.
    pub fn put(&mut self, node: Node) -> usize {
        let index = *self.by_name.entry(node.name.clone()).or_insert(self.nodes.len());
        match self.nodes.get_mut(index) {
            Some(old) => *old = node,
            None => self.nodes.push(node),
        }
        index
    }

    pub fn all_mut(&mut self) -> &mut [Node] {
        &mut self.nodes
    }

    pub fn finish(self) -> Result<FaceGraph> {
        FaceGraph::new(self.nodes)
    }
}
