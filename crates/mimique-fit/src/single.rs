//! Single frames of a take, for an editor that solves again as its settings change.

use glam::Vec3;
use mimique_core::{Error, Progress, Result, Warnings};
use mimique_mesh::{Pose, SurfacePoint};
use mimique_rig::Take;

use crate::diagnose::Comparison;
use crate::fitter::Opened;
use crate::{Fitter, Role};

/// A take that has been checked against a fitter's rig once, for any number of single frames.
pub struct Frames<'a> {
    fitter: &'a Fitter<'a>,
    opened: Opened<'a>,
}

impl Fitter<'_> {
    /// Prepares to solve and measure single frames of a take of meshes or markers.
    #[doc(hidden)]
    pub fn frames<'t>(&'t self, take: &'t dyn Take, warnings: &mut Warnings) -> Result<Frames<'t>> {
        let opened = self.open(take, warnings).map_err(|error| take.info().blame(error))?;
        Ok(Frames { fitter: self, opened })
    }
}

impl Frames<'_> {
    /// The role of each control.
    pub fn roles(&self) -> &[Role] {
        &self.opened.plan.roles
    }

    /// The markers in use, and their places on the rig. Empty for a mesh take.
    pub fn markers(&self) -> Vec<(String, SurfacePoint)> {
        self.opened.observations.markers()
    }

    /// The controls and the head's pose in frame `index`, which has no neighbours to smooth it.
    pub fn solve(&self, index: usize, progress: &Progress) -> Result<(Vec<f64>, Pose)> {
        let solved = self.fitter.solve_unsmoothed(&self.opened, index..index + 1, progress);
        let found = solved.and_then(|(mut frames, _)| {
            let unseen = || Error::input("too few markers are seen", "choose another frame");
            frames.pop().ok_or_else(|| unseen().at(format!("frame {index}")))
        });
        found.map(|s| (s.controls, s.head)).map_err(|error| self.opened.take.info().blame(error))
    }

    /// Frame `index` in head space, and each point's distance from the rig in this `pose`.
    ///
    /// The points are the mesh's, or else those of [`Frames::markers`]. Unseen ones have NaN.
    pub fn compare(&self, index: usize, pose: (&[f64], Pose)) -> Result<(Vec<Vec3>, Vec<f32>)> {
        let mut now = Comparison::default();
        now.make(self.fitter, &self.opened, index, pose)?;
        Ok(now.seen(f32::NAN))
    }
}
