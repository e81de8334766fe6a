//! Poses the mesh in compute shaders, and finds its normals, compression and ambient occlusion.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, Quat, Vec3, Vec4};
use mimique_core::{Error, Result};
use mimique_mesh::{Bounds, Pose};
use mimique_rig::Rig;
use wgpu::{BindGroup, Buffer, BufferUsages, CommandEncoder, ComputePipeline, ShaderStages};

use super::kit::{self, Layout, Slot, source};
use super::tables::Tables;
use crate::Gpu;

/// Occlusion is found along both ways of this many axes.
const AXES: usize = 14;
/// Texels across each of its height maps.
const GRID: usize = 112;
/// Threads in a row of a dispatch, which keeps the count of groups within every adapter's limit.
const ROW: u32 = 1 << 20;
/// The bytes of a vertex's `Extras`.
const EXTRAS: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Job {
    world_from_rig: Mat4,
    world_from_head: Mat4,
    ball: Vec4,
    vertex_count: u32,
    sample_count: u32,
    rest: u32,
    shapes: u32,
    skin: u32,
    fans: u32,
    samples: u32,
    joints: u32,
    given: u32,
    padding: [u32; 3],
}

/// What moves the vertices, in the order in which it does.
pub(super) struct Motion<'a> {
    pub shaping: Shaping<'a>,
    /// Each joint's whole motion. Those left out are still.
    pub joints: &'a [Pose],
    pub world_from_rig: Pose,
    /// Where that leaves the head.
    pub world_from_head: Pose,
}

