//! The passes of one frame.
//!
//! Skin is drawn into buffers, lit once a pixel and blurred. The picture is then drawn with four
//! samples a pixel: skin takes its colour from those buffers, and all else is lit as it is drawn.

use glam::Vec3;
use mimique_fur::Fur;
use mimique_mesh::Alpha;
use wgpu::{Buffer, Color, CommandEncoder, LoadOp, Queue, RenderPass, TextureFormat, TextureView};

use super::features::Features;
use super::kit::{self, EMPTY, FAR};
use super::parts::{Part, Parts};
use super::pipelines::{FLOAT_BITS, Pipelines, Step};
use super::profile::Cascade;
use super::stage::Groups;
use super::targets::Targets;
use crate::{Shot, SkinSpecular, View};

/// No light, at a relief beyond any skin's.
const NO_SKIN: LoadOp<Color> = LoadOp::Clear(Color { a: 60_000.0, ..Color::BLACK });

pub(super) struct Passes<'a> {
    pub shot: &'a Shot,
    pub parts: &'a Parts,
    pub pipelines: &'a mut Pipelines,
    pub groups: &'a Groups,
    pub targets: &'a Targets,
    /// The fur, if this shot shows it.
    pub fur: Option<&'a mut Fur>,
}

impl Passes<'_> {
    fn is_shaded(&self) -> bool {
        self.shot.view == View::Shaded
    }

    fn has_skin(&self) -> bool {
        self.is_shaded() && self.parts.list.iter().any(|part| part.is_skin)
    }

    /// Draws `part` as `step` has it, for the lamp of this index if it is a shadow.
    fn draw(&mut self, pass: &mut RenderPass<'_>, part: &Part, step: Step, lamp: u32) {
        let fur = self
            .fur
            .as_ref()
            .filter(|_| matches!(step, Step::Opaque | Step::Masked | Step::Blended));
        let features = part.features
            | Features::FUR.when(fur.is_some())
            | Features::CLAY.when(!self.is_shaded())
            | Features::PAINTED.when(matches!(self.shot.view, View::Error { .. }));
        pass.set_pipeline(self.pipelines.get(step, features));
        pass.set_bind_group(1, &part.group, &[]);
        if let Some(fur) = fur {
            pass.set_bind_group(2, fur.shadows(), &[]);
        } else if step == Step::Stamp {
            pass.set_bind_group(2, &self.targets.skin.leaving.1, &[]);
        }
        pass.set_vertex_buffer(0, self.parts.corners.slice(..));
        pass.set_index_buffer(self.parts.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(part.indices.clone(), 0, lamp..lamp + 1);
    }

    /// Draws each lamp's shadow map on its layer.
    pub fn shadows(&mut self, encoder: &mut CommandEncoder, layers: &[TextureView]) {
        let (shot, parts) = (self.shot, self.parts);
        for ((light, layer), lamp) in shot.lighting.lights.iter().zip(layers).zip(0..) {
            let mut pass = kit::begin(encoder, &self.groups.unlit, &[], Some((layer, FAR)));
            let casts = light.shadows && !matches!(shot.view, View::Error { .. });
            for part in parts.list.iter().filter(|_| casts) {
                self.draw(&mut pass, part, Step::Shadow, lamp);
            }
        }
    }

    pub fn skin_buffers(&mut self, encoder: &mut CommandEncoder) {
        if !self.has_skin() && self.fur.is_none() {
            return;
        }
        let (skin, parts) = (&self.targets.skin, self.parts);
        let buffers = skin.buffers.each_ref().map(|view| kit::attach(view, EMPTY));
        let mut pass = kit::begin(encoder, &self.groups.lit, &buffers, Some((&skin.depth, FAR)));
        for part in parts.list.iter().filter(|part| part.is_skin) {
            self.draw(&mut pass, part, Step::SkinBuffers, 0);
        }
    }

    /// Lights the skin's buffers, and spreads the light.
    pub fn light_skin(&mut self, queue: &Queue, encoder: &mut CommandEncoder) {
        if !self.has_skin() {
            return;
        }
        let (skin, frame, camera) = (&self.targets.skin, &self.groups.lit, self.shot.camera);
        let height = 2000.0 * camera.distance * (camera.field_of_view / 2.0).tan();
        let cascade = Cascade::new(height / self.targets.size[1] as f32 / self.parts.scattering);
        queue.write_buffer(&skin.lighting.0, 0, bytemuck::bytes_of(&cascade.sharp.extend(0.0)));
        let lit = [&skin.entering, &skin.leaving.0].map(|view| kit::attach(view, NO_SKIN));
        let depth = Some((&skin.depth, LoadOp::Load));
        let mut pass = kit::begin(encoder, frame, &lit, depth);
        if let Some(fur) = &self.fur {
            pass.set_bind_group(2, fur.shadows(), &[]);
        }
        let features = Features::FUR.when(self.fur.is_some())
            | Features::HE_TORRANCE.when(self.shot.specular == SkinSpecular::HeTorrance);
        kit::cover(&mut pass, self.pipelines.get(Step::LightSkin, features), &skin.lighting.1);
        drop(pass);

        for (index, (blur, (settings, groups))) in cascade.blurs.iter().zip(&skin.blurs).enumerate()
        {
            let load = if index == 0 { NO_SKIN } else { LoadOp::Load };
            queue.write_buffer(settings, 0, bytemuck::bytes_of(blur));
            let mut pass = kit::begin(encoder, frame, &[kit::attach(&skin.between, load)], depth);
            kit::cover(&mut pass, self.pipelines.get(Step::BlurAcross, features), &groups[0]);
            drop(pass);
            let spread =
                [&skin.entering, &skin.leaving.0].map(|view| kit::attach(view, LoadOp::Load));
            let mut pass = kit::begin(encoder, frame, &spread, depth);
            kit::cover(&mut pass, self.pipelines.get(Step::BlurDown, features), &groups[1]);
        }
    }

    /// Draws the picture, with `edges` as lines. `eye` is the camera's place beside the rig at rest.
    pub fn picture(&mut self, encoder: &mut CommandEncoder, edges: Option<&Buffer>, eye: Vec3) {
        let (targets, parts, is_shaded) = (self.targets, self.parts, self.is_shaded());
        let color = kit::attach(&targets.samples, EMPTY).map(|color| {
            wgpu::RenderPassColorAttachment { resolve_target: Some(&targets.picture.0), ..color }
        });
        let mut pass =
            kit::begin(encoder, &self.groups.lit, &[color], Some((&targets.sample_depths, FAR)));
        let (mut blended, mut solid): (Vec<_>, Vec<_>) =
            parts.list.iter().partition(|part| part.alpha == Alpha::Blend);
        // Skin goes first, as it hides most of the eyes and teeth.
        solid.sort_by_key(|part| !part.is_skin);
        for part in solid {
            let step = match part.alpha {
                _ if part.is_skin && is_shaded => Step::Stamp,
                Alpha::Opaque => Step::Opaque,
                _ => Step::Masked,
            };
            self.draw(&mut pass, part, step, 0);
        }
        for part in parts.list.iter().filter(|part| part.has_outline && is_shaded) {
            self.draw(&mut pass, part, Step::Outline, 0);
        }
        if let Some(fur) = &self.fur {
            fur.draw(&mut pass);
            pass.set_bind_group(0, &self.groups.lit, &[]);
        }
        let distance = |part: &Part| part.middle.distance(eye);
        blended.sort_by(|a, b| a.order.cmp(&b.order).then(distance(b).total_cmp(&distance(a))));
        blended.into_iter().for_each(|part| self.draw(&mut pass, part, Step::Blended, 0));
        if let Some(edges) = edges {
            pass.set_pipeline(self.pipelines.get(Step::Wire, Features::default()));
            pass.set_vertex_buffer(0, edges.slice(..));
            pass.draw(0..(edges.size() / 4) as u32, 0..1);
        }
    }

    /// Puts the picture on `target`.
    pub fn finish(
        &mut self,
        encoder: &mut CommandEncoder,
        target: &TextureView,
        format: TextureFormat,
    ) {
        use TextureFormat::{Rg11b10Ufloat, Rgba16Float, Rgba32Float};
        let is_linear = format.is_srgb()
            || matches!(format, FLOAT_BITS | Rgba16Float | Rgba32Float | Rg11b10Ufloat);
        let pipeline = self.pipelines.get(Step::Finish(format), Features::ENCODE.when(!is_linear));
        let mut pass = kit::begin(encoder, &self.groups.lit, &[kit::attach(target, EMPTY)], None);
        kit::cover(&mut pass, pipeline, &self.targets.picture.1);
    }

    /// Draws labels and depths on `target`.
    pub fn labels(
        &mut self,
        encoder: &mut CommandEncoder,
        target: &TextureView,
        depth: &TextureView,
    ) {
        let (color, parts) = ([kit::attach(target, EMPTY)], self.parts);
        let mut pass = kit::begin(encoder, &self.groups.lit, &color, Some((depth, FAR)));
        parts.list.iter().for_each(|part| self.draw(&mut pass, part, Step::Label, 0));
        if let Some(fur) = &self.fur {
            fur.draw_labels(&mut pass);
        }
    }
}
