//! Live facial capture: Live Link Face, VMC or a microphone, on any rig.
//!
//! A [`Receiver`] turns datagrams into [`Frame`]s, and a [`Voice`] turns sound into them. A
//! [`Puppet`] takes off the performer's [`Neutral`], [filters](Filter) each frame and poses its
//! rig. None of those touches a socket or reads a clock: a [`Session`] does that for them.

mod address;
mod filter;
mod frame;
mod live_link;
mod neutral;
mod puppet;
mod receiver;
mod recording;
mod session;
mod vmc;
mod voice;

pub use address::Addresses;
pub use filter::Filter;
pub use frame::Frame;
pub use neutral::Neutral;
pub use puppet::{Puppet, PuppetOptions};
pub use receiver::{Counts, Receiver};
pub use session::{Session, Source, Stage, Status};
pub use voice::Voice;
