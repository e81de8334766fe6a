//! The Fit workspace: a take, the settings that fit the rig to it, and the error that is left.

mod closures;
mod controls;
pub(crate) mod derived;
mod markers;
mod mask;
mod overlay;
mod part;
pub(crate) mod pointer;
mod settings;
mod solver;
mod take;

use std::sync::Arc;

use egui::Ui;
use mimique_jobs::Runner;
use mimique_jobs::session::fitting::Recipe;

use self::derived::{Derived, Same};
use self::overlay::Overlay;
pub use self::part::Fitting;
use self::part::{Reading, Setup, Source, bare};
use self::solver::{Answer, Known, Question, Solver, Subject};
pub(crate) use self::take::opening;
use crate::desk::Desk;
use crate::theme::YELLOW;
use crate::viewport::{Form, Stage, View};
use crate::widgets;
use crate::workspace::Workspace;

/// What the inspector shows, and what the pointer does.
#[derive(Clone, Copy, Default, PartialEq)]
enum Tool {
    #[default]
    Weights,
    Mask,
    Markers,
    Closures,
}

/// The panels of the Fit tab.
#[derive(Default)]
pub struct Panels {
    tool: Tool,
    /// Whether the clip is shown even where the settings have changed since it was solved.
    holds_clip: bool,
    skips_diagnosis: bool,
    known: Derived<Same<mimique_rig::Rig>, Known>,
    solver: Solver,
    frame: Derived<Question, Answer>,
    /// The take that is being read again, and how.
    reopened: Option<(Same<Source>, Reading)>,
    overlay: Overlay,
    controls: controls::List,
    mask: mask::Painter,
    markers: markers::Placer,
    closures: closures::Drawer,
}

/// The settings, for one undoable edit. They must suit the open rig.
fn edit<'a>(desk: &'a mut Desk, label: &str) -> &'a mut Recipe {
    let rig = desk.rig();
    let setup = desk.edit(label).fitting.setup.edit();
    setup.rig = rig;
    &mut setup.recipe
}

/// Lets `widgets` change a copy of the settings, and keeps any change as one undoable edit.
fn adjust(desk: &mut Desk, label: &str, widgets: impl FnOnce(&mut Recipe)) {
    let mut recipe = desk.work().fitting.recipe().clone();
    widgets(&mut recipe);
    if recipe != *desk.work().fitting.recipe() {
        *edit(desk, label) = recipe;
    }
}

fn suits(desk: &Desk) -> bool {
    desk.work().fitting.setup.suits(desk.work().rig())
}

impl Panels {
    /// Adds the take and the error map to a stage that shows the clip.
    pub fn show_take(&mut self, desk: &mut Desk, stage: &mut Stage) {
        if self.overlay.is_wanted(stage)
            && let Some(answer) = self.look(desk, false)
        {
            self.overlay.show(desk, stage, &answer, answer.fit.head);
        }
    }

    fn known(&mut self, desk: &Desk) -> Option<Arc<Known>> {
        let rig = Some(desk.rig()).filter(|rig| !rig.mesh.points.is_empty())?;
        self.known.get(desk, Same(rig.clone()), || move |_: &mut Runner| Ok(Known::new(rig)))
    }

    /// Asks for the frame at the playhead, `solved` or as the clip has it, and gives the latest.
    fn look(&mut self, desk: &Desk, solved: bool) -> Option<Arc<Answer>> {
        let work = desk.work();
        let source = work.fitting.source.clone().filter(|_| suits(desk))?;
        let frame = source.frame_at(desk.time());
        let time = source.take.info().time(frame);
        let pose = (!solved).then(|| (desk.controls_at(time), work.clip.tracks.head_at(time)));
        let (known, setup) = (Same(self.known(desk)?), Same(work.fitting.setup.shared()));
        let subject = Subject { known, source: Same(source), setup };
        let question = Question { subject, frame, pose };
        self.frame.get(desk, question.clone(), || self.solver.ask(question));
        self.answer(desk)
    }

    /// The last frame that was looked at, if it is of the open rig and take.
    fn answer(&self, desk: &Desk) -> Option<Arc<Answer>> {
        let (Question { subject, .. }, answer) = self.frame.latest()?;
        let is_current = Arc::ptr_eq(&subject.known.0.rig, desk.work().rig())
            && Arc::ptr_eq(&subject.source.0, desk.work().fitting.source.as_ref()?);
        is_current.then(|| answer.clone())
    }

