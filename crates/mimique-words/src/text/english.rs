//! What English reads in a way of its own: ordinals, years, dates, times and titles.

use super::amounts::Amount;
use super::scan::Scanner;
use super::{Form, digits, is_letter, leading, next_word};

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

/// Words that are numbered, as in `Act IV`, where a name would take `the fourth`.
const NUMBERED: &str = "act appendix book chapter class episode level mark part phase scene \
    section stage tier type volume war";

/// Whether `word`, in lower case, is one of the short words that hold English together.
pub(crate) fn is_function_word(word: &str) -> bool {
    const WORDS: &str = "a an and are as at be but by can did do for from had has have he her his \
        i if in is it its me my no not of on or our she so that the their them then there they this \
        to was we were what when which who will with you your";
    WORDS.split(' ').any(|known| known == word)
}

/// The month that `word` names or abbreviates.
fn month(word: &str) -> Option<&'static str> {
    let is_short = word.len() == 3 || word == "Sept";
    let fits = |month: &&str| {
        *month == word || month.to_uppercase() == word || (is_short && month.starts_with(word))
    };
    MONTHS.into_iter().find(fits)
}

/// The value of a Roman numeral from 1 to 39.
fn roman(word: &str) -> Option<u64> {
    let ones = word.trim_start_matches('X');
    let all = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"];
    let value = 10 * (word.len() - ones.len()) + all.iter().position(|&known| known == ones)?;
    (1..40).contains(&value).then_some(value as u64)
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

    /// Two digits that follow others, as minutes do.
    fn pair(&self, number: u64) -> Option<String> {
        Some(format!("{}{}", if number < 10 { "oh " } else { "" }, self.cardinal(number)?))
    }

    fn year(&self, year: u64) -> Option<String> {
        match (year / 100, year % 100) {
            (0, rest) => self.pair(rest),
            (century, ..10) if century % 10 == 0 => self.cardinal(year),
            (century, 0) => Some(format!("{} hundred", self.cardinal(century)?)),
            (century, rest) => Some(format!("{} {}", self.cardinal(century)?, self.pair(rest)?)),
        }
    }

    /// `7:05`, `12:00:30` or `5pm`.
    fn time(&mut self) -> Option<()> {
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
    fn date(&mut self) -> Option<()> {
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
    fn day_first(&mut self) -> Option<()> {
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
    fn month_first(&mut self) -> Option<()> {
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
            "s" | "'s" if number % 10 == 0 && number > 0 => match plain.strip_suffix('y') {
                Some(stem) => format!("{stem}ies"),
                None => format!("{plain}s"),
            },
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
        let label =
            ["#", "No.", "no.", "№"].into_iter().find(|label| self.rest().starts_with(label))?;
        let is_numbered = !digits(self.rest()[label.len()..].trim_start_matches(' ')).is_empty();
        is_numbered.then(|| self.say(label.len(), "number"))?
    }

    /// Whether the last word looks like a name that this one continues.
    fn follows_name(&self) -> bool {
        self.tokens.last().is_some_and(|last| {
            let is_name = last.text.starts_with(char::is_uppercase) && self.has_lower_case;
            is_name && last.marks == " " && !is_function_word(&last.text.to_lowercase())
        })
    }

    /// `St.` and `Dr.`, which are titles before a name and roads after one.
    fn title(&mut self) -> Option<()> {
        let word = leading(self.rest(), is_letter);
        let (title, road) = match word.to_lowercase().as_str() {
            "st" => ("saint", "street"),
            "dr" => ("doctor", "drive"),
            _ => return None,
        };
        let length = word.len() + usize::from(self.rest()[word.len()..].starts_with('.'));
        let next = next_word(&self.rest()[length..]);
        let is_named =
            next.starts_with(char::is_uppercase) && !is_function_word(&next.to_lowercase());
        let is_numbered =
            self.before().trim_end().trim_end_matches(is_letter).ends_with(char::is_numeric);
        let is_road = !is_named && (self.follows_name() || is_numbered);
        self.say(length, if is_road { road } else { title });
        self.maybe_stop(|_| is_road);
        Some(())
    }

    /// `Henry VIII` or `Act IV`.
    fn numeral(&mut self) -> Option<()> {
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
