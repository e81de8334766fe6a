//! Where the face is in a cloud that may also hold a room, a body and stray points.

use glam::{DMat3, Vec3};
use mimique_mesh::{Bounds, symmetric_eigen};

use super::grid::Grid;

const SAMPLES: usize = 60_000;
/// Points further apart than about this many metres belong to different things.
const GAP: f32 = 0.012;
/// The height in metres of a large head.
const HEAD: f32 = 0.26;

/// The box round the face, or `None` if there are no points.
///
/// It is the largest piece that isn't flat, less any body below it. If the place of the
/// `camera` is known, near things count for more.
pub fn find_face(points: &[Vec3], camera: Option<Vec3>) -> Option<Bounds> {
    let sampled: Vec<_> = points.iter().copied().step_by(points.len() / SAMPLES + 1).collect();
    let scored = pieces(&sampled).into_iter().map(|piece| (likeness(&piece, camera), piece));
    let best = scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1);
    let mut piece = best.filter(|piece| piece.len() > sampled.len() / 200).unwrap_or(sampled);
    let whole = core(&piece)?;
    if whole.size().max_element() <= HEAD {
        return Some(whole);
    }
    match camera {
        // A head camera is nearest to the nose.
        Some(camera) => {
            let (rank, reach) = (piece.len() / 50, |point: &Vec3| point.distance_squared(camera));
            piece.select_nth_unstable_by(rank, |a, b| reach(a).total_cmp(&reach(b)));
            let nose = core(&piece[..=rank])?.center();
            piece.retain(|point| point.distance(nose) < 0.55 * HEAD);
        }
        None => piece.retain(|point| point.y > whole.max.y - 0.85 * HEAD),
    }
    core(&piece).or(Some(whole))
}

/// The points of each connected piece. A point that is alone in its cube joins nothing.
fn pieces(points: &[Vec3]) -> Vec<Vec<Vec3>> {
    let grid = Grid::new(points.iter().map(|&point| (point, 0.0)), GAP);
    let (mut owners, mut count) = (vec![None; grid.cells.len()], 0);
    let is_free =
        |owners: &[Option<usize>], at: usize| owners[at].is_none() && grid.cells[at].points > 1.0;
    for seed in 0..owners.len() {
        let mut open = vec![seed];
        let piece = count;
        count += usize::from(is_free(&owners, seed));
        while let Some(at) = open.pop() {
            if is_free(&owners, at) {
                owners[at] = Some(piece);
                open.extend(grid.around(grid.cells[at].place));
            }
        }
    }
    let mut pieces = vec![Vec::new(); count];
    for &point in points {
        if let Some(piece) = grid.find(grid.place(point)).and_then(|at| owners[at]) {
            pieces[piece].push(point);
        }
    }
    pieces
}

/// How likely `piece` is to be the face.
fn likeness(piece: &[Vec3], camera: Option<Vec3>) -> f64 {
    let count = piece.len() as f64;
    let mean = piece.iter().map(|point| point.as_dvec3()).sum::<glam::DVec3>() / count;
    let square = |point: &Vec3| {
        let offset = point.as_dvec3() - mean;
        DMat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z)
    };
    let spread = piece.iter().map(square).sum::<DMat3>() * count.recip();
    let [least, _, most] =
        symmetric_eigen(spread.to_cols_array_2d()).map(|pair| pair.0.max(1e-12).sqrt());
    let roundness = (least / most / 0.15).min(1.0).powi(2);
    // A head deviates by about 6 cm along its longest axis, and a bust by twice that.
    let fit = (most / 0.03).min(0.15 / most).min(1.0).powi(4);
    let distance = camera.map_or(1.0, |camera| camera.as_dvec3().distance_squared(mean).max(0.04));
    count * roundness.max(0.01) * fit / distance
}

/// The box that leaves out the furthest few of `points` on each side.
fn core(points: &[Vec3]) -> Option<Bounds> {
    let (last, few) = (points.len().checked_sub(1)?, points.len() / 200);
    let ends = [0, 1, 2].map(|axis| {
        let mut values: Vec<_> = points.iter().map(|point| point[axis]).collect();
        [few, last - few].map(|rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1)
    });
    let [min, max] = [0, 1].map(|end| Vec3::from(ends.map(|ends| ends[end])));
    Some(Bounds { min, max })
}
