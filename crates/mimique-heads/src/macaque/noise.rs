//! Repeatable patterns in space, with features one unit apart.

use glam::{IVec3, Vec3, ivec3};

use crate::field::{bump, mix};

#[inline]
fn hash(cell: IVec3) -> u32 {
    let mixed = (cell.x as u32).wrapping_mul(0x9e37_79b1)
        ^ (cell.y as u32).wrapping_mul(0x85eb_ca6b)
        ^ (cell.z as u32).wrapping_mul(0xc2b2_ae35);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d);
    (mixed ^ mixed >> 13).wrapping_mul(0x297a_2d39)
}

/// The cell that holds a point, and the point's place in it.
#[inline]
fn split(point: Vec3) -> (IVec3, Vec3) {
    // Truncation is far quicker than `floor` on processors without SSE4.
    let cell = (point + 1024.0).as_ivec3() - 1024;
    (cell, point - cell.as_vec3())
}

/// Smooth value noise from −1 to 1.
pub fn cloud(point: Vec3) -> f32 {
    let (cell, within) = split(point);
    let t = within * within * (3.0 - 2.0 * within);
    let at = |x, y, z| (hash(cell + ivec3(x, y, z)) >> 16) as f32;
    let row = |y, z| mix(at(0, y, z), at(1, y, z), t.x);
    mix(mix(row(0, 0), row(1, 0), t.y), mix(row(0, 1), row(1, 1), t.y), t.z) / 32768.0 - 1.0
}

/// From 0 to 1 along wandering lines, which run the way that `point` changes least.
pub fn furrows(point: Vec3) -> f32 {
    let level = cloud(point).abs();
    (1.0 - level / 0.5).max(0.0).powi(2)
}

/// From 0 to 1 in round spots of up to `radius` (at most 0.3), which a `share` of cells have.
pub fn spots(point: Vec3, share: f32, radius: f32) -> f32 {
    let (cell, within) = split(point);
    let [x, y, z, chance] = hash(cell).to_le_bytes().map(|byte| f32::from(byte) / 256.0);
    if chance >= share {
        return 0.0;
    }
    let center = Vec3::new(x, y, z) * (1.0 - 2.0 * radius) + radius;
    (2.0 * bump(within.distance(center), radius * mix(1.0, 0.5, chance / share))).min(1.0)
}
