//! Lip sync: from phones to the jaw, lips and tongue of one rig.

mod articulation;
mod contact;
mod gauge;
mod holds;
mod layering;
mod shapes;
mod solve;
mod teeth;

pub use articulation::articulate;
pub use contact::Lips;
pub use holds::{Hold, holds};
pub use layering::add_speech;
pub use shapes::Shapes;
