//! The viewport as a tool sees it: the pointer, picking, and marks over the picture.

use std::cell::Cell;
use std::sync::Arc;

use egui::{Align2, Color32, Modifiers, Painter, Pos2, Rect, Response, Stroke, pos2, vec2};
use glam::Vec3;
use mimique_mesh::SurfacePoint;
use mimique_render::draft::{self, Depths, Lens};

use super::geometry::Geometry;
use super::stage::Body;
use crate::theme::{self, TEXT, WELL};

/// Where the pointer meets a body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The body's index on the stage.
    pub body: usize,
    /// The triangle's index, among the polygons as fans.
    pub triangle: usize,
    /// The point on that triangle.
    pub point: SurfacePoint,
    /// Where it is in the viewport's world, after the head pose and the body's place.
    pub position: Vec3,
}

impl Hit {
    /// The nearest vertex.
    pub fn vertex(&self) -> u32 {
        let SurfacePoint { vertices, weights } = self.point;
        vertices[Vec3::from(weights).max_position()]
    }
}

/// The viewport on one frame.
///
/// The left button orbits the camera unless a tool calls [`View::grab`] when it is pressed. With
/// Alt held, tools see no press.
pub struct View<'a> {
    /// The viewport's response, for its rectangle, context and cursor.
    pub response: &'a Response,
    /// Draws over the picture.
    pub painter: Painter,
    pub(super) lens: Lens,
    pub(super) bodies: &'a [Body],
    pub(super) geometry: &'a mut Geometry,
    pub(super) depths: Option<&'a Depths>,
    pub(super) wants_depths: Cell<bool>,
    /// How far behind the surface a mark may lie and still show, in metres.
    pub(super) slack: f32,
    pub(super) is_grabbed: &'a mut bool,
    pub(super) hint: Option<String>,
}

