//! The mouth's curves, without a rig.

use mimique_acting::{Line, Options};
use mimique_core::{ErrorKind, Warnings};
use mimique_rig::{Clip, vocabulary};
use mimique_speech::{Phone, Prosody, TimedPhone, Timing};
use proptest::prelude::*;

use crate::support::*;

fn plain(text: &str, options: &Options) -> Clip {
    perform(&ARKIT, &Line::new("line", &timing(text)), options)
}

#[test]
fn without_a_rig_it_gives_the_arkit_curves_with_words_and_phones() {
    let timing = sentence();
    let clip = perform(&ARKIT, &line(&timing, "neutral"), &at(30));
    assert!(clip.curves.iter().map(|curve| &*curve.name).eq(vocabulary::ARKIT));
    assert_eq!((clip.words.len(), clip.phones.len()), (7, timing.phones.len()));
    assert_eq!((&*clip.phones[1].label, clip.phones[1].span.start), ("M", 0.4));
    assert_eq!(clip.duration(), timing.duration());
    for time in frames(&clip) {
        assert!(value(&clip, "mouthClose", time) <= value(&clip, "jawOpen", time) + 0.02);
    }
}

#[test]
fn silence_gives_a_resting_face() {
    for timing in [timing("SIL 4"), Timing::default()] {
        let clip = perform(&ARKIT, &Line::new("line", &timing), &at(30));
        assert!(clip.head.is_empty());
        assert!(clip.curves.iter().flat_map(|curve| &curve.keys).all(|key| key.value == 0.0));
    }
}

#[test]
fn the_mouth_rests_until_speech_is_about_to_start() {
    let clip = plain("SIL 1, HH AH L OW 0.25, SIL 1", &at(30));
    for curve in clip.curves.iter().filter(|c| c.name.starts_with("mouth") || c.name == "jawOpen") {
        for time in frames(&clip).filter(|time| !(0.75..1.8).contains(time)) {
            assert!(curve.value_at(time) < 0.011, "{} at {time}", curve.name);
        }
    }
    assert!(value(&clip, "jawOpen", 1.03) > 0.12);
}

#[test]
fn a_held_vowel_is_one_steady_shape() {
    // A recogniser may report it in pieces, and its loudness wavers.
    let timing = timing("SIL 0.3, AA 1 AA 0.5 AA 1.5, SIL 0.3");
    let loudness = (0..360).map(|step| -20.0 + 3.0 * (step as f32 / 3.0).sin()).collect();
    let prosody = Prosody { loudness, pitch: vec![220.0; 360] };
    let mut line = Line::new("line", &timing);
    line.prosody = Some(&prosody);
    let clip = perform(&ARKIT, &line, &at(30));
    let held = value(&clip, "jawOpen", 1.8);
    assert!(held > 0.35);
    for time in frames(&clip).filter(|time| (0.5..3.1).contains(time)) {
        assert!((value(&clip, "jawOpen", time) - held).abs() < 0.002, "at {time}");
    }
}

#[test]
fn the_tongue_shows_for_each_th_of_fast_speech_at_24_fps() {
    for lead in 0..10 {
        let text = format!(
            "SIL {}, TH 0.03 ER 0.05 T 0.02 IY 0.04, TH 0.03 R 0.03 IY 0.05, TH 0.025 IH 0.05 NG 0.04 Z, SIL 0.3",
            0.2 + 0.0043 * f64::from(lead)
        );
        let clip = plain(&text, &at(24));
        let out: Vec<bool> =
            frames(&clip).map(|time| value(&clip, "tongueOut", time) > 0.35).collect();
        assert_eq!(out.windows(2).filter(|pair| pair == &[false, true]).count(), 3, "{text}");
    }
}

#[test]
fn lips_round_before_a_rounded_vowel_and_a_k_takes_its_neighbours_jaw() {
    let during = |text: &str, name| value(&plain(text, &at(60)), name, 0.46);
    assert!(during("SIL 0.3, AH S T UW 0.2, SIL", "mouthPucker") > 0.25);
    assert!(during("SIL 0.3, AH S T IY 0.2, SIL", "mouthPucker") < 0.01);
    let between = |vowel, consonant| {
        during(&format!("SIL 0.3, {vowel} 0.13 {consonant} {vowel} 0.13, SIL 0.3"), "jawOpen")
    };
    assert!(between("AA", "K") > between("IY", "K") + 0.05);
    assert!(between("AA", "S") < 0.1);
}

#[test]
fn loud_and_stressed_vowels_open_further() {
    let mut timing = timing("SIL 0.2, T AA 0.2, T AA 0.2, T AA 0.2, SIL 0.3");
    let jaws = |timing: &Timing, prosody| {
        let mut line = Line::new("line", timing);
        line.prosody = prosody;
        let clip = perform(&ARKIT, &line, &at(60));
        [0.37, 0.65, 0.93].map(|time| value(&clip, "jawOpen", time))
    };
    let loudness = [vec![-32.0; 52], vec![-24.0; 28], vec![-16.0; 60]].concat();
    let prosody = Prosody { loudness, pitch: Vec::new() };
    let [soft, usual, loud] = jaws(&timing, Some(&prosody));
    assert!(soft < 0.9 * usual && loud > 1.1 * usual, "{soft} {usual} {loud}");
    (timing.phones[2].stressed, timing.phones[4].stressed) = (Some(false), Some(true));
    let [weak, strong, _] = jaws(&timing, None);
    assert!(weak < 0.8 * strong);
}

