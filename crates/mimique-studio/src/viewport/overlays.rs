//! What is drawn over and behind the viewport's picture.

use egui::{Align2, Color32, Mesh, Painter, Rect, Rgba, pos2, vec2};
use glam::Vec3;
use mimique_render::error_color;
use mimique_rig::Rig;

use super::{Legend, View};
use crate::theme::{self, BACKDROP, FAINT, TEXT};

/// The strain at each end of the muscles' scale.
const STRAIN: f64 = 0.25;

fn scale_color(share: f32) -> Color32 {
    let [red, green, blue] = error_color(share);
    Rgba::from_rgb(red, green, blue).into()
}

/// Fills `rect` with `colors` from its top to its bottom.
fn gradient(painter: &Painter, rect: Rect, colors: &[Color32]) {
    let mut mesh = Mesh::default();
    for (index, &color) in (0u32..).zip(colors) {
        let y = rect.top() + rect.height() * index as f32 / (colors.len() - 1) as f32;
        mesh.colored_vertex(pos2(rect.left(), y), color);
        mesh.colored_vertex(pos2(rect.right(), y), color);
        if let Some(first) = (2 * index).checked_sub(2) {
            mesh.add_triangle(first, first + 1, first + 2);
            mesh.add_triangle(first + 1, first + 2, first + 3);
        }
    }
    painter.add(mesh);
}

pub(super) fn backdrop(painter: &Painter, rect: Rect) {
    gradient(painter, rect, &BACKDROP);
}

pub(super) fn legend(painter: &Painter, rect: Rect, Legend { title, ends }: &Legend) {
    let bar = Rect::from_min_size(rect.right_bottom() - vec2(22.0, 150.0), vec2(8.0, 110.0));
    let colors: Vec<_> = (0..=16).rev().map(|step| scale_color(step as f32 / 16.0)).collect();
    gradient(painter, bar, &colors);
    painter.text(
        bar.right_top() - vec2(0.0, 6.0),
        Align2::RIGHT_BOTTOM,
        title,
        theme::small(),
        FAINT,
    );
    let places = [(bar.left_bottom(), Align2::RIGHT_BOTTOM), (bar.left_top(), Align2::RIGHT_TOP)];
    for (words, (at, anchor)) in ends.iter().zip(places) {
        painter.text(at - vec2(5.0, 0.0), anchor, words, theme::small(), TEXT);
    }
}

/// Draws the curves of a muscle rig, which is the first body, and gives their scale.
pub(super) fn muscles(view: &mut View, rig: &Rig, controls: &[f64]) -> Option<Legend> {
    let ((layer, muscles), points) = (rig.muscle_parts().ok()?, view.points(0));
    for (curve, strain) in muscles.curves.iter().zip(layer.strains(&rig.graph, controls)) {
        let line: Vec<Vec3> = curve.path.iter().map(|point| point.position(&points)).collect();
        view.line(&line, (2.0, scale_color((0.5 - 0.5 * strain / STRAIN) as f32)));
    }
    let ends = [STRAIN, -STRAIN].map(|strain| format!("{:+}%", 100.0 * strain));
    Some(Legend { title: "Strain".into(), ends })
}
