//! Materials as other programs write them.

use glam::{Vec2, Vec4};
use mimique_core::Warnings;
use mimique_formats::look;
use mimique_mesh::{Alpha, Shading, Wrap, linear_from_srgb};
use serde_json::{Value, json};

use super::sketch::Sketch;
use super::{Opened, assert_warns};
use crate::look::{CORNERS, corners_png};

/// A triangle with `material`, on two sets of UVs, and a texture of four colours.
fn painted(material: Value) -> Sketch {
    use base64::Engine;
    let base64 = |bytes: &[u8]| base64::engine::general_purpose::STANDARD.encode(bytes);
    let mut sketch = Sketch::face(&[]);
    for (name, uvs) in [("TEXCOORD_0", [[0.25f32, 0.25]; 3]), ("TEXCOORD_1", [[0.75, 0.25]; 3])] {
        let accessor = sketch.accessor(&uvs, 5126, "VEC2");
        sketch.primitive()["attributes"][name] = accessor.into();
    }
    sketch.primitive()["material"] = 0.into();
    sketch.json["materials"] = json!([material]);
    sketch.json["images"] =
        json!([{ "uri": format!("data:image/png;base64,{}", base64(&corners_png())) }]);
    sketch.json["samplers"] = json!([{ "wrapS": 33648, "wrapT": 33071 }]);
    sketch.json["textures"] = json!([{ "source": 0, "sampler": 0 }]);
    sketch
}

/// Which of the texture's corners, in rows from the top, the triangle shows.
fn shown(opened: &Opened) -> Option<usize> {
    let mesh = &opened.rig.mesh;
    let color = mesh.materials[0].maps.color.as_ref()?.sample(mesh.uvs[0])?;
    CORNERS
        .iter()
        .position(|corner| color.abs_diff_eq(Vec4::from(corner.map(f32::from)) / 255.0, 1e-3))
}

#[test]
fn textures_lie_as_their_sets_and_transforms_say() {
    let turned = json!({ "rotation": std::f64::consts::FRAC_PI_2, "offset": [0, 1] });
    for (set, transform, corner) in [
        (0, json!({}), 0),
        (1, json!({}), 1),
        (0, json!({ "offset": [0, 0.5] }), 2),
        (0, json!({ "scale": [3, 3] }), 3),
        (0, json!({ "texCoord": 1 }), 1),
        // The specification turns UVs anticlockwise, with V running down: (u, v) to (v, 1 − u).
        (1, turned, 0),
        (0, json!({ "offset": [1, 7] }), 3),
    ] {
        let info = json!({ "index": 0, "texCoord": set, "extensions": { "KHR_texture_transform": transform } });
        let opened =
            painted(json!({ "pbrMetallicRoughness": { "baseColorTexture": info } })).open();
        assert_eq!(shown(&opened), Some(corner), "{info}");
        assert_eq!(
            shown(&Opened::written("new.glb", &opened.rig, None, None)),
            Some(corner),
            "{info}"
        );
    }
}

#[test]
fn factors_modes_and_unlit_are_read() {
    let opened = painted(json!({
        "pbrMetallicRoughness": { "baseColorFactor": [0.1, 0.2, 0.3, 0.4], "roughnessFactor": 0.25 },
        "normalTexture": { "index": 0, "scale": 2 },
        "emissiveFactor": [0.5, 0, 1],
        "alphaMode": "MASK",
        "extensions": { "KHR_materials_unlit": {}, "KHR_materials_emissive_strength": { "emissiveStrength": 4 } },
    }))
    .open();
    let material = &opened.rig.mesh.materials[0];
    assert_eq!(
        (material.base_color, material.roughness, material.metallic),
        ([0.1, 0.2, 0.3, 0.4], 0.25, 1.0)
    );
    assert_eq!(
        (material.emissive, material.alpha, material.double_sided),
        ([2.0, 0.0, 4.0], Alpha::Mask(0.5), false)
    );
    assert_eq!((&material.shading, material.maps.normal_scale), (&Shading::Unlit, 2.0));
    assert_eq!(material.maps.normal.as_ref().unwrap().wrap, [Wrap::Mirror, Wrap::Clamp]);
    assert_eq!(
        Opened::written("new.glb", &opened.rig, None, None).rig.mesh.materials[0],
        *material
    );
}

#[test]
fn both_versions_of_mtoon_give_the_same_material() {
    let half = linear_from_srgb(0.5);
    let late = painted(json!({
        "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 }, "baseColorFactor": [half, 1, 0, 1] },
        "alphaMode": "BLEND",
        "extensions": { "VRMC_materials_mtoon": {
            "specVersion": "1.0", "shadeColorFactor": [half, 0, 0], "shadeMultiplyTexture": { "index": 0 },
            "shadingShiftFactor": -0.25, "shadingToonyFactor": 0.75, "parametricRimFresnelPowerFactor": 1,
            "outlineWidthMode": "worldCoordinates", "outlineWidthFactor": 0.005, "renderQueueOffsetNumber": 2,
        } },
    }))
    .open();
    let mut early = painted(json!({}));
    early.json["extensions"] = json!({ "VRM": { "materialProperties": [{
        "shader": "VRM/MToon", "renderQueue": 3002,
        "floatProperties": { "_BlendMode": 2, "_ShadeShift": 0, "_ShadeToony": 0.5, "_OutlineWidthMode": 1, "_OutlineWidth": 0.5 },
        "vectorProperties": { "_Color": [0.5, 1, 0, 1], "_ShadeColor": [0.5, 0, 0, 1] },
        "textureProperties": { "_MainTex": 0, "_ShadeTexture": 0 },
    }] } });
    let material = &late.rig.mesh.materials[0];
    assert!(
        matches!(&material.shading, Shading::Toon(toon) if toon.outline_width == 0.005 && toon.order == 2)
    );
    assert_eq!(early.open().rig.mesh.materials[0], *material);
    assert_eq!(Opened::written("new.glb", &late.rig, None, None).rig.mesh.materials[0], *material);
}

#[test]
fn a_missing_or_broken_image_is_told_only_when_drawn() {
    for uri in ["gone.png", "data:image/png;base64,iVBORw0KGgoAAAAA", "data:image/png;base64,AAAA"]
    {
        let mut sketch =
            painted(json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }));
        sketch.json["images"][0]["uri"] = uri.into();
        let (mut opened, mut warnings) = (sketch.open(), Warnings::new());
        opened.assert_quiet();
        look::dress(&mut opened.rig, Some(&opened.path), &mut warnings);
        assert_warns(&warnings, "can't be read");
        assert_eq!(opened.rig.mesh.materials[0].maps.color, None);
    }
}

#[test]
fn a_changed_material_keeps_what_is_not_understood() {
    let source = painted(json!({ "extras": { "mine": 1 }, "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } })).open();
    let mut rig = source.rig.clone();
    let material = &mut rig.mesh.materials[0];
    (material.shading, material.roughness) = (Shading::Skin(Box::default()), 0.4);
    material.maps.displacement = material.maps.color.clone();
    let written = Opened::written("changed.gltf", &rig, Some(&source), None);
    assert_eq!(written.rig.mesh.materials, rig.mesh.materials);
    assert_eq!(written.rig.mesh.uvs[0], Vec2::new(0.25, 0.75));
    assert!(std::fs::read_to_string(&written.path).unwrap().contains("\"mine\""));
}
