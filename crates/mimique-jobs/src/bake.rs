//! Plays a clip on a rig and writes the moving mesh.

use std::path::Path;

use mimique_core::Result;
use mimique_rig::{BakedTake, Clip, Rate};

use crate::open::RigFile;
use crate::target::{Choices, Target, stem};
use crate::{Format, Runner, Written};

pub(crate) const BAKED: Choices = Choices {
    what: "a moving mesh",
    families: &[Format::CACHES, Format::MESHES, Format::SCENES, Format::PICTURES],
    in_folder: Format::Obj,
};

impl Runner {
    /// Plays `clip` on `rig`, head pose included.
    ///
    /// `output` is a cache or a folder of frames, in the rig's vertex order and
    /// units, or else an animated scene or a contact sheet.
    pub fn bake(
        &mut self,
        rig: impl AsRef<Path>,
        clip: impl AsRef<Path>,
        output: impl AsRef<Path>,
    ) -> Result<Written> {
        let (rig, clip_path) = (rig.as_ref(), clip.as_ref());
        let target = BAKED.target(output.as_ref(), self.settings.format, &stem(clip_path))?;
        self.guard(Some(rig), [clip_path]).claim(&target, clip_path)?;
        let mut rig = self.rig_for_clips(rig)?;
        let clip = self.open_clip(clip_path)?;
        rig.follow_joints(&clip)?;
        self.play(&rig, &clip, clip_path, &target)
    }

    /// Writes `clip`, which came from `source`, as it plays on the rig, in any format.
    pub(crate) fn play(
        &mut self,
        file: &RigFile,
        clip: &Clip,
        source: &Path,
        target: &Target,
    ) -> Result<Written> {
        let rig = &file.rig;
        target.check_suits(file)?;
        let binding = self.bind(rig, clip, source)?;
        if target.format.is_in(Format::CLIPS) || target.format.is_in(Format::SCENES) {
            return self.write_clip(target, &binding.convert(clip), Some(file));
        }
        let rate = self.settings.rate.or(clip.rate).unwrap_or(Rate::DEFAULT);
        let take = self.about(source, |_, _| BakedTake::new(rig, clip, &binding, rate))?;
        #[cfg(feature = "render")]
        if target.format == Format::Png {
            let path = &target.path;
            self.about(path, |progress, _| crate::sheet::frames(path, rig, &take, progress))?;
            return Ok(Written::file(path));
        }
        self.write_take(target, &take, rig.space, Some(&rig.mesh))
    }
}
