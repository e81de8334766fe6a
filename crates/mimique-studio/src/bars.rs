//! The menus and tabs at the top, the status at the bottom, and the windows that they open.

use egui::{
    Align2, Button, Context, Grid, Label, MenuBar, Panel, ProgressBar, Rect, RichText, Role,
    ScrollArea, Sense, Ui, WidgetInfo, Window, pos2, vec2,
};

use crate::desk::{Desk, Level};
use crate::shortcuts::Action;
use crate::theme::{self, ACCENT, BAR, FAINT, RED, TEXT, YELLOW};
use crate::widgets::{self, sentence};
use crate::work::name_of;
use crate::workspace::Tab;

const TAB: f32 = 76.0;

#[derive(Default)]
pub(crate) struct Bars {
    pub shows_messages: bool,
    pub shows_help: bool,
}

fn item(ui: &mut Ui, (label, own): (&str, Action), is_enabled: bool, action: &mut Option<Action>) {
    let button = Button::new(label).shortcut_text(own.keys(ui.ctx()));
    if ui.add_enabled(is_enabled, button).accessible_name(label).clicked() {
        *action = Some(own);
    }
}

fn menus(ui: &mut Ui, desk: &mut Desk, action: &mut Option<Action>) {
    let has_rig = !desk.rig().mesh.points.is_empty();
    ui.menu_button("File", |ui| {
        item(ui, ("Open…", Action::Open), true, action);
        ui.menu_button("Open built-in", |ui| {
            let clips = mimique_jobs::session::files::displays().iter().copied();
            for (index, name) in ["macaque", "human"].into_iter().chain(clips).enumerate() {
                if index == 2 {
                    ui.separator();
                }
                if ui.button(sentence(name)).clicked() {
                    desk.open([format!("builtin:{name}").into()]);
                }
            }
        });
        item(ui, ("New clip", Action::NewClip), has_rig, action);
        ui.separator();
        item(ui, ("Save", Action::Save), !desk.work().unsaved().is_empty(), action);
        item(ui, ("Save clip as…", Action::SaveClipAs), has_rig, action);
        item(ui, ("Save rig as…", Action::SaveRigAs), has_rig, action);
        item(ui, ("Export…", Action::Export), has_rig, action);
        ui.separator();
        item(ui, ("Quit", Action::Quit), true, action);
    });
    ui.menu_button("Edit", |ui| {
        let history = desk.history();
        let steps = [
            ("Undo", Action::Undo, history.undo_label()),
            ("Redo", Action::Redo, history.redo_label()),
        ];
        for (verb, own, step) in steps {
            let label = step.map_or(verb.into(), |step| format!("{verb} {step}"));
            item(ui, (&label, own), step.is_some(), action);
        }
    });
    ui.menu_button("View", |ui| {
        item(ui, ("Frame the head", Action::Frame), true, action);
        item(ui, ("From the front", Action::Front), true, action);
        item(ui, ("From the side", Action::Side), true, action);
        ui.separator();
        item(ui, ("Messages", Action::Messages), true, action);
        item(ui, ("Mouse and keys", Action::Help), true, action);
    });
}

fn tabs(ui: &mut Ui, desk: &mut Desk, bar: Rect) -> f32 {
    let left = bar.center().x - TAB * Tab::ALL.len() as f32 / 2.0;
    for (index, tab) in Tab::ALL.into_iter().enumerate() {
        let corner = pos2(left + TAB * index as f32, bar.top());
        let rect = Rect::from_min_size(corner, vec2(TAB, bar.height()));
        let response = ui.interact(rect, ui.scope_id().with(tab.name()), Sense::click());
        if response.clicked() {
            desk.tab = tab;
            ui.ctx().request_repaint();
        }
        let is_shown = desk.tab == tab;
        let color = if is_shown || response.hovered() { TEXT } else { FAINT };
        ui.painter().text(rect.center(), Align2::CENTER_CENTER, tab.name(), theme::body(), color);
        if is_shown {
            ui.painter().hline(rect.x_range().shrink(8.0), rect.bottom() - 1.0, (2.0, ACCENT));
        }
        response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_shown, tab.name()));
    }
    left + TAB * Tab::ALL.len() as f32
}

