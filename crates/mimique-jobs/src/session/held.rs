//! Rigs that a script keeps in memory, and the saving of them and of takes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimique_core::{Error, Result};
use mimique_rig::{Binding, Clip, FileSpace, Rig, Take, TakeKind};

use super::Remainder;
use crate::bake::BAKED;
use crate::content::Content;
use crate::open::check_aliases;
use crate::save::{RIG, TAKE};
use crate::target::{Choices, is_folder, stem};
use crate::{Format, Runner};

/// What messages call a clip that has no file.
pub(super) const CLIP_NAME: &str = "the clip";

/// A rig with all else that its file held, so that saving it loses nothing. Clones share it all.
#[derive(Clone, Debug)]
pub struct Held {
    /// The rig as it was read or made.
    pub rig: Arc<Rig>,
    /// The same, with controls for any jaw and eye joints that had none. Clips play on this.
    pub played: Arc<Rig>,
    /// Its file, or what messages call it.
    pub name: PathBuf,
    remainder: Remainder,
}

impl Held {
    fn of(runner: &mut Runner, rig: Rig, name: PathBuf, remainder: Remainder) -> Result<Self> {
        check_aliases(&rig, &name)?;
        let rig = Arc::new(rig);
        let mut played = rig.clone();
        if !rig.skeleton.joints.is_empty() {
            let own = Arc::make_mut(&mut played);
            runner.about(&name, |_, warnings| mimique_acting::drive_joints(own, warnings))?;
        }
        Ok(Self { rig, played, name, remainder })
    }

    /// Reads a rig as [`Runner::open_rig`] does.
    pub fn open(runner: &mut Runner, path: &Path) -> Result<Self> {
        let (rig, remainder) = Remainder::of(runner.rig_file(path)?);
        Self::of(runner, rig, path.into(), remainder)
    }

    /// A rig that has no file.
    pub fn new(runner: &mut Runner, rig: Rig) -> Result<Self> {
        rig.validate()?;
        Self::of(runner, rig, "the rig".into(), Remainder::default())
    }

    /// `rig`, which has the same mesh as this one, in this one's file.
    pub fn changed(&self, runner: &mut Runner, rig: Rig) -> Result<Self> {
        rig.validate()?;
        Self::of(runner, rig, self.name.clone(), self.remainder.clone())
    }

    /// The same, with controls for any joints that `clip` keys directly, as FBX clips do.
    pub fn following(&self, clip: &Clip) -> Result<Self> {
        let played = mimique_formats::joint_curves::rig_for(&self.played, clip)?;
        Ok(Self { played: played.map_or_else(|| self.played.clone(), Arc::new), ..self.clone() })
    }

    /// The rig that clips play on, with its name.
    pub fn named(&self) -> (&Path, &Rig) {
        (&self.name, &self.played)
    }

    /// Whether its file has animations of its own.
    pub fn is_animated(&self) -> bool {
        self.remainder.is_animated()
    }

    /// Matches the curves of `clip` to its controls, by the runner's settings.
    pub fn bind(&self, runner: &mut Runner, clip: &Clip) -> Result<Binding> {
        runner.bind(&self.played, clip, CLIP_NAME.as_ref())
    }

    /// Writes it as `mimique convert` does, playing `clip` if there is one.
    pub fn save(&self, runner: &mut Runner, clip: Option<&Clip>, output: &Path) -> Result<()> {
        let families = [BAKED.families, &[Format::CLIPS]].concat();
        let choices = if clip.is_some() { Choices { families: &families, ..BAKED } } else { RIG };
        let target = choices.target(output, runner.settings.format, &stem(&self.name))?;
        let played = clip.map(|clip| self.following(clip)).transpose()?;
        let rig = Rig::clone(played.as_ref().map_or(&self.rig, |own| &own.played));
        let written = self.remainder.with(rig, |file| {
            target.check_suits(file)?;
            match clip {
                Some(clip) => runner.play(file, clip, CLIP_NAME.as_ref(), &target),
                None => runner.write_rig(&target, file),
            }
        });
        written.map(drop)
    }
}

/// Whether `path` holds frames, in place of curves.
pub fn holds_frames(path: &Path) -> bool {
    matches!(Content::of(path), Ok(Content::Take(_) | Content::Meshes))
}

/// Writes `take` in the units, axes and polygons of `rig`, or with none in `space`.
pub fn save_take(
    runner: &mut Runner,
    take: &dyn Take,
    (rig, space): (Option<&Rig>, FileSpace),
    output: &Path,
) -> Result<()> {
    let (info, target) =
        (take.info(), TAKE.target(output, runner.settings.format, "take".as_ref())?);
    let mesh = rig.map(|rig| &rig.mesh).filter(|_| info.kind == TakeKind::Mesh);
    if let Some(count) = mesh.map(|mesh| mesh.points.len()).filter(|&n| n != info.point_count) {
        let problem =
            format!("the take has {} vertices, but the rig has {count}", info.point_count);
        return Err(Error::input(problem, "give the rig that the take was made from"));
    }
    runner.write_take(&target, take, rig.map_or(space, |rig| rig.space), mesh).map(drop)
}

/// `clip` with the way to its `sound` from where it is about to be saved.
pub fn with_sound(clip: &Clip, sound: &Path, output: &Path) -> Clip {
    let file = if is_folder(output) { output.join("clip") } else { output.into() };
    let mut clip = clip.clone();
    clip.audio = Some(crate::speak::places::relative(sound, &file));
    clip
}
