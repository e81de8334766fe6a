//! A value that has a file, and knows whether that file is up to date.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mimique_core::Result;
use mimique_jobs::Runner;

/// A number that has not been given before.
pub(crate) fn next_revision() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// Where a document lives, and which revision is there. Every undo step of a document shares it,
/// so undoing never unsaves a file, and undoing to what was saved leaves nothing to save.
#[derive(Clone, Debug)]
struct Filing(Arc<Mutex<(Option<PathBuf>, u64)>>);

impl Filing {
    fn get(&self) -> MutexGuard<'_, (Option<PathBuf>, u64)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One document. Clones share the value until one of them is edited.
#[derive(Debug)]
pub struct Doc<T> {
    value: Arc<T>,
    revision: u64,
    filing: Filing,
}

impl<T> Clone for Doc<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), revision: self.revision, filing: self.filing.clone() }
    }
}

impl<T: Default> Default for Doc<T> {
    fn default() -> Self {
        Self::saved(T::default(), None)
    }
}

impl<T> Deref for Doc<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Doc<T> {
    /// A document with nothing to save. Save writes later edits to `path`, or asks where.
    pub fn saved(value: T, path: Option<PathBuf>) -> Self {
        let revision = next_revision();
        let filing = Filing(Arc::new(Mutex::new((path, revision))));
        Self { value: Arc::new(value), revision, filing }
    }

    /// A document that isn't in its file yet.
    pub fn unsaved(value: T, path: Option<PathBuf>) -> Self {
        Self { revision: next_revision(), ..Self::saved(value, path) }
    }

    /// A number that no other state of any document has. Key caches on it.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The value, for another thread.
    pub fn shared(&self) -> Arc<T> {
        self.value.clone()
    }

    /// Its file, if it has one.
    pub fn path(&self) -> Option<PathBuf> {
        self.filing.get().0.clone()
    }

    /// Whether its file differs from it.
    pub fn is_unsaved(&self) -> bool {
        self.filing.get().1 != self.revision
    }

    /// Whether both are states of one document.
    pub fn is_same_document(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.filing.0, &other.filing.0)
    }

    /// Replaces the value, and keeps the file.
    pub fn set(&mut self, value: T) {
        (self.value, self.revision) = (Arc::new(value), next_revision());
    }

    /// The value, to be changed.
    pub fn edit(&mut self) -> &mut T
    where
        T: Clone,
    {
        self.revision = next_revision();
        Arc::make_mut(&mut self.value)
    }

    /// How to save it. `what` is as in "the clip", and `name` is the file name to suggest.
    pub fn saving(
        &self,
        what: impl Into<String>,
        name: impl Into<String>,
        write: impl Fn(&T, &Path, &mut Runner) -> Result<()> + Send + Sync + 'static,
    ) -> Saving
    where
        T: Send + Sync + 'static,
    {
        let value = self.value.clone();
        Saving {
            what: what.into(),
            name: name.into(),
            revision: self.revision,
            filing: self.filing.clone(),
            write: Arc::new(move |path, runner| write(&value, path, runner)),
        }
    }
}

type Write = dyn Fn(&Path, &mut Runner) -> Result<()> + Send + Sync;

/// A document of any type, as it would be saved now.
#[derive(Clone)]
pub struct Saving {
    /// What it is, as in "the clip".
    pub what: String,
    /// The file name to suggest.
    pub name: String,
    revision: u64,
    filing: Filing,
    write: Arc<Write>,
}

impl Saving {
    /// As [`Doc::path`].
    pub fn path(&self) -> Option<PathBuf> {
        self.filing.get().0.clone()
    }

    /// As [`Doc::is_unsaved`].
    pub fn is_unsaved(&self) -> bool {
        self.filing.get().1 != self.revision
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    pub(crate) fn is_same_document(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.filing.0, &other.filing.0)
    }

    /// Writes it to `path`, which becomes its file.
    pub fn write(&self, path: &Path, runner: &mut Runner) -> Result<()> {
        (self.write)(path, runner)?;
        *self.filing.get() = (Some(path.into()), self.revision);
        Ok(())
    }
}
