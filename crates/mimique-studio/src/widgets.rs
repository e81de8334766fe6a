//! The pieces that every panel is made of, so that all look alike. Each has an accessible name.

use std::ops::RangeInclusive;

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align, Align2, Button, Color32, FontId, Key, Layout, Painter, Pos2, Rect, Response, RichText,
    Role, ScrollArea, Sense, TextEdit, Ui, WidgetInfo, pos2, vec2,
};

use crate::theme::{self, ACCENT, FAINT, LINE, RAISED, ROW, SELECTED, TEXT, WELL};

/// The width of the labels that [`field`] puts before its contents.
const LABELS: f32 = 84.0;

/// A heading over a group of controls.
pub fn section(ui: &mut Ui, title: &str) {
    if ui.min_rect().height() > 0.0 && ui.cursor().top() > ui.min_rect().top() {
        ui.add_space(8.0);
    }
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::hover());
    let (painter, title) = (ui.painter(), title.to_uppercase());
    let text = painter.text(rect.left_center(), Align2::LEFT_CENTER, title, theme::small(), FAINT);
    painter.hline(text.right() + 8.0..=rect.right(), rect.center().y, (1.0, LINE));
}

/// A few faint words that say what to do, or what something means.
pub fn hint(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(egui::Label::new(RichText::new(text).size(12.5).color(FAINT)).wrap())
}

/// A few wrapped words in a colour.
pub(crate) fn notice(ui: &mut Ui, text: &str, color: Color32) {
    ui.add(egui::Label::new(RichText::new(sentence(text)).size(12.5).color(color)).wrap());
}

/// The one button that does a panel's main job. It is as wide as the panel in a column.
pub fn primary(ui: &mut Ui, label: &str, is_enabled: bool) -> Response {
    let button = Button::new(RichText::new(label).color(WELL)).fill(ACCENT);
    ui.add_enabled_ui(is_enabled, |ui| match ui.layout().is_vertical() {
        true => ui.add_sized([ui.available_width(), ROW + 4.0], button),
        false => ui.add(button),
    })
    .inner
}

/// A row of buttons of one width, each with whether it is enabled. Gives the one that was clicked.
pub fn buttons(ui: &mut Ui, labels: &[(&str, bool)]) -> Option<usize> {
    let width = share_of_row(ui, labels.len());
    let mut clicked = None;
    ui.horizontal(|ui| {
        ui.spacing_mut().button_padding.x = 2.0;
        for (index, &(label, is_enabled)) in labels.iter().enumerate() {
            let add = |ui: &mut Ui| ui.add_sized([width, ROW], Button::new(label).truncate());
            if ui.add_enabled_ui(is_enabled, add).inner.clicked() {
                clicked = Some(index);
            }
        }
    });
    clicked
}

fn share_of_row(ui: &Ui, count: usize) -> f32 {
    let gap = ui.spacing().item_spacing.x;
    ((ui.available_width() + gap) / count.max(1) as f32 - gap).floor()
}

/// A row of choices of which one is on. Tells whether it changed.
pub fn segments<T: Copy + PartialEq>(ui: &mut Ui, value: &mut T, choices: &[(T, &str)]) -> bool {
    let before = *value;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().button_padding.x = 2.0;
        let width = share_of_row(ui, choices.len());
        for &(choice, label) in choices {
            let button = Button::new(label).selected(*value == choice).truncate();
            if ui.add_sized([width, ROW], button).clicked() {
                *value = choice;
            }
        }
    });
    *value != before
}

/// A label, and beside it whatever `contents` adds. The label names any input that has no name.
pub fn field<R>(ui: &mut Ui, label: &str, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.horizontal(|ui| {
        let (rect, _) = ui.allocate_exact_size(vec2(LABELS, ROW), Sense::hover());
        text(ui.painter(), (rect.left_center(), LABELS), label, theme::body(), FAINT);
        ui.spacing_mut().combo_width = ui.available_width();
        ui.spacing_mut().text_edit_width = ui.available_width();
        ui.name_inputs(label, contents)
    })
    .inner
}

/// A label, and a value that can't be edited.
pub fn fact(ui: &mut Ui, label: &str, value: impl Into<String>) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        field(ui, label, |ui| ui.add(egui::Label::new(value.into()).truncate()));
    });
}

