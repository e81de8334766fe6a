//! What a file holds.

use std::path::Path;

use mimique_core::{Result, WarningKind};
use mimique_formats::clips::ClipFormat;
use mimique_formats::{folder, nifti};
use mimique_rig::{Clip, FileSpace, Rig, TakeInfo};

use crate::Runner;
use crate::content::Content;
use crate::scene::Scene;

/// The content of one file or folder. An animated glTF has both a rig and a clip.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Info {
    /// The name of its format, for people to read.
    pub format: String,
    /// Its rig or mesh.
    pub rig: Option<Rig>,
    /// Its clip, or the chosen one of its animations.
    pub clip: Option<Clip>,
    /// The size and timing of its take.
    pub take: Option<TakeInfo>,
    /// The units and axes in which its points were read.
    pub space: Option<FileSpace>,
    /// The names of a glTF file's animations.
    pub animations: Vec<String>,
}

impl Runner {
    /// Reads `path`, whatever it is. A take's frames aren't read.
    pub fn info(&mut self, path: impl AsRef<Path>) -> Result<Info> {
        let (path, mut info) = (path.as_ref(), Info::default());
        let format = match self.allowing(|_| Content::of(path))? {
            Content::Take(_) => {
                let opened = self.take_file(path, None, true)?;
                (info.take, info.space) = (Some(opened.take.info().clone()), Some(opened.space));
                opened.format
            }
            Content::Clip(format) => {
                info.clip = Some(self.open_clip(path)?);
                match format {
                    _ if crate::content::builtin_name(path).is_some() => "built in",
                    ClipFormat::Csv => "CSV",
                    ClipFormat::LiveLink => "Live Link Face CSV",
                    ClipFormat::Audio2Face => "Audio2Face JSON",
                    ClipFormat::Maya => "Maya .anim",
                    ClipFormat::Unity => "Unity .anim",
                    _ => "Mimique JSON",
                }
            }
            Content::Scene(kind) => {
                let document = self.allowing(|_| Scene::open(kind, path))?;
                info.animations = document.animation_names();
                if document.has_mesh() || info.animations.is_empty() {
                    info.rig = Some(self.open_rig(path)?);
                }
                if !info.animations.is_empty() {
                    match self.animation(&document, path) {
                        Ok(clip) => info.clip = Some(clip),
                        // A walk cycle is no clip, but the rig that has one is still a rig.
                        Err(error) if info.rig.is_some() && self.settings.animation.is_none() => {
                            let message = format!("{}; {}", error.problem(), error.advice());
                            self.warnings.push_for(path, WarningKind::Missing, message);
                        }
                        Err(error) => return Err(error),
                    }
                }
                document.format_name()
            }
            content @ (Content::Builtin | Content::Meshes) => {
                info.rig = Some(self.open_rig(path)?);
                match content {
                    Content::Builtin => "built in",
                    _ if nifti::is_volume(path) => "NIfTI",
                    _ if folder::is_stl(path) => "STL",
                    _ => "OBJ or PLY",
                }
            }
        };
        info.space = info.space.or(info.rig.as_ref().map(|rig| rig.space));
        Ok(Info { format: format.into(), ..info })
    }
}
