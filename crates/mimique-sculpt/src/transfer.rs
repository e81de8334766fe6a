//! Sculpt transfer between meshes of one topology.
//!
//! The method is that of de Goes et al., *Sculpt Processing for Character Rigging*, 2020: each
//! polygon's deformation is carried into the target's frame, and one least-squares system
//! reconciles them. That system is linear in a shape's offsets, so a corrective needn't be added to
//! its parts first. The `keep` module then corrects each full pose's anatomy.

pub(crate) mod bodies;
mod faces;
mod pair;
mod solver;

use glam::Vec3;
use mimique_core::{Error, Progress, Result, WarningKind, Warnings};
use mimique_mesh::{Bounds, Mask};
use mimique_rig::{Rig, Shape};
use rayon::prelude::*;

use crate::keep::Keeper;
use crate::layout::Layout;
use bodies::{Body, Jaw};
pub(crate) use pair::Pair;
use solver::{BATCH, Solver};

/// Settings of a transfer.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TransferOptions {
    /// How much of each shape and relaxation every vertex takes, from 0 to 1. Joints are not
    /// masked.
    pub mask: Option<Mask>,
}

/// The whole of `source` on `target_points`, which are in the same vertex order.
///
/// The result states the anatomy that was found on the source.
pub fn transfer_rig(
    source: &Rig,
    target_points: &[Vec3],
    options: &TransferOptions,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Rig> {
    check(source, target_points, options)?;
    progress.begin("Transferring shapes", source.shapes.len() as u64);
    let (layout, anatomy) = rayon::join(|| Layout::new(source), || source.find_anatomy());
    let pair = Pair::new(source, target_points, &layout, &anatomy);
    let (solver, (mut rig, jaw, bodies, keeper)) = rayon::join(
        || Solver::new(&pair, &soft_pieces(&pair)),
        || (pair.carry_rig(), Jaw::find(&pair), Body::all(&pair), Keeper::new(&pair)),
    );
    let solver = solver?;
    rig.shapes.par_chunks_mut(BATCH).try_for_each(|shapes| {
        carry_shapes(&pair, &solver, jaw.as_ref(), &bodies, shapes);
        progress.advance(shapes.len() as u64)
    })?;
    keeper?.correct(&mut rig, solver.frames(), progress)?;
    if let Some(mask) = &options.mask {
        apply_mask(&mut rig, mask.weights(), warnings);
    }
    for groom in &mut rig.grooms {
        *groom = mimique_groom::carry(groom, &source.mesh.points, &rig.mesh)?;
    }
    rig.validate().map(|()| rig)
}

fn check(source: &Rig, target: &[Vec3], options: &TransferOptions) -> Result<()> {
    source.validate()?;
    let count = source.mesh.points.len();
    if target.len() != count {
        let problem = format!("the target has {} vertices, and the source {count}", target.len());
        return Err(Error::input(problem, "give a target of the source's topology"));
    }
    if let Some(vertex) = target.iter().position(|point| !point.is_finite()) {
        let problem = format!("vertex {vertex} of the target is not a finite number");
        return Err(Error::input(problem, "export the mesh again"));
    }
    if Bounds::of(target.iter().copied()).is_none_or(|bounds| bounds.size() == Vec3::ZERO) {
        return Err(Error::input("the target has no size", "export the mesh at its real scale"));
    }
    let weights = options.mask.as_ref().map(Mask::weights);
    if weights.is_some_and(|weights| weights.len() != count || weights.iter().any(|w| w.is_nan())) {
        let problem = format!("the mask needs one number for each of {count} vertices");
        return Err(Error::input(problem, "paint it on the target"));
    }
    Ok(())
}

/// For each piece, whether some shape bends it.
fn soft_pieces(pair: &Pair) -> Vec<bool> {
    let eyes = pair.eyes().flat_map(|eye| &eye.vertices);
    let rigid = pair.layout.pieces_within(eyes.chain(pair.anatomy.rigid_pieces.iter().flatten()));
    let mut soft = vec![false; rigid.len()];
    for &vertex in pair.source.shapes.iter().flat_map(|shape| &shape.vertices) {
        let piece = pair.layout.piece_of[vertex as usize] as usize;
        soft[piece] = !rigid[piece];
    }
    soft
}

/// Replaces the source's offsets in a batch of `shapes` with the target's.
fn carry_shapes(
    pair: &Pair,
    solver: &Solver,
    jaw: Option<&Jaw>,
    bodies: &[Body],
    shapes: &mut [Shape],
) {
    let count = pair.target.len();
    let mut soft: Vec<Vec<Vec3>> = shapes.iter().map(|shape| shape.dense(count)).collect();
    let swings: Vec<_> = soft.iter_mut().map(|offsets| jaw?.take_out(pair, offsets)).collect();
    solver.solve(&mut soft);
    for ((shape, swing), mut offsets) in shapes.iter_mut().zip(swings).zip(soft) {
        let own = shape.dense(count);
        swing.iter().for_each(|swing| swing.put_back(pair, &own, &mut offsets));
        pair.layout.share(&mut offsets);
        bodies.iter().for_each(|body| body.stiffen(pair, &own, &mut offsets));
        pair.layout.share(&mut offsets);
        shape.set_offsets(offsets);
    }
}

fn apply_mask(rig: &mut Rig, mask: &[f32], warnings: &mut Warnings) {
    let allowed = |vertex: usize| mask[vertex].clamp(0.0, 1.0);
    let moves = |rig: &Rig| rig.shapes.iter().any(|shape| !shape.vertices.is_empty());
    let moved = moves(rig);
    for shape in &mut rig.shapes {
        let masked = shape.iter().map(|(vertex, offset)| (vertex as u32, offset * allowed(vertex)));
        (shape.vertices, shape.offsets) = masked.filter(|pair| pair.1 != Vec3::ZERO).unzip();
    }
    for relaxation in &mut rig.relaxations {
        let weights = relaxation.vertices.iter().zip(&relaxation.weights);
        let masked = weights.map(|(&vertex, weight)| (vertex, weight * allowed(vertex as usize)));
        (relaxation.vertices, relaxation.weights) = masked.filter(|pair| pair.1 != 0.0).unzip();
    }
    if moved && !moves(rig) {
        let message = "the mask is zero wherever a shape moves, so every shape is empty; \
                       a weight of 1 lets a vertex move";
        warnings.push(WarningKind::Dropped, message);
    }
}
