//! Short ways to make the device's objects.

use bytemuck::Pod;
use wgpu::util::DeviceExt;
use wgpu::{
    BindGroup, BindGroupLayout, BindingResource, BindingType, Buffer, BufferBindingType,
    BufferUsages, Color, CommandEncoder, Device, LoadOp, PipelineLayout, RenderPass,
    RenderPassColorAttachment, ShaderModule, ShaderStages, TextureFormat, TextureUsages,
    TextureView, TextureViewDimension,
};

use crate::Gpu;

/// The format of linear light.
pub(super) const LIGHT: TextureFormat = TextureFormat::Rgba16Float;
pub(super) const DEPTH: TextureFormat = TextureFormat::Depth32Float;

/// The text of a file in `shaders/`.
macro_rules! source {
    ($name:literal) => {
        include_str!(concat!("shaders/", $name, ".wgsl"))
    };
}
pub(super) use source;

pub(super) fn shader(device: &Device, pieces: &[&str]) -> ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(pieces.join("\n").into());
    device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
}

/// What a shader finds at a binding.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Uniform,
    Storage,
    Writable,
    Filtered,
    Unfiltered,
    Words,
    Layers,
    Sampler,
}

impl Slot {
    fn binding_type(self) -> BindingType {
        let buffer =
            |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let texture = |sample_type, view_dimension| BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled: false,
        };
        let floats = |filterable| wgpu::TextureSampleType::Float { filterable };
        match self {
            Self::Uniform => buffer(BufferBindingType::Uniform),
            Self::Storage => buffer(BufferBindingType::Storage { read_only: true }),
            Self::Writable => buffer(BufferBindingType::Storage { read_only: false }),
            Self::Filtered => texture(floats(true), TextureViewDimension::D2),
            Self::Unfiltered => texture(floats(false), TextureViewDimension::D2),
            Self::Words => texture(wgpu::TextureSampleType::Uint, TextureViewDimension::D2),
            Self::Layers => texture(floats(false), TextureViewDimension::D2Array),
            Self::Sampler => BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        }
    }
}

/// The layout of a bind group whose bindings are numbered in a row.
#[derive(Clone)]
pub(super) struct Layout {
    pub raw: BindGroupLayout,
    first: u32,
}

impl Layout {
    pub fn new(device: &Device, first: u32, slots: &[(Slot, ShaderStages)]) -> Self {
        let entry = |(&(slot, visibility), binding): (&(Slot, ShaderStages), u32)| {
            wgpu::BindGroupLayoutEntry { binding, visibility, ty: slot.binding_type(), count: None }
        };
        let entries: Vec<_> = slots.iter().zip(first..).map(entry).collect();
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        Self { raw: device.create_bind_group_layout(&descriptor), first }
    }

    pub fn for_fragments(device: &Device, first: u32, slots: &[Slot]) -> Self {
        let slots: Vec<_> = slots.iter().map(|&slot| (slot, ShaderStages::FRAGMENT)).collect();
        Self::new(device, first, &slots)
    }

    pub fn bind<'a>(
        &self,
        device: &Device,
        resources: impl IntoIterator<Item = BindingResource<'a>>,
    ) -> BindGroup {
        let entry = |(resource, binding)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = resources.into_iter().zip(self.first..).map(entry).collect();
        let (layout, entries) = (&self.raw, &entries);
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }
}

pub(super) fn pipeline_layout(device: &Device, groups: &[&BindGroupLayout]) -> PipelineLayout {
    let groups: Vec<_> = groups.iter().copied().map(Some).collect();
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &groups,
        immediate_size: 0,
    })
}

/// A buffer of `bytes` zeros that the queue can write.
pub(super) fn zeros(device: &Device, bytes: usize, usage: BufferUsages) -> Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: bytes.max(16) as u64,
        usage: usage | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

