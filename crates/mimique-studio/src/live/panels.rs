//! The Live workspace's settings and meters.

use egui::{Align2, ProgressBar, Rect, Role, Sense, TextEdit, Ui, WidgetInfo, vec2};
use mimique_jobs::PacketCounts;
use mimique_jobs::session::live::PuppetOptions;

use super::{CALIBRATION_SECONDS, Panels, Running};
use crate::desk::Desk;
use crate::theme::{self, FAINT, GREEN, RED, ROW, SELECTED, TEXT, WELL, YELLOW};
use crate::timeline::clock;
use crate::widgets::{self, buttons, chip, count, fact, field, hint, primary, section};
use crate::work::Change;

fn address(ui: &mut Ui, label: &str, text: &mut String, unset: &str) {
    field(ui, label, |ui| {
        ui.add(TextEdit::singleline(text).hint_text(unset)).accessible_name(label)
    });
}

/// A control's name and value, over a bar that shows it.
fn meter(ui: &mut Ui, name: &str, value: f64) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::hover());
    let painter = ui.painter();
    painter.rect_filled(rect, 4, WELL);
    let width = rect.width() * value.abs().min(1.0) as f32;
    if width >= 1.0 {
        painter.rect_filled(Rect::from_min_size(rect.min, vec2(width, ROW)), 4, SELECTED);
    }
    let (margin, figures) = (vec2(8.0, 0.0), format!("{value:.2}"));
    let color = if value.abs() < 0.005 { FAINT } else { TEXT };
    let at = rect.right_center() - margin;
    let taken = painter.text(at, Align2::RIGHT_CENTER, figures, theme::body(), color);
    let place = (rect.left_center() + margin, taken.left() - rect.left() - 14.0);
    widgets::text(painter, place, name, theme::body(), TEXT);
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, name));
}

fn show_status(ui: &mut Ui, running: &Running) {
    let status = &running.status;
    for address in &status.listening {
        fact(ui, "Listening", address.to_string());
    }
    if let Some(performer) = &status.performer {
        fact(ui, "Following", widgets::sentence(performer));
        fact(ui, "Rate", format!("{} a second", count(status.frames_per_second, "frame")));
    }
    let PacketCounts { malformed, ignored, late, .. } = status.counts;
    let losses =
        [("Malformed", malformed), ("Ignored", ignored), ("Late", late), ("Unsent", status.unsent)];
    for (kind, number) in losses.into_iter().filter(|loss| loss.1 > 0) {
        fact(ui, kind, count(number as usize, "packet"));
    }
}

impl Panels {
    pub(super) fn show_source(&mut self, ui: &mut Ui, desk: &mut Desk) {
        section(ui, "Source");
        if let Some(running) = &self.running {
            show_status(ui, running);
            let is_local = |address: &std::net::SocketAddr| address.ip().is_loopback();
            if running.status.frames == 0 && running.status.listening.iter().any(is_local) {
                hint(ui, "Only this machine can reach it. For a phone, listen on 0.0.0.0.");
            }
            if buttons(ui, &[("Disconnect", true)]).is_some() {
                self.stop(desk);
            }
            return;
        }
        let sources = [(false, "Live Link or VMC"), (true, "Microphone")];
        widgets::segments(ui, &mut self.settings.microphone, &sources);
        if !self.settings.microphone {
            address(ui, "Listen on", &mut self.listen, "This machine only");
            address(ui, "Subject", &mut self.subject, "The first heard");
        }
        address(ui, "Send VMC to", &mut self.send, "Nowhere");
        if !self.settings.microphone {
            let text = "An address is a port, a host, or both. For a phone, listen on 0.0.0.0, \
                and aim it at this machine's port 11111.";
            hint(ui, text);
        }
        if primary(ui, "Connect", !desk.rig().mesh.points.is_empty()).clicked() {
            self.start(desk);
        }
    }

