//! Lenses against OpenCV's, and against themselves.

use glam::{DVec2, DVec3};
use mimique_camera::{Distortion, Lens};
use proptest::prelude::*;

const PINHOLE: [f64; 12] =
    [-0.25, 0.08, 0.002, -0.001, -0.01, 0.02, -0.01, 0.003, 0.001, -0.002, 0.003, 0.001];
const FISHEYE: [f64; 4] = [-0.04, 0.012, -0.004, 0.001];

fn lenses() -> [Lens; 2] {
    let (focal, centre) = (DVec2::new(800.0, 810.0), DVec2::new(630.0, 350.0));
    [Distortion::Pinhole(PINHOLE), Distortion::Fisheye(FISHEYE)].map(|distortion| Lens {
        focal,
        centre,
        skew: 0.0,
        distortion,
    })
}

#[test]
fn points_land_where_opencv_puts_them() {
    let points = [[0.0, 0.0, 1.0], [0.3, -0.2, 0.5], [-0.1, 0.05, 0.25], [0.01, 0.4, 0.9]];
    let script = format!(
        "import cv2, numpy as np
m, still = np.array([[800., 0, 630], [0, 810, 350], [0, 0, 1]]), np.zeros(3)
for project, d in ((cv2.projectPoints, {PINHOLE:?}), (cv2.fisheye.projectPoints, {FISHEYE:?})):
    print(*project(np.array([{points:?}]), still, still, m, np.array(d))[0].ravel())"
    );
    let Some(printed) = mimique_testkit::python(&["cv2"], &script, &[]) else { return };
    let theirs: Vec<f64> = printed.split_whitespace().map(|word| word.parse().unwrap()).collect();
    let ours = lenses().map(|lens| points.map(|point| lens.project(point.into()).unwrap()));
    assert_eq!(theirs.len(), 16);
    for (ours, theirs) in ours.as_flattened().iter().zip(theirs.chunks(2)) {
        assert!(ours.distance(DVec2::from_slice(theirs)) < 1e-6, "{ours} {theirs:?}");
    }
}

#[test]
fn what_is_behind_or_beyond_the_fold_of_the_polynomial_is_not_seen() {
    let mut coefficients = [0.0; 12];
    coefficients[0] = -0.3;
    let lens = Lens { distortion: Distortion::Pinhole(coefficients), ..lenses()[0] };
    assert_eq!(lens.project(DVec3::NEG_Z), None);
    assert_eq!(lens.project(DVec3::new(1.7, 0.0, 1.0)), None);
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(200))]

    #[test]
    fn a_pixels_ray_projects_back_to_it(x in 0.0..1280.0, y in 0.0..720.0) {
        for lens in lenses() {
            let pixel = DVec2::new(x, y);
            prop_assert!(lens.project(lens.ray(pixel).unwrap()).unwrap().distance(pixel) < 1e-6);
        }
    }
}