impl Bars {
    pub fn top(&mut self, ui: &mut Ui, desk: &mut Desk, action: &mut Option<Action>) {
        let panel = Panel::top("menus").exact_size(36.0).frame(theme::panel(BAR, 12, 7));
        panel.show(ui, |ui| {
            let bar = ui.max_rect().expand2(vec2(0.0, 6.0));
            let tabs_end = tabs(ui, desk, bar);
            MenuBar::new().ui(ui, |ui| {
                ui.label(RichText::new("Mimique").size(16.0).color(ACCENT));
                ui.add_space(6.0);
                ui.spacing_mut().button_padding.x = 7.0;
                menus(ui, desk, action);
            });
            let work = desk.work();
            let clip = work.clip.path().or(work.clip.source.clone());
            let rig = work.head.path().or(work.head.source.clone());
            let names = rig.iter().chain(&clip).map(|path| name_of(path));
            let mut names = names.collect::<Vec<_>>().join("  ·  ");
            let unsaved = !work.unsaved().is_empty();
            names += if unsaved { "  ·  unsaved" } else { "" };
            let right = Rect::from_x_y_ranges(tabs_end + 12.0..=bar.right(), bar.y_range());
            ui.scope_builder(
                egui::UiBuilder::new().max_rect(right.shrink2(vec2(0.0, 6.0))),
                |ui| {
                    let text =
                        RichText::new(names).size(12.5).color(if unsaved { TEXT } else { FAINT });
                    widgets::at_right(ui, |ui| ui.add(Label::new(text).truncate()));
                },
            );
        });
    }

    pub fn bottom(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let panel = Panel::bottom("status").exact_size(26.0).frame(theme::panel(BAR, 12, 2));
        panel.show(ui, |ui| {
            ui.spacing_mut().interact_size.y = 18.0;
            ui.spacing_mut().button_padding.y = 1.0;
            ui.style_mut().override_font_id = Some(egui::FontId::proportional(12.5));
            widgets::at_right(ui, |ui| {
                let grave = desk.messages.iter().filter(|own| own.level != Level::Note).count();
                let label = RichText::new(widgets::count(grave, "warning")).color(YELLOW);
                if grave > 0 && ui.add(Button::new(label).frame(false)).clicked() {
                    self.shows_messages ^= true;
                }
                if let Some(job) = desk.jobs.last() {
                    if ui
                        .button("Cancel")
                        .accessible_name(format!("Cancel: {}", job.label))
                        .clicked()
                    {
                        job.task.cancel();
                    }
                    let (stage, share) = job.task.reached();
                    let bar = ProgressBar::new(share.unwrap_or(0.0)).fill(ACCENT).corner_radius(3);
                    ui.add(bar.desired_width(140.0).desired_height(6.0));
                    let is_new = !stage.is_empty() && !job.label.starts_with(&stage);
                    let stage = if is_new {
                        format!(": {}", stage.to_lowercase())
                    } else {
                        stage[..0].into()
                    };
                    ui.label(format!("{}{stage}…", job.label));
                }
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    if let Some(last) = desk.messages.last() {
                        let text = RichText::new(&last.text).color(color_of(last.level));
                        ui.add(Label::new(text).truncate());
                    }
                });
            });
        });
    }

    pub fn windows(&mut self, context: &Context, desk: &mut Desk) {
        let middle = context.content_rect().center();
        let window = |title| Window::new(title).collapsible(false).pivot(Align2::CENTER_CENTER);
        let messages = window("Messages").default_pos(middle).default_size([620.0, 280.0]);
        messages.open(&mut self.shows_messages).show(context, |ui| {
            ScrollArea::vertical().stick_to_bottom(true).auto_shrink(false).show(ui, |ui| {
                for message in desk.messages.iter().skip(desk.messages.len().saturating_sub(500)) {
                    let text = RichText::new(&message.text).color(color_of(message.level));
                    ui.add(Label::new(text).selectable(true));
                }
            });
        });
        let help = window("Mouse and keys").default_pos(middle).resizable(false);
        help.open(&mut self.shows_help).show(context, |ui| {
            Grid::new("help").spacing([24.0, 4.0]).show(ui, |ui| {
                for (what, how) in HELP {
                    ui.weak(what);
                    ui.label(how);
                    ui.end_row();
                }
            });
        });
    }
}

fn color_of(level: Level) -> egui::Color32 {
    match level {
        Level::Note => FAINT,
        Level::Warning => YELLOW,
        Level::Error => RED,
    }
}

const HELP: [(&str, &str); 15] = [
    ("Orbit", "Right drag, Alt and drag, or drag where no tool acts"),
    ("Pan", "Middle drag, or Shift and right drag"),
    ("Zoom", "The wheel, in the viewport or the timeline"),
    ("Frame the head", "F. From the front 1, from the side 3"),
    ("Play or pause", "Space"),
    ("Step", "Left and Right. Home rewinds"),
    ("Show more curves", "Ctrl or Shift, and click their names"),
    ("Select keys", "Click, or drag a box. Shift adds. Ctrl+A takes all"),
    ("Move keys", "Drag. Shift keeps to one direction"),
    ("Insert a key", "K at the playhead, or double-click the curve"),
    ("Delete, copy, paste keys", "Delete, Ctrl+C, Ctrl+V"),
    ("Adjust a slope", "Drag a handle. Alt moves one side alone"),
    ("Sliders", "Shift drags finely. Click the number to type"),
    ("Undo, redo", "Ctrl+Z, Ctrl+Shift+Z"),
    ("Workspaces", "Ctrl+1 to Ctrl+7"),
];
