//! Writes a take as one mesh under a still transform, a block of frames at a time.

use std::collections::HashSet;
use std::path::Path;

use glam::Vec3;
use mimique_core::{Progress, Result, WarningKind, Warnings};
use mimique_formats::output::write_file;
use mimique_formats::scenes::{read_exported, space_note, surface_of};
use mimique_formats::takes::in_blocks;
use mimique_mesh::{Bounds, Group, Mesh, Polygons};
use mimique_rig::{Axes, FileSpace, Frame, Rate, Take, TakeInfo};

use crate::SPACE_KEY;
use crate::archive::pod;
use crate::builder::{Builder, Entry, Layout, Sample, Times, Track};

const BOX: Layout = Layout { is_array: false, pod: pod::F64, extent: 6, clock: 1 };
const BOUNDS: (&str, &str) = (".selfBnds", "interpretation=box");

const fn array(pod: usize, extent: u8) -> Layout {
    Layout { is_array: true, pod, extent, clock: 1 }
}

/// One frame, ready to write.
#[derive(Default)]
struct Encoded {
    points: Sample,
    bounds: Sample,
    count: usize,
}

/// Writes `take` in the units of `space`, with the faces, UVs and groups of `mesh`.
///
/// Alembic is Y up, so a Z-up space is turned upright. A take with no faces becomes bare points.
pub fn write(
    path: &Path,
    take: &dyn Take,
    space: FileSpace,
    mesh: Option<&Mesh>,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<()> {
    let info = take.info();
    let axes = if space.axes == Axes::ZUp { Axes::YUp } else { space.axes };
    let space = FileSpace::new(space.units, axes);
    let (polygons, mesh) = surface_of(info, mesh, warnings)?;
    progress.begin("Writing frames", info.frame_count as u64);
    let encode = |frame: &mut Frame, index: usize, encoded: &mut Encoded| {
        read_exported(take, index, space, frame)?;
        encoded.points.set::<f32>(bytemuck::cast_slice(&frame.points));
        (encoded.bounds, encoded.count) =
            (bounds(frame.points.iter().copied()), frame.points.len());
        Ok(())
    };
    write_file(path, |output| {
        let mut builder = Builder::new(output)?;
        let [mut points, mut boxes, mut ids]: [Track; 3] = Default::default();
        in_blocks(info, progress, encode, |frame: &Encoded| {
            if polygons.is_none() {
                builder.push(&mut ids, &Sample::of(&Vec::from_iter(0..frame.count as u64)))?;
            }
            builder.push(&mut points, &frame.points)?;
            builder.push(&mut boxes, &frame.bounds)
        })?;
        let scope = if polygons.is_some() { "vtx" } else { "var" };
        let metadata = format!("geoScope={scope};interpretation=point");
        let mut properties = vec![
            builder.property(BOUNDS, BOX, &boxes)?,
            builder.property(("P", &metadata), array(pod::F32, 3), &points)?,
        ];
        let shape = if let Some(polygons) = polygons {
            properties.extend(surface(&mut builder, polygons, mesh)?);
            let sets =
                mesh.map(|mesh| face_sets(&mut builder, mesh, space, warnings)).transpose()?;
            let schema = ("PolyMesh_v1", ".geom");
            builder.typed("headShape", schema, &properties, &sets.unwrap_or_default())?
        } else {
            properties.push(builder.property(
                (".pointIds", "geoScope=var"),
                array(pod::U64, 1),
                &ids,
            )?);
            builder.typed("headShape", ("Points_v1", ".geom"), &properties, &[])?
        };
        let flag = Layout { pod: pod::BOOL, extent: 1, ..BOX };
        let inherits = builder.sampled((".inherits", ""), flag, &[Sample::of(&[1u8])])?;
        let head = builder.typed("head", ("Xform_v3", ".xform"), &[inherits], &[shape])?;
        let extent = builder.property((".childBnds", BOUNDS.1), BOX, &boxes)?;
        let rate = info.rate.unwrap_or(Rate::DEFAULT);
        let metadata = format!(
            "_ai_Application=Mimique;_ai_DCC_FPS={};{SPACE_KEY}={}",
            rate.fps(),
            space_note(space).replace('=', "~")
        );
        builder.finish(&metadata, &[clock(info, rate)], &[extent], &[head])
    })
}

fn clock(info: &TakeInfo, rate: Rate) -> Times {
    let (count, start) = (info.frame_count as u32, info.start_frame.unwrap_or(0.0) / rate.fps());
    match info.times.is_empty() {
        true => Times { count, cycle: Some(rate.time(1)), times: vec![start] },
        false => {
            Times { count, cycle: None, times: info.times.iter().map(|t| start + t).collect() }
        }
    }
}

fn bounds(points: impl Iterator<Item = Vec3>) -> Sample {
    let empty = [[f64::MAX; 3], [f64::MIN; 3]];
    let corners = |b: Bounds| [b.min, b.max].map(|corner| corner.as_dvec3().to_array());
    Sample::of(Bounds::of(points).map_or(empty, corners).as_flattened())
}

/// The faces and UVs, which run clockwise in the file.
fn surface(builder: &mut Builder, polygons: &Polygons, mesh: Option<&Mesh>) -> Result<Vec<Entry>> {
    let reversed = |values: &[u32]| {
        let corners = (0..polygons.len()).flat_map(|face| polygons.corner_range(face).rev());
        [Sample::of(&corners.map(|corner| values[corner]).collect::<Vec<_>>())]
    };
    let counts: Vec<_> = polygons.iter().map(|face| face.len() as u32).collect();
    let mut entries = vec![
        builder.sampled((".faceIndices", ""), array(pod::I32, 1), &reversed(polygons.corners()))?,
        builder.sampled((".faceCounts", ""), array(pod::I32, 1), &[Sample::of(&counts)])?,
    ];
    if let Some(mesh) = mesh.filter(|mesh| !mesh.corner_uvs.is_empty()) {
        let metadata = "arrayExtent=1;geoScope=fvr;interpretation=vector;isGeomParam=true;\
                        podExtent=2;podName=float32_t";
        let values = Sample::of::<f32>(bytemuck::cast_slice(&mesh.uvs));
        let parts = [
            builder.sampled((".vals", metadata), array(pod::F32, 2), &[values])?,
            builder.sampled((".indices", ""), array(pod::U32, 1), &reversed(&mesh.corner_uvs))?,
        ];
        entries.push(builder.compound(("uv", metadata), &parts)?);
    }
    Ok(entries)
}

/// A face set for each group, and for each material if there are several.
fn face_sets(
    builder: &mut Builder,
    mesh: &Mesh,
    space: FileSpace,
    warnings: &mut Warnings,
) -> Result<Vec<Entry>> {
    let mut groups = mesh.groups.clone();
    for (material, index) in mesh.materials.iter().zip(0..).filter(|_| mesh.materials.len() > 1) {
        let faces = (0..).zip(&mesh.polygon_materials).filter(|face| *face.1 == index);
        if mesh.groups.iter().all(|group| group.name != material.name) {
            groups.push(Group::new(&material.name, faces.map(|face| face.0).collect()));
        }
    }
    let (mut taken, mut sets) = (HashSet::from([String::new()]), Vec::new());
    for group in groups.iter().filter(|group| !group.polygons.is_empty()) {
        let mut name = group.name.replace(['/', '\0'], "_");
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        if name != group.name {
            let message = format!("the part \"{}\" is called \"{name}\" in Alembic", group.name);
            warnings.push(WarningKind::Repaired, message);
        }
        let vertices = group.polygons.iter().flat_map(|&face| mesh.polygons.get(face as usize));
        let extent = bounds(vertices.map(|&vertex| space.export(mesh.points[vertex as usize])));
        let properties = [
            builder.sampled(BOUNDS, BOX, &[extent])?,
            builder.sampled((".faces", ""), array(pod::I32, 1), &[Sample::of(&group.polygons)])?,
        ];
        sets.push(builder.typed(&name, ("FaceSet_v1", ".faceset"), &properties, &[])?);
    }
    Ok(sets)
}
