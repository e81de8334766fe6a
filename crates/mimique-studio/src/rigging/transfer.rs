//! Choosing the two heads, and carrying the controls of one to the other.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{TextEdit, Ui};
use mimique_jobs::Runner;
use mimique_jobs::session::rigging::{self, RiggingOptions};
use serde::{Deserialize, Serialize};

use super::part::{HEAD, Side, TEMPLATE};
use crate::desk::Desk;
use crate::doc::Doc;
use crate::widgets;
use crate::work::{Change, Head};

const TRANSFERRING: &str = "Transferring the controls";

/// The two heads, each with the ways to choose it.
pub(super) fn heads(ui: &mut Ui, desk: &mut Desk) {
    let (sides, rig) = (desk.work().rigging.sides.clone(), desk.rig());
    let (is_open, has_controls) = (!rig.mesh.points.is_empty(), rig.graph.controls().len() > 0);
    let open_name = desk.work().head.name();
    let stand_in = |index: usize| is_open && has_controls == (index == TEMPLATE);
    let describe = |ui: &mut Ui, index: usize, otherwise: &str| match &sides[index] {
        Some(side) => {
            ui.add(egui::Label::new(side.name().to_string_lossy()).truncate());
        }
        None if stand_in(index) => {
            widgets::hint(ui, format!("The open rig, {open_name}, unless you choose another."));
        }
        None => {
            widgets::hint(ui, otherwise);
        }
    };
    let ask = |desk: &mut Desk, title: &str, index: usize| {
        desk.ask_open(title, &[], move |desk, path| choose(desk, index, Some(path)));
    };

    widgets::section(ui, "Template");
    describe(ui, TEMPLATE, "Choose the rig whose controls the head will get.");
    let labels = [("From a file…", true), ("Built-in", true), ("The open rig", has_controls)];
    match widgets::buttons(ui, &labels) {
        Some(0) => ask(desk, "Open a template", TEMPLATE),
        Some(1) => choose(desk, TEMPLATE, Some("builtin:human".into())),
        Some(_) => choose(desk, TEMPLATE, None),
        None => {}
    }
    widgets::section(ui, "Head to rig");
    describe(ui, HEAD, "Open a mesh or a scan of any topology, or a whole character.");
    match widgets::buttons(ui, &[("Open a head…", true), ("The open head", is_open)]) {
        Some(0) => ask(desk, "Open a head to rig", HEAD),
        Some(_) => choose(desk, HEAD, None),
        None => {}
    }
}

/// Makes the file at `path`, or else the open rig, side `index`. The open rig stands in for a
/// missing other side: as the template if it has controls, and as the head if it has none.
fn choose(desk: &mut Desk, index: usize, path: Option<PathBuf>) {
    let (open, other) = (desk.work().head.clone(), 1 - index);
    let stands_in = path.is_some()
        && desk.work().rigging.sides[other].is_none()
        && !open.rig.mesh.points.is_empty()
        && (open.rig.graph.controls().len() > 0) == (other == TEMPLATE);
    let job = move |runner: &mut Runner| {
        let mut sides = [None, None];
        sides[index] = Some(match path {
            Some(path) => Side::open(runner, &path)?,
            None => Side::of(runner, &open)?,
        });
        sides[other] = stands_in.then(|| Side::of(runner, &open)).transpose()?;
        Ok(sides)
    };
    desk.spawn("Finding the face", job, move |desk, sides| {
        let change = Change::new(move |work| {
            let rigging = &mut work.rigging;
            for (own, new) in rigging.sides.iter_mut().zip(sides) {
                *own = new.map(Arc::new).or(own.take());
            }
            // What is placed on a head suits any template.
            if index == HEAD {
                rigging.pairs = Doc::default();
            } else if !rigging.pairs.source.is_empty() {
                rigging.pairs.edit().source.clear();
            }
        });
        desk.change(["choose a template", "choose a head"][index], change);
        desk.look_at(super::landmarks::both_heads(), Some(glam::Vec3::Z));
    });
}

/// Which controls are carried.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Transfer {
    include: String,
    exclude: String,
    replace: bool,
}

