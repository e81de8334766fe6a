use mimique_edit::keys::{self, Slopes};
use mimique_rig::{Curve, Key};
use proptest::prelude::*;

fn curves() -> impl Strategy<Value = Curve> {
    let key = (0.01..0.5f64, -1.0..1.0f64, -5.0..5.0f64, -5.0..5.0f64);
    prop::collection::vec(key, 1..12).prop_map(|steps| {
        let mut time = 0.0;
        let key = |(gap, value, slope_in, slope_out)| {
            time += gap;
            Key::new(time, value, slope_in, slope_out)
        };
        Curve::new("curve", steps.into_iter().map(key).collect())
    })
}

fn times() -> impl Iterator<Item = f64> {
    (0..600).map(|step| f64::from(step) * 0.01)
}

fn some_of(curve: &Curve, bits: u16) -> Vec<usize> {
    (0..curve.keys.len()).filter(|index| bits >> index & 1 == 1).collect()
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(200))]

    #[test]
    fn a_new_key_leaves_the_shape_alone(curve in curves(), time in 0.0..6.0) {
        let mut edited = curve.clone();
        let index = keys::insert(&mut edited, time);
        prop_assert_eq!(edited.keys[index].time, time);
        prop_assert_eq!(keys::insert(&mut edited, time), index);
        prop_assert!(times().all(|t| (edited.value_at(t) - curve.value_at(t)).abs() < 1e-9));
    }

    #[test]
    fn a_value_is_eased_in_over_the_detail(
        curve in curves(), time in 0.0..6.0, value in -1.0..1.0, reach in 0.05..1.0,
    ) {
        let mut edited = curve.clone();
        keys::set(&mut edited, (time, value), reach, 6.0);
        for t in times() {
            let near = (1.0 - (t - time).abs() / reach).max(0.0);
            let added = (value - curve.value_at(time)) * near * near * (3.0 - 2.0 * near);
            prop_assert!((edited.value_at(t) - curve.value_at(t) - added).abs() < 1e-9);
        }
    }

    #[test]
    fn moved_keys_keep_their_order(curve in curves(), bits: u16, later in -3.0..3.0) {
        let (chosen, mut edited) = (some_of(&curve, bits), curve.clone());
        keys::shift(&mut edited, &chosen, later, 0.25);
        prop_assert!(edited.keys.is_sorted_by(|a, b| a.time < b.time) && edited.keys[0].time >= 0.0);
        for (index, (new, old)) in edited.keys.iter().zip(&curve.keys).enumerate() {
            let higher = if chosen.contains(&index) { 0.25 } else { 0.0 };
            prop_assert_eq!(new.value, old.value + higher);
        }
    }

    #[test]
    fn smooth_slopes_never_overshoot(mut curve in curves()) {
        let all = some_of(&curve, u16::MAX);
        keys::set_slopes(&mut curve, &all, Slopes::Smooth);
        for pair in curve.keys.windows(2) {
            let (low, high) = (pair[0].value.min(pair[1].value), pair[0].value.max(pair[1].value));
            for t in times().filter(|t| (pair[0].time..pair[1].time).contains(t)) {
                prop_assert!((low - 1e-9..=high + 1e-9).contains(&curve.value_at(t)));
            }
        }
    }
}

#[test]
fn a_gap_in_dense_keys_is_bridged_without_a_swing() {
    let samples = (0..120).map(|frame| (f64::from(frame) / 60.0, 0.5 + 0.1 * f64::from(frame % 2)));
    let mut curve = Curve::from_samples("jitter", samples);
    keys::remove(&mut curve, &(10..100).collect::<Vec<_>>());
    assert_eq!(curve.keys.len(), 30);
    assert!(times().all(|time| (0.4999..=0.6001).contains(&curve.value_at(time))));
    keys::remove(&mut curve, &(0..30).collect::<Vec<_>>());
    assert_eq!(curve.keys.len(), 1);
}

#[test]
fn thinning_leaves_few_keys_and_the_same_curve() {
    let wave = |frame| (f64::from(frame) / 60.0, (f64::from(frame) / 25.0).sin().max(0.0));
    let dense = Curve::from_samples("wave", (0..3000).map(wave));
    let mut curve = dense.clone();
    let left = keys::thin(&mut curve, &(100..3000).collect::<Vec<_>>(), 0.01);
    assert!(left.len() < 200 && left.iter().copied().eq(100..curve.keys.len()), "{}", left.len());
    assert_eq!(curve.keys[..100], dense.keys[..100]);
    assert!(dense.keys.iter().all(|key| (curve.value_at(key.time) - key.value).abs() <= 0.01));
}

#[test]
fn a_straight_curve_stays_straight_when_a_key_moves() {
    let mut curve = Curve::from_samples("ramp", [(0.0, 0.0), (1.0, 1.0), (2.0, 0.0)]);
    keys::shift(&mut curve, &[1], 0.5, -0.25);
    assert_eq!(curve, Curve::from_samples("ramp", [(0.0, 0.0), (1.5, 0.75), (2.0, 0.0)]));
}
