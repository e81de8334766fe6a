//! Materials as `UsdPreviewSurface` networks.

use std::collections::HashMap;
use std::path::Path;

use glam::Affine2;
use mimique_core::{WarningKind, Warnings};
use mimique_formats::look::images::{encoded, is_jpeg};
use mimique_mesh::{Alpha, Image, Material, Mesh, Shading, Texture, Wrap};

use super::package::Textures;
use super::{Text, Tuple};
use crate::names::Identifiers;

/// The name of the prim that holds the materials.
pub const SCOPE: &str = "Materials";

/// The materials of a mesh, ready to write.
#[derive(Default)]
pub struct Looks {
    /// The path of the prim that holds them.
    scope: String,
    /// The identifier of each.
    pub names: Vec<String>,
    pub textures: Textures,
    /// Their prims.
    pub text: String,
    /// The path of each image that could be had.
    paths: HashMap<usize, Option<String>>,
}

impl Looks {
    /// Those of `mesh`, below the prim at `root`.
    pub fn of(mesh: &Mesh, root: &str, warnings: &mut Warnings) -> Self {
        let mut looks = Self { scope: format!("{root}/{SCOPE}"), ..Self::default() };
        if mesh.polygon_materials.is_empty() {
            return looks;
        }
        let (mut text, mut identifiers) =
            (Text { depth: 1, ..Text::default() }, Identifiers::default());
        text.open("Scope", SCOPE, &[]);
        for material in &mesh.materials {
            let name = identifiers.claim(&material.name);
            looks.add(&mut text, (material, &name), !mesh.corner_uvs.is_empty(), warnings);
            looks.names.push(name);
        }
        text.close();
        if mesh
            .materials
            .iter()
            .any(|m| m.shading != Shading::Standard || m.maps.displacement.is_some())
        {
            let message = "preview materials hold colours and maps, but no skin, eye or toon shading and no displacement; a .glb keeps those";
            warnings.push(WarningKind::Dropped, message);
        }
        Self { text: text.text, ..looks }
    }

    /// The statement that binds material `index`.
    pub fn binding(&self, index: usize) -> String {
        format!("rel material:binding = <{}/{}>", self.scope, self.names[index])
    }

    /// Where `image` goes. Its content is in its name, so it never replaces another file's texture.
    fn path(&mut self, image: &Image, warnings: &mut Warnings) -> Option<String> {
        let store = || match encoded(image) {
            Ok(bytes) => {
                let stem =
                    Path::new(image.name()).file_stem().unwrap_or_default().to_string_lossy();
                let mark = format!("_{:08x}", crc32fast::hash(&bytes));
                let stem = Identifiers::default().claim(stem.trim_end_matches(&mark));
                let path =
                    format!("textures/{stem}{mark}.{}", if is_jpeg(image) { "jpg" } else { "png" });
                self.textures.insert(path.clone(), bytes.into_owned());
                Some(path)
            }
            Err(reason) => {
                warnings.push(
                    WarningKind::Missing,
                    format!("the texture {} was left out: {reason}", image.name()),
                );
                None
            }
        };
        self.paths.entry(image.id()).or_insert_with(store).clone()
    }

