//! Decodes a rig's maps, and drops those that can't be had.

use std::collections::HashSet;

use mimique_core::{WarningKind, Warnings};
use mimique_mesh::{Bitmap, Image, Material, Shading, Texels};
use mimique_rig::Rig;
use rayon::prelude::*;

use super::fields::{self, Field};

pub(super) fn maps(rig: &mut Rig, warnings: &mut Warnings) {
    let used: HashSet<u32> = rig.mesh.polygon_materials.iter().copied().collect();
    let mut materials: Vec<&mut Material> =
        (0..).zip(&mut rig.mesh.materials).filter(|m| used.contains(&m.0)).map(|m| m.1).collect();
    let of_materials = materials.iter_mut().flat_map(|material| fields::of_material(material));
    let all = of_materials.chain(rig.grooms.iter_mut().flat_map(fields::of_groom));
    let slots: Vec<_> = all
        .filter_map(|(_, field)| if let Field::Map(map) = field { Some(map) } else { None })
        .collect();
    if rig.mesh.corner_uvs.is_empty() {
        for texture in slots.into_iter().filter_map(Option::take) {
            let message =
                format!("it has no UVs, so the map \"{}\" isn't shown", texture.image.name());
            warnings.push(WarningKind::Missing, message);
        }
        return;
    }
    let mut seen = HashSet::new();
    let images = slots.iter().filter_map(|slot| slot.as_ref()).map(|texture| &texture.image);
    // Maps that generate themselves use all threads, so only files are decoded side by side.
    let files: Vec<&Image> = images.filter(|i| i.file().is_some() && seen.insert(i.id())).collect();
    files.par_iter().for_each(|image| _ = image.bitmap());
    for slot in slots {
        if let Some(texture) = slot
            && let Err(reason) = texture.image.bitmap()
        {
            let name = texture.image.name();
            let message =
                format!("the map \"{name}\" can't be read ({reason}), so it is drawn without");
            warnings.push(WarningKind::Missing, message);
            *slot = None;
        }
    }
    for material in materials.into_iter().filter(|m| m.shading == Shading::Standard) {
        // A material library has one word for maps of normals and of heights.
        let maps = &mut material.maps;
        if let Some(heights) = maps.normal.take_if(|map| map.image.bitmap().is_ok_and(is_grey)) {
            maps.displacement.get_or_insert(heights);
        }
    }
}

fn is_grey(bitmap: &Bitmap) -> bool {
    match &bitmap.texels {
        Texels::Rgba(texels) => {
            texels.iter().all(|&[r, g, b, _]| r.abs_diff(g).max(g.abs_diff(b)) < 8)
        }
        _ => true,
    }
}
