//! Simulates and draws fur on the GPU.
//!
//! A [`Coat`] is a rig's strands at rest, made on the CPU. A [`Simulation`] moves its guides.
//! [`Fur`] holds both, and draws inside the passes of a renderer, its [`Host`].

mod canvas;
mod coat;
mod collider;
mod kernel;
mod simulation;
mod strands;

use glam::Vec3;
use mimique_core::{Error, Result, Warnings};
use mimique_groom::Skin;
use mimique_rig::Rig;
use wgpu::{
    BindGroup, BindGroupLayout, Buffer, CommandEncoder, Device, Queue, RenderPass, TextureView,
};

pub use coat::{Coat, Strand};
pub use simulation::Simulation;

/// Declares group 2 and, for shaders that light the skin, `through_fur(lamp, point)` and
/// `through_fur_all_round(point)`. It goes after [`Host::prelude`].
pub const SHADOW_WGSL: &str = include_str!("shaders/shadow.wgsl");

/// The renderer that fur is drawn in.
pub struct Host<'a> {
    /// Its device.
    pub device: &'a Device,
    /// That device's queue.
    pub queue: &'a Queue,
    /// Four floats for each vertex: its place in the world.
    pub positions: &'a Buffer,
    /// Four floats for each vertex: its normal in the world, and how open the head leaves it.
    pub normals: &'a Buffer,
    /// The WGSL that describes the camera and the light.
    pub prelude: &'a str,
    /// Group 0 of that WGSL.
    pub frame_layout: &'a BindGroupLayout,
}

/// One picture of the fur.
pub struct FurView<'a> {
    /// Group 0, with the head's shadow maps drawn.
    pub frame: &'a BindGroup,
    /// Its pixels across and down.
    pub size: [u32; 2],
    /// The skin's depth from the camera, with one sample a pixel.
    pub depth: &'a TextureView,
}

/// A rig's grooms on a device.
pub struct Fur {
    device: Device,
    reach: f32,
    simulation: Simulation,
    strands: strands::Strands,
    canvas: canvas::Canvas,
}

impl Fur {
    /// Grows `strands` in all, or as many as the grooms of a valid `rig` ask for. `None` if that is none.
    pub fn new(
        host: &Host,
        rig: &Rig,
        strands: Option<u32>,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>> {
        if rig.grooms.is_empty() {
            return Ok(None);
        }
        check_limits(&host.device.limits(), rig, strands)?;
        let coat = Coat::new(rig, strands, warnings)?;
        if coat.strands.is_empty() {
            return Ok(None);
        }
        let vertices = [host.positions, host.normals];
        let simulation = Simulation::new((host.device, host.queue), vertices, &rig.mesh, &coat);
        let strands = strands::Strands::new(host, &Skin::new(&rig.mesh), &coat, &simulation);
        let canvas = canvas::Canvas::new(host, coat.points, &strands);
        Ok(Some(Self {
            device: host.device.clone(),
            reach: coat.reach,
            simulation,
            strands,
            canvas,
        }))
    }

    /// How many strands are drawn.
    pub fn strands(&self) -> u32 {
        self.strands.count
    }

    /// The metres that the coat stands off the skin, with room to sway.
    pub fn reach(&self) -> f32 {
        self.reach
    }

    /// As [`Simulation::reset`].
    pub fn reset(&mut self) {
        self.simulation.reset();
    }

    /// As [`Simulation::set_wind`].
    pub fn set_wind(&mut self, wind: Vec3) {
        self.simulation.set_wind(wind);
    }

    /// As [`Simulation::advance`].
    pub fn advance(&mut self, encoder: &mut CommandEncoder, time: f64) {
        self.simulation.advance(encoder, time);
    }

    /// Makes the fur's shadows and its picture. It must have advanced at least once.
    pub fn prepare(&mut self, encoder: &mut CommandEncoder, view: &FurView) {
        self.strands.light(&self.device, encoder, view.frame, view.depth);
        self.canvas.draw(&self.device, encoder, view, &self.strands);
    }

    /// Blends the prepared picture into a pass with four samples of `Rgba16Float` and `Depth32Float`.
    pub fn draw(&self, pass: &mut RenderPass) {
        self.canvas.overlay(pass, false);
    }

    /// Writes `FUR_LABEL` and the depth where fur covers half a pixel, in a pass with `Rg32Uint`.
    pub fn draw_labels(&self, pass: &mut RenderPass) {
        self.canvas.overlay(pass, true);
    }

    /// The layout of the group that [`SHADOW_WGSL`] declares.
    pub fn shadow_layout(&self) -> &BindGroupLayout {
        &self.strands.shadows.layout
    }

    /// That group, which [`Fur::prepare`] fills.
    pub fn shadows(&self) -> &BindGroup {
        &self.strands.shadows.group
    }
}

fn check_limits(limits: &wgpu::Limits, rig: &Rig, strands: Option<u32>) -> Result<()> {
    // Beyond a gibibyte a buffer, the strands would take minutes and tens of gigabytes to grow.
    let bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 30);
    let points = coat::points_for(rig) as u64;
    let strands = coat::counts(&rig.grooms, strands).into_iter().map(u64::from).sum();
    let guides = rig.grooms.iter().map(|groom| groom.guides.len() as u64).sum();
    for (what, count, most) in [
        ("strands", strands, bytes / (16 * points)),
        ("guides", guides, bytes / (simulation::POINT as u64 * points)),
        // The grid of the nearest skin holds a vertex in 24 bits.
        ("vertices", rig.mesh.points.len() as u64, 1 << 24),
    ] {
        if count > most {
            let problem = format!("the adapter can't draw fur with {count} {what}");
            return Err(Error::usage(problem, format!("use at most {most} {what}")));
        }
    }
    Ok(())
}
