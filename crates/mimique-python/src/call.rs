//! Runs a job without the GIL, and turns its progress, warnings and errors into Python's.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use mimique::jobs::Runner;
use mimique::{Error, ErrorKind, Progress, Result};
use pyo3::prelude::*;

use crate::options::Options;

const ERRORS: &str = "mimique._errors";
/// How often the calling thread looks for signals and reports progress.
const PULSE: Duration = Duration::from_millis(50);
/// The stack of a main thread, on which the command runs its jobs.
const STACK: usize = 8 << 20;

/// The Python exception for `error`.
pub fn raise(py: Python, error: &Error) -> PyErr {
    let kind = match error.kind() {
        ErrorKind::Usage => "usage",
        ErrorKind::Io => "io",
        _ => "input",
    };
    let parts = (kind, real(error.file()), error.place(), problem(error), error.advice());
    let made = py.import(ERRORS).and_then(|errors| errors.call_method1("exception", parts));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

/// Messages call data in memory by names such as `the rig`, which are no files.
pub fn is_in_memory(name: &Path) -> bool {
    ["the rig", "the head", "the clip", "the take", "--text"].map(Path::new).contains(&name)
}

fn real(file: Option<&Path>) -> Option<PathBuf> {
    file.filter(|file| !is_in_memory(file)).map(Path::to_owned)
}

fn problem(error: &Error) -> String {
    about(error.file(), error.problem())
}

fn about(file: Option<&Path>, message: &str) -> String {
    match file.filter(|file| is_in_memory(file)) {
        Some(name) => format!("{}: {message}", name.to_string_lossy().trim_start_matches('-')),
        None => message.into(),
    }
}

/// Turns Mimique's errors into Python's.
pub trait Raising<T> {
    /// The value, or the exception.
    fn raising(self, py: Python) -> PyResult<T>;
}

impl<T> Raising<T> for Result<T> {
    fn raising(self, py: Python) -> PyResult<T> {
        self.map_err(|error| raise(py, &error))
    }
}

/// The latest progress that the caller has not been told.
type News = Arc<Mutex<Option<(String, u64, u64)>>>;

/// Runs signal handlers, and tells `listener` the news.
fn attend(py: Python, listener: Option<&Py<PyAny>>, news: &News) -> PyResult<()> {
    py.check_signals()?;
    let latest = news.lock().unwrap_or_else(PoisonError::into_inner).take();
    listener.zip(latest).map_or(Ok(()), |(listener, latest)| listener.call1(py, latest).map(drop))
}

/// Runs `job` with the settings in `options`, while this thread waits with the GIL released.
///
/// An exception from a signal handler or from the progress callback cancels it, and is raised when
/// it has stopped. Each call has threads of its own, so a forked process inherits no dead ones.
pub fn run<T: Send>(
    options: &Options,
    job: impl FnOnce(&mut Runner) -> Result<T> + Send,
) -> PyResult<T> {
    let (py, mut runner, news) = (options.py(), Runner::default(), News::default());
    runner.settings = options.settings()?;
    let listener: Option<Py<PyAny>> = options.get("progress")?;
    if listener.is_some() {
        let news = news.clone();
        runner.progress = Progress::new(move |label, done, total| {
            *news.lock().unwrap_or_else(PoisonError::into_inner) =
                Some((label.into(), done, total));
        });
    }
    let threads = options.get("threads")?.unwrap_or(0);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK).build();
    let refusal = |cause| Error::usage(format!("can't start threads: {cause}"), "use fewer");
    let pool = pool.map_err(refusal).raising(py)?;

    let (progress, mut result, mut interruption) = (runner.progress.clone(), None, None);
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            scope.spawn(|_| {
                let _running = running;
                result = Some(mimique_jobs::session::allowing(&mut runner, job));
            });
            while interruption.is_none()
                && ended.recv_timeout(PULSE) == Err(RecvTimeoutError::Timeout)
            {
                let attended = Python::try_attach(|py| attend(py, listener.as_ref(), &news));
                interruption = attended.and_then(PyResult::err);
            }
            interruption.iter().for_each(|_| progress.cancel());
        });
    });
    interruption.map_or_else(|| attend(py, listener.as_ref(), &news), Err)?;
    for warning in runner.warnings.iter() {
        let (kind, file) = (format!("{:?}", warning.kind).to_lowercase(), warning.file.as_deref());
        py.import(ERRORS)?
            .call_method1("warn", (kind, real(file), about(file, &warning.message)))?;
    }
    result.expect("the scope waits for its job").raising(py)
}
