//! Learns the shapes of a pair of eyes from many frames.
//!
//! The iris's place gives the gaze only once the pivot is known. The pivot shows in how the iris
//! tilts, in its parallax against the pupil, and in the sphere that it moves on.

use mimique_core::quantile;
use rayon::prelude::*;

use crate::eye::{LIKENESS, LIMBUS, Prior, Ring, Shape, Stance, usual_stance};
use crate::reader::{Reader, Reading, SLIP};
use crate::solve::adjust;
use crate::view::View;

/// What is expected of an eye, and its views in some frames.
type Lessons<'a> = (Prior<9>, Vec<&'a [View; 2]>);

/// An eye that is being learnt, with its stance in each frame that shows it.
struct Study<'a> {
    reader: Reader,
    frames: Vec<(&'a [View; 2], Stance)>,
}

/// A reader for each eye that has a prior and shows in some of its frames.
pub(crate) fn learn(eyes: [Option<Lessons>; 2]) -> [Option<Reader>; 2] {
    let alone = |eye: usize| {
        let (prior, frames) = eyes[eye].as_ref()?;
        let rough = Study::of_search(&Reader::Unlearnt(*prior), frames, prior)?.reader;
        // Once the shape is roughly known, frames that show less of the eye can be read too.
        Some((*prior, Study::of_search(&rough, frames, prior)?))
    };
    let mut studies: [_; 2] = rayon::join(|| alone(0), || alone(1)).into();
    if let [Some(left), Some(right)] = &mut studies {
        let shapes = [*left.1.reader.shape(), *right.1.reader.shape()];
        liken([&mut left.0, &mut right.0], shapes);
    }
    studies.map(|study| {
        let (prior, Study { reader, frames }) = study?;
        let again = frames.par_iter().filter_map(|&(views, stance)| {
            reader.read_from(views, stance).map(|reading| (views, reading))
        });
        Some(Study::of(again.collect(), &prior)?.reader)
    })
}

/// Draws both priors towards the mean of the two eyes' proportions, if they look like a pair.
fn liken(priors: [&mut Prior<9>; 2], [left, right]: [Shape; 2]) {
    if (left[LIMBUS] - right[LIMBUS]).abs() > 0.3 {
        return;
    }
    for prior in priors {
        for (number, deviation) in LIKENESS {
            prior.mean[number] = left[number].midpoint(right[number]);
            prior.deviation[number] = deviation;
        }
    }
}

impl<'a> Study<'a> {
    fn of_search(reader: &Reader, frames: &[&'a [View; 2]], prior: &Prior<9>) -> Option<Self> {
        let read = frames.par_iter().filter_map(|&views| Some((views, reader.read(views)?)));
        Self::of(read.collect(), prior)
    }

    /// Fits one shape to all the readings, starting from the median of theirs.
    fn of(read: Vec<(&'a [View; 2], Reading)>, prior: &Prior<9>) -> Option<Self> {
        let readings = || read.iter().map(|(_, reading)| reading);
        let tones = [Ring::Limbus, Ring::Pupil].map(|ring| {
            let edges = || readings().flat_map(Reading::agreeing).filter(|edge| edge.ring == ring);
            let tone = |side: usize| quantile(edges().map(|edge| edge.tones[side]), 0.5);
            Some([tone(0)?, tone(1)?])
        });
        let (mut shape, usual) = (prior.mean, usual_stance(SLIP));
        for (number, value) in shape.iter_mut().enumerate() {
            *value = quantile(readings().map(|reading| reading.shape[number]), 0.5)?;
        }
        let turned = read.into_iter().filter_map(|(views, Reading { mut sighting, .. })| {
            sighting.turn(&shape, &usual, 3).map(|()| (views, sighting))
        });
        let (views, mut sightings): (Vec<_>, Vec<_>) = turned.unzip();
        adjust(&mut shape, &mut sightings, (prior, &usual), 6)?;
        let frames = views.into_iter().zip(sightings.iter().map(|seen| seen.stance)).collect();
        Some(Self { reader: Reader::Learnt(shape, tones), frames })
    }
}
