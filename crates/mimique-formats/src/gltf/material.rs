//! Materials in both directions: glTF's own terms, then MToon's, and ours for the rest.

use glam::Vec3;
use mimique_core::{Result, WarningKind, Warnings};
use mimique_mesh::{Alpha, Material, Shading};
use serde_json::{Value, json};

use super::extension::{self, NAME, VERSION, declare};
use super::json::{Within, damaged, list, member, name, remove};
use super::model::Model;
use super::texture::{Reader, Writer};
use super::{Document, mtoon};
use crate::look::fields::{self, Field};

const UNLIT: &str = "KHR_materials_unlit";
const STRENGTH: &str = "KHR_materials_emissive_strength";

/// Where glTF and MToon keep each of our settings. The others go in our extension by their names.
const PLACES: [(&str, &str); 23] = [
    ("color", "/pbrMetallicRoughness/baseColorFactor"),
    ("roughness", "/pbrMetallicRoughness/roughnessFactor"),
    ("metallic", "/pbrMetallicRoughness/metallicFactor"),
    ("emissive", "/emissiveFactor"),
    ("color_map", "/pbrMetallicRoughness/baseColorTexture"),
    ("metallic_roughness_map", "/pbrMetallicRoughness/metallicRoughnessTexture"),
    ("normal_map", "/normalTexture"),
    ("normal_scale", "/normalTexture/scale"),
    ("occlusion_map", "/occlusionTexture"),
    ("emissive_map", "/emissiveTexture"),
    ("shade_color", "/extensions/VRMC_materials_mtoon/shadeColorFactor"),
    ("shade_map", "/extensions/VRMC_materials_mtoon/shadeMultiplyTexture"),
    ("shift", "/extensions/VRMC_materials_mtoon/shadingShiftFactor"),
    ("toony", "/extensions/VRMC_materials_mtoon/shadingToonyFactor"),
    ("rim_color", "/extensions/VRMC_materials_mtoon/parametricRimColorFactor"),
    ("rim_power", "/extensions/VRMC_materials_mtoon/parametricRimFresnelPowerFactor"),
    ("rim_lift", "/extensions/VRMC_materials_mtoon/parametricRimLiftFactor"),
    ("matcap", "/extensions/VRMC_materials_mtoon/matcapTexture"),
    ("matcap_color", "/extensions/VRMC_materials_mtoon/matcapFactor"),
    ("outline_width", "/extensions/VRMC_materials_mtoon/outlineWidthFactor"),
    ("outline_width_map", "/extensions/VRMC_materials_mtoon/outlineWidthMultiplyTexture"),
    ("outline_color", "/extensions/VRMC_materials_mtoon/outlineColorFactor"),
    ("order", "/extensions/VRMC_materials_mtoon/renderQueueOffsetNumber"),
];

fn place(key: &str) -> String {
    let known = PLACES.iter().find(|place| place.0 == key);
    known.map_or_else(|| format!("/extensions/{NAME}/{key}"), |place| place.1.into())
}

/// Sets `field` from `json`, unless that is absent. Numbers are held within their range.
pub(super) fn read_field(field: Field, json: &Value, reader: &mut Reader) -> Result<()> {
    let number = |json: &Value| json.as_f64().map(|n| n as f32).filter(|n| n.is_finite());
    let numbers = || json.as_array()?.iter().map(number).collect::<Option<Vec<f32>>>();
    let unusable = || damaged(format!("{json} is the wrong kind of value"));
    match field {
        _ if json.is_null() => {}
        Field::Number(value, range) => {
            *value = number(json).ok_or_else(unusable)?.clamp(*range.start(), *range.end());
        }
        Field::Whole(value) => *value = number(json).ok_or_else(unusable)? as i32,
        Field::Length(value) => *value = number(json).ok_or_else(unusable)?.max(0.0),
        Field::Color(color) => {
            let given = numbers().filter(|all| all.len() >= color.len()).ok_or_else(unusable)?;
            color.iter_mut().zip(given).for_each(|(level, given)| *level = given.max(0.0));
        }
        Field::Direction(value) => {
            let given = numbers().and_then(|all| <[f32; 3]>::try_from(all).ok()).map(Vec3::from);
            let unit = given.filter(|v| v.is_normalized()).or(given.and_then(Vec3::try_normalize));
            *value = unit.ok_or_else(unusable)?;
        }
        Field::Map(map) => *map = reader.texture(json)?,
    }
    Ok(())
}

