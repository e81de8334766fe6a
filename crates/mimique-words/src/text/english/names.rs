//! The titles and numerals that go with names.

use super::is_function_word;
use crate::text::scan::Scanner;
use crate::text::{is_letter, leading, next_word};

/// Words that are numbered, as in `Act IV`, where a name would take `the fourth`.
const NUMBERED: &str = "act appendix book chapter class episode level mark part phase scene \
    section stage tier type volume war";

/// The value of a Roman numeral from 1 to 39.
fn roman(word: &str) -> Option<u64> {
    let ones = word.trim_start_matches('X');
    let all = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"];
    let value = 10 * (word.len() - ones.len()) + all.iter().position(|&known| known == ones)?;
    (1..40).contains(&value).then_some(value as u64)
}

impl Scanner<'_> {
    /// Whether the last word looks like a name that this one continues.
    fn follows_name(&self) -> bool {
        self.tokens.last().is_some_and(|last| {
            let is_name = last.text.starts_with(char::is_uppercase) && self.has_lower_case;
            is_name && last.marks == " " && !is_function_word(&last.text.to_lowercase())
        })
    }

    /// `St.` and `Dr.`, which are titles before a name and roads after one.
    pub(super) fn title(&mut self) -> Option<()> {
        let word = leading(self.rest(), is_letter);
        let (title, road) = match word.to_lowercase().as_str() {
            "st" => ("saint", "street"),
            "dr" => ("doctor", "drive"),
            _ => return None,
        };
        let length = word.len() + usize::from(self.rest()[word.len()..].starts_with('.'));
        let next = next_word(&self.rest()[length..]);
        // The first word of a sentence has a capital whether or not it is a name.
        let is_second =
            self.tokens.iter().rev().nth(1).is_none_or(|word| word.marks.contains(['.', '!', '?']));
        let is_named = next.starts_with(char::is_uppercase)
            && (is_second || !is_function_word(&next.to_lowercase()));
        let is_numbered =
            self.before().trim_end().trim_end_matches(is_letter).ends_with(char::is_numeric);
        let is_road = !is_named && (self.follows_name() || is_numbered);
        self.say(length, if is_road { road } else { title });
        self.maybe_stop(|_| is_road);
        Some(())
    }

    /// `Henry VIII` or `Act IV`.
    pub(super) fn numeral(&mut self) -> Option<()> {
        let word = leading(self.rest(), is_letter);
        let (number, last) = (roman(word)?, self.tokens.last().filter(|last| last.marks == " ")?);
        let is_numbered = NUMBERED.split(' ').any(|noun| noun.eq_ignore_ascii_case(&last.text));
        // `I` is nearly always the pronoun, as in `the part I like`, and `X` a letter.
        let is_sure = word.len() > 1 || (word == "V" && self.follows_name());
        let goes_on = !next_word(&self.rest()[word.len()..]).is_empty()
            || self.rest()[word.len()..].starts_with('\'');
        if is_numbered && (is_sure || (self.follows_name() && (!goes_on || last.text == "War"))) {
            return self.say(word.len(), &self.cardinal(number)?);
        }
        let words = format!("the {}", self.ordinal(number)?);
        let possessive = if self.rest()[word.len()..].starts_with("'s") { "'s" } else { "" };
        (is_sure && self.follows_name())
            .then(|| self.say(word.len() + possessive.len(), &(words + possessive)))?
    }
}
