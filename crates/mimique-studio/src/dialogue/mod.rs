//! The Dialogue workspace, and the timeline's lanes of sound, words and phones.
//!
//! The line that is on show has its clip in [`Work::clip`], where every tool edits it as it would
//! any other. Those edits are folded back into the script whenever that is read.

mod flags;
mod flow;
mod inspector;
mod lanes;
mod lips;
mod list;
mod options;
mod text;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use egui::Ui;
use mimique_core::{Error, ErrorKind, Result, WarningKind};
use mimique_jobs::Runner;
use mimique_jobs::session::speech::{self, Script, ScriptLine};
use mimique_rig::Rig;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::flags::{Agency, Booking, Flags};
pub use self::lanes::Lanes;
pub use self::lips::given_back;
use crate::desk::Desk;
use crate::doc::{Doc, Saving};
use crate::performance::Performance;
use crate::work::{Change, Work, name_of};
use crate::workspace::{Part, Tab, Workspace};

/// What a script is called until it is saved.
const UNTITLED: &str = "script.csv";

/// The script that is open, and the flags that its lines are spoken with.
#[derive(Clone, Default)]
pub struct Dialogue {
    open: Option<Open>,
    flags: Flags,
    agency: Agency,
}

#[derive(Clone)]
struct Open {
    script: Script,
    /// It stands for the script among the documents, and is edited whenever saving would differ.
    stamp: Doc<()>,
    /// The script as it was last read or written. Every undo step shares it.
    saved: Arc<Mutex<Option<Script>>>,
    current: usize,
    /// After a crash there is none until the line is shown again.
    shown: Option<Shown>,
    /// Whether the recovered clip is only the current line's, and so may be replaced by it.
    must_show: bool,
}

/// The current line's clip, as a document.
#[derive(Clone)]
struct Shown {
    first: Doc<Performance>,
    latest: Doc<Performance>,
    /// The revision that the script has.
    folded: u64,
}

impl Open {
    fn new(script: Script, saved: Option<Script>) -> Self {
        let stamp = Doc::saved((), saved.as_ref().map(|saved| saved.path().into()));
        let saved = Arc::new(Mutex::new(saved));
        Self { script, stamp, saved, current: 0, shown: None, must_show: false }
    }

    fn line(&self) -> &ScriptLine {
        &self.script.lines()[self.current]
    }

    fn saved(&self) -> Option<Script> {
        self.saved.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Where a new script has been saved, until it has moved there.
    fn new_home(&self) -> Option<PathBuf> {
        self.saved().map(|saved| saved.path().to_owned()).filter(|path| path != self.script.path())
    }

    /// Whether `clip` was opened for the current line.
    fn shows(&self, clip: &Doc<Performance>) -> bool {
        self.shown.as_ref().is_some_and(|shown| shown.first.is_same_document(clip))
    }

    /// Whether `clip` is the current line's. The blank in place of one that can't be read isn't.
    fn owns(&self, clip: &Doc<Performance>) -> bool {
        self.shows(clip) && (self.line().performance().is_some() || !self.line().has_clip())
    }

    /// Whether `clip` has edits that it has yet to note.
    fn lags(&self, clip: &Doc<Performance>) -> bool {
        self.owns(clip)
            && self.shown.as_ref().is_some_and(|s| s.latest.revision() != clip.revision())
    }

    /// Notes any edit of `clip`. It costs nothing, however long that is.
    fn follow(&mut self, clip: &Doc<Performance>) {
        if self.lags(clip) {
            self.shown.iter_mut().for_each(|shown| shown.latest = clip.clone());
            self.stamp.edit();
        }
    }

    /// Brings the script up to date with `clip`, and with the place where it was first saved.
    fn fold(&mut self, clip: &Doc<Performance>) -> &mut Self {
        self.follow(clip);
        if let Some(shown) = self.shown.as_mut().filter(|s| s.folded != s.latest.revision()) {
            shown.folded = shown.latest.revision();
            let line = self.script.lines()[self.current].with_clip(shown.latest.to_clip().into());
            self.script.set(self.current, line);
        }
        if let Some(path) = self.new_home() {
            self.script = self.script.moved_to(&path);
        }
        self
    }

    fn save(mut self, clip: &Doc<Performance>, path: &Path, runner: &mut Runner) -> Result<()> {
        let (saved, script) = (self.saved(), self.fold(clip).script.clone());
        let moved = script.moved_to(path);
        if saved.is_some() && moved.path() != script.path() {
            let advice = "save it where it is, and copy its folder";
            return Err(Error::usage("a script stays with its clips and recordings", advice));
        }
        let script = if saved.is_some() { script } else { moved };
        script.save(saved.as_ref(), &mut runner.warnings)?;
        *self.saved.lock().unwrap_or_else(PoisonError::into_inner) = Some(script);
        Ok(())
    }
}

impl Dialogue {
    /// The script, without any edits of the open clip since its line was shown.
    pub fn script(&self) -> Option<&Script> {
        self.open.as_ref().map(|open| &open.script)
    }

