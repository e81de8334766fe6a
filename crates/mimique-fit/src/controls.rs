//! Which controls are solved, and what the solver must know about each.

use mimique_core::{WarningKind, Warnings};
use mimique_rig::{FaceGraph, LinkFunction, Op, vocabulary};

use crate::box_qp::Range;
use crate::smoothing::Temper;
use crate::{FitOptions, Role};

/// One solved control.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its number among the rig's controls.
    pub control: usize,
    pub range: Range,
    /// The values inside its range at which a link from it turns a corner, ascending.
    pub kinks: Vec<f64>,
    /// Whether its effect may stall or turn back, so that going downhill can miss the answer.
    pub winding: bool,
    pub regularization: f64,
    pub temper: Temper,
}

/// The role of each control, before gaze claims any.
pub fn roles(graph: &FaceGraph, options: &FitOptions, warnings: &mut Warnings) -> Vec<Role> {
    let pulled = options.regularization.iter().map(|pull| &pull.0);
    for pattern in
        options.include.iter().chain(&options.exclude).chain(&options.sharp).chain(pulled)
    {
        if !graph.controls().any(|node| vocabulary::selects(pattern, &node.name)) {
            let message =
                format!("\"{pattern}\" matches no control; `mimique info` lists the rig's");
            warnings.push(WarningKind::Unmatched, message);
        }
    }
    let role = |node: &mimique_rig::Node| {
        let included = match &options.include[..] {
            [] => node.control.is_some_and(|control| control.solved),
            patterns => any_selects(graph, patterns, &node.name),
        };
        if !included || any_selects(graph, &options.exclude, &node.name) {
            Role::Excluded
        } else if regularization(graph, options, &node.name) > 0.0 {
            Role::Regularized
        } else {
            Role::Fitted
        }
    };
    graph.controls().map(role).collect()
}

/// A control's exact name means it alone, so `mouthSmile` can be told from `mouthSmileLeft`.
fn selects(graph: &FaceGraph, pattern: &str, name: &str) -> bool {
    match graph.find(pattern).and_then(|node| graph.control_index(node)) {
        Some(_) => pattern == name,
        None => vocabulary::selects(pattern, name),
    }
}

fn any_selects(graph: &FaceGraph, patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| selects(graph, pattern, name))
}

/// The pull on control `name`. The last pattern that matches wins, so a rule can have exceptions.
pub fn regularization(graph: &FaceGraph, options: &FitOptions, name: &str) -> f64 {
    let rule = options.regularization.iter().rfind(|rule| selects(graph, &rule.0, name));
    rule.map_or(0.0, |rule| rule.1)
}

/// The columns of the controls that are solved.
pub fn columns(graph: &FaceGraph, roles: &[Role], options: &FitOptions) -> Vec<Column> {
    let nodes = graph.nodes();
    let mut readers = vec![Vec::new(); nodes.len()];
    for (reader, node) in nodes.iter().enumerate() {
        node.links.iter().for_each(|link| readers[link.from].push((reader, &link.function)));
    }
    let column = |control: usize| {
        let index = graph.control_nodes()[control];
        let node = &nodes[index];
        let mut kinks = Vec::new();
        for &(reader, function) in &readers[index] {
            let limits =
                (nodes[reader].links.len() == 1).then(|| [nodes[reader].min, nodes[reader].max]);
            kinks.extend(corners(function, limits));
        }
        kinks.retain(|&kink| kink > node.min + 1e-6 && kink < node.max - 1e-6);
        kinks.sort_by(f64::total_cmp);
        kinks.dedup_by(|a, b| *a - *b < 1e-6);
        let temper = if any_selects(graph, &options.sharp, &node.name) {
            Temper::Untouched
        } else if vocabulary::is_blink(&node.name) || vocabulary::is_gaze(&node.name) {
            Temper::Sharp
        } else {
            Temper::Calm
        };
        Column {
            control,
            range: [node.min, node.max],
            winding: !kinks.is_empty() || !node.links.is_empty() || winds(graph, &readers, index),
            kinks,
            regularization: regularization(graph, options, &node.name),
            temper,
        }
    };
    let solved = |&control: &usize| matches!(roles[control], Role::Fitted | Role::Regularized);
    (0..roles.len()).filter(solved).map(column).collect()
}

/// Where a link's slope changes without a jump in value, given any limits on its result.
fn corners(function: &LinkFunction, limits: Option<Range>) -> Vec<f64> {
    let reaching = |slope: f64, offset: f64, limits: &[f64]| {
        limits.iter().map(|limit| (limit - offset) / slope).collect()
    };
    let outer = limits.as_ref().map_or(&[][..], |limits| limits);
    match *function {
        LinkFunction::Linear { slope, offset } => reaching(slope, offset, outer),
        LinkFunction::Negate => reaching(-1.0, 0.0, outer),
        LinkFunction::ClampedLinear { slope, offset, min, max } => {
            reaching(slope, offset, &[&[min, max], outer].concat())
        }
        LinkFunction::Corrective(factor) => reaching(-factor, 1.0, &[0.0, 1.0]),
        LinkFunction::PiecewiseLinear(ref points) => {
            let alone = points.chunk_by(|a, b| a[0] == b[0]).filter(|same_x| same_x.len() == 1);
            alone.map(|point| point[0][0]).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether anything downstream of `node` is more than a plain product or a scaled copy.
fn winds(graph: &FaceGraph, readers: &[Vec<(usize, &LinkFunction)>], node: usize) -> bool {
    let (mut open, mut seen) = (vec![node], vec![false; readers.len()]);
    while let Some(node) = open.pop() {
        for &(reader, function) in &readers[node] {
            let plain =
                graph.nodes()[reader].op == Op::Product || graph.nodes()[reader].links.len() == 1;
            if !plain || !matches!(function, LinkFunction::Linear { .. }) {
                return true;
            }
            if !std::mem::replace(&mut seen[reader], true) {
                open.push(reader);
            }
        }
    }
    false
}
