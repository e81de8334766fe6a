//! A rig on the device, ready to be posed and drawn.

mod corners;
mod deform;
mod eyeball;
mod features;
mod he_torrance;
mod kit;
mod maps;
mod parts;
mod passes;
mod pipelines;
mod pores;
mod profile;
mod stage;
mod tables;
mod targets;

use glam::{BVec3, Mat4, Vec3};
use mimique_core::{Error, Result, Warnings};
use mimique_fur as fur;
use mimique_mesh::{Bounds, Pose};
use mimique_rig::{Neck, Relaxers, Rig};
use wgpu::{Buffer, BufferUsages, TextureFormat, TextureView};

use self::deform::{Deformer, Motion, Shaping, matrix};
use self::fur::{Fur, FurView, Host};
use self::parts::Parts;
use self::passes::Passes;
use self::pipelines::{FLOAT_BITS, LABELS, Pipelines};
use self::stage::{Extent, Stage, Views};
use self::targets::{Readback, Targets};
use crate::camera::{head_of, surface_bounds};
use crate::{Camera, Frame, Gpu, Shot, View};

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
            let mut pipelines = Pipelines::new(gpu.device());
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
                head: grown(head, 0.5 * reach),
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

    /// The names of a [`Frame`]'s labels: `background`, `fur`, and then the materials'.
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

    /// Gives each control a value, moves the `head`, and lets the fur follow up to `time` in seconds.
    pub fn pose(&mut self, controls: &[f64], head: Pose, time: f64) -> Result<()> {
        let (rig, count) = (&self.rig, self.rig.graph.controls().len());
        if controls.len() != count || !controls.iter().all(|value| value.is_finite()) {
            let problem = format!("{} values can't pose {count} controls", controls.len());
            return Err(Error::usage(problem, "give a finite number for each control"));
        }
        let values = rig.graph.evaluate(controls);
        let (turn, world_from_rig) = self.neck.map_or((None, head), |neck| {
            let (turn, whole) = neck.split(head);
            (Some((neck.joint, turn)), whole)
        });
        let joints = rig.skeleton.turned_motions(&values, turn);
        let weights: Vec<_> = rig.shapes.iter().map(|shape| values[shape.node] as f32).collect();
        let mut points = Vec::new();
        let shaping = if rig.relaxations.iter().any(|relaxation| values[relaxation.node] > 0.0) {
            rig.shape_into(&values, &mut points);
            self.relaxers.apply(&values, &mut points);
            Shaping::Points(&points)
        } else {
            Shaping::Weights(&weights)
        };
        let motion = Motion { shaping, joints: &joints, world_from_rig, world_from_head: head };
        self.apply(&motion, self.whole, time)
    }

    /// As [`Scene::pose`], given the place of every vertex in the head's own space.
    pub fn pose_points(&mut self, points: &[Vec3], head: Pose, time: f64) -> Result<()> {
        let count = self.rig.mesh.points.len();
        if points.len() != count || !points.iter().all(|point| point.is_finite()) {
            let problem = format!("{} points can't pose {count} vertices", points.len());
            return Err(Error::usage(problem, "give a finite point for each vertex"));
        }
        let whole = Bounds::of(points.iter().copied())
            .map_or(self.whole, |own| grown(own, 0.5 * self.extent.head));
        let shaping = Shaping::Points(points);
        self.apply(
            &Motion { shaping, joints: &[], world_from_rig: head, world_from_head: head },
            whole,
            time,
        )
    }

    /// Deforms the mesh, which then lies within `whole` in the rig's own space.
    fn apply(&mut self, motion: &Motion<'_>, whole: Bounds, time: f64) -> Result<()> {
        let (gpu, world_from_head) = (&self.gpu, matrix(motion.world_from_head));
        if !(world_from_head.is_finite() && time.is_finite()) {
            return Err(Error::usage(
                "the head's pose or the time is unusable",
                "give finite numbers",
            ));
        }
        let moved = |corner: u32| {
            let sides = BVec3::new(corner & 1 > 0, corner & 2 > 0, corner & 4 > 0);
            matrix(motion.world_from_rig)
                .transform_point3(Vec3::select(sides, whole.max, whole.min))
        };
        self.extent.whole = Bounds::of((0..8).map(moved)).unwrap_or(whole);
        self.world_from_head = world_from_head;
        gpu.guarded(|| {
            let mut encoder = gpu.device().create_command_encoder(&Default::default());
            self.deformer.pose(gpu, &mut encoder, motion);
            if let Some(fur) = &mut self.fur {
                if std::mem::take(&mut self.is_reset) {
                    fur.reset();
                }
                fur.advance(&mut encoder, time);
            }
            gpu.queue().submit([encoder.finish()]);
            Ok(())
        })
    }

    /// Refuses a `shot` that can't be drawn, before any is.
    pub fn check(&self, shot: &Shot) -> Result<()> {
        shot.validate(self.rig.mesh.points.len())?;
        self.gpu.check_size(shot.width, shot.height)?;
        let [width, height] = [shot.width, shot.height].map(|side| side * shot.supersampling);
        let place = format!("with a supersampling of {}", shot.supersampling);
        self.gpu.check_size(width, height).map_err(|error| error.at(place))
    }

    /// Draws on `target`, which has the shot's size and this `format`, and returns without waiting.
    ///
    /// Float and sRGB formats are given linear light, and others sRGB values. Alpha is straight.
    pub fn draw(&mut self, shot: &Shot, target: &TextureView, format: TextureFormat) -> Result<()> {
        self.check(shot)?;
        self.gpu.clone().guarded(|| {
            self.submit(shot, (target, format), None);
            Ok(())
        })
    }

    /// Draws a picture and reads it back.
    pub fn render(&mut self, shot: &Shot) -> Result<Frame> {
        self.check(shot)?;
        let (gpu, width, height) = (self.gpu.clone(), shot.width, shot.height);
        gpu.guarded(|| {
            let [picture, maps] = std::mem::take(&mut self.readbacks);
            let reuse = |old, format| Readback::reuse(old, gpu.device(), [width, height], format);
            let (picture, maps) = (reuse(picture, FLOAT_BITS), shot.maps.then(|| reuse(maps, LABELS)));
            self.submit(shot, (&picture.view, FLOAT_BITS), maps.as_ref().map(|maps| &maps.view));
            let pixels = picture.read(&gpu)?;
            let texels =
                maps.as_ref().map_or(Ok(Vec::new()), |maps| maps.read::<[u32; 2]>(&gpu))?;
            let (labels, depth) = texels
                .into_iter()
                .map(|[label, bits]| {
                    (label as u16, if label == 0 { f32::INFINITY } else { f32::from_bits(bits) })
                })
                .unzip();
            self.readbacks = [Some(picture), maps];
            Ok(Frame { width, height, pixels, labels, depth })
        })
    }

    fn submit(
        &mut self,
        shot: &Shot,
        (target, format): (&TextureView, TextureFormat),
        maps: Option<&TextureView>,
    ) {
        let (gpu, device, mesh) = (&self.gpu, self.gpu.device(), &self.rig.mesh);
        let (layouts, views) = (&self.pipelines.layouts, Views::new(shot, self.extent));
        let groups = &self.stage.set(gpu, &layouts.frame, &self.deformer, shot, &views);
        let size = [shot.width, shot.height].map(|side| side * shot.supersampling);
        self.targets.take_if(|old| old.size != size);
        let targets = &*self.targets.get_or_insert_with(|| Targets::new(device, layouts, size));
        let edges = (shot.view == View::Wireframe).then(|| {
            &*self.edges.get_or_insert_with(|| {
                let material = |polygon| {
                    mesh.polygon_materials.get(polygon).map(|&m: &u32| &mesh.materials[m as usize])
                };
                let edges =
                    corners::edges(mesh, |polygon| material(polygon).is_none_or(parts::is_visible));
                kit::filled(device, &edges, BufferUsages::VERTEX)
            })
        });
        let fur = self.fur.as_mut().filter(|_| shot.fur && shot.view == View::Shaded);
        let mut passes = Passes {
            shot,
            parts: &self.parts,
            pipelines: &mut self.pipelines,
            groups,
            targets,
            fur,
        };

        let mut commands = device.create_command_encoder(&Default::default());
        let (encoder, eye) = (&mut commands, shot.camera.eye());
        let mut clock = std::time::Instant::now();
        let timing = std::env::var_os("MIMIQUE_TIMES").is_some();
        let cpu = || {
            std::fs::read_dir("/proc/self/task")
                .unwrap()
                .map(|t| {
                    std::fs::read_to_string(t.unwrap().path().join("schedstat"))
                        .unwrap()
                        .split(' ')
                        .next()
                        .unwrap()
                        .parse::<f64>()
                        .unwrap()
                        / 1e6
                })
                .sum::<f64>()
        };
        let mut used = if timing { cpu() } else { 0.0 };
        let mut lap = |encoder: &mut wgpu::CommandEncoder, name: &str| {
            if timing {
                gpu.queue().submit([std::mem::replace(
                    encoder,
                    device.create_command_encoder(&Default::default()),
                )
                .finish()]);
                device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
                eprint!("{name} {:.0} ({}) | ", cpu() - used, clock.elapsed().as_millis());
                (used, clock) = (cpu(), std::time::Instant::now());
            }
        };
        lap(encoder, "\npose");
        self.deformer.occlude(encoder);
        lap(encoder, "occlude");
        passes.shadows(encoder, &self.stage.layers);
        lap(encoder, "shadows");
        passes.skin_buffers(encoder);
        lap(encoder, "buffers");
        if let Some(fur) = &mut passes.fur {
            let (frame, depth) = (&groups.lit, &targets.skin.depth);
            fur.prepare(encoder, &FurView { frame, size, depth });
        }
        lap(encoder, "fur");
        passes.light_skin(gpu.queue(), encoder);
        lap(encoder, "skin");
        passes.picture(encoder, edges, self.world_from_head.inverse().transform_point3(eye));
        lap(encoder, "picture");
        passes.finish(encoder, target, format);
        lap(encoder, "finish");
        if let Some(maps) = maps {
            let depth = kit::target(device, &kit::describe([shot.width, shot.height], kit::DEPTH));
            passes.labels(encoder, maps, &depth);
        }
        gpu.queue().submit([commands.finish()]);
    }
}

fn grown(bounds: Bounds, by: f32) -> Bounds {
    Bounds { min: bounds.min - by, max: bounds.max + by }
}
