//! Plays and records mono sound on the system's default devices.
//!
//! On Linux, ALSA is loaded when a device is first opened, so that building needs no headers and
//! a machine without it still runs everything else. Other systems go through `cpal`. Each device
//! lives on a thread of its own.

#[cfg(target_os = "linux")]
#[path = "alsa.rs"]
mod device;
#[cfg(not(target_os = "linux"))]
#[path = "portable.rs"]
mod device;
mod mixer;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use mimique_core::{Error, Result};

use crate::mixer::{Output, Voice};

/// What a device's thread ends with: nothing, or the system's reason.
type Outcome = std::result::Result<(), String>;

/// Runs `device` on a new thread, and waits until it fails or announces its sample rate.
fn start(
    (problem, advice): (&str, &str),
    device: impl FnOnce(&dyn Fn(u32)) -> Outcome + Send + 'static,
) -> Result<u32> {
    let (sender, opened) = mpsc::channel();
    let run = move || {
        // Nobody listens once the device is open.
        if let Err(reason) = device(&|rate| drop(sender.send(Ok(rate)))) {
            drop(sender.send(Err(reason)));
        }
    };
    let answer = match std::thread::Builder::new().name("sound".into()).spawn(run) {
        Ok(_) => opened.recv_timeout(Duration::from_secs(10)),
        Err(cause) => Ok(Err(cause.to_string())),
    };
    let answer = answer.unwrap_or_else(|_| Err("the device doesn't answer".into()));
    answer.map_err(|reason| Error::input(format!("{problem}: {reason}"), advice))
}

/// The default output. It plays one stretch of sound at a time.
#[derive(Debug)]
pub struct Speaker(Arc<Output>);

impl Speaker {
    /// Opens the device. The error says why there is no sound.
    pub fn open() -> Result<Self> {
        let speaker = Self(Arc::default());
        let output = speaker.0.clone();
        let failure = ("there is no sound", "choose an output in the system's sound settings");
        start(failure, move |ready| device::play(output, ready)).map(|_| speaker)
    }

    /// Plays mono `samples` from `from` to `to` seconds or their end, in place of what is playing.
    ///
    /// It returns at once. Both ends fade over a few milliseconds, so short spans suit scrubbing.
    pub fn play(&self, samples: Arc<[f32]>, rate: u32, from: f64, to: f64) {
        self.0.replace(Voice::new(samples, rate, from, to, Instant::now()));
    }

    /// Falls silent.
    pub fn stop(&self) {
        self.0.replace(None);
    }

    /// The time in the sound that is being heard, or `None` once it has ended.
    pub fn position(&self) -> Option<f64> {
        self.0.mixer().position(Instant::now())
    }
}

impl Drop for Speaker {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// The default input, as mono samples.
#[derive(Debug)]
pub struct Microphone {
    rate: u32,
    blocks: Receiver<Vec<f32>>,
}

impl Microphone {
    /// Opens the device and starts listening. The error says why it can't.
    pub fn open() -> Result<Self> {
        // About five seconds wait for a slow reader, and later ones are dropped.
        let (sender, blocks) = mpsc::sync_channel(512);
        let failure = ("there is no microphone", "choose an input in the system's sound settings");
        let rate = start(failure, move |ready| device::record(sender, ready))?;
        Ok(Self { rate, blocks })
    }

    /// Samples a second.
    pub fn rate(&self) -> u32 {
        self.rate
    }

    /// The next few milliseconds of sound, or nothing if none come within `timeout`.
    pub fn read(&self, timeout: Duration) -> Result<Vec<f32>> {
        match self.blocks.recv_timeout(timeout) {
            Err(RecvTimeoutError::Disconnected) => {
                Err(Error::input("the microphone has stopped", "plug it in, and start again"))
            }
            block => Ok(block.unwrap_or_default()),
        }
    }
}
