//! From a rig and a clip to a binary file.
//!
//! First comes a file with the rig's nodes, mesh and skin: the user's own, or a new one. Shapes,
//! animation and notes are then put into either in the same way.

mod animate;
mod file;
mod fresh;
mod look;
mod movers;
mod shapes;
mod source;
mod strip;
mod tree;

use std::path::Path;

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_formats::description::Description;
use mimique_formats::gltf::with_stand_ins;
use mimique_formats::layout::{Layout, Skins};
use mimique_formats::outline::Outline;
use mimique_formats::output::write_file;
use mimique_formats::scenes::space_note;
use mimique_rig::{Clip, Rate, Rig};

use crate::document::{Document, damaged, load, memory_from, space, stacks};
use crate::model::{Model, Part};
use crate::note::{self, RIG, RigNote};
use crate::read::model_in;
use file::{File, id_of};

/// How an FBX is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Whether in-betweens go under their control, which Blender refuses, and not as plain shapes.
    pub inbetweens: bool,
    /// Whether meshes and materials are left out.
    pub animation_only: bool,
}

/// What a rig was read from, of which the output keeps as much as it can.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// Nothing with a hierarchy.
    Bare,
    /// A scene in another format.
    Outline(&'a Outline),
    /// An FBX.
    Fbx(&'a Document),
}

/// All that goes into a file.
struct Job<'a> {
    path: &'a Path,
    rig: &'a Rig,
    animation: Option<(&'a Clip, Rate)>,
    options: Options,
}

/// Writes `rig` as binary FBX, playing `animation` sampled at its rate.
pub fn write(
    path: &Path,
    (rig, source): (&Rig, Source),
    animation: Option<(&Clip, Rate)>,
    options: Options,
    warnings: &mut Warnings,
) -> Result<()> {
    let (job, mut own) = (Job { path, rig, animation, options }, Warnings::new());
    let bytes = rig.validate().and_then(|()| match source {
        _ if rig.mesh.points.is_empty() => {
            Err(Error::input("the rig has no vertices", "give a rig that has a mesh"))
        }
        Source::Bare => job.fresh(None, &mut own),
        Source::Outline(outline) => job.fresh(Some(outline), &mut own),
        Source::Fbx(document) => job.revise(document, &mut own),
    });
    warnings.absorb(own, Some(path));
    let bytes = bytes.map_err(|error| error.in_file(path))?;
    write_file(path, |output| output.put(bytes))
}

fn json(note: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(note).map_err(|cause| damaged(cause.to_string()))
}

/// Why `rig` can't be put in the file that `model` is of, if there is a reason.
fn misfit(model: &Model, rig: &Rig) -> Option<&'static str> {
    let (old, new) = (&model.rig, &rig.mesh);
    let joints = |rig: &Rig| -> Vec<_> {
        rig.skeleton.joints.iter().map(|joint| (joint.name.clone(), joint.parent)).collect()
    };
    let is_changed_copy = |part: &Part| {
        let moved = |shape: &mimique_rig::Shape| shape.iter().any(|o| part.vertices.contains(&o.0));
        part.mesh.element.instances.len() > 1
            && (is_moved(part, old, rig) || rig.shapes.iter().any(moved))
    };
    if (old.mesh.points.len(), &old.mesh.polygons) != (new.points.len(), &new.polygons)
        || (&old.mesh.uvs, &old.mesh.corner_uvs) != (&new.uvs, &new.corner_uvs)
    {
        Some("the rig's polygons or UVs have changed")
    } else if joints(old) != joints(rig) || old.skeleton.skin != rig.skeleton.skin {
        Some("the rig's joints or skin have changed")
    } else if (&old.mesh.materials, &old.mesh.polygon_materials)
        != (&new.materials, &new.polygon_materials)
    {
        Some("the rig's materials have changed")
    } else {
        model
            .parts
            .iter()
            .any(is_changed_copy)
            .then_some("copies of one mesh can't each have shapes")
    }
}

/// Whether the neutral of `part` differs between two rigs.
fn is_moved(part: &Part, old: &Rig, new: &Rig) -> bool {
    part.vertices.clone().any(|vertex| {
        let (old, new) = (old.mesh.points[vertex], new.mesh.points[vertex]);
        !old.abs_diff_eq(new, 3e-7 * old.length())
    })
}

