//! A stereo camera's files: its calibration, its footage, and the clouds made from them.

mod calibration;
mod capture;
mod cloud;
mod footage;
mod storage;
mod video;

pub use calibration::{Calibrated, CalibrationOptions, LensModel, read_calibration};
pub use capture::Capture;
pub use cloud::{cloud_name, remove_clouds_but, write_cloud};
pub use footage::Footage;
