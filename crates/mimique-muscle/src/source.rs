//! Sorts the controls of a source rig into those that strains replace and those that stay.

use glam::Vec3;
use mimique_core::{WarningKind, Warnings};
use mimique_rig::{Rig, vocabulary};
use rayon::prelude::*;

use crate::face::Face;

pub struct Source {
    /// The rig without the shapes and drives that are kept.
    pub trained: Rig,
    /// The numbers of the controls that move it.
    pub controls: Vec<usize>,
    /// For each node, whether what it drives is kept.
    pub is_kept: Vec<bool>,
    pub kept_names: Vec<String>,
}

/// The value at which `control` does most: its top, or its bottom if it rests at the top.
pub fn full(rig: &Rig, control: usize) -> f64 {
    let node = &rig.graph.nodes()[rig.graph.control_nodes()[control]];
    if node.control.is_some_and(|own| own.default >= node.max) { node.min } else { node.max }
}

/// The mesh with one control at `value`.
pub fn alone(rig: &Rig, control: usize, value: f64) -> Vec<Vec3> {
    let mut controls = rig.graph.defaults();
    controls[control] = value;
    rig.pose(&controls)
}

impl Source {
    /// Keeps the controls that match `patterns`, that `is_foreign` accepts, or that mostly move
    /// what no curve can feel: what lies beyond the face, or is neither skin nor eye.
    pub fn new(face: &Face, patterns: &[String], is_foreign: impl Fn(&str) -> bool + Sync) -> Self {
        let (rig, graph) = (face.rig, &face.rig.graph);
        let is_beyond = |&point: &Vec3| {
            let local = face.local(point);
            local.z < face.axis - 10.0 || !(face.chin.y - 90.0..110.0).contains(&local.y)
        };
        let beyond: Vec<bool> = face.rest.iter().map(is_beyond).collect();
        let of_eye = face.eye_of_vertices();
        let names: Vec<_> = graph.controls().map(|node| &*node.name).collect();
        // For each control that moves anything, whether it is kept.
        let fate = |control: usize| {
            let (mut motion, mut furthest) = ([0.0; 2], [0.0f32; 2]);
            let posed = alone(rig, control, full(rig, control));
            for (vertex, (posed, rest)) in posed.iter().zip(&face.rest).enumerate() {
                let (square, is_felt) = (
                    posed.distance_squared(*rest),
                    face.survey.skin[vertex] || of_eye[vertex].is_some(),
                );
                motion[usize::from(beyond[vertex])] += square;
                furthest[usize::from(is_felt)] = furthest[usize::from(is_felt)].max(square);
            }
            let is_named = patterns.iter().any(|p| vocabulary::selects(p, names[control]));
            let is_unfelt = motion[1] > motion[0] || furthest[1] < 0.02 * furthest[0];
            let is_kept = is_named || is_unfelt || is_foreign(names[control]);
            (motion != [0.0; 2]).then_some(is_kept)
        };
        let fates: Vec<_> = (0..names.len()).into_par_iter().map(fate).collect();
        let with = |fate| (0..names.len()).filter(|&c| fates[c] == Some(fate)).collect::<Vec<_>>();

        let mut is_kept = vec![false; graph.nodes().len()];
        with(true).into_iter().for_each(|control| is_kept[graph.control_nodes()[control]] = true);
        let follows = |node: usize, is_kept: &[bool]| {
            let own = &graph.nodes()[node];
            !is_kept[node]
                && own.control.is_none()
                && own.links.iter().any(|link| is_kept[link.from])
        };
        while let Some(node) = (0..is_kept.len()).find(|&node| follows(node, &is_kept)) {
            is_kept[node] = true;
        }
        let mut trained = rig.clone();
        trained.shapes.retain(|shape| !is_kept[shape.node]);
        trained.skeleton.joints.iter_mut().for_each(|j| j.drives.retain(|d| !is_kept[d.node]));
        let kept_names = with(true).into_iter().map(|control| names[control].into()).collect();
        Self { trained, controls: with(false), is_kept, kept_names }
    }

    /// Warns of the user's `patterns` that select nothing.
    pub fn warn_of_unmatched(&self, patterns: &[String], warnings: &mut Warnings) {
        for pattern in patterns {
            if !self.trained.graph.controls().any(|node| vocabulary::selects(pattern, &node.name)) {
                let message =
                    format!("\"{pattern}\" matches no control; `mimique info` lists them");
                warnings.push(WarningKind::Unmatched, message);
            }
        }
    }

    /// The nodes that weight a shape or drive a joint of the trained rig, in ascending order.
    pub fn acting(&self) -> Vec<usize> {
        let shapes = self.trained.shapes.iter().filter(|shape| !shape.vertices.is_empty());
        let drives = self.trained.skeleton.joints.iter().flat_map(|joint| &joint.drives);
        let mut nodes: Vec<_> = shapes.map(|s| s.node).chain(drives.map(|d| d.node)).collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }
}
