//! From a rig and a clip to a file.

use std::borrow::Cow;
use std::path::Path;

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::{Clip, FileSpace, Rate, Rig};
use serde_json::Value;

use super::container::Container;
use super::extension::{self, Extension, NAME};
use super::json::list;
use super::model::Model;
use super::targets::Comparison;
use super::vrm::Vrm;
use super::{
    Document, animate, fresh, grooms, material, morphs, normals, reskin, source_mesh, stand_ins,
    vrm_binds,
};
use crate::outline::Outline;

/// What a rig was read from, of which the output keeps as much as it can.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// Nothing with a hierarchy.
    Bare,
    /// A scene in another format.
    Outline(&'a Outline),
    /// A glTF.
    Gltf(&'a Document),
}

impl<'a> From<Option<&'a Document>> for Source<'a> {
    fn from(document: Option<&'a Document>) -> Self {
        document.map_or(Self::Bare, Self::Gltf)
    }
}

/// Writes `rig` as `.glb`, `.gltf` or `.vrm`, playing `animation` sampled at its rate.
pub fn write<'a>(
    path: &Path,
    rig: &Rig,
    source: impl Into<Source<'a>>,
    animation: Option<(&Clip, Rate)>,
    warnings: &mut Warnings,
) -> Result<()> {
    let mut found = Warnings::new();
    let result = Container::of(path).and_then(|container| {
        let Composed { mut document, model, shown, space } =
            compose(path, rig, source.into(), animation.is_some(), &mut found)?;
        if let Some(animation) = animation {
            animate::add(&mut document, &model, &shown, space, animation, &mut found)?;
        }
        container.save(path, document, &mut found)
    });
    warnings.absorb(found, Some(path));
    result.map_err(|error| error.in_file(path))
}

/// A document that has the rig's vertices and skeleton.
struct Draft {
    document: Document,
    model: Model,
    /// For each of the model's vertices, the rig's.
    order: Vec<u32>,
    /// The space of the document's coordinates.
    space: FileSpace,
    source_mesh: Option<Value>,
    grooms: Vec<Value>,
    /// The targets in it that an earlier write made for relaxations.
    stand_ins: Vec<String>,
}

/// A document that holds a whole rig.
pub(super) struct Composed<'a> {
    pub document: Document,
    pub model: Model,
    /// The rig as viewers see it, with shapes that stand in for its relaxations.
    pub shown: Cow<'a, Rig>,
    /// The space of the document's coordinates.
    pub space: FileSpace,
}

/// Puts `rig` in a copy of `source` or in a new document, ready to be `animated` if need be.
pub(super) fn compose<'a>(
    path: &Path,
    rig: &'a Rig,
    source: Source,
    animated: bool,
    warnings: &mut Warnings,
) -> Result<Composed<'a>> {
    let container = Container::of(path)?;
    rig.validate()?;
    if let Some(index) = rig.shapes.iter().position(|shape| shape.name.trim().is_empty()) {
        return Err(Error::input(format!("shape {index} has no name"), "name it"));
    }
    let Draft { mut document, mut model, order, space, source_mesh, grooms, stand_ins } =
        match source {
            Source::Gltf(source) if source.has_mesh() => {
                let about = |error: Error| error.in_file(&source.path);
                match Draft::revise(source, rig, animated, warnings).map_err(about)? {
                    Some(draft) => draft,
                    None => {
                        let outline = super::outline(source, rig.space).map_err(about)?;
                        Draft::fresh(path, (rig, outline.as_ref()), warnings)?
                    }
                }
            }
            Source::Outline(outline) => Draft::fresh(path, (rig, Some(outline)), warnings)?,
            _ => Draft::fresh(path, (rig, None), warnings)?,
        };
    if container == Container::Vrm && Vrm::of(&document).is_none() {
        let problem = "a VRM needs a humanoid skeleton and a licence, which only a VRM input has";
        return Err(Error::usage(problem, "write a .glb instead"));
    }
    let shown = stand_ins::shown(rig, &stand_ins, warnings)?;
    let before = document.json.clone();
    let comparison = Comparison { rig: &shown, model: &model, order: &order, space };
    morphs::update(&mut document, &comparison, warnings)?;
    normals::update(&mut document, &comparison)?;
    vrm_binds::update(&mut document, &before);
    if animated {
        animate::free_joints(&mut document, &model, rig)?;
    }
    if document.json != before {
        // The hash has to be of what a reader will find.
        model = Model::read(&document, &mut Warnings::new())?;
    }
    let stand_ins = &shown.shapes[rig.shapes.len()..];
    extension::store(&mut document, &model, rig, stand_ins, space, (source_mesh, grooms))?;
    Ok(Composed { document, model, shown, space })
}

