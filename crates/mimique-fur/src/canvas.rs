//! The picture of the fur alone, drawn by compute shaders and laid over the head.
//!
//! Most strands are thinner than a pixel. As triangles they would sparkle with any affordable
//! number of samples, and software drivers would spend their time setting them up.

use wgpu::{
    Buffer, CommandEncoder, Device, Queue, RenderPass, RenderPipeline, ShaderStages, TextureFormat,
    TextureView,
};

use crate::kernel::{self, Bindings, Bound, Kernel, TURN};
use crate::strands::Strands;
use crate::{FurView, Host};

/// Bytes in a `Pixel` of `raster.wgsl`.
const PIXEL: usize = 56;

/// The most pixels drawn at once. Their 112 MiB are within what every adapter can bind.
const MOST_PIXELS: u32 = 1 << 21;

const FORMATS: [TextureFormat; 2] = [TextureFormat::Rgba16Float, TextureFormat::R32Float];

/// What depends on the picture's size.
struct Sheets {
    size: [u32; 2],
    /// The first row and the rows of each band.
    bands: Vec<[u32; 2]>,
    turns: Buffer,
    pixels: Buffer,
    /// The light, and the depth.
    images: [TextureView; 2],
}

impl Sheets {
    fn new(device: &Device, queue: &Queue, size @ [width, height]: [u32; 2]) -> Self {
        let rows = (MOST_PIXELS / width).min(height);
        let band = |first: u32| [first, rows.min(height - first)];
        let bands: Vec<_> = (0..height).step_by(rows as usize).map(band).collect();
        let turns = kernel::turns(device, bands.len());
        kernel::write_turns(queue, &turns, &bands);
        let pixels = kernel::blank(device, (rows * width) as usize * PIXEL);
        let images = FORMATS.map(|format| kernel::image(device, size, format));
        Self { size, bands, turns, pixels, images }
    }

    fn for_drawing<'a>(&'a self, strands: &'a Strands, depth: &'a TextureView) -> [Bound<'a>; 8] {
        [
            Bound::Turns(&self.turns),
            Bound::Read(&strands.buffers[3]),
            Bound::Read(&strands.buffers[4]),
            Bound::Write(&self.pixels),
            Bound::Load(depth),
            Bound::Store(&self.images[0], FORMATS[0]),
            Bound::Store(&self.images[1], FORMATS[1]),
            Bound::Read(&strands.buffers[0]),
        ]
    }
}

pub(crate) struct Canvas {
    queue: Queue,
    sheets: Sheets,
    drawing: Bindings,
    /// In the order in which they run.
    kernels: [Kernel; 4],
    overlay: Bindings,
    paint: RenderPipeline,
    label: RenderPipeline,
}

impl Canvas {
    pub fn new(host: &Host, points: usize, strands: &Strands) -> Self {
        let device = host.device;
        let sheets = Sheets::new(device, host.queue, [1, 1]);
        let bound = sheets.for_drawing(strands, &sheets.images[1]);
        let drawing = Bindings::new(device, ShaderStages::COMPUTE, &bound);
        let images = sheets.images.each_ref().map(Bound::Load);
        let overlay = Bindings::new(device, ShaderStages::FRAGMENT, &images);
        let module = |part: &str| {
            kernel::module(
                device,
                points,
                &[host.prelude, include_str!("shaders/distance.wgsl"), part],
            )
        };
        let raster = module(include_str!("shaders/raster.wgsl"));
        let kernels = ["clear", "sort", "gather", "resolve"].map(|entry| {
            Kernel::new(device, &raster, &[host.frame_layout, &drawing.layout], entry)
        });

        let module = &module(include_str!("shaders/overlay.wgsl"));
        let layout = kernel::pipeline_layout(device, &[host.frame_layout, &overlay.layout]);
        let pipeline = |entry: &str, format, blend: Option<wgpu::BlendState>, count| {
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(entry),
                layout: Some(&layout),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some("cover"),
                    compilation_options: Default::default(),
                    buffers: &[],
                },
                primitive: Default::default(),
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: TextureFormat::Depth32Float,
                    depth_write_enabled: Some(blend.is_none()),
                    depth_compare: Some(wgpu::CompareFunction::Less),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState { count, ..Default::default() },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(entry),
                    compilation_options: Default::default(),
                    targets: &[Some(wgpu::ColorTargetState {
                        format,
                        blend,
                        write_mask: Default::default(),
                    })],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let paint = pipeline("paint", TextureFormat::Rgba16Float, blend, 4);
        let label = pipeline("label", TextureFormat::Rg32Uint, None, 1);
        Self { queue: host.queue.clone(), sheets, drawing, kernels, overlay, paint, label }
    }

    /// Draws the `strands`, which have been lit.
    pub fn draw(
        &mut self,
        device: &Device,
        encoder: &mut CommandEncoder,
        view: &FurView,
        strands: &Strands,
    ) {
        if self.sheets.size != view.size {
            self.sheets = Sheets::new(device, &self.queue, view.size);
            self.overlay.rebind(device, &self.sheets.images.each_ref().map(Bound::Load));
        }
        self.drawing.rebind(device, &self.sheets.for_drawing(strands, view.depth));
        for (turn, &[_, rows]) in self.sheets.bands.iter().enumerate() {
            encoder.clear_buffer(&self.sheets.pixels, 0, None);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_bind_group(0, view.frame, &[]);
            pass.set_bind_group(1, &self.drawing.group, &[(turn * TURN) as u32]);
            let (pixels, points) = (rows * view.size[0], strands.point_count);
            for (kernel, threads) in self.kernels.iter().zip([pixels, points, points, pixels]) {
                kernel.run(&mut pass, threads);
            }
        }
    }

    /// Lays its light over the pass's picture, or its label over the pass's labels.
    pub fn overlay(&self, pass: &mut RenderPass, labels: bool) {
        pass.set_pipeline(if labels { &self.label } else { &self.paint });
        pass.set_bind_group(1, &self.overlay.group, &[]);
        pass.draw(0..3, 0..1);
    }
}
