//! The moves that open the mouth and shut each eye.
//!
//! Going downhill can miss them, since skin that has left a place no longer pulls towards it.

use glam::Vec3;
use mimique_mesh::Bounds;
use mimique_rig::{Anatomy, Closure, ClosureKind, Rig, vocabulary};
use rayon::prelude::*;

/// One closure, and the change of the solved controls that does most to it.
pub struct Opening {
    pub is_mouth: bool,
    /// Round its contact points at rest.
    pub bounds: Bounds,
    /// Each control that changes, and by how much.
    changes: Vec<(usize, f64)>,
}

impl Opening {
    /// Finds one for each closure that a control works. Only `solved` controls change.
    pub fn all(rig: &Rig, anatomy: &Anatomy, solved: &[usize], rest: &[Vec3]) -> Vec<Self> {
        let (defaults, nodes) = (rig.graph.defaults(), rig.graph.control_nodes());
        let still = rig.graph.evaluate(&defaults);
        let ends = rig.graph.controls().enumerate().flat_map(|(control, node)| {
            [node.min, node.max].map(|end| (control, end, vocabulary::is_blink(&node.name)))
        });
        let ends: Vec<_> = ends.filter(|&(control, end, _)| end != defaults[control]).collect();
        // A muscle rig's named controls aren't solved, but they drive the strains that are.
        let tried = |&(control, end, is_blink): &(usize, f64, bool)| {
            let mut controls = defaults.clone();
            controls[control] = end;
            let values = rig.graph.evaluate(&controls);
            let changes = solved.iter().map(|&c| (c, values[nodes[c]] - still[nodes[c]]));
            let changes: Vec<_> = changes.filter(|change| change.1 != 0.0).collect();
            let points = rig.pose(&moved(rig, &defaults, &changes, 1.0));
            let widening = |closure| gap(closure, &points) - gap(closure, rest);
            (changes, is_blink, anatomy.closures.iter().map(widening).collect::<Vec<_>>())
        };
        let tried: Vec<_> = ends.par_iter().map(tried).collect();
        let opening = |(index, closure): (usize, &Closure)| {
            let is_mouth = closure.kind == ClosureKind::Lips;
            let effects = tried.iter().map(|(changes, is_blink, widening)| {
                let sign = if is_mouth { 1.0 } else { -1.0 - f32::from(*is_blink) };
                (changes, sign * widening[index])
            });
            let (changes, effect) = effects.max_by(|a, b| a.1.total_cmp(&b.1))?;
            let bounds = closure.bounds(rest).filter(|bounds| effect > bounds.size().x / 20.0)?;
            Some(Self { is_mouth, bounds, changes: changes.clone() })
        };
        anatomy.closures.iter().enumerate().filter_map(opening).collect()
    }

    /// `controls`, with a `share` of the move added within their limits.
    pub fn apply(&self, rig: &Rig, controls: &[f64], share: f64) -> Vec<f64> {
        moved(rig, controls, &self.changes, share)
    }

    /// The share of the move that `controls` have made.
    pub fn share(&self, rig: &Rig, controls: &[f64]) -> f64 {
        let defaults = rig.graph.defaults();
        let along = self.changes.iter().map(|&(c, change)| (controls[c] - defaults[c]) * change);
        along.sum::<f64>() / self.changes.iter().map(|change| change.1 * change.1).sum::<f64>()
    }
}

fn moved(rig: &Rig, controls: &[f64], changes: &[(usize, f64)], share: f64) -> Vec<f64> {
    let mut controls = controls.to_vec();
    for &(control, change) in changes {
        let node = &rig.graph.nodes()[rig.graph.control_nodes()[control]];
        controls[control] = (controls[control] + share * change).clamp(node.min, node.max);
    }
    controls
}

/// The mean gap of `closure`.
fn gap(closure: &Closure, points: &[Vec3]) -> f32 {
    let pairs = closure.stations.iter().map(|s| s.contact_points().map(|p| p.position(points)));
    let gaps = pairs.map(|[upper, lower]| closure.direction.dot(upper - lower));
    gaps.sum::<f32>() / closure.stations.len().max(1) as f32
}
