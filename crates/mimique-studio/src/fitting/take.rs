//! Opening a take, solving the whole of it, and what came of that.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::Ui;
use mimique_core::Result;
use mimique_jobs::Runner;
use mimique_jobs::session::fitting::{self, Diagnosis, Fitted};
use mimique_rig::{Rate, TakeKind};

use super::part::{Fitting, Solved};
use super::{Panels, pointer};
use crate::desk::Desk;
use crate::doc::Doc;
use crate::performance::Performance;
use crate::theme::{GREEN, RED, YELLOW};
use crate::widgets;
use crate::work::{Change, Work, name_of};

const SOLVING: &str = "Fitting the take";

type Open = fn(&Path, &Work, &mut Runner) -> Result<Change>;

/// What to do with a file that the user picks: `open` it off the UI thread, as the step `label`.
pub(crate) fn opening(label: &'static str, open: Open) -> impl Fn(&mut Desk, PathBuf) + 'static {
    move |desk, path| {
        let (work, title) = (desk.work().clone(), format!("Opening {}", name_of(&path)));
        let job = move |runner: &mut Runner| open(&path, &work, runner);
        desk.spawn(title, job, move |desk, change| desk.change(label, change));
    }
}

pub(super) fn millimeters(meters: f32) -> String {
    format!("{:.2} mm", 1e3 * meters)
}

impl Panels {
    pub(super) fn take_section(&mut self, ui: &mut Ui, desk: &mut Desk) {
        widgets::section(ui, "Take");
        let source = desk.work().fitting.source.clone();
        let wants_take = if let Some(source) = source {
            let info = source.take.info();
            let points = match info.kind {
                _ if source.has_markers => widgets::count(info.point_count, "marker"),
                TakeKind::Cloud => "clouds".into(),
                _ => "a mesh".into(),
            };
            ui.add(egui::Label::new(name_of(&source.path)).truncate());
            let (frames, fps) =
                (widgets::count(info.frame_count, "frame"), info.rate.unwrap_or(Rate::DEFAULT));
            widgets::hint(ui, format!("{frames} of {points}, {} fps", fps.fps() as f32));
            let clicked = widgets::buttons(ui, &[("Open a take…", true), ("Close it", true)]);
            if clicked == Some(1) {
                desk.edit("close the take").fitting.source = None;
            }
            self.overlay.settings(ui);
            clicked == Some(0)
        } else {
            let words = "Open a take of this rig, or drop one on the window: a cache, a marker \
                         file, or a folder of meshes or clouds.";
            widgets::hint(ui, words);
            widgets::primary(ui, "Open a take…", true).clicked()
        };
        if wants_take {
            desk.ask_open("Open a take", &[], opening("open a take", Fitting::open_take));
        }
    }

    pub(super) fn solve_section(&mut self, ui: &mut Ui, desk: &mut Desk) {
        widgets::section(ui, "Solve");
        let has_take = desk.work().fitting.has_take();
        let is_ready = has_take && !desk.is_running(SOLVING);
        if widgets::primary(ui, "Solve the whole take", is_ready).clicked() {
            self.solve(desk);
        }
        let mut shown = [!self.holds_clip, !self.skips_diagnosis];
        ui.horizontal(|ui| {
            ui.checkbox(&mut shown[0], "Solve this frame").on_hover_text(
                "Solve the frame at the playhead whenever the settings change, until the whole \
                 take is solved with them. Off, the clip is shown.",
            );
            ui.checkbox(&mut shown[1], "Find the worst")
                .on_hover_text("After solving the take, find its worst frames and their causes");
        });
        [self.holds_clip, self.skips_diagnosis] = shown.map(|is_on| !is_on);
        if !has_take {
            return;
        }
        let (answer, solved) = (self.answer(desk), Fitting::current(desk.work()).cloned());
        // One line in every state, so that what is below stays under the pointer.
        let measured = answer.as_ref().and_then(|answer| Some((answer, answer.fit.errors()?)));
        let failure = self.frame.error().or(answer.as_ref().and_then(|a| a.failure.as_ref()));
        ui.horizontal(|ui| {
            let (state, color) = match &solved {
                _ if failure.is_some() => ("failed", RED),
                Some(_) => ("solved", GREEN),
                None if self.holds_clip => ("the clip", YELLOW),
                None => ("preview", YELLOW),
            };
            widgets::chip(ui, state, color);
            if let Some((answer, [usual, most])) = measured.filter(|_| failure.is_none()) {
                let (frame, usual) = (answer.fit.frame, millimeters(usual));
                ui.label(format!("Frame {frame}: {usual} off"))
                    .on_hover_text(format!("Root mean square. At most {}.", millimeters(most)));
            }
        });
        failure.into_iter().for_each(|error| pointer::failure(ui, error));
        let warnings: Vec<&str> = self.frame.warnings().collect();
        if !warnings.is_empty() {
            egui::CollapsingHeader::new(widgets::count(warnings.len(), "warning"))
                .id_salt("fit warnings")
                .show_unindented(ui, |ui| {
                    warnings.iter().for_each(|warning| widgets::notice(ui, warning, YELLOW));
                });
        }
    }

    fn solve(&mut self, desk: &mut Desk) {
        let (known, diagnose, work) = (self.known(desk), !self.skips_diagnosis, desk.work());
        let Some(source) = work.fitting.source.clone() else { return };
        let (rig, setup, taken) = (desk.rig(), work.fitting.setup.shared(), source.clone());
        let revisions = [work.fitting.setup.revision(), work.head.revision()];
        let job = move |runner: &mut Runner| {
            let anatomy = known.as_ref().map(|known| &known.anatomy);
            fitting::fit(runner, (&rig, anatomy), &*taken.take, &setup.recipe, diagnose)
        };
        desk.spawn(SOLVING, job, move |desk, Fitted { fit, diagnosis }| {
            let frames = widgets::count(source.take.info().frame_count, "frame");
            let performance = Performance::new(fit.clip, Some(source.path.clone()));
            let change = Change::new(move |work| {
                // A clip that is as the last solve of this take left it holds nothing to ask about.
                let is_untouched = work.fitting.solved.as_ref().is_some_and(|last| {
                    last.clip.revision() == work.clip.revision() && last.source.path == source.path
                });
                match is_untouched {
                    true => work.clip.set(performance),
                    false => (work.clip, work.sound) = (Doc::unsaved(performance, None), None),
                }
                let (clip, roles) = (work.clip.clone(), fit.roles);
                let solved = Solved { source, revisions, clip, roles, diagnosis };
                work.fitting.solved = Some(Arc::new(solved));
            });
            let time = desk.time();
            desk.change("solve the take", change);
            desk.transport.seek(time);
            desk.note(format!("Fitted {frames}"));
        });
    }
}

/// The error of the whole take, and its worst frames as rows that jump to them.
pub(super) fn worst_frames(ui: &mut Ui, desk: &mut Desk, diagnosis: &Diagnosis) {
    let squares: f32 = diagnosis.rms_error.iter().map(|error| error * error).sum();
    let usual = (squares / diagnosis.rms_error.len().max(1) as f32).sqrt();
    let kind = desk.work().fitting.source.as_ref().map(|source| source.take.info().kind);
    let what = if kind == Some(TakeKind::Cloud) { "tracked mesh" } else { "take" };
    widgets::hint(ui, format!("The {what} is {} off, and worst in:", millimeters(usual)));
    for worst in &diagnosis.worst {
        let (time, name) = (diagnosis.times[worst.frame], format!("Frame {}", worst.frame));
        let cause = worst.blame.map_or(String::new(), |term| format!("{}, ", term.name()));
        let detail = format!("{cause}{}", millimeters(worst.error));
        let row = widgets::row(ui, (desk.time() - time).abs() < 1e-6, None, &name, &detail);
        let best = format!("With every term off, the rig comes within {}", millimeters(worst.best));
        if row.on_hover_text(best).clicked() {
            desk.transport.pause();
            desk.transport.seek(time);
        }
    }
}
