//! `UsdPreviewSurface` materials.

use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec4};
use mimique_core::{Result, WarningKind, Warnings};
use mimique_formats::description::distinct_names;
use mimique_formats::look::images::{mixed, of_bytes};
use mimique_mesh::{Alpha, Image, Material, Mesh, Texture, Wrap};

use crate::scene::{Model, Part, Prim, Stage, Value};

const BINDINGS: [&str; 2] = ["material:binding:preview", "material:binding"];
/// No input is this many connections from its source, unless they form a ring.
const MOST_HOPS: usize = 32;

/// A stage's materials and images, each read once.
pub struct Materials<'a> {
    stage: &'a Stage,
    names: HashMap<usize, String>,
    images: HashMap<usize, Option<Image>>,
}

/// What an input leads to.
#[derive(Clone, Copy)]
enum Input<'a> {
    Value(&'a Value),
    /// A shader, and the name of its output.
    Output(&'a Prim, &'a str),
}

/// A texture, the channel that is read if it is just one, and the factors on its channels.
struct Map {
    texture: Texture,
    channel: usize,
    scale: Vec4,
}

impl<'a> Materials<'a> {
    pub fn new(stage: &'a Stage) -> Self {
        let names: Vec<_> =
            stage.of_kind("Material").map(|prim| stage.prims[prim].name()).collect();
        let names = stage.of_kind("Material").zip(distinct_names(&names)).collect();
        Self { stage, names, images: HashMap::new() }
    }

    /// Gives `mesh` the materials of `part`, if any part of `model` has one.
    pub fn paint(
        &mut self,
        model: &Model,
        part: &Part,
        mesh: &mut Mesh,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let stage = self.stage;
        let bound = |prim: usize| stage.bound(prim, &BINDINGS, "Material");
        let has_any = |part: &Part| {
            [part.prim].iter().chain(&stage.prims[part.prim].children).any(|&p| bound(p).is_some())
        };
        if !has_any(part) && !model.parts.iter().any(has_any) {
            return Ok(());
        }
        let mut sources = vec![bound(part.prim); mesh.polygons.len()];
        for (subset, faces) in part.subsets(stage, None, sources.len())? {
            if BINDINGS.iter().any(|name| !stage.prims[subset].targets(name).is_empty()) {
                faces.into_iter().for_each(|face| sources[face as usize] = bound(subset));
            }
        }
        let mut used = sources.clone();
        used.sort_unstable();
        used.dedup();
        mesh.polygon_materials =
            sources.iter().map(|s| used.partition_point(|u| u < s) as u32).collect();
        let is_double_sided = stage.numbers(&stage.prims[part.prim], "doubleSided", None)? == [1.0];
        for source in used {
            let mut material = source
                .map_or_else(|| Material::new("default"), |prim| self.material(prim, warnings));
            material.double_sided = is_double_sided;
            mesh.materials.push(material);
        }
        Ok(())
    }

