//! The tiers of a TextGrid.
//!
//! Praat's long and short text forms hold the same run of numbers, strings and flags. The long
//! form only adds names between them, which are skipped.

use mimique_core::{Error, Result};

/// A labelled stretch of time.
pub(super) struct Interval {
    pub start: f64,
    pub end: f64,
    pub text: String,
    pub line: usize,
}

/// An interval tier.
pub(super) struct Tier {
    pub name: String,
    pub intervals: Vec<Interval>,
}

/// The grid's end time and its interval tiers. Point tiers are left out.
pub(super) fn parse(text: &str) -> Result<(f64, Vec<Tier>)> {
    let mut values = Values { rest: text, line: 1 };
    let header = [values.string().unwrap_or_default(), values.string().unwrap_or_default()];
    if !header[0].starts_with("ooTextFile") || header[1] != "TextGrid" {
        let advice = "in Praat, select the TextGrid and choose Save as text file";
        return Err(Error::input("this is not a TextGrid in text form", advice));
    }
    let end = values.span()?.1;
    let mut tiers = Vec::new();
    for _ in 0..if text.contains("<exists>") { values.count()? } else { 0 } {
        let class = values.string()?;
        if !matches!(&*class, "IntervalTier" | "TextTier") {
            return Err(values.error(format!("a tier should start here, not {class:?}")));
        }
        let mut tier = Tier { name: values.string()?, intervals: Vec::new() };
        values.span()?;
        for _ in 0..values.count()? {
            if class == "TextTier" {
                values.number()?;
                values.string()?;
                continue;
            }
            let (start, end) = values.span()?;
            let text = values.string()?.trim().to_owned();
            if tier.intervals.last().is_some_and(|last| start < last.end - 1e-3) {
                return Err(values.error("this interval starts before the previous one ends"));
            }
            tier.intervals.push(Interval { start, end, text, line: values.line });
        }
        if class == "IntervalTier" {
            tiers.push(tier);
        }
    }
    match values.next()? {
        Some(_) => Err(values.error("there are more intervals or tiers than the file's sizes say")),
        None => Ok((end, tiers)),
    }
}

enum Value<'a> {
    Number(&'a str),
    Text(String),
}

struct Values<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Values<'a> {
    fn error(&self, problem: impl Into<String>) -> Error {
        Error::input(problem, "correct it, or export the TextGrid again")
            .at(format!("line {}", self.line))
    }

    fn take(&mut self, length: Option<usize>) -> &'a str {
        let (taken, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    fn next(&mut self) -> Result<Option<Value<'a>>> {
        let is_gap = |c: char| c.is_whitespace() || c == '=';
        loop {
            self.take(self.rest.find(|c| !is_gap(c)));
            match self.rest.chars().next() {
                None => return Ok(None),
                Some('!') => self.take(self.rest.find('\n')),
                Some('[') => self.take(self.rest.find(']')),
                Some('"') => return self.quoted().map(|text| Some(Value::Text(text))),
                Some('0'..='9' | '-' | '+' | '.') => {
                    return Ok(Some(Value::Number(self.take(self.rest.find(is_gap)))));
                }
                Some(_) => self.take(self.rest.find(is_gap)),
            };
        }
    }

    fn quoted(&mut self) -> Result<String> {
        let mut parts = Vec::new();
        while self.rest.starts_with('"') {
            let Some(length) = self.rest[1..].find('"') else {
                return Err(self.error("a quotation mark is never closed"));
            };
            parts.push(&self.take(Some(length + 2))[1..=length]);
        }
        Ok(parts.join("\""))
    }

    fn string(&mut self) -> Result<String> {
        match self.next()? {
            Some(Value::Text(text)) => Ok(text),
            Some(Value::Number(found)) => Err(self.error(format!("{found} should be a label"))),
            None => Err(self.error("the file is cut short")),
        }
    }

    fn number(&mut self) -> Result<f64> {
        let found = match self.next()? {
            Some(Value::Number(text)) => match text.parse::<f64>() {
                Ok(number) if number.is_finite() => return Ok(number),
                _ => text.to_owned(),
            },
            Some(Value::Text(text)) => text,
            None => return Err(self.error("the file is cut short")),
        };
        Err(self.error(format!("{found:?} should be a number, such as 0.5")))
    }

    fn count(&mut self) -> Result<usize> {
        let number = self.number()?;
        if number < 0.0 || number.fract() != 0.0 {
            return Err(self.error(format!("{number} should be a count")));
        }
        Ok(number as usize)
    }

    fn span(&mut self) -> Result<(f64, f64)> {
        const DAY: f64 = 86_400.0;
        match (self.number()?, self.number()?) {
            (start, end) if end < start => Err(self.error("an interval ends before it starts")),
            (_, end) if end > DAY => Err(self.error(format!("{end} seconds is more than a day"))),
            span => Ok(span),
        }
    }
}
