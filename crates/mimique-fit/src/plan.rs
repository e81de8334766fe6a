//! What stays the same for every frame of one kind of take.

use glam::DVec3;
use mimique_core::Result;
use mimique_mesh::Bounds;
use mimique_rig::{Anatomy, Rig, TakeKind};

use crate::closure::Closures;
use crate::controls::{Column, columns};
use crate::gaze::Gaze;
use crate::manifold::{self, Manifold};
use crate::{FitOptions, Role};

/// The size of an adult's head by [`Rig::head_size`], in millimetres.
const ADULT_HEAD_MM: f64 = 250.0;

/// The unknowns, and the terms that don't compare points.
#[derive(Clone, Debug)]
pub struct Plan {
    pub roles: Vec<Role>,
    pub columns: Vec<Column>,
    pub gaze: Gaze,
    pub closures: Closures,
    pub manifold: Option<Manifold>,
    /// A millimetre, scaled to this head. Energies are mean squares of it.
    pub unit: f64,
    /// The middle of the head.
    pub center: DVec3,
}

/// The box that sets a fit's scale: the head's, unless the shapes move only a speck of the mesh.
pub fn head_bounds(rig: &Rig) -> Option<Bounds> {
    let (head, whole) = (rig.head_bounds()?, Bounds::of(rig.mesh.points.iter().copied())?);
    let least = (whole.size().max_element() / 10.0).min(ADULT_HEAD_MM as f32 / 1000.0);
    let padding = (least - head.size().max_element()).max(0.0) / 2.0;
    Some(Bounds { min: head.min - padding, max: head.max + padding })
}

/// A millimetre, scaled to `head`.
pub fn unit(head: Bounds) -> f64 {
    let size = f64::from(head.size().max_element());
    if size > 0.0 { size / ADULT_HEAD_MM } else { 1.0 }
}

impl Plan {
    pub fn new(
        rig: &Rig,
        anatomy: &Anatomy,
        options: &FitOptions,
        roles: &[Role],
        kind: TakeKind,
        head: Bounds,
    ) -> Result<Self> {
        let unit = unit(head);
        let is_mesh = kind == TakeKind::Mesh;
        let gaze = Gaze::new(rig, anatomy, &options.gaze, roles, is_mesh)?;
        let mut roles = roles.to_vec();
        gaze.controls().for_each(|control| roles[control] = Role::Gaze);
        if !is_mesh {
            manifold::hold_unseen_gaze(rig, options, &mut roles);
        }
        // Markers don't show where lips and lids meet.
        let closures = if is_mesh { &anatomy.closures[..] } else { &[] };
        let distance = options.closure_distance_mm * unit;
        let mut columns = columns(&rig.graph, &roles, options);
        let manifold = Manifold::new(rig, &columns)?;
        // Strains have links, but their energy has one hollow.
        columns.iter_mut().for_each(|column| column.winding &= manifold.is_none());
        Ok(Self {
            columns,
            manifold,
            closures: Closures::new(rig, closures, options.closure_weight, distance, unit),
            center: head.center().as_dvec3(),
            roles,
            gaze,
            unit,
        })
    }
}
