//! What every panel works through: the open work, its history, the playhead, tasks and messages.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use glam::Vec3;
use mimique_core::{Error, ErrorKind, Result, Warning};
use mimique_jobs::{Runner, Settings};
use mimique_mesh::{Bounds, Pose};
use mimique_rig::{Binding, Rig};

use crate::Options;
use crate::files::{Browser, Question, SAVING};
use crate::history::History;
use crate::tasks::Task;
use crate::transport::Transport;
use crate::work::{Change, Work, name_of};
use crate::workspace::Tab;

/// What happens on the UI thread once something has ended.
pub(crate) type Then<T> = Box<dyn FnOnce(&mut Desk, T)>;
type Anything = Box<dyn Any + Send>;

/// A task that the status bar shows.
pub(crate) struct Job {
    pub label: String,
    pub task: Task<Anything>,
    done: Then<Anything>,
}

/// How grave a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Something went as asked.
    Note,
    /// It went on, with a guess or a loss.
    Warning,
    /// It failed.
    Error,
}

/// A line of the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// How grave it is.
    pub level: Level,
    /// What it says.
    pub text: String,
}

/// A warning, with its file's folder left out for room.
fn wording(warning: &Warning) -> String {
    match &warning.file {
        Some(file) => format!("{}: {}", name_of(file), warning.message),
        None => crate::widgets::sentence(&warning.message),
    }
}

/// The clip's binding to the rig, and what it was made for.
struct Bound {
    rig: Weak<Rig>,
    /// Each curve's name, and whether it ever leaves zero.
    outline: Vec<(String, bool)>,
    revision: u64,
    binding: Option<Binding>,
}

/// The state that all panels share.
pub struct Desk {
    work: Work,
    history: History,
    /// The workspace that is shown.
    pub tab: Tab,
    /// The playhead.
    pub transport: Transport,
    /// Controls and a head pose that are shown in place of the clip's, as a live performer's are.
    pub driven: Option<(Vec<f64>, Pose)>,
    /// The names of the curves that the curve editor shows.
    pub shown_curves: Vec<String>,
    /// How files are read.
    pub settings: Settings,
    /// Everything said so far.
    pub messages: Vec<Message>,
    /// The failure that is on show.
    pub error: Option<Error>,
    pub(crate) context: egui::Context,
    pub(crate) jobs: Vec<Job>,
    pub(crate) to_open: VecDeque<PathBuf>,
    /// Whether the rigs among those come first.
    pub(crate) is_sorted: bool,
    pub(crate) is_leaving: bool,
    /// Whether recovered work has just become the open work.
    pub(crate) has_recovered: bool,
    /// A job holds it while it saves, so that an older state never lands on a newer one.
    pub(crate) pen: Arc<Mutex<()>>,
    pub(crate) browser: Option<Browser>,
    pub(crate) question: Option<Question>,
    /// The folder that the file browser last showed.
    pub(crate) folder: Option<PathBuf>,
    pub(crate) looking_at: Option<(Bounds, Option<Vec3>)>,
    running: Arc<AtomicUsize>,
    bound: RefCell<Option<Bound>>,
    focused: Option<egui::Id>,
}

