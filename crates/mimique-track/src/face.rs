//! The part of a rig that a camera can see, and the samples on it that are matched.

use glam::{Vec2, Vec3};
use mimique_core::{Error, Result};
use mimique_fit::Fitter;
use mimique_mesh::{Bounds, area_normal, pieces, ramp};
use mimique_rig::{Anatomy, Closure, ClosureKind, Rig, Station};

use crate::depths::Depths;
use crate::openings::Opening;
use crate::view::{Ball, View};

/// The face's radius, in distances from the eyes to the lips.
const RADIUS: f32 = 1.45;
/// The square millimetres for each sample, on most of the face and round the lips and lids.
const AREAS: [f32; 2] = [6.0, 2.0];
/// How many millimetres from the lips and lids the samples are denser.
const MARGIN: f32 = 8.0;
/// Lashes may stand in front of the skin this many millimetres from the lids' edges.
const LASHES: f32 = 7.0;
const LEAST_BARENESS: f32 = 0.04;
/// A loose piece that bends and has fewer square millimetres than this is lashes, brows or tears.
const LEAST_SKIN: f32 = 2500.0;
/// A sample is dropped if it lies more millimetres than this behind the surface in every view.
pub const BURIED: f32 = 4.0;
/// A piece is inside the head if less than this share of it shows at rest.
const OUTSIDE: f32 = 0.25;
/// Where cameras may be, in the face's radii from its centre. The first is the front.
const VIEWPOINTS: [[f32; 3]; 5] =
    [[0.0, 0.0, 3.0], [0.0, -2.0, 2.5], [0.0, 1.2, 2.8], [2.0, 0.0, 2.5], [-2.0, 0.0, 2.5]];
const FEWEST_SAMPLES: usize = 200;

/// A point of the surface that is matched.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Welded, and anticlockwise from outside.
    pub corners: [u32; 3],
    pub shares: Vec3,
    /// From 0 to 1, by the mask and its distance from the face's centre.
    pub weight: f32,
    /// From 0 to 1: how little lashes can stand in front of it.
    pub bareness: f32,
    /// Its millimetres from the edge of the lips and of the lids, as seen from the front.
    pub from_lips: f32,
    pub from_lids: f32,
    /// The square metres that it stands for.
    pub area: f32,
}

impl Sample {
    #[inline]
    pub fn position(&self, points: &[Vec3]) -> Vec3 {
        self.terms().map(|(vertex, share)| points[vertex] * share).sum()
    }

    #[inline]
    pub fn normal(&self, points: &[Vec3]) -> Vec3 {
        area_normal(points, self.corners).normalize_or_zero()
    }

    #[inline]
    pub fn terms(&self) -> impl Iterator<Item = (usize, f32)> + use<> {
        self.corners.map(|vertex| vertex as usize).into_iter().zip(self.shares.to_array())
    }
}

pub struct Face {
    pub ball: Ball,
    pub rest: Vec<Vec3>,
    pub weld: Vec<u32>,
    /// The triangles that hide what is behind them: skin, teeth and eyeballs.
    pub solid: Vec<[u32; 3]>,
    /// Those of them that bend.
    pub skin: Vec<[u32; 3]>,
    /// In an order that keeps neighbours together.
    pub samples: Vec<Sample>,
    pub openings: Vec<Opening>,
}

