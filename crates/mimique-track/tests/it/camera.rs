//! A synthetic depth camera, which shares no code with the tracker.

use glam::{DQuat, DVec3, IVec3, Vec2, Vec3, Vec3Swizzles};
use mimique_core::Result;
use mimique_mesh::{Pose, area_normal};
use mimique_rig::{Frame, Rate, Rig, Take, TakeInfo, TakeKind};

/// From −1 to 1, and the same for the same `cell`.
fn hash(cell: IVec3) -> f32 {
    let mix = |sum: u32, part: i32| {
        let mixed = (sum ^ part as u32).wrapping_mul(0x9E37_79B1);
        (mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B).rotate_left(13)
    };
    cell.to_array().into_iter().fold(17, mix).wrapping_mul(0xC2B2_AE35) as f32 / 2f32.powi(31) - 1.0
}

/// Smooth noise, with a bump about every unit.
pub fn bumps(point: Vec3) -> f32 {
    let (cell, t) = (point.floor().as_ivec3(), point - point.floor());
    let t = t * t * (3.0 - 2.0 * t);
    let corner = |bits: i32| {
        let step = IVec3::new(bits & 1, bits >> 1 & 1, bits >> 2);
        hash(cell + step) * (1.0 - step.as_vec3() - t).abs().element_product()
    };
    (0..8).map(corner).sum()
}

/// Puts the face of `rig` 25 cm before a camera that looks up at it and is rolled, by degrees.
pub fn mounted(rig: &Rig, below: f64, roll: f64) -> Pose {
    let (anatomy, rest) = (rig.find_anatomy(), rig.pose(&rig.graph.defaults()));
    let middles = anatomy.closures.iter().map(|c| c.bounds(&rest).unwrap().center().as_dvec3());
    let middle = middles.sum::<DVec3>() / anatomy.closures.len() as f64;
    let rotation =
        DQuat::from_rotation_z(roll.to_radians()) * DQuat::from_rotation_x(-below.to_radians());
    Pose { rotation, translation: DVec3::new(0.0, 0.0, -0.25) - rotation * middle }
}

pub struct Camera {
    pub rest: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// The pixels across, which span about 25 cm at the face.
    pub size: usize,
    /// The metres of noise in depth, half of it in patches.
    pub noise: f32,
}

impl Camera {
    pub fn new(rig: &Rig, size: usize) -> Self {
        let rest = rig.pose(&rig.graph.defaults());
        Self { rest, triangles: rig.mesh.polygons.triangles(), size, noise: 0.0002 }
    }

    /// The cloud of a mottled mesh under a lamp, with a wall behind it and one stray in a hundred.
    pub fn shoot(&self, points: &[Vec3], seed: usize) -> Frame {
        let size = self.size as f32;
        let mut nearest = vec![(0.45, None); self.size * self.size];
        for &triangle in &self.triangles {
            let corners = triangle.map(|vertex| points[vertex as usize]);
            let [a, b, c] = corners.map(|point| (point.xy() / -point.z + 0.5) * size);
            let (low, high) =
                (a.min(b).min(c).ceil(), a.max(b).max(c).min(Vec2::splat(size - 1.0)));
            for y in low.y as usize..(high.y + 1.0) as usize {
                for x in low.x as usize..(high.x + 1.0) as usize {
                    let [a, b, c] = [a, b, c].map(|corner| corner - Vec2::new(x as f32, y as f32));
                    let flat = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
                    let inverse = flat / flat.element_sum() / -Vec3::from(corners.map(|p| p.z));
                    let depth = inverse.element_sum().recip();
                    if inverse.min_element() >= 0.0 && depth < nearest[y * self.size + x].0 {
                        nearest[y * self.size + x] = (depth, Some((triangle, inverse * depth)));
                    }
                }
            }
        }
        let mut frame = Frame::default();
        for (at, (depth, hit)) in nearest.into_iter().enumerate() {
            let pixel = IVec3::new((at % self.size) as i32, (at / self.size) as i32, seed as i32);
            let random = |which: i32| hash(pixel + IVec3::Z * 100_000 * which);
            let ray = (pixel.xy().as_vec2() / size - 0.5).extend(-1.0);
            let patch = bumps((ray.xy() * 80.0).extend(seed as f32));
            let stray = if random(1) > 0.98 { 0.03 * random(2) } else { 0.0 };
            let brightness = hit.map_or(0.3, |(triangle, shares): ([u32; 3], Vec3)| {
                let rest: Vec3 = (0..3).map(|i| self.rest[triangle[i] as usize] * shares[i]).sum();
                let mottle: f32 =
                    [700.0, 300.0, 110.0].map(|scale| bumps(rest * scale)).iter().sum();
                let lit = area_normal(points, triangle).normalize().dot(-ray.normalize()).abs();
                0.6 * (0.5 + 0.5 * lit) * (0.07 * mottle).exp()
            });
            frame.points.push(ray * (depth + self.noise * (1.2 * random(0) + 1.5 * patch) + stray));
            frame.brightness.push(brightness + 0.015 * random(3));
        }
        frame
    }
}

/// `points`, moved by `pose`.
pub fn moved(points: &[Vec3], pose: Pose) -> Vec<Vec3> {
    points.iter().map(|point| pose.apply(point.as_dvec3()).as_vec3()).collect()
}

/// Clouds in memory, at 30 a second.
pub struct Clouds(TakeInfo, Vec<Frame>);

impl Clouds {
    pub fn new(frames: Vec<Frame>) -> Self {
        let mut info = TakeInfo::new(TakeKind::Cloud, frames.len(), frames[0].points.len());
        info.rate = Some("30".parse::<Rate>().unwrap());
        Self(info, frames)
    }
}

impl Take for Clouds {
    fn info(&self) -> &TakeInfo {
        &self.0
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        frame.clone_from(&self.1[index]);
        Ok(())
    }
}
