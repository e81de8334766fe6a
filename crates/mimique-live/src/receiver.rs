//! From datagrams of either protocol to one performer's frames.

use std::net::IpAddr;

use crate::frame::Clock;
use crate::{Frame, live_link, vmc};

/// The seconds of silence after which another performer may take over.
const PATIENCE: f64 = 1.0;

/// What became of the packets so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// All that arrived.
    pub packets: u64,
    /// Those that were neither Live Link Face nor OSC, or were damaged.
    pub malformed: u64,
    /// Sound ones of no use: another performer's, or with nothing about a face.
    pub ignored: u64,
    /// Frames that came after a later one, and were dropped.
    pub late: u64,
}

#[derive(Debug, PartialEq)]
enum Performer {
    LiveLink { device: Vec<u8>, subject: String },
    Vmc(IpAddr),
}

/// Follows the first performer that it hears, until that one falls silent.
#[derive(Debug, Default)]
pub struct Receiver {
    subject: Option<String>,
    /// Who is followed, and when they were last heard.
    performer: Option<(Performer, f64)>,
    decoder: vmc::Decoder,
    clock: Clock,
    counts: Counts,
}

impl Receiver {
    /// With a `subject`, it follows only the Live Link subject of that name.
    pub fn new(subject: Option<String>) -> Self {
        Self { subject, ..Self::default() }
    }

    /// The frames that one datagram completes. `arrival` is in seconds, on any steady clock.
    pub fn push(&mut self, datagram: &[u8], from: IpAddr, arrival: f64) -> Vec<Frame> {
        self.counts.packets += 1;
        let stamped = if datagram.first() == Some(&live_link::VERSION) {
            self.live_link(datagram, arrival)
        } else {
            self.vmc(datagram, from, arrival)
        };
        self.counts.malformed += u64::from(stamped.is_none());
        let timed = |(frame, stamp)| {
            let time = self.clock.next(stamp, arrival);
            self.counts.late += u64::from(time.is_none());
            Some(Frame { time: time?, ..frame })
        };
        stamped.into_iter().flatten().filter_map(timed).collect()
    }

    /// What became of the packets so far.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// Who is being followed, in words.
    pub fn performer(&self) -> Option<String> {
        self.performer.as_ref().map(|(performer, _)| match performer {
            Performer::LiveLink { subject, .. } => format!("Live Link Face \"{subject}\""),
            Performer::Vmc(address) => format!("VMC from {address}"),
        })
    }

    fn live_link(&mut self, datagram: &[u8], arrival: f64) -> Option<Vec<(Frame, Option<f64>)>> {
        let live_link::Packet { device, subject, frame } = live_link::parse(datagram)?;
        let subject = String::from_utf8_lossy(subject).trim_end_matches('\0').to_owned();
        let is_wanted =
            self.subject.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(&subject));
        let performer = Performer::LiveLink { device: device.into(), subject };
        let is_heard = self.admits(performer, is_wanted && frame.is_some(), arrival);
        let stamped = |frame: Frame| {
            let stamp = frame.timecode.map(|timecode| timecode.frame / timecode.rate.fps());
            (frame, stamp)
        };
        Some(frame.filter(|_| is_heard).map(stamped).into_iter().collect())
    }

    fn vmc(
        &mut self,
        datagram: &[u8],
        from: IpAddr,
        arrival: f64,
    ) -> Option<Vec<(Frame, Option<f64>)>> {
        let messages = vmc::parse(datagram)?;
        let is_wanted = self.subject.is_none() && !messages.is_empty();
        if !self.admits(Performer::Vmc(from), is_wanted, arrival) {
            return Some(Vec::new());
        }
        Some(messages.into_iter().filter_map(|message| self.decoder.push(message)).collect())
    }

    fn admits(&mut self, performer: Performer, is_wanted: bool, arrival: f64) -> bool {
        let is_same = self.performer.as_ref().is_some_and(|now| now.0 == performer);
        let is_free = self.performer.as_ref().is_none_or(|now| arrival - now.1 > PATIENCE);
        if !is_wanted || !(is_same || is_free) {
            self.counts.ignored += 1;
            return false;
        }
        if !is_same {
            self.decoder = vmc::Decoder::default();
            self.clock.change_sender();
        }
        self.performer = Some((performer, arrival));
        true
    }
}
