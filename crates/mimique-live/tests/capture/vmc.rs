use glam::{DQuat, DVec3};
use mimique_live::{Frame, Receiver};
use mimique_rig::{Drive, Joint};
use rosc::{OscMessage, OscPacket, OscType};

use crate::{HERE, packet, puppet, rig, value};

fn message(address: &str, name: Option<&str>, numbers: &[f64]) -> Vec<u8> {
    let numbers = numbers.iter().map(|&number| OscType::Float(number as f32));
    let args = name.map(|name| OscType::String(name.into())).into_iter().chain(numbers).collect();
    let addr = format!("/VMC/Ext/{address}");
    rosc::encoder::encode(&OscPacket::Message(OscMessage { addr, args })).unwrap()
}

fn weight(name: &str, weight: f64) -> Vec<u8> {
    message("Blend/Val", Some(name), &[weight])
}

/// A bone that Unity turns to the character's right.
fn bone(name: &str, radians: f64) -> Vec<u8> {
    let [x, y, z, w] = DQuat::from_rotation_y(radians).to_array();
    message("Bone/Pos", Some(name), &[0.0, 0.0, 0.0, x, y, z, w])
}

fn apply() -> Vec<u8> {
    message("Blend/Apply", None, &[])
}

fn bundle(elements: &[Vec<u8>]) -> Vec<u8> {
    let sized = |element: &Vec<u8>| [&(element.len() as u32).to_be_bytes(), &element[..]].concat();
    b"#bundle\0\0\0\0\0\0\0\0\x01".iter().copied().chain(elements.iter().flat_map(sized)).collect()
}

fn frames(datagrams: &[Vec<u8>]) -> Vec<Frame> {
    let mut receiver = Receiver::new(None);
    datagrams.iter().flat_map(|datagram| receiver.push(datagram, HERE, 0.0)).collect()
}

#[test]
fn weights_wait_for_apply_and_hold_until_they_are_sent_again() {
    let first = bundle(&[weight("A", 0.5), bundle(&[weight("Joy", 0.25)]), apply()]);
    let frames = frames(&[first, weight("A", 0.75), weight("A", 1.0), apply(), weight("A", 0.0)]);
    let values: Vec<_> = frames.iter().map(|frame| frame.values.clone()).collect();
    assert_eq!(values, [[0.5, 0.25], [1.0, 0.25]]);
    assert_eq!(frames[0].head, None);

    let mut puppet = puppet(rig(&["jawOpen", "mouthSmileLeft"]));
    puppet.push(frames[1].clone());
    assert_eq!(puppet.controls(), [0.6, 0.25 * 0.9], "ARKit's shapes stand in for VRM's");
}

#[test]
fn the_neck_and_head_add_up_and_eye_bones_steer_the_gaze_unless_weights_do() {
    let body = [bone("Hips", 3.0), bone("Neck", 0.1), bone("Head", 0.2), bone("LeftEye", 0.305)];
    // This sender never applies, so its frame ends when a bone comes again.
    let frame = frames(&[bundle(&body), bundle(&body)]).remove(0);
    assert!(frame.head.unwrap().angle_between(DQuat::from_rotation_y(-0.3)) < 1e-6);
    assert!((value(&frame, "eyeLookInLeft") - 0.5).abs() < 1e-6);
    assert_eq!(value(&frame, "eyeLookOutLeft"), 0.0);

    let frame = frames(&[bundle(&body), weight("LookRight", 0.5), apply()]).remove(0);
    assert_eq!(*frame.names, ["LookRight"]);
}

#[test]
fn a_damaged_bundle_is_dropped_whole_and_no_nesting_is_too_deep() {
    let mut receiver = Receiver::new(None);
    let whole = bundle(&[weight("A", 1.0), apply()]);
    let bad = [
        whole[..whole.len() - 4].to_vec(),
        bundle(&[weight("A", f64::NAN), apply()]),
        bundle(&[message("Blend/Val", None, &[1.0]), apply()]),
        message("Cam", Some("camera"), &[0.0; 8]),
    ];
    assert!(bad.iter().all(|datagram| receiver.push(datagram, HERE, 0.0).is_empty()));
    assert_eq!([receiver.counts().malformed, receiver.counts().ignored], [3, 1]);
    let deep = (0..3000).fold(whole, |inner, _| bundle(&[inner]));
    assert_eq!(receiver.push(&deep, HERE, 0.0)[0].values, [1.0]);
}

#[test]
fn what_is_sent_has_vrm_0_names_the_head_and_the_eyes_in_small_datagrams() {
    let mut names = vec!["blinkLeft"];
    names.extend(mimique_rig::vocabulary::ARKIT.into_iter().skip(1));
    let mut rig = rig(&names);
    let mut eye = Joint::new("eye.L", Some(0), DVec3::new(0.03, 0.1, 0.08));
    eye.drives.push(Drive::new(3, DVec3::Y * 0.61, DVec3::ZERO));
    rig.skeleton.joints = vec![Joint::new("skull", None, DVec3::ZERO), eye];
    let mut puppet = puppet(rig);
    let sent = frames(&[packet("me", 1, &[(0, 0.75), (3, 0.5), (53, 0.25)])]).remove(0);
    puppet.push(sent.clone());

    let datagrams = puppet.to_vmc();
    assert!(datagrams.len() > 1 && datagrams.iter().all(|datagram| datagram.len() <= 1400));
    let [heard] = &frames(&datagrams)[..] else { panic!("one frame was sent") };
    assert_eq!((heard.names.len(), value(heard, "Blink_L")), (52, 0.75));
    assert!(heard.head.unwrap().angle_between(sent.head.unwrap()) < 1e-3);

    let Ok((_, OscPacket::Bundle(first))) = rosc::decoder::decode_udp(&datagrams[0]) else {
        panic!()
    };
    let OscPacket::Message(OscMessage { args, .. }) = &first.content[3] else { panic!() };
    assert_eq!(args[..2], [OscType::String("LeftEye".into()), OscType::Float(-0.03)]);
    assert!((args[5].clone().float().unwrap() + (0.305f32 / 2.0).sin()).abs() < 1e-6);
}
