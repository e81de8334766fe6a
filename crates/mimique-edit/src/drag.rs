//! Finds the controls that take a rig's skin where it is pulled.
//!
//! Among the changes that do so it takes the cheapest: a control costs more the more other skin it
//! moves, and costs something as soon as it moves at all, so few do. There are only three equations
//! for each point, so each Gauss-Newton step is solved for their multipliers, which makes the limits
//! of the controls a mere clamp.

use glam::Vec3;
use mimique_mesh::SurfacePoint;
use mimique_rig::Rig;
use mimique_sparse::Dense;

use crate::Probes;

/// Moving all the face's skin by this many head sizes costs as much as a control's whole range.
const CALM: f64 = 0.005;
/// How nearly a dragged point obeys, in head sizes, when the rig is loosest and firmest.
const SLACK: [f64; 2] = [0.0002, 0.003];
/// How many times more closely a pin holds.
const PIN: f64 = 8.0;
/// The cost of starting to move a control on the firmest rig.
const RELUCTANCE: f64 = 0.6;
const STEPS: usize = 3;

/// What is known of one rig before a drag.
#[derive(Clone, Debug)]
pub struct Dragger {
    /// The controls that may move, and what the square of each one's change costs.
    columns: Vec<usize>,
    costs: Vec<f64>,
    size: f64,
}

/// One control in a step.
struct Unknown {
    cost: f64,
    reluctance: f64,
    /// The least and the most that it can change.
    room: [f64; 2],
}

impl Unknown {
    /// Its best change under `pull`, and whether more pull would change that.
    fn answer(&self, pull: f64) -> (f64, bool) {
        let free = (pull.abs() - self.reluctance).max(0.0).copysign(pull) / self.cost;
        let change = free.clamp(self.room[0], self.room[1]);
        (change, change == free && free != 0.0)
    }
}

impl Dragger {
    /// Prepares `rig`. The controls that move are those that a fit would solve.
    pub fn new(rig: &Rig) -> Self {
        let nodes: Vec<_> = rig.graph.controls().collect();
        let moves = |&index: &usize| {
            nodes[index].max > nodes[index].min && nodes[index].control.is_some_and(|c| c.solved)
        };
        let columns: Vec<_> = (0..nodes.len()).filter(moves).collect();
        let (size, defaults) = (f64::from(rig.head_size()), rig.graph.defaults());
        let slopes = Probes::spread(rig).slopes(&rig.graph, &columns, &defaults);
        let cost = |(column, &control): (usize, &usize)| {
            let squares: f64 = (0..slopes.rows()).map(|row| slopes[(row, column)].powi(2)).sum();
            let motion = 3.0 * squares / slopes.rows().max(1) as f64 / (CALM * size).powi(2);
            motion + (nodes[control].max - nodes[control].min).powi(-2)
        };
        Self { costs: columns.iter().enumerate().map(cost).collect(), columns, size }
    }

