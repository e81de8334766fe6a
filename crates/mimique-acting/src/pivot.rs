//! The head's angles as poses of one rig.

use glam::{DQuat, DVec3, EulerRot};
use mimique_core::{WarningKind, Warnings};
use mimique_mesh::{Bounds, Pose};
use mimique_rig::{HeadKey, Rig};

use crate::keys::furthest;
use crate::stage::{ANGLES, Stage};

/// The degrees that a head may stray for a tolerance of 1.
const DEGREES: f32 = 3.0;

/// The point about which `rig`'s head turns, or none if its body would turn too.
pub fn find(rig: &Rig, warnings: &mut Warnings) -> Option<DVec3> {
    if let Some(neck) = rig.neck() {
        return Some(neck.pivot);
    }
    let (Some(head), Some(whole)) =
        (rig.head_bounds(), Bounds::of(rig.mesh.points.iter().copied()))
    else {
        return Some(DVec3::ZERO);
    };
    let size = rig.head_size();
    if whole.size().y > 3.5 * size {
        let message = "the head stays still, as the rig has a body but no joint for its head";
        warnings.push(WarningKind::Missing, message);
        return None;
    }
    // The top of the spine is level with the mouth, and half a face's height behind it.
    let depth = (head.max.z - 0.55 * size).max(whole.center().z);
    Some(glam::vec3(head.center().x, head.center().y - 0.15 * size, depth).as_dvec3())
}

/// Head keys, between which straight lines follow the stage's angles.
pub fn keys(stage: &Stage, pivot: DVec3, tolerance: f32) -> Vec<HeadKey> {
    let tracks: Vec<usize> = ANGLES[..3].iter().filter_map(|name| stage.angle(name)).collect();
    if tracks.iter().all(|&track| stage.tracks[track].iter().all(|&angle| angle == 0.0)) {
        return Vec::new();
    }
    let key = |sample: usize| {
        let [down, left, tilt] =
            [0, 1, 2].map(|at| f64::from(stage.value(tracks[at], sample)).to_radians());
        let rotation = DQuat::from_euler(EulerRot::YXZ, left, down, -tilt);
        HeadKey::new(
            stage.grid.time(sample),
            Pose { rotation, translation: pivot - rotation * pivot },
        )
    };
    let fits = |a: usize, b: usize| {
        tracks.iter().filter_map(|&track| stage.tracks[track].get(a..=b)).all(|angles| {
            let slope = (angles[b - a] - angles[0]) / (b - a) as f32;
            let error = |(step, angle): (usize, &f32)| angles[0] + slope * step as f32 - angle;
            angles
                .iter()
                .enumerate()
                .all(|each| error(each).abs() <= (DEGREES * tolerance).max(1e-4))
        })
    };
    let (mut keys, mut at) = (vec![key(0)], 0);
    while at + 1 < stage.grid.count {
        at = furthest(at, stage.grid.count - 1, |end| fits(at, end));
        keys.push(key(at));
    }
    keys
}
