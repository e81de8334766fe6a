//! How deep in the coat each point lies. It hardly changes as the coat moves, so it is found once.

use glam::{Mat3, UVec3, Vec3};
use mimique_groom::Skin;
use mimique_mesh::Bounds;
use rayon::prelude::*;

use super::Strand;

/// Cells along the coat's longest side.
const CELLS: f32 = 176.0;

/// Where rays are sampled, and the length that each sample stands for, in cells.
const STEPS: [(f32, f32); 6] =
    [(0.9, 1.0), (1.9, 1.0), (3.1, 1.4), (4.8, 2.0), (7.3, 3.0), (11.3, 5.0)];

const RAYS: usize = 3;
const GOLDEN_ANGLE: f32 = 2.399_963;

/// The share of a ray that the strands in each cell stop.
struct Grid {
    corner: Vec3,
    cell: f32,
    size: UVec3,
    depths: Vec<f32>,
}

impl Grid {
    fn index(&self, point: Vec3) -> Option<usize> {
        let at =
            ((point - self.corner) / self.cell + 1.0).as_ivec3().wrapping_sub(glam::IVec3::ONE);
        let at = at.as_uvec3();
        at.cmplt(self.size)
            .all()
            .then(|| ((at.z * self.size.y + at.y) * self.size.x + at.x) as usize)
    }

    fn add(&mut self, strand: &Strand) {
        let segments = strand.points.len() - 1;
        for (at, pair) in strand.points.windows(2).enumerate() {
            let cells = pair[0].distance(pair[1]) / self.cell;
            let width = strand.width((at as f32 + 0.5) / segments as f32) / self.cell;
            let parts = cells as usize + 1;
            for part in 0..parts {
                let point = pair[0].lerp(pair[1], (part as f32 + 0.5) / parts as f32);
                if let Some(index) = self.index(point) {
                    // A cylinder shows π/4 of its side on average.
                    self.depths[index] += 0.785 * width * cells / parts as f32;
                }
            }
        }
    }

    fn transmittance(&self, from: Vec3, way: Vec3) -> f32 {
        let depth = |(distance, length): (f32, f32)| {
            self.index(from + way * (distance * self.cell))
                .map_or(0.0, |at| self.depths[at] * length)
        };
        (-STEPS.into_iter().map(depth).sum::<f32>()).exp()
    }
}

/// Fills in [`Strand::open`].
pub(super) fn shade(skin: &Skin, strands: &mut [Strand]) {
    let points = strands.iter().flat_map(|strand| strand.points.iter().copied());
    let Some(bounds) = Bounds::of(points) else { return };
    let cell = bounds.size().max_element().max(1e-6) / CELLS;
    let size = (bounds.size() / cell).as_uvec3() + 1;
    let depths = vec![0.0; size.element_product() as usize];
    let mut grid = Grid { corner: bounds.min, cell, size, depths };
    strands.iter().for_each(|strand| grid.add(strand));

    // Each point takes a few of these directions, and its neighbours along the strand the rest.
    let direction = |at: usize| {
        let out = ((at % RAYS) as f32 + 0.5) / RAYS as f32;
        (glam::Vec2::from_angle(at as f32 * GOLDEN_ANGLE) * out.sqrt()).extend((1.0 - out).sqrt())
    };
    let directions: Vec<Vec3> = (0..strands[0].points.len() * RAYS).map(direction).collect();
    strands.par_iter_mut().for_each(|strand| {
        let axes: Mat3 = strand.frame.axes(skin);
        let open = |(&point, ways): (&Vec3, &[Vec3])| {
            ways.iter().map(|&way| grid.transmittance(point, axes * way)).sum::<f32>() / RAYS as f32
        };
        let raw: Vec<f32> = strand.points.iter().zip(directions.chunks(RAYS)).map(open).collect();
        let last = raw.len() - 1;
        let smooth = |at: usize| (raw[at.max(1) - 1] + 2.0 * raw[at] + raw[last.min(at + 1)]) / 4.0;
        strand.open = (0..=last).map(smooth).collect();
    });
}
