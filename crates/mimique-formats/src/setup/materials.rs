//! The `[materials]` section.

use mimique_core::{Result, WarningKind, Warnings};
use mimique_mesh::{Alpha, Material, Mesh, Shading};

use super::entry::Entry;
use super::places::Places;
use super::values;
use crate::look::{fields, is_blank};

pub(super) fn read(
    root: Entry,
    places: &Places,
    mesh: &mut Mesh,
    warnings: &mut Warnings,
) -> Result<()> {
    for table in root.section("materials")? {
        table.entries()?;
        if let Some(part) = table.get("on") {
            let vertices = places.vertices(part, mesh, warnings)?;
            assign(table.key, part, &vertices, mesh)?;
        } else if mesh.polygon_materials.is_empty() {
            mesh.materials = vec![Material::new(table.key)];
            mesh.polygon_materials = vec![0; mesh.polygons.len()];
        }
        if mesh.materials.iter().all(|material| material.name != table.key) {
            let names = mesh.materials.iter().map(|material| &*material.name);
            return Err(table.unknown("material", table.key, names));
        }
        for material in mesh.materials.iter_mut().filter(|material| material.name == table.key) {
            set(table, material, places)?;
            let is_restyled = ["color", "roughness", "metallic", "alpha"].map(|key| table.get(key));
            if is_blank(material) && is_restyled.iter().any(Option::is_some) {
                let message = format!(
                    "{}: \"{}\" is plain grey, so its look is guessed; give it a shading to keep yours",
                    table.place(),
                    table.key
                );
                warnings.push(WarningKind::Guessed, message);
            }
        }
    }
    Ok(())
}

/// Gives the material `name` to the polygons among `vertices`. A new one copies theirs.
fn assign(name: &str, entry: Entry, vertices: &[u32], mesh: &mut Mesh) -> Result<()> {
    let mut is_chosen = vec![false; mesh.points.len()];
    vertices.iter().for_each(|&vertex| is_chosen[vertex as usize] = true);
    let is_inside =
        |&polygon: &usize| mesh.polygons.get(polygon).iter().all(|&v| is_chosen[v as usize]);
    let polygons: Vec<usize> = (0..mesh.polygons.len()).filter(is_inside).collect();
    let &first = polygons.first().ok_or_else(|| {
        entry.error("\"on\" covers no whole polygon", "name a group, a material or a wider mask")
    })?;
    if mesh.polygon_materials.is_empty() {
        mesh.materials = vec![Material::new("default")];
        mesh.polygon_materials = vec![0; mesh.polygons.len()];
    }
    let index = mesh.materials.iter().position(|known| known.name == name).unwrap_or_else(|| {
        let mut copy = mesh.materials[mesh.polygon_materials[first] as usize].clone();
        copy.name = name.into();
        mesh.materials.push(copy);
        mesh.materials.len() - 1
    });
    polygons.into_iter().for_each(|polygon| mesh.polygon_materials[polygon] = index as u32);
    Ok(())
}

fn set(table: Entry, material: &mut Material, places: &Places) -> Result<()> {
    let mut shadings = fields::shadings();
    if let Some(entry) = table.get("shading") {
        let choices: Vec<_> = shadings.iter().enumerate().map(|(i, kind)| (kind.0, i)).collect();
        let (name, usual) = &shadings[entry.choice("shading", &choices)?];
        if fields::shading_name(&material.shading) != *name {
            material.shading = usual.clone();
        }
        material.chosen = *usual == Shading::Standard;
    }
    for (name, other) in
        shadings.iter_mut().filter(|k| k.0 != fields::shading_name(&material.shading))
    {
        if let Some(entry) = fields::of_shading(other).iter().find_map(|field| table.get(field.0)) {
            let problem = format!("\"{}\" is a setting of another shading", entry.key);
            return Err(entry.error(problem, format!("add shading = \"{name}\"")));
        }
    }
    // A first colour map replaces the colour, unless one is given with it.
    if material.maps.color.is_none() && table.get("color_map").is_some_and(|m| m.flag().is_err()) {
        material.base_color[..3].fill(1.0);
    }
    let extra = ["shading", "on", "alpha", "double_sided"];
    values::set(table, fields::of_material(material), &extra, places)?;
    if let Some(entry) = table.get("alpha") {
        material.alpha = match entry.as_text() {
            Some(_) => {
                entry.choice("alpha", &[("opaque", Alpha::Opaque), ("blend", Alpha::Blend)])?
            }
            None => Alpha::Mask(values::within(entry, 0.0, f32::MAX)?),
        };
    } else if material.alpha == Alpha::Opaque
        && material.base_color[3] < 1.0
        && table.get("color").is_some()
    {
        material.alpha = Alpha::Blend;
    }
    material.double_sided =
        table.optional("double_sided", Entry::flag)?.unwrap_or(material.double_sided);
    Ok(())
}
