//! Decodes trials on another thread, so that the screen never waits for a disk.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::Scope;

use mimique_core::{Error, Result};
use mimique_formats::pictures::read_png;

use crate::{Finisher, Set};

/// Trials that aren't about to play are forgotten, oldest first, beyond this many bytes.
const BUDGET: usize = 2 << 30;

/// Opaque RGBA bytes for each frame.
type Frames = Vec<Vec<u8>>;

pub(super) struct Loader {
    /// A condition to load, and frames whose memory is to be freed first.
    requests: Sender<(usize, Vec<Frames>)>,
    results: Receiver<(usize, Result<Frames>)>,
    /// In the order in which they were asked for. Those on their way have no frames.
    held: Vec<(usize, Frames)>,
}

fn load(set: Set, condition: usize, frames: usize) -> Result<Frames> {
    let (finisher, size) = (Finisher::new(set.design), set.design.picture.pixels);
    let frame = |frame| {
        let path = set.file(condition, "frame", frame);
        let image = read_png(&path)?;
        if <[u32; 2]>::from(image.dimensions()) != size {
            let advice = "delete it, and it will be drawn again";
            return Err(Error::input("its size is not the design's", advice).in_file(path));
        }
        let mut bytes = image.into_raw();
        let pixels = bytes.as_chunks_mut().0;
        // The patch goes in the screen's corner, which need not be the picture's.
        let patch = set.design.photodiode.iter().flat_map(|patch| patch.indices(size));
        patch.for_each(|index| pixels[index] = [0; 4]);
        pixels.iter_mut().for_each(|pixel| *pixel = finisher.flattened(*pixel));
        Ok(bytes)
    };
    (0..frames).map(frame).collect()
}

impl Loader {
    /// A loader of `set`, whose conditions have these many `frames`.
    pub fn new<'a>(scope: &'a Scope<'a, '_>, set: Set<'a>, frames: &'a [usize]) -> Self {
        let ((requests, inbox), (outbox, results)) = (channel::<(usize, _)>(), channel());
        scope.spawn(move || {
            inbox.into_iter().try_for_each(|(condition, stale)| {
                drop(stale);
                outbox.send((condition, load(set, condition, frames[condition - 1]))).ok()
            })
        });
        Self { requests, results, held: Vec::new() }
    }

    /// Starts to load `condition`, unless it is held. It makes room from all but the `needed`.
    pub fn request(&mut self, condition: usize, needed: &[usize]) {
        if self.held.iter().any(|own| own.0 == condition) {
            return;
        }
        let mut stale = Vec::new();
        while self.held.iter().flat_map(|own| &own.1).map(Vec::len).sum::<usize>() > BUDGET
            && let Some(oldest) =
                self.held.iter().position(|own| !needed.contains(&own.0) && !own.1.is_empty())
        {
            stale.push(self.held.remove(oldest).1);
        }
        self.held.push((condition, Vec::new()));
        self.requests.send((condition, stale)).expect("the thread lives as long as the loader");
    }

    /// Takes in the conditions that have been loaded since the last call, and lists them.
    pub fn arrivals(&mut self) -> Result<Vec<usize>> {
        let keep = |(condition, frames): (usize, Result<Frames>)| {
            if let Some(slot) = self.held.iter_mut().find(|own| own.0 == condition) {
                slot.1 = frames?;
            }
            Ok(condition)
        };
        self.results.try_iter().map(keep).collect()
    }

    pub fn frame(&self, condition: usize, frame: usize) -> Option<&[u8]> {
        Some(self.held.iter().find(|own| own.0 == condition)?.1.get(frame)?)
    }
}