#[test]
fn each_dial_scales_its_own_part() {
    let peaks = |turn: fn(&mut Options)| {
        let mut options = at(30);
        turn(&mut options);
        let clip = plain("SIL 0.3, AA 0.3, TH 0.1 UW 0.3, SIL 0.3", &options);
        ["jawOpen", "mouthPucker", "tongueOut"].map(|name| peak(&clip, name))
    };
    let usual = peaks(|_| {});
    for (halved, expected) in [
        (peaks(|options| options.jaw = 0.5), [0.5, 1.0, 1.0]),
        (peaks(|options| options.lips = 0.5), [1.0, 0.5, 1.0]),
        (peaks(|options| options.tongue = 0.5), [1.0, 1.0, 0.5]),
        (peaks(|options| options.strength = 0.5), [0.5; 3]),
        (peaks(|options| options.strength = 0.0), [0.0; 3]),
    ] {
        (0..3).for_each(|part| assert!((halved[part] / usual[part] - expected[part]).abs() < 0.03));
    }
}

#[test]
fn the_offset_moves_the_face_and_not_the_phones() {
    let (timing, mut options) = (sentence(), at(30));
    let plain = perform(&ARKIT, &Line::new("line", &timing), &options);
    options.offset = -0.1;
    let early = perform(&ARKIT, &Line::new("line", &timing), &options);
    assert_eq!(early.phones, plain.phones);
    for time in frames(&early) {
        assert!(
            (value(&early, "jawOpen", time) - value(&plain, "jawOpen", time + 0.1)).abs() < 0.021
        );
    }
}

#[test]
fn keys_are_sparse_smooth_and_within_the_tolerance() {
    let (timing, mut options) = (sentence(), at(60));
    options.tolerance = 0.0;
    let exact = perform(&ARKIT, &line(&timing, "happy"), &options);
    for tolerance in [0.01, 0.05] {
        options.tolerance = tolerance;
        let sparse = perform(&ARKIT, &line(&timing, "happy"), &options);
        for (sparse, exact) in sparse.curves.iter().zip(&exact.curves) {
            assert!(sparse.keys.iter().all(|key| key.slope_in == key.slope_out));
            assert!(sparse.keys.len() < 60, "{} has {} keys", sparse.name, sparse.keys.len());
            for time in (0..400).map(|sample| f64::from(sample) / 120.0) {
                assert!((sparse.value_at(time) - exact.value_at(time)).abs() <= tolerance + 1e-5);
            }
        }
        for time in frames(&exact) {
            let error = sparse.head_at(time).rotation.angle_between(exact.head_at(time).rotation);
            assert!(error.to_degrees() < 5.5 * tolerance);
        }
    }
}

#[test]
fn a_line_of_an_hour_is_performed_to_its_end() {
    let (once, mut timing) = (sentence(), Timing::default());
    while timing.duration() < 3600.0 {
        let now = timing.duration();
        let later = |p: &TimedPhone| TimedPhone::new(p.phone, p.start + now, p.end + now);
        timing.phones.extend(once.phones.iter().map(later));
    }
    let clip = perform(&ARKIT, &Line::new("line", &timing), &at(25));
    let last = timing.duration() - once.duration();
    assert!(value(&clip, "jawOpen", last + 1.37) > 0.25);
    let shut = |time: &f64| value(&clip, "eyeBlinkLeft", *time) > 0.98;
    let blinks_a_minute = frames(&clip).filter(shut).count() / 60;
    assert!((15..45).contains(&blinks_a_minute), "{blinks_a_minute}");
}

#[test]
fn bad_timings_and_dials_are_errors() {
    let fails = |timing: &Timing, options: &Options| {
        ARKIT
            .perform(&Line::new("line", timing), &EMOTIONS, options, &mut Warnings::new())
            .unwrap_err()
    };
    let (mut timing, mut options) = (sentence(), at(30));
    options.strength = f64::NAN;
    assert_eq!(fails(&timing, &options).kind(), ErrorKind::Usage);
    timing.phones.swap(1, 2);
    assert!(fails(&timing, &at(30)).problem().contains("\"M\", from 0.4"));
    timing.phones = vec![TimedPhone::new(Phone::AA, 0.0, 1e12)];
    assert!(fails(&timing, &at(30)).problem().contains("frames"));
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(150))]

    #[test]
    fn any_phones_give_curves_within_their_limits(
        phones in prop::collection::vec((0..40usize, prop_oneof![Just(0.0), 0.0..0.03, 0.0..0.3]), 0..25),
        fps in prop_oneof![1..13u32, 13..240u32],
        emotion in 0..24usize,
        (strength, offset, intensity) in (0.0..3.0, -1.0..1.0, 0.0..2.0),
    ) {
        let mut timing = Timing::default();
        for (phone, length) in phones {
            let now = timing.duration();
            timing.phones.push(TimedPhone::new(Phone::ALL[phone], now, now + length));
        }
        let (names, mut options) = (EMOTIONS.names(), at(fps));
        let mut line = line(&timing, &names[emotion]);
        (options.strength, options.offset, line.intensity) = (strength, offset, intensity);
        let clip = perform(&ARKIT, &line, &options);
        for curve in &clip.curves {
            prop_assert!(frames(&clip).all(|time| (-1e-6..1.000001).contains(&curve.value_at(time))));
        }
    }
}
