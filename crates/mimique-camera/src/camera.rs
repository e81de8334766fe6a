//! Cameras placed in cloud space.

use glam::{DMat3, DVec2, DVec3};

use crate::Lens;

/// The left camera's lens space from cloud space, and the other way too.
const FLIP: DMat3 = DMat3::from_diagonal(DVec3::new(1.0, -1.0, -1.0));

/// A lens and its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Its optics.
    pub lens: Lens,
    /// Turns directions in cloud space into its lens space.
    pub lens_from_cloud: DMat3,
    /// Its centre of projection in cloud space.
    pub origin: DVec3,
}

impl Camera {
    /// The pixel that sees `point` of cloud space. It may lie outside the image.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        self.lens.project(self.lens_from_cloud * (point - self.origin))
    }

    /// The unit direction in cloud space that `pixel` sees.
    pub fn ray(&self, pixel: DVec2) -> Option<DVec3> {
        self.lens.ray(pixel).map(|ray| self.lens_from_cloud.transpose() * ray)
    }
}

/// The two cameras of a stereo pair. "Left" is the first, wherever it is mounted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    /// The left camera and the right.
    pub cameras: [Camera; 2],
    /// The width and height of the images that it was made for, if it says.
    pub size: Option<[usize; 2]>,
}

impl Calibration {
    /// From OpenCV's `R`, and `T` in metres, which take the left lens space to the right.
    pub fn new([left, right]: [Lens; 2], rotation: DMat3, translation: DVec3) -> Self {
        let origin = FLIP * (rotation.transpose() * -translation);
        let cameras = [
            Camera { lens: left, lens_from_cloud: FLIP, origin: DVec3::ZERO },
            Camera { lens: right, lens_from_cloud: rotation * FLIP, origin },
        ];
        Self { cameras, size: None }
    }

    /// OpenCV's `R`, and `T` in metres.
    pub fn rotation_and_translation(&self) -> (DMat3, DVec3) {
        let right = &self.cameras[1];
        (right.lens_from_cloud * FLIP, right.lens_from_cloud * -right.origin)
    }
}
