//! How far the camera stands for a head to have its size in degrees.

use glam::Vec3;
use mimique_core::{Error, Result, Warnings};
use mimique_mesh::Bounds;
use mimique_rig::Rig;
use mimique_stimuli::design::Span;

/// The chin is the lowest point within this share of the head's height of its landmark.
const CHIN: f32 = 0.06;
/// Where no landmark is found, it is the lowest within this share behind the head's front.
const FACE_DEPTH: f32 = 0.3;

/// A head at rest, without its fur.
pub(super) struct Gauge {
    /// The middle of the box from its crown to its chin.
    pub center: Vec3,
    /// The vertex at the bottom of its chin.
    pub chin: usize,
    /// For each point that may end the span, its place along the span and towards the camera.
    points: Vec<[f32; 2]>,
}

fn chin(rig: &Rig, head: Bounds) -> usize {
    let (points, height) = (&rig.mesh.points, head.size().y);
    let survey = mimique_landmarks::survey(rig, None, &mut Warnings::new()).ok();
    let landmark = survey.and_then(|own| own.landmarks.get("chin")).map(|own| own.position(points));
    let is_chin = |&vertex: &usize| match landmark {
        Some(landmark) => points[vertex].distance(landmark) < CHIN * height,
        None => {
            points[vertex].clamp(head.min, head.max) == points[vertex]
                && points[vertex].z >= head.max.z - FACE_DEPTH * height
        }
    };
    let used = rig.mesh.polygons.corners().iter().map(|&vertex| vertex as usize);
    used.filter(is_chin).min_by(|&a, &b| points[a].y.total_cmp(&points[b].y)).unwrap_or(0)
}

impl Gauge {
    pub fn new(rig: &Rig, span: Span) -> Result<Self> {
        let head = mimique_render::head_bounds(rig);
        let used = rig.mesh.polygons.corners().iter().map(|&v| rig.mesh.points[v as usize]);
        let mut points: Vec<_> = used.filter(|p| p.clamp(head.min, head.max) == *p).collect();
        let chin = chin(rig, head);
        points.retain(|point| point.y >= rig.mesh.points[chin].y.min(head.center().y));
        let bounds = Bounds::of(points.iter().copied())
            .filter(|own| own.size().truncate().min_element() > 0.0);
        let bounds = bounds.ok_or_else(|| {
            Error::input(
                "it has no surface that faces the camera",
                "give a head that looks along +Z",
            )
        })?;
        if span == Span::Eyes {
            let anatomy = rig.find_anatomy();
            let (left, right) = anatomy.left_eye.zip(anatomy.right_eye).ok_or_else(|| {
                let advice =
                    "name them under [anatomy] in its setup file, or choose another size_of";
                Error::input("the rig has no eyeballs to measure", advice)
            })?;
            points = [left, right].map(|eye| eye.center + Vec3::Z * eye.radius).into();
        }
        let (center, axis) = (bounds.center(), usize::from(span == Span::Height));
        let mut points: Vec<_> =
            points.iter().map(|&p| [(p - center)[axis], p.z - center.z]).collect();
        points.sort_unstable_by_key(|point| point.map(f32::to_bits));
        points.dedup();
        Ok(Self { center, chin, points })
    }

    /// The camera's distance from the centre at which the span subtends these `degrees`.
    pub fn distance(&self, degrees: f64) -> f32 {
        let wanted = 2.0 * (degrees.to_radians() as f32 / 2.0).tan();
        let reach = self.points.iter().map(|point| point[0].abs()).fold(0.0, f32::max);
        // Nearer points look larger, so the outline decides and not the box.
        let mut near = self.points.iter().map(|point| point[1]).fold(0.0, f32::max);
        let mut far = near + 2.0 * reach / wanted;
        for _ in 0..20 {
            let distance = near.midpoint(far);
            let seen = self.points.iter().map(|[along, z]| along / (distance - z));
            let (low, high) = seen.fold((f32::MAX, f32::MIN), |(l, h), at| (l.min(at), h.max(at)));
            *(if high - low > wanted { &mut near } else { &mut far }) = distance;
        }
        far
    }
}
