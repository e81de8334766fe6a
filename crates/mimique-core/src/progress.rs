//! Progress and cancellation of long calls.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

type Listener = dyn Fn(&str, u64, u64) + Send + Sync;

/// A handle that a long call reports to, and that another thread can cancel.
///
/// Clones share their state. The default handle tells nobody.
#[derive(Clone, Default)]
pub struct Progress(Arc<State>);

#[derive(Default)]
struct State {
    listener: Option<Box<Listener>>,
    label: std::sync::Mutex<String>,
    done: AtomicU64,
    total: AtomicU64,
    cancelled: Arc<AtomicBool>,
}

impl Progress {
    /// A handle that calls `listener(label, done, total)`, from any thread.
    pub fn new(listener: impl Fn(&str, u64, u64) + Send + Sync + 'static) -> Self {
        Self(Arc::new(State { listener: Some(Box::new(listener)), ..State::default() }))
    }

    /// Makes the running call return [`ErrorKind::Cancelled`](crate::ErrorKind) soon.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// A handle for one of many items in hand: it tells nobody, but is cancelled with this one.
    #[doc(hidden)]
    pub fn muted(&self) -> Self {
        Self(Arc::new(State { cancelled: self.0.cancelled.clone(), ..State::default() }))
    }

    /// Starts a stage of `total` steps.
    #[doc(hidden)]
    pub fn begin(&self, label: &str, total: u64) {
        label.clone_into(&mut self.label());
        self.0.total.store(total, Relaxed);
        self.0.done.store(0, Relaxed);
        self.notify(0);
    }

    /// Counts `steps` as done. Fails if the call was cancelled.
    #[doc(hidden)]
    pub fn advance(&self, steps: u64) -> Result<()> {
        self.notify(steps);
        self.check()
    }

    /// Fails if the call was cancelled.
    pub fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }

    fn notify(&self, steps: u64) {
        if let Some(listener) = &self.0.listener {
            // Counting under the lock keeps the reported numbers in order.
            let label = self.label();
            let done = self.0.done.fetch_add(steps, Relaxed) + steps;
            listener(&label, done, self.0.total.load(Relaxed));
        }
    }

    fn label(&self) -> std::sync::MutexGuard<'_, String> {
        self.0.label.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