    /// Moves each point of `drags` towards its goal, in head space, while `pins` stay where they are.
    ///
    /// At a `firmness` of 0 any control may help. At 1 few do, and the skin follows less closely.
    /// Returns the metres by which the worst of the drags still falls short.
    pub fn drag(
        &self,
        rig: &Rig,
        pose: &mut [f64],
        drags: &[(SurfacePoint, Vec3)],
        pins: &[SurfacePoint],
        firmness: f64,
    ) -> f32 {
        let probes = Probes::new(rig, drags.iter().map(|drag| drag.0).chain(pins.iter().copied()));
        let mut goals = probes.positions(&rig.graph.evaluate(pose));
        goals.iter_mut().zip(drags).for_each(|(goal, drag)| *goal = drag.1.as_dvec3());
        let slack = self.size * SLACK[0] * (SLACK[1] / SLACK[0]).powf(firmness);
        let weight = |row: usize| if row < 3 * drags.len() { 1.0 } else { PIN } / slack;
        let misses = |pose: &[f64]| -> Vec<_> {
            let points = probes.positions(&rig.graph.evaluate(pose));
            goals.iter().zip(points).map(|(goal, point)| goal - point).collect()
        };

        let (start, nodes) = (pose.to_vec(), rig.graph.control_nodes());
        let unknown = |(&control, &cost): (&usize, &f64)| {
            let (node, from) = (&rig.graph.nodes()[nodes[control]], start[control]);
            let room = [(node.min - from).min(0.0), (node.max - from).max(0.0)];
            Unknown { cost, reluctance: RELUCTANCE * firmness * cost.sqrt(), room }
        };
        let unknowns: Vec<_> = self.columns.iter().zip(&self.costs).map(unknown).collect();
        for _ in 0..STEPS {
            let slopes = probes.slopes(&rig.graph, &self.columns, pose);
            let slopes = Dense::from_fn(slopes.rows(), slopes.columns(), |row, column| {
                slopes[(row, column)] * weight(row)
            });
            let so_far: Vec<_> = self.columns.iter().map(|&c| pose[c] - start[c]).collect();
            let left = misses(pose);
            let wanted = slopes.apply(&so_far).into_iter().enumerate();
            let wanted: Vec<_> =
                wanted.map(|(row, done)| done + left[row / 3][row % 3] * weight(row)).collect();
            for (&control, change) in self.columns.iter().zip(solve(&slopes, &wanted, &unknowns)) {
                pose[control] = start[control] + change;
            }
        }
        misses(pose).iter().take(drags.len()).map(|miss| miss.length() as f32).fold(0.0, f32::max)
    }
}

/// The changes for which `|slopes · changes − wanted|²` and their own costs are least.
///
/// Newton's method climbs the dual, which is concave, with a step that halves until it gains.
fn solve(slopes: &Dense, wanted: &[f64], unknowns: &[Unknown]) -> Vec<f64> {
    let across = slopes.transposed();
    let at = |tensions: &[f64]| {
        let pulls = across.apply(tensions);
        let answers: Vec<_> =
            unknowns.iter().zip(&pulls).map(|(u, &pull)| u.answer(pull)).collect();
        let spent = unknowns.iter().zip(&pulls).zip(&answers).map(|((u, pull), (change, _))| {
            0.5 * u.cost * change * change + u.reluctance * change.abs() - pull * change
        });
        let gained = tensions.iter().zip(wanted).map(|(own, wanted)| own * (wanted - 0.5 * own));
        (gained.sum::<f64>() + spent.sum::<f64>(), answers)
    };
    let mut tensions = vec![0.0; wanted.len()];
    let (mut height, mut answers) = at(&tensions);
    for _ in 0..60 {
        let changes: Vec<_> = answers.iter().map(|answer| answer.0).collect();
        let done = slopes.apply(&changes);
        let gradient = Dense::from_fn(wanted.len(), 1, |i, _| wanted[i] - done[i] - tensions[i]);
        let free: Vec<_> = (0..unknowns.len()).filter(|&j| answers[j].1).collect();
        let curvature = Dense::from_fn(wanted.len(), wanted.len(), |a, b| {
            let each = free.iter().map(|&j| slopes[(a, j)] * slopes[(b, j)] / unknowns[j].cost);
            each.sum::<f64>() + f64::from(a == b)
        });
        let Some(step) = curvature.solve(&gradient) else { break };
        let better = (0..40).find_map(|halvings| {
            let share = 0.5f64.powi(halvings);
            let trial: Vec<_> =
                (0..wanted.len()).map(|i| tensions[i] + share * step[(i, 0)]).collect();
            Some((at(&trial), trial)).filter(|((own, _), _)| *own > height + 1e-12 * height.abs())
        });
        let Some(next) = better else { break };
        ((height, answers), tensions) = next;
    }
    answers.into_iter().map(|answer| answer.0).collect()
}
