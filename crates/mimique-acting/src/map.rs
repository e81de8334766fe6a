//! The phoneme map as its file states it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, closest};
use mimique_formats::setup::entry::Entry;
use mimique_speech::Phone;

use crate::reading::{self, Weights, read_text};

/// The parts that a map can list. Every other control belongs to the lips.
pub(crate) const PARTS: [&str; 3] = ["jaw", "corners", "tongue"];

/// The mouth shape of each phone. It goes on top of [`PhonemeMap::BUILT_IN`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PhonemeMap {
    file: Option<PathBuf>,
    pub(crate) prefer: Vec<String>,
    pub(crate) parts: [Vec<String>; 3],
    pub(crate) sets: BTreeMap<String, Set>,
    /// What applies to any rig.
    pub(crate) own: Set,
}

/// Shapes for one family of rigs.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Set {
    pub needs: Vec<String>,
    pub whole: Option<bool>,
    /// One shape for each phone, or two for a glide.
    pub phones: BTreeMap<Phone, Vec<Weights>>,
}

impl PhonemeMap {
    /// The text of the map that Mimique ships.
    pub const BUILT_IN: &str = include_str!("../data/phonemes.toml");

    /// Reads a map's file.
    pub fn read(path: &Path) -> Result<Self> {
        let map = Self::parse(&read_text(path)?).map_err(|error| error.in_file(path))?;
        Ok(Self { file: Some(path.to_owned()), ..map })
    }

    /// Reads a map's text.
    pub fn parse(text: &str) -> Result<Self> {
        reading::file(text, |root| {
            // A table that was copied from a setup file still has its heading.
            let root = match root.get("phonemes") {
                Some(inner) => root.table(&["version", "phonemes"]).map(|_| inner)?,
                None => root,
            };
            let mut map = Self {
                prefer: root.optional("prefer", reading::names)?.unwrap_or_default(),
                own: Set::read(root, &["version", "prefer", "parts", "sets", "whole"])?,
                ..Self::default()
            };
            if let Some(parts) = root.optional("parts", |parts| parts.table(&PARTS))? {
                for (list, key) in map.parts.iter_mut().zip(PARTS) {
                    *list = parts.optional(key, reading::names)?.unwrap_or_default();
                }
            }
            for set in root.section("sets")? {
                map.sets.insert(set.key.into(), Set::read(set, &["needs", "whole"])?);
            }
            Ok(map)
        })
    }

    /// The map of a rig's setup, whose lines are no longer those that were typed.
    pub(crate) fn of_setup(text: &str) -> Result<Self> {
        Self::parse(text).map_err(|e| Self::default().blame(Error::input(e.problem(), e.advice())))
    }

    /// Says that `error` is about this map.
    pub(crate) fn blame(&self, error: Error) -> Error {
        match &self.file {
            Some(file) => error.in_file(file),
            None => error.at("[phonemes]"),
        }
    }
}

impl Set {
    /// Reads a table in which all but the `settings` are phones.
    fn read(table: Entry, settings: &[&str]) -> Result<Self> {
        let mut rows = Vec::new();
        for entry in table.entries()?.into_iter().filter(|entry| !settings.contains(&entry.key)) {
            let names = entry.key.split([' ', ',']).filter(|name| !name.is_empty());
            let phones: Vec<_> =
                names.map(|name| phone(entry, name, settings)).collect::<Result<_>>()?;
            let shapes: Vec<_> = entry.items().into_iter().map(shape).collect::<Result<_>>()?;
            if phones.is_empty() || !(1..=2).contains(&shapes.len()) {
                return Err(entry.expected("phones one shape, or a list of two for a glide"));
            }
            rows.push((entry, phones, shapes));
        }
        // `M` on its own is an exception to `"P B M"`, wherever it stands.
        rows.sort_by_key(|row| std::cmp::Reverse(row.1.len()));
        let (mut phones, mut company) = (BTreeMap::new(), BTreeMap::new());
        for (entry, listed, shapes) in rows {
            for &phone in &listed {
                if company.insert(phone, listed.len()) == Some(listed.len()) {
                    return Err(entry.error(format!("{phone} has two shapes"), "state it once"));
                }
                phones.insert(phone, shapes.clone());
            }
        }
        Ok(Self {
            needs: table.optional("needs", reading::names)?.unwrap_or_default(),
            whole: table.optional("whole", Entry::flag)?,
            phones,
        })
    }
}

fn phone(entry: Entry, name: &str, settings: &[&str]) -> Result<Phone> {
    Phone::named(name).ok_or_else(|| {
        let advice = match closest(name, settings.iter().copied()) {
            Some(meant) => format!("did you mean \"{meant}\"?"),
            None => format!("use one of {}", Phone::ALL.map(Phone::name).join(" ")),
        };
        entry.error(format!("there is no phone \"{name}\""), advice)
    })
}

/// A table of weights, or the name of one control at 1.
fn shape(entry: Entry) -> Result<Weights> {
    entry.as_text().map_or_else(|| reading::weights(entry), |name| Ok(vec![(name.into(), 1.0)]))
}
