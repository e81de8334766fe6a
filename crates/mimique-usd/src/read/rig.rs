//! A stage's meshes as one rig, and its animation as a clip for that rig.

use glam::DAffine3;
use mimique_core::{Result, WarningKind, Warnings};
use mimique_formats::space::SpaceHint;
use mimique_formats::{clips, scenes};
use mimique_rig::{Clip, Curve, FileSpace, Joint, Rig, Skeleton, conventions};

use super::material::Materials;
use super::motion::{self, Source};
use super::shapes::{self, Timeline};
use crate::record::{self, Hash, RigRecord};
use crate::scene::{ANIMATED, Model, Prim, Stage, transform};

/// The lengths in metres between which a head, or what stands in for one, may lie.
const PLAUSIBLE: [f32; 2] = [0.01, 10.0];

/// The rig, and its clip if it is animated. The warnings are those of each.
pub fn read(
    stage: &Stage,
    model: &Model,
    hint: &SpaceHint,
    (warnings, of_clip): (&mut Warnings, &mut Warnings),
) -> Result<(Rig, Option<Clip>)> {
    let mut rig = Rig::default();
    let (mut materials, mut meshes) = (Materials::new(stage), Vec::new());
    for part in &model.parts {
        let (prim, world) = (&stage.prims[part.prim], model.rest(stage, part)?);
        let mut points = stage.points(prim, "points", None)?;
        transform(&mut points, world);
        let mut mesh =
            part.mesh(stage, None, (points, world), warnings).map_err(|e| e.at(&prim.path))?;
        materials.paint(model, part, &mut mesh, warnings)?;
        meshes.push((prim.name(), mesh));
    }
    rig.mesh = scenes::join(meshes);
    let timeline = Timeline::of(stage, model.keys(stage))?;
    let mut stale = Warnings::new();
    let records = records(stage, model, (&rig, timeline.is_some()), &mut stale)?;
    of_clip.absorb(stale.clone(), None);
    warnings.absorb(stale, None);
    let timeline = timeline.filter(|_| records.is_none());
    let curves = shapes::add(stage, model, timeline.as_ref(), &mut rig)?;
    let sources = add_joints(stage, model, timeline.is_some(), &mut rig)?;
    rig.validate()?;
    let overridden = |space: FileSpace| {
        FileSpace::new(hint.units.unwrap_or(space.units), hint.axes.unwrap_or(space.axes))
    };
    let stated = stage.space();
    let units = stated.units.or(hint.units).unwrap_or_else(|| scenes::guess_units(&rig, warnings));
    let stated = FileSpace::new(units, stated.axes.unwrap_or_default());
    if let Some((record, clip)) = records {
        let source = scenes::noted_space(&record.source_space).unwrap_or(stated);
        rig.shapes.retain(|shape| !record.stand_ins.contains(&shape.name));
        record.description.order_shapes(&mut rig);
        rig.skeleton = without_root(&rig.skeleton, rig.mesh.points.len());
        scenes::reinterpret(&mut rig, stated);
        record.description.apply(&mut rig, warnings)?;
        scenes::reinterpret(&mut rig, overridden(stated));
        rig.space = overridden(source);
        return Ok((rig, clip));
    }
    scenes::reinterpret(&mut rig, overridden(stated));
    rig.validate()?;
    let size = rig.head_size();
    if hint.units.is_none()
        && !rig.shapes.is_empty()
        && !(PLAUSIBLE[0]..PLAUSIBLE[1]).contains(&size)
    {
        let message =
            format!("its metersPerUnit makes the head {size:.4} m long; --units overrides this");
        warnings.push(WarningKind::Guessed, message);
    }
    apply_conventions(&mut rig, &curves, warnings);
    let Some(timeline) = timeline else { return Ok((rig, None)) };
    let mut clip = timeline.clip(stage);
    clip.curves = curves;
    motion::add((stage, model), (&sources, &timeline), (&mut rig, &mut clip), of_clip)?;
    rig.validate()?;
    Ok((rig, Some(clip)))
}

