//! Phones without a transcript.
//!
//! The network gives every phone's chance in every frame. The phones that are reported are chosen
//! from those for how they look: P, B and M pool their chances, and a missed closure costs more
//! than a false one.

mod network;

use mimique_core::{Progress, Result};
use mimique_speech::{Phone, Timing};

pub(crate) use self::network::Network;
use self::network::Row;
use crate::features::{Feature, features};
use crate::model::PHONES;
use crate::spectra::Spectra;
use crate::timeline::Timeline;
use crate::{Audio, Model};

/// Frames that are normalised together.
const WINDOW: usize = 1500;
/// Frames whose chances are found together, and the frames either side that inform them.
const BLOCK: usize = 512;
const MARGIN: usize = 32;
/// The fewest frames in a phone.
const SHORTEST: usize = 3;
/// How many false closures are worth one that would be missed.
const FAVOUR: f32 = 1.5;

impl Model {
    /// Finds the English phones that are nearest to what is said, in any language.
    pub fn recognize(&self, audio: &Audio, progress: &Progress) -> Result<Timing> {
        let mut timeline = Timeline::new(audio.duration());
        if let Some(spectra) = Spectra::new(audio, progress)? {
            let stage = spectra.stage("Recognising", progress);
            let windows = spectra.len().div_ceil(WINDOW);
            let mut decoder = Decoder::new(&spectra, 0);
            for window in 0..windows {
                let [start, end] = [window, window + 1].map(|at| at * spectra.len() / windows);
                let wider = start.saturating_sub(MARGIN)..spectra.len().min(end + MARGIN);
                let features = features(self, &spectra, wider.clone());
                let chances = self.chances(&spectra.near_speech[wider.clone()], &features);
                chances[start - wider.start..end - wider.start]
                    .iter()
                    .for_each(|row| decoder.push(row));
                stage(end - start)?;
            }
            for (phone, frame) in decoder.finish() {
                timeline.push(phone, spectra.seconds(frame as f64));
            }
            timeline.push(Phone::SIL, spectra.end);
        }
        Ok(Timing { phones: timeline.finish(), words: Vec::new() })
    }

    /// The phones of the frames from `first`, each with its first frame.
    pub(crate) fn phones(
        &self,
        spectra: &Spectra,
        first: usize,
        features: &[Feature],
    ) -> Vec<(Phone, usize)> {
        let mut decoder = Decoder::new(spectra, first);
        self.chances(&spectra.near_speech[first..], features)
            .iter()
            .for_each(|row| decoder.push(row));
        decoder.finish()
    }

    fn chances(&self, near_speech: &[bool], features: &[Feature]) -> Vec<Row> {
        let network = self.network.get_or_init(|| Network::new(self));
        let silence = Phone::ALL.map(|phone| if phone == Phone::SIL { 1.0 } else { 0.0 });
        let mut chances = vec![silence; features.len()];
        let mut start = 0;
        while let Some(first) = (start..features.len()).find(|&frame| near_speech[frame]) {
            let limit = features.len().min(first + BLOCK);
            start = (first..limit).find(|&frame| !near_speech[frame]).unwrap_or(limit);
            let near = |frame: &usize| near_speech[*frame];
            let before = (first.saturating_sub(MARGIN)..first).rev().take_while(near).count();
            let after = (start..features.len()).take(MARGIN).take_while(near).count();
            let found = network.chances(self, &features[first - before..start + after]);
            chances[first..start].copy_from_slice(&found[before..found.len() - after]);
        }
        chances
    }
}

/// Chooses the run of phones with the greatest sum of merits, less a cost for each change.
struct Decoder<'a> {
    spectra: &'a Spectra,
    first: usize,
    /// The best sum and its phone's first frame, by how many frames the phone has had.
    runs: [[(f32, usize); SHORTEST]; PHONES],
    /// The best phone to end with each frame, and its first frame.
    endings: Vec<(Phone, usize)>,
}

impl<'a> Decoder<'a> {
    fn new(spectra: &'a Spectra, first: usize) -> Self {
        Self { spectra, first, runs: [[(0.0, 0); SHORTEST]; PHONES], endings: Vec::new() }
    }

    fn push(&mut self, chances: &Row) {
        let frame = self.endings.len();
        // A held sound should stay one phone.
        let held = 1.0 - self.spectra.change(self.first + frame);
        let cost = 0.5 + 30.0 * held * held;
        let mut best = (f32::MIN, Phone::SIL, 0);
        for ((phone, merit), runs) in
            Phone::ALL.into_iter().zip(merits(chances)).zip(&mut self.runs)
        {
            let [.., young, old] = *runs;
            runs.copy_within(..SHORTEST - 1, 1);
            runs[0] = (-cost, frame);
            runs[SHORTEST - 1] = if young.0 > old.0 { young } else { old };
            runs.iter_mut().for_each(|run| run.0 += merit);
            let (sum, start) = runs[SHORTEST - 1];
            if sum > best.0 {
                best = (sum, phone, start);
            }
        }
        self.runs.as_flattened_mut().iter_mut().for_each(|run| run.0 -= best.0);
        self.endings.push((best.1, best.2));
    }

    fn finish(self) -> Vec<(Phone, usize)> {
        let (mut phones, mut end) = (Vec::new(), self.endings.len());
        while end > 0 {
            let (phone, start) = self.endings[end - 1];
            phones.push((phone, self.first + start));
            end = start;
        }
        phones.reverse();
        phones
    }
}

fn merits(chances: &Row) -> Row {
    let shut: f32 =
        [Phone::P, Phone::B, Phone::M].map(|phone| chances[phone as usize]).iter().sum();
    Phone::ALL.map(|phone| {
        let own = chances[phone as usize];
        let chance = if phone.is_bilabial() { FAVOUR * (0.2 * own + 0.8 * shut) } else { own };
        crate::simd::ln(chance + 0.01)
    })
}
