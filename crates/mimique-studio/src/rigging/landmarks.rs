//! Two heads side by side, and the landmarks that pair them.

use std::sync::Arc;

use egui::{Align2, Color32, Ui};
use glam::{Affine3A, Vec3};
use mimique_jobs::Runner;
use mimique_jobs::session::rigging::{self, Found, LandmarkFile, Section};
use mimique_mesh::{Bounds, SurfacePoint};

use super::part::{HEAD, Rigging, Side, TEMPLATE};
use crate::desk::Desk;
use crate::fitting::derived::{Derived, Same};
use crate::fitting::opening;
use crate::fitting::pointer::{self, dragged_to, handle_at};
use crate::theme::{ACCENT, BLUE, YELLOW};
use crate::viewport::{Body, Shading, Stage, View};
use crate::widgets;

/// Both heads are shown this high, in metres, whatever their own sizes.
const SHOWN: f32 = 0.22;
/// How many of those heights each is from the middle.
const ASIDE: f32 = 0.55;
const TITLES: [&str; 2] = ["template", "head"];

fn placed(pairs: &LandmarkFile, side: usize) -> &Section {
    if side == TEMPLATE { &pairs.source } else { &pairs.target }
}

fn middle(side: usize) -> Vec3 {
    Vec3::X * SHOWN * if side == TEMPLATE { -ASIDE } else { ASIDE }
}

/// The box round both heads on the stage.
pub(super) fn both_heads() -> Bounds {
    let reach = Vec3::new(ASIDE + 0.4, 0.55, 0.4) * SHOWN;
    Bounds { min: -reach, max: reach }
}

/// Puts the template on the left and the head on the right, or else leaves the open rig at rest.
pub(super) fn stage(desk: &Desk, stage: &mut Stage) {
    let sides = &desk.work().rigging.sides;
    let body = |(index, side): (usize, &Option<Arc<Side>>)| {
        let (Side { rig, .. }, (center, size)) = (side.as_deref()?, side.as_ref()?.extent);
        let place = Affine3A::from_translation(middle(index))
            * Affine3A::from_scale(Vec3::splat(SHOWN / size))
            * Affine3A::from_translation(-center);
        Some(Body { place, ..Body::at_rest(rig.clone()) })
    };
    let bodies: Vec<Body> = sides.iter().enumerate().filter_map(body).collect();
    if bodies.is_empty() {
        return super::show_skin(desk, stage, desk.rig().graph.defaults());
    }
    let has_fur = sides.iter().flatten().any(|side| !side.rig.grooms.is_empty());
    if stage.shading == Shading::Error || stage.shading == Shading::Skin && has_fur {
        stage.shading = Shading::Clay;
    }
    (stage.bodies, stage.focus) = (bodies, both_heads());
}

/// One name, with its place on each head and whether the user put it there.
struct Pair {
    name: String,
    places: [Option<(SurfacePoint, bool)>; 2],
}

impl Pair {
    fn is_placed(&self) -> bool {
        self.places.iter().flatten().any(|place| place.1)
    }

    /// The head that lacks it, if one does.
    fn missing(&self) -> Option<usize> {
        self.places.iter().position(Option::is_none)
    }
}

/// The list of landmarks, and the pointer's work on them.
#[derive(Default)]
pub(super) struct Pairer {
    query: String,
    chosen: Option<String>,
    /// The head on which the chosen landmark is being dragged.
    held: Option<usize>,
    /// What is found on each head, given what the user has placed on it.
    found: [Derived<(Same<Side>, Section), Found>; 2],
}

