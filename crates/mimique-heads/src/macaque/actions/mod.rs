//! The controls, as motions of the vertices, and the graph that weights them.
//!
//! Only left and central actions are written; right ones are their mirror images.
//! An action that turns something gets a half-way shape, which keeps it on its arc.

mod identity;
mod lower;
mod site;
mod units;
mod upper;

use glam::Vec3;
use mimique_core::Result;
use mimique_rig::{FaceGraph, Shape};
use rayon::prelude::*;

use crate::controls::{Driver, both_sides, wire};
use crate::half::{MIRROR, Whole};
use site::Site;

/// How far a vertex moves, in millimetres.
type Offset = fn(&Site) -> Vec3;

/// How a control moves a vertex.
#[derive(Clone, Copy)]
enum Motion {
    /// At full weight, and in proportion below it.
    Straight(Offset),
    /// At the given weight.
    Curved(fn(&Site, f32) -> Vec3),
}

use Motion::{Curved, Straight};

const ACTIONS: [(&str, Motion); 32] = [
    ("eyeBlinkLeft", Curved(upper::blink)),
    ("eyeLookDownLeft", Straight(|site| upper::look(site, upper::DOWN))),
    ("eyeLookInLeft", Straight(|site| upper::look(site, upper::IN))),
    ("eyeLookOutLeft", Straight(|site| upper::look(site, upper::OUT))),
    ("eyeLookUpLeft", Straight(|site| upper::look(site, upper::UP))),
    ("eyeSquintLeft", Straight(upper::squint)),
    ("eyeWideLeft", Straight(upper::wide)),
    ("jawForward", Straight(lower::jaw_forward)),
    ("jawLeft", Straight(lower::jaw_left)),
    ("jawOpen", Curved(lower::jaw_open)),
    ("mouthClose", Curved(lower::close)),
    ("mouthFunnel", Straight(lower::funnel)),
    ("mouthPucker", Straight(lower::pucker)),
    ("mouthLeft", Straight(lower::mouth_left)),
    ("mouthSmileLeft", Straight(lower::smile)),
    ("mouthFrownLeft", Straight(lower::frown)),
    ("mouthDimpleLeft", Straight(lower::dimple)),
    ("mouthStretchLeft", Straight(lower::stretch)),
    ("mouthRollLower", Straight(|site| lower::roll(site, -1.0))),
    ("mouthRollUpper", Straight(|site| lower::roll(site, 1.0))),
    ("mouthShrugLower", Straight(lower::shrug_lower)),
    ("mouthShrugUpper", Straight(lower::shrug_upper)),
    ("mouthPressLeft", Straight(lower::press)),
    ("mouthLowerDownLeft", Straight(|site| lower::bare_teeth(site, -1.0))),
    ("mouthUpperUpLeft", Straight(|site| lower::bare_teeth(site, 1.0))),
    ("browDownLeft", Straight(upper::brow_down)),
    ("browInnerUp", Straight(upper::brow_inner_up)),
    ("browOuterUpLeft", Straight(upper::brow_outer_up)),
    ("cheekPuff", Straight(lower::cheek_puff)),
    ("cheekSquintLeft", Straight(upper::cheek_squint)),
    ("noseSneerLeft", Straight(upper::sneer)),
    ("tongueOut", Curved(lower::tongue_out)),
];

/// Shapes that the product of two left or central controls weights.
///
/// They keep shut lids shut whatever else the eye does, the eyeball round in a slanting gaze,
/// and pursed lips round as the jaw opens.
const CORRECTIVES: [([&str; 2], Offset); 10] = [
    (["eyeBlinkLeft", "eyeLookDownLeft"], |site| upper::undo(site, upper::look(site, upper::DOWN))),
    (["eyeBlinkLeft", "eyeLookUpLeft"], |site| upper::undo(site, upper::look(site, upper::UP))),
    (["eyeBlinkLeft", "eyeSquintLeft"], |site| upper::undo(site, upper::squint(site))),
    (["eyeBlinkLeft", "eyeWideLeft"], |site| upper::undo(site, upper::wide(site))),
    (["eyeLookDownLeft", "eyeLookInLeft"], |site| upper::slant(site, upper::DOWN, upper::IN)),
    (["eyeLookDownLeft", "eyeLookOutLeft"], |site| upper::slant(site, upper::DOWN, upper::OUT)),
    (["eyeLookUpLeft", "eyeLookInLeft"], |site| upper::slant(site, upper::UP, upper::IN)),
    (["eyeLookUpLeft", "eyeLookOutLeft"], |site| upper::slant(site, upper::UP, upper::OUT)),
    (["AU18i", "AU26"], |site| lower::round_off(site, units::JAW_DROP)),
    (["AU18i", "AU27"], |site| lower::round_off(site, units::MOUTH_STRETCH)),
];

/// A shape's name, what weights it, and how it moves a vertex.
struct Recipe {
    name: String,
    driver: Driver,
    offset: Box<dyn Fn(&Site) -> Vec3 + Send + Sync>,
    /// Whether the right half is the mirror image of the left.
    symmetric: bool,
}

fn recipes() -> Vec<Recipe> {
    let (mut controls, mut derived) = (Vec::new(), Vec::new());
    let arkit = ACTIONS.map(|(name, motion)| (name, motion, Driver::Control));
    let units = units::UNITS.map(|(name, motion)| (name, motion, Driver::Unsolved(0.0)));
    let traits = identity::TRAITS.map(|(name, by)| (name, Straight(by), Driver::Unsolved(-1.0)));
    for (name, motion, driver) in arkit.into_iter().chain(units).chain(traits) {
        let symmetric = !matches!(driver, Driver::Control);
        let recipe = |name, driver, offset| Recipe { name, driver, offset, symmetric };
        match motion {
            Straight(offset) => controls.push(recipe(name.into(), driver, Box::new(offset))),
            Curved(offset) => {
                controls.push(recipe(name.into(), driver, Box::new(move |site| offset(site, 1.0))));
                let bow = move |site: &Site| offset(site, 0.5) - 0.5 * offset(site, 1.0);
                let driver = Driver::HalfWay(name.into());
                derived.push(recipe(format!("{name}_half"), driver, Box::new(bow)));
            }
        }
    }
    for (names, offset) in CORRECTIVES {
        let (name, driver) = (names.join("-"), Driver::Product(names.map(String::from)));
        derived.push(Recipe { name, driver, offset: Box::new(offset), symmetric: false });
    }
    controls.extend(derived);
    controls
}

/// The shapes, and a graph that has a node for each in the same order: controls first.
pub fn shapes(whole: &Whole) -> Result<(Vec<Shape>, FaceGraph)> {
    let sites = Site::all(&whole.vertices);
    let sculpt = |Recipe { name, driver, offset, symmetric }| {
        // The left's vertices come first, so a twin's offset is at hand.
        let mut offsets: Vec<Vec3> = Vec::with_capacity(sites.len());
        for (site, &twin) in sites.iter().zip(&whole.twins) {
            offsets.push(match site.vertex.at.x {
                x if symmetric && x < 0.0 => offsets[twin as usize] * MIRROR,
                x if symmetric && x == 0.0 => offset(site).with_x(0.0),
                _ => offset(site),
            });
        }
        both_sides(name, driver, offsets.into_iter(), &whole.twins).collect::<Vec<_>>()
    };
    wire(recipes().into_par_iter().flat_map_iter(sculpt).collect())
}
