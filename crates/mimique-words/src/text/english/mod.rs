//! What English reads in a way of its own: ordinals, years, dates, times and titles.

mod dates;
mod names;

use super::amounts::Amount;
use super::scan::Scanner;
use super::{Form, digits, is_letter, leading};

/// Whether `word`, in lower case, is one of the short words that hold English together.
pub(crate) fn is_function_word(word: &str) -> bool {
    const WORDS: &str = "a an and are as at be but by can did do for from had has have he her his \
        i if in is it its me my no not of on or our she so that the their them then there they this \
        to was we were what when which who will with you your";
    WORDS.split(' ').any(|known| known == word)
}

/// The numbers that start `text`, joined by one of `marks`.
fn joined<'t>(text: &'t str, marks: &[char]) -> (Vec<&'t str>, usize) {
    let (mut parts, mut at) = (vec![digits(text)], digits(text).len());
    let mark = text[at..].chars().next().filter(|mark| marks.contains(mark));
    while let Some(part) = mark.and_then(|mark| text[at..].strip_prefix(mark)).map(digits)
        && !part.is_empty()
        && parts.len() < 5
    {
        parts.push(part);
        at += mark.map_or(0, char::len_utf8) + part.len();
    }
    (parts, at)
}

impl Scanner<'_> {
    pub(super) fn english(&mut self) -> Option<()> {
        if !self.reader.language.is_english() {
            return None;
        }
        if digits(self.rest()).is_empty() {
            let readers = [Self::label, Self::month_first, Self::title, Self::numeral, Self::range];
            return readers.iter().find_map(|read| read(self));
        }
        let readers = [
            Self::time,
            Self::date,
            Self::telephone,
            Self::fraction,
            Self::day_first,
            Self::suffixed,
        ];
        readers.iter().find_map(|read| read(self))
    }

    /// As [`say`](Self::say), and lets the speaker choose `a hundred and one` or `oh`.
    pub(super) fn say_number(&mut self, length: usize, words: &str) -> Option<()> {
        let first = self.tokens.len();
        self.say(length, words);
        let said: Vec<String> =
            self.tokens[first..].iter().map(|token| token.text.clone()).collect();
        for (at, word) in said.iter().enumerate().filter(|_| self.reader.language.is_english()) {
            let other = match (word.as_str(), said.get(at + 1).map(String::as_str)) {
                ("zero", _) => "oh",
                ("one", Some("hundred" | "thousand" | "million")) if at == 0 => "a",
                ("hundred", Some(_)) => "hundred and",
                ("thousand", Some(_)) => "thousand and",
                _ => continue,
            };
            self.tokens[first + at].form = Form::Or(other);
        }
        Some(())
    }

    fn cardinal(&self, number: u64) -> Option<String> {
        self.rules.numbers.spell(number, false)
    }

    fn ordinal(&self, number: u64) -> Option<String> {
        let words = self.cardinal(number)?;
        let endings = [
            ("one", "first"),
            ("two", "second"),
            ("three", "third"),
            ("five", "fifth"),
            ("eight", "eighth"),
            ("nine", "ninth"),
            ("twelve", "twelfth"),
            ("y", "ieth"),
            ("", "th"),
        ];
        endings.iter().find_map(|(old, new)| Some(format!("{}{new}", words.strip_suffix(old)?)))
    }

    /// `555-0123` or `212-555-0123`.
    fn telephone(&mut self) -> Option<()> {
        let (parts, length) = joined(self.rest(), &['-']);
        let lengths: Vec<_> = parts.iter().map(|part| part.len()).collect();
        let is_range = parts.len() == 2 && parts.iter().all(|part| part.ends_with('0'));
        if !lengths.ends_with(&[3, 4]) || is_range {
            return None;
        }
        let groups = parts.iter().map(|part| self.rules.numbers.spell_each(part));
        self.say_number(length, &groups.collect::<Option<Vec<_>>>()?.join(", "))
    }

    /// `3/4`.
    fn fraction(&mut self) -> Option<()> {
        let (parts, length) = joined(self.rest(), &['/']);
        let [above, below] =
            <[&str; 2]>::try_from(parts).ok()?.map(|part| part.parse::<u64>().ok());
        let (above, below) = above.zip(below).filter(|&(a, b)| a < b && (b <= 10 || b == 100))?;
        let part = match below {
            2 => "half".into(),
            4 => "quarter".into(),
            100 => "hundredth".into(),
            _ => self.ordinal(below)?,
        };
        let and =
            if self.before().strip_suffix(' ').is_some_and(|text| text.ends_with(char::is_numeric))
            {
                "and "
            } else {
                ""
            };
        let count = if above == 1 && !and.is_empty() { "a".into() } else { self.cardinal(above)? };
        self.say(length, &format!("{and}{count} {part}{}", if above == 1 { "" } else { "s" }))
    }

    /// `21st`, `1990s`, or a year.
    fn suffixed(&mut self) -> Option<()> {
        let amount = Amount::parse(self.rest(), &self.rules.numbers)?;
        let number: u64 = amount.whole.parse().ok().filter(|_| amount.fractions.is_empty())?;
        let (length, after) = (amount.written.len(), &self.rest()[amount.written.len()..]);
        let suffix = leading(after, |c| is_letter(c) || c == '\'').trim_end_matches('\'');
        let is_year = length == 4 && (1010..2100).contains(&number);
        let plain = if is_year { self.year(number) } else { self.cardinal(number) }?;
        let words = match suffix.to_lowercase().as_str() {
            "st" | "nd" | "rd" | "th" => self.ordinal(number)?,
            "s" | "'s" if number.is_multiple_of(10) && number > 0 => {
                match plain.strip_suffix('y') {
                    Some(stem) => format!("{stem}ies"),
                    None => format!("{plain}s"),
                }
            }
            "'s" => format!("{plain}'s"),
            "" if is_year && self.unit(after).is_none() => plain,
            _ => return None,
        };
        self.say_number(length + suffix.len(), &words)
    }

    /// The dash of `10-20`.
    fn range(&mut self) -> Option<()> {
        let after = self.rest().strip_prefix(['-', '–'])?;
        let from = self.before().trim_end_matches(|c: char| c.is_ascii_digit());
        let is_pair = !from.ends_with(|c| c == '-' || is_letter(c))
            && !after[digits(after).len()..].starts_with('-');
        let is_range = from.len() < self.before().len() && !digits(after).is_empty() && is_pair;
        is_range.then(|| self.say(self.rest().len() - after.len(), "to"))?
    }

    /// `No. 5` or `#5`.
    fn label(&mut self) -> Option<()> {
        let label = ["#", "No.", "№"].into_iter().find(|label| self.rest().starts_with(label))?;
        let is_numbered = !digits(self.rest()[label.len()..].trim_start_matches(' ')).is_empty();
        is_numbered.then(|| self.say(label.len(), "number"))?
    }
}
