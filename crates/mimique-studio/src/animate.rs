//! The first tab: what is open, over the curve editor.

use egui::Ui;

use crate::desk::Desk;
use crate::timeline::clock;
use crate::widgets::{self, count, fact, section};
use crate::work::{name_of, stem_of};
use crate::workspace::{Drawer, Layout, Workspace};

pub(crate) struct Panels;

impl Workspace for Panels {
    fn layout(&self) -> Layout {
        Layout { sidebar: true, inspector: false, drawer: Drawer::Curves }
    }

    fn sidebar(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let (rig, work) = (desk.rig(), desk.work().clone());
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            section(ui, "Rig");
            fact(ui, "Name", work.rig_name());
            fact(ui, "Mesh", count(rig.mesh.points.len(), "point"));
            fact(ui, "Controls", rig.graph.controls().len().to_string());
            if let Some(muscles) = &rig.muscles {
                fact(ui, "Muscles", count(muscles.curves.len(), "curve"));
            }

            section(ui, "Clip");
            let clip = &work.clip;
            let source = clip.path().or(clip.source.clone());
            fact(ui, "Name", source.as_deref().map_or("untitled".into(), name_of));
            fact(ui, "Length", format!("{} at {} fps", clock(clip.duration(), 2), clip.rate()));
            if let Some(sound) = &work.sound {
                fact(ui, "Sound", sound.path.as_deref().map_or("a placeholder".into(), name_of));
            }
            ui.add_space(6.0);
            ui.spacing_mut().item_spacing.y = 5.0;
            if widgets::buttons(ui, &[("Open files…", true)]).is_some() {
                desk.ask_open_any();
            }
            widgets::hint(ui, "Or drop a rig, a clip, a take, a sound or a script on the window.");

            if work.head.source.as_deref() == Some("builtin:macaque".as_ref()) {
                section(ui, "Displays");
                let shown = stem_of(source.as_deref());
                ui.horizontal_wrapped(|ui| {
                    for &name in mimique_jobs::session::files::displays() {
                        let button = egui::Button::new(widgets::sentence(&name.replace('-', " ")));
                        if ui.add(button.selected(shown == name)).clicked() {
                            desk.open([format!("builtin:{name}").into()]);
                        }
                    }
                });
            }
        });
    }
}
