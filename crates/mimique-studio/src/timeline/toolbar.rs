//! The row under the curves: the chosen key's numbers, and what can be done to keys.

use egui::{Button, DragValue, Ui};
use mimique_edit::keys::{self, Slopes};
use mimique_rig::Owner;

use super::curves::{CurveEditor, shown};
use crate::desk::Desk;
use crate::widgets;

/// How far thinning may move a curve, as a share of its range.
const THINNING: f64 = 0.01;

impl CurveEditor {
    pub fn toolbar(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let (curves, count) = (shown(desk), self.chosen_count());
        let button = |ui: &mut Ui, label: &str, is_enabled, tip: &str| {
            ui.add_enabled(is_enabled, Button::new(label)).on_hover_text(tip).clicked()
        };
        if button(ui, "Insert key", !curves.is_empty(), "At the playhead (K)") {
            self.insert(desk, curves.iter().map(|own| own.1.name.clone()).collect(), desk.time());
        }
        if button(ui, "Delete keys", count > 0, "Delete") {
            self.delete(desk);
        }
        if button(ui, "Thin", count > 2, "Keeps only the chosen keys that the curve needs") {
            self.edit(desk, "thin keys", |curve, chosen| {
                let values = || curve.keys.iter().map(|key| key.value);
                let range = values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min);
                *chosen = keys::thin(curve, chosen, THINNING * range);
            });
        }
        ui.add_space(8.0);
        let rules = [
            (Slopes::Smooth, "Smooth", "One slope, which overshoots neither neighbour"),
            (Slopes::Flat, "Flat", "Level slopes"),
            (Slopes::Straight, "Straight", "Slopes that point at the neighbours"),
        ];
        for (rule, label, tip) in rules {
            if button(ui, label, count > 0, tip) {
                self.edit(desk, "set slopes", |curve, chosen| {
                    keys::set_slopes(curve, chosen, rule)
                });
            }
        }
        ui.add_space(8.0);
        match self.chosen_count() {
            0 => {}
            1 => self.numbers(ui, desk),
            count => drop(ui.weak(widgets::count(count, "key"))),
        }
        widgets::at_right(ui, |ui| {
            ui.add_space(10.0);
            let owned: Vec<_> =
                shown(desk).into_iter().filter(|own| own.1.owner == Owner::Artist).collect();
            let tip =
                "Gives the curves on show back to the analysis, which drops your edits of them";
            if button(ui, "Give back", !owned.is_empty(), tip) {
                for (index, curve) in owned {
                    let was_restored = desk.edit("give curves back").clip.edit().give_back(index);
                    crate::dialogue::given_back(desk, &curve.name, was_restored);
                }
            }
        });
    }

    /// The time, value and slopes of the one chosen key.
    fn numbers(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let Some((curve, index)) = self.handled(desk).pop() else { return };
        let (old, mut new) = (curve.keys[index], curve.keys[index]);
        let numbers = [
            ("Key time", "time ", &mut new.time, 0.005),
            ("Key value", "value ", &mut new.value, 0.005),
            ("Slope in", "in ", &mut new.slope_in, 0.05),
            ("Slope out", "out ", &mut new.slope_out, 0.05),
        ];
        let mut is_changed = false;
        let room = ((ui.available_width() - 90.0) / 82.0) as usize;
        for (name, prefix, number, speed) in numbers.into_iter().take(room) {
            let field = DragValue::new(number).speed(speed).prefix(prefix).range(-1e6..=1e6);
            let field = field.min_decimals(2).max_decimals(3).update_while_editing(false);
            is_changed |= ui.add(field).accessible_name(name).changed();
        }
        if is_changed && new != old {
            self.edit(desk, "edit key", |curve, chosen| {
                (curve.keys[index].slope_in, curve.keys[index].slope_out) =
                    (new.slope_in, new.slope_out);
                keys::shift(curve, chosen, new.time - old.time, new.value - old.value);
            });
        }
    }
}
