//! The posed rig's nearest surface in each cell of a view, which tells what the camera can see.

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};

use crate::view::{SIZE, View, cells_round};

/// Depths are kept in the picture halved once.
pub const SIDE: usize = SIZE / 2;

/// Distances along the view's axis, by rows. Infinite where there is no surface.
pub struct Depths(pub Vec<f32>);

impl Depths {
    /// Draws the `triangles` that face the camera, with their `points` taken into view space.
    pub fn draw(view: &View, to_view: Affine3A, points: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let mut depths = vec![f32::INFINITY; SIDE * SIDE];
        let project = |&point: &Vec3| {
            let point = to_view.transform_point3(point);
            let at = view.pixel(point) / 2.0 - 0.5;
            // The cast saturates, which gives the first cell beyond the point, or else the edge.
            (at.extend(-point.z), at.to_array().map(|v| ((v + 1.0) as u16).min(SIDE as u16)))
        };
        let (flat, beyond): (Vec<_>, Vec<_>) = points.iter().map(project).unzip();
        for triangle in triangles {
            let [a, b, c] = triangle.map(|vertex| beyond[vertex as usize]);
            let span = |at: usize| {
                usize::from(a[at].min(b[at]).min(c[at]))..usize::from(a[at].max(b[at]).max(c[at]))
            };
            let (columns, rows) = (span(0), span(1));
            if columns.is_empty() || rows.is_empty() {
                continue;
            }
            let [a, b, c] = triangle.map(|vertex| flat[vertex as usize]);
            let (ab, ac) = ((b - a).xy(), (c - a).xy());
            let area = ab.perp_dot(ac);
            if area <= 0.0 || a.z.min(b.z).min(c.z) <= 0.0 {
                continue;
            }
            let slopes = Vec2::new(b.z - a.z, c.z - a.z) / area;
            for y in rows {
                let row = depths[y * SIDE..][columns.clone()].iter_mut();
                for (x, depth) in (columns.start as i32..).zip(row) {
                    let offset = Vec2::new(x as f32 - a.x, y as i32 as f32 - a.y);
                    let (u, v) = (offset.perp_dot(ac), ab.perp_dot(offset));
                    let here = a.z + u * slopes.x + v * slopes.y;
                    let wins = (u >= 0.0) & (v >= 0.0) & (u + v <= area) & (here < *depth);
                    *depth = if wins { here } else { *depth };
                }
            }
        }
        Self(depths)
    }

    /// How far `point`, which falls on `pixel`, lies behind the nearest surface round it.
    #[inline]
    pub fn behind(&self, point: Vec3, pixel: Vec2) -> Option<f32> {
        let nearest =
            cells_round(pixel, 1)?.map(|cell| self.0[cell.0]).into_iter().reduce(f32::min)?;
        Some(-point.z - nearest)
    }
}
