//! Actions of the jaw, lips, cheeks and tongue. Offsets are millimetres.

use glam::{Quat, Vec3, vec3};
use mimique_mesh::ramp;

use super::site::Site;
use crate::field::{bump, mix, patch};
use crate::half::Part;
use crate::macaque::parts::teeth::TONGUE;
use crate::macaque::proportions::{JAW_HINGE, LIP_THICKNESS, MOUTH, NECK_BASE};

/// Degrees that the jaw opens.
const GAPE: f32 = 19.0;

/// How a point fixed to the jaw moves as it opens. The hinge slides forwards, as a real one does.
fn swing(point: Vec3, weight: f32) -> Vec3 {
    let arm = point - JAW_HINGE;
    Quat::from_rotation_x((GAPE * weight).to_radians()) * arm - arm + vec3(0.0, -1.0, 6.0) * weight
}

pub fn jaw_open(site: &Site, weight: f32) -> Vec3 {
    swing(site.vertex.at, weight) * site.jaw
}

/// Opens the jaw by some degrees. The throat gives way before it.
pub fn gape(site: &Site, degrees: f32) -> Vec3 {
    let point = site.vertex.anchor;
    let throat = patch(point, vec3(0.0, -66.0, 16.0), vec3(48.0, 30.0, 40.0))
        * ramp(NECK_BASE.y - 1.0, NECK_BASE.y + 10.0, point.y)
        * (1.0 - site.jaw)
        * site.soft;
    jaw_open(site, degrees / GAPE) + vec3(0.0, 0.0, -8.0) * throat * (degrees / 36.0).powi(2)
}

/// Keeps the sides of pursed lips together over a jaw that opens by some degrees, which
/// leaves a round hole that the lips hang over.
pub fn round_off(site: &Site, degrees: f32) -> Vec3 {
    let sides = mix(0.3, 0.6, ramp(0.3, 0.9, site.along));
    let hold = sides * site.soft * ramp(24.0, 0.5, site.from_lips);
    swing(site.vertex.at, 0.4 * degrees / GAPE) / 0.4 * (0.4 - site.jaw) * hold
}

/// Brings the lips back together over a jaw that is open by the same weight.
pub fn close(site: &Site, weight: f32) -> Vec3 {
    let meeting = 0.3;
    let hold = site.soft * ramp(if site.height > 0.0 { 20.0 } else { 24.0 }, 0.5, site.from_lips);
    let bulge = site.outward * (1.5 * weight * site.near_lips(24.0));
    swing(site.vertex.at, weight) * ((meeting - site.jaw) * hold) + bulge
}

/// The share of the jaw's motion that a point takes while the lips stay together.
fn sealed_jaw(site: &Site) -> f32 {
    mix(site.jaw, 0.6, site.near_lips(18.0))
}

pub fn jaw_forward(site: &Site) -> Vec3 {
    Vec3::Z * 4.5 * mix(sealed_jaw(site), site.jaw, 0.5)
}

pub fn jaw_left(site: &Site) -> Vec3 {
    let arm = site.vertex.at - JAW_HINGE;
    let masseter =
        site.soft * patch(site.vertex.anchor, MOUTH + vec3(40.0, 8.0, -18.0), Vec3::splat(34.0));
    // The jaw drops as the teeth ride over each other, and the muscle on the working side swells.
    // Both keep it from being the mere opposite of its partner, which no fit could tell apart.
    (Quat::from_rotation_y(0.065) * arm - arm - Vec3::Y * 1.6) * sealed_jaw(site)
        + vec3(3.0, 0.0, 1.5) * masseter
}

/// From 0 on the outside of a lip to 1 on the inside.
fn depth(site: &Site) -> f32 {
    site.vertex.at.distance(site.vertex.anchor) / LIP_THICKNESS
}

/// Draws the corners of the mouth in along the teeth.
pub fn purse(site: &Site) -> Vec3 {
    -site.leftward() * (site.vertex.anchor.x / 22.0).clamp(-1.2, 1.2)
}

pub fn funnel(site: &Site) -> Vec3 {
    let turned_out = mix(1.5, 4.5, depth(site).min(1.0)) * site.side.abs();
    let flare =
        (Vec3::Y * 5.0 * site.side + site.outward * turned_out) * ramp(1.05, 0.2, site.along);
    (purse(site) * 5.0 + Vec3::Z * mix(2.5, 5.0, site.along.min(1.0))) * site.near_lips(28.0)
        + flare * site.near_lips(15.0)
        - site.outward * 1.4 * site.soft * bump(site.from_lips - 11.0, 9.0)
}

pub fn pucker(site: &Site) -> Vec3 {
    let pout = Vec3::Z * 6.0 * bump(site.along, 1.3) * site.near_lips(15.0);
    let wrinkles =
        site.outward * 0.35 * (24.0 * site.along).cos() * site.side.abs() * site.near_lips(14.0);
    (purse(site) * 8.0 + Vec3::Z * 2.5) * site.near_lips(30.0) + pout + wrinkles
}

