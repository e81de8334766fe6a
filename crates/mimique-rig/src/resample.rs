//! Puts a clip's keys on the frames of one rate.

use mimique_core::{Error, Result};
use rayon::prelude::*;

use crate::{Clip, Curve, HeadKey, Rate, Start};

const MOST_KEYS: usize = mimique_core::limits::KEYS.most();

/// The same motion with a key on every frame at `rate`, from zero to the end.
///
/// It fails if the result would not fit in memory.
pub fn resample(clip: &Clip, rate: Rate) -> Result<Clip> {
    let count = rate.checked_frame_count(clip.duration())?;
    if count.saturating_mul(clip.curves.len()) > MOST_KEYS {
        return Err(Error::input(
            format!("{count} frames of {} curves is more than {MOST_KEYS} keys", clip.curves.len()),
            "use a lower rate or a shorter clip",
        ));
    }
    let times = || (0..count).map(|frame| rate.time(frame));
    let sampled = |curve: &Curve| {
        let mut value_at = curve.sampler();
        let samples = times().map(|time| (time, value_at(time)));
        Curve { owner: curve.owner, ..Curve::from_samples(&curve.name, samples) }
    };
    let head_count = if clip.head.is_empty() { 0 } else { count };
    Ok(Clip {
        curves: clip.curves.par_iter().map(sampled).collect(),
        head: times().take(head_count).map(|time| HeadKey::new(time, clip.head_at(time))).collect(),
        rate: Some(rate),
        start: start_frame(clip, rate).map(Start::Frame).or(clip.start),
        ..clip.without_motion()
    })
}

/// The clip's start frame, if it has one, counted at `rate`.
pub(crate) fn start_frame(clip: &Clip, rate: Rate) -> Option<f64> {
    let Some(Start::Frame(frame)) = clip.start else { return None };
    Some(frame * (rate.fps() / clip.rate.unwrap_or(rate).fps()))
}
