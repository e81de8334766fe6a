//! Writes a rig, a clip or a take in another format.

use std::path::Path;

use mimique_core::{Error, Result, Warnings};
use mimique_fit::check_mesh_take;
use mimique_formats::nifti;
use mimique_rig::{TakeKind, mirror};

use crate::caches;
use crate::content::{Content, FBX_TAKE};
use crate::save::{RIG, TAKE, needs_rig};
use crate::scene::{Scene, SceneKind};
use crate::target::{Choices, Target, stem};
use crate::{Format, Runner, Written};

/// With a rig, a clip can become anything that `bake` writes too.
pub(crate) const PLAYED: Choices = Choices {
    what: "a clip",
    families: &[Format::CLIPS, Format::SCENES, Format::CACHES, Format::MESHES, Format::PICTURES],
    in_folder: Format::Json,
};

/// Fails if a flag that was given has no meaning for `what`, which would silently ignore it.
fn refuse_flags(what: &str, flags: &[(&str, bool)]) -> Result<()> {
    match flags.iter().find(|flag| flag.1) {
        Some((flag, _)) => Err(Error::usage(format!("{flag} doesn't apply to {what}"), "drop it")),
        None => Ok(()),
    }
}

impl Runner {
    /// Writes `input` in the format of `output`.
    ///
    /// With `rig`, a clip takes its names or becomes its animation, and a cache
    /// borrows its units and polygons. An animated glTF is both a rig and a clip.
    pub fn convert(
        &mut self,
        input: impl AsRef<Path>,
        rig: Option<&Path>,
        output: impl AsRef<Path>,
    ) -> Result<Written> {
        let (input, output) = (input.as_ref(), output.as_ref());
        let is_stray = self.settings.threshold.is_some() && !nifti::is_volume(input);
        refuse_flags("a file that is no NIfTI volume", &[("--threshold", is_stray)])?;
        let (format, name) = (self.settings.format, stem(input));
        let mut guard = self.guard(rig.or(Some(input)), [input]);
        let mut target = |choices: &Choices| {
            let target = choices.target(output, format, &name)?;
            guard.claim(&target, input).map(|()| target)
        };
        if let Some(list) = self.settings.pose_list.clone() {
            return self.convert_poses((input, &list), rig, &target(&RIG)?);
        }
        let content = self.allowing(|_| Content::of(input))?;
        let is_take =
            matches!(content, Content::Take(_)) || content == Content::Meshes && rig.is_some();
        refuse_flags(
            "a file that is no take",
            &[("--range", self.settings.range.is_some() && !is_take)],
        )?;
        let has_objects = caches::is_own(content) || content == FBX_TAKE || rig.is_some();
        refuse_flags(
            "this format",
            &[("--object", !self.settings.objects.is_empty() && !has_objects)],
        )?;
        // A cache that holds faces serves as a mesh, for a format that holds only that.
        let suits = |choices: &Choices| choices.target(output, format, &name).is_ok();
        match content {
            caches::ALEMBIC | caches::USD_TAKE | FBX_TAKE
                if !suits(&TAKE) && suits(&RIG) && self.settings.range.is_none() =>
            {
                self.convert_rig(input, rig, &target(&RIG)?)
            }
            Content::Take(_) => self.convert_take(input, rig, &target(&TAKE)?),
            Content::Clip(_) => self.convert_clip(input, rig, &target(&PLAYED)?),
            Content::Meshes if rig.is_some() => self.convert_take(input, rig, &target(&TAKE)?),
            Content::Scene(kind) => {
                let document = self.allowing(|_| Scene::open(kind, input))?;
                let is_animated = !document.animation_names().is_empty();
                if is_animated && (rig.is_some() || !document.has_mesh()) {
                    self.convert_clip(input, rig, &target(&PLAYED)?)
                } else if is_animated {
                    let is_old = matches!(&document, Scene::Fbx(own) if !own.is_editable());
                    let is_converted = |target: &Target| {
                        SceneKind::of_format(target.format).is_some_and(|own| own != kind || is_old)
                    };
                    let choices =
                        Choices { what: "an animated rig", in_folder: Format::Obj, ..PLAYED };
                    let target = target(&choices)?;
                    // Another format can't keep the animation as it is, but can play it as a clip.
                    let settings = self.settings.clone();
                    let plays = || document.read_clip(&settings, &mut Warnings::new()).is_ok();
                    match is_converted(&target) && plays() {
                        true => self.convert_clip(input, Some(input), &target),
                        false => self.convert_animated(input, &target),
                    }
                } else {
                    self.convert_rig(input, rig, &target(&RIG)?)
                }
            }
            Content::Meshes | Content::Builtin => self.convert_rig(input, rig, &target(&RIG)?),
        }
    }

