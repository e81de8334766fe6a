//! Files that hold a rig, its animations or both: one arm for each format.

use std::path::Path;

use mimique_core::{Result, Warnings};
use mimique_formats::outline::Outline;
use mimique_formats::space::SpaceHint;
use mimique_formats::{gltf, inbetweens};
use mimique_rig::{Clip, Rate, Rig};

use crate::{Format, Settings, caches};

/// A family of scene files, which share a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SceneKind {
    Gltf,
    Fbx,
    Usd,
}

impl SceneKind {
    /// The family that `format` is written by, if it is one of [`Format::SCENES`].
    pub fn of_format(format: Format) -> Option<Self> {
        match format {
            Format::Glb | Format::Gltf | Format::Vrm => Some(Self::Gltf),
            Format::Fbx => Some(Self::Fbx),
            Format::Usda | Format::Usdz => Some(Self::Usd),
            _ => None,
        }
    }
}

/// A scene file, kept so that writing its rig back loses nothing else in it.
#[derive(Debug)]
pub(crate) enum Scene {
    Gltf(gltf::Document),
    Fbx(mimique_fbx::Document),
    Usd(mimique_usd::Document),
}

impl Scene {
    pub fn open(kind: SceneKind, path: &Path) -> Result<Self> {
        match kind {
            SceneKind::Gltf => gltf::Document::open(path).map(Self::Gltf),
            SceneKind::Fbx => mimique_fbx::Document::open(path).map(Self::Fbx),
            SceneKind::Usd => mimique_usd::Document::open(path).map(Self::Usd),
        }
    }

    pub fn kind(&self) -> SceneKind {
        match self {
            Self::Gltf(_) => SceneKind::Gltf,
            Self::Fbx(_) => SceneKind::Fbx,
            Self::Usd(_) => SceneKind::Usd,
        }
    }

    /// The name of its format, for people to read.
    pub fn format_name(&self) -> &'static str {
        match self {
            Self::Gltf(document) if document.is_vrm() => "VRM",
            Self::Gltf(document) if document.is_vrm_animation() => "VRM Animation",
            Self::Gltf(_) => "glTF",
            Self::Fbx(_) => "FBX",
            Self::Usd(_) => mimique_usd::FORMAT,
        }
    }

    pub fn has_mesh(&self) -> bool {
        match self {
            Self::Gltf(document) => document.has_mesh(),
            Self::Fbx(document) => document.has_mesh(),
            Self::Usd(document) => document.has_mesh(),
        }
    }

    pub fn animation_names(&self) -> Vec<String> {
        match self {
            Self::Gltf(document) => document.animation_names(),
            Self::Fbx(document) => document.animation_names(),
            Self::Usd(document) => document.animation_names(),
        }
    }

    pub fn read_rig(
        &self,
        hint: &SpaceHint,
        settings: &Settings,
        warnings: &mut Warnings,
    ) -> Result<Rig> {
        match self {
            Self::Gltf(document) => gltf::read_rig(document, hint, warnings),
            Self::Fbx(document) => mimique_fbx::read_rig(document, hint, warnings),
            Self::Usd(document) => document.read_rig(&caches::selection(settings), hint, warnings),
        }
    }

    /// Reads the animation that `settings` choose.
    pub fn read_clip(&self, settings: &Settings, warnings: &mut Warnings) -> Result<Clip> {
        let name = settings.animation.as_deref();
        match self {
            Self::Gltf(document) => {
                let mut clip = gltf::read_clip(document, name, warnings)?;
                if document.has_mesh() && inbetweens::are_keyed(&clip) {
                    let rig = gltf::read_rig(document, &Default::default(), &mut Warnings::new())?;
                    inbetweens::fold(&rig, &mut clip);
                }
                Ok(clip)
            }
            Self::Fbx(document) => {
                let units = settings.rig_units.or(settings.units);
                let hint = SpaceHint::new(units, settings.rig_axes.or(settings.axes));
                mimique_fbx::read_clip(document, (name, &hint), warnings)
            }
            Self::Usd(document) => document.read_clip(&caches::selection(settings), warnings),
        }
    }

    /// Its hierarchy, where its reader can tell it.
    pub fn outline(&self) -> Result<Option<Outline>> {
        if let Self::Fbx(document) = self {
            return mimique_fbx::outline(document).map(Some);
        }
        self.as_gltf().map_or(Ok(None), gltf::outline)
    }

    pub fn as_gltf(&self) -> Option<&gltf::Document> {
        match self {
            Self::Gltf(document) => Some(document),
            _ => None,
        }
    }

    pub fn is_vrm(&self) -> bool {
        self.as_gltf().is_some_and(gltf::Document::is_vrm)
    }
}

/// Writes `rig`, which was read from `source`, in one of [`Format::SCENES`].
pub(crate) fn write(
    (path, format): (&Path, Format),
    rig: &Rig,
    source: Option<&Scene>,
    animation: Option<(&Clip, Rate)>,
    settings: &Settings,
    warnings: &mut Warnings,
) -> Result<()> {
    let kind = SceneKind::of_format(format).unwrap_or(SceneKind::Gltf);
    match kind {
        SceneKind::Usd => {
            let source =
                if let Some(Scene::Usd(document)) = source { Some(document) } else { None };
            caches::write_rig(path, (rig, source), animation, warnings)
        }
        SceneKind::Fbx => {
            crate::export::write_fbx(path, (rig, source), animation, &settings.export, warnings)
        }
        SceneKind::Gltf => {
            gltf::write(path, rig, source.and_then(Scene::as_gltf), animation, warnings)
        }
    }
}
