//! The Pose tab. Every change of the pose is keyed at the playhead.

mod jaw;
mod kit;
mod library;
mod tools;

use std::path::Path;

use egui::Ui;
use mimique_core::Result;
use mimique_edit::keys;
use mimique_jobs::Runner;
use mimique_mesh::SurfacePoint;
use mimique_muscle::Library;
use mimique_rig::{Muscles, Rig};
use serde_json::{Value, json};

use self::kit::Kits;
use self::library::Shelf;
use self::tools::{Gesture, Tool};
use crate::desk::Desk;
use crate::doc::{Doc, Saving};
use crate::viewport::{Stage, View};
use crate::widgets::{self, section, slider};
use crate::work::{Change, Work};
use crate::workspace::{Part, Tab, Workspace};

/// A control that changes by less than this gets no key.
const UNCHANGED: f64 = 1e-6;

/// What posing keeps besides the clip.
#[derive(Clone, Debug, Default)]
pub struct Posing {
    /// Points of the skin that drags leave where they are.
    pub pins: Vec<SurfacePoint>,
    /// The poses that were saved, once there are any.
    pub library: Option<Doc<Library>>,
}

impl Posing {
    fn library_document(&self) -> Option<Saving> {
        let write = |own: &Library, path: &Path, runner: &mut Runner| {
            runner.save_library(own, path).map(drop)
        };
        self.library.as_ref().map(|library| library.saving("the pose library", "poses.json", write))
    }
}

impl Part for Posing {
    fn documents(&self, _: &Work) -> Vec<Saving> {
        self.library_document().into_iter().collect()
    }

    fn open(path: &Path, _: &Work, runner: &mut Runner) -> Result<Option<Change>> {
        if !library::is_library(path) {
            return Ok(None);
        }
        let library = Doc::saved(runner.open_library(path)?, Some(path.into()));
        Ok(Some(Change::new(|work| work.posing.library = Some(library)).showing(Tab::Pose)))
    }

    fn stash(&self, _: &Work, _: &Path, _: &mut Runner) -> Result<Value> {
        Ok(self.library.as_ref().map_or(Value::Null, |own| {
            let path = own
                .path()
                .and_then(|path| Some(std::path::absolute(path).ok()?.to_str()?.to_owned()));
            json!({ "library": own.to_json(), "path": path, "unsaved": own.is_unsaved() })
        }))
    }

    fn recover(stash: &Value, _: &Path, _: &Rig, _: &mut Runner) -> Result<Self> {
        let library = Library::from_json(stash["library"].as_str().unwrap_or_default())?;
        let document = if stash["unsaved"] == true { Doc::unsaved } else { Doc::saved };
        Ok(Self {
            pins: Vec::new(),
            library: Some(document(library, stash["path"].as_str().map(Into::into))),
        })
    }
}

/// The Pose tab's panels and tools.
pub struct Panels {
    query: String,
    is_only_moved: bool,
    tool: Tool,
    gesture: Option<Gesture>,
    /// The seconds over which a change eases in and out.
    ease: f64,
    /// How firmly a rig without muscles keeps to few controls.
    firmness: f64,
    /// The radius of a stroke in head sizes, and how much it contracts.
    radius: f64,
    strength: f64,
    kits: Kits,
    shelf: Shelf,
}

impl Default for Panels {
    fn default() -> Self {
        Self {
            query: String::new(),
            is_only_moved: false,
            tool: Tool::Drag,
            gesture: None,
            ease: 0.25,
            firmness: 0.5,
            radius: 0.06,
            strength: 0.6,
            kits: Kits::default(),
            shelf: Shelf::default(),
        }
    }
}

/// Keys the controls in which `pose` differs from the clip, at the playhead, as one step.
fn key(desk: &mut Desk, label: &str, pose: &[f64], ease: f64) {
    let (rig, time) = (desk.rig(), desk.time());
    let now = desk.controls_at(time);
    let changed = rig.graph.controls().zip(now).zip(pose);
    let changed: Vec<_> =
        changed.filter(|((_, old), new)| (*old - **new).abs() > UNCHANGED).collect();
    if changed.is_empty() {
        return;
    }
    desk.transport.pause();
    // Beyond the end of the clip there is nothing to ease into, so a plain key extends it.
    let end = desk.work().duration();
    let reach = if time <= end && end > 0.0 { ease } else { 0.0 };
    let clip = desk.edit(label).clip.edit();
    let adopted = clip.adopt(&rig);
    for &((node, old), &new) in changed.iter().filter(|_| adopted.is_ok()) {
        let index = clip.find(&node.name).unwrap_or_else(|| clip.add(&node.name, old));
        keys::set(clip.take(index), (time, new), reach, end);
    }
    desk.or_fail(adopted);
    if let [((node, _), _)] = changed[..]
        && !desk.shown_curves.contains(&node.name)
    {
        desk.shown_curves = vec![node.name.clone()];
    }
}

