//! VRM's toon material. The Unity properties of VRM 0.x are restated in the terms of 1.0.

use std::borrow::Cow;

use mimique_mesh::linear_from_srgb;
use serde_json::{Value, json};

use super::json::{list, member, remove, whole};
use super::{Document, extension};

pub(super) const NAME: &str = "VRMC_materials_mtoon";

/// The height in metres of a picture of a head, for outlines that are stated as a share of it.
const PICTURE_HEIGHT: f32 = 0.35;

/// The metres that an outline width of 1 stands for.
pub(super) fn outline_unit(json: &Value) -> f32 {
    match json["outlineWidthMode"].as_str() {
        Some("worldCoordinates") => 1.0,
        Some("screenCoordinates") => PICTURE_HEIGHT,
        _ => 0.0,
    }
}

/// The properties that VRM 0.x gives material `index`, if its shader is one of VRM's own.
fn early(document: &Document, index: usize) -> Option<&Value> {
    let properties = list(&document.json["extensions"]["VRM"], "materialProperties").get(index)?;
    properties["shader"].as_str()?.starts_with("VRM/").then_some(properties)
}

pub(super) fn is_early(document: &Document, index: usize) -> bool {
    early(document, index).is_some()
}

/// Material `index`, with what VRM 0.x says of it where VRM 1.0 would.
pub(super) fn upgraded<'a>(document: &Document, index: usize, json: &'a Value) -> Cow<'a, Value> {
    let is_rewritten = json["extensions"].get(extension::NAME).is_some();
    let Some(early) = early(document, index).filter(|_| !is_rewritten) else {
        return Cow::Borrowed(json);
    };
    let mut json = json.clone();
    let number = |key: &str, default| early["floatProperties"][key].as_f64().unwrap_or(default);
    let vector = |key: &str| -> Option<[f64; 4]> {
        let all: Option<Vec<f64>> =
            list(&early["vectorProperties"], key).iter().map(Value::as_f64).collect();
        all?.try_into().ok()
    };
    // Unity's colours are sRGB, all but the emissive one.
    let color = |key| vector(key).map(|c| [0, 1, 2].map(|i| linear_from_srgb(c[i] as f32)));
    let plain = |key: &str| whole(&early["textureProperties"][key]).map(|i| json!({ "index": i }));
    // Every map lies as the main one does, whose V runs up.
    let texture = |key| {
        let mut info = plain(key)?;
        if let Some([x, y, u, v]) = vector("_MainTex").filter(|st| *st != [0.0, 0.0, 1.0, 1.0]) {
            let transform = json!({ "offset": [x, 1.0 - y - v], "scale": [u, v] });
            info["extensions"] = json!({ "KHR_texture_transform": transform });
        }
        Some(info)
    };
    let factors = member(&mut json, "pbrMetallicRoughness");
    if let Some(([r, g, b], [.., a])) = color("_Color").zip(vector("_Color")) {
        *member(factors, "baseColorFactor") = json!([r, g, b, a]);
    }
    if let Some(info) = texture("_MainTex") {
        *member(factors, "baseColorTexture") = info;
    }
    let shader = early["shader"].as_str().unwrap_or_default();
    let blend = match shader {
        "VRM/MToon" => number("_BlendMode", -1.0),
        "VRM/UnlitCutout" => 1.0,
        _ if shader.contains("Transparent") => 2.0,
        _ => 0.0,
    };
    if blend >= 0.0 {
        json["alphaMode"] = ["OPAQUE", "MASK", "BLEND"][(blend as usize).min(2)].into();
        remove(&mut json, "alphaCutoff");
        if blend == 1.0 {
            json["alphaCutoff"] = number("_Cutoff", 0.5).into();
        }
    }
    *member(member(&mut json, "extensions"), "KHR_materials_unlit") = json!({});
    if shader != "VRM/MToon" {
        return Cow::Owned(json);
    }
    if let Some(cull) = early["floatProperties"]["_CullMode"].as_f64() {
        json["doubleSided"] = (cull != 2.0).into();
    }
    if let Some([r, g, b, _]) = vector("_EmissionColor") {
        json["emissiveFactor"] = json!([r, g, b].map(|level| level.clamp(0.0, 1.0)));
    }
    if let Some(info) = texture("_EmissionMap") {
        json["emissiveTexture"] = info;
    }
    if let Some(mut info) = texture("_BumpMap") {
        info["scale"] = number("_BumpScale", 1.0).into();
        json["normalTexture"] = info;
    }
    // The shade used to end between two values of n·l, and now has a middle and a sharpness.
    let from = number("_ShadeShift", 0.0);
    let to = 1.0 + (from - 1.0) * number("_ShadeToony", 0.9);
    let mode = ["none", "worldCoordinates", "screenCoordinates"];
    let mode = mode[(number("_OutlineWidthMode", 0.0) as usize).min(2)];
    // Widths were centimetres, or hundredths of half the picture's height.
    let unit = if mode == "screenCoordinates" { 0.005 } else { 0.01 };
    let queue = early["renderQueue"].as_i64().filter(|_| blend >= 2.0);
    let mut toon = json!({
        "specVersion": "1.0",
        "shadeColorFactor": color("_ShadeColor"),
        "shadeMultiplyTexture": texture("_ShadeTexture"),
        "shadingShiftFactor": -(from + to) / 2.0,
        "shadingToonyFactor": 1.0 - (to - from) / 2.0,
        "parametricRimColorFactor": color("_RimColor"),
        "parametricRimFresnelPowerFactor": number("_RimFresnelPower", 1.0),
        "parametricRimLiftFactor": number("_RimLift", 0.0),
        "matcapTexture": plain("_SphereAdd"),
        "outlineWidthMode": mode,
        "outlineWidthFactor": number("_OutlineWidth", 0.0) * unit,
        "outlineWidthMultiplyTexture": texture("_OutlineWidthTexture"),
        "outlineColorFactor": color("_OutlineColor"),
        "renderQueueOffsetNumber": queue.map(|queue| queue.saturating_sub(3000)),
    });
    if let Some(members) = toon.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    json["extensions"][NAME] = toon;
    Cow::Owned(json)
}
