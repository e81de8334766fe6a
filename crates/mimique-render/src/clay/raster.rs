//! The z-buffer: which triangle is nearest at the centre of each sample.

use glam::{DVec2, Vec2, Vec3};

/// For each sample, row by row, the nearest triangle and its depth. Greater depths are nearer.
pub(crate) struct Raster {
    pub width: usize,
    height: usize,
    depths: Vec<f32>,
    triangles: Vec<u32>,
}

/// The weights of three corners at `at`, which aren't finite if the triangle has no area.
///
/// Two triangles get exactly opposite areas along a shared edge, so no sample falls between them.
pub(crate) fn corner_weights(corners: [Vec3; 3], at: DVec2) -> Vec3 {
    let [a, b, c] = corners.map(|corner| corner.truncate().as_dvec2() - at);
    let areas = glam::dvec3(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
    (areas / areas.element_sum()).as_vec3()
}

impl Raster {
    /// Draws `triangles`, whose `points` are in samples from the top left.
    pub fn new(width: usize, height: usize, points: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let mut depths = vec![f32::NEG_INFINITY; width * height];
        let mut nearest = vec![u32::MAX; width * height];
        for (index, triangle) in (0..).zip(triangles) {
            let corners @ [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
            let (low, high) = (a.min(b).min(c) + 0.499, a.max(b).max(c) + 0.501);
            for y in low.y as usize..(high.y as usize).min(height) {
                for x in low.x as usize..(high.x as usize).min(width) {
                    let weights = corner_weights(corners, DVec2::new(x as f64, y as f64) + 0.5);
                    let depth = weights.dot(Vec3::new(a.z, b.z, c.z));
                    let at = y * width + x;
                    if weights.cmpge(Vec3::ZERO).all() && depth > depths[at] {
                        (depths[at], nearest[at]) = (depth, index);
                    }
                }
            }
        }
        Self { width, height, depths, triangles: nearest }
    }

    /// The index of the triangle that a sample shows.
    pub fn triangle(&self, x: usize, y: usize) -> Option<usize> {
        let index = self.triangles[y * self.width + x];
        (index != u32::MAX).then_some(index as usize)
    }

    /// The depth at a place, which is infinitely far where nothing is drawn.
    pub fn depth(&self, at: Vec2) -> f32 {
        let (x, y) = (at.x as usize, at.y as usize);
        if at.min_element() >= 0.0 && x < self.width && y < self.height {
            self.depths[y * self.width + x]
        } else {
            f32::NEG_INFINITY
        }
    }
}
