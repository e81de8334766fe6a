//! Finds the limbus and the pupil in a view, near where a model of the eye puts them.

use glam::{DVec2, DVec3};
use mimique_core::quantile;

use crate::eye::{Eye, Ring, spokes};
use crate::view::{PIXEL, View};

/// The spokes along which each view's limbus is sought, and its pupil.
pub(crate) const LIMBUS_SPOKES: usize = 48;
pub(crate) const PUPIL_SPOKES: usize = 24;
/// The tangent of the most that an edge may lean from the ring. Lids and lashes lean more.
const LEAN: f64 = 0.4;

/// A ray that grazes a ring.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub ring: Ring,
    pub origin: DVec3,
    pub direction: DVec3,
    /// Its direction from the middle of the ring.
    pub spoke: DVec2,
    /// The levels inside and outside it, over the mean level of its view.
    pub tones: [f64; 2],
}

/// A rise in level on the way out from a ring's middle.
struct Step {
    pixel: DVec2,
    inner: f64,
    rise: f64,
}

/// The edges of `ring` within `window` millimetres of where `eye` has it.
pub(crate) fn find(view: &View, eye: &Eye, ring: Ring, window: f64) -> Vec<Edge> {
    let count = if ring == Ring::Limbus { LIMBUS_SPOKES } else { PUPIL_SPOKES };
    let steps: Vec<_> = outline(view, eye, ring, count)
        .filter_map(|(spoke, pixel, outward)| Some((spoke, step(view, pixel, outward, window)?)))
        .collect();
    let rise = quantile(steps.iter().map(|(_, step)| step.rise), 0.6).unwrap_or(0.0);
    let inner = quantile(steps.iter().map(|(_, step)| step.inner), 0.5).unwrap_or(0.0);
    // A glint makes a step too high, or starts it from too bright a level.
    let is_usual = |step: &Step| {
        (0.4 * rise..2.0 * rise).contains(&step.rise) && step.inner < inner + 0.5 * rise
    };
    // A lid runs along the top or the bottom of the limbus, and is darker than the sclera.
    let outer = quantile(steps.iter().map(|(_, step)| step.inner + step.rise), 0.7).unwrap_or(0.0);
    let is_lid = |spoke: DVec2, step: &Step| {
        ring == Ring::Limbus && spoke.y.abs() > 0.7 && step.inner + step.rise < outer - 0.2 * rise
    };
    let edge = |(spoke, step): &(DVec2, Step)| Edge {
        ring,
        origin: view.origin,
        direction: view.ray(step.pixel),
        spoke: *spoke,
        tones: [step.inner, step.inner + step.rise].map(|level| level / view.mean_level),
    };
    steps.iter().filter(|(spoke, step)| is_usual(step) && !is_lid(*spoke, step)).map(edge).collect()
}

/// The pupil's radius, up to `most`, if a pupil shows at all.
pub(crate) fn pupil_radius(views: &[View; 2], mut eye: Eye, most: f64) -> Option<f64> {
    let radii = (5..).map(|step| 0.2 * f64::from(step)).take_while(|&radius| radius < most);
    let scored = radii.filter_map(|radius| {
        eye.pupil_radius = radius;
        let rises = views.iter().flat_map(|view| {
            outline(view, &eye, Ring::Pupil, PUPIL_SPOKES / 2).map(move |(_, pixel, outward)| {
                let [inner, outer] = [-2.0, 2.0].map(|step| view.level(pixel + outward * step));
                (outer - inner) / (outer + 0.1)
            })
        });
        Some((quantile(rises, 0.6)?, radius))
    });
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > 0.1).map(|best| best.1)
}

/// For each spoke on which `ring` can be seen, its pixel and the direction that leads out of it.
fn outline(
    view: &View,
    eye: &Eye,
    ring: Ring,
    count: usize,
) -> impl Iterator<Item = (DVec2, DVec2, DVec2)> {
    let pixel = move |spoke| Some(view.project(eye.aim(ring, spoke, view.origin)?));
    spokes(count).filter_map(move |spoke| {
        let (here, next) = (pixel(spoke)?, pixel(spoke.rotate(DVec2::from_angle(0.01)))?);
        Some((spoke, here, (here - next).perp().try_normalize()?))
    })
}

/// The steepest rise within `window` millimetres of `pixel`, if it looks like part of a ring.
fn step(view: &View, pixel: DVec2, outward: DVec2, window: f64) -> Option<Step> {
    /// The samples beyond the window that a step's plateaus need.
    const MARGIN: usize = 5;
    let (along, half) = (outward.perp(), (window / PIXEL).round() as usize + MARGIN);
    let place = |at: f64| pixel + outward * (at - half as f64);
    let across = |at: DVec2, way: DVec2| {
        (view.level(at - way) + view.level(at) + view.level(at + way)) / 3.0
    };
    let levels: Vec<_> = (0..=2 * half).map(|at| across(place(at as f64), along)).collect();
    let slope =
        |at: usize| levels[at + 1] - levels[at - 1] + 0.5 * (levels[at + 2] - levels[at - 2]);
    let is_peak = |&at: &usize| slope(at) > slope(at - 1) && slope(at) >= slope(at + 1);
    let peaks = (MARGIN..=2 * half - MARGIN).filter(is_peak);
    let at = peaks.max_by(|&a, &b| slope(a).total_cmp(&slope(b)))?;
    let [before, peak, after] = [at - 1, at, at + 1].map(slope);
    let pixel = place(at as f64 + 0.5 * (before - after) / (before - 2.0 * peak + after));

    let (inner, rise) = (levels[at - 3], levels[at + 3] - levels[at - 3]);
    let sideways = across(pixel + 1.5 * along, outward) - across(pixel - 1.5 * along, outward);
    let forwards = across(pixel + 1.5 * outward, along) - across(pixel - 1.5 * outward, along);
    // Past a lash or a glint the level falls again.
    let lasts = levels[at + MARGIN] > inner + 0.7 * rise;
    (rise > 0.01 + 0.05 * inner && lasts && sideways.abs() < LEAN * forwards).then_some(Step {
        pixel,
        inner,
        rise,
    })
}