impl Face {
    pub fn new(fitter: &Fitter, solved: &[usize]) -> Result<Self> {
        let (rig, anatomy) = (fitter.solved_rig(), fitter.anatomy());
        let (rest, weld) = (rig.pose(&rig.graph.defaults()), rig.weld_map());
        let ball = ball(rig, anatomy, &rest);
        let (mm, mut triangles) = (ball.mm(), rig.mesh.polygons.triangles());
        triangles.iter_mut().for_each(|corners| *corners = corners.map(|v| weld[v as usize]));
        let from_center = |vertex: u32| rest[vertex as usize].distance(ball.center) / ball.radius;
        triangles.retain(|corners| corners.iter().any(|&vertex| from_center(vertex) < 1.25));
        // The face is a cap, so its normals add up to one that points forwards.
        if triangles.iter().map(|&corners| area_normal(&rest, corners).z).sum::<f32>() < 0.0 {
            triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
        }

        let piece = pieces(rest.len(), &rig.mesh.polygons, Some(&weld));
        let (mut areas, mut is_rigid, mut is_eye) =
            (vec![0.0; rest.len()], vec![false; rest.len()], vec![false; rest.len()]);
        let piece_of = |corners: &[u32; 3]| piece[corners[0] as usize] as usize;
        triangles.iter().for_each(|c| areas[piece_of(c)] += area_normal(&rest, *c).length() / 2.0);
        anatomy.rigid_pieces.iter().flatten().for_each(|&v| is_rigid[v as usize] = true);
        eyeballs(anatomy).for_each(|vertex| is_eye[vertex] = true);
        let least = (LEAST_SKIN * mm * mm).min(areas.iter().copied().fold(0.0, f32::max));
        let bends = |c: &[u32; 3]| !is_rigid[c[0] as usize] && !is_eye[c[0] as usize];
        triangles.retain(|corners| !bends(corners) || areas[piece_of(corners)] >= least);
        let skin = triangles.iter().copied().filter(bends).collect();

        let openings = Opening::all(rig, anatomy, solved, &rest);
        let mut face = Self { ball, rest, weld, solid: triangles, skin, samples: vec![], openings };
        // The cornea refracts, so a cloud is wrong about an eyeball's surface.
        let mut masses = fitter.masses();
        eyeballs(anatomy).for_each(|vertex| masses[vertex] = 0.0);
        face.scatter(&masses);
        face.drop_buried(rig, &piece);
        face.mark_edges(anatomy);
        if face.samples.len() < FEWEST_SAMPLES {
            let advice = "give a head that faces +Z, and a mask that leaves its face in";
            return Err(Error::input(
                "too little of the rig's face can be seen to track it",
                advice,
            ));
        }
        gather(&mut face.samples, &face.rest);
        Ok(face)
    }

    fn scatter(&mut self, masses: &[f64]) {
        let (mm, heaviest) = (self.ball.mm(), masses.iter().copied().fold(0.0, f64::max));
        let (mut owed, mut at) = (0.0, Vec2::ZERO);
        for &corners in &self.solid {
            let point = self.rest[corners[0] as usize];
            let is_close = self.openings.iter().any(|Opening { bounds, .. }| {
                point.distance(point.clamp(bounds.min, bounds.max)) < MARGIN * mm
            });
            let area = AREAS[usize::from(is_close)] * mm * mm;
            owed += area_normal(&self.rest, corners).length() / 2.0 / area;
            while owed >= 1.0 {
                owed -= 1.0;
                // Steps by the plastic number's powers cover a square evenly.
                at = (at + Vec2::new(0.754_877_7, 0.569_840_3)).fract();
                let Vec2 { x: u, y: v } = if at.element_sum() > 1.0 { 1.0 - at } else { at };
                let shares = Vec3::new(1.0 - u - v, u, v);
                let mut sample = Sample {
                    corners,
                    shares,
                    weight: 0.0,
                    bareness: 1.0,
                    from_lips: 0.0,
                    from_lids: 0.0,
                    area,
                };
                let mass: f32 =
                    sample.terms().map(|(v, s)| (masses[v] / heaviest) as f32 * s).sum();
                let out = sample.position(&self.rest).distance(self.ball.center) / self.ball.radius;
                sample.weight = mass * ramp(1.0, 0.8, out);
                self.samples.extend((sample.weight > 0.01).then_some(sample));
            }
        }
    }

    /// Notes how near each sample is to the lids and to the lips.
    fn mark_edges(&mut self, anatomy: &Anatomy) {
        let [lips, lids] = [true, false].map(|lips| {
            let stations = closures(anatomy, lips).flat_map(|closure| &closure.stations);
            let contacts = stations.flat_map(Station::contact_points);
            contacts.map(|point| point.position(&self.rest)).collect::<Vec<_>>()
        });
        for sample in &mut self.samples {
            let point = sample.position(&self.rest);
            let away = |edge: &[Vec3], axes: Vec3| {
                let distances = edge.iter().map(|&other| ((other - point) * axes).length());
                distances.fold(f32::MAX, f32::min) / self.ball.mm()
            };
            sample.from_lips = away(&lips, Vec3::new(1.0, 1.0, 0.0));
            sample.from_lids = away(&lids, Vec3::new(1.0, 1.0, 0.0));
            sample.bareness =
                ramp(LASHES / 2.0, LASHES, away(&lids, Vec3::ONE)).max(LEAST_BARENESS);
        }
    }

