//! The left panel: the script's lines, and the ways to add to them.

use egui::style::ScrollAnimation;
use egui::{
    Align2, Color32, Key, Rect, Response, RichText, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2,
};
use mimique_jobs::session::speech::{Script, ScriptLine};

use super::flow::{self, Flow, SPEAKING};
use super::{Open, adding, opening};
use crate::desk::Desk;
use crate::doc::Doc;
use crate::theme::{self, BLUE, FAINT, GREEN, LINE, RAISED, RED, SELECTED, TEXT, YELLOW};
use crate::widgets;
use crate::work::name_of;

const HEIGHT: f32 = 40.0;
const GAP: f32 = 2.0;
const SOUNDS: [&str; 8] = ["wav", "flac", "ogg", "oga", "opus", "mp3", "aif", "aiff"];

#[derive(Default)]
pub(super) struct List {
    is_ranked: bool,
    query: String,
    /// The words of the line to add.
    draft: String,
    /// The lines that are listed. Mending one doesn't move it, so that Next stays the next.
    order: Vec<usize>,
    /// The script that they are of, and how many lines it had.
    ordered: Option<(Doc<()>, usize)>,
    /// Whether all the lines are being regenerated, after which they are ranked again.
    is_awaiting: bool,
    /// The line that was last scrolled into sight.
    in_sight: Option<usize>,
}

/// The colour that sums a line up, and its confidence or state in a word.
pub(super) fn standing(line: &ScriptLine) -> (Color32, String) {
    let Some(heard) = line.heard().filter(|_| line.error().is_none()) else {
        return match (line.error(), line.has_clip()) {
            (Some(_), _) => (RED, "failed".into()),
            (None, true) => (FAINT, String::new()),
            (None, false) => (LINE, "no clip".into()),
        };
    };
    match heard.confidence.filter(|_| !heard.placeholder) {
        Some(confidence) => (
            if heard.doubt.is_some() { YELLOW } else { GREEN },
            format!("{:.0}%", 100.0 * confidence),
        ),
        None if heard.placeholder => (BLUE, "synthetic".into()),
        None => (BLUE, String::new()),
    }
}

/// The start of `text`, on one line and without its tags.
fn gist(text: &str) -> String {
    let mut parts = text.split('<');
    let first = parts.next().into_iter();
    let spoken =
        first.chain(parts.map(|part| part.split_once('>').map_or(part, |halves| halves.1)));
    let start: String = spoken.flat_map(str::chars).take(120).collect();
    start.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn row(ui: &mut Ui, line: &ScriptLine, is_selected: bool) -> Response {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::click());
    let painter = ui.painter();
    if is_selected || response.hovered() {
        painter.rect_filled(rect, 4, if is_selected { SELECTED } else { RAISED });
    }
    let ((color, mut detail), left) = (standing(line), rect.left_top() + vec2(22.0, 12.0));
    if line.is_locked() {
        detail = format!("locked  {detail}").trim_end().into();
    }
    painter.circle_filled(left - vec2(11.0, 0.0), 3.5, color);
    let right = rect.right_top() + vec2(-8.0, 12.0);
    let taken = painter.text(right, Align2::RIGHT_CENTER, detail, theme::small(), FAINT);
    let name = if line.id().is_empty() { "(no id)" } else { line.id() };
    widgets::text(painter, (left, taken.left() - left.x - 6.0), name, theme::body(), TEXT);
    let text = if line.text().is_empty() { "No text".into() } else { gist(line.text()) };
    widgets::text(
        painter,
        (left + vec2(0.0, 17.0), right.x - left.x),
        &text,
        theme::small(),
        FAINT,
    );
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, name));
    response
}

/// Asks for a script, which is read as one whatever its headings, so that its faults are named.
pub(super) fn ask_for_script(desk: &mut Desk) {
    desk.ask_open("Open a script", &["csv", "tsv", "txt"], |desk, path| {
        let label = format!("Opening {}", name_of(&path));
        let job = move |runner: &mut _| opening(&path, None, runner);
        desk.spawn(label, job, |desk, change| desk.change("open a script", change));
    });
}

impl List {
    /// The lines that are listed before and after `index`.
    pub fn neighbours(&self, index: usize) -> [Option<usize>; 2] {
        let Some(place) = self.order.iter().position(|&listed| listed == index) else {
            return [None, self.order.first().copied()];
        };
        [place.checked_sub(1), Some(place + 1)].map(|place| self.order.get(place?).copied())
    }

