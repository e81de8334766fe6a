//! The MaqFACS action units, for both sides at once. Offsets are millimetres.

use glam::{Quat, Vec3, vec3};
use mimique_mesh::ramp;

use super::Motion::{self, Curved, Straight};
use super::site::Site;
use super::{lower, upper};
use crate::field::{bump, mix, patch};
use crate::half::Part;
use crate::macaque::proportions::{BROW, EAR, EYE};

/// Degrees that the jaw turns in AU26 and AU27.
pub const JAW_DROP: f32 = 12.0;
pub const MOUTH_STRETCH: f32 = 38.0;

/// Each is written for the left half, whose mirror image is the right.
pub const UNITS: [(&str, Motion); 17] = [
    ("AU1and2", Straight(raise_brow)),
    ("AU41", Straight(lower_glabella)),
    ("AU6", Straight(|site| upper::cheek_squint(site) + 0.4 * upper::squint(site))),
    ("AU8", Straight(lips_together)),
    ("AU9", Straight(wrinkle_nose)),
    ("AU10", Straight(raise_upper_lip)),
    ("AU12", Straight(pull_corners)),
    ("AU16", Straight(depress_lower_lip)),
    ("AU17", Straight(|site| 1.25 * lower::shrug_lower(site))),
    ("AU18i", Straight(pucker)),
    ("AU18ii", Straight(outer_pucker)),
    ("AU25", Straight(part_lips)),
    ("AU26", Curved(|site, weight| lower::gape(site, JAW_DROP * weight))),
    ("AU27", Curved(|site, weight| lower::gape(site, MOUTH_STRETCH * weight))),
    ("EAU1", Straight(|site| turn_ear(site, vec3(0.1, -0.42, 0.0), vec3(0.0, 0.0, 2.0)))),
    ("EAU2", Straight(|site| turn_ear(site, vec3(0.0, 0.0, 0.1), vec3(-0.6, 4.5, 0.0)))),
    ("EAU3", Straight(|site| turn_ear(site, vec3(-0.15, 0.5, 0.0), vec3(0.0, -0.5, -3.0)))),
];

/// The whole brow rises as one, and the scalp slides back.
fn raise_brow(site: &Site) -> Vec3 {
    let point = site.vertex.anchor;
    let brow = patch(point, BROW[1].with_x(0.0) + vec3(0.0, 6.0, 0.0), vec3(62.0, 34.0, 52.0));
    upper::lift(site) * 0.9 * brow * site.soft * ramp(EYE.y - 2.0, EYE.y + 12.0, point.y)
}

fn lower_glabella(site: &Site) -> Vec3 {
    let middle = BROW[0].with_x(0.0) + vec3(0.0, 3.0, 4.0);
    vec3(0.0, -3.6, 1.4) * site.soft * patch(site.vertex.anchor, middle, vec3(32.0, 24.0, 28.0))
}

fn lips_together(site: &Site) -> Vec3 {
    let squeeze = Vec3::Y * -0.35 * site.height * site.near_lips(18.0);
    squeeze + 0.4 * (lower::roll(site, 1.0) + lower::roll(site, -1.0))
}

fn wrinkle_nose(site: &Site) -> Vec3 {
    let ridge =
        patch(site.vertex.anchor, EYE.with_x(0.0) + vec3(0.0, -24.0, 30.0), Vec3::splat(30.0));
    vec3(0.0, 4.6, -3.2) * ridge * site.on_cheek() * ramp(0.0, 9.0, site.height)
}

/// The lip slides up the gum and thickens, most of all over the canines.
fn raise_upper_lip(site: &Site) -> Vec3 {
    let lift = mix(7.0, 8.6, bump(site.along - 0.5, 0.6));
    let roll = site.outward * (0.5 + 1.0 * bump(site.from_lips - 5.0, 12.0));
    (Vec3::Y * lift + roll) * site.on_lip(1.0).powf(0.7) * site.near_lips(30.0)
}

fn depress_lower_lip(site: &Site) -> Vec3 {
    let roll = site.outward * (-0.4 + 0.8 * bump(site.from_lips - 2.0, 10.0));
    (Vec3::Y * -6.5 + roll) * site.on_lip(-1.0).powf(0.7) * site.near_lips(24.0)
}

/// The corners go back towards the ears, and the cheeks bunch behind them.
fn pull_corners(site: &Site) -> Vec3 {
    let pull = vec3(3.6, 2.8, -12.0) * site.near_corner(40.0) * ramp(0.0, 0.9, site.along);
    let cheek = patch(site.from_corner, vec3(8.0, 5.0, -13.0), vec3(22.0, 26.0, 20.0));
    pull + vec3(3.0, 1.0, 1.5) * cheek * site.on_cheek()
}

/// The corners come forwards, and the lips push out to a point.
fn pucker(site: &Site) -> Vec3 {
    let pout = Vec3::Z * 4.0 * bump(site.along, 1.5) * site.near_lips(24.0);
    (lower::purse(site) * 11.0 + Vec3::Z * 1.5) * site.near_lips(32.0) + pout
}

/// The lips push out and flare, so that they stand open in the middle.
fn outer_pucker(site: &Site) -> Vec3 {
    let flare = Vec3::Y * 2.2 * site.side + site.outward * 1.2 * site.side.abs();
    (lower::purse(site) * 3.5 + Vec3::Z * 2.5) * site.near_lips(24.0)
        + flare * ramp(1.0, 0.3, site.along) * site.near_lips(18.0)
}

fn part_lips(site: &Site) -> Vec3 {
    Vec3::Y * (1.4 * site.on_lip(1.0) - 2.0 * site.on_lip(-1.0)) * site.near_lips(16.0)
}

/// How much of the ear's motion the scalp round it takes.
fn round_ear(site: &Site) -> f32 {
    match site.vertex.part {
        Part::Ear => 1.0,
        Part::Coat => ramp(34.0, 14.0, site.vertex.anchor.distance(EAR)),
        _ => 0.0,
    }
}

/// Turns the ear about its root by a rotation vector, and slides it with the scalp.
fn turn_ear(site: &Site, turn: Vec3, slide: Vec3) -> Vec3 {
    let arm = site.vertex.at - EAR;
    let free = if site.vertex.part == Part::Ear {
        ramp(3.0, 16.0, arm.with_y(0.4 * arm.y).length())
    } else {
        0.0
    };
    Quat::from_scaled_axis(turn * free) * arm - arm + slide * round_ear(site)
}
