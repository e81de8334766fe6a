//! What the tools of fitting and rigging share: strokes, handles and notices.

use std::sync::Arc;

use egui::{Pos2, Ui};
use glam::Vec3;
use mimique_core::Error;
use mimique_jobs::session::rigging::{Dab, Sculptor};

use crate::theme::{ACCENT, RED};
use crate::viewport::View;
use crate::widgets;

/// A press within this many points of a handle takes it.
const GRIP: f32 = 9.0;
/// The most dabs that fill in one frame's movement.
const MOST_DABS: f32 = 24.0;

/// A stroke in progress on the stage's first body.
pub(crate) struct Trail {
    /// The body's points when the stroke began.
    pub points: Arc<[Vec3]>,
    /// How fully it covers each vertex.
    pub cover: Vec<f32>,
    last: Option<Pos2>,
}

impl Trail {
    /// Draws the brush, and begins a stroke if the skin is pressed.
    pub fn begin(view: &mut View, radius: f32) -> Option<Self> {
        if let Some(hit) = view.hover().and_then(|at| view.pick_body(0, at)) {
            view.ring(hit.position, radius, ACCENT);
        }
        view.pick_body(0, view.pressed()?)?;
        view.grab();
        let points = view.points(0);
        Some(Self { cover: vec![0.0; points.len()], points, last: None })
    }

    /// Takes the stroke on to the pointer, and tells whether that has moved.
    pub fn follow(
        &mut self,
        view: &mut View,
        sculptor: &Sculptor,
        (radius, goes_through): (f32, bool),
    ) -> bool {
        let Some(to) = view.dragged().filter(|&to| self.last != Some(to)) else { return false };
        let from = self.last.replace(to).unwrap_or(to);
        let spacing = radius * view.scale_at(self.points[0]) / 3.0;
        let count = (from.distance(to) / spacing.max(1.0)).ceil().clamp(1.0, MOST_DABS);
        for step in 1..=count as usize {
            if let Some(hit) = view.pick_body(0, from.lerp(to, step as f32 / count)) {
                let dab = Dab { at: hit.point, radius, goes_through };
                sculptor.dab(&self.points, dab, &mut self.cover);
            }
        }
        true
    }
}

/// The visible one of `handles` that is nearest to `at`, if it is within reach.
pub(crate) fn handle_at<T>(
    view: &View,
    at: Pos2,
    handles: impl IntoIterator<Item = (T, Vec3)>,
) -> Option<T> {
    let seen = handles.into_iter().filter(|handle| !view.is_hidden(handle.1));
    let spaced = seen.filter_map(|(own, point)| Some((own, view.project(point)?.distance(at))));
    spaced.filter(|pair| pair.1 < GRIP).min_by(|a, b| a.1.total_cmp(&b.1)).map(|pair| pair.0)
}

/// Where a grabbed handle has been dragged to. A click that hardly moves leaves it be.
pub(crate) fn dragged_to(view: &View) -> Option<Pos2> {
    let is_moving = view.response.ctx.input(|input| input.pointer.delta() != egui::Vec2::ZERO);
    view.dragged().filter(|_| view.response.dragged() && is_moving)
}

/// A failure that stays in a panel until its cause is mended.
pub(crate) fn failure(ui: &mut Ui, error: &Error) {
    let place = error.place().map_or(String::new(), |place| format!("{place}: "));
    widgets::notice(ui, &format!("{place}{}; {}", error.problem(), error.advice()), RED);
}

/// A field for a whole number.
pub(crate) fn counter(ui: &mut Ui, label: &str, value: &mut usize, [low, high]: [usize; 2]) {
    widgets::field(ui, label, |ui| {
        ui.add(egui::DragValue::new(value).range(low..=high).clamp_existing_to_range(false));
    });
}
