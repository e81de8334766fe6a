//! Skin, eyes and plausible colours for a head whose file doesn't say what it is made of.

use std::collections::BTreeMap;
use std::path::Path;

use glam::Vec4;
use mimique_core::Warnings;
use mimique_mesh::{
    Alpha, EyeLook, Maps, Material, Mesh, Shading, SkinLook, area_normal, linear_from_srgb,
};
use mimique_rig::{ClosureKind, Eyeball, Rig};

use super::parts::Part;
use super::{eyes, lashes, load, tint};

/// Readies `rig` for drawing: decodes its maps, finds its skin and eyes, and colours what is grey.
///
/// A map that can't be had is dropped, with a warning about the `source` of the rig. Materials
/// with a chosen shading, toon and unlit ones among them, are otherwise left alone. Materials,
/// UVs and vertex colours may be added, so a rig that is to be saved should not be dressed.
pub fn dress(rig: &mut Rig, source: Option<&Path>, warnings: &mut Warnings) {
    give_material(&mut rig.mesh);
    let mut own = Warnings::new();
    load::maps(rig, &mut own);
    warnings.absorb(own, source);
    // A scanner's vertex colours are sRGB. Those of glTF, and of rigs made from it, are linear.
    let is_scan = rig.shapes.is_empty() && matches!(&rig.mesh.materials[..], [one] if is_open(one));
    if is_scan && source.is_some_and(crate::folder::is_rig) {
        let levels = rig.mesh.colors.iter_mut().flat_map(|color| &mut color[..3]);
        levels.for_each(|level| *level = linear_from_srgb(*level));
    }
    if !rig.mesh.materials.iter().any(is_open) {
        return;
    }
    let anatomy = rig.find_anatomy();
    let mut parts = named_parts(&rig.mesh);
    let eyeballs = eyes::find(&rig.mesh, &anatomy, &parts);
    let has_colors = rig.mesh.colors.iter().any(|color| color[..3] != [1.0; 3]);
    let blank: Vec<bool> = rig.mesh.materials.iter().map(|m| !has_colors && is_blank(m)).collect();
    let iris = mark_eyes(&mut rig.mesh, &eyeballs, &blank, &mut parts);
    let face = face_material(rig, &parts);
    let mesh = &mut rig.mesh;
    let is_card = |&polygon: &usize| {
        parts[polygon] == Some(Part::Lashes) && blank[mesh.polygon_materials[polygon] as usize]
    };
    let cards: Vec<usize> = (0..parts.len()).filter(is_card).collect();
    let hairs = eyeballs.first().and_then(|eye| lashes::project(mesh, &cards, &parts, eye.radius));

    let originals = mesh.materials.clone();
    let (mut made, mut used) = (BTreeMap::new(), vec![false; originals.len()]);
    for (index, part) in mesh.polygon_materials.iter_mut().zip(parts) {
        let old = *index as usize;
        let part = part.unwrap_or(if Some(old) == face { Part::Skin } else { Part::Other });
        if is_open(&originals[old]) {
            *index = *made.entry((old, part)).or_insert_with(|| {
                if std::mem::replace(&mut used[old], true) {
                    mesh.materials.push(originals[old].clone());
                    return mesh.materials.len() as u32 - 1;
                }
                old as u32
            });
        }
    }
    let (picture, mut bare_skin) = (eyes::iris(), Vec::new());
    for (&(old, part), &index) in &made {
        let material = &mut mesh.materials[index as usize];
        if blank[old] {
            tint::color(material, part);
            if matches!(part, Part::Eye | Part::Iris) && iris.is_some() {
                (material.base_color, material.maps) = ([1.0; 4], Maps::default());
                material.maps.color = Some(picture.clone());
            }
            if part == Part::Lashes && hairs.is_some() {
                (material.base_color[3], material.maps.color) = (1.0, hairs.clone());
            }
            if part == Part::Skin && material.maps.color.is_none() {
                bare_skin.push(index);
            }
        }
        shade(material, part, iris);
        // The renderer labels pixels by these names.
        if Part::named(&material.name) != Some(part) && part != Part::Other {
            material.name = format!("{part:?}").to_lowercase();
        }
    }
    if let Some(lips) = anatomy.closure(ClosureKind::Lips).filter(|_| !bare_skin.is_empty()) {
        tint::redden(mesh, lips, &bare_skin);
    }
}

/// The index of the material that covers the face. A mesh with no materials gets one.
pub fn skin_material(rig: &mut Rig) -> usize {
    give_material(&mut rig.mesh);
    face_material(rig, &named_parts(&rig.mesh)).unwrap_or(0)
}

fn give_material(mesh: &mut Mesh) {
    if mesh.polygon_materials.is_empty() {
        mesh.materials = vec![Material::new("default")];
        mesh.polygon_materials = vec![0; mesh.polygons.len()];
    }
}

fn is_open(material: &Material) -> bool {
    material.shading == Shading::Standard && !material.chosen
}

