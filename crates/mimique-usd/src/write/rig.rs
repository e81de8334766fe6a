//! A rig as a UsdSkel character.

use std::ops::Range;
use std::path::Path;

use mimique_core::{Result, WarningKind, Warnings};
use mimique_formats::description::{Description, distinct_names};
use mimique_formats::gltf::with_stand_ins;
use mimique_formats::layout::{Layout, Skins};
use mimique_formats::outline::Outline;
use mimique_formats::scenes::space_note;
use mimique_mesh::vertex_normals;
use mimique_rig::{Clip, FileSpace, Rate, Rig, Shape};

use super::material::Looks;
use super::skeleton::{Joints, Row, first_code};
use super::tree::{Prim, Tree};
use super::{Text, extent, file_space, list, mesh, package, vectors};
use crate::names::Identifiers;
use crate::record::{self, Hash, RigRecord};

/// Writes `rig` in its own units, and any clip as samples at a rate. `.usdz` gives a package.
///
/// It keeps the meshes, names and nesting of the `outline` of its source.
pub fn write_rig(
    path: &Path,
    (rig, outline): (&Rig, Option<&Outline>),
    animation: Option<(&Clip, Rate)>,
    warnings: &mut Warnings,
) -> Result<()> {
    rig.validate()?;
    let shown = with_stand_ins(rig, &[], warnings)?;
    if !rig.grooms.is_empty() {
        warnings.push(WarningKind::Dropped, "its fur was left out; a .glb keeps that");
    }
    let (tree, pieces) = match Layout::of(rig, outline, Skins::Free, warnings) {
        Some(layout) => (Tree::of(&layout), layout.pieces),
        None => (Tree::plain(), Layout::plain(rig, Skins::Free).pieces),
    };
    let root = tree.root();
    let (space, looks) = (file_space(rig.space), Looks::of(&rig.mesh, &root.path, warnings));
    let has_skeleton =
        animation.is_some() || !shown.shapes.is_empty() || !rig.skeleton.joints.is_empty();
    let range = |(clip, rate): (&Clip, Rate)| {
        let first = first_code(clip, rate);
        (rate, [first, first + (rate.frame_count(clip.duration()) - 1) as f64])
    };
    let joints = Joints::new(&shown, &root.path, space);
    let mut rows = joints.rows(animation, warnings)?;
    let blend_shapes = within_sliders(&shown.shapes, &mut rows);
    let names = distinct_names(blend_shapes.iter().map(|blend_shape| &blend_shape.name));
    let mut identifiers = Identifiers::default();
    let shapes: Vec<_> = names.iter().map(|name| identifiers.claim(name)).collect();
    let points: Vec<_> = rig.mesh.points.iter().map(|&point| space.export(point)).collect();
    let record = RigRecord {
        source_space: space_note(rig.space),
        stand_ins: names[rig.shapes.len()..].to_vec(),
        description: Description::of(rig),
    };
    // A shape that moves nothing still has a name that clips use.
    let largest = (0..pieces.len()).rev().max_by_key(|&piece| pieces[piece].vertices.len());
    let shapes_of = |piece: usize| {
        let (all, vertices) = (&blend_shapes, &pieces[piece].vertices);
        (0..all.len()).filter(move |&shape| match all[shape].shape.vertices.is_empty() {
            true => Some(piece) == largest,
            false => !all[shape].moved(vertices).is_empty(),
        })
    };
    let listed = (0..pieces.len()).flat_map(shapes_of).map(|shape| names[shape].as_str());
    let joint_names = joints.names().filter(|_| has_skeleton);
    let hash = Hash::of_rig((&points, &rig.mesh.polygons), space.into(), listed.chain(joint_names));
    let record = record::statement(record::RIG, hash, &record).map_err(|e| e.in_file(path))?;
    // Without normals, viewers draw a mesh that isn't subdivided in facets.
    let normals = vertex_normals(&points, &rig.mesh.polygons.triangles(), Some(&rig.weld_map()));
    let written = package::write(path, &looks.textures, |put| {
        let mut text = Text::layer(&root.path, space, animation.map(range));
        text.open(if has_skeleton { "SkelRoot" } else { "Xform" }, &root.identifier, &[]);
        text.spelling(&root.name, &root.identifier);
        tree.write(root, &mut text, &mut |text: &mut Text, piece: usize, prim: &Prim| {
            let (mut mesh, vertices) = (pieces[piece].mesh(&rig.mesh), &pieces[piece].vertices);
            let schemas: &[_] = if has_skeleton { &["SkelBindingAPI"] } else { &[] };
            mesh::open(text, (&mesh, &prim.identifier), &looks, schemas);
            text.spelling(&prim.name, &prim.identifier);
            let points = || points[vertices.clone()].iter().copied();
            text.line(format_args!("float3[] extent = {}", extent(points())));
            text.line(format_args!("point3f[] points = {}", vectors(points())));
            let normals = normals[vertices.clone()].iter().map(|n| (n * 1e4).round() / 1e4);
            let normals = vectors(normals);
            text.line(format_args!("normal3f[] normals = {normals} (interpolation = \"vertex\")"));
            if pieces.len() > 1 {
                text.line(format_args!("custom uniform int {} = {piece}", record::ORDER));
                // A reader makes this group of its own accord.
                let count = mesh.polygons.len();
                mesh.to_mut().groups.retain(|g| g.name != prim.name || g.polygons.len() != count);
            }
            if piece == 0 {
                text.line(&record);
            }
            if has_skeleton {
                joints.skin(text, vertices.clone());
            }
            let own: Vec<_> = shapes_of(piece).map(|shape| &shapes[shape]).collect();
            if !own.is_empty() {
                let paths = own.iter().map(|shape| format!("<{}/{shape}>", prim.path));
                text.line(format_args!("uniform token[] skel:blendShapes = {own:?}"));
                text.line(format_args!("rel skel:blendShapeTargets = {}", list(paths)));
            }
            for shape in shapes_of(piece) {
                text.open("BlendShape", &shapes[shape], &[]);
                text.spelling(&names[shape], &shapes[shape]);
                blend_shapes[shape].write(text, vertices, space);
                text.close();
                put(&text.drain())?;
            }
            mesh::close(text, &mesh, &looks, identifiers.clone());
            put(&text.drain())
        })?;
        if has_skeleton {
            joints.open(&mut text);
            joints.animate((&mut text, put), &format!("{shapes:?}"), &rows, animation)?;
            text.close();
        }
        text.text += &looks.text;
        text.close();
        put(&text.drain())
    });
    written.map_err(|error| error.in_file(path))
}

