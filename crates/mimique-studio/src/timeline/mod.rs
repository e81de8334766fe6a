//! The panel at the bottom: the transport, a ruler, the speech lanes and the curve editor.

mod axis;
mod controls;
mod curves;
mod gestures;
mod manager;
mod toolbar;
mod traces;

use egui::{Align2, Frame, Panel, Pos2, Rangef, Rect, Sense, Shape, Stroke, Ui, pos2, vec2};

use self::axis::round_step;
pub use self::axis::{Axis, clock};
use self::curves::CurveEditor;
use crate::desk::Desk;
use crate::dialogue::Lanes;
use crate::doc::Doc;
use crate::performance::Performance;
use crate::theme::{self, ACCENT, BAR, FAINT, LINE, PANEL, SIDEBAR};
use crate::workspace::{Drawer, Tab, Workspace};

const TRANSPORT: f32 = 36.0;
const RULER: f32 = 24.0;
/// The seconds in sight when there is no clip, and the fewest that zooming can leave.
const EMPTY: f64 = 2.0;
const NARROWEST: f64 = 0.05;

/// The timeline's state.
#[derive(Default)]
pub struct Timeline {
    /// The stretch in sight, or `None` for all of it.
    span: Option<[f64; 2]>,
    /// The clip that the stretch was chosen on.
    clip: Doc<Performance>,
    /// The length that "all" has. It holds still during a drag.
    whole: f64,
    last_time: f64,
    /// For each tab, whether the user has flipped the curve editor from how it starts.
    is_flipped: [bool; Tab::ALL.len()],
    lanes: Lanes,
    curves: CurveEditor,
    axis: Option<Axis>,
}

impl Timeline {
    /// Its scale on the last frame.
    pub fn axis(&self) -> Option<Axis> {
        self.axis
    }

    /// Where the curve editor had this time and value on the last frame.
    pub fn plotted(&self, time: f64, value: f64) -> Option<Pos2> {
        self.curves.plot.map(|plot| plot.place(time, value))
    }

    /// Where the lane of phones had this time on the last frame.
    pub fn among_phones(&self, time: f64) -> Option<Pos2> {
        Some(pos2(self.axis?.x(time), self.lanes.middle_of_phones()?))
    }

    /// Shows the stretch from `start` to `end`.
    pub fn zoom_to(&mut self, start: f64, end: f64) {
        self.span = Some([start, end.max(start + NARROWEST)]);
    }

    pub(crate) fn show(&mut self, ui: &mut Ui, desk: &mut Desk, workspace: &mut dyn Workspace) {
        if !self.clip.is_same_document(&desk.work().clip) {
            (self.clip, self.span) = (desk.work().clip.clone(), None);
            self.curves.begin(desk);
        }
        let (drawer, tab) = (workspace.layout().drawer, desk.tab as usize);
        let has_curves =
            drawer != Drawer::Own && (drawer == Drawer::Curves) != self.is_flipped[tab];
        let fixed = TRANSPORT + RULER + self.lanes.height(desk);
        let panel = match has_curves || drawer == Drawer::Own {
            true => {
                let most = (ui.available_height() - 200.0).max(fixed + 130.0);
                let usual = (fixed + 170.0).max(0.4 * ui.available_height());
                let panel = Panel::bottom(("timeline", drawer == Drawer::Own, fixed as u32))
                    .resizable(true);
                panel.default_size(usual).size_range(fixed + 130.0..=most)
            }
            false => Panel::bottom("short timeline").resizable(false).exact_size(fixed),
        };
        panel.frame(Frame::new().fill(PANEL)).show(ui, |ui| {
            ui.take_available_space();
            let whole = ui.max_rect();
            let (bar, rest) = whole.split_top_bottom_at_y(whole.top() + TRANSPORT);
            let (lanes, below) = rest.split_top_bottom_at_y(whole.top() + fixed);
            let across = Rangef::new(whole.left() + SIDEBAR, whole.right());
            let timed = if has_curves { rest } else { lanes };
            let axis = self.navigate(ui, desk, Rect::from_x_y_ranges(across, timed.y_range()));

            ui.painter().rect_filled(bar, 0, BAR);
            let row = egui::Layout::left_to_right(egui::Align::Center);
            let builder = egui::UiBuilder::new().max_rect(bar.shrink2(vec2(10.0, 0.0))).layout(row);
            let mut bar = ui.new_child(builder);
            controls::transport(&mut bar, desk);
            crate::widgets::at_right(&mut bar, |ui| {
                if drawer != Drawer::Own && ui.selectable_label(has_curves, "Curves").clicked() {
                    self.is_flipped[tab] ^= true;
                }
                if self.span.is_some() && ui.button("Show all").clicked() {
                    self.span = None;
                }
                controls::sound(ui, desk);
            });

            let mut lanes = ui.new_child(egui::UiBuilder::new().max_rect(lanes));
            lanes.spacing_mut().item_spacing = vec2(0.0, 0.0);
            ruler(&mut lanes, desk, &axis);
            self.lanes.show(&mut lanes, desk, &axis);
            let mut below = ui.new_child(egui::UiBuilder::new().max_rect(below).id_salt("drawer"));
            below.shrink_clip_rect(below.max_rect());
            if has_curves {
                self.curves.show(&mut below, desk, &axis);
            } else if drawer == Drawer::Own {
                workspace.drawer(&mut below, desk);
            }
            let bottom =
                self.curves.plot.filter(|_| has_curves).map_or(timed.bottom(), |p| p.rect.bottom());
            playhead(ui, Rect::from_x_y_ranges(across, timed.top()..=bottom), axis.x(desk.time()));
        });
    }