    /// The line that the panels show.
    pub fn line(&self) -> Option<&ScriptLine> {
        self.open.as_ref().map(Open::line)
    }
}

/// The open script, up to date with the open clip.
fn folded(work: &mut Work) -> Option<&mut Open> {
    work.dialogue.open.as_mut().map(|open| open.fold(&work.clip))
}

/// The script's line whose clip is the open one.
pub(crate) fn line_on_show(work: &Work) -> Option<&ScriptLine> {
    work.dialogue.open.as_ref().filter(|open| open.owns(&work.clip)).map(Open::line)
}

fn booking(work: &Work) -> Booking {
    let Dialogue { flags, agency, .. } = &work.dialogue;
    Booking { agency: agency.clone(), rig: work.rig().clone(), flags: flags.clone() }
}

/// The change that opens the script at `path`, whose clips are in `clips` or else nearby.
fn opening(path: &Path, clips: Option<&Path>, runner: &mut Runner) -> Result<Change> {
    let mut script = Script::open(runner, path, clips)?;
    if let Err(error) = script.load(0, &mut runner.warnings) {
        script.set(0, script.lines()[0].failing(error));
    }
    let change = Change::new(move |work| {
        work.dialogue.open = Some(Open::new(script.clone(), Some(script)));
        flow::show(work, 0);
    });
    Ok(change.showing(Tab::Dialogue))
}

/// The change that adds a line to the open script, or to a new one, and shows it.
fn adding(audio: Option<&Path>, text: &str) -> Change {
    let (audio, text) = (audio.map(Path::to_owned), text.to_owned());
    let change = Change::new(move |work| {
        folded(work);
        let path = audio.as_ref().map_or(UNTITLED.into(), |audio| audio.with_file_name(UNTITLED));
        let open = work.dialogue.open.get_or_insert_with(|| Open::new(Script::new(&path), None));
        let index = open.script.add(audio.as_deref(), &text);
        open.stamp.edit();
        flow::show(work, index);
    });
    change.showing(Tab::Dialogue)
}

#[derive(Serialize, Deserialize)]
struct Stash {
    flags: Flags,
    script: Value,
    current: usize,
    is_shown: bool,
    is_unsaved: bool,
}

impl Part for Dialogue {
    fn documents(&self, work: &Work) -> Vec<Saving> {
        let Some(open) = &self.open else { return Vec::new() };
        let (copy, clip) = (open.clone(), work.clip.clone());
        let write =
            move |(): &(), path: &Path, runner: &mut Runner| copy.clone().save(&clip, path, runner);
        let script = open.stamp.saving("the script", name_of(open.script.path()), write);
        // The script saves the line's clip, which so never has anything of its own to save.
        let shown = open.shown.as_ref().filter(|_| open.owns(&work.clip));
        let clip = shown.map(|shown| shown.first.saving("the line", "", |_, _, _| Ok(())));
        [script].into_iter().chain(clip).collect()
    }

    fn open(path: &Path, _: &Work, runner: &mut Runner) -> Result<Option<Change>> {
        if speech::is_sound(path) {
            return speech::Sound::read(path).map(|_| Some(adding(Some(path), "")));
        }
        speech::is_script(path).then(|| opening(path, None, runner)).transpose()
    }

    fn stash(&self, work: &Work, _: &Path, _: &mut Runner) -> Result<Value> {
        let Some(mut open) = self.open.clone() else { return Ok(Value::Null) };
        open.fold(&work.clip);
        let stash = Stash {
            flags: self.flags.clone(),
            script: open.script.unsaved(open.saved().as_ref()),
            current: open.current,
            is_shown: open.owns(&work.clip),
            is_unsaved: open.stamp.is_unsaved(),
        };
        let advice = "save it now, or move it to a folder with a plainer name";
        serde_json::to_value(stash).map_err(|cause| {
            Error::input(format!("the script can't be autosaved: {cause}"), advice)
        })
    }

    fn recover(stash: &Value, _: &Path, _: &Rig, runner: &mut Runner) -> Result<Self> {
        let stash = Stash::deserialize(stash).map_err(|cause| {
            Error::input(
                format!("the script's autosave is damaged: {cause}"),
                "open it as it was saved",
            )
        })?;
        let (saved, script) = match Script::recover(runner, &stash.script) {
            // With no edits to lose, a script that has gone must not cost the user the rest.
            Err(error) if !stash.is_unsaved && error.kind() == ErrorKind::Io => {
                runner.warnings.push(WarningKind::Missing, error.to_string());
                return Ok(Self { flags: stash.flags, ..Self::default() });
            }
            recovered => recovered?,
        };
        let mut open = Open::new(script, saved);
        (open.current, open.must_show) =
            (stash.current.min(open.script.lines().len() - 1), stash.is_shown);
        open.script.load(open.current, &mut runner.warnings)?;
        if stash.is_unsaved {
            open.stamp.edit();
        }
        Ok(Self { open: Some(open), flags: stash.flags, agency: Agency::default() })
    }
}

/// The Dialogue tab.
#[derive(Default)]
pub struct Panels {
    flow: flow::Flow,
    list: list::List,
    text: text::Editor,
}

impl Workspace for Panels {
    fn tick(&mut self, desk: &mut Desk) {
        self.flow.tick(desk);
    }

    fn sidebar(&mut self, ui: &mut Ui, desk: &mut Desk) {
        self.list.show(ui, desk, &mut self.flow);
    }

    fn inspector(&mut self, ui: &mut Ui, desk: &mut Desk) {
        inspector::show(self, ui, desk);
    }
}
