//! The lane of phones, whose boundaries are dragged and which are clicked to be changed.

use std::sync::{Arc, Weak};

use egui::{CursorIcon, PointerButton, Pos2, Rect, Response, Role, Sense, Ui, WidgetInfo};
use mimique_jobs::session::speech::phones;
use mimique_rig::{Clip, Interval, Owner, Rig};
use mimique_speech::Phone;

use super::{picker, spans};
use crate::desk::Desk;
use crate::dialogue::{booking, lips};
use crate::doc::Doc;
use crate::performance::Performance;
use crate::tasks::Task;
use crate::theme::{ACCENT, BLUE, FAINT, TEXT, WELL};
use crate::timeline::Axis;

/// The points on each side of a boundary in which the pointer takes hold of it.
const GRIP: f32 = 5.0;
/// A playhead that is more seconds than this from an edit is brought to it, to show the lips.
const NEAR: f64 = 0.15;

struct Drag {
    /// The phone whose start moves.
    index: usize,
    /// The seconds from the pointer to the boundary.
    offset: f64,
    /// The time that was last asked for.
    time: f64,
    /// The clip as it was, from which every step starts.
    base: Arc<Performance>,
}

#[derive(Default)]
pub(super) struct Lane {
    drag: Option<Drag>,
    /// The phone whose picker is open, and the time that was clicked.
    picked: Option<(usize, f64)>,
    /// The clip that those are of, as it was last seen.
    seen: Option<Doc<Performance>>,
    /// The rig whose speaker has been asked for, so that the first drag needn't wait for it.
    warmed: Option<(Weak<Rig>, Task<()>)>,
}

fn phone_at(phones: &[Interval], time: f64) -> Option<usize> {
    let index = phones.partition_point(|phone| phone.span.end <= time);
    phones.get(index).filter(|phone| phone.span.start <= time).map(|_| index)
}

/// The phone whose start is nearest to `at`, if that is near enough to take hold of.
fn boundary_at(phones: &[Interval], axis: &Axis, at: Pos2) -> Option<usize> {
    let after = phones.partition_point(|phone| phone.span.start <= axis.time(at.x));
    let distance = |index: usize| (axis.x(phones[index].span.start) - at.x).abs();
    let near = (after.saturating_sub(1).max(1)..=after).filter(|&index| index < phones.len());
    near.filter(|&index| distance(index) <= GRIP)
        .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
}

fn bring_playhead(desk: &mut Desk, time: f64, within: f64) {
    if !desk.transport.is_playing() && (desk.time() - time).abs() > within {
        desk.transport.seek(time);
    }
}

impl Lane {
    /// Handles the pointer in `lane` and draws it. A boundary's line goes on up through `above`.
    pub fn show(&mut self, ui: &Ui, desk: &mut Desk, axis: &Axis, lane: &Response, above: Rect) {
        // An undo or another clip leaves nothing that was held in its place.
        if self.seen.as_ref().is_none_or(|seen| seen.revision() != desk.work().clip.revision()) {
            let is_same = |seen: &Doc<Performance>| {
                let clip = &desk.work().clip;
                seen.is_same_document(clip) && seen.tracks.phones.len() == clip.tracks.phones.len()
            };
            self.drag = None;
            self.picked = self.picked.filter(|_| self.seen.as_ref().is_some_and(is_same));
        }
        self.warm(desk, lane);
        self.follow_drag(ui, desk, axis, lane);
        let was_picked = self.picked.map(|picked| picked.0);
        if let Some(at) =
            lane.interact_pointer_pos().filter(|_| lane.clicked() || lane.secondary_clicked())
        {
            let (all, time) = (&desk.work().clip.tracks.phones, axis.time(at.x));
            self.picked =
                phone_at(all, time).filter(|&at| Some(at) != was_picked).map(|at| (at, time));
            if let Some(span) = self.picked.map(|picked| all[picked.0].span) {
                bring_playhead(desk, span.start.midpoint(span.end), 0.0);
            }
        } else if let Some(picked) = self.picked
            && !picker::show(ui, desk, picked, axis, lane)
        {
            self.picked = None;
        }
        if self.picked.map(|picked| picked.0) != was_picked {
            ui.ctx().request_repaint();
        }
        self.seen = Some(desk.work().clip.clone());
        self.draw(ui, &desk.work().clip.tracks.phones, axis, lane, above);
    }

