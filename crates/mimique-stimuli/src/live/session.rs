//! What happens in each refresh.

use std::net::SocketAddr;
use std::time::{Duration, Instant, SystemTime};

use mimique_core::{Progress, Result, WarningKind, Warnings};
use serde_json::{Value, json};

use super::clock::{Clock, Flip};
use super::link::{Command, Link};
use super::loader::Loader;
use super::log::Log;
use super::painter::Painter;
use super::schedule::{Change, Schedule};
use super::{LiveSettings, Presented};
use crate::Design;

/// The flips that are timed before the start. Only the later half count.
const WARM_UP: usize = 48;

/// What exists once the screen has been timed.
pub(super) struct Running {
    clock: Clock,
    started: Instant,
    /// The same moment, in seconds since 1970.
    epoch: f64,
    log: Log,
}

pub(super) struct Session<'a> {
    pub design: &'a Design,
    pub settings: &'a LiveSettings,
    pub schedule: Schedule,
    pub loader: Loader,
    pub link: Link,
    pub progress: &'a Progress,
    pub warnings: &'a mut Warnings,
    pub ready: &'a mut dyn FnMut(SocketAddr, &Warnings),
    pub summary: Presented,
    pub warm_up: Vec<Instant>,
    pub running: Option<Running>,
    /// The condition and the frame that the painter holds.
    pub uploaded: Option<(usize, usize)>,
    /// Whether it ends when no trial is left.
    pub is_ending: bool,
}

impl Session<'_> {
    /// Blanks the screen at the next refresh, and then ends.
    pub fn quit(&mut self) {
        self.schedule.stop();
        self.is_ending = true;
    }

    pub fn is_over(&self) -> bool {
        self.is_ending && self.schedule.coming().next().is_none()
    }

    /// Sends an event that happens now, or else at this `flip`.
    pub fn tell(&mut self, name: &str, flip: Option<Flip>, facts: Value) {
        let Some(Running { clock, started, epoch, .. }) = &self.running else { return };
        let now = (clock.refresh, started.elapsed().as_secs_f64());
        let (refresh, time) = flip.map_or(now, |flip| (flip.refresh, flip.time));
        let mut event =
            json!({ "event": name, "refresh": refresh, "time": time, "unix_time": epoch + time });
        if let (Some(event), Value::Object(facts)) = (event.as_object_mut(), facts) {
            event.extend(facts);
        }
        self.link.send(&event);
    }

    /// Shows a blank, and starts once enough of them have shown whether the screen paces us.
    fn warm(&mut self, painter: &mut Painter) -> Result<()> {
        painter.draw(None);
        painter.flip()?;
        self.warm_up.push(Instant::now());
        if self.warm_up.len() < WARM_UP {
            return Ok(());
        }
        let mut periods: Vec<_> =
            self.warm_up[WARM_UP / 2..].windows(2).map(|w| w[1] - w[0]).collect();
        periods.sort();
        let (measured, hz) =
            (periods[periods.len() / 2].as_secs_f64(), self.design.screen.refresh_hz);
        let clock = Clock::new(hz.recip(), measured);
        self.summary.synchronized = clock.is_synchronized;
        if !clock.is_synchronized {
            let message = format!(
                "the screen takes {:.0} frames a second, not {hz}, so a timer counts the refreshes \
                 and frames may tear; turn on vertical sync before collecting data",
                measured.recip()
            );
            self.warnings.push(WarningKind::Guessed, message);
        }
        let log = Log::create(&self.summary.log)?;
        (self.ready)(self.link.address, self.warnings);
        // Time starts at a flip, and not after the work above.
        painter.draw(None);
        painter.flip()?;
        let epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        self.running = Some(Running { clock, started: Instant::now(), epoch, log });
        self.tell("ready", None, json!({ "conditions": self.design.factors.count() }));
        Ok(())
    }

    /// Obeys the commands that have come, and loads what is about to play.
    fn listen(&mut self) -> Result<()> {
        let mut needed = Vec::new();
        for command in self.link.receive(self.design.factors.count()) {
            match command {
                Command::Load(condition) if self.loader.frame(condition, 0).is_some() => {
                    self.tell("loaded", None, json!({ "condition": condition }));
                }
                Command::Load(condition) => needed.push(condition),
                Command::Play(condition) => self.schedule.push(condition, 1),
                Command::Stop => self.schedule.stop(),
                Command::Ping => self.tell("pong", None, Value::Null),
                Command::Quit => self.quit(),
            }
        }
        needed.splice(..0, self.schedule.coming().take(2));
        needed.iter().for_each(|&condition| self.loader.request(condition, &needed));
        for condition in self.loader.arrivals()? {
            self.tell("loaded", None, json!({ "condition": condition }));
        }
        Ok(())
    }

    /// Draws one picture, waits until it is shown, and reports it.
    pub fn refresh(&mut self, painter: &mut Painter) -> Result<()> {
        if self.progress.check().is_err() {
            self.quit();
        }
        if !painter.is_ready()? {
            // A hidden window can't show the blank that would end its trial.
            self.progress.check()?;
            std::thread::sleep(Duration::from_millis(2));
            return Ok(());
        }
        if self.running.is_some() {
            self.listen()?;
        }
        let Some(Running { clock, started, epoch, log }) = &mut self.running else {
            return self.warm(painter);
        };
        let showing =
            self.schedule.plan(clock.refresh + 1, |own| self.loader.frame(own, 0).is_some());
        if let Some(wanted) = showing.map(|showing| (showing.condition, showing.frame))
            && self.uploaded.replace(wanted) != Some(wanted)
        {
            painter.upload(self.loader.frame(wanted.0, wanted.1).expect("a playing trial is held"));
        }
        painter.draw(showing.map(|showing| showing.beat));
        if let Some(due) = clock.due() {
            std::thread::sleep(Duration::from_secs_f64(due).saturating_sub(started.elapsed()));
        }
        painter.flip()?;
        let (flip, epoch) = (clock.flipped(started.elapsed().as_secs_f64()), *epoch);
        let change = self.schedule.shown(showing, flip);
        let logged = log.add(flip, epoch, showing, change);
        match change {
            Some(Change::Onset { condition }) => {
                self.summary.trials += 1;
                self.tell("onset", Some(flip), json!({ "condition": condition }));
            }
            Some(Change::Offset { condition, refreshes, dropped }) => {
                self.summary.dropped += dropped;
                let facts =
                    json!({ "condition": condition, "refreshes": refreshes, "dropped": dropped });
                self.tell("offset", Some(flip), facts);
            }
            None => {}
        }
        if flip.dropped > 0 {
            self.tell("drop", Some(flip), json!({ "dropped": flip.dropped }));
        }
        self.summary.refreshes = flip.refresh;
        logged
    }
}
