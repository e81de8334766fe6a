//! Saving, and the question that comes before unsaved work is lost.

use std::path::PathBuf;
use std::sync::PoisonError;

use egui::{Context, ViewportCommand};

use super::opening::OPENING;
use super::{answers, dialog};
use crate::desk::{Desk, Then};
use crate::doc::Saving;
use crate::widgets::{self, sentence};
use crate::work::name_of;

/// How the labels of the jobs that save start.
pub(crate) const SAVING: &str = "Saving";

/// Whether to save some documents before something that would lose them.
///
/// It stays up until they are saved, so that nothing is edited in work that is about to go.
pub(crate) struct Question {
    unsaved: Vec<Saving>,
    /// The labels of the jobs that would be stopped.
    running: Vec<String>,
    /// Whether the user has chosen to save.
    is_saving: bool,
    then: Then<()>,
}

impl Desk {
    /// Writes each of `documents` to its file, and asks for the files of those that have none.
    ///
    /// It stops at the first that isn't saved.
    pub fn save(&mut self, mut documents: Vec<Saving>) {
        // Saving one document may have saved another.
        documents.retain(Saving::is_unsaved);
        if documents.is_empty() {
            return;
        }
        let first = documents.remove(0);
        let rest: Then<()> = Box::new(|desk, ()| desk.save(documents));
        match first.path() {
            Some(path) => self.write(first, path, rest),
            None => self.ask_then(first, rest),
        }
    }

    /// Asks where to write `document`, and writes it.
    pub fn save_as(&mut self, document: Saving) {
        self.ask_then(document, Box::new(|_, ()| {}));
    }

    fn ask_then(&mut self, document: Saving, then: Then<()>) {
        let title = format!("Save {}", document.what);
        let name = document.path().map_or(document.name.clone(), |path| name_of(&path));
        self.ask_save(&title, &name, |desk, path| desk.write(document, path, then));
    }

    fn write(&mut self, document: Saving, path: PathBuf, then: Then<()>) {
        let saved = format!("Saved {} as {}", document.what, path.display());
        let (label, pen) = (format!("{SAVING} {}", document.what), self.pen.clone());
        let job = move |runner: &mut _| {
            let _turn = pen.lock().unwrap_or_else(PoisonError::into_inner);
            document.write(&path, runner)
        };
        self.spawn(label, job, |desk, ()| {
            desk.note(saved);
            then(desk, ());
        });
    }

    /// Runs `then`, once the user has saved or given up any `unsaved` documents.
    pub fn confirm_loss(&mut self, unsaved: Vec<Saving>, then: impl FnOnce(&mut Self) + 'static) {
        if unsaved.is_empty() {
            return then(self);
        }
        self.ask(unsaved, Vec::new(), Box::new(|desk, ()| then(desk)));
    }

    fn ask(&mut self, unsaved: Vec<Saving>, running: Vec<String>, then: Then<()>) {
        self.question = Some(Question { unsaved, running, is_saving: false, then });
        self.context.request_repaint();
    }

    /// Closes the window, unless the user thinks better of it. `others` are unsaved documents
    /// that aren't in the work.
    pub(crate) fn leave(&mut self, others: Vec<Saving>) {
        let close = |desk: &mut Self, ()| {
            desk.is_leaving = true;
            desk.context.send_viewport_cmd(ViewportCommand::Close);
        };
        let unsaved = [self.work().unsaved(), others].concat();
        let mut running: Vec<_> = self.jobs.iter().map(|job| job.label.clone()).collect();
        running.retain(|label| !label.starts_with(OPENING) && !label.starts_with(SAVING));
        if unsaved.is_empty() && running.is_empty() && !self.is_running(SAVING) {
            return close(self, ());
        }
        self.ask(unsaved, running, Box::new(close));
    }
}

impl Question {
    pub fn show(context: &Context, desk: &mut Desk) {
        let Some(mut own) = desk.question.take() else { return };
        let is_writing = desk.is_running(SAVING);
        own.unsaved.retain(Saving::is_unsaved);
        if own.unsaved.is_empty() && !is_writing && (own.is_saving || own.running.is_empty()) {
            return (own.then)(desk, ());
        }
        // After a save that failed or was called off, it is asked again.
        own.is_saving &= is_writing;
        let (title, labels): (_, &[_]) = match own.unsaved[..] {
            _ if is_writing => ("Saving…", &["Cancel"]),
            [] => ("Quit now?", &["Stop and quit", "Cancel"]),
            _ => ("Save your changes?", &["Save changes", "Discard changes", "Cancel"]),
        };
        let (answer, is_escaped) = dialog(context, (title, 400.0), |ui| {
            if !own.unsaved.is_empty() && !is_writing {
                widgets::hint(ui, "These have changes that would be lost.");
            }
            for document in &own.unsaved {
                let name = document.path().map_or("not saved yet".into(), |path| name_of(&path));
                ui.label(format!("{}: {name}", sentence(&document.what)));
            }
            if !own.running.is_empty() {
                widgets::hint(ui, "These haven't finished, and would be stopped.");
                own.running.iter().for_each(|label| drop(ui.label(label)));
            }
            answers(ui, labels)
        });
        match answer.map(|index| labels[index]).or(is_escaped.then_some("Cancel")) {
            None => desk.question = Some(own),
            Some("Cancel") => desk.to_open.clear(),
            Some("Save changes") => {
                desk.save(own.unsaved.clone());
                desk.question = Some(Self { is_saving: true, ..own });
            }
            Some(_) => (own.then)(desk, ()),
        }
    }
}