pub(super) enum Shaping<'a> {
    /// A weight for each shape.
    Weights(&'a [f32]),
    /// The vertices themselves.
    Points(&'a [Vec3]),
}

pub(super) struct Deformer {
    pub positions: Buffer,
    pub normals: Buffer,
    pub extras: Buffer,
    job: Job,
    /// Where the vertices of [`Shaping::Points`] start in `motion`.
    given: u32,
    uniform: Buffer,
    motion: Buffer,
    heights: Buffer,
    group: BindGroup,
    posing: [ComputePipeline; 2],
    occluding: [ComputePipeline; 3],
    is_occluded: bool,
}

pub(super) fn matrix(pose: Pose) -> Mat4 {
    Mat4::from_rotation_translation(pose.rotation.normalize().as_quat(), pose.translation.as_vec3())
}

impl Deformer {
    /// Of the triangles that are `solid`, those near the `head` block ambient light.
    pub fn new(
        gpu: &Gpu,
        rig: &Rig,
        weld: &[u32],
        solid: &[[u32; 3]],
        head: Bounds,
    ) -> Result<Self> {
        let (device, points) = (gpu.device(), &rig.mesh.points);
        let ball = head.center().extend((0.5 * head.size().length()).max(1e-6));
        let is_near = |triangle: &[u32; 3]| {
            Bounds::of(triangle.map(|vertex| points[vertex as usize])).is_some_and(|own| {
                head.center().clamp(own.min, own.max).distance(head.center()) < 1.2 * ball.w
            })
        };
        let occluders: Vec<_> = solid.iter().copied().filter(is_near).collect();
        let tables = Tables::new(rig, weld, &occluders, 1.2 * ball.w / GRID as f32);
        let limits = device.limits();
        let most = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let needed = (4 * tables.words.len()).max(EXTRAS * points.len()) as u64;
        if needed > most {
            let (name, needed, most) = (gpu.name(), needed >> 20, most >> 20);
            let problem =
                format!("the rig needs a buffer of {needed} MiB, and {name} allows {most}");
            return Err(Error::usage(problem, "draw a lighter mesh, or one with fewer shapes"));
        }
        let joints = rig.shapes.len() as u32;
        let given = joints + 3 * rig.skeleton.joints.len() as u32 + 1;
        let Tables { words, rest, shapes, skin, fans, samples, sample_count } = tables;
        let job = Job {
            ball,
            vertex_count: points.len() as u32,
            sample_count,
            rest,
            shapes,
            skin,
            fans,
            samples,
            joints,
            ..Job::zeroed()
        };

        let storage = |bytes| kit::zeros(device, bytes, BufferUsages::STORAGE);
        let [positions, normals, extras] =
            [16, 16, EXTRAS].map(|each| storage(each * points.len()));
        let motion = storage(16 * (given as usize + points.len()));
        let heights = storage(4 * 2 * AXES * GRID * GRID);
        let uniform = kit::zeros(device, size_of::<Job>(), BufferUsages::UNIFORM);
        let words = kit::filled(device, &words, BufferUsages::STORAGE);
        let axes = kit::filled(device, &axes(), BufferUsages::UNIFORM);
        use Slot::{Storage, Uniform, Writable};
        let slots = [Uniform, Storage, Storage, Writable, Writable, Writable, Writable, Uniform];
        let layout = Layout::new(device, 0, &slots.map(|slot| (slot, ShaderStages::COMPUTE)));
        let buffers = [&uniform, &words, &motion, &positions, &normals, &extras, &heights, &axes];
        let group = layout.bind(device, buffers.map(Buffer::as_entire_binding));

        let constants = format!("const AXES = {AXES}u; const GRID = {GRID}u; const ROW = {ROW}u;");
        let module = kit::shader(device, &[&constants, source!("deform")]);
        let layout = kit::pipeline_layout(device, &[&layout.raw]);
        let pipeline = |entry| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry),
                layout: Some(&layout),
                module: &module,
                entry_point: Some(entry),
                compilation_options: Default::default(),
                cache: None,
            })
        };
        Ok(Self {
            positions,
            normals,
            extras,
            job,
            given,
            uniform,
            motion,
            heights,
            group,
            posing: ["pose", "surface"].map(pipeline),
            occluding: ["scatter", "gather", "soften"].map(pipeline),
            is_occluded: false,
        })
    }

    /// Fills `positions`, and the directions in `normals`.
    pub fn pose(&mut self, gpu: &Gpu, encoder: &mut CommandEncoder, motion: &Motion<'_>) {
        let mut rows = vec![Vec4::ZERO; self.given as usize];
        for (&joint, rows) in
            motion.joints.iter().zip(rows[self.job.joints as usize..].chunks_mut(3))
        {
            let shift = matrix(joint) - Mat4::IDENTITY;
            rows.copy_from_slice(&[0, 1, 2].map(|row| shift.row(row)));
        }
        self.job.given = match motion.shaping {
            Shaping::Weights(weights) => {
                rows.iter_mut().zip(weights).for_each(|(row, &weight)| row.x = weight);
                0
            }
            Shaping::Points(points) => {
                rows.extend(points.iter().map(|point| point.extend(1.0)));
                self.given
            }
        };
        self.job.world_from_rig = matrix(motion.world_from_rig);
        self.job.world_from_head = matrix(motion.world_from_head);
        gpu.queue().write_buffer(&self.motion, 0, bytemuck::cast_slice(&rows));
        gpu.queue().write_buffer(&self.uniform, 0, bytemuck::bytes_of(&self.job));
        self.run(encoder, &self.posing, [self.job.vertex_count; 2]);
        self.is_occluded = false;
    }

    /// Finds the ambient occlusion, once for each pose that is drawn.
    pub fn occlude(&mut self, encoder: &mut CommandEncoder) {
        if !std::mem::replace(&mut self.is_occluded, true) {
            let Job { sample_count, vertex_count, .. } = self.job;
            encoder.clear_buffer(&self.heights, 0, None);
            self.run(encoder, &self.occluding, [sample_count, vertex_count, vertex_count]);
        }
    }

    fn run<const N: usize>(
        &self,
        encoder: &mut CommandEncoder,
        steps: &[ComputePipeline; N],
        threads: [u32; N],
    ) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.group, &[]);
        for (step, count) in steps.iter().zip(threads).filter(|pair| pair.1 > 0) {
            pass.set_pipeline(step);
            pass.dispatch_workgroups(count.min(ROW).div_ceil(64), count.div_ceil(ROW), 1);
        }
    }
}

/// Frames whose Z axes spread over a hemisphere, in pairs mirrored in X so as to favour no side.
fn axes() -> Vec<Vec4> {
    let frames = (0..AXES / 2).flat_map(|index| {
        let z = (index as f32 + 0.5) / (AXES / 2) as f32;
        let (sine, cosine) = (((index as f32 * 0.618_034 + 0.2).fract() - 0.5) * 3.0).sin_cos();
        let way = (Vec3::new(cosine, sine, 0.0) * (1.0 - z * z).sqrt()).with_z(z);
        let frame = Mat3::from_quat(Quat::from_rotation_arc(Vec3::Z, way));
        [frame, Mat3::from_diagonal(Vec3::new(-1.0, 1.0, 1.0)) * frame]
    });
    frames.flat_map(|frame| [0, 1, 2].map(|column| frame.col(column).extend(0.0))).collect()
}
