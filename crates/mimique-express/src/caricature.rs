//! Lets a rig go beyond its controls' limits.

use mimique_core::Result;
use mimique_rig::{FaceGraph, Rig, vocabulary};

/// `rig` with its nodes' limits widened by `factor`, so that a caricature isn't clipped.
///
/// Lids and `mouthClose` keep theirs: further than shut is through each other. So do the
/// action units that open the mouth and flatten the ears as far as they go.
pub fn with_headroom(rig: &Rig, factor: f64) -> Result<Rig> {
    let mut nodes = rig.graph.nodes().to_vec();
    let shuts = |name: &str| {
        vocabulary::is_blink(name)
            || ["AU27", "EAU3"].contains(&name)
            || matches!(vocabulary::arkit_name(name), Some(("mouthClose", _)))
    };
    for node in nodes.iter_mut().filter(|node| factor > 1.0 && !shuts(&node.name)) {
        (node.min, node.max) = (node.min.min(node.min * factor), node.max.max(node.max * factor));
    }
    let mut wider = rig.clone();
    wider.graph = FaceGraph::new(nodes)?;
    Ok(wider)
}
