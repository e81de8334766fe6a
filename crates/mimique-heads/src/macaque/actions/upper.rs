//! Actions of the left eye, the brows and the nose. Offsets are millimetres.

use glam::{Quat, Vec2, Vec3, vec2, vec3};
use mimique_mesh::ramp;

use super::site::Site;
use crate::field::{mix, patch};
use crate::half::Part;
use crate::macaque::parts::eye;
use crate::macaque::proportions::{BROW, CHEEKBONE, EYE, NOSE_TIP, NOSTRIL};

/// Each gaze, as degrees to the left and up.
pub const DOWN: Vec2 = vec2(0.0, -22.0);
pub const UP: Vec2 = vec2(0.0, 20.0);
pub const IN: Vec2 = vec2(-25.0, 0.0);
pub const OUT: Vec2 = vec2(25.0, 0.0);

/// How a vertex of the left eye moves as it turns left and up about the eyeball's centre.
fn turn(site: &Site, degrees: Vec2) -> Vec3 {
    if site.vertex.at.x <= 0.0 || degrees == Vec2::ZERO {
        return Vec3::ZERO;
    }
    let arm = site.vertex.at - EYE;
    Quat::from_rotation_y(degrees.x.to_radians())
        * (Quat::from_rotation_x(-degrees.y.to_radians()) * arm)
        - arm
}

/// Raises the upper and lower lids by these shares of the opening between them.
fn raise_lids(site: &Site, upper: f32, lower: f32) -> Vec3 {
    let (lid, angle) = (site.vertex.lid, site.vertex.lid_angle);
    if lid == 0.0 {
        return Vec3::ZERO;
    }
    let opening = eye::opening(angle) - eye::opening(-angle);
    let share = if opening > 0.0 { upper } else { lower };
    let offset = turn(site, Vec2::Y * lid * opening.abs() * share);
    // Added to half a blink, a plain turn away from the other lid would cut into the eyeball.
    let clearance = if share * opening > 0.0 { 0.2 * offset.length() } else { 0.0 };
    offset + Vec3::Z * clearance
}

/// How much of a patch of skin a vertex is in.
fn skin(site: &Site, center: Vec3, radii: Vec3) -> f32 {
    site.soft * patch(site.vertex.anchor, center, radii)
}

pub fn blink(site: &Site, weight: f32) -> Vec3 {
    turn(site, Vec2::Y * site.vertex.lid * eye::closing(site.vertex.lid_angle) * weight)
}

pub fn squint(site: &Site) -> Vec3 {
    let under_eye = skin(site, EYE + vec3(4.0, -12.0, 8.0), vec3(18.0, 11.0, 16.0));
    raise_lids(site, -0.1, 0.32) + vec3(-0.6, 1.6, 0.6) * under_eye
}

pub fn wide(site: &Site) -> Vec3 {
    let over_eye = skin(site, BROW[1] + Vec3::Z * 4.0, vec3(17.0, 12.0, 16.0));
    raise_lids(site, 0.2, -0.07) + Vec3::Y * 1.2 * over_eye
}

pub fn look(site: &Site, gaze: Vec2) -> Vec3 {
    if site.vertex.part == Part::Eyeball {
        return turn(site, gaze);
    }
    let upper = if gaze.y < 0.0 { 0.012 } else { 0.008 };
    let dragged = turn(site, Vec2::X * 0.1 * gaze.x * site.vertex.lid);
    raise_lids(site, upper * gaze.y, 0.005 * gaze.y) + dragged
}

/// Takes back what `offset` does to the lids.
pub fn undo(site: &Site, offset: Vec3) -> Vec3 {
    -offset * ramp(0.0, 0.5, site.vertex.lid)
}

/// What two gazes lack, when added, of the eyeball's true turn.
pub fn slant(site: &Site, first: Vec2, second: Vec2) -> Vec3 {
    if site.vertex.part != Part::Eyeball {
        return Vec3::ZERO;
    }
    turn(site, first + second) - turn(site, first) - turn(site, second)
}

pub fn brow_down(site: &Site) -> Vec3 {
    let brow = skin(site, BROW[0].lerp(BROW[1], 0.6) + vec3(0.0, 3.0, 4.0), vec3(28.0, 24.0, 30.0));
    vec3(-1.6 * ramp(0.0, 12.0, site.vertex.at.x), -4.2, 2.0) * brow * site.on_left(9.0)
}

/// The scalp slides back as the brow rises.
pub fn lift(site: &Site) -> Vec3 {
    let scalp = ramp(BROW[1].y, BROW[1].y + 16.0, site.vertex.anchor.y);
    vec3(0.0, mix(6.5, 4.0, scalp), mix(-0.4, -4.0, scalp))
}

pub fn brow_inner_up(site: &Site) -> Vec3 {
    lift(site) * skin(site, BROW[0].with_x(0.0) + vec3(0.0, 5.0, 3.0), vec3(28.0, 28.0, 36.0))
}

pub fn brow_outer_up(site: &Site) -> Vec3 {
    lift(site)
        * skin(site, BROW[1].lerp(BROW[2], 0.5) + vec3(1.0, 5.0, 3.0), vec3(25.0, 27.0, 32.0))
}

pub fn cheek_squint(site: &Site) -> Vec3 {
    let cheek =
        patch(site.vertex.anchor, CHEEKBONE + vec3(1.0, -4.0, 14.0), vec3(24.0, 24.0, 26.0));
    vec3(1.0, 4.2, 2.6) * cheek * site.on_cheek()
}

pub fn sneer(site: &Site) -> Vec3 {
    let wing = (NOSTRIL + vec2(4.0, 1.0)).extend(NOSE_TIP.z - 6.0);
    let above_lips = ramp(0.0, 9.0, site.height);
    vec3(0.8, 4.2, -1.2) * skin(site, wing, vec3(20.0, 28.0, 30.0)) * site.on_left(7.0) * above_lips
}
