//! The curve editor: its state, its layout, and the picture of the curves.

use std::collections::BTreeMap;
use std::sync::Arc;

use egui::{Align2, Painter, Rect, Role, Sense, Ui, UiBuilder, WidgetInfo, pos2, vec2};
use mimique_rig::{Curve, Key};

use super::axis::round_step;
use super::gestures::{Gesture, handles};
use super::traces::{Plot, Traces, join};
use super::{Axis, tick_step, ticks};
use crate::desk::Desk;
use crate::theme::{self, ACCENT, FAINT, LINE, TEXT, WELL};

const TOOLBAR: f32 = 32.0;
/// Keys are marked while they have this many points each, and there are no more than this in all.
const KEY_ROOM: f32 = 5.0;
const MOST_MARKS: usize = 1500;

#[derive(Default)]
pub(super) struct CurveEditor {
    pub query: String,
    pub adding: String,
    /// The curves that were on show when the list was last drawn.
    pub listed: Vec<String>,
    /// The chosen keys of each curve, in rising order.
    pub chosen: BTreeMap<String, Vec<usize>>,
    /// The clip's revision when they were chosen, or last edited here.
    pub revision: u64,
    pub gesture: Option<Gesture>,
    /// Keys of each curve, with times from the first of them.
    pub copied: Vec<(String, Vec<Key>)>,
    pub traces: Traces,
    pub plot: Option<Plot>,
}

/// The curves on show, each with its index in the clip.
pub(super) fn shown(desk: &Desk) -> Vec<(usize, Arc<Curve>)> {
    let curves = desk.work().clip.curves.iter().enumerate();
    let curves = curves.filter(|(_, curve)| desk.shown_curves.contains(&curve.name));
    curves.map(|(index, curve)| (index, curve.clone())).collect()
}

/// A curve's colour, which goes by when it was put on show.
pub(super) fn color_of(desk: &Desk, name: &str) -> Option<egui::Color32> {
    desk.shown_curves.iter().position(|own| own == name).map(theme::series)
}

impl CurveEditor {
    /// Shows the liveliest curves of a clip that has none of those on show.
    pub fn begin(&mut self, desk: &mut Desk) {
        let clip = desk.work().clip.clone();
        let mut reach = |curve: &Arc<Curve>| {
            let [low, high] = self.traces.of(curve).extent;
            high - low
        };
        let mut lively: Vec<_> = clip.curves.iter().map(|own| (reach(own), &own.name)).collect();
        lively.retain(|own| own.0 > 0.0);
        desk.shown_curves.retain(|name| lively.iter().any(|own| own.1 == name));
        if desk.shown_curves.is_empty() {
            lively.sort_by(|a, b| b.0.total_cmp(&a.0));
            let count = if lively.len() <= 6 { 6 } else { 3 };
            desk.shown_curves = lively.iter().take(count).map(|own| own.1.clone()).collect();
        }
    }