    fn sort(&mut self, script: &Script) {
        let lines = script.lines();
        self.order = match self.is_ranked {
            true => script.least_confident_first(),
            false => (0..lines.len()).collect(),
        };
        let said = |line: &ScriptLine| format!("{} {}", line.id(), line.text());
        self.order.retain(|&at| {
            self.query.is_empty() || widgets::matches(&said(&lines[at]), &self.query)
        });
        self.in_sight = None;
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, flow: &mut Flow) {
        let open = desk.work().dialogue.open.clone();
        widgets::footer(ui, "new lines", |ui| self.footer(ui, desk, open.as_ref()));
        let Some(open) = open else {
            widgets::section(ui, "Script");
            widgets::hint(
                ui,
                "A script is a CSV table with a row for each line of dialogue: its id, its audio and its text.",
            );
            if widgets::primary(ui, "Open a script…", true).clicked() {
                ask_for_script(desk);
            }
            return;
        };
        let (script, count) = (&open.script, open.script.lines().len());
        ui.horizontal(|ui| {
            widgets::at_right(ui, |ui| {
                ui.label(RichText::new(widgets::count(count, "line")).small().color(FAINT));
                let place = (ui.max_rect().left_center(), ui.available_width());
                widgets::text(ui.painter(), place, &name_of(script.path()), theme::body(), TEXT);
            });
        });
        let orders = [(false, "Script order"), (true, "Least confident")];
        let is_reordered = widgets::segments(ui, &mut self.is_ranked, &orders);
        let is_searched = widgets::search(ui, &mut self.query, "Search lines").changed();
        let is_same =
            |old: &(Doc<()>, usize)| old.0.is_same_document(&open.stamp) && old.1 == count;
        let has_arrived = self.is_awaiting && !desk.is_running(SPEAKING);
        if is_reordered || is_searched || has_arrived || !self.ordered.as_ref().is_some_and(is_same)
        {
            self.sort(script);
            self.ordered = Some((open.stamp.clone(), count));
            self.is_awaiting &= !has_arrived;
        }
        if let Some(&first) = self.order.first().filter(|_| is_reordered && self.is_ranked) {
            flow.go_to(desk, first);
        }
        if self.order.is_empty() {
            widgets::hint(ui, "No line has those words.");
        }
        if let Some(index) = self.rows(ui, script, flow.wanted(&open)) {
            flow.go_to(desk, index);
        }
    }

    /// Draws the rows that are in sight, and gives the line that was clicked.
    fn rows(&mut self, ui: &mut Ui, script: &Script, wanted: usize) -> Option<usize> {
        let is_new = self.in_sight.replace(wanted) != Some(wanted);
        let place = is_new.then(|| self.order.iter().position(|&index| index == wanted)).flatten();
        let mut clicked = None;
        ui.spacing_mut().item_spacing.y = GAP;
        let area =
            ScrollArea::vertical().id_salt("lines").auto_shrink(false).min_scrolled_height(HEIGHT);
        area.show_rows(ui, HEIGHT, self.order.len(), |ui, rows| {
            if let Some(place) = place {
                let down = (place as f32 - rows.start as f32) * (HEIGHT + GAP);
                let corner = ui.max_rect().left_top() + vec2(0.0, down);
                let row = Rect::from_min_size(corner, vec2(1.0, HEIGHT));
                ui.scroll_to_rect_animation(row, None, ScrollAnimation::none());
            }
            for &index in &self.order[rows] {
                if row(ui, &script.lines()[index], index == wanted).clicked() {
                    clicked = Some(index);
                }
            }
        });
        clicked
    }

    fn footer(&mut self, ui: &mut Ui, desk: &mut Desk, open: Option<&Open>) {
        let typed = widgets::search(ui, &mut self.draft, "Type a new line, then Enter");
        let is_entered = typed.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if is_entered && !self.draft.trim().is_empty() {
            self.query.clear();
            desk.change("add a line", adding(None, &std::mem::take(&mut self.draft)));
        }
        let can_speak = open.is_some() && !desk.is_running(SPEAKING);
        match widgets::buttons(ui, &[("Add recording…", true), ("Regenerate all", can_speak)]) {
            Some(0) => desk.ask_open("Add a recording", &SOUNDS, |desk, path| desk.open([path])),
            Some(_) => {
                let all = 0..open.map_or(0, |open| open.script.lines().len());
                flow::regenerate(desk, all.collect(), Some("regenerate all"));
                self.is_awaiting = true;
            }
            None => {}
        }
    }
}
