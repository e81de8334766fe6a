//! Ways in which one macaque differs from another. Offsets are millimetres.

use glam::{Vec3, vec3};
use mimique_mesh::ramp;

use super::Offset;
use super::site::Site;
use crate::field::patch;
use crate::half::Part;
use crate::macaque::proportions::{BROW, EAR, EYE, MOUTH};

/// Each runs from −1 to 1, and is written for the left half.
pub const TRAITS: [(&str, Offset); 6] = [
    ("identityMuzzle", muzzle),
    ("identityWidth", width),
    ("identityBrow", brow),
    ("identityEars", ears),
    ("identityEyeSpacing", eye_spacing),
    ("identityCanines", canines),
];

fn is_skin(site: &Site) -> bool {
    matches!(site.vertex.part, Part::Coat | Part::Face)
}

/// The teeth go with the lips as one piece, and the skin behind them stretches.
fn muzzle(site: &Site) -> Vec3 {
    let point = site.vertex.at;
    let share = match site.vertex.part {
        Part::Ear | Part::Eyeball => 0.0,
        Part::Coat | Part::Face => {
            ramp(MOUTH.z - 36.0, MOUTH.z + 2.0, point.z)
                * ramp(EYE.y - 6.0, MOUTH.y + 16.0, point.y)
                * ramp(1.5, 9.0, site.from_eye)
        }
        _ => 1.0,
    };
    vec3(0.0, -1.5, 5.0) * share
}

fn width(site: &Site) -> Vec3 {
    let share = match site.vertex.part {
        Part::Ear => 1.0,
        _ if is_skin(site) => ramp(24.0, 44.0, site.vertex.at.x) * ramp(1.5, 9.0, site.from_eye),
        _ => 0.0,
    };
    Vec3::X * 4.5 * share
}

fn brow(site: &Site) -> Vec3 {
    let ridge =
        patch(site.vertex.anchor, BROW[1].with_x(0.0) + Vec3::Z * 2.0, vec3(56.0, 16.0, 36.0));
    vec3(0.0, 0.4, 3.0) * ridge * site.soft
}

fn ears(site: &Site) -> Vec3 {
    let arm = site.vertex.at - EAR;
    let free = ramp(4.0, 18.0, arm.with_y(0.6 * arm.y).length());
    if site.vertex.part == Part::Ear { arm * 0.18 * free } else { Vec3::ZERO }
}

/// The lids go with the eyeball as one piece.
fn eye_spacing(site: &Site) -> Vec3 {
    let share = match site.vertex.part {
        Part::Eyeball => 1.0,
        _ if is_skin(site) => ramp(18.0, 3.0, site.from_eye) * ramp(0.0, 6.0, site.vertex.at.x),
        _ => 0.0,
    };
    Vec3::X * 1.5 * share
}

/// The upper canines slide out of the gum, or into it.
fn canines(site: &Site) -> Vec3 {
    if site.vertex.part == Part::Canine { Vec3::Y * -3.0 } else { Vec3::ZERO }
}
