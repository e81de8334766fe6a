//! What the pointer and the keyboard do to keys.

use std::sync::Arc;

use egui::{Event, Key as Button, Modifiers, Pos2, Rect, Response, Ui, vec2};
use mimique_edit::keys;
use mimique_rig::{Curve, Key};

use super::curves::{CurveEditor, shown};
use super::traces::Plot;
use crate::desk::Desk;
use crate::widgets::count;

/// How near the pointer must be to take hold of something, and how long a handle is, in points.
const REACH: f32 = 8.0;
const HANDLE: f32 = 38.0;
/// Slopes have handles while no more keys than this are chosen.
const MOST_HANDLED: usize = 4;

pub(super) enum Gesture {
    /// The chosen keys move. These are their curves as they were.
    Move {
        from: Pos2,
        curves: Vec<Arc<Curve>>,
    },
    /// One key's slope turns: on the side of its arrival, or of its leaving.
    Slope {
        curve: String,
        key: usize,
        is_leaving: bool,
    },
    Box {
        from: Pos2,
    },
}

/// The ends of a key's handles, each with whether it is on the side of its leaving.
pub(super) fn handles(plot: &Plot, curve: &Curve, index: usize) -> Vec<(bool, Pos2)> {
    let key = &curve.keys[index];
    let way = |slope: f64| {
        let rise = slope * plot.axis.seconds_per_point() / plot.values_per_point();
        vec2(1.0, -rise as f32).normalized() * HANDLE
    };
    let at = plot.place(key.time, key.value);
    let arriving = (index > 0).then(|| (false, at - way(key.slope_in)));
    let leaving = (index + 1 < curve.keys.len()).then(|| (true, at + way(key.slope_out)));
    arriving.into_iter().chain(leaving).collect()
}

impl CurveEditor {
    pub fn chosen_count(&self) -> usize {
        self.chosen.values().map(Vec::len).sum()
    }

    /// The keys whose slopes have handles.
    pub fn handled(&self, desk: &Desk) -> Vec<(Arc<Curve>, usize)> {
        let (clip, mut handled) = (&desk.work().clip, Vec::new());
        for (name, keys) in self.chosen.iter().filter(|_| self.chosen_count() <= MOST_HANDLED) {
            let curve = clip.find(name).map(|index| &clip.curves[index]);
            handled.extend(keys.iter().filter_map(|&key| Some((curve?.clone(), key))));
        }
        handled
    }

    /// Has `change` edit each curve that has chosen keys, and the list of those, as one step.
    pub fn edit(
        &mut self,
        desk: &mut Desk,
        label: &str,
        mut change: impl FnMut(&mut Curve, &mut Vec<usize>),
    ) {
        if self.chosen.is_empty() {
            return;
        }
        let clip = &mut desk.edit(label).clip;
        let performance = clip.edit();
        for (name, chosen) in &mut self.chosen {
            if let Some(index) = performance.find(name) {
                change(performance.take(index), chosen);
            }
        }
        self.revision = clip.revision();
    }

    /// Adds a key at `time` to the curves with these names, and chooses the new keys.
    pub fn insert(&mut self, desk: &mut Desk, names: Vec<String>, time: f64) {
        self.chosen = names.into_iter().map(|name| (name, Vec::new())).collect();
        self.edit(desk, "insert key", |curve, chosen| chosen.push(keys::insert(curve, time)));
    }

    pub fn delete(&mut self, desk: &mut Desk) {
        self.edit(desk, "delete keys", |curve, chosen| {
            keys::remove(curve, &std::mem::take(chosen))
        });
    }

