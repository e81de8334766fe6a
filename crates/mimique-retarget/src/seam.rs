//! Measures the gaps between lips or lids, and moves the skin round them to other gaps.

use glam::Vec3;
use mimique_mesh::{Adjacency, SurfacePoint, pieces, ramp};
use mimique_rig::{Anatomy, Closure, ClosureKind, Rig};

/// How far the skin yields round lips and round lids, in widths of the opening.
const REACH: [f32; 2] = [0.4, 0.5];
/// The share of a change that the upper lip, and the upper lid, makes.
const UPPER_SHARE: [f32; 2] = [0.4, 0.8];
/// Gaps are copied in full up to the first of these shares of the width, and not beyond the second.
const NEARLY_SHUT: [f32; 2] = [0.04, 0.14];
/// A gap at rest below this share of the width is no opening.
const SHUT: f32 = 0.008;
/// Many rigs leave a slit when they shut. One below this share of the widest gap at rest is none.
const SLIT: f32 = 0.15;

/// A vertex that yields.
#[derive(Clone, Copy, Debug)]
struct Yielding {
    vertex: u32,
    /// How far it rises as the gap widens by one.
    share: f32,
    /// Its place from one corner to the other.
    along: f32,
}

/// The lips, or one pair of lids.
#[derive(Clone, Debug)]
pub struct Seam {
    kind: ClosureKind,
    direction: Vec3,
    pairs: Vec<[SurfacePoint; 2]>,
    /// Each pair's place, from 0 at the −X end to 1 at the other.
    along: Vec<f32>,
    width: f32,
    rest: Vec<f32>,
    skin: Vec<Yielding>,
}

/// All the seams of one head.
#[derive(Clone, Debug, Default)]
pub struct Seams(Vec<Seam>);

/// What the seams of one head share while they are made.
struct Surface<'a> {
    points: &'a [Vec3],
    weld: Vec<u32>,
    edges: Adjacency,
    pieces: Vec<u32>,
    is_solid: Vec<bool>,
}

impl Seams {
    /// Those of `anatomy`, on `rig` with its vertices at `rest`.
    pub fn new(rig: &Rig, anatomy: &Anatomy, rest: &[Vec3]) -> Self {
        let (weld, polygons) = (rig.weld_map(), &rig.mesh.polygons);
        let mut is_solid = vec![false; rest.len()];
        let eyes = anatomy.left_eye.iter().chain(&anatomy.right_eye).map(|eye| &eye.vertices);
        eyes.chain(&anatomy.rigid_pieces).flatten().for_each(|&v| is_solid[v as usize] = true);
        let surface = Surface {
            points: rest,
            edges: Adjacency::new(rest.len(), polygons, Some(&weld)),
            pieces: pieces(rest.len(), polygons, Some(&weld)),
            weld,
            is_solid,
        };
        Self(anatomy.closures.iter().filter_map(|closure| Seam::new(closure, &surface)).collect())
    }

    /// Each of them.
    pub fn iter(&self) -> std::slice::Iter<'_, Seam> {
        self.0.iter()
    }

    /// Where `other`'s are nearly shut in `theirs`, makes these as nearly shut in `points`.
    pub fn shut_like(&self, points: &mut [Vec3], other: &Self, theirs: &[Vec3]) {
        for seam in &self.0 {
            if let Some(model) = other.0.iter().find(|model| model.kind == seam.kind) {
                seam.shut_like(points, model, &model.gaps(theirs), SLIT);
            }
        }
    }

    /// Where these are nearly shut in `before`, gives them the same gaps in `points`.
    pub fn keep_shut(&self, points: &mut [Vec3], before: &[Vec3]) {
        self.0.iter().for_each(|seam| seam.shut_like(points, seam, &seam.gaps(before), 0.0));
    }
}

impl Seam {
    fn new(closure: &Closure, surface: &Surface) -> Option<Self> {
        let points = surface.points;
        let across = |pair: &[SurfacePoint; 2]| pair[0].position(points).x;
        let mut pairs: Vec<_> = closure.stations.iter().map(|s| s.contact_points()).collect();
        pairs.sort_by(|a, b| across(a).total_cmp(&across(b)));
        let start = across(pairs.first()?);
        let width = Some(across(pairs.last()?) - start).filter(|&width| width > 0.0)?;
        let mut seam = Self {
            kind: closure.kind,
            direction: closure.direction,
            along: pairs.iter().map(|pair| (across(pair) - start) / width).collect(),
            pairs,
            width,
            rest: Vec::new(),
            skin: Vec::new(),
        };
        seam.rest = seam.gaps(points);
        seam.skin = seam.yielding(surface, start);
        Some(seam)
    }

