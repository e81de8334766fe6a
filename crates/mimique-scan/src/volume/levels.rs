//! The values of air and of tissue in a volume.

/// No more voxels than about this many are looked at.
const SAMPLES: usize = 200_000;
/// Air in Hounsfield units. A CT scanner pads its field of view with far less.
const CT_AIR: f32 = -1000.0;

pub struct Levels {
    pub air: f32,
    pub tissue: f32,
    /// Clear of the air's noise, yet low enough for skin far from an MRI's coil.
    pub threshold: f32,
}

impl Levels {
    /// `None` if the volume is nearly all of one value.
    pub fn of(values: &[f32]) -> Option<Self> {
        // An odd step doesn't keep to the same few columns.
        let samples = values.iter().step_by((values.len() / SAMPLES) | 1);
        let mut sorted: Vec<f32> = samples.map(|value| value.max(CT_AIR)).collect();
        sorted.sort_unstable_by(f32::total_cmp);
        // Metal and vessels are far brighter than the rest.
        sorted.truncate(sorted.len() - sorted.len() / 100);
        let (dark, bright) = sorted.split_at(otsu(&sorted)?);
        let (air, tissue) = (dark[dark.len() / 2], bright[bright.len() / 2]);
        let noise = air - dark[dark.len() / 6];
        let share = (5.0 * noise / (tissue - air)).clamp(0.2, 0.5);
        Some(Self { air, tissue, threshold: air + share * (tissue - air) })
    }
}

/// The split of `sorted` values with the most variance between its halves, after Otsu (1979).
fn otsu(sorted: &[f32]) -> Option<usize> {
    // Roots keep bright fat and bone from drawing the split up into the tissue.
    let root = |value: &f32| f64::from(value - sorted[0]).sqrt();
    let (total, mut below, mut best) = (sorted.iter().map(root).sum::<f64>(), 0.0, (0.0, None));
    for split in 1..sorted.len() {
        below += root(&sorted[split - 1]);
        let (few, many) = (split as f64, (sorted.len() - split) as f64);
        let variance = few * many * (below / few - (total - below) / many).powi(2);
        if sorted[split] > sorted[split - 1] && variance > best.0 {
            best = (variance, Some(split));
        }
    }
    best.1
}