/// What we noted of the rig and of its clip, if both still fit the stage.
fn records(
    stage: &Stage,
    model: &Model,
    (rig, is_animated): (&Rig, bool),
    warnings: &mut Warnings,
) -> Result<Option<(RigRecord, Option<Clip>)>> {
    let mut prims = model.parts.iter().map(|part| &stage.prims[part.prim]);
    let is_parted = |prim: &&Prim| prim.get(record::ORDER).is_some();
    let chosen = prims.clone().filter(is_parted).count();
    if chosen > 0 && chosen < stage.prims.iter().filter(is_parted).count() {
        let message = "its face graph is for all its meshes together, so those chosen are read as any viewer shows them";
        warnings.push(WarningKind::Dropped, message);
        return Ok(None);
    }
    let Some(prim) = prims.find(|prim| prim.get(record::RIG).is_some()) else { return Ok(None) };
    let shapes = model.parts.iter().flat_map(|part| &part.channels).map(|channel| &channel.name);
    let names = shapes.chain(model.skeletons.iter().flat_map(|skeleton| &skeleton.names));
    let mesh = (&rig.mesh.points[..], &rig.mesh.polygons);
    let hash = || Ok(Hash::of_rig(mesh, stage.space(), names.map(String::as_str)));
    let Some(record) = record::load((prim, record::RIG), hash, warnings)? else { return Ok(None) };
    if !is_animated {
        return Ok(Some((record, None)));
    }
    let skeleton =
        model.skeletons.first().filter(|skeleton| stage.world_keys(skeleton.prim).is_empty());
    let animation = skeleton.and_then(|skeleton| skeleton.animation).map(|prim| &stage.prims[prim]);
    let Some(prim) = animation.filter(|prim| prim.get(record::CLIP).is_some()) else {
        let message = "another tool has animated it, so its face graph is ignored, and it is read as any viewer shows it";
        warnings.push(WarningKind::Dropped, message);
        return Ok(None);
    };
    let hash = || {
        let mut hash = Hash::default();
        hash.add([stage.codes_per_second as f32]);
        for (code, value) in
            ANIMATED[..3].iter().filter_map(|name| prim.get(name)).flat_map(|a| &a.samples)
        {
            hash.add(
                [*code].into_iter().chain(stage.load(value)?.numbers()).map(|number| number as f32),
            );
        }
        Ok(hash)
    };
    let json: Option<serde_json::Value> = record::load((prim, record::CLIP), hash, warnings)?;
    let clip =
        json.as_ref().map(clips::from_json_value).transpose().map_err(|e| e.at(record::CLIP))?;
    Ok(clip.map(|clip| (record, Some(clip))))
}

/// Reads correctives and in-betweens from names, unless the animation weighs them itself.
fn apply_conventions(rig: &mut Rig, curves: &[Curve], warnings: &mut Warnings) {
    let nodes: Vec<_> = rig.shapes.iter().map(|shape| shape.node).collect();
    let (graph, mut own) = (rig.graph.clone(), Warnings::new());
    conventions::apply(rig, &mut own);
    let is_control = |curve: &Curve| {
        rig.graph.find(&curve.name).is_some_and(|node| rig.graph.control_index(node).is_some())
    };
    if curves.iter().all(is_control) {
        return warnings.absorb(own, None);
    }
    rig.graph = graph;
    rig.shapes.iter_mut().zip(nodes).for_each(|(shape, node)| shape.node = node);
}

/// Gives `rig` the skeletons' joints and skins, and if anything moves a joint for each mesh with no skin.
fn add_joints(
    stage: &Stage,
    model: &Model,
    is_animated: bool,
    rig: &mut Rig,
) -> Result<Vec<Source>> {
    let (joints, mut sources, mut firsts) = (&mut rig.skeleton.joints, Vec::new(), Vec::new());
    for (number, skeleton) in model.skeletons.iter().enumerate() {
        let first = joints.len();
        firsts.push(first as u32);
        let placed = skeleton.palette(stage, None)?.first().copied().unwrap_or(DAffine3::IDENTITY);
        for (joint, name) in skeleton.names.iter().enumerate() {
            let pivot = placed.transform_point3(skeleton.binds[joint].translation);
            joints.push(Joint::new(
                name,
                skeleton.parents[joint].map(|parent| first + parent),
                pivot,
            ));
            sources.push(Source::Joint { skeleton: number, joint, rest: placed });
        }
    }
    let moves = is_animated
        && (!joints.is_empty()
            || model.parts.iter().any(|part| !stage.world_keys(part.prim).is_empty()));
    for part in &model.parts {
        let skin = &mut rig.skeleton.skin;
        if let Some((skeleton, (own, _))) = part.skeleton.zip(part.skin.as_ref()) {
            let shifted = |&(joint, weight): &(u32, f32)| (firsts[skeleton] + joint, weight);
            (0..part.count).for_each(|vertex| skin.push(own.of(vertex).iter().map(shifted)));
        } else if moves {
            let rest = model.rest(stage, part)?;
            (0..part.count).for_each(|_| skin.push([(joints.len() as u32, 1.0)]));
            joints.push(Joint::new(stage.prims[part.prim].name(), None, rest.translation));
            sources.push(Source::Mesh { prim: part.prim, rest });
        } else if !joints.is_empty() {
            (0..part.count).for_each(|_| skin.push([]));
        }
    }
    Ok(sources)
}

/// `skeleton` less the first joint, which we write to carry the head pose and what no joint does.
fn without_root(skeleton: &Skeleton, vertex_count: usize) -> Skeleton {
    let mut rest = Skeleton::default();
    rest.joints = skeleton.joints.iter().skip(1).cloned().collect();
    rest.joints
        .iter_mut()
        .for_each(|joint| joint.parent = joint.parent.and_then(|p| p.checked_sub(1)));
    for vertex in (0..vertex_count).filter(|_| skeleton.joints.len() > 1) {
        let influences = skeleton.skin.of(vertex).iter();
        rest.skin
            .push(influences.filter_map(|&(joint, weight)| Some((joint.checked_sub(1)?, weight))));
    }
    rest
}
