//! Tells what a file is from its content.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use mimique_core::{Error, Result};
use mimique_formats::clips::{self, ClipFormat};
use mimique_formats::{folder, nifti, takes, text};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::caches;
use crate::format::{Format, has_extension};
use crate::scene::SceneKind;

/// Which reader a path needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// A head that Mimique makes itself.
    Builtin,
    /// A rig, a clip or both.
    Scene(SceneKind),
    /// A folder of shapes, one mesh, or a volume with a skin in it.
    Meshes,
    Take(&'static str),
    Clip(ClipFormat),
}

/// An FBX whose meshes are moved by geometry caches.
pub(crate) const FBX_TAKE: Content = Content::Take("FBX");

/// The `macaque` of `builtin:macaque`.
pub(crate) fn builtin_name(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("builtin:")
}

/// Whether `path` is a GLB, or JSON with the one member that glTF requires.
fn is_gltf(path: &Path) -> bool {
    #[derive(Deserialize)]
    struct Outline {
        #[serde(rename = "asset")]
        _asset: IgnoredAny,
    }
    let mut start = Vec::new();
    if File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_err() {
        return false;
    }
    let has_asset = |text: String| serde_json::from_str::<Outline>(&text).is_ok();
    start.starts_with(b"glTF")
        || text::decode(&start).trim_start().starts_with('{')
            && text::read_text(path).is_ok_and(has_asset)
}

impl Content {
    pub fn of(path: &Path) -> Result<Self> {
        if let Some(name) = builtin_name(path) {
            let is_clip = mimique_heads::MACAQUE_DISPLAYS.contains(&name);
            return Ok(if is_clip { Self::Clip(ClipFormat::Native) } else { Self::Builtin });
        }
        if path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            let problem = "a pipe or a device can't be read more than once";
            return Err(Error::input(problem, "save it to a file first").in_file(path));
        }
        let found = if is_gltf(path) {
            Some(Self::Scene(SceneKind::Gltf))
        } else if let Some(content) = caches::content(path) {
            Some(content)
        } else if mimique_fbx::is_fbx(path) {
            let is_take = mimique_fbx::has_cache(path);
            Some(if is_take { FBX_TAKE } else { Self::Scene(SceneKind::Fbx) })
        } else if nifti::is_volume(path) || folder::is_rig(path) {
            Some(Self::Meshes)
        } else {
            takes::sniff(path).map(Self::Take).or_else(|| clips::sniff(path).map(Self::Clip))
        };
        found.map_or_else(|| Self::of_damaged(path), Ok)
    }

    /// Goes by the extension, since that format's reader can say best what is wrong.
    fn of_damaged(path: &Path) -> Result<Self> {
        let fail = |problem, advice| Err(Error::input(problem, advice).in_file(path));
        if path.is_dir() {
            let advice = "name a folder of OBJ or PLY frames, or of shapes with a neutral";
            return fail("this folder holds neither a rig nor a take", advice);
        }
        let metadata = File::open(path).and_then(|file| file.metadata());
        if metadata.map_err(|cause| Error::io(path, &cause))?.len() == 0 {
            return fail("the file is empty", "export or copy it again");
        }
        if let Some(content) = caches::content_by_name(path) {
            return Ok(content);
        }
        match Format::all()
            .filter(|format| !format.is_in(Format::PHONES))
            .find(|format| has_extension(path, format.extension()))
        {
            Some(format) if format.is_in(Format::SCENES) => {
                Ok(Self::Scene(SceneKind::of_format(format).unwrap_or(SceneKind::Gltf)))
            }
            Some(format) if format.is_in(Format::MESHES) => Ok(Self::Meshes),
            Some(Format::Json) => Ok(Self::Clip(ClipFormat::Native)),
            Some(Format::Csv) => Ok(Self::Clip(ClipFormat::Csv)),
            Some(Format::Vrma) => Ok(Self::Scene(SceneKind::Gltf)),
            Some(format) if format.is_in(Format::ANIMS) => fail(
                "it is neither Maya's .anim nor Unity's",
                "export it with Maya's animExport, or have Unity save its assets as text",
            ),
            Some(Format::Png) | None => fail(
                "its content is in no format that Mimique reads",
                "give a rig (glTF, GLB, VRM, FBX, USD, OBJ, PLY, STL, NIfTI), a clip (JSON, CSV) or a take (PC2, MDD, \
                 NumPy, Alembic, USD, TRC, C3D)",
            ),
            Some(format) => Ok(Self::Take(format.name())),
        }
    }

    /// Whether it says how large it is, so that `--units` is meant for another file.
    pub fn states_units(self) -> bool {
        matches!(self, Self::Builtin | Self::Scene(_) | Self::Take("FBX" | "TRC" | "C3D" | "USD"))
    }

    /// The error for finding this at `path` in place of `wanted`, as in "a rig".
    pub fn is_not(self, wanted: &str, path: &Path) -> Error {
        let found = match self {
            Self::Builtin | Self::Scene(_) | Self::Meshes => "a rig".into(),
            Self::Take(format) => format!("a take ({format})"),
            Self::Clip(_) => "a clip".into(),
        };
        let advice = match self {
            Self::Take(_) if path.is_dir() && wanted == "a rig" => {
                "if these meshes are shapes, put \"neutral\" in the name of the resting one"
            }
            _ => "check the order of the files",
        };
        Error::input(format!("this is {found}, but {wanted} is needed here"), advice).in_file(path)
    }
}
