//! Turns a document's normals and tangents with the surface, where the rig's neutral has moved.
//!
//! Turning them, rather than working them out again, keeps hard edges and painted normals.

use glam::{Quat, Vec3};
use mimique_core::Result;
use mimique_mesh::vertex_normals;

use super::Document;
use super::accessor::FLOAT;
use super::append::VERTICES;
use super::compression::DRACO;
use super::json::{remove, required};
use super::model::Block;
use super::primitive::Primitive;
use super::targets::Comparison;

/// Call it once the moved positions are stored, so that each changed mesh has only one node.
pub(super) fn update(document: &mut Document, comparison: &Comparison) -> Result<()> {
    let surface = std::cell::LazyCell::new(|| before_and_after(comparison));
    for part in &comparison.model.parts {
        for block in part.blocks.iter().filter(|block| comparison.moved_points(block).is_some()) {
            let mesh = required(&document.json["nodes"][part.node], "mesh")?;
            let turns = turns(comparison, block, &surface);
            for &primitive in &block.primitives {
                turn_primitive(document, mesh, primitive, &turns)?;
            }
        }
    }
    Ok(())
}

/// The normals of the rig's vertices where the document has them, and where the rig has.
fn before_and_after(&Comparison { rig, model, order, space }: &Comparison) -> [Vec<Vec3>; 2] {
    let mut before = rig.mesh.points.clone();
    for (&vertex, &point) in order.iter().zip(&model.rig.mesh.points) {
        before[vertex as usize] = space.import(point);
    }
    let (triangles, weld) = (rig.mesh.polygons.triangles(), rig.weld_map());
    [&before, &rig.mesh.points].map(|points| vertex_normals(points, &triangles, Some(&weld)))
}

/// The turn of each of a block's vertices, in its stored coordinates.
fn turns(comparison: &Comparison, block: &Block, surface: &[Vec<Vec3>; 2]) -> Vec<Quat> {
    let turn = |(at, &vertex): (usize, &u32)| {
        let stored = surface.each_ref().map(|normals| {
            let world = comparison.space.axes.export(normals[vertex as usize]).as_dvec3();
            (block.transform(at).matrix3.transpose() * world).try_normalize()
        });
        match stored {
            [Some(from), Some(to)] => glam::DQuat::from_rotation_arc(from, to).as_quat(),
            _ => Quat::IDENTITY,
        }
    };
    comparison.order[block.vertices()].iter().enumerate().map(turn).collect()
}

fn turn_primitive(
    document: &mut Document,
    mesh: usize,
    index: usize,
    turns: &[Quat],
) -> Result<()> {
    for (name, width) in [("NORMAL", 3), ("TANGENT", 4)] {
        let json = &document.json["meshes"][mesh]["primitives"][index];
        let stored = Primitive::new(document, json)?.map(|p| p.attribute(name, &[width]));
        let Some(mut stored) = stored.transpose()?.flatten() else { continue };
        for (vector, &turn) in stored.values.chunks_exact_mut(width).zip(turns) {
            (turn * Vec3::from_slice(vector)).normalize_or(Vec3::Z).write_to_slice(vector);
        }
        let accessor = document.append_accessor(&stored.values, [FLOAT, width], VERTICES);
        let primitive = &mut document.json["meshes"][mesh]["primitives"][index];
        primitive["attributes"][name] = accessor.into();
        if let Some(packed) = primitive.pointer_mut(&format!("/extensions/{DRACO}/attributes")) {
            remove(packed, name);
        }
    }
    Ok(())
}
