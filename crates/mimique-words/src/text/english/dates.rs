//! Years, dates and times of day.

use super::{is_function_word, joined};
use crate::text::amounts::Amount;
use crate::text::scan::Scanner;
use crate::text::{digits, is_letter, leading};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The month that `word` names or abbreviates.
fn month(word: &str) -> Option<&'static str> {
    let is_short = word.len() == 3 || word == "Sept";
    let fits = |month: &&str| {
        *month == word || month.to_uppercase() == word || (is_short && month.starts_with(word))
    };
    MONTHS.into_iter().find(fits)
}

impl Scanner<'_> {
    /// Two digits that follow others, as minutes do.
    fn pair(&self, number: u64) -> Option<String> {
        Some(format!("{}{}", if number < 10 { "oh " } else { "" }, self.cardinal(number)?))
    }

    pub(super) fn year(&self, year: u64) -> Option<String> {
        match (year / 100, year % 100) {
            (0, rest) => self.pair(rest),
            (century, ..10) if century % 10 == 0 => self.cardinal(year),
            (century, 0) => Some(format!("{} hundred", self.cardinal(century)?)),
            (century, rest) => Some(format!("{} {}", self.cardinal(century)?, self.pair(rest)?)),
        }
    }

    /// `7:05`, `12:00:30` or `5pm`.
    pub(super) fn time(&mut self) -> Option<()> {
        let (parts, length) = joined(self.rest(), &[':']);
        let after = &self.rest()[length..];
        let half = ["a.m.", "p.m.", "a.m", "p.m", "am", "pm"].into_iter().find(|half| {
            let split = after.trim_start().split_at_checked(half.len());
            split.is_some_and(|(word, rest)| {
                word.eq_ignore_ascii_case(half) && !rest.starts_with(is_letter)
            })
        });
        let hour = parts[0].parse().ok().filter(|&hour| hour <= 24)?;
        let sixtieths = |part: &&str| part.parse().ok().filter(|&n| n < 60 && part.len() == 2);
        let later: Vec<u64> = parts[1..].iter().map(sixtieths).collect::<Option<_>>()?;
        let minutes = match (&later[..], half) {
            ([] | [0], Some(_)) => String::new(),
            ([], None) => return None,
            ([0], None) => if (1..=12).contains(&hour) { "o'clock" } else { "hundred" }.into(),
            _ => later.iter().map(|&n| self.pair(n)).collect::<Option<Vec<_>>>()?.join(" "),
        };
        let letters = half.map_or(String::new(), |half| format!("{}.m.", &half[..1]));
        let taken = half.map_or(0, |half| after.len() - after.trim_start().len() + half.len());
        self.say(length + taken, &format!("{} {minutes} {letters}", self.cardinal(hour)?));
        self.maybe_stop(|next| is_function_word(&next.to_lowercase()));
        Some(())
    }

    /// `2024-03-05`, or `3/5/2024` with the month first unless the region or the numbers say not.
    pub(super) fn date(&mut self) -> Option<()> {
        let (parts, length) = joined(self.rest(), &['/', '-', '.']);
        let [a, b, c] = <[&str; 3]>::try_from(parts).ok()?;
        let is_slashed = self.rest()[a.len()..].starts_with('/');
        let is_american = matches!(self.reader.language.code(), "en" | "en-us");
        let [x, y, z] = [a.parse::<u64>().ok()?, b.parse().ok()?, c.parse().ok()?];
        let (year, month, day) = match (a.len(), c.len()) {
            (4, 1 | 2) => (x, y, z),
            (_, 2) if !is_slashed => return None,
            (1 | 2, 2 | 4) if y > 12 || (x <= 12 && is_american) => (z, x, y),
            (1 | 2, 2 | 4) => (z, y, x),
            _ => return None,
        };
        let month = MONTHS.get(usize::try_from(month).ok()?.checked_sub(1)?)?;
        let (day, year) = (self.day(day)?, self.year(year)?);
        match is_american {
            true => self.say(length, &format!("{month} {day} {year}")),
            false => self.say(length, &format!("{}{day} of {month} {year}", self.article())),
        }
    }

    fn day(&self, day: u64) -> Option<String> {
        self.ordinal(day).filter(|_| (1..=31).contains(&day))
    }

    fn article(&self) -> &'static str {
        if self.tokens.last().is_some_and(|last| last.text.eq_ignore_ascii_case("the")) {
            ""
        } else {
            "the "
        }
    }

    /// `5 March`.
    pub(super) fn day_first(&mut self) -> Option<()> {
        let day = digits(self.rest());
        let name = leading(self.rest()[day.len()..].strip_prefix(' ')?, is_letter);
        let words =
            format!("{}{} of {}", self.article(), self.day(day.parse().ok()?)?, month(name)?);
        let is_short = name.len() < month(name)?.len();
        let length = day.len() + 1 + name.len();
        self.say(length + usize::from(is_short && self.rest()[length..].starts_with('.')), &words);
        self.maybe_stop(|_| true);
        Some(())
    }

    /// `March 5`, `Mar. 5th` or `Mar. 2024`.
    pub(super) fn month_first(&mut self) -> Option<()> {
        let name = leading(self.rest(), is_letter);
        let after = &self.rest()[name.len()..];
        let after = after
            .strip_prefix(' ')
            .or(after.strip_prefix(". ").filter(|_| name.len() <= 4 && !MONTHS.contains(&name)))?;
        let day = Amount::parse(after, &self.rules.numbers)?.written;
        let (month, start) = (month(name)?, self.rest().len() - after.len());
        let is_bare = !after[day.len()..].starts_with(|c| is_letter(c) || c == ':');
        match day.parse().ok().and_then(|day| self.day(day)).filter(|_| is_bare) {
            Some(ordinal) => self.say(start + day.len(), &format!("{month} {ordinal}")),
            None => self.say(start, month),
        }
    }
}
