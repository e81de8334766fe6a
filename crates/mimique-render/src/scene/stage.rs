//! What every pass of a frame knows: the camera, the light and the posed mesh.

use std::sync::Arc;

use glam::{Mat4, Quat, Vec3, Vec4, vec4};
use half::f16;
use mimique_mesh::{Bounds, Wrap};
use wgpu::{BindGroup, BindingResource, Buffer, BufferUsages, Device, ShaderStages, TextureView};

use super::deform::Deformer;
use super::kit::{self, DEPTH, LIGHT, Layout, Slot, source};
use super::parts::FUR_LABEL;
use super::{he_torrance, maps};
use crate::environment::LEVELS;
use crate::{Environment, Gpu, Lighting, Shot, ToneMapping, View, error_color};

/// Texels across a shadow map.
const SHADOW_SIDE: u32 = 1024;
/// The `vec4f`s in the `Frame` of `frame.wgsl`.
const ROWS: usize = 14 + 9 + 6 * Lighting::MOST_LIGHTS;

/// The WGSL that declares the frame's bind group, and lights by it.
pub(super) fn prelude() -> String {
    let constants = format!("const SHADOW_SIDE = {SHADOW_SIDE}.0; const FUR_LABEL = {FUR_LABEL}u;");
    [&constants, source!("frame"), source!("light")].join("\n")
}

pub(super) fn frame_layout(device: &Device) -> Layout {
    use Slot::{Filtered, Layers, Sampler, Storage, Uniform};
    let (all, vertex) =
        (ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE, ShaderStages::VERTEX);
    let slots = [
        (Uniform, all),
        (Storage, vertex),
        (Storage, vertex),
        (Storage, vertex),
        (Storage, vertex),
        (Layers, all),
        (Filtered, all),
        (Sampler, all),
        (Filtered, ShaderStages::FRAGMENT),
    ];
    Layout::new(device, 0, &slots)
}

/// Where the posed rig is, with its fur and with room for its expressions.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub whole: Bounds,
    /// The radius of the head.
    pub head: f32,
}

/// The projections of one frame.
pub(super) struct Views {
    pub clip_from_world: Mat4,
    /// From the world to each lamp's shadow map.
    pub lamps: Vec<Mat4>,
    planes: [f32; 2],
    /// The metres that the shadow maps span across and in depth.
    range: [f32; 2],
}

impl Views {
    pub fn new(shot: &Shot, Extent { whole, head }: Extent) -> Self {
        let (camera, aspect) = (shot.camera, shot.width as f32 / shot.height as f32);
        let view_from_world = camera.world_from_view().inverse();
        let radius = (whole.size().length() / 2.0).max(1e-6);
        let middle = -view_from_world.transform_point3(whole.center()).z;
        let near = (middle - 1.5 * radius).max(0.02 * camera.distance.min(radius));
        let far = (middle + 1.5 * radius).max(2.0 * near);
        let tangent = (camera.field_of_view / 2.0).tan();
        let depth = far / (near - far);
        let lens = Mat4::from_cols(
            Vec4::X / (tangent * aspect),
            Vec4::Y / tangent,
            vec4(0.0, 0.0, depth, -1.0),
            Vec4::Z * depth * near,
        );
        // Shadow maps spend their texels on what is in sight.
        let sight = (1.2 * camera.distance * tangent * aspect.max(1.0)).max(head);
        let [min, max] = [-sight, sight].map(|by| (camera.target + by).clamp(whole.min, whole.max));
        let (center, across) = (min.midpoint(max), (max - min).length().max(head));
        let deep = 2.0 * (radius + center.distance(whole.center()));
        let lamps = shot.lighting.lights.iter().map(|light| {
            let turn = Quat::from_rotation_arc(light.direction.normalize(), Vec3::Z);
            Mat4::from_translation(Vec3::Z / 2.0)
                * Mat4::from_scale(Vec3::new(2.0 / across, 2.0 / across, -1.0 / deep))
                * Mat4::from_quat(turn)
                * Mat4::from_translation(-center)
        });
        Self {
            clip_from_world: lens * view_from_world,
            lamps: lamps.collect(),
            planes: [near, far],
            range: [across, deep],
        }
    }

