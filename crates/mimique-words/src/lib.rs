//! Turns written lines into words and pronunciations.
//!
//! A [`Reader`] takes the tags and stage directions out of a line, reads what is left aloud as its
//! [`Language`] says, and finds each word in a [`Lexicon`] or the [`Dictionary`], or derives it.
//! A line that has no recording gets one from a [`Voice`], or a timing from [`estimate_timing`].

mod language;
mod lexicon;
mod pace;
mod pronounce;
mod reader;
mod text;
mod voice;

pub use language::Language;
pub use lexicon::Lexicon;
pub use pace::estimate_timing;
pub use pronounce::Dictionary;
pub use reader::{Reader, Reading};
pub use text::without_sample_numbers;
pub use voice::Voice;