    /// Follows the attribute `name` through materials and node graphs.
    fn input(&self, mut prim: &'a Prim, name: &str) -> Option<Input<'a>> {
        let mut attribute = prim.attributes.get(name)?;
        for _ in 0..MOST_HOPS {
            let Some((path, name)) =
                attribute.targets.first().and_then(|path| path.rsplit_once('.'))
            else {
                break;
            };
            prim = &self.stage.prims[self.stage.find(path)?];
            if let Some(output) = name.strip_prefix("outputs:").filter(|_| prim.kind == "Shader") {
                return Some(Input::Output(prim, output));
            }
            attribute = prim.attributes.get(name)?;
        }
        Some(Input::Value(attribute.at_rest()))
    }

    fn value(&self, shader: &'a Prim, name: &str) -> Option<&'a Value> {
        match self.input(shader, &format!("inputs:{name}"))? {
            Input::Value(value) => Some(value),
            Input::Output(..) => None,
        }
    }

    fn numbers<const N: usize>(&self, shader: &'a Prim, name: &str) -> Option<[f32; N]> {
        let numbers: [f64; N] = self.value(shader, name)?.numbers().try_into().ok()?;
        Some(numbers.map(|number| number as f32)).filter(|all| all.iter().all(|n| n.is_finite()))
    }

    /// The shader of this `id` that feeds the attribute `name`, and its output.
    fn shader(&self, prim: &'a Prim, name: &str, id: &str) -> Option<(&'a Prim, &'a str)> {
        match self.input(prim, name)? {
            Input::Output(shader, output) if shader.text("info:id") == Some(id) => {
                Some((shader, output))
            }
            _ => None,
        }
    }

    fn material(&mut self, index: usize, warnings: &mut Warnings) -> Material {
        let mut material = Material::new(&self.names[&index]);
        let prim = &self.stage.prims[index];
        let Some((surface, _)) = self.shader(prim, "outputs:surface", "UsdPreviewSurface") else {
            let message = format!(
                "the material \"{}\" has no UsdPreviewSurface, so it is plain grey",
                material.name
            );
            warnings.push(WarningKind::Dropped, message);
            return material;
        };
        let inputs = [
            "diffuseColor",
            "emissiveColor",
            "opacity",
            "roughness",
            "metallic",
            "normal",
            "occlusion",
        ];
        let [color, emissive, opacity, roughness, metallic, normal, occlusion] =
            inputs.map(|name| self.map(surface, name, warnings));
        let tint = |map: &Option<Map>, name: &str, default: f32| match map {
            Some(map) => map.scale.truncate().to_array(),
            None => self.numbers(surface, name).unwrap_or([default; 3]),
        };
        let factor = |map: &Option<Map>, name: &str, default: f32| match map {
            Some(map) => map.scale[map.channel],
            None => self.numbers(surface, name).map_or(default, |[number]| number),
        };
        let ([red, green, blue], alpha) =
            (tint(&color, "diffuseColor", 0.18), factor(&opacity, "opacity", 1.0));
        material.base_color = [red, green, blue, alpha];
        material.emissive = tint(&emissive, "emissiveColor", 0.0);
        material.roughness = factor(&roughness, "roughness", 0.5);
        material.metallic = factor(&metallic, "metallic", 0.0);
        material.alpha = match factor(&None, "opacityThreshold", 0.0) {
            threshold if threshold > 0.0 => Alpha::Mask(threshold),
            _ if alpha < 1.0 || opacity.is_some() => Alpha::Blend,
            _ => Alpha::Opaque,
        };
        let maps = &mut material.maps;
        maps.color =
            packed([(color, None), (opacity, Some(3))], |color, alpha| color.with_w(alpha.x));
        maps.metallic_roughness = packed([(roughness, Some(1)), (metallic, Some(2))], |a, b| {
            Vec4::new(1.0, a.x, b.x, 1.0)
        });
        maps.occlusion = packed([(occlusion, Some(0)), (None, None)], |occlusion, _| occlusion);
        (maps.emissive, maps.normal) =
            (emissive.map(|map| map.texture), normal.map(|map| map.texture));
        material
    }

    fn map(&mut self, surface: &'a Prim, name: &str, warnings: &mut Warnings) -> Option<Map> {
        let (shader, output) = self.shader(surface, &format!("inputs:{name}"), "UsdUVTexture")?;
        let &Value::File(file) = self.value(shader, "file")? else { return None };
        let files = &self.stage.files;
        let read = || {
            let image = files[file]
                .clone()
                .and_then(|place| Ok(of_bytes(place.name(), place.bytes()?.into())));
            let name = files[file].as_ref().map_or(String::new(), |place| place.name() + " ");
            let report = |error: mimique_core::Error| {
                let message = format!(
                    "the texture {name}was left out: {}; {}",
                    error.problem(),
                    error.advice()
                );
                warnings.push(WarningKind::Missing, message);
            };
            image.map_err(report).ok()
        };
        let mut texture = Texture::new(self.images.entry(file).or_insert_with(read).clone()?);
        texture.wrap =
            ["wrapS", "wrapT"].map(|name| match self.value(shader, name).and_then(Value::text) {
                Some("clamp" | "black") => Wrap::Clamp,
                Some("mirror") => Wrap::Mirror,
                _ => Wrap::Repeat,
            });
        if let Some((placement, _)) = self.shader(shader, "inputs:st", "UsdTransform2d") {
            let pair = |name: &str, default: Vec2| {
                self.numbers(placement, name).map_or(default, Vec2::from_array)
            };
            let angle =
                self.numbers(placement, "rotation").map_or(0.0, |[degrees]| degrees.to_radians());
            texture.transform = Affine2::from_scale_angle_translation(
                pair("scale", Vec2::ONE),
                angle,
                pair("translation", Vec2::ZERO),
            );
        }
        let scale = self.numbers(shader, "scale").map_or(Vec4::ONE, Vec4::from_array);
        Some(Map {
            texture,
            channel: ["r", "g", "b", "a"].iter().position(|&c| c == output).unwrap_or(0),
            scale,
        })
    }
}

/// One texture of two maps, each of which belongs in a given channel, or else is a colour.
///
/// Unless one image has them there already, `mix` gets the colour, or the channel as its `x`.
fn packed(
    parts: [(Option<Map>, Option<usize>); 2],
    mix: fn(Vec4, Vec4) -> Vec4,
) -> Option<Texture> {
    const PICKS: [fn(Vec4, Vec4) -> Vec4; 4] = [
        |t, _| Vec4::splat(t.x),
        |t, _| Vec4::splat(t.y),
        |t, _| Vec4::splat(t.z),
        |t, _| Vec4::splat(t.w),
    ];
    let mut texture = parts.iter().find_map(|part| part.0.as_ref())?.texture.clone();
    let is_in_place = |(map, channel): &(Option<Map>, Option<usize>)| match map {
        Some(map) => {
            map.texture.image.id() == texture.image.id() && channel.is_none_or(|c| c == map.channel)
        }
        // A colour map's opacity is harmless in an opaque material.
        None => !matches!(channel, Some(1 | 2)) && parts[0].0.is_some(),
    };
    if !parts.iter().all(is_in_place) {
        let image = |(map, channel): (Option<Map>, Option<usize>)| {
            let Map { texture, channel: own, .. } = map?;
            Some(if channel.is_some() {
                mixed([Some(texture.image), None], PICKS[own])
            } else {
                texture.image
            })
        };
        texture.image = mixed(parts.map(image), mix);
    }
    Some(texture)
}