    fn add(
        &mut self,
        text: &mut Text,
        (material, name): (&Material, &str),
        has_uvs: bool,
        warnings: &mut Warnings,
    ) {
        let path = format!("{}/{name}", self.scope);
        text.open("Material", name, &[]);
        text.spelling(&material.name, name);
        text.line(format_args!("token outputs:surface.connect = <{path}/Surface.outputs:surface>"));
        let ([red, green, blue, alpha], [r, g, b], maps) =
            (material.base_color, material.emissive, &material.maps);
        let mut found = Vec::new();
        for (slot, texture, scale) in [
            ("Color", &maps.color, material.base_color),
            ("Emissive", &maps.emissive, [r, g, b, 1.0]),
            ("Finish", &maps.metallic_roughness, [1.0, material.roughness, material.metallic, 1.0]),
            ("Normal", &maps.normal, [2.0, 2.0, 2.0, 1.0]),
            ("Occlusion", &maps.occlusion, [1.0; 4]),
        ] {
            let Some(texture) = texture.as_ref().filter(|_| has_uvs) else { continue };
            if let Some(file) = self.path(&texture.image, warnings) {
                sampler(text, (&path, slot), (texture, &file), scale);
                found.push(slot);
            }
        }
        if !found.is_empty() {
            shader(text, "UVs", "UsdPrimvarReader_float2");
            text.line("string inputs:varname = \"st\"");
            text.line("float2 outputs:result");
            text.close();
        }
        shader(text, "Surface", "UsdPreviewSurface");
        let mut input =
            |input: &str, (slot, output): (&str, &str), value: Option<String>| match value {
                _ if found.contains(&slot) => {
                    text.line(format_args!("{input}.connect = <{path}/{slot}.outputs:{output}>"))
                }
                Some(value) => text.line(format_args!("{input} = {value}")),
                None => {}
            };
        input(
            "color3f inputs:diffuseColor",
            ("Color", "rgb"),
            Some(Tuple([red, green, blue]).to_string()),
        );
        input(
            "color3f inputs:emissiveColor",
            ("Emissive", "rgb"),
            Some(Tuple([r, g, b]).to_string()),
        );
        input("float inputs:roughness", ("Finish", "g"), Some(material.roughness.to_string()));
        input("float inputs:metallic", ("Finish", "b"), Some(material.metallic.to_string()));
        input("normal3f inputs:normal", ("Normal", "rgb"), None);
        input("float inputs:occlusion", ("Occlusion", "r"), None);
        if material.alpha != Alpha::Opaque {
            input("float inputs:opacity", ("Color", "a"), Some(alpha.to_string()));
        }
        if let Alpha::Mask(threshold) = material.alpha {
            text.line(format_args!("float inputs:opacityThreshold = {threshold}"));
        }
        text.line("token outputs:surface");
        text.close();
        text.close();
    }
}

fn shader(text: &mut Text, name: &str, id: &str) {
    text.open("Shader", name, &[]);
    text.line(format_args!("uniform token info:id = \"{id}\""));
}

/// The shader `slot` of the material at `path`, which reads `file`, and any that places it.
fn sampler(
    text: &mut Text,
    (path, slot): (&str, &str),
    (texture, file): (&Texture, &str),
    scale: [f32; 4],
) {
    let mut source = "UVs".to_owned();
    let connect = |text: &mut Text, input: &str, source: &str| {
        text.line(format_args!("float2 inputs:{input}.connect = <{path}/{source}.outputs:result>"));
    };
    if texture.transform != Affine2::IDENTITY {
        let (size, angle, shift) = texture.transform.to_scale_angle_translation();
        let placement = format!("{slot}Placement");
        shader(text, &placement, "UsdTransform2d");
        connect(text, "in", &source);
        text.line(format_args!("float2 inputs:scale = {}", Tuple(size.to_array())));
        text.line(format_args!("float inputs:rotation = {}", angle.to_degrees()));
        text.line(format_args!("float2 inputs:translation = {}", Tuple(shift.to_array())));
        text.line("float2 outputs:result");
        text.close();
        source = placement;
    }
    shader(text, slot, "UsdUVTexture");
    text.line(format_args!("asset inputs:file = @./{file}@"));
    connect(text, "st", &source);
    let encoding = if matches!(slot, "Color" | "Emissive") { "sRGB" } else { "raw" };
    text.line(format_args!("token inputs:sourceColorSpace = \"{encoding}\""));
    text.line(format_args!("float4 inputs:scale = {}", Tuple(scale)));
    if slot == "Normal" {
        text.line("float4 inputs:bias = (-1, -1, -1, 0)");
    }
    for (input, wrap) in ["wrapS", "wrapT"].into_iter().zip(texture.wrap) {
        let wrap = match wrap {
            Wrap::Clamp => "clamp",
            Wrap::Mirror => "mirror",
            _ => "repeat",
        };
        text.line(format_args!("token inputs:{input} = \"{wrap}\""));
    }
    text.line("float3 outputs:rgb");
    ["r", "g", "b", "a"]
        .iter()
        .for_each(|channel| text.line(format_args!("float outputs:{channel}")));
    text.close();
}
