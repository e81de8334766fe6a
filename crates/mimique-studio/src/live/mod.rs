//! The Live workspace: a performer drives the rig, and recordings become the clip.

mod panels;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use egui::Ui;
use mimique_core::Warnings;
use mimique_jobs::session::files;
use mimique_jobs::session::live::{self, Session};
use mimique_jobs::{CaptureSettings, CaptureStatus, Runner};
use mimique_rig::{Clip, Rig};

use crate::Options;
use crate::desk::Desk;
use crate::doc::{Doc, Saving};
use crate::performance::Performance;
use crate::viewport::View;
use crate::work::{Change, Work, name_of};
use crate::workspace::{Drawer, Layout, Tab, Workspace};

/// How long the performer holds still for a calibration.
const CALIBRATION_SECONDS: f64 = 1.5;
/// The seconds without a frame after which the face counts as lost.
const LOST: f64 = 0.5;

/// What `mimique live` asks for.
#[derive(Clone, Debug, Default)]
pub struct Start {
    /// The source, and what is done with it.
    pub settings: CaptureSettings,
    /// The file for a recording that begins at once.
    pub output: Option<PathBuf>,
}

/// A session, and what it last showed.
struct Running {
    session: Session,
    rig: Arc<Rig>,
    status: CaptureStatus,
    driven: Vec<usize>,
    calibrating: Option<f64>,
    is_calibrated: bool,
    recorded: Option<f64>,
    /// Whether the names that drive nothing have been logged.
    has_reported: bool,
}

impl Running {
    fn has_face(&self) -> bool {
        self.status.silence.is_some_and(|seconds| seconds < LOST)
    }
}

/// Where the recording that `mimique live` began is to go.
struct Order {
    rig: PathBuf,
    output: PathBuf,
    runner: Runner,
}

/// The workspace's panels, and its session.
pub struct Panels {
    settings: CaptureSettings,
    /// The addresses as they are typed, separated by commas.
    listen: String,
    send: String,
    subject: String,
    is_mirrored: bool,
    /// What to do once the rig has opened.
    pending: Option<Start>,
    order: Option<Order>,
    running: Option<Running>,
    /// Every recording, the latest last.
    takes: Vec<Doc<Performance>>,
}

fn words(text: &str) -> Vec<String> {
    text.split([',', ' ']).filter(|word| !word.is_empty()).map(Into::into).collect()
}

impl Panels {
    /// Panels that start at once if the options hold a [`Start`].
    pub fn new(options: &Options) -> Self {
        let settings = options.live.clone().unwrap_or_default().settings;
        Self {
            listen: settings.listen.join(", "),
            send: settings.send.join(", "),
            subject: settings.subject.clone().unwrap_or_default(),
            is_mirrored: options.settings.mirror,
            settings,
            pending: options.live.clone(),
            order: None,
            running: None,
            takes: Vec::new(),
        }
    }

    fn start(&mut self, desk: &mut Desk) {
        (self.settings.listen, self.settings.send) = (words(&self.listen), words(&self.send));
        self.settings.subject = Some(self.subject.trim().to_owned()).filter(|s| !s.is_empty());
        let (mut runner, rig) = (desk.runner(), desk.rig());
        runner.settings.mirror = self.is_mirrored;
        let session = live::start(&mut runner, rig.clone(), &self.settings, self.order.is_some());
        desk.warn(&runner.warnings);
        let Some(session) = desk.or_fail(session) else { return };
        self.settings.calibrate = None;
        desk.transport.pause();
        self.running = Some(Running {
            status: session.status(),
            session,
            rig,
            driven: Vec::new(),
            calibrating: None,
            is_calibrated: false,
            recorded: None,
            has_reported: false,
        });
    }

    fn stop(&mut self, desk: &mut Desk) {
        self.keep_recording(desk);
        (self.running, desk.driven) = (None, None);
    }

    fn take_recording(&mut self) -> Option<Clip> {
        let running = self.running.as_mut()?;
        running.recorded = None;
        running.session.stage().puppet.stop_recording()
    }