fn off_model(rig: &Rig) -> Option<usize> {
    rig.muscles.as_ref().and(rig.graph.control_index(rig.graph.find(Muscles::OFF_MODEL)?))
}

impl Workspace for Panels {
    fn tick(&mut self, desk: &mut Desk) {
        if desk.tab == Tab::Pose {
            self.kits.prepare(desk);
        }
    }

    fn sidebar(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let (rig, mut pose) = (desk.rig(), desk.controls_at(desk.time()));
        let rest = rig.graph.defaults();
        widgets::search(ui, &mut self.query, "Search controls");
        widgets::footer(ui, "controls", |ui| {
            ui.horizontal(|ui| {
                ui.checkbox(&mut self.is_only_moved, "Only those in use");
                let reset = egui::Button::new("Reset all");
                if widgets::at_right(ui, |ui| ui.add_enabled(pose != rest, reset)).clicked() {
                    key(desk, "reset the pose", &rest, self.ease);
                }
            });
        });
        let is_held = ui.input(|input| input.pointer.any_down());
        let is_listed = |&(index, node): &(usize, &mimique_rig::Node)| {
            // A slider mustn't vanish from under the pointer as it passes its rest.
            let is_moved = (pose[index] - rest[index]).abs() > 5e-3
                || is_held && desk.shown_curves == [node.name.clone()];
            widgets::matches(&node.name, &self.query) && (is_moved || !self.is_only_moved)
        };
        let listed: Vec<_> = rig.graph.controls().enumerate().filter(is_listed).collect();
        if listed.is_empty() {
            let words = if rest.is_empty() {
                "This head has no controls. Give it some in the Rig tab."
            } else {
                "No control matches."
            };
            widgets::hint(ui, words);
        }
        widgets::list(ui, "sliders", listed.len(), |ui, row| {
            let (index, node) = listed[row];
            if slider(ui, &node.name, &mut pose[index], node.min..=node.max, "").changed() {
                key(desk, &format!("set {}", node.name), &pose, self.ease);
            }
        });
    }

    fn inspector(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let (rig, mut pose) = (desk.rig(), desk.controls_at(desk.time()));
        section(ui, "Tool");
        let tools = [(Tool::Drag, "Drag skin"), (Tool::Pin, "Pin"), (Tool::Stroke, "Stroke")];
        let tools = &tools[..if rig.muscles.is_some() { 3 } else { 2 }];
        if !tools.iter().any(|own| own.0 == self.tool) {
            self.tool = Tool::Drag;
        }
        widgets::segments(ui, &mut self.tool, tools);
        if self.tool == Tool::Stroke {
            slider(ui, "Stroke radius", &mut self.radius, 0.02..=0.2, "");
            slider(ui, "Contraction", &mut self.strength, -1.0..=1.0, "");
        }
        const FIRMNESS: &str = "Stay on model";
        match off_model(&rig) {
            Some(control) => {
                let mut firmness = 1.0 - pose[control];
                let tip =
                    "At 1, strains that no face would have give way to the nearest that one would";
                if slider(ui, FIRMNESS, &mut firmness, 0.0..=1.0, "").on_hover_text(tip).changed() {
                    pose[control] = 1.0 - firmness;
                    key(desk, "set how firmly it stays on model", &pose, self.ease);
                }
            }
            None => {
                let tip = "The higher, the fewer controls a drag moves, and the less closely the skin follows";
                slider(ui, FIRMNESS, &mut self.firmness, 0.0..=1.0, "").on_hover_text(tip);
            }
        }
        let tip = "A change is keyed at the playhead, and fades out over this long on each side";
        slider(ui, "Ease in and out", &mut self.ease, 0.0..=2.0, " s").on_hover_text(tip);
        let pins = desk.work().posing.pins.len();
        if pins > 0
            && widgets::buttons(ui, &[(&format!("Clear {}", widgets::count(pins, "pin")), true)])
                .is_some()
        {
            desk.edit("clear pins").posing.pins.clear();
        }
        let Some(kit) = self.kits.of(&rig) else { return };
        if let Some(jaw) = &kit.jaw {
            section(ui, "Jaw");
            if jaw::pads(ui, jaw, &mut pose) {
                key(desk, "move the jaw", &pose, self.ease);
            }
        }
        section(ui, "Pose library");
        let applied = self.shelf.show(ui, desk, &kit, pose);
        if let Some((name, pose)) = desk.or_fail(applied).flatten() {
            key(desk, &format!("apply {name}"), &pose, self.ease);
        }
    }

    fn stage(&mut self, _: &mut Desk, stage: &mut Stage) {
        stage.shows_muscles |= self.tool == Tool::Stroke;
    }

    fn viewport(&mut self, desk: &mut Desk, view: &mut View) {
        self.use_tool(desk, view);
    }
}
