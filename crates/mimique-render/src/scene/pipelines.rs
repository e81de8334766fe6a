//! Render pipelines, each compiled when a frame first needs it.

use std::collections::HashMap;

use wgpu::{
    BindGroupLayout, BlendState, CompareFunction, Device, Face, RenderPipeline, TextureFormat,
};

use super::corners::Corner;
use super::eyeball::IRIS_SPAN;
use super::features::Features;
use super::kit::{self, LIGHT, Layout, Slot, Stages, source};
use super::{he_torrance, look, profile, stage};
use crate::Gpu;

/// Samples in each pixel of the picture.
pub(super) const SAMPLES: u32 = 4;
/// The formats of `SkinBuffers`.
pub(super) const SKIN_BUFFERS: [TextureFormat; 4] = [LIGHT, LIGHT, LIGHT, TextureFormat::Rg32Uint];
/// The format of a label and the bits of a depth.
pub(super) const LABELS: TextureFormat = TextureFormat::Rg32Uint;

/// The format of the bits of four floats. Not every GL driver draws on floats themselves.
pub(super) const FLOAT_BITS: TextureFormat = TextureFormat::Rgba32Uint;

const BALD: &str = "fn through_fur(lamp: u32, point: vec3f) -> f32 { return 1.0; }
    fn through_fur_all_round(point: vec3f) -> f32 { return 1.0; }";

/// What a pipeline draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Shadow,
    SkinBuffers,
    LightSkin,
    BlurAcross,
    BlurDown,
    Stamp,
    Opaque,
    Masked,
    /// The same with hard edges, as GL's shaders are given no way to choose samples.
    CutOut,
    Blended,
    Outline,
    Wire,
    Label,
    Finish(TextureFormat),
}

pub(super) struct Layouts {
    pub frame: Layout,
    pub material: Layout,
    pub light_skin: Layout,
    pub blur: Layout,
    pub lit_skin: Layout,
    pub picture: Layout,
    /// That of the fur's shadows, if there is fur.
    pub fur: Option<BindGroupLayout>,
}

pub(super) struct Pipelines {
    pub layouts: Layouts,
    device: Device,
    is_gl: bool,
    made: HashMap<(Step, Features), RenderPipeline>,
}

impl Step {
    /// Those of `all` that make a difference to it.
    fn needs(self, all: Features) -> Features {
        use Features as F;
        let cut = (F::CUT | F::COLOR_MAP).when(all.has(F::CUT));
        all.only(match self {
            Self::Shadow => cut,
            Self::Label => cut | F::ONE_SIDED,
            Self::Stamp => cut | F::ONE_SIDED | F::EMISSIVE_MAP,
            Self::Outline => cut | F::OCCLUSION_MAP,
            Self::LightSkin => F::FUR | F::HE_TORRANCE,
            Self::Finish(_) => F::ENCODE,
            Self::BlurAcross | Self::BlurDown | Self::Wire => F::default(),
            _ if all.has(F::CLAY) => cut | F::ONE_SIDED | F::CLAY | F::PAINTED,
            Self::SkinBuffers | Self::Opaque | Self::Masked | Self::CutOut | Self::Blended => all,
        })
    }

