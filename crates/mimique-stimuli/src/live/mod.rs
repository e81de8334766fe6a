//! Shows a set on the whole screen, timed in refreshes and steered over UDP.
//!
//! It plays the set's own files, so the screen gets exactly the pixels that were measured, and a
//! refresh costs the same however many strands the face has.

mod clock;
mod link;
mod loader;
mod log;
mod painter;
mod schedule;
mod session;
mod window;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use mimique_core::{Progress, Result, WarningKind, Warnings};
use rand::SeedableRng;
use rand::seq::SliceRandom;

use crate::Set;
use schedule::{Length, Schedule};

/// How a set is shown. Start from `default()`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LiveSettings {
    /// Whether it plays only what it is told to, until it is told to quit.
    pub remote: bool,
    /// Otherwise, how many times it plays every condition.
    pub repeats: usize,
    /// A seed that shuffles each of those rounds. Without one they run in order.
    pub shuffle: Option<u64>,
    /// Where commands arrive. Whoever can reach it can steer the session.
    pub listen: SocketAddr,
    /// Where events go, besides the sender of the last command.
    pub send: Option<SocketAddr>,
    /// The log, which must not exist. By default it is numbered, in the set's folder.
    pub log: Option<PathBuf>,
    /// The monitor, from 1, in place of the main one.
    pub monitor: Option<usize>,
    /// Whether to preview in a window, on a monitor of any size and rate.
    pub windowed: bool,
}

impl Default for LiveSettings {
    fn default() -> Self {
        Self {
            remote: false,
            repeats: 1,
            shuffle: None,
            listen: (Ipv4Addr::LOCALHOST, 9870).into(),
            send: None,
            log: None,
            monitor: None,
            windowed: false,
        }
    }
}

/// How a session went.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Presented {
    /// Its log.
    pub log: PathBuf,
    /// How many trials began.
    pub trials: usize,
    /// How many refreshes it lasted.
    pub refreshes: u64,
    /// How many of them were missed during trials.
    pub dropped: u64,
    /// Whether the screen paced it. If not, a timer did.
    pub synchronized: bool,
}

/// Shows a complete `set`, whose conditions have these many `frames`.
///
/// `ready` gets the address that commands go to, just before the first trial can start.
///
/// # Panics
/// If this is not the main thread.
pub fn present(
    (set, frames): (Set, &[usize]),
    settings: &LiveSettings,
    progress: &Progress,
    warnings: &mut Warnings,
    ready: &mut dyn FnMut(SocketAddr, &Warnings),
) -> Result<Presented> {
    let design = set.design;
    let log = log::Log::place(set.folder, settings.log.as_deref())?;
    let link = link::Link::open(settings.listen, settings.send)?;
    let length = |&frames: &usize| Length { frames, refreshes: design.refreshes(frames) };
    let mut schedule = Schedule::new(frames.iter().map(length).collect(), design.timing.hold);
    let mut random = settings.shuffle.map(rand_pcg::Pcg64::seed_from_u64);
    for _ in 0..if settings.remote { 0 } else { settings.repeats } {
        let mut round: Vec<_> = (1..=frames.len()).collect();
        random.iter_mut().for_each(|random| round.shuffle(random));
        round.into_iter().for_each(|condition| schedule.push(condition, design.timing.gap));
    }
    std::thread::scope(|scope| {
        let mut session = session::Session {
            design,
            settings,
            schedule,
            loader: loader::Loader::new(scope, set, frames),
            link,
            progress,
            warnings,
            ready,
            summary: Presented { log, ..Presented::default() },
            warm_up: Vec::new(),
            running: None,
            uploaded: None,
            is_ending: !settings.remote,
        };
        let outcome = window::run(&mut session);
        let Presented { trials, dropped, ref log, .. } = session.summary;
        if dropped > 0 {
            let message =
                format!("{dropped} refreshes were dropped during trials; its rows say where");
            session.warnings.push_for(log, WarningKind::Dropped, message);
        }
        session.tell("end", None, serde_json::json!({ "trials": trials, "dropped": dropped }));
        if let Some(message) = session.link.failure.take() {
            session.warnings.push(WarningKind::Dropped, message);
        }
        outcome.map(|()| session.summary)
    })
}
