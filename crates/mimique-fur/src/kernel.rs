//! Compute pipelines, whose layouts follow from what is bound to them.

use bytemuck::Pod;
use wgpu::util::DeviceExt;
use wgpu::{
    BindGroup, BindGroupLayout, BindingResource, BindingType, Buffer, BufferBindingType,
    BufferUsages, ComputePass, Device, ShaderModule, ShaderStages, TextureFormat, TextureView,
};

/// Threads in a workgroup, and workgroups in a row of a dispatch. `common.wgsl` agrees.
const GROUP: u32 = 64;
const GROUPS: u32 = 1024;

/// Bytes between the records of a [`Bound::Turns`] buffer.
pub(crate) const TURN: usize = 256;

/// A resource, and how a shader uses it. Bindings are numbered in order.
#[derive(Clone, Copy)]
pub(crate) enum Bound<'a> {
    /// Uniform records, of which each dispatch sees one.
    Turns(&'a Buffer),
    Read(&'a Buffer),
    Write(&'a Buffer),
    Load(&'a TextureView),
    Filter(&'a TextureView),
    Store(&'a TextureView, TextureFormat),
    Sampler(&'a wgpu::Sampler),
}

impl<'a> Bound<'a> {
    fn kind(self) -> BindingType {
        let view_dimension = wgpu::TextureViewDimension::D2;
        let buffer = |ty| {
            let has_dynamic_offset = ty == BufferBindingType::Uniform;
            BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None }
        };
        let texture = |filterable| {
            let sample_type = wgpu::TextureSampleType::Float { filterable };
            BindingType::Texture { sample_type, view_dimension, multisampled: false }
        };
        match self {
            Self::Turns(_) => buffer(BufferBindingType::Uniform),
            Self::Read(_) => buffer(BufferBindingType::Storage { read_only: true }),
            Self::Write(_) => buffer(BufferBindingType::Storage { read_only: false }),
            Self::Load(_) => texture(false),
            Self::Filter(_) => texture(true),
            Self::Store(_, format) => {
                let access = wgpu::StorageTextureAccess::WriteOnly;
                BindingType::StorageTexture { access, format, view_dimension }
            }
            Self::Sampler(_) => BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        }
    }

    fn resource(self) -> BindingResource<'a> {
        match self {
            Self::Turns(buffer) => {
                let size = wgpu::BufferSize::new(TURN as u64);
                BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size })
            }
            Self::Read(buffer) | Self::Write(buffer) => buffer.as_entire_binding(),
            Self::Load(view) | Self::Filter(view) | Self::Store(view, _) => {
                BindingResource::TextureView(view)
            }
            Self::Sampler(sampler) => BindingResource::Sampler(sampler),
        }
    }
}

/// A bind group with its layout.
pub(crate) struct Bindings {
    pub layout: BindGroupLayout,
    pub group: BindGroup,
}

impl Bindings {
    pub fn new(device: &Device, visibility: ShaderStages, bound: &[Bound]) -> Self {
        let entry = |(binding, bound): (u32, &Bound)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty: bound.kind(),
            count: None,
        };
        let entries: Vec<_> = (0..).zip(bound).map(entry).collect();
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: Some("fur"), entries: &entries };
        let layout = device.create_bind_group_layout(&descriptor);
        Self { group: Self::group(device, &layout, bound), layout }
    }

    /// Binds other resources of the same kinds.
    pub fn rebind(&mut self, device: &Device, bound: &[Bound]) {
        self.group = Self::group(device, &self.layout, bound);
    }

    fn group(device: &Device, layout: &BindGroupLayout, bound: &[Bound]) -> BindGroup {
        let entry = |binding: u32| wgpu::BindGroupEntry {
            binding,
            resource: bound[binding as usize].resource(),
        };
        let entries: Vec<_> = (0..bound.len() as u32).map(entry).collect();
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }
}

/// Compiles `parts` after the constants that every shader of a coat with `points` shares.
pub(crate) fn module(device: &Device, points: usize, parts: &[&str]) -> ShaderModule {
    let common = include_str!("shaders/common.wgsl");
    let source = format!("{}\nconst POINTS = {points}u;\n{common}", parts.join("\n"));
    let source = wgpu::ShaderSource::Wgsl(source.into());
    device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("fur"), source })
}

pub(crate) fn pipeline_layout(
    device: &Device,
    groups: &[&BindGroupLayout],
) -> wgpu::PipelineLayout {
    let groups: Vec<_> = groups.iter().copied().map(Some).collect();
    let descriptor =
        wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups, ..Default::default() };
    device.create_pipeline_layout(&descriptor)
}

/// One entry point of a compute shader.
pub(crate) struct Kernel(wgpu::ComputePipeline);

impl Kernel {
    pub fn new(
        device: &Device,
        module: &ShaderModule,
        groups: &[&BindGroupLayout],
        entry: &str,
    ) -> Self {
        Self(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: Some(&pipeline_layout(device, groups)),
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            cache: None,
        }))
    }

    /// Runs at least `threads` threads.
    pub fn run(&self, pass: &mut ComputePass, threads: u32) {
        let groups = threads.div_ceil(GROUP);
        pass.set_pipeline(&self.0);
        pass.dispatch_workgroups(groups.min(GROUPS), groups.div_ceil(GROUPS), 1);
    }
}

const STORAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC);

pub(crate) fn filled<T: Pod>(device: &Device, items: &[T]) -> Buffer {
    let contents = bytemuck::cast_slice(items);
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents,
        usage: STORAGE,
    })
}

pub(crate) fn blank(device: &Device, bytes: usize) -> Buffer {
    buffer(device, bytes, STORAGE)
}

/// A buffer for `count` records of [`Bound::Turns`].
pub(crate) fn turns(device: &Device, count: usize) -> Buffer {
    buffer(device, count * TURN, BufferUsages::UNIFORM)
}

pub(crate) fn write_turns<T: Pod>(queue: &wgpu::Queue, buffer: &Buffer, records: &[T]) {
    let mut bytes = vec![0; records.len() * TURN];
    for (turn, record) in bytes.chunks_mut(TURN).zip(records) {
        turn[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(record));
    }
    queue.write_buffer(buffer, 0, &bytes);
}

fn buffer(device: &Device, bytes: usize, usage: BufferUsages) -> Buffer {
    let (size, usage) = (bytes as u64, usage | BufferUsages::COPY_DST);
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

/// A texture that one shader stores and others read.
pub(crate) fn image(
    device: &Device,
    [width, height]: [u32; 2],
    format: TextureFormat,
) -> TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}
