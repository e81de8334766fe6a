//! The textures that a frame is drawn on, and the reading of them.

use bytemuck::Pod;
use mimique_core::Result;
use wgpu::{
    BindGroup, BindingResource, Buffer, BufferUsages, Device, TextureFormat, TextureUsages,
    TextureView,
};

use super::kit::{self, DEPTH, LIGHT};
use super::pipelines::{Layouts, SAMPLES, SKIN_BUFFERS};
use super::profile::MOST_BLURS;
use crate::Gpu;

pub(super) struct Targets {
    pub size: [u32; 2],
    pub samples: TextureView,
    pub sample_depths: TextureView,
    /// The mean of the samples, and the group that reads it.
    pub picture: (TextureView, BindGroup),
    pub skin: SkinTargets,
}

pub(super) struct SkinTargets {
    pub buffers: [TextureView; 4],
    pub depth: TextureView,
    /// The light in the skin, as far as it has been blurred.
    pub entering: TextureView,
    /// The same, half way through a blur.
    pub between: TextureView,
    /// The light that leaves the skin, and the group that reads it.
    pub leaving: (TextureView, BindGroup),
    /// The weights of the unblurred light, and the group that lights the buffers.
    pub lighting: (Buffer, BindGroup),
    /// Each blur's settings, and the groups for its two directions.
    pub blurs: [(Buffer, [BindGroup; 2]); MOST_BLURS],
}

impl Targets {
    pub fn new(device: &Device, layouts: &Layouts, size: [u32; 2]) -> Self {
        let plain = |format| kit::target(device, &kit::describe(size, format));
        let sampled = |format| {
            let (sample_count, usage) = (SAMPLES, TextureUsages::RENDER_ATTACHMENT);
            kit::target(
                device,
                &wgpu::TextureDescriptor { sample_count, usage, ..kit::describe(size, format) },
            )
        };
        let readable = |layout: &kit::Layout| {
            let view = plain(LIGHT);
            let group = layout.bind(device, [BindingResource::TextureView(&view)]);
            (view, group)
        };
        let inputs = |layout: &kit::Layout, views: &[&TextureView], settings: &Buffer| {
            let views = views.iter().map(|view| BindingResource::TextureView(view));
            layout.bind(device, views.chain([settings.as_entire_binding()]))
        };
        let (buffers, depth) = (SKIN_BUFFERS.map(plain), plain(DEPTH));
        let [entering, between] = [LIGHT; 2].map(plain);
        let [albedos, normals, ambients, factors] = &buffers;
        let sharp = kit::zeros(device, 16, BufferUsages::UNIFORM);
        let lighting = inputs(&layouts.light_skin, &[albedos, normals, ambients, factors], &sharp);
        let blurs = std::array::from_fn(|_| {
            let settings = kit::zeros(device, 32, BufferUsages::UNIFORM);
            let groups = [&entering, &between]
                .map(|from| inputs(&layouts.blur, &[from, albedos, factors], &settings));
            (settings, groups)
        });
        let (leaving, lighting) = (readable(&layouts.lit_skin), (sharp, lighting));
        Self {
            size,
            samples: sampled(LIGHT),
            sample_depths: sampled(DEPTH),
            picture: readable(&layouts.picture),
            skin: SkinTargets { buffers, depth, entering, between, leaving, lighting, blurs },
        }
    }
}

/// A target that is read back.
pub(super) struct Readback {
    pub view: TextureView,
    buffer: Buffer,
    /// The bytes of a row, and of one with its padding.
    row: [u32; 2],
}

impl Readback {
    /// `old` if it has this `size`, or else a new one.
    pub fn reuse(
        old: Option<Self>,
        device: &Device,
        size: [u32; 2],
        format: TextureFormat,
    ) -> Self {
        let fits = |old: &Self| [old.view.texture().width(), old.view.texture().height()] == size;
        old.filter(fits).unwrap_or_else(|| {
            let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
            let view = kit::target(
                device,
                &wgpu::TextureDescriptor { usage, ..kit::describe(size, format) },
            );
            let bytes = size[0] * format.block_copy_size(None).expect("it is a colour format");
            let row = [bytes, bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)];
            let buffer =
                kit::zeros(device, row[1] as usize * size[1] as usize, BufferUsages::MAP_READ);
            Self { view, buffer, row }
        })
    }

    /// Waits for the device, and gives the texels in rows from the top.
    pub fn read<T: Pod>(&self, gpu: &Gpu) -> Result<Vec<T>> {
        let (texture, [bytes, padded]) = (self.view.texture(), self.row);
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(padded), ..Default::default() };
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let into = wgpu::TexelCopyBufferInfo { buffer: &self.buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), into, texture.size());
        gpu.queue().submit([encoder.finish()]);
        let (sender, mapped) = std::sync::mpsc::channel();
        self.buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
        gpu.device().poll(wgpu::PollType::wait_indefinitely()).map_err(|e| gpu.failure(e))?;
        mapped.recv().map_err(|e| gpu.failure(e))?.map_err(|e| gpu.failure(e))?;
        let rows = self.buffer.get_mapped_range(..).map_err(|e| gpu.failure(e))?;
        let mut texels = vec![T::zeroed(); texture.width() as usize * texture.height() as usize];
        let into = bytemuck::cast_slice_mut::<T, u8>(&mut texels).chunks_mut(bytes as usize);
        into.zip(rows.chunks(padded as usize))
            .for_each(|(to, from)| to.copy_from_slice(&from[..to.len()]));
        drop(rows);
        self.buffer.unmap();
        Ok(texels)
    }
}
