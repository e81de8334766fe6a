//! Placing a take's markers on the rig.

use std::sync::Arc;

use egui::{Color32, Ui};
use mimique_jobs::session::fitting::read_markers;
use mimique_mesh::SurfacePoint;

use super::part::Source;
use super::pointer::{dragged_to, handle_at};
use super::solver::Answer;
use super::take::millimeters;
use super::{adjust, edit, settings};
use crate::desk::Desk;
use crate::theme::{ACCENT, BLUE};
use crate::viewport::View;
use crate::widgets;

type Map = Vec<(String, SurfacePoint)>;

/// The marker that the next click places.
#[derive(Default)]
pub(super) struct Placer {
    chosen: Option<String>,
    is_held: bool,
}

fn source(desk: &Desk) -> Option<Arc<Source>> {
    desk.work().fitting.source.clone().filter(|source| source.has_markers)
}

fn names(source: &Source) -> Vec<String> {
    let info = source.take.info();
    (0..info.point_count).map(|marker| info.marker_name(marker)).collect()
}

/// The user's places or else those that were found, with the colour that says which.
fn places(desk: &Desk, answer: Option<&Answer>) -> (Map, Color32) {
    match &desk.work().fitting.recipe().options.markers.map {
        Some(map) => (map.clone(), ACCENT),
        None => (answer.map(|answer| answer.fit.markers.clone()).unwrap_or_default(), BLUE),
    }
}

/// Puts the marker `name` at `place`, or leaves it out. The others stay where they are shown.
fn put(desk: &mut Desk, mut map: Map, name: &str, place: Option<SurfacePoint>) {
    match (map.iter().position(|marker| marker.0 == name), place) {
        (Some(at), Some(place)) => map[at].1 = place,
        (None, Some(place)) => map.push((name.into(), place)),
        (_, None) => map.retain(|marker| marker.0 != name),
    }
    let neutral = source(desk).map(|source| source.usual_neutral);
    let label = if place.is_some() { "place a marker" } else { "leave out a marker" };
    let markers = &mut edit(desk, label).options.markers;
    if markers.map.is_none() {
        // It was their motion that was fitted, and correcting one must not change that.
        markers.neutral_frame = markers.neutral_frame.or(neutral);
    }
    markers.map = Some(map).filter(|map| !map.is_empty());
}

impl Placer {
    pub fn list(&mut self, ui: &mut Ui, desk: &Desk, answer: Option<&Answer>) {
        widgets::section(ui, "Markers");
        let Some(source) = source(desk) else { return };
        let (names, (map, color)) = (names(&source), places(desk, answer));
        widgets::list(ui, "markers", names.len(), |ui, index| {
            let name = &names[index];
            let is_placed = map.iter().any(|marker| marker.0 == *name);
            let error = answer.and_then(|Answer { fit, .. }| {
                Some(fit.marker_error[fit.markers.iter().position(|marker| marker.0 == *name)?])
            });
            let (dot, detail) = match error {
                Some(error) if error.is_finite() => (color, millimeters(error)),
                Some(_) => (color, "hidden".into()),
                None if is_placed => (color, String::new()),
                None => (Color32::from_gray(96), "not placed".into()),
            };
            let is_chosen = self.chosen.as_ref() == Some(name);
            if widgets::row(ui, is_chosen, Some(dot), name, &detail).clicked() {
                self.chosen = Some(name.clone());
            }
        });
    }

    pub fn settings(&mut self, ui: &mut Ui, desk: &mut Desk, answer: Option<&Answer>) {
        let (map, color) = places(desk, answer);
        let Some(source) = source(desk) else {
            widgets::hint(ui, "Open a take of markers, such as a TRC or C3D file, to place them.");
            if color == ACCENT && widgets::primary(ui, "Clear the markers", true).clicked() {
                edit(desk, "clear the markers").options.markers.map = None;
            }
            return;
        };
        let words = match color {
            _ if map.is_empty() => "Choose a marker in the list, and click its place on the face.",
            BLUE => "The markers were placed automatically. Drag any that is wrong.",
            _ => "The places are your own. Drag one, or choose a marker and click its place.",
        };
        widgets::hint(ui, words);
        let frames = (source.usual_neutral, source.take.info().frame_count);
        adjust(desk, "change the neutral frame", |recipe| {
            // Markers that are placed automatically are always fitted by their motion.
            let switch = if color == BLUE { "Name the neutral frame" } else { settings::MOTION };
            settings::neutral_frame(ui, switch, &mut recipe.options, frames);
        });
        let placed = self.chosen.as_ref().filter(|&name| map.iter().any(|own| own.0 == *name));
        let labels =
            [("Leave it out", placed.is_some()), ("Load…", true), ("Automatic", color != BLUE)];
        match (widgets::buttons(ui, &labels), placed) {
            (Some(0), Some(name)) => put(desk, map, name, None),
            (Some(1), _) => desk.ask_open("Load a marker map", &["json"], |desk, path| {
                if let Some(map) = desk.or_fail(read_markers(&path, &desk.rig().mesh)) {
                    edit(desk, "load a marker map").options.markers.map = Some(map);
                }
            }),
            (Some(_), _) => {
                edit(desk, "place the markers automatically").options.markers.map = None
            }
            (None, _) => {}
        }
    }

    /// Marks each place on the rig, and names the chosen one if they are `being_placed`.
    pub fn draw(&self, desk: &Desk, view: &mut View, answer: Option<&Answer>, being_placed: bool) {
        let (map, color) = places(desk, answer);
        if map.is_empty() {
            return;
        }
        let points = view.points(0);
        let handles = || map.iter().map(|marker| (&marker.0, marker.1.position(&points)));
        let hovered = view.hover().and_then(|at| handle_at(view, at, handles()));
        for (name, point) in handles() {
            let is_chosen = being_placed && self.chosen.as_ref() == Some(name);
            let label = if is_chosen || hovered == Some(name) { name.as_str() } else { "" };
            view.dot(point, if is_chosen { Color32::WHITE } else { color }, label);
        }
    }

    pub fn place(&mut self, desk: &mut Desk, view: &mut View, answer: Option<&Answer>) {
        let Some(source) = source(desk) else { return };
        self.draw(desk, view, answer, true);
        let ((map, _), points) = (places(desk, answer), view.points(0));
        let handles = map.iter().map(|marker| (marker.0.clone(), marker.1.position(&points)));
        if let Some(at) = view.pressed() {
            let held = handle_at(view, at, handles);
            self.is_held = held.is_some();
            if self.is_held {
                self.chosen = held;
                view.grab();
            }
        }
        let Some(name) = self.chosen.clone() else {
            return view.hint("Drag a marker, or choose one in the list to place it.");
        };
        view.hint(format!("Click the place of {name}, or drag any marker."));
        let at = if self.is_held { dragged_to(view) } else { view.clicked() };
        let Some(hit) = at.and_then(|at| view.pick_body(0, at)) else { return };
        let is_free = |other: &String| map.iter().all(|marker| marker.0 != *other);
        if is_free(&name) {
            let later = names(&source).into_iter().skip_while(|own| *own != name).skip(1);
            self.chosen = later.into_iter().find(is_free).or(Some(name.clone()));
        }
        put(desk, map, &name, Some(hit.point));
    }
}
