//! The studio in a window of the desktop.

use mimique_core::{Error, Result};

use crate::{Options, Studio};

impl eframe::App for Studio {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }

    fn on_exit(&mut self) {
        self.end();
    }
}

/// Opens the studio's window, and returns when it is closed. It fails if there is no display.
pub fn run(options: Options) -> Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("mimique")
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size([960.0, 600.0])
        .with_drag_and_drop(true);
    let native = eframe::NativeOptions { viewport, ..Default::default() };
    let start = Box::new(|creation: &eframe::CreationContext| {
        if let Some(interrupt) = options.interrupt.clone() {
            let context = creation.egui_ctx.clone();
            std::thread::spawn(move || {
                while interrupt.check().is_ok() {
                    std::thread::sleep(std::time::Duration::from_millis(100));
                }
                context.send_viewport_cmd(egui::ViewportCommand::Close);
            });
        }
        Ok(Box::new(Studio::new(options)) as _)
    });
    eframe::run_native("Mimique", native, start).map_err(|cause| {
        let advice = "run it on a desktop with a graphics driver; on Debian, mesa-vulkan-drivers \
                      draws without a GPU";
        let cause = cause.to_string();
        // The window library starts its message with a place in its own source.
        let cause = cause.rsplit(": ").next().unwrap_or_default().trim_end_matches('.');
        Error::input(format!("the studio's window can't be opened: {cause}"), advice)
    })
}
