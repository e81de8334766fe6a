//! Masks as JSON, and the parts of that which marker maps share.

use std::fmt;

use mimique_core::{Error, Result, WarningKind, Warnings};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// The key by which a file tells an editor its JSON Schema. Readers pass over it.
pub(crate) const SCHEMA: &str = "$schema";

/// An object's entries in order. Unlike a map, it keeps a key that is given twice.
pub(crate) struct Entries(pub Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some(entry) = map.next_entry::<String, Value>()? {
            self.0.extend(Some(entry).filter(|entry| entry.0 != SCHEMA));
        }
        Ok(self)
    }
}

/// Parses `text`, or says where it isn't JSON and gives `advice`.
pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str, advice: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| Error::input(cause.to_string(), advice))
}

/// A number, which may be in quotes.
pub(crate) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|n| n.is_finite())
}

/// `value` as the index of one of `count` things of the kind `what`.
pub(crate) fn index(value: &Value, count: usize, what: &str) -> Result<usize> {
    let index = number(value).filter(|&n| n >= 0.0 && n < count as f64 && n.fract() == 0.0);
    index.map(|index| index as usize).ok_or_else(|| {
        Error::input(
            format!("{value} is not a {what} index: the mesh has {count}"),
            "count from zero, on the same mesh",
        )
    })
}

fn weight(value: &Value) -> Result<f32> {
    let weight = number(value).map(|n| n as f32).filter(|n| (0.0..=f32::MAX).contains(n));
    weight.ok_or_else(|| {
        Error::input(format!("{value} is not a weight"), "give a number from 0 to 1")
    })
}

pub(super) fn weights(text: &str, count: usize, warnings: &mut Warnings) -> Result<Vec<f32>> {
    let advice = "write JSON: a list of vertex indices, or an object from index to weight";
    let mut weights = vec![None; count];
    if text.trim_start().starts_with('{') {
        for (key, value) in parse::<Entries>(text, advice)?.0 {
            let vertex = index(&key.into(), count, "vertex")?;
            let weight = weight(&value).map_err(|error| error.at(format!("vertex {vertex}")))?;
            if weights[vertex].replace(weight).is_some_and(|earlier| earlier != weight) {
                let error = Error::input("it has two different weights", "remove one of them");
                return Err(error.at(format!("vertex {vertex}")));
            }
        }
    } else {
        let list: Vec<Value> = parse(text, advice)?;
        let is_fraction = |value| number(value).is_some_and(|n| (0.0..=1.0).contains(&n));
        if list.len() == count && count > 2 && list.iter().all(is_fraction) {
            let message =
                "it has a number from 0 to 1 for each vertex, so they were read as weights";
            warnings.push(WarningKind::Guessed, message);
            return list.iter().map(weight).collect();
        }
        for (entry, value) in list.iter().enumerate() {
            let vertex =
                index(value, count, "vertex").map_err(|e| e.at(format!("entry {entry}")))?;
            weights[vertex] = Some(1.0);
        }
    }
    Ok(weights.into_iter().map(Option::unwrap_or_default).collect())
}
