//! The take beside or over the rig, and the error map on it.

use std::sync::Arc;

use egui::Ui;
use glam::{Affine3A, Vec3};
use mimique_mesh::Pose;
use mimique_render::error_color;

use super::solver::Answer;
use crate::desk::Desk;
use crate::theme::{self, BLUE, TEXT};
use crate::viewport::{Body, Form, Legend, Shading, Stage};
use crate::widgets;

/// How many head widths to the side a take lies when it is beside the rig.
const APART: f32 = 1.15;

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    Hidden,
    #[default]
    Beside,
    Over,
}

/// One answer as the viewport takes it, which draws again only when these change.
struct Drawn {
    of: (Arc<Answer>, f64),
    points: Arc<[Vec3]>,
    tint: Arc<[[f32; 3]]>,
    errors: Arc<[[f32; 3]]>,
}

/// How the take is shown.
pub(super) struct Overlay {
    place: Place,
    has_error_map: bool,
    /// The error that is shown in red.
    top_mm: f64,
    drawn: Option<Drawn>,
}

impl Default for Overlay {
    fn default() -> Self {
        Self { place: Place::default(), has_error_map: true, top_mm: 2.0, drawn: None }
    }
}

impl Overlay {
    pub fn settings(&mut self, ui: &mut Ui) {
        let places = [(Place::Hidden, "Hidden"), (Place::Beside, "Beside"), (Place::Over, "Over")];
        widgets::segments(ui, &mut self.place, &places);
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.has_error_map, "Map the error");
            widgets::slider(ui, "Red", &mut self.top_mm, 0.1..=10.1, " mm")
                .on_hover_text("The distance from the take that is shown in red");
        });
    }

    /// Whether there is anything to add to `stage`.
    pub fn is_wanted(&self, stage: &Stage) -> bool {
        self.place != Place::Hidden || stage.shading == Shading::Error
    }

    /// Turns the error map on, if the user wants it and the tool `allows` it.
    pub fn stage_for_fitting(&mut self, stage: &mut Stage, allows: bool) {
        // A click on another shading must not seem to do nothing.
        if stage.is_shading_new {
            self.has_error_map = stage.shading == Shading::Error;
        }
        if self.has_error_map && allows {
            stage.shading = Shading::Error;
        }
    }

    /// Adds `answer` to a stage whose rig has this `head` pose.
    pub fn show(&mut self, desk: &Desk, stage: &mut Stage, answer: &Arc<Answer>, head: Pose) {
        let (fit, top) = (&answer.fit, self.top_mm);
        self.drawn.take_if(|old| !Arc::ptr_eq(&old.of.0, answer) || old.of.1 != top);
        let tint = |point: usize| match fit.brightness.get(point) {
            Some(&brightness) => theme::linear(TEXT).map(|level| level * (0.04 + brightness)),
            None => theme::linear(BLUE),
        };
        let drawn = self.drawn.get_or_insert_with(|| Drawn {
            of: (answer.clone(), top),
            points: fit.points.as_slice().into(),
            tint: (0..fit.points.len()).map(tint).collect(),
            errors: fit.vertex_error.iter().map(|e| error_color(1e3 * e / top as f32)).collect(),
        });
        if let (Shading::Error, Some(rig)) = (stage.shading, stage.bodies.first_mut()) {
            rig.colors = Some(drawn.errors.clone());
            let ends = ["0".into(), format!("{top:.1} mm")];
            stage.legend = Some(Legend { title: "Distance from the take".into(), ends });
        }
        if self.place == Place::Hidden {
            return;
        }
        let (rig, points) = (desk.rig(), drawn.points.clone());
        let kind = desk.work().fitting.source.as_ref().map(|source| source.take.info().kind);
        let is_mesh = kind == Some(mimique_rig::TakeKind::Mesh) && fit.markers.is_empty();
        let size = if fit.markers.is_empty() { 1.5 } else { 6.0 };
        let form = if is_mesh { Form::Mesh { rig, points } } else { Form::Points { points, size } };
        let mut body = Body::new(form);
        body.is_wire = is_mesh && self.place == Place::Over;
        body.colors = (!is_mesh || body.is_wire).then(|| drawn.tint.clone());
        let Pose { rotation, translation } = head;
        body.place = Affine3A::from_rotation_translation(rotation.as_quat(), translation.as_vec3());
        if self.place == Place::Beside {
            let aside = Vec3::X * APART * stage.head.size().max_element();
            body.place = Affine3A::from_translation(aside) * body.place;
            stage.focus.max += aside;
        }
        stage.bodies.push(body);
    }
}
