//! Puts finished pixels on a window, unchanged.

use std::sync::{Arc, OnceLock};

use mimique_core::{Error, Result};
use wgpu::{CurrentSurfaceTexture as Current, TextureFormat};
use winit::event_loop::OwnedDisplayHandle;
use winit::window::Window;

use crate::{Design, Finisher, Photodiode};

const ADVICE: &str =
    "update the graphics driver, or install a software one such as mesa-vulkan-drivers";

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("the screen can't be drawn on ({cause})"), ADVICE)
}

pub(super) struct Painter {
    /// What the next frame is drawn on. It must be dropped before the surface.
    canvas: Option<wgpu::SurfaceTexture>,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::RenderPipeline,
    bindings: wgpu::BindGroup,
    layout: wgpu::Buffer,
    frame: wgpu::Texture,
    /// The first thing that the device refused.
    refusal: Arc<OnceLock<String>>,
    blank: [u8; 3],
    photodiode: Option<Photodiode>,
    pub window: Arc<Window>,
}

impl Painter {
    pub fn new(window: Window, display: OwnedDisplayHandle, design: &Design) -> Result<Self> {
        let window = Arc::new(window);
        let mut descriptor = wgpu::InstanceDescriptor::new_with_display_handle(Box::new(display));
        descriptor.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let surface = instance.create_surface(window.clone()).map_err(failure)?;
        let wishes = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&wishes)).map_err(failure)?;
        let needs =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&needs)).map_err(failure)?;
        let refusal = Arc::new(OnceLock::new());
        let noted = refusal.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            _ = noted.set(error.to_string())
        }));

        // An sRGB format would encode values that are already the screen's own.
        let is_plain =
            |f: &TextureFormat| matches!(f, TextureFormat::Bgra8Unorm | TextureFormat::Rgba8Unorm);
        let format = surface.get_capabilities(&adapter).formats.into_iter().find(is_plain);
        let size = window.inner_size();
        let usual = surface.get_default_config(&adapter, size.width.max(1), size.height.max(1));
        let (format, usual) =
            format.zip(usual).ok_or_else(|| failure("it has no plain 8-bit format"))?;
        let configuration = wgpu::SurfaceConfiguration {
            format,
            present_mode: wgpu::PresentMode::Fifo,
            desired_maximum_frame_latency: 1,
            ..usual
        };
        surface.configure(&device, &configuration);

        let module = &device.create_shader_module(wgpu::include_wgsl!("show.wgsl"));
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let layout = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size_of::<[[i32; 4]; 3]>() as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let [width, height] = design.picture.pixels;
        let frame = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
        });
        let view = frame.create_view(&Default::default());
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry { binding: 0, resource: layout.as_entire_binding() },
                wgpu::BindGroupEntry {
                    binding: 1,
                    resource: wgpu::BindingResource::TextureView(&view),
                },
            ],
        });
        Ok(Self {
            canvas: None,
            surface,
            configuration,
            device,
            queue,
            pipeline,
            bindings,
            layout,
            frame,
            refusal,
            blank: Finisher::new(design).blank(),
            photodiode: design.photodiode,
            window,
        })
    }

    pub fn size(&self) -> [u32; 2] {
        [self.configuration.width, self.configuration.height]
    }

    /// Follows the window to its present size.
    pub fn resize(&mut self) {
        let size = self.window.inner_size();
        if size.width > 0 && size.height > 0 {
            self.canvas = None;
            (self.configuration.width, self.configuration.height) = size.into();
            self.surface.configure(&self.device, &self.configuration);
        }
    }

    /// Waits for something to draw on. A hidden window may have nothing.
    pub fn is_ready(&mut self) -> Result<bool> {
        if self.canvas.is_none() {
            match self.surface.get_current_texture() {
                Current::Success(canvas) | Current::Suboptimal(canvas) => {
                    self.canvas = Some(canvas)
                }
                Current::Outdated => self.resize(),
                Current::Timeout | Current::Occluded => {}
                Current::Lost | Current::Validation => _ = self.refusal.set("it was lost".into()),
            }
        }
        self.refusal.get().map_or(Ok(self.canvas.is_some()), |cause| Err(failure(cause)))
    }

    /// Sets the frame that [`Painter::draw`] shows.
    pub fn upload(&self, bytes: &[u8]) {
        let bytes_per_row = Some(4 * self.frame.width());
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        self.queue.write_texture(self.frame.as_image_copy(), bytes, layout, self.frame.size());
    }

    /// Draws the frame with the photodiode's signal for this `beat`, or else a blank.
    pub fn draw(&self, beat: Option<usize>) {
        let Some(canvas) = &self.canvas else { return };
        let [width, height] = [self.frame.width(), self.frame.height()].map(|side| side as i32);
        let [across, down] = self.size().map(|side| side as i32);
        let [left, top] = [(across - width) / 2, (down - height) / 2];
        let picture = beat.map_or([0; 4], |_| [left, top, left + width, top + height]);
        let patch =
            self.photodiode.map_or([0; 4], |patch| patch.edges(self.size()).map(|e| e as i32));
        let level = self.photodiode.zip(beat).map_or(0, |(patch, beat)| patch.level(beat));
        let [red, green, blue] = self.blank;
        let plan = [picture, patch, [red, green, blue, level].map(i32::from)];
        self.queue.write_buffer(&self.layout, 0, bytemuck::cast_slice(&plan));

        let mut encoder = self.device.create_command_encoder(&Default::default());
        let view = &canvas.texture.create_view(&Default::default());
        let target = wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }

    /// Hands over what was drawn, and returns when the screen gives a buffer back, which is the
    /// nearest that we can know to its flip.
    pub fn flip(&mut self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(failure)?;
        if let Some(canvas) = self.canvas.take() {
            self.queue.present(canvas);
        }
        self.is_ready().map(drop)
    }
}
