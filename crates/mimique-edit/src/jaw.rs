//! The jaw of any rig as three numbers, and the envelope that its chin can move in.

use glam::{DVec3, Vec3};
use mimique_mesh::SurfacePoint;
use mimique_rig::{FaceGraph, Muscles, Names, Rig};

use crate::Probes;

/// The openings at which the envelope is measured.
const LEVELS: usize = 13;

/// A view of the envelope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JawPlane {
    /// Opening and sway.
    Front,
    /// Opening and thrust.
    Side,
}

impl JawPlane {
    /// The axis of head space that runs across it.
    pub fn axis(self) -> usize {
        [0, 2][self as usize]
    }

    /// Which of the jaw's three numbers runs across it.
    fn number(self) -> usize {
        self as usize + 1
    }
}

/// The controls that move one of the three numbers above and below zero, each with its factor.
type Halves = [Vec<(usize, f64)>; 2];

/// A rig's jaw: its opening from 0 to 1, and its sway and thrust as shares of what that allows.
///
/// A muscle rig confines its own jaw. On another, sway and thrust narrow in the same way here.
#[derive(Clone, Debug)]
pub struct Jaw {
    /// The rig's graph, without any autoencoder.
    graph: FaceGraph,
    numbers: [Halves; 3],
    limits: [[f64; 2]; 3],
    /// How much of the sway and the thrust must still be taken away at the widest opening.
    narrowing: f64,
    chin: SurfacePoint,
    /// For each plane and level, the chin at the least of the number across, at zero and at its most.
    places: [Vec<[Vec3; 3]>; 2],
}

impl Jaw {
    /// How much of the sideways and forward range is lost at the widest opening.
    pub const NARROWING: f64 = 0.75;

    /// The jaw of `rig`, if it has a control that lowers its chin.
    pub fn new(rig: &Rig) -> Option<Self> {
        let graph = rig.graph.without(Muscles::AUTOENCODER);
        let own = |name: &str| rig.graph.control_index(rig.graph.find(name)?);
        let (numbers, limits, narrowing) = if let [Some(a), Some(b), Some(c)] =
            Muscles::JAW.map(own)
        {
            let limits = [a, b, c].map(|control| {
                let node = &rig.graph.nodes()[rig.graph.control_nodes()[control]];
                [node.min, node.max]
            });
            ([a, b, c].map(|control| [vec![(control, 1.0)], vec![(control, -1.0)]]), limits, 0.0)
        } else {
            let names = Names::new(rig).ok()?;
            let numbers = [["jawOpen", ""], ["jawLeft", "jawRight"], ["jawForward", ""]]
                .map(|pair| pair.map(|name| names.drives(name, false)));
            let reach = |half: &Vec<_>| f64::from(!half.is_empty());
            let limits = numbers.each_ref().map(|[up, down]| [-reach(down), reach(up)]);
            (numbers, limits, Self::NARROWING)
        };
        let (chin, places) = (SurfacePoint::vertex(0), Default::default());
        let mut jaw = Self { graph, numbers, limits, narrowing, chin, places };
        let posed = |jaw: &Self, numbers: [f64; 3]| {
            let mut pose = rig.graph.defaults();
            jaw.set(&mut pose, numbers);
            pose
        };
        let [shut, open] = [0.0, 1.0].map(|open| rig.pose(&posed(&jaw, [open, 0.0, 0.0])));
        let drop = |vertex: usize| shut[vertex].y - open[vertex].y;
        let most = (0..shut.len()).map(drop).fold(0.0, f32::max);
        let lowest = (0..shut.len()).filter(|&vertex| drop(vertex) > 0.8 * most);
        let middle = rig.head_bounds()?.center().x;
        let prominence = |&v: &usize| shut[v].z - shut[v].y - 2.0 * (shut[v].x - middle).abs();
        let chin = lowest.max_by(|a, b| prominence(a).total_cmp(&prominence(b)))?;
        jaw.chin = SurfacePoint::vertex(chin as u32);

        let probes = Probes::new(rig, [jaw.chin].into_iter());
        for plane in [JawPlane::Front, JawPlane::Side] {
            let [least, most] = jaw.limits[plane.number()];
            let place = |level: usize, across: f64| {
                let mut numbers = [level as f64 / (LEVELS - 1) as f64, 0.0, 0.0];
                numbers[plane.number()] = across;
                probes.positions(&jaw.graph.evaluate(&posed(&jaw, numbers)))[0].as_vec3()
            };
            let level = |level| [least, 0.0, most].map(|across| place(level, across));
            jaw.places[plane as usize] = (0..LEVELS).map(level).collect();
        }
        Some(jaw)
    }

