//! The camera, and what it frames by default.

use glam::{Mat4, Quat, Vec3, vec3};
use mimique_mesh::Bounds;
use mimique_rig::Rig;

/// A pinhole camera that looks at a point, with Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The point in the middle of the picture.
    pub target: Vec3,
    /// Radians from the front towards the subject's left (+X).
    pub yaw: f32,
    /// Radians above the horizon.
    pub pitch: f32,
    /// Metres from the target.
    pub distance: f32,
    /// Radians from the picture's top to its bottom.
    pub field_of_view: f32,
}

impl Default for Camera {
    fn default() -> Self {
        let field_of_view = 18f32.to_radians();
        Self { target: Vec3::ZERO, yaw: 0.0, pitch: 0.0, distance: 1.0, field_of_view }
    }
}

impl Camera {
    /// A portrait lens in front of `bounds`, which then nearly fills a square picture.
    pub fn framing(bounds: Bounds) -> Self {
        let (lens, size) = (Self::default(), bounds.size());
        let half = 0.56 * size.x.max(size.y).max(0.8 * size.z);
        let distance = half / (lens.field_of_view / 2.0).tan() + 0.15 * size.z;
        let distance = if distance > 0.0 { distance } else { lens.distance };
        Self { target: bounds.center(), distance, ..lens }
    }

    /// The same camera, moved back if a picture `aspect` times as wide as high is narrow.
    #[must_use]
    pub fn fitted(self, aspect: f32) -> Self {
        Self { distance: self.distance / aspect.min(1.0), ..self }
    }

    /// Where it stands.
    pub fn eye(&self) -> Vec3 {
        self.target + towards(self.yaw, self.pitch) * self.distance
    }

    /// From the camera's space, in which it looks along −Z, to the world.
    pub fn world_from_view(&self) -> Mat4 {
        let rotation = Quat::from_rotation_y(self.yaw) * Quat::from_rotation_x(-self.pitch);
        Mat4::from_rotation_translation(rotation, self.eye())
    }
}

/// The unit vector at `yaw` from +Z towards +X, and `pitch` above the horizon.
pub(crate) fn towards(yaw: f32, pitch: f32) -> Vec3 {
    vec3(yaw.sin() * pitch.cos(), pitch.sin(), yaw.cos() * pitch.cos())
}

/// The box round the head of a head, a bust or a standing body, without fur.
pub fn head_bounds(rig: &Rig) -> Bounds {
    let nothing = Bounds { min: Vec3::ZERO, max: Vec3::ZERO };
    surface_bounds(rig).map_or(nothing, |whole| head_of(rig, whole))
}

/// The box round the vertices that polygons use.
pub(crate) fn surface_bounds(Rig { mesh, .. }: &Rig) -> Option<Bounds> {
    Bounds::of(mesh.polygons.corners().iter().map(|&vertex| mesh.points[vertex as usize]))
}

/// The outline says where the head is, unless what the rig moves lies elsewhere.
pub(crate) fn head_of(rig: &Rig, whole: Bounds) -> Bounds {
    let head = crown(rig, whole).unwrap_or(whole);
    let Some(face) = rig.head_bounds().filter(|face| face.size().y < 0.7 * whole.size().y) else {
        return head;
    };
    let inside = face.center().clamp(head.min, head.max).abs_diff_eq(face.center(), 1e-6);
    let reach = face.size().max_element();
    if inside && head.size().max_element() < 5.0 * reach {
        return Bounds { min: head.min.min(face.min), max: head.max.max(face.max) };
    }
    let (min, max) = (face.center() - 0.75 * reach, face.center() + 0.75 * reach);
    Bounds { min: min.max(whole.min), max: max.min(whole.max) }
}

/// The top of the mesh. A head is widest before it is as high as wide, and 1.4 times as high.
fn crown(rig: &Rig, whole: Bounds) -> Option<Bounds> {
    const SLICES: usize = 128;
    let (points, height) = (&rig.mesh.points, whole.size().y);
    let slice = |y: f32| (((whole.max.y - y) / height * SLICES as f32) as usize).min(SLICES - 1);
    let mut spans = [(f32::INFINITY, f32::NEG_INFINITY); SLICES];
    for polygon in rig.mesh.polygons.iter() {
        let bounds = Bounds::of(polygon.iter().map(|&vertex| points[vertex as usize]))?;
        let span = &mut spans[slice(bounds.max.y)];
        *span = (span.0.min(bounds.min.x), span.1.max(bounds.max.x));
    }
    let (mut left, mut right) = spans[0];
    for (index, span) in spans.into_iter().enumerate() {
        if index > SLICES / 12 && index as f32 / SLICES as f32 * height > 0.9 * (right - left) {
            break;
        }
        (left, right) = (left.min(span.0), right.max(span.1));
    }
    let bottom = (whole.max.y - 1.4 * (right - left)).max(whole.min.y);
    let jaw = bottom + 0.15 * (whole.max.y - bottom);
    let above = Bounds::of(points.iter().copied().filter(|point| point.y >= jaw))?;
    let (min, max) = (vec3(left, bottom, above.min.z), vec3(right, whole.max.y, above.max.z));
    (right > left && height > 0.0).then_some(Bounds { min, max })
}
