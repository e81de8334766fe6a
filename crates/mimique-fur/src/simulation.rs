//! Moves the guides, in fixed steps between the poses that it is given.

use std::collections::HashSet;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use mimique_groom::{Nearby, RootFrame, Skin};
use mimique_mesh::Mesh;
use wgpu::{Buffer, CommandEncoder, Device, Queue, ShaderStages};

use crate::Coat;
use crate::collider::{Collider, GRID};
use crate::kernel::{self, Bindings, Bound, Kernel, TURN};

/// Steps a second. `simulate.wgsl` agrees.
const RATE: f64 = 120.0;

/// The most steps between two poses. After a longer wait, the skin's motion is squeezed into these.
const MOST_STEPS: u64 = 120;

/// Bytes in a `Point` of `common.wgsl`.
pub(crate) const POINT: usize = 8 * 16;

/// `Root` in `common.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Root {
    vertices: [u32; 3],
    spread: f32,
    weights: [f32; 2],
    lie: [f32; 2],
}

impl Root {
    pub fn new(RootFrame { root, lie, .. }: RootFrame, skin: &Skin, spread: f32) -> Self {
        let vertices = root.vertices.map(|vertex| skin.weld[vertex as usize]);
        Self { vertices, spread, weights: [root.weights[1], root.weights[2]], lie }
    }
}

/// `Guide` in `simulate.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Guide {
    root: Root,
    physics: [f32; 8],
    poses: [[f32; 12]; 2],
}

/// `Step` in `simulate.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Step {
    wind: Vec3,
    time: f32,
    share: f32,
    fresh: u32,
    guide_count: u32,
    sample_count: u32,
    first_sample: u32,
    cell: f32,
    crowd_cell: f32,
    crowd_norm: f32,
}

/// The guides of a [`Coat`] in motion.
pub struct Simulation {
    queue: Queue,
    bindings: Bindings,
    /// In the order in which they run.
    kernels: [Kernel; 5],
    steps: Buffer,
    pub(crate) points: Buffer,
    grid: Buffer,
    step: Step,
    point_count: u32,
    crowds: bool,
    /// The times of the first pose since the reset, and of the last.
    clock: Option<(f64, f64)>,
}

impl Simulation {
    /// Prepares to move a `coat` that has guides, on `mesh`.
    ///
    /// `positions` and `normals` hold four floats for each vertex, in world space.
    pub fn new(
        (device, queue): (&Device, &Queue),
        [positions, normals]: [&Buffer; 2],
        mesh: &Mesh,
        coat: &Coat,
    ) -> Self {
        let skin = Skin::new(mesh);
        let collider = Collider::new(mesh, &skin, coat);
        let (mut guides, mut points) = (Vec::new(), Vec::new());
        for guide in &coat.guides {
            let p = guide.physics;
            let physics = [p.stiffness, p.bend_stiffness, p.damping, p.gravity, p.self_collision];
            let physics = std::array::from_fn(|at| physics.get(at).copied().unwrap_or(0.0));
            guides.push(Guide {
                root: Root::new(guide.frame, &skin, 0.0),
                physics,
                poses: [[0.0; 12]; 2],
            });
            let root_from_head = guide.frame.axes(&skin).transpose();
            for &point in &guide.points {
                let mut record = [Vec3::ZERO.extend(0.0); POINT / 16];
                record[0] = (root_from_head * (point - guide.points[0])).extend(0.0);
                points.extend(record);
            }
        }
        let (crowd_cell, crowd_norm) = crowding(coat, collider.cell);
        let step = Step {
            guide_count: guides.len() as u32,
            sample_count: collider.sample_count,
            first_sample: collider.first_sample,
            cell: collider.cell,
            crowd_cell,
            crowd_norm,
            ..Step::zeroed()
        };
        let steps = kernel::turns(device, MOST_STEPS as usize + 1);
        let (tables, guides) =
            (kernel::filled(device, &collider.tables), kernel::filled(device, &guides));
        let (points, grid) =
            (kernel::filled(device, &points), kernel::blank(device, GRID.pow(3) * 4));
        let bound = [
            Bound::Turns(&steps),
            Bound::Read(positions),
            Bound::Read(normals),
            Bound::Read(&tables),
            Bound::Write(&guides),
            Bound::Write(&points),
            Bound::Write(&grid),
        ];
        let bindings = Bindings::new(device, ShaderStages::COMPUTE, &bound);
        let parts = [
            include_str!("shaders/root.wgsl"),
            include_str!("shaders/simulate.wgsl"),
            include_str!("shaders/collide.wgsl"),
        ];
        let module = kernel::module(device, coat.points, &parts);
        let kernels = ["follow", "crowd", "integrate", "sow", "settle"]
            .map(|entry| Kernel::new(device, &module, &[&bindings.layout], entry));
        let point_count = (coat.guides.len() * coat.points) as u32;
        let crowds = coat.guides.iter().any(|guide| guide.physics.self_collision > 0.0);
        let queue = queue.clone();
        Self {
            queue,
            bindings,
            kernels,
            steps,
            points,
            grid,
            step,
            point_count,
            crowds,
            clock: None,
        }
    }

