//! Tests of `mimique-groom` through its public interface.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Quat, Vec3, vec3};
use mimique_core::Warnings;
use mimique_groom::{GrowOptions, Nearby, attach, carry, curve_length, grow, resample};
use mimique_mesh::Mesh;
use proptest::prelude::*;

/// A square of 10 cm in the XY plane, facing +Z.
fn sheet() -> Mesh {
    let points = (0..121).map(|at| vec3((at % 11) as f32, (at / 11) as f32, 0.0) * 0.01);
    let quads = (0..110).filter(|at| at % 11 < 10).map(|at| [at, at + 1, at + 12, at + 11]);
    Mesh::new(points.collect(), quads.collect())
}

fn straight(lift: f32) -> GrowOptions {
    let mut options = GrowOptions::default();
    (options.guides, options.scatter, options.bend) = (200, 0.0, 0.0.into());
    (options.lift, options.comb, options.length) = (lift.into(), Vec3::X.into(), 0.02.into());
    options
}

#[test]
fn guides_follow_the_mask_the_comb_and_the_lift_and_keep_apart() {
    let mesh = sheet();
    let mask: Vec<f32> = mesh.points.iter().map(|point| f32::from(point.y < 0.045)).collect();
    let groom = grow(&mesh, &mask, &straight(0.5)).unwrap();
    assert_eq!(groom.guides.len(), 200);
    let roots = Nearby::new(groom.guides.iter().map(|guide| guide.points[0]));
    for guide in &groom.guides {
        let expected = vec3(FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2) * 0.02;
        assert!((guide.points[5] - guide.points[0]).abs_diff_eq(expected, 1e-6));
        assert!(guide.points[0].y <= 0.05 && guide.points[0] == guide.root.position(&mesh.points));
        // A square lattice would have 5 mm.
        assert!(roots.nearest::<2>(guide.points[0])[1].1 > 0.0025);
    }
}

#[test]
fn guides_turn_aside_at_a_wall() {
    let mut mesh = sheet();
    let wall = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
    mesh.points.extend(wall.map(|(y, z)| vec3(0.105, y, z)));
    mesh.polygons.push(&[121, 122, 123, 124]);
    let mask: Vec<f32> = (0..125).map(|vertex| f32::from(vertex < 121)).collect();
    let groom = grow(&mesh, &mask, &straight(0.2)).unwrap();
    assert!(groom.guides.iter().flat_map(|guide| &guide.points).all(|point| point.x < 0.105));
    assert!(groom.guides.iter().all(|guide| (curve_length(&guide.points) - 0.02).abs() < 1e-6));
}

#[test]
fn unusable_settings_are_named() {
    let problem = |mask: &[f32], options: &GrowOptions| {
        grow(&sheet(), mask, options).unwrap_err().to_string()
    };
    assert!(problem(&[0.0; 121], &straight(0.5)).contains("covers no part"));
    assert!(problem(&[1.0; 7], &straight(0.5)).contains("7 values for 121 vertices"));
    assert!(problem(&[1.0; 121], &straight(f32::NAN)).contains("lift must be from 0 to 1"));
}

#[test]
fn loose_curves_are_rooted_turned_round_or_refused() {
    let curve = |at: u32, gap: f32| {
        let root = vec3(0.01 + 0.004 * (at % 5) as f32, 0.01 + 0.004 * (at / 5) as f32, gap);
        vec![root + vec3(0.01, 0.0, 0.03), root]
    };
    let (mesh, mut warnings) = (sheet(), Warnings::new());
    let mut curves: Vec<_> = (0..25).map(|at| curve(at, 0.001)).collect();
    curves.push(curve(0, 0.02));
    let groom = attach(&mesh, &curves, &mut warnings).unwrap();
    assert_eq!((groom.guides.len(), warnings.iter().count()), (25, 2));
    assert!(groom.guides[0].points[0].abs_diff_eq(vec3(0.01, 0.01, 0.0), 1e-6));
    assert!(groom.guides[0].points[1].abs_diff_eq(vec3(0.02, 0.01, 0.03), 1e-6));
    assert!(groom.growth[24] > 0.99 && groom.growth[120] == 0.0);
    let error = attach(&mesh, &[curve(0, 1.0)], &mut warnings).unwrap_err();
    assert!(error.advice().contains("units and axes"));
}

#[test]
fn resampling_takes_even_steps() {
    let points = resample(&[Vec3::ZERO, Vec3::X, Vec3::X, vec3(1.0, 3.0, 0.0)], 3);
    assert_eq!(points, [Vec3::ZERO, vec3(1.0, 1.0, 0.0), vec3(1.0, 3.0, 0.0)]);
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(16))]

    #[test]
    fn a_groom_is_carried_as_its_skin_is(turn in prop::array::uniform3(-2.0..2f32), scale in 0.2..5f32) {
        let (from, mut to) = (sheet(), sheet());
        let moved = |point: Vec3| Quat::from_scaled_axis(turn.into()) * point * scale + Vec3::Y;
        to.points.iter_mut().for_each(|point| *point = moved(*point));
        let groom = grow(&from, &[1.0; 121], &straight(0.4)).unwrap();
        let carried = carry(&groom, &from.points, &to).unwrap();
        prop_assert!((carried.style.root_width / groom.style.root_width / scale - 1.0).abs() < 1e-3);
        for (old, new) in groom.guides.iter().zip(&carried.guides) {
            prop_assert!(new.points[5].distance(moved(old.points[5])) < 2e-5 * scale);
        }
        prop_assert!(carry(&groom, &from.points[1..], &to).is_err());
    }

    #[test]
    fn the_tree_finds_what_a_full_search_does(
        cloud in prop::collection::vec(prop::array::uniform3(-1.0..1f32), 3..200),
        probe in prop::array::uniform3(-2.0..2f32),
    ) {
        let mut gaps: Vec<f32> = cloud.iter().map(|&p| Vec3::from(p).distance(probe.into())).collect();
        gaps.sort_by(f32::total_cmp);
        let found = Nearby::new(cloud.into_iter().map(Vec3::from)).nearest::<3>(probe.into());
        prop_assert_eq!(&found.map(|pair| pair.1)[..], &gaps[..3]);
    }
}
