//! From a document to a rig.

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_formats::outline::{Outline, OutlineNode};
use mimique_formats::scenes::reinterpret;
use mimique_formats::space::SpaceHint;
use mimique_mesh::Material;
use mimique_rig::{FileSpace, Rig, conventions};

use crate::bones::{index, local};
use crate::document::{Document, memory_from, report_repairs, space};
use crate::model::Model;
use crate::note::{RIG, RigNote};
use crate::{material, shapes};

fn overridden(space: FileSpace, hint: &SpaceHint) -> FileSpace {
    FileSpace::new(hint.units.unwrap_or(space.units), hint.axes.unwrap_or(space.axes))
}

/// The scene's model, with our note on it if that still fits.
pub(crate) fn noted_model<'a>(
    scene: &'a ufbx::Scene,
    hint: &SpaceHint,
    materials: &[Material],
    warnings: &mut Warnings,
) -> Result<(Model<'a>, Option<RigNote>)> {
    let read = |read_as: FileSpace, warnings: &mut Warnings| {
        let mut model = Model::read(scene, memory_from(scene, read_as), materials, warnings)?;
        model.rig.space = read_as;
        Ok::<_, Error>(model)
    };
    if let Some(note) = RigNote::load(scene)? {
        let mut own = Warnings::new();
        let model = read(note.spaces()?[0], &mut own)?;
        if note.describes(&model.rig.mesh) {
            warnings.absorb(own, None);
            return Ok((model, Some(note)));
        }
        let message = format!(
            "another tool has changed the geometry, so the stale {RIG} note is ignored, with its \
             face graph and units; convert the source rig again to renew it"
        );
        warnings.push(WarningKind::Dropped, message);
    }
    Ok((read(overridden(space(scene), hint), warnings)?, None))
}

/// The whole rig of a model.
pub(crate) fn build(model: &Model, note: Option<&RigNote>, warnings: &mut Warnings) -> Result<Rig> {
    let mut rig = model.rig.clone();
    if let Some(note) = note {
        rig.shapes = shapes::as_stored(model);
        rig.shapes.retain(|shape| !note.stand_ins.contains(&shape.name));
        note.description.apply(&mut rig, warnings).map_err(|error| error.at(RIG))?;
    } else {
        shapes::build(model, &mut rig, warnings)?;
        rig.validate()?;
        conventions::apply(&mut rig, warnings);
    }
    rig.validate().map(|()| rig)
}

/// Reads every visible mesh of the scene as one rig, in its bind pose.
pub fn read_rig(document: &Document, hint: &SpaceHint, warnings: &mut Warnings) -> Result<Rig> {
    document.about(warnings, |warnings| {
        let scene = &*document.scene;
        report_repairs(scene, warnings);
        let materials = material::read_all(scene, &document.path);
        let (model, note) = noted_model(scene, hint, &materials, warnings)?;
        if model.parts.is_empty() || !document.has_mesh() {
            return Err(Error::input("its scene has no mesh", "export the head with its mesh"));
        }
        let mut rig = build(&model, note.as_ref(), warnings)?;
        if let Some([own, source]) = note.as_ref().map(RigNote::spaces).transpose()? {
            // Geometry that we converted is in known units, whatever those of its caches are.
            if own == source {
                reinterpret(&mut rig, overridden(own, hint));
            }
            rig.space = overridden(source, hint);
        }
        let is_posed = |node: &&&ufbx::Node| model.bones.is_posed(node, local(node, None));
        let posed = model.bones.nodes.iter().find(is_posed);
        if let Some(node) = posed.filter(|_| document.animation_names().is_empty()) {
            let message = format!(
                "joints such as \"{}\" were saved in a pose, and are read as they were bound",
                node.element.name
            );
            warnings.push(WarningKind::Repaired, message);
        }
        Ok(rig)
    })
}

impl Model<'_> {
    pub(crate) fn outline(&self) -> Outline {
        let (mut outline, mut places) = (Outline::default(), vec![None; self.scene.nodes.len()]);
        for node in (&self.scene.nodes).into_iter().filter(|node| !node.is_root) {
            let parent = node.parent.as_deref().and_then(|parent| places[index(parent)]);
            let (rest, change) = (self.bones.rests[index(node)], self.memory_from_file.matrix3);
            places[index(node)] = Some(outline.nodes.len());
            outline.nodes.push(OutlineNode::new(&node.element.name, parent, rest, change));
        }
        for (joint, node) in self.rig.skeleton.joints.iter().zip(&self.bones.nodes) {
            let Some(place) = places[index(node)] else { continue };
            outline.nodes[place].name.clone_from(&joint.name);
            outline.nodes[place].is_joint = true;
        }
        let parts = self.parts.iter().map(|part| (places[index(part.node)], part.vertices.len()));
        outline.parts = parts.filter_map(|(place, count)| Some((place?, count))).collect();
        outline
    }
}

/// As [`noted_model`], read as it was for a rig that is in `space`.
pub(crate) fn model_in<'a>(
    scene: &'a ufbx::Scene,
    space: FileSpace,
    materials: &[Material],
) -> Result<(Model<'a>, Option<RigNote>)> {
    // Reading the rig has already given these warnings.
    let unheard = &mut Warnings::new();
    let (mut model, note) = noted_model(scene, &space.into(), materials, unheard)?;
    let spaces = note.as_ref().map(RigNote::spaces).transpose()?;
    if spaces.is_some_and(|[own, first]| own == first && own != space) {
        model = Model::read(scene, memory_from(scene, space), materials, unheard)?;
        model.rig.space = space;
    }
    Ok((model, note))
}

/// The scene's nodes and visible meshes, for writers of other formats. `space` is its rig's.
pub fn outline(document: &Document, space: FileSpace) -> Result<Outline> {
    document.about(&mut Warnings::new(), |_| Ok(model_in(&document.scene, space, &[])?.0.outline()))
}