pub(super) fn filled<T: Pod>(device: &Device, values: &[T], usage: BufferUsages) -> Buffer {
    let contents = if values.is_empty() { &[0; 64] } else { bytemuck::cast_slice(values) };
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

/// A plain texture that can be drawn on and then read.
pub(super) fn describe(
    [width, height]: [u32; 2],
    format: TextureFormat,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}

pub(super) fn target(device: &Device, descriptor: &wgpu::TextureDescriptor<'_>) -> TextureView {
    device.create_texture(descriptor).create_view(&Default::default())
}

/// A texture of `texels`, which hold its `levels` one after another from the largest.
pub(super) fn upload<T: Pod>(
    gpu: &Gpu,
    size: [u32; 2],
    (format, levels): (TextureFormat, usize),
    texels: &[T],
) -> TextureView {
    let descriptor = wgpu::TextureDescriptor {
        mip_level_count: levels as u32,
        usage: TextureUsages::TEXTURE_BINDING,
        ..describe(size, format)
    };
    let (order, bytes) = (Default::default(), bytemuck::cast_slice(texels));
    let texture = gpu.device().create_texture_with_data(gpu.queue(), &descriptor, order, bytes);
    texture.create_view(&Default::default())
}

pub(super) fn attach(
    view: &TextureView,
    load: LoadOp<Color>,
) -> Option<RenderPassColorAttachment<'_>> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    Some(RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
}

pub(super) const EMPTY: LoadOp<Color> = LoadOp::Clear(Color::TRANSPARENT);
pub(super) const FAR: LoadOp<f32> = LoadOp::Clear(1.0);

/// Begins a pass with `frame` as its first bind group.
pub(super) fn begin<'a>(
    encoder: &'a mut CommandEncoder,
    frame: &BindGroup,
    color_attachments: &[Option<RenderPassColorAttachment<'_>>],
    depth: Option<(&TextureView, LoadOp<f32>)>,
) -> RenderPass<'a> {
    let depth_stencil_attachment = depth.map(|(view, load)| {
        let depth_ops = Some(wgpu::Operations { load, store: wgpu::StoreOp::Store });
        wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }
    });
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments,
        depth_stencil_attachment,
        ..Default::default()
    });
    pass.set_bind_group(0, frame, &[]);
    pass
}

pub(super) fn depth_test(compare: wgpu::CompareFunction, writes: bool) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: DEPTH,
        depth_write_enabled: Some(writes),
        depth_compare: Some(compare),
        stencil: Default::default(),
        bias: Default::default(),
    }
}

/// The stages of a render pipeline, and the little of its state that varies here.
pub(super) struct Stages<'a> {
    pub vertex: &'a str,
    pub fragment: Option<&'a str>,
    pub buffer: Option<wgpu::VertexBufferLayout<'a>>,
    pub targets: Vec<wgpu::ColorTargetState>,
    pub primitive: wgpu::PrimitiveState,
    pub depth: Option<wgpu::DepthStencilState>,
    pub samples: u32,
}

impl<'a> Stages<'a> {
    /// Runs `fragment` on every pixel of targets in these `formats`.
    pub fn covering(fragment: &'a str, formats: &[TextureFormat]) -> Self {
        Self {
            vertex: "cover",
            fragment: Some(fragment),
            buffer: None,
            targets: formats.iter().map(|&format| format.into()).collect(),
            primitive: Default::default(),
            depth: None,
            samples: 1,
        }
    }

    pub fn build(
        self,
        device: &Device,
        module: &ShaderModule,
        groups: &[&BindGroupLayout],
    ) -> wgpu::RenderPipeline {
        let targets: Vec<_> = self.targets.into_iter().map(Some).collect();
        let buffers: Vec<_> = self.buffer.into_iter().map(Some).collect();
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: self.fragment,
            layout: Some(&pipeline_layout(device, groups)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(self.vertex),
                compilation_options: Default::default(),
                buffers: &buffers,
            },
            primitive: self.primitive,
            depth_stencil: self.depth,
            multisample: wgpu::MultisampleState { count: self.samples, ..Default::default() },
            fragment: self.fragment.map(|entry| wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options: Default::default(),
                targets: &targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

/// Draws the one triangle of a [`Stages::covering`] pipeline.
pub(super) fn cover(
    pass: &mut RenderPass<'_>,
    pipeline: &wgpu::RenderPipeline,
    inputs: &BindGroup,
) {
    pass.set_pipeline(pipeline);
    pass.set_bind_group(1, inputs, &[]);
    pass.draw(0..3, 0..1);
}
