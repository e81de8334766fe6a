//! Rules that turn letters into sounds, each in a context of other letters.

use std::collections::BTreeMap;

use mimique_core::{Error, Result};
use mimique_speech::Sound;

use crate::lexicon::sounds;
use crate::text::{tidy, unaccented};

/// The start or end of a word, in a rule.
const EDGE: char = '#';

#[derive(Clone, Debug, Default)]
pub(crate) struct Spelling {
    /// The letters that each capital stands for.
    classes: BTreeMap<char, String>,
    /// The rules by their first letter, with the one to try first at the end.
    rules: BTreeMap<char, Vec<Rule>>,
}

#[derive(Clone, Debug)]
struct Rule {
    /// Nearest first, as is `after`.
    before: Vec<Step>,
    letters: Vec<char>,
    after: Vec<Step>,
    sounds: Vec<Sound>,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    symbol: char,
    /// Whether it may stand any number of times, or not at all.
    repeats: bool,
}

impl Spelling {
    pub fn define(&mut self, classes: BTreeMap<char, String>) {
        self.classes.extend(classes.into_iter().map(|(name, letters)| (name, tidy(&letters))));
    }

    /// Adds a rule such as `V(s)V (zz) = z`, to be tried before the others.
    pub fn prepend(&mut self, rule: &str) -> Result<()> {
        let wrong = |problem: String| {
            Error::input(problem, "write letters = phones, or before(letters)after = phones")
        };
        let (patterns, phones) =
            rule.split_once('=').ok_or_else(|| wrong(format!("the rule \"{rule}\" has no =")))?;
        let sounds = sounds(phones)?;
        for pattern in tidy(patterns).split_whitespace().rev() {
            let (before, rest) = pattern.split_once('(').unwrap_or(("", pattern));
            let (letters, after) = rest.split_once(')').unwrap_or((rest, ""));
            let is_letter = |c: char| (c.is_alphabetic() && !c.is_uppercase()) || c == '\'';
            let is_known = |c: char| is_letter(c) || c == EDGE || self.classes.contains_key(&c);
            let context = before.chars().chain(after.chars()).filter(|&c| c != '*');
            let unknown = context.filter(|&c| !is_known(c));
            if let Some(odd) = unknown.chain(letters.chars().filter(|&c| !is_letter(c))).next() {
                return Err(wrong(format!("\"{pattern}\" has {odd:?} where it means nothing")));
            }
            let Some(first) = letters.chars().next() else {
                return Err(wrong(format!("\"{pattern}\" has no letters")));
            };
            let (mut before, after) = (steps(before), steps(after));
            before.reverse();
            let rule =
                Rule { before, letters: letters.chars().collect(), after, sounds: sounds.clone() };
            self.rules.entry(first).or_default().push(rule);
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// The sounds of a word in lower case, or `None` if it has a letter that no rule reads.
    pub fn read(&self, word: &str) -> Option<Vec<Sound>> {
        // An accented letter may have rules for some contexts only.
        self.apply(word).or_else(|| self.apply(&word.chars().map(unaccented).collect::<String>()))
    }

    fn apply(&self, word: &str) -> Option<Vec<Sound>> {
        let mut letters = vec![EDGE];
        for letter in word.chars() {
            match self.rules.contains_key(&letter) {
                true => letters.push(letter),
                false if letter.is_alphanumeric() => letters.extend(unaccented(letter).chars()),
                false => {}
            }
        }
        letters.push(EDGE);
        let backwards: Vec<char> = letters.iter().rev().copied().collect();
        let (mut sounds, mut at) = (Vec::<Sound>::new(), 1);
        while at + 1 < letters.len() {
            let rule = self.rules.get(&letters[at])?.iter().rev().find(|rule| {
                letters[at..].starts_with(&rule.letters)
                    && self.fits(&rule.after, &letters[at + rule.letters.len()..])
                    && self.fits(&rule.before, &backwards[letters.len() - at..])
            })?;
            sounds.extend(&rule.sounds);
            at += rule.letters.len();
        }
        // A doubled letter is one movement of the mouth.
        sounds.dedup_by_key(|sound| sound.phone);
        Some(sounds)
    }

    fn fits(&self, steps: &[Step], letters: &[char]) -> bool {
        let Some((step, later)) = steps.split_first() else { return true };
        let matches = |letter: &&char| match self.classes.get(&step.symbol) {
            Some(class) => class.contains(**letter),
            None => step.symbol == **letter,
        };
        // No word has a longer run, and the limit keeps a held key from taking for ever.
        let (least, most) = if step.repeats { (0, 8) } else { (1, 1) };
        let run = letters.iter().take(most).take_while(matches).count();
        (least..=run).any(|taken| self.fits(later, &letters[taken..]))
    }
}

fn steps(context: &str) -> Vec<Step> {
    let symbols = context.char_indices().filter(|pair| pair.1 != '*');
    let repeats = |at: usize, symbol: char| context[at + symbol.len_utf8()..].starts_with('*');
    symbols.map(|(at, symbol)| Step { symbol, repeats: repeats(at, symbol) }).collect()
}