/// A multiple of one of the rig's shapes.
struct BlendShape<'a> {
    name: String,
    shape: &'a Shape,
    factor: f32,
}

impl BlendShape<'_> {
    /// The places among its offsets of those that move `vertices`.
    fn moved(&self, vertices: &Range<usize>) -> Range<usize> {
        let before = |end: usize| self.shape.vertices.partition_point(|&v| (v as usize) < end);
        before(vertices.start)..before(vertices.end)
    }

    /// Writes what it does to the mesh with these `vertices`.
    fn write(&self, text: &mut Text, vertices: &Range<usize>, space: FileSpace) {
        // A shape with no indices would need an offset for every vertex.
        let filler = self.shape.vertices.is_empty().then_some((0, glam::Vec3::ZERO));
        let own =
            |at: usize| (self.shape.vertices[at] as usize - vertices.start, self.shape.offsets[at]);
        let moved = || self.moved(vertices).map(own).chain(filler);
        let offsets = vectors(moved().map(|(_, offset)| space.export(offset * self.factor)));
        text.line(format_args!("uniform vector3f[] offsets = {offsets}"));
        text.line(format_args!("uniform int[] pointIndices = {}", list(moved().map(|m| m.0))));
    }
}

/// `shapes`, then stand-ins for whatever their weights in `rows` are below 0 or above 1.
///
/// Blender holds every weight between those, so `rows` are changed to keep there.
fn within_sliders<'a>(shapes: &'a [Shape], rows: &mut [Row]) -> Vec<BlendShape<'a>> {
    const SLACK: f32 = 1e-5;
    let whole = |shape: &'a Shape| BlendShape { name: shape.name.clone(), shape, factor: 1.0 };
    let mut all: Vec<_> = shapes.iter().map(whole).collect();
    for (index, shape) in shapes.iter().enumerate() {
        for (suffix, end, sign) in [("negative", 0.0, -1.0), ("beyond", 1.0, 1.0)] {
            let excess = |row: &Row| ((row.weights[index] - end) * sign).max(0.0);
            let most = rows.iter().map(excess).fold(0.0, f32::max);
            if most > SLACK {
                all.push(BlendShape {
                    name: format!("{} {suffix}", shape.name),
                    shape,
                    factor: most * sign,
                });
                for row in rows.iter_mut() {
                    let excess = excess(row);
                    row.weights.push(excess / most);
                    if excess > 0.0 {
                        row.weights[index] = end;
                    }
                }
            }
        }
    }
    all
}
