//! Changes which poses a model's autoencoder takes to be on model.

use glam::{DMat3, DVec3, Vec3};
use mimique_core::{Error, Progress, Result};
use mimique_rig::{KnownPose, Muscles, PoseKind, Rig};
use mimique_sparse::Dense;

use crate::autoencoder;

/// The share of the weight that one added pose has, and that all those of one call have at most.
const ADDED: [f32; 2] = [0.01, 0.25];
/// A known pose goes when it holds more than this share of a removed one.
const HOLDS: f64 = 0.2;
/// A pose can be removed only if this share of its square is left without the jaw's part.
const BEYOND_JAW: f64 = 0.25;
/// The fewest poses that must be left, and the most that may be barred.
const FEWEST: usize = 20;
const MOST_BARRED: usize = 64;

/// `rig` with an autoencoder that has learnt the poses `added`, and forgotten those `removed`.
///
/// Each pose is a value for every control. Known poses that contain a removed one go with it.
pub fn learn(
    rig: &Rig,
    added: &[Vec<f64>],
    removed: &[Vec<f64>],
    progress: &Progress,
) -> Result<Rig> {
    let (layer, muscles) = rig.muscle_parts()?;
    let vector = |controls: &Vec<f64>| {
        let mut folded = controls.clone();
        folded.resize(rig.graph.controls().len(), 0.0);
        layer.fold(&rig.graph, &mut folded);
        layer.controls.iter().map(|&control| folded[control]).collect::<Vec<_>>()
    };
    let stored = |kind, weight, vector: &[f64]| {
        KnownPose::new(kind, weight, vector.iter().map(|&v| v as f32).collect())
    };
    let mut muscles = muscles.clone();
    let is_removing = !removed.is_empty();
    let removed: Vec<_> = removed.iter().map(vector).collect();
    let size = |vector: &[f64]| vector.iter().map(|value| value * value).sum::<f64>();
    let largest = removed.iter().map(|vector| size(vector)).fold(0.0, f64::max);
    // The frames on the way to a pose are near rest, and must stay.
    let mut left: Vec<_> =
        removed.into_iter().filter(|v| size(v) > (0.3 * largest).max(1e-6)).collect();
    left.sort_by(|a, b| size(a).total_cmp(&size(b)));
    if left.is_empty() && is_removing {
        return Err(Error::input(
            "the poses to remove are all at rest",
            "give a clip that shows one",
        ));
    }
    while let Some(pose) = left.pop() {
        let beyond = beyond_jaw(&pose, &muscles.poses);
        if size(&beyond) < BEYOND_JAW * size(&pose) {
            let advice =
                "limit mandibleOpen and the others under [controls] in a setup file instead";
            return Err(Error::input(
                "a pose to remove is mostly the jaw's motion, which is never off model",
                advice,
            ));
        }
        let mut share = Vec::new();
        for _ in 0..4 {
            share = share_of(&beyond, &muscles.moments(), layer.controls.len());
            muscles.poses.retain(|known| {
                known.kind == PoseKind::Barred || held(&share, &known.values) <= HOLDS
            });
        }
        left.retain(|other| held(&share, other) < 0.5);
        muscles.poses.push(stored(PoseKind::Barred, 0.0, &pose));
    }
    let barred = muscles.poses.iter().filter(|pose| pose.kind == PoseKind::Barred).count();
    if muscles.poses.len() - barred < FEWEST || barred > MOST_BARRED {
        let problem = "removing so many poses would leave too little to learn from";
        return Err(Error::input(problem, "remove only the few that are off model"));
    }
    let total: f32 = muscles.poses.iter().map(|pose| pose.weight).sum();
    let weight = total * ADDED[0].min(ADDED[1] / added.len() as f32);
    let added: Vec<_> = added.iter().map(vector).collect();
    let (moments, width) = (muscles.moments(), layer.controls.len());
    muscles.poses.retain(|known| {
        let barred: Vec<f64> = known.values.iter().map(|&value| value.into()).collect();
        let is_wanted = || {
            let share = share_of(&barred, &moments, width);
            added.iter().any(|pose| held(&share, pose) > 0.5)
        };
        known.kind != PoseKind::Barred || !is_wanted()
    });
    muscles.poses.extend(added.iter().map(|pose| stored(PoseKind::Added, weight, pose)));
    let mut rig = rig.clone();
    rig.muscles = Some(muscles);
    autoencoder::install(&mut rig, progress).map(|()| rig)
}

/// `pose` less what usually comes with its jaw among the `known` poses.
///
/// Poses count by how much of them is the jaw, since chewing strains far more than plain opening.
fn beyond_jaw(pose: &[f64], known: &[KnownPose]) -> Vec<f64> {
    let first = pose.len() - Muscles::JAW.len() - Muscles::GAZE.len();
    let mut sums = vec![DVec3::ZERO; pose.len()];
    for KnownPose { values, weight, .. } in known {
        let jaw = Vec3::from_slice(&values[first..]);
        let share = jaw.length_squared() / values.iter().fold(1e-9, |sum, v| sum + v * v);
        let jaw = (jaw * share * *weight).as_dvec3();
        sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += jaw * f64::from(value));
    }
    let among = DMat3::from_cols(sums[first], sums[first + 1], sums[first + 2]);
    let shares = (among + DMat3::IDENTITY * 1e-12).inverse() * DVec3::from_slice(&pose[first..]);
    pose.iter().zip(sums).map(|(value, sum)| value - sum.dot(shares)).collect()
}

/// The weights that tell how much of `pose` a vector holds, when poses have these `moments`.
fn share_of(pose: &[f64], moments: &[f64], width: usize) -> Vec<f64> {
    let mut spread = Dense::from_fn(width, width, |i, j| moments[i * width + j]);
    spread.add_to_diagonal(|i| 0.01 * moments[i * width + i]);
    let solved =
        spread.solve(&Dense::from_fn(width, 1, |i, _| pose[i])).unwrap_or(Dense::zeros(width, 1));
    let whole: f64 = (0..width).map(|i| solved[(i, 0)] * pose[i]).sum();
    (0..width).map(|i| solved[(i, 0)] / whole.max(1e-12)).collect()
}

fn held<T: Copy + Into<f64>>(share: &[f64], vector: &[T]) -> f64 {
    share.iter().zip(vector).map(|(share, &value)| share * value.into()).sum()
}