    /// Keeps the skin that shows at rest, or with the mouth open and the eyes shut.
    ///
    /// Teeth and tongue go: a cloud shows them badly, and they would creep out to match the lips.
    fn drop_buried(&mut self, rig: &Rig, piece: &[u32]) {
        let opened = self.openings.iter().fold(rig.graph.defaults(), |c, o| o.apply(rig, &c, 1.0));
        let [at_rest, opened] = [&self.rest, &rig.pose(&opened)].map(|points| {
            let views = VIEWPOINTS.map(|viewpoint| self.burial(points, viewpoint.into()));
            let least =
                |sample: usize| views.iter().map(|view| view[sample]).fold(f32::MAX, f32::min);
            (0..self.samples.len()).map(least).collect::<Vec<_>>()
        });
        let piece_of = |sample: &Sample| piece[sample.corners[0] as usize] as usize;
        let mut outside = vec![0.0; piece.len()];
        for (sample, &depth) in self.samples.iter().zip(&at_rest) {
            outside[piece_of(sample)] += f32::from(depth < BURIED) - OUTSIDE;
        }
        let mut depths = at_rest.into_iter().zip(opened);
        self.samples.retain(|sample| {
            let shows = depths.next().is_some_and(|(rest, open)| rest < BURIED || open < BURIED);
            shows && outside[piece_of(sample)] > 0.0
        });
    }

    /// How many millimetres each sample lies behind the mesh `points`, from a `viewpoint` in radii
    /// from the centre. Infinite if it faces away.
    pub fn burial(&self, points: &[Vec3], viewpoint: Vec3) -> Vec<f32> {
        let view = View::from(self.ball, viewpoint * self.ball.radius);
        let (to_view, eye) = (view.from_cloud, self.ball.center + viewpoint * self.ball.radius);
        let depths = Depths::draw(&view, to_view, points, &self.solid);
        let burial = |sample: &Sample| {
            let point = to_view.transform_point3(sample.position(points));
            let faces = sample.normal(points).dot(eye - sample.position(points)) > 0.0;
            let behind = depths.behind(point, view.pixel(point)).filter(|_| faces);
            behind.map_or(f32::INFINITY, |behind| behind / self.ball.mm())
        };
        self.samples.iter().map(burial).collect()
    }
}

/// The vertices of both eyeballs.
pub fn eyeballs(anatomy: &Anatomy) -> impl Iterator<Item = usize> {
    let eyes = anatomy.left_eye.iter().chain(&anatomy.right_eye);
    eyes.flat_map(|eye| &eye.vertices).map(|&vertex| vertex as usize)
}

/// The lips, or else the lids.
fn closures(anatomy: &Anatomy, lips: bool) -> impl Iterator<Item = &Closure> {
    anatomy.closures.iter().filter(move |closure| (closure.kind == ClosureKind::Lips) == lips)
}

/// Round the eyes and the lips, or else round the front of what the rig moves.
fn ball(rig: &Rig, anatomy: &Anatomy, rest: &[Vec3]) -> Ball {
    let middle = |lips: bool| {
        Bounds::of(
            closures(anatomy, lips).filter_map(|closure| Some(closure.bounds(rest)?.center())),
        )
    };
    let size = rig.head_size();
    if let (Some(lips), Some(eyes)) = (middle(true), middle(false))
        && lips.center().distance(eyes.center()) > size / 10.0
    {
        let span = lips.center().distance(eyes.center()).max(eyes.size().x);
        return Ball { center: lips.center().midpoint(eyes.center()), radius: RADIUS * span };
    }
    let head = rig.head_bounds();
    let center = head.map_or(Vec3::ZERO, |head| head.center() + Vec3::Z * head.size().z / 3.0);
    Ball { center, radius: 0.55 * size }
}

/// Orders `samples` by halving their box again and again.
fn gather(samples: &mut [Sample], points: &[Vec3]) {
    let bounds = Bounds::of(samples.iter().map(|sample| sample.position(points)));
    if let Some(bounds) = bounds.filter(|_| samples.len() > crate::slopes::TILE) {
        let along = |sample: &Sample| sample.position(points)[bounds.size().max_position()];
        let half = (samples.len() / 2).next_multiple_of(crate::slopes::TILE);
        samples.select_nth_unstable_by(half, |a, b| along(a).total_cmp(&along(b)));
        let (low, high) = samples.split_at_mut(half);
        gather(low, points);
        gather(high, points);
    }
}
