//! The weights and choices of a fit, and their file.

use egui::{ComboBox, DragValue, Ui};
use mimique_jobs::session::fitting::{FitOptions, GazeSource, HeadMotion, Initial, Recipe};
use mimique_rig::{Rate, TakeKind, Units};

use super::part::{Fitting, Source};
use super::take::{opening, worst_frames};
use super::{adjust, pointer};
use crate::commands;
use crate::desk::Desk;
use crate::widgets::{self, field};

/// What naming a neutral frame does to clouds, and to markers that have a map.
pub(super) const MOTION: &str = "Fit the motion from frame";

/// The page of weights, with the rarer choices folded away under it.
pub(super) fn weights(ui: &mut Ui, desk: &mut Desk) {
    let source = desk.work().fitting.source.clone();
    adjust(desk, "change the fit's settings", |recipe| {
        ui.add_enabled_ui(!recipe.options.exact, |ui| terms(ui, &mut recipe.options));
        ui.collapsing("More settings", |ui| {
            reading(ui, recipe, source.as_deref());
            choices(ui, &mut recipe.options);
        });
    });
    let solved = Fitting::current(desk.work()).cloned();
    if let Some(diagnosis) = solved.as_ref().and_then(|solved| solved.diagnosis.as_ref()) {
        widgets::section(ui, "Worst frames");
        worst_frames(ui, desk, diagnosis);
    }
}

fn terms(ui: &mut Ui, options: &mut FitOptions) {
    let mut slider = |label: &str, value: &mut f64, most: f64, unit: &str, help: &str| {
        widgets::slider(ui, label, value, 0.0..=most, unit).on_hover_text(help);
    };
    let help = "Too low, and the face drifts from the take; too high drowns the other terms";
    slider("Vertex weight", &mut options.vertex_weight, 10.0, "", help);
    let help = "Too low, and unrelated controls stand in for motion that the rig lacks";
    slider("Shape weight", &mut options.shape_weight, 10.0, "", help);
    let help = "Too low, and lips and lids stay ajar; too high, and the face distorts to shut them";
    slider("Closure weight", &mut options.closure_weight, 10.0, "", help);
    let help = "The gap at which closure has faded. Too small, and lips snap shut";
    slider("Closure distance", &mut options.closure_distance_mm, 20.0, " mm", help);
    let help = "Too low, and curves tremble; too high, and speech mumbles. It shows once the \
                whole take is solved";
    slider("Smoothing", &mut options.smoothing, 10.0, "", help);
    let help = "The pull towards the initial values. At 1, a typical control goes half way";
    slider("Initial weight", &mut options.initial_weight, 2.0, "", help);
}

/// A drop-down list of `choices`.
fn choose<T: PartialEq + Clone>(ui: &mut Ui, label: &str, value: &mut T, choices: &[(T, &str)]) {
    let shown = choices.iter().find(|choice| choice.0 == *value).map_or("", |choice| choice.1);
    field(ui, label, |ui| {
        ComboBox::from_id_salt(label).selected_text(shown).show_ui(ui, |ui| {
            for (choice, name) in choices {
                ui.selectable_value(value, choice.clone(), *name);
            }
        });
    });
}

/// A box that says whether there is a number, which starts as `first`, and then that number.
pub(super) fn optional<T: egui::emath::Numeric>(
    ui: &mut Ui,
    (switch, label): (&str, &str),
    value: &mut Option<T>,
    (first, range): (T, std::ops::RangeInclusive<T>),
) {
    ui.horizontal(|ui| {
        let mut is_on = value.is_some();
        ui.checkbox(&mut is_on, switch);
        *value = is_on.then(|| value.unwrap_or(first));
        if let Some(number) = value {
            let number = DragValue::new(number).range(range).clamp_existing_to_range(false);
            ui.add(number.update_while_editing(false)).accessible_name(label);
        }
    });
}

