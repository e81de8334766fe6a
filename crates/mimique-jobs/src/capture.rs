//! Follows a live performer without a window.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_live::Session;
pub use mimique_live::{Counts as PacketCounts, Status as CaptureStatus};

use crate::session::live;
use crate::{Runner, Written};

/// Where [`Runner::live`] gets a face, what it does with it, and for how long.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CaptureSettings {
    /// Where to listen, as `PORT`, `HOST` or `HOST:PORT`. By default it is loopback, on the
    /// usual ports of Live Link Face and VMC. Every port takes both protocols.
    pub listen: Vec<String>,
    /// The one Live Link subject to follow. By default it is the first performer heard.
    pub subject: Option<String>,
    /// Whether the mouth follows the default microphone, in place of packets.
    pub microphone: bool,
    /// Where to send the rig's pose as VMC, written as for `listen`.
    pub send: Vec<String>,
    /// The jitter filter's strength, from 0, which is off, to 10.
    pub smoothing: f64,
    /// The first seconds of the performance, which are taken as the resting face.
    pub calibrate: Option<f64>,
    /// A clip of the resting face.
    pub neutral: Option<PathBuf>,
    /// Whether the head turns.
    pub head: bool,
    /// Stops after this many seconds.
    pub duration: Option<f64>,
    /// Stops once frames have come, and then none for this many seconds.
    pub idle: Option<f64>,
    /// Whether each frame's mesh is posed too, so that the latency includes it.
    pub pose_mesh: bool,
}

impl Default for CaptureSettings {
    fn default() -> Self {
        Self {
            listen: Vec::new(),
            subject: None,
            microphone: false,
            send: Vec::new(),
            smoothing: 1.0,
            calibrate: None,
            neutral: None,
            head: true,
            duration: None,
            idle: None,
            pose_mesh: false,
        }
    }
}

/// How a live session ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Captured {
    /// What arrived.
    pub status: CaptureStatus,
    /// The recording, if one was asked for.
    pub written: Option<Written>,
}

impl Runner {
    /// Drives `rig` from Live Link Face, VMC or a microphone, and records it to any `output`.
    ///
    /// Cancelling the progress handle is the usual way to end it, and the recording is then still
    /// written. `listener` is called once the ports are open, and twenty times a second after.
    pub fn live(
        &mut self,
        rig: impl AsRef<Path>,
        output: Option<&Path>,
        settings: &CaptureSettings,
        mut listener: impl FnMut(&CaptureStatus, &Warnings),
    ) -> Result<Captured> {
        let rig = rig.as_ref();
        live::check(self, rig, output, settings)?;
        let file = self.rig_for_clips(rig)?;
        let target = output.map(|output| live::target(self, rig, output, settings)).transpose()?;
        target.iter().try_for_each(|target| target.check_suits(&file))?;
        let mut session =
            live::start(self, Arc::new(file.rig.clone()), settings, target.is_some())?;

        let (start, mut reported) = (Instant::now(), Warnings::new());
        let is_past = |limit: Option<f64>, time: Option<f64>| limit.is_some() && time >= limit;
        loop {
            let status = session.status();
            self.report_names(&session, &mut reported);
            listener(&status, &self.warnings);
            if self.progress.check().is_err()
                || status.failure.is_some()
                || is_past(settings.duration, Some(start.elapsed().as_secs_f64()))
                || is_past(settings.idle, status.silence)
                || session.stage().puppet.is_full()
            {
                break;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        session.stop();
        self.report_names(&session, &mut reported);

        let (status, mut stage) = (session.status(), session.stage());
        if stage.puppet.is_full() {
            let message = "the recording reached the most that a clip can hold, and ends there";
            self.warnings.push(WarningKind::Dropped, message);
        }
        let clip = stage.puppet.stop_recording();
        match (&status.failure, &clip) {
            (Some(error), None) => return Err(error.clone()),
            (Some(error), _) => self.warnings.push(WarningKind::Missing, error.to_string()),
            _ => {}
        }
        let Some(target) = target else { return Ok(Captured { status, written: None }) };
        let clip = clip.ok_or_else(|| nothing_came(&status).in_file(&target.path))?;
        let written = Some(live::write(self, &file, &clip, &target)?);
        Ok(Captured { status, written })
    }

    /// Adds the warnings about the performer's names that haven't been `reported` yet.
    fn report_names(&mut self, session: &Session, reported: &mut Warnings) {
        let mut now = Warnings::new();
        session.stage().puppet.report(&mut now);
        // A sender that keeps inventing names gets only a few.
        if now.iter().any(|warning| !reported.contains(warning)) && reported.len() < 8 {
            self.warnings.absorb(now.clone(), None);
            reported.absorb(now, None);
        }
    }
}

fn nothing_came(status: &CaptureStatus) -> Error {
    let PacketCounts { packets, .. } = status.counts;
    let (problem, advice) = match (status.frames, packets) {
        (0, 0) => ("no packet arrived".into(), "check the sender's address and port, and --listen"),
        (0, _) => (
            format!("none of the {packets} packets held a face"),
            "send VMC, or Live Link Face in its ARKit mode, and check any --subject",
        ),
        _ => ("it ended while calibrating".into(), "perform for longer than --calibrate"),
    };
    Error::input(format!("nothing was recorded, as {problem}"), advice)
}
