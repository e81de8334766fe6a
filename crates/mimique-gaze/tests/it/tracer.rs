//! A small ray tracer of eyes between lids. It shares no code and no constants with the solver.
//!
//! Lengths are millimetres in the head's axes.

use glam::{DQuat, DVec2, DVec3};

const RADIUS: f64 = 12.4;
const CORNEA: f64 = 7.6;
const INDEX: f64 = 1.36;
const LAMP: DVec3 = DVec3::new(0.36, 0.0, 0.933);

/// One eye in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Eye {
    pub centre: DVec3,
    /// Yaw and upward pitch in degrees.
    pub look: DVec2,
    /// Half the width of the iris.
    pub limbus: f64,
    pub pupil: f64,
    /// The level of the iris, where the sclera's is 0.8 and the pupil's 0.06.
    pub iris: f64,
    /// From 0 for shut to 1 for lids that still cover the top and the bottom of the iris.
    pub open: f64,
}

impl Eye {
    pub fn new(centre: DVec3, look: DVec2) -> Self {
        Self { centre, look, limbus: 5.7, pupil: 1.9, iris: 0.4, open: 1.0 }
    }

    /// What a ray sees, unless it passes the eye by.
    pub fn level(&self, origin: DVec3, ray: DVec3) -> Option<f64> {
        let origin = origin - self.centre;
        let on_ball = hit(origin, ray, DVec3::ZERO, RADIUS)?;
        let (arch, middle) = (1.0 - (on_ball.x / 11.5).powi(2), 0.14 * self.look.y);
        let upper = (middle - 4.6 + 9.0 * self.open) * arch;
        let lash = (on_ball.x * 5.0 + on_ball.y).sin() > 0.6;
        if (on_ball.y - upper).abs() < 0.3 || (lash && (-1.0..2.5).contains(&(on_ball.y - upper))) {
            return Some(0.12);
        }
        if on_ball.y > upper || on_ball.y < (middle - 4.6) * arch {
            return None;
        }
        let eye_from_head = DQuat::from_rotation_arc(axis(self.look), DVec3::Z);
        let (origin, ray) = (eye_from_head * origin, eye_from_head * ray);
        let plane = (RADIUS.powi(2) - self.limbus.powi(2)).sqrt();
        let centre = DVec3::Z * (plane - (CORNEA.powi(2) - self.limbus.powi(2)).sqrt());
        let Some(entry) = hit(origin, ray, centre, CORNEA).filter(|entry| entry.z > plane) else {
            return Some(0.8 - 0.012 * on_ball.x);
        };
        let normal = (entry - centre) / CORNEA;
        if ray.reflect(normal).dot(eye_from_head * LAMP) > 0.99 {
            return Some(1.0);
        }
        let bent = ray.refract(normal, 1.0 / INDEX);
        let on_iris = (entry + bent * ((plane - 0.7 - entry.z) / bent.z)).truncate();
        let fibres = 1.0 + 0.12 * (23.0 * on_iris.to_angle()).sin();
        let in_pupil = on_iris.distance(DVec2::new(0.1, 0.05)) < self.pupil;
        Some(if in_pupil { 0.06 } else { self.iris * fibres })
    }
}

/// The direction of a yaw and an upward pitch in degrees.
pub fn axis(look: DVec2) -> DVec3 {
    DQuat::from_rotation_y(look.x.to_radians())
        * DQuat::from_rotation_x(-look.y.to_radians())
        * DVec3::Z
}

/// A noisy pixel of `eyes` in skin. `ray` gives the direction at an offset from its middle.
pub fn pixel(eyes: &[Eye], origin: DVec3, seed: usize, ray: impl Fn(DVec2) -> DVec3) -> f32 {
    const TAPS: [(f64, f64); 4] =
        [(0.125, 0.375), (0.375, -0.125), (-0.125, -0.375), (-0.375, 0.125)];
    let level = |offset: DVec2| {
        let ray = ray(offset);
        eyes.iter().find_map(|eye| eye.level(origin, ray)).unwrap_or(0.55)
    };
    let scrambled = (seed as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let noise = ((scrambled ^ (scrambled >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 56) as f64;
    (TAPS.map(|tap| level(tap.into())).iter().sum::<f64>() / 4.0 + (noise - 127.5) / 6000.0) as f32
}

fn hit(origin: DVec3, ray: DVec3, centre: DVec3, radius: f64) -> Option<DVec3> {
    let along = (centre - origin).dot(ray);
    let square = along * along - origin.distance_squared(centre) + radius * radius;
    (square > 0.0).then(|| origin + ray * (along - square.sqrt()))
}
