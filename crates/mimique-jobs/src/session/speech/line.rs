//! One row of a script while it is edited.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use csv::StringRecord;
use mimique_core::{Error, Warnings};
use mimique_formats::references;
use mimique_rig::Clip;

use super::{Performance, Script};
use crate::speak::lines::Line;
use crate::speak::script::{self, COLUMNS};
use crate::target::parent;
use crate::{Heard, SpeakSettings};

/// A column of a script that `speak` reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "docs/speak.md describes them")]
pub enum Column {
    Id,
    Audio,
    Text,
    Language,
    Rig,
    Emotion,
    Intensity,
    Seed,
    Locked,
    Phones,
}

pub(super) type Cells = [String; COLUMNS.len()];

/// A row of a script, and its performance.
#[derive(Clone, Default)]
pub struct ScriptLine {
    pub(super) id: String,
    pub(super) row: u64,
    pub(super) cells: Cells,
    /// The text beside its recording, which stands in for an empty cell.
    pub(super) transcript: String,
    /// Whether the user chose its recording here, which may then be in any folder.
    pub(super) is_picked: bool,
    /// Whether it has been edited in a way that its clip has yet to follow.
    pub(super) is_stale: bool,
    /// What is wrong with the row that no edit of its cells can mend.
    pub(super) flaw: Option<Error>,
    /// The ledger's record of its clip, when the script was opened.
    pub(super) entry: Option<(String, Heard)>,
    pub(super) had_clip: bool,
    /// The clip that it had then, once that has been read. All copies of the line share it.
    pub(super) stored: Arc<OnceLock<Performance>>,
    /// What has replaced that clip.
    pub(super) made: Option<Performance>,
    /// Why it was last not performed.
    pub(super) failure: Option<Error>,
    /// What its last performance warned of.
    pub(super) warnings: Warnings,
}

impl ScriptLine {
    /// The name of its clip.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What it has in `column`, which may be nothing.
    pub fn cell(&self, column: Column) -> &str {
        &self.cells[column as usize]
    }

    /// The same line with `value` in `column`. Its clip stays until it is regenerated.
    #[must_use]
    pub fn with_cell(&self, column: Column, value: &str) -> Self {
        let mut line = self.clone();
        line.cells[column as usize] = value.trim().replace("\r\n", "\n");
        line.is_stale |= column != Column::Locked && line.cells != self.cells;
        line
    }

    /// The same line, whose clip is to be regenerated.
    #[must_use]
    pub fn outdated(&self) -> Self {
        Self { is_stale: true, ..self.clone() }
    }

    /// The same line, which `error` keeps from being performed.
    #[must_use]
    pub fn failing(&self, error: Error) -> Self {
        Self { failure: Some(error), ..self.clone() }
    }

    /// Whether regeneration would make it anew: it has no clip, or isn't locked.
    pub fn can_regenerate(&self) -> bool {
        self.is_editable() && !(self.is_locked() && self.has_clip())
    }

    /// Whether it was edited since it was last regenerated, and can be regenerated.
    pub fn is_stale(&self) -> bool {
        self.is_stale && self.can_regenerate()
    }

    /// The folder of a recording that the user chose.
    pub(super) fn picked_folder(&self) -> Option<PathBuf> {
        self.is_picked.then(|| parent(Path::new(self.cell(Column::Audio))).into())
    }

    /// Its words and tags: its cell, or else the transcript beside its recording.
    pub fn text(&self) -> &str {
        let cell = self.cell(Column::Text);
        if cell.is_empty() { &self.transcript } else { cell }
    }

    /// Whether regeneration leaves its clip alone.
    pub fn is_locked(&self) -> bool {
        script::is_yes(self.cell(Column::Locked)) == Some(true)
    }

    /// Whether the row can be edited here. One with a bad id or stray cells can't.
    pub fn is_editable(&self) -> bool {
        self.flaw.is_none()
    }

    /// Why it can't be performed, if that is known.
    pub fn error(&self) -> Option<&Error> {
        self.flaw.as_ref().or(self.failure.as_ref())
    }

    /// What its last performance warned of.
    pub fn warnings(&self) -> &Warnings {
        &self.warnings
    }

    /// What the analysis made of it, with its confidence.
    pub fn heard(&self) -> Option<&Heard> {
        match &self.made {
            Some(made) => made.heard.as_ref(),
            None => self.entry.as_ref().map(|entry| &entry.1),
        }
    }

    /// Whether it has a clip, in memory or on disk.
    pub fn has_clip(&self) -> bool {
        self.had_clip || self.made.is_some()
    }

    /// Its performance, if that is in memory. [`Script::load`](super::Script::load) brings it there.
    pub fn performance(&self) -> Option<&Performance> {
        self.made.as_ref().or(self.stored.get())
    }

    /// The same line, with an artist's edit of its clip.
    #[must_use]
    pub fn with_clip(&self, clip: Arc<Clip>) -> Self {
        let earlier = self.performance().cloned().unwrap_or_default();
        Self { made: Some(Performance { clip, is_edited: true, ..earlier }), ..self.clone() }
    }

    /// Whether saving either would write the same.
    pub fn is_saved_as(&self, other: &Self) -> bool {
        self.cells == other.cells && self.has_clip_of(other)
    }

    pub(super) fn has_clip_of(&self, other: &Self) -> bool {
        match (self.performance(), other.performance()) {
            (Some(own), Some(other)) => own.is_saved_as(other),
            (own, other) => own.is_none() && other.is_none(),
        }
    }

    /// The line as `speak` would read it from `script`.
    pub(super) fn as_line(&self, script: &Script, settings: &SpeakSettings) -> Line {
        let mut line =
            Line { source: script.path().into(), row: Some(self.row), ..Line::default() };
        let cells = StringRecord::from(&self.cells[..]);
        let allowed: Vec<_> = script.allowed.iter().cloned().chain(self.picked_folder()).collect();
        let fill = || script::fill(&mut line, &COLUMNS.map(String::from), &cells);
        let flaw = references::allowing(&allowed, fill).err();
        line.flaw = self.flaw.clone().or(flaw);
        line.complete(settings);
        line
    }
}
