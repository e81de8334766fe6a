use glam::DVec3;
use mimique_live::Receiver;
use mimique_rig::{Rate, Start};

use crate::{HERE, PIVOT, packet, puppet, recording, rig, value};

#[test]
fn a_real_session_is_timed_by_its_timecode_however_it_arrives() {
    let Some(packets) = recording() else { return };
    let (mut receiver, mut puppet) = (Receiver::new(None), puppet(rig(&["Jaw_Open", "blink"])));
    puppet.record();
    for packet in &packets {
        receiver.push(packet, HERE, 0.0).into_iter().for_each(|frame| puppet.push(frame));
    }
    assert_eq!(receiver.performer().unwrap(), "Live Link Face \"LLV Default Device\"");
    let clip = puppet.stop_recording().unwrap();
    clip.validate().unwrap();
    // Seven of its frames never came.
    assert_eq!((clip.head.len(), clip.rate), (180, Rate::new(60, 1)));
    assert!((clip.duration() - 186.0 / 60.0).abs() < 0.005);
    assert!(matches!(clip.start, Some(Start::Timecode(at)) if at.to_string() == "00:53:15:35.122"));
    for (index, packet) in packets.iter().enumerate() {
        let numbers = packet[packet.len() - 244..].as_chunks().0;
        let number = |place: usize| f64::from(f32::from_be_bytes(numbers[place]));
        assert_eq!(clip.curves[0].keys[index].value, number(17));
        assert!((clip.curves[1].keys[index].value - (number(0) + number(7)) / 2.0).abs() < 1e-6);
    }
}

/// The app's documents don't give these directions, but the performer's body does.
#[test]
fn in_a_real_session_the_eyes_stay_on_the_phone_and_the_mouth_goes_with_its_corner() {
    let Some(packets) = recording() else { return };
    let mut receiver = Receiver::new(None);
    let frames: Vec<_> =
        packets.iter().flat_map(|packet| receiver.push(packet, HERE, 0.0)).collect();
    let lead = |a, b| frames.iter().map(|f| value(f, a) - value(f, b)).collect::<Vec<_>>();
    let nose = |axis: usize| frames.iter().map(|f| (f.head.unwrap() * DVec3::Z)[axis]).collect();
    let correlation = |a: Vec<f64>, b: Vec<f64>| {
        let dot = |a: &[f64], b: &[f64]| {
            let means = a.iter().sum::<f64>() * b.iter().sum::<f64>() / a.len() as f64;
            a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() - means
        };
        dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
    };
    assert!(correlation(nose(0), lead("eyeLookOutLeft", "eyeLookInLeft")) < -0.9);
    assert!(correlation(nose(1), lead("eyeLookUpLeft", "eyeLookDownLeft")) < -0.4);
    let smile = lead("mouthSmileLeft", "mouthSmileRight");
    assert!(correlation(lead("mouthLeft", "mouthRight"), smile) > 0.9);
}

#[test]
fn malformed_late_and_strange_packets_are_counted_and_move_nothing() {
    let (mut receiver, sound) = (Receiver::new(None), packet("me", 100, &[]));
    assert_eq!(receiver.push(&sound, HERE, 0.0).len(), 1);
    let no_face = [&sound[..sound.len() - 245], &[0]].concat();
    let bad = [
        Vec::new(),
        b"hello".to_vec(),
        sound[..sound.len() - 1].to_vec(),
        [&[6, 255, 255, 255, 255], &sound[5..]].concat(),
        packet("me", 101, &[(3, f32::NAN)]),
        packet("me", 101, &[(3, 1e30)]),
        no_face,
        packet("someone else", 101, &[]),
        packet("me", 99, &[]),
    ];
    assert!(bad.iter().all(|packet| receiver.push(packet, HERE, 0.01).is_empty()));
    let counts = receiver.counts();
    assert_eq!([counts.packets, counts.malformed, counts.ignored, counts.late], [10, 6, 2, 1]);

    let frames = receiver.push(&packet("someone else", 5, &[]), HERE, 2.0);
    assert_eq!(frames[0].time, 2.0, "another may take over after a silence");
    let mut choosy = Receiver::new(Some("You".into()));
    let heard = ["me", "you"].map(|subject| choosy.push(&packet(subject, 1, &[]), HERE, 0.0).len());
    assert_eq!(heard, [0, 1]);
}

#[test]
fn time_runs_on_when_the_senders_clock_sticks_or_jumps_and_a_dropout_is_a_gap() {
    let (mut receiver, mut puppet) = (Receiver::new(None), puppet(rig(&["jawOpen"])));
    puppet.record();
    let sent = [(600, 0.0), (600, 0.1), (612, 0.25), (0, 0.35), (99_999, 0.45), (100_119, 2.5)];
    for (frame, arrival) in sent {
        puppet.push(receiver.push(&packet("me", frame, &[]), HERE, arrival).remove(0));
    }
    let clip = puppet.stop_recording().unwrap();
    let times: Vec<_> = clip.curves[0].keys.iter().map(|key| (key.time * 1e3).round()).collect();
    assert_eq!(times, [0.0, 100.0, 200.0, 300.0, 400.0, 2400.0]);
    assert_eq!((clip.gaps.len(), clip.head.len()), (1, 0));
}

#[test]
fn the_head_turns_about_its_pivot_and_a_mirror_swaps_it_with_the_face() {
    let mut puppet = puppet(rig(&["eyeBlink_L", "eyeBlink_R", "lookLeft"]));
    let sent = packet("me", 1, &[(0, 1.0), (3, 0.5), (9, 0.5), (52, 0.5)]);
    let frame = Receiver::new(None).push(&sent, HERE, 0.0).remove(0);
    for (is_mirrored, controls, way) in
        [(false, [1.0, 0.0, 0.5], 1.0), (true, [0.0, 1.0, 0.0], -1.0)]
    {
        let mut options = puppet.options().clone();
        options.binding.mirror = is_mirrored;
        puppet.set_options(options).unwrap();
        puppet.push(frame.clone());
        assert_eq!(puppet.controls(), controls);
        let nose = puppet.head().apply(PIVOT + DVec3::Z) - PIVOT;
        assert!(nose.distance(DVec3::new(way * 0.5f64.sin(), 0.0, 0.5f64.cos())) < 1e-9);
        assert!((f64::from(puppet.points()[0].y) - controls[0]).abs() < 1e-6);
    }
    assert!(puppet.unmatched().contains(&"jawOpen".into()));
}
