//! Spaces learnt from synthetic expressions whose right mixes are known.

use mimique_express::{Example, Space, with_headroom};
use mimique_mesh::{Mesh, Polygons, ramp};
use mimique_rig::{Clip, Curve, Rate, Rig, Shape};
use proptest::prelude::*;

/// `control` rises to `height` round `on` and falls round `off`, in a clip of `duration`.
fn held(control: &str, height: f64, [on, off, duration]: [f64; 3]) -> Clip {
    let edge = |time: f64, at: f64| f64::from(ramp(at as f32 - 0.1, at as f32 + 0.1, time as f32));
    sampled(control, duration, |time| height * (edge(time, on) - edge(time, off)))
}

fn sampled(control: &str, duration: f64, value: impl Fn(f64) -> f64) -> Clip {
    let times = (0..=(duration * 240.0).round() as usize).map(|frame| frame as f64 / 240.0);
    let mut clip = Clip::default();
    clip.curves.push(Curve::from_samples(control, times.map(|time| (time, value(time)))));
    clip
}

fn learn<const N: usize>(examples: [(&str, Clip); N]) -> Space {
    Space::learn(examples.map(|(label, clip)| Example::new(label, clip)).into()).unwrap()
}

/// The peak of `control`, and when it first and last has half of that.
fn outline(clip: &Clip, control: &str) -> [f64; 3] {
    let keys = &clip.curve(control).unwrap().keys;
    let peak = keys.iter().map(|key| key.value).fold(0.0, f64::max);
    let above = || keys.iter().filter(|key| key.value > peak / 2.0).map(|key| key.time);
    [peak, above().next().unwrap(), above().next_back().unwrap()]
}

#[track_caller]
fn assert_near(found: [f64; 3], expected: [f64; 3]) {
    let near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.04);
    assert!(near, "{found:?} is not {expected:?}");
}

#[test]
fn two_expressions_rise_and_fall_together_at_times_between_their_own() {
    let space = learn([
        ("threat", held("jaw", 1.0, [0.3, 1.0, 2.0])),
        ("grin", held("lips", 0.6, [1.5, 3.0, 3.6])),
    ]);
    let clip = space.clip(&[("threat", 1.0), ("grin", 1.0)], 1.0, Rate::DEFAULT).unwrap();
    assert!((clip.duration() - 2.8).abs() < 0.02);
    assert_near(outline(&clip, "jaw"), [0.5, 0.9, 2.0]);
    assert_near(outline(&clip, "lips"), [0.3, 0.9, 2.0]);
}

#[test]
fn takes_that_never_overlap_average_to_a_full_peak() {
    let takes = [[0.3, 0.7, 2.0], [1.3, 1.7, 2.0]].map(|times| ("coo", held("lips", 1.0, times)));
    let clip = learn(takes).clip(&[], 1.0, Rate::DEFAULT).unwrap();
    assert_near(outline(&clip, "lips"), [1.0, 0.8, 1.2]);
}

#[test]
fn a_rhythm_stays_even_beside_a_held_expression() {
    let smack =
        |time: f64| (std::f64::consts::PI * 5.0 * (time - 0.4).clamp(0.0, 1.2)).sin().powi(2);
    let space = learn([
        ("grin", held("lips", 1.0, [0.45, 1.55, 2.0])),
        ("smack", sampled("jaw", 2.0, smack)),
    ]);
    let clip = space.clip(&[], 1.0, Rate::DEFAULT).unwrap();
    let keys = clip.curve("jaw").unwrap().keys.windows(3);
    let tops = keys.filter(|k| k[1].value > k[0].value.max(0.3) && k[1].value >= k[2].value);
    let tops: Vec<_> = tops.map(|k| k[1].time).collect();
    assert_eq!(tops.len(), 6);
    assert!(tops.windows(2).all(|pair| (pair[1] - pair[0] - 0.2).abs() < 0.035), "{tops:?}");
}

#[test]
fn performers_mix_and_lend_their_manner_to_what_they_never_performed() {
    let times = [0.5, 1.5, 2.0];
    let space = learn([
        ("threat/a", held("jaw", 0.4, times)),
        ("threat/b", held("jaw", 0.8, times)),
        ("grin/a", held("lips", 1.0, times)),
    ]);
    let peak =
        |mix: &[_], control| outline(&space.clip(mix, 1.0, Rate::DEFAULT).unwrap(), control)[0];
    assert!((peak(&[("threat", 1.0), ("a", 3.0), ("b", 1.0)], "jaw") - 0.5).abs() < 1e-9);
    // The second performer opens the jaw 0.2 further than the usual 0.6.
    assert!((peak(&[("grin", 1.0), ("b", 1.0)], "jaw") - 0.2).abs() < 0.01);
    assert!((peak(&[("grin", 1.0), ("b", 1.0)], "lips") - 1.0).abs() < 1e-9);
}

#[test]
fn wrong_mixes_are_named() {
    let space = learn([("threat", held("jaw", 1.0, [0.3, 1.0, 2.0]))]);
    let error =
        |mix: &[_], intensity| space.clip(mix, intensity, Rate::DEFAULT).unwrap_err().to_string();
    assert!(error(&[("thraet", 1.0)], 1.0).contains("did you mean \"threat\""));
    assert!(error(&[("threat", 0.0)], 1.0).contains("share of zero"));
    assert!(error(&[("threat", f64::NAN)], 1.0).contains("can't be NaN"));
    assert!(error(&[], -1.0).contains("intensity"));
    assert!(Space::learn(Vec::new()).is_err());
}

#[test]
fn a_still_pose_is_an_example_too() {
    let mut pose = Clip::default();
    pose.curves.push(Curve::from_samples("jaw", [(0.0, 0.5)]));
    let clip = learn([("open", pose)]).clip(&[], 1.5, Rate::DEFAULT).unwrap();
    assert_eq!((clip.duration(), clip.curves[0].value_at(0.0)), (0.0, 0.75));
}

#[test]
fn headroom_lets_a_jaw_go_further_but_not_a_lid() {
    let shape = |name, offset| Shape::from_offsets(name, [offset]);
    let shapes = vec![shape("jawOpen", glam::Vec3::X), shape("eyeBlinkLeft", glam::Vec3::Y)];
    let rig = Rig::new(Mesh::new(vec![glam::Vec3::ZERO], Polygons::default()), shapes).unwrap();
    assert_eq!(with_headroom(&rig, 2.0).unwrap().pose(&[1.5, 1.5])[0].to_array(), [1.5, 1.0, 0.0]);
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(12))]
    #[test]
    fn one_expression_alone_is_its_example_times_the_intensity(
        on in 0.2..1.0, hold in 0.2..1.0, other in 0.2..2.0, intensity in 0.0..2.0,
    ) {
        let own = held("jaw", 0.7, [on, on + hold, 2.5]);
        let space = learn([("other", held("lips", 1.0, [other, 2.5, 3.0])), ("own", own.clone())]);
        let clip = space.clip(&[("own", 1.0)], intensity, Rate::DEFAULT).unwrap();
        prop_assert_eq!(clip.curves.len(), 1);
        for key in &clip.curves[0].keys {
            prop_assert!((key.value - intensity * own.curves[0].value_at(key.time)).abs() < 1e-9);
        }
    }
}
