//! The foot of the right panel: what holds for every line, and the command that does the same.

use std::path::Path;

use egui::{Button, CollapsingHeader, DragValue, Label, RichText, TextEdit, Ui};

use super::flags::{DIALS, FILES};
use super::{Open, list, opening};
use crate::desk::Desk;
use crate::theme::{FAINT, ROW};
use crate::widgets;
use crate::work::name_of;

/// A button as wide as the rest of its row, which shows the name of `path`.
fn chooser(ui: &mut Ui, label: &str, path: Option<&Path>) -> bool {
    let button = Button::new(path.map_or("Choose…".into(), name_of)).truncate();
    let response = ui.add_sized([ui.available_width(), ROW], button).accessible_name(label);
    match path {
        Some(path) => response.on_hover_text(path.display().to_string()).clicked(),
        None => response.clicked(),
    }
}

fn files(ui: &mut Ui, desk: &mut Desk, open: &Open) {
    let is_saved = open.stamp.path().is_some();
    let clips = |ui: &mut Ui| chooser(ui, "Clips folder", Some(open.script.clips()));
    if widgets::field(ui, "Clips folder", |ui| ui.add_enabled_ui(is_saved, clips).inner) {
        let script = open.script.path().to_owned();
        desk.ask_open("Choose the folder of the script's clips", &[], move |desk, folder| {
            let folder = if folder.is_file() { folder.with_file_name("") } else { folder };
            let job = move |runner: &mut _| opening(&script, Some(&folder), runner);
            desk.spawn("Opening the clips", job, |desk, it| desk.change("open the clips", it));
        });
    }
    for (index, (label, _, extensions)) in FILES.into_iter().enumerate() {
        let path = desk.work().dialogue.flags.files[index].clone();
        widgets::field(ui, label, |ui| {
            if path.is_some() && ui.button("×").accessible_name(format!("Clear {label}")).clicked()
            {
                desk.edit("clear a file").dialogue.flags.files[index] = None;
            }
            if chooser(ui, label, path.as_deref()) {
                desk.ask_open(label, extensions, move |desk, path| {
                    desk.edit("choose a file").dialogue.flags.files[index] = Some(path);
                });
            }
        });
    }
}

pub(super) fn show(ui: &mut Ui, desk: &mut Desk, open: &Open) {
    ui.add_space(4.0);
    CollapsingHeader::new("Options for every line").show_unindented(ui, |ui| {
        files(ui, desk, open);
        let mut flags = desk.work().dialogue.flags.clone();
        widgets::field(ui, "Language", |ui| {
            ui.add(TextEdit::singleline(&mut flags.language).hint_text("en"))
                .accessible_name("Language")
        });
        widgets::field(ui, "Script's seed", |ui| {
            ui.add(DragValue::new(&mut flags.seed).speed(0.1))
        });
        for ((label, flag, [low, high]), value) in DIALS.into_iter().zip(&mut flags.dials) {
            widgets::slider(
                ui,
                label,
                value,
                low..=high,
                if flag == "--offset" { " s" } else { "" },
            );
        }
        if flags != desk.work().dialogue.flags {
            desk.edit("change the options").dialogue.flags = flags;
        }
        widgets::hint(ui, "Lines take these when they are next regenerated.");
        if widgets::buttons(ui, &[("Open another script…", true)]).is_some() {
            list::ask_for_script(desk);
        }
    });
    CollapsingHeader::new("Command line").show_unindented(ui, |ui| {
        let work = desk.work();
        let rig = work.head.path().or(work.head.source.clone());
        let command = work.dialogue.flags.command(&open.script, rig.as_deref(), &desk.settings);
        ui.add(
            Label::new(RichText::new(&command).monospace().color(FAINT)).wrap().selectable(true),
        );
        if widgets::buttons(ui, &[("Copy the command", true)]).is_some() {
            ui.ctx().copy_text(command);
            desk.note("Copied the command");
        }
    });
}
