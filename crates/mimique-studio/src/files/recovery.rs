//! Autosave, and recovery after a crash.
//!
//! Each run has a folder, and holds a lock on a file in it. A folder whose lock is free was left by
//! a run that didn't end well. `work.json` is written last, and names the files that are whole.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use egui::Context;
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_jobs::session::files;
use mimique_jobs::{Runner, Settings};
use mimique_rig::Rig;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::opening::read_sound;
use super::{answers, dialog};
use crate::desk::Desk;
use crate::doc::{Doc, Saving};
use crate::performance::Performance;
use crate::tasks::Task;
use crate::widgets;
use crate::work::{Head, Work};
use crate::workspace::Part;

const VERSION: u64 = 1;
const INDEX: &str = "work.json";
const LOCK: &str = "lock";
/// The seconds from an edit to its autosave.
const DELAY: f64 = 10.0;

/// Where a document is.
#[derive(Serialize, Deserialize)]
struct Kept {
    /// Its copy in the folder, if its source isn't up to date.
    copy: Option<String>,
    source: Option<PathBuf>,
    /// Where Save writes it.
    path: Option<PathBuf>,
    unsaved: bool,
}

#[derive(Serialize, Deserialize)]
struct Index {
    version: u64,
    /// What was unsaved, for the user to read.
    unsaved: Vec<String>,
    rig: Kept,
    clip: Kept,
    sound: Option<PathBuf>,
    dialogue: Value,
    posing: Value,
    fitting: Value,
    rigging: Value,
}

/// A folder, and our lock on it.
struct Held {
    folder: PathBuf,
    _lock: File,
}

impl Held {
    fn take(folder: PathBuf) -> std::io::Result<Self> {
        let lock = File::create(folder.join(LOCK))?;
        lock.try_lock()?;
        Ok(Self { folder, _lock: lock })
    }

    fn discard(self) {
        let folder = self.folder.clone();
        drop(self);
        // What can't be deleted is offered again, which loses nothing.
        let _ = std::fs::remove_dir_all(folder);
    }
}

pub(crate) struct Recovery {
    root: Option<PathBuf>,
    own: Option<Held>,
    /// What a run that crashed left, and what was unsaved in it.
    left: Option<(Held, Vec<String>)>,
    /// A folder that was recovered from, which stays until our own autosave stands in for it.
    recovered: Option<Held>,
    /// Whether its work has become the open work, which the user may refuse.
    is_recovered: bool,
    /// The revisions that were unsaved at the last autosave.
    stashed: Vec<u64>,
    due: Option<f64>,
    task: Option<Task<()>>,
}

impl Recovery {
    pub fn new(root: Option<&Path>) -> Self {
        let listing = root.and_then(|root| root.read_dir().ok()).into_iter().flatten().flatten();
        let mut folders: Vec<_> = listing.map(|entry| entry.path()).collect();
        folders.sort();
        let abandoned = |folder: PathBuf| {
            let index: Value =
                serde_json::from_slice(&std::fs::read(folder.join(INDEX)).ok()?).ok()?;
            let unsaved = serde_json::from_value(index["unsaved"].clone()).unwrap_or_default();
            Some((Held::take(folder).ok()?, unsaved))
        };
        Self {
            root: root.map(Path::to_owned),
            own: None,
            left: folders.into_iter().rev().find_map(abandoned),
            recovered: None,
            is_recovered: false,
            stashed: Vec::new(),
            due: None,
            task: None,
        }
    }

    pub fn has_offer(&self) -> bool {
        self.left.is_some()
    }

    pub fn hurry(&mut self) {
        self.due = Some(0.0);
    }

