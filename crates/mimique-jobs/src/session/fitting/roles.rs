//! Gives one control a role, in options whose lists may hold patterns.

use mimique_core::Warnings;
use mimique_fit::{FitOptions, Role};
use mimique_rig::{FaceGraph, vocabulary};

/// The pull that a control gets when it is first regularised.
const FIRST_PULL: f64 = 0.1;

/// The role that the lists give each control. Only a take can tell which are the gaze's.
pub fn roles(graph: &FaceGraph, options: &FitOptions) -> Vec<Role> {
    mimique_fit::roles(graph, options, &mut Warnings::new())
}

fn name(graph: &FaceGraph, control: usize) -> &str {
    &graph.nodes()[graph.control_nodes()[control]].name
}

/// How hard `control` is pulled towards zero.
pub fn pull(graph: &FaceGraph, options: &FitOptions, control: usize) -> f64 {
    mimique_fit::regularization(graph, options, name(graph, control))
}

/// Pulls `control`, and no other, towards zero with this `weight`.
pub fn set_pull(graph: &FaceGraph, options: &mut FitOptions, control: usize, weight: f64) {
    let name = name(graph, control);
    options.regularization.retain(|rule| rule.0 != name);
    if pull(graph, options, control) != weight {
        options.regularization.push((name.into(), weight));
    }
}

/// Gives `control`, and no other, this `role`. A control of the gaze is one that is not excluded.
pub fn set_role(graph: &FaceGraph, options: &mut FitOptions, control: usize, role: Role) {
    let is_excluded = |options: &FitOptions| roles(graph, options)[control] == Role::Excluded;
    let (own, names) = (name(graph, control), || graph.controls().map(|node| &*node.name));
    if role == Role::Excluded {
        if !is_excluded(options) {
            options.exclude.push(own.into());
        }
        return;
    }
    // A pattern that takes it in gives way to the names of the others that it takes in.
    let without = |pattern: String| match vocabulary::selection(&pattern, names()) {
        chosen if chosen.contains(&control) => {
            let others = chosen.into_iter().filter(|&other| other != control);
            others.map(|other| name(graph, other).to_owned()).collect()
        }
        _ => vec![pattern],
    };
    options.exclude = std::mem::take(&mut options.exclude).into_iter().flat_map(without).collect();
    if is_excluded(options) {
        if options.include.is_empty() {
            let solved = graph.controls().filter(|node| node.control.is_some_and(|c| c.solved));
            options.include.extend(solved.map(|node| node.name.clone()));
        }
        options.include.push(own.into());
    }
    match role {
        Role::Regularized if pull(graph, options, control) > 0.0 => {}
        Role::Regularized => set_pull(graph, options, control, FIRST_PULL),
        _ => set_pull(graph, options, control, 0.0),
    }
}
