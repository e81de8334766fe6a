//! A user's own pronunciations.

use std::collections::BTreeMap;

use mimique_core::{Error, Result};
use mimique_speech::{Notation, Phone, Sound};

use crate::text::tidy;

/// Pronunciations that take the place of the dictionary's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lexicon(BTreeMap<String, Vec<Vec<Sound>>>);

impl Lexicon {
    /// Reads a word and its phones from each line, in ARPAbet or the IPA.
    pub fn parse(text: &str) -> Result<Self> {
        let mut lexicon = Self::default();
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').split('\n')) {
            lexicon.add_line(line).map_err(|error| error.at(format!("line {number}")))?;
        }
        Ok(lexicon)
    }

    /// Takes on the words of `other`, in place of its own.
    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn add_line(&mut self, line: &str) -> Result<()> {
        let is_gap = |c: char| c.is_whitespace() || "=,;\"“”".contains(c);
        let line = line.split(" #").next().unwrap_or(line).split("\t#").next().unwrap_or(line);
        let is_comment = ["#", ";;;"].iter().any(|start| line.trim_start().starts_with(start));
        let line = line.trim_matches(is_gap);
        if line.is_empty() || is_comment {
            return Ok(());
        }
        let Some((word, phones)) = line.split_once(is_gap) else {
            let advice = "write the word, a space and its phones, as in: tomato T AH M AA T OW";
            return Err(Error::input(format!("\"{line}\" has no phones"), advice));
        };
        let phones = phones.trim_start_matches(is_gap);
        let is_heading = ["pronunciation", "phones", "phonemes", "ipa", "arpabet"]
            .iter()
            .any(|heading| heading.eq_ignore_ascii_case(phones));
        if is_heading && self.0.is_empty() {
            return Ok(());
        }
        // A second word would pass for phones, since most letters are symbols of the IPA.
        let after_word = line[word.len()..].trim_start_matches(' ');
        if after_word.starts_with(char::is_alphabetic)
            && after_word.contains(['\t', '=', '/', ',', ';'])
        {
            let advice = "give each word, and each way to say it, a line of its own";
            return Err(Error::input("the entry has more than a word and its phones", advice));
        }
        // Aligners' dictionaries put probabilities before the phones.
        let is_number =
            |part: &&str| part.starts_with(['0', '1', '2']) && part.parse::<f32>().is_ok();
        let phones: Vec<_> = phones.split_whitespace().skip_while(is_number).collect();
        let numbered = word.strip_suffix(')').and_then(|word| word.rsplit_once('('));
        let word = numbered.filter(|(_, n)| n.parse::<u8>().is_ok()).map_or(word, |pair| pair.0);
        self.add(word, &phones.join(" "))
    }

    /// Adds a way to say `word`.
    pub(crate) fn add(&mut self, word: &str, phones: &str) -> Result<()> {
        let mut sounds = sounds(phones)?;
        sounds.retain(|sound| sound.phone != Phone::SIL);
        if sounds.is_empty() {
            return Err(Error::input(format!("\"{word}\" has no phones"), "add them after it"));
        }
        let variants = self.0.entry(tidy(word).to_lowercase()).or_default();
        if !variants.contains(&sounds) {
            variants.push(sounds);
        }
        Ok(())
    }

    /// The ways to say a word in lower case.
    pub(crate) fn get(&self, word: &str) -> Option<&[Vec<Sound>]> {
        self.0.get(word).map(Vec::as_slice)
    }
}

/// The sounds of `phones`: ARPAbet if it has capitals or is made of ARPAbet's names, or else IPA.
pub(crate) fn sounds(phones: &str) -> Result<Vec<Sound>> {
    let phones = phones.trim();
    let bare = phones.trim_matches(['/', '[', ']']);
    let is_name = |name: &str| Phone::named(name.trim_end_matches(['0', '1', '2'])).is_some();
    // Every ARPAbet vowel has two letters, which tells `k y uw` from the IPA's `t y`.
    let is_lower_arpabet =
        bare.split_whitespace().all(is_name) && bare.split_whitespace().any(|name| name.len() > 1);
    let is_arpabet = bare.contains(|c: char| c.is_ascii_uppercase())
        || (is_lower_arpabet && bare == phones && bare.contains(' '));
    let unknown = |symbol: &str| {
        let (alphabet, advice) = match is_arpabet {
            true => ("ARPAbet", "write phones such as T AH0 M EY1 T OW0, with spaces between them"),
            false => ("the IPA", "write the IPA as in /təˈmeɪtoʊ/, or ARPAbet in capitals"),
        };
        Error::input(format!("\"{symbol}\" is not a phone of {alphabet}"), advice)
    };
    let notation = if is_arpabet { Notation::Arpabet } else { Notation::Ipa };
    // Labels in TextGrids may join consonants, but here that is a slip.
    let mut names = bare.split_whitespace().filter(|_| is_arpabet);
    if let Some(joined) = names.find(|name| notation.sounds(name).is_ok_and(|all| all.len() > 1)) {
        return Err(unknown(joined));
    }
    notation.sounds(bare).map_err(|symbol| unknown(&symbol))
}