    /// The point whose envelope this is.
    pub fn chin(&self) -> SurfacePoint {
        self.chin
    }

    fn allowance(&self, number: usize, open: f64) -> f64 {
        if number == 0 { 1.0 } else { 1.0 - self.narrowing * open * open }
    }

    /// Each control's value in `pose`, with what other controls add to it.
    fn totals(&self, pose: &[f64]) -> Vec<f64> {
        let values = self.graph.evaluate(pose);
        self.graph.control_nodes().iter().map(|&node| values[node]).collect()
    }

    /// The opening, the sway and the thrust in `pose`.
    pub fn get(&self, pose: &[f64]) -> [f64; 3] {
        let pose = self.totals(pose);
        let half = |half: &Vec<(usize, f64)>| {
            half.first().map_or(0.0, |&(control, factor)| (pose[control] / factor).max(0.0))
        };
        let plain = self.numbers.each_ref().map(|[up, down]| half(up) - half(down));
        let open = plain[0].min(1.0);
        [0, 1, 2].map(|number| {
            let [least, most] = self.limits[number];
            (plain[number] / self.allowance(number, open)).clamp(least, most)
        })
    }

    /// Gives `pose` this opening, sway and thrust, as far as the envelope allows. What other
    /// controls, such as a viseme, do to the jaw counts towards them, and isn't taken away.
    pub fn set(&self, pose: &mut [f64], numbers: [f64; 3]) {
        self.numbers.iter().flatten().flatten().for_each(|&(control, _)| pose[control] = 0.0);
        let given = self.totals(pose);
        for (number, halves) in self.numbers.iter().enumerate() {
            let [least, most] = self.limits[number];
            let allowed = self.allowance(number, numbers[0].clamp(0.0, 1.0));
            let value = numbers[number].clamp(least, most) * allowed;
            for &(control, factor) in &halves[usize::from(value < 0.0)] {
                let node = &self.graph.nodes()[self.graph.control_nodes()[control]];
                pose[control] =
                    (factor * value.abs() - given[control]).clamp(node.min, node.max) + 0.0;
            }
        }
    }

    fn level(&self, plane: JawPlane, open: f64) -> [Vec3; 3] {
        let (places, at) = (&self.places[plane as usize], open * (LEVELS - 1) as f64);
        let below = (at as usize).min(LEVELS - 2);
        let share = (at - below as f64) as f32;
        [0, 1, 2].map(|end| places[below][end].lerp(places[below + 1][end], share))
    }

    /// Where these numbers put the chin of the face at rest, leaving out the one that `plane` hides.
    pub fn place(&self, plane: JawPlane, numbers: [f64; 3]) -> Vec3 {
        let ([low, middle, high], across) =
            (self.level(plane, numbers[0]), numbers[plane.number()]);
        let limit = self.limits[plane.number()][usize::from(across > 0.0)];
        let share = if limit == 0.0 { 0.0 } else { across / limit };
        middle.lerp(if across > 0.0 { high } else { low }, share as f32)
    }

    /// The envelope's border in `plane`, as a closed line in head space.
    pub fn outline(&self, plane: JawPlane) -> Vec<Vec3> {
        let places = &self.places[plane as usize];
        let down = places.iter().map(|level| level[0]);
        let up = places.iter().rev().map(|level| level[2]);
        down.chain([places[LEVELS - 1][1]]).chain(up).chain([places[0][1], places[0][0]]).collect()
    }

    /// `numbers`, changed in `plane` so that the chin comes as near to `goal` as the envelope allows.
    pub fn reach(&self, plane: JawPlane, mut numbers: [f64; 3], goal: Vec3) -> [f64; 3] {
        let flat = |point: Vec3| DVec3::new(point[plane.axis()].into(), point.y.into(), 0.0);
        let (goal, mut nearest) = (flat(goal), f64::INFINITY);
        for open in (0..=400).map(|step| f64::from(step) / 400.0) {
            let [low, middle, high] = self.level(plane, open).map(flat);
            for (end, limit) in [low, high].into_iter().zip(self.limits[plane.number()]) {
                let way = end - middle;
                let share =
                    ((goal - middle).dot(way) / way.length_squared().max(1e-18)).clamp(0.0, 1.0);
                let distance = (middle + way * share).distance_squared(goal);
                if distance < nearest {
                    (nearest, numbers[0], numbers[plane.number()]) =
                        (distance, open, share * limit);
                }
            }
        }
        numbers
    }
}