/// `field` as JSON, or `None` for a map that isn't there.
pub(super) fn field_json(field: &Field, writer: &mut Writer) -> Option<Value> {
    let held =
        |value: f32, least, most| if value.is_nan() { most } else { value.clamp(least, most) };
    Some(match field {
        Field::Number(value, range) => held(**value, *range.start(), *range.end()).into(),
        Field::Whole(value) => (**value).into(),
        Field::Length(value) => (**value).into(),
        Field::Color(color) => color.iter().map(|&level| held(level, 0.0, 1.0)).collect(),
        Field::Direction(value) => json!(value.to_array()),
        Field::Map(map) => writer.texture(map.as_ref()?)?,
    })
}

/// A material with the name of `json`, and all else as glTF assumes.
pub(super) fn plain(index: usize, json: &Value) -> Material {
    let mut material =
        Material::new(name(json).map_or_else(|| format!("material_{index}"), Into::into));
    (material.base_color, material.roughness, material.metallic) = ([1.0; 4], 1.0, 1.0);
    material.double_sided = false;
    material
}

/// The materials of `model`, whole. Their images are decoded only when they are drawn.
pub(super) fn read_all(document: &Document, model: &Model) -> Result<Vec<Material>> {
    let (mut materials, mut reader) = (model.rig.mesh.materials.clone(), Reader::new(document));
    for (index, json) in list(&document.json, "materials").iter().enumerate() {
        reader.layout = model.layouts.get(&index).copied().unwrap_or_default();
        let json = mtoon::upgraded(document, index, json);
        read(&mut materials[index], &json, &mut reader).within("material", index)?;
    }
    Ok(materials)
}

fn read(material: &mut Material, json: &Value, reader: &mut Reader) -> Result<()> {
    let extensions = &json["extensions"];
    let chosen = extension::find(json)?.and_then(|own| own["shading"].as_str());
    let implied = match (extensions.get(mtoon::NAME), extensions.get(UNLIT)) {
        (Some(_), _) => "toon",
        (None, Some(_)) => "unlit",
        (None, None) => "standard",
    };
    let kind = chosen.unwrap_or(implied);
    let shading = fields::shadings().into_iter().find(|known| known.0 == kind);
    material.shading = shading.ok_or_else(|| damaged(format!("\"{kind}\" is no known shading")))?.1;
    material.chosen = extensions[NAME]["chosen"] == true;
    for (key, field) in fields::of_material(material) {
        let place = place(key);
        read_field(field, json.pointer(&place).unwrap_or(&Value::Null), reader)
            .map_err(|error| error.at(place.rsplit('/').next().unwrap_or(key)))?;
    }
    let strength = extensions[STRENGTH]["emissiveStrength"].as_f64().unwrap_or(1.0) as f32;
    material.emissive = material.emissive.map(|level| level * strength.clamp(0.0, 1e6));
    material.double_sided = json["doubleSided"] == true;
    material.alpha = match json["alphaMode"].as_str() {
        Some("MASK") => Alpha::Mask(json["alphaCutoff"].as_f64().unwrap_or(0.5) as f32),
        Some("BLEND") => Alpha::Blend,
        _ => Alpha::Opaque,
    };
    if let Shading::Toon(toon) = &mut material.shading {
        toon.outline_width *= mtoon::outline_unit(&extensions[mtoon::NAME]);
    }
    Ok(())
}

/// Puts `value` at a `place` in `json`, or takes away what is there.
fn set(json: &mut Value, place: &str, value: Option<Value>) {
    let (holder, key) = place.rsplit_once('/').unwrap_or_default();
    match value {
        Some(value) => *place.split('/').skip(1).fold(json, member) = value,
        None => _ = json.pointer_mut(holder).and_then(|holder| remove(holder, key)),
    }
}

