//! From a document to a rig.

use glam::{DMat3, Vec3};
use mimique_core::{Result, WarningKind, Warnings};
use mimique_rig::{Axes, FileSpace, Rig, Units, conventions, vocabulary};

use super::extension::Extension;
use super::model::Model;
use super::vrm::{self, Vrm};
use super::{Document, controls, material};
use crate::setup;
use crate::space::{HEAD_METERS, SpaceHint, guess_rig_units, guess_units};

/// No head is this many metres long. Smaller giants, and unit-sized test shapes, are believed.
const ABSURD_METERS: f32 = 8.0;

/// Reads every mesh of the scene as one rig, in its rest pose.
pub fn read_rig(document: &Document, hint: &SpaceHint, warnings: &mut Warnings) -> Result<Rig> {
    let mut found = Warnings::new();
    let rig = Model::read(document, &mut found)
        .and_then(|model| build(document, model, hint, &mut found));
    warnings.absorb(found, Some(&document.path));
    rig.map_err(|error| error.in_file(&document.path))
}

fn build(
    document: &Document,
    mut model: Model,
    hint: &SpaceHint,
    warnings: &mut Warnings,
) -> Result<Rig> {
    let overridden = |space: FileSpace| {
        FileSpace::new(hint.units.unwrap_or(space.units), hint.axes.unwrap_or(space.axes))
    };
    model.rig.mesh.materials = material::read_all(document, &model)?;
    let extension = Extension::load(document, &model, warnings)?;
    controls::build(&mut model)?;
    if let Some(extension) = extension {
        let rig = &mut model.rig;
        rig.shapes.retain(|shape| !extension.stand_ins.contains(&shape.name));
        if let Some(source) = extension.source_mesh {
            source.restore(rig);
            extension.description.order_shapes(rig);
        }
        reinterpret(rig, extension.space);
        extension.description.apply(rig, warnings)?;
        rig.grooms = extension.grooms;
        // Geometry that we converted is in known units, whatever those of its caches are.
        if extension.space == extension.source_space {
            reinterpret(rig, overridden(extension.space));
        }
        rig.space = overridden(extension.source_space);
    } else {
        let mut space = stated_space(document);
        if hint.units.is_none() {
            space.units = units(document, &model.rig, warnings);
        }
        reinterpret(&mut model.rig, overridden(space));
        model.rig.validate()?;
        conventions::apply(&mut model.rig, warnings);
        vrm::apply(document, &mut model, warnings)?;
    }
    model.rig.validate()?;
    warn_of_still_joints(document, &model, warnings);
    Ok(model.rig)
}

/// The space that the format prescribes.
fn stated_space(document: &Document) -> FileSpace {
    let early = matches!(Vrm::of(document), Some(Vrm::Early(_)));
    FileSpace::new(Units::Meters, if early { Axes::YUpFacingBack } else { Axes::YUp })
}

/// The space of a document's own coordinates, when the user says nothing.
pub(super) fn file_space(document: &Document, model: &Model) -> Result<FileSpace> {
    let unheard = &mut Warnings::new();
    Ok(match Extension::load(document, model, unheard)? {
        Some(extension) => extension.space,
        None => FileSpace::new(units(document, &model.rig, unheard), stated_space(document).axes),
    })
}

fn units(document: &Document, rig: &Rig, warnings: &mut Warnings) -> Units {
    let size = rig.head_size();
    if size <= ABSURD_METERS || Vrm::of(document).is_some() {
        return Units::Meters;
    }
    let message = format!("glTF is in metres, but that would make this head {size:.0} m long");
    warnings.push(WarningKind::Guessed, message);
    match rig.shapes.is_empty() {
        true => guess_rig_units(rig, warnings),
        false => guess_units(size.into(), HEAD_METERS, warnings),
    }
}

/// Memory's coordinates from those of `space`.
pub fn memory_from(space: FileSpace) -> DMat3 {
    let [x, y, z] = Vec3::AXES.map(|axis| space.axes.import(axis).as_dvec3());
    DMat3::from_cols(x, y, z) * space.units.meters()
}