/// Whether it is the plain grey that modellers' programs start from.
pub(crate) fn is_blank(material: &Material) -> bool {
    let color = Vec4::from(material.base_color);
    is_open(material)
        && material.maps.color.is_none()
        && material.emissive == [0.0; 3]
        && color.w == 1.0
        && color.truncate().max_element() - color.truncate().min_element() < 0.02
}

/// What each polygon's material or, more narrowly, its group is called.
fn named_parts(mesh: &Mesh) -> Vec<Option<Part>> {
    let of_materials: Vec<_> = mesh.materials.iter().map(|m| Part::named(&m.name)).collect();
    let mut parts: Vec<_> =
        mesh.polygon_materials.iter().map(|&m| of_materials[m as usize]).collect();
    for group in &mesh.groups {
        let Some(named) = Part::named(&group.name) else { continue };
        for &polygon in &group.polygons {
            let part = &mut parts[polygon as usize];
            // A node called "head" or "body" often holds everything.
            if matches!(part, None | Some(Part::Skin)) && named != Part::Skin {
                *part = Some(named);
            }
        }
    }
    parts
}

/// Marks the polygons of `eyeballs`, lays a picture on the blank ones, and gives the iris's share.
fn mark_eyes(
    mesh: &mut Mesh,
    eyeballs: &[Eyeball],
    blank: &[bool],
    parts: &mut [Option<Part>],
) -> Option<f32> {
    let mut owners = vec![None; mesh.points.len()];
    for (index, eye) in eyeballs.iter().enumerate() {
        eye.vertices.iter().for_each(|&vertex| owners[vertex as usize] = Some(index));
    }
    let mut polygons = vec![Vec::new(); eyeballs.len()];
    let mut widest = 0.0f32;
    for (index, (polygon, part)) in mesh.polygons.iter().zip(parts).enumerate() {
        let owner = |vertex: &u32| owners[*vertex as usize];
        let eye = polygon
            .first()
            .and_then(owner)
            .filter(|&e| polygon.iter().all(|v| owner(v) == Some(e)));
        match (eye, *part) {
            (None, Some(Part::Eye | Part::Iris)) if !eyeballs.is_empty() => {
                *part = Some(Part::Other)
            }
            (None, _) | (_, Some(Part::Film)) => {}
            (Some(eye), named) => {
                if named == Some(Part::Iris) {
                    let Eyeball { center, radius, .. } = eyeballs[eye];
                    let out =
                        |&v: &u32| (mesh.points[v as usize] - center).truncate().length() / radius;
                    widest = polygon.iter().map(out).fold(widest, f32::max);
                } else {
                    *part = Some(Part::Eye);
                }
                if blank[mesh.polygon_materials[index] as usize] {
                    polygons[eye].push(index);
                }
            }
        }
    }
    let share = if (0.3..0.6).contains(&widest) { widest } else { EyeLook::default().iris };
    for (eye, polygons) in eyeballs.iter().zip(polygons).filter(|pair| !pair.1.is_empty()) {
        eyes::project(mesh, eye, &polygons, share);
    }
    (!eyeballs.is_empty()).then_some(share)
}

/// The material with the most surface that may be skin, counting what the shapes move most.
fn face_material(rig: &Rig, parts: &[Option<Part>]) -> Option<usize> {
    let mesh = &rig.mesh;
    let mut motion = vec![1e-6; mesh.points.len()];
    for (vertex, offset) in rig.shapes.iter().flat_map(|shape| shape.iter()) {
        motion[vertex] += offset.length();
    }
    let mut sums = vec![0.0; mesh.materials.len()];
    for ((polygon, part), &material) in mesh.polygons.iter().zip(parts).zip(&mesh.polygon_materials)
    {
        if let (&[a, b, c, ..], None | Some(Part::Skin)) = (polygon, part) {
            sums[material as usize] +=
                motion[a as usize] * area_normal(&mesh.points, [a, b, c]).length();
        }
    }
    (0..sums.len()).filter(|&index| sums[index] > 0.0).max_by(|&a, &b| sums[a].total_cmp(&sums[b]))
}

/// Chooses the shading of a `part`. There is an `iris` if eyeballs were found.
fn shade(material: &mut Material, part: Part, iris: Option<f32>) {
    let is_metal = material.metallic > 0.5 && material.maps.metallic_roughness.is_none();
    match (part, iris) {
        _ if is_metal || material.alpha == Alpha::Blend => {}
        (Part::Skin, _) => {
            let mut skin = SkinLook::default();
            // Normal maps are seldom fine enough to hold pores, and exporters leave skin as chalk.
            skin.pores = if material.maps.displacement.is_some() { 0.0 } else { 1.0 };
            if material.maps.metallic_roughness.is_none() && material.roughness >= 0.7 {
                material.roughness = 0.47;
            }
            material.shading = Shading::Skin(Box::new(skin));
        }
        (Part::Eye, Some(iris)) => {
            let mut eye = EyeLook::default();
            eye.iris = iris;
            material.shading = Shading::Eye(eye);
        }
        _ => {}
    }
}
