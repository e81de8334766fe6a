//! Materials as Phong surfaces, which every reader of FBX knows, with their maps embedded.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use mimique_core::{WarningKind, Warnings};
use mimique_formats::look::images::{encoded, is_jpeg};
use mimique_formats::text::read_bytes;
use mimique_mesh::{Alpha, Image, Material, Mesh, Shading, Texture, Wrap};

use super::file::{File, id_of, label};
use super::tree::Property::{Bool, Color, Double, Enum, Number, Text, Vector};
use super::tree::{Node, Value, node};
use crate::material::{CUTOFF, locate};

fn phong(material: &Material) -> Node {
    let [red, green, blue, opacity] = material.base_color;
    let opacity = if material.alpha == Alpha::Opaque { 1.0 } else { f64::from(opacity) };
    // Blender and `ufbx` both turn this back into the same roughness.
    let shininess = (10.0 * (1.0 - f64::from(material.roughness))).powi(2);
    let head = [node!("Version", 102), node!("ShadingModel", "phong"), node!("MultiLayer", 0)];
    let mut phong = node!("Material").with(head).with_properties([
        ("DiffuseColor", Color([red, green, blue])),
        ("DiffuseFactor", Number(1.0)),
        ("EmissiveColor", Color(material.emissive)),
        ("EmissiveFactor", Number(1.0)),
        ("SpecularColor", Color([0.2; 3])),
        ("SpecularFactor", Number(0.25)),
        ("Shininess", Number(shininess)),
        ("ShininessExponent", Number(shininess)),
        ("ReflectionFactor", Number(material.metallic.into())),
        ("TransparentColor", Color([1.0; 3])),
        ("TransparencyFactor", Number(1.0 - opacity)),
        ("Opacity", Number(opacity)),
    ]);
    if let Alpha::Mask(cutoff) = material.alpha {
        phong.set(CUTOFF, Double(cutoff.into()));
    }
    phong
}

/// Embeds `image`, and gives its identifier and its file's name, which readers unpack it under.
fn add_image(file: &mut File, image: &Image, number: usize) -> Result<(i64, String), String> {
    let bytes = encoded(image)?.into_owned();
    let stem = image.name().split('.').next().unwrap_or_default().chars().take(60);
    let stem: String = stem.map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    let name = format!("{stem}_{number}.{}", if is_jpeg(image) { "jpg" } else { "png" });
    let video =
        node!("Video").with([node!("Type", "Clip")]).with_properties([("Path", Text(&name))]);
    let video = video.with([
        node!("UseMipMap", 0),
        node!("Filename", &*name),
        node!("RelativeFilename", &*name),
        node!("Content", Value::Binary(bytes)),
    ]);
    Ok((file.add(video, [&name, "Video", "Clip"]), name))
}

fn add_texture(file: &mut File, texture: &Texture, (video, name): &(i64, String)) -> i64 {
    let (scale, angle, shift) = texture.transform.to_scale_angle_translation();
    let [across, up] = texture.wrap.map(|wrap| Enum((wrap == Wrap::Clamp).into()));
    let head = [
        node!("Type", "TextureVideoClip"),
        node!("Version", 202),
        node!("TextureName", label(name, "Texture")),
    ];
    let own = node!("Texture").with(head).with_properties([
        ("UseMaterial", Bool(true)),
        ("WrapModeU", across),
        ("WrapModeV", up),
        ("Translation", Vector(shift.as_dvec2().extend(0.0))),
        ("Rotation", Vector(glam::DVec3::Z * f64::from(angle).to_degrees())),
        ("Scaling", Vector(scale.as_dvec2().extend(1.0))),
    ]);
    let names = [node!("FileName", &**name), node!("RelativeFilename", &**name)];
    let id = file
        .add(own.with([node!("Media", label(name, "Video"))]).with(names), [name, "Texture", ""]);
    file.connect(*video, id);
    id
}

/// Adds the materials that `mesh` uses, and gives the identifier of each by its number.
pub(super) fn add_all(file: &mut File, mesh: &Mesh, warnings: &mut Warnings) -> BTreeMap<u32, i64> {
    let mut ids: BTreeMap<u32, i64> = mesh.polygon_materials.iter().map(|&own| (own, 0)).collect();
    let (mut images, mut simplified) = (HashMap::new(), Vec::new());
    for (&number, id) in &mut ids {
        let material = &mesh.materials[number as usize];
        *id = file.add(phong(material), [&material.name, "Material", ""]);
        let maps = &material.maps;
        let slots = [
            ("DiffuseColor", maps.color.as_ref()),
            ("TransparentColor", maps.color.as_ref().filter(|_| material.alpha != Alpha::Opaque)),
            ("NormalMap", maps.normal.as_ref()),
            ("EmissiveColor", maps.emissive.as_ref()),
        ];
        for (property, texture) in slots {
            let Some(texture) = texture.filter(|_| !mesh.corner_uvs.is_empty()) else { continue };
            let (image, count) = (&texture.image, images.len());
            match images.entry(image.id()).or_insert_with(|| add_image(file, image, count)) {
                Ok(video) => {
                    let texture = add_texture(file, texture, video);
                    file.connect_to(texture, *id, property);
                }
                Err(reason) => warnings.push(
                    WarningKind::Missing,
                    format!(
                        "the map \"{}\" can't be read ({reason}), so it is left out",
                        image.name()
                    ),
                ),
            }
        }
        let others = [&maps.metallic_roughness, &maps.occlusion, &maps.displacement];
        let is_tinted = maps.color.is_some() && material.base_color[..3] != [1.0; 3];
        if material.shading != Shading::Standard
            || is_tinted
            || others.iter().any(|map| map.is_some())
        {
            simplified.push(format!("\"{}\"", material.name));
        }
    }
    if !simplified.is_empty() {
        let message = format!(
            "FBX's materials hold only colour, opacity, normals, glow and one roughness, so {} look \
             plainer there",
            simplified.join(", ")
        );
        warnings.push(WarningKind::Dropped, message);
    }
    ids
}

/// Embeds the maps that the file at `source` refers to, for a copy of it in another folder.
pub(super) fn embed(file: &mut File, scene: &ufbx::Scene, source: &Path, warnings: &mut Warnings) {
    for video in (&scene.videos).into_iter().filter(|video| video.content.is_empty()) {
        let place = locate(source, [&video.relative_filename, &video.absolute_filename]);
        // Only what is named as a picture, so a stray path can't carry off some other file.
        let is_picture = |place: &std::path::PathBuf| {
            let kinds = ["png", "jpg", "jpeg", "tga", "tif", "tiff", "bmp", "dds", "exr", "webp"];
            place.extension().is_some_and(|own| kinds.iter().any(|k| own.eq_ignore_ascii_case(k)))
        };
        let bytes = place.ok().filter(is_picture).and_then(|place| read_bytes(&place).ok());
        match bytes.zip(file.object(id_of(&video.element))) {
            Some((bytes, object)) => object.put(node!("Content", Value::Binary(bytes))),
            None => {
                let name = &video.relative_filename;
                let message =
                    format!("the map \"{name}\" can't be read, so the output only refers to it");
                warnings.push_for(source, WarningKind::Missing, message);
            }
        }
    }
}
