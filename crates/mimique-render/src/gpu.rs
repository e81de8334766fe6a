//! The graphics adapter.

use mimique_core::{Error, Result};
use wgpu::{Adapter, Backend, Device, DeviceType, DownlevelFlags, Instance, Queue, Surface};

const INSTALL: &str = "update the graphics driver, or install a software one: mesa-vulkan-drivers \
    on Debian, Ubuntu and Fedora, vulkan-swrast on Arch";

/// An open graphics adapter. Clones share it.
#[derive(Clone, Debug)]
pub struct Gpu {
    adapter: Adapter,
    device: Device,
    queue: Queue,
}

impl Gpu {
    /// Opens a real GPU if there is one, or else software Vulkan, or else software GL.
    ///
    /// `WGPU_BACKEND` (`vulkan`, `metal`, `dx12` or `gl`) narrows the choice.
    pub fn new() -> Result<Self> {
        Self::on(Self::instance_descriptor().backends)
    }

    /// As [`Gpu::new`], among these back ends only.
    pub fn on(backends: wgpu::Backends) -> Result<Self> {
        let instance =
            Instance::new(wgpu::InstanceDescriptor { backends, ..Self::instance_descriptor() });
        Self::best(&instance, None)
    }

    /// The settings for an instance of the caller's own, with `WGPU_BACKEND` applied.
    pub fn instance_descriptor() -> wgpu::InstanceDescriptor {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        descriptor.with_env()
    }

    /// Opens the best adapter of `instance` that can show pictures on `surface`.
    pub fn for_surface(instance: &Instance, surface: &Surface<'_>) -> Result<Self> {
        Self::best(instance, Some(surface))
    }

    /// Uses a device that the caller has opened.
    pub fn from_device(adapter: Adapter, device: Device, queue: Queue) -> Result<Self> {
        if !is_capable(&adapter, &device.limits()) {
            let problem = format!("{} lacks compute shaders or float targets", describe(&adapter));
            return Err(Error::usage(problem, INSTALL));
        }
        Ok(Self { adapter, device, queue })
    }

    fn best(instance: &Instance, surface: Option<&Surface<'_>>) -> Result<Self> {
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        adapters.retain(|adapter| {
            is_capable(adapter, &adapter.limits())
                && surface.is_none_or(|surface| adapter.is_surface_supported(surface))
        });
        adapters.sort_by_key(|adapter| {
            let info = adapter.get_info();
            let (software, gl) = (info.device_type == DeviceType::Cpu, info.backend == Backend::Gl);
            (software, gl, info.device_type != DeviceType::DiscreteGpu)
        });
        let mut problem = String::from("there is no graphics adapter with compute shaders");
        if let Ok(backend) = std::env::var("WGPU_BACKEND") {
            problem += &format!(" for WGPU_BACKEND={backend}");
            if wgpu::Backends::from_comma_list(&backend).is_empty() {
                return Err(Error::usage(
                    problem,
                    "set it to vulkan, metal, dx12 or gl, or unset it",
                ));
            }
        }
        for adapter in adapters {
            let descriptor =
                wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
            match pollster::block_on(adapter.request_device(&descriptor)) {
                Ok((device, queue)) => return Ok(Self { adapter, device, queue }),
                Err(error) => problem = format!("{} won't open: {error}", describe(&adapter)),
            }
        }
        Err(Error::usage(problem, INSTALL))
    }

    /// The adapter's name and back end.
    pub fn name(&self) -> String {
        describe(&self.adapter)
    }

    /// Whether the processor does the drawing.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == DeviceType::Cpu
    }

    /// The adapter.
    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// The device, which also states the limits.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The device's queue.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Refuses a picture that the adapter can't draw.
    pub fn check_size(&self, width: u32, height: u32) -> Result<()> {
        let limits = self.device.limits();
        let side = limits.max_texture_dimension_2d;
        // The largest target has four samples of eight bytes, and drivers count bytes in 31 bits.
        let most = (limits.max_buffer_size / 16).min((1 << 31) / 32 - 1);
        if width == 0 || height == 0 {
            let problem = format!("a picture of {width}×{height} has no pixels");
            return Err(Error::usage(problem, "give a width and a height of at least 1"));
        }
        if width.max(height) > side || u64::from(width) * u64::from(height) > most {
            let problem = format!("{} can't draw {width}×{height} pixels", self.name());
            let advice = format!("keep to {side} a side and {} million in all", most / 1_000_000);
            return Err(Error::usage(problem, advice));
        }
        Ok(())
    }

    /// Runs `work`, and turns what the device refuses into an error.
    pub(crate) fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|f| self.device.push_error_scope(f));
        let result = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        errors.first().map_or(result, |error| Err(self.failure(error)))
    }

    pub(crate) fn failure(&self, cause: impl std::fmt::Display) -> Error {
        let advice = "try a smaller picture, fewer strands or another WGPU_BACKEND";
        Error::usage(format!("{} failed: {cause}", self.name()), advice)
    }
}

fn describe(adapter: &Adapter) -> String {
    let info = adapter.get_info();
    format!("{} on {:?}", info.name, info.backend)
}

fn is_capable(adapter: &Adapter, limits: &wgpu::Limits) -> bool {
    let needs = DownlevelFlags::COMPUTE_SHADERS | DownlevelFlags::VERTEX_STORAGE;
    let floats = adapter.get_texture_format_features(wgpu::TextureFormat::Rgba16Float);
    adapter.get_downlevel_capabilities().flags.contains(needs)
        && floats.flags.sample_count_supported(4)
        && limits.max_storage_buffers_per_shader_stage >= 8
}