impl Draft {
    fn fresh(
        path: &Path,
        (rig, outline): (&Rig, Option<&Outline>),
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (mut document, order) = fresh::build(path, (rig, outline), warnings)?;
        let model = Model::read(&document, warnings)?;
        let source_mesh = Some(source_mesh::store(&mut document, &rig.mesh, &order));
        let (space, stand_ins) = (FileSpace::default(), Vec::new());
        let grooms = grooms::store(&mut document, &rig.grooms, warnings);
        Ok(Self { document, model, order, space, source_mesh, grooms, stand_ins })
    }

    /// A copy of `source`, or `None` with a warning if the rig no longer fits it.
    fn revise(
        source: &Document,
        rig: &Rig,
        animated: bool,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>> {
        // Reading the rig has already given these warnings.
        let unheard = &mut Warnings::new();
        let mut model = Model::read(source, unheard)?;
        let extension = Extension::load(source, &model, unheard)?;
        let converted = extension.as_ref().filter(|e| e.space != e.source_space);
        let space = converted.map_or(rig.space, |extension| extension.space);
        let (stored, stand_ins, stored_grooms) =
            extension.map(|e| (e.source_mesh, e.stand_ins, e.grooms)).unwrap_or_default();
        let (mesh, order) = match &stored {
            Some(stored) => (&stored.mesh, stored.order.clone()),
            None => (&model.rig.mesh, (0..model.rig.mesh.points.len() as u32).collect()),
        };
        let same_surface = mesh.points.len() == rig.mesh.points.len()
            && mesh.polygons == rig.mesh.polygons
            && (&mesh.uvs, &mesh.corner_uvs) == (&rig.mesh.uvs, &rig.mesh.corner_uvs)
            && mesh.polygon_materials == rig.mesh.polygon_materials;
        if !same_surface || !reskin::extends(rig, &model.rig) {
            let message = format!(
                "the rig's polygons, UVs, parts or joints are no longer those of {}, so the output is a new \
                 file without that one's animations, cameras and extensions",
                source.path.display()
            );
            warnings.push(WarningKind::Dropped, message);
            return Ok(None);
        }
        let mut document = source.clone();
        if animated {
            animate::retire(&mut document);
        }
        let source_mesh = if mesh.groups == rig.mesh.groups {
            stored.is_some().then(|| source.json["extensions"][NAME]["sourceMesh"].clone())
        } else {
            Some(source_mesh::store(&mut document, &rig.mesh, &order))
        };
        material::update(&mut document, &model, &rig.mesh.materials, warnings)?;
        let grooms = match !stored_grooms.is_empty() && stored_grooms == rig.grooms {
            true => list(&source.json["extensions"][NAME], "grooms").to_vec(),
            false => grooms::store(&mut document, &rig.grooms, warnings),
        };
        let comparison = Comparison { rig, model: &model, order: &order, space };
        if reskin::update(&mut document, &comparison, warnings)? {
            model = Model::read(&document, unheard)?;
        }
        Ok(Some(Self { document, model, order, space, source_mesh, grooms, stand_ins }))
    }
}
