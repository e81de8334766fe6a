//! The datagrams of the Live Link Face app in its ARKit mode.
//!
//! Each holds, big-endian: the version 6, the device and the subject as counted strings, a frame
//! number, a fraction of a frame, the rate as a ratio, and a counted list of floats. Those are the
//! ARKit 52, the head's yaw, pitch and roll, and the same for each eye.

use std::sync::{Arc, LazyLock};

use glam::{DQuat, DVec3, EulerRot};
use mimique_rig::vocabulary::{ARKIT, EYE_ANGLES, HEAD_SIGNS};
use mimique_rig::{Rate, Timecode};

use crate::Frame;

pub(crate) const VERSION: u8 = 6;

/// The names in the packet's order, which is that of Unreal and not quite that of the app's CSV.
static NAMES: LazyLock<Arc<[String]>> = LazyLock::new(|| {
    let in_packet = |name| match name {
        "jawRight" => "jawLeft",
        "jawLeft" => "jawRight",
        "mouthRight" => "mouthLeft",
        "mouthLeft" => "mouthRight",
        name => name,
    };
    ARKIT.into_iter().map(in_packet).chain(EYE_ANGLES).map(String::from).collect()
});

pub(crate) struct Packet<'a> {
    pub device: &'a [u8],
    pub subject: &'a [u8],
    /// It has no time yet. While the app sees no face, there is none.
    pub frame: Option<Frame>,
}

fn word(bytes: &mut &[u8]) -> Option<[u8; 4]> {
    bytes.split_off(..4)?.try_into().ok()
}

fn text<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_be_bytes(word(bytes)?) as usize;
    bytes.split_off(..length).filter(|text| text.len() <= 1024)
}

/// `None` if the packet is malformed.
pub(crate) fn parse(mut bytes: &[u8]) -> Option<Packet<'_>> {
    bytes.split_off_first().filter(|&&version| version == VERSION)?;
    let (device, subject) = (text(&mut bytes)?, text(&mut bytes)?);
    if matches!(bytes, [] | [0]) || matches!(bytes.get(16..), Some([] | [0])) {
        return Some(Packet { device, subject, frame: None });
    }
    let [number, fraction, frames, seconds] = [(); 4].map(|()| word(&mut bytes));
    let frame = f64::from(i32::from_be_bytes(number?)) + f64::from(f32::from_be_bytes(fraction?));
    let rate = Rate::new(u32::from_be_bytes(frames?), u32::from_be_bytes(seconds?));
    let rate = rate.filter(|rate| (1.0..=1000.0).contains(&rate.fps()));
    // Tools that imitate the app are careless with time, which costs them only the timecode.
    let is_sound = (0.0..1e10).contains(&frame);
    let timecode = rate.filter(|_| is_sound).map(|rate| Timecode::new(frame, rate, false));

    let count = usize::from(*bytes.split_off_first()?);
    let numbers = bytes.get(..4 * count).filter(|_| count >= ARKIT.len())?.as_chunks().0;
    let mut values: Vec<f64> = numbers.iter().map(|&n| f32::from_be_bytes(n).into()).collect();
    if !values.iter().all(|value| value.abs() <= 10.0) {
        return None;
    }
    values.resize(NAMES.len() + 3, 0.0);
    let angles: Vec<f64> = values.drain(ARKIT.len()..ARKIT.len() + 3).collect();
    let DVec3 { x: yaw, y: pitch, z: roll } = DVec3::from_slice(&angles) * HEAD_SIGNS;
    let head = Some(DQuat::from_euler(EulerRot::YXZ, yaw, pitch, roll));
    let frame = Frame { time: 0.0, names: NAMES.clone(), values, head, timecode };
    Some(Packet { device, subject, frame: Some(frame) })
}
