//! What the menus and the keyboard can ask for.

use egui::{Context, Key, KeyboardShortcut, Modifiers};

use crate::Studio;
use crate::doc::Doc;
use crate::work::Change;
use crate::workspace::Tab;

const SHIFTED: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Open,
    NewClip,
    Save,
    SaveClipAs,
    SaveRigAs,
    Export,
    Quit,
    Undo,
    Redo,
    Play,
    Rewind,
    End,
    Earlier,
    Later,
    Frame,
    Front,
    Side,
    Show(Tab),
    Messages,
    Help,
}

/// Those with more modifiers come first, since a shortcut also matches with Shift held.
const SHORTCUTS: [(Action, Modifiers, Key); 24] = [
    (Action::SaveClipAs, SHIFTED, Key::S),
    (Action::Redo, SHIFTED, Key::Z),
    (Action::Open, Modifiers::COMMAND, Key::O),
    (Action::NewClip, Modifiers::COMMAND, Key::N),
    (Action::Save, Modifiers::COMMAND, Key::S),
    (Action::Export, Modifiers::COMMAND, Key::E),
    (Action::Quit, Modifiers::COMMAND, Key::Q),
    (Action::Undo, Modifiers::COMMAND, Key::Z),
    (Action::Redo, Modifiers::COMMAND, Key::Y),
    (Action::Show(Tab::Animate), Modifiers::COMMAND, Key::Num1),
    (Action::Show(Tab::Dialogue), Modifiers::COMMAND, Key::Num2),
    (Action::Show(Tab::Pose), Modifiers::COMMAND, Key::Num3),
    (Action::Show(Tab::Graph), Modifiers::COMMAND, Key::Num4),
    (Action::Show(Tab::Fit), Modifiers::COMMAND, Key::Num5),
    (Action::Show(Tab::Rig), Modifiers::COMMAND, Key::Num6),
    (Action::Show(Tab::Live), Modifiers::COMMAND, Key::Num7),
    (Action::Play, Modifiers::NONE, Key::Space),
    (Action::Rewind, Modifiers::NONE, Key::Home),
    (Action::End, Modifiers::NONE, Key::End),
    (Action::Earlier, Modifiers::NONE, Key::ArrowLeft),
    (Action::Later, Modifiers::NONE, Key::ArrowRight),
    (Action::Frame, Modifiers::NONE, Key::F),
    (Action::Front, Modifiers::NONE, Key::Num1),
    (Action::Side, Modifiers::NONE, Key::Num3),
];

impl Action {
    /// The action whose keys were pressed. A widget with the focus keeps plain keys, and a text
    /// field its own undo.
    pub fn pressed(context: &Context) -> Option<Self> {
        let has_focus = context.memory(|memory| memory.focused().is_some());
        let is_typing = context.text_edit_focused();
        let is_free = |action: Self, modifiers: Modifiers| match action {
            Self::Undo | Self::Redo => !is_typing,
            _ => modifiers.command || !has_focus,
        };
        let found = context.input_mut(|input| {
            let mut free = SHORTCUTS.into_iter().filter(|own| is_free(own.0, own.1));
            free.find(|own| input.consume_key(own.1, own.2)).map(|own| own.0)
        });
        if matches!(found, Some(Self::Earlier | Self::Later)) {
            context.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
        }
        found
    }

    /// Its keys, as a menu shows them.
    pub fn keys(self, context: &Context) -> String {
        let own = SHORTCUTS.into_iter().find(|own| own.0 == self);
        own.map_or(String::new(), |own| {
            context.format_shortcut(&KeyboardShortcut::new(own.1, own.2))
        })
    }
}

impl Studio {
    pub(crate) fn perform(&mut self, action: Action) {
        let desk = &mut self.desk;
        let (duration, fps) = (desk.work().duration(), desk.work().clip.rate().fps());
        let frame = (desk.time() * fps).round();
        match action {
            Action::Open => desk.ask_open_any(),
            Action::NewClip => desk.change(
                "new clip",
                Change::new(|work| (work.clip, work.sound) = (Doc::default(), None)),
            ),
            Action::Save => desk.save(desk.work().unsaved()),
            Action::SaveClipAs => {
                let mut work = desk.work().clone();
                // A line's clip stays the script's to save, so this is a copy.
                if crate::dialogue::line_on_show(&work).is_some() {
                    work.clip = Doc::saved((*work.clip).clone(), None);
                }
                desk.save_as(work.clip_document());
            }
            Action::SaveRigAs => desk.save_as(desk.work().rig_document()),
            Action::Export => self.files.export.open(),
            Action::Quit => self.leave(),
            Action::Undo => desk.undo(),
            Action::Redo => desk.redo(),
            Action::Play if desk.transport.is_playing() => desk.transport.pause(),
            Action::Play => desk.transport.play(duration),
            Action::Rewind => desk.transport.seek(0.0),
            Action::End => desk.transport.seek(duration),
            Action::Earlier => desk.transport.scrub((frame - 1.0) / fps),
            Action::Later => desk.transport.scrub((frame + 1.0) / fps),
            Action::Frame => self.viewport.frame(None),
            Action::Front => self.viewport.frame(Some(0.0)),
            Action::Side => self.viewport.frame(Some(std::f32::consts::FRAC_PI_2)),
            Action::Show(tab) => desk.tab = tab,
            Action::Messages => self.bars.shows_messages ^= true,
            Action::Help => self.bars.shows_help ^= true,
        }
        self.desk.context.request_repaint();
    }
}
