//! Reads both eyes through a take.

use glam::DVec3;
use mimique_camera::{Camera, Grey};
use mimique_core::{Error, Progress, Result, WarningKind, Warnings};
use mimique_mesh::Pose;
use mimique_rig::{Anatomy, Clip, Eyeball, Rate};
use rayon::prelude::*;

use crate::curves::{self, Readings};
use crate::eye::{LIMBUS, Prior, REACH, usual_shape};
use crate::learn::learn;
use crate::reader::Reader;
use crate::view::View;

/// The most frames that the eyes' shapes are learnt from.
const LESSONS: usize = 64;
/// The frames that are read side by side.
const BLOCK: usize = 16;
const SIDES: [&str; 2] = ["left", "right"];

/// The rotations of both eyes through a take.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gaze {
    /// `LeftEyeYaw`, `LeftEyePitch`, `RightEyeYaw` and `RightEyePitch` in radians, relative to the
    /// head. Positive yaw looks to the subject's left, and positive pitch down. Where neither eye
    /// could be read, it has a gap.
    pub clip: Clip,
    /// The number of frames in which neither eye could be read.
    pub gap_frames: usize,
    /// The left eye and the right, if they showed.
    pub eyes: [Option<SeenEye>; 2],
}

/// What the images showed of one eye. Lengths are metres.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SeenEye {
    /// The number of frames in which it was read.
    pub frames: usize,
    /// The point that it turns about, from the centre of the rig's eyeball.
    pub pivot_offset: DVec3,
    /// The width of its iris.
    pub iris_width: f64,
}

/// Each eye, if the rig has it, as both cameras saw it.
type Views = [Option<[View; 2]>; 2];

/// Where a rig has an eye.
struct Socket {
    head_from_socket: Pose,
    prior: Prior<9>,
}

impl Socket {
    fn new(ball: &Eyeball) -> Self {
        let head_from_socket = Pose { translation: ball.center.as_dvec3(), ..Pose::IDENTITY };
        Self { head_from_socket, prior: usual_shape(1000.0 * f64::from(ball.radius)) }
    }

    fn views(&self, cameras: &[Camera; 2], images: &[Grey; 2], head: Pose) -> [View; 2] {
        let iris = DVec3::Z * (self.prior.mean[2] + self.prior.mean[REACH]);
        [0, 1].map(|at| View::new(&cameras[at], &images[at], head * self.head_from_socket, iris))
    }
}

/// Finds where the eyes look in each frame of a take.
///
/// `heads` has, for each frame, the pose that takes the rig of `anatomy` into the space of
/// `cameras`, or nothing where it was lost. `images` gives a frame's two images. It is called in
/// rising order, for a sample of the frames and then for the rest. It fails if no eye can be read.
pub fn gaze(
    anatomy: &Anatomy,
    cameras: &[Camera; 2],
    (heads, rate): (&[Option<Pose>], Rate),
    mut images: impl FnMut(usize) -> Result<[Grey; 2]>,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Gaze> {
    check_eyeballs(anatomy)?;
    let sockets = [&anatomy.left_eye, &anatomy.right_eye].map(|eye| eye.as_ref().map(Socket::new));
    let tracked: Vec<_> =
        heads.iter().enumerate().filter_map(|(frame, head)| Some((frame, (*head)?))).collect();
    progress.begin("Reading the eyes", tracked.len() as u64);
    let mut look = |frames: &[(usize, Pose)]| -> Result<Vec<_>> {
        let cut = |&(frame, head): &(usize, Pose)| {
            let pair = images(frame)?;
            let of = |eye: usize| Some(sockets[eye].as_ref()?.views(cameras, &pair, head));
            let views: [_; 2] = rayon::join(|| of(0), || of(1)).into();
            progress.advance(1).map(|()| (frame, views))
        };
        frames.iter().map(cut).collect()
    };

    let (mut lessons, mut rest) = (Vec::new(), Vec::new());
    for (at, frame) in tracked.iter().enumerate() {
        let is_due = at * LESSONS >= lessons.len() * tracked.len();
        if is_due { &mut lessons } else { &mut rest }.push(*frame);
    }
    let lessons = look(&lessons)?;
    let readers = learn([0, 1].map(|eye| {
        let frames = lessons.iter().filter_map(|(_, eyes)| eyes[eye].as_ref()).collect();
        Some((sockets[eye].as_ref()?.prior, frames))
    }));

    let mut readings: Vec<Readings> = vec![[None; 2]; heads.len()];
    let mut read = |block: Vec<(usize, Views)>| {
        let both = block.par_iter().map(|(frame, eyes)| {
            let angles = |eye: usize| {
                let [yaw, pitch, ..] = readers[eye]?.read(eyes[eye].as_ref()?)?.sighting.stance;
                Some([yaw, pitch])
            };
            (*frame, [0, 1].map(angles))
        });
        both.collect::<Vec<_>>().into_iter().for_each(|(frame, eyes)| readings[frame] = eyes);
    };
    read(lessons);
    if readers.iter().any(Option::is_some) {
        rest.chunks(BLOCK).try_for_each(|block| look(block).map(&mut read))?;
    }
    summary(&readers, &readings, rate, warnings)
}

/// Fails if `anatomy` has no eye to read.
pub fn check_eyeballs(anatomy: &Anatomy) -> Result<()> {
    if anatomy.left_eye.is_none() && anatomy.right_eye.is_none() {
        let advice = "name their vertices in the rig's setup file";
        return Err(Error::input("no eyeballs were found in the rig", advice));
    }
    Ok(())
}

fn summary(
    readers: &[Option<Reader>; 2],
    readings: &[Readings],
    rate: Rate,
    warnings: &mut Warnings,
) -> Result<Gaze> {
    let eyes = [0, 1].map(|eye| {
        let shape = readers[eye].as_ref()?.shape();
        let frames = readings.iter().filter(|eyes| eyes[eye].is_some()).count();
        let pivot_offset = DVec3::from_slice(shape) / 1000.0;
        (frames > 0).then_some(SeenEye { frames, pivot_offset, iris_width: shape[LIMBUS] / 500.0 })
    });
    if eyes == [None, None] {
        let advice = "check that the eyes are open, in focus and in view of both cameras, and \
                      that the rig lies on the clouds";
        return Err(Error::input("no iris was found in the footage", advice));
    }
    if let Some(eye) = eyes.iter().position(Option::is_none) {
        let (lost, other) = (SIDES[eye], SIDES[1 - eye]);
        let message = format!("the {lost} eye could not be read, so it follows the {other}");
        warnings.push(WarningKind::Missing, message);
    }
    let gap_frames = readings.iter().filter(|eyes| **eyes == [None, None]).count();
    // Blinks take a tenth of the time at most.
    if 3 * gap_frames > readings.len() {
        let message = format!(
            "neither eye could be read in {gap_frames} of {} frames; the gaze bridges each gap",
            readings.len()
        );
        warnings.push(WarningKind::Missing, message);
    }
    Ok(Gaze { clip: curves::clip(readings, rate), gap_frames, eyes })
}
