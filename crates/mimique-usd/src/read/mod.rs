//! A stage as a rig, a clip or a moving mesh.

mod material;
mod motion;
mod moving;
mod outline;
mod rig;
mod shapes;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimique_core::{Error, Result, Warnings};
use mimique_formats::outline::Outline;
use mimique_formats::scenes::Choice;
use mimique_formats::space::SpaceHint;
use mimique_formats::takes::MovingMesh;
use mimique_rig::{Clip, Rig};

use crate::layers::compose;
use crate::scene::{Model, Prim, Stage};

/// What the animation is called when only transforms move.
const TRANSFORMS: &str = "transforms";

/// Which parts of a stage to read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    /// Its meshes.
    pub choice: Choice<'a>,
    /// The name or path of an animation, in place of those that its skeletons name.
    pub animation: Option<&'a str>,
}

/// A composed USDA, USDC or USDZ file.
#[derive(Debug)]
pub struct Document {
    path: PathBuf,
    stage: Arc<Stage>,
}

impl Document {
    /// Opens the file at `path`, with the layers that it brings in.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), stage: Arc::new(compose(path)?) })
    }

    /// Whether it has a mesh or points.
    pub fn has_mesh(&self) -> bool {
        !self.stage.surfaces(false).is_empty()
    }

    /// Whether it has cameras or lights, which no output keeps.
    pub fn has_cameras_or_lights(&self) -> bool {
        let is_other = |prim: &Prim| prim.kind == "Camera" || prim.kind.ends_with("Light");
        self.stage.prims.iter().any(is_other)
    }

    /// The hierarchy of the meshes that `objects` chose for `rig`.
    pub fn outline(&self, objects: &[String], rig: &Rig) -> Result<Outline> {
        self.about(&mut Warnings::new(), |unheard| {
            let choice = Choice { objects, vertices: Some(rig.mesh.points.len()) };
            outline::read(&self.stage, &Model::read(&self.stage, &choice, None, unheard)?, rig)
        })
    }

    /// Whether it is a cache, not a rig: its points have samples, or only its transforms move.
    pub fn is_take(&self) -> bool {
        let (stage, surfaces) = (&self.stage, self.stage.surfaces(false));
        let is_sampled =
            |&prim: &usize| stage.prims[prim].attributes["points"].keys().next().is_some();
        let is_rigged =
            stage.of_kind("Skeleton").chain(stage.of_kind("BlendShape")).next().is_some();
        surfaces.iter().any(is_sampled)
            || !is_rigged && surfaces.iter().any(|&prim| !stage.world_keys(prim).is_empty())
    }

    /// The names of its animations that have samples.
    pub fn animation_names(&self) -> Vec<String> {
        let stage = &self.stage;
        let sampled =
            stage.of_kind("SkelAnimation").filter(|&prim| !stage.animation_keys(prim).is_empty());
        let mut names: Vec<_> = sampled.map(|prim| stage.prims[prim].name()).collect();
        let mut carried = stage.surfaces(false).into_iter().chain(stage.of_kind("Skeleton"));
        if names.is_empty() && carried.any(|prim| !stage.world_keys(prim).is_empty()) {
            names.push(TRANSFORMS.into());
        }
        names
    }

    /// Reads its meshes as one rig. A joint that its animation moves gets controls.
    pub fn read_rig(
        &self,
        selection: &Selection,
        hint: &SpaceHint,
        warnings: &mut Warnings,
    ) -> Result<Rig> {
        self.about(warnings, |warnings| {
            let model = self.model(selection, warnings)?;
            Ok(rig::read(&self.stage, &model, hint, (warnings, &mut Warnings::new()))?.0)
        })
    }

    /// Reads its animation, as it plays on the rig of [`Document::read_rig`].
    pub fn read_clip(&self, selection: &Selection, warnings: &mut Warnings) -> Result<Clip> {
        self.about(warnings, |warnings| {
            let clip = if self.has_mesh() {
                let unheard = &mut Warnings::new();
                let model = self.model(selection, unheard)?;
                rig::read(&self.stage, &model, &SpaceHint::default(), (unheard, warnings))?.1
            } else {
                shapes::weights_alone(&self.stage, self.animation(selection)?, warnings)?
            };
            let clip = clip.ok_or_else(|| {
                Error::input(
                    "it has no animation of shapes or joints",
                    "give a clip, or export it with its animation",
                )
            })?;
            clip.validate().map(|()| clip)
        })
    }

    /// Its meshes in world space at every frame, with their shapes and skins applied.
    pub fn moving_mesh(
        &self,
        selection: &Selection,
        warnings: &mut Warnings,
    ) -> Result<MovingMesh> {
        self.about(warnings, |warnings| {
            moving::read(self.stage.clone(), self.model(selection, warnings)?, warnings)
        })
    }

    fn animation(&self, selection: &Selection) -> Result<Option<usize>> {
        let name = selection.animation.filter(|&name| name != TRANSFORMS);
        name.map(|name| self.stage.animation(name)).transpose()
    }

    fn model(&self, selection: &Selection, warnings: &mut Warnings) -> Result<Model> {
        Model::read(&self.stage, &selection.choice, self.animation(selection)?, warnings)
    }

    fn about<T>(
        &self,
        warnings: &mut Warnings,
        call: impl FnOnce(&mut Warnings) -> Result<T>,
    ) -> Result<T> {
        let mut own = self.stage.warnings.clone();
        let result = call(&mut own);
        warnings.absorb(own, Some(&self.path));
        result.map_err(|error| error.in_file(&self.path))
    }
}
