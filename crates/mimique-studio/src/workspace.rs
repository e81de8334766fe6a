//! What a workspace gives the shell.
//!
//! A workspace has two halves. Its [`Part`] of the [`Work`] is what undo restores and autosave
//! keeps. Its [`Workspace`] draws the panels, and holds what is only the state of the view.

use std::path::Path;

use egui::Ui;
use mimique_core::Result;
use mimique_jobs::Runner;
use mimique_rig::Rig;
use serde_json::Value;

use crate::desk::Desk;
use crate::doc::Saving;
use crate::viewport::{Stage, View};
use crate::work::{Change, Work};

/// The workspaces, in the order of their tabs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    /// Playing a clip and editing its curves.
    #[default]
    Animate,
    /// A script's lines.
    Dialogue,
    /// Sliders and direct manipulation.
    Pose,
    /// The face graph.
    Graph,
    /// Solving a take.
    Fit,
    /// Rigging and mending a head.
    Rig,
    /// Live capture.
    Live,
}

impl Tab {
    /// Every tab.
    pub const ALL: [Self; 7] =
        [Self::Animate, Self::Dialogue, Self::Pose, Self::Graph, Self::Fit, Self::Rig, Self::Live];

    /// Its label.
    pub fn name(self) -> &'static str {
        ["Animate", "Dialogue", "Pose", "Graph", "Fit", "Rig", "Live"][self as usize]
    }
}

/// A workspace's share of the work. It is cloned for each undo step, so large things are shared.
pub trait Part: Clone + Default + Send + Sync {
    /// Its documents, saved or not. Save writes those that are unsaved, and the shell asks before
    /// one of those is replaced or the window closes.
    fn documents(&self, _work: &Work) -> Vec<Saving> {
        Vec::new()
    }

    /// Reads `path` if it is this workspace's kind of file, off the UI thread. Parts are asked in
    /// the order of the tabs, and what none takes is opened as a rig or a clip.
    fn open(_path: &Path, _work: &Work, _runner: &mut Runner) -> Result<Option<Change>> {
        Ok(None)
    }

    /// All that [`Part::recover`] needs after a crash. It runs off the UI thread, and may also
    /// write files in `folder`, with names that start with the workspace's.
    fn stash(&self, _work: &Work, _folder: &Path, _runner: &mut Runner) -> Result<Value> {
        Ok(Value::Null)
    }

    /// Undoes [`Part::stash`]. It isn't called for a stash that is null.
    fn recover(_stash: &Value, _folder: &Path, _rig: &Rig, _runner: &mut Runner) -> Result<Self> {
        Ok(Self::default())
    }

    /// The seconds that the timeline must span for it.
    fn duration(&self) -> f64 {
        0.0
    }
}

/// Which panels a workspace has round the viewport.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// A list on the left, [`SIDEBAR`](crate::theme::SIDEBAR) wide at first.
    pub sidebar: bool,
    /// Settings on the right, [`INSPECTOR`](crate::theme::INSPECTOR) wide at first.
    pub inspector: bool,
    /// What lies under the timeline.
    pub drawer: Drawer,
}

/// What lies under the timeline's ruler and speech lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawer {
    /// The curve editor, open at first.
    Curves,
    /// The curve editor, shut at first.
    CurvesShut,
    /// [`Workspace::drawer`].
    Own,
    /// There is no timeline at all.
    NoTimeline,
}

/// The panels and tools of one tab. Each frame the shell calls these in the order given here.
pub trait Workspace {
    /// Which panels it has.
    fn layout(&self) -> Layout {
        Layout { sidebar: true, inspector: true, drawer: Drawer::CurvesShut }
    }

    /// Runs on every frame, even while another tab is shown.
    fn tick(&mut self, _desk: &mut Desk) {}

    /// Draws under the timeline, for [`Drawer::Own`].
    fn drawer(&mut self, _ui: &mut Ui, _desk: &mut Desk) {}

    /// Draws the left panel, which doesn't scroll by itself.
    fn sidebar(&mut self, _ui: &mut Ui, _desk: &mut Desk) {}

    /// Draws the right panel, which scrolls.
    fn inspector(&mut self, _ui: &mut Ui, _desk: &mut Desk) {}

    /// Changes what the viewport shows, which starts as the rig at the playhead.
    fn stage(&mut self, _desk: &mut Desk, _stage: &mut Stage) {}

    /// Handles the pointer in the viewport, and draws marks over the picture.
    fn viewport(&mut self, _desk: &mut Desk, _view: &mut View) {}
}
