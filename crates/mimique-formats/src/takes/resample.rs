//! A take at another rate, by straight lines between its frames.

use std::ops::Deref;

use mimique_core::Result;
use mimique_rig::{Frame, Rate, Take, TakeInfo, TakeKind};

/// `take` at `rate`, for the same duration. Frames are made as they are read.
///
/// `take` may be a `Box`, an `Arc` or a reference. A marker is a gap where
/// either of the frames that it lies between has a gap. Clouds can't be blended, so
/// the nearer one is used.
pub fn resampled<T>(take: T, rate: Rate) -> impl Take
where
    T: Deref<Target: Take> + Send + Sync,
{
    Resampled { info: resampled_info(take.info(), rate), take }
}

/// The size and timing that `source` has at `rate`.
pub(super) fn resampled_info(source: &TakeInfo, rate: Rate) -> TakeInfo {
    let mut info = source.clone();
    info.frame_count =
        if source.frame_count == 0 { 0 } else { rate.frame_count(source.duration()) };
    info.rate = Some(rate);
    info.times = Vec::new();
    let scale = source.rate.map_or(1.0, |old| rate.fps() / old.fps());
    info.start_frame = source.start_frame.map(|frame| frame * scale);
    info
}

struct Resampled<T> {
    take: T,
    info: TakeInfo,
}

/// Closer than this share of a frame to a source's frame, that frame is used as it is.
const ON_A_FRAME: f64 = 1e-4;

impl<T: Deref<Target: Take> + Send + Sync> Take for Resampled<T> {
    fn info(&self) -> &TakeInfo {
        &self.info
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        let (source, time) = (self.take.info(), self.info.time(index));
        if index >= self.info.frame_count {
            return self.take.read(source.frame_count, frame);
        }
        let before = match source.times.is_empty() {
            true => (time * source.rate.unwrap_or(Rate::DEFAULT).fps()) as usize,
            false => source.times.partition_point(|&t| t <= time).saturating_sub(1),
        };
        let last = source.frame_count - 1;
        if before >= last {
            return self.take.read(last, frame);
        }
        let share = (time - source.time(before)) / (source.time(before + 1) - source.time(before));
        if source.kind == TakeKind::Cloud || !(ON_A_FRAME..1.0 - ON_A_FRAME).contains(&share) {
            return self.take.read(before + usize::from(share > 0.5), frame);
        }
        let mut next = Frame::default();
        self.take.read(before, frame)?;
        self.take.read(before + 1, &mut next)?;
        frame.points.iter_mut().zip(&next.points).for_each(|(a, &b)| *a += (b - *a) * share as f32);
        if !next.valid.is_empty() {
            frame.valid.resize(next.valid.len(), true);
            frame.valid.iter_mut().zip(next.valid).for_each(|(valid, also)| *valid &= also);
        }
        Ok(())
    }
}
