//! Saving, and the question that comes before unsaved work is lost.

use std::path::PathBuf;

use egui::{Context, ViewportCommand};

use super::{answers, dialog};
use crate::desk::{Desk, Then};
use crate::doc::Saving;
use crate::widgets::{self, sentence};
use crate::work::name_of;

/// Whether to save some documents before something that would lose them.
pub(crate) struct Question {
    unsaved: Vec<Saving>,
    then: Then<()>,
}

impl Desk {
    /// Writes each of `documents` to its file, and asks for the files of those that have none.
    pub fn save(&mut self, documents: Vec<Saving>) {
        self.save_then(documents, Box::new(|_, ()| {}));
    }

    /// Asks where to write `document`, and writes it.
    pub fn save_as(&mut self, document: Saving) {
        self.ask_then(document, Box::new(|_, ()| {}));
    }

    /// `then` runs only if all were saved.
    fn save_then(&mut self, mut documents: Vec<Saving>, then: Then<()>) {
        // Saving one document may have saved another.
        documents.retain(Saving::is_unsaved);
        if documents.is_empty() {
            return then(self, ());
        }
        let first = documents.remove(0);
        let rest: Then<()> = Box::new(|desk, ()| desk.save_then(documents, then));
        match first.path() {
            Some(path) => self.write(first, path, rest),
            None => self.ask_then(first, rest),
        }
    }

    fn ask_then(&mut self, document: Saving, then: Then<()>) {
        let title = format!("Save {}", document.what);
        let name = document.path().map_or(document.name.clone(), |path| name_of(&path));
        self.ask_save(&title, &name, |desk, path| desk.write(document, path, then));
    }

    fn write(&mut self, document: Saving, path: PathBuf, then: Then<()>) {
        let saved = format!("Saved {} as {}", document.what, path.display());
        let label = format!("Saving {}", document.what);
        self.spawn(
            label,
            move |runner| document.write(&path, runner),
            |desk, ()| {
                desk.note(saved);
                then(desk, ());
            },
        );
    }

    /// Runs `then`, once the user has saved or given up any `unsaved` documents.
    pub fn confirm_loss(&mut self, unsaved: Vec<Saving>, then: impl FnOnce(&mut Self) + 'static) {
        if unsaved.is_empty() {
            return then(self);
        }
        self.question = Some(Question { unsaved, then: Box::new(|desk, ()| then(desk)) });
        self.context.request_repaint();
    }

    /// Closes the window, unless the user thinks better of it.
    pub(crate) fn leave(&mut self) {
        self.confirm_loss(self.work().unsaved(), |desk| {
            desk.is_leaving = true;
            desk.context.send_viewport_cmd(ViewportCommand::Close);
        });
    }
}

impl Question {
    pub fn show(context: &Context, desk: &mut Desk) {
        let Some(own) = desk.question.take() else { return };
        let (answer, is_escaped) = dialog(context, ("Save your changes?", 400.0), |ui| {
            widgets::hint(ui, "These have changes that would be lost.");
            for document in &own.unsaved {
                let name = document.path().map_or("not saved yet".into(), |path| name_of(&path));
                ui.label(format!("{}: {name}", sentence(&document.what)));
            }
            answers(ui, &["Save changes", "Discard changes", "Cancel"])
        });
        match answer {
            Some(0) => desk.save_then(own.unsaved, own.then),
            Some(1) => (own.then)(desk, ()),
            None if !is_escaped => desk.question = Some(own),
            _ => desk.to_open.clear(),
        }
    }
}
