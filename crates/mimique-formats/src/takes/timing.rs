//! Rates from the times in a file, and the user's say in them.

use mimique_core::{Result, WarningKind, Warnings};
use mimique_rig::{Rate, TakeInfo};

use super::TakeOptions;
use super::source::{Stored, damaged};

/// Whether `times` are finite and each is later than the last.
pub(super) fn are_rising(times: &[f64]) -> bool {
    times.iter().all(|time| time.is_finite()) && times.is_sorted_by(|a, b| a < b)
}

/// Whether `times` lie within `slack` frames of even steps at `rate`.
pub(super) fn are_even(times: &[f64], rate: Rate, slack: f64) -> bool {
    let error = |(index, time): (usize, &f64)| (time - times[0] - rate.time(index)).abs();
    times.iter().enumerate().map(error).all(|error| error * rate.fps() <= slack)
}

/// Gives `info` a rate if the rising `times` are even, and else the times themselves.
pub(super) fn set_times(info: &mut TakeInfo, times: &[f64], slack: f64) {
    let [first, .., last] = *times else { return };
    let fps = (times.len() - 1) as f64 / (last - first);
    // Rounded times blur the rate, so the simplest one that explains them wins.
    let whole = Rate::from_fps(fps.round()).filter(|whole| (fps / whole.fps() - 1.0).abs() < 5e-4);
    let mut rates = [whole, Rate::from_fps(fps)].into_iter().flatten();
    match rates.find(|&rate| are_even(times, rate, slack)) {
        Some(rate) => info.rate = Some(rate),
        None => info.times = times.iter().map(|time| time - first).collect(),
    }
}

/// Applies the user's rates to a take with a sample on every frame.
pub(super) fn apply_rates(info: &mut TakeInfo, options: &TakeOptions) {
    if let Some(rate) = options.override_rate {
        match info.rate.replace(rate) {
            // Dropped frames stay dropped.
            Some(stated) => info.times.iter_mut().for_each(|t| *t *= stated.fps() / rate.fps()),
            None => info.times.clear(),
        }
    } else if info.times.is_empty() {
        info.rate = info.rate.or(options.fallback_rate);
    }
}

/// Applies the user's rates. They count the scene's frames, which a PC2's samples may not be.
pub(super) fn apply_options(
    stored: &mut Stored,
    options: &TakeOptions,
    warnings: &mut Warnings,
) -> Result<()> {
    let info = &mut stored.info;
    apply_rates(info, options);
    let step = stored.frames_per_sample;
    if step != 1.0 {
        let scene = info.rate.unwrap_or(Rate::DEFAULT);
        let rate = Rate::from_fps(scene.fps() / step);
        let rate = rate.ok_or_else(|| damaged(format!("it has {step} frames a sample")))?;
        let message = format!(
            "it has a sample every {} frames, so at {scene} frames a second it was read \
             at {rate} samples a second; --input-fps sets the frame rate",
            step as f32
        );
        warnings.push(WarningKind::Guessed, message);
        info.rate = Some(rate);
    }
    Ok(())
}
