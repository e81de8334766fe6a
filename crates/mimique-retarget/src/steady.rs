//! Takes the head's motion out of a mesh take.
//!
//! No part of a face is still, but some parts hardly move. A few frames are aligned, the vertices
//! that strayed least get the most weight, and that is repeated.

use glam::{DVec3, Vec3};
use mimique_core::Result;
use mimique_mesh::{Pose, fit_pose};
use mimique_rig::{Frame, Take};

/// About how many vertices and frames are looked at.
const VERTICES: usize = 1500;
const FRAMES: usize = 48;
const ROUNDS: usize = 14;

/// A take whose frames are read with the head where the neutral has it.
pub struct Steady<'a> {
    take: &'a dyn Take,
    /// Vertices, with their places at rest and their weights.
    anchors: Vec<(usize, DVec3, f64)>,
}

impl<'a> Steady<'a> {
    /// Only the vertices that `is_head` accepts are trusted.
    pub fn new(
        take: &'a dyn Take,
        neutral: &[Vec3],
        is_head: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let head: Vec<_> = (0..neutral.len()).filter(|&vertex| is_head(vertex)).collect();
        let chosen = head.iter().step_by((head.len() / VERTICES) | 1);
        let mut anchors: Vec<_> = chosen.map(|&v| (v, neutral[v].as_dvec3(), 1.0)).collect();
        let (count, mut frame) = (take.info().frame_count, Frame::default());
        let mut samples: Vec<Vec<DVec3>> = Vec::new();
        for index in (0..count).step_by(count.div_ceil(FRAMES).max(1)) {
            take.read(index, &mut frame)?;
            samples.push(anchors.iter().map(|anchor| frame.points[anchor.0].as_dvec3()).collect());
        }
        for _ in 0..ROUNDS {
            let mut strays = vec![0.0; anchors.len()];
            for sample in &samples {
                let pose = fit_pose(sample.iter().zip(&anchors).map(|(&p, a)| (p, a.1, a.2)));
                for ((stray, &point), anchor) in strays.iter_mut().zip(sample).zip(&anchors) {
                    *stray += pose.apply(point).distance_squared(anchor.1);
                }
            }
            // The stillest tenth count alike, so that a few close vertices can't take over.
            let mut sorted = strays.clone();
            sorted.sort_by(f64::total_cmp);
            let least = sorted.get(sorted.len() / 10).map_or(1.0, |stray| stray + 1e-14);
            for (anchor, stray) in anchors.iter_mut().zip(strays) {
                anchor.2 = (least / (least + stray)).powi(2);
            }
        }
        Ok(Self { take, anchors })
    }

    /// Reads a frame without the head's motion, and returns that motion.
    pub fn read(&self, index: usize, frame: &mut Frame) -> Result<Pose> {
        self.take.read(index, frame)?;
        let head = fit_pose(self.anchors.iter().map(|a| (a.1, frame.points[a.0].as_dvec3(), a.2)));
        let undo = head.inverse();
        let undo = glam::DAffine3::from_rotation_translation(undo.rotation, undo.translation);
        frame.points.iter_mut().for_each(|p| *p = undo.transform_point3(p.as_dvec3()).as_vec3());
        Ok(head)
    }
}