impl Pairer {
    /// Every landmark: the user's first.
    fn pairs(&mut self, desk: &Desk) -> Vec<Pair> {
        let (rigging, mut pairs) = (&desk.work().rigging, Vec::<Pair>::new());
        let Some(sides) = rigging.both() else { return pairs };
        let mut add = |side: usize, section: &Section, is_own: bool| {
            for (name, point) in section {
                let at = pairs.iter().position(|pair| pair.name == *name).unwrap_or_else(|| {
                    pairs.push(Pair { name: name.clone(), places: [None; 2] });
                    pairs.len() - 1
                });
                pairs[at].places[side].get_or_insert((*point, is_own));
            }
        };
        [HEAD, TEMPLATE].into_iter().for_each(|side| add(side, placed(&rigging.pairs, side), true));
        for (index, side) in sides.into_iter().enumerate() {
            let (given, found) = (placed(&rigging.pairs, index).clone(), &mut self.found[index]);
            if given.is_empty() && side.found.is_some() {
                *found = Derived::default();
            } else {
                let (key, own) = ((Same(side.clone()), given.clone()), side.clone());
                found.get(desk, key, || {
                    move |runner: &mut Runner| {
                        rigging::find_landmarks(runner, (&own.name(), &own.rig), &given)
                    }
                });
            }
            let aided = found.latest().filter(|(key, _)| Arc::ptr_eq(&key.0.0, &side));
            let (given, found) = match aided {
                Some(((_, given), found)) => (&given[..], Some(&**found)),
                None => (&[][..], side.found.as_ref()),
            };
            // What was given then, and isn't placed now, has been taken back.
            let mut rest = found.map_or(Vec::new(), |found| found.landmarks.clone());
            rest.retain(|mark| given.iter().all(|own| own.0 != mark.0));
            add(index, &rest, false);
        }
        pairs
    }

    pub fn list(&mut self, ui: &mut Ui, desk: &Desk) {
        widgets::section(ui, "Landmarks");
        if desk.work().rigging.both().is_none() {
            widgets::hint(
                ui,
                "Choose a template and a head to rig, and their landmarks are found.",
            );
            return;
        }
        widgets::search(ui, &mut self.query, "Search landmarks");
        let mut pairs = self.pairs(desk);
        pairs.retain(|pair| widgets::matches(&pair.name, &self.query));
        widgets::list(ui, "landmarks", pairs.len(), |ui, index| {
            let pair = &pairs[index];
            let (color, detail) = match pair.missing() {
                Some(side) => (YELLOW, format!("{} only", TITLES[1 - side])),
                None if pair.is_placed() => (ACCENT, "placed".into()),
                None => (BLUE, String::new()),
            };
            let is_chosen = self.chosen.as_ref() == Some(&pair.name);
            if widgets::row(ui, is_chosen, Some(color), &pair.name, &detail).clicked() {
                self.chosen = (!is_chosen).then(|| pair.name.clone());
            }
        });
    }

    pub fn settings(&mut self, ui: &mut Ui, desk: &mut Desk) {
        if desk.work().rigging.both().is_none() {
            return;
        }
        widgets::section(ui, "Landmarks");
        let words = "Blue ones were found, and orange ones are yours. Drag any that is wrong. To \
                     add a pair, click one head and then the other.";
        widgets::hint(ui, words);
        let pairs = self.pairs(desk);
        for (title, found) in TITLES.iter().zip(&self.found) {
            if let Some(error) = found.error() {
                pointer::failure(ui, &error.clone().at(format!("the {title}")));
            }
        }
        let own = pairs.iter().find(|p| Some(&p.name) == self.chosen.as_ref() && p.is_placed());
        let document = desk.work().rigging.document();
        let labels = [("Take this back", own.is_some()), ("Take all back", document.is_some())];
        if let Some(button) = widgets::buttons(ui, &labels) {
            let stays = |mark: &(String, _)| button == 0 && own.is_some_and(|p| p.name != mark.0);
            let pairs = desk.edit("take back landmarks").rigging.pairs.edit();
            pairs.source.retain(stays);
            pairs.target.retain(stays);
        }
        let labels = [("Load landmarks…", true), ("Save landmarks…", document.is_some())];
        match (widgets::buttons(ui, &labels), document) {
            (Some(0), _) => {
                let open = opening("load landmarks", Rigging::open_landmarks);
                desk.ask_open("Load landmarks", &["json"], open);
            }
            (Some(_), Some(document)) => desk.save_as(document),
            _ => {}
        }
    }

