//! In-betweens in files, which either nest them under one weight or key each as a plain shape.

use mimique_rig::{Clip, Curve, LinkFunction, Rig};

use crate::description::shape_names;

/// The node that `node` is an in-between or the full pose of, and its value there.
pub fn peak(rig: &Rig, node: usize) -> Option<(usize, f64)> {
    let is_peak = |point: &&[f64; 2]| point[1] == 1.0;
    let ramp = |node: usize| {
        let own = &rig.graph.nodes()[node];
        let [link] = &own.links[..] else { return None };
        let LinkFunction::PiecewiseLinear(points) = &link.function else { return None };
        own.control.is_none().then_some((link.from, points))
    };
    let (base, points) = ramp(node)?;
    // Each control that has in-betweens has such a node, whose points they all share.
    let (from, full) = ramp(rig.graph.find(&format!("{}@1", rig.graph.nodes()[base].name))?)?;
    let alike = from == base && points.iter().map(|p| p[0]).eq(full.iter().map(|p| p[0]));
    points.iter().find(is_peak).filter(|_| alike).map(|point| (base, point[0]))
}

/// Whether a curve is named as in-betweens are, so that [`fold`] may have work to do.
pub fn are_keyed(clip: &Clip) -> bool {
    let is_step = |name: &str| {
        name.rsplit_once(['@', '_']).is_some_and(|(stem, value)| {
            value.trim_end_matches('%').parse::<f64>().is_ok() && clip.curve(stem).is_some()
        })
    };
    clip.curves.iter().any(|curve| is_step(&curve.name))
}

/// Turns the weights of in-betweens that were keyed as plain shapes back into their control's curve.
///
/// Their weights interpolate, so the control is the sum of each weight times its peak.
pub fn fold(rig: &Rig, clip: &mut Clip) {
    let names = shape_names(rig);
    let peaks: Vec<_> = rig.shapes.iter().map(|shape| peak(rig, shape.node)).collect();
    for (base, control) in rig.graph.nodes().iter().enumerate() {
        let own = |(name, peak): (&'_ String, &Option<(usize, f64)>)| {
            let at = peak.filter(|peak| peak.0 == base)?.1;
            Some((at, clip.curve(name)?))
        };
        let mut steps: Vec<(f64, &Curve)> = names.iter().zip(&peaks).filter_map(own).collect();
        if steps.iter().all(|step| step.0 == 1.0) {
            continue;
        }
        let spent: Vec<String> = steps.iter().map(|step| step.1.name.clone()).collect();
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        steps.dedup_by_key(|step| step.0);
        let keys = steps.iter().flat_map(|step| &step.1.keys);
        let mut times: Vec<f64> = keys.map(|key| key.time).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        let value = |time| steps.iter().map(|(at, curve)| at * curve.value_at(time)).sum();
        let folded = Curve::from_samples(&control.name, times.into_iter().map(|t| (t, value(t))));
        clip.curves.retain(|curve| curve.name != folded.name && !spent.contains(&curve.name));
        clip.curves.push(folded);
    }
}
