//! The CMU pronouncing dictionary, searched where it lies.

use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use mimique_core::{Error, Result};
use mimique_speech::{Phone, Sound};

use super::analogy::Analogy;

/// English words and their pronunciations.
///
/// The file is sorted, so opening it is one read. An index is built for the first word it lacks.
pub struct Dictionary {
    text: Vec<u8>,
    analogy: OnceLock<Analogy>,
}

impl Dictionary {
    /// Opens `cmudict-en-us.dict`, or a file like it: sorted, in lower case and in ARPAbet.
    pub fn open(path: &Path) -> Result<Self> {
        let text = std::fs::read(path).map_err(|cause| Error::io(path, &cause))?;
        let dictionary = Self { text, analogy: OnceLock::new() };
        // These lie all over the alphabet, so a file that is cut short or unsorted lacks some.
        let is_whole =
            ["a", "go", "the", "zoo"].iter().all(|word| !dictionary.get(word).is_empty());
        if !is_whole {
            let problem = "this is not the whole CMU dictionary";
            let advice = "delete the asset's folder and run mimique fetch english";
            return Err(Error::input(problem, advice).in_file(path));
        }
        Ok(dictionary)
    }

    /// The ways to say a word in lower case, the most usual first. There are none if it is unknown.
    pub fn get(&self, word: &str) -> Vec<Vec<Sound>> {
        let (mut low, mut high) = (0, self.text.len());
        while low < high {
            let before = self.text[low..(low + high) / 2].iter().rposition(|&byte| byte == b'\n');
            let start = before.map_or(low, |at| low + at + 1);
            let line = line_at(&self.text, start);
            if headword(line) < word.as_bytes() {
                low = start + line.len() + 1;
            } else {
                high = start;
            }
        }
        let lines = self.text[low.min(self.text.len())..].split(|&byte| byte == b'\n');
        let entries = lines.take_while(|line| headword(line) == word.as_bytes()).filter_map(phones);
        entries.map(|phones| phones.into_iter().map(Sound::from).collect()).collect()
    }

    /// How a word of the letters `a` to `z` is probably said, by analogy with the words here.
    pub(super) fn guess(&self, word: &str) -> Vec<Vec<Sound>> {
        self.analogy.get_or_init(|| Analogy::new(&self.text)).guess(&self.text, word)
    }
}

impl fmt::Debug for Dictionary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Dictionary").finish_non_exhaustive()
    }
}

pub(super) fn line_at(text: &[u8], start: usize) -> &[u8] {
    text[start..].split(|&byte| byte == b'\n').next().unwrap_or_default()
}

/// The word of an entry, without the number of its variant.
fn headword(line: &[u8]) -> &[u8] {
    line.split(|byte| matches!(byte, b' ' | b'\t' | b'(')).next().unwrap_or_default()
}

/// The phones of an entry, unless it is damaged.
pub(super) fn phones(line: &[u8]) -> Option<Vec<Phone>> {
    static BY_NAME: OnceLock<[Option<Phone>; 1024]> = OnceLock::new();
    let key =
        |name: &[u8]| name.iter().fold(0, |key, &byte| (key << 5 | usize::from(byte & 31)) % 1024);
    let by_name = BY_NAME.get_or_init(|| {
        let mut table = [None; 1024];
        for phone in Phone::ALL.into_iter().filter(|&phone| phone != Phone::SIL) {
            table[key(phone.name().as_bytes())] = Some(phone);
        }
        table
    });
    let names = line.split(u8::is_ascii_whitespace).skip(1).filter(|name| !name.is_empty());
    let named = |name| by_name[key(name)].filter(|phone| phone.name().as_bytes() == name);
    names.map(named).collect::<Option<Vec<_>>>().filter(|phones| !phones.is_empty())
}
