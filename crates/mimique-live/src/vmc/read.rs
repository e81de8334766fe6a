//! Gathers a sender's messages into frames.

use std::collections::HashMap;

use glam::{DQuat, DVec3};
use mimique_rig::vocabulary::is_gaze;
use rosc::{OscPacket, OscType};

use super::{APPLY, BONE, BUNDLE, TIME, WEIGHT, flipped};
use crate::Frame;

/// Those that add up to the head's turn, from the hips upwards, and then the eyes.
const BONES: [&str; 7] = ["Spine", "Chest", "UpperChest", "Neck", "Head", "LeftEye", "RightEye"];
const HEAD: usize = 4;
/// The radians that an eye turns at a weight of 1, as Live Link Face relates the two.
const FULL_LOOK: f64 = 0.61;
const MOST_NAMES: usize = 1024;
/// No message that we use is longer, and a longer one could nest arrays deeply.
const LONGEST_MESSAGE: usize = 512;

pub(crate) enum Message {
    Weight(String, f64),
    Apply,
    /// A place in `BONES`, and that bone's turn from its parent.
    Bone(usize, DQuat),
    Time(f64),
}

/// The messages about a face in one datagram, or `None` if any of it is malformed.
///
/// Bundles are opened here, since `rosc` recurses without limit and passes over a damaged tail.
pub(crate) fn parse(datagram: &[u8]) -> Option<Vec<Message>> {
    let (mut messages, mut waiting) = (Vec::new(), vec![datagram]);
    while let Some(element) = waiting.pop() {
        if let Some(bundle) = element.strip_prefix(BUNDLE) {
            let (mut rest, first) = (bundle.get(8..)?, waiting.len());
            while !rest.is_empty() {
                let length = u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?);
                waiting.push(rest.split_off(..length as usize)?);
            }
            waiting[first..].reverse();
            continue;
        }
        let address = &element[..element.iter().position(|&byte| byte == 0)?];
        if !address.starts_with(b"/") || !element.len().is_multiple_of(4) {
            return None;
        }
        if [WEIGHT, APPLY, BONE, TIME].iter().any(|used| used.as_bytes() == address) {
            messages.extend(message(element)?);
        }
    }
    Some(messages)
}

fn number(argument: &OscType) -> Option<f64> {
    let number = match *argument {
        OscType::Float(number) => number.into(),
        OscType::Double(number) => number,
        OscType::Int(number) => number.into(),
        _ => return None,
    };
    number.is_finite().then_some(number)
}

/// `None` if it is malformed, and `Some(None)` for a bone that we don't use.
fn message(bytes: &[u8]) -> Option<Option<Message>> {
    // The oldest OSC leaves out an empty list of types.
    if bytes.starts_with(APPLY.as_bytes()) {
        return Some(Some(Message::Apply));
    }
    let decoded = rosc::decoder::decode_udp(bytes.get(..bytes.len().min(LONGEST_MESSAGE))?);
    let (_, OscPacket::Message(message)) = decoded.ok()? else { return None };
    Some(match (&*message.addr, &message.args[..]) {
        (TIME, [time, ..]) => Some(Message::Time(number(time)?)),
        (WEIGHT, [OscType::String(name), weight, ..]) => {
            Some(Message::Weight(name.clone(), number(weight).filter(|w| w.abs() <= 1000.0)?))
        }
        (BONE, [OscType::String(name), _, _, _, x, y, z, w, ..]) => {
            let Some(bone) = BONES.iter().position(|bone| bone == name) else { return Some(None) };
            let turn = glam::dvec4(number(x)?, number(y)?, number(z)?, number(w)?);
            Some(Message::Bone(bone, flipped(DQuat::from_vec4(turn.normalize_or(glam::DVec4::W)))))
        }
        _ => return None,
    })
}

/// What a sender has said so far. A value holds until it is sent again.
#[derive(Debug, Default)]
pub(crate) struct Decoder {
    frame: Frame,
    places: HashMap<String, usize>,
    bones: [Option<DQuat>; BONES.len()],
    stamp: Option<f64>,
    /// Whether the sender ends its frames. Otherwise one ends when something in it is repeated.
    applies: bool,
    /// The bones, and after them the weights, that have come since the last frame.
    fresh: Vec<usize>,
    /// Whether weights steer the eyes, so that their bones would only repeat them.
    weighs_gaze: bool,
}

impl Decoder {
    /// The frame that `message` ends, if it ends one, with the sender's time.
    pub fn push(&mut self, message: Message) -> Option<(Frame, Option<f64>)> {
        match message {
            Message::Apply => {
                self.applies = true;
                Some(self.finish())
            }
            Message::Time(time) => {
                let ended = self.begin(usize::MAX);
                self.stamp = Some(time);
                ended
            }
            Message::Bone(bone, turn) => {
                let ended = self.begin(bone);
                self.bones[bone] = Some(turn);
                ended
            }
            Message::Weight(name, weight) => {
                let place = self.place(&name)?;
                let ended = self.begin(BONES.len() + place);
                if weight != 0.0 && self.frame.values[place] == 0.0 && !self.weighs_gaze {
                    self.weighs_gaze = is_gaze(&name);
                }
                self.frame.values[place] = weight;
                ended
            }
        }
    }

    fn place(&mut self, name: &str) -> Option<usize> {
        if !self.places.contains_key(name) && self.places.len() < MOST_NAMES {
            self.places.insert(name.into(), self.frame.values.len());
            self.frame.values.push(0.0);
        }
        self.places.get(name).copied()
    }

    fn begin(&mut self, item: usize) -> Option<(Frame, Option<f64>)> {
        if self.applies {
            return None;
        }
        let ended = self.fresh.contains(&item).then(|| self.finish());
        self.fresh.push(item);
        ended
    }

    fn finish(&mut self) -> (Frame, Option<f64>) {
        self.fresh.clear();
        let looks = if self.weighs_gaze { Vec::new() } else { self.looks() };
        if self.frame.names.len() != self.places.len() {
            let mut names = vec![String::new(); self.places.len()];
            self.places.iter().for_each(|(name, &place)| names[place].clone_from(name));
            self.frame.names = names.into();
        }
        let head = self.bones[..=HEAD].iter().flatten().copied().reduce(|a, b| a * b);
        let mut frame = Frame { head, ..self.frame.clone() };
        looks.into_iter().for_each(|(place, weight)| frame.values[place] = weight);
        (frame, self.stamp)
    }

    /// ARKit's weights for the eyes' bones, each with its place.
    fn looks(&mut self) -> Vec<(usize, f64)> {
        let mut looks = Vec::new();
        for (bone, side, outward) in [(HEAD + 1, "Left", 1.0), (HEAD + 2, "Right", -1.0)] {
            let Some(DVec3 { x, y, z }) = self.bones[bone].map(|turn| turn * DVec3::Z) else {
                continue;
            };
            let (out, up) = (outward * x.atan2(z), y.clamp(-1.0, 1.0).asin());
            for (way, angle) in [("Out", out), ("In", -out), ("Up", up), ("Down", -up)] {
                let place = self.place(&format!("eyeLook{way}{side}"));
                looks.extend(place.map(|place| (place, (angle / FULL_LOOK).clamp(0.0, 1.0))));
            }
        }
        looks
    }
}