    /// Zooms and pans as the pointer asks within `rect`, and keeps the playhead in sight.
    fn navigate(&mut self, ui: &Ui, desk: &Desk, rect: Rect) -> Axis {
        let (duration, time) = (desk.work().duration(), desk.time());
        if self.whole == 0.0 || !ui.input(|input| input.pointer.any_down()) {
            self.whole = if duration > 0.0 { duration.max(time) } else { EMPTY.max(time) };
        }
        let all = [-0.012 * self.whole, 1.03 * self.whole];
        let [start, end] = self.span.unwrap_or(all);
        let mut axis = Axis { across: rect.x_range(), start, end };
        let pointer = ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(rect));
        if let Some(at) = pointer {
            let (wheel, pinch, pull) = ui.input(|input| {
                let pull = if input.pointer.middle_down() { input.pointer.delta().x } else { 0.0 };
                (input.smooth_scroll_delta(), input.zoom_delta(), pull)
            });
            if wheel != egui::Vec2::ZERO || pinch != 1.0 || pull != 0.0 {
                let length = (end - start) * f64::from((-0.004 * wheel.y).exp() / pinch);
                let length = length.clamp(NARROWEST, (2.0 * self.whole).max(EMPTY));
                let share = f64::from((at.x - rect.left()) / rect.width());
                let start = axis.time(at.x - wheel.x - pull) - share * length;
                let start = start.min(self.whole).max(-0.012 * length);
                self.span = Some([start, start + length]);
            }
        }
        let has_moved = std::mem::replace(&mut self.last_time, time) != time;
        if let Some([start, end]) =
            self.span.filter(|span| has_moved && !(span[0]..span[1]).contains(&time))
        {
            // The view turns a page at a time, since a scrolling one is hard to read.
            let first = time - 0.03 * (end - start);
            self.span = Some([first, first + end - start]);
        }
        [axis.start, axis.end] = self.span.unwrap_or(all);
        *self.axis.insert(axis)
    }
}

/// The seconds between numbered ticks.
fn tick_step(axis: &Axis) -> f64 {
    let least = 80.0 * axis.seconds_per_point();
    match least {
        ..=10.0 => round_step(least),
        10.0..=30.0 => 30.0,
        _ => 60.0 * round_step((least / 60.0).max(1.0)),
    }
}

/// The times in sight that are multiples of `step`.
fn ticks(axis: &Axis, step: f64) -> impl Iterator<Item = f64> {
    ((axis.start.max(0.0) / step).ceil() as u64..=(axis.end / step) as u64)
        .map(move |n| n as f64 * step)
}

fn ruler(ui: &mut Ui, desk: &mut Desk, axis: &Axis) {
    let response = axis.lane(ui, "Time", RULER, Sense::CLICK | Sense::DRAG);
    let (rect, step) = (response.rect, tick_step(axis));
    if let Some(at) =
        response.interact_pointer_pos().filter(|_| !ui.input(|i| i.pointer.middle_down()))
    {
        let fps = desk.work().clip.rate().fps();
        desk.transport.scrub((axis.time(rect.x_range().clamp(at.x)) * fps).round() / fps);
    }
    let painter = ui.painter_at(rect);
    let clip = Rect::from_x_y_ranges(axis.x(0.0)..=axis.x(desk.work().duration()), rect.y_range());
    painter.rect_filled(clip, 0, theme::RAISED.gamma_multiply(0.55));
    for gap in &desk.work().clip.tracks.gaps {
        painter.hline(axis.x(gap.start)..=axis.x(gap.end), rect.top() + 1.5, (3.0, theme::RED));
    }
    for time in ticks(axis, step / 5.0) {
        painter.vline(
            axis.x(time),
            rect.bottom() - 4.0..=rect.bottom(),
            (1.0, LINE.gamma_multiply(1.6)),
        );
    }
    let decimals = (-step.log10()).ceil().max(0.0) as usize;
    for time in ticks(axis, step) {
        painter.vline(axis.x(time), rect.bottom() - 9.0..=rect.bottom(), (1.0, FAINT));
        let words =
            if axis.end < 60.0 { format!("{time:.decimals$} s") } else { clock(time, decimals) };
        let at = pos2(axis.x(time) + 7.0, rect.center().y - 1.0);
        if at.x + 36.0 < rect.right() {
            painter.text(at, Align2::LEFT_CENTER, words, theme::small(), FAINT);
        }
    }
}

fn playhead(ui: &Ui, rect: Rect, x: f32) {
    let (painter, top) = (ui.painter_at(rect), rect.top());
    painter.vline(x, rect.y_range(), (1.5, ACCENT));
    let tip = [(-5.0, 0.0), (5.0, 0.0), (5.0, 6.0), (0.0, 11.0), (-5.0, 6.0)];
    let tip = tip.map(|(across, down)| pos2(x + across, top + down));
    painter.add(Shape::convex_polygon(tip.into(), ACCENT, Stroke::NONE));
}
