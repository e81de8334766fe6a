//! The strands on the GPU: moved with their guides, shadowed and lit.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use mimique_groom::Skin;
use wgpu::{BindGroup, Buffer, CommandEncoder, Device, ShaderStages, TextureFormat, TextureView};

use crate::kernel::{self, Bindings, Bound, Kernel};
use crate::simulation::Root;
use crate::{Coat, Host, SHADOW_WGSL, Simulation};

/// Texels along a side of each of the four maps. `shadow.wgsl` agrees.
const MAP_SIDE: u32 = 256;
const MAP_TEXELS: u32 = 4 * MAP_SIDE * MAP_SIDE;

/// `Strand` in `common.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    root: Root,
    guides: [u32; 3],
    extent: f32,
    shares: [f32; 3],
    roughness: f32,
    root_color: Vec3,
    root_width: f32,
    tip_color: Vec3,
    tip_width: f32,
    bands: [f32; 3],
    specular: f32,
}

pub(crate) struct Strands {
    pub count: u32,
    pub point_count: u32,
    /// What `shade.wgsl` reads and writes, in its order. The last two are the dots and colours.
    pub buffers: [Buffer; 5],
    pub shadows: Bindings,
    sums: Buffer,
    moving: Bindings,
    shading: Bindings,
    /// In the order in which they run.
    kernels: [Kernel; 4],
}

impl Strands {
    pub fn new(host: &Host, skin: &Skin, coat: &Coat, simulation: &Simulation) -> Self {
        let device = host.device;
        let (mut records, mut rests) = (Vec::new(), Vec::<Vec4>::new());
        for strand in &coat.strands {
            records.push(Record {
                root: Root::new(strand.frame, skin, strand.spread),
                guides: strand.guides.map(|(guide, _)| guide as u32),
                extent: strand.extent,
                shares: strand.guides.map(|(_, weight)| weight),
                roughness: strand.roughness,
                root_color: strand.colors[0],
                root_width: strand.widths[0],
                tip_color: strand.colors[1],
                tip_width: strand.widths[1],
                bands: strand.bands,
                specular: strand.specular,
            });
            let root_from_head = strand.frame.axes(skin).transpose();
            let rest = |(&point, &open): (&Vec3, &f32)| {
                (root_from_head * (point - strand.points[0])).extend(open)
            };
            rests.extend(strand.points.iter().zip(&strand.open).map(rest));
        }
        let (count, point_count) = (records.len(), rests.len());
        let [curves, grounds, dots, colors] = [point_count, count, point_count, point_count]
            .map(|vectors| kernel::blank(device, 16 * vectors));
        let buffers = [kernel::filled(device, &records), curves, grounds, dots, colors];
        let rests = kernel::filled(device, &rests);
        let sums = kernel::blank(device, MAP_TEXELS as usize * 12);
        let maps = kernel::image(device, [2 * MAP_SIDE; 2], TextureFormat::Rgba16Float);
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        });

        let bound = [
            Bound::Read(host.positions),
            Bound::Read(host.normals),
            Bound::Read(&simulation.points),
            Bound::Read(&buffers[0]),
            Bound::Read(&rests),
            Bound::Write(&buffers[1]),
            Bound::Write(&buffers[2]),
            Bound::Write(&sums),
            Bound::Store(&maps, TextureFormat::Rgba16Float),
        ];
        let moving = Bindings::new(device, ShaderStages::COMPUTE, &bound);
        let shading = Bindings::new(device, ShaderStages::COMPUTE, &for_shading(&buffers, &maps));
        let stages = ShaderStages::COMPUTE | ShaderStages::FRAGMENT;
        let shadows =
            Bindings::new(device, stages, &[Bound::Filter(&maps), Bound::Sampler(&sampler)]);

        let module = |parts: [&str; 2]| {
            kernel::module(device, coat.points, &[host.prelude, SHADOW_WGSL, parts[0], parts[1]])
        };
        let mover =
            module([include_str!("shaders/root.wgsl"), include_str!("shaders/strands.wgsl")]);
        let [interpolate, splat, moments] = ["interpolate", "splat", "moments"]
            .map(|entry| Kernel::new(device, &mover, &[host.frame_layout, &moving.layout], entry));
        let shader =
            module([include_str!("shaders/distance.wgsl"), include_str!("shaders/shade.wgsl")]);
        let groups = [host.frame_layout, &shading.layout, &shadows.layout];
        let kernels = [interpolate, splat, moments, Kernel::new(device, &shader, &groups, "shade")];
        let (count, point_count) = (count as u32, point_count as u32);
        Self { count, point_count, buffers, shadows, sums, moving, shading, kernels }
    }

    /// Fills the shadow maps, the dots and the colours, given the skin's `depth` from the camera.
    pub fn light(
        &mut self,
        device: &Device,
        encoder: &mut CommandEncoder,
        frame: &BindGroup,
        depth: &TextureView,
    ) {
        self.shading.rebind(device, &for_shading(&self.buffers, depth));
        let [interpolate, splat, moments, shade] = &self.kernels;
        encoder.clear_buffer(&self.sums, 0, None);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, frame, &[]);
        pass.set_bind_group(1, &self.moving.group, &[]);
        interpolate.run(&mut pass, self.count);
        splat.run(&mut pass, self.point_count);
        moments.run(&mut pass, MAP_TEXELS);
        pass.set_bind_group(1, &self.shading.group, &[]);
        pass.set_bind_group(2, &self.shadows.group, &[]);
        shade.run(&mut pass, self.count);
    }
}

fn for_shading<'a>(buffers: &'a [Buffer; 5], depth: &'a TextureView) -> [Bound<'a>; 6] {
    let [strands, curves, grounds, dots, colors] = buffers;
    let [strands, curves, grounds] = [strands, curves, grounds].map(Bound::Read);
    [strands, curves, grounds, Bound::Write(dots), Bound::Write(colors), Bound::Load(depth)]
}
