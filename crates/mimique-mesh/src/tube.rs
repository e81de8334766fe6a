//! A line given thickness, so that it can be drawn.

use glam::Vec3;

/// The number of points round a [`tube`].
pub const TUBE_SIDES: usize = 6;

/// The points and quads of an open tube round `line`. Each point of the line gives one ring.
pub fn tube(line: &[Vec3], radius: f32) -> (Vec<Vec3>, Vec<[u32; 4]>) {
    let (mut points, mut side) = (Vec::new(), Vec3::ZERO);
    for (index, &point) in line.iter().enumerate() {
        let ahead = line[(index + 1).min(line.len() - 1)] - line[index.saturating_sub(1)];
        let ahead = ahead.normalize_or(Vec3::Y);
        side = side.reject_from_normalized(ahead).normalize_or(ahead.any_orthonormal_vector());
        let turn =
            |step: usize| (std::f32::consts::TAU * step as f32 / TUBE_SIDES as f32).sin_cos();
        let ring = (0..TUBE_SIDES).map(turn).map(|(sin, cos)| side * cos + ahead.cross(side) * sin);
        points.extend(ring.map(|outward| point + outward * radius));
    }
    let quad = |corner: usize| {
        let next = corner - corner % TUBE_SIDES + (corner + 1) % TUBE_SIDES;
        [corner, next, next + TUBE_SIDES, corner + TUBE_SIDES].map(|corner| corner as u32)
    };
    let quads = (0..points.len().saturating_sub(TUBE_SIDES)).map(quad).collect();
    (points, quads)
}