fn choices(ui: &mut Ui, options: &mut FitOptions) {
    ui.checkbox(&mut options.exact, "Exact")
        .on_hover_text("Plain least squares on the vertices, with no other term");
    let heads = [(HeadMotion::Solve, "Solve its motion"), (HeadMotion::Fixed, "Fixed")];
    choose(ui, "Head", &mut options.head, &heads);
    let starts = [(Initial::Zero, "Zero"), (Initial::Prefit, "A prefit")];
    choose(ui, "Initial values", &mut options.initial, &starts);
    widgets::slider(ui, "Shape angle", &mut options.shape_angle_degrees, 0.0..=30.0, "°")
        .on_hover_text("The shape term skips triangles with a sharper corner");
    pointer::counter(ui, "Iterations", &mut options.iterations, [1, 1000]);
    let sources = [
        (GazeSource::Auto, "Automatic"),
        (GazeSource::Measure, "From the eyeballs"),
        (GazeSource::Fit, "Fitted"),
    ];
    choose(ui, "Gaze", &mut options.gaze.source, &sources);
    let gaze = &mut options.gaze;
    if gaze.source == GazeSource::Fit {
        return;
    }
    for (side, eye) in [("Left", &mut gaze.left), ("Right", &mut gaze.right)] {
        ui.collapsing(format!("{side} eye's reach"), |ui| {
            widgets::hint(ui, "The degrees at which each control is 1, if not the rig's own.");
            for (way, angle) in ["Left", "Right", "Up", "Down"].iter().zip(&mut eye.max_degrees) {
                let label = format!("{side} eye: degrees {}", way.to_lowercase());
                optional(ui, (way, &label), angle, (30.0, 1.0..=90.0));
            }
        });
    }
}

/// How the take's file is read, and clouds tracked.
fn reading(ui: &mut Ui, recipe: &mut Recipe, source: Option<&Source>) {
    let info = source.map(|source| source.take.info());
    let own = info.and_then(|info| info.rate).unwrap_or(Rate::DEFAULT).fps();
    let mut fps = recipe.take_rate.map(Rate::fps);
    optional(ui, ("Set the take's rate", "Frames a second"), &mut fps, (own, 1.0..=1000.0));
    if fps != recipe.take_rate.map(Rate::fps) {
        recipe.take_rate = fps.and_then(Rate::from_fps);
    }
    let stated = Units::ALL.iter().map(|&units| (Some(units), units.symbol()));
    let units: Vec<_> = [(None, "Automatic")].into_iter().chain(stated).collect();
    choose(ui, "Take's units", &mut recipe.take_units, &units);
    if let Some(info) = info.filter(|info| info.kind == TakeKind::Cloud) {
        ui.checkbox(&mut recipe.tracking.brightness, "Track the brightness")
            .on_hover_text("Turn it off under a projected pattern or moving shadows");
        neutral_frame(ui, MOTION, &mut recipe.options, (0, info.frame_count));
    }
}

/// The frame at rest, which starts as `first` and is one of `count`.
pub(super) fn neutral_frame(
    ui: &mut Ui,
    switch: &str,
    options: &mut FitOptions,
    (first, count): (usize, usize),
) {
    let (labels, last) = ((switch, "Neutral frame"), count.saturating_sub(1));
    optional(ui, labels, &mut options.markers.neutral_frame, (first, 0..=last));
}

/// Loading and saving, and the command that runs what was saved.
pub(super) fn file(ui: &mut Ui, desk: &mut Desk) {
    widgets::section(ui, "Settings file");
    match widgets::buttons(ui, &[("Load settings…", true), ("Save settings…", true)]) {
        Some(0) => {
            let open = opening("load fit settings", Fitting::open_settings);
            desk.ask_open("Load fit settings", &["toml"], open);
        }
        Some(_) => desk.save_as(desk.work().fitting.document()),
        None => {}
    }
    let (head, fitting) = (&desk.work().head, &desk.work().fitting);
    let rig = head.path().or(head.source.clone()).filter(|_| !head.is_unsaved());
    let take = fitting.source.as_ref().map(|source| source.path.clone());
    let settings = fitting.setup.path().filter(|_| !fitting.setup.is_unsaved());
    if let (Some(rig), Some(take), Some(settings)) = (rig, take, settings) {
        let [rig, take, settings] = [&rig, &take, &settings].map(|path| path.to_string_lossy());
        let flags = commands::reading(&desk.settings);
        let mut words = vec!["mimique", "fit", &rig, &take, "--settings", &settings];
        words.extend(flags.iter().flat_map(|(flag, value)| [*flag, value]));
        words.extend(["-o", "clip.json"]);
        commands::button(ui, &words);
    }
}