impl Job<'_> {
    fn fresh(&self, outline: Option<&Outline>, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let layout = Layout::of(self.rig, outline, Skins::Free, warnings)
            .unwrap_or_else(|| Layout::plain(self.rig, Skins::Free));
        let mut bare = self.options.animation_only.then(|| self.rig.clone());
        bare.iter_mut().for_each(|rig| rig.mesh.polygon_materials.clear());
        let mut file = fresh::build(bare.as_ref().unwrap_or(self.rig), &layout, warnings);
        let scene = load(&file.encode()?, true)?;
        let read_as = space(&scene);
        let mut model = Model::read(&scene, memory_from(&scene, read_as), &[], warnings)?;
        model.rig.space = read_as;
        self.finish(file, &model, None, warnings)
    }

    fn revise(&self, source: &Document, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let (rig, scene) = (self.rig, load(&source.bytes, true)?);
        let materials = crate::material::read_all(&scene, &source.path);
        let (model, note) = model_in(&scene, rig.space, &materials)?;
        let tree = match misfit(&model, rig) {
            _ if !source.is_editable() => Err("only FBX 7.2 to 7.7 can be edited"),
            None => source::tree(&source.bytes, &scene).ok_or("its nodes can't be copied"),
            Some(reason) => Err(reason),
        };
        let mut file = match tree {
            Ok(tree) => File::of(tree, scene.metadata.version),
            Err(reason) => {
                let message = format!(
                    "{reason}, so the output is a new file with the hierarchy of {}, but without \
                     its takes, cameras, lights and custom properties",
                    source.path.display()
                );
                warnings.push(WarningKind::Dropped, message);
                return self.fresh(Some(&model.outline()), warnings);
            }
        };
        let mut normals = None;
        for part in model.parts.iter().filter(|part| is_moved(part, &model.rig, rig)) {
            let (normals, own) =
                (normals.get_or_insert_with(|| fresh::normals(rig)), &part.vertices);
            let [points, layer] =
                fresh::placed(&rig.mesh.points[own.clone()], &normals[own.clone()], |v| {
                    part.transform(v)
                });
            let Some(geometry) = file.object(id_of(&part.mesh.element)) else { continue };
            geometry.put(points);
            if part.mesh.vertex_normal.exists {
                geometry.put(layer);
            }
        }
        let folder = |path: &Path| std::path::absolute(path).ok()?.parent()?.canonicalize().ok();
        if folder(self.path) != folder(&source.path) && !self.options.animation_only {
            look::embed(&mut file, &scene, &source.path, warnings);
        }
        self.finish(file, &model, note.as_ref(), warnings)
    }

    /// Puts shapes, animation and notes in `file`, of which `model` and `note` were read.
    fn finish(
        &self,
        mut file: File,
        model: &Model,
        note: Option<&RigNote>,
        warnings: &mut Warnings,
    ) -> Result<Vec<u8>> {
        let (rig, options) = (self.rig, self.options);
        if !rig.grooms.is_empty() && !options.animation_only {
            warnings.push(WarningKind::Dropped, "FBX can't hold fur; a .glb can");
        }
        let shown = with_stand_ins(rig, &[], warnings)?;
        let channels = shapes::update(&mut file, model, &shown, options.inbetweens);
        if let Some((clip, rate)) = self.animation {
            let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
            animate::replace(&mut file, (model, &shown, &channels), (&name, clip, rate), warnings)?;
        } else if options.animation_only && stacks(model.scene).is_empty() {
            let problem = "--animation-only would leave nothing, since there is no clip";
            return Err(Error::usage(problem, "drop it, or play a clip with `mimique bake`"));
        } else if channels.are_regrouped {
            animate::rekey(&mut file, (model, &shown, &channels), note)?;
        }
        if options.animation_only {
            strip::strip(&mut file, model, rig);
            return file.encode();
        }
        let note = RigNote {
            version: note::VERSION,
            faces: note::faces(&rig.mesh),
            middle: note::middle(&rig.mesh),
            space: space_note(model.rig.space),
            source_space: space_note(rig.space),
            stand_ins: shown.shapes[rig.shapes.len()..]
                .iter()
                .map(|own| own.name.clone())
                .collect(),
            description: Description::of(rig),
        };
        file.scene_info().set(RIG, tree::Property::Text(&json(&note)?));
        file.encode()
    }
}
