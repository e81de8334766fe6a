//! Writes rigs, clips and takes to their targets.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, WarningKind};
use mimique_formats::clips::{self, ClipFormat};
use mimique_formats::folder::{self, MeshFormat};
use mimique_formats::takes;
use mimique_mesh::Mesh;
use mimique_rig::{Clip, FileSpace, Rate, Rig, Take};

use crate::open::RigFile;
use crate::scene::{self, Scene};
use crate::target::{Choices, Target};
use crate::{Format, Runner, Written};

pub(crate) const RIG: Choices = Choices {
    what: "a rig",
    families: &[Format::SCENES, Format::MESHES, Format::PICTURES],
    in_folder: Format::Obj,
};

pub(crate) const CLIP: Choices =
    Choices { what: "a clip", families: &[Format::CLIPS], in_folder: Format::Json };

/// A clip whose rig is known.
pub(crate) const ANIMATION: Choices =
    Choices { families: &[Format::CLIPS, Format::SCENES], ..CLIP };

pub(crate) const TAKE: Choices = Choices {
    what: "a take",
    families: &[Format::CACHES, Format::MARKERS, Format::MESHES],
    in_folder: Format::Obj,
};

const CLIP_FORMATS: [(Format, ClipFormat); 7] = [
    (Format::Json, ClipFormat::Native),
    (Format::Csv, ClipFormat::Csv),
    (Format::LiveLink, ClipFormat::LiveLink),
    (Format::Audio2Face, ClipFormat::Audio2Face),
    (Format::MayaAnim, ClipFormat::Maya),
    (Format::UnityAnim, ClipFormat::Unity),
    (Format::Vrma, ClipFormat::Vrma),
];

impl Format {
    pub(crate) fn of_clip(format: ClipFormat) -> Self {
        CLIP_FORMATS.iter().find(|pair| pair.1 == format).map_or(Self::Json, |pair| pair.0)
    }
}

impl Target {
    fn mesh_format(&self) -> MeshFormat {
        if self.format == Format::Ply { MeshFormat::Ply } else { MeshFormat::Obj }
    }

    /// Fails now if `rig` could never be written here.
    pub(crate) fn check_suits(&self, rig: &RigFile) -> Result<()> {
        if self.format == Format::Vrm && !rig.document.as_ref().is_some_and(Scene::is_vrm) {
            let problem = "only a VRM rig can be written as VRM";
            return Err(Error::usage(problem, "write a .glb instead").in_file(&self.path));
        }
        Ok(())
    }
}

impl Written {
    pub(crate) fn file(path: impl Into<PathBuf>) -> Self {
        Self { files: vec![path.into()], ..Self::default() }
    }
}

impl Runner {
    /// Writes `rig` as glTF, as a folder of meshes or as a contact sheet.
    pub fn save_rig(&mut self, rig: &Rig, output: impl AsRef<Path>) -> Result<Written> {
        let target = RIG.target(output.as_ref(), self.settings.format, "rig".as_ref())?;
        rig.validate()?;
        self.write_rig(&target, &RigFile { rig: rig.clone(), document: None })
    }

    /// Writes `clip` as JSON or CSV.
    pub fn save_clip(&mut self, clip: &Clip, output: impl AsRef<Path>) -> Result<Written> {
        let target = CLIP.target(output.as_ref(), self.settings.format, "clip".as_ref())?;
        self.write_clip(&target, clip, None)
    }

    pub(crate) fn write_rig(&mut self, target: &Target, file: &RigFile) -> Result<Written> {
        let (path, rig, document) = (&target.path, &file.rig, file.document.as_ref());
        let settings = self.settings.clone();
        settings.export.report_unused(target.format, &mut self.warnings);
        self.about(path, |_progress, warnings| {
            if target.format.is_in(Format::SCENES) {
                return scene::write(
                    (path, target.format),
                    rig,
                    document,
                    None,
                    &settings,
                    warnings,
                );
            }
            #[cfg(feature = "render")]
            if target.format == Format::Png {
                return crate::sheet::controls(path, rig, _progress);
            }
            if document.is_some_and(|document| !document.animation_names().is_empty()) {
                let message = "a rig's meshes hold no animation; `mimique bake` writes its frames";
                warnings.push(WarningKind::Dropped, message);
            }
            if target.is_folder {
                return folder::write_rig(path, rig, target.mesh_format(), warnings);
            }
            if !rig.shapes.is_empty() {
                let message = "one mesh holds only the neutral; end -o in / to get the shapes too";
                warnings.push(WarningKind::Dropped, message);
            } else if !rig.grooms.is_empty() {
                let message = "one mesh can't hold fur; end -o in / to get it too";
                warnings.push(WarningKind::Dropped, message);
            }
            folder::write_mesh(path, &rig.mesh, rig.space)
        })?;
        Ok(Written::file(path))
    }

