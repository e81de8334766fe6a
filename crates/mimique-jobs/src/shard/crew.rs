//! The shards that are at work in one folder.
//!
//! Each holds a shared lock on one file, the gate. When it is done it tries for that lock alone.
//! Whoever gets it is the last one out: nobody else is writing, so it can gather what the shards
//! have in common, sweep up after any that was killed, and remove every trace of the crew. A lock
//! dies with its process, so a killed shard holds nobody up.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mimique_core::{Error, Progress, Result};

use super::Shard;
use crate::Runner;
use crate::target::{parent, resolve};

const GATE: &str = "gate";
const BADGE: &str = "badge";
const PAUSE: Duration = Duration::from_millis(20);
/// How often the gate may vanish under a shard before that is taken for a fault of the disk.
const ATTEMPTS: usize = 100;

/// A file that a shard has left for the last one out.
pub(crate) struct Paper {
    pub path: PathBuf,
    #[cfg_attr(not(feature = "render"), expect(dead_code))]
    pub shard: Shard,
    /// It is greater for a later run of the same shard.
    order: u64,
}

/// A shard's place among those in its folder.
pub(crate) struct Crew {
    pub shard: Shard,
    folder: PathBuf,
    /// The hidden folder of the crew's own files.
    desk: PathBuf,
    gate: File,
    /// Its lock keeps out a second run of this shard, and its length counts runs that haven't ended.
    badge: File,
}

fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// Whether `file` is still the one at `path`, and not one that was removed after it was opened.
fn is_at(file: &File, path: &Path) -> bool {
    #[cfg(unix)]
    let identity = |own: std::fs::Metadata| std::os::unix::fs::MetadataExt::ino(&own);
    #[cfg(not(unix))]
    let identity = |own: std::fs::Metadata| own.created().ok();
    matches!([file.metadata(), path.metadata()].map(|own| own.map(identity)), [Ok(a), Ok(b)] if a == b)
}

/// Whether an attempt at a lock on `path` got it.
fn got(attempt: std::result::Result<(), TryLockError>, path: &Path) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => {
            let advice = "shards need a file system with locks, such as NFS 4 or Lustre with flock";
            Err(Error::input(format!("it can't be locked: {cause}"), advice).in_file(path))
        }
    }
}

/// Opens `path` and waits for a lock on it, in a way that can be cancelled.
fn hold(
    path: &Path,
    lock: fn(&File) -> std::result::Result<(), TryLockError>,
    progress: &Progress,
) -> Result<File> {
    let file = open(path).map_err(|cause| Error::io(path, &cause))?;
    while !got(lock(&file), path)? {
        progress.check()?;
        std::thread::sleep(PAUSE);
    }
    Ok(file)
}

/// Changes the count that the length of `badge` keeps.
fn count_runs(badge: &File, change: i64) -> io::Result<()> {
    badge.set_len(badge.metadata()?.len().saturating_add_signed(change))
}

