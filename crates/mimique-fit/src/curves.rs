//! Turns solved frames into a clip.

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_mesh::Pose;
use mimique_rig::{Clip, Curve, HeadKey, Rate, Rig, Span, Start, TakeInfo};
use rayon::prelude::*;

use crate::frame::Solved;

/// Values are rounded to this many parts in one, which is finer than any take and keeps files short.
const PRECISION: f64 = 1e6;

/// A clip with a key on every frame of the take. Frames that weren't solved are bridged and marked.
pub fn clip(
    rig: &Rig,
    info: &TakeInfo,
    solved: Vec<Solved>,
    moving_head: bool,
    warnings: &mut Warnings,
) -> Result<Clip> {
    let mut clip = Clip::default();
    let lost = info.frame_count - solved.len();
    let frames = bridge(info, solved, &mut clip.gaps).ok_or_else(|| {
        Error::input(
            "no frame shows enough markers to be fitted",
            "check the take and the marker map",
        )
    })?;
    if lost > 0 {
        let message = format!(
            "{lost} frames show too few markers; the curves bridge them, and the clip marks them as gaps"
        );
        warnings.push(WarningKind::Missing, message);
    }
    let names: Vec<_> = rig.graph.controls().map(|node| &node.name).collect();
    let curve = |(control, name): (usize, &String)| {
        // Adding zero turns −0 into 0.
        let value =
            |frame: &Solved| (frame.controls[control] * PRECISION).round() / PRECISION + 0.0;
        Curve::from_samples(name, frames.iter().map(|frame| (frame.time, value(frame))))
    };
    clip.curves = names.into_par_iter().enumerate().map(curve).collect();
    if moving_head {
        let mut last = glam::DQuat::IDENTITY;
        let key = |Solved { time, head, .. }: &Solved| {
            last = if head.rotation.dot(last) < 0.0 { -head.rotation } else { head.rotation };
            HeadKey::new(*time, Pose { rotation: last, ..*head })
        };
        clip.head = frames.iter().map(key).collect();
    }
    clip.rate = Some(info.rate.unwrap_or(Rate::DEFAULT));
    clip.start = info.start_frame.map(Start::Frame);
    Ok(clip)
}

/// Fills the frames that `solved` lacks, and notes their spans. `None` if it lacks all.
pub fn bridge(info: &TakeInfo, solved: Vec<Solved>, gaps: &mut Vec<Span>) -> Option<Vec<Solved>> {
    let mut frames: Vec<Solved> = Vec::with_capacity(info.frame_count);
    for next in solved.into_iter().map(Some).chain([None]) {
        let missing = frames.len()..next.as_ref().map_or(info.frame_count, |next| next.index);
        if !missing.is_empty() {
            let from = frames.last().or(next.as_ref())?.clone();
            let to = next.as_ref().unwrap_or(&from);
            let (start, end) =
                (from.time.min(info.time(missing.start)), to.time.max(info.time(missing.end - 1)));
            gaps.push(Span { start, end });
            for index in missing {
                let mut frame = Solved { index, time: info.time(index), ..from.clone() };
                if to.time > from.time {
                    frame.blend(to, (frame.time - from.time) / (to.time - from.time));
                }
                frames.push(frame);
            }
        }
        frames.extend(next);
    }
    Some(frames)
}
