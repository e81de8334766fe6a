//! The colour of each part, in linear RGB.

use glam::{Vec3, vec2, vec3};
use mimique_mesh::ramp;

use super::atlas::Spot;
use crate::color::{srgb, wash};
use crate::field::{bump, mix, patch};
use crate::half::Part;
use crate::macaque::noise::{cloud, furrows, spots};
use crate::macaque::parts::lips::height_over_line;
use crate::macaque::proportions::{BROW, EYE, EYE_RADIUS, IRIS, MOUTH, NOSE_TIP, PUPIL};
use crate::macaque::{coat, relief};

/// Blotches and freckles.
fn mottled(color: Vec3, point: Vec3) -> Vec3 {
    let blotch = 0.6 * cloud(point * 0.22 + 3.0) + 0.4 * cloud(point * 0.6);
    let speck = cloud(point * 2.1);
    let freckle =
        spots(point * 0.33 + 0.04 * speck, 0.7, 0.26).max(0.75 * spots(point * 0.7, 0.7, 0.28));
    let sallow = cloud(point * 0.09 + 11.0);
    let color = color
        * (1.0 + vec3(0.03, 0.12, 0.08) * sallow + vec3(0.2, 0.27, 0.25) * blotch + 0.17 * speck);
    color * Vec3::ONE.lerp(vec3(0.5, 0.45, 0.42), 0.95 * freckle)
}

fn face(point: Vec3) -> Vec3 {
    let left = point.with_x(point.x.abs());
    let from_eye = left - EYE;
    let off_eyeball = from_eye.length() - EYE_RADIUS;
    let flush = patch(left, EYE + vec3(7.0, -9.0, 4.0), vec3(24.0, 26.0, 30.0));
    let muzzle = patch(left, MOUTH + vec3(0.0, 0.0, 30.0), vec3(40.0, 30.0, 50.0));
    let nose = patch(left, NOSE_TIP + vec3(0.0, -1.0, -1.0), vec3(17.0, 15.0, 20.0));
    let bridge = bump(left.x, 8.0) * bump(point.y - mix(NOSE_TIP.y, EYE.y, 0.6), 20.0);
    let socket = ramp(7.0, 1.5, off_eyeball);
    let upper_lid = ramp(3.6, 1.6, off_eyeball) * ramp(0.0, 5.0, from_eye.y);
    let brow = ramp(BROW[0].y - 4.0, BROW[0].y + 3.0, point.y);
    let lips = bump(height_over_line(left), 3.5) * ramp(MOUTH.z + 6.0, MOUTH.z + 14.0, point.z);
    let washes = [
        (0xac706a, 0.8 * flush),
        (0x9c887e, 0.95 * muzzle),
        (0x6c5452, 0.85 * nose),
        (0xa48478, 0.6 * bridge),
        (0x7c5c5c, 0.75 * socket),
        (0xc4aca4, 0.8 * upper_lid),
        (0x68544e, 0.8 * brow),
        (0x786464, 0.7 * lips),
        (0x806868, 0.6 * patch(left, EYE + vec3(-8.0, -3.0, 9.0), vec3(7.0, 10.0, 12.0))),
        (0x907470, 0.5 * patch(left, vec3(14.0, -16.0, 60.0), vec3(10.0, 14.0, 20.0))),
    ];
    let stain = relief::creases(point) * 1.5 + 0.3 * relief::follicles(point);
    mottled(wash(srgb(0xac8076), &washes), point) * (1.0 - vec3(0.8, 1.0, 1.0) * stain.min(0.6))
}

/// The skin under the coat is streaked like it, which fills the gaps between strands.
fn skin(point: Vec3) -> Vec3 {
    let past = coat::past_hairline(point);
    if past < -2.5 {
        return face(point);
    }
    let round = vec2(point.x, point.y + 0.15 * point.z).normalize_or_zero();
    let streaks = cloud((round * 90.0).extend(0.2 * (point.z + point.y.min(-30.0))));
    let undercoat = coat::color(point) * (0.6 + 0.28 * streaks);
    let cover = ramp(-0.5, 4.0, past + 2.0 * streaks * ramp(5.0, 2.0, past));
    if cover < 1.0 { face(point).lerp(undercoat, cover) } else { undercoat }
}

fn ear(point: Vec3) -> Vec3 {
    let veins = furrows(point * 0.2 + 0.15 * cloud(point * 0.8)).powi(4);
    let blotches = ramp(-0.1, 0.7, cloud(point * 0.17 + 7.0));
    mottled(
        wash(srgb(0x9c847c), &[(0x706060, 0.7 * blotches), (0x985c5c, 0.35 * veins)]),
        point * 0.7,
    )
}

fn eye(point: Vec3) -> Vec3 {
    let sight = (point - EYE.with_x(EYE.x.copysign(point.x))).normalize();
    let degrees = sight.z.clamp(-1.0, 1.0).acos().to_degrees();
    let round = sight.truncate().normalize_or_zero() + point.x.signum();
    let out = (degrees - PUPIL) / (IRIS - PUPIL);
    let fibers = 0.6 * cloud((round * 16.0).extend(2.0 * out))
        + 0.4 * cloud((round * 5.0).extend(4.0 * out));
    let iris = wash(srgb(0x684426), &[(0x40281a, ramp(0.45, 0.0, out + 0.15 * fibers))]);
    let washes = [
        (0x1c100a, ramp(0.62, 1.0, out)),
        (0x3c2a20, ramp(1.05, 1.3, out)),
        (0xa8907c, ramp(IRIS + 8.0, IRIS + 34.0, degrees + 4.0 * fibers)),
        (0x040303, ramp(0.04, -0.04, out)),
    ];
    wash(iris * (1.0 + 0.6 * fibers), &washes)
}

pub fn of(spot: &Spot) -> Vec3 {
    let point = spot.at;
    let color = match spot.part {
        Part::Coat | Part::Face => skin(point),
        Part::Ear => ear(point),
        Part::Lining => Vec3::splat(0.9 + 0.1 * cloud(point * 0.5)),
        Part::Eyeball => eye(point),
        Part::UpperGum | Part::LowerGum => mottled(srgb(0xb07470), point),
        Part::UpperTeeth | Part::LowerTeeth | Part::Canine => srgb(0xdccfb4),
        Part::Tongue => srgb(0xac6c6c) * (1.0 + 0.12 * cloud(point * 2.0)),
    };
    color * spot.tint
}
