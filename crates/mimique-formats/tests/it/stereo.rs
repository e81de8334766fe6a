//! Calibrations as people write them, and the record in a folder of clouds.

use glam::DVec3;
use mimique_camera::Distortion;
use mimique_core::{Result, Warnings};
use mimique_formats::stereo::{Calibrated, CalibrationOptions, Capture, read_calibration};
use mimique_rig::{Rate, Units};
use proptest::prelude::*;

const FIXTURE: &str = include_str!("../fixtures/stereo-v1.json");
const TYPED: &str = "K1: [[500, 0, 320], [0, 500, 240], [0, 0, 1]]
D1: [-0.1, 0, 0, 0, 0]
K2: [500, 0, 320, 0, 500, 240, 0, 0, 1]  # the lower camera
D2: []
R: [0, 0, 0]
T: [0, -6.5, 0]
";

fn read(text: &str) -> Result<Calibrated> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("helmet.yml");
    std::fs::write(&file, text).unwrap();
    read_calibration(&[file], &CalibrationOptions::default(), &mut Warnings::new())
}

#[test]
fn a_typed_calibration_is_read_in_the_units_of_a_head_camera() {
    let Calibrated { calibration, units, as_fisheye } = read(TYPED).unwrap();
    assert_eq!((units, as_fisheye), (Units::Centimeters, None));
    assert!(calibration.cameras[1].origin.abs_diff_eq(DVec3::Y * -0.065, 1e-12));
    let stated = read(&format!("{TYPED}units: in\n")).unwrap().calibration;
    assert!((stated.cameras[1].origin.y + 6.5 * 0.0254).abs() < 1e-12);
}

#[test]
fn a_wrong_entry_is_named() {
    for (from, to, words) in [
        ("-6.5", "0", "one place"),
        ("R: [0, 0, 0]", "R: [1, 0, 0, 0, 2, 0, 0, 0, 1]", "not a rotation"),
        ("[[500, 0, 320], [0, 500, 240], [0, 0, 1]]", "[500, 0, 0, 0, 500, 0, 320, 240, 1]", "K1"),
        ("D2: []", "D2: [1, 2, 3]", "3 coefficients"),
        ("D2: []", "D2: []\nD2: []", "D2 twice"),
        ("-6.5, 0]", "-6.5, 0", "line "),
    ] {
        let error = read(&TYPED.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains("helmet.yml") && error.contains(words), "{error}");
    }
}

#[test]
fn the_first_version_of_a_record_opens_and_a_later_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let clouds = folder.path().canonicalize().unwrap().join("clouds");
    std::fs::create_dir(&clouds).unwrap();
    assert_eq!(Capture::of(&clouds).unwrap(), None);
    std::fs::write(clouds.join(Capture::FILE), FIXTURE).unwrap();
    let capture = Capture::of(&clouds).unwrap().unwrap();
    assert_eq!((capture.frame_count, capture.rate), (240, Rate::new(60000, 1001)));
    assert_eq!((capture.units, capture.calibration.size), (Units::Millimeters, Some([1280, 720])));
    let lens = capture.calibration.cameras[1].lens;
    assert_eq!(
        (lens.centre.y, lens.distortion),
        (366.0, Distortion::Fisheye([-0.02, 0.008, 0.0, 0.0]))
    );
    capture.write(&clouds, &clouds).unwrap();
    assert_eq!(Capture::of(&clouds).unwrap().unwrap(), capture);

    std::fs::write(clouds.join(Capture::FILE), FIXTURE.replace("\"version\": 1", "\"version\": 2"))
        .unwrap();
    assert!(Capture::of(&clouds).unwrap_err().to_string().contains("upgrade"));
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(200))]

    #[test]
    fn a_damaged_calibration_is_read_or_named(at in 0..TYPED.len(), noise in "[ -~\n]{1,3}") {
        if let Err(error) = read(&[&TYPED[..at], &noise, &TYPED[at + 1..]].concat()) {
            prop_assert!(error.to_string().contains("helmet.yml"), "{error}");
        }
    }
}