    pub(super) fn show_performer(&mut self, ui: &mut Ui, desk: &mut Desk) {
        if self.settings.microphone {
            return;
        }
        section(ui, "Performer");
        let (settings, strengths) = (&mut self.settings, 0.0..=PuppetOptions::MOST_SMOOTHING);
        let mut is_changed =
            widgets::slider(ui, "Smoothing", &mut settings.smoothing, strengths, "").changed();
        ui.horizontal(|ui| {
            is_changed |= ui.checkbox(&mut settings.head, "Turn the head").changed();
            is_changed |= ui.checkbox(&mut self.is_mirrored, "Mirror").changed();
        });
        let running = self.running.as_ref();
        if let Some(running) = running.filter(|_| is_changed) {
            let puppet = &mut running.session.stage().puppet;
            let mut options = puppet.options().clone();
            (options.smoothing, options.turns_head) = (settings.smoothing, settings.head);
            options.binding.mirror = self.is_mirrored;
            desk.or_fail(puppet.set_options(options));
        }

        let calibrating = running.and_then(|run| run.calibrating);
        let is_calibrated = running.is_some_and(|run| run.is_calibrated);
        let choices = [
            ("Calibrate", running.is_some_and(|run| run.recorded.is_none())),
            ("Forget neutral", is_calibrated || calibrating.is_some()),
        ];
        match buttons(ui, &choices).zip(running) {
            Some((0, running)) => running.session.stage().puppet.calibrate(CALIBRATION_SECONDS),
            Some((_, running)) => running.session.stage().puppet.set_neutral(None),
            None => {}
        }
        if let Some(share) = calibrating {
            let bar = ProgressBar::new(share as f32).desired_height(6.0);
            ui.add(bar).accessible_name("Calibration");
        } else if is_calibrated {
            hint(ui, "The resting face is taken off every frame.");
        } else {
            hint(ui, "Calibrate while the performer looks ahead with a relaxed face.");
        }
    }

    pub(super) fn show_recording(&mut self, ui: &mut Ui, desk: &mut Desk) {
        section(ui, "Recording");
        match &self.running {
            Some(Running { recorded: Some(seconds), .. }) => {
                fact(ui, "Recorded", clock(*seconds, 1));
                if primary(ui, "Stop recording", true).clicked() {
                    self.keep_recording(desk);
                }
            }
            Some(running) => {
                if primary(ui, "Record", true).clicked() {
                    running.session.stage().puppet.record();
                }
            }
            None => {
                buttons(ui, &[("Record", false)]);
            }
        }
        if self.takes.is_empty() {
            hint(ui, "A recording becomes the clip, ready to edit and save.");
        }
        for (index, take) in self.takes.iter().enumerate().rev() {
            let is_open = take.is_same_document(&desk.work().clip);
            let (name, length) = (format!("Take {}", index + 1), clock(take.duration(), 1));
            if widgets::row(ui, is_open, None, &name, &length).clicked() && !is_open {
                let take = take.clone();
                let open = Change::new(move |work| (work.clip, work.sound) = (take, None));
                desk.change("open a take", open);
            }
        }
    }

    pub(super) fn show_meters(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let (word, color) = match &self.running {
            None => ("Not connected", FAINT),
            Some(running) if !running.has_face() => ("Waiting", YELLOW),
            Some(running) if running.calibrating.is_some() => ("Calibrating", YELLOW),
            Some(running) if running.recorded.is_some() => ("Recording", RED),
            Some(_) => ("Receiving", GREEN),
        };
        chip(ui, word, color);
        section(ui, "Driven controls");
        let Some(running) = self.running.as_ref().filter(|run| !run.driven.is_empty()) else {
            hint(ui, "The controls that the performer moves will show here.");
            return;
        };
        let (values, names) = (desk.pose().0, running.rig.graph.controls().collect::<Vec<_>>());
        widgets::list(ui, "meters", running.driven.len(), |ui, index| {
            let control = running.driven[index];
            meter(ui, &names[control].name, values.get(control).copied().unwrap_or(0.0));
        });
    }
}
