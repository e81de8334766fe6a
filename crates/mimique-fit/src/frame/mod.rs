//! Solves one frame: projected Gauss-Newton on the controls and the head's pose.
//!
//! Each step eliminates the pose, which has no bounds, and solves for the
//! controls exactly within theirs. A control stays between two corners of its
//! links for one step and crosses a corner in the next, so in-betweens and
//! two-sided controls are linear wherever they are linearised.

mod search;
mod step;

use glam::Vec3;
use mimique_core::median;
use mimique_mesh::Pose;
use mimique_rig::Rig;

use crate::box_qp::{BoxQp, Range};
use crate::closure::ClosureEnergy;
use crate::controls::Column;
use crate::dense::Matrix;
use crate::plan::Plan;
use crate::simd::{dot, padded};
use crate::state::{Energy, POSE_COLUMNS, Quadratic, State, nudge};
use crate::{FitOptions, Initial};

/// A step that would gain less energy than this is the last, in an ordinary and an exact fit.
const TOLERANCES: [f64; 2] = [1e-4, 1e-8];
/// A control with less energy than this per unit is held near its initial value.
const FAINT: f64 = 1e-4;
/// How far to one side of a corner a control is linearised.
const BESIDE_KINK: f64 = 1e-9;
/// Lips that overlap by less than this, in the plan's units, may be parted by any control.
const SLIGHT_OVERLAP: f64 = 0.5;
/// A control within this share of its range from its initial value is more or less idle.
const IDLE: f64 = 0.05;
/// How many times its own stiffness holds an idle control while lips overlap.
const HOLD: f64 = 30.0;
/// No sound frame puts the head this far, in the plan's units, from its first guess.
const WILD: f64 = 250.0;

/// One frame's problem, besides its energy.
pub struct Target<'a> {
    pub index: usize,
    pub time: f64,
    /// The frame's vertices, if it is a mesh.
    pub points: &'a [Vec3],
    /// A first guess at the head's pose.
    pub head: Pose,
    /// The initial value of every control.
    pub initial: &'a [f64],
}

/// One frame's answer.
#[derive(Clone, Debug)]
pub struct Solved {
    pub index: usize,
    pub time: f64,
    /// Every control of the rig.
    pub controls: Vec<f64>,
    pub head: Pose,
    /// The mean squared distance left between the rig and the take, in the plan's units.
    pub misfit: f64,
}

/// The energy near an answer, with the head's pose following the controls.
#[derive(Clone, Debug)]
pub struct Basin {
    pub hessian: Matrix,
    /// Zero, except where a control presses on a limit.
    pub gradient: Vec<f64>,
    /// For each control, how its change moves the six columns of the pose.
    pub pose_response: Matrix,
    /// The answer if no closure were forcing it, which shows how the face really moves.
    pub unforced: Vec<f64>,
}

/// A pull of one control: `stiffness·(x − to)² + 2·push·x`.
#[derive(Clone, Copy, Debug, Default)]
struct Spring {
    stiffness: f64,
    to: f64,
    push: f64,
}

/// A pull on every control towards its initial value, for takes that leave them ill determined.
#[derive(Clone, Copy, Debug, Default)]
pub struct Restraint {
    /// The energy of a control at one.
    pub quadratic: f64,
    /// The same for a cost that grows in proportion, which keeps idle controls at exactly zero.
    pub linear: f64,
    /// The energy of one deviation from the poses that a muscle rig knows.
    pub doubt: f64,
}

/// Solves consecutive frames, each starting from the last one's answer.
pub struct FrameSolver<'a> {
    plan: &'a Plan,
    options: &'a FitOptions,
    restraint: Restraint,
    state: State<'a>,
    closure: ClosureEnergy<'a>,
    warm: bool,
    /// Whether the closure term and the user's pulls are left out.
    prefitting: bool,
    controls: Vec<f64>,
    /// The solved controls, padded, and where each is pulled to.
    x: Vec<f64>,
    anchors: Vec<f64>,
    springs: Vec<Spring>,
    /// How firmly each is held there because it is idle; see [`HOLD`].
    holds: Vec<f64>,
    /// The data term's second derivative by each solved control.
    stiffness: Vec<f64>,
    quadratic: Quadratic,
    basin: Basin,
    right_side: Vec<f64>,
    pieces: Vec<Range>,
    qp: BoxQp,
}