    fn mismatch(ui: &mut Ui, desk: &mut Desk) {
        let count = desk.work().fitting.setup.rig.mesh.points.len();
        let words = "The mask, markers or splines were made on another mesh";
        widgets::notice(ui, &format!("{words}, of {count} vertices."), YELLOW);
        if widgets::primary(ui, "Clear them", true).clicked() {
            let setup = Setup { recipe: bare(desk.work().fitting.recipe()), rig: desk.rig() };
            desk.edit("clear the mask, markers and splines").fitting.setup.set(setup);
        }
    }
}

impl Workspace for Panels {
    /// Reads the take again when the rig or the settings change how it is read.
    fn tick(&mut self, desk: &mut Desk) {
        let (rig, setup) = (desk.rig(), desk.work().fitting.setup.shared());
        let reading = Reading::of(&rig, &setup.recipe);
        let source = desk.work().fitting.source.clone().filter(|old| old.reading != reading);
        let wanted = source.map(|old| (Same(old), reading));
        if std::mem::replace(&mut self.reopened, wanted.clone()) == wanted {
            return;
        }
        let Some((old, _)) = wanted else { return };
        let path = old.0.path.clone();
        let job =
            move |runner: &mut Runner| Source::open(runner, &path, &rig, &bare(&setup.recipe));
        desk.spawn("Reading the take", job, move |desk, source| {
            if desk.work().fitting.source.clone().map(Same) == Some(old) {
                desk.amend().fitting.source = Some(Arc::new(source));
            }
        });
    }

    fn sidebar(&mut self, ui: &mut Ui, desk: &mut Desk) {
        self.take_section(ui, desk);
        let answer = self.answer(desk);
        ui.add_enabled_ui(suits(desk), |ui| match self.tool {
            Tool::Markers => self.markers.list(ui, desk, answer.as_deref()),
            _ => self.controls.show(ui, desk, answer.as_deref()),
        });
    }

    fn inspector(&mut self, ui: &mut Ui, desk: &mut Desk) {
        if !suits(desk) {
            Self::mismatch(ui, desk);
            return settings::file(ui, desk);
        }
        self.solve_section(ui, desk);
        widgets::section(ui, "Settings");
        let tools = [
            (Tool::Weights, "Weights"),
            (Tool::Mask, "Mask"),
            (Tool::Markers, "Markers"),
            (Tool::Closures, "Closures"),
        ];
        widgets::segments(ui, &mut self.tool, &tools);
        let (known, answer) = (self.known(desk), self.answer(desk));
        match self.tool {
            Tool::Weights => settings::weights(ui, desk),
            Tool::Mask => self.mask.settings(ui, desk, known.as_deref()),
            Tool::Markers => self.markers.settings(ui, desk, answer.as_deref()),
            Tool::Closures => self.closures.settings(ui, desk, known.as_deref()),
        }
        settings::file(ui, desk);
    }

    fn stage(&mut self, desk: &mut Desk, stage: &mut Stage) {
        let solves = !self.holds_clip && Fitting::current(desk.work()).is_none();
        let answer = self.look(desk, solves);
        // The head is held still, and the take brought to it, so that it can be painted on.
        if let Some(Form::Rig { controls, head, .. }) =
            stage.bodies.first_mut().map(|b| &mut b.form)
        {
            *head = mimique_mesh::Pose::IDENTITY;
            if let Some(answer) = &answer {
                controls.clone_from(&answer.fit.controls);
            }
        }
        match self.tool {
            _ if !suits(desk) => {}
            Tool::Mask => {
                let known = self.known(desk);
                self.mask.stage(desk, stage, known);
            }
            Tool::Closures => self.closures.stage(stage),
            Tool::Weights | Tool::Markers => {
                if let Some(answer) = answer {
                    self.overlay.stage_for_fitting(stage, self.tool == Tool::Weights);
                    self.overlay.show(desk, stage, &answer, mimique_mesh::Pose::IDENTITY);
                }
            }
        }
    }

    fn viewport(&mut self, desk: &mut Desk, view: &mut View) {
        let (Some(known), answer) = (self.known(desk), self.answer(desk)) else { return };
        match self.tool {
            _ if !suits(desk) => {}
            Tool::Weights => self.markers.draw(desk, view, answer.as_deref(), false),
            Tool::Mask => self.mask.paint(desk, view, &known),
            Tool::Markers => self.markers.place(desk, view, answer.as_deref()),
            Tool::Closures => self.closures.draw(desk, view, &known),
        }
    }
}
