//! The words for whole numbers, from a language's rules.

use std::collections::BTreeMap;

use mimique_core::{Error, Result, suggest};

#[derive(Clone, Debug, Default)]
pub(crate) struct Numbers {
    /// Each serves from its number up to the next rule's.
    rules: BTreeMap<u64, String>,
    pub decimal_comma: bool,
    pub point: String,
    pub minus: String,
    pub and: String,
    /// Groups of words such as `million m`, which come between an amount and its currency.
    pub scales: String,
}

impl Numbers {
    pub fn add(&mut self, key: &str, value: &str) -> Result<()> {
        if value.contains(|c: char| c.is_ascii_digit()) {
            return Err(Error::input(format!("\"{value}\" has a digit"), "write it in words"));
        }
        match (key, key.replace('_', "").parse::<u64>()) {
            ("decimal", _) if matches!(value, "." | ",") => self.decimal_comma = value == ",",
            ("decimal", _) => {
                let problem = format!("\"{value}\" is not a decimal mark");
                return Err(Error::input(problem, "give \".\" or \",\""));
            }
            ("point", _) => self.point = value.into(),
            ("minus", _) => self.minus = value.into(),
            ("and", _) => self.and = value.into(),
            ("scales", _) => self.scales = value.into(),
            (_, Ok(..10)) if value.contains(['<', '>']) => {
                let problem = format!("the rule for {key} refers to other numbers");
                return Err(Error::input(problem, "use < and > only from 10 on"));
            }
            (_, Ok(base)) => drop(self.rules.insert(base, value.into())),
            (_, Err(_)) => {
                let advice =
                    suggest(key, ["a number", "decimal", "point", "minus", "and", "scales"]);
                return Err(Error::input(format!("numbers have no \"{key}\""), advice));
            }
        }
        Ok(())
    }

    /// The words for `number`, in the form that it takes before another word if `is_followed`.
    pub fn spell(&self, number: u64, is_followed: bool) -> Option<String> {
        let (&base, forms) = self.rules.range(..=number).next_back()?;
        let (alone, followed) = forms.split_once('|').unwrap_or((forms, forms));
        let rule = if is_followed { followed } else { alone };
        let unit = 10_u64.pow(base.max(1).ilog10());
        let rest = if rule.contains('<') { number % unit } else { number - base };
        if rest > 0 && (rest >= base || !rule.contains('>')) {
            return None;
        }
        // Every second piece is in brackets.
        let pieces = rule.split(['[', ']']).step_by(if rest == 0 { 2 } else { 1 });
        let (rule, mut words) = (pieces.collect::<String>(), String::new());
        for (at, c) in rule.char_indices() {
            let part = |part| self.spell(part, is_followed || at + 1 < rule.len());
            match c {
                '<' => words += &part(number / unit)?,
                '>' => words += &part(rest)?,
                _ => words.push(c),
            }
        }
        Some(words)
    }

    /// The words for each of `digits`.
    pub fn spell_each(&self, digits: &str) -> Option<String> {
        let words = digits.bytes().map(|digit| self.spell(u64::from(digit - b'0'), false));
        Some(words.collect::<Option<Vec<_>>>()?.join(" "))
    }
}
