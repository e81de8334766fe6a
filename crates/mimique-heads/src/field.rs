//! Implicit sculpting: distance fields that are negative inside, and smooth falloffs.

use glam::{Vec2, Vec3};
use mimique_mesh::ramp;

/// A rounded lump of a sculpt.
#[derive(Clone, Copy)]
pub(crate) enum Blob {
    /// A centre and three radii.
    Egg(Vec3, Vec3),
    /// A tapering rod: each end and its radius.
    Rod(Vec3, f32, Vec3, f32),
    /// A bent rod: three points that it passes through, and its radius.
    Bow([Vec3; 3], f32),
}

impl Blob {
    /// The distance to its surface, which is close to true near that surface.
    #[inline]
    pub fn distance(&self, point: Vec3) -> f32 {
        match *self {
            Self::Egg(center, radii) => {
                let scaled = (point - center) / radii;
                let (level, slope) = (scaled.length(), (scaled / radii).length());
                if slope > 1e-6 { level * (level - 1.0) / slope } else { -radii.min_element() }
            }
            Self::Rod(from, first, to, last) => {
                let axis = to - from;
                let along = ((point - from).dot(axis) / axis.length_squared()).clamp(0.0, 1.0);
                point.distance(from + axis * along) - mix(first, last, along)
            }
            Self::Bow([from, middle, to], radius) => {
                let (axis, bend) = ((to - from) / 2.0, (to + from) / 2.0 - middle);
                let arm = |t: f32| point - middle - (axis + bend * t) * t;
                let nearer = |t: f32, _| {
                    let tangent = axis + bend * (2.0 * t);
                    (t + arm(t).dot(tangent) / tangent.length_squared()).clamp(-1.0, 1.0)
                };
                arm((0..3).fold(0.0, nearer)).length() - radius
            }
        }
    }
}

/// The union of two fields, filleted where they are within `blend` of each other.
#[inline]
pub(crate) fn join(a: f32, b: f32, blend: f32) -> f32 {
    let overlap = (1.0 - (a - b).abs() / blend).max(0.0);
    a.min(b) - overlap * overlap * overlap * blend / 6.0
}

/// Where a ray from inside first leaves `field`.
pub(crate) fn cast(field: impl Fn(Vec3) -> f32, origin: Vec3, direction: Vec3) -> Vec3 {
    let sample = |along: f32| (along, field(origin + direction * along));
    let (mut inside, mut outside) = (sample(0.0), sample(0.0));
    while outside.1 < 0.0 {
        inside = outside;
        outside = sample(inside.0 + (-inside.1).max(1.0));
    }
    for _ in 0..4 {
        if outside.1 - inside.1 < 1e-5 {
            break;
        }
        let next = sample(mix(inside.0, outside.0, inside.1 / (inside.1 - outside.1)));
        if next.1.abs() < 2e-3 {
            return origin + direction * next.0;
        }
        *(if next.1 < 0.0 { &mut inside } else { &mut outside }) = next;
    }
    origin + direction * if -inside.1 < outside.1 { inside.0 } else { outside.0 }
}

/// The value of `field` and the unit vector along which it rises.
pub(crate) fn slope(field: impl Fn(Vec3) -> f32, point: Vec3) -> (f32, Vec3) {
    let value = field(point);
    let rise = Vec3::AXES.map(|axis| field(point + axis * 0.02) - value);
    (value, Vec3::from(rise).normalize_or(Vec3::Z))
}

/// `a` at 0 and `b` at 1.
#[inline]
pub(crate) fn mix(a: f32, b: f32, t: f32) -> f32 {
    a + (b - a) * t
}

/// Eases from 1 at zero to 0 at `reach` on either side.
#[inline]
pub(crate) fn bump(x: f32, reach: f32) -> f32 {
    ramp(reach, 0.0, x.abs())
}

/// Eases from 1 at `center` to 0 on the ellipsoid of these `radii`.
#[inline]
pub(crate) fn patch(point: Vec3, center: Vec3, radii: Vec3) -> f32 {
    bump(((point - center) / radii).length(), 1.0)
}

/// A closed Catmull-Rom curve through `keys`, once round as `turn` goes from 0 to 1.
pub(crate) fn closed_curve(keys: &[Vec2], turn: f32) -> Vec2 {
    let along = turn * keys.len() as f32;
    let [a, b, c, d] =
        [0, 1, 2, 3].map(|i| keys[(along as usize + keys.len() + i - 1) % keys.len()]);
    let t = along.fract();
    b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
}

/// Smooth value noise from −1 to 1, with features one unit apart.
pub(crate) fn noise(point: Vec2) -> f32 {
    let cell = point.floor();
    let corner = |dx: i32, dy: i32| {
        let (x, y) = ((cell.x as i32 + dx) as u32, (cell.y as i32 + dy) as u32);
        let mixed = x.wrapping_mul(0x9e37_79b1) ^ y.wrapping_mul(0x85eb_ca6b);
        ((mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d) >> 16) as f32 / 32768.0 - 1.0
    };
    let [x, y] = (point - cell).to_array().map(|t| ramp(0.0, 1.0, t));
    mix(mix(corner(0, 0), corner(1, 0), x), mix(corner(0, 1), corner(1, 1), x), y)
}
