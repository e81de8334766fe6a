//! What the phoneme map and the emotion files share.

use std::path::Path;

use mimique_core::{Error, Result};
use mimique_formats::setup::entry::{Entry, parse_with_hint};

/// The newest version of both formats.
const VERSION: usize = 1;

/// Names of controls, each with a weight.
pub type Weights = Vec<(String, f32)>;

/// The text of a file that isn't blank, as a failed save leaves one.
pub fn read_text(path: &Path) -> Result<String> {
    let text = mimique_formats::text::read_text(path)?;
    if text.trim().is_empty() {
        return Err(Error::input("it is empty", "save it again, or remove it").in_file(path));
    }
    Ok(text)
}

/// Parses `text`, refuses a later version, and hands its top table to `read`.
pub fn file<T>(text: &str, read: impl FnOnce(Entry) -> Result<T>) -> Result<T> {
    let parsed = parse_with_hint(text, "")?;
    let root = Entry::root(text, &parsed);
    if let Some(entry) = root.get("version") {
        let version = entry.count()?;
        if version > VERSION {
            let problem = format!("it has version {version}, and this Mimique reads {VERSION}");
            return Err(entry.error(problem, "use a newer Mimique"));
        }
    }
    read(root)
}

/// A number from `low` to `high`.
pub fn within(entry: Entry, low: f64, high: f64) -> Result<f32> {
    let number = entry.number()?;
    if (low..=high).contains(&number) {
        return Ok(number as f32);
    }
    let problem = format!("\"{}\" is {number}", entry.key);
    Err(entry.error(problem, format!("give a number from {low} to {high}")))
}

/// A control's weight, or an angle of the head or eyes.
pub fn amount(entry: Entry) -> Result<f32> {
    if entry.is_table() {
        return Err(entry.expected("a number, and put a name that has a dot in quotation marks"));
    }
    let is_angle = crate::stage::ANGLES.contains(&entry.key);
    if is_angle { within(entry, -60.0, 60.0) } else { within(entry, -10.0, 10.0) }
}

/// A table from names to amounts.
pub fn weights(table: Entry) -> Result<Weights> {
    table.entries()?.into_iter().map(|entry| Ok((entry.key.into(), amount(entry)?))).collect()
}

/// One name or a list of them.
pub fn names(list: Entry) -> Result<Vec<String>> {
    list.items().into_iter().map(|item| item.text().map(String::from)).collect()
}
