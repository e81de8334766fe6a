//! Drawing the edges of the lips and lids, whose gaps a fit copies.

use egui::Ui;
use glam::Vec3;
use mimique_jobs::Runner;
use mimique_jobs::session::fitting::{Recipe, Splines};
use mimique_mesh::{Bounds, SurfacePoint};
use mimique_rig::{Closure, ClosureKind, vocabulary};

use super::derived::{Derived, Same};
use super::pointer::{self, dragged_to, handle_at};
use super::solver::Known;
use super::{adjust, edit};
use crate::desk::Desk;
use crate::theme::{ACCENT, BLUE, GREEN, WELL, YELLOW};
use crate::viewport::{Form, Shading, Stage, View};
use crate::widgets;

/// How far the jaw is opened to part the lips.
const AJAR: f64 = 0.3;

/// Which edge is being drawn.
pub(super) struct Drawer {
    kind: ClosureKind,
    is_upper: bool,
    parts_lips: bool,
    /// The point that is being dragged.
    held: Option<usize>,
    pairs: Derived<(Splines, Same<mimique_rig::Rig>), Option<Closure>>,
}

impl Default for Drawer {
    fn default() -> Self {
        let (held, pairs) = Default::default();
        Self { kind: ClosureKind::Lips, is_upper: true, parts_lips: true, held, pairs }
    }
}

impl Drawer {
    fn splines(&self, desk: &Desk) -> Option<Splines> {
        desk.work().fitting.recipe().splines.iter().find(|own| own.kind == self.kind).cloned()
    }

