//! The outer skin of a head, from an MRI or CT volume.
//!
//! The largest body above a low threshold is the head. The air round it is flooded by a block too
//! large for nostrils and ear canals, so nothing inside gets a surface. Each vertex then moves to
//! where the signal is half of that just beneath, which uneven brightness doesn't shift.

mod grid;
mod levels;
mod net;

use glam::{DVec3, Vec3};
use mimique_core::{Error, Progress, Result};
use mimique_mesh::{Mesh, Volume, vertex_normals};
use rayon::prelude::*;

use crate::denoise;
use grid::Grid;
use levels::Levels;

/// A finer grid is averaged down to between this many voxels a side and twice as many.
const VOXELS: usize = 140;
/// The width of the blur against noise, in the smallest side of a voxel.
const BLUR: f64 = 0.8;
/// Passages narrower than twice this many metres are stopped up.
const PASSAGE: f64 = 0.002;
/// The signal beneath the skin is looked for this many voxels deep, in this many steps.
const DEPTH: (f64, usize) = (4.0, 16);

/// The skin of the head in `volume`, open where the volume cuts the head off.
///
/// Without a `threshold` between air and skin, the skin lies at half of the signal beneath it.
pub fn extract_skin(volume: &Volume, threshold: Option<f32>, progress: &Progress) -> Result<Mesh> {
    if volume.size.iter().any(|&side| side < 8)
        || volume.values.len() != volume.size.iter().product()
    {
        let [x, y, z] = volume.size;
        let problem = format!("{x} × {y} × {z} voxels are too few to show a head");
        return Err(Error::input(problem, "give a volume of at least 8 a side"));
    }
    progress.begin("Finding the skin", 4);
    let mut volume = grid::binned(volume, VOXELS);
    let (grid, spacing) = (Grid(volume.size), grid::spacing(&volume));
    volume.values = grid.blur(volume.values, BLUR * spacing.min_element() / spacing);
    let blank = || Error::input("it is all of one value", "give a scan of a head in air");
    let levels = Levels::of(&volume.values).ok_or_else(blank)?;
    let level = threshold.unwrap_or(levels.threshold);
    progress.advance(1)?;
    let head = largest_body(grid, volume.values.iter().map(|&value| value > level).collect());
    progress.advance(1)?;
    let mut skin = net::surface(&volume, &air_round(grid, &head, spacing), level);
    if skin.polygons.is_empty() {
        let Levels { air, tissue, .. } = levels;
        let problem = format!("nothing with air round it is brighter than {level}");
        let advice = format!("give a --threshold between air ({air:.0}) and tissue ({tissue:.0})");
        return Err(Error::input(problem, advice));
    }
    progress.advance(1)?;
    if threshold.is_none() {
        skin.points = at_half_signal(&volume, &denoise(&skin), &levels);
    }
    let skin = denoise(&skin);
    progress.advance(1).map(|()| skin)
}

fn largest_body(grid: Grid, solid: Vec<bool>) -> Vec<bool> {
    let (mut unseen, mut largest) = (solid.clone(), (0, 0));
    for seed in 0..solid.len() {
        if unseen[seed] {
            largest = largest.max((grid.flood(&mut unseen, vec![seed]), seed));
        }
    }
    grid.joined_to(solid, |index| index == largest.1)
}

fn air_round(grid: Grid, head: &[bool], spacing: DVec3) -> Vec<bool> {
    let block = (PASSAGE / spacing).round().clamp(DVec3::ONE, DVec3::splat(8.0)).to_array();
    let widened = |set: Vec<bool>, more: usize| {
        let widen = |set: Vec<bool>, along| grid.filter(&set, along, |any, own, _| any | own);
        block.iter().map(|&reach| reach as usize + more).enumerate().fold(set, widen)
    };
    // A face of the box may cut through the throat or the skull, but its edges pass the head by.
    let outside = |open: Vec<bool>| grid.joined_to(open, |index| grid.is_on_edge(index));
    let clear = outside(widened(head.to_vec(), 0).into_iter().map(|near| !near).collect());
    // One voxel more than the block's own size gets into creases.
    outside(widened(clear, 1).into_iter().zip(head).map(|(swept, solid)| swept && !solid).collect())
}

/// The points of `skin`, each moved along its normal to the middle of the step from air to tissue.
fn at_half_signal(volume: &Volume, skin: &Mesh, levels: &Levels) -> Vec<Vec3> {
    let normals = vertex_normals(&skin.points, &skin.polygons.triangles(), None);
    let voxel_from_world = volume.world_from_voxel.inverse();
    let moved = |(&point, normal): (&Vec3, Vec3)| {
        let inward = voxel_from_world.transform_vector3(-normal.as_dvec3()).normalize_or_zero();
        let step = inward * (DEPTH.0 + 1.0) / DEPTH.1 as f64;
        let start = voxel_from_world.transform_point3(point.as_dvec3()) - inward;
        let signal: [f32; DEPTH.1] = std::array::from_fn(|at| {
            Grid(volume.size).sample(&volume.values, start + step * at as f64) - levels.air
        });
        // Bone or fat just beneath would draw the skin in.
        let half =
            signal.into_iter().fold(0.0, f32::max).min(1.5 * (levels.tissue - levels.air)) / 2.0;
        let crossing = signal.windows(2).position(|pair| pair[0] < half && pair[1] >= half);
        crossing.map_or(point, |at| {
            let steps = at as f32 + (half - signal[at]) / (signal[at + 1] - signal[at]);
            volume.world_from_voxel.transform_point3(start + step * f64::from(steps)).as_vec3()
        })
    };
    skin.points.par_iter().zip(normals).map(moved).collect()
}