    /// Ends any recording, and makes it the clip.
    fn keep_recording(&mut self, desk: &mut Desk) {
        let was_recording = self.running.as_ref().is_some_and(|run| run.recorded.is_some());
        let Some(clip) = self.take_recording() else {
            if was_recording {
                desk.note("Nothing was recorded, as no frame came");
            }
            return;
        };
        let mut take = Doc::unsaved(Performance::new(clip.clone(), None), None);
        // This write isn't a task, since the window may be about to close.
        if let Some(Order { rig, output, mut runner }) = self.order.take() {
            let written = live::save(&mut runner, &rig, &clip, &output);
            desk.warn(&runner.warnings);
            if let Some(path) = desk.or_fail(written).and_then(|w| w.files.into_iter().next()) {
                desk.note(format!("Wrote {}", name_of(&path)));
                let own = files::is_clip_saved_in_place(&runner, &path).then(|| path.clone());
                take = Doc::saved(Performance::new(clip, Some(path)), own);
            }
        }
        self.takes.push(take.clone());
        desk.change("record", Change::new(move |work| (work.clip, work.sound) = (take, None)));
    }

    /// Ends any recording, and gives the takes that are neither in a file nor the open clip.
    pub(crate) fn wind_up(&mut self, desk: &mut Desk) -> Vec<Saving> {
        self.keep_recording(desk);
        let document = |(take, number): (&Doc<Performance>, usize)| {
            let mut own = Work { clip: take.clone(), ..Work::default() }.clip_document();
            (own.what, own.name) = (format!("take {number}"), format!("take-{number}.json"));
            let is_open = take.is_same_document(&desk.work().clip);
            (!is_open && take.is_unsaved() && take.path().is_none()).then_some(own)
        };
        self.takes.iter().zip(1..).filter_map(document).collect()
    }

    /// Starts what `mimique live` asked for, once there is a rig.
    fn start_pending(&mut self, desk: &mut Desk) {
        let Some(rig) = desk.work().head.source.clone() else { return };
        let Some(Start { output, .. }) = self.pending.take() else { return };
        self.order = output.map(|output| Order { rig, output, runner: desk.runner() });
        desk.tab = Tab::Live;
        self.start(desk);
    }

    /// Gives a rig that was opened or edited the performer of the old one.
    fn follow_rig(&mut self, desk: &mut Desk) {
        let Some(old) = self.running.as_ref().filter(|run| !Arc::ptr_eq(&run.rig, &desk.rig()))
        else {
            return;
        };
        let neutral = old.session.stage().puppet.neutral().cloned();
        self.stop(desk);
        self.start(desk);
        if let Some(running) = &self.running {
            running.session.stage().puppet.set_neutral(neutral);
        }
    }
}

impl Workspace for Panels {
    fn layout(&self) -> Layout {
        let drawer = if self.running.is_some() { Drawer::NoTimeline } else { Drawer::CurvesShut };
        Layout { sidebar: true, inspector: true, drawer }
    }

    fn tick(&mut self, desk: &mut Desk) {
        self.start_pending(desk);
        // In other tabs the clip moves the rig, while the session still records and sends.
        if self.running.is_some() && desk.tab != Tab::Live {
            desk.driven = None;
            return;
        }
        self.follow_rig(desk);
        let Some(running) = &mut self.running else { return };
        running.status = running.session.status();
        let stage = running.session.stage();
        let (puppet, mut warnings) = (&stage.puppet, Warnings::new());
        desk.driven = Some((puppet.controls().to_vec(), puppet.head()));
        puppet.driven().clone_into(&mut running.driven);
        (running.calibrating, running.recorded) = (puppet.calibrating(), puppet.recorded());
        running.is_calibrated = puppet.neutral().is_some();
        if running.status.frames > 0 && !std::mem::replace(&mut running.has_reported, true) {
            puppet.report(&mut warnings);
        }
        let is_full = puppet.is_full();
        drop(stage);
        desk.warn(&warnings);
        let wait = if running.has_face() { Duration::ZERO } else { Duration::from_millis(100) };
        desk.context().request_repaint_after(wait);

        if let Some(error) = running.status.failure.clone() {
            self.stop(desk);
            desk.fail(error);
        } else if is_full {
            self.keep_recording(desk);
            desk.note("The recording reached the most that a clip can hold");
        }
    }

    fn sidebar(&mut self, ui: &mut Ui, desk: &mut Desk) {
        self.show_meters(ui, desk);
    }

    fn inspector(&mut self, ui: &mut Ui, desk: &mut Desk) {
        self.show_source(ui, desk);
        self.show_performer(ui, desk);
        self.show_recording(ui, desk);
    }

    fn viewport(&mut self, _desk: &mut Desk, view: &mut View) {
        match &self.running {
            Some(running) if running.calibrating.is_some() => {
                view.hint("Look ahead, and relax your face");
            }
            Some(running) if !running.has_face() => view.hint("Waiting for a face"),
            _ => {}
        }
    }
}