    pub fn place(&mut self, desk: &mut Desk, view: &mut View) {
        let Some(sides) = desk.work().rigging.both() else {
            return view.hint("Choose a template and a head to rig, on the right.");
        };
        let (pairs, points) = (self.pairs(desk), [view.points(TEMPLATE), view.points(HEAD)]);
        if (0..2).any(|side| points[side].len() != sides[side].rig.mesh.points.len()) {
            return;
        }
        let mut handles = Vec::new();
        for pair in &pairs {
            for (side, place) in pair.places.iter().enumerate() {
                handles
                    .extend(place.map(|own| ((pair, side, own.1), own.0.position(&points[side]))));
            }
        }
        let hovered = view.hover().and_then(|at| handle_at(view, at, handles.iter().copied()));
        for &((pair, _, is_own), point) in &handles {
            let is_lit = self.chosen.as_ref() == Some(&pair.name)
                || hovered.is_some_and(|hovered| hovered.0.name == pair.name);
            match is_own {
                _ if is_lit => view.dot(point, Color32::WHITE, ""),
                true => view.dot(point, ACCENT, ""),
                false => speck(view, point),
            }
        }
        if let Some(((pair, ..), at)) = hovered.zip(view.hover()) {
            view.caption(at - egui::vec2(0.0, 14.0), Align2::CENTER_BOTTOM, &pair.name);
        }
        for (side, title) in ["Template", "Head"].into_iter().enumerate() {
            if let Some(at) = view.project(middle(side) + Vec3::Y * 0.68 * SHOWN) {
                view.caption(at, Align2::CENTER_BOTTOM, title);
            }
        }

        let chosen = pairs.iter().find(|pair| Some(&pair.name) == self.chosen.as_ref());
        let wanted = chosen.and_then(|pair| Some((pair.name.clone(), pair.missing()?)));
        view.hint(match &wanted {
            Some((name, side)) => format!("Click the place of {name} on the {}.", TITLES[*side]),
            None => "Drag a landmark to move it, or click the skin to start a pair.".into(),
        });
        if let Some(at) = view.pressed() {
            // On the head that lacks the chosen one, a press places that even beside another.
            let free = handles.iter().filter(|h| wanted.as_ref().is_none_or(|own| own.1 != h.0.1));
            let held = handle_at(view, at, free.copied());
            self.held = held.map(|held| held.1);
            if let Some((pair, ..)) = held {
                self.chosen = Some(pair.name.clone());
                view.grab();
            }
        }
        let hit = match self.held {
            Some(side) => dragged_to(view).and_then(|at| view.pick_body(side, at)),
            None => view.clicked().and_then(|at| view.pick(at)),
        };
        let Some(hit) = hit else { return };
        // A second click on one head moves a pair that has only been begun there.
        let goes_on = chosen.is_some_and(|pair| match pair.places[hit.body] {
            Some((_, is_own)) => is_own && pair.missing().is_some(),
            None => true,
        });
        if self.held.is_none() && !goes_on {
            let is_free = |name: &String| pairs.iter().all(|pair| pair.name != *name);
            self.chosen = (1..).map(|number| format!("pair {number}")).find(is_free);
        }
        let Some(name) = self.chosen.clone() else { return };
        // A file holds two of the weights, and must give back this very point.
        let SurfacePoint { vertices, weights: [_, u, v] } = hit.point;
        let point = SurfacePoint::on_triangle(vertices, u, v);
        let pairs = desk.edit("place a landmark").rigging.pairs.edit();
        let section = if hit.body == TEMPLATE { &mut pairs.source } else { &mut pairs.target };
        match section.iter_mut().find(|mark| mark.0 == name) {
            Some(mark) => mark.1 = point,
            None => section.push((name, point)),
        }
    }
}

/// A mark that is small enough for dozens to lie round an eye.
fn speck(view: &View, point: Vec3) {
    if let Some(at) = view.project(point).filter(|_| !view.is_hidden(point)) {
        view.painter.circle(at, 2.4, BLUE, (0.8, crate::theme::WELL));
    }
}
