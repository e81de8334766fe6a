//! Checks, repairs, mirrors and splits rigs on disk.

use std::path::Path;

pub use mimique_check::{
    CheckOptions, CheckReport, Fault, Finding, Gap, MirrorOptions, RepairReport, Run, SplitOptions,
};
use mimique_check::{check_clip, check_rig, mirror_shapes, repair_rig, split_shapes};
use mimique_core::{Progress, Result, Warnings};
use mimique_rig::{Rate, Rig};

use crate::save::RIG;
use crate::target::stem;
use crate::{Runner, Written};

impl Runner {
    /// Looks for faults in `rig`: in the poses that its controls make, or else while `clip` plays.
    pub fn check(
        &mut self,
        rig: impl AsRef<Path>,
        clip: Option<&Path>,
        options: &CheckOptions,
    ) -> Result<CheckReport> {
        let path = rig.as_ref();
        let open = if clip.is_some() { Self::rig_for_clips } else { Self::rig_file };
        let rig = open(self, path)?.rig;
        let Some(clip_path) = clip else {
            return self.about(path, |progress, _| check_rig(&rig, options, progress));
        };
        let clip = self.open_clip(clip_path)?;
        let binding = self.bind(&rig, &clip, clip_path)?;
        let rate = self.settings.rate.or(clip.rate).unwrap_or(Rate::DEFAULT);
        self.about(clip_path, |progress, _| {
            check_clip(&rig, &clip, &binding, rate, options, progress)
        })
    }

    /// Writes `rig` with its faults mended as far as they can be. All else in a glTF is kept.
    pub fn repair(
        &mut self,
        rig: impl AsRef<Path>,
        output: impl AsRef<Path>,
        options: &CheckOptions,
    ) -> Result<(Written, RepairReport)> {
        self.rework(rig.as_ref(), output.as_ref(), |rig, progress, warnings| {
            repair_rig(rig, options, progress, warnings)
        })
    }

    /// Writes `rig` with controls mirrored, and returns the names of what is new or changed.
    pub fn mirror(
        &mut self,
        rig: impl AsRef<Path>,
        output: impl AsRef<Path>,
        options: &MirrorOptions,
    ) -> Result<(Written, Vec<String>)> {
        self.rework(rig.as_ref(), output.as_ref(), |rig, _, w| mirror_shapes(rig, options, w))
    }

    /// Writes `rig` with a left and a right half of some controls, and returns their names.
    pub fn split(
        &mut self,
        rig: impl AsRef<Path>,
        output: impl AsRef<Path>,
        options: &SplitOptions,
    ) -> Result<(Written, Vec<String>)> {
        self.rework(rig.as_ref(), output.as_ref(), |rig, _, w| split_shapes(rig, options, w))
    }

    fn rework<T>(
        &mut self,
        input: &Path,
        output: &Path,
        edit: impl FnOnce(&mut Rig, &Progress, &mut Warnings) -> Result<T>,
    ) -> Result<(Written, T)> {
        let target = RIG.target(output, self.settings.format, &stem(input))?;
        target.check_holds_shapes()?;
        self.guard(Some(input), []).claim(&target, input)?;
        let mut file = self.rig_file(input)?;
        target.check_suits(&file)?;
        let told = self.about(input, |progress, w| edit(&mut file.rig, progress, w))?;
        Ok((self.write_rig(&target, &file)?, told))
    }
}
