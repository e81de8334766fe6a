//! A clip as rows of numbers that can be compared and added.

use glam::{DQuat, DVec3};
use mimique_mesh::Pose;
use mimique_rig::Clip;

/// The numbers of a head pose, which follow the curves in a row.
pub(crate) const HEAD: usize = 6;

/// A clip whose curves have been given columns.
#[derive(Clone, Debug)]
pub(crate) struct Motion {
    pub clip: Clip,
    /// The column of each of its curves.
    columns: Vec<usize>,
    /// The number of all the examples' curves.
    curves: usize,
}

impl Motion {
    pub fn new(clip: Clip, names: &[String]) -> Self {
        let column = |name: &String| names.iter().position(|known| known == name);
        let columns = clip.curves.iter().filter_map(|curve| column(&curve.name)).collect();
        Self { clip, columns, curves: names.len() }
    }

    /// Adds `weight` times its curves and head pose at `time` to `row`.
    pub fn add_to(&self, row: &mut [f64], time: f64, weight: f64) {
        for (curve, &column) in self.clip.curves.iter().zip(&self.columns) {
            row[column] += weight * curve.value_at(time);
        }
        let Pose { rotation, translation } = self.clip.head_at(time);
        let turn = if rotation.w < 0.0 { -rotation } else { rotation }.to_scaled_axis();
        let head = turn.to_array().into_iter().chain(translation.to_array());
        row[self.curves..].iter_mut().zip(head).for_each(|(sum, value)| *sum += weight * value);
    }

    /// Its curves at `steps + 1` even times from start to end.
    pub fn rows(&self, steps: usize) -> Vec<Vec<f64>> {
        let duration = self.clip.duration();
        let row = |step: usize| {
            let mut row = vec![0.0; self.curves + HEAD];
            self.add_to(&mut row, duration * step as f64 / steps as f64, 1.0);
            row.truncate(self.curves);
            row
        };
        (0..=steps).map(row).collect()
    }
}

/// The pose that the last [`HEAD`] numbers of a row stand for.
pub(crate) fn head_pose(numbers: &[f64]) -> Pose {
    let rotation = DQuat::from_scaled_axis(DVec3::from_slice(numbers));
    Pose { rotation, translation: DVec3::from_slice(&numbers[3..]) }
}
