//! Settles the rig in one cloud after another, from coarse matches to fine ones.

use glam::{FloatExt, Vec3};
use mimique_fit::follow::{Answer, Follower, Guess, Restraint};
use mimique_fit::{Fitter, HeadMotion};
use mimique_mesh::Pose;
use mimique_rig::{Frame, Rig};

use crate::cloud::Cloud;
use crate::detail::{NEUTRAL, Settled, Skin};
use crate::face::Face;
use crate::matching::{Focus, Looks, Sight};
use crate::placement::Finder;
use crate::quality::Quality;
use crate::slopes::Slopes;
use crate::sweep::Sweep;
use crate::view::View;

/// Steps with one kind of match, until the face has settled.
#[derive(PartialEq)]
struct Stage {
    focus: Focus,
    /// The millimetres of motion below which a step is the last.
    settled: f32,
    /// The energy of changing a shape's weight by one in a step.
    damping: f64,
    /// How many times stiffer than the cloud makes them the shapes and joints are in a step.
    stiffening: f64,
}

/// The head alone. It is skipped if the head is already in place.
const RIGID: Stage = Stage { stiffening: 100.0, ..COARSE };
const COARSE: Stage = Stage {
    focus: Focus { reach: 3, band: 2, tolerance: 5.0 },
    settled: 0.8,
    damping: 2e-2,
    stiffening: 1.0,
};
const MIDDLING: Stage = Stage {
    focus: Focus { reach: 1, band: 1, tolerance: 2.0 },
    settled: 0.4,
    damping: 2e-3,
    stiffening: 1.0,
};
const FINE: Stage = Stage {
    focus: Focus { reach: 0, band: 0, tolerance: 0.6 },
    settled: 0.15,
    damping: 0.0,
    stiffening: 1.0,
};
/// Coarse matches reach further, but they believe lashes and teeth, so they aren't the first try.
const QUICK: &[Stage] = &[RIGID, MIDDLING, FINE];
const THOROUGH: &[Stage] = &[RIGID, COARSE, MIDDLING, FINE];
/// The head is in place if a start has this share of the usual score.
const IN_PLACE: f32 = 0.6;
/// The most steps in a stage.
const STEPS: usize = 8;
/// A cloud's errors aren't independent. They count as this many that are.
const INDEPENDENT: f64 = 500.0;
/// The value of a control that is as unlikely as one such error.
const USUAL_VALUE: f64 = 0.3;
/// How much more firmly idle controls are kept at zero, so that opposite ones don't cancel.
const SPARSENESS: f64 = 3.0;
/// The share of a frame's motion that is expected again in the next.
const MOMENTUM: f64 = 0.5;
/// A pose with less coverage, closeness or resemblance than this isn't on the face.
const LEAST_COVERAGE: f32 = 0.25;
const LEAST_CLOSENESS: f32 = 0.2;
const LEAST_RESEMBLANCE: f32 = 0.55;
/// Nor is one with less than this share of the usual score.
const FOREIGN: f32 = 0.6;
/// While the usual score is below this, a better place is sought once in so many frames.
const DOUBTFUL: (f32, usize) = (0.5, 30);
/// The share of each frame in what is usual.
const RECENT: f32 = 0.2;
/// How far the mouth is open in one of the cold starts.
const GAPE: f64 = 0.6;
/// Coarse matches are tried if the score falls below this share of the usual.
const LAGGING: f32 = 0.97;
/// Other starts are tried if it stays below this share.
const SLIPPED: f32 = 0.93;
/// The whole cloud is searched if it stays below this share.
const LOST: f32 = 0.75;

/// A pose that has been settled in a cloud.
struct Attempt {
    answer: Answer,
    guess: Guess,
    points: Vec<Vec3>,
    sight: Sight,
    quality: Quality,
    /// The deviation of its distances from the cloud, in metres.
    noise: f32,
}

pub struct Tracker<'a> {
    rig: &'a Rig,
    pub follower: Follower<'a>,
    face: &'a Face,
    skin: &'a Skin,
    /// How the performer at rest differs from the rig, for each node of the skin.
    pub likeness: Vec<Vec3>,
    slopes: Slopes,
    /// One for each of the face's openings.
    sweeps: Vec<Sweep>,
    /// `None` if the head is fixed.
    finder: Option<Finder>,
    looks: Looks,
    with_brightness: bool,
    /// The last two frames that were tracked, latest first.
    recent: Vec<(usize, Guess)>,
    /// The score and the noise of recent frames.
    usual: Option<(f32, f32)>,
    /// Whether the controls are held at rest.
    resting: bool,
}

