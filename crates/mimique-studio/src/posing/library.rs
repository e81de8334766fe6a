//! Saves poses to the library, and applies them.

use std::io::Read;
use std::path::Path;

use egui::{Key, TextEdit, Ui};
use mimique_core::{Error, Result};
use mimique_muscle::Library;

use super::kit::Kit;
use crate::desk::Desk;
use crate::doc::Doc;
use crate::widgets;

/// Whether the file at `path` starts as a pose library does.
pub(super) fn is_library(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_read = path.is_file()
        && std::fs::File::open(path)
            .and_then(|file| file.take(512).read_to_end(&mut start))
            .is_ok();
    // Dropping zeros is enough to find plain words in UTF-16.
    start.retain(|&byte| byte != 0);
    let start = String::from_utf8_lossy(&start);
    is_read
        && start.contains('{')
        && ["\"actor\"", "\"controls\""].iter().all(|word| start.contains(word))
}

pub(super) struct Shelf {
    name: String,
    amount: f64,
}

impl Default for Shelf {
    fn default() -> Self {
        Self { name: String::new(), amount: 1.0 }
    }
}

fn other_kind() -> Error {
    Error::input(
        "the library holds muscle strains, and this rig has none",
        "open its actor's muscle rig",
    )
}

impl Shelf {
    /// Gives the name of any pose that the user applied, and what it makes of `pose`.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        desk: &mut Desk,
        kit: &Kit,
        mut pose: Vec<f64>,
    ) -> Result<Option<(String, Vec<f64>)>> {
        let is_kept = ui.horizontal(|ui| {
            widgets::at_right(ui, |ui| {
                let is_named = !self.name.trim().is_empty();
                let is_clicked = ui.add_enabled(is_named, egui::Button::new("Keep pose")).clicked();
                let edit = TextEdit::singleline(&mut self.name).hint_text("Name of this pose");
                let edit =
                    ui.add(edit.margin(egui::vec2(8.0, 3.0)).desired_width(ui.available_width()));
                let edit = edit.accessible_name("Name of this pose");
                is_clicked
                    || is_named
                        && edit.lost_focus()
                        && ui.input(|input| input.key_pressed(Key::Enter))
            })
        });
        if is_kept.inner {
            self.keep(desk, kit, &pose)?;
        }
        let library = desk.work().posing.library.clone();
        let Some(library) = library.filter(|library| library.names().next().is_some()) else {
            widgets::hint(ui, "Keep a pose to apply it anywhere, or open a library's file.");
            return Ok(None);
        };
        widgets::slider(ui, "Apply by", &mut self.amount, 0.0..=1.0, "");
        let mut applied = None;
        for name in library.names() {
            ui.horizontal(|ui| {
                widgets::at_right(ui, |ui| {
                    if ui.button("×").accessible_name(format!("Forget {name}")).clicked() {
                        let library = &mut desk.edit("forget a pose").posing.library;
                        library.iter_mut().for_each(|library| _ = library.edit().remove(name));
                    }
                    if widgets::row(ui, false, None, name, "apply").clicked() {
                        applied = Some(name);
                    }
                });
            });
        }
        let Some(name) = applied else { return Ok(None) };
        match (library.holds_controls(), kit.poser()) {
            (true, _) => library.apply_controls(kit.rig(), &mut pose, name, self.amount)?,
            (false, Some(poser)) => {
                library.apply(poser, &mut pose, (name, 0.0), &[], self.amount)?
            }
            (false, None) => return Err(other_kind()),
        }
        Ok(Some((name.into(), pose)))
    }

    fn keep(&mut self, desk: &mut Desk, kit: &Kit, pose: &[f64]) -> Result<()> {
        let empty =
            || Doc::saved(kit.poser().map_or_else(Library::of_controls, Library::new), None);
        let mut library = desk.work().posing.library.clone().unwrap_or_else(empty);
        match (library.holds_controls(), kit.poser()) {
            (true, _) => library.edit().add_controls(kit.rig(), self.name.trim(), pose),
            (false, Some(poser)) => library.edit().add_pose(poser, self.name.trim(), pose)?,
            (false, None) => return Err(other_kind()),
        }
        desk.edit("keep a pose").posing.library = Some(library);
        self.name.clear();
        Ok(())
    }
}
