//! Dragging skin, pinning it and stroking muscles, in the viewport.

use std::sync::Arc;

use egui::{CursorIcon, Pos2};
use glam::Vec3;
use mimique_core::Result;
use mimique_mesh::{Pose, SurfacePoint};
use mimique_rig::Rig;

use super::kit::Kit;
use super::{Panels, key};
use crate::desk::Desk;
use crate::theme::{ACCENT, RED, TEXT};
use crate::viewport::View;

/// How near a click must be to a pin to remove it, in points.
const REACH: f32 = 9.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tool {
    Drag,
    Pin,
    Stroke,
}

/// A drag or a stroke. Each step starts again from the pose at its start, so it can be taken back.
pub(super) struct Gesture {
    rig: Arc<Rig>,
    start: Vec<f64>,
    point: SurfacePoint,
    /// Where the skin was taken hold of, and then where a stroke has been, in the viewport's world.
    path: Vec<Vec3>,
    /// Where the pointer was at the last step.
    last: Pos2,
}

fn in_head(head: Pose, point: Vec3) -> Vec3 {
    head.inverse().apply(point.as_dvec3()).as_vec3()
}

impl Panels {
    pub(super) fn use_tool(&mut self, desk: &mut Desk, view: &mut View) {
        view.hint(match self.tool {
            Tool::Drag => "Drag the skin. Ctrl and click pins it. Right drag orbits",
            Tool::Pin => "Click the skin to pin it, or a pin to free it",
            Tool::Stroke => "Stroke along a muscle to contract it, or with Shift to stretch it",
        });
        let rig = desk.rig();
        let is_on_rig =
            |pin: &SurfacePoint| pin.vertices.iter().all(|&v| (v as usize) < rig.mesh.points.len());
        let pins: Vec<_> = desk.work().posing.pins.iter().copied().filter(is_on_rig).collect();
        for pin in &pins {
            let at = pin.position(&view.points(0));
            view.dot(at, RED, "");
        }
        if self.tool == Tool::Pin || view.modifiers().command && self.gesture.is_none() {
            return pin(desk, view, pins);
        }
        // An undo can change the rig while its skin is held.
        self.gesture.take_if(|gesture| !Arc::ptr_eq(&gesture.rig, &rig));
        let Some(kit) = self.kits.of(&rig) else { return };
        if let Some((at, hit)) = view.pressed().and_then(|at| Some((at, view.pick_body(0, at)?))) {
            view.grab();
            desk.transport.pause();
            let start = desk.controls_at(desk.time());
            self.gesture =
                Some(Gesture { rig, start, point: hit.point, path: vec![hit.position], last: at });
        }
        let radius = self.radius as f32 * kit.size;
        if self.tool == Tool::Stroke
            && let Some(hit) = view.hover().and_then(|at| view.pick_body(0, at))
        {
            view.ring(hit.position, radius, TEXT);
        }
        let (Some(at), Some(mut gesture)) = (view.dragged(), self.gesture.take()) else {
            return self.gesture = None;
        };
        view.response.ctx.set_cursor_icon(CursorIcon::Grabbing);
        if std::mem::replace(&mut gesture.last, at) != at {
            let stepped = self.step(desk, view, (&kit, &pins, radius), &mut gesture);
            desk.or_fail(stepped);
        }
        if self.tool == Tool::Stroke {
            view.line(&gesture.path, (3.0, ACCENT));
        } else {
            let held = gesture.point.position(&view.points(0));
            if let Some(from) = view.project(held) {
                view.painter.line_segment([from, at], (1.0, ACCENT));
            }
            view.dot(held, ACCENT, "");
        }
        self.gesture = Some(gesture);
    }

    fn step(
        &self,
        desk: &mut Desk,
        view: &mut View,
        (kit, pins, radius): (&Kit, &[SurfacePoint], f32),
        gesture: &mut Gesture,
    ) -> Result<()> {
        let (mut pose, head) = (gesture.start.clone(), desk.pose().1);
        if let (Tool::Stroke, Some(poser)) = (self.tool, kit.poser()) {
            let end = gesture.path[gesture.path.len() - 1];
            let next = view.pick_body(0, gesture.last).map(|hit| hit.position);
            let Some(next) = next.filter(|next| next.distance(end) > 0.25 * radius) else {
                return Ok(());
            };
            gesture.path.push(next);
            let path: Vec<_> = gesture.path.iter().map(|&point| in_head(head, point)).collect();
            let amount = if view.modifiers().shift { -self.strength } else { self.strength };
            poser.stroke(&mut pose, &path, radius, amount)?;
            key(desk, "stroke muscles", &pose, self.ease);
            return Ok(());
        }
        let drag = [(gesture.point, in_head(head, view.on_plane(gesture.last, gesture.path[0])))];
        if let Some(poser) = kit.poser() {
            poser.drag(&mut pose, &drag, pins)?;
        } else if let Some(dragger) = &kit.dragger {
            dragger.drag(kit.rig(), &mut pose, &drag, pins, self.firmness);
        }
        key(desk, "drag the skin", &pose, self.ease);
        Ok(())
    }
}

fn pin(desk: &mut Desk, view: &mut View, mut pins: Vec<SurfacePoint>) {
    let Some(at) = view.clicked() else { return };
    let points = view.points(0);
    let is_near = |pin: &SurfacePoint| {
        view.project(pin.position(&points)).is_some_and(|own| own.distance(at) <= REACH)
    };
    if let Some(index) = pins.iter().position(is_near) {
        pins.remove(index);
        desk.edit("free a pin").posing.pins = pins;
    } else if let Some(hit) = view.pick_body(0, at) {
        pins.push(hit.point);
        desk.edit("pin the skin").posing.pins = pins;
    }
}
