//! Targets that stand in for a rig's relaxations, which no viewer can compute.
//!
//! The extension lists them, so that reading the file drops them and relaxes the mesh only once.

use std::borrow::Cow;

use mimique_core::{Result, WarningKind, Warnings};
use mimique_rig::{FaceGraph, Node, Op, Rig, Shape};

/// The rig that a viewer is to see: the shapes of `rig`, then the stand-ins.
///
/// A target can't be taken out of a document, so the `earlier` stand-ins that are no longer
/// needed are emptied.
pub fn shown<'a>(
    rig: &'a Rig,
    earlier: &[String],
    warnings: &mut Warnings,
) -> Result<Cow<'a, Rig>> {
    if rig.relaxations.is_empty() && earlier.is_empty() {
        return Ok(Cow::Borrowed(rig));
    }
    let mut shown = rig.with_relaxation_correctives();
    if !rig.relaxations.is_empty() {
        let message = format!(
            "viewers can't relax a mesh, so they get correctives instead ({} of them), which were \
             at most {:.2} mm off in trial poses; Mimique reads the exact relaxation back",
            shown.shapes.len() - rig.shapes.len(),
            rig.relaxation_error(&shown) * 1000.0
        );
        warnings.push(WarningKind::Repaired, message);
    }
    let mut nodes = shown.graph.nodes().to_vec();
    for name in earlier {
        if shown.shapes.iter().all(|shape| shape.name != *name) {
            let mut empty = Shape::from_offsets(name, []);
            empty.node = nodes.len();
            shown.shapes.push(empty);
        }
    }
    let mut names = (0..).map(|number| format!("retired {number}"));
    let unused = names.find(|name| shown.graph.find(name).is_none()).unwrap_or_default();
    nodes.push(Node::derived(unused, Op::Sum, Vec::new()));
    shown.graph = FaceGraph::new(nodes)?;
    Ok(Cow::Owned(shown))
}
