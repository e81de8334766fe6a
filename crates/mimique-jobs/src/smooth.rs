//! Takes the jitter out of clips on disk.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, Warnings};
use mimique_rig::{Clip, SmoothOptions, smooth};

use crate::content::Content;
use crate::save::ANIMATION;
use crate::target::{Choices, Target, is_folder, stem};
use crate::{Event, Format, Outcome, Runner, Written};

impl Runner {
    /// Smooths each of `clips`. One that fails doesn't stop the rest.
    ///
    /// Several need a folder as `output`, in which each keeps its format unless the
    /// settings give one. An animated glTF can be written as glTF again.
    pub fn smooth(
        &mut self,
        clips: &[PathBuf],
        output: impl AsRef<Path>,
        options: &SmoothOptions,
        listener: impl FnMut(Event, &Warnings),
    ) -> Result<Vec<Outcome>> {
        // Wrong options are wrong for every clip, and an empty one shows it.
        smooth(&Clip::default(), options, &mut Warnings::new())?;
        let (output, asked) = (output.as_ref(), self.settings.format);
        let mut targets = ANIMATION.targets(output, asked, clips)?;
        let mut guard = self.guard(None, clips.iter().map(PathBuf::as_path));
        for (target, clip) in targets.iter_mut().zip(clips) {
            if is_folder(output)
                && let Ok(Content::Clip(format)) = Content::of(clip)
            {
                let choices = Choices { in_folder: Format::of_clip(format), ..ANIMATION };
                *target = choices.target(output, asked, &stem(clip))?;
            }
            guard.claim(target, clip)?;
        }
        self.batch(clips, listener, |runner, at| {
            runner.smooth_one(&clips[at], &targets[at], options)
        })
    }

    fn smooth_one(
        &mut self,
        input: &Path,
        target: &Target,
        options: &SmoothOptions,
    ) -> Result<Written> {
        let is_scene = target.format.is_in(Format::SCENES);
        if is_scene && !matches!(Content::of(input)?, Content::Scene(_)) {
            let advice = "smooth it to .json, then use `mimique convert --rig`";
            return Err(
                Error::usage("a clip alone has no mesh to move", advice).in_file(&target.path)
            );
        }
        let clip = self.open_clip(input)?;
        let clip = self.about(input, |_, warnings| smooth(&clip, options, warnings))?;
        if is_scene {
            let mut file = self.rig_for_clips(input)?;
            file.follow_joints(&clip)?;
            return self.play(&file, &clip, input, target);
        }
        self.write_clip(target, &clip, None)
    }
}
