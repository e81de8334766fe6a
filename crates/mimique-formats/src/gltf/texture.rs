//! Textures: their images, samplers and transforms, read from a document and added to one.

use std::collections::HashMap;

use glam::{Affine2, DVec2, Vec2};
use mimique_core::{Result, WarningKind, Warnings};
use mimique_mesh::{Image, Texture, Wrap};
use serde_json::{Value, json};

use super::Document;
use super::extension::declare;
use super::json::{list, name, numbers, push, whole};
use crate::look::{fields, images};

const TRANSFORM: &str = "KHR_texture_transform";
const WRAPS: [(Wrap, usize); 3] =
    [(Wrap::Repeat, 10497), (Wrap::Clamp, 33071), (Wrap::Mirror, 33648)];

/// Between glTF's V, which runs down the image, and ours.
const FLIP: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);

/// Which of a primitive's UVs became the mesh's, and how.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    /// The `n` of `TEXCOORD_n`.
    pub set: usize,
    /// Quantised UVs get their range back from a texture's transform.
    pub unpack: Affine2,
}

/// The texture of a material whose UVs the mesh takes, as it has only one set.
pub(super) fn leading(material: &Value) -> &Value {
    let factors = &material["pbrMetallicRoughness"];
    [
        &factors["baseColorTexture"],
        &material["normalTexture"],
        &factors["metallicRoughnessTexture"],
        &material["emissiveTexture"],
        &material["occlusionTexture"],
    ]
    .into_iter()
    .find(|info| info.is_object())
    .unwrap_or(&Value::Null)
}

/// The set of UVs that a reference to a texture uses.
pub(super) fn uv_set(info: &Value) -> usize {
    whole(&info["extensions"][TRANSFORM]["texCoord"]).or(whole(&info["texCoord"])).unwrap_or(0)
}

/// The transform of a reference to a texture, with V running down.
pub(super) fn uv_transform(info: &Value) -> Result<Affine2> {
    let json = &info["extensions"][TRANSFORM];
    let pair = |key, default| numbers(json, key, default).map(|pair| DVec2::from(pair).as_vec2());
    let angle = -json["rotation"].as_f64().unwrap_or(0.0) as f32;
    let (scale, offset) = (pair("scale", [1.0; 2])?, pair("offset", [0.0; 2])?);
    Ok(Affine2::from_scale_angle_translation(scale, angle, offset))
}

/// Reads a document's textures, each image once.
pub(super) struct Reader<'a> {
    document: &'a Document,
    images: HashMap<usize, Image>,
    pub layout: Layout,
}

impl<'a> Reader<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, images: HashMap::new(), layout: Layout::default() }
    }

    /// The texture that `info` refers to, if any. A flaw in its image is told when it is drawn.
    pub fn texture(&mut self, info: &Value) -> Result<Option<Texture>> {
        let Some(index) = whole(&info["index"]) else { return Ok(None) };
        let entry = |array, index: Option<usize>| {
            index
                .and_then(|index| list(&self.document.json, array).get(index))
                .unwrap_or(&Value::Null)
        };
        let json = entry("textures", Some(index));
        let sampler = entry("samplers", whole(&json["sampler"]));
        let source =
            whole(&json["source"]).or(whole(&json["extensions"]["EXT_texture_webp"]["source"]));
        let mut image = match source {
            Some(source) => {
                self.images.entry(source).or_insert_with(|| image(self.document, source)).clone()
            }
            None => {
                images::missing(format!("texture {index}"), "it has no PNG, JPEG or WebP image")
            }
        };
        if uv_set(info) != self.layout.set {
            image =
                images::missing(image.name(), "it lies on another set of UVs than the colour does");
        }
        let mut texture = Texture::new(image);
        let own = uv_transform(info)?;
        if own != self.layout.unpack {
            texture.transform = FLIP * own * self.layout.unpack.inverse() * FLIP;
        }
        let wrap = |key| WRAPS.iter().find(|wrap| whole(&sampler[key]) == Some(wrap.1));
        texture.wrap = ["wrapS", "wrapT"].map(|key| wrap(key).map_or(Wrap::Repeat, |wrap| wrap.0));
        Ok(Some(texture))
    }
}

fn image(document: &Document, index: usize) -> Image {
    let json = list(&document.json, "images").get(index).unwrap_or(&Value::Null);
    let uri = json["uri"].as_str();
    let name = uri.filter(|uri| !uri.starts_with("data:")).or(name(json));
    let name = name.map_or_else(|| format!("image {index}"), Into::into);
    let bytes = match (uri, whole(&json["bufferView"])) {
        (Some(uri), _) => document.fetch(uri).map(Into::into),
        (None, Some(view)) => document.view(view).map(Into::into),
        (None, None) => return images::missing(name, "the file has no data for it"),
    };
    match bytes {
        Ok(bytes) => images::of_bytes(name, bytes),
        Err(error) => images::missing(name, error.to_string()),
    }
}

/// Adds textures to a document, each image once.
pub(super) struct Writer<'a> {
    pub document: &'a mut Document,
    pub warnings: &'a mut Warnings,
    /// The index that each image got, by its id, unless it is missing.
    images: HashMap<usize, Option<usize>>,
    pub layout: Layout,
}

impl<'a> Writer<'a> {
    pub fn new(document: &'a mut Document, warnings: &'a mut Warnings) -> Self {
        Self { document, warnings, images: HashMap::new(), layout: Layout::default() }
    }

    fn image(&mut self, image: &Image) -> Option<usize> {
        *self.images.entry(image.id()).or_insert_with(|| {
            let bytes = images::encoded(image).inspect_err(|reason| {
                let message = format!("the map \"{}\" is left out: {reason}", image.name());
                self.warnings.push(WarningKind::Missing, message);
            });
            let view = self.document.append_view(&bytes.ok()?, None);
            let kind = if images::is_jpeg(image) { "image/jpeg" } else { "image/png" };
            let json = json!({ "name": image.name(), "bufferView": view, "mimeType": kind });
            Some(push(&mut self.document.json, "images", json))
        })
    }

    /// A reference to `texture`, or `None` with a warning if its image is missing.
    pub fn texture(&mut self, texture: &Texture) -> Option<Value> {
        let mut entry = json!({ "source": self.image(&texture.image)? });
        let document = &mut self.document.json;
        let mut index_of = |array, item: Value| {
            let known = list(document, array).iter().position(|known| *known == item);
            known.unwrap_or_else(|| push(document, array, item))
        };
        if texture.wrap != [Wrap::Repeat; 2] {
            let [s, t] = texture.wrap.map(|own| WRAPS.iter().find(|w| w.0 == own).map(|w| w.1));
            entry["sampler"] = index_of("samplers", json!({ "wrapS": s, "wrapT": t })).into();
        }
        let mut info = json!({ "index": index_of("textures", entry) });
        if self.layout.set != 0 {
            info["texCoord"] = self.layout.set.into();
        }
        let transform = FLIP * texture.transform * FLIP * self.layout.unpack;
        if transform != Affine2::IDENTITY {
            let (scale, angle) = fields::scale_and_angle(transform);
            let json =
                json!({ "offset": transform.translation, "rotation": 0.0 - angle, "scale": scale });
            info["extensions"] = json!({ TRANSFORM: json });
            declare(document, "extensionsUsed", TRANSFORM);
        }
        Some(info)
    }
}
