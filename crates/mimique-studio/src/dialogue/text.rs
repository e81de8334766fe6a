//! The field that holds a line's words and tags.

use std::ops::Range;

use egui::text::{LayoutJob, TextFormat};
use egui::{Id, Key, KeyboardShortcut, Modifiers, Response, TextBuffer, TextEdit, Ui, vec2};
use mimique_jobs::session::speech::{Column, ScriptLine};

use super::{flow, lips};
use crate::desk::Desk;
use crate::theme::{self, TEXT, VIOLET};

/// The tags of the menu, other than emotions: a label, a name and any attributes.
const TAGS: [(&str, &str, &str); 4] = [
    ("Emphasis", "emphasis", ""),
    ("Pause", "pause", ""),
    ("Nod", "gesture", " name=\"nod\""),
    ("Shake", "gesture", " name=\"shake\""),
];

pub(super) fn id() -> Id {
    Id::unique("the line's text")
}

#[derive(Default)]
pub(super) struct Editor {
    /// What is typed. A cell has no spaces at its ends, which a text does while it is typed.
    draft: String,
    /// The line that it is of.
    line: String,
    /// The characters that were last selected.
    selection: Option<Range<usize>>,
}

fn coloured(text: &str, width: f32) -> LayoutJob {
    let mut job = LayoutJob::default();
    let mut add =
        |part: &str, color| job.append(part, 0.0, TextFormat::simple(theme::body(), color));
    for part in text.split_inclusive('>') {
        let start = part.rfind('<').filter(|_| part.ends_with('>')).unwrap_or(part.len());
        add(&part[..start], TEXT);
        add(&part[start..], VIOLET);
    }
    add("", TEXT);
    job.wrap.max_width = width;
    job
}

/// `text` with a tag round the characters `selected`, or closing itself if they are none.
fn tagged(text: &str, selected: Range<usize>, name: &str, attributes: &str) -> String {
    let [start, end] = [selected.start, selected.end]
        .map(|at| text.char_indices().nth(at).map_or(text.len(), |found| found.0));
    let (before, inside, after) = (&text[..start], &text[start..end], &text[end..]);
    match inside.is_empty() || name == "pause" {
        true => format!("{before}{inside}<{name}{attributes}/>{after}"),
        false => format!("{before}<{name}{attributes}>{inside}</{name}>{after}"),
    }
}

impl Editor {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, line: &ScriptLine) {
        let is_typing = self.line == line.id() && ui.memory(|memory| memory.has_focus(id()));
        let is_undone = self.draft.trim() != line.cell(Column::Text);
        if (!is_typing || is_undone) && self.draft.trim() != line.text() || self.line != line.id() {
            // The field's own undo must not bring back another line's words.
            egui::text_edit::TextEditState::default().store(ui.ctx(), id());
            if self.line != line.id() {
                ui.memory_mut(|memory| memory.surrender_focus(id()));
            }
            *self = Self { draft: line.text().into(), line: line.id().into(), selection: None };
        }
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
            ui.painter().layout_job(coloured(text.as_str(), width))
        };
        let edit = TextEdit::multiline(&mut self.draft)
            .id(id())
            .hint_text("No text, so its phones are recognised from the sound")
            .return_key(KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter))
            .margin(vec2(8.0, 5.0))
            .desired_rows(3)
            .desired_width(ui.available_width())
            .layouter(&mut layouter);
        let area = egui::ScrollArea::vertical().id_salt("text").max_height(120.0);
        let output = area.show(ui, |ui| edit.show(ui)).inner;
        Response::clone(&output.response).accessible_name("Text");
        if output.response.has_focus() {
            let range = output.cursor_range.map(|range| range.as_sorted_char_range());
            self.selection = range.map(|range| range.start.into()..range.end.into());
            if ui.input(|input| input.key_pressed(Key::Enter) && !input.modifiers.shift) {
                output.response.surrender_focus();
                ui.ctx().request_repaint();
            }
        }
        if output.response.changed() {
            flow::set_cell(desk, "edit the text", Column::Text, &self.draft);
        }
    }

    /// The menu that puts a tag round the selected words, or at the cursor.
    pub fn tag_menu(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let mut chosen = None;
        let menu = ui.menu_button("Add tag", |ui| {
            for (label, name, attributes) in TAGS {
                if ui.button(label).clicked() {
                    chosen = Some((name.to_owned(), attributes.to_owned()));
                }
            }
            ui.separator();
            let emotions =
                lips::speaker(desk).map(|speaker| speaker.emotions()).unwrap_or_default();
            for emotion in emotions.iter().filter(|emotion| !emotion.contains('.')) {
                if ui.button(crate::widgets::sentence(emotion)).clicked() {
                    chosen = Some(("emotion".into(), format!(" name=\"{emotion}\"")));
                }
            }
        });
        menu.response.on_hover_text("Puts a tag round the selected words, or at the cursor");
        if let Some((name, attributes)) = chosen {
            let text =
                tagged(&self.draft, self.selection.clone().unwrap_or(0..0), &name, &attributes);
            flow::set_cell(desk, "add a tag", Column::Text, &text);
        }
    }
}
