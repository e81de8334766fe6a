//! The Rig workspace: putting a template's controls on a head, brushing its shapes, and checking it.

mod brushes;
mod findings;
mod landmarks;
mod part;
mod transfer;

use egui::Ui;

pub use self::part::Rigging;
use crate::desk::Desk;
use crate::viewport::{Stage, View};
use crate::widgets;
use crate::workspace::{Drawer, Layout, Workspace};

#[derive(Clone, Copy, Default, PartialEq)]
enum Tool {
    #[default]
    Transfer,
    Brush,
    Check,
}

/// The panels of the Rig tab.
#[derive(Default)]
pub struct Panels {
    tool: Tool,
    landmarks: landmarks::Pairer,
    brushes: brushes::Brushes,
    findings: findings::List,
    /// The revision of the last transfer's result that has been seen.
    made: Option<u64>,
}

impl Workspace for Panels {
    fn layout(&self) -> Layout {
        Layout { sidebar: true, inspector: true, drawer: Drawer::NoTimeline }
    }

    /// Shows the shapes of a head that has just been rigged.
    fn tick(&mut self, desk: &mut Desk) {
        let made = desk.work().rigging.made;
        if made > self.made {
            (self.made, self.tool) = (made, Tool::Brush);
        }
    }

    fn sidebar(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let tools =
            [(Tool::Transfer, "Two heads"), (Tool::Brush, "Brushes"), (Tool::Check, "Faults")];
        widgets::segments(ui, &mut self.tool, &tools);
        match self.tool {
            Tool::Transfer => self.landmarks.list(ui, desk),
            Tool::Brush => self.brushes.list(ui, desk),
            Tool::Check => self.findings.list(ui, desk),
        }
    }

    fn inspector(&mut self, ui: &mut Ui, desk: &mut Desk) {
        match self.tool {
            Tool::Transfer => {
                transfer::heads(ui, desk);
                self.landmarks.settings(ui, desk);
                desk.work().rigging.transfer.clone().settings(ui, desk);
            }
            Tool::Brush => self.brushes.settings(ui, desk),
            Tool::Check => self.findings.settings(ui, desk),
        }
    }

    fn stage(&mut self, desk: &mut Desk, stage: &mut Stage) {
        match self.tool {
            Tool::Transfer => landmarks::stage(desk, stage),
            Tool::Brush => self.brushes.stage(desk, stage),
            Tool::Check => self.findings.stage(desk, stage),
        }
    }

    fn viewport(&mut self, desk: &mut Desk, view: &mut View) {
        match self.tool {
            Tool::Transfer => self.landmarks.place(desk, view),
            Tool::Brush => self.brushes.paint(desk, view),
            Tool::Check => self.findings.mark(desk, view),
        }
    }
}

/// Shows the open rig alone with these `controls`, and with no fur to hide its skin.
fn show_skin(desk: &Desk, stage: &mut Stage, controls: Vec<f64>) {
    use crate::viewport::{Body, Form, Shading};
    let rig = desk.rig();
    if stage.shading == Shading::Error || stage.shading == Shading::Skin && !rig.grooms.is_empty() {
        stage.shading = Shading::Clay;
    }
    stage.bodies = vec![Body::new(Form::Rig { rig, controls, head: Default::default() })];
}
