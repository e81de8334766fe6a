//! How well a pose sits in a cloud, and whether the cloud is a face at all.

use glam::Vec3;

use crate::cloud::Cloud;
use crate::matching::Sight;
use crate::view::SIZE;

/// Distances and bends count up to this many millimetres.
const FAR: f32 = 5.0;
/// Less weight of matched samples than this tells nothing.
const LEAST_WEIGHT: f32 = 50.0;
/// Reliefs are compared in cells of this many pixels, and bends measured over this many cells.
const CELL: usize = 8;
const SPAN: usize = 2;
const SIDE: usize = SIZE / CELL;

#[derive(Clone, Copy, Debug, Default)]
pub struct Quality {
    /// The share of the visible samples that have points round them.
    pub coverage: f32,
    /// Over those, the mean of a score that is 1 on the cloud and ½ at a millimetre from it.
    pub closeness: f32,
    /// Their root-mean-square distance in metres.
    pub distance: f32,
    /// The correlation between the bends of the rig and of the cloud. Another performer's face
    /// may be as far from the rig as a ball is, but it has a nose and lips in the same places.
    pub resemblance: f32,
}

impl Quality {
    pub fn new(sight: &Sight, cloud: &Cloud) -> Self {
        let (mut all, mut matched, mut score, mut squares) = (0.0, 0.0, 0.0, 0.0);
        // Each cell's total depth on the rig and in the cloud, and its number of samples.
        let (mut cells, mm) = (vec![Vec3::ZERO; SIDE * SIDE], sight.mm);
        for spot in &sight.spots {
            all += spot.weight;
            let under = cloud.under(spot.point, spot.pixel);
            let Some(target) = under.or_else(|| cloud.nearest(spot.point, spot.pixel, 1)) else {
                continue;
            };
            let miss = spot.normal.dot(spot.point - target) / mm;
            matched += spot.weight;
            score += spot.weight / (1.0 + miss * miss);
            squares += spot.weight * miss.abs().min(FAR).powi(2);
            let [x, y] = spot.pixel.to_array().map(|at| (at as usize / CELL).min(SIDE - 1));
            cells[y * SIDE + x] += Vec3::new(spot.point.z / mm, target.z / mm, 1.0);
        }
        if matched < LEAST_WEIGHT {
            return Self::default();
        }
        Self {
            coverage: matched / all,
            closeness: score / matched,
            distance: (squares / matched).sqrt() * mm,
            resemblance: resemblance(&cells),
        }
    }

    /// From 0 to 1. A lip in the wrong place has few samples, but it spoils the resemblance.
    pub fn score(&self) -> f32 {
        self.closeness * self.resemblance
    }
}

fn resemblance(cells: &[Vec3]) -> f32 {
    let mean =
        |at: usize| cells.get(at).filter(|cell| cell.z > 0.0).map(|cell| cell.truncate() / cell.z);
    let bend = |(at, step): (usize, usize)| {
        Some(
            (mean(at)? - 2.0 * mean(at + step)? + mean(at + 2 * step)?).clamp_length_max(3.0 * FAR),
        )
    };
    let lines = (0..cells.len()).flat_map(|at| [(at, SPAN), (at, SPAN * SIDE)]);
    let bends: Vec<_> = lines.filter_map(bend).collect();
    let middle = bends.iter().sum::<glam::Vec2>() / bends.len().max(1) as f32;
    let moments: Vec3 =
        bends.iter().map(|bend| bend - middle).map(|d| (d * d).extend(d.x * d.y)).sum();
    moments.z / (moments.x * moments.y).sqrt().max(f32::MIN_POSITIVE)
}