/// Changes `json`, which says `old`, to say `new`. All else in it is kept.
fn write(json: &mut Value, old: &Material, new: &Material, writer: &mut Writer) {
    let (mut old, mut new) = (old.clone(), new.clone());
    let kind = fields::shading_name(&new.shading);
    if old.name != new.name {
        json["name"] = new.name.clone().into();
    }
    if old.double_sided != new.double_sided {
        json["doubleSided"] = new.double_sided.into();
    }
    if old.alpha != new.alpha {
        let (mode, cutoff) = match new.alpha {
            Alpha::Mask(cutoff) => ("MASK", Some(cutoff.max(0.0).into())),
            Alpha::Blend => ("BLEND", None),
            _ => ("OPAQUE", None),
        };
        json["alphaMode"] = mode.into();
        set(json, "/alphaCutoff", cutoff);
    }
    if old.emissive != new.emissive {
        let strength = Vec3::from(new.emissive).max_element().max(1.0);
        (old.emissive, new.emissive) = ([-1.0; 3], new.emissive.map(|level| level / strength));
        let value = (strength > 1.0).then(|| json!({ "emissiveStrength": strength }));
        set(json, &format!("/extensions/{STRENGTH}"), value);
    }
    if fields::shading_name(&old.shading) != kind || old.chosen != new.chosen {
        for (key, _) in fields::of_shading(&mut old.shading) {
            set(json, &place(key), None);
        }
        old.shading = Shading::Standard;
        let toon = json["extensions"].get(mtoon::NAME).cloned();
        let toon = toon.unwrap_or_else(|| json!({ "specVersion": "1.0" }));
        set(json, &format!("/extensions/{}", mtoon::NAME), (kind == "toon").then_some(toon));
        // Viewers that don't know MToon fall back on no light at all.
        set(
            json,
            &format!("/extensions/{UNLIT}"),
            matches!(kind, "toon" | "unlit").then(|| json!({})),
        );
        set(json, &place("shading"), Some(kind.into()));
        set(json, &place("chosen"), new.chosen.then_some(true.into()));
    }
    let has_normals = new.maps.normal.as_ref().is_some_and(|map| {
        old.maps.normal.as_ref() == Some(map)
            || map.image.file().is_some()
            || map.image.bitmap().is_ok()
    });
    if old.maps.normal != new.maps.normal {
        // The scale lies inside the reference to the map, which is about to be replaced.
        old.maps.normal_scale = 1.0;
    }
    let before = fields::of_material(&mut old);
    for (key, field) in fields::of_material(&mut new) {
        let is_same = before.iter().any(|old| old.0 == key && old.1 == field);
        if !is_same && (has_normals || key != "normal_scale") {
            set(json, &place(key), field_json(&field, writer));
            if key == "outline_width" {
                let mode =
                    if field == Field::Length(&mut 0.0) { "none" } else { "worldCoordinates" };
                json["extensions"][mtoon::NAME]["outlineWidthMode"] = mode.into();
            }
        }
    }
    if json.pointer(&format!("/extensions/{NAME}")).is_some() {
        json["extensions"][NAME]["version"] = VERSION.into();
    }
    for name in [UNLIT, STRENGTH, mtoon::NAME] {
        if json.pointer(&format!("/extensions/{name}")).is_some() {
            declare(&mut writer.document.json, "extensionsUsed", name);
        }
    }
    if json.get("extensions").and_then(Value::as_object).is_some_and(|all| all.is_empty()) {
        remove(json, "extensions");
    }
}

/// `material` as it can be shown on a mesh that has UVs or has none.
fn shown(material: &Material, has_uvs: bool, warnings: &mut Warnings) -> Material {
    let mut material = material.clone();
    for (_, field) in fields::of_material(&mut material).into_iter().filter(|_| !has_uvs) {
        if let Field::Map(map) = field
            && let Some(texture) = map.take()
        {
            let message =
                format!("the mesh has no UVs, so the map \"{}\" is left out", texture.image.name());
            warnings.push(WarningKind::Dropped, message);
        }
    }
    material
}

/// Gives a new document its `materials`.
pub(super) fn add_all(
    document: &mut Document,
    materials: &[Material],
    has_uvs: bool,
    warnings: &mut Warnings,
) {
    let materials: Vec<Material> = materials.iter().map(|m| shown(m, has_uvs, warnings)).collect();
    let mut writer = Writer::new(document, warnings);
    let entry = |material: &Material| {
        let mut json = json!({ "name": material.name });
        let mut old = plain(0, &json);
        old.name.clone_from(&material.name);
        write(&mut json, &old, material, &mut writer);
        json
    };
    let all: Vec<Value> = materials.iter().map(entry).collect();
    document.json["materials"] = all.into();
}

/// Changes those materials of `document`, which `model` was read from, that differ from `materials`.
pub(super) fn update(
    document: &mut Document,
    model: &Model,
    materials: &[Material],
    warnings: &mut Warnings,
) -> Result<()> {
    let before = read_all(document, model)?;
    let has_uvs = !model.rig.mesh.corner_uvs.is_empty();
    let changed = before.iter().zip(materials).enumerate().filter(|(_, (old, new))| old != new);
    let changed: Vec<_> =
        changed.map(|(i, (old, new))| (i, old, shown(new, has_uvs, warnings))).collect();
    let mut writer = Writer::new(document, warnings);
    for (index, old, new) in &changed {
        let Some(stored) = list(&writer.document.json, "materials").get(*index) else {
            let message = "some primitives have no material, so the changes to theirs are left out";
            writer.warnings.push(WarningKind::Dropped, message);
            continue;
        };
        let mut json = mtoon::upgraded(writer.document, *index, stored).into_owned();
        writer.layout = model.layouts.get(index).copied().unwrap_or_default();
        write(&mut json, old, new, &mut writer);
        if mtoon::is_early(writer.document, *index) {
            // Our extension tells a reader to pass over the early settings, which are stale now.
            set(&mut json, &place("version"), Some(VERSION.into()));
        }
        writer.document.json["materials"][index] = json;
    }
    Ok(())
}
