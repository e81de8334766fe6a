//! The face graph: from control values to the value of every node.

use std::collections::HashMap;

use mimique_core::{Error, Result};

use crate::link::{Link, LinkFunction, limit};

/// How a node combines its links. With no links, every operation gives zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Op {
    /// Adds them.
    #[default]
    Sum,
    /// Multiplies them, as a combination corrective does.
    Product,
    /// Takes the lowest.
    Min,
    /// Takes the highest.
    Max,
}

/// What makes a node something that a clip can animate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Control {
    /// Its value when a clip has no curve for it.
    pub default: f64,
    /// Whether a fit solves it unless told otherwise.
    ///
    /// Turn this off for a control, such as a viseme, that only poses other controls.
    pub solved: bool,
}

impl Default for Control {
    fn default() -> Self {
        Self { default: 0.0, solved: true }
    }
}

/// One value in the face graph.
///
/// It is the node's own curve if it is a control, plus its operation over its
/// links, times any [`Corrective`](LinkFunction::Corrective) links, held within its limits.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// Unique in its graph, and spelt as the source spells it.
    pub name: String,
    /// How its links combine.
    pub op: Op,
    /// Its inputs.
    pub links: Vec<Link>,
    /// Its lowest value. It may be infinite unless the node is a control.
    pub min: f64,
    /// Its highest value. It may be infinite unless the node is a control.
    pub max: f64,
    /// Present if a clip can animate it.
    pub control: Option<Control>,
}

impl Node {
    /// A control from 0 to 1 that rests at 0.
    pub fn control(name: impl Into<String>) -> Self {
        Self { control: Some(Control::default()), ..Self::derived(name, Op::Sum, Vec::new()) }
    }

    /// A node from 0 to 1 that only its links drive.
    pub fn derived(name: impl Into<String>, op: Op, links: Vec<Link>) -> Self {
        Self { name: name.into(), op, links, min: 0.0, max: 1.0, control: None }
    }

    /// The same node with other limits.
    #[must_use]
    pub fn with_limits(self, min: f64, max: f64) -> Self {
        Self { min, max, ..self }
    }

    fn flaw(&self, node_count: usize) -> Option<&'static str> {
        if self.min.is_nan() || self.max.is_nan() || self.min > self.max {
            return Some("its minimum is not at or below its maximum");
        }
        if self.control.is_some_and(|c| !(c.default + self.min + self.max).is_finite()) {
            return Some("a control's default and limits must be finite");
        }
        if self.links.iter().any(|link| link.from >= node_count) {
            return Some("a link reads a node that doesn't exist");
        }
        self.links.iter().find_map(|link| link.function.flaw())
    }

    /// The node's value if it only adds linear links, as most of a muscle rig's thousands are.
    fn weighted_sum(&self, own: f64, values: &[f64]) -> Option<f64> {
        let mut sum = (self.op == Op::Sum).then_some(0.0)?;
        for link in &self.links {
            let LinkFunction::Linear { slope, offset } = link.function else { return None };
            sum += slope * values[link.from] + offset;
        }
        Some(limit(own + sum, 1.0, self.min, self.max).0)
    }

    /// The node's value and its slope with respect to `own`, its curve.
    ///
    /// `slopes` receives the slope with respect to each link's source.
    pub(crate) fn evaluate(&self, own: f64, values: &[f64], slopes: &mut Vec<f64>) -> (f64, f64) {
        slopes.clear();
        let fades = |link: &Link| matches!(link.function, LinkFunction::Corrective(_));
        let (mut combined, mut fade) = (None, 1.0);
        for link in &self.links {
            let (value, slope) = link.function.evaluate(values[link.from]);
            // The factors on this link's slope, and on earlier ones of its kind.
            let (this, earlier) = match (fades(link), combined, self.op) {
                (true, ..) => (std::mem::replace(&mut fade, 0.0), value),
                (_, None, _) | (_, _, Op::Sum) => (1.0, 1.0),
                (_, Some(so_far), Op::Product) => (so_far, value),
                (_, Some(so_far), Op::Min) if value < so_far => (1.0, 0.0),
                (_, Some(so_far), Op::Max) if value > so_far => (1.0, 0.0),
                (_, Some(so_far), _) if value == so_far && self.op == Op::Max => (1.0, 1.0),
                _ => (0.0, 1.0),
            };
            if fades(link) {
                fade = this * value;
            } else {
                combined = Some(combined.map_or(value, |so_far: f64| match self.op {
                    Op::Sum => so_far + value,
                    Op::Product => so_far * value,
                    Op::Min => so_far.min(value),
                    Op::Max => so_far.max(value),
                }));
            }
            if earlier != 1.0 {
                let kin =
                    slopes.iter_mut().zip(&self.links).filter(|(_, l)| fades(l) == fades(link));
                kin.for_each(|(slope, _)| *slope *= earlier);
            }
            slopes.push(slope * this);
        }
        let unfaded = own + combined.unwrap_or(0.0);
        let (value, inside) = limit(unfaded * fade, 1.0, self.min, self.max);
        for (slope, link) in slopes.iter_mut().zip(&self.links) {
            *slope *= inside * if fades(link) { unfaded } else { fade };
        }
        (value, inside * fade)
    }
}