    fn uniform(&self, shot: &Shot) -> Vec<Vec4> {
        let Shot { camera, lighting, .. } = shot;
        let columns = |matrix: Mat4| [0, 1, 2, 3].map(|column| matrix.col(column));
        let [width, height, scale] =
            [shot.width, shot.height, shot.supersampling].map(|n| n as f32);
        let tangent = (camera.field_of_view / 2.0).tan();
        let (sine, cosine) = lighting.environment_yaw.sin_cos();
        // An error's colour is a reading, which no exposure may change.
        let is_lit = !matches!(shot.view, View::Error { .. });
        let exposure = if is_lit { shot.exposure.exp2() } else { 1.0 };
        let is_eased = is_lit && shot.tone_mapping == ToneMapping::Neutral;
        let mut rows = [columns(self.clip_from_world), columns(camera.world_from_view())].concat();
        rows.extend([
            camera.eye().extend(camera.distance),
            vec4(tangent * width / height, tangent, self.planes[0], self.planes[1]),
            vec4(width * scale, height * scale, scale, lighting.lights.len() as f32),
            vec4(lighting.environment_strength, cosine, sine, (LEVELS - 1) as f32),
            vec4(self.range[0], self.range[1], exposure, f32::from(is_eased)),
            shot.background.map_or(Vec4::ZERO, |color| Vec3::from(color).extend(1.0)),
        ]);
        rows.extend(lighting.environment.0.matt.map(|factor| factor.extend(0.0)));
        for (light, &clip_from_world) in lighting.lights.iter().zip(&self.lamps) {
            rows.extend(columns(clip_from_world));
            rows.push(light.direction.normalize().extend(light.size));
            rows.push(Vec3::from(light.color).extend(f32::from(light.shadows)));
        }
        rows.resize(ROWS, Vec4::ZERO);
        rows
    }
}

/// The frame's bind group, with and without the shadow maps.
#[derive(Clone)]
pub(super) struct Groups {
    pub lit: BindGroup,
    /// For the passes that draw those maps.
    pub unlit: BindGroup,
}

pub(super) struct Stage {
    /// Each lamp's shadow map.
    pub layers: [TextureView; Lighting::MOST_LIGHTS],
    /// All of them, and a stand-in.
    shadows: [TextureView; 2],
    uniform: Buffer,
    paint: Buffer,
    he_table: TextureView,
    bound: Option<(Environment, Groups)>,
}

impl Stage {
    pub fn new(gpu: &Gpu, vertex_count: usize) -> Self {
        let device = gpu.device();
        let shadows = [SHADOW_SIDE, 1].map(|side| {
            let mut descriptor = kit::describe([side; 2], DEPTH);
            descriptor.size.depth_or_array_layers = Lighting::MOST_LIGHTS as u32;
            kit::target(device, &descriptor)
        });
        let layers = std::array::from_fn(|layer| {
            shadows[0].texture().create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer: layer as u32,
                array_layer_count: Some(1),
                ..Default::default()
            })
        });
        Self {
            layers,
            shadows,
            uniform: kit::zeros(device, 16 * ROWS, BufferUsages::UNIFORM),
            paint: kit::zeros(device, 16 * vertex_count, BufferUsages::STORAGE),
            he_table: he_torrance::table(gpu),
            bound: None,
        }
    }

    /// Sends `shot` to the device.
    pub fn set(
        &mut self,
        gpu: &Gpu,
        layout: &Layout,
        mesh: &Deformer,
        shot: &Shot,
        views: &Views,
    ) -> Groups {
        gpu.queue().write_buffer(&self.uniform, 0, bytemuck::cast_slice(&views.uniform(shot)));
        if let View::Error { values, top } = &shot.view {
            let color = |value: &f32| Vec3::from(error_color(value / top)).extend(1.0);
            let colors: Vec<_> = values.iter().map(color).collect();
            gpu.queue().write_buffer(&self.paint, 0, bytemuck::cast_slice(&colors));
        }
        let environment = &shot.lighting.environment;
        if let Some((_, groups)) =
            self.bound.as_ref().filter(|old| Arc::ptr_eq(&old.0.0, &environment.0))
        {
            return groups.clone();
        }
        let glossy = &environment.0.glossy;
        let half =
            |light: &Vec3| light.min(Vec3::splat(6e4)).extend(1.0).to_array().map(f16::from_f32);
        let texels: Vec<_> = glossy.iter().flat_map(|level| &level.texels).map(half).collect();
        let height = glossy[0].height as u32;
        let panorama = kit::upload(gpu, [2 * height, height], (LIGHT, LEVELS), &texels);
        let sampler = maps::sampler(gpu, [Wrap::Repeat, Wrap::Clamp], false);
        let [lit, unlit] = self.shadows.each_ref().map(|shadows| {
            let buffers =
                [&self.uniform, &mesh.positions, &mesh.normals, &mesh.extras, &self.paint];
            let images = [
                BindingResource::TextureView(shadows),
                BindingResource::TextureView(&panorama),
                BindingResource::Sampler(&sampler),
                BindingResource::TextureView(&self.he_table),
            ];
            layout.bind(
                gpu.device(),
                buffers.map(Buffer::as_entire_binding).into_iter().chain(images),
            )
        });
        self.bound.insert((environment.clone(), Groups { lit, unlit })).1.clone()
    }
}
