//! Orbiting, panning, zooming and framing.

use egui::{PointerButton, Response};
use glam::Vec3;
use mimique_mesh::Bounds;
use mimique_render::Camera;

/// Radians for each point that the pointer moves.
const TURN: f32 = 0.007;
/// The height of the view when it frames something, in heights of that thing.
const MARGIN: f32 = 1.32;

pub(super) struct Navigation {
    pub camera: Camera,
    /// What was last framed.
    pub framed: Option<Bounds>,
}

impl Default for Navigation {
    fn default() -> Self {
        let mut camera = Camera::default();
        (camera.yaw, camera.pitch) = (-0.3, 0.05);
        Self { camera, framed: None }
    }
}

impl Navigation {
    /// Frames `focus`, if it differs much from what was framed before.
    pub fn follow(&mut self, focus: Bounds, aspect: f32) {
        let near = 0.1 * focus.size().max_element();
        let is_same = |old: Bounds| {
            old.min.abs_diff_eq(focus.min, near) && old.max.abs_diff_eq(focus.max, near)
        };
        if !self.framed.is_some_and(is_same) {
            self.framed = Some(focus);
            self.look_at(focus, None, aspect);
        }
    }

    pub fn look_at(&mut self, bounds: Bounds, facing: Option<Vec3>, aspect: f32) {
        let (camera, size) = (&mut self.camera, bounds.size());
        let height = MARGIN * size.y.max(size.x.max(size.z) / aspect).max(1e-3);
        camera.distance = height / 2.0 / (camera.field_of_view / 2.0).tan();
        camera.target = bounds.center();
        if let Some(facing) = facing.and_then(Vec3::try_normalize) {
            (camera.yaw, camera.pitch) =
                (facing.x.atan2(facing.z), facing.y.asin().clamp(-1.2, 1.2));
        }
    }

    /// Moves the camera as the pointer asks. A tool may have the left button.
    pub fn steer(&mut self, response: &Response, is_grabbed: bool) {
        let (camera, delta) = (&mut self.camera, response.drag_delta());
        let (is_shifted, wheel, pinch) = response.ctx.input(|input| {
            (input.modifiers.shift, input.smooth_scroll_delta().y, input.zoom_delta())
        });
        let is_turning = response.dragged_by(PointerButton::Secondary)
            || response.dragged_by(PointerButton::Primary) && !is_grabbed;
        let world_from_view = camera.world_from_view();
        let metres =
            2.0 * camera.distance * (camera.field_of_view / 2.0).tan() / response.rect.height();
        let across = |by: egui::Vec2| {
            world_from_view.transform_vector3(Vec3::new(by.x, -by.y, 0.0)) * metres
        };
        if response.dragged_by(PointerButton::Middle) || is_turning && is_shifted {
            camera.target -= across(delta);
        } else if is_turning {
            camera.yaw -= TURN * delta.x;
            camera.pitch = (camera.pitch + TURN * delta.y).clamp(-1.55, 1.55);
        }
        if let Some(at) = response.hover_pos() {
            let size = self.framed.map_or(0.2, |own| own.size().max_element().max(1e-3));
            let distance = camera.distance * (-0.003 * wheel).exp() / pinch;
            let distance = distance
                .clamp((0.7 * size).min(camera.distance), (200.0 * size).max(camera.distance));
            // What is under the pointer stays there.
            camera.target +=
                across(at - response.rect.center()) * (1.0 - distance / camera.distance);
            camera.distance = distance;
        }
    }
}