impl<'a> Tracker<'a> {
    pub fn new(
        fitter: &'a Fitter,
        follower: Follower<'a>,
        (face, skin): (&'a Face, &'a Skin),
        with_brightness: bool,
    ) -> Self {
        let rig = fitter.solved_rig();
        Self {
            rig,
            likeness: skin.still(),
            slopes: Slopes::new(rig, face, &follower),
            sweeps: (0..face.openings.len()).map(|index| Sweep::new(rig, face, index)).collect(),
            finder: (fitter.options().head == HeadMotion::Solve).then(|| Finder::new(face)),
            looks: Looks::new(face),
            with_brightness,
            recent: Vec::new(),
            usual: None,
            resting: false,
            follower,
            face,
            skin,
        }
    }

    /// Learns the performer's shape and looks from a frame at rest. False if it shows no face.
    pub fn learn_neutral(&mut self, index: usize, frame: &Frame) -> bool {
        self.resting = true;
        let found = self.search(index, frame);
        self.resting = false;
        let Some((cloud, Attempt { guess, points, sight, .. })) = found else { return false };
        let settled = Settled { cloud, points, head: guess.head, sight, looks: self.looks.clone() };
        self.likeness = self.skin.displacements(self.face, settled, &NEUTRAL);
        let cloud = self.cloud(frame, guess.head);
        let sight = Sight::new(self.face, &self.pose(&guess), guess.head, &cloud, None);
        // These looks were seen in a known pose, so they need no proving.
        (0..10).for_each(|_| self.looks.learn(&sight, &cloud, 2.0 * self.face.ball.mm()));
        true
    }

    /// Tracks the next frame. `None` if it shows no face.
    pub fn follow(&mut self, index: usize, frame: &Frame) -> Option<(Settled, Quality)> {
        let (cloud, Attempt { answer, guess, points, sight, quality, noise }) =
            self.search(index, frame)?;
        let (looks, head) = (self.looks.clone(), guess.head);
        self.looks.learn(&sight, &cloud, 4.0 * noise);
        let (score, usual_noise) = self.usual.unwrap_or((quality.score(), noise));
        self.usual = Some((score.lerp(quality.score(), RECENT), usual_noise.lerp(noise, RECENT)));
        self.recent.insert(0, (index, guess));
        self.recent.truncate(2);
        self.follower.keep(answer);
        Some((Settled { cloud, points, head, sight, looks }, quality))
    }

    /// Starts from the last frame, then from rest in the same place, then from anywhere.
    fn search(&mut self, index: usize, frame: &Frame) -> Option<(Cloud, Attempt)> {
        if frame.points.is_empty() {
            return None;
        }
        let usual = self.usual.map_or(f32::INFINITY, |usual| usual.0);
        let score =
            |attempt: Option<&Attempt>| attempt.map_or(0.0, |attempt| attempt.quality.score());
        let mut best = None;
        let fixed = || Guess { controls: self.rig.graph.defaults(), head: Pose::IDENTITY };
        if let Some(start) = self.expected(index).or_else(|| self.finder.is_none().then(fixed)) {
            let (cloud, head) = (self.cloud(frame, start.head), start.head);
            let mut attempt = self.settle(index, &cloud, start.clone(), QUICK);
            if score(attempt.as_ref()) < LAGGING * usual {
                attempt = better(attempt, self.settle(index, &cloud, start, THOROUGH));
            }
            if score(attempt.as_ref()) < SLIPPED * usual {
                let head = attempt.as_ref().map_or(head, |attempt| attempt.guess.head);
                attempt = better(attempt, self.start_cold(index, &cloud, head));
            }
            best = attempt.map(|attempt| (cloud, attempt));
        }
        let is_due = usual < DOUBTFUL.0 && index.is_multiple_of(DOUBTFUL.1);
        let is_lost = is_due || score(best.as_ref().map(|best| &best.1)) < LOST * usual;
        for is_even in [true, false] {
            let finder = self.finder.as_ref().filter(|_| is_lost && (is_even || best.is_none()));
            for head in finder.map(|finder| finder.find(frame, is_even)).unwrap_or_default() {
                let cloud = self.cloud(frame, head);
                let attempt = self.start_cold(index, &cloud, head);
                if score(attempt.as_ref()) > score(best.as_ref().map(|best| &best.1)) {
                    best = attempt.map(|attempt| (cloud, attempt));
                }
            }
        }
        best
    }

    fn expected(&self, index: usize) -> Option<Guess> {
        match &self.recent[..] {
            [(_, last), (at, before)] if at + 2 == index => {
                let ahead = 1.0 + MOMENTUM;
                let pairs =
                    before.controls.iter().zip(&last.controls).zip(self.rig.graph.controls());
                let controls =
                    pairs.map(|((a, b), node)| (a + ahead * (b - a)).clamp(node.min, node.max));
                // The face's centre keeps its course, wherever the rig's origin is.
                let center = self.face.ball.center.as_dvec3();
                let rotation = before.head.rotation.lerp(last.head.rotation, ahead);
                let place = before.head.apply(center).lerp(last.head.apply(center), ahead);
                let head = Pose { rotation, translation: place - rotation * center };
                Some(Guess { controls: controls.collect(), head })
            }
            recent => recent.first().map(|last| last.1.clone()),
        }
    }

