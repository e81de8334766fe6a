//! Putting a scene in a pose.

use glam::{BVec3, Vec3};
use mimique_core::{Error, Result};
use mimique_mesh::{Bounds, Pose};

use super::deform::{Motion, Shaping, matrix};
use super::{Scene, grown};

impl Scene {
    /// Gives each control a value, moves the `head`, and lets the fur follow until `time` seconds.
    pub fn pose(&mut self, controls: &[f64], head: Pose, time: f64) -> Result<()> {
        let (rig, count) = (&self.rig, self.rig.graph.controls().len());
        if controls.len() != count || !controls.iter().all(|value| value.is_finite()) {
            let problem = format!("{} values can't pose {count} controls", controls.len());
            return Err(Error::usage(problem, "give a finite number for each control"));
        }
        let values = rig.graph.evaluate(controls);
        let (turn, world_from_rig) = self.neck.map_or((None, head), |neck| {
            let (turn, whole) = neck.split(head);
            (Some((neck.joint, turn)), whole)
        });
        let joints = rig.skeleton.turned_motions(&values, turn);
        let weights: Vec<_> = rig.shapes.iter().map(|shape| values[shape.node] as f32).collect();
        let mut points = Vec::new();
        let shaping = if rig.relaxations.iter().any(|relaxation| values[relaxation.node] > 0.0) {
            rig.shape_into(&values, &mut points);
            self.relaxers.apply(&values, &mut points);
            Shaping::Points(&points)
        } else {
            Shaping::Weights(&weights)
        };
        let motion = Motion { shaping, joints: &joints, world_from_rig, world_from_head: head };
        self.apply(&motion, self.whole, time)
    }

    /// As [`Scene::pose`], given the place of every vertex in the head's own space.
    pub fn pose_points(&mut self, points: &[Vec3], head: Pose, time: f64) -> Result<()> {
        let count = self.rig.mesh.points.len();
        if points.len() != count || !points.iter().all(|point| point.is_finite()) {
            let problem = format!("{} points can't pose {count} vertices", points.len());
            return Err(Error::usage(problem, "give a finite point for each vertex"));
        }
        let whole = Bounds::of(points.iter().copied())
            .map_or(self.whole, |own| grown(own, 0.5 * self.extent.head));
        let shaping = Shaping::Points(points);
        let motion = Motion { shaping, joints: &[], world_from_rig: head, world_from_head: head };
        self.apply(&motion, whole, time)
    }

    /// Deforms the mesh, which then lies within `whole` in the rig's own space.
    fn apply(&mut self, motion: &Motion<'_>, whole: Bounds, time: f64) -> Result<()> {
        let (gpu, world_from_head) = (&self.gpu, matrix(motion.world_from_head));
        if !(world_from_head.is_finite() && time.is_finite()) {
            return Err(Error::usage(
                "the head's pose or the time is unusable",
                "give finite numbers",
            ));
        }
        let moved = |corner: u32| {
            let sides = BVec3::new(corner & 1 > 0, corner & 2 > 0, corner & 4 > 0);
            matrix(motion.world_from_rig)
                .transform_point3(Vec3::select(sides, whole.max, whole.min))
        };
        self.extent.whole = Bounds::of((0..8).map(moved)).unwrap_or(whole);
        self.world_from_head = world_from_head;
        gpu.guarded(|| {
            let mut encoder = gpu.device().create_command_encoder(&Default::default());
            self.deformer.pose(gpu, &mut encoder, motion);
            if let Some(fur) = &mut self.fur {
                if std::mem::take(&mut self.is_reset) {
                    fur.reset();
                }
                fur.advance(&mut encoder, time);
            }
            gpu.queue().submit([encoder.finish()]);
            Ok(())
        })
    }
}
