//! A new document for a rig's nodes, neutral meshes, materials and skeleton. Shapes are added later.
//!
//! A mesh has a primitive for each material. A glTF vertex has one UV,
//! so each primitive lists its vertices in the rig's order and then the seams' copies.

use std::collections::HashMap;
use std::path::Path;

use glam::{DAffine3, Vec2, Vec3, Vec4};
use mimique_core::{Error, Result, Warnings};
use mimique_mesh::{Material, Mesh, corner_tangents, vertex_normals};
use mimique_rig::Rig;
use serde_json::{Value, json};

use super::accessor::FLOAT;
use super::append::VERTICES;
use super::json::push;
use super::nodes::Nodes;
use super::reskin::{add_weights, influences};
use super::surface::flip;
use super::{Document, material};
use crate::layout::{Layout, Skins};
use crate::outline::Outline;

/// One primitive's vertices and triangles.
#[derive(Default)]
struct Piece {
    vertices: Vec<u32>,
    uvs: Vec<Vec2>,
    indices: Vec<u32>,
    /// For each index, the mesh's corner.
    corners: Vec<usize>,
}

/// Returns the document and, for each of its vertices, the rig's vertex.
pub(super) fn build(
    path: &Path,
    (rig, outline): (&Rig, Option<&Outline>),
    warnings: &mut Warnings,
) -> Result<(Document, Vec<u32>)> {
    let mesh = &rig.mesh;
    if mesh.points.is_empty() {
        return Err(Error::input("the rig has no vertices", "give a rig that has a mesh"));
    }
    let mut document = Document::empty(path);
    let mut materials = mesh.materials.clone();
    let unpainted = mesh.polygon_materials.is_empty();
    if unpainted {
        // The material that viewers assume is bare metal.
        materials.push(Material::new("clay"));
    }
    let normals = vertex_normals(&mesh.points, &mesh.polygons.triangles(), Some(&rig.weld_map()));
    let has_normal_map = |material: &Material| material.maps.normal.is_some();
    let tangents = match materials.iter().any(has_normal_map) {
        true => corner_tangents(mesh, &normals),
        false => Vec::new(),
    };
    let layout = Layout::of(rig, outline, Skins::Listed, warnings)
        .unwrap_or_else(|| Layout::plain(rig, Skins::Listed));
    let (nodes, influences) = (Nodes::new(&layout), influences(rig, warnings)?);
    let mut order = Vec::new();
    for part in &layout.pieces {
        let (own, stored_from_world) = (part.mesh(mesh), nodes.stored_from_world(part));
        let normals = &normals[part.vertices.clone()];
        let tangents = tangents.get(part.corners(mesh)).unwrap_or_default();
        let mut primitives = Vec::new();
        for (material, piece) in pieces(&own) {
            let mut attributes =
                attributes(&mut document, &own, &piece, normals, stored_from_world);
            let vertices = piece.vertices.iter().map(|own| own + part.vertices.start as u32);
            let vertices: Vec<u32> = vertices.collect();
            if part.is_skinned {
                add_weights(&mut document, &mut attributes, &vertices, &influences);
            }
            let material = if unpainted { materials.len() - 1 } else { material };
            if has_normal_map(&materials[material]) && !tangents.is_empty() {
                let mut own = vec![Vec4::new(1.0, 0.0, 0.0, 1.0); piece.vertices.len()];
                for (&index, &corner) in piece.indices.iter().zip(&piece.corners) {
                    let tangent = tangents[corner];
                    own[index as usize] =
                        turned(stored_from_world, tangent.truncate()).extend(tangent.w);
                }
                attributes["TANGENT"] = document.append_accessor(&own, [FLOAT, 4], VERTICES).into();
            }
            let mut primitive = json!({ "attributes": attributes, "material": material });
            if piece.indices.is_empty() {
                primitive["mode"] = 0.into();
            } else {
                primitive["indices"] =
                    document.append_indices(&piece.indices, piece.vertices.len()).into();
            }
            primitives.push(primitive);
            order.extend(vertices);
        }
        let name = &layout.nodes[part.node].name;
        push(&mut document.json, "meshes", json!({ "name": name, "primitives": primitives }));
    }
    material::add_all(&mut document, &materials, !mesh.corner_uvs.is_empty(), warnings);
    nodes.add_to(&mut document);
    Ok((document, order))
}

