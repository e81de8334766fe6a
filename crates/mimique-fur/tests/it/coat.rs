//! The strands at rest.

use glam::Vec3;
use mimique_core::Warnings;
use mimique_fur::{Coat, Strand};
use mimique_groom::{Nearby, curve_length};
use mimique_mesh::{Bitmap, Image, Texels, Texture, Wrap};
use mimique_rig::Rig;
use proptest::prelude::*;

use crate::stage::{RADIUS, ball};

fn strands(rig: &Rig, count: Option<u32>) -> Vec<Strand> {
    Coat::new(rig, count, &mut Warnings::new()).unwrap().strands().to_vec()
}

/// A map with one value on the ball's top half and another below.
fn halves(top: f32, bottom: f32) -> Option<Texture> {
    let texels = Texels::Grey([[top; 32], [bottom; 32]].concat());
    let mut map = Texture::new(Image::new("halves", Bitmap::new(1, 64, texels)));
    map.wrap = [Wrap::Clamp; 2];
    Some(map)
}

#[test]
fn maps_set_density_length_and_colour() {
    let mut rig = ball(200, 0.02);
    let style = &mut rig.grooms[0].style;
    (style.length_variation, style.color_variation) = (0.0, 0.0);
    (style.density_map, style.length_map) = (halves(1.0, 0.25), halves(0.5, 1.0));
    (style.color_map, style.tip_color) = (halves(1.0, 0.5), [0.5; 3]);
    let all = strands(&rig, None);
    let above = all.iter().filter(|strand| strand.points[0].y > 0.0).count();
    assert!(above.abs_diff(1600) < 20, "{above}");
    for strand in all.iter().filter(|strand| strand.points[0].y.abs() > 0.005) {
        let (length, light) = if strand.points[0].y > 0.0 { (0.01, 0.5) } else { (0.02, 0.107) };
        assert!((curve_length(&strand.points) / length - 1.0).abs() < 0.01);
        assert!(strand.color(1.0).abs_diff_eq(Vec3::splat(light), 1e-3));
    }
}

#[test]
fn a_missing_map_is_a_warning_and_a_bad_setting_an_error() {
    let (mut rig, mut warnings) = (ball(20, 0.02), Warnings::new());
    let plain = strands(&rig, Some(50));
    rig.grooms[0].style.length_map =
        Some(Texture::new(Image::lazy("l", None, || Err("gone".into()))));
    assert_eq!(Coat::new(&rig, Some(50), &mut warnings).unwrap().strands(), plain);
    assert!(warnings.iter().any(|warning| warning.message.ends_with("length map: gone")));
    rig.grooms[0].style.frizz = f32::NAN;
    assert_eq!(Coat::new(&rig, None, &mut warnings).unwrap_err().place(), Some("groom \"coat\""));
}

#[test]
fn clumping_gathers_tips_and_leaves_roots() {
    let mut rig = ball(200, 0.03);
    // Upright hair has its tips in one layer, where gaps are easily measured.
    for points in rig.grooms[0].guides.iter_mut().map(|guide| &mut guide.points) {
        *points = vec![points[0], points[0] * 1.6];
    }
    (rig.grooms[0].style.clump_size, rig.grooms[0].style.length_variation) = (0.012, 0.0);
    let mut gaps = |clumping: f32| {
        (rig.grooms[0].style.clumping, rig.grooms[0].style.frizz) = (clumping, 0.0);
        let all = strands(&rig, Some(4000));
        [0, 7].map(|at| {
            let nearby = Nearby::new(all.iter().map(|strand| strand.points[at]));
            all.iter().map(|strand| nearby.nearest::<2>(strand.points[at])[1].1).sum::<f32>()
        })
    };
    let (loose, tight) = (gaps(0.0), gaps(0.6));
    assert!(tight[0] == loose[0] && tight[1] < 0.7 * loose[1], "{loose:?}, {tight:?}");
}

#[test]
fn whiskers_stand_on_their_guides_whatever_the_total() {
    let (mut rig, mut whiskers) = (ball(100, 0.01), ball(12, 0.04).grooms.remove(0));
    whiskers.strands = 12;
    rig.grooms.push(whiskers.clone());
    let all = strands(&rig, Some(500));
    assert_eq!(all.len(), 500);
    for (strand, guide) in all[488..].iter().zip(&whiskers.guides) {
        assert!(strand.points[0].distance(guide.points[0]) < 1e-7);
    }
}

#[test]
fn any_number_of_threads_grows_the_same_strands() {
    let rig = ball(100, 0.02);
    let with = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    assert_eq!(with(1).install(|| strands(&rig, None)), with(3).install(|| strands(&rig, None)));
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(24))]

    #[test]
    fn strands_stand_on_the_skin_and_outside_it(
        guides in 1..60usize,
        count in 0..150u32,
        length in prop_oneof![Just(0f32), 0.002..0.03f32],
        shares in prop::array::uniform3(0.0..=1f32),
        clump_size in prop_oneof![Just(0f32), 0.001..0.5f32],
    ) {
        let mut rig = ball(guides, length);
        let style = &mut rig.grooms[0].style;
        [style.clumping, style.frizz, style.length_variation] = shares;
        style.clump_size = clump_size.max(0.002 * f32::from(count > 5));
        let all = strands(&rig, Some(count));
        prop_assert_eq!(all.len(), count as usize);
        for strand in all {
            prop_assert!(strand.points[0].length() < 1.0001 * RADIUS);
            prop_assert!(strand.points.iter().all(|point| point.length() > 0.985 * RADIUS));
            prop_assert!(curve_length(&strand.points) <= 2.0 * length + 1e-6);
        }
    }
}
