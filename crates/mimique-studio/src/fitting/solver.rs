//! A thread that keeps a rig and a take prepared, and answers for one frame at a time.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use mimique_core::{Error, Progress, Result, Warnings};
use mimique_jobs::Runner;
use mimique_jobs::session::fitting::{FrameFit, Preview, default_mask};
use mimique_mesh::Pose;
use mimique_rig::{Anatomy, Rig};

use super::derived::Same;
use super::part::{Setup, Source};

/// What is found once for each rig.
pub(super) struct Known {
    pub rig: Arc<Rig>,
    pub anatomy: Anatomy,
    pub default_mask: Vec<f32>,
}

impl Known {
    pub fn new(rig: Arc<Rig>) -> Self {
        let anatomy = rig.find_anatomy();
        Self { default_mask: default_mask(&rig, &anatomy), anatomy, rig }
    }
}

/// What the thread prepares. Each part is compared by address, and never changes while it is held.
#[derive(Clone, PartialEq)]
pub(super) struct Subject {
    pub known: Same<Known>,
    pub source: Same<Source>,
    pub setup: Same<Setup>,
}

/// One frame to look at.
#[derive(Clone, PartialEq)]
pub(super) struct Question {
    pub subject: Subject,
    pub frame: usize,
    /// The pose to measure, or `None` to solve for one.
    pub pose: Option<(Vec<f64>, Pose)>,
}

/// A frame, and why it shows the rig at rest if it couldn't be solved.
pub(super) struct Answer {
    pub fit: FrameFit,
    pub failure: Option<Error>,
}

type Request = (Question, Progress, Sender<(Result<Answer>, Warnings)>);

/// The way to the thread, which starts when it is first needed and ends when this is dropped.
#[derive(Default)]
pub(super) struct Solver(Option<(Sender<Request>, std::thread::JoinHandle<()>)>);

impl Solver {
    /// A job that waits for the answer to `question`.
    pub fn ask(
        &mut self,
        question: Question,
    ) -> impl FnOnce(&mut Runner) -> Result<Answer> + Send + use<> {
        self.0.take_if(|running| running.1.is_finished());
        let start = || {
            let (sender, requests) = channel();
            (sender, std::thread::spawn(move || serve(&requests)))
        };
        let sender = self.0.get_or_insert_with(start).0.clone();
        move |runner| {
            let (reply, answer) = channel();
            // A failure to send also closes `reply`.
            let _ = sender.send((question, runner.progress.clone(), reply));
            let result;
            (result, runner.warnings) = answer.recv().map_err(|_| {
                let advice = "save your work, and report what the terminal shows";
                Error::input("the solver stopped at a fault in Mimique", advice)
            })?;
            result
        }
    }
}

fn serve(requests: &Receiver<Request>) {
    let mut next = requests.recv().ok();
    while let Some(subject) = next.as_ref().map(|request| request.0.subject.clone()) {
        let (known, recipe) = (&subject.known.0, &subject.setup.0.recipe);
        let (rig, take, mut warnings) = (&*known.rig, &*subject.source.0.take, Warnings::new());
        let fitter = recipe.fitter(rig, Some(&known.anatomy), &mut warnings);
        let preview = match &fitter {
            Ok(fitter) => Preview::new((rig, fitter), take, &mut warnings),
            Err(error) => Err(error.clone()),
        };
        while let Some((question, progress, reply)) = next.take_if(|r| r.0.subject == subject) {
            let Question { frame, pose, .. } = question;
            let result = preview.as_ref().map_err(Error::clone).and_then(|preview| {
                let fit = match pose {
                    Some((controls, head)) => preview.measure(frame, controls, head),
                    None => preview.solve(frame, &recipe.tracking, &progress),
                };
                let failure = fit.as_ref().err().cloned();
                let at_rest = |_| preview.measure(frame, rig.graph.defaults(), Pose::IDENTITY);
                Ok(Answer { fit: fit.or_else(at_rest)?, failure })
            });
            // Nobody is listening if the window has closed.
            let _ = reply.send((result, warnings.clone()));
            next = requests.recv().ok();
        }
    }
}
