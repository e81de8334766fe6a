use glam::DQuat;
use mimique_live::{Filter, Frame, Neutral, Receiver, Voice};
use mimique_rig::{Clip, Curve};

use crate::{HERE, packet, puppet, rig, value};

/// The filter's output for one control's `values` at 60 a second.
fn filtered(name: &str, values: &[f64], strength: f64) -> Vec<f64> {
    let (mut filter, mut frame) = (Filter::default(), Frame::default());
    frame.names = [name.to_owned()].into();
    let next = |(index, &value): (usize, &f64)| {
        (frame.time, frame.values) = (index as f64 / 60.0, vec![value]);
        filter.apply(&mut frame, strength);
        frame.values[0]
    };
    values.iter().enumerate().map(next).collect()
}

#[test]
fn jitter_goes_and_a_quick_blink_keeps_its_peak_and_its_frame() {
    let roughness =
        |v: &[f64]| v.windows(3).map(|w| (w[0] - 2.0 * w[1] + w[2]).powi(2)).sum::<f64>().sqrt();
    for noise in [0.004, 0.04] {
        let shake = |index: usize| noise * ((index * index) as f64 * 1.618).sin();
        let mut values: Vec<f64> = (0..400).map(|index| 0.1 + shake(index)).collect();
        values[300..307].copy_from_slice(&[0.3, 0.7, 0.95, 1.0, 0.8, 0.5, 0.25]);
        let calm = filtered("eyeBlink_L", &values, 1.0);
        assert!(roughness(&calm[150..299]) < 0.25 * roughness(&values[150..299]), "{noise}");
        assert!(calm[303] > 0.99 && calm.iter().all(|&value| value <= calm[303]), "{noise}");
        assert_eq!(filtered("eyeBlink_L", &values, 0.0), values);
    }
    let step = filtered("jawOpen", &[0.0, 0.0, 0.5, 0.5], 1.0);
    assert!(step[2] > 0.499, "a movement doesn't lag");
}

#[test]
fn calibration_zeroes_the_resting_face_and_keeps_the_full_range() {
    let controls = ["jawOpen", "eyeBlinkLeft", "eyeLookDownLeft", "eyeLookUpLeft"];
    let (mut receiver, mut puppet) = (Receiver::new(None), puppet(rig(&controls)));
    puppet.calibrate(0.49);
    puppet.record();
    let mut sent = 0;
    let mut play = |[jaw, blink, down, yaw]: [f32; 4]| {
        sent += 1;
        let bytes = packet("me", sent, &[(17, jaw), (0, blink), (1, down), (52, yaw)]);
        puppet.push(receiver.push(&bytes, HERE, 0.0).remove(0));
        (puppet.controls().to_vec(), puppet.head().rotation)
    };
    for frame in 0..31 {
        play([0.2, if (10..16).contains(&frame) { 1.0 } else { 0.125 }, 0.25, 0.3]);
    }
    let (rest, head) = play([0.2, 0.125, 0.25, 0.3]);
    assert!(rest == [0.0; 4] && head.angle_between(DQuat::IDENTITY) < 1e-6);
    let (moved, head) = play([0.6, 1.0, 0.0, 0.5]);
    assert!((moved[0] - 0.5).abs() < 1e-6 && moved[1..] == [1.0, 0.0, 0.25]);
    assert!(head.angle_between(DQuat::from_rotation_y(0.2)) < 1e-6);
    assert_eq!(puppet.stop_recording().unwrap().curves[0].keys.len(), 3);
}

#[test]
fn a_clip_in_another_spelling_serves_as_the_neutral() {
    let mut clip = Clip::default();
    clip.curves = vec![Curve::from_samples("MouthSmile_L", [(0.0, 0.5)])];
    let mut frame =
        Receiver::new(None).push(&packet("me", 1, &[(23, 0.75), (24, 0.75)]), HERE, 0.0).remove(0);
    Neutral::of_clip(&clip).apply(&mut frame);
    assert_eq!([value(&frame, "mouthSmileLeft"), value(&frame, "mouthSmileRight")], [0.5, 0.75]);
}

#[test]
fn a_vowel_opens_the_mouth_and_silence_shuts_it() {
    // Harmonics of 120 Hz under the formants of "ah", between two silences.
    let vowel = |time: f64| {
        let harmonic = |n: i32| {
            let hertz = 120.0 * f64::from(n);
            let formant = |middle: f64| 1.0 / (1.0 + ((hertz - middle) / 90.0).powi(2));
            (formant(730.0) + 0.6 * formant(1090.0)) * (std::f64::consts::TAU * hertz * time).sin()
        };
        if (1.0..1.4).contains(&time) { 0.1 * (1..30).map(harmonic).sum::<f64>() } else { 0.0 }
    };
    let sound: Vec<f32> = (0..40_000).map(|n| vowel(f64::from(n) / 16_000.0) as f32).collect();
    let (mut voice, mut puppet) = (Voice::new(16_000).unwrap(), puppet(rig(&["jawOpen"])));
    puppet.record();
    sound.chunks(160).flat_map(|block| voice.push(block)).for_each(|frame| puppet.push(frame));
    let jaw = puppet.stop_recording().unwrap().curves.remove(0);
    let [before, during, after] = [0.8, 1.25, 2.2].map(|time| jaw.value_at(time));
    assert!(before < 0.01 && during > 0.3 && after < 0.01, "{before} {during} {after}");
}
