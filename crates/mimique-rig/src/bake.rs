//! A clip played on a rig, as a take.

use mimique_core::{Error, Result};

use crate::{Binding, Clip, Frame, Neck, Rate, Relaxers, Rig, Take, TakeInfo, TakeKind};

/// The rig's vertices at each frame of a clip, head pose included. Frames are posed when read.
#[derive(Clone, Debug)]
pub struct BakedTake<'a> {
    rig: &'a Rig,
    clip: &'a Clip,
    binding: &'a Binding,
    relaxers: Relaxers,
    neck: Option<Neck>,
    info: TakeInfo,
}

impl<'a> BakedTake<'a> {
    /// Plays `clip` from zero to its end at `rate`. It fails if the clip is impossibly long.
    pub fn new(rig: &'a Rig, clip: &'a Clip, binding: &'a Binding, rate: Rate) -> Result<Self> {
        let frame_count = rate.checked_frame_count(clip.duration())?;
        let mut info = TakeInfo::new(TakeKind::Mesh, frame_count, rig.mesh.points.len());
        info.rate = Some(rate);
        info.start_frame = crate::resample::start_frame(clip, rate);
        info.polygons = Some(rig.mesh.polygons.clone());
        let neck = if clip.head.is_empty() { None } else { rig.neck() };
        Ok(Self { rig, clip, binding, relaxers: Relaxers::new(rig), neck, info })
    }
}

impl Take for BakedTake<'_> {
    fn info(&self) -> &TakeInfo {
        &self.info
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        let fail =
            |problem: String, advice| Error::input(problem, advice).at(format!("frame {index}"));
        if index >= self.info.frame_count {
            let problem = format!("the clip has only {} frames", self.info.frame_count);
            return Err(fail(problem, "ask for an earlier one"));
        }
        let (time, mut controls) = (self.info.time(index), Vec::new());
        self.binding.sample(self.clip, time, &mut controls);
        let head = (self.neck, self.binding.head_at(self.clip, time));
        self.rig.pose_moved(&self.relaxers, &controls, head, &mut frame.points);
        frame.valid.clear();
        match frame.points.iter().position(|point| !point.is_finite()) {
            Some(vertex) => Err(fail(
                format!("vertex {vertex} is not a finite number"),
                "check the clip's values and head pose there",
            )),
            None => Ok(()),
        }
    }
}
