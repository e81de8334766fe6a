//! What an animator's hand does to curves and poses.
//!
//! [`keys`] edits a curve. A [`Dragger`] finds the controls that take skin where it is pulled, and
//! a [`Jaw`] moves the mandible inside its envelope. A pose is a value for each of a rig's controls.

mod drag;
mod jaw;
pub mod keys;
mod probes;

pub use drag::Dragger;
pub use jaw::{Jaw, JawPlane};
pub use probes::Probes;
