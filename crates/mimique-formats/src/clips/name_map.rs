//! The mapping file, in which a user says which controls a curve drives.

use std::collections::HashSet;
use std::path::Path;

use mimique_core::{Error, Result};
use mimique_rig::Alias;
use serde::de::{Deserialize, Deserializer, Error as _, MapAccess, Visitor};
use serde_json::Value;

use super::native::check_version;
use super::{folded, json, table};
use crate::mask::json::{SCHEMA, number};
use crate::text::read_text;

const VERSION: u64 = 1;

/// Reads a mapping from curves to controls in JSON, TOML or CSV.
///
/// In JSON and TOML each curve names a control, a list of controls or a table of weights;
/// `false` or `null` ignores it. A CSV row is `curve,control,weight`, or just the first two.
pub fn read_name_map(path: &Path) -> Result<Vec<Alias>> {
    let text = read_text(path)?;
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !is_remark(line));
    let is_toml =
        |line: &str| line.starts_with('[') || (line.contains('=') && !line.starts_with("sep="));
    let aliases = if json::is_object(&text) {
        serde_json::from_str(&text).map_err(json::error).and_then(from_members)
    } else if first.is_some_and(is_toml) {
        let error = |cause: toml::de::Error| {
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or("");
            let line = before.matches('\n').count() + 1;
            Error::input(cause.message(), "correct the TOML there").at(format!("line {line}"))
        };
        toml::from_str(&text).map_err(error).and_then(from_members)
    } else {
        from_rows(&text)
    };
    let empty = || Error::input("it maps no names", "write one such as {\"gape\": \"jawOpen\"}");
    let aliases = aliases.and_then(|found| if found.is_empty() { Err(empty()) } else { Ok(found) });
    aliases.map_err(|error| error.in_file(path))
}

/// Whether `line` is a comment, or the fence round text that was copied from Markdown.
fn is_remark(line: &str) -> bool {
    line.starts_with('#') || line.starts_with("```")
}

/// An object's members, where a repeated name is an error instead of replacing the first.
struct Members(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object from curve to control")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some((name, value)) = map.next_entry::<String, Value>()? {
            if !seen.insert(name.clone()) {
                return Err(A::Error::custom(format!("\"{name}\" is mapped twice")));
            }
            self.0.extend((name != SCHEMA).then_some((name, value)));
        }
        Ok(self)
    }
}

fn from_members(Members(mut members): Members) -> Result<Vec<Alias>> {
    // A number is no control, so a curve may still be called "version".
    for (_, version) in members.extract_if(.., |(name, value)| name == "version" && value.is_u64())
    {
        check_version(version.as_u64(), VERSION)?;
    }
    let mut aliases = Vec::new();
    for (name, value) in members {
        let drives: Option<Vec<(&str, f64)>> = match &value {
            Value::Null | Value::Bool(false) => Some(Vec::new()),
            Value::String(control) => Some(vec![(control, 1.0)]),
            Value::Array(controls) => controls.iter().map(|c| Some((c.as_str()?, 1.0))).collect(),
            Value::Object(weights) => {
                weights.iter().map(|(c, w)| Some((&**c, number(w)?))).collect()
            }
            _ => None,
        };
        let drives = drives.ok_or_else(|| {
            let advice = "give a control's name, a list of names, names with weights, or false, \
                and quote any name with a dot in it";
            Error::input(format!("{value} is not a mapping"), advice).at(format!("\"{name}\""))
        })?;
        aliases.extend(drives.is_empty().then(|| Alias::ignore(&name)));
        aliases
            .extend(drives.into_iter().map(|(control, weight)| Alias::new(&name, control, weight)));
    }
    Ok(aliases)
}

fn from_rows(text: &str) -> Result<Vec<Alias>> {
    let rows = |delimiter| {
        let is_comment = |cell: &str| is_remark(cell) || cell.starts_with("sep=");
        table::records(text, delimiter).filter(move |row| !is_comment(row[0].trim()))
    };
    let split_rows = |&delimiter: &u8| rows(delimiter).filter(|row| row.len() > 1).count();
    let delimiter = [b',', b'\t', b';'].into_iter().max_by_key(split_rows).unwrap_or(b',');
    const HEADINGS: [&[&str]; 3] =
        [&["curve", "name", "source", "from"], &["control", "target", "to"], &["weight", "factor"]];
    let columns_in = |row: &csv::StringRecord| {
        HEADINGS.map(|words| row.iter().position(|cell| words.contains(&&*folded(cell))))
    };
    let is_header = |row: &csv::StringRecord| matches!(columns_in(row), [Some(_), Some(_), _]);
    let header = rows(delimiter).enumerate().find(|(_, row)| is_header(row));
    let (skip, columns) =
        header.map_or((0, [0, 1, 2].map(Some)), |(n, row)| (n + 1, columns_in(&row)));

    let alias = |row: csv::StringRecord| {
        let at = |error: Error| error.at(format!("line {}", table::line_of(text, &row)));
        let [name, control, weight] = columns.map(|column| row.get(column?).map(str::trim));
        let weight = weight.filter(|cell| !cell.is_empty()).map_or(Some(1.0), table::number);
        let is_split = skip == 0 && row.iter().skip(3).any(|cell| !cell.trim().is_empty());
        match (name.filter(|name| !name.is_empty() && !is_split), control, weight) {
            (Some(name), Some(""), _) => Ok(Alias::ignore(name)),
            (Some(name), Some(control), Some(weight)) => Ok(Alias::new(name, control, weight)),
            (Some(_), Some(_), None) => {
                Err(at(Error::input("its weight is not a number", "correct it")))
            }
            _ => {
                let error = Error::input(
                    "it is not a mapping",
                    "write curve,control or curve,control,weight",
                );
                Err(at(error))
            }
        }
    };
    rows(delimiter).skip(skip).map(alias).collect()
}
