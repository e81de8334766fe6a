//! The data that the speech crates share.
//!
//! A written line becomes a [`Script`], its audio gives a [`Timing`] and a [`Prosody`], and
//! those three make a performance. Times are seconds from the start of the audio.

mod notation;
mod phone;
mod script;
mod timing;

pub use notation::Notation;
pub use phone::{Phone, Sound};
pub use script::{Cue, CueKind, Script, Sentence, SentenceKind, Word};
pub use timing::{Prosody, TimedPhone, TimedWord, Timing};
