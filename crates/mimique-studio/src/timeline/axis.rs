//! Between seconds and places across the timeline.

use egui::{Rangef, Rect, Response, Sense, Ui, vec2};

use crate::theme::{self, FAINT, LINE, WELL};
use crate::widgets;

/// The stretch of time that is in sight, and where it lies on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    /// From its left edge to its right.
    pub across: Rangef,
    /// The time at its left edge.
    pub start: f64,
    /// The time at its right edge.
    pub end: f64,
}

impl Axis {
    /// The place of `time`.
    pub fn x(&self, time: f64) -> f32 {
        self.across.min + ((time - self.start) / self.seconds_per_point()) as f32
    }

    /// The time at `x`.
    pub fn time(&self, x: f32) -> f64 {
        self.start + f64::from(x - self.across.min) * self.seconds_per_point()
    }

    /// The scale.
    pub fn seconds_per_point(&self) -> f64 {
        (self.end - self.start) / f64::from(self.across.span().max(1.0))
    }

    /// Adds a lane of this `height`, with `name` at its left. The response is for the part that
    /// spans the time, and has that name. Zooming, panning and the playhead are the timeline's.
    pub fn lane(&self, ui: &mut Ui, name: &str, height: f32, sense: Sense) -> Response {
        let (whole, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        let rect = Rect::from_x_y_ranges(self.across, whole.y_range());
        let label = (whole.left_center() + vec2(10.0, 0.0), rect.left() - whole.left() - 20.0);
        widgets::text(ui.painter(), label, name, theme::small(), FAINT);
        ui.painter().rect_filled(rect, 0, WELL);
        ui.painter().hline(whole.x_range(), whole.bottom() - 0.5, (1.0, LINE));
        let response = ui.interact(rect, ui.scope_id().with(name), sense);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Canvas, true, name));
        response
    }
}

/// The least of 1, 2, 5, 10, 20 and so on, or of their tenths, that is at least `least`.
pub(crate) fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|n| n * power).find(|&n| n >= least).unwrap_or(10.0 * power)
}

/// A time as minutes and seconds, as in `1:02.50`.
pub fn clock(time: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    let time = (time.max(0.0) * scale).round() / scale;
    let width = if decimals > 0 { decimals + 3 } else { 2 };
    format!("{}:{:0width$.decimals$}", (time / 60.0).floor(), time % 60.0)
}
