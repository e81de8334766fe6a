//! NIfTI volumes, OpenCV's calibrations and `stereo.json`.
#![no_main]

use mimique_core::Warnings;
use mimique_formats::nifti;
use mimique_formats::stereo::{Capture, read_calibration};
use mimique_fuzz::file;

mimique_fuzz::target!(|bytes: &[u8]| {
    let (path, warnings) = (file(Capture::FILE, bytes), &mut Warnings::new());
    if let Ok(volume) = nifti::read(&path, None, warnings) {
        assert_eq!(volume.values.len(), volume.size.iter().product::<usize>());
    }
    _ = Capture::of(&path);
    _ = read_calibration(&[path], &Default::default(), warnings);
});