    pub fn point(&mut self, response: &Response, desk: &mut Desk, plot: &Plot) {
        let (is_pressed, is_down, modifiers) = response.ctx.input(|input| {
            (input.pointer.primary_pressed(), input.pointer.primary_down(), input.modifiers)
        });
        let Some(at) = response.interact_pointer_pos() else { return self.gesture = None };
        if is_pressed {
            self.gesture = Some(self.press(desk, plot, at, modifiers.shift || modifiers.command));
        }
        let has_moved = response.dragged() && response.drag_delta() != egui::Vec2::ZERO;
        match self.gesture.take() {
            Some(Gesture::Move { from, curves }) => {
                if has_moved {
                    self.drag(desk, plot, &curves, at - from, modifiers.shift);
                }
                self.gesture = Some(Gesture::Move { from, curves });
            }
            Some(Gesture::Slope { curve, key, is_leaving }) => {
                if has_moved {
                    self.turn(desk, plot, (&curve, key, is_leaving), at, modifiers.alt);
                }
                self.gesture = Some(Gesture::Slope { curve, key, is_leaving });
            }
            Some(Gesture::Box { from }) if !is_down => {
                self.enclose(desk, plot, Rect::from_two_pos(from, at))
            }
            other => self.gesture = other,
        }
        self.gesture.take_if(|_| !is_down);
        if response.double_clicked() {
            let (fps, curves) = (desk.work().clip.rate().fps(), shown(desk));
            let time = ((plot.axis.time(at.x) * fps).round() / fps).max(0.0);
            let away = |curve: &Curve| (plot.y(curve.value_at(time)) - at.y).abs();
            let nearest =
                curves.iter().map(|own| &own.1).min_by(|a, b| away(a).total_cmp(&away(b)));
            self.insert(desk, nearest.map(|curve| curve.name.clone()).into_iter().collect(), time);
        }
    }

    fn press(&mut self, desk: &Desk, plot: &Plot, at: Pos2, is_adding: bool) -> Gesture {
        for (curve, key) in self.handled(desk) {
            let near =
                handles(plot, &curve, key).into_iter().find(|own| own.1.distance(at) <= REACH);
            if let Some((is_leaving, _)) = near {
                return Gesture::Slope { curve: curve.name.clone(), key, is_leaving };
            }
        }
        let curves = shown(desk);
        let near = curves.iter().flat_map(|(_, curve)| {
            plot.keys_between(curve, at.x - REACH, at.x + REACH).map(move |index| {
                let key = &curve.keys[index];
                (plot.place(key.time, key.value).distance(at), &curve.name, index)
            })
        });
        let nearest = near.filter(|own| own.0 <= REACH).min_by(|a, b| a.0.total_cmp(&b.0));
        let is_chosen =
            |own: (f32, &String, usize)| self.chosen.get(own.1).is_some_and(|k| k.contains(&own.2));
        if !is_adding && !nearest.is_some_and(is_chosen) {
            self.chosen.clear();
        }
        let Some((_, name, index)) = nearest else { return Gesture::Box { from: at } };
        let chosen = self.chosen.entry(name.clone()).or_default();
        if let Err(place) = chosen.binary_search(&index) {
            chosen.insert(place, index);
        }
        let moved = curves.iter().filter(|own| self.chosen.contains_key(&own.1.name));
        Gesture::Move { from: at, curves: moved.map(|own| own.1.clone()).collect() }
    }

    /// Moves the chosen keys from where `curves` has them, by whole frames.
    fn drag(
        &mut self,
        desk: &mut Desk,
        plot: &Plot,
        curves: &[Arc<Curve>],
        by: egui::Vec2,
        is_straight: bool,
    ) {
        let by = match is_straight {
            true if by.x.abs() > by.y.abs() => vec2(by.x, 0.0),
            true => vec2(0.0, by.y),
            false => by,
        };
        let fps = desk.work().clip.rate().fps();
        let mut frames = (f64::from(by.x) * plot.axis.seconds_per_point() * fps).round();
        for curve in curves {
            let chosen = self.chosen.get(&curve.name).map_or(&[][..], Vec::as_slice);
            let [least, most] = keys::room(curve, chosen);
            frames = frames.clamp((least * fps).ceil(), (most * fps).floor());
        }
        let higher = -f64::from(by.y) * plot.values_per_point();
        self.edit(desk, "move keys", |curve, chosen| {
            if let Some(old) = curves.iter().find(|old| old.name == curve.name) {
                curve.keys.clone_from(&old.keys);
                keys::shift(curve, chosen, frames / fps, higher);
            }
        });
    }

