//! The dialog that picks a file or a folder. It is our own, so it works on any desktop.

use std::path::{Path, PathBuf};

use egui::{Context, Key, RichText, TextEdit, Ui};

use super::{answers, dialog};
use crate::desk::{Desk, Then};
use crate::theme::{self, BLUE, WELL, YELLOW};
use crate::widgets;

struct Entry {
    name: std::ffi::OsString,
    /// Its bytes, or `None` for a folder.
    size: Option<u64>,
}

pub(crate) struct Browser {
    title: String,
    is_saving: bool,
    /// The files that are listed. With none, all are, and a folder may be opened too.
    extensions: Vec<String>,
    folder: PathBuf,
    /// What it holds, or why that is unknown.
    entries: Result<Vec<Entry>, String>,
    /// A name in the folder, or any path.
    typed: String,
    /// The file that the user has been told would be replaced.
    replacing: Option<PathBuf>,
    wants_focus: bool,
    then: Then<PathBuf>,
}

impl Desk {
    /// Asks for a file that has one of `extensions`, or with none for any file or folder.
    pub fn ask_open(
        &mut self,
        title: &str,
        extensions: &[&str],
        then: impl FnOnce(&mut Self, PathBuf) + 'static,
    ) {
        let extensions = extensions.iter().map(|own| own.to_lowercase()).collect();
        self.browse((title, None), extensions, Box::new(then));
    }

    /// Asks for a file of any kind, and opens it.
    pub fn ask_open_any(&mut self) {
        self.ask_open("Open a file or folder", &[], |desk, path| desk.open([path]));
    }

    /// Asks where to write a file, and suggests `name`. A name without an extension gets that one's.
    pub fn ask_save(
        &mut self,
        title: &str,
        name: &str,
        then: impl FnOnce(&mut Self, PathBuf) + 'static,
    ) {
        let extension = Path::new(name).extension().map(|own| own.to_string_lossy().into_owned());
        self.browse((title, Some(name)), extension.into_iter().collect(), Box::new(then));
    }

    fn browse(
        &mut self,
        (title, name): (&str, Option<&str>),
        extensions: Vec<String>,
        then: Then<PathBuf>,
    ) {
        let mut browser = Browser {
            title: title.into(),
            is_saving: name.is_some(),
            extensions,
            folder: PathBuf::new(),
            entries: Ok(Vec::new()),
            typed: name.unwrap_or_default().into(),
            replacing: None,
            wants_focus: true,
            then,
        };
        browser.enter(self.folder.clone().unwrap_or_else(|| ".".into()));
        self.browser = Some(browser);
        self.context.request_repaint();
    }
}

fn bytes(size: u64) -> String {
    match size {
        0..1_000_000 => format!("{} kB", size.div_ceil(1000)),
        _ => format!("{:.1} MB", size as f64 / 1e6),
    }
}

impl Browser {
    fn enter(&mut self, folder: PathBuf) {
        self.folder = std::path::absolute(&folder).unwrap_or(folder);
        let entry = |entry: std::fs::DirEntry| {
            let (path, name) = (entry.path(), entry.file_name());
            let metadata = path.metadata().ok()?;
            let is_wanted =
                |own: &String| path.extension().is_some_and(|e| e.eq_ignore_ascii_case(own));
            let is_listed = metadata.is_dir()
                || self.extensions.is_empty()
                || self.extensions.iter().any(is_wanted);
            let size = (!metadata.is_dir()).then_some(metadata.len());
            (is_listed && !name.as_encoded_bytes().starts_with(b"."))
                .then_some(Entry { name, size })
        };
        let listing = self.folder.read_dir().map_err(|cause| cause.to_string());
        self.entries = listing.map(|listing| {
            let mut entries: Vec<_> = listing.flatten().filter_map(entry).collect();
            entries.sort_by_cached_key(|own| (own.size.is_some(), own.name.to_ascii_lowercase()));
            entries
        });
    }

    /// The path that the typed name means.
    fn named(&self) -> PathBuf {
        let typed = self.typed.trim();
        // A name that isn't Unicode can be clicked, but not typed.
        let listed =
            self.entries.iter().flatten().find(|own| own.name.to_string_lossy() == self.typed);
        match (listed, typed.strip_prefix("~/").zip(std::env::home_dir())) {
            (Some(entry), _) => self.folder.join(&entry.name),
            (_, Some((rest, home))) => home.join(rest),
            _ if typed.starts_with("builtin:") && !self.is_saving => typed.into(),
            _ => self.folder.join(typed),
        }
    }