/// Makes `rig` what it would be had its file been read in `space` and not in `rig.space`.
pub fn reinterpret(rig: &mut Rig, space: FileSpace) {
    let old = std::mem::replace(&mut rig.space, space);
    if old == space {
        return;
    }
    let eyes = rig.anatomy.left_eye.iter_mut().chain(&mut rig.anatomy.right_eye);
    let scale = space.units.meters() / old.units.meters();
    let centers = eyes.map(|eye| {
        eye.radius *= scale as f32;
        &mut eye.center
    });
    let offsets = rig.shapes.iter_mut().flat_map(|shape| &mut shape.offsets);
    let guides = rig.grooms.iter_mut().flat_map(|groom| &mut groom.guides);
    let hairs = guides.flat_map(|guide| &mut guide.points);
    let vectors = rig.mesh.points.iter_mut().chain(offsets).chain(centers).chain(hairs);
    vectors.for_each(|vector| *vector = space.import(old.export(*vector)));
    for closure in &mut rig.anatomy.closures {
        closure.direction = space.axes.import(old.axes.export(closure.direction));
    }
    let change = memory_from(space) * memory_from(old).inverse();
    for joint in &mut rig.skeleton.joints {
        joint.pivot = change * joint.pivot;
        for drive in &mut joint.drives {
            drive.translation = change * drive.translation;
            drive.rotation = change * drive.rotation / scale;
        }
    }
}

/// Some rigs open the jaw and turn the eyes with joints, by links that glTF can't store.
fn warn_of_still_joints(document: &Document, model: &Model, warnings: &mut Warnings) {
    let jaw_node = vrm::bone(document, "jaw");
    let jaw = model.joint_nodes.iter().position(|&node| Some(node) == jaw_node);
    let mut names = still_joints(&model.rig, jaw);
    if !names.is_empty()
        && let Some(file) = setup::find(&document.path)
    {
        // The caller applies that file, and reports whatever is wrong with it.
        let mut linked = model.rig.clone();
        if setup::apply(&file, &mut linked, &mut Warnings::new()).is_ok() {
            names = still_joints(&linked, jaw);
        }
    }
    if !names.is_empty() {
        let message = format!(
            "the face is skinned to {}, but the file doesn't say which controls turn those joints, \
             so joint motion is missing unless a setup file links them",
            names.join(", ")
        );
        warnings.push(WarningKind::Missing, message);
    }
}

/// The quoted names of the jaw and eye joints that have skin but that nothing moves.
fn still_joints(rig: &Rig, humanoid_jaw: Option<usize>) -> Vec<String> {
    let joints = &rig.skeleton.joints;
    if joints.is_empty() || rig.shapes.is_empty() {
        return Vec::new();
    }
    // For each joint, the highest jaw or eye joint at or above it, and whether that is an eye.
    let mut owners: Vec<Option<(usize, bool)>> = Vec::with_capacity(joints.len());
    for (index, joint) in joints.iter().enumerate() {
        let name = joint.name.to_lowercase();
        let jaw = name.contains("jaw") || humanoid_jaw == Some(index);
        let eye = name.contains("eye") && !["brow", "lid", "lash"].iter().any(|s| name.contains(s));
        let inherited = joint.parent.and_then(|parent| owners[parent]);
        owners.push(inherited.or((jaw || eye).then_some((index, !jaw))));
    }
    let gaze: Vec<_> = rig.shapes.iter().filter(|shape| vocabulary::is_gaze(&shape.name)).collect();
    let (mut carries, mut posed) = (vec![false; joints.len()], vec![false; joints.len()]);
    let movers = rig.skeleton.movers();
    for vertex in 0..rig.mesh.points.len() {
        for &(joint, _) in rig.skeleton.skin.of(vertex).iter().filter(|each| each.1 > 0.25) {
            let Some((owner, eye)) = owners[joint as usize] else { continue };
            carries[owner] |= !eye || !gaze.is_empty();
            posed[owner] |= movers[joint as usize].is_some_and(|mover| mover >= owner)
                || eye && gaze.iter().any(|shape| shape.offset(vertex) != Vec3::ZERO);
        }
    }
    let still = (0..joints.len()).filter(|&joint| carries[joint] && !posed[joint]);
    still.map(|joint| format!("\"{}\"", joints[joint].name)).collect()
}
