//! A scanner's grid of values.

use glam::DAffine3;

/// An MRI or CT volume.
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    /// The number of voxels along each axis.
    pub size: [usize; 3],
    /// One for each voxel, with the first axis running fastest.
    pub values: Vec<f32>,
    /// From a voxel's indices to its centre, in metres.
    pub world_from_voxel: DAffine3,
}
