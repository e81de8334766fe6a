//! Opening, saving, exporting and recovering, and the dialogs that they need.

mod browser;
mod export;
mod opening;
mod recovery;
mod saving;

use egui::{Context, Id, Label, Modal, RichText, Ui};

pub(crate) use self::browser::Browser;
use self::export::Export;
use self::opening::Opening;
pub(crate) use self::opening::read_sound;
use self::recovery::Recovery;
pub(crate) use self::saving::{Question, SAVING};
use crate::Options;
use crate::desk::Desk;
use crate::theme::{FAINT, RED};
use crate::viewport::Viewport;
use crate::widgets::{self, sentence};

pub(crate) struct Files {
    opening: Opening,
    pub export: Export,
    pub recovery: Recovery,
}

impl Files {
    pub fn new(options: &Options) -> Self {
        Self {
            opening: Opening::new(options.files.clone()),
            export: Export::default(),
            recovery: Recovery::new(options.recovery.as_deref()),
        }
    }

    pub fn has_dialog(&self) -> bool {
        self.export.is_open() || self.recovery.has_offer()
    }

    pub fn tick(&mut self, desk: &mut Desk, now: f64) {
        self.opening.tick(desk);
        self.recovery.tick(desk, now);
    }

    /// Shows the one dialog that is most pressing.
    pub fn dialogs(&mut self, context: &Context, desk: &mut Desk, viewport: &Viewport) {
        if desk.error.is_some() {
            failure(context, desk);
        } else if desk.browser.is_some() {
            Browser::show(context, desk);
        } else if desk.question.is_some() {
            Question::show(context, desk);
        } else if self.export.is_open() {
            self.export.show(context, desk, viewport);
        } else if !desk.is_busy() {
            self.recovery.offer(context, desk);
        }
    }
}

/// A modal dialog. Gives what `contents` does, and whether Escape was pressed.
fn dialog<R>(
    context: &Context,
    (title, width): (&str, f32),
    contents: impl FnOnce(&mut Ui) -> R,
) -> (R, bool) {
    let frame = egui::Frame::window(&context.global_style()).inner_margin(18);
    let shown = Modal::new(Id::unique(title)).frame(frame).show(context, |ui| {
        ui.set_width(width);
        ui.heading(title);
        ui.add_space(6.0);
        contents(ui)
    });
    let escape =
        |input: &mut egui::InputState| input.consume_key(Default::default(), egui::Key::Escape);
    (shown.inner, !shown.any_popup_open && context.input_mut(escape))
}

/// A dialog's buttons, from the right. The first is the main one. Gives the one that was clicked.
fn answers(ui: &mut Ui, labels: &[&str]) -> Option<usize> {
    ui.add_space(10.0);
    let row = |ui: &mut Ui| {
        ui.spacing_mut().button_padding.x = 16.0;
        let button = |(index, label): (usize, &&str)| match index {
            0 => widgets::primary(ui, label, true).clicked(),
            _ => ui.button(*label).clicked(),
        };
        labels.iter().enumerate().map(button).collect::<Vec<_>>()
    };
    let clicks = ui.horizontal(|ui| widgets::at_right(ui, row)).inner;
    clicks.iter().position(|&is_clicked| is_clicked)
}

fn failure(context: &Context, desk: &mut Desk) {
    let Some(error) = &desk.error else { return };
    let (answer, is_escaped) = dialog(context, ("That didn't work", 460.0), |ui| {
        let file = error.file().map(|file| file.display().to_string());
        let place: Vec<_> = file.into_iter().chain(error.place().map(String::from)).collect();
        let lines = [
            RichText::new(place.join(", ")).color(FAINT),
            RichText::new(sentence(error.problem()) + ".").color(RED),
            RichText::new(sentence(error.advice()) + "."),
        ];
        for line in lines.into_iter().filter(|line| line.text().len() > 1) {
            ui.add(Label::new(line).wrap().selectable(true));
        }
        answers(ui, &["Dismiss"])
    });
    if answer.is_some() || is_escaped || context.input(|input| input.key_pressed(egui::Key::Enter))
    {
        desk.error = None;
    }
}
