//! The right panel: the current line, how it was heard, and how it is acted.

use egui::{ComboBox, DragValue, Key, Label, Modifiers, RichText, Ui};
use mimique_core::Error;
use mimique_jobs::Analysis;
use mimique_jobs::session::speech::{Column, ScriptLine, phones};
use mimique_rig::Owner;

use super::flow::{self, SPEAKING, set_cell};
use super::{Open, Panels, lips, list, options};
use crate::desk::Desk;
use crate::theme::{ACCENT, FAINT, RED, YELLOW};
use crate::widgets::{self, notice};
use crate::work::name_of;

const NEUTRAL: &str = "neutral";

pub(super) fn show(panels: &mut Panels, ui: &mut Ui, desk: &mut Desk) {
    let Some(open) = desk.work().dialogue.open.clone() else {
        widgets::section(ui, "Line");
        widgets::hint(
            ui,
            "Open a script, drop a recording on the window, or type a new line at the left. Its text, emotion and seed will show here.",
        );
        return;
    };
    let line = open.line();
    steps(panels, ui, desk, &open);
    hearing(ui, line);
    if !open.shows(&desk.work().clip) {
        widgets::hint(ui, "Another clip is open.");
        if widgets::primary(ui, "Show this line", true).clicked() {
            panels.flow.go_to(desk, open.current);
        }
        return;
    }
    let is_free = line.is_editable() && !line.is_locked();
    ui.add_enabled_ui(is_free, |ui| {
        panels.text.show(ui, desk, line);
        ui.horizontal(|ui| {
            panels.text.tag_menu(ui, desk);
            let audio = line.cell(Column::Audio);
            let audio =
                if audio.is_empty() { "No recording".into() } else { name_of(audio.as_ref()) };
            let label = Label::new(RichText::new(audio).small().color(FAINT)).truncate();
            widgets::at_right(ui, |ui| ui.add(label));
        });
        widgets::section(ui, "Acting");
        emotion(ui, desk, line);
    });
    seed(ui, desk, line, is_free);
    let can_speak = line.can_regenerate() && !desk.is_running(SPEAKING);
    let button = widgets::primary(ui, "Regenerate", can_speak);
    if button
        .on_hover_text("Hears and acts the line again, and keeps your curves and phones")
        .clicked()
    {
        flow::regenerate(desk, vec![open.current], Some("regenerate the line"));
    }
    origin(ui, desk, &open);
    edits(ui, desk, line);
    options::show(ui, desk, &open);
}

fn steps(panels: &mut Panels, ui: &mut Ui, desk: &mut Desk, open: &Open) {
    ui.add(Label::new(RichText::new(open.line().id()).heading()).truncate());
    let neighbours = panels.list.neighbours(panels.flow.wanted(open));
    let labels =
        [("Previous line", neighbours[0].is_some()), ("Next line", neighbours[1].is_some())];
    let is_free = desk.browser.is_none() && desk.question.is_none();
    let pressed =
        |&key: &Key| is_free && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
    let pressed = [Key::PageUp, Key::PageDown].iter().position(pressed);
    if let Some(index) = widgets::buttons(ui, &labels).or(pressed).and_then(|way| neighbours[way]) {
        panels.flow.go_to(desk, index);
    }
}

/// `error`, with only the name of its file.
fn brief(error: &Error) -> String {
    let file = error.file().map(name_of);
    let parts = file.as_deref().into_iter().chain(error.place()).chain([error.problem()]);
    format!("{}; {}.", parts.collect::<Vec<_>>().join(": "), error.advice())
}

/// What the analysis made of the line, and whatever is wrong with it.
fn hearing(ui: &mut Ui, line: &ScriptLine) {
    let color = list::standing(line).0;
    if let Some(heard) = line.heard().filter(|_| line.error().is_none()) {
        let method = match heard.analysis {
            _ if heard.placeholder => "Synthetic voice",
            Analysis::Align => "Aligned",
            Analysis::Recognize => "Recognised",
            Analysis::TextGrid => "From a TextGrid",
            Analysis::Text => "Timed from its text",
            _ => "Estimated from its sound",
        };
        ui.horizontal(|ui| {
            widgets::chip(ui, method, color);
            if let Some(confidence) = heard.confidence.filter(|_| !heard.placeholder) {
                widgets::chip(ui, &format!("{:.0}% confident", 100.0 * confidence), color);
            }
        });
        heard.doubt.iter().for_each(|doubt| notice(ui, &format!("{doubt}."), YELLOW));
    }
    if let Some(error) = line.error() {
        let text =
            if error.file().is_some() { brief(error) } else { widgets::sentence(&brief(error)) };
        ui.add(Label::new(RichText::new(text).size(12.5).color(RED)).wrap());
    }
    line.warnings().iter().take(3).for_each(|it| notice(ui, &format!("{}.", it.message), YELLOW));
}

