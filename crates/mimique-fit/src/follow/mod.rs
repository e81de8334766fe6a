//! The solver for a tracker, which finds its own matches and takes frames in order.

mod model;

use glam::{DMat3, DVec3};
use mimique_core::Result;
use mimique_mesh::Pose;
use mimique_rig::{Span, TakeInfo};

pub use self::model::Model;
use self::model::ModelEnergy;
pub use crate::frame::Restraint;
use crate::frame::{Basin, FrameSolver, Solved, Target};
use crate::plan::Plan;
use crate::state::State;
use crate::windows::{FADE, MARGIN, Windows};
use crate::{Fitter, HeadMotion, smoothing};

/// A pose of the whole rig.
#[derive(Clone, Debug, Default)]
pub struct Guess {
    /// Every control.
    pub controls: Vec<f64>,
    /// From head space to the take's.
    pub head: Pose,
}

/// A guess that a solve gave, with what smoothing needs of it.
#[derive(Clone, Debug)]
pub struct Answer {
    solved: Solved,
    basin: Basin,
}

impl Answer {
    /// The controls and the head's pose.
    pub fn guess(&self) -> Guess {
        Guess { controls: self.solved.controls.clone(), head: self.solved.head }
    }
}

/// Solves a take's frames from [`Model`]s, and smooths those that are kept.
pub struct Follower<'a> {
    fitter: &'a Fitter<'a>,
    plan: &'a Plan,
    info: &'a TakeInfo,
    solver: FrameSolver<'a>,
    origin: State<'a>,
    joints: Vec<usize>,
    defaults: Vec<f64>,
    /// Kept frames that a later window will smooth.
    pending: Vec<Answer>,
    /// Smoothed frames. If there are any, the last `2 * MARGIN` are still pending too.
    done: Vec<Solved>,
}

impl<'a> Follower<'a> {
    /// Starts on the take that `info` describes.
    pub fn new(fitter: &'a Fitter<'a>, info: &'a TakeInfo) -> Result<Self> {
        let (rig, plan) = (fitter.solved_rig(), fitter.cloud_plan()?);
        let mut joints: Vec<_> = rig.skeleton.movers().into_iter().flatten().collect();
        joints.sort_unstable();
        joints.dedup();
        Ok(Self {
            fitter,
            plan,
            info,
            solver: FrameSolver::new(rig, plan, &fitter.options, Restraint::default()),
            origin: State::new(rig, &[], plan.center),
            joints,
            defaults: rig.graph.defaults(),
            pending: Vec::new(),
            done: Vec::new(),
        })
    }

    /// A millimetre, scaled to this head. Energies are mean squares of it.
    pub fn unit(&self) -> f64 {
        self.plan.unit
    }

    /// The point that a model's rotations are about.
    pub fn center(&self) -> DVec3 {
        self.plan.center
    }

    /// The joints that a model has, ascending.
    pub fn joints(&self) -> &[usize] {
        &self.joints
    }

    /// The controls that are solved.
    pub fn solved(&self) -> Vec<usize> {
        self.plan.columns.iter().map(|column| column.control).collect()
    }

    /// How far `controls` turn each of those joints from rest.
    pub fn rotations(&mut self, controls: &[f64]) -> Vec<DMat3> {
        self.origin.set_controls(controls);
        self.joints.iter().map(|&joint| self.origin.joints[joint].rotation).collect()
    }

    /// Minimises `model`, which was made at `from` for frame `index`. `None` if it is wild.
    pub fn solve(
        &mut self,
        index: usize,
        (model, from): (&Model, &Guess),
        restraint: Restraint,
    ) -> Option<Answer> {
        self.origin.set_controls(&from.controls);
        self.origin.head = from.head;
        self.solver.start_from(&from.controls, restraint);
        let mut energy = ModelEnergy::new(model, &self.origin, &self.joints);
        let time = self.info.time(index);
        let target = Target { index, time, points: &[], head: from.head, initial: &self.defaults };
        let solved = self.solver.solve(&mut energy, &target)?;
        Some(Answer { solved, basin: self.solver.basin(&mut energy) })
    }

    /// Makes `answer` its frame's. Frames must be kept in order.
    pub fn keep(&mut self, answer: Answer) {
        self.pending.push(answer);
        if self.pending.len() == Windows::smoothed_length(self.plan.columns.len()) + 2 * MARGIN {
            self.smooth();
            self.pending.drain(..self.pending.len() - 2 * MARGIN);
        }
    }

    fn smooth(&mut self) {
        let (mut frames, basins): (Vec<_>, Vec<_>) =
            self.pending.iter().map(|answer| (answer.solved.clone(), answer.basin.clone())).unzip();
        let options = &self.fitter.options;
        if options.smoothing > 0.0 {
            let moving_head = options.head == HeadMotion::Solve;
            smoothing::smooth(self.plan, options.smoothing, moving_head, &mut frames, basins);
        }
        let shared = self.done.len().min(2 * MARGIN);
        let first = self.done.len() - shared;
        for (at, (earlier, later)) in self.done[first..].iter_mut().zip(&frames).enumerate() {
            let share = ((at + FADE) as f64 + 0.5 - MARGIN as f64) / (2 * FADE) as f64;
            earlier.blend(later, share.clamp(0.0, 1.0));
        }
        self.done.extend(frames.into_iter().skip(shared));
    }

    /// Every frame, and the spans that were bridged for want of answers. `None` if none was kept.
    pub fn finish(mut self) -> Option<(Vec<Guess>, Vec<Span>)> {
        self.smooth();
        let mut gaps = Vec::new();
        let frames = crate::curves::bridge(self.info, self.done, &mut gaps)?;
        let guess = |Solved { controls, head, .. }| Guess { controls, head };
        Some((frames.into_iter().map(guess).collect(), gaps))
    }
}
