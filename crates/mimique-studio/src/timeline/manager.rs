//! The list of curves: which are on show, who owns each, and adding and removing them.

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{Button, PopupCloseBehavior, Ui};
use mimique_rig::Owner;

use super::curves::{CurveEditor, color_of, shown};
use crate::desk::Desk;
use crate::theme::{self, ACCENT, RAISED};
use crate::widgets;

impl CurveEditor {
    pub fn manager(&mut self, ui: &mut Ui, desk: &mut Desk) {
        ui.horizontal(|ui| {
            widgets::at_right(ui, |ui| {
                let remove = ui.add_enabled(!shown(desk).is_empty(), Button::new("−"));
                if remove
                    .accessible_name("Remove curves")
                    .on_hover_text("Remove the curves on show")
                    .clicked()
                {
                    let names = std::mem::take(&mut desk.shown_curves);
                    desk.edit("remove curves")
                        .clip
                        .edit()
                        .curves
                        .retain(|own| !names.contains(&own.name));
                }
                let config =
                    MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
                let (add, _) =
                    MenuButton::new("+").config(config).ui(ui, |ui| self.choices(ui, desk));
                add.accessible_name("Add a curve").on_hover_text("Add a curve");
                widgets::search(ui, &mut self.query, "Search curves");
            });
        });
        let clip = desk.work().clip.clone();
        let mut listed: Vec<_> =
            clip.curves.iter().filter(|own| widgets::matches(&own.name, &self.query)).collect();
        // A fitted clip has a curve for every control, and most of them may never move.
        listed.sort_by_cached_key(|own| {
            own.owner == Owner::Analysis && self.traces.of(own).extent == [0.0; 2]
        });
        let loose = desk.with_binding(|binding| binding.unmatched().to_vec()).unwrap_or_default();
        // Curves that something other than the list has put on show may be out of its sight.
        let is_new = |name| desk.shown_curves.contains(name) && !self.listed.contains(name);
        let first_new = listed.iter().position(|own| is_new(&own.name));
        widgets::list_from(ui, "curves", (listed.len(), first_new), |ui, row| {
            let (name, is_artists) = (&listed[row].name, listed[row].owner == Owner::Artist);
            let color = color_of(desk, name);
            let owner = if is_artists { "artist" } else { "analysis" };
            let detail =
                if loose.contains(name) { format!("unused · {owner}") } else { owner.into() };
            let response = widgets::row(ui, color.is_some(), color.or(Some(RAISED)), name, &detail);
            ui.ctx().accesskit_node_builder(response.id, |node| node.set_description(&*detail));
            if is_artists {
                let at = response.rect.right_center() - egui::vec2(8.0, 0.0);
                ui.painter().text(at, egui::Align2::RIGHT_CENTER, owner, theme::small(), ACCENT);
            }
            if !response.clicked() {
                return;
            }
            let (modifiers, names) = (ui.input(|input| input.modifiers), &mut desk.shown_curves);
            let last =
                names.last().and_then(|last| listed.iter().position(|own| own.name == *last));
            match last {
                Some(last) if modifiers.shift => {
                    let run =
                        listed[last.min(row)..=last.max(row)].iter().map(|own| own.name.clone());
                    let new: Vec<_> = run.filter(|own| !names.contains(own)).collect();
                    names.extend(new);
                }
                _ if modifiers.command && color.is_some() => names.retain(|own| own != name),
                _ if modifiers.command => names.push(name.clone()),
                _ => *names = vec![name.clone()],
            }
        });
        self.listed.clone_from(&desk.shown_curves);
    }

    /// The controls that no curve drives. A curve of another name can be added too, as for an event.
    fn choices(&mut self, ui: &mut Ui, desk: &mut Desk) {
        ui.set_width(230.0);
        let search = widgets::search(ui, &mut self.adding, "Name of the curve");
        if ui.memory(|memory| memory.focused().is_none()) {
            search.request_focus();
        }
        let (rig, typed) = (desk.rig(), self.adding.trim());
        let is_driven =
            |control| desk.with_binding(|binding| binding.drives(control)) == Some(true);
        let controls = rig.graph.controls().zip(rig.graph.defaults()).enumerate();
        let free = controls
            .filter(|(index, own)| !is_driven(*index) && widgets::matches(&own.0.name, typed));
        let mut choices: Vec<_> = free.map(|(_, (node, rest))| (&*node.name, rest, "")).collect();
        if !typed.is_empty() && choices.iter().all(|own| own.0 != typed) {
            choices.push((typed, 0.0, "other"));
        }
        choices.retain(|own| desk.work().clip.find(own.0).is_none());
        ui.set_height(28.0 + 24.0 * choices.len().clamp(1, 9) as f32);
        if choices.is_empty() {
            widgets::hint(ui, "These controls all have curves.");
        }
        widgets::list(ui, "choices", choices.len(), |ui, row| {
            let (name, rest, detail) = choices[row];
            if widgets::row(ui, false, None, name, detail).clicked() {
                desk.edit("add curve").clip.edit().add(name, rest);
                desk.shown_curves = vec![name.into()];
                ui.close();
            }
        });
    }
}