/// Nodes joined by links, known to be free of cycles.
///
/// *Controls* are numbered in node order; a slice of control values follows that order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FaceGraph {
    nodes: Vec<Node>,
    controls: Vec<usize>,
    /// Sources before the nodes that read them.
    order: Vec<usize>,
    by_name: HashMap<String, usize>,
}

impl FaceGraph {
    /// Checks `nodes` and makes a graph of them. They keep their indices.
    pub fn new(nodes: Vec<Node>) -> Result<Self> {
        let mut by_name = HashMap::with_capacity(nodes.len());
        for (index, node) in nodes.iter().enumerate() {
            let repeated = by_name.insert(node.name.clone(), index).is_some();
            let flaw = node.flaw(nodes.len()).or(repeated.then_some("two nodes have this name"));
            if let Some(flaw) = flaw {
                let place = format!("node \"{}\"", node.name);
                return Err(Error::input(flaw, "correct the rig or its setup file").at(place));
            }
        }
        let controls = (0..nodes.len()).filter(|&index| nodes[index].control.is_some()).collect();
        Ok(Self { order: evaluation_order(&nodes)?, nodes, controls, by_name })
    }

    /// All nodes. To change the graph, edit a copy and call [`FaceGraph::new`].
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The index of the node with exactly this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The node index of each control.
    #[doc(hidden)]
    pub fn control_nodes(&self) -> &[usize] {
        &self.controls
    }

    /// Each control's node.
    pub fn controls(&self) -> impl ExactSizeIterator<Item = &Node> {
        self.controls.iter().map(|&node| &self.nodes[node])
    }

    /// The control number of `node`, if it is a control.
    #[doc(hidden)]
    pub fn control_index(&self, node: usize) -> Option<usize> {
        self.controls.binary_search(&node).ok()
    }

    /// Each control's default value.
    pub fn defaults(&self) -> Vec<f64> {
        self.controls().map(|node| node.control.map_or(0.0, |control| control.default)).collect()
    }

    /// The value of every node. Controls beyond the end of `controls` are zero.
    #[doc(hidden)]
    pub fn evaluate(&self, controls: &[f64]) -> Vec<f64> {
        let mut values = Vec::new();
        self.evaluate_into(controls, &mut values, &mut Vec::new());
        values
    }

    /// As [`FaceGraph::evaluate`]. `slopes` is working memory, as long as any node's links.
    pub(crate) fn evaluate_into(
        &self,
        controls: &[f64],
        values: &mut Vec<f64>,
        slopes: &mut Vec<f64>,
    ) {
        values.clear();
        values.resize(self.nodes.len(), 0.0);
        for (&node, &value) in self.controls.iter().zip(controls) {
            values[node] = value;
        }
        for &node in &self.order {
            let (own, index) = (values[node], node);
            let node = &self.nodes[index];
            let plain = node.weighted_sum(own, values);
            values[index] = plain.unwrap_or_else(|| node.evaluate(own, values, slopes).0);
        }
    }

    pub(crate) fn order(&self) -> &[usize] {
        &self.order
    }
}

/// A depth-first search with its own stack, since a chain of nodes may be long.
fn evaluation_order(nodes: &[Node]) -> Result<Vec<usize>> {
    let mut order = Vec::with_capacity(nodes.len());
    let (mut seen, mut done) = (vec![false; nodes.len()], vec![false; nodes.len()]);
    for first in 0..nodes.len() {
        if std::mem::replace(&mut seen[first], true) {
            continue;
        }
        let mut path = vec![(first, nodes[first].links.iter())];
        while let Some((node, links)) = path.last_mut() {
            match links.next().map(|link| link.from) {
                None => {
                    done[*node] = true;
                    order.push(*node);
                    path.pop();
                }
                Some(from) if done[from] => {}
                Some(from) if seen[from] => {
                    let around = path.iter().rev().map(|step| step.0).take_while(|&n| n != from);
                    let cycle = [from].into_iter().chain(around).chain([from]);
                    let names: Vec<_> = cycle.map(|node| nodes[node].name.as_str()).collect();
                    return Err(Error::input(
                        format!("the face graph has a cycle: {}", names.join(" → ")),
                        "remove one of those links",
                    ));
                }
                Some(from) => {
                    seen[from] = true;
                    path.push((from, nodes[from].links.iter()));
                }
            }
        }
    }
    Ok(order)
}
