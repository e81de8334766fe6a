//! Works the studio as a user does: by labels, the pointer and the keyboard.

use std::path::{Path, PathBuf};
use std::time::Duration;

use egui::{Event, Key, Modifiers, Pos2, Rect};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use glam::Vec3;
use mimique_studio::desk::Desk;
use mimique_studio::workspace::Tab;
use mimique_studio::{Options, Studio};

pub struct Driver {
    pub harness: Harness<'static, Studio>,
}

/// Options that open `files` with no picture, no sound and no autosave.
pub fn options(files: &[impl AsRef<Path>]) -> Options {
    let files: Vec<PathBuf> = files.iter().map(|file| file.as_ref().into()).collect();
    let mut options =
        Options { files, sound: false, pictures: false, recovery: None, ..Options::default() };
    options.settings.offline = true;
    options
}

impl Driver {
    pub fn open(files: &[impl AsRef<Path>]) -> Self {
        Self::start(options(files))
    }

    pub fn start(options: Options) -> Self {
        let builder = Harness::builder().with_size([1280.0, 800.0]).with_step_dt(1.0 / 60.0);
        let harness = builder
            .allow_missing_glyphs()
            .build_ui_state(|ui, studio: &mut Studio| studio.show(ui), Studio::new(options));
        let mut driver = Self { harness };
        driver.settle();
        driver
    }

    pub fn desk(&mut self) -> &mut Desk {
        &mut self.harness.state_mut().desk
    }

    /// Runs frames until nothing is running off the UI thread, and checks that all inputs have names.
    pub fn settle(&mut self) {
        let mut calm = 0;
        while calm < 3 {
            self.harness.step();
            calm = if self.desk().is_busy() { 0 } else { calm + 1 };
            if calm == 0 {
                std::thread::sleep(Duration::from_millis(15));
            }
        }
        self.harness.check_accessibility();
    }

    /// The widget with this name. Of several, it is the last that isn't plain text.
    #[track_caller]
    pub fn node<'a>(&'a self, label: &'a str) -> Node<'a> {
        let mut nodes: Vec<_> = self.harness.query_all_by_label(label).collect();
        nodes.sort_by_key(|node| node.accesskit_node().role() != egui::Role::Label);
        let error = &self.harness.state().desk.error;
        nodes.pop().unwrap_or_else(|| {
            panic!("nothing is labelled {label:?}; the error on show is {error:?}")
        })
    }

    /// Whether any label has this text in it.
    pub fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    #[track_caller]
    pub fn rect(&self, label: &str) -> Rect {
        self.node(label).rect()
    }

    /// Where a point of the viewport's world is.
    pub fn screen(&self, point: Vec3) -> Pos2 {
        self.harness.state().screen(point).expect("the viewport has been shown")
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) {
        self.node(label).click_accesskit();
        self.settle();
    }

    pub fn tab(&mut self, tab: Tab) {
        self.harness.get_by_role_and_label(egui::Role::Tab, tab.name()).click();
        self.settle();
    }

    /// Clicks `item` in `menu`.
    #[track_caller]
    pub fn menu(&mut self, menu: &str, item: &str) {
        for label in [menu, item] {
            self.click_at(self.rect(label).center());
        }
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Sets a slider or a number.
    #[track_caller]
    pub fn slide(&mut self, label: &str, value: f64) {
        self.node(label).set_value_accesskit(value);
        self.settle();
    }

    /// Replaces what a field holds. It keeps the focus.
    #[track_caller]
    pub fn type_in(&mut self, label: &str, text: &str) {
        self.node(label).focus();
        self.harness.run_steps(2);
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.harness.key_press(Key::Backspace);
        self.harness.event(Event::Text(text.into()));
        self.settle();
    }

    /// Takes the focus from any field.
    pub fn blur(&mut self) {
        self.harness.ctx.memory_mut(egui::Memory::stop_text_input);
        self.settle();
    }

    pub fn click_at(&mut self, at: Pos2) {
        self.drag_through(&[at]);
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        let path: Vec<_> = (0..=6).map(|step| from.lerp(to, step as f32 / 6.0)).collect();
        self.drag_through(&path);
    }

    pub fn drag_through(&mut self, path: &[Pos2]) {
        // Time passes first, so that two clicks never make a double one.
        let now = self.harness.ctx.time();
        self.harness.input_mut().time = Some(now + 1.0);
        self.harness.step();
        self.harness.input_mut().time = None;
        self.harness.hover_at(path[0]);
        self.harness.drag_at(path[0]);
        path[1..].iter().for_each(|&at| self.harness.hover_at(at));
        self.harness.drop_at(path[path.len() - 1]);
        self.settle();
    }

    /// Answers the file dialog.
    #[track_caller]
    pub fn choose(&mut self, path: impl AsRef<Path>) {
        self.type_in("File name", path.as_ref().to_str().expect("test paths are Unicode"));
        let verbs = ["Open", "Open this folder", "Save here"];
        self.click(
            verbs
                .into_iter()
                .rfind(|verb| self.harness.query_all_by_label(verb).next().is_some())
                .unwrap(),
        );
        if self.shows("is there already") {
            self.click("Replace");
        }
    }

    /// Presses Ctrl+Z until there is nothing to undo, and tells how often.
    pub fn undo_all(&mut self) -> usize {
        self.blur();
        let steps = self.desk().history().depth();
        (0..steps).for_each(|_| self.press(Modifiers::COMMAND, Key::Z));
        assert_eq!(self.desk().history().depth(), 0);
        steps
    }
}
