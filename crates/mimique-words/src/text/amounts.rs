//! Reads a number with its sign, decimals and unit or currency, in any language.

use mimique_core::{Error, Result};

use super::scan::Scanner;
use super::substitutions::runs_on;
use super::{Numbers, digits, next_word};

/// A unit or a currency.
#[derive(Clone, Debug)]
pub(crate) struct Unit {
    /// Its singular and plural, and those of its hundredth if it is money.
    names: Vec<String>,
    /// Whether its symbol may come before the number.
    leads: bool,
}

impl Unit {
    pub fn parse(symbol: &str, names: &str) -> Result<Self> {
        let mut names: Vec<String> = names.split('|').map(|name| name.trim().into()).collect();
        if names.len() == 1 {
            names.push(names[0].clone());
        }
        if !matches!(names.len(), 2 | 4) || symbol.is_empty() {
            let advice =
                "give a singular and a plural, as in \"$\" = \"dollar|dollars|cent|cents\"";
            return Err(Error::input(format!("the unit \"{symbol}\" is malformed"), advice));
        }
        let is_currency = |c| matches!(c, '$' | '£' | '¥' | '\u{20a0}'..='\u{20cf}');
        Ok(Self { leads: names.len() == 4 || symbol.contains(is_currency), names })
    }
}

/// A number as it is written.
pub(super) struct Amount<'t> {
    /// Its whole part, without separators.
    pub whole: String,
    /// The digits after each decimal mark. A version has several.
    pub fractions: Vec<&'t str>,
    /// The text that it was read from.
    pub written: &'t str,
}

impl<'t> Amount<'t> {
    pub fn parse(text: &'t str, numbers: &Numbers) -> Option<Self> {
        let (separators, marks): (&[char], &[char]) =
            if numbers.decimal_comma { (&['.', ' '], &[',', '.']) } else { (&[','], &['.']) };
        let after = |at: usize, any: &[char]| text[at..].strip_prefix(any).map_or("", digits);
        let (mut whole, mut fractions) = (digits(text).to_owned(), Vec::new());
        let mut at = whole.len();
        let may_group = matches!(at, 1..=3) && !whole.starts_with('0');
        while may_group && after(at, separators).len() == 3 {
            whole += after(at, separators);
            at += 4;
        }
        while !after(at, marks).is_empty() {
            fractions.push(after(at, marks));
            at += 1 + after(at, marks).len();
        }
        (at > 0).then_some(Self { whole, fractions, written: &text[..at] })
    }

    fn spell(&self, numbers: &Numbers, is_followed: bool) -> Option<String> {
        // Codes and telephone numbers are read a digit at a time.
        let is_code = self.whole.starts_with('0') || digits(self.written).len() > 9;
        let number = self.whole.parse().ok().filter(|_| !is_code);
        let whole = number.and_then(|n| numbers.spell(n, is_followed && self.fractions.is_empty()));
        let mut words = whole.or_else(|| numbers.spell_each(&self.whole))?;
        for fraction in &self.fractions {
            words += &format!(" {} {}", numbers.point, numbers.spell_each(fraction)?);
        }
        Some(words)
    }

    fn spell_with(&self, unit: &Unit, numbers: &Numbers) -> Option<String> {
        let counted = |number: u64, names: &[String]| {
            Some(format!("{} {}", numbers.spell(number, true)?, names[usize::from(number != 1)]))
        };
        let whole = if self.whole.is_empty() { Ok(0) } else { self.whole.parse() };
        match (whole, &self.fractions[..]) {
            (Ok(1), []) => counted(1, &unit.names),
            (Ok(whole), [cents]) if cents.len() == 2 && unit.names.len() == 4 => {
                let (major, minor) = unit.names.split_at(2);
                match (whole, cents.parse().ok()?) {
                    (_, 0) => counted(whole, major),
                    (0, cents) => counted(cents, minor),
                    (_, cents) => Some(
                        [counted(whole, major)?, numbers.and.clone(), counted(cents, minor)?]
                            .join(" "),
                    ),
                }
            }
            _ => Some(format!("{} {}", self.spell(numbers, true)?, unit.names[1])),
        }
    }
}

impl<'a> Scanner<'a> {
    /// The unit that starts `text`, after a space at most, and the length of both.
    pub(super) fn unit(&self, text: &str) -> Option<(&'a Unit, usize)> {
        let bare = text.strip_prefix(' ').unwrap_or(text);
        // Of the symbols that start the text, the longest sorts last.
        self.rules.units.iter().rev().find_map(|(symbol, unit)| {
            let after = bare.strip_prefix(symbol.as_str())?;
            let is_whole = !runs_on(symbol.chars().last()?, after) && !after.starts_with("'s");
            is_whole.then_some((unit, text.len() - after.len()))
        })
    }

    pub(super) fn amount(&mut self) -> Option<()> {
        let (numbers, all) = (&self.rules.numbers, self.rest());
        let is_apart = !self.before().ends_with(|c: char| c.is_alphanumeric() || ".-".contains(c));
        let signed = all.strip_prefix('-').filter(|_| is_apart);
        let (sign, mut rest) = signed.map_or(("", all), |rest| (&*numbers.minus, rest));
        let mut leading = self.rules.units.iter().rev().filter(|pair| pair.1.leads);
        let currency = leading.find(|pair| rest.starts_with(pair.0.as_str()));
        if let Some((symbol, _)) = currency {
            rest = &rest[symbol.len()..];
            rest = rest.strip_prefix(' ').unwrap_or(rest);
        }
        if digits(rest).is_empty() && !(is_apart && rest.starts_with('.')) {
            return None;
        }
        let amount = Amount::parse(rest, numbers)?;
        rest = &rest[amount.written.len()..];
        let word = next_word(rest);
        let is_scale = |group: &&str| group.split(' ').any(|name| name.eq_ignore_ascii_case(word));
        let scale = numbers.scales.split('|').filter(|_| !word.is_empty()).find(is_scale);
        let words = match (currency, scale, self.unit(rest)) {
            (Some((_, unit)), Some(scale), _) => {
                rest = &rest.trim_start()[word.len()..];
                let spell = amount.spell(numbers, true);
                spell.map(|words| format!("{words} {} {}", next_word(scale), unit.names[1]))
            }
            (Some((_, unit)), None, _) => amount.spell_with(unit, numbers),
            (None, _, Some((unit, length))) => {
                rest = &rest[length..];
                amount.spell_with(unit, numbers)
            }
            (None, _, None) => amount.spell(numbers, false),
        };
        let length = all.len() - rest.len();
        match words {
            Some(words) => self.say_number(length, &format!("{sign} {words}")),
            None => self.take(length, super::Form::Plain),
        }
    }
}
