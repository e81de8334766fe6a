//! Learns the autoencoder of one half of the face.

use mimique_rig::{KnownPose, PoseKind};
use mimique_sparse::Dense;
use rand_pcg::Pcg64;

use super::walls::{self, Wall};
use crate::jaw;
use crate::terms::jaw_of;

/// The motions of the jaw that the lower face is fed. The square of its opening is left to the
/// code, so that strains which are linear in the known poses pass through unchanged.
pub const FELT: [usize; 3] = [0, 2, 3];
/// The share of the strains' number that the code has.
const CODE: f64 = 0.56;
/// No strain is taken to vary by less than this.
const LEAST_SPREAD: f64 = 0.004;
/// How much further than any known pose an axis of the code, and a strain, may go.
const ROOM: [f64; 2] = [1.6, 1.3];
/// The gate wakes when this many times more is left over than of nearly any known pose.
const TOLERANCE: f64 = 2.0;

/// Strains are divided by their scales throughout.
pub struct Region {
    pub scales: Vec<f64>,
    /// For each motion of the jaw, the strains that it brings.
    pub passive: Dense,
    /// From strains to the motions of the jaw that they imply.
    pub reader: Dense,
    /// The code's axes, as orthonormal rows.
    pub axes: Dense,
    pub variances: Vec<f64>,
    pub ranges: Vec<[f64; 2]>,
    /// The squared length that the code may leave over before the gate acts.
    pub tolerance: f64,
    /// The number of axes that the code lacks.
    pub unused: f64,
    pub walls: Vec<Wall>,
    /// The range of each strain, not scaled.
    pub limits: Vec<[f64; 2]>,
}

/// The lowest and highest of zero and `values`, times `room`.
pub fn range(values: impl Iterator<Item = f64>, room: f64) -> [f64; 2] {
    values.fold([0.0; 2], |[low, high]: [f64; 2], value| {
        [low.min(room * value), high.max(room * value)]
    })
}

impl Region {
    /// Learns from the strains `members` of `poses`, and from the jaw too if it `feels_jaw`.
    pub fn learn(
        poses: &[KnownPose],
        members: &[usize],
        feels_jaw: bool,
        random: &mut Pcg64,
    ) -> Self {
        let (barred, poses): (Vec<_>, Vec<_>) =
            poses.iter().partition(|p| p.kind == PoseKind::Barred);
        let (count, width) = (poses.len(), members.len());
        let weights: Vec<f64> = poses.iter().map(|pose| pose.weight.into()).collect();
        let of = |poses: &[&KnownPose]| {
            Dense::from_fn(poses.len(), width, |i, j| poses[i].values[members[j]].into())
        };
        let raw = of(&poses);
        let moments = raw.moments(&weights);
        let scales: Vec<_> = (0..width).map(|j| moments[(j, j)].sqrt().max(LEAST_SPREAD)).collect();
        let scaled =
            |raw: &Dense| Dense::from_fn(raw.rows(), width, |i, j| raw[(i, j)] / scales[j]);
        let strains = scaled(&raw);
        let motion = |i: usize, j: usize| jaw::motions(jaw_of(&poses[i].values))[FELT[j]];
        let motions = Dense::from_fn(count, if feels_jaw { FELT.len() } else { 0 }, motion);

        // About the means, so that the usual expression isn't put down to the jaw.
        let passive =
            motions.centered(&weights).0.regress(&strains.centered(&weights).0, &weights, |_| 1e-6);
        let mut spread = strains.minus(&motions.times(&passive)).moments(&weights);
        spread.add_to_diagonal(|_| 1e-3);
        let sharpened = spread.solve(&passive.transposed()).unwrap_or(passive.transposed());
        let mut products = passive.times(&sharpened);
        products.add_to_diagonal(|_| 1e-2);
        let reader =
            products.solve(&sharpened.transposed()).unwrap_or(Dense::zeros(passive.rows(), width));
        let without_jaw =
            |strains: &Dense| strains.minus(&strains.times_transposed(&reader).times(&passive));
        let inputs = without_jaw(&strains);

        let (mut variances, all) = inputs.moments(&weights).eigen();
        variances.truncate((width as f64 * CODE).ceil() as usize);
        variances.iter_mut().for_each(|variance| *variance = variance.max(1e-8));
        let axes = Dense::from_fn(variances.len(), width, |i, j| all[(i, j)]);
        let codes = inputs.times_transposed(&axes);
        let square = |row: &[f64]| row.iter().map(|value| value * value).sum::<f64>();
        let left_over = |i: usize| square(inputs.row(i)) - square(codes.row(i));
        let mut left: Vec<_> = (0..count).map(left_over).collect();
        left.sort_by(f64::total_cmp);
        let added = (0..count).filter(|&i| poses[i].kind == PoseKind::Added).map(left_over);
        let unused = (width - variances.len()).max(1) as f64;

        let mut walls = walls::round(&codes, &motions, random);
        let barred = without_jaw(&scaled(&of(&barred))).times_transposed(&axes);
        walls.extend(
            (0..barred.rows()).filter_map(|pose| walls::before(barred.row(pose), &variances)),
        );
        let column = |of: &Dense, j: usize, room| range((0..count).map(|i| of[(i, j)]), room);
        let widened = |[low, high]: [f64; 2], share: f64| [low - share * high, high - share * low];
        Self {
            ranges: (0..axes.rows())
                .map(|axis| widened(column(&codes, axis, ROOM[0]), 0.2))
                .collect(),
            limits: (0..width).map(|strain| widened(column(&raw, strain, ROOM[1]), 0.05)).collect(),
            tolerance: TOLERANCE * added.fold(left[count * 199 / 200], f64::max) + 1e-3 * unused,
            unused,
            scales,
            passive,
            reader,
            axes,
            variances,
            walls,
        }
    }
}