    fn yielding(&self, surface: &Surface, start: f32) -> Vec<Yielding> {
        let Surface { points, weld, .. } = surface;
        let kind = usize::from(self.kind != ClosureKind::Lips);
        let reach = REACH[kind] * self.width;
        let [upper, lower] = [0, 1].map(|side| {
            let margin = self.pairs.iter().flat_map(|pair| pair[side].terms());
            surface.edges.ways(points, margin.map(|term| (weld[term.0] as usize, 0.0)), 3.0 * reach)
        });
        let on_skin = |vertex: usize| {
            let [a, b] = [&upper, &lower].map(|ways| ways[weld[vertex] as usize].length);
            let [a, b] = [a, b].map(|length| length.min(3.0 * reach));
            let side = (2.0 * (b - a) / (a + b).max(f32::MIN_POSITIVE)).clamp(-1.0, 1.0);
            let own = if side > 0.0 { UPPER_SHARE[kind] } else { 1.0 - UPPER_SHARE[kind] };
            let share = side * own * ramp(reach, 0.1 * reach, a.min(b));
            let along = (points[vertex].x - start) / self.width;
            (share != 0.0).then_some(Yielding { vertex: vertex as u32, share, along })
        };
        let mut skin: Vec<_> = (0..points.len()).filter_map(on_skin).collect();
        if kind == 1 {
            // Lashes and films go with the lid that is nearest.
            let piece = surface.pieces[self.pairs[0][0].vertices[0] as usize];
            let middle = self.pairs[self.pairs.len() / 2][0].position(points);
            let is_rider = |&vertex: &usize| {
                surface.pieces[vertex] != piece
                    && !surface.is_solid[vertex]
                    && points[vertex].distance(middle) < self.width
            };
            let ride = |vertex: usize| {
                let away = |own: &&Yielding| {
                    points[own.vertex as usize].distance_squared(points[vertex]).to_bits()
                };
                Some(Yielding { vertex: vertex as u32, ..*skin.iter().min_by_key(away)? })
            };
            let riders: Vec<_> = (0..points.len()).filter(is_rider).filter_map(ride).collect();
            skin.extend(riders);
        }
        skin
    }

    /// Which opening it is.
    pub fn kind(&self) -> ClosureKind {
        self.kind
    }

    /// The distance between its outermost stations.
    pub fn width(&self) -> f32 {
        self.width
    }

    /// The gap at each station, which is negative where the two sides overlap.
    pub fn gaps(&self, points: &[Vec3]) -> Vec<f32> {
        let gap = |[upper, lower]: &[SurfacePoint; 2]| {
            (upper.position(points) - lower.position(points)).dot(self.direction)
        };
        self.pairs.iter().map(gap).collect()
    }

    /// The value at `along` of one that each station has.
    fn between(&self, values: &[f32], along: f32) -> f32 {
        let after = self.along.partition_point(|&own| own < along).clamp(1, values.len() - 1);
        let [from, to] = [self.along[after - 1], self.along[after]];
        let share = ((along - from) / (to - from).max(1e-6)).clamp(0.0, 1.0);
        values[after - 1] + share * (values[after] - values[after - 1])
    }

    fn shut_like(&self, points: &mut [Vec3], model: &Self, gaps: &[f32], slit: f32) {
        let scale = self.width / model.width;
        // Lips that are no further apart than anywhere at rest are still together.
        let is_lips = slit > 0.0 && self.kind == ClosureKind::Lips;
        let widest = model.rest.iter().fold(f32::MIN, |a, &b| a.max(b));
        let ajar = if is_lips { widest } else { f32::MIN };
        let wanted = |((&along, &rest), own): ((&f32, &f32), f32)| {
            let [gap, at_rest] = [gaps, &model.rest].map(|values| model.between(values, along));
            let none = (slit * widest).min(0.5 * at_rest).max(0.0);
            // Shut is shut, and rest is rest.
            let copied = match gap / at_rest {
                share if at_rest > SHUT * model.width && share < 1.0 => {
                    if gap > 0.0 {
                        (gap - none).max(0.0) / (at_rest - none) * rest
                    } else {
                        gap * scale
                    }
                }
                _ if gap < at_rest => rest + (gap - at_rest) * scale,
                _ => rest + (gap - at_rest.max(ajar)).max(0.0) * scale,
            };
            // One head's overlap is no reason for another's.
            let copied = if slit > 0.0 { copied.max(own.min(0.0)) } else { copied };
            own + (copied - own) * ramp(NEARLY_SHUT[1], NEARLY_SHUT[0], (gap - none) / model.width)
        };
        let stations = self.along.iter().zip(&self.rest).zip(self.gaps(points));
        self.set_gaps(points, &stations.map(wanted).collect::<Vec<_>>());
    }

    /// Moves the skin until the stations have these gaps.
    pub fn set_gaps(&self, points: &mut [Vec3], wanted: &[f32]) {
        for _ in 0..3 {
            let short: Vec<_> = wanted.iter().zip(self.gaps(points)).map(|(a, b)| a - b).collect();
            if short.iter().all(|short| short.abs() < 2e-4 * self.width) {
                return;
            }
            for Yielding { vertex, share, along } in &self.skin {
                points[*vertex as usize] += self.direction * (share * self.between(&short, *along));
            }
        }
    }
}
