//! Pairs each vertex with its mirror image.
//!
//! A piece whose polygons mirror those of a piece, often itself, is paired by walking both at once.
//! That is exact however lopsided the face is. Any other piece is paired by distance.

mod compare;
pub(crate) mod halves;
mod nearest;
mod walk;

use glam::Vec3;
use mimique_mesh::{Bounds, SurfaceIndex, SurfacePoint};
use mimique_rig::Rig;

pub(crate) use self::compare::{astray, findings, wrong_side};
use crate::face::{Face, LIDS, eyeball};

/// A vertex has no twin if nothing is within this share of the head's size of its image.
const FURTHEST: f32 = 0.06;
/// A mesh has no symmetry if a typical image is further than this share from the surface.
const LOPSIDED: f32 = 0.018;
/// On a real face it is at least this far.
const NATURAL: f32 = 0.0015;
/// The plane is fitted to about this many vertices.
const SAMPLES: usize = 300;

/// The plane between left and right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    /// The unit vector towards the subject's left.
    pub normal: Vec3,
    offset: f32,
}

impl Plane {
    /// How far `point` is to the left.
    pub fn left_of(&self, point: Vec3) -> f32 {
        point.dot(self.normal) - self.offset
    }

    pub fn image(&self, point: Vec3) -> Vec3 {
        point - 2.0 * self.left_of(point) * self.normal
    }

    pub fn reflect(&self, vector: Vec3) -> Vec3 {
        vector.reflect(self.normal)
    }

    /// The plane that best lies between the points of each pair.
    fn between(&self, pairs: &[[Vec3; 2]]) -> Self {
        let across = |[a, b]: &[Vec3; 2]| (a - b).as_dvec3() * f64::from(self.left_of(*a).signum());
        let normal = pairs.iter().map(across).sum::<glam::DVec3>().as_vec3();
        let normal = normal.try_normalize().filter(|n| n.x > 0.8).unwrap_or(self.normal);
        // Rounding must not tilt the plane of a mesh that is exactly symmetric.
        let normal = if normal.with_x(0.0).length() < 1e-5 { Vec3::X } else { normal };
        let total: f64 = pairs.iter().map(|[a, b]| f64::from(a.midpoint(*b).dot(normal))).sum();
        Self { normal, offset: (total / pairs.len() as f64) as f32 }
    }

    /// The plane between the eyes, which serves for a head that is turned or tilted.
    fn of_eyes(face: &Face) -> Option<Self> {
        let [left, right] = LIDS.map(|kind| {
            let lids = || Some(face.anatomy.closure(kind)?.bounds(&face.rest)?.center());
            eyeball(&face.anatomy, kind).map(|eye| eye.center).or_else(lids)
        });
        let normal = (left? - right?).try_normalize()?;
        Some(Self { normal, offset: left?.midpoint(right?).dot(normal) })
    }

    /// The plane of the part of `rig` that moves, and how far a typical image is from the surface.
    pub fn find(rig: &Rig, face: &Face) -> Option<(Self, f32)> {
        let (points, moving) = (&face.rest, rig.head_bounds()?);
        let index = SurfaceIndex::new(points, &face.triangles)?;
        let is_inside = |&v: &usize| {
            points[v].clamp(moving.min, moving.max).distance(points[v]) < 0.01 * face.size
        };
        let mut inside: Vec<usize> = (0..points.len()).filter(is_inside).collect();
        if inside.iter().any(|&vertex| face.is_skin[vertex]) {
            inside.retain(|&vertex| face.is_skin[vertex]);
        }
        let samples = || inside.iter().step_by(inside.len() / SAMPLES + 1).map(|&v| points[v]);
        // The better two thirds of the samples with their twins, and the mean miss of all.
        let matched = |plane: &Self| {
            let miss = |[a, b]: &[Vec3; 2]| plane.image(*a).distance(*b);
            let mut pairs: Vec<_> =
                samples().map(|p| [p, index.closest(plane.image(p)).position(points)]).collect();
            pairs.sort_by(|a, b| miss(a).total_cmp(&miss(b)));
            let mean = pairs.iter().map(miss).sum::<f32>() / pairs.len() as f32;
            pairs.truncate((2 * pairs.len()).div_ceil(3));
            (pairs, mean)
        };
        // If only one side moves so far, the middle of what moves is not the middle of the face.
        let is_moving = face.pieces_with(&inside.iter().map(|&v| v as u32).collect::<Vec<_>>());
        let of_pieces = (0..points.len()).filter(|&v| is_moving[face.piece(v as u32)]);
        let boxes = [Bounds::of(points.iter().copied()), Bounds::of(of_pieces.map(|v| points[v]))];
        let middles = boxes.into_iter().flatten().chain([moving]).map(|bounds| bounds.center().x);
        let starts =
            [0.0].into_iter().chain(middles).map(|offset| Self { normal: Vec3::X, offset });
        let starts = starts.chain(Self::of_eyes(face));
        let scored: Vec<_> = starts.map(|plane| (plane, matched(&plane).1)).collect();
        let least = scored.iter().map(|pair| pair.1).fold(f32::INFINITY, f32::min);
        let (mut plane, mut miss) = *scored.iter().find(|s| s.1 <= least + 1e-5 * face.size)?;
        for _ in 0..80 {
            let next = plane.between(&matched(&plane).0);
            match matched(&next).1 {
                less if less < miss - 1e-6 * face.size => (plane, miss) = (next, less),
                _ => break,
            }
        }
        Some((plane, miss))
    }
}

/// The mirror image of a mesh on itself.
pub(crate) struct Symmetry {
    pub plane: Plane,
    /// How far the neutral is from symmetric, from 0 to 1 for a real face or an irregular mesh.
    pub slack: f32,
    /// For each vertex, the point at its mirror image, if the mesh has one.
    pub twins: Vec<Option<SurfacePoint>>,
}

impl Symmetry {
    /// `None` if the part that moves has no counterpart across any upright plane.
    pub fn new(rig: &Rig, face: &Face) -> Option<Self> {
        let size = face.extent();
        let (plane, miss) = Plane::find(rig, face).filter(|found| found.1 < LOPSIDED * size)?;
        let near = nearest::Nearest::new(rig, face, plane);
        let walked = walk::twins(rig, face, &near);
        let twin = |vertex: usize| {
            let twin = walked[vertex].map_or_else(|| near.point(vertex), SurfacePoint::vertex);
            let miss = twin.position(&face.rest).distance(plane.image(face.rest[vertex]));
            (walked[vertex].is_some() || miss < FURTHEST * size).then_some(twin)
        };
        let twins = face.weld.iter().map(|&vertex| twin(vertex as usize)).collect();
        Some(Self { plane, slack: (miss / (NATURAL * size)).min(1.0), twins })
    }

    /// The mirror image of one offset for each vertex. A vertex with no twin gets `None`.
    pub fn mirrored<'a>(&'a self, offsets: &'a [Vec3]) -> impl Iterator<Item = Option<Vec3>> {
        self.twins.iter().map(|twin| twin.map(|twin| self.plane.reflect(twin.position(offsets))))
    }
}