    /// Writes `clip`, or for a scene `rig` with `clip` as its animation.
    pub(crate) fn write_clip(
        &mut self,
        target: &Target,
        clip: &Clip,
        rig: Option<&RigFile>,
    ) -> Result<Written> {
        let (path, asked) = (&target.path, self.settings.rate);
        let known = asked.or(clip.rate);
        let sampled = known.unwrap_or(Rate::DEFAULT);
        let format = CLIP_FORMATS.iter().find(|pair| pair.0 == target.format);
        let settings = self.settings.clone();
        settings.export.report_unused(target.format, &mut self.warnings);
        self.about(path, |_, warnings| match (format, rig) {
            (Some(&(own, format)), _) if own.is_in(Format::ANIMS) => crate::export::write_anim(
                (path, format),
                (clip, asked),
                rig,
                &settings.export,
                warnings,
            ),
            (Some(&(_, format)), _) => clips::write(path, clip, format, asked, warnings),
            (None, Some(RigFile { rig, document })) => {
                let (to, animation) = ((path.as_path(), target.format), Some((clip, sampled)));
                scene::write(to, rig, document.as_ref(), animation, &settings, warnings)
            }
            (None, None) => Err(needs_rig(path)),
        })?;
        // The native form keeps a clip's own keys, which need not lie on frames.
        let rate = if target.format == Format::Json { known } else { Some(sampled) };
        let frames = rate.map(|rate| rate.frame_count(clip.duration()));
        Ok(Written { frames, rate, duration: Some(clip.duration()), ..Written::file(path) })
    }

    /// Writes a take from `source` evenly at the settings' rate, or as it is if they have none.
    pub(crate) fn write_retimed(
        &mut self,
        target: &Target,
        (take, source): (&dyn Take, &Path),
        space: FileSpace,
        mesh: Option<&Mesh>,
    ) -> Result<Written> {
        let info = take.info();
        match self.settings.rate.filter(|&rate| info.rate != Some(rate) || !info.times.is_empty()) {
            Some(rate) => {
                self.about(source, |_, _| rate.checked_frame_count(info.duration()))?;
                self.write_take(target, &takes::resampled(take, rate), space, mesh)
            }
            None => self.write_take(target, take, space, mesh),
        }
    }

    pub(crate) fn write_take(
        &mut self,
        target: &Target,
        take: &dyn Take,
        space: FileSpace,
        mesh: Option<&Mesh>,
    ) -> Result<Written> {
        let path = &target.path;
        let info = take.info();
        if target.is_one_mesh() && info.frame_count > 1 {
            let problem = format!("one mesh can't hold {} frames", info.frame_count);
            let advice = "give a folder ending in /, or put #### in the name for the frame number";
            return Err(Error::usage(problem, advice).in_file(path));
        }
        let is_ply_folder = target.is_folder && target.format == Format::Ply;
        let names = if is_ply_folder { &path.join("frame_*.ply") } else { path };
        let info = if target.format.is_in(Format::SCENE_CACHES) {
            let (to, surface) = ((path.as_path(), target.format), (space, mesh));
            self.about(path, |progress, w| {
                crate::caches::write_take(to, take, surface, progress, w)
            })?;
            info.clone()
        } else {
            self.about(path, |progress, w| takes::write(names, take, space, mesh, progress, w))?;
            takes::as_written(names, info)
        };
        let (frames, duration) = (Some(info.frame_count), Some(info.duration()));
        Ok(Written { frames, rate: info.rate, duration, ..Written::file(path) })
    }
}

pub(crate) fn needs_rig(output: &Path) -> Error {
    Error::usage("a clip alone has no mesh to move", "name its rig with --rig").in_file(output)
}