    /// Deletes this run's autosave.
    pub fn discard(&mut self) {
        while self.task.as_ref().is_some_and(|task| task.poll().is_none()) {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        self.task = None;
        self.own.take().into_iter().for_each(Held::discard);
        self.stashed.clear();
        self.discard_recovered();
    }

    fn discard_recovered(&mut self) {
        self.recovered.take_if(|_| self.is_recovered).into_iter().for_each(Held::discard);
    }

    pub fn tick(&mut self, desk: &mut Desk, now: f64) {
        if let Some(task) = &self.task {
            let Some((result, _)) = task.poll() else { return };
            self.task = None;
            match result {
                Ok(()) => self.discard_recovered(),
                Err(error) => warn(desk, &error),
            }
        }
        if std::mem::take(&mut desk.has_recovered) {
            self.is_recovered = true;
            self.hurry();
        }
        let unsaved: Vec<_> = desk.work().unsaved().iter().map(Saving::revision).collect();
        if self.root.is_none() || unsaved == self.stashed {
            self.due = None;
        } else if unsaved.is_empty() {
            self.discard();
        } else if *self.due.get_or_insert(now + DELAY) > now {
            desk.context.request_repaint_after_secs(1.0);
        } else {
            (self.due, self.stashed) = (None, unsaved);
            let work = desk.work().clone();
            match self.folder() {
                Ok(folder) => self.task = Some(desk.quietly(move |r| stash(&work, &folder, r))),
                Err(error) => warn(desk, &error),
            }
        }
    }

    fn folder(&mut self) -> Result<PathBuf> {
        if let Some(own) = &self.own {
            return Ok(own.folder.clone());
        }
        let since = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let folder =
            self.root.clone().unwrap_or_default().join(format!("{since}-{}", std::process::id()));
        let held = std::fs::create_dir_all(&folder).and_then(|()| Held::take(folder.clone()));
        self.own = Some(held.map_err(|cause| Error::io(&folder, &cause))?);
        Ok(folder)
    }

    /// Asks what is to become of the work that a crash left.
    pub fn offer(&mut self, context: &Context, desk: &mut Desk) {
        let Some((held, unsaved)) = self.left.take() else { return };
        let (answer, is_escaped) = dialog(context, ("Recover your work?", 420.0), |ui| {
            widgets::hint(ui, "The studio last stopped before these were saved.");
            unsaved.iter().for_each(|name| drop(ui.label(name)));
            answers(ui, &["Recover", "Discard it", "Ask next time"])
        });
        match answer {
            Some(0) => {
                let folder = held.folder.clone();
                self.recovered = Some(held);
                desk.spawn(
                    "Recovering",
                    move |runner| recover(&folder, runner),
                    |desk, work| {
                        desk.confirm_loss(desk.work().unsaved(), |desk| {
                            desk.replace("recover", work);
                            desk.has_recovered = true;
                            desk.note("Recovered the unsaved work");
                        });
                    },
                );
            }
            Some(1) => held.discard(),
            None if !is_escaped => self.left = Some((held, unsaved)),
            _ => {}
        }
    }
}

fn warn(desk: &mut Desk, error: &Error) {
    let mut warnings = Warnings::new();
    warnings.push(WarningKind::Missing, format!("autosave failed: {error}"));
    desk.warn_once(&warnings);
}

/// A path that means the same from any working folder.
fn anchored(path: Option<PathBuf>) -> Option<PathBuf> {
    path.map(|path| if path.exists() { std::path::absolute(&path).unwrap_or(path) } else { path })
}

fn stash(work: &Work, folder: &Path, runner: &mut Runner) -> Result<()> {
    runner.settings = Settings::default();
    // The rig is copied even if it is saved, since the flags that it was read with aren't known later.
    let is_builtin = work.head.source.as_ref().is_some_and(|path| !path.exists());
    let has_copy = work.head.is_unsaved() || work.head.path().is_some() || !is_builtin;
    let rig = has_copy.then(|| format!("rig-{}.glb", work.head.revision()));
    if let Some(path) = rig.as_ref().map(|name| folder.join(name)).filter(|path| !path.exists()) {
        files::save_rig(runner, work.head.whole(), &path)?;
    }
    let clip = format!("clip-{}.json", work.clip.revision());
    if !folder.join(&clip).exists() {
        runner.save_clip(&work.clip.to_clip(), folder.join(&clip))?;
    }
    let kept = |copy, source: &Option<PathBuf>, document: Saving| Kept {
        copy,
        source: anchored(source.clone()),
        path: anchored(document.path()),
        unsaved: document.is_unsaved(),
    };
    let describe = |own: &Saving| format!("{} ({})", widgets::sentence(&own.what), own.name);
    let index = Index {
        version: VERSION,
        unsaved: work.unsaved().iter().map(describe).collect(),
        rig: kept(rig.clone(), &work.head.source, work.rig_document()),
        clip: kept(Some(clip.clone()), &work.clip.source, work.clip_document()),
        sound: anchored(work.sound.as_ref().and_then(|sound| sound.path.clone())),
        dialogue: work.dialogue.stash(work, folder, runner)?,
        posing: work.posing.stash(work, folder, runner)?,
        fitting: work.fitting.stash(work, folder, runner)?,
        rigging: work.rigging.stash(work, folder, runner)?,
    };
    let text = serde_json::to_string_pretty(&index).map_err(|cause| {
        Error::input(cause.to_string(), "save your work under names that are Unicode")
    })?;
    files::write_text(&folder.join(INDEX), &text)?;
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_copy = ["rig-", "clip-"].iter().any(|start| name.starts_with(start));
        if is_copy && !text.contains(&format!("\"{name}\"")) {
            // An older copy that stays does no harm.
            let _ = std::fs::remove_file(entry.path());
        }
    }
    Ok(())
}