    fn turn(
        &mut self,
        desk: &mut Desk,
        plot: &Plot,
        (name, key, is_leaving): (&str, usize, bool),
        to: Pos2,
        is_alone: bool,
    ) {
        let clip = &mut desk.edit("adjust slope").clip;
        let Some(index) = clip.find(name) else { return };
        let key = &mut clip.edit().take(index).keys[key];
        let least = 2.0 * plot.axis.seconds_per_point();
        let run = plot.axis.time(to.x) - key.time;
        let slope = (plot.value(to.y) - key.value)
            / if is_leaving { run.max(least) } else { run.min(-least) };
        if is_leaving || !is_alone {
            key.slope_out = slope;
        }
        if !is_leaving || !is_alone {
            key.slope_in = slope;
        }
        self.revision = clip.revision();
    }

    fn enclose(&mut self, desk: &Desk, plot: &Plot, rect: Rect) {
        for (_, curve) in shown(desk) {
            let is_inside =
                |&index: &usize| rect.y_range().contains(plot.y(curve.keys[index].value));
            let chosen = self.chosen.entry(curve.name.clone()).or_default();
            chosen.extend(plot.keys_between(&curve, rect.left(), rect.right()).filter(is_inside));
            chosen.sort_unstable();
            chosen.dedup();
        }
        self.chosen.retain(|_, keys| !keys.is_empty());
    }

    pub fn keyboard(&mut self, ui: &Ui, desk: &mut Desk) {
        let is_free =
            ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none());
        if !is_free || self.gesture.is_some() {
            return;
        }
        let pressed = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
        let happened = |is: fn(&Event) -> bool| ui.input(|input| input.events.iter().any(is));
        if pressed(Modifiers::COMMAND, Button::A) {
            let all =
                |(_, curve): (_, Arc<Curve>)| (curve.name.clone(), (0..curve.keys.len()).collect());
            self.chosen = shown(desk).into_iter().map(all).collect();
        } else if pressed(Modifiers::NONE, Button::K) {
            self.insert(
                desk,
                shown(desk).iter().map(|own| own.1.name.clone()).collect(),
                desk.time(),
            );
        } else if happened(|event| matches!(event, Event::Paste(_))) {
            self.paste(desk);
        } else if self.chosen.is_empty() {
        } else if pressed(Modifiers::NONE, Button::Delete)
            || pressed(Modifiers::NONE, Button::Backspace)
        {
            self.delete(desk);
        } else if happened(|event| matches!(event, Event::Copy | Event::Cut)) {
            self.copy(desk);
            // The desktop reports a paste only while its clipboard has some text.
            ui.ctx().copy_text(count(self.chosen_count(), "key"));
            if happened(|event| *event == Event::Cut) {
                self.delete(desk);
            }
        }
    }

    fn copy(&mut self, desk: &Desk) {
        let keys = |(name, chosen): (&String, &Vec<usize>)| {
            let curve = desk.work().clip.curve(name)?;
            Some((name.clone(), chosen.iter().map(|&index| curve.keys[index]).collect::<Vec<_>>()))
        };
        self.copied = self.chosen.iter().filter_map(keys).collect();
        let first = self.copied.iter().map(|own| own.1[0].time).fold(f64::INFINITY, f64::min);
        self.copied.iter_mut().flat_map(|own| &mut own.1).for_each(|key| key.time -= first);
    }

    /// Pastes at the playhead: into the curves of the same names, or from one curve into the one on show.
    fn paste(&mut self, desk: &mut Desk) {
        let (mut copied, time) = (self.copied.clone(), desk.time());
        if let ([(name, _)], [other]) = (&mut copied[..], &desk.shown_curves[..]) {
            name.clone_from(other);
        }
        copied.retain(|own| desk.work().clip.find(&own.0).is_some());
        self.chosen = copied.iter().map(|own| (own.0.clone(), Vec::new())).collect();
        self.edit(desk, "paste keys", |curve, chosen| {
            let own = copied.iter().filter(|own| own.0 == curve.name).flat_map(|own| &own.1);
            let later =
                |key: &Key| Key::new(key.time + time, key.value, key.slope_in, key.slope_out);
            let own: Vec<_> = own.map(later).collect();
            chosen.extend(keys::paste(curve, &own));
        });
    }
}