    /// Lets go of the keys if anything but an edit of them has changed the clip.
    fn follow(&mut self, desk: &Desk) {
        let revision = desk.work().clip.revision();
        if self.revision != revision {
            (self.revision, self.gesture) = (revision, None);
            self.chosen.clear();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, axis: &Axis) {
        self.traces.keep(&desk.work().clip.curves);
        self.follow(desk);
        self.chosen.retain(|name, keys| desk.shown_curves.contains(name) && !keys.is_empty());
        let (list, rest) = ui.max_rect().split_left_right_at_x(axis.across.min);
        let (rect, toolbar) = rest.split_top_bottom_at_y(rest.bottom() - TOOLBAR);
        self.manager(
            &mut ui.new_child(UiBuilder::new().max_rect(list.shrink2(vec2(10.0, 6.0)))),
            desk,
        );

        let values = match (self.plot, &self.gesture) {
            (Some(plot), Some(_)) => plot.values,
            _ => self.values(desk),
        };
        let plot = *self.plot.insert(Plot { rect, axis: *axis, values });
        let response = ui.interact(rect, ui.scope_id().with("plot"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Curve editor"));
        self.point(&response, desk, &plot);
        self.keyboard(ui, desk);
        let row = egui::Layout::left_to_right(egui::Align::Center);
        self.toolbar(&mut ui.new_child(UiBuilder::new().max_rect(toolbar).layout(row)), desk);

        // A curve that has just been given back has other keys.
        self.follow(desk);
        let painter = ui.painter_at(rect);
        grid(&painter, &plot);
        self.draw(&painter, desk, &plot);
    }

    /// The values that the plot spans: all of 0 to 1, unless the curves are much smaller.
    fn values(&mut self, desk: &Desk) -> [f64; 2] {
        let extents = shown(desk).into_iter().map(|(_, curve)| self.traces.of(&curve).extent);
        let [low, high] = extents.fold([0.0; 2], join);
        let is_small = (1e-9..0.25).contains(&(high - low));
        let high = if is_small {
            high.max(low + 0.05)
        } else if high > 0.25 || low == 0.0 {
            high.max(1.0)
        } else {
            high
        };
        [low - 0.1 * (high - low), high + 0.1 * (high - low)]
    }

    fn draw(&mut self, painter: &Painter, desk: &Desk, plot: &Plot) {
        let shown = shown(desk);
        if shown.is_empty() {
            let words = match desk.work().clip.curves.is_empty() {
                true => "The clip has no curves yet. Add one, or pose the face.",
                false => "Click a curve's name to edit it.",
            };
            painter.text(plot.rect.center(), Align2::CENTER_CENTER, words, theme::body(), FAINT);
        }
        let color = |curve: &Curve| color_of(desk, &curve.name).unwrap_or(TEXT);
        for (_, curve) in &shown {
            self.traces.of(curve).draw(painter, plot, curve, (color(curve), shown.len()));
        }
        let mark = |key: &Key, side: f32, color| {
            let rect = Rect::from_center_size(plot.place(key.time, key.value), vec2(side, side));
            painter.rect_filled(rect, 0, color);
        };
        let seen: Vec<_> = shown.iter().map(|(_, curve)| plot.keys_in_sight(curve)).collect();
        let is_calm = seen.iter().map(ExactSizeIterator::len).sum::<usize>() <= MOST_MARKS;
        for ((_, curve), seen) in shown.iter().zip(seen) {
            if is_calm && seen.len() as f32 * KEY_ROOM <= plot.rect.width() {
                curve.keys[seen.clone()].iter().for_each(|key| mark(key, 5.0, color(curve)));
            }
            let chosen = self.chosen.get(&curve.name).map_or(&[][..], Vec::as_slice);
            let chosen = &chosen[chosen.partition_point(|&own| own < seen.start)
                ..chosen.partition_point(|&own| own < seen.end)];
            let every = 1 + chosen.len() * shown.len() / MOST_MARKS;
            chosen
                .iter()
                .step_by(every)
                .for_each(|&index| mark(&curve.keys[index], 7.0, egui::Color32::WHITE));
        }
        for (curve, index) in self.handled(desk) {
            let key = &curve.keys[index];
            for (_, end) in handles(plot, &curve, index) {
                painter.line_segment([plot.place(key.time, key.value), end], (1.0, FAINT));
                painter.circle(end, 3.5, WELL, (1.3, TEXT));
            }
        }
        if let (Some(Gesture::Box { from }), Some(to)) =
            (&self.gesture, painter.ctx().pointer_interact_pos())
        {
            let rect = Rect::from_two_pos(*from, to);
            painter.rect(
                rect,
                0,
                ACCENT.gamma_multiply(0.08),
                (1.0, ACCENT),
                egui::StrokeKind::Inside,
            );
        }
    }
}

fn grid(painter: &Painter, plot: &Plot) {
    let (rect, faint) = (plot.rect, LINE.gamma_multiply(0.5));
    painter.rect_filled(rect, 0, WELL);
    for time in ticks(&plot.axis, tick_step(&plot.axis)) {
        painter.vline(plot.axis.x(time), rect.y_range(), (1.0, faint));
    }
    let step = round_step(26.0 * plot.values_per_point());
    let decimals = (-step.log10()).ceil().max(0.0) as usize;
    for line in (plot.values[0] / step).ceil() as i64..=(plot.values[1] / step).floor() as i64 {
        let (value, color) = (line as f64 * step, if line == 0 { LINE } else { faint });
        let (y, words) = (plot.y(value), format!("{value:.decimals$}"));
        painter.hline(rect.x_range(), y, (1.0, color));
        if y > rect.top() + 12.0 {
            let at = pos2(rect.right() - 4.0, y);
            painter.text(
                at,
                Align2::RIGHT_BOTTOM,
                words,
                theme::small(),
                FAINT.gamma_multiply(0.7),
            );
        }
    }
}
