//! TOML values that know their line, and errors that suggest what was meant.

pub(super) use mimique_core::closest;
use mimique_core::{Error, Result};
use toml::de::{DeTable, DeValue};

/// Parses a whole file.
pub(super) fn parse(text: &str) -> Result<DeValue<'_>> {
    parse_with_hint(text, "; if the file is not this rig's setup, rename it")
}

/// Parses a whole file. `hint` follows the advice for a mistake of no known kind.
pub fn parse_with_hint<'a>(text: &'a str, hint: &str) -> Result<DeValue<'a>> {
    DeTable::parse(text).map(|table| DeValue::Table(table.into_inner())).map_err(|cause| {
        let at = cause.span().map_or(0, |span| span.start);
        let line = line_of(text, at);
        let advice = match text.lines().nth(line - 1).unwrap_or_default() {
            typed if typed.contains(['“', '”', '‘', '’']) => "use straight quotation marks",
            typed if typed.contains(|c: char| c.is_whitespace() && !c.is_ascii()) => {
                "retype the line's spaces, since one is a no-break or other special space"
            }
            typed if typed.starts_with("```") => "remove the lines of backticks",
            _ if cause.message().contains("duplicate") => "state it once",
            typed if typed.contains('\\') => "write paths with / or between single quotes",
            _ => &format!("put names in quotation marks and write numbers as 0.5{hint}"),
        };
        let problem = format!("this is not valid TOML ({})", cause.message().trim());
        Error::input(problem, advice).at(format!("line {line}"))
    })
}

fn line_of(text: &str, at: usize) -> usize {
    1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count()
}

/// A value with its key and its place in the file.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// The key of the value, or of the list that holds it.
    pub key: &'a str,
    value: &'a DeValue<'a>,
    text: &'a str,
    at: usize,
}

impl<'a> Entry<'a> {
    pub fn root(text: &'a str, value: &'a DeValue<'a>) -> Self {
        Self { key: "", value, text, at: 0 }
    }

    /// Such as `line 7`.
    pub fn place(self) -> String {
        format!("line {}", line_of(self.text, self.at))
    }

    pub fn error(self, problem: impl Into<String>, advice: impl Into<String>) -> Error {
        Error::input(problem, advice).at(self.place())
    }

    /// The error for a value of the wrong kind.
    pub fn expected(self, what: &str) -> Error {
        self.error(format!("\"{}\" has the wrong kind of value", self.key), format!("give {what}"))
    }

    /// The error for a `name` that is none of the `known` ones of its `kind`.
    pub fn unknown<'k>(
        self,
        kind: &str,
        name: &str,
        known: impl Iterator<Item = &'k str> + Clone,
    ) -> Error {
        let advice = match (closest(name, known.clone()), known.clone().count()) {
            (Some(meant), _) => format!("did you mean \"{meant}\"?"),
            (None, 0) => "there are none".to_owned(),
            (None, ..=16) => format!("use one of {}", known.collect::<Vec<_>>().join(", ")),
            (None, _) => "`mimique info` lists the rig's names".to_owned(),
        };
        self.error(format!("there is no {kind} \"{name}\""), advice)
    }

    pub fn is_table(self) -> bool {
        self.value.is_table()
    }

    pub fn is_list(self) -> bool {
        self.value.is_array()
    }

    pub fn as_text(self) -> Option<&'a str> {
        self.value.as_str()
    }

    /// The entries of a table, in the order in which they were typed.
    pub fn entries(self) -> Result<Vec<Self>> {
        let table =
            self.value.as_table().ok_or_else(|| self.expected("a table: { key = value }"))?;
        let child = |(key, value): (&'a toml::Spanned<_>, &'a toml::Spanned<_>)| {
            let name: &'a std::borrow::Cow<str> = key.get_ref();
            Self { key: name, value: value.get_ref(), at: key.span().start, ..self }
        };
        let mut entries: Vec<_> = table.iter().map(child).collect();
        entries.retain(|entry| !self.key.is_empty() || entry.key != crate::mask::json::SCHEMA);
        entries.sort_by_key(|entry| entry.at);
        Ok(entries)
    }

    /// One of the file's top-level tables, as a TOML file of its own.
    pub fn standalone(self) -> Result<String> {
        let file: Option<toml::Table> = self.text.parse().ok();
        let table = file.as_ref().and_then(|file| file.get(self.key)?.as_table());
        table.map(ToString::to_string).ok_or_else(|| self.expected("a table: { key = value }"))
    }

    /// The entries of the table under `key`, which may be absent.
    pub fn section(self, key: &str) -> Result<Vec<Self>> {
        self.get(key).map_or(Ok(Vec::new()), Self::entries)
    }

    /// Checks that it is a table with no other keys than these.
    pub fn table(self, keys: &[&str]) -> Result<Self> {
        match self.entries()?.into_iter().find(|entry| !keys.contains(&entry.key)) {
            Some(stray) => Err(stray.unknown("key", stray.key, keys.iter().copied())),
            None => Ok(self),
        }
    }

    pub fn get(self, key: &str) -> Option<Self> {
        let (key, value) = self.value.as_table()?.get_key_value(key)?;
        Some(Self { key: key.get_ref(), value: value.get_ref(), at: key.span().start, ..self })
    }

    pub fn optional<T>(self, key: &str, read: impl FnOnce(Self) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn required(self, key: &str) -> Result<Self> {
        let missing = || self.error(format!("\"{}\" lacks \"{key}\"", self.key), "add it");
        self.get(key).ok_or_else(missing)
    }

    /// The items of a list. Anything else counts as a list of one.
    pub fn items(self) -> Vec<Self> {
        let Some(list) = self.value.as_array() else { return vec![self] };
        list.iter().map(|v| Self { value: v.get_ref(), at: v.span().start, ..self }).collect()
    }

    /// A list of exactly `N` items, each of which `read` understands.
    pub fn array<T, const N: usize>(
        self,
        what: &str,
        read: impl FnMut(Self) -> Result<T>,
    ) -> Result<[T; N]> {
        let items: Vec<T> = self.items().into_iter().map(read).collect::<Result<_>>()?;
        items.try_into().map_err(|_| self.expected(what))
    }

    pub fn text(self) -> Result<&'a str> {
        self.as_text().ok_or_else(|| self.expected("a name in quotation marks"))
    }

    pub fn flag(self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    /// A number that may be infinite.
    pub fn limit(self) -> Result<f64> {
        let number = match self.value {
            DeValue::Float(float) => float.as_str().parse().ok(),
            DeValue::Integer(n) => {
                i64::from_str_radix(n.as_str(), n.radix()).ok().map(|n| n as f64)
            }
            _ => None,
        };
        number.filter(|n: &f64| !n.is_nan()).ok_or_else(|| self.expected("a number such as 0.5"))
    }

    pub fn number(self) -> Result<f64> {
        let number = self.limit()?;
        // Geometry is held in single precision.
        if (number as f32).is_finite() { Ok(number) } else { Err(self.expected("a finite number")) }
    }

    pub fn count(self) -> Result<usize> {
        let whole = self.limit().ok().filter(|n| n.fract() == 0.0 && *n >= 0.0);
        whole.map(|n| n as usize).ok_or_else(|| self.expected("a whole number, from 0"))
    }

    /// The one of `choices` that its text names, in any case.
    pub fn choice<T: Copy>(self, kind: &str, choices: &[(&str, T)]) -> Result<T> {
        let name = self.text()?;
        let found = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(name));
        found.map(|c| c.1).ok_or_else(|| self.unknown(kind, name, choices.iter().map(|c| c.0)))
    }
}