    /// The user's choice, unless it needs another step. Enter on a folder's name goes into it.
    fn choose(&mut self, is_enter: bool) -> Option<PathBuf> {
        let mut path = self.named();
        self.wants_focus = true;
        let takes_folder = self.extensions.is_empty() && (self.is_saving || !is_enter);
        if path.is_dir() && !takes_folder {
            self.typed.clear();
            self.enter(path);
            return None;
        }
        if self.is_saving {
            if let (None, [extension]) = (path.extension(), &self.extensions[..]) {
                path.set_extension(extension);
            }
            if path.exists() && self.replacing.replace(path.clone()).as_ref() != Some(&path) {
                return None;
            }
        }
        Some(path)
    }

    /// Lists the folder, and tells whether a file was double-clicked.
    fn listing(&mut self, ui: &mut Ui) -> bool {
        let (mut entered, mut is_chosen) = (None, false);
        ui.horizontal(|ui| {
            let parent = self.folder.parent().map(Path::to_owned);
            if ui.add_enabled(parent.is_some(), egui::Button::new("Up")).clicked() {
                entered = parent;
            }
            if ui.button("Home").clicked() {
                entered = std::env::home_dir();
            }
            ui.add(egui::Label::new(self.folder.display().to_string()).truncate());
        });
        theme::panel(WELL, 4, 4).corner_radius(4).show(ui, |ui| {
            ui.set_height(300.0);
            ui.take_available_width();
            let entries = match &self.entries {
                Ok(entries) => entries,
                Err(cause) => {
                    return drop(widgets::hint(ui, format!("It can't be listed: {cause}")));
                }
            };
            widgets::list(ui, "entries", entries.len(), |ui, index| {
                let (Entry { name, size }, typed) = (&entries[index], &mut self.typed);
                let (shown, detail) = (name.to_string_lossy(), size.map_or("folder".into(), bytes));
                let dot = if size.is_some() { theme::RAISED } else { BLUE };
                let row = widgets::row(ui, shown == *typed, Some(dot), &shown, &detail);
                if row.double_clicked() && size.is_none() {
                    entered = Some(self.folder.join(name));
                } else if row.clicked() && (size.is_some() || !self.is_saving) {
                    (*typed, is_chosen) = (shown.into(), row.double_clicked());
                }
            });
        });
        if let Some(folder) = entered {
            self.enter(folder);
            self.typed.truncate(if self.is_saving { self.typed.len() } else { 0 });
        }
        is_chosen
    }

    pub fn show(context: &Context, desk: &mut Desk) {
        let Some(mut own) = desk.browser.take() else { return };
        let title = own.title.clone();
        let ((answer, is_enter), is_escaped) = dialog(context, (&title, 560.0), |ui| {
            let is_chosen = own.listing(ui);
            let edit = TextEdit::singleline(&mut own.typed).hint_text("A name, or a whole path");
            let name = widgets::field(ui, "File name", |ui| {
                ui.add(edit.margin(egui::vec2(8.0, 3.0))).accessible_name("File name")
            });
            let is_enter = name.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if std::mem::take(&mut own.wants_focus) {
                name.request_focus();
            }
            own.replacing.take_if(|_| name.changed());
            let verb = match &own.replacing {
                Some(path) => {
                    let warning = format!("{} is there already.", crate::work::name_of(path));
                    ui.label(RichText::new(warning).color(YELLOW));
                    "Replace"
                }
                None if own.is_saving => "Save here",
                None if own.extensions.is_empty() && own.named().is_dir() => "Open this folder",
                None => "Open",
            };
            (answers(ui, &[verb, "Cancel"]).or((is_chosen || is_enter).then_some(0)), is_enter)
        });
        let chosen = if answer == Some(0) { own.choose(is_enter) } else { None };
        desk.folder = Some(own.folder.clone());
        match chosen {
            Some(path) => {
                context.input_mut(|input| input.consume_key(Default::default(), Key::Enter));
                desk.folder = path.parent().filter(|own| own.is_dir()).map(Path::to_owned);
                (own.then)(desk, path);
            }
            None if answer == Some(1) || is_escaped => {}
            None => desk.browser = Some(own),
        }
    }
}
