//! Bandage and relax as brushes, on the neutral or on one shape.

use std::sync::Arc;

use egui::Ui;
use glam::Vec3;
use mimique_jobs::session::rigging::{Brush, Stroke, shape_pose};
use mimique_jobs::{BandageOptions, RelaxOptions};

use crate::desk::Desk;
use crate::fitting::derived::{Same, Seams};
use crate::fitting::pointer::{self, Trail};
use crate::viewport::{Form, Stage, View};
use crate::widgets;

/// A stroke in progress.
struct Stroking {
    rig: Same<mimique_rig::Rig>,
    trail: Trail,
    /// The skin as it would be if the stroke ended now.
    shown: Arc<[Vec3]>,
}

/// The brushes, and the shape that they work on.
pub(super) struct Brushes {
    query: String,
    /// By name, since the rig may change. `None` is the neutral.
    shape: Option<String>,
    relaxes: bool,
    bandage: BandageOptions,
    relax: RelaxOptions,
    radius: f64,
    strength: f64,
    is_symmetric: bool,
    seams: Seams,
    stroking: Option<Stroking>,
}

impl Default for Brushes {
    fn default() -> Self {
        Self {
            query: String::new(),
            shape: None,
            relaxes: false,
            bandage: BandageOptions::default(),
            relax: RelaxOptions::default(),
            radius: 5.0,
            strength: 1.0,
            is_symmetric: true,
            seams: Seams::default(),
            stroking: None,
        }
    }
}

impl Brushes {
    fn shape(&self, desk: &Desk) -> Option<usize> {
        desk.work().rig().shapes.iter().position(|shape| Some(&shape.name) == self.shape.as_ref())
    }

    pub fn list(&mut self, ui: &mut Ui, desk: &Desk) {
        widgets::section(ui, "Shapes");
        widgets::search(ui, &mut self.query, "Search shapes");
        let (rig, chosen) = (desk.rig(), self.shape(desk));
        let is_shown = |&shape: &usize| widgets::matches(&rig.shapes[shape].name, &self.query);
        let shapes = (0..rig.shapes.len()).filter(is_shown).map(Some);
        let shown: Vec<Option<usize>> = [None].into_iter().chain(shapes).collect();
        widgets::list(ui, "shapes", shown.len(), |ui, place| {
            let name = shown[place].map(|shape| &rig.shapes[shape].name);
            let label = name.map_or("The neutral", String::as_str);
            if widgets::row(ui, shown[place] == chosen, None, label, "").clicked() {
                self.shape = name.cloned();
            }
        });
    }

    pub fn settings(&mut self, ui: &mut Ui, desk: &Desk) {
        let is_neutral = self.shape(desk).is_none();
        widgets::section(ui, "Brush");
        widgets::segments(ui, &mut self.relaxes, &[(false, "Bandage"), (true, "Relax")]);
        let words = match (self.relaxes, is_neutral) {
            (false, true) => "Refills a dent, a spike or a tangle from the skin round it.",
            (false, false) => {
                "Refills the shape from the skin round it, with the neutral's detail."
            }
            (true, true) => "Evens out the edges. Every shape keeps its offsets from the neutral.",
            (true, false) => "Brings the shape back towards the neutral's edge flow and detail.",
        };
        widgets::hint(ui, words);
        widgets::slider(ui, "Radius", &mut self.radius, 0.5..=25.0, "% of the head");
        widgets::slider(ui, "Strength", &mut self.strength, 0.0..=1.0, "");
        let can_mirror = self.seams.get(desk).is_none_or(|seams| seams.has_symmetry());
        ui.add_enabled(can_mirror, egui::Checkbox::new(&mut self.is_symmetric, "Symmetry"))
            .on_hover_text("A stroke on a shape of one side is mirrored on the other side's shape")
            .on_disabled_hover_text("The two sides of this head don't mirror each other");
        if self.relaxes {
            widgets::section(ui, "Relax");
            pointer::counter(ui, "Iterations", &mut self.relax.iterations, [1, 200]);
            widgets::slider(ui, "Keep volume", &mut self.relax.volume, 0.0..=1.0, "")
                .on_hover_text("At 1 vertices only slide along the skin. At 0 bumps flatten too");
            if !is_neutral {
                widgets::slider(
                    ui,
                    "Rest influence",
                    &mut self.relax.rest_influence,
                    0.0..=1.0,
                    "",
                )
                .on_hover_text("At 1 the neutral's detail returns. At 0 it is smoothed away");
            }
        } else {
            widgets::section(ui, "Bandage");
            let orders = [(1, "Flat"), (2, "Smooth"), (3, "Full")];
            widgets::segments(ui, &mut self.bandage.order, &orders);
            ui.checkbox(&mut self.bandage.even, "Space the vertices evenly").on_hover_text(
                "The result then owes nothing to where they were, as suits a tangle",
            );
        }
    }

    pub fn stage(&self, desk: &Desk, stage: &mut Stage) {
        super::show_skin(desk, stage, shape_pose(desk.work().rig(), self.shape(desk)));
        if let Some(Stroking { rig, shown, .. }) = &self.stroking {
            stage.bodies[0].form = Form::Mesh { rig: rig.0.clone(), points: shown.clone() };
        }
    }

    pub fn paint(&mut self, desk: &mut Desk, view: &mut View) {
        let (Some(sculptor), rig) = (self.seams.get(desk), desk.rig()) else { return };
        let (verb, shape) = (if self.relaxes { "relax" } else { "bandage" }, self.shape(desk));
        let name = shape.map_or("the neutral", |shape| &rig.shapes[shape].name);
        view.hint(format!("Drag on the skin to {verb} {name}. Alt orbits."));
        let radius = sculptor.reach(self.radius);
        if let Some(trail) = Trail::begin(view, radius) {
            let shown = trail.points.clone();
            self.stroking = Some(Stroking { rig: Same(rig.clone()), trail, shown });
        }
        self.stroking.take_if(|own| own.rig != Same(rig.clone()) || view.dragged().is_none());
        let Some(Stroking { trail, shown, .. }) = &mut self.stroking else { return };
        let has_moved = trail.follow(view, &sculptor, (radius, false));
        let stroke = Stroke {
            brush: if self.relaxes {
                Brush::Relax(self.relax)
            } else {
                Brush::Bandage(self.bandage)
            },
            shape,
            mask: trail.cover.iter().map(|cover| cover * self.strength as f32).collect(),
            symmetric: self.is_symmetric,
        };
        if view.released() {
            self.stroking = None;
            let mut edited = mimique_rig::Rig::clone(&rig);
            if desk.or_fail(sculptor.apply(&mut edited, &stroke)).is_some() && edited != *rig {
                desk.edit(&format!("{verb} {name}")).head.edit().rig = Arc::new(edited);
            }
        } else if has_moved {
            // A stroke that can't be made says why when it ends.
            let mut points = trail.points.to_vec();
            if sculptor.preview(&rig, &stroke, &mut points).is_ok() {
                *shown = points.into();
                desk.context().request_repaint();
            }
        }
    }
}
