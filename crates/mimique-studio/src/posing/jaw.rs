//! The jaw's envelope from the front and from the side, with the chin as a handle inside it.

use egui::{Align2, Mesh, Pos2, Role, Sense, Shape, Ui, WidgetInfo, pos2, vec2};
use glam::Vec3;
use mimique_edit::{Jaw, JawPlane};
use mimique_mesh::Bounds;

use crate::theme::{self, ACCENT, BLUE, FAINT, WELL};

const HEIGHT: f32 = 132.0;

/// Draws both views, and tells whether a drag in one changed `pose`.
pub(super) fn pads(ui: &mut Ui, jaw: &Jaw, pose: &mut [f64]) -> bool {
    let width = (ui.available_width() - ui.spacing().item_spacing.x) / 2.0;
    let views = [
        (JawPlane::Front, "Front", "Jaw from the front"),
        (JawPlane::Side, "Side", "Jaw from the side"),
    ];
    let outlines = views.map(|view| jaw.outline(view.0));
    let Some(size) = Bounds::of(outlines.iter().flatten().copied()).map(|own| own.size()) else {
        return false;
    };
    // Both views have one scale, so that their heights line up.
    let scale = ((HEIGHT - 40.0) / size.y).min((width - 24.0) / size.x.max(size.z));
    let mut is_changed = false;
    ui.horizontal(|ui| {
        for ((plane, title, name), outline) in views.into_iter().zip(&outlines) {
            let (rect, response) =
                ui.allocate_exact_size(vec2(width, HEIGHT), Sense::CLICK | Sense::DRAG);
            response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, name));
            let middle = Bounds::of(outline.iter().copied()).map_or(Vec3::ZERO, |own| own.center());
            let (center, axis) = (rect.center() + vec2(0.0, 6.0), plane.axis());
            let place =
                |point: Vec3| center + vec2(point[axis] - middle[axis], middle.y - point.y) * scale;
            if let Some(at) = response.interact_pointer_pos() {
                let mut goal = middle - Vec3::Y * (at.y - center.y) / scale;
                goal[axis] += (at.x - center.x) / scale;
                jaw.set(pose, jaw.reach(plane, jaw.get(pose), goal));
                is_changed = true;
            }

            let (painter, numbers) = (ui.painter_at(rect), jaw.get(pose));
            painter.rect_filled(rect, 4, WELL);
            let border: Vec<_> = outline.iter().map(|&point| place(point)).collect();
            painter.add(filling(&border));
            painter.line(border, (1.2, BLUE));
            let path =
                (0..=12).map(|step| place(jaw.place(plane, [f64::from(step) / 12.0, 0.0, 0.0])));
            painter.extend(Shape::dashed_line(&path.collect::<Vec<_>>(), (1.0, FAINT), 2.0, 3.0));
            let chin = jaw.place(plane, numbers);
            painter.circle(place(chin), 5.0, ACCENT, (1.5, WELL));
            let moved = (chin - jaw.place(plane, [0.0; 3])) * 1e3;
            let travel = if plane == JawPlane::Front { moved.x } else { moved.y.abs() };
            painter.text(rect.min + vec2(7.0, 5.0), Align2::LEFT_TOP, title, theme::small(), FAINT);
            let (at, words) =
                (pos2(rect.right() - 7.0, rect.top() + 5.0), format!("{:.1} mm", travel.abs()));
            painter.text(at, Align2::RIGHT_TOP, words, theme::small(), FAINT);
        }
    });
    is_changed
}

/// The inside of a border that runs down one side and up the other, which need not be convex.
fn filling(border: &[Pos2]) -> Mesh {
    let mut mesh = Mesh::default();
    border.iter().for_each(|&point| mesh.colored_vertex(point, BLUE.gamma_multiply(0.14)));
    let last = border.len() as u32 - 3;
    for level in 0..last / 2 {
        mesh.add_triangle(level, level + 1, last - level);
        mesh.add_triangle(level + 1, last - level - 1, last - level);
    }
    mesh
}