    /// The points of the edge that is being drawn.
    fn edge<'a>(&self, recipe: &'a mut Recipe) -> &'a mut Vec<SurfacePoint> {
        let at = recipe.splines.iter().position(|own| own.kind == self.kind).unwrap_or_else(|| {
            recipe.splines.push(Splines::new(self.kind));
            recipe.splines.len() - 1
        });
        let Splines { upper, lower, .. } = &mut recipe.splines[at];
        if self.is_upper { upper } else { lower }
    }

    pub fn settings(&mut self, ui: &mut Ui, desk: &mut Desk, known: Option<&Known>) {
        let [lips, left, right] = Splines::KINDS;
        widgets::segments(
            ui,
            &mut self.kind,
            &[(lips, "Lips"), (left, "Left lids"), (right, "Right lids")],
        );
        widgets::segments(ui, &mut self.is_upper, &[(true, "Upper edge"), (false, "Lower edge")]);
        let (own, kind) = (self.splines(desk), self.kind);
        let found = known.and_then(|known| known.anatomy.closure(kind));
        let words = match &own {
            Some(own) if own.upper.len().min(own.lower.len()) >= 2 => {
                "Your splines are used. Each pair that is joined should meet when these shut."
            }
            Some(_) => "Click two points or more along each edge, from corner to corner.",
            None if found.is_some() => {
                "The blue pairs were found from the rig. To replace them, click along both edges."
            }
            None => "None were found. Click along both edges, from corner to corner.",
        };
        widgets::hint(ui, words);
        if desk.work().fitting.source.as_ref().is_some_and(|source| source.has_markers) {
            widgets::notice(
                ui,
                "Markers don't show these gaps, so their fit ignores them.",
                YELLOW,
            );
        }
        self.pairs.error().filter(|_| own.is_some()).inspect(|error| pointer::failure(ui, error));
        if kind == ClosureKind::Lips {
            ui.checkbox(&mut self.parts_lips, "Part the lips");
        }
        adjust(desk, "change the number of pairs", |recipe| {
            for own in recipe.splines.iter_mut().filter(|own| own.kind == kind) {
                pointer::counter(ui, "Pairs", &mut own.samples, [1, 100]);
            }
        });
        let bounds = known.zip(found).and_then(|(known, own)| own.bounds(&known.rig.mesh.points));
        match widgets::buttons(ui, &[("Zoom to it", bounds.is_some()), ("Clear", own.is_some())]) {
            Some(0) => bounds.into_iter().for_each(|bounds| {
                let reach = 0.8 * bounds.size().max_element();
                let near = Bounds { min: bounds.center() - reach, max: bounds.center() + reach };
                desk.look_at(near, Some(Vec3::Z));
            }),
            Some(_) => edit(desk, "clear the splines").splines.retain(|own| own.kind != kind),
            None => {}
        }
    }

    /// Shows the rig at rest, where its edges are easiest to tell apart.
    pub fn stage(&self, stage: &mut Stage) {
        if let Some(Form::Rig { rig, controls, .. }) = stage.bodies.first_mut().map(|b| &mut b.form)
        {
            *controls = rig.graph.defaults();
            let jaw = rig.graph.controls().position(|c| vocabulary::selects("jawOpen", &c.name));
            if let Some(jaw) = jaw.filter(|_| self.parts_lips && self.kind == ClosureKind::Lips) {
                controls[jaw] = AJAR;
            }
        }
        if stage.shading != Shading::Wireframe {
            stage.shading = Shading::Clay;
        }
    }

    pub fn draw(&mut self, desk: &mut Desk, view: &mut View, known: &Known) {
        view.hint(
            "Click to add a point to the edge. Drag one to move it, or Shift-click to remove it.",
        );
        let (own, points) = (self.splines(desk), view.points(0));
        let drawn = own.clone().and_then(|own| {
            let (rig, key) = (desk.rig(), (own.clone(), Same(desk.rig())));
            self.pairs.get(desk, key, || move |_: &mut Runner| own.closure(&rig));
            let ((splines, rig), pairs) = self.pairs.latest()?;
            (splines.kind == self.kind && *rig == Same(desk.rig())).then(|| pairs.clone())
        });
        let found = known.anatomy.closure(self.kind).map(|closure| (closure, BLUE));
        let pairs = drawn.as_deref().and_then(Option::as_ref).map(|closure| (closure, ACCENT));
        if let Some((closure, color)) = pairs.or(found) {
            let ends = closure.stations.iter().map(|station| station.contact_points());
            let ends: Vec<_> = ends.map(|pair| pair.map(|end| end.position(&points))).collect();
            // Edges lie in folds, so they are drawn whatever is in front of them.
            let line = |through: Vec<Vec3>, width: f32| {
                let places = through.into_iter().filter_map(|point| view.project(point));
                let places: Vec<_> = places.collect();
                view.painter.line(places.clone(), (width + 2.0, WELL.gamma_multiply(0.7)));
                view.painter.line(places, (width, color));
            };
            (0..2).for_each(|side| line(ends.iter().map(|pair| pair[side]).collect(), 1.5));
            ends.iter().for_each(|pair| line(pair.to_vec(), 0.8));
        }
        let own = own.unwrap_or(Splines::new(self.kind));
        let edges = [(true, &own.upper), (false, &own.lower)];
        let handles = edges.into_iter().flat_map(|(is_upper, edge)| {
            edge.iter().enumerate().map(move |(at, &point)| ((is_upper, at), point))
        });
        let handles: Vec<_> = handles.map(|(key, point)| (key, point.position(&points))).collect();
        for &((is_upper, _), point) in &handles {
            view.dot(point, if is_upper { ACCENT } else { GREEN }, "");
        }

        if let Some(at) = view.pressed() {
            // The edges share their corners, so a press by the other edge's point adds one here.
            let own_edge = handles.iter().filter(|handle| handle.0.0 == self.is_upper);
            self.held = handle_at(view, at, own_edge.map(|handle| (handle.0.1, handle.1)));
            self.held.inspect(|_| view.grab());
        }
        let count = if self.is_upper { own.upper.len() } else { own.lower.len() };
        match self.held.filter(|&held| held < count) {
            Some(held) if view.modifiers().shift && view.clicked().is_some() => {
                let recipe = edit(desk, "remove a spline's point");
                self.edge(recipe).remove(held);
                recipe.splines.retain(|own| !own.upper.is_empty() || !own.lower.is_empty());
            }
            Some(held) => {
                if let Some(hit) = dragged_to(view).and_then(|at| view.pick_body(0, at)) {
                    self.edge(edit(desk, "move a spline's point"))[held] = hit.point;
                }
            }
            None => {
                if let Some(hit) = view.clicked().and_then(|at| view.pick_body(0, at)) {
                    let edge = self.edge(edit(desk, "add a spline's point"));
                    let places: Vec<_> = edge.iter().map(|own| own.position(&points)).collect();
                    edge.insert(place_among(&places, hit.position), hit.point);
                }
            }
        }
    }
}

/// Where in a line through `points` a `new` one lengthens it least. A tie goes to the later place.
fn place_among(points: &[Vec3], new: Vec3) -> usize {
    let added = |at: &usize| match (at.checked_sub(1).map(|at| points[at]), points.get(*at)) {
        (Some(before), Some(&after)) => {
            before.distance(new) + new.distance(after) - before.distance(after)
        }
        (before, after) => before.or(after.copied()).map_or(0.0, |end| end.distance(new)),
    };
    (0..=points.len()).rev().min_by(|a, b| added(a).total_cmp(&added(b))).unwrap_or(0)
}
