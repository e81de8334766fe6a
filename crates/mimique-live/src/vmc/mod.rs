//! The Virtual Motion Capture protocol: OSC messages of expression weights and Unity's bones.

mod read;
mod write;

use glam::DQuat;

pub(crate) use self::read::{Decoder, parse};
pub(crate) use self::write::Encoder;

const WEIGHT: &str = "/VMC/Ext/Blend/Val";
const APPLY: &str = "/VMC/Ext/Blend/Apply";
const BONE: &str = "/VMC/Ext/Bone/Pos";
const TIME: &str = "/VMC/Ext/T";
/// What starts a bundle, before its time tag of eight bytes.
const BUNDLE: &[u8] = b"#bundle\0";

/// A rotation from Unity's axes to ours, or back. There, +X is the character's right.
fn flipped(turn: DQuat) -> DQuat {
    DQuat::from_xyzw(turn.x, -turn.y, -turn.z, turn.w)
}