impl Transfer {
    pub fn settings(mut self, ui: &mut Ui, desk: &mut Desk) {
        widgets::section(ui, "Transfer");
        for (label, text, prompt) in
            [("Include", &mut self.include, "all controls"), ("Exclude", &mut self.exclude, "none")]
        {
            widgets::field(ui, label, |ui| ui.add(TextEdit::singleline(text).hint_text(prompt)))
                .accessible_name(label)
                .on_hover_text("Names of controls, with commas between them, and * and ?");
        }
        let both = desk.work().rigging.both();
        if both.as_ref().is_some_and(|sides| !sides[HEAD].rig.shapes.is_empty()) {
            ui.checkbox(&mut self.replace, "Replace the head's own shapes");
        }
        if self != desk.work().rigging.transfer {
            desk.edit("choose the controls to transfer").rigging.transfer = self.clone();
        }
        let is_ready = both.is_some() && !desk.is_running(TRANSFERRING);
        let is_clicked = widgets::primary(ui, "Transfer the controls", is_ready).clicked();
        let Some(sides) = both else { return };
        self.command(ui, desk, &sides);
        if is_clicked {
            self.run(desk, sides);
        }
    }

    fn options(&self, head: &Side) -> RiggingOptions {
        let patterns = |text: &str| {
            text.split(',').map(str::trim).filter(|own| !own.is_empty()).map(String::from).collect()
        };
        let mut options = RiggingOptions::default();
        (options.include, options.exclude) = (patterns(&self.include), patterns(&self.exclude));
        (options.replace, options.bake_joints) = (self.replace, head.bake_joints);
        options
    }

    /// The command that does the same, if all that it needs is in files.
    fn command(&self, ui: &mut Ui, desk: &Desk, sides: &[Arc<Side>; 2]) -> Option<()> {
        let (rigging, options) = (&desk.work().rigging, self.options(&sides[HEAD]));
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let mut words = vec!["mimique".to_owned(), "transfer".into()];
        for side in sides {
            words.push(text(side.source.clone().filter(|_| !side.is_edited)?));
        }
        if rigging.has_landmarks() {
            let path = rigging.pairs.path().filter(|_| !rigging.pairs.is_unsaved())?;
            words.extend(["--landmarks".into(), text(path)]);
        }
        for (flag, list) in [("--include", options.include), ("--exclude", options.exclude)] {
            words.extend([flag.into(), list.join(",")].into_iter().filter(|_| !list.is_empty()));
        }
        words.extend(self.replace.then(|| "--replace".into()));
        let words: Vec<&str> =
            words.iter().map(String::as_str).chain(["-o", "rigged.glb"]).collect();
        crate::commands::button(ui, &words);
        Some(())
    }

    fn run(&self, desk: &mut Desk, [template, head]: [Arc<Side>; 2]) {
        let (options, pairs) = (self.options(&head), desk.work().rigging.pairs.shared());
        let job = move |runner: &mut Runner| {
            let names = [template.name(), head.name()];
            let (from, onto) = ((&*names[0], &*template.rig), (&*names[1], &*head.rig));
            let rig = rigging::transfer(runner, from, onto, &pairs, &options, &[])?;
            let (source, remainder) = (head.source.clone(), head.remainder.clone());
            Ok(Head { rig: Arc::new(rig), source, remainder })
        };
        desk.spawn(TRANSFERRING, job, |desk, rigged: Head| {
            let controls = widgets::count(rigged.rig.graph.controls().len(), "control");
            let note = format!("{} now has {controls}", rigged.name());
            let change = Change::new(move |work| {
                // A rig that is as the last transfer to this head left it holds nothing to ask about.
                let is_untouched = work.rigging.made == Some(work.head.revision());
                match is_untouched && work.head.source == rigged.source {
                    true => work.head.set(rigged),
                    false => work.head = Doc::unsaved(rigged, None),
                }
                work.posing.pins.clear();
                work.rigging.made = Some(work.head.revision());
            });
            desk.change("transfer the controls", change);
            desk.note(note);
        });
    }
}