impl<'a> FrameSolver<'a> {
    pub fn new(
        rig: &'a Rig,
        plan: &'a Plan,
        options: &'a FitOptions,
        restraint: Restraint,
    ) -> Self {
        let solved: Vec<_> = plan.columns.iter().map(|column| column.control).collect();
        let (count, zeros) = (solved.len(), vec![0.0; padded(solved.len())]);
        Self {
            plan,
            options,
            restraint,
            state: State::new(rig, &solved, plan.center),
            closure: ClosureEnergy::new(&plan.closures),
            warm: false,
            prefitting: false,
            controls: Vec::new(),
            x: zeros.clone(),
            anchors: vec![0.0; count],
            springs: vec![Spring::default(); count],
            holds: vec![0.0; count],
            stiffness: vec![0.0; count],
            quadratic: Quadratic::default(),
            basin: Basin {
                hessian: Matrix::zeros(count, count),
                gradient: zeros.clone(),
                pose_response: Matrix::zeros(count, POSE_COLUMNS),
                unforced: Vec::new(),
            },
            right_side: zeros,
            pieces: Vec::new(),
            qp: BoxQp::default(),
        }
    }

    /// Makes the next solve start from `controls`, under another restraint.
    pub fn start_from(&mut self, controls: &[f64], restraint: Restraint) {
        for (x, Column { control, range: [low, high], .. }) in
            self.x.iter_mut().zip(&self.plan.columns)
        {
            *x = controls[*control].clamp(*low, *high);
        }
        (self.warm, self.restraint) = (true, restraint);
    }

    /// Returns `None` if the frame's numbers are so wild that they throw the head far off.
    pub fn solve(&mut self, data: &mut dyn Energy, target: &Target) -> Option<Solved> {
        self.controls.clear();
        self.controls.extend_from_slice(target.initial);
        for (index, Column { control, range: [low, high], .. }) in
            self.plan.columns.iter().enumerate()
        {
            self.anchors[index] = target.initial[*control].clamp(*low, *high);
        }
        if !self.warm {
            self.x[..self.anchors.len()].copy_from_slice(&self.anchors);
        }
        self.state.head = target.head;
        self.follow_eyes(target);
        self.closure.aim(target.points, self.state.head);
        self.prefit(data);
        self.descend(data);
        // Eyes are measured against the head, whose pose has only now been settled.
        if self.follow_eyes(target) > 1e-3 {
            self.descend(data);
        }
        self.search(data, target.index);
        self.warm = true;
        self.store_controls();
        self.state.set_controls(&self.controls);
        let misfit = data.misfit(&self.state);
        let (controls, head) = (self.controls.clone(), self.state.head);
        let drift = head.apply(self.plan.center).distance(target.head.apply(self.plan.center));
        let sane = drift < WILD * self.plan.unit
            && self.quadratic.gradient.iter().sum::<f64>().is_finite();
        sane.then_some(Solved { index: target.index, time: target.time, controls, head, misfit })
    }

    /// Fits the points alone, if the pulls depend on that.
    ///
    /// Overlapping lips should part by easing the controls that pushed them together, and not
    /// by waking others, so those that the points leave idle are held.
    fn prefit(&mut self, data: &mut dyn Energy) {
        let overlap = self.closure.overlap() / self.plan.unit;
        let hold = HOLD * ((overlap - SLIGHT_OVERLAP) / SLIGHT_OVERLAP).clamp(0.0, 1.0);
        self.holds.fill(0.0);
        if hold == 0.0 && self.options.initial != Initial::Prefit {
            return;
        }
        self.prefitting = true;
        self.descend(data);
        self.prefitting = false;
        for (index, Column { range: [low, high], .. }) in self.plan.columns.iter().enumerate() {
            let used = (self.x[index] - self.anchors[index]).abs() / (IDLE * (high - low));
            self.holds[index] = hold * (1.0 - used.min(1.0)).powi(2);
            if self.options.initial == Initial::Prefit {
                self.anchors[index] = self.x[index];
            }
        }
    }

    /// The energy round the last answer.
    pub fn basin(&mut self, data: &mut dyn Energy) -> Basin {
        let mut basin = self.basin.clone();
        for (index, column) in self.plan.columns.iter().enumerate() {
            let slope = dot(&basin.hessian[index], &self.x) - self.right_side[index];
            basin.gradient[index] = if column.range.contains(&self.x[index]) { slope } else { 0.0 };
        }
        basin.unforced.clone_from(&self.x);
        if self.closure.is_pressing() {
            self.prefitting = true;
            self.evaluate(data, true);
            self.prefitting = false;
            basin.unforced = self.step().map_or(basin.unforced, |step| step.x);
        }
        basin
    }

    fn tolerance(&self) -> f64 {
        TOLERANCES[usize::from(self.options.exact)]
    }

    fn follow_eyes(&mut self, target: &Target) -> f64 {
        self.plan.gaze.apply(target.points, self.state.head, target.time, &mut self.controls)
    }

    fn store_controls(&mut self) {
        self.plan
            .columns
            .iter()
            .zip(&self.x)
            .for_each(|(column, &x)| self.controls[column.control] = x);
    }