impl Desk {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            work: Work::default(),
            history: History::default(),
            tab: Tab::default(),
            transport: Transport::new(options.sound),
            driven: None,
            shown_curves: Vec::new(),
            settings: options.settings.clone(),
            messages: Vec::new(),
            error: None,
            context: egui::Context::default(),
            jobs: Vec::new(),
            to_open: VecDeque::new(),
            is_sorted: false,
            is_leaving: false,
            has_recovered: false,
            pen: Arc::default(),
            browser: None,
            question: None,
            folder: None,
            looking_at: None,
            running: Arc::default(),
            bound: RefCell::default(),
            focused: None,
        }
    }

    /// All that is open.
    pub fn work(&self) -> &Work {
        &self.work
    }

    /// The rig, which has no vertices until the first one has opened.
    pub fn rig(&self) -> Arc<Rig> {
        self.work.rig().clone()
    }

    /// The playhead's time in seconds.
    pub fn time(&self) -> f64 {
        self.transport.time()
    }

    /// The window's context, to ask for a repaint from another thread.
    pub fn context(&self) -> &egui::Context {
        &self.context
    }

    /// The work, for one undoable edit. `label` is what the Edit menu calls it, as in "move keys".
    ///
    /// Calls with one label during one drag, or while one text field has the focus, are one step.
    pub fn edit(&mut self, label: &str) -> &mut Work {
        self.history.record(label, &self.work);
        self.context.request_repaint();
        &mut self.work
    }

    /// The work, for a change that belongs to the last step, such as a result that follows from it.
    pub fn amend(&mut self) -> &mut Work {
        self.context.request_repaint();
        &mut self.work
    }

    /// Makes `change` as one step. If it would displace an unsaved document, the user is asked first.
    pub fn change(&mut self, label: &str, change: Change) {
        let mut next = self.work.clone();
        (change.apply)(&mut next);
        let (kept, mut lost) = (next.documents(), self.work.unsaved());
        lost.retain(|old| !kept.iter().any(|new| new.is_same_document(old)));
        let label = label.to_owned();
        self.confirm_loss(lost, move |desk| {
            desk.replace(&label, next);
            desk.tab = change.tab.unwrap_or(desk.tab);
        });
    }

    /// Makes `next` the work, as a step of its own.
    pub(crate) fn replace(&mut self, label: &str, next: Work) {
        if !next.clip.is_same_document(&self.work.clip) {
            self.transport.pause();
            self.transport.seek(0.0);
        }
        self.history.close();
        *self.edit(label) = next;
        self.history.close();
    }

    /// The steps that can be undone and redone.
    pub fn history(&self) -> &History {
        &self.history
    }

    pub(crate) fn forget_history(&mut self) {
        self.history = History::default();
    }

    /// Takes back the last edit.
    pub fn undo(&mut self) {
        if let Some(label) = self.history.undo(&mut self.work) {
            self.note(format!("Undid: {label}"));
        }
    }

    /// Makes the edit that was last undone.
    pub fn redo(&mut self) {
        if let Some(label) = self.history.redo(&mut self.work) {
            self.note(format!("Redid: {label}"));
        }
    }

    /// Calls `read` with how the clip drives the rig, unless the rig's own aliases are unusable.
    pub(crate) fn with_binding<T>(&self, read: impl FnOnce(&Binding) -> T) -> Option<T> {
        let (rig, clip, mut bound) = (self.work.rig(), &self.work.clip, self.bound.borrow_mut());
        bound.take_if(|bound| bound.rig.as_ptr() != Arc::as_ptr(rig));
        if bound.as_ref().is_none_or(|bound| bound.revision != clip.revision()) {
            let outline = clip.outline();
            let binding = match bound.take() {
                Some(old) if old.outline == outline => old.binding,
                _ => clip.bind(rig).ok(),
            };
            let (rig, revision) = (Arc::downgrade(rig), clip.revision());
            *bound = Some(Bound { rig, outline, revision, binding });
        }
        bound.as_ref()?.binding.as_ref().map(read)
    }

    /// The value that the clip gives each of the rig's controls at `time`.
    pub fn controls_at(&self, time: f64) -> Vec<f64> {
        let sample = |binding: &Binding| {
            let mut values = Vec::new();
            binding.sample(&self.work.clip.held(|curve| curve.value_at(time)), 0.0, &mut values);
            values
        };
        self.with_binding(sample).unwrap_or_else(|| self.work.rig().graph.defaults())
    }

    /// The controls and the head pose that are on show.
    pub fn pose(&self) -> (Vec<f64>, Pose) {
        let count = self.work.rig().graph.controls().len();
        let driven = self.driven.clone().filter(|driven| driven.0.len() == count);
        let time = self.time();
        driven.unwrap_or_else(|| (self.controls_at(time), self.work.clip.tracks.head_at(time)))
    }

    /// Has the camera frame `bounds`, from the side that `facing` points to if it is given.
    pub fn look_at(&mut self, bounds: Bounds, facing: Option<Vec3>) {
        self.looking_at = Some((bounds, facing));
    }

    /// Opens files of any kind, one after another, off the UI thread.
    pub fn open(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.to_open.extend(paths);
        self.is_sorted = false;
        self.context.request_repaint();
    }

    /// Runs `job` off the UI thread, with its progress and a Cancel button in the status bar.
    ///
    /// `label` is as in "Fitting the take". Its warnings are logged and its failure is shown. Only
    /// if it succeeds, and wasn't cancelled, does `done` get its result.
    pub fn spawn<T: Send + 'static>(
        &mut self,
        label: impl Into<String>,
        job: impl FnOnce(&mut Runner) -> Result<T> + Send + 'static,
        done: impl FnOnce(&mut Self, T) + 'static,
    ) {
        let task = self.quietly(|runner| job(runner).map(|result| Box::new(result) as Anything));
        let done: Then<Anything> = Box::new(|desk, result| {
            done(desk, *result.downcast().expect("the job above made it"));
        });
        self.jobs.push(Job { label: label.into(), task, done });
    }

    /// A runner for work that is done on the UI thread.
    pub(crate) fn runner(&self) -> Runner {
        let mut runner = Runner::default();
        runner.settings = self.settings.clone();
        runner
    }

    /// Runs `job` off the UI thread, and shows nothing. The window is repainted when it ends.
    pub fn quietly<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Runner) -> Result<T> + Send + 'static,
    ) -> Task<T> {
        Task::start((&self.context, &self.running), &self.settings, job)
    }

    /// Whether a job that [`Desk::spawn`] started, with a label that starts so, is still running.
    pub fn is_running(&self, label: &str) -> bool {
        self.jobs.iter().any(|job| job.label.starts_with(label))
    }

    /// Whether anything is running or waiting off the UI thread.
    pub fn is_busy(&self) -> bool {
        let is_opening = !self.to_open.is_empty() && self.question.is_none();
        is_opening || !self.jobs.is_empty() || self.running.load(Ordering::SeqCst) > 0
    }

    /// Says something in the status bar. It starts with a capital and has no full stop.
    pub fn note(&mut self, text: impl Into<String>) {
        self.say(Level::Note, text.into());
    }

    /// Logs `warnings`.
    pub fn warn(&mut self, warnings: &[Warning]) {
        warnings.iter().for_each(|warning| self.say(Level::Warning, wording(warning)));
    }

    /// Logs those of `warnings` that haven't been logged before.
    pub(crate) fn warn_once(&mut self, warnings: &[Warning]) {
        for text in warnings.iter().map(wording) {
            if self.messages.iter().all(|message| message.text != text) {
                self.say(Level::Warning, text);
            }
        }
    }

    /// Shows the cause of a failure until the user dismisses it.
    pub fn fail(&mut self, error: Error) {
        if error.kind() == ErrorKind::Cancelled {
            return self.note("Cancelled");
        }
        self.say(Level::Error, error.to_string().replace('\n', " "));
        self.error = Some(error);
    }

    /// The value of `result`, or else `None` with its failure shown.
    pub fn or_fail<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.fail(error)).ok()
    }

    fn say(&mut self, level: Level, text: String) {
        self.messages.push(Message { level, text });
        self.context.request_repaint();
    }

    /// Cancels the jobs, and gives them some seconds to remove their temporary files.
    pub(crate) fn stop_jobs(&mut self) {
        self.jobs.iter().for_each(|job| job.task.cancel());
        let started = Instant::now();
        while !self.jobs.is_empty() && started.elapsed() < Duration::from_secs(5) {
            self.jobs.retain(|job| job.task.poll().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Hands over the results of the jobs that have ended.
    pub(crate) fn collect(&mut self) {
        let mut index = 0;
        while let Some(job) = self.jobs.get(index) {
            // A result must not land in work that a question is about to replace.
            let may_land = self.question.is_none() || job.label.starts_with(SAVING);
            let Some((result, warnings)) = may_land.then(|| job.task.poll()).flatten() else {
                index += 1;
                continue;
            };
            let job = self.jobs.remove(index);
            if let Some(result) = self.or_fail(job.task.check().and(result)) {
                self.history.close();
                (job.done)(self, result);
            }
            self.warn(&warnings);
        }
    }

    /// Ends the present undo step, unless a drag or some typing goes on.
    pub(crate) fn end_frame(&mut self) {
        let context = &self.context;
        let typing =
            context.memory(|memory| memory.focused()).filter(|_| context.text_edit_focused());
        let has_moved = std::mem::replace(&mut self.focused, typing) != typing;
        let is_dragging = context.input(|input| input.pointer.any_down());
        if !is_dragging && (typing.is_none() || has_moved) {
            self.history.close();
        }
    }
}