impl Runner {
    /// Joins the shards of `job` in `folder`, if this is a shard or if some have left work undone.
    pub(crate) fn crew(&self, job: &str, folder: &Path) -> Result<Option<Crew>> {
        let desk = folder.join(format!(".mimique-{job}-shards"));
        let Some(shard) = self.settings.shard.or(desk.is_dir().then_some(Shard::WHOLE)) else {
            return Ok(None);
        };
        let (path, progress) = (desk.join(GATE), self.progress.clone());
        let enter = || {
            std::fs::create_dir_all(&desk).map_err(|cause| Error::io(&desk, &cause))?;
            let gate = hold(&path, File::try_lock_shared, &progress)?;
            let gone = || Error::io(&path, &io::ErrorKind::NotFound.into());
            is_at(&gate, &path).then_some(gate).ok_or_else(gone)
        };
        // The last of an earlier crew may be removing the desk just now.
        let gate = (1..ATTEMPTS).fold(enter(), |gate, _| gate.or_else(|_| enter()))?;
        let path = desk.join(format!("{}-of-{}.{BADGE}", shard.number, shard.count));
        let badge = hold(&path, File::try_lock, &progress)?;
        count_runs(&badge, 1).map_err(|cause| Error::io(&path, &cause))?;
        Ok(Some(Crew { shard, folder: folder.into(), desk, gate, badge }))
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Paper {
    /// Reads a name such as `3-2-8.html`: the order, then the shard.
    fn named(path: PathBuf, extension: &str) -> Option<Self> {
        let stem = path.file_name()?.to_str()?.strip_suffix(extension)?.strip_suffix('.')?;
        let (order, shard) = stem.split_once('-')?;
        let (order, shard) = (order.parse().ok()?, shard.replace('-', "/").parse().ok()?);
        Some(Self { path, shard, order })
    }
}

impl Crew {
    /// The papers so far whose names end in `extension`, the earliest first.
    pub fn papers(&self, extension: &str) -> Vec<Paper> {
        let mut papers: Vec<_> =
            files_in(&self.desk).filter_map(|path| Paper::named(path, extension)).collect();
        papers.sort_by(|a, b| (a.order, &a.path).cmp(&(b.order, &b.path)));
        papers
    }

    /// The name for a paper of this shard that comes after all those so far.
    pub fn new_paper(&self, extension: &str) -> PathBuf {
        let order = self.papers(extension).last().map_or(0, |last| last.order.saturating_add(1));
        let Shard { number, count } = self.shard;
        self.desk.join(format!("{order}-{number}-{count}.{extension}"))
    }

    /// Waits until no other shard has the turn, and has it until the result is dropped.
    #[cfg(feature = "render")]
    pub fn turn(&self, progress: &Progress) -> Result<File> {
        hold(&self.desk.join("turn"), File::try_lock, progress)
    }

    /// Ends this shard's work. The last one out runs `gather` on the papers that end in
    /// `extension`, and gives its result. `outputs` are the files of the whole batch.
    pub fn leave<'a, T>(
        self,
        outputs: impl IntoIterator<Item = &'a Path>,
        extension: &str,
        gather: impl FnOnce(&[Paper]) -> Result<T>,
    ) -> Result<Option<T>> {
        let path = self.desk.join(GATE);
        let failed = |cause| Error::io(&path, &cause);
        count_runs(&self.badge, -1).map_err(failed)?;
        self.gate.unlock().map_err(failed)?;
        if !got(self.gate.try_lock(), &path)? || !is_at(&self.gate, &path) {
            return Ok(None);
        }
        let is_open = |file: PathBuf| {
            file.extension().is_some_and(|own| own == BADGE)
                && file.metadata().is_ok_and(|own| own.len() > 0)
        };
        if files_in(&self.desk).any(is_open) {
            sweep(&self.folder, outputs);
        }
        count_runs(&self.badge, 1).map_err(failed)?;
        let papers = self.papers(extension);
        let gathered = gather(&papers)?;
        // The earliest go first, so that a kill never leaves one to outlive its successor.
        for Paper { path, .. } in &papers {
            std::fs::remove_file(path).map_err(|cause| Error::io(path, &cause))?;
        }
        drop(self.badge);
        // The gate goes last, since that lets newcomers in. Whatever stays does no harm.
        for file in files_in(&self.desk).filter(|file| *file != path).chain([path.clone()]) {
            let _ = std::fs::remove_file(file);
        }
        drop(self.gate);
        let _ = std::fs::remove_dir(&self.desk);
        Ok(Some(gathered))
    }
}

/// Removes the temporary files that killed shards left on their way to `outputs`.
///
/// Each was in the nearest folder that existed at the time, as `folder` did.
fn sweep<'a>(folder: &Path, outputs: impl IntoIterator<Item = &'a Path>) {
    let folder = resolve(folder);
    let homes: BTreeSet<_> = outputs.into_iter().map(parent).collect();
    let mut folders = BTreeSet::from([folder.clone()]);
    for home in homes.into_iter().map(resolve) {
        let below = home.ancestors().take_while(|above| !folder.starts_with(above)).count();
        folders.extend(home.ancestors().take(below + 1).map(Path::to_owned));
    }
    for file in folders.iter().flat_map(|folder| files_in(folder)) {
        let random = file.file_name().and_then(|name| name.to_str()?.strip_prefix(".mimique-"));
        if random.is_some_and(|own| own.len() == 6 && own.chars().all(char::is_alphanumeric)) {
            let _ = std::fs::remove_file(&file).or_else(|_| std::fs::remove_dir_all(&file));
        }
    }
}