/// Draws one line of text from its left middle, cut short at a width.
pub fn text(painter: &Painter, (at, width): (Pos2, f32), text: &str, font: FontId, color: Color32) {
    let mut job = LayoutJob::simple_singleline(text.into(), font, color);
    job.wrap = TextWrapping::truncate_at_width(width.max(0.0));
    let galley = painter.layout_job(job);
    painter.galley(at - vec2(0.0, galley.size().y / 2.0), galley, color);
}

/// A bar as wide as the panel, with its name and value inside it.
///
/// Pressing or dragging sets it, with Shift finely. A double click types a number, and the arrow
/// keys nudge it. `unit` follows the value, as in " mm".
pub fn slider(
    ui: &mut Ui,
    label: &str,
    value: &mut f64,
    range: RangeInclusive<f64>,
    unit: &str,
) -> Response {
    let (low, high, before) = (*range.start(), *range.end(), *value);
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::hover());
    let id = ui.scope_id().with(label);
    let mut response = ui.interact(rect, id, Sense::click_and_drag());
    let span = (high - low).max(f64::MIN_POSITIVE);
    let decimals = (2.5 - span.log10()).clamp(0.0, 6.0) as usize;
    let figures = Rect::from_min_max(pos2(rect.right() - 48.0, rect.top()), rect.max);
    let is_on_figures = response.interact_pointer_pos().is_some_and(|at| figures.contains(at));

    if response.double_clicked() || response.clicked() && is_on_figures {
        ui.data_mut(|data| data.insert_temp(id, String::new()));
        ui.memory_mut(|memory| memory.request_focus(id.with("typed")));
    } else if response.dragged() && ui.input(|input| input.modifiers.shift) {
        *value += 0.1 * span * f64::from(response.drag_delta().x / rect.width());
    } else if let Some(at) = response.interact_pointer_pos()
        && (response.dragged() || response.clicked())
    {
        let exact = low + span * f64::from((at.x - rect.left()) / rect.width());
        *value = egui::emath::round_to_decimals(exact, decimals);
    }
    let has_focus = response.has_focus();
    if has_focus {
        let filter = egui::EventFilter { horizontal_arrows: true, ..Default::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(id, filter));
    }
    ui.input(|input| {
        if has_focus {
            let presses = |key| input.num_presses(key) as f64;
            *value += 0.01 * span * (presses(Key::ArrowRight) - presses(Key::ArrowLeft));
        }
        for request in input.accesskit_action_requests(id, egui::accesskit::Action::SetValue) {
            if let Some(egui::accesskit::ActionData::NumericValue(asked)) = request.data {
                *value = asked;
            }
        }
    });

    let painter = ui.painter();
    painter.rect_filled(
        rect,
        4,
        if response.hovered() { RAISED.gamma_multiply(0.7) } else { WELL },
    );
    let x = |value: f64| rect.left() + rect.width() * ((value - low) / span).clamp(0.0, 1.0) as f32;
    let (from, to) = (x(0.0), x(*value));
    if from != to {
        let bar = Rect::from_x_y_ranges(from.min(to)..=from.max(to), rect.y_range());
        painter.rect_filled(bar, 4, SELECTED);
        painter.hline(bar.x_range().shrink(1.0), rect.bottom() - 1.0, (2.0, ACCENT));
    }
    if let Some(mut typed) = ui.data(|data| data.get_temp::<String>(id)) {
        let edit = TextEdit::singleline(&mut typed).id(id.with("typed"));
        let edit = ui.place(rect, edit.hint_text(format!("{label}: {value:.decimals$}")));
        ui.data_mut(|data| data.insert_temp(id, typed.clone()));
        if !edit.has_focus() {
            ui.data_mut(|data| data.remove::<String>(id));
            let number = typed.trim().replace(',', ".").parse::<f64>().ok();
            let is_kept = !ui.input(|input| input.key_pressed(Key::Escape));
            *value = number.filter(|number| number.is_finite() && is_kept).unwrap_or(*value);
        }
    } else {
        let (at, shown) =
            (rect.right_center() - vec2(8.0, 0.0), format!("{value:.decimals$}{unit}"));
        let color = if *value == 0.0 { FAINT } else { TEXT };
        let number = painter.text(at, Align2::RIGHT_CENTER, shown, theme::body(), color);
        let place = (rect.left_center() + vec2(8.0, 0.0), number.left() - rect.left() - 14.0);
        text(painter, place, label, theme::body(), TEXT);
    }
    if *value != before {
        *value = value.clamp(low, high);
    }
    if *value != before {
        response.mark_changed();
    }
    response.widget_info(|| WidgetInfo::slider(ui.is_enabled(), *value, label));
    response
}

