//! Forced alignment: when each phone of a transcript is said.
//!
//! A long take is searched in windows. Each is trusted up to a pause well before its end, and the
//! next starts there, so the search's memory doesn't grow with the take.

mod graph;
mod landmarks;
mod onsets;
mod search;
mod verdict;

use std::ops::Range;

use mimique_core::{Progress, Result};
use mimique_speech::{Phone, TimedWord, Timing, Word};

use self::graph::{Graph, Kind, length};
use self::landmarks::Landmarks;
use self::search::Segment;
pub use self::verdict::{Alignment, Mismatch};
use crate::features::{Feature, features};
use crate::spectra::Spectra;
use crate::timeline::Timeline;
use crate::voice::HOP;
use crate::{Audio, Model};

/// Frames in a window.
const WINDOW: usize = 1600;
/// Phones of text that a window is offered: 20 a second, which few speakers keep up.
const OFFERED: usize = WINDOW / 5;
/// The same for the last window, and for one that looks ahead for its place in the text.
const MOST_OFFERED: usize = 3000;

/// A segment of the final path.
struct Piece {
    kind: Kind,
    /// Seconds.
    start: f64,
    /// The mean score of its frames.
    fit: f32,
    /// The phones of speech that has no pronunciation, with their onsets.
    recognised: Vec<(Phone, f64)>,
}

/// The path through one window.
struct Attempt {
    segments: Vec<Segment>,
    pieces: Vec<Piece>,
    /// The words that it was offered.
    run: Range<usize>,
}

impl Model {
    /// Times the words and their phones.
    pub fn align(&self, audio: &Audio, words: &[Word], progress: &Progress) -> Result<Alignment> {
        let Some(spectra) = Spectra::new(audio, progress)? else {
            let (confidence, mismatch) =
                if words.is_empty() { (1.0, None) } else { (0.0, Some(Mismatch::Silent)) };
            return Ok(Alignment { timing: timing(audio, words, &[]), confidence, mismatch });
        };
        let stage = spectra.stage("Aligning", progress);
        let (mut pieces, mut start, mut next_word) = (Vec::new(), 0, 0);
        while start < spectra.len() {
            let last = spectra.len() - start <= WINDOW * 3 / 2;
            let frames = start..if last { spectra.len() } else { start + WINDOW };
            let quiet =
                spectra.near_speech[frames.clone()].iter().take_while(|near| !**near).count();
            let used = if !last && quiet > WINDOW / 4 {
                pieces.push(Piece::pause(spectra.seconds(start as f64)));
                quiet
            } else {
                let features = features(self, &spectra, frames);
                let window =
                    Window { model: self, audio, spectra: &spectra, first: start, features, words };
                let (found, used) = window.align(next_word, last);
                let said = found.iter().rev().find_map(|piece| piece.kind.word());
                next_word = said.map_or(next_word, |word| word + 1);
                pieces.extend(found);
                used
            };
            start += used;
            stage(used)?;
        }
        pieces.push(Piece::pause(spectra.end));
        // Onsets either side of a cut between windows were placed apart, and may have crossed.
        for index in (1..pieces.len()).rev() {
            let latest = (pieces[index].start - 0.002).max(0.0);
            pieces[index - 1].start = pieces[index - 1].start.min(latest);
        }
        Ok(verdict::judge(words, &pieces, timing(audio, words, &pieces)))
    }
}

impl Piece {
    fn pause(start: f64) -> Self {
        Self { kind: Kind::Pause, start, fit: 0.0, recognised: Vec::new() }
    }
}

struct Window<'a> {
    model: &'a Model,
    audio: &'a Audio,
    spectra: &'a Spectra,
    first: usize,
    features: Vec<Feature>,
    words: &'a [Word],
}