    fn warm(&mut self, desk: &Desk, lane: &Response) {
        let rig = Arc::downgrade(desk.work().rig());
        if lane.hovered() && self.warmed.as_ref().is_none_or(|warmed| !warmed.0.ptr_eq(&rig)) {
            let booking = booking(desk.work());
            self.warmed =
                Some((rig, desk.quietly(move |runner| booking.speaker(runner).map(drop))));
        }
    }

    fn follow_drag(&mut self, ui: &Ui, desk: &mut Desk, axis: &Axis, lane: &Response) {
        let origin = ui.input(|input| input.pointer.press_origin());
        if let Some(origin) = origin.filter(|_| lane.drag_started_by(PointerButton::Primary)) {
            let clip = &desk.work().clip;
            self.picked = None;
            self.drag = boundary_at(&clip.tracks.phones, axis, origin).map(|index| Drag {
                index,
                offset: clip.tracks.phones[index].span.start - axis.time(origin.x),
                time: f64::NAN,
                base: clip.shared(),
            });
            if let Some(drag) = &self.drag {
                bring_playhead(desk, drag.base.tracks.phones[drag.index].span.start, NEAR);
            }
        }
        let at = lane.interact_pointer_pos().filter(|_| lane.dragged_by(PointerButton::Primary));
        match (&mut self.drag, at.map(|at| axis.time(at.x))) {
            (Some(drag), Some(time)) if drag.time == time => {}
            (Some(Drag { index, offset, base, time: last }), Some(time)) => {
                *last = time;
                let edit = |clip: &mut Clip| phones::move_boundary(clip, *index, time + *offset);
                if !lips::edit(desk, "move a phone's boundary", base, edit) {
                    self.drag = None;
                }
            }
            (Some(_), None) => {
                self.drag = None;
                lips::settle(desk);
            }
            (None, Some(time)) => {
                let end = desk.work().duration();
                desk.transport.scrub(time.min(end));
            }
            (None, None) => {}
        }
    }

    fn draw(&self, ui: &Ui, all: &[Interval], axis: &Axis, lane: &Response, above: Rect) {
        let painter = ui.painter_at(lane.rect.with_max_y(lane.rect.bottom() - 1.0));
        let pointer = lane.hover_pos().filter(|_| !lane.dragged());
        let dragged = self.drag.as_ref().map(|drag| drag.index);
        let held = dragged.or(pointer.and_then(|at| boundary_at(all, axis, at)));
        let hovered =
            pointer.filter(|_| held.is_none()).and_then(|at| phone_at(all, axis.time(at.x)));
        for block in spans::blocks(all, axis, painter.clip_rect()) {
            let (phone, index) = (&all[block.index], Some(block.index).filter(|_| block.is_alone));
            let is_pause = block.is_alone && phone.label == Phone::SIL.name();
            let is_lit = index.is_some() && [hovered, self.picked.map(|it| it.0)].contains(&index);
            let tint = match phone.owner {
                Owner::Artist if block.is_alone => ACCENT,
                _ if is_pause => FAINT,
                _ => BLUE,
            };
            let share = if is_lit {
                0.5
            } else if is_pause {
                0.1
            } else {
                0.26
            };
            let colors =
                (WELL.lerp_to_gamma(tint, share), if is_pause && !is_lit { FAINT } else { TEXT });
            spans::draw(&painter, &block, &phone.label, colors);
            if block.is_alone && block.rect.width() > 2.0 * GRIP {
                let name = || format!("Phone {}: {}", block.index + 1, phone.label);
                let response = ui.interact(block.rect, lane.id.with(block.index), Sense::hover());
                response.widget_info(|| WidgetInfo::labeled(Role::Label, true, name()));
            }
        }
        if let Some(index) = held {
            ui.ctx().set_cursor_icon(CursorIcon::ResizeHorizontal);
            let whole = lane.rect.union(above);
            ui.painter_at(whole).vline(
                axis.x(all[index].span.start) - 0.5,
                whole.y_range(),
                (1.5, TEXT),
            );
        } else if let Some(Interval { span, label, .. }) = hovered.map(|index| &all[index])
            && self.picked.is_none()
        {
            let length = 1e3 * (span.end - span.start);
            let tip = format!("{label}, {length:.0} ms. Click to change it, or drag its edge.");
            lane.clone().on_hover_text_at_pointer(tip);
        }
    }
}