    fn cloud(&self, frame: &Frame, head: Pose) -> Cloud {
        let ball = self.face.ball;
        Cloud::new(frame, View::of_cloud(ball, head), ball, self.with_brightness)
    }

    fn pose(&self, guess: &Guess) -> Vec<Vec3> {
        let mut points = self.rig.pose(&guess.controls);
        self.skin.displace(&mut points, &self.likeness);
        points
    }

    /// The best of the starts from rest: as it is, swept once the head is placed, and gaping.
    fn start_cold(&mut self, index: usize, cloud: &Cloud, head: Pose) -> Option<Attempt> {
        let rest = self.rig.graph.defaults();
        let mut best = self.settle(index, cloud, Guess { controls: rest.clone(), head }, THOROUGH);
        if self.resting {
            return best;
        }
        if let Some(head) = best.as_ref().map(|best| best.guess.head) {
            best = better(
                best,
                self.settle(index, cloud, Guess { controls: rest.clone(), head }, QUICK),
            );
        }
        for mouth in self.face.openings.iter().filter(|opening| opening.is_mouth) {
            let controls = mouth.apply(self.rig, &rest, GAPE);
            best = better(best, self.settle(index, cloud, Guess { controls, head }, THOROUGH));
        }
        best
    }

    /// Goes downhill from `guess`. `None` if that doesn't end on a face.
    fn settle(
        &mut self,
        index: usize,
        cloud: &Cloud,
        mut guess: Guess,
        stages: &[Stage],
    ) -> Option<Attempt> {
        let mut points = self.pose(&guess);
        let mut sight = Sight::new(self.face, &points, guess.head, cloud, None);
        let mut last = None;
        let usual = self.usual.map_or(1.0, |usual| usual.0);
        let is_in_place = Quality::new(&sight, cloud).score() > IN_PLACE * usual;
        for stage in stages.iter().filter(|&stage| *stage != RIGID || !is_in_place) {
            if *stage == MIDDLING && !self.resting {
                let search = |sweep: &&Sweep| {
                    sweep.search((self.rig, self.face), cloud, &points, &mut guess)
                };
                if self.sweeps.iter().filter(search).count() > 0 {
                    points = self.pose(&guess);
                    sight = Sight::new(self.face, &points, guess.head, cloud, None);
                }
            }
            for _ in 0..STEPS {
                let (matches, noise) = sight.matches(self.face, cloud, &self.looks, stage.focus);
                let mut model =
                    self.slopes.model(&matches, &self.follower.rotations(&guess.controls));
                let size = model.gradient.len();
                for at in 0..size - 6 {
                    let entry = &mut model.hessian[at * (size + 1)];
                    *entry = *entry * stage.stiffening
                        + stage.damping * f64::from(at < self.rig.shapes.len());
                }
                let answer = self.follower.solve(index, (&model, &guess), self.restraint(noise))?;
                guess = answer.guess();
                points = self.pose(&guess);
                sight = Sight::new(self.face, &points, guess.head, cloud, Some(&sight));
                last = Some((answer, noise));
                if sight.moved < stage.settled {
                    break;
                }
            }
        }
        let ((answer, noise), quality) = (last?, Quality::new(&sight, cloud));
        let least = self.usual.map_or(0.0, |usual| FOREIGN * usual.0);
        let is_face = quality.coverage >= LEAST_COVERAGE
            && quality.closeness >= LEAST_CLOSENESS
            && quality.score() >= least
            && quality.resemblance >= LEAST_RESEMBLANCE;
        is_face.then_some(Attempt { answer, guess, points, sight, quality, noise })
    }

    /// Holds idle controls in proportion to the misfit, as a marker take does.
    fn restraint(&self, noise: f32) -> Restraint {
        let noise = self.usual.map_or(noise, |usual| usual.1.min(noise));
        let each = (f64::from(noise) / self.follower.unit()).powi(2) / INDEPENDENT;
        let quadratic = if self.resting { 1e6 } else { each / USUAL_VALUE.powi(2) };
        Restraint { quadratic, linear: SPARSENESS * each / USUAL_VALUE, doubt: each }
    }
}

fn better(a: Option<Attempt>, b: Option<Attempt>) -> Option<Attempt> {
    let score = |attempt: &Attempt| attempt.quality.score() * attempt.quality.coverage;
    [b, a].into_iter().flatten().max_by(|a, b| score(a).total_cmp(&score(b)))
}