impl Window<'_> {
    /// The pieces that can be trusted, and how many frames they cover.
    fn align(&self, next_word: usize, last: bool) -> (Vec<Piece>, usize) {
        let mut attempt = self.attempt(next_word, if last { MOST_OFFERED } else { OFFERED }, last);
        if !last && attempt.run.end < self.words.len() && attempt.unwritten() > 0.3 {
            let further = self.attempt(next_word, MOST_OFFERED, false);
            if further.unwritten() < 0.5 * attempt.unwritten() {
                attempt = further;
            }
        }
        let total = self.features.len();
        let used = if last { total } else { attempt.cut(self.words.len()).unwrap_or(total) };
        let Attempt { segments, mut pieces, .. } = attempt;
        pieces.truncate(segments.partition_point(|segment| segment.frames.start < used));
        for (piece, segment) in pieces.iter_mut().zip(segments) {
            if matches!(piece.kind, Kind::Unwritten | Kind::Unknown(_)) {
                let frames = segment.frames.start..segment.frames.end.min(used);
                let first = self.first + frames.start;
                let phones = self.model.phones(self.spectra, first, &self.features[frames]);
                let timed = |(phone, frame)| (phone, self.spectra.seconds(frame as f64));
                piece.recognised = phones.into_iter().map(timed).collect();
            }
        }
        (pieces, used)
    }

    fn attempt(&self, next_word: usize, phones: usize, whole: bool) -> Attempt {
        let mut offered = 0;
        let fits = |word: &&Word| {
            let before = offered;
            offered += length(word);
            before < phones
        };
        let run = next_word..next_word + self.words[next_word..].iter().take_while(fits).count();
        let graph = Graph::new(self.model, self.words, run.clone());
        let scores = graph.score(&self.features);
        let path = search::search(&graph, &scores, whole);
        let onsets = onsets::onsets(&graph, &scores, &path);
        let phones: Vec<_> = path.segments.iter().map(|segment| segment.kind.phone()).collect();
        let first = self.spectra.first + self.first * HOP;
        let starts = Landmarks::new(self.audio, first, self.spectra.peak).place(
            &phones,
            &onsets,
            self.features.len(),
        );
        let pieces = path.segments.iter().zip(starts).map(|(segment, start)| {
            let fits = &path.fits[segment.frames.clone()];
            Piece {
                kind: segment.kind,
                start: self.spectra.seconds(self.first as f64 + start),
                fit: fits.iter().sum::<f32>() / fits.len() as f32,
                recognised: Vec::new(),
            }
        });
        Attempt { pieces: pieces.collect(), segments: path.segments, run }
    }
}

impl Attempt {
    /// The share of the speech that the words don't explain.
    fn unwritten(&self) -> f32 {
        let frames = |wanted: fn(Kind) -> bool| -> usize {
            let segments = self.segments.iter().filter(|segment| wanted(segment.kind));
            segments.map(|segment| segment.frames.len()).sum()
        };
        frames(|kind| kind == Kind::Unwritten) as f32
            / frames(|kind| kind != Kind::Pause).max(1) as f32
    }

    /// The frame at which the next window should start: in a late pause, or else between words.
    fn cut(&self, words: usize) -> Option<usize> {
        let mut limit = WINDOW * 7 / 8;
        if self.run.end < words {
            // The path may have run out of text.
            let late = |segment: &&Segment| {
                segment.kind.word().is_some_and(|word| word + 3 >= self.run.end)
            };
            let late =
                self.segments.iter().find(late).map_or(limit, |segment| segment.frames.start);
            limit = limit.min(late.max(WINDOW / 8));
        }
        let mut before = None;
        let places = self.segments.iter().filter_map(|Segment { kind, frames, .. }| {
            let inside_word = kind.word().is_some() && kind.word() == before;
            before = kind.word();
            let (frame, bonus) = match kind {
                Kind::Pause => (
                    (frames.start + frames.len() / 2).max(frames.end.saturating_sub(20)),
                    WINDOW / 4,
                ),
                Kind::Unwritten => (frames.end - 1, 0),
                _ => (frames.start, 0),
            };
            (!inside_word && frames.start <= limit && frame > 0)
                .then(|| (frame.min(limit) + bonus, frame.min(limit)))
        });
        places.max().map(|(_, frame)| frame)
    }
}

fn timing(audio: &Audio, words: &[Word], pieces: &[Piece]) -> Timing {
    let mut timeline = Timeline::new(audio.duration());
    let mut spans = vec![None; words.len()];
    for (piece, next) in pieces.iter().zip(pieces.iter().skip(1)) {
        match piece.kind {
            Kind::Phone(_, sound) => timeline.push(sound, piece.start),
            _ if piece.recognised.is_empty() => timeline.push(Phone::SIL, piece.start),
            _ => {
                for (index, &(phone, start)) in piece.recognised.iter().enumerate() {
                    let start = if index == 0 { piece.start } else { start.max(piece.start) };
                    timeline.push(phone, start.min(next.start));
                }
            }
        }
        if let Some(word) = piece.kind.word() {
            spans[word].get_or_insert((piece.start, 0.0)).1 = next.start;
        }
    }
    if let Some(last) = pieces.last() {
        timeline.push(Phone::SIL, last.start);
    }
    let mut time = spans.iter().flatten().next().map_or(0.0, |span| span.0);
    let words = words.iter().zip(spans).map(|(word, span)| {
        let (start, end) = span.unwrap_or((time, time));
        time = end;
        TimedWord { text: word.text.clone(), start, end }
    });
    Timing { words: words.collect(), phones: timeline.finish() }
}
