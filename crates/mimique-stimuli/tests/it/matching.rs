//! Luminance and contrast, measured again from the finished bytes.

use mimique_stimuli::{Finisher, Goal, Measures, ToneCurve};
use proptest::prelude::*;

use crate::read;

/// 6,400 reddish pixels, whose brightness spreads over `stops` below `top`.
fn face(top: f32, stops: f32) -> Vec<[f32; 4]> {
    let pixel = |index: i32| {
        let light = top * (-stops * (index as f32 * 0.618_034).fract()).exp2();
        [light, light * 0.6, light * (0.3 + (index % 7) as f32 / 20.0), 1.0]
    };
    (0..6400).map(pixel).collect()
}

/// The mean and the RMS contrast on a screen of gamma 2.5 that runs from 0.5 to 100.
fn photometry(bytes: &[[u8; 4]]) -> [f64; 2] {
    let luminance = |pixel: &[u8; 4]| {
        let light = |(&level, weight): (&u8, f64)| weight * (f64::from(level) / 255.0).powf(2.5);
        0.5 + 99.5 * pixel.iter().zip([0.2126, 0.7152, 0.0722]).map(light).sum::<f64>()
    };
    let mean = bytes.iter().map(luminance).sum::<f64>() / bytes.len() as f64;
    let variance =
        bytes.iter().map(|p| (luminance(p) - mean).powi(2)).sum::<f64>() / bytes.len() as f64;
    [mean, variance.sqrt() / mean]
}

const SCREEN: &str = "gamma = 2.5\nblack = 0.5\nwhite = 100\n[picture]\npixels = 80\n";

proptest! {
    #![proptest_config(mimique_testkit::seeded(40))]

    #[test]
    fn faces_are_matched_in_their_bytes(
        top in 0.02f32..1.5,
        stops in 1.5f32..7.0,
        luminance in 4.0..45.0,
        contrast in 0.15..0.75,
    ) {
        let (design, face) = (read(SCREEN).unwrap(), face(top, stops));
        let finisher = Finisher::new(&design);
        let goal = Goal { luminance: Some(luminance), contrast: Some(contrast) };
        let (curve, claimed) = finisher.solve(&face, goal);
        let [mean, spread] = photometry(&finisher.frame(&face, curve, 0));
        prop_assert!((mean / luminance - 1.0).abs() < 0.002, "{mean}");
        prop_assert!((spread / contrast - 1.0).abs() < 0.002, "{spread}");
        prop_assert!((claimed.luminance / mean - 1.0).abs() < 1e-5);
    }
}

#[test]
fn what_is_not_matched_stays_as_it_was() {
    let (design, face) = (read(SCREEN).unwrap(), face(0.4, 3.0));
    let finisher = Finisher::new(&design);
    let before = finisher.measure(&face, ToneCurve::NONE);
    let flatter = finisher.solve(&face, Goal { luminance: None, contrast: Some(0.2) }).1;
    assert!((flatter.luminance / before.luminance - 1.0).abs() < 0.002);
    assert!((flatter.contrast - 0.2).abs() < 0.001 && before.contrast > 0.5);

    let curve = finisher.solve(&face, Goal { luminance: Some(20.0), contrast: None }).0;
    let [red, green, ..] =
        finisher.frame(&face, curve, 0)[0].map(|level| f32::from(level).powf(2.5));
    assert!((green / red - 0.6).abs() < 0.01, "the hue is kept");
}

#[test]
fn a_goal_beyond_the_screen_is_not_claimed() {
    let design = read(SCREEN).unwrap();
    let goal = Goal { luminance: Some(90.0), contrast: Some(1.0) };
    assert!(goal.error(Finisher::new(&design).solve(&face(0.4, 3.0), goal).1) > Goal::TOLERANCE);
}

#[test]
fn measures_pool_as_their_pixels_would() {
    let (design, parts) = (read(SCREEN).unwrap(), [face(0.1, 2.0), face(0.9, 5.0)[..999].to_vec()]);
    let measure = |face: &Vec<_>| Finisher::new(&design).measure(face, ToneCurve::NONE);
    let (pooled, whole) = (Measures::pooled(parts.iter().map(measure)), measure(&parts.concat()));
    assert!((pooled.contrast - whole.contrast).abs() < 1e-9 && pooled.pixels == 7399);
}

#[test]
fn the_patch_goes_on_last_and_is_no_part_of_the_face() {
    let patch = "[photodiode]\ncorner = \"top-right\"\npixels = 10\nsignal = \"alternating\"";
    let (design, mut pixels) = (read(&format!("{SCREEN}{patch}")).unwrap(), face(0.4, 3.0));
    pixels[0][3] = 0.5;
    let (finisher, mut labels) = (Finisher::new(&design), vec![1; 6400]);
    let face = finisher.face(&pixels, &mut labels, &[false, true]);
    assert_eq!((face.len(), labels[69], labels[70]), (6400 - 100 - 1, 1, 0));
    let curve = finisher.solve(&face, Goal { luminance: Some(5.0), contrast: None }).0;
    let [even, odd] = [0, 1].map(|frame| finisher.frame(&pixels, curve, frame));
    assert_eq!((even[9 * 80 + 79], odd[70], odd[0][3]), ([255; 4], [0, 0, 0, 255], 128));
    assert_eq!(even[10 * 80..], odd[10 * 80..]);
}

#[test]
fn an_edge_is_mixed_with_the_background_in_linear_light() {
    let design = read(&format!("{SCREEN}transparent = false\nbackground = 0.5")).unwrap();
    let edge = Finisher::new(&design).frame(&[[1.0, 1.0, 1.0, 0.5]], ToneCurve::NONE, 0);
    assert!((photometry(&edge)[0] - 50.25).abs() < 0.4 && edge[0][3] == 255);
}
