//! Rigs a head that has the template's topology, though perhaps not its vertex numbers.

use glam::Vec3;
use mimique_core::{Progress, Result, Warnings};
use mimique_mesh::Mask;
use mimique_rig::{Rig, Shape, Skin};
use mimique_sculpt::transfer::{TransferOptions, transfer_rig};
use rayon::prelude::*;

use crate::{RiggingOptions, Twin};

/// The whole of `template` on the vertices of `head`.
pub(crate) fn carry(
    template: &Rig,
    head: &Rig,
    twin: &Twin,
    options: &RiggingOptions,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Rig> {
    let points = twin.gather(&template.mesh.points, &head.mesh.points);
    let mut transfer = TransferOptions::default();
    transfer.mask = options.mask.as_ref().map(|mask| {
        let weight = |copy: &Option<u32>| copy.map_or(0.0, |copy| mask.weights()[copy as usize]);
        Mask::new(twin.copies().iter().map(weight).collect())
    });
    let mut rig = transfer_rig(template, &points, &transfer, progress, warnings)?;
    if !twin.is_identity() {
        renumber_vertices(&mut rig, twin);
        (rig.mesh, rig.grooms) = (head.mesh.clone(), head.grooms.clone());
    }
    Ok(rig)
}

/// Moves all that `rig` says of its vertices to their copies.
fn renumber_vertices(rig: &mut Rig, twin: &Twin) {
    let count = rig.mesh.points.len();
    rig.muscles = None;
    let originals = || twin.originals().iter().map(|original| original.map(|v| v as usize));
    rig.shapes.par_iter_mut().for_each(|shape| {
        let mut dense = vec![Vec3::ZERO; count];
        shape.iter().for_each(|(vertex, offset)| dense[vertex] = offset);
        let moved =
            Shape::from_offsets("", originals().map(|v| v.map_or(Vec3::ZERO, |v| dense[v])));
        (shape.vertices, shape.offsets) = (moved.vertices, moved.offsets);
    });
    for relaxation in &mut rig.relaxations {
        let mask = relaxation.mask(count);
        crate::nodes::set_weights(relaxation, originals().map(|v| v.map_or(0.0, |v| mask[v])));
    }
    if !rig.skeleton.joints.is_empty() {
        let old = std::mem::take::<Skin>(&mut rig.skeleton.skin);
        let influences =
            |original: Option<usize>| original.map_or(&[][..], |vertex| old.of(vertex));
        originals().for_each(|vertex| rig.skeleton.skin.push(influences(vertex).iter().copied()));
    }

    let anatomy = &mut rig.anatomy;
    let stations = anatomy.closures.iter_mut().flat_map(|closure| &mut closure.stations);
    for point in stations.flat_map(|station| station.upper.iter_mut().chain(&mut station.lower)) {
        point.vertices = point.vertices.map(|vertex| twin.copies()[vertex as usize].unwrap_or(0));
    }
    let eyes =
        anatomy.left_eye.iter_mut().chain(&mut anatomy.right_eye).map(|eye| &mut eye.vertices);
    for set in eyes.chain([&mut anatomy.jaw]).chain(&mut anatomy.rigid_pieces) {
        let mut is_in = vec![false; count];
        set.iter().for_each(|&vertex| is_in[vertex as usize] = true);
        let members = (0..).zip(originals()).filter(|pair| pair.1.is_some_and(|v| is_in[v]));
        *set = members.map(|pair| pair.0).collect();
    }
}
