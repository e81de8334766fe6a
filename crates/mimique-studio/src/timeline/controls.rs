//! The transport's buttons and clock.

use egui::{Button, Color32, Rect, Response, RichText, Shape, Stroke, Ui, vec2};

use super::clock;
use crate::desk::Desk;
use crate::theme::{ACCENT, FAINT, TEXT, WELL, YELLOW};

#[derive(Clone, Copy)]
enum Icon {
    Rewind,
    Play,
    Pause,
}

fn button(ui: &mut Ui, name: &str, icon: Icon, is_enabled: bool) -> Response {
    let (button, color): (_, Color32) = match icon {
        Icon::Rewind => (Button::new("").min_size(vec2(30.0, 24.0)), TEXT),
        _ => (Button::new("").min_size(vec2(42.0, 24.0)).fill(ACCENT), WELL),
    };
    let response = ui.add_enabled(is_enabled, button).accessible_name(name);
    let (painter, middle) = (ui.painter(), response.rect.center());
    let bar = |x: f32, width: f32| {
        Shape::rect_filled(
            Rect::from_center_size(middle + vec2(x, 0.0), vec2(width, 11.0)),
            0,
            color,
        )
    };
    let arrow = |base: f32, tip: f32| {
        let turn = (tip - base).signum();
        let corners = [vec2(base, -6.0 * turn), vec2(tip, 0.0), vec2(base, 6.0 * turn)];
        Shape::convex_polygon(corners.map(|own| middle + own).into(), color, Stroke::NONE)
    };
    painter.extend(match icon {
        Icon::Rewind => vec![bar(-4.5, 2.0), arrow(5.0, -3.0)],
        Icon::Play => vec![arrow(-4.0, 6.0)],
        Icon::Pause => vec![bar(-3.0, 3.0), bar(3.0, 3.0)],
    });
    response
}

pub(super) fn transport(ui: &mut Ui, desk: &mut Desk) {
    let (duration, fps) = (desk.work().duration(), desk.work().clip.rate().fps());
    let transport = &mut desk.transport;
    if button(ui, "Rewind", Icon::Rewind, true).clicked() {
        transport.seek(0.0);
    }
    if transport.is_playing() {
        if button(ui, "Pause", Icon::Pause, true).clicked() {
            transport.pause();
        }
    } else if button(ui, "Play", Icon::Play, duration > 0.0).clicked() {
        transport.play(duration);
    }
    ui.toggle_value(&mut transport.is_looping, "Loop");
    ui.add_space(4.0);
    ui.label(RichText::new(clock(transport.time(), 2)).monospace().size(14.0));
    let rest = format!("/ {}   frame {:.0}", clock(duration, 2), transport.time() * fps);
    ui.label(RichText::new(rest).monospace().color(FAINT));
}

/// The mute button, or why there is no sound. It is added from the right.
pub(super) fn sound(ui: &mut Ui, desk: &mut Desk) {
    if desk.work().sound.is_none() {
        return;
    }
    match desk.transport.silence() {
        Some(why) => {
            let words =
                RichText::new("No sound device: playback is silent").size(12.5).color(YELLOW);
            ui.label(words).on_hover_text(crate::widgets::sentence(why));
        }
        None => drop(ui.toggle_value(&mut desk.transport.is_muted, "Mute")),
    }
}
