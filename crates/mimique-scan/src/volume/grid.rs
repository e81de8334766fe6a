//! Filters and floods on a grid of voxels.

use glam::{DAffine3, DVec3};
use mimique_mesh::Volume;
use rayon::prelude::*;

/// The size of a grid, with the first axis running fastest.
#[derive(Clone, Copy)]
pub struct Grid(pub [usize; 3]);

impl Grid {
    pub fn strides(self) -> [usize; 3] {
        [1, self.0[0], self.0[0] * self.0[1]]
    }

    pub fn place(self, index: usize) -> [usize; 3] {
        [index % self.0[0], index / self.0[0] % self.0[1], index / (self.0[0] * self.0[1])]
    }

    /// Whether a voxel lies along one of the box's twelve edges.
    pub fn is_on_edge(self, index: usize) -> bool {
        let at_end = |(at, count): &(usize, usize)| *at == 0 || at + 1 == *count;
        self.place(index).into_iter().zip(self.0).filter(at_end).count() >= 2
    }

    /// Each voxel combined with those up to `reach` away along `axis`, by their distance.
    pub fn filter<T: Copy + Default + Send + Sync>(
        self,
        values: &[T],
        (axis, reach): (usize, usize),
        add: impl Fn(T, T, usize) -> T + Sync,
    ) -> Vec<T> {
        let (width, stride, last) = (self.0[0], self.strides()[axis], self.0[axis] - 1);
        let mut result = vec![T::default(); values.len()];
        result.par_chunks_mut(width).enumerate().for_each(|(row, sums)| {
            let (start, at) = (row * width, self.place(row * width)[axis]);
            for shift in -(reach as isize)..=reach as isize {
                let clamped = |at: usize| at.saturating_add_signed(shift).min(last);
                let first = start - at * stride + if axis == 0 { 0 } else { clamped(at) * stride };
                for (x, sum) in sums.iter_mut().enumerate() {
                    let value = values[first + if axis == 0 { clamped(x) } else { x }];
                    *sum = add(*sum, value, shift.unsigned_abs());
                }
            }
        });
        result
    }

    /// `values` under a Gaussian of these widths, in voxels.
    pub fn blur(self, mut values: Vec<f32>, widths: DVec3) -> Vec<f32> {
        for (axis, width) in widths.as_vec3().to_array().into_iter().enumerate() {
            let reach = (2.5 * width).round() as usize;
            let bell: Vec<f32> =
                (0..=reach).map(|at| (-0.5 * (at as f32 / width).powi(2)).exp()).collect();
            let total = 2.0 * bell.iter().sum::<f32>() - bell[0];
            values = self
                .filter(&values, (axis, reach), |sum, value, at| sum + value * bell[at] / total);
        }
        values
    }

    /// Closes the `open` voxels that are joined to the `front`, and tells how many they were.
    pub fn flood(self, open: &mut [bool], mut front: Vec<usize>) -> usize {
        let mut count = front.iter().filter(|&&index| std::mem::take(&mut open[index])).count();
        while !front.is_empty() {
            let mut next = Vec::new();
            for index in front {
                for ((at, size), stride) in
                    self.place(index).into_iter().zip(self.0).zip(self.strides())
                {
                    let beside =
                        [(at > 0).then(|| index - stride), (at + 1 < size).then(|| index + stride)];
                    next.extend(
                        beside.into_iter().flatten().filter(|&i| std::mem::take(&mut open[i])),
                    );
                }
            }
            (count, front) = (count + next.len(), next);
        }
        count
    }

    /// The part of `set` that is joined to one of its voxels that `is_seed`.
    pub fn joined_to(self, set: Vec<bool>, is_seed: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut rest = set.clone();
        self.flood(
            &mut rest,
            (0..set.len()).filter(|&index| set[index] && is_seed(index)).collect(),
        );
        set.into_iter().zip(rest).map(|(all, rest)| all && !rest).collect()
    }

    /// The value between voxels at `place`, or at the nearest place inside.
    pub fn sample(self, values: &[f32], place: DVec3) -> f32 {
        let last = DVec3::from(self.0.map(|count| count as f64 - 1.0));
        let place = place.clamp(DVec3::ZERO, last);
        let first = place.floor().min(last - 1.0);
        let (share, [_, row, slice]) = ((place - first).as_vec3(), self.strides());
        let start = first.x as usize + first.y as usize * row + first.z as usize * slice;
        let line = |at: usize| values[at] + (values[at + 1] - values[at]) * share.x;
        let sheet = |at: usize| line(at) + (line(at + row) - line(at)) * share.y;
        sheet(start) + (sheet(start + slice) - sheet(start)) * share.z
    }
}

/// The metres between voxels along each axis.
pub fn spacing(volume: &Volume) -> DVec3 {
    DVec3::from_array([0, 1, 2].map(|axis| volume.world_from_voxel.matrix3.col(axis).length()))
}

/// The means of blocks of voxels, with fewer than twice `count` along each axis.
pub fn binned(volume: &Volume, count: usize) -> Volume {
    let block = volume.size.map(|size| (size / count).max(1));
    let size = [0, 1, 2].map(|axis| volume.size[axis] / block[axis]);
    let (strides, members) = (Grid(volume.size).strides(), block.iter().product::<usize>());
    let mean = |index: usize| {
        let first = Grid(size).place(index);
        let value = |inner: [usize; 3]| {
            volume.values
                [(0..3).map(|a| (first[a] * block[a] + inner[a]) * strides[a]).sum::<usize>()]
        };
        (0..members).map(|member| value(Grid(block).place(member))).sum::<f32>() / members as f32
    };
    let values = (0..size.iter().product()).into_par_iter().map(mean).collect();
    let scale = DVec3::from(block.map(|count| count as f64));
    let old_from_new =
        DAffine3::from_translation((scale - 1.0) / 2.0) * DAffine3::from_scale(scale);
    Volume { size, values, world_from_voxel: volume.world_from_voxel * old_from_new }
}
