//! A shard of `speak`. It keeps a journal of its own, and the last one out folds all the journals
//! into the ledger and writes the animation set.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};

use super::cast::Cast;
use super::ledger::Ledger;
use super::lines::Line;
use super::{Plan, places};
use crate::Runner;
use crate::shard::Crew;

const JOURNAL: &str = "jsonl";

impl Plan {
    /// The ledger of its folder, if it has one. Only a process on its own can sweep up at once.
    pub(super) fn ledger(&self, crew: Option<&Crew>) -> Result<Option<Ledger>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        let ledger = Ledger::open(folder)?;
        if let Some(crew) = crew {
            let journals = crew.papers(JOURNAL);
            return Ok(Some(ledger.with_journals(&journals, Some(crew.new_paper(JOURNAL)))));
        }
        if ledger.was_killed() {
            places::sweep(Some(folder), &self.targets);
        }
        Ok(Some(ledger))
    }
}

impl Runner {
    /// Joins the shards that speak into the plan's folder, if there are any.
    pub(super) fn speak_crew(&self, plan: &Plan, is_batch: bool) -> Result<Option<Crew>> {
        if self.settings.shard.is_some() && !is_batch {
            let advice = "give a folder, a script or several recordings, or drop --shard";
            return Err(Error::usage("a single line can't be split into shards", advice));
        }
        plan.folder.as_deref().map_or(Ok(None), |folder| self.crew("speak", folder))
    }

    /// Leaves `crew`, and gives the animation set if it fell to this shard to write one.
    pub(super) fn end_speaking(
        &mut self,
        crew: Crew,
        (plan, lines): (&Plan, &[Line]),
        cast: Option<&Cast>,
    ) -> Result<Option<PathBuf>> {
        let placed = lines.iter().zip(&plan.targets).filter(|pair| pair.0.is_placed);
        let outputs = placed.map(|pair| &pair.1.path).chain(&plan.set).map(Path::new);
        let set = crew.leave(outputs, JOURNAL, |journals| {
            if let Some(ledger) = plan.ledger(None)? {
                ledger.with_journals(journals, None).close()?;
            }
            self.gather_set((plan, lines), cast)
        })?;
        Ok(set.flatten())
    }

    /// Writes the plan's animation set, if it has one, from the clips that are there.
    pub(super) fn gather_set(
        &mut self,
        (plan, lines): (&Plan, &[Line]),
        cast: Option<&Cast>,
    ) -> Result<Option<PathBuf>> {
        let sound = lines.iter().find(|line| line.flaw.is_none());
        let (Some(path), Some(cast), Some(first)) = (&plan.set, cast, sound) else {
            return Ok(None);
        };
        // A line that failed this time keeps its last good clip.
        let there =
            lines.iter().zip(&plan.targets).filter(|(l, to)| l.is_placed && to.path.is_file());
        let clips: Vec<_> = there.map(|(line, to)| (line.id.clone(), to.path.clone())).collect();
        if clips.is_empty() {
            return Ok(None);
        }
        self.write_set(path, cast.role(first)?.file.as_ref(), clips)?;
        Ok(Some(path.clone()))
    }
}