    /// Has the next pose start from the groomed shape, at rest.
    pub fn reset(&mut self) {
        self.clock = None;
    }

    /// Sets the wind, in metres a second. One that isn't finite is none.
    pub fn set_wind(&mut self, wind: Vec3) {
        self.step.wind = if wind.is_finite() { wind.clamp_length_max(100.0) } else { Vec3::ZERO };
    }

    /// Steps up to `time` in seconds, at which the skin is as the buffers have it.
    ///
    /// A time no later than the last resets. Submit `encoder` before the next call.
    pub fn advance(&mut self, encoder: &mut CommandEncoder, time: f64) {
        let running = self.clock.filter(|&(_, last)| time > last && time.is_finite());
        let (start, last) = running.unwrap_or((time, time));
        self.clock = Some((start, time));
        let tick = |time: f64| ((time - start) * RATE + 1e-6) as u64;
        let count = (tick(time) - tick(last)).min(MOST_STEPS);
        let span = (time - last).min((MOST_STEPS + 1) as f64 / RATE);
        let mut steps = vec![Step { fresh: running.is_none().into(), ..self.step }];
        steps.extend((0..count).rev().map(|ago| {
            let elapsed = (tick(time) - ago) as f64 / RATE;
            let share = (1.0 - (time - start - elapsed) / span).clamp(0.0, 1.0) as f32;
            Step { time: (elapsed % 3600.0) as f32, share, ..self.step }
        }));
        kernel::write_turns(&self.queue, &self.steps, &steps);

        let [follow, crowd, integrate, sow, settle] = &self.kernels;
        let guides = self.step.guide_count;
        let mut run = |turn: usize, work: &[(&Kernel, u32)]| {
            encoder.clear_buffer(&self.grid, 0, None);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_bind_group(0, &self.bindings.group, &[(turn * TURN) as u32]);
            work.iter().for_each(|(kernel, threads)| kernel.run(&mut pass, *threads));
        };
        run(0, &[(follow, guides)]);
        let work = [(crowd, self.point_count), (integrate, guides)];
        (1..steps.len()).for_each(|turn| run(turn, &work[usize::from(!self.crowds)..]));
        run(0, &[(sow, self.step.sample_count), (settle, guides)]);
    }

    /// Waits for the device, and returns each guide's points in the world. `None` if it is lost.
    pub fn read_guides(&self, device: &Device) -> Option<Vec<Vec<Vec3>>> {
        let copy = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: self.points.size(),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&self.points, 0, &copy, 0, None);
        self.queue.submit([encoder.finish()]);
        copy.map_async(wgpu::MapMode::Read, .., |_| ());
        device.poll(wgpu::PollType::wait_indefinitely()).ok()?;
        let bytes = copy.get_mapped_range(..).ok()?;
        let shown = |point: &[u8]| bytemuck::pod_read_unaligned(&point[16..28]);
        let each = (self.point_count / self.step.guide_count) as usize * POINT;
        Some(bytes.chunks(each).map(|guide| guide.chunks(POINT).map(shown).collect()).collect())
    }
}

/// The cell in which guides feel each other, and one over the points that such a cell holds.
fn crowding(coat: &Coat, least: f32) -> (f32, f32) {
    let roots = Nearby::new(coat.guides.iter().map(|guide| guide.points[0]));
    let mut gaps: Vec<f32> =
        coat.guides.iter().map(|g| roots.nearest::<2>(g.points[0])[1].1).collect();
    gaps.sort_by(f32::total_cmp);
    let cell = (1.5 * gaps[gaps.len() / 2]).clamp(least, 8.0 * least);
    let points = coat.guides.iter().flat_map(|guide| &guide.points);
    let cells: HashSet<_> = points.map(|point| (point / cell).floor().as_ivec3()).collect();
    (cell, cells.len() as f32 / (coat.guides.len() * coat.points) as f32)
}
