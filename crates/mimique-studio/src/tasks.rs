//! Work off the UI thread, with progress and cancellation.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, PoisonError};

use mimique_core::{Error, Progress, Result, Warnings};
use mimique_jobs::{Runner, Settings};

/// The stage that a task has reached, and its share of that stage if it is known.
type Reached = Arc<Mutex<(String, Option<f32>)>>;

/// A running job. Dropping it cancels it.
pub struct Task<T> {
    receiver: Receiver<(Result<T>, Warnings)>,
    progress: Progress,
    reached: Reached,
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

impl<T: Send + 'static> Task<T> {
    /// Starts `job` on a thread. `running` counts it until its result can be had.
    pub(crate) fn start(
        (context, running): (&egui::Context, &Arc<AtomicUsize>),
        settings: &Settings,
        job: impl FnOnce(&mut Runner) -> Result<T> + Send + 'static,
    ) -> Self {
        let (reached, (sender, receiver)) = (Reached::default(), channel());
        let shown = reached.clone();
        let progress = Progress::new(move |label, done, total| {
            let mut shown = shown.lock().unwrap_or_else(PoisonError::into_inner);
            label.clone_into(&mut shown.0);
            shown.1 = (total > 0).then(|| done as f32 / total as f32);
        });
        let mut runner = Runner::default();
        (runner.settings, runner.progress) = (settings.clone(), progress.clone());
        let (context, running) = (context.clone(), running.clone());
        running.fetch_add(1, Ordering::SeqCst);
        std::thread::spawn(move || {
            let run = || mimique_jobs::session::allowing(&mut runner, job);
            let result = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
                let advice = "save your work, and report what the terminal shows";
                Err(Error::input("the job stopped at a fault in Mimique", advice))
            });
            // Nobody is listening if the task was dropped.
            let _ = sender.send((result, runner.warnings));
            running.fetch_sub(1, Ordering::SeqCst);
            context.request_repaint();
        });
        Self { receiver, progress, reached }
    }
}

impl<T> Task<T> {
    /// Its result and its warnings, once, when it has ended.
    pub fn poll(&self) -> Option<(Result<T>, Warnings)> {
        self.receiver.try_recv().ok()
    }

    /// Asks it to stop.
    pub fn cancel(&self) {
        self.progress.cancel();
    }

    /// Fails if it was asked to stop.
    pub(crate) fn check(&self) -> Result<()> {
        self.progress.check()
    }

    pub(crate) fn reached(&self) -> (String, Option<f32>) {
        self.reached.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
