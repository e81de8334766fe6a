//! Mimique's desktop editor. It holds no algorithms, and is no promised interface.
//!
//! All that is open is one [`Work`](work::Work), which undo restores whole. Panels reach it through
//! the [`Desk`](desk::Desk), and each tab is a [`Workspace`](workspace::Workspace).

mod animate;
mod app;
mod bars;
mod commands;
pub mod desk;
pub mod dialogue;
pub mod doc;
mod files;
pub mod fitting;
mod graph;
pub mod history;
pub mod live;
mod measure;
pub mod performance;
pub mod posing;
pub mod rigging;
mod shortcuts;
pub mod tasks;
pub mod theme;
pub mod timeline;
pub mod transport;
pub mod viewport;
pub mod widgets;
mod window;
pub mod work;
pub mod workspace;

use std::path::PathBuf;

pub use app::Studio;
pub use measure::measure;
use mimique_jobs::Settings;
pub use window::run;

/// How the studio starts.
#[derive(Clone, Debug)]
pub struct Options {
    /// Files of any kind to open. Without a rig among them, it opens the macaque.
    pub files: Vec<PathBuf>,
    /// How files are read.
    pub settings: Settings,
    /// Live capture to start at once.
    pub live: Option<live::Start>,
    /// Whether it may open a sound device.
    pub sound: bool,
    /// Whether the viewport draws its picture. Tools work without it.
    pub pictures: bool,
    /// The folder for autosaves, or none to keep none.
    pub recovery: Option<PathBuf>,
    /// A handle whose cancellation, as by Ctrl-C in the terminal, asks the window to close.
    pub interrupt: Option<mimique_core::Progress>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            files: Vec::new(),
            settings: Settings::default(),
            live: None,
            interrupt: None,
            sound: true,
            pictures: true,
            recovery: mimique_jobs::session::files::cache().ok().map(|own| own.join("studio")),
        }
    }
}
