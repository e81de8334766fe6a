//! Calibrated cameras and their monochrome images.
//!
//! *Cloud space* is in metres, with the left camera at the origin looking along −Z and
//! Y up. *Lens space* is OpenCV's, for one camera: X right, Y down and Z ahead. A
//! pixel's centre has whole coordinates, from the top left.

mod camera;
mod grey;
mod lens;

pub use camera::{Calibration, Camera};
pub use grey::Grey;
pub use lens::{Distortion, Lens};