/// A field that filters a list. `prompt` is as in "Search controls".
pub fn search(ui: &mut Ui, query: &mut String, prompt: &str) -> Response {
    let edit = TextEdit::singleline(query).hint_text(prompt).margin(vec2(8.0, 3.0));
    ui.add(edit.desired_width(ui.available_width())).accessible_name(prompt)
}

/// Whether `name` has every word of `query`, in any case.
pub fn matches(name: &str, query: &str) -> bool {
    query.is_empty() || {
        let name = name.to_lowercase();
        query.to_lowercase().split_whitespace().all(|word| name.contains(word))
    }
}

/// A list that fills the rest of the panel, and draws only those of its rows that are in sight.
pub fn list(ui: &mut Ui, name: &str, count: usize, row: impl FnMut(&mut Ui, usize)) {
    list_from(ui, name, (count, None), row);
}

/// The same, which first scrolls so that any row `wanted` is near the top.
pub fn list_from(
    ui: &mut Ui,
    name: &str,
    (count, wanted): (usize, Option<usize>),
    mut row: impl FnMut(&mut Ui, usize),
) {
    const GAP: f32 = 2.0;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = GAP;
        let mut area =
            ScrollArea::vertical().id_salt(name).auto_shrink(false).min_scrolled_height(ROW);
        if let Some(wanted) = wanted {
            let last = (count as f32 * (ROW + GAP) - GAP - ui.available_height()).max(0.0);
            area = area.vertical_scroll_offset((wanted as f32 * (ROW + GAP)).min(last));
        }
        area.show_rows(ui, ROW, count, |ui, rows| rows.for_each(|index| row(ui, index)));
    });
}

/// A row of a list: a coloured dot, its name, and a faint `detail` at the right.
pub fn row(
    ui: &mut Ui,
    is_selected: bool,
    dot: Option<Color32>,
    name: &str,
    detail: &str,
) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::click());
    let painter = ui.painter();
    if is_selected || response.hovered() {
        painter.rect_filled(rect, 4, if is_selected { SELECTED } else { RAISED });
    }
    let mut left = rect.left_center() + vec2(8.0, 0.0);
    if let Some(color) = dot {
        painter.circle_filled(left + vec2(3.0, 0.0), 3.5, color);
        left.x += 14.0;
    }
    let right = rect.right_center() - vec2(8.0, 0.0);
    let taken = painter.text(right, Align2::RIGHT_CENTER, detail, theme::small(), FAINT);
    text(painter, (left, taken.left() - left.x - 4.0), name, theme::body(), TEXT);
    response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), is_selected, name));
    response
}

/// A word on a tint of its colour, such as a state.
pub fn chip(ui: &mut Ui, word: &str, color: Color32) -> Response {
    let galley = ui.painter().layout_no_wrap(word.into(), theme::small(), color);
    let (rect, response) = ui.allocate_exact_size(galley.size() + vec2(14.0, 5.0), Sense::hover());
    ui.painter().rect_filled(rect, 9, color.gamma_multiply(0.16));
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, color);
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, word));
    response
}

/// Adds `contents` from the right end of a row, the rightmost first.
pub fn at_right<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), contents).inner
}

/// Keeps `contents` at the bottom of a panel. Call it before the list that takes the rest.
pub fn footer<R>(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = egui::Frame::new().inner_margin(egui::Margin { top: 6, ..Default::default() });
    let panel = egui::Panel::bottom(name).resizable(false).show_separator_line(false);
    panel.frame(frame).show(ui, contents).inner
}

/// `text` with a capital, for a library's message that starts a sentence.
pub fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map_or(String::new(), |first| first.to_uppercase().chain(letters).collect())
}

/// `word` as a shell takes it.
pub(crate) fn quoted(word: &str) -> String {
    let is_plain =
        |c: char| c.is_alphanumeric() || "_-./:".contains(c) || cfg!(windows) && c == '\\';
    match word.chars().all(is_plain) {
        true => word.into(),
        false if cfg!(windows) => format!("\"{word}\""),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// A count with its noun, as in "1 curve" and "1,200 keys".
pub fn count(number: usize, noun: &str) -> String {
    let mut figures = number.to_string();
    (1..figures.len()).rev().skip(2).step_by(3).for_each(|at| figures.insert(at, ','));
    format!("{figures} {noun}{}", if number == 1 { "" } else { "s" })
}
