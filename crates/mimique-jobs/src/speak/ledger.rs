//! What a batch's results were made from, so that a rerun does only the lines that changed.
//!
//! It is a file of JSON lines in the output folder. An entry is appended as each result appears, so
//! a killed run loses nothing, and a finished run sorts them. Deleting it only costs time.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use mimique_core::{Error, Result};
use mimique_formats::output::write_file;
use serde::{Deserialize, Serialize};

use super::Heard;
use crate::shard::Paper;

const NAME: &str = ".mimique-ledger.jsonl";
const FORMAT: &str = "mimique-speak-ledger";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
    finished: bool,
}

/// One result.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// Its path in the folder.
    pub file: String,
    /// The digest of all that it was made from. It is empty while the result is being replaced.
    pub inputs: String,
    #[serde(flatten)]
    pub heard: Heard,
}

pub(crate) struct Ledger {
    path: PathBuf,
    earlier: BTreeMap<String, Entry>,
    /// The open file, once there is something to add, and what has been added.
    added: Mutex<(Option<File>, Vec<Entry>)>,
    was_finished: bool,
    /// Where a shard adds its entries, leaving the ledger itself to the last one out.
    journal: Option<PathBuf>,
}

fn json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("its keys are strings") + "\n"
}

impl Ledger {
    /// The ledger of `folder`. Entries that can't be read are left out, so their lines are redone.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(NAME);
        let bytes = std::fs::read(&path).unwrap_or_default();
        let mut rows = bytes.split(|&byte| byte == b'\n');
        let header = rows.next().and_then(|row| serde_json::from_slice::<Header>(row).ok());
        if let Some(Header { version, .. }) = header.as_ref().filter(|h| h.version > VERSION) {
            let problem = format!("it has version {version}, and this Mimique reads {VERSION}");
            return Err(Error::input(problem, "upgrade Mimique, or delete it").in_file(path));
        }
        let entries = rows.filter_map(|row| serde_json::from_slice::<Entry>(row).ok());
        let earlier = entries.map(|entry| (entry.file.clone(), entry)).collect();
        let was_finished = header.is_none_or(|header| header.finished);
        Ok(Self { path, earlier, added: Mutex::default(), was_finished, journal: None })
    }

    /// Takes in the `journals` of shards, in order. A shard names its `own` too.
    pub fn with_journals(mut self, journals: &[Paper], own: Option<PathBuf>) -> Self {
        for bytes in journals.iter().flat_map(|journal| std::fs::read(&journal.path)) {
            let rows = bytes.split(|&byte| byte == b'\n');
            for entry in rows.flat_map(serde_json::from_slice::<Entry>) {
                self.earlier.insert(entry.file.clone(), entry);
                self.was_finished = false;
            }
        }
        Self { journal: own, ..self }
    }

    /// Whether the last run was killed, and so may have left temporary files.
    pub fn was_killed(&self) -> bool {
        !self.was_finished
    }

    /// Whether it has no entries from earlier runs.
    pub fn is_empty(&self) -> bool {
        self.earlier.is_empty()
    }

    /// Voids the record of a result that is about to be replaced, so that a kill can't leave it wrong.
    pub fn forget(&self, file: &str) -> Result<()> {
        let void = |entry: &Entry| self.add(Entry { inputs: String::new(), ..entry.clone() });
        self.earlier(file).map_or(Ok(()), void)
    }

    /// What the last run knew of `file`.
    pub fn earlier(&self, file: &str) -> Option<&Entry> {
        self.earlier.get(file)
    }

    fn rewrite<'a>(&self, entries: impl Iterator<Item = &'a Entry>, finished: bool) -> Result<()> {
        let header = Header { format: FORMAT.into(), version: VERSION, finished };
        let mut rows = [json_line(&header)].into_iter().chain(entries.map(json_line));
        write_file(&self.path, |output| rows.try_for_each(|row| output.put(row)))
    }

    /// Records `entry` at once.
    pub fn add(&self, entry: Entry) -> Result<()> {
        let failed = |cause| Error::io(&self.path, &cause);
        let (file, entries) = &mut *self.added.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match (&mut *file, &self.journal) {
            (Some(file), _) => file,
            (file, Some(journal)) => file.insert(File::create_new(journal).map_err(failed)?),
            (file, None) => {
                self.rewrite(self.earlier.values(), false)?;
                file.insert(File::options().append(true).open(&self.path).map_err(failed)?)
            }
        };
        file.write_all(json_line(&entry).as_bytes()).map_err(failed)?;
        entries.push(entry);
        Ok(())
    }

    /// Leaves one entry for each result, in an order that doesn't depend on threads.
    pub fn close(mut self) -> Result<()> {
        let added = self.added.get_mut().unwrap_or_else(PoisonError::into_inner);
        let entries = std::mem::take(added).1;
        if self.journal.is_some() || entries.is_empty() && self.was_finished {
            return Ok(());
        }
        self.earlier.extend(entries.into_iter().map(|entry| (entry.file.clone(), entry)));
        self.rewrite(self.earlier.values(), true)
    }
}
