//! Repeatable patterns in space, with features one unit apart.

use glam::{IVec3, UVec3, Vec3, Vec4};

use crate::field::{bump, mix};

/// What a step along each axis adds to a cell's key.
const STRIDES: UVec3 = UVec3::new(0x9e37_79b1, 0x85eb_ca6b, 0xc2b2_ae35);

#[inline]
fn stir(key: u32) -> u32 {
    (key ^ key >> 15).wrapping_mul(0x2c1b_3c6d)
}

/// Values below 65,536 at the corners of one face of a cell, from the keys of its edges.
#[inline]
fn corners(near: UVec3, far: UVec3, z: u32) -> Vec4 {
    let level = |key: u32| (stir(key ^ z) >> 16) as f32;
    Vec4::new(
        level(near.x ^ near.y),
        level(far.x ^ near.y),
        level(near.x ^ far.y),
        level(far.x ^ far.y),
    )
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
    let near = cell.as_uvec3().wrapping_mul(STRIDES);
    let far = near.wrapping_add(STRIDES);
    let column = corners(near, far, near.z).lerp(corners(near, far, far.z), t.z);
    mix(mix(column.x, column.y, t.x), mix(column.z, column.w, t.x), t.y) / 32768.0 - 1.0
}

/// From 0 to 1 along wandering lines, which run the way that `point` changes least.
pub fn furrows(point: Vec3) -> f32 {
    let level = cloud(point).abs();
    (1.0 - level / 0.5).max(0.0).powi(2)
}

/// From 0 to 1 in round spots of up to `radius` (at most 0.3), which a `share` of cells have.
pub fn spots(point: Vec3, share: f32, radius: f32) -> f32 {
    let (cell, within) = split(point);
    let key = cell.as_uvec3().wrapping_mul(STRIDES);
    let [x, y, z, chance] =
        stir(stir(key.x ^ key.y ^ key.z)).to_le_bytes().map(|byte| f32::from(byte) / 256.0);
    if chance >= share {
        return 0.0;
    }
    let center = Vec3::new(x, y, z) * (1.0 - 2.0 * radius) + radius;
    (2.0 * bump(within.distance(center), radius * mix(1.0, 0.5, chance / share))).min(1.0)
}
