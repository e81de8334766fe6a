//! One node between those that feed it and those that it feeds. A whole graph can have 45,000 links.

use egui::epaint::CubicBezierShape;
use egui::{
    Align2, Color32, Pos2, Rect, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui, WidgetInfo, pos2,
    vec2,
};
use mimique_rig::Rig;

use super::{Panels, color_of, links};
use crate::theme::{self, ACCENT, FAINT, GREEN, LINE, PANEL, TEXT, WELL};
use crate::widgets;

const CARD: egui::Vec2 = vec2(230.0, 36.0);
const PITCH: f32 = 44.0;

struct Card {
    name: String,
    /// What kind of thing it is.
    kind: &'static str,
    color: Color32,
    value: f64,
    is_node: bool,
    /// What the link to or from the middle does.
    link: String,
}

impl Card {
    fn of_node(rig: &Rig, node: usize, values: &[f64], link: String) -> Self {
        let own = &rig.graph.nodes()[node];
        let kind = if own.control.is_some() { "control" } else { links::op_name(own.op) };
        Self {
            name: own.name.clone(),
            kind,
            color: color_of(own),
            value: values[node],
            is_node: true,
            link,
        }
    }

    fn draw(&self, ui: &Ui, rect: Rect, id: (&str, usize), is_chosen: bool) -> bool {
        let response = ui.interact(
            rect,
            ui.scope_id().with(id),
            if self.is_node { Sense::click() } else { Sense::hover() },
        );
        let name = format!("{} {}", id.0, self.name);
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &name));
        let (painter, is_lit) = (ui.painter(), self.is_node && response.hovered());
        let edge = if is_chosen {
            ACCENT
        } else if is_lit {
            FAINT
        } else {
            LINE
        };
        painter.rect(rect, 6, PANEL, (1.0, edge), StrokeKind::Inside);
        let level = (rect.width() - 12.0) * self.value.abs().min(1.0) as f32;
        if level > 0.5 {
            painter.hline(
                rect.left() + 6.0..=rect.left() + 6.0 + level,
                rect.bottom() - 4.0,
                (2.0, self.color),
            );
        }
        let (right, left) =
            (rect.right_center() - vec2(9.0, 2.0), rect.left_center() + vec2(9.0, -2.0));
        let value = painter.text(
            right,
            Align2::RIGHT_CENTER,
            format!("{:.2}", self.value),
            theme::body(),
            self.color,
        );
        let at = value.left_center() - vec2(7.0, 0.0);
        let kind = painter.text(at, Align2::RIGHT_CENTER, self.kind, theme::small(), FAINT);
        widgets::text(painter, (left, kind.left() - left.x - 4.0), &self.name, theme::body(), TEXT);
        response.clicked()
    }
}

fn wire(ui: &Ui, [from, to]: [Pos2; 2], value: f64, label: (&str, Pos2, Align2)) {
    let bend = vec2(0.5 * (to.x - from.x), 0.0);
    let color = LINE.gamma_multiply(1.5).lerp_to_gamma(ACCENT, (2.0 * value.abs()).min(1.0) as f32);
    let points = [from, from + bend, to - bend, to];
    ui.painter().add(CubicBezierShape::from_points_stroke(
        points,
        false,
        Color32::TRANSPARENT,
        Stroke::new(1.5, color),
    ));
    ui.painter().text(label.1, label.2, label.0, theme::small(), FAINT);
}

impl Panels {
    pub(super) fn canvas(&mut self, ui: &mut Ui, rig: &Rig, node: usize, values: &[f64]) {
        let nodes = rig.graph.nodes();
        let card = |node, link: &mimique_rig::Link| {
            Card::of_node(rig, node, values, links::summary(&link.function))
        };
        let inputs: Vec<_> = nodes[node].links.iter().map(|link| card(link.from, link)).collect();
        let moved = |name: &String, kind| Card {
            name: name.clone(),
            kind,
            color: GREEN,
            value: values[node],
            is_node: false,
            link: String::new(),
        };
        let shapes =
            rig.shapes.iter().filter(|own| own.node == node).map(|own| moved(&own.name, "shape"));
        let joints = rig
            .skeleton
            .joints
            .iter()
            .filter(|own| own.drives.iter().any(|drive| drive.node == node));
        let relaxations = rig.relaxations.iter().filter(|own| own.node == node);
        let readers = nodes.iter().enumerate().flat_map(|(reader, own)| {
            own.links.iter().filter(|link| link.from == node).map(move |link| (reader, link))
        });
        let outputs: Vec<_> = (shapes.chain(joints.map(|own| moved(&own.name, "joint"))))
            .chain(relaxations.map(|own| moved(&own.name, "relaxation")))
            .chain(readers.map(|(reader, link)| card(reader, link)))
            .collect();

        let whole = ui.max_rect();
        ui.painter().rect_filled(whole, 0, WELL);
        let mut clicked = None;
        ScrollArea::vertical().id_salt(&self.chosen).auto_shrink(false).show(ui, |ui| {
            let rows = inputs.len().max(outputs.len()) as f32;
            let (rect, _) = ui.allocate_exact_size(
                vec2(whole.width(), whole.height().max(PITCH * rows + 16.0)),
                Sense::hover(),
            );
            let middle = Rect::from_center_size(whole.center(), CARD);
            let reach = ((whole.width() - CARD.x) / 2.0 - 16.0).min(CARD.x + 190.0);
            for (cards, side, role) in [(&inputs, -1.0, "Input"), (&outputs, 1.0, "Output")] {
                let height = PITCH * cards.len() as f32;
                let top = if height + 16.0 > whole.height() {
                    rect.top() + 8.0
                } else {
                    middle.center().y - height / 2.0
                };
                for (index, own) in cards.iter().enumerate() {
                    let center =
                        pos2(middle.center().x + side * reach, top + PITCH * (index as f32 + 0.5));
                    let place = Rect::from_center_size(center, CARD);
                    if !ui.is_rect_visible(place) {
                        continue;
                    }
                    if side < 0.0 {
                        let label = (
                            &*own.link,
                            place.right_center() + vec2(8.0, -3.0),
                            Align2::LEFT_BOTTOM,
                        );
                        wire(ui, [place.right_center(), middle.left_center()], own.value, label);
                    } else {
                        let label = (
                            &*own.link,
                            place.left_center() - vec2(8.0, 3.0),
                            Align2::RIGHT_BOTTOM,
                        );
                        wire(ui, [middle.right_center(), place.left_center()], values[node], label);
                    }
                    if own.draw(ui, place, (role, index), false) {
                        clicked = Some(&own.name);
                    }
                }
            }
            if inputs.is_empty() {
                let at = middle.left_center() - vec2(14.0, 0.0);
                ui.painter().text(
                    at,
                    Align2::RIGHT_CENTER,
                    "No links feed it",
                    theme::small(),
                    FAINT,
                );
            }
            Card::of_node(rig, node, values, String::new()).draw(ui, middle, ("Node", 0), true);
        });
        if let Some(name) = clicked {
            self.choose(name);
        }
    }
}