    fn refuse_clip_flags(&self, what: &str) -> Result<()> {
        let settings = &self.settings;
        refuse_flags(what, &[("--mirror", settings.mirror), ("--map", settings.name_map.is_some())])
    }

    /// Makes controls of the poses in `input`, on `rig` or else on its own mesh.
    fn convert_poses(
        &mut self,
        (input, list): (&Path, &Path),
        rig: Option<&Path>,
        target: &Target,
    ) -> Result<Written> {
        self.refuse_clip_flags("a list of poses")?;
        let (mut file, clip) = (self.rig_file(rig.unwrap_or(input))?, self.open_clip(input)?);
        target.check_suits(&file)?;
        self.about(list, |_, warnings| crate::poses::add(&mut file.rig, &clip, list, warnings))?;
        self.write_rig(target, &file)
    }

    fn convert_rig(
        &mut self,
        input: &Path,
        rig: Option<&Path>,
        target: &Target,
    ) -> Result<Written> {
        refuse_flags("a rig with no animation", &[("--rig", rig.is_some())])?;
        self.refuse_clip_flags("a rig with no animation")?;
        let file = self.rig_file(input)?;
        target.check_suits(&file)?;
        self.write_rig(target, &file)
    }

    /// Treats it as a rig, with its animations untouched, unless something calls for a clip.
    fn convert_animated(&mut self, input: &Path, target: &Target) -> Result<Written> {
        let settings = &self.settings;
        let edits_clip = settings.mirror
            || caches::is_rewritten(input, target.format)
            || settings.name_map.is_some()
            || settings.animation.is_some()
            || settings.rate.or(settings.input_rate).is_some();
        let is_clip = target.format.is_in(Format::CLIPS);
        if is_clip && settings.name_map.is_none() && !target.format.is_in(Format::ANIMS) {
            self.convert_clip(input, None, target)
        } else if is_clip || edits_clip || target.format.is_in(Format::CACHES) {
            self.convert_clip(input, Some(input), target)
        } else {
            self.convert_rig(input, None, target)
        }
    }

    fn convert_clip(
        &mut self,
        input: &Path,
        rig: Option<&Path>,
        target: &Target,
    ) -> Result<Written> {
        if let Some(rig) = rig {
            let (mut file, clip) = (self.rig_for_clips(rig)?, self.open_clip(input)?);
            file.follow_joints(&clip)?;
            return self.play(&file, &clip, input, target);
        }
        if !target.format.is_in(Format::CLIPS) {
            return Err(needs_rig(&target.path));
        }
        if self.settings.name_map.is_some() {
            return Err(Error::usage("--map names a rig's controls", "name that rig with --rig"));
        }
        let clip = self.open_clip(input)?;
        let clip = if self.settings.mirror { mirror(&clip) } else { clip };
        self.write_clip(target, &clip, None)
    }

    fn convert_take(
        &mut self,
        input: &Path,
        rig: Option<&Path>,
        target: &Target,
    ) -> Result<Written> {
        self.refuse_clip_flags("a take")?;
        let file = rig.map(|rig| self.rig_for_takes(rig)).transpose()?;
        let rig = file.as_ref().map(|(file, _)| &file.rig);
        let mut opened = self.take_file(input, rig, file.as_ref().is_none_or(|file| file.1))?;
        let info = opened.take.info();
        let rig = rig.filter(|_| info.kind == TakeKind::Mesh);
        if let Some(count) = rig.map(|rig| rig.mesh.points.len()).filter(|&n| n != info.point_count)
        {
            let problem = format!("it has {} vertices, but the rig has {count}", info.point_count);
            let advice = "name the rig that the take was made from, or drop --rig";
            return Err(Error::input(problem, advice).in_file(input));
        }
        if let Some(rig) = rig {
            self.about(input, |_, _| check_mesh_take(rig, &*opened.take))?;
        }
        // A rig's caches share its units and axes.
        let space = rig.map_or(opened.space, |rig| rig.space);
        // Colours may differ in every frame, so the first frame's can't stand for them all.
        opened.mesh.iter_mut().for_each(|mesh| mesh.colors.clear());
        let mesh = rig.map(|rig| &rig.mesh).or(opened.mesh.as_ref());
        self.write_retimed(target, (&*opened.take, input), space, mesh)
    }
}
