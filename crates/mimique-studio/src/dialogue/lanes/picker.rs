//! The card that changes, splits or removes a phone.

use egui::{Button, Popup, PopupCloseBehavior, Rect, RectAlign, Response, RichText, Ui, vec2};
use mimique_jobs::session::speech::phones;
use mimique_speech::Phone;

use crate::desk::Desk;
use crate::dialogue::lips;
use crate::theme::{FAINT, ROW};
use crate::timeline::Axis;
use crate::widgets;

const COLUMNS: usize = 8;
const CELL: f32 = 38.0;
const GAP: f32 = 3.0;

/// Every phone with a word that has it: the vowels, then the consonants from the lips backwards.
#[rustfmt::skip]
const EXAMPLES: [(Phone, &str); Phone::ALL.len()] = {
    use Phone::*;
    [
        (AA, "father"), (AE, "cat"), (AH, "cup"), (AO, "law"), (AW, "loud"), (AY, "my"), (EH, "bed"), (ER, "bird"),
        (EY, "day"), (IH, "sit"), (IY, "see"), (OW, "go"), (OY, "boy"), (UH, "book"), (UW, "moon"), (SIL, "a pause"),
        (P, "pen"), (B, "bad"), (M, "man"), (F, "fun"), (V, "van"), (W, "wet"), (TH, "thin"), (DH, "this"),
        (T, "top"), (D, "dog"), (N, "no"), (L, "leg"), (S, "sun"), (Z, "zoo"), (R, "red"), (Y, "yes"),
        (SH, "shop"), (ZH, "vision"), (CH, "chin"), (JH, "jam"), (K, "kit"), (G, "get"), (NG, "sing"), (HH, "hat"),
    ]
};

enum Choice {
    Become(Phone),
    Split,
    Remove,
}

fn grid(ui: &mut Ui, now: &str) -> Option<Choice> {
    let mut chosen = None;
    ui.spacing_mut().button_padding.x = 2.0;
    for (number, row) in EXAMPLES.chunks(COLUMNS).enumerate() {
        if number == 2 {
            ui.add_space(GAP);
        }
        ui.horizontal(|ui| {
            for &(phone, word) in row {
                let button = Button::new(phone.name()).selected(phone.name() == now);
                if ui
                    .add_sized([CELL, ROW], button)
                    .on_hover_text(format!("as in {word}"))
                    .clicked()
                {
                    chosen = Some(Choice::Become(phone));
                }
            }
        });
    }
    chosen
}

/// Shows the card of the phone `index`, which was clicked at `time`. Tells whether it stays open.
pub(super) fn show(
    ui: &Ui,
    desk: &mut Desk,
    (index, time): (usize, f64),
    axis: &Axis,
    lane: &Response,
) -> bool {
    let all = &desk.work().clip.tracks.phones;
    let Some(phone) = all.get(index) else { return false };
    let length = phone.span.end - phone.span.start;
    let anchor = Rect::from_center_size(
        egui::pos2(axis.x(time), lane.rect.center().y),
        vec2(1.0, lane.rect.height()),
    );
    let mut is_open = true;
    let popup = Popup::new(lane.id.with("picker"), ui.ctx().clone(), anchor, lane.layer_id)
        .accessible_name("Change the phone")
        .align(RectAlign::TOP)
        .gap(2.0)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
        .open_bool(&mut is_open);
    let choice = popup.show(|ui| {
        ui.spacing_mut().item_spacing = vec2(GAP, GAP);
        ui.set_width(COLUMNS as f32 * (CELL + GAP) - GAP);
        let title =
            format!("{} at {:.3} s, for {:.0} ms", phone.label, phone.span.start, 1e3 * length);
        ui.label(RichText::new(title).small().color(FAINT));
        let changed = grid(ui, &phone.label);
        ui.add_space(GAP);
        let others = [("Split", length >= 2.0 * phones::SHORTEST), ("Remove", all.len() > 1)];
        let other = widgets::buttons(ui, &others);
        changed.or(other.map(|which| if which == 0 { Choice::Split } else { Choice::Remove }))
    });
    match choice.and_then(|choice| choice.inner) {
        Some(Choice::Become(phone)) => {
            lips::edit_once(desk, "change a phone", |clip| phones::change(clip, index, phone))
        }
        Some(Choice::Split) => {
            lips::edit_once(desk, "split a phone", |clip| phones::split(clip, index, time))
        }
        Some(Choice::Remove) => {
            lips::edit_once(desk, "remove a phone", |clip| phones::remove(clip, index))
        }
        None => return is_open,
    }
    false
}
