//! What the solver needs from a take, whether of meshes or of markers.

use std::ops::Range;

use glam::Vec3;
use mimique_core::{Result, WarningKind, Warnings, median};
use mimique_mesh::{Pose, SurfacePoint};
use mimique_rig::{Frame, TakeInfo};

use crate::frame::{Restraint, Solved};
use crate::state::Energy;

/// A frame is warned of if it is further from the rig than this, in the plan's units.
const POOR_FIT: f64 = 4.0;
/// So is one that is further than this, and [`OUTLYING`] times further than the take's usual.
const ODD_FIT: f64 = 1.5;
const OUTLYING: f64 = 10.0;

/// A frame that shows enough to be solved.
pub struct Observed<'a> {
    pub index: usize,
    /// Its vertices, of which only those of closures, eyeballs and anchors are sure to be current.
    /// Empty for markers.
    pub points: &'a [Vec3],
    /// A first guess at the head's pose.
    pub head: Pose,
}

/// Receives each frame with its energy.
pub type Visitor<'a> = dyn FnMut(&mut dyn Energy, Observed) -> Result<()> + 'a;

/// Gives what to take from each vertex in a frame, or nothing; see [`crate::relaxed`].
pub type Shortfall<'a> = dyn Fn(usize) -> Option<Vec<Vec3>> + 'a;

/// A take that has been checked against a rig.
pub trait Observations: Sync {
    /// Passes the frames of `range` to `visitor` in order, less those that show too little.
    fn visit(
        &self,
        range: Range<usize>,
        shortfall: &Shortfall,
        visitor: &mut Visitor,
    ) -> Result<()>;

    /// Reads a frame's observed points, and the matching points in head space of the `posed` mesh.
    fn compare(
        &self,
        index: usize,
        posed: &[Vec3],
        frame: &mut Frame,
        fitted: &mut Vec<Vec3>,
    ) -> Result<()>;

    /// How firmly idle controls must be held.
    fn restraint(&self) -> Restraint {
        Restraint::default()
    }

    /// The markers in use, and their places on the rig.
    fn markers(&self) -> Vec<(String, SurfacePoint)> {
        Vec::new()
    }
}

/// A frame for a message: counted from zero, and by the source's number if that differs.
pub fn frame_name(info: &TakeInfo, index: usize) -> String {
    match info.start_frame.filter(|&start| start != 0.0) {
        Some(start) => format!("frame {index} (the source's {})", start + index as f64),
        None => format!("frame {index}"),
    }
}

pub fn warn_of_moving_head(warnings: &mut Warnings) {
    let message = "the head is held fixed, but the take's head isn't where the rig's is; stabilise the take, or let the head be solved";
    warnings.push(WarningKind::Missing, message);
}

/// Warns of the frames that the rig is nowhere near. `unit` is the plan's.
pub fn warn_of_misfits(info: &TakeInfo, frames: &[Solved], unit: f64, warnings: &mut Warnings) {
    let distance = |frame: &Solved| frame.misfit.max(0.0).sqrt();
    let usual = median(frames.iter().map(distance)).unwrap_or(0.0);
    let limit = (OUTLYING * usual).clamp(ODD_FIT, POOR_FIT);
    let poor = || frames.iter().filter(|frame| distance(frame) > limit);
    if let Some(worst) = poor().max_by(|a, b| a.misfit.total_cmp(&b.misfit)) {
        let message = format!(
            "the rig is far from the take in {} of {} frames, and worst in {}, by about {:.1} mm; look for damage there, or see the report",
            poor().count(),
            frames.len(),
            frame_name(info, worst.index),
            1000.0 * unit * distance(worst),
        );
        warnings.push(WarningKind::Missing, message);
    }
}
