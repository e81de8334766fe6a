//! What is read, what becomes a gap, and what is refused.

use glam::{DVec2, DVec3};
use mimique_camera::Grey;
use mimique_core::{ErrorKind, Progress, Warnings};
use mimique_rig::Span;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::studio::{LOOKS, RATE, Studio};

#[test]
fn light_and_dark_irises_are_read_past_glints_lashes_and_lids() {
    // The pupil doesn't show in the darkest iris, and the lightest is as infrared shows one.
    for iris in [0.06, 0.2, 0.45, 0.62] {
        let studio = Studio::new(&LOOKS).each_eye(|eye| eye.iris = iris);
        let gaze = studio.gaze();
        let error = studio.mean_error(&gaze);
        assert!(error < 1.5, "iris {iris}: {error}°");
        assert_eq!(gaze.eyes.map(|eye| eye.unwrap().frames), [LOOKS.len(); 2], "iris {iris}");
        assert!(gaze.clip.gaps.is_empty() && gaze.clip.validate().is_ok());
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        rng_seed: RngSeed::Fixed(7),
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    /// Left uncorrected, a pivot that is 2 mm out would turn every gaze by 10°.
    #[test]
    fn an_eye_of_another_place_and_size_is_learnt(
        offset in prop::array::uniform3(-2.5..2.5f64),
        limbus in 5.3..6.4f64,
        pupil in 1.2..3.2f64,
    ) {
        let offset = DVec3::from(offset);
        let studio = Studio::new(&LOOKS).each_eye(|eye| {
            (eye.centre, eye.limbus, eye.pupil) = (eye.centre + offset, limbus, pupil);
        });
        let gaze = studio.gaze();
        prop_assert!(studio.mean_error(&gaze) < 1.5, "{}°", studio.mean_error(&gaze));
        for eye in gaze.eyes.map(Option::unwrap) {
            prop_assert!((1e3 * eye.pivot_offset - offset).truncate().length() < 0.5, "{eye:?}");
            prop_assert!((500.0 * eye.iris_width - limbus).abs() < 0.15, "{eye:?}");
        }
    }
}

#[test]
fn cameras_on_their_sides_read_the_same_gaze() {
    let (upright, mut turned) = (Studio::new(&LOOKS), Studio::new(&LOOKS));
    for camera in &mut turned.cameras {
        let quarter = glam::DMat3::from_rotation_z(std::f64::consts::FRAC_PI_2);
        camera.lens_from_cloud = quarter * camera.lens_from_cloud;
        camera.lens.centre = DVec2::new(119.0 - camera.lens.centre.y, camera.lens.centre.x);
    }
    let turn = |image: Grey| Grey::from_fn(120, 340, |x, y| image.row(119 - x)[y]);
    let gaze = turned.read(|frame| upright.images(frame).map(turn), &mut Warnings::new()).unwrap();
    assert!((upright.mean_error(&gaze) - upright.mean_error(&upright.gaze())).abs() < 0.05);
}

#[test]
fn blinks_black_frames_and_a_lost_head_are_gaps_and_a_wink_is_not() {
    let mut studio = Studio::new(&[LOOKS, LOOKS].concat());
    for frame in [0, 3, 4] {
        studio.frames[frame].iter_mut().for_each(|eye| eye.open = 0.0);
    }
    (studio.heads[9], studio.frames[13][1].open) = (None, 0.0);
    let images = |frame| match frame {
        15 => [0.0, 0.04].map(|level| Grey::from_fn(340, 120, |_, _| level)),
        _ => studio.images(frame),
    };
    let gaze = studio.read(images, &mut Warnings::new()).unwrap();
    let span = |(start, end)| Span { start: RATE.time(start), end: RATE.time(end) };
    assert_eq!(gaze.clip.gaps, [(0, 1), (2, 5), (8, 10), (14, 15)].map(span));
    assert_eq!((gaze.gap_frames, gaze.clip.duration()), (5, RATE.time(15)));
    assert_eq!(gaze.eyes.map(|eye| eye.unwrap().frames), [11, 10]);
    // The shut eye follows the open one, where a straight line would be 15° out.
    assert!(studio.errors(&gaze, 13)[1] < 2.0, "{:?}", studio.errors(&gaze, 13));
}

#[test]
fn an_eye_that_never_shows_follows_the_other_with_a_warning() {
    let (mut studio, mut warnings) = (Studio::new(&LOOKS[..4]), Warnings::new());
    studio.frames.iter_mut().for_each(|eyes| eyes[0].open = 0.0);
    let gaze = studio.read(|frame| studio.images(frame), &mut warnings).unwrap();
    assert!(gaze.eyes[0].is_none() && gaze.clip.curves[0].keys == gaze.clip.curves[2].keys);
    assert!(warnings[0].message.contains("left eye could not be read"), "{warnings:?}");
}

#[test]
fn a_long_take_is_learnt_from_a_sample_and_read_alike_on_any_number_of_threads() {
    let short = Studio::new(&LOOKS);
    let images: Vec<_> = (0..LOOKS.len()).map(|frame| short.images(frame)).collect();
    let long = Studio { frames: short.frames.repeat(11), heads: short.heads.repeat(11), ..short };
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| long.read(|frame| images[frame % 8].clone(), &mut Warnings::new()).unwrap())
    });
    assert_eq!((one.gap_frames, &one.clip), (0, &three.clip));
    assert!(long.mean_error(&one) < 1.5, "{}°", long.mean_error(&one));
}

#[test]
fn shut_eyes_eyes_out_of_view_and_a_rig_without_eyeballs_are_refused() {
    let shut = Studio::new(&LOOKS[..3]).each_eye(|eye| eye.open = 0.0);
    let refusal = |studio: &Studio| {
        studio.read(|frame| shut.images(frame), &mut Warnings::new()).unwrap_err().to_string()
    };
    assert!(refusal(&shut).contains("no iris was found"));
    let mut other = Studio::new(&LOOKS[..3]);
    for shift in [DVec3::X, DVec3::Z] {
        other.heads.fill(Some(mimique_mesh::Pose { translation: shift, ..Default::default() }));
        assert!(refusal(&other).contains("no iris was found"));
    }
    other.anatomy = Default::default();
    assert!(refusal(&other).contains("no eyeballs"));
}

#[test]
fn it_can_be_cancelled() {
    let (studio, progress) = (Studio::new(&LOOKS), Progress::default());
    progress.cancel();
    let (heads, images) = ((&studio.heads[..], RATE), |frame| Ok(studio.images(frame)));
    let warnings = &mut Warnings::new();
    let result =
        mimique_gaze::gaze(&studio.anatomy, &studio.cameras, heads, images, &progress, warnings);
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
}