impl View<'_> {
    /// Where the viewport is on the screen.
    pub fn rect(&self) -> Rect {
        self.response.rect
    }

    /// The keys that are held.
    pub fn modifiers(&self) -> Modifiers {
        self.response.ctx.input(|input| input.modifiers)
    }

    /// Where the pointer is, if it is over the viewport.
    pub fn hover(&self) -> Option<Pos2> {
        self.response.hover_pos()
    }

    /// Where the left button went down, on the one frame that it did.
    pub fn pressed(&self) -> Option<Pos2> {
        let at = self.response.ctx.input(|input| {
            let is_new = input.pointer.primary_pressed() && !input.modifiers.alt;
            input.pointer.press_origin().or(input.pointer.latest_pos()).filter(|_| is_new)
        });
        at.filter(|_| self.response.is_pointer_button_down_on() || self.response.clicked())
    }

    /// Where the left button was clicked without a drag. This needs no grab.
    pub fn clicked(&self) -> Option<Pos2> {
        self.response.interact_pointer_pos().filter(|_| self.response.clicked())
    }

    /// Keeps the present press from moving the camera.
    pub fn grab(&mut self) {
        *self.is_grabbed = true;
    }

    /// Where the pointer is, on each frame from a grab to its release.
    pub fn dragged(&self) -> Option<Pos2> {
        self.response.ctx.pointer_interact_pos().filter(|_| *self.is_grabbed)
    }

    /// Whether a grab ends on this frame.
    pub fn released(&self) -> bool {
        *self.is_grabbed && !self.response.ctx.input(|input| input.pointer.primary_down())
    }

    /// Says at the foot of the viewport what the pointer does.
    pub fn hint(&mut self, text: impl Into<String>) {
        self.hint = Some(text.into());
    }

    /// The points of a body, in the viewport's world. They are posed when first asked for.
    pub fn points(&mut self, body: usize) -> Arc<[Vec3]> {
        self.bodies.get(body).map_or(Arc::default(), |own| self.geometry.points(body, own))
    }

    /// What is nearest under `at`, among the bodies that have solid surfaces.
    pub fn pick(&mut self, at: Pos2) -> Option<Hit> {
        let (eye, bodies) = (self.lens.eye(), self.bodies);
        let solid = (0..bodies.len()).filter(|&body| !bodies[body].is_wire);
        let hits = solid.filter_map(|body| self.pick_body(body, at));
        hits.min_by(|a, b| a.position.distance(eye).total_cmp(&b.position.distance(eye)))
    }

    /// What is under `at` on one body.
    pub fn pick_body(&mut self, body: usize, at: Pos2) -> Option<Hit> {
        let surface = self.geometry.surface(self.bodies.get(body)?.rig()?);
        let (points, ray) = (self.points(body), (self.lens.eye(), self.ray(at)));
        let (triangle, point) = draft::pick(&points, &surface.triangles, ray)?;
        Some(Hit { body, triangle, point, position: point.position(&points) })
    }

    /// The direction from the camera through `at`.
    pub fn ray(&self, at: Pos2) -> Vec3 {
        let at = at - self.rect().min;
        self.lens.ray(glam::vec2(at.x, at.y))
    }

    /// The point under `at` that is as far from the camera's plane as `through`.
    pub fn on_plane(&self, at: Pos2, through: Vec3) -> Vec3 {
        let (eye, ray) = (self.lens.eye(), self.ray(at));
        eye + ray * (self.lens.project(through).z / self.lens.project(eye + ray).z)
    }

    /// Where `point` is on the screen, unless it is behind the camera.
    pub fn project(&self, point: Vec3) -> Option<Pos2> {
        let at = self.lens.project(point);
        (at.z > 0.0 && at.is_finite()).then(|| pos2(at.x, at.y) + self.rect().min.to_vec2())
    }

    /// How many points of the screen a metre spans at `point`.
    pub fn scale_at(&self, point: Vec3) -> f32 {
        self.lens.focal() / self.lens.project(point).z.max(1e-6)
    }

    /// Whether a surface lies well in front of `point` in the last picture.
    pub fn is_hidden(&self, point: Vec3) -> bool {
        self.wants_depths.set(true);
        self.depths.is_some_and(|depths| depths.hides(point, self.slack))
    }

    /// Marks `point`, faintly if it is hidden. `label` may be empty.
    pub fn dot(&self, point: Vec3, color: Color32, label: &str) {
        let Some(at) = self.project(point) else { return };
        if self.is_hidden(point) {
            self.painter.circle_filled(at, 2.5, color.gamma_multiply(0.3));
        } else {
            self.painter.circle(at, 4.0, color, Stroke::new(1.2, WELL));
            self.caption(at + vec2(8.0, -8.0), Align2::LEFT_CENTER, label);
        }
    }

    /// Writes `text` on a dark tab at a place on the screen.
    pub fn caption(&self, at: Pos2, anchor: Align2, text: &str) {
        if !text.is_empty() {
            let galley = self.painter.layout_no_wrap(text.into(), theme::small(), TEXT);
            let rect = anchor.anchor_size(at, galley.size());
            self.painter.rect_filled(rect.expand2(vec2(4.0, 1.5)), 3, WELL.gamma_multiply(0.75));
            self.painter.galley(rect.min, galley, TEXT);
        }
    }

    /// Draws a line through `points`, but for the stretches that are hidden.
    pub fn line(&self, points: &[Vec3], stroke: impl Into<Stroke>) {
        let stroke = stroke.into();
        let seen = |&point: &Vec3| self.project(point).filter(|_| !self.is_hidden(point));
        let places: Vec<_> = points.iter().map(seen).collect();
        for run in places.split(Option::is_none).filter(|run| run.len() > 1) {
            self.painter.line(run.iter().flatten().copied().collect(), stroke);
        }
    }

    /// Draws a brush of `radius` metres round `point`.
    pub fn ring(&self, point: Vec3, radius: f32, color: Color32) {
        if let Some(at) = self.project(point) {
            let radius = radius * self.scale_at(point);
            self.painter.circle_stroke(at, radius, (3.0, WELL.gamma_multiply(0.5)));
            self.painter.circle_stroke(at, radius, (1.3, color));
        }
    }
}
