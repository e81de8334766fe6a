//! Bandage and relax as brushes. A stroke is a mask, so it does what the command does with it.

use glam::Vec3;
use mimique_check::{mirror_points, opposite_shape};
use mimique_core::{Progress, Result};
use mimique_mesh::{Adjacency, SurfacePoint, ramp};
use mimique_rig::Rig;

use crate::surface::tool::{Edit, Region, Tool};
use crate::surface::{LEAST_TURN_DEGREES, shapes};
use crate::{BandageOptions, RelaxOptions};

/// What a stroke does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Brush {
    /// Refills the skin from what is round it. A shape keeps the neutral's detail.
    Bandage(BandageOptions),
    /// Brings a shape back to the neutral's edge flow, or evens out the neutral's own.
    Relax(RelaxOptions),
}

/// One touch of a brush.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dab {
    /// Its middle.
    pub at: SurfacePoint,
    /// How far it reaches, in metres.
    pub radius: f32,
    /// Whether it takes in all that is so near. Otherwise it spreads over the skin, and reaches
    /// neither the teeth nor across an open mouth.
    pub goes_through: bool,
}

/// One stroke of a brush.
#[derive(Clone, Debug, PartialEq)]
pub struct Stroke {
    /// What it does.
    pub brush: Brush,
    /// The shape that it changes, or `None` for the neutral.
    pub shape: Option<usize>,
    /// How much it changes each vertex, from 0 to 1.
    pub mask: Vec<f32>,
    /// Whether its mirror image is stroked too: on the shape for the other side, if there is one.
    pub symmetric: bool,
}

/// The value of each control in the pose that shows `shape`, or else the neutral.
pub fn shape_pose(rig: &Rig, shape: Option<usize>) -> Vec<f64> {
    let Some(node) = shape.map(|shape| rig.shapes[shape].node) else { return rig.graph.defaults() };
    let [up, down] = [1.0, -1.0].map(|full| rig.graph.controls_for(node, full));
    let shown = |controls: &[f64]| rig.graph.evaluate(controls)[node].abs();
    if shown(&down) > shown(&up) { down } else { up }
}

/// What brushes need to know of a mesh. It serves until the polygons change.
#[derive(Clone, Debug)]
pub struct Sculptor {
    head_size: f32,
    weld: Vec<u32>,
    adjacency: Adjacency,
    twins: Option<Vec<Option<SurfacePoint>>>,
}

impl Sculptor {
    /// Finds the seams and the symmetry of `rig`, which is too slow for every stroke.
    pub fn new(rig: &Rig) -> Self {
        let weld = rig.weld_map();
        let adjacency = Adjacency::new(weld.len(), &rig.mesh.polygons, Some(&weld));
        Self { head_size: rig.head_size(), weld, adjacency, twins: mirror_points(rig) }
    }

    /// So many `percent` of the head's size, in metres.
    pub fn reach(&self, percent: f64) -> f32 {
        self.head_size * percent as f32 / 100.0
    }

    /// Whether the head is symmetric enough for strokes to be mirrored.
    pub fn has_symmetry(&self) -> bool {
        self.twins.is_some()
    }

    /// The mirror image of `mask`, unless the head has no symmetry.
    pub fn mirrored(&self, mask: &[f32]) -> Option<Vec<f32>> {
        let at = |twin: SurfacePoint| twin.terms().map(|(v, share)| mask[v] * share).sum::<f32>();
        Some(self.twins.as_ref()?.iter().map(|twin| twin.map_or(0.0, at)).collect())
    }

    /// Raises `mask` to 1 under `dab` on the posed `points`, fading over its outer half.
    pub fn dab(&self, points: &[Vec3], dab: Dab, mask: &mut [f32]) {
        let center = dab.at.position(points);
        let weight = |point: Vec3| ramp(1.0, 0.5, point.distance(center) / dab.radius);
        let mut is_reached = vec![dab.goes_through; points.len()];
        let mut open = dab.at.vertices.map(|vertex| self.weld[vertex as usize]).to_vec();
        while let Some(vertex) = open.pop().map(|vertex| vertex as usize) {
            if !is_reached[vertex] && weight(points[vertex]) > 0.0 {
                is_reached[vertex] = true;
                open.extend(self.adjacency.of(vertex));
            }
        }
        for (raised, &first) in mask.iter_mut().zip(&self.weld) {
            if is_reached[first as usize] {
                *raised = raised.max(weight(points[first as usize]));
            }
        }
    }

    /// Shows `stroke` on `points`, which are the rig in its [`shape_pose`].
    pub fn preview(&self, rig: &Rig, stroke: &Stroke, points: &mut [Vec3]) -> Result<()> {
        let (_, mask) = self.passes(rig, stroke).swap_remove(0);
        self.prepare(rig, stroke, mask)?(points);
        Ok(())
    }

    /// Makes `stroke` part of `rig`.
    pub fn apply(&self, rig: &mut Rig, stroke: &Stroke) -> Result<()> {
        for (shape, mask) in self.passes(rig, stroke) {
            let edit = self.prepare(rig, stroke, mask)?;
            if let Some(shape) = shape {
                let edited = shapes::edited(rig, &[shape], &edit, &Progress::default())?;
                drop(edit);
                rig.shapes = edited;
            } else {
                let mut points = rig.mesh.points.clone();
                edit(&mut points);
                drop(edit);
                rig.mesh.points = points;
            }
        }
        Ok(())
    }

    /// Each shape that `stroke` changes, with its mask. The stroke's own comes first.
    fn passes(&self, rig: &Rig, stroke: &Stroke) -> Vec<(Option<usize>, Vec<f32>)> {
        let Stroke { shape, mask, symmetric, .. } = stroke;
        let Some(image) = symmetric.then(|| self.mirrored(mask)).flatten() else {
            return vec![(*shape, mask.clone())];
        };
        match shape.and_then(|shape| opposite_shape(rig, shape)) {
            Some(other) => vec![(*shape, mask.clone()), (Some(other), image)],
            None => vec![(*shape, image.iter().zip(mask).map(|(a, &b)| a.max(b)).collect())],
        }
    }

    fn prepare<'a>(&self, rig: &'a Rig, stroke: &Stroke, mask: Vec<f32>) -> Result<Edit<'a>> {
        let tool = match (stroke.brush, stroke.shape) {
            (Brush::Bandage(options), Some(_)) => Tool::Offsets(options),
            (Brush::Bandage(options), None) => Tool::Positions(options),
            (Brush::Relax(options), Some(_)) => Tool::Relax(options),
            (Brush::Relax(mut options), None) => {
                // The neutral is its own rest mesh, which would hold it where it is.
                options.rest_influence = 0.0;
                Tool::Relax(options)
            }
        };
        tool.validate()?;
        let least_turn = LEAST_TURN_DEGREES.to_radians();
        tool.prepare(Region { mesh: &rig.mesh, weld: self.weld.clone(), mask, least_turn })
    }
}
