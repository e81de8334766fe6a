//! Materials and their maps, as `ufbx` states every shading model in physical terms.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec4};
use mimique_core::Result;
use mimique_formats::look::images::{missing, mixed, of_bytes};
use mimique_formats::look::read_image;
use mimique_formats::references;
use mimique_mesh::{Alpha, Image, Material, Texture, Wrap};

/// Our own property for the opacity below which a surface is absent.
pub(crate) const CUTOFF: &str = "MIMIQUE_cutoff";

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The file that `fbx` refers to by a relative and an absolute name, which may since have moved.
pub(crate) fn locate(fbx: &Path, [relative, absolute]: [&str; 2]) -> Result<PathBuf> {
    let stated = if relative.is_empty() { absolute } else { relative };
    let (stem, name) = (fbx.file_stem().unwrap_or_default().to_string_lossy(), file_name(stated));
    let nearby = ["".into(), format!("{stem}.fbm/"), format!("{stem}_fpc/"), "textures/".into()];
    let candidates = [stated.into(), absolute.into()].into_iter();
    let candidates = candidates.chain(nearby.map(|folder: String| folder + name));
    let mut places = candidates.filter_map(|name: String| references::follow(fbx, &name).ok());
    places.find(|place| place.is_file()).map_or_else(|| references::follow(fbx, stated), Ok)
}

struct Reader<'a> {
    path: &'a Path,
    /// By the number of their files.
    images: HashMap<u32, Image>,
}

impl Reader<'_> {
    fn texture(&mut self, map: &ufbx::MaterialMap) -> Option<Texture> {
        let stored = map.texture.as_deref()?.file_textures.first()?;
        let names = [&*stored.relative_filename, &*stored.absolute_filename];
        let read = || {
            let name = file_name(if names[0].is_empty() { names[1] } else { names[0] });
            match stored.content.is_empty() {
                false => of_bytes(name, stored.content[..].into()),
                true => locate(self.path, names).map_or_else(
                    |refusal| missing(name, refusal.to_string()),
                    |at| read_image(&at),
                ),
            }
        };
        let image = match stored.has_file {
            true => self.images.entry(stored.file_index).or_insert_with(read).clone(),
            false => read(),
        };
        let mut texture = Texture::new(image);
        let ufbx::Transform { translation, rotation, scale } = &stored.uv_transform;
        let [scale, shift] = [scale, translation].map(|v| Vec2::new(v.x as f32, v.y as f32));
        let angle = 2.0 * rotation.z.atan2(rotation.w) as f32;
        let transform = Affine2::from_scale_angle_translation(scale, angle, shift);
        if stored.has_uv_transform && transform.is_finite() {
            texture.transform = transform;
        }
        let wrap = |mode| if mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat };
        texture.wrap = [stored.wrap_u, stored.wrap_v].map(wrap);
        Some(texture)
    }

    /// One texture that `mix` makes of two, laid as the first of them is.
    fn mix(pair: [Option<Texture>; 2], mix: fn(Vec4, Vec4) -> Vec4) -> Option<Texture> {
        let mut texture = pair.iter().flatten().next()?.clone();
        texture.image = mixed(pair.map(|own| own.map(|own| own.image)), mix);
        Some(texture)
    }

    fn material(&mut self, stored: &ufbx::Material) -> Material {
        let (mut material, pbr) = (Material::new(&*stored.element.name), &stored.pbr);
        let unit = |value: f64| if value.is_finite() { value.clamp(0.0, 1.0) as f32 } else { 0.0 };
        let value = |map: &ufbx::MaterialMap| map.has_value.then(|| unit(map.value_vec4.x));
        let own = |name| stored.element.props.find_prop(name).map(|prop| unit(prop.value_vec4.x));
        // A map takes the place of its colour.
        let color = |map: &ufbx::MaterialMap, factor: f32| {
            let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
            let stated = map.has_value.then(|| [x, y, z].map(|value| unit(value) * factor));
            map.texture.as_ref().map(|_| [1.0; 3]).or(stated)
        };
        let opacity = own("Opacity").or(value(&pbr.opacity)).unwrap_or(1.0);
        let base = color(&pbr.base_color, value(&pbr.base_factor).unwrap_or(1.0));
        let [red, green, blue] = base.unwrap_or([0.8; 3]);
        material.base_color = [red, green, blue, opacity];
        let glow = color(&pbr.emission_color, value(&pbr.emission_factor).unwrap_or(1.0));
        material.emissive = glow.unwrap_or_default();
        let rough = [&pbr.roughness, &pbr.metalness].map(|map| self.texture(map));
        let factor = |at: usize, map| rough[at].as_ref().map(|_| 1.0).or(value(map));
        material.roughness = factor(0, &pbr.roughness).unwrap_or(material.roughness);
        material.metallic = factor(1, &pbr.metalness).unwrap_or(0.0);
        let maps = &mut material.maps;
        maps.metallic_roughness =
            Self::mix(rough, |rough, metal| Vec4::new(1.0, rough.x, metal.x, 1.0));
        maps.color = self.texture(&pbr.base_color);
        maps.normal = self.texture(&pbr.normal_map).or_else(|| self.texture(&stored.fbx.bump));
        maps.occlusion = self.texture(&pbr.ambient_occlusion);
        maps.emissive = self.texture(&pbr.emission_color);
        let fbx = &stored.fbx;
        let masks = [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor];
        let mask = masks.into_iter().find_map(|map| self.texture(map));
        if opacity < 1.0 || mask.is_some() {
            material.alpha = own(CUTOFF).map_or(Alpha::Blend, Alpha::Mask);
        }
        let id = |texture: &Option<Texture>| texture.as_ref().map(|own| own.image.id());
        if mask.is_some() && id(&mask) != id(&maps.color) {
            let pair = [maps.color.take(), mask];
            maps.color = Self::mix(pair, |color, mask| color.with_w(mask.x * mask.w));
        }
        material
    }
}

/// Each of the materials of the file at `path`. Maps are decoded when they are first drawn.
pub(crate) fn read_all(scene: &ufbx::Scene, path: &Path) -> Vec<Material> {
    let mut reader = Reader { path, images: HashMap::new() };
    (&scene.materials).into_iter().map(|stored| reader.material(stored)).collect()
}
