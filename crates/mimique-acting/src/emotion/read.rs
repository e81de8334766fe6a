//! Reads an emotion's file.

use mimique_core::Result;
use mimique_formats::setup::entry::Entry;
use mimique_speech::SentenceKind::{Exclamation, Question, Statement};

use super::style::{Gesture, Motion, Over, PoolClip, Style};
use crate::acting::hash;
use crate::reading::{self, amount, weights, within};

/// A sub-emotion may have all but the last two.
const KEYS: [&str; 7] = ["pose", "presets", "manner", "clips", "gestures", "sub", "version"];

/// The emotion `name` and each of its sub-emotions, under their full names.
pub fn styles(name: &str, text: &str) -> Result<Vec<(String, Style)>> {
    reading::file(text, |root| {
        let parent = extended(Style::default(), root.table(&KEYS)?)?;
        let mut styles = vec![(name.to_owned(), parent.clone())];
        for sub in root.section("sub")? {
            let style = extended(parent.clone(), sub.table(&KEYS[..5])?)?;
            styles.push((format!("{name}.{}", sub.key.to_lowercase()), style));
        }
        for (name, style) in &mut styles {
            style.name.clone_from(name);
            style.print = hash(name.bytes().chain([0]).chain(text.bytes()));
        }
        Ok(styles)
    })
}

/// `style` with what `table` states. Clips replace all the old ones, and the rest goes by name.
fn extended(mut style: Style, table: Entry) -> Result<Style> {
    style.pose.extend(table.optional("pose", weights)?.unwrap_or_default());
    style.presets.extend(table.optional("presets", weights)?.unwrap_or_default());
    let manner = &mut style.manner;
    let factors = [
        ("jaw", &mut manner.jaw),
        ("lips", &mut manner.lips),
        ("blinks", &mut manner.blinks),
        ("brows", &mut manner.brows),
        ("nods", &mut manner.nods),
        ("sway", &mut manner.sway),
        ("glances", &mut manner.glances),
    ];
    if let Some(stated) = table.get("manner") {
        stated.table(&factors.each_ref().map(|factor| factor.0))?;
        for (key, factor) in factors {
            *factor = stated.optional(key, |entry| within(entry, 0.0, 4.0))?.unwrap_or(*factor);
        }
    }
    if let Some(clips) = table.get("clips") {
        style.clips = clips.items().into_iter().map(clip).collect::<Result<_>>()?;
    }
    for entry in table.section("gestures")? {
        style.gestures.insert(entry.key.to_lowercase(), gesture(entry)?);
    }
    Ok(style)
}

fn clip(entry: Entry) -> Result<PoolClip> {
    entry.table(&["length", "sentence", "curves"])?;
    let lengths = [("short", 0), ("medium", 1), ("long", 2)];
    let kinds = [("statement", Statement), ("question", Question), ("exclamation", Exclamation)];
    Ok(PoolClip {
        lengths: choices(entry, "length", &lengths)?,
        kinds: choices(entry, "sentence", &kinds)?,
        motion: motion(entry.required("curves")?)?,
    })
}

/// Those of `all` that `key` names, or all of them if it is absent.
fn choices<T: Copy>(table: Entry, key: &str, all: &[(&str, T)]) -> Result<Vec<T>> {
    match table.get(key) {
        Some(list) => list.items().into_iter().map(|item| item.choice(key, all)).collect(),
        None => Ok(all.iter().map(|choice| choice.1).collect()),
    }
}

fn gesture(entry: Entry) -> Result<Gesture> {
    entry.table(&["seconds", "over", "curves"])?;
    let ways = [("once", Over::Once), ("stretch", Over::Stretch), ("repeat", Over::Repeat)];
    Ok(Gesture {
        seconds: within(entry.required("seconds")?, 0.05, 60.0)?.into(),
        over: entry.optional("over", |over| over.choice("choice", &ways))?.unwrap_or(Over::Stretch),
        motion: motion(entry.required("curves")?)?,
    })
}

fn motion(table: Entry) -> Result<Motion> {
    let curve = |entry: Entry| {
        let values: Vec<f32> = entry.items().into_iter().map(amount).collect::<Result<_>>()?;
        Ok((entry.key.to_owned(), [&[0.0][..], &values, &[0.0]].concat()))
    };
    table.entries()?.into_iter().map(curve).collect::<Result<_>>().map(Motion)
}
