//! The studio's frame: which panel goes where, and in what order they run.

use egui::{CentralPanel, Frame, Panel, Pos2, ScrollArea, Ui, ViewportCommand};
use glam::Vec3;

use crate::bars::Bars;
use crate::desk::Desk;
use crate::files::Files;
use crate::shortcuts::Action;
use crate::theme::{self, INSPECTOR, PANEL, SIDEBAR};
use crate::timeline::Timeline;
use crate::viewport::Viewport;
use crate::workspace::{Drawer, Tab, Workspace};
use crate::{Options, animate, dialogue, fitting, graph, live, posing, rigging};

struct Workspaces {
    animate: animate::Panels,
    dialogue: dialogue::Panels,
    pose: posing::Panels,
    graph: graph::Panels,
    fit: fitting::Panels,
    rig: rigging::Panels,
    live: live::Panels,
}

impl Workspaces {
    fn of(&mut self, tab: Tab) -> &mut dyn Workspace {
        match tab {
            Tab::Animate => &mut self.animate,
            Tab::Dialogue => &mut self.dialogue,
            Tab::Pose => &mut self.pose,
            Tab::Graph => &mut self.graph,
            Tab::Fit => &mut self.fit,
            Tab::Rig => &mut self.rig,
            Tab::Live => &mut self.live,
        }
    }
}

/// The whole editor, which draws into any `egui` context.
pub struct Studio {
    /// The state that its panels share.
    pub desk: Desk,
    /// The picture in the middle.
    pub viewport: Viewport,
    /// The panel at the bottom.
    pub timeline: Timeline,
    workspaces: Workspaces,
    pub(crate) files: Files,
    pub(crate) bars: Bars,
    title: String,
    /// The context's time on the last frame.
    clock: Option<f64>,
}

impl Studio {
    /// A studio that starts to open its files on its first frame.
    pub fn new(options: Options) -> Self {
        let mut desk = Desk::new(&options);
        if options.live.is_some() {
            desk.tab = Tab::Live;
        }
        Self {
            desk,
            viewport: Viewport::new(&options),
            timeline: Timeline::default(),
            workspaces: Workspaces {
                animate: animate::Panels,
                dialogue: Default::default(),
                pose: Default::default(),
                graph: Default::default(),
                fit: Default::default(),
                rig: Default::default(),
                live: live::Panels::new(&options),
            },
            files: Files::new(&options),
            bars: Bars::default(),
            title: String::new(),
            clock: None,
        }
    }

    /// Where `point` of the viewport's world was on the screen on the last frame.
    pub fn screen(&self, point: Vec3) -> Option<Pos2> {
        self.viewport.screen(point)
    }

    /// Autosaves on the next frame, if anything is unsaved, and not when the time comes.
    pub fn autosave_now(&mut self) {
        self.files.recovery.hurry();
    }

    /// Whether the user has chosen to leave.
    pub fn is_leaving(&self) -> bool {
        self.desk.is_leaving
    }

    /// Ends its run. The autosave is deleted only if the user chose to leave.
    pub fn end(&mut self) {
        self.desk.stop_jobs();
        if self.desk.is_leaving {
            self.files.recovery.discard();
        }
    }

    /// Draws one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        self.begin_frame(ui);
        let mut action = Action::pressed(ui.ctx()).filter(|_| !self.has_dialog());
        self.bars.top(ui, &mut self.desk, &mut action);
        self.bars.bottom(ui, &mut self.desk);
        if self.desk.rig().mesh.points.is_empty() {
            CentralPanel::no_frame().show(ui, |ui| crate::viewport::empty(ui, &self.desk));
        } else {
            self.panels(ui);
        }
        if let Some(action) = action {
            self.perform(action);
        }
        self.files.dialogs(ui.ctx(), &mut self.desk, &self.viewport);
        self.bars.windows(ui.ctx(), &mut self.desk);
        self.end_frame(ui.ctx());
    }

    /// Closes the window, once the user has been asked about all that would be lost.
    pub(crate) fn leave(&mut self) {
        let takes = self.workspaces.live.wind_up(&mut self.desk);
        self.desk.leave(takes);
    }

    fn has_dialog(&self) -> bool {
        let desk = &self.desk;
        desk.browser.is_some() || desk.question.is_some() || self.files.has_dialog()
    }

    fn begin_frame(&mut self, ui: &Ui) {
        let (desk, now) = (&mut self.desk, ui.input(|input| input.time));
        if self.clock.is_none() {
            desk.context = ui.ctx().clone();
            theme::apply(ui.ctx());
        }
        let elapsed = now - self.clock.replace(now).unwrap_or(now);
        let dropped = ui.input(|input| input.raw.dropped_files.clone());
        if !dropped.is_empty() {
            desk.open(dropped.iter().map(|file| file.path().to_owned()));
        }
        desk.collect();
        self.files.tick(desk, now);
        let (duration, sound) = (desk.work().duration(), desk.work().sound.clone());
        desk.transport.advance(elapsed, duration, sound.as_ref());
        if !desk.rig().mesh.points.is_empty() {
            Tab::ALL.into_iter().for_each(|tab| self.workspaces.of(tab).tick(desk));
        }
    }

    fn panels(&mut self, ui: &mut Ui) {
        let (tab, desk) = (self.desk.tab, &mut self.desk);
        let workspace = self.workspaces.of(tab);
        let layout = workspace.layout();
        if layout.drawer != Drawer::NoTimeline {
            self.timeline.show(ui, desk, workspace);
        }
        if layout.sidebar {
            let panel = Panel::left("sidebar").default_size(SIDEBAR).size_range(200.0..=420.0);
            panel.frame(theme::panel(PANEL, 10, 10)).show(ui, |ui| {
                ui.take_available_space();
                ui.push_id(tab.name(), |ui| workspace.sidebar(ui, desk));
            });
        }
        if layout.inspector {
            let panel = Panel::right("inspector").default_size(INSPECTOR).size_range(240.0..=440.0);
            panel.frame(Frame::new().fill(PANEL)).show(ui, |ui| {
                ScrollArea::vertical().id_salt(tab.name()).auto_shrink(false).show(ui, |ui| {
                    theme::panel(PANEL, 12, 10).show(ui, |ui| {
                        ui.push_id(tab.name(), |ui| workspace.inspector(ui, desk));
                    });
                });
            });
        }
        let mut stage = self.viewport.stage(desk);
        workspace.stage(desk, &mut stage);
        if matches!(tab, Tab::Animate | Tab::Pose) {
            self.workspaces.fit.show_take(desk, &mut stage);
        }
        let workspace = self.workspaces.of(tab);
        CentralPanel::no_frame().show(ui, |ui| self.viewport.show(ui, desk, stage, workspace));
    }

    fn end_frame(&mut self, context: &egui::Context) {
        if context.input(|input| input.viewport().close_requested()) && !self.is_leaving() {
            self.leave();
            if !self.is_leaving() {
                context.send_viewport_cmd(ViewportCommand::CancelClose);
            }
        }
        let desk = &mut self.desk;
        let mark = if desk.work().unsaved().is_empty() { "" } else { " (unsaved)" };
        let title = format!("{}{mark} – Mimique", desk.work().rig_name());
        if title != self.title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
        if desk.transport.is_playing() {
            context.request_repaint();
        } else if desk.is_busy() {
            context.request_repaint_after_secs(0.1);
        }
        desk.end_frame();
    }
}
