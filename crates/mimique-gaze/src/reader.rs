//! Reads one eye in one frame.

use crate::edges::{self, Edge, LIMBUS_SPOKES, PUPIL_SPOKES};
use crate::eye::{Eye, LIMBUS, PUPIL, Prior, Ring, Shape, Stance, usual_stance};
use crate::search::guesses;
use crate::solve::{Sighting, adjust};
use crate::view::View;

/// The error expected of a tracked head at the eyes, in millimetres.
pub(crate) const SLIP: f64 = 0.2;
/// How far from the model each round looks for edges, in millimetres.
const WINDOWS: [f64; 4] = [1.75, 1.0, 0.75, 0.5];
/// An edge this near to its ring supports a reading.
const AGREEMENT: f64 = 0.2;
/// Shares of both outlines in both views. Lashes never give ample support, and seldom a fair one.
const AMPLE_SUPPORT: f64 = 0.3;
const FAIR_SUPPORT: f64 = 0.2;
/// The least support that serves if it comes from edges with the eye's own tones.
const FAMILIAR_SUPPORT: f64 = 0.125;
/// A gaze whose edges leave it more doubtful than this is a gap.
const MOST_DOUBT_DEGREES: f64 = 1.0;

/// What is known of one eye.
#[derive(Clone, Copy)]
pub(crate) enum Reader {
    /// Each frame may have a shape of its own.
    Unlearnt(Prior<9>),
    /// It has the [`Edge::tones`] of the limbus and of the pupil too.
    Learnt(Shape, [Option<[f64; 2]>; 2]),
}

/// An eye that was fitted to one frame.
pub(crate) struct Reading {
    pub shape: Shape,
    pub sighting: Sighting,
}

impl Reading {
    /// The edges that lie on their rings.
    pub fn agreeing(&self) -> impl Iterator<Item = &Edge> {
        self.sighting.agreeing(&self.shape, AGREEMENT)
    }

    fn is_ample(&self) -> bool {
        support(self.agreeing()) >= AMPLE_SUPPORT
    }
}

/// The share of both outlines in both views that `edges` make up.
fn support<'a>(edges: impl Iterator<Item = &'a Edge>) -> f64 {
    let mut counts = [0; 2];
    edges.for_each(|edge| counts[edge.ring as usize] += 1);
    let [limbus, pupil] = counts;
    // A clump of lashes may pass for half a pupil, but not for a whole one.
    let marks = 2 * limbus + pupil + 2 * usize::saturating_sub(pupil, PUPIL_SPOKES);
    marks as f64 / (4 * LIMBUS_SPOKES + 2 * PUPIL_SPOKES) as f64
}

impl Reader {
    pub fn shape(&self) -> &Shape {
        match self {
            Self::Unlearnt(Prior { mean: shape, .. }) | Self::Learnt(shape, _) => shape,
        }
    }

    /// The eye, if enough of it shows.
    pub fn read(&self, views: &[View; 2]) -> Option<Reading> {
        let mut best: Option<(f64, Reading)> = None;
        for guess in guesses(views, self.shape()) {
            let Some(reading) = self.read_from(views, guess) else { continue };
            let support = support(reading.agreeing());
            if support >= AMPLE_SUPPORT {
                return Some(reading);
            }
            if best.as_ref().is_none_or(|best| support > best.0) {
                best = Some((support, reading));
            }
        }
        best.map(|best| best.1)
    }

    /// The eye, if it is near `stance`.
    pub fn read_from(&self, views: &[View; 2], stance: Stance) -> Option<Reading> {
        let by_limbus = self.follow(views, stance, Ring::Limbus);
        if by_limbus.as_ref().is_some_and(Reading::is_ample) {
            return by_limbus;
        }
        // In infrared the limbus is too faint to lead.
        self.follow(views, stance, Ring::Pupil).filter(Reading::is_ample).or(by_limbus)
    }

    /// Finds edges and fits the eye to them by turns, looking less far each time.
    ///
    /// The first two rounds use only the ring that `leads`.
    fn follow(&self, views: &[View; 2], stance: Stance, leads: Ring) -> Option<Reading> {
        let (mut shape, mut sighting) = (*self.shape(), Sighting { stance, edges: Vec::new() });
        let (usual, mut has_pupil) = (usual_stance(SLIP), false);
        for (round, window) in WINDOWS.into_iter().enumerate() {
            let uses = |ring: Ring| round >= 2 || ring == leads;
            if round % 2 == 0 && uses(Ring::Pupil) {
                let eye = Eye::new(&shape, &sighting.stance);
                let radius = edges::pupil_radius(views, eye, 0.72 * shape[LIMBUS]);
                has_pupil = radius.inspect(|&radius| sighting.stance[PUPIL] = radius).is_some();
            }
            let eye = Eye::new(&shape, &sighting.stance);
            sighting.edges.clear();
            for (ring, shows) in [(Ring::Limbus, true), (Ring::Pupil, has_pupil)] {
                for view in views.iter().filter(|_| shows && uses(ring)) {
                    sighting.edges.extend(edges::find(view, &eye, ring, window));
                }
            }
            if sighting.edges.is_empty() {
                return None;
            }
            match self {
                Self::Unlearnt(prior) => {
                    adjust(&mut shape, std::slice::from_mut(&mut sighting), (prior, &usual), 3)?;
                }
                Self::Learnt(..) => sighting.turn(&shape, &usual, 3)?,
            }
        }
        Some(Reading { shape, sighting }).filter(|reading| self.believes(reading))
    }

    fn believes(&self, reading: &Reading) -> bool {
        let is_supported = match self {
            Self::Unlearnt(_) => support(reading.agreeing()) >= FAIR_SUPPORT,
            Self::Learnt(_, tones) => {
                let is_familiar = |edge: &&Edge| {
                    tones[edge.ring as usize].is_some_and(|[inner, outer]| {
                        let stray =
                            (edge.tones[0] - inner).abs().max((edge.tones[1] - outer).abs());
                        stray < 0.5 * (outer - inner)
                    })
                };
                reading.is_ample()
                    || support(reading.agreeing().filter(is_familiar)) >= FAMILIAR_SUPPORT
            }
        };
        let is_slight = |doubt: f64| doubt < MOST_DOUBT_DEGREES.to_radians();
        is_supported && reading.sighting.doubt(&reading.shape).is_some_and(is_slight)
    }
}
