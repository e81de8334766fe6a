//! The moves that open the mouth and shut each eye.
//!
//! Going downhill can miss them, since skin that has left a place no longer pulls towards it.

use glam::Vec3;
use mimique_mesh::Bounds;
use mimique_rig::{Anatomy, Closure, ClosureKind, Rig, vocabulary};
use rayon::prelude::*;

/// No cloud shows a slit of this many millimetres between the lids.
const SLIT: f32 = 1.6;

/// One closure, and the change of the solved controls that does most to it.
pub struct Opening {
    pub is_mouth: bool,
    /// Round its contact points at rest.
    pub bounds: Bounds,
    closure: Closure,
    /// How far the move changes its widest gap.
    travel: f32,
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
            let widening = |closure| mean_gap(closure, &points) - mean_gap(closure, rest);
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
            let after = rig.pose(&moved(rig, &defaults, changes, 1.0));
            let travel = gaps(closure, rest)
                .zip(gaps(closure, &after))
                .map(|(a, b)| (a - b).abs())
                .fold(0.0, f32::max);
            Some(Self {
                is_mouth,
                bounds,
                closure: closure.clone(),
                travel,
                changes: changes.clone(),
            })
        };
        anatomy.closures.iter().enumerate().filter_map(opening).collect()
    }

    /// `controls`, with a `share` of the move added within their limits.
    pub fn apply(&self, rig: &Rig, controls: &[f64], share: f64) -> Vec<f64> {
        moved(rig, controls, &self.changes, share)
    }

    /// Shuts lids that `controls` leave a slit apart, and eases those up to twice as far.
    pub fn finish_blink(&self, rig: &Rig, controls: &mut Vec<f64>, mm: f32) {
        if !self.is_mouth && self.share(rig, controls) > 0.5 {
            let widest = gaps(&self.closure, &rig.pose(controls)).fold(0.0, f32::max);
            let closing = widest.min(2.0 * SLIT * mm - widest).max(0.0);
            *controls = self.apply(rig, controls, (closing / self.travel).into());
        }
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

/// The gap at each station of `closure`.
fn gaps(closure: &Closure, points: &[Vec3]) -> impl Iterator<Item = f32> {
    let pairs = closure.stations.iter().map(|s| s.contact_points().map(|p| p.position(points)));
    pairs.map(|[upper, lower]| closure.direction.dot(upper - lower))
}

fn mean_gap(closure: &Closure, points: &[Vec3]) -> f32 {
    gaps(closure, points).sum::<f32>() / closure.stations.len().max(1) as f32
}
