//! Drawing a scene on a caller's texture, or into memory.

use mimique_core::{Error, Result};
use mimique_fur::FurView;
use wgpu::{BufferUsages, TextureFormat, TextureView};

use super::passes::Passes;
use super::pipelines::{FLOAT_BITS, LABELS};
use super::stage::Views;
use super::targets::{Readback, Targets};
use super::{Scene, corners, kit};
use crate::{Frame, Shot, View};

impl Scene {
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
        let (width, height) = (target.texture().width(), target.texture().height());
        if (width, height) != (shot.width, shot.height) {
            let problem = format!(
                "a shot of {}×{} can't fill a target of {width}×{height}",
                shot.width, shot.height
            );
            return Err(Error::usage(problem, "give them the same size"));
        }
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
            let (picture, maps) =
                (reuse(picture, FLOAT_BITS), shot.maps.then(|| reuse(maps, LABELS)));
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
            let upload = || kit::filled(device, &corners::edges(mesh), BufferUsages::VERTEX);
            &*self.edges.get_or_insert_with(upload)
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
        self.deformer.occlude(encoder);
        passes.shadows(encoder, &self.stage.layers);
        passes.skin_buffers(encoder);
        if let Some(fur) = &mut passes.fur {
            let (frame, depth) = (&groups.lit, &targets.skin.depth);
            fur.prepare(encoder, &FurView { frame, size, depth });
        }
        passes.light_skin(gpu.queue(), encoder);
        passes.picture(encoder, edges, self.world_from_head.inverse().transform_point3(eye));
        passes.finish(encoder, target, format);
        if let Some(maps) = maps {
            let depth = kit::target(device, &kit::describe([shot.width, shot.height], kit::DEPTH));
            passes.labels(encoder, maps, &depth);
        }
        gpu.queue().submit([commands.finish()]);
    }
}
