//! A ball with fur, and a simulation whose skin is posed on the CPU.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4, vec2, vec3};
use mimique_core::Warnings;
use mimique_fur::{Coat, Simulation};
use mimique_groom::{GrowOptions, Skin, grow};
use mimique_mesh::{Mesh, vertex_normals};
use mimique_rig::Rig;

pub const RADIUS: f32 = 0.05;

/// A ball with `guides` of `length` all over. V runs up it.
pub fn ball(guides: usize, length: f32) -> Rig {
    let uv = |at: u32| vec2((at % 33) as f32 / 32.0, (at / 33) as f32 / 16.0);
    let point = |uv: Vec2| {
        let (ring, round) = ((uv.y * PI).sin().max(0.0), Vec2::from_angle(uv.x.fract() * TAU));
        vec3(ring * round.y, -(uv.y * PI).cos(), ring * round.x) * RADIUS
    };
    let uvs: Vec<Vec2> = (0..33 * 17).map(uv).collect();
    let quads = (0..33 * 16).filter(|at| at % 33 < 32).map(|at| [at, at + 1, at + 34, at + 33]);
    let mut rig = Rig::default();
    rig.mesh = Mesh::new(uvs.iter().copied().map(point).collect(), quads.collect());
    (rig.mesh.uvs, rig.mesh.corner_uvs) = (uvs, rig.mesh.polygons.corners().to_vec());
    let mut options = GrowOptions::default();
    (options.guides, options.length) = (guides, length.into());
    rig.grooms.push(grow(&rig.mesh, &[1.0; 33 * 17], &options).unwrap());
    rig.grooms[0].strands = 2000;
    rig
}

pub struct Stage {
    device: wgpu::Device,
    queue: wgpu::Queue,
    vertices: [wgpu::Buffer; 2],
    triangles: Vec<[u32; 3]>,
    weld: Vec<u32>,
    pub simulation: Simulation,
}

impl Stage {
    pub fn new(rig: &Rig) -> Option<Self> {
        let instance = wgpu::InstanceDescriptor::new_without_display_handle().with_env();
        let adapter = wgpu::Instance::new(instance).request_adapter(&Default::default());
        let Ok(adapter) = pollster::block_on(adapter) else {
            return mimique_testkit::skip("a graphics adapter");
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        let vertices = [(); 2].map(|()| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: 16 * rig.mesh.points.len() as u64,
                usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            })
        });
        let coat = Coat::new(rig, Some(200), &mut Warnings::new()).unwrap();
        let simulation = Simulation::new((&device, &queue), vertices.each_ref(), &rig.mesh, &coat);
        let Skin { triangles, weld, .. } = Skin::new(&rig.mesh);
        Some(Self { device, queue, vertices, triangles, weld, simulation })
    }

    /// The guides at `time`, when the skin has these `points`.
    pub fn at(&mut self, time: f64, points: &[Vec3]) -> Vec<Vec<Vec3>> {
        let normals = vertex_normals(points, &self.triangles, Some(&self.weld));
        for (buffer, vectors) in self.vertices.iter().zip([points, &normals]) {
            let vectors: Vec<Vec4> = vectors.iter().map(|vector| vector.extend(1.0)).collect();
            self.queue.write_buffer(buffer, 0, bytemuck::cast_slice(&vectors));
        }
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.simulation.advance(&mut encoder, time);
        self.queue.submit([encoder.finish()]);
        self.simulation.read_guides(&self.device).unwrap()
    }
}
