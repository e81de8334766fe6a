//! Between `ufbx`'s vectors and matrices and our own.

use glam::{DAffine3, DQuat, DVec3};
pub(crate) use mimique_formats::outline::turn;

pub(crate) fn vector(v: ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}

pub(crate) fn rotation(q: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(q.x, q.y, q.z, q.w)
}

pub(crate) fn matrix(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}

pub(crate) fn transform(t: &ufbx::Transform) -> DAffine3 {
    let (scale, translation) = (vector(t.scale), vector(t.translation));
    DAffine3::from_scale_rotation_translation(scale, rotation(t.rotation), translation)
}

/// The inverse, or no change at all for a node that is scaled to nothing.
pub(crate) fn inverse(transform: DAffine3) -> DAffine3 {
    let inverse = (transform.matrix3.determinant() != 0.0).then(|| transform.inverse());
    inverse.filter(DAffine3::is_finite).unwrap_or_default()
}

/// Radians about X, Y and Z that give `q` when they apply in `order`.
pub(crate) fn angles(q: DQuat, order: ufbx::RotationOrder) -> DVec3 {
    let degrees = ufbx::quat_to_euler(ufbx::Quat { x: q.x, y: q.y, z: q.z, w: q.w }, order);
    vector(degrees).map(f64::to_radians)
}
