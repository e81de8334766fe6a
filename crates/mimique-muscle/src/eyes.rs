//! Gaze, the eyes' joints, and the bulge of the cornea.

use glam::{DQuat, DVec3, Vec3};
use mimique_mesh::fit_pose;
use mimique_rig::{Drive, Eyeball, Joint};

/// The radians by which a gaze control of 1 turns an eye.
const RANGE: f64 = std::f64::consts::FRAC_PI_4;

/// The axes about which an eye turns outwards and up.
fn axes(side: usize) -> [DVec3; 2] {
    [if side == 0 { DVec3::Y } else { DVec3::NEG_Y }, DVec3::NEG_X].map(|axis| axis * RANGE)
}

pub fn rotation(side: usize, [out, up]: [f64; 2]) -> DQuat {
    let [outwards, upwards] = axes(side);
    DQuat::from_scaled_axis(outwards * out) * DQuat::from_scaled_axis(upwards * up)
}

/// The joint of an eye, given the nodes of its two controls.
pub fn joint(side: usize, eye: &Eyeball, [out, up]: [usize; 2]) -> Joint {
    let mut joint = Joint::new(["muscle_eye_L", "muscle_eye_R"][side], None, eye.center.as_dvec3());
    let [outwards, upwards] = axes(side);
    joint.drives =
        vec![Drive::new(up, upwards, DVec3::ZERO), Drive::new(out, outwards, DVec3::ZERO)];
    joint
}

/// The four gaze controls of a mesh with these `points`.
pub fn measure(eyes: &[Eyeball; 2], rest: &[Vec3], points: &[Vec3]) -> [f64; 4] {
    let [left, right] = [0, 1].map(|side| {
        let sample = eyes[side].vertices.iter().step_by((eyes[side].vertices.len() / 100) | 1);
        let pair = |&v: &u32| (rest[v as usize].as_dvec3(), points[v as usize].as_dvec3(), 1.0);
        let ahead = fit_pose(sample.map(pair)).rotation * DVec3::Z;
        let out = ahead.x.atan2(ahead.z) * axes(side)[0].y.signum();
        [out, ahead.y.clamp(-1.0, 1.0).asin()].map(|angle| (angle / RANGE).clamp(-1.0, 1.0))
    });
    [left[0], left[1], right[0], right[1]]
}

/// The gaze of a control that is named for one, on a rig whose eyeballs are still.
pub fn by_name(name: &str) -> [f64; 4] {
    let mut gaze = [0.0; 4];
    let Some((arkit, _)) = mimique_rig::vocabulary::arkit_name(name) else { return gaze };
    for (side, suffix) in ["Left", "Right"].into_iter().enumerate() {
        let (control, degrees) = match arkit.strip_suffix(suffix) {
            Some("eyeLookOut") => (0, 30.0),
            Some("eyeLookIn") => (0, -30.0),
            Some("eyeLookUp") => (1, 22.0),
            Some("eyeLookDown") => (1, -25.0),
            _ => continue,
        };
        gaze[2 * side + control] = f64::to_radians(degrees) / RANGE;
    }
    gaze
}

/// A cornea, as a lid feels it: a bump that is smooth however sharp the mesh's is.
#[derive(Clone, Copy, Debug)]
pub struct Cornea {
    /// Metres above the sphere.
    pub height: f32,
}

impl Cornea {
    /// The radians from its middle at which it has fallen to about a third.
    const WIDTH: f32 = 0.62;

    pub fn of(eye: &Eyeball, rest: &[Vec3]) -> Self {
        let arms = eye.vertices.iter().map(|&vertex| rest[vertex as usize] - eye.center);
        let front = arms.filter(|arm| arm.z > 0.9 * arm.length()).map(Vec3::length);
        Self { height: (front.fold(eye.radius, f32::max) - eye.radius).min(0.2 * eye.radius) }
    }

    /// How much more it lifts a lid in `direction` when it looks `ahead` than when at rest.
    pub fn lift(self, direction: Vec3, ahead: Vec3) -> f32 {
        let bump = |axis: Vec3| (2.0 * (direction.dot(axis) - 1.0) / Self::WIDTH.powi(2)).exp();
        self.height * (bump(ahead) - bump(Vec3::Z))
    }
}
