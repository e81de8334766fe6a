//! A material's settings and maps on the device.

use std::ops::Range;

use glam::{Mat4, Vec3, Vec4, vec4};
use mimique_core::Warnings;
use mimique_mesh::{Alpha, Material, Shading, Texture, Wrap};
use wgpu::{BindingResource, BufferUsages, Device, ShaderStages, TextureView};

use super::features::Features;
use super::kit::{self, Layout, Slot};
use super::maps::{Encoding, Uploads};
use super::parts::Part;
use super::pores;
use crate::Gpu;

pub(super) fn material_layout(device: &Device) -> Layout {
    let maps = [[Slot::Filtered, Slot::Sampler]; Features::MAPS.len()];
    let slots = [&[Slot::Uniform], maps.as_flattened()].concat();
    let slots: Vec<_> =
        slots.into_iter().map(|slot| (slot, ShaderStages::VERTEX_FRAGMENT)).collect();
    Layout::new(device, 0, &slots)
}

/// A material as `surface.wgsl` takes it.
pub(super) struct Look<'a> {
    material: &'a Material,
    label: usize,
    pub features: Features,
    pub wrinkles: bool,
    pub own: [Vec4; 5],
    pub ball_from_rest: Mat4,
    pub maps: [Option<(TextureView, Option<&'a Texture>)>; 8],
}

impl<'a> Look<'a> {
    pub fn new(
        material: &'a Material,
        label: usize,
        uploads: &mut Uploads<'_>,
        warnings: &mut Warnings,
    ) -> Self {
        use Encoding::{Height, Linear, Srgb};
        let maps = &material.maps;
        let mut wanted = [
            (&maps.color, Srgb),
            (&maps.metallic_roughness, Linear),
            (&maps.normal, Linear),
            (&maps.occlusion, Linear),
            (&maps.emissive, Srgb),
            (&maps.displacement, Height),
            (&None, Linear),
            (&None, Linear),
        ]
        .map(|(texture, encoding): (&'a Option<Texture>, _)| (texture.as_ref(), encoding));
        let with = |color: [f32; 3], last: f32| Vec3::from(color).extend(last);
        let (mut own, mut wrinkles) = ([Vec4::ZERO; 5], false);
        let shading = match &material.shading {
            Shading::Unlit => Features::UNLIT,
            Shading::Toon(toon) => {
                wanted[1] = (toon.shade_map.as_ref(), Srgb);
                wanted[3] = (toon.outline_width_map.as_ref(), Linear);
                wanted[5] = (toon.matcap.as_ref(), Srgb);
                own = [
                    with(toon.shade_color, toon.shift),
                    with(toon.rim_color, toon.rim_power),
                    with(toon.matcap_color, toon.rim_lift),
                    with(toon.outline_color, toon.outline_width),
                    Vec4::splat(toon.toony),
                ];
                Features::TOON
            }
            Shading::Skin(skin) => {
                wanted[6].0 = skin.wrinkle_map.as_ref();
                wanted[7].0 = (skin.pores > 0.0).then(pores::tile);
                let factors =
                    vec4(skin.scattering, skin.translucency, skin.specular, skin.wrinkles);
                own[0] = factors.max(Vec4::ZERO).min(Vec4::splat(255.0 / 64.0));
                own[1] = vec4(skin.pores, pores::TILE, 0.0, 0.0);
                wrinkles = skin.wrinkles > 0.0;
                Features::default()
            }
            Shading::Eye(eye) => {
                own[0] = vec4(eye.iris.clamp(0.05, 0.95), eye.refraction.max(1.0), 0.0, 0.0);
                Features::EYE
            }
            _ => Features::default(),
        };
        let mut maps = wanted.map(|(texture, encoding)| {
            Some((uploads.view(texture?, encoding, warnings)?, texture))
        });
        // A normal map has the relief already, so heights add only what is finer.
        let widths = maps.each_ref().map(|map| map.as_ref().map(|map| map.0.texture().width()));
        if shading != Features::TOON && widths[5] <= widths[2] {
            maps[5] = None;
        }
        let present =
            maps.iter().zip(Features::MAPS).map(|(map, switch)| switch.when(map.is_some()));
        let features = present.fold(shading, |all, switch| all | switch)
            | Features::CUT.when(material.alpha != Alpha::Opaque)
            | Features::ONE_SIDED.when(!material.double_sided);
        Self { material, label, features, wrinkles, own, ball_from_rest: Mat4::IDENTITY, maps }
    }

    /// Whether light spreads in it. Blended skin is lit as a standard material.
    pub fn is_skin(&self) -> bool {
        matches!(self.material.shading, Shading::Skin(_)) && self.material.alpha != Alpha::Blend
    }

    /// The `Material` of `surface.wgsl`.
    fn uniform(&self) -> Vec<Vec4> {
        let Material { base_color, emissive, roughness, metallic, alpha, maps, .. } = self.material;
        let cut_off = if let Alpha::Mask(cut_off) = alpha { *cut_off } else { 0.5 };
        let normal_width = self.maps[2].as_ref().map_or(1, |map| map.0.texture().width());
        let mut rows = Vec::from([0, 1, 2, 3].map(|column| self.ball_from_rest.col(column)));
        rows.extend([
            Vec4::from(*base_color),
            Vec3::from(*emissive).extend(self.label as f32),
            vec4(*roughness, *metallic, maps.normal_scale, cut_off),
            vec4(maps.displacement_range, 1.0 / normal_width as f32, 0.0, 0.0),
        ]);
        rows.extend(self.own);
        for map in &self.maps {
            let transform = map.as_ref().and_then(|map| map.1).map(|texture| texture.transform);
            let [[a, b], [c, d], [x, y]] = transform.unwrap_or_default().to_cols_array_2d();
            rows.extend([vec4(a, c, x, 0.0), vec4(-b, -d, 1.0 - y, 0.0)]);
        }
        rows
    }

    pub fn part(
        &self,
        gpu: &Gpu,
        layout: &Layout,
        uploads: &mut Uploads<'_>,
        indices: Range<u32>,
        middle: Vec3,
    ) -> Part {
        let uniform = kit::filled(gpu.device(), &self.uniform(), BufferUsages::UNIFORM);
        let bound = self.maps.each_ref().map(|map| {
            let (view, texture) = map.clone().unwrap_or((uploads.blank.clone(), None));
            (view, uploads.sampler(texture.map_or([Wrap::Clamp; 2], |texture| texture.wrap)))
        });
        let maps = bound.iter().flat_map(|(view, sampler)| {
            [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]
        });
        let toon = if let Shading::Toon(toon) = &self.material.shading { Some(toon) } else { None };
        Part {
            indices,
            group: layout.bind(gpu.device(), [uniform.as_entire_binding()].into_iter().chain(maps)),
            features: self.features,
            alpha: self.material.alpha,
            is_skin: self.is_skin(),
            has_outline: toon.is_some_and(|toon| toon.outline_width > 0.0),
            order: toon.map_or(0, |toon| toon.order),
            middle,
        }
    }
}
