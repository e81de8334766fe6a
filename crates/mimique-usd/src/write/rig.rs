//! A rig as a UsdSkel character.

use std::path::Path;

use mimique_core::{Result, WarningKind, Warnings};
use mimique_formats::description::{Description, distinct_names};
use mimique_formats::gltf::with_stand_ins;
use mimique_formats::scenes::space_note;
use mimique_mesh::vertex_normals;
use mimique_rig::{Clip, FileSpace, Rate, Rig, Shape};

use super::material::Looks;
use super::skeleton::{Joints, Row, first_code};
use super::{ROOT, Text, extent, file_space, list, mesh, package, vectors};
use crate::names::Identifiers;
use crate::record::{self, Hash, RigRecord};

/// Writes `rig` in its own units, and any clip as samples at a rate. `.usdz` gives a package.
pub fn write_rig(
    path: &Path,
    rig: &Rig,
    animation: Option<(&Clip, Rate)>,
    warnings: &mut Warnings,
) -> Result<()> {
    rig.validate()?;
    let shown = with_stand_ins(rig, &[], warnings)?;
    if !rig.grooms.is_empty() {
        warnings.push(WarningKind::Dropped, "its fur was left out; a .glb keeps that");
    }
    let (space, looks) = (file_space(rig.space), Looks::of(&rig.mesh, warnings));
    let has_skeleton =
        animation.is_some() || !shown.shapes.is_empty() || !rig.skeleton.joints.is_empty();
    let range = |(clip, rate): (&Clip, Rate)| {
        let first = first_code(clip, rate);
        (rate, [first, first + (rate.frame_count(clip.duration()) - 1) as f64])
    };
    let joints = Joints::new(&shown, space);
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
    let joint_names = joints.names().filter(|_| has_skeleton);
    let hash = Hash::of_rig(
        (&points, &rig.mesh.polygons),
        space.into(),
        names.iter().map(String::as_str).chain(joint_names),
    );
    let written = package::write(path, &looks.textures, |put| {
        let mut text = Text::layer(space, animation.map(range));
        text.open(if has_skeleton { "SkelRoot" } else { "Xform" }, &ROOT[1..], &[]);
        mesh::open(
            &mut text,
            &rig.mesh,
            &looks,
            if has_skeleton { &["SkelBindingAPI"] } else { &[] },
        );
        text.line(format_args!("float3[] extent = {}", extent(points.iter().copied())));
        text.line(format_args!("point3f[] points = {}", vectors(points.iter().copied())));
        // Without normals, viewers draw a mesh that isn't subdivided in facets.
        let normals =
            vertex_normals(&points, &rig.mesh.polygons.triangles(), Some(&rig.weld_map()));
        let normals = vectors(normals.into_iter().map(|normal| (normal * 1e4).round() / 1e4));
        text.line(format_args!("normal3f[] normals = {normals} (interpolation = \"vertex\")"));
        text.line(record::statement(record::RIG, hash, &record)?);
        if has_skeleton {
            joints.skin(&mut text);
        }
        if !shapes.is_empty() {
            let paths = shapes.iter().map(|shape| format!("<{ROOT}/{}/{shape}>", mesh::NAME));
            text.line(format_args!("uniform token[] skel:blendShapes = {shapes:?}"));
            text.line(format_args!("rel skel:blendShapeTargets = {}", list(paths)));
        }
        for ((blend_shape, name), identifier) in blend_shapes.iter().zip(&names).zip(&shapes) {
            text.open("BlendShape", identifier, &[]);
            text.spelling(name, identifier);
            blend_shape.write(&mut text, space);
            text.close();
            put(&text.drain())?;
        }
        mesh::close(&mut text, &rig.mesh, &looks, identifiers);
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
    fn write(&self, text: &mut Text, space: FileSpace) {
        // A shape with no indices would need an offset for every vertex.
        let filler = self.shape.vertices.is_empty().then_some((0, glam::Vec3::ZERO));
        let moved = || self.shape.iter().chain(filler);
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
