//! Painting how much each vertex counts.

use std::sync::Arc;

use egui::Ui;
use mimique_jobs::Runner;
use mimique_jobs::session::fitting::read_mask;
use mimique_mesh::Mask;
use mimique_render::error_color;

use super::derived::{Same, Seams};
use super::edit;
use super::pointer::Trail;
use super::solver::Known;
use crate::desk::Desk;
use crate::viewport::{Legend, Shading, Stage, View};
use crate::widgets;

/// Painted weights are rounded to this many steps, which keeps their file short.
const STEPS: f32 = 100.0;

/// The mask's brush.
pub(super) struct Painter {
    weight: f64,
    radius: f64,
    is_symmetric: bool,
    goes_through: bool,
    seams: Seams,
    /// The stroke in progress, and the mask before it.
    stroke: Option<(Trail, Vec<f32>)>,
    /// The revision of the settings and the rig that `colors` show.
    shown: Option<(u64, Same<Known>)>,
    colors: Arc<[[f32; 3]]>,
}

impl Default for Painter {
    fn default() -> Self {
        let (seams, stroke, shown, colors) = Default::default();
        let (is_symmetric, goes_through) = (true, true);
        Self { weight: 0.0, radius: 6.0, is_symmetric, goes_through, seams, stroke, shown, colors }
    }
}

fn weights<'a>(desk: &'a Desk, known: &'a Known) -> &'a [f32] {
    desk.work().fitting.recipe().options.mask.as_ref().map_or(&known.default_mask, Mask::weights)
}

impl Painter {
    pub fn settings(&mut self, ui: &mut Ui, desk: &mut Desk, known: Option<&Known>) {
        let is_own = desk.work().fitting.recipe().options.mask.is_some();
        let words = match is_own {
            true => "The mask is your own. Paint out hair, teeth or a badly tracked patch.",
            false => "The default mask plays down lid folds and the corners of eyes and lips.",
        };
        widgets::hint(ui, words);
        widgets::slider(ui, "Paint weight", &mut self.weight, 0.0..=1.0, "");
        widgets::slider(ui, "Radius", &mut self.radius, 0.5..=30.0, "% of the head");
        let can_mirror = self.seams.get(desk).is_none_or(|seams| seams.has_symmetry());
        ui.horizontal(|ui| {
            ui.add_enabled(can_mirror, egui::Checkbox::new(&mut self.is_symmetric, "Symmetry"));
            ui.checkbox(&mut self.goes_through, "Through all parts")
                .on_hover_text("Off, paint stays on the skin that is joined to what you press");
        });
        let Some(known) = known else { return };
        let labels = [("Fill", true), ("Invert", true), ("Load…", true), ("Default", is_own)];
        let mask = match widgets::buttons(ui, &labels) {
            Some(0) => Some(vec![self.weight as f32; known.default_mask.len()]),
            Some(1) => Some(weights(desk, known).iter().map(|w| (1.0 - w).max(0.0)).collect()),
            Some(2) => return load(desk),
            Some(_) => None,
            None => return,
        };
        edit(desk, "change the mask").options.mask = mask.map(Mask::new);
    }

    pub fn stage(&mut self, desk: &Desk, stage: &mut Stage, known: Option<Arc<Known>>) {
        let (Some(known), Some(rig)) = (known, stage.bodies.first_mut()) else { return };
        let wanted = Some((desk.work().fitting.setup.revision(), Same(known.clone())));
        if self.shown != wanted {
            self.colors =
                weights(desk, &known).iter().map(|weight| error_color(1.0 - weight)).collect();
            self.shown = wanted;
        }
        (rig.colors, stage.shading) = (Some(self.colors.clone()), Shading::Clay);
        let ends = ["counts in full".into(), "ignored".into()];
        stage.legend = Some(Legend { title: "Mask".into(), ends });
    }

    pub fn paint(&mut self, desk: &mut Desk, view: &mut View, known: &Known) {
        let Some(sculptor) = self.seams.get(desk) else { return };
        view.hint("Drag on the skin to paint. Shift paints the opposite weight, and Alt orbits.");
        let radius = sculptor.reach(self.radius);
        if let Some(trail) = Trail::begin(view, radius) {
            self.stroke = Some((trail, weights(desk, known).to_vec()));
        }
        self.stroke.take_if(|(_, before)| before.len() != known.default_mask.len());
        if let Some((trail, before)) = &mut self.stroke
            && trail.follow(view, &sculptor, (radius, self.goes_through))
        {
            let weight =
                if view.modifiers().shift { 1.0 - self.weight } else { self.weight } as f32;
            let image = self.is_symmetric.then(|| sculptor.mirrored(&trail.cover)).flatten();
            let painted = before.iter().enumerate().map(|(vertex, &old)| {
                match trail.cover[vertex].max(image.as_ref().map_or(0.0, |image| image[vertex])) {
                    0.0 => old,
                    cover => ((old + (weight - old) * cover) * STEPS).round().max(0.0) / STEPS,
                }
            });
            edit(desk, "paint the mask").options.mask = Some(Mask::new(painted.collect()));
        }
        self.stroke.take_if(|_| view.dragged().is_none() || view.released());
    }
}

fn load(desk: &mut Desk) {
    desk.ask_open("Load a mask", &["json", "png", "jpg", "obj", "ply"], |desk, path| {
        let rig = desk.rig();
        let job = move |runner: &mut Runner| {
            Ok((read_mask(&path.to_string_lossy(), &rig.mesh, &mut runner.warnings)?, Same(rig)))
        };
        desk.spawn("Reading the mask", job, |desk, (mask, rig)| {
            if rig == Same(desk.rig()) {
                edit(desk, "load a mask").options.mask = Some(mask);
            }
        });
    });
}
