//! A script's unsaved edits, as an editor keeps them against a crash.

use std::path::PathBuf;

use mimique_core::{Error, Result, WarningKind};
use mimique_formats::clips;
use mimique_rig::Owner;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::line::Cells;
use super::{Performance, Script, ScriptLine, phones};
use crate::{Heard, Runner};

#[derive(Serialize, Deserialize)]
struct Unsaved {
    path: PathBuf,
    clips: PathBuf,
    has_file: bool,
    lines: Vec<UnsavedLine>,
}

#[derive(Serialize, Deserialize)]
struct UnsavedLine {
    id: String,
    cells: Cells,
    is_picked: bool,
    is_stale: bool,
    /// Only a clip that regenerating wouldn't bring back is kept.
    clip: Option<Value>,
    is_voiced: bool,
    inputs: String,
    heard: Option<Heard>,
}

impl UnsavedLine {
    fn of(line: &ScriptLine) -> Self {
        let is_artists = |made: &&Performance| {
            let has_curves = made.clip.curves.iter().any(|curve| curve.owner == Owner::Artist);
            made.is_edited || line.is_locked() || has_curves || phones::are_edited(&made.clip)
        };
        let made = line.performance().filter(is_artists);
        Self {
            id: line.id.clone(),
            cells: line.cells.clone(),
            is_picked: line.is_picked,
            is_stale: line.is_stale,
            clip: made.map(|made| clips::to_json_value(&made.clip)),
            is_voiced: made.is_some_and(|made| made.voice.is_some()),
            inputs: made.map(|made| made.inputs.clone()).unwrap_or_default(),
            heard: made.and_then(|made| made.heard.clone()),
        }
    }
}

impl Script {
    /// What [`Script::recover`] needs to bring back all that differs from `saved`.
    pub fn unsaved(&self, saved: Option<&Self>) -> Value {
        let nothing = Self::new(self.path());
        let changes = self.changes(saved.unwrap_or(&nothing));
        let lines = changes.map(|(line, _)| UnsavedLine::of(line)).collect();
        let (path, clips) = (self.path().into(), self.clips().into());
        let unsaved = Unsaved { path, clips, has_file: saved.is_some(), lines };
        serde_json::to_value(unsaved).unwrap_or_default()
    }

    /// The script as it is saved, if it ever was, and the script with the `unsaved` edits.
    ///
    /// Lines whose clips were not kept are [stale](ScriptLine::is_stale).
    pub fn recover(runner: &mut Runner, unsaved: &Value) -> Result<(Option<Self>, Self)> {
        let Unsaved { path, clips, has_file, lines } =
            Unsaved::deserialize(unsaved).map_err(|cause| {
                let problem = format!("the script's autosave is damaged ({cause})");
                Error::input(problem, "open the script as it was last saved")
            })?;
        let saved = has_file.then(|| Self::open(runner, &path, Some(&clips))).transpose();
        let saved = match saved {
            Err(error) if !lines.is_empty() => {
                let message = format!("only the script's unsaved lines are recovered: {error}");
                runner.warnings.push(WarningKind::Missing, message);
                None
            }
            saved => saved?,
        };
        let mut script = saved.clone().unwrap_or_else(|| Self::new(&path));
        for UnsavedLine { id, cells, is_picked, is_stale, clip, is_voiced, inputs, heard } in lines
        {
            let index = script.lines().iter().position(|line| line.id == id).unwrap_or_else(|| {
                script.push(ScriptLine { cells: cells.clone(), is_picked, ..ScriptLine::default() })
            });
            // The clip on disk is what an undo goes back to. One that can't be read is replaced.
            let _ = script.load(index, &mut runner.warnings);
            let mut line = ScriptLine { cells, ..ScriptLine::clone(&script.lines()[index]) };
            let held = |clip| Performance::holding(clips::from_json_value(&clip)?, is_voiced);
            let made = clip.map(held).transpose()?;
            line.is_stale =
                is_stale || made.as_ref().is_none_or(|made| is_voiced && made.voice.is_none());
            line.made = made.map(|made| Performance { inputs, heard, is_edited: true, ..made });
            script.set(index, line);
        }
        Ok((saved, script))
    }
}
