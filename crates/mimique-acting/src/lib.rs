//! Turns timed phones into a facial performance.
//!
//! An [`Actor`] is made once for a rig. For each [`Line`] it samples emotion, gestures and
//! co-articulated speech, corrects the lips on the rig's own mesh, and reduces the result to keys.

mod acting;
mod actor;
mod controls;
mod delivery;
mod direction;
mod emotion;
mod joints;
mod keys;
mod line;
mod map;
mod mouth;
mod pivot;
mod reading;
mod retime;
mod stage;

pub use actor::Actor;
pub use emotion::Emotions;
pub use joints::drive_joints;
pub use line::{Line, Options};
pub use map::PhonemeMap;
pub use pivot::find as head_pivot;
