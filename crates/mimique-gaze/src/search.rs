//! Finds an iris roughly: a dark disc between brighter sides, in both views at once.
//!
//! The score is a sampled form of the operator in Daugman, "High confidence visual recognition of
//! persons by a test of statistical independence" (1993).

use glam::{DVec2, Vec2};

use crate::eye::{Eye, Ring, Shape, Stance, spokes, usual_stance};
use crate::view::View;

const STEP_DEGREES: f64 = 4.0;
/// The steps to each side, and up and down.
const STEPS: [i32; 2] = [13, 11];
/// The ring that each guess goes by. In infrared the pupil shows far more than the limbus.
const TRIES: [Ring; 4] = [Ring::Limbus, Ring::Pupil, Ring::Limbus, Ring::Limbus];
/// Guesses are at least this many radians apart.
const APART: f64 = 0.17;
/// No spoke counts for more than this, so a whole faint ring beats a few black lashes.
const MOST_CONTRAST: f32 = 0.2;

/// A few likely stances, best first.
pub(crate) fn guesses(views: &[View; 2], shape: &Shape) -> Vec<Stance> {
    let spokes: Vec<_> = spokes(20).map(|spoke| spoke.as_vec2()).collect();
    let mut scored = Vec::new();
    for pitch in -STEPS[1]..=STEPS[1] {
        for yaw in -STEPS[0]..=STEPS[0] {
            let mut stance = usual_stance(0.0).mean;
            [stance[0], stance[1]] =
                [yaw, pitch].map(|steps| (f64::from(steps) * STEP_DEGREES).to_radians());
            let eye = Eye::new(shape, &stance);
            let [left, right] = views.each_ref().map(|view| scores(view, &eye, &spokes));
            scored.push(([left[0] + right[0], left[1] + right[1]], stance));
        }
    }
    let mut found: Vec<Stance> = Vec::new();
    for ring in TRIES {
        let is_new = |stance: &Stance| {
            found.iter().all(|other| (other[0] - stance[0]).hypot(other[1] - stance[1]) > APART)
        };
        let candidates = scored.iter().map(|(scores, stance)| (scores[ring as usize], *stance));
        let candidates = candidates.filter(|(score, stance)| *score > 0.0 && is_new(stance));
        let best = candidates.max_by(|a, b| a.0.total_cmp(&b.0));
        found.extend(best.map(|best| best.1));
    }
    found
}

/// How well `eye` lies on a limbus, and how well on a pupil.
fn scores(view: &View, eye: &Eye, spokes: &[Vec2]) -> [f32; 2] {
    let [middle, right, top] =
        [DVec2::ZERO, DVec2::X, DVec2::Y].map(|spoke| view.project(eye.on_limbus(spoke)).as_vec2());
    let level =
        |at: Vec2| view.rough_level(middle + (right - middle) * at.x + (top - middle) * at.y);
    let contrast = |outer: f32, inner: f32| match (outer - inner) / (outer + inner + 0.05) {
        contrast if contrast.is_nan() => 0.0,
        contrast => contrast,
    };
    let capped = |contrast: f32| contrast.clamp(-MOST_CONTRAST, MOST_CONTRAST);
    let (centre, mut scores) = (level(Vec2::ZERO), [0.0; 2]);
    for spoke in spokes {
        let [pupil, iris, rim, sclera] = [0.22, 0.6, 0.85, 1.17].map(|share| level(spoke * share));
        // Lids cover the top and the bottom.
        scores[0] += (0.2 + spoke.x * spoke.x) * capped(contrast(sclera, rim.max(iris)));
        scores[0] += 0.2 * capped(contrast(iris, centre));
        scores[1] += contrast(iris, pupil);
    }
    scores
}