pub fn mouth_left(site: &Site) -> Vec3 {
    // The lips bunch up on the leading side, and push a fold of cheek ahead of them.
    let bunch = bump(site.along - 0.55, 0.42) * site.on_left(4.0) * site.near_lips(20.0);
    let fold = site.soft * patch(site.from_corner, vec3(7.0, 4.0, -10.0), Vec3::splat(17.0));
    (site.leftward() * 5.5 + Vec3::X * 1.0) * site.near_lips(27.0)
        + (site.outward * 2.8 + Vec3::Y * 2.0) * bunch
        + site.outward * 3.2 * fold
}

/// Pulls the left corner back along the teeth, up, and away from them.
fn pull_corner(site: &Site, [back, up, out]: [f32; 3], reach: f32) -> Vec3 {
    (site.leftward() * back + Vec3::Y * up + site.outward * out)
        * site.near_corner(reach)
        * site.on_left(12.0)
}

pub fn smile(site: &Site) -> Vec3 {
    let cheek = site.on_cheek() * patch(site.from_corner, vec3(6.0, 18.0, -8.0), Vec3::splat(24.0));
    pull_corner(site, [6.0, 8.0, 2.0], 34.0) + vec3(1.6, 1.6, 2.0) * cheek
}

pub fn frown(site: &Site) -> Vec3 {
    pull_corner(site, [1.0, -6.5, 0.6], 27.0)
}

pub fn dimple(site: &Site) -> Vec3 {
    pull_corner(site, [4.5, 0.6, 0.0], 24.0) - site.outward * 1.6 * site.near_corner(12.0)
}

pub fn stretch(site: &Site) -> Vec3 {
    let lower_lip = site.on_lip(-1.0) * site.near_lips(20.0) * site.on_left(20.0);
    pull_corner(site, [7.0, -3.0, 3.0], 38.0) - Vec3::Y * 0.6 * lower_lip
}

/// Rolls the upper lip in over the teeth if `up` is 1, or the lower if it is −1.
pub fn roll(site: &Site, up: f32) -> Vec3 {
    let outer = ramp(1.0, 0.0, depth(site));
    let inward = site.outward * -mix(1.8, 3.4, outer) * site.near_lips(10.0);
    let over = Vec3::Y * -up * 2.4 * ramp(0.0, 6.0, site.from_lips) * site.near_lips(20.0);
    (inward + over) * site.on_lip(up)
}

pub fn shrug_lower(site: &Site) -> Vec3 {
    let chin = site.soft
        * patch(site.vertex.anchor, MOUTH + vec3(0.0, -13.0, 24.0), vec3(22.0, 13.0, 22.0));
    let pout = site.outward * 2.6 * site.on_lip(-1.0) * site.near_lips(14.0);
    Vec3::Y * 2.8 * bump(site.along, 1.4) * site.near_lips(18.0) + pout + vec3(0.0, 2.0, 1.6) * chin
}

pub fn shrug_upper(site: &Site) -> Vec3 {
    // The lower lip comes most of the way, since face trackers raise this on a closed mouth.
    let pout = (Vec3::Y * 0.7 + site.outward * 2.6) * site.on_lip(1.0);
    (pout + Vec3::Y * 1.5) * bump(site.along, 1.5) * site.near_lips(19.0)
}

pub fn press(site: &Site) -> Vec3 {
    let squeeze = Vec3::Y * -0.5 * site.height * site.near_lips(17.0);
    let swell = site.outward
        * (1.3 * site.soft * bump(site.from_lips - 6.0, 7.0) - 0.9 * site.near_lips(5.0));
    (squeeze + swell) * site.on_left(12.0) + pull_corner(site, [1.2, 0.6, 0.0], 18.0)
}

/// Draws the left of the upper lip off the teeth if `up` is 1, or of the lower if it is −1.
pub fn bare_teeth(site: &Site, up: f32) -> Vec3 {
    let away = Vec3::Y * 7.0 * up + site.outward * if up > 0.0 { 1.4 } else { 0.6 };
    away * site.on_lip(up) * site.near_lips(25.0) * site.on_left(13.0)
}

pub fn cheek_puff(site: &Site) -> Vec3 {
    let point = site.vertex.anchor;
    let pouch =
        patch(point.with_x(point.x.abs()), MOUTH + vec3(28.0, 2.0, -2.0), vec3(28.0, 27.0, 30.0));
    let lips = site.near_lips(20.0) * (1.0 - 0.7 * site.near_lips(7.0));
    site.outward * (8.0 * pouch * site.soft * (1.0 - 0.6 * site.near_lips(10.0)) + 2.2 * lips)
}

/// The jaw opens first, and just enough to let the tongue between the teeth.
pub fn tongue_out(site: &Site, weight: f32) -> Vec3 {
    let (early, late) = (weight.sqrt(), weight * weight.sqrt());
    let gap = jaw_open(site, 0.36 * early);
    if site.vertex.part != Part::Tongue {
        return gap;
    }
    let [root, tip] = TONGUE;
    let along = (site.vertex.at.z - root.z) / (tip.z - root.z);
    let droop = 5.0 * along.max(0.0).powi(6) * late * late;
    gap + vec3(0.0, 6.0 * ramp(0.0, 0.6, along) * early - droop, 27.0 * along * late)
}