fn turned(by: DAffine3, direction: Vec3) -> Vec3 {
    by.transform_vector3(direction.as_dvec3()).as_vec3()
}

/// The primitive of each material that is used. Vertices in no triangle join the first.
fn pieces(mesh: &Mesh) -> Vec<(usize, Piece)> {
    let mut corners = vec![Vec::new(); mesh.materials.len().max(1)];
    let mut loose = vec![true; mesh.points.len()];
    for polygon in 0..mesh.polygons.len() {
        let range = mesh.polygons.corner_range(polygon);
        let fan = (range.start + 2..range.end).flat_map(|last| [range.start, last - 1, last]);
        corners[mesh.polygon_materials.get(polygon).map_or(0, |&m| m as usize)].extend(fan);
    }
    corners.iter().flatten().for_each(|&c| loose[mesh.polygons.corners()[c] as usize] = false);
    let mut loose: Vec<u32> = (0..).zip(loose).filter(|pair| pair.1).map(|pair| pair.0).collect();
    let first = corners.iter().position(|corners| !corners.is_empty()).unwrap_or(0);
    let used = corners.iter().enumerate().filter(|(m, corners)| *m == first || !corners.is_empty());
    used.map(|(material, corners)| (material, piece(mesh, corners, std::mem::take(&mut loose))))
        .collect()
}

fn piece(mesh: &Mesh, corners: &[usize], loose: Vec<u32>) -> Piece {
    let vertex = |corner: usize| mesh.polygons.corners()[corner];
    let uv =
        |corner: usize| mesh.corner_uvs.get(corner).map_or(Vec2::ZERO, |&i| mesh.uvs[i as usize]);
    let mut first_uvs = vec![None; mesh.points.len()];
    loose.into_iter().for_each(|vertex| first_uvs[vertex as usize] = Some(Vec2::ZERO));
    corners.iter().for_each(|&c| _ = first_uvs[vertex(c) as usize].get_or_insert_with(|| uv(c)));
    let (mut piece, mut places) = (Piece::default(), vec![0; mesh.points.len()]);
    for (vertex, uv) in (0..).zip(first_uvs).filter_map(|(vertex, uv)| Some((vertex, uv?))) {
        places[vertex as usize] = piece.vertices.len() as u32;
        piece.vertices.push(vertex);
        piece.uvs.push(uv);
    }
    piece.corners = corners.into();
    let mut copies = HashMap::new();
    for &corner in corners {
        let (vertex, uv) = (vertex(corner), uv(corner));
        let mut place = places[vertex as usize];
        if piece.uvs[place as usize] != uv {
            place = *copies.entry((vertex, uv.to_array().map(f32::to_bits))).or_insert_with(|| {
                piece.vertices.push(vertex);
                piece.uvs.push(uv);
                piece.uvs.len() as u32 - 1
            });
        }
        piece.indices.push(place);
    }
    piece
}

fn gather<T: Copy>(all: &[T], piece: &Piece) -> Vec<T> {
    piece.vertices.iter().map(|&vertex| all[vertex as usize]).collect()
}

fn attributes(
    document: &mut Document,
    mesh: &Mesh,
    piece: &Piece,
    normals: &[Vec3],
    stored_from_world: DAffine3,
) -> Value {
    let (mut points, mut normals) = (gather(&mesh.points, piece), gather(normals, piece));
    if stored_from_world != DAffine3::IDENTITY {
        let store = |point: Vec3| stored_from_world.transform_point3(point.as_dvec3()).as_vec3();
        points.iter_mut().for_each(|point| *point = store(*point));
        normals.iter_mut().for_each(|normal| *normal = turned(stored_from_world, *normal));
    }
    let mut json = json!({ "POSITION": document.append_points(&points) });
    if !piece.indices.is_empty() {
        json["NORMAL"] = document.append_accessor(&normals, [FLOAT, 3], VERTICES).into();
    }
    if !mesh.corner_uvs.is_empty() {
        let uvs: Vec<Vec2> = piece.uvs.iter().copied().map(flip).collect();
        json["TEXCOORD_0"] = document.append_accessor(&uvs, [FLOAT, 2], VERTICES).into();
    }
    if !mesh.colors.is_empty() {
        let mut colors = gather(&mesh.colors, piece).into_flattened();
        colors.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0));
        json["COLOR_0"] = document.append_accessor(&colors, [FLOAT, 4], VERTICES).into();
    }
    json
}
