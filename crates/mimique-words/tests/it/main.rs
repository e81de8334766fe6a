//! Tests of `mimique-words` through its public interface.

mod aloud;
mod held_out;
mod languages;
mod lexicons;
mod placeholders;
mod tags;
mod unknown_words;

use std::sync::OnceLock;

use mimique_speech::Sound;
use mimique_words::{Dictionary, Language, Reader, Reading};

fn dictionary() -> Option<&'static Dictionary> {
    static DICTIONARY: OnceLock<Dictionary> = OnceLock::new();
    let path = mimique_testkit::english()?.join("cmudict-en-us.dict");
    Some(DICTIONARY.get_or_init(|| Dictionary::open(&path).unwrap()))
}

fn bare(language: &Language) -> Reader<'_> {
    Reader { language, dictionary: None, lexicon: None }
}

/// `text` in English, without the dictionary.
fn read(text: &str) -> Reading {
    bare(&Language::default()).read(text).unwrap()
}

fn words(reading: &Reading) -> String {
    reading.script.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

fn names(sounds: &[Sound]) -> String {
    sounds.iter().map(|sound| sound.phone.name()).collect::<Vec<_>>().join(" ")
}

/// The first pronunciation of each word, with commas between them.
fn phones(reading: &Reading) -> String {
    let words = reading.script.words.iter().map(|word| names(&word.pronunciations[0]));
    words.collect::<Vec<_>>().join(", ")
}

/// The fewest insertions, deletions and substitutions that turn `a` into `b`.
fn distance<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for ours in a {
        let mut diagonal = row[0];
        row[0] += 1;
        for (at, theirs) in b.iter().enumerate() {
            let least = (diagonal + usize::from(ours != theirs)).min(row[at].min(row[at + 1]) + 1);
            diagonal = std::mem::replace(&mut row[at + 1], least);
        }
    }
    row[b.len()]
}
