//! Bodies as points and triangles, kept from one frame to the next.

use std::sync::{Arc, OnceLock, Weak};

use glam::{Affine3A, Vec3};
use mimique_mesh::Bounds;
use mimique_rig::{Neck, Relaxers, Rig};

use super::stage::{Body, Form};

/// What is worked out once for a rig.
pub(super) struct Prepared {
    pub triangles: Vec<[u32; 3]>,
    motion: OnceLock<(Relaxers, Option<Neck>)>,
    head: OnceLock<Bounds>,
}

impl Prepared {
    pub fn head(&self, rig: &Rig) -> Bounds {
        *self.head.get_or_init(|| mimique_render::head_bounds(rig))
    }
}

#[derive(Default)]
pub(super) struct Geometry {
    rigs: Vec<(Weak<Rig>, Arc<Prepared>)>,
    posed: Vec<Option<(Body, Arc<[Vec3]>)>>,
}

impl Geometry {
    pub fn surface(&mut self, rig: &Arc<Rig>) -> Arc<Prepared> {
        self.rigs.retain(|known| known.0.strong_count() > 0);
        if let Some(known) = self.rigs.iter().find(|known| known.0.as_ptr() == Arc::as_ptr(rig)) {
            return known.1.clone();
        }
        // Undo keeps old rigs alive, and few of them are shown again.
        self.rigs.drain(..self.rigs.len().saturating_sub(4));
        let (triangles, motion, head) =
            (rig.mesh.polygons.triangles(), OnceLock::new(), OnceLock::new());
        self.rigs
            .push_mut((Arc::downgrade(rig), Arc::new(Prepared { triangles, motion, head })))
            .1
            .clone()
    }

    /// The points of `body`, which has this `index` on the stage, in the viewport's world.
    pub fn points(&mut self, index: usize, body: &Body) -> Arc<[Vec3]> {
        self.posed.resize(self.posed.len().max(index + 1), None);
        if let Some((_, points)) = self.posed[index].as_ref().filter(|old| old.0.lies_as(body)) {
            return points.clone();
        }
        let mut points = match &body.form {
            Form::Rig { rig, controls, head } => {
                let (prepared, mut points) = (self.surface(rig), Vec::new());
                let (relaxers, neck) =
                    prepared.motion.get_or_init(|| (Relaxers::new(rig), rig.neck()));
                rig.pose_moved(relaxers, controls, (*neck, *head), &mut points);
                points.into()
            }
            Form::Mesh { points, .. } | Form::Points { points, .. } => points.clone(),
        };
        if body.place != Affine3A::IDENTITY {
            points = points.iter().map(|&point| body.place.transform_point3(point)).collect();
        }
        self.posed[index] = Some((body.clone(), points.clone()));
        points
    }
}
