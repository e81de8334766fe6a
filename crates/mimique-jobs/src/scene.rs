//! Files that hold a rig, its animations or both: one arm for each format.

use std::path::Path;

use mimique_core::{Result, WarningKind, Warnings};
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
    /// With the objects that its rig is made of.
    Usd(mimique_usd::Document, Vec<String>),
}

impl Scene {
    pub fn open(kind: SceneKind, path: &Path) -> Result<Self> {
        match kind {
            SceneKind::Gltf => gltf::Document::open(path).map(Self::Gltf),
            SceneKind::Fbx => mimique_fbx::Document::open(path).map(Self::Fbx),
            SceneKind::Usd => {
                mimique_usd::Document::open(path).map(|own| Self::Usd(own, Vec::new()))
            }
        }
    }

    pub fn kind(&self) -> SceneKind {
        match self {
            Self::Gltf(_) => SceneKind::Gltf,
            Self::Fbx(_) => SceneKind::Fbx,
            Self::Usd(..) => SceneKind::Usd,
        }
    }

    /// The name of its format, for people to read.
    pub fn format_name(&self) -> &'static str {
        match self {
            Self::Gltf(document) if document.is_vrm() => "VRM",
            Self::Gltf(document) if document.is_vrm_animation() => "VRM Animation",
            Self::Gltf(_) => "glTF",
            Self::Fbx(_) => "FBX",
            Self::Usd(..) => mimique_usd::FORMAT,
        }
    }

    pub fn has_mesh(&self) -> bool {
        match self {
            Self::Gltf(document) => document.has_mesh(),
            Self::Fbx(document) => document.has_mesh(),
            Self::Usd(document, _) => document.has_mesh(),
        }
    }

    pub fn animation_names(&self) -> Vec<String> {
        match self {
            Self::Gltf(document) => document.animation_names(),
            Self::Fbx(document) => document.animation_names(),
            Self::Usd(document, _) => document.animation_names(),
        }
    }

    pub fn read_rig(
        &mut self,
        hint: &SpaceHint,
        settings: &Settings,
        warnings: &mut Warnings,
    ) -> Result<Rig> {
        match self {
            Self::Gltf(document) => gltf::read_rig(document, hint, warnings),
            Self::Fbx(document) => mimique_fbx::read_rig(document, hint, warnings),
            Self::Usd(document, objects) => {
                objects.clone_from(&settings.objects);
                document.read_rig(&caches::selection(settings), hint, warnings)
            }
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
            Self::Usd(document, _) => document.read_clip(&caches::selection(settings), warnings),
        }
    }

    /// The hierarchy that `rig` came from, if it had one.
    pub fn outline(&self, rig: &Rig) -> Result<Option<Outline>> {
        match self {
            Self::Gltf(document) => gltf::outline(document, rig.space),
            Self::Fbx(document) => mimique_fbx::outline(document, rig.space).map(Some),
            Self::Usd(document, objects) => document.outline(objects, rig).map(Some),
        }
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

/// The hierarchy of any `scene` that `rig` was read from.
pub(crate) fn outline_of(rig: &Rig, scene: Option<&Scene>) -> Result<Option<Outline>> {
    scene.map_or(Ok(None), |scene| scene.outline(rig))
}

/// Calls `write` with what a glTF can keep of the `scene` that `rig` was read from.
pub(crate) fn as_gltf_source(
    rig: &Rig,
    scene: Option<&Scene>,
    write: impl FnOnce(gltf::Source) -> Result<()>,
) -> Result<()> {
    if let Some(Scene::Gltf(document)) = scene {
        return write(gltf::Source::Gltf(document));
    }
    write(outline_of(rig, scene)?.as_ref().map_or(gltf::Source::Bare, gltf::Source::Outline))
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
            if matches!(source, Some(Scene::Usd(own, _)) if own.has_cameras_or_lights()) {
                warnings.push(WarningKind::Dropped, "its source's cameras and lights are left out");
            }
            let outline = outline_of(rig, source)?;
            mimique_usd::write_rig(path, (rig, outline.as_ref()), animation, warnings)
        }
        SceneKind::Fbx => {
            crate::export::write_fbx(path, (rig, source), animation, &settings.export, warnings)
        }
        SceneKind::Gltf => {
            as_gltf_source(rig, source, |own| gltf::write(path, rig, own, animation, warnings))
        }
    }
}
