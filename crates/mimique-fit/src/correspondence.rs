//! Checks that a mesh take has its rig's vertices, in the rig's order.

use std::collections::HashSet;

use glam::Vec3;
use mimique_core::{Error, Result, median};
use mimique_mesh::Polygons;
use mimique_rig::{Frame, Rig, Take, TakeInfo, TakeKind};

use crate::observations::frame_name;
use crate::plan::{head_bounds, unit};

const REORDER: &str =
    "export it from the rig's own mesh, with the vertex order kept, or use `fit --cloud` on scans";

/// Checks that `take` has the vertices of `rig`, in its order and at its size.
pub fn check_mesh_take(rig: &Rig, take: &dyn Take) -> Result<()> {
    let (info, mut frame) = (take.info(), Frame::default());
    check_layout(rig, info).map_err(|error| info.blame(error))?;
    let Some(head) = head_bounds(rig).filter(|_| info.frame_count > 0) else { return Ok(()) };
    take.read(0, &mut frame)?;
    if frame.points.len() != info.point_count {
        return Ok(());
    }
    check_edges(rig, &frame.points, unit(head)).map_err(|e| info.blame(e.at(frame_name(info, 0))))
}

/// Fails if the take is of clouds, for a job that needs one moving mesh.
pub fn refuse_clouds(info: &TakeInfo) -> Result<()> {
    if info.kind != TakeKind::Cloud {
        return Ok(());
    }
    let problem = "its frames are clouds or scans that share no points, not one moving mesh";
    Err(info.blame(Error::input(problem, "make one from them with `mimique fit --write-mesh`")))
}

fn edges(polygons: &Polygons) -> impl Iterator<Item = [u32; 2]> {
    let pairs =
        polygons.iter().flat_map(|polygon| polygon.iter().zip(polygon.iter().cycle().skip(1)));
    pairs.map(|(&a, &b)| [a.min(b), a.max(b)])
}

/// Compares the vertex count, and the faces if the take has any.
pub fn check_layout(rig: &Rig, info: &TakeInfo) -> Result<()> {
    let count = rig.mesh.points.len();
    refuse_clouds(info)?;
    if info.point_count != count {
        let problem =
            format!("the take has {} vertices, but the rig has {count}", info.point_count);
        return Err(Error::input(
            problem,
            format!("{REORDER}, or give a marker map if its points are markers"),
        ));
    }
    let Some(polygons) = info.polygons.as_ref().filter(|&polygons| *polygons != rig.mesh.polygons)
    else {
        return Ok(());
    };
    // Either mesh may be the other in triangles, and two triangulations share two edges in three.
    let [ours, theirs] = [&rig.mesh.polygons, polygons].map(|p| edges(p).collect::<HashSet<_>>());
    if 10 * ours.intersection(&theirs).count() < 6 * ours.len().min(theirs.len()) {
        return Err(Error::input("its faces join other vertices than the rig's do", REORDER));
    }
    Ok(())
}

/// Refuses a frame whose edges are of another scale than the rig's, or longer than it can stretch them.
pub fn check_edges(rig: &Rig, points: &[Vec3], unit: f64) -> Result<()> {
    let length = |points: &[Vec3], [a, b]: [u32; 2]| {
        f64::from(points[a as usize].distance(points[b as usize]))
    };
    let all: Vec<_> = edges(&rig.mesh.polygons).collect();
    let sampled = all.iter().step_by(all.len() / 2000 + 1);
    let ratios: Vec<_> = sampled
        .map(|&edge| length(points, edge) / length(&rig.mesh.points, edge))
        .filter(|ratio| ratio.is_finite())
        .collect();
    let scale = median(ratios.iter().copied()).unwrap_or(1.0);
    let even = ratios.iter().filter(|&&ratio| (ratio / scale - 1.0).abs() < 0.2).count();
    if ratios.len() > 50 && !(0.6..1.7).contains(&scale) && 10 * even > 7 * ratios.len() {
        let problem = format!("the mesh is {scale:.3} times the size of the rig");
        return Err(Error::input(
            problem,
            "state the units of the take and the rig, and check that the vertex order is the rig's",
        ));
    }

    let movers = rig.skeleton.movers();
    // Where the skin changes hands, an edge may open as wide as its joint can swing it.
    let swing = |[a, b]: [u32; 2]| {
        let [of_a, of_b] = [a, b].map(|vertex| rig.skeleton.skin.of(vertex as usize));
        let unshared = of_a.iter().chain(of_b).filter(|s| !(of_a.contains(s) && of_b.contains(s)));
        let point = rig.mesh.points[a as usize].as_dvec3();
        let pivots =
            unshared.filter_map(|s| Some(rig.skeleton.joints[movers[s.0 as usize]?].pivot));
        pivots.fold(0.0f64, |most, pivot| most.max(40.0 * unit + 2.0 * pivot.distance(point)))
    };
    let overlong = |&&edge: &&[u32; 2]| {
        let [a, b] = edge;
        let allowed = 3.0 * length(&rig.mesh.points, edge) + 10.0 * unit;
        let stretch = || {
            let shapes =
                rig.shapes.iter().map(|s| s.offset(a as usize).distance(s.offset(b as usize)));
            f64::from(shapes.sum::<f32>())
        };
        length(points, edge) > allowed
            && length(points, edge) > allowed + swing(edge) + 2.0 * stretch()
    };
    // A tracker may throw the odd vertex, but not one in a thousand.
    match all.iter().filter(overlong).nth(all.len() / 1000) {
        Some(&[a, b]) => {
            let apart = length(points, [a, b]) * 1000.0;
            let problem = format!(
                "the vertex order differs from the rig's: neighbours such as {a} and {b} are {apart:.0} mm apart"
            );
            Err(Error::input(problem, REORDER))
        }
        None => Ok(()),
    }
}
