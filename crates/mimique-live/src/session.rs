//! The threads that feed a puppet from sockets or a microphone.
//!
//! The thread that receives a frame also poses it and sends it on, so nothing waits in a queue.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use mimique_core::{Error, Result, Warnings, quantiles};
use mimique_sound::Microphone;

use crate::{Addresses, Counts, Frame, Puppet, Receiver, Voice};

/// How soon a waiting thread notices that the session is over.
const POLL: Duration = Duration::from_millis(50);
/// The frames whose timings are kept.
const RECENT: usize = 4096;

/// Where frames come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// Live Link Face or VMC, on any of the ports. A name chooses one Live Link subject.
    Packets(Option<String>),
    /// The system's default input.
    Microphone,
}

/// How a session is going.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// The addresses that are open.
    pub listening: Vec<SocketAddr>,
    /// Who is being followed, in words.
    pub performer: Option<String>,
    /// What became of the packets.
    pub counts: Counts,
    /// The frames that have posed the rig.
    pub frames: u64,
    /// How many of them came in the last second.
    pub frames_per_second: usize,
    /// The seconds since the last one.
    pub silence: Option<f64>,
    /// Datagrams that the system refused to send.
    pub unsent: u64,
    /// The median and the 99th percentile of the seconds from arrival to pose, in recent frames.
    pub latency: Option<[f64; 2]>,
    /// Why the source has stopped, if it has.
    pub failure: Option<Error>,
}

/// What a session's threads share with its owner. Hold it only briefly.
#[derive(Debug)]
pub struct Stage {
    /// The rig and its pose.
    pub puppet: Puppet,
    /// Whether each frame's mesh is posed before it is sent on.
    pub poses_mesh: bool,
    receiver: Receiver,
    targets: Vec<(UdpSocket, SocketAddr)>,
    status: Status,
    /// When each recent frame arrived, and the seconds that it took.
    recent: VecDeque<(Instant, f64)>,
}

impl Stage {
    fn perform(&mut self, frames: Vec<Frame>, arrival: Instant) {
        for frame in frames {
            self.puppet.push(frame);
            if self.poses_mesh {
                self.puppet.points();
            }
            if self.recent.len() == RECENT {
                self.recent.pop_front();
            }
            self.recent.push_back((arrival, arrival.elapsed().as_secs_f64()));
            self.status.frames += 1;
            for (socket, to) in &self.targets {
                for datagram in self.puppet.to_vmc() {
                    self.status.unsent += u64::from(socket.send_to(&datagram, to).is_err());
                }
            }
        }
    }
}

#[derive(Debug)]
struct Shared {
    stage: Mutex<Stage>,
    is_over: AtomicBool,
    start: Instant,
}

impl Shared {
    fn stage(&self) -> MutexGuard<'_, Stage> {
        self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn receive(&self, socket: &UdpSocket) {
        let mut buffer = vec![0; 1 << 16];
        while !self.is_over.load(Relaxed) {
            match socket.recv_from(&mut buffer) {
                Ok((length, from)) => {
                    let (arrival, mut stage) = (Instant::now(), self.stage());
                    let seconds = (arrival - self.start).as_secs_f64();
                    let frames = stage.receiver.push(&buffer[..length], from.ip(), seconds);
                    stage.perform(frames, arrival);
                }
                Err(cause)
                    if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                // A network that is down may come back.
                Err(_) => std::thread::sleep(POLL / 10),
            }
        }
    }

    fn hear(&self, microphone: &Microphone, mut voice: Voice) {
        while !self.is_over.load(Relaxed) {
            match microphone.read(POLL) {
                Ok(samples) => {
                    let (arrival, frames) = (Instant::now(), voice.push(&samples));
                    self.stage().perform(frames, arrival);
                }
                Err(error) => return self.stage().status.failure = Some(error),
            }
        }
    }
}

/// A puppet that is being fed. Dropping it closes its ports.
#[derive(Debug)]
pub struct Session {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

impl Session {
    /// Opens the source and starts to follow it.
    pub fn start(
        puppet: Puppet,
        source: Source,
        addresses: &Addresses,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let subject = if let Source::Packets(subject) = &source { subject.clone() } else { None };
        let stage = Mutex::new(Stage {
            puppet,
            poses_mesh: false,
            receiver: Receiver::new(subject),
            targets: addresses.connect()?,
            status: Status::default(),
            recent: VecDeque::with_capacity(RECENT),
        });
        let shared = Arc::new(Shared { stage, is_over: false.into(), start: Instant::now() });
        let mut session = Self { shared, threads: Vec::new() };
        if source == Source::Microphone {
            let microphone = Microphone::open()?;
            let voice = Voice::new(microphone.rate())?;
            session.stage().status.performer = Some("the microphone".into());
            session.spawn(move |shared| shared.hear(&microphone, voice))?;
            return Ok(session);
        }
        for socket in addresses.bind(warnings)? {
            let address = socket.set_read_timeout(Some(POLL)).and_then(|()| socket.local_addr());
            session.stage().status.listening.push(address.map_err(refused)?);
            session.spawn(move |shared| shared.receive(&socket))?;
        }
        Ok(session)
    }

    fn spawn(&mut self, work: impl FnOnce(&Shared) + Send + 'static) -> Result<()> {
        let shared = self.shared.clone();
        let thread = std::thread::Builder::new().name("live".into()).spawn(move || work(&shared));
        thread.map(|thread| self.threads.push(thread)).map_err(refused)
    }

    /// The puppet, which takes no frames while this is held.
    pub fn stage(&self) -> MutexGuard<'_, Stage> {
        self.shared.stage()
    }

    /// How it is going.
    pub fn status(&self) -> Status {
        let stage = self.stage();
        let (mut status, recent) = (stage.status.clone(), stage.recent.clone());
        status.counts = stage.receiver.counts();
        status.performer = status.performer.or_else(|| stage.receiver.performer());
        drop(stage);
        let ages = || recent.iter().rev().map(|frame| frame.0.elapsed().as_secs_f64());
        status.silence = ages().next();
        status.frames_per_second = ages().take_while(|&age| age < 1.0).count();
        status.latency = quantiles(recent.iter().map(|frame| frame.1), [0.5, 0.99]);
        status
    }

    /// Takes no more frames, and closes the ports.
    pub fn stop(&mut self) {
        self.shared.is_over.store(true, Relaxed);
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.stop();
    }
}

fn refused(cause: std::io::Error) -> Error {
    Error::input(format!("can't start to listen: {cause}"), "close some programs, and try again")
}
