//! What a line says, and how its writer wants it acted.

use std::ops::Range;

use crate::Sound;

/// A written line, read aloud.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// The spoken words: `$5` is two of them.
    pub words: Vec<Word>,
    /// The sentences, which cover the words in order.
    pub sentences: Vec<Sentence>,
    /// The tags, in the order that they open.
    pub cues: Vec<Cue>,
}

/// A spoken word.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// Its spelling, in lower case.
    pub text: String,
    /// The ways to say it, the most usual first. There are none in a language that we can't pronounce.
    pub pronunciations: Vec<Vec<Sound>>,
    /// Whether those were derived from the spelling.
    pub guessed: bool,
    /// Whether punctuation follows it.
    pub pause_after: bool,
}

/// A run of words that ends in a full stop or the like.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sentence {
    /// Indices into the script's words.
    pub words: Range<usize>,
    /// What its closing mark makes it.
    pub kind: SentenceKind,
}

/// What a sentence's closing mark makes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SentenceKind {
    /// A full stop, or no mark.
    #[default]
    Statement,
    /// A question mark.
    Question,
    /// An exclamation mark.
    Exclamation,
}

/// A tag in the text.
#[derive(Clone, Debug, PartialEq)]
pub struct Cue {
    /// The words inside it. An empty range is the moment before the word at its start.
    pub words: Range<usize>,
    /// What it asks for.
    pub kind: CueKind,
    /// How strongly: 1 unless the tag says otherwise.
    pub amount: f64,
    /// Where it stands in the text, for messages, such as `line 2, column 7`.
    pub place: String,
}

/// What a tag asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CueKind {
    /// Another emotion, such as `angry` or `angry.stern`.
    Emotion(String),
    /// Emphasis.
    Emphasis,
    /// The curve of this name, at the cue's amount.
    Curve(String),
    /// The gesture of this name, such as `nod`.
    Gesture(String),
}