    fn stages(self, features: Features) -> Stages<'static> {
        let mesh = |vertex, fragment, formats: &[_], samples| Stages {
            vertex,
            buffer: Some(Corner::LAYOUT),
            primitive: wgpu::PrimitiveState {
                cull_mode: features.has(Features::ONE_SIDED).then_some(Face::Back),
                ..Default::default()
            },
            depth: Some(kit::depth_test(CompareFunction::Less, true)),
            samples,
            ..Stages::covering(fragment, formats)
        };
        let shaded = |vertex, fragment| mesh(vertex, fragment, &[LIGHT], SAMPLES);
        let on_skin = |fragment, formats: &[_]| Stages {
            vertex: "cover_far",
            depth: Some(kit::depth_test(CompareFunction::Greater, false)),
            ..Stages::covering(fragment, formats)
        };
        let mut stages = match self {
            Self::Shadow => mesh("plain_from_lamp", "cast_shadow", &[], 1),
            Self::SkinBuffers => mesh("from_camera", "skin_buffers", &SKIN_BUFFERS, 1),
            Self::LightSkin => on_skin("light_skin", &[LIGHT; 2]),
            Self::BlurAcross => on_skin("across", &[LIGHT]),
            Self::BlurDown => on_skin("down", &[LIGHT; 2]),
            Self::Stamp => shaded("plain_from_camera", "stamp"),
            Self::Opaque => shaded("from_camera", "opaque"),
            Self::Masked => shaded("from_camera", "masked"),
            Self::CutOut => shaded("from_camera", "cut_out"),
            Self::Blended => shaded("from_camera", "blended"),
            Self::Outline => shaded("swollen", "outline"),
            Self::Wire => shaded("wire", "ink"),
            Self::Label => mesh("plain_from_camera", "label", &[LABELS], 1),
            Self::Finish(FLOAT_BITS) => Stages::covering("finish_as_bits", &[FLOAT_BITS]),
            Self::Finish(format) => Stages::covering("finish", &[format]),
        };
        if matches!(self, Self::Blended | Self::Wire) {
            stages.targets[0].blend = Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            stages.depth = Some(kit::depth_test(CompareFunction::LessEqual, false));
        }
        match self {
            Self::Shadow if !features.has(Features::CUT) => stages.fragment = None,
            Self::Outline => stages.primitive.cull_mode = Some(Face::Front),
            Self::BlurDown => {
                let one = wgpu::BlendFactor::One;
                let add = wgpu::BlendComponent {
                    src_factor: one,
                    dst_factor: one,
                    operation: wgpu::BlendOperation::Add,
                };
                stages.targets[1].blend = Some(BlendState { color: add, alpha: add });
            }
            Self::Wire => {
                let attributes = &Corner::LAYOUT.attributes[..1];
                stages.buffer = Some(wgpu::VertexBufferLayout {
                    array_stride: 4,
                    attributes,
                    ..Corner::LAYOUT
                });
                stages.primitive.topology = wgpu::PrimitiveTopology::LineList;
            }
            _ => {}
        }
        stages
    }
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        use Slot::{Unfiltered, Uniform, Words};
        let (device, is_gl) = (gpu.device(), gpu.adapter().get_info().backend == wgpu::Backend::Gl);
        let inputs = |textures: usize| {
            let slots = [&vec![Unfiltered; textures][..], &[Words, Uniform]].concat();
            Layout::for_fragments(device, 0, &slots)
        };
        let layouts = Layouts {
            frame: stage::frame_layout(device),
            material: look::material_layout(device),
            light_skin: inputs(3),
            blur: inputs(2),
            lit_skin: Layout::for_fragments(device, 20, &[Unfiltered]),
            picture: Layout::for_fragments(device, 0, &[Unfiltered]),
            fur: None,
        };
        Self { layouts, device: device.clone(), is_gl, made: HashMap::new() }
    }

    pub fn get(&mut self, step: Step, features: Features) -> &RenderPipeline {
        let step = if step == Step::Masked && self.is_gl { Step::CutOut } else { step };
        let features = step.needs(features);
        let compile = || compile(&self.device, &self.layouts, step, features);
        self.made.entry((step, features)).or_insert_with(compile)
    }
}

fn compile(device: &Device, layouts: &Layouts, step: Step, features: Features) -> RenderPipeline {
    let (material, surface) = (&layouts.material.raw, source!("surface").to_owned());
    let (inputs, text) = match step {
        Step::LightSkin => {
            let text =
                [&he_torrance::constants(), &profile::transmittance(), source!("skin_light")]
                    .concat();
            (vec![&layouts.light_skin.raw], text)
        }
        Step::BlurAcross | Step::BlurDown => (vec![&layouts.blur.raw], source!("skin_blur").into()),
        Step::Finish(_) => (vec![&layouts.picture.raw], source!("finish").into()),
        Step::SkinBuffers => (vec![material], surface + source!("skin_surface")),
        Step::Stamp => (vec![material, &layouts.lit_skin.raw], surface + source!("skin_surface")),
        Step::Shadow | Step::Label => (vec![material], surface),
        Step::Wire => (Vec::new(), surface),
        Step::Opaque | Step::Masked | Step::CutOut | Step::Blended | Step::Outline => (
            vec![material],
            format!("const IRIS_SPAN = {IRIS_SPAN:?};{surface}{}", source!("forward")),
        ),
    };
    let fur = layouts.fur.as_ref().filter(|_| features.has(Features::FUR));
    let shadows = if fur.is_some() { mimique_fur::SHADOW_WGSL } else { BALD };
    let module = kit::shader(device, &[&features.constants(), &stage::prelude(), shadows, &text]);
    let groups: Vec<_> = [&layouts.frame.raw].into_iter().chain(inputs).chain(fur).collect();
    step.stages(features).build(device, &module, &groups)
}
