//! The curve that the guides give any place on the skin.

use glam::{Quat, Vec3};
use mimique_groom::{Nearby, Skin, curve_length};

use super::RestGuide;

/// The guides of one groom.
pub(super) struct Guides<'a> {
    pub all: &'a [RestGuide],
    /// The first one's index in the coat.
    pub first: usize,
    normals: Vec<Vec3>,
    roots: Nearby,
}

/// Guides of a groom, with weights that total one.
pub(super) type Blend = [(usize, f32); 3];

impl<'a> Guides<'a> {
    pub fn new(skin: &Skin, all: &'a [RestGuide], first: usize) -> Self {
        let normals = all.iter().map(|guide| skin.normal(&guide.frame.root)).collect();
        Self { all, first, normals, roots: Nearby::new(all.iter().map(|guide| guide.points[0])) }
    }

    /// The nearest three, but none from the far side of an ear or across a parting.
    pub fn near(&self, root: Vec3, normal: Vec3) -> Blend {
        let near = self.roots.nearest::<8>(root);
        let facing = |&(guide, distance): &(usize, f32)| {
            distance.is_finite() && self.normals[guide].dot(normal) > 0.0
        };
        let nearest = near.into_iter().find(facing).unwrap_or(near[0]);
        let way = |guide: usize| {
            let points = &self.all[guide].points;
            (points[points.len() - 1] - points[0]).normalize_or_zero()
        };
        let alike = |pair: &(usize, f32)| way(pair.0).dot(way(nearest.0)) >= 0.0;
        let mut usable = near.into_iter().filter(facing).filter(alike);
        let [a, b, c, beyond] = std::array::from_fn(|_| usable.next());
        // Weights reach zero where a guide stops being one of the three, so the coat has no seams.
        let edge = beyond.map_or(0.0, |(_, distance)| 1.0 / distance.max(1e-7));
        let weigh = |(guide, distance): (usize, f32)| (guide, 1.0 / distance.max(1e-7) - edge);
        let mut blend = [a, b, c].map(|pair| pair.map_or((nearest.0, 0.0), weigh));
        blend[0].1 += 1e-3;
        let total: f32 = blend.iter().map(|pair| pair.1).sum();
        blend.map(|(guide, weight)| (guide, weight / total))
    }

    /// The blend's points from its root, on skin with this `normal`. It keeps the guides' length.
    pub fn curve(&self, blend: &Blend, normal: Vec3) -> Vec<Vec3> {
        let mut curve = vec![Vec3::ZERO; self.all[0].points.len()];
        let mut length = 0.0;
        for &(guide, weight) in blend {
            let points = &self.all[guide].points;
            let own = curve_length(points);
            // Long hair hangs the same way whatever the skin at its root does.
            let follows = (1.0 - own / (2.0 * super::LONG)).clamp(0.0, 1.0).sqrt();
            let turn = Quat::from_rotation_arc(self.normals[guide], normal);
            let turn = Quat::IDENTITY.lerp(turn, follows);
            for (sum, &point) in curve.iter_mut().zip(points) {
                *sum += turn * (point - points[0]) * weight;
            }
            length += own * weight;
        }
        stretch(&mut curve, length);
        curve
    }
}

/// Scales a curve that starts at the origin to `length`.
pub(super) fn stretch(curve: &mut [Vec3], length: f32) {
    let scale = length / curve_length(curve).max(1e-9);
    curve.iter_mut().for_each(|point| *point *= scale);
}