fn emotion(ui: &mut Ui, desk: &mut Desk, line: &ScriptLine) {
    let now = Some(line.cell(Column::Emotion)).filter(|cell| !cell.is_empty()).unwrap_or(NEUTRAL);
    let mut chosen = now.to_owned();
    widgets::field(ui, "Emotion", |ui| {
        ComboBox::from_id_salt("emotion").selected_text(now).height(420.0).truncate().show_ui(
            ui,
            |ui| {
                let mut names =
                    lips::speaker(desk).map(|speaker| speaker.emotions()).unwrap_or_default();
                names.sort_by_key(|name| name != NEUTRAL);
                for name in names {
                    ui.selectable_value(&mut chosen, name.clone(), name);
                }
            },
        );
    });
    if chosen != now {
        let cell = if chosen == NEUTRAL { "" } else { &chosen };
        set_cell(desk, "choose an emotion", Column::Emotion, cell);
    }
    let mut intensity = line.cell(Column::Intensity).replace(',', ".").parse().unwrap_or(1.0);
    if widgets::slider(ui, "Intensity", &mut intensity, 0.0..=2.0, "").changed() {
        let intensity = (intensity * 100.0).round() / 100.0;
        let cell = if intensity == 1.0 { String::new() } else { intensity.to_string() };
        set_cell(desk, "set the intensity", Column::Intensity, &cell);
    }
}

fn seed(ui: &mut Ui, desk: &mut Desk, line: &ScriptLine, is_free: bool) {
    let cell = line.cell(Column::Seed);
    let own = cell.strip_suffix(".0").unwrap_or(cell).parse().ok();
    let mut seed: u64 = own.unwrap_or(desk.work().dialogue.flags.seed);
    ui.add_enabled_ui(is_free, |ui| {
        widgets::field(ui, "Seed", |ui| {
            let number = DragValue::new(&mut seed).speed(0.1).update_while_editing(false);
            if ui.add_sized([64.0, crate::theme::ROW], number).changed() {
                set_cell(desk, "set the seed", Column::Seed, &seed.to_string());
            }
            if widgets::buttons(ui, &[("Reroll", true)]).is_some() {
                set_cell(desk, "reroll", Column::Seed, &seed.wrapping_add(1).to_string());
            }
        });
    });
    ui.horizontal(|ui| {
        let (mut is_pinned, mut is_locked) = (!cell.is_empty(), line.is_locked());
        let pin = ui.add_enabled(is_free, egui::Checkbox::new(&mut is_pinned, "Pin the seed"));
        if pin.on_hover_text("The line keeps this seed, whatever the script's is").changed() {
            let (label, cell) = match is_pinned {
                true => ("pin the seed", seed.to_string()),
                false => ("unpin the seed", String::new()),
            };
            set_cell(desk, label, Column::Seed, &cell);
        }
        ui.add_space(8.0);
        let lock = egui::Checkbox::new(&mut is_locked, "Lock the line");
        let lock = ui.add_enabled(line.is_editable(), lock);
        if lock.on_hover_text("Nothing regenerates it, here or from the command line").changed() {
            let (label, cell) =
                if is_locked { ("lock the line", "yes") } else { ("unlock the line", "") };
            set_cell(desk, label, Column::Locked, cell);
        }
    });
}

/// Says so if the line is for another rig than the open one, or was made with other flags.
fn origin(ui: &mut Ui, desk: &mut Desk, open: &Open) {
    let line = open.line();
    let (named, source) = (line.cell(Column::Rig), desk.work().head.source.as_deref());
    let name = name_of(named.replace('\\', "/").as_ref());
    if !named.is_empty() && source.map(name_of).as_ref() != Some(&name) {
        widgets::hint(ui, format!("The script gives this line to {name}."));
        if widgets::buttons(ui, &[("Open its rig", true)]).is_some() {
            desk.open(open.script.file(open.current, Column::Rig));
        }
    }
    if line.can_regenerate() && line.performance().is_some_and(|made| made.is_foreign()) {
        widgets::hint(
            ui,
            "Its clip came from another rig, text or options. Regenerating uses those that are here.",
        );
    }
}

fn edits(ui: &mut Ui, desk: &mut Desk, line: &ScriptLine) {
    let clip = &desk.work().clip;
    let curves = clip.curves.iter().filter(|curve| curve.owner == Owner::Artist).count();
    let has_phones = phones::are_edited(&clip.tracks);
    if curves == 0 && !has_phones {
        return;
    }
    widgets::section(ui, "Yours to keep");
    ui.horizontal(|ui| {
        if curves > 0 {
            widgets::chip(ui, &widgets::count(curves, "curve"), ACCENT);
        }
        if has_phones {
            widgets::chip(ui, "the phones", ACCENT);
        }
    });
    if has_phones
        && widgets::buttons(ui, &[("Give back the phones", line.can_regenerate())]).is_some()
    {
        lips::give_back_phones(desk);
    }
}
