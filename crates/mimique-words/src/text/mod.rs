//! From a written line to the words that are spoken.

mod amounts;
mod english;
mod markup;
mod numbers;
mod scan;
mod substitutions;
mod tag;

use std::ops::Range;

pub(crate) use amounts::Unit;
pub(crate) use english::is_function_word;
pub(crate) use markup::Markup;
pub use markup::without_sample_numbers;
pub(crate) use numbers::Numbers;
pub(crate) use scan::scan;
pub(crate) use substitutions::Substitutions;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A word to be spoken.
#[derive(Debug)]
pub(crate) struct Token {
    /// Its spelling, in the writer's case.
    pub text: String,
    pub form: Form,
    /// The bytes that it was read from. The words of a number share theirs.
    pub span: Range<usize>,
    /// The spaces and punctuation after it.
    pub marks: String,
}

/// What is known of how a token is said.
#[derive(Debug, PartialEq)]
pub(crate) enum Form {
    Plain,
    /// Letter by letter.
    Letters,
    /// As a word, or letter by letter.
    Capitals,
    /// As itself, or as these words.
    Or(&'static str),
    /// As the start of this word.
    Stutter(String),
}

/// `text` with composed accents, and one form for each kind of quotation mark, space and hyphen.
pub(crate) fn tidy(text: &str) -> String {
    let plain = |c: char| match c {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        '‘' | '’' | '‚' | '‛' | 'ʼ' | '´' | '`' => Some('\''),
        '“' | '”' | '„' | '‟' | '«' | '»' => Some('"'),
        '\u{2010}' | '\u{2011}' | '\u{2212}' => Some('-'),
        '\n' => Some(c),
        // Wide angle brackets are quotation marks, never tags.
        '＜' | '＞' => Some('"'),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0),
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    };
    text.nfc().filter_map(plain).collect()
}

/// A letter in lower case without its accents, in plain Latin letters where it is one.
pub(crate) fn unaccented(letter: char) -> String {
    match letter {
        'ß' => "ss".into(),
        'æ' => "ae".into(),
        'œ' => "oe".into(),
        'ø' => "o".into(),
        'ł' => "l".into(),
        'đ' => "d".into(),
        'ð' | 'þ' => "th".into(),
        'ı' => "i".into(),
        _ => {
            letter.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase).collect()
        }
    }
}

fn is_letter(c: char) -> bool {
    // Emoji are followed by variation selectors, which count as combining marks.
    c.is_alphabetic() || (is_combining_mark(c) && c < '\u{2000}')
}

/// The longest start of `text` whose characters are all `wanted`.
fn leading(text: &str, wanted: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !wanted(c)).unwrap_or(text.len())]
}

fn digits(text: &str) -> &str {
    leading(text, |c| c.is_ascii_digit())
}

/// The first run of letters, after any spaces.
fn next_word(text: &str) -> &str {
    leading(text.trim_start(), is_letter)
}
