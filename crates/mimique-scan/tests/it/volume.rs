//! Skin from volumes of a ball.

use glam::{DAffine3, DQuat, DVec3, Vec3};
use mimique_core::Progress;
use mimique_mesh::{Mesh, Volume, area_normal, pieces};
use mimique_scan::extract_skin;
use proptest::prelude::*;

const RADIUS_MM: f64 = 20.0;

/// A ball of tissue, cut by the box, with a skull, a canal into it, and a speck beside it.
fn ball(voxel_mm: DVec3, [air, tissue]: [f64; 2], noise: f64) -> Volume {
    let size = (DVec3::new(54.0, 54.0, 40.0) / voxel_mm.abs()).to_array().map(|side| side as usize);
    let first = DVec3::new(-27.0 * voxel_mm.x.signum(), -27.0, -13.0);
    let millimeters = DAffine3::from_translation(first) * DAffine3::from_scale(voxel_mm);
    let mut state = 1u64;
    let mut value = |index: usize| {
        let place = [index % size[0], index / size[0] % size[1], index / size[0] / size[1]];
        let at = millimeters.transform_point3(place.map(|at| at as f64).into());
        let depth = RADIUS_MM - at.length();
        let is_dark = (5.0..8.0).contains(&depth) || at.x > 0.0 && at.y.hypot(at.z) < 1.2;
        let is_speck = at.distance(DVec3::splat(20.0)) < 2.5;
        let share =
            if is_dark { 0.0 } else { (depth / 1.2 + 0.5).clamp(0.0, 1.0) } + f64::from(is_speck);
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let random = (state >> 40) as f64 / f64::from(1 << 23) - 1.0;
        (air + (tissue - air) * (share * (1.0 + at.y / 60.0) + noise * random)) as f32
    };
    let values = (0..size.iter().product()).map(&mut value).collect();
    let turn = DAffine3::from_scale_rotation_translation(
        DVec3::splat(1e-3),
        DQuat::from_rotation_x(1.0),
        DVec3::ZERO,
    );
    Volume { size, values, world_from_voxel: turn * millimeters }
}

/// The mean and the root mean square of the vertices' heights above the ball, in millimetres.
fn heights(skin: &Mesh) -> [f32; 2] {
    let heights = || skin.points.iter().map(|point| point.length() * 1e3 - RADIUS_MM as f32);
    let count = skin.points.len() as f32;
    [heights().sum::<f32>() / count, (heights().map(|h| h * h).sum::<f32>() / count).sqrt()]
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(8))]

    #[test]
    fn only_the_outer_skin_is_found_in_any_voxels_and_levels(
        voxel in [0.7..1.2, 0.7..1.2, 0.7..1.5],
        is_mirrored: bool,
        levels in prop::sample::select(vec![[0.0, 1.0], [30.0, 2000.0], [-1000.0, 40.0]]),
    ) {
        let voxel = DVec3::from(voxel) * DVec3::new(if is_mirrored { -1.0 } else { 1.0 }, 1.0, 1.0);
        let skin = extract_skin(&ball(voxel, levels, 0.2), None, &Progress::default()).unwrap();
        let [mean, rms] = heights(&skin);
        println!("mean {mean:.3} mm, RMS {rms:.3} mm");
        prop_assert!(mean.abs() < 0.15 && rms < 0.3, "{mean} {rms}");
        prop_assert!(pieces(skin.points.len(), &skin.polygons, None).iter().all(|&piece| piece == 0));
        let triangles = skin.polygons.triangles();
        let outwards = |t: &[u32; 3]| area_normal(&skin.points, *t).dot(Vec3::normalize(skin.points[t[0] as usize]));
        // The box leaves a cap 7 mm high out of the sphere.
        let share = triangles.iter().map(outwards).sum::<f32>() / 2.0 / (std::f32::consts::TAU * 0.02 * 0.033);
        prop_assert!((0.95..1.02).contains(&share), "{share}");
    }
}

#[test]
fn a_threshold_is_followed_and_a_hopeless_one_is_named() {
    let volume = ball(DVec3::ONE, [0.0, 100.0], 0.0);
    let skin = |threshold| extract_skin(&volume, Some(threshold), &Progress::default());
    let [low, high] = [15.0, 55.0].map(|threshold| heights(&skin(threshold).unwrap())[0]);
    assert!(low > 0.6 && high < 0.0, "{low} {high}");
    assert!(skin(500.0).unwrap_err().to_string().contains("--threshold between air (0)"));
    let blank = Volume { values: vec![3.0; volume.values.len()], ..volume };
    assert!(
        extract_skin(&blank, None, &Progress::default())
            .unwrap_err()
            .problem()
            .contains("one value")
    );
}