    /// The energy at `x`, less the springs. With `derivatives`, it renews the quadratic.
    fn evaluate(&mut self, data: &mut dyn Energy, derivatives: bool) -> f64 {
        self.store_controls();
        self.state.set_controls(&self.controls);
        let mut quadratic = derivatives.then_some(&mut self.quadratic);
        quadratic.iter_mut().for_each(|quadratic| quadratic.reset(self.state.columns()));
        let mut energy = data.evaluate(&self.state, quadratic.as_deref_mut());
        if let Some(quadratic) = &quadratic {
            self.stiffness.iter_mut().enumerate().for_each(|(i, to)| *to = quadratic.hessian[i][i]);
        }
        if let Some(manifold) = &self.plan.manifold {
            energy += manifold.evaluate(&self.x, self.restraint.doubt, quadratic.as_deref_mut());
        }
        if self.prefitting {
            energy
        } else {
            energy + self.closure.evaluate(&self.state, quadratic)
        }
    }

    fn set_springs(&mut self) {
        let pulled = self.options.initial_weight > 0.0 || !self.options.regularization.is_empty();
        let typical = if pulled && !self.prefitting {
            median(self.stiffness.iter().copied().filter(|&s| s > FAINT)).unwrap_or(1.0)
        } else {
            0.0
        };
        for (index, column) in self.plan.columns.iter().enumerate() {
            let (stiffness, anchor) = (self.stiffness[index], self.anchors[index]);
            // The first two keep empty and duplicate shapes solvable, and are too weak to bias others.
            let to_anchor = FAINT * FAINT / (FAINT + stiffness)
                + 1e-10 * self.quadratic.hessian[index][index]
                + self.restraint.quadratic
                + self.holds[index] * stiffness
                + typical * self.options.initial_weight;
            let stiffness = to_anchor + typical * column.regularization;
            let push = if anchor == column.range[0] { self.restraint.linear / 2.0 } else { 0.0 };
            self.springs[index] = Spring { stiffness, to: anchor * to_anchor / stiffness, push };
        }
    }

    fn spring_energy(&self, x: &[f64]) -> f64 {
        let energy = |(s, x): (&Spring, &f64)| s.stiffness * (x - s.to).powi(2) + 2.0 * s.push * x;
        self.springs.iter().zip(x).map(energy).sum()
    }

    /// Keeps each control just off any corner, and notes the stretch that it is on.
    fn find_pieces(&mut self) {
        self.pieces.clear();
        for (column, x) in self.plan.columns.iter().zip(&mut self.x) {
            let after = column.kinks.partition_point(|kink| kink <= x);
            let low =
                after.checked_sub(1).map_or(column.range[0], |i| column.kinks[i] + BESIDE_KINK);
            let high = column.kinks.get(after).map_or(column.range[1], |kink| kink - BESIDE_KINK);
            *x = x.clamp(low, high);
            self.pieces.push([low, high]);
        }
    }

    fn descend(&mut self, data: &mut dyn Energy) {
        let tolerance = self.tolerance();
        let mut crossed = vec![false; self.plan.columns.len()];
        self.find_pieces();
        let mut energy = self.evaluate(data, true);
        for _ in 0..self.options.iterations {
            self.set_springs();
            let Some(mut step) = self.step() else { return };
            let any_crossing = self.cross_kinks(&mut step.x, &mut crossed);
            let (from, from_head) = (self.x.clone(), self.state.head);
            let before = energy + self.spring_energy(&from);
            // The last fraction returns to the start, when no step helps.
            for fraction in [1.0, 0.5, 0.2, 0.05, 0.01, 0.0] {
                for ((x, from), &to) in self.x.iter_mut().zip(&from).zip(&step.x) {
                    *x = if fraction == 1.0 { to } else { from + fraction * (to - from) };
                }
                self.state.head =
                    nudge(from_head, self.plan.center, &step.pose.map(|v| v * fraction));
                if fraction == 0.0 || (step.gain < tolerance && !any_crossing) {
                    return;
                }
                self.find_pieces();
                energy = self.evaluate(data, true);
                if energy + self.spring_energy(&self.x) <= before + tolerance {
                    break;
                }
            }
        }
    }

    /// Takes each control that has reached a corner to its far side, unless it has just come from there.
    fn cross_kinks(&self, to: &mut [f64], crossed: &mut [bool]) -> bool {
        let mut any = false;
        for (index, (column, piece)) in self.plan.columns.iter().zip(&self.pieces).enumerate() {
            let stayed = (to[index] - self.x[index]).abs() < BESIDE_KINK;
            let end =
                (0..2).find(|&end| to[index] == piece[end] && piece[end] != column.range[end]);
            if let (Some(end), false) = (end, stayed && crossed[index]) {
                to[index] += [-2.0, 2.0][end] * BESIDE_KINK;
                any = true;
            }
            crossed[index] = end.is_some();
        }
        any
    }
}
