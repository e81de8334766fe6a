//! Catches blinks and sudden moves of the jaw, which are too quick for the samples to follow.
//!
//! The part is drawn at several stops along its move, and compared with the cloud cell by cell.

use glam::{Vec2, Vec3};
use mimique_fit::follow::Guess;
use mimique_rig::Rig;

use crate::cloud::Cloud;
use crate::depths::{Depths, SIDE};
use crate::face::Face;
use crate::view::affine;

/// How one kind of opening is swept. Lengths are millimetres.
struct Manner {
    stops: usize,
    /// How far beside, above and below the opening the cloud is compared.
    margins: [f32; 3],
    /// The most that a cell costs if the cloud is in front of the rig there, and if it is behind.
    limits: [f32; 2],
    /// The part moves only if that lowers the mean cost by this much.
    gain: f32,
}

/// Lashes stand in front of an eye, so only what lies behind the rig is sure to contradict it.
const LID: Manner = Manner { stops: 6, margins: [0.0, 5.0, 4.0], limits: [1.5, 5.0], gain: 0.05 };
const MOUTH: Manner =
    Manner { stops: 12, margins: [10.0, 0.0, 75.0], limits: [6.0, 6.0], gain: 0.1 };
/// The millimetres beyond the margins that are drawn.
const SURROUND: f32 = 8.0;

/// An eye or the jaw, as a small mesh of its own.
pub struct Sweep {
    opening: usize,
    manner: Manner,
    /// The corners of what is compared, in head space.
    window: [Vec3; 2],
    vertices: Vec<usize>,
    /// How far the whole move takes each.
    offsets: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

impl Sweep {
    /// For the face's opening of this number.
    pub fn new(rig: &Rig, face: &Face, index: usize) -> Self {
        let (opening, mm) = (&face.openings[index], face.ball.mm());
        let manner = if opening.is_mouth { MOUTH } else { LID };
        let [beside, above, below] = manner.margins.map(|margin| margin * mm);
        let low = opening.bounds.min.truncate() - Vec2::new(beside, below);
        let high = opening.bounds.max.truncate() + Vec2::new(beside, above);
        let is_near = |&vertex: &u32| {
            let point = face.rest[vertex as usize].truncate();
            point.distance(point.clamp(low, high)) < SURROUND * mm
        };
        let near: Vec<_> =
            face.solid.iter().filter(|corners| corners.iter().any(is_near)).collect();
        let mut vertices: Vec<_> = near.iter().copied().flatten().map(|&v| v as usize).collect();
        vertices.sort_unstable();
        vertices.dedup();
        let own = |vertex: u32| vertices.partition_point(|&other| other < vertex as usize) as u32;
        let triangles = near.iter().map(|corners| corners.map(own)).collect();
        let moved = rig.pose(&opening.apply(rig, &rig.graph.defaults(), 1.0));
        let offsets = vertices.iter().map(|&vertex| moved[vertex] - face.rest[vertex]).collect();
        let window = [low, high].map(|corner| corner.extend(opening.bounds.center().z));
        Self { opening: index, manner, window, vertices, offsets, triangles }
    }

    /// Moves the part in `guess`, whose mesh is `points`, if it fits `cloud` better elsewhere.
    pub fn search(
        &self,
        (rig, face): (&Rig, &Face),
        cloud: &Cloud,
        points: &[Vec3],
        guess: &mut Guess,
    ) -> bool {
        let (opening, view, mm) = (&face.openings[self.opening], &cloud.view, face.ball.mm());
        let view_from_head = view.from_cloud * affine(guess.head);
        let [a, b] =
            self.window.map(|corner| view.pixel(view_from_head.transform_point3(corner)) / 2.0);
        let span =
            |axis: usize| a[axis].min(b[axis]) as usize..(a[axis].max(b[axis]) as usize).min(SIDE);
        let cells = span(1).flat_map(|y| span(0).map(move |x| y * SIDE + x));
        let seen: Vec<_> = cells.filter_map(|cell| Some((cell, cloud.depth(cell)?))).collect();
        let Manner { stops, limits: [before, behind], gain, .. } = self.manner;
        let cost = |change: f64| {
            let moved = self
                .vertices
                .iter()
                .zip(&self.offsets)
                .map(|(&v, &by)| points[v] + by * change as f32);
            let depths =
                Depths::draw(view, view_from_head, &moved.collect::<Vec<_>>(), &self.triangles);
            let misses = seen.iter().map(|&(cell, depth)| (depth - depths.0[cell]) / mm);
            misses.map(|miss| miss.clamp(-before, behind).abs()).sum::<f32>()
                / seen.len().max(1) as f32
        };
        let now = opening.share(rig, &guess.controls);
        let changes = (0..stops).map(|stop| stop as f64 / (stops - 1) as f64 - now);
        let best = changes.map(|change| (change, cost(change))).min_by(|a, b| a.1.total_cmp(&b.1));
        let better = best.filter(|best| best.1 < cost(0.0) - gain);
        better
            .map(|(change, _)| guess.controls = opening.apply(rig, &guess.controls, change))
            .is_some()
    }
}
