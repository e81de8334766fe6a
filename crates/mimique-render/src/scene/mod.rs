//! A rig on the device, ready to be posed and drawn.

mod corners;
mod deform;
mod drawing;
mod eyeball;
mod features;
mod he_torrance;
mod kit;
mod look;
mod maps;
mod parts;
mod passes;
mod pipelines;
mod pores;
mod posing;
mod profile;
mod stage;
mod tables;
mod targets;

use glam::{Mat4, Vec3};
use mimique_core::{Error, Result, Warnings};
use mimique_fur::{Fur, Host};
use mimique_mesh::{Bounds, Pose};
use mimique_rig::{Neck, Relaxers, Rig};
use wgpu::Buffer;

use self::deform::Deformer;
use self::parts::Parts;
use self::pipelines::Pipelines;
use self::stage::{Extent, Stage};
use self::targets::{Readback, Targets};
use crate::camera::{head_of, surface_bounds};
use crate::{Camera, Gpu};

/// What a [`Scene`] is built with.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SceneOptions {
    /// Whether the rig's grooms are grown.
    pub fur: bool,
    /// The number of strands, in place of the grooms' own.
    pub strands: Option<u32>,
}

impl Default for SceneOptions {
    fn default() -> Self {
        Self { fur: true, strands: None }
    }
}

/// A rig on a graphics adapter. It starts in its rest pose.
pub struct Scene {
    gpu: Gpu,
    rig: Rig,
    neck: Option<Neck>,
    relaxers: Relaxers,
    /// The boxes round the head and round the whole mesh at rest, with their fur.
    head: Bounds,
    whole: Bounds,
    /// Where the pose has put them.
    extent: Extent,
    world_from_head: Mat4,
    parts: Parts,
    deformer: Deformer,
    fur: Option<Fur>,
    /// Whether the next pose finds the fur at rest.
    is_reset: bool,
    stage: Stage,
    pipelines: Pipelines,
    edges: Option<Buffer>,
    targets: Option<Targets>,
    /// Where [`Scene::render`] has the picture and the maps drawn.
    readbacks: [Option<Readback>; 2],
}

impl Scene {
    /// Uploads `rig`. A texture that can't be read is left out, with a warning.
    pub fn new(
        gpu: &Gpu,
        rig: &Rig,
        options: &SceneOptions,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        rig.validate()?;
        let mesh = &rig.mesh;
        let whole = surface_bounds(rig)
            .ok_or_else(|| Error::input("it has no polygons to draw", "give a mesh with faces"))?;
        let mut scene = gpu.guarded(|| {
            let (head, weld) = (head_of(rig, whole), rig.weld_map());
            let mut pipelines = Pipelines::new(gpu);
            let (parts, solid) =
                Parts::new(gpu, rig, &weld, &pipelines.layouts.material, warnings)?;
            let deformer = Deformer::new(gpu, rig, &weld, &solid, head)?;
            let host = Host {
                device: gpu.device(),
                queue: gpu.queue(),
                positions: &deformer.positions,
                normals: &deformer.normals,
                prelude: &stage::prelude(),
                frame_layout: &pipelines.layouts.frame.raw,
            };
            let fur =
                if options.fur { Fur::new(&host, rig, options.strands, warnings)? } else { None };
            pipelines.layouts.fur = fur.as_ref().map(|fur| fur.shadow_layout().clone());
            let reach = fur.as_ref().map_or(0.0, Fur::reach);
            Ok(Self {
                gpu: gpu.clone(),
                rig: rig.clone(),
                neck: rig.neck(),
                relaxers: Relaxers::new(rig),
                head: grown(head, 0.3 * reach),
                whole: grown(whole, reach + 0.15 * head.size().max_element()),
                extent: Extent { whole, head: 0.5 * head.size().length() + reach },
                world_from_head: Mat4::IDENTITY,
                parts,
                deformer,
                fur,
                is_reset: true,
                stage: Stage::new(gpu, mesh.points.len()),
                pipelines,
                edges: None,
                targets: None,
                readbacks: [None, None],
            })
        })?;
        scene.pose(&rig.graph.defaults(), Pose::IDENTITY, 0.0)?;
        scene.reset();
        Ok(scene)
    }

    /// The box round the head at rest, which [`Scene::camera`] frames.
    pub fn framing(&self) -> Bounds {
        self.head
    }

    /// A camera in front of the face.
    pub fn camera(&self) -> Camera {
        Camera::framing(self.head)
    }

    /// The names of a [`Frame`](crate::Frame)'s labels: `background`, `fur`, and then the materials'.
    pub fn labels(&self) -> &[String] {
        &self.parts.labels
    }

    /// How many strands of fur it has.
    pub fn strands(&self) -> u32 {
        self.fur.as_ref().map_or(0, Fur::strands)
    }

    /// Makes the next pose start the fur from rest, whatever came before.
    pub fn reset(&mut self) {
        self.is_reset = true;
    }

    /// Sets the wind, in metres a second.
    pub fn set_wind(&mut self, wind: Vec3) {
        self.fur.iter_mut().for_each(|fur| fur.set_wind(wind));
    }
}

fn grown(bounds: Bounds, by: f32) -> Bounds {
    Bounds { min: bounds.min - by, max: bounds.max + by }
}
