//! The model of one eye: a limbus on a ball that turns, and a pupil behind a cornea.
//!
//! Lengths are millimetres, in the head's axes, from the centre of the rig's eyeball.

use glam::{DMat3, DQuat, DVec2, DVec3};

/// The cornea's radius of curvature, over half the width of the limbus.
const CORNEA: f64 = 7.8 / 5.9;
/// One refractive index stands for the cornea and the fluid behind it.
const INDEX: f64 = 1.3375;

/// What holds for a whole take: the pivot's three coordinates, then those named below.
pub(crate) type Shape = [f64; 9];
/// From the pivot to the plane of the limbus.
pub(crate) const REACH: usize = 3;
/// Half the width of the limbus.
pub(crate) const LIMBUS: usize = 4;
/// Its height over its width.
const ASPECT: usize = 5;
/// The pupil's three coordinates from the middle of the limbus.
const PUPIL_PLACE: usize = 6;
/// The numbers that a person's two eyes share, and how far each may be from their mean.
pub(crate) const LIKENESS: [(usize, f64); 3] =
    [(REACH, 0.1), (ASPECT, 0.002), (PUPIL_PLACE + 2, 0.02)];

/// What changes with each frame: yaw and upward pitch in radians, then those named below.
pub(crate) type Stance = [f64; 6];
/// The pupil's radius.
pub(crate) const PUPIL: usize = 2;
/// Three coordinates of the error in the head's pose.
const SLIP: usize = 3;

/// What is expected of some numbers before an image is seen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prior<const N: usize> {
    pub mean: [f64; N],
    pub deviation: [f64; N],
}

/// An adult's eye, with its front where that of a ball of `radius` is.
pub(crate) fn usual_shape(radius: f64) -> Prior<9> {
    let limbus = (0.55 * radius).min(5.9);
    let front = (radius * radius - limbus * limbus).sqrt();
    let reach = front.min(12.0);
    Prior {
        mean: [0.0, 0.0, front - reach, reach, limbus, 0.95, 0.0, 0.0, -0.6],
        deviation: [2.0, 2.0, 3.0, 1.5, 0.5, 0.025, 0.25, 0.2, 0.4],
    }
}

/// Any gaze and any pupil, under a head whose pose is good to `slip`.
pub(crate) fn usual_stance(slip: f64) -> Prior<6> {
    Prior { mean: [0.0, 0.0, 2.0, 0.0, 0.0, 0.0], deviation: [1.0, 1.0, 2.0, slip, slip, slip] }
}

/// One of the two outlines that an eye shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ring {
    Limbus,
    Pupil,
}

/// An eye of one shape in one stance.
pub(crate) struct Eye {
    head_from_eye: DMat3,
    /// The middle of the limbus, which is the origin of the eye's space.
    middle: DVec3,
    limbus: DVec2,
    cornea_radius: f64,
    cornea_centre: DVec3,
    pupil_centre: DVec3,
    pub pupil_radius: f64,
}

impl Eye {
    pub fn new(shape: &Shape, stance: &Stance) -> Self {
        let ((sin_yaw, cos_yaw), (sin_pitch, cos_pitch)) =
            (stance[0].sin_cos(), stance[1].sin_cos());
        let axis = DVec3::new(sin_yaw * cos_pitch, sin_pitch, cos_yaw * cos_pitch);
        let pivot = DVec3::from_slice(shape) + DVec3::from_slice(&stance[SLIP..]);
        let width = shape[LIMBUS];
        Self {
            // Listing's law: an eye takes the shortest turn from straight ahead.
            head_from_eye: DMat3::from_quat(DQuat::from_rotation_arc(DVec3::Z, axis)),
            middle: pivot + axis * shape[REACH],
            limbus: DVec2::new(width, width * shape[ASPECT]),
            cornea_radius: CORNEA * width,
            cornea_centre: DVec3::NEG_Z * width * (CORNEA * CORNEA - 1.0).sqrt(),
            pupil_centre: DVec3::from_slice(&shape[PUPIL_PLACE..]),
            pupil_radius: stance[PUPIL],
        }
    }

    /// The point that lies `spoke` from the middle, where the limbus is at a length of one.
    pub fn on_limbus(&self, spoke: DVec2) -> DVec3 {
        self.to_head((spoke * self.limbus).extend(0.0))
    }

    /// What a camera at `origin` must aim at to see `ring` along a unit `spoke`, if it can.
    pub fn aim(&self, ring: Ring, spoke: DVec2, origin: DVec3) -> Option<DVec3> {
        let origin = self.head_from_eye.transpose() * (origin - self.middle);
        if ring == Ring::Limbus {
            // From far to one side, the cornea's bulge hides the limbus beyond it.
            let point = (spoke * self.limbus).extend(0.0);
            let facing = (point - self.cornea_centre).dot((origin - point).normalize());
            return (facing > 0.05 * self.cornea_radius).then(|| self.to_head(point));
        }
        let wanted = self.pupil_centre.truncate() + spoke * self.pupil_radius;
        let mut aim = wanted.extend(self.pupil_centre.z + 0.4);
        for _ in 0..3 {
            aim += (wanted - self.on_iris(origin, (aim - origin).normalize())?).extend(0.0);
        }
        Some(self.to_head(aim))
    }

    /// How far outside `ring` a ray passes, as its camera sees it.
    pub fn miss(&self, ring: Ring, origin: DVec3, direction: DVec3) -> Option<f64> {
        let eye_from_head = self.head_from_eye.transpose();
        let (origin, ray) = (eye_from_head * (origin - self.middle), eye_from_head * direction);
        let (outward, distance) = match ring {
            Ring::Limbus => {
                let scaled = (origin - ray * (origin.z / ray.z)).truncate() / self.limbus;
                let gradient = scaled.normalize() / self.limbus;
                (gradient.normalize(), (scaled.length() - 1.0) / gradient.length())
            }
            Ring::Pupil => {
                let offset = self.on_iris(origin, ray)? - self.pupil_centre.truncate();
                (offset.normalize(), offset.length() - self.pupil_radius)
            }
        };
        // Measured in the ring's own plane, noise would favour an eye that faces the camera.
        let along = outward.perp().dot(ray.truncate());
        Some(distance * ray.z.abs() / (1.0 - along * along).sqrt()).filter(|miss| miss.is_finite())
    }

    fn to_head(&self, point: DVec3) -> DVec3 {
        self.middle + self.head_from_eye * point
    }

    /// Where a ray of the eye's space meets the plane of the pupil, once the cornea has bent it.
    fn on_iris(&self, origin: DVec3, ray: DVec3) -> Option<DVec2> {
        let nearest = origin + ray * (self.cornea_centre - origin).dot(ray);
        let inside = self.cornea_radius.powi(2) - nearest.distance_squared(self.cornea_centre);
        let entry = nearest - ray * inside.sqrt();
        let bent = ray.refract((entry - self.cornea_centre) / self.cornea_radius, 1.0 / INDEX);
        let point = entry + bent * ((self.pupil_centre.z - entry.z) / bent.z);
        (inside > 0.0 && bent.z < 0.0).then(|| point.truncate())
    }
}

/// `count` unit vectors round a circle.
pub(crate) fn spokes(count: usize) -> impl Iterator<Item = DVec2> {
    let step = std::f64::consts::TAU / count as f64;
    (0..count).map(move |spoke| DVec2::from_angle((spoke as f64 + 0.5) * step))
}
