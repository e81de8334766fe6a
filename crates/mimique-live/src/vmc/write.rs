//! A posed rig as datagrams for another program.

use glam::{DQuat, DVec3};
use mimique_rig::{Pose, Rig};
use rosc::{OscMessage, OscPacket, OscType};

use super::{APPLY, BONE, BUNDLE, TIME, WEIGHT, flipped};

/// It fits one Ethernet frame, and the buffer of any receiver.
const LONGEST_DATAGRAM: usize = 1400;
/// The head's place above the neck, for a rig that doesn't say. Receivers apply positions too.
const USUAL_HEAD: DVec3 = DVec3::new(0.0, 0.08, 0.0);

/// The protocol asks for VRM 0's spelling of the presets. Each row has that, then the others.
const PRESETS: [&str; 17] = [
    "A aa",
    "I ih",
    "U ou",
    "E ee",
    "O oh",
    "Joy happy",
    "Angry",
    "Sorrow sad",
    "Fun relaxed",
    "Neutral",
    "Blink",
    "Blink_L blinkLeft",
    "Blink_R blinkRight",
    "LookUp",
    "LookDown",
    "LookLeft",
    "LookRight",
];

#[derive(Debug)]
struct Eye {
    name: &'static str,
    joint: usize,
    parent: usize,
    offset: DVec3,
}

/// Knows one rig's names and bones.
#[derive(Debug)]
pub(crate) struct Encoder {
    names: Vec<String>,
    head_offset: DVec3,
    eyes: Vec<Eye>,
}

impl Encoder {
    pub fn new(rig: &Rig) -> Self {
        let spelling = |name: &String| {
            let is_it = |row: &&str| row.split(' ').any(|each| each.eq_ignore_ascii_case(name));
            let row = PRESETS.into_iter().find(is_it);
            row.and_then(|row| row.split(' ').next()).unwrap_or(name).to_owned()
        };
        let joints = &rig.skeleton.joints;
        let offset = |joint: usize| Some(joints[joint].pivot - joints[joints[joint].parent?].pivot);
        let eye = |joint: usize| {
            let name = joints[joint].name.to_lowercase();
            let is_eye = name.contains("eye") && !name.contains("lid") && !name.contains("brow");
            let offset = offset(joint).filter(|_| is_eye && !joints[joint].drives.is_empty())?;
            let name = if offset.x > 0.0 { "LeftEye" } else { "RightEye" };
            Some(Eye { name, joint, parent: joints[joint].parent?, offset })
        };
        Self {
            names: rig.graph.controls().map(|node| spelling(&node.name)).collect(),
            head_offset: rig.neck().and_then(|neck| offset(neck.joint)).unwrap_or(USUAL_HEAD),
            eyes: (0..joints.len()).filter_map(eye).collect(),
        }
    }

    /// The bundles of one frame, given some controls' numbers and values, and every joint's motion.
    pub fn encode(
        &self,
        time: f64,
        weights: impl Iterator<Item = (usize, f64)>,
        head: Option<DQuat>,
        motions: &[Pose],
    ) -> Vec<Vec<u8>> {
        let float = |number: f64| OscType::Float(number as f32);
        let bone = |name: &str, at: DVec3, turn: DQuat| {
            let numbers = [-at.x, at.y, at.z].into_iter().chain(flipped(turn).to_array());
            (BONE, [OscType::String(name.into())].into_iter().chain(numbers.map(float)).collect())
        };
        let mut messages = vec![("/VMC/Ext/OK", vec![OscType::Int(1)]), (TIME, vec![float(time)])];
        messages.extend(head.map(|turn| bone("Head", self.head_offset, turn)));
        for Eye { name, joint, parent, offset } in &self.eyes {
            let turn = motions[*parent].rotation.conjugate() * motions[*joint].rotation;
            messages.push(bone(name, *offset, turn));
        }
        for (control, value) in weights {
            let name = OscType::String(self.names[control].clone());
            messages.push((WEIGHT, vec![name, float(value)]));
        }
        messages.push((APPLY, Vec::new()));

        // A time tag of 1 means at once.
        let empty = || [BUNDLE, &1u64.to_be_bytes()].concat();
        let (mut datagrams, mut last) = (Vec::new(), empty());
        for (address, args) in messages {
            let message = OscPacket::Message(OscMessage { addr: address.into(), args });
            let Ok(bytes) = rosc::encoder::encode(&message) else { continue };
            if last.len() + 4 + bytes.len() > LONGEST_DATAGRAM {
                datagrams.push(std::mem::replace(&mut last, empty()));
            }
            last.extend((bytes.len() as u32).to_be_bytes().into_iter().chain(bytes));
        }
        datagrams.push(last);
        datagrams
    }
}