fn recover(folder: &Path, runner: &mut Runner) -> Result<Work> {
    let file = folder.join(INDEX);
    let advice = "open the rig and the clip in this folder by hand";
    let damaged = |cause: serde_json::Error| Error::input(cause.to_string(), advice).in_file(&file);
    let bytes = std::fs::read(&file).map_err(|cause| Error::io(&file, &cause))?;
    let index: Value = serde_json::from_slice(&bytes).map_err(damaged)?;
    if index["version"].as_u64().is_some_and(|version| version > VERSION) {
        return Err(
            Error::input("a newer Mimique wrote it", "recover it with that one").in_file(&file)
        );
    }
    let index: Index = serde_json::from_value(index).map_err(damaged)?;
    let place = |kept: &Kept| {
        let copy =
            kept.copy.as_ref().and_then(|name| Some(folder.join(Path::new(name).file_name()?)));
        copy.or(kept.source.clone()).unwrap_or_default()
    };
    fn document<T>(value: T, kept: Kept) -> Doc<T> {
        if kept.unsaved { Doc::unsaved(value, kept.path) } else { Doc::saved(value, kept.path) }
    }
    fn part<P: Part>(stash: &Value, folder: &Path, rig: &Rig, runner: &mut Runner) -> Result<P> {
        if stash.is_null() { Ok(P::default()) } else { P::recover(stash, folder, rig, runner) }
    }
    let allowed = std::mem::take(&mut runner.settings).allowed_folders;
    runner.settings.allowed_folders = allowed;
    let (rig, mut remainder) = files::open_rig(runner, &place(&index.rig))?;
    // The copy is a GLB, which keeps less of an FBX than that file does.
    if let Some(source) = index.rig.source.as_ref().filter(|source| source.is_file())
        && let Ok((own, whole)) = files::open_rig(&mut runner.clone(), source)
        && own.mesh.polygons == rig.mesh.polygons
    {
        remainder = whole;
    }
    let (rig, source) = (Arc::new(rig), index.rig.source.clone());
    let sound = index.sound.map(read_sound).transpose().unwrap_or_else(|error| {
        runner.warnings.push(WarningKind::Missing, format!("the clip plays silently: {error}"));
        None
    });
    let clip = Performance::new(runner.open_clip(place(&index.clip))?, index.clip.source.clone());
    Ok(Work {
        dialogue: part(&index.dialogue, folder, &rig, runner)?,
        posing: part(&index.posing, folder, &rig, runner)?,
        fitting: part(&index.fitting, folder, &rig, runner)?,
        rigging: part(&index.rigging, folder, &rig, runner)?,
        head: document(Head { rig, source, remainder }, index.rig),
        clip: document(clip, index.clip),
        sound,
    })
}
