//! Plausible colours for a head that has none.

use glam::{Vec3, Vec4};
use mimique_mesh::{Alpha, Material, Mesh, ramp};
use mimique_rig::Closure;

use super::parts::Part;

/// Gives a blank `material` the usual colour of its `part`.
pub(super) fn color(material: &mut Material, part: Part) {
    let (color, roughness) = match part {
        Part::Skin => ([0.56, 0.335, 0.255, 1.0], 0.47),
        Part::Eye => ([0.75, 0.7, 0.66, 1.0], 0.1),
        Part::Iris => ([0.1, 0.055, 0.025, 1.0], 0.3),
        Part::Film => ([1.0, 1.0, 1.0, 0.0], 0.1),
        Part::Teeth => ([0.8, 0.75, 0.62, 1.0], 0.25),
        Part::Mouth => ([0.45, 0.12, 0.12, 1.0], 0.35),
        // Without their picture, cards of lashes can only be a veil.
        Part::Lashes => ([0.015, 0.01, 0.008, 0.55], 0.9),
        Part::Hair => ([0.045, 0.027, 0.016, 1.0], 0.55),
        Part::Other => return,
    };
    (material.roughness, material.metallic) = (roughness, 0.0);
    if material.maps.color.is_none() {
        material.base_color = color;
    }
    material.alpha = match part {
        Part::Film => Alpha::Mask(0.5),
        Part::Lashes => Alpha::Blend,
        _ => Alpha::Opaque,
    };
}

/// Tints the skin of these `materials` near the line where the `lips` meet.
pub(super) fn redden(mesh: &mut Mesh, lips: &Closure, materials: &[u32]) {
    let line: Vec<Vec3> = lips
        .stations
        .iter()
        .map(|station| {
            let [upper, lower] = station.contact_points().map(|point| point.position(&mesh.points));
            upper.midpoint(lower)
        })
        .collect();
    let Some(bounds) = lips.bounds(&mesh.points).filter(|b| b.size().x > 0.0) else { return };
    let (middle, half) = (bounds.center().x, 0.56 * bounds.size().x);
    mesh.colors.resize(mesh.points.len(), [1.0; 4]);
    let skin =
        mesh.polygons.iter().zip(&mesh.polygon_materials).filter(|p| materials.contains(p.1));
    for &vertex in skin.flat_map(|pair| pair.0) {
        let point = mesh.points[vertex as usize];
        let reach = 0.36 * half * (1.0 - ((point.x - middle) / half).powi(2));
        let from = |ends: &[Vec3]| {
            let (along, off) = (ends[1] - ends[0], point - ends[0]);
            let share = (off.dot(along) / along.length_squared().max(1e-12)).clamp(0.0, 1.0);
            // Lips stand out from the line more than they spread from it.
            ((off - along * share) * Vec3::new(1.0, 1.0, 0.4)).length()
        };
        if reach > 0.0 {
            let distance = line.windows(2).map(from).fold(f32::INFINITY, f32::min);
            let tint =
                Vec4::new(0.9, 0.6, 0.7, 1.0).lerp(Vec4::ONE, ramp(0.7, 1.15, distance / reach));
            mesh.colors[vertex as usize] = tint.into();
        }
    }
}
