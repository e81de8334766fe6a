//! What a level of each factor can be, and how it is typed.

use std::path::PathBuf;

use mimique_core::Result;
use mimique_formats::setup::entry::Entry;

use super::read::{Section, path, whole, within};

/// One value of a factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Level<T> {
    /// What the manifest calls it.
    pub name: String,
    /// Its line in the design, unless it is a default.
    pub place: Option<String>,
    /// What it means.
    pub value: T,
}

impl<T> Level<T> {
    pub(super) fn new(name: &str, entry: Entry, value: T) -> Self {
        Self { name: name.into(), place: Some(entry.place()), value }
    }
}

/// Names, each with a number.
type Weights = Vec<(String, f64)>;

/// What the face does.
#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    /// Shares of examples, of built-in displays and of performers.
    Mix(Weights),
    /// Controls that rise to these values, stay and fall, in these many seconds each.
    Pose(Weights, [f64; 3]),
}

/// Whose face it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    /// A head in place of the design's.
    pub rig: Option<PathBuf>,
    /// Controls that keep a value.
    pub controls: Weights,
}

/// A distant lamp. Its angles are degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lamp {
    /// Towards the subject's left.
    pub yaw: f32,
    /// Above the horizon.
    pub pitch: f32,
    /// Its linear colour and strength.
    pub color: [f32; 3],
    /// Its radius.
    pub size: f32,
}

/// How the face is lit.
#[derive(Clone, Debug, PartialEq)]
pub struct Light {
    /// The name of a set of lamps.
    pub preset: Option<String>,
    /// Lamps in place of the preset's.
    pub lamps: Option<Vec<Lamp>>,
    /// Degrees by which all of it is turned to the subject's left.
    pub yaw: f32,
    /// A picture of the surrounding light.
    pub environment: Option<PathBuf>,
    /// A factor on the surrounding light.
    pub environment_strength: f32,
    /// Stops of brightness to add.
    pub exposure: f32,
}

/// The coat, if there is one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fur {
    /// The number of strands, in place of the rig's own.
    pub strands: Option<u32>,
    /// Metres a second.
    pub wind: [f32; 3],
}

/// A level whose name no reader of the manifest can take for a formula, a list or two cells.
fn named<T>(name: &str, entry: Entry, value: T) -> Result<Level<T>> {
    let is_plain = |letter: char| letter.is_alphanumeric() || " _-+.".contains(letter);
    if !(name.starts_with(char::is_alphanumeric) && name.chars().all(is_plain)) {
        let advice = "start it with a letter or a digit, and use only those, spaces and _ - + .";
        return Err(entry.error(format!("a level can't be called \"{name}\""), advice));
    }
    Ok(Level::new(name, entry, value))
}

/// The name and the keys of a level that is a table.
fn described<'a>(entry: Entry<'a>, keys: &[&str]) -> Result<(&'a str, Section<'a>)> {
    let keys = [&["name"], keys].concat();
    Ok((entry.table(&keys)?.required("name")?.text()?, Section(Some(entry))))
}

fn weights(entry: Entry) -> Result<Weights> {
    entry.entries()?.into_iter().map(|item| Ok((item.key.into(), item.number()?))).collect()
}

const USUAL_SECONDS: [f64; 3] = [0.3, 0.4, 0.3];
pub(super) const NEUTRAL: Expression = Expression::Pose(Vec::new(), USUAL_SECONDS);

pub(super) fn expression(entry: Entry) -> Result<Level<Expression>> {
    if let Some(name) = entry.as_text() {
        let name = name.strip_prefix("builtin:").unwrap_or(name);
        let alone = Expression::Mix(vec![(name.into(), 1.0)]);
        return named(name, entry, if name == "neutral" { NEUTRAL } else { alone });
    }
    let (name, section) = described(entry, &["mix", "controls", "seconds"])?;
    let value = match (section.get("mix"), section.get("controls"), section.get("seconds")) {
        (Some(mix), None, None) => Expression::Mix(weights(mix)?),
        (None, Some(controls), _) => {
            let what = "three numbers: the rise, the stay and the fall";
            let seconds = |e: Entry| e.array(what, |item| within(item, 0.001..=600.0));
            Expression::Pose(weights(controls)?, section.or("seconds", USUAL_SECONDS, seconds)?)
        }
        _ => {
            let advice = "give it either a mix, or controls and perhaps their seconds";
            return Err(entry.error(format!("the expression \"{name}\" is unclear"), advice));
        }
    };
    named(name, entry, value)
}

pub(super) fn identity(entry: Entry) -> Result<Level<Identity>> {
    if let Some(typed) = entry.as_text() {
        let stem =
            std::path::Path::new(typed.strip_prefix("builtin:").unwrap_or(typed)).file_stem();
        let value = Identity { rig: Some(path(entry)?), controls: Vec::new() };
        return named(&stem.unwrap_or_default().to_string_lossy(), entry, value);
    }
    let (name, section) = described(entry, &["rig", "controls"])?;
    let controls = section.or("controls", Vec::new(), weights)?;
    named(name, entry, Identity { rig: entry.optional("rig", path)?, controls })
}

pub(super) fn preset(name: Option<&str>) -> Light {
    let preset = name.map(String::from);
    Light {
        preset,
        lamps: None,
        yaw: 0.0,
        environment: None,
        environment_strength: 1.0,
        exposure: 0.0,
    }
}

fn single(section: Section, key: &str, usual: f64, [least, most]: [f64; 2]) -> Result<f32> {
    Ok(section.or(key, usual, |entry| within(entry, least..=most))? as f32)
}

fn lamp(entry: Entry) -> Result<Lamp> {
    let section = Section(Some(entry.table(&["yaw", "pitch", "strength", "size"])?));
    let channel = |entry: Entry| Ok(within(entry, 0.0..=1000.0)? as f32);
    let color = section.or("strength", [1.0; 3], |entry| match entry.is_list() {
        true => entry.array("one number, or red, green and blue", channel),
        false => channel(entry).map(|all| [all; 3]),
    })?;
    Ok(Lamp {
        yaw: single(section, "yaw", 0.0, [-360.0, 360.0])?,
        pitch: single(section, "pitch", 0.0, [-90.0, 90.0])?,
        color,
        size: single(section, "size", 10.0, [0.0, 55.0])?,
    })
}

pub(super) fn light(entry: Entry) -> Result<Level<Light>> {
    if let Some(name) = entry.as_text() {
        return named(name, entry, preset(Some(name)));
    }
    let keys = ["preset", "lamps", "yaw", "environment", "environment_strength", "exposure"];
    let (name, section) = described(entry, &keys)?;
    let value = Light {
        lamps: entry.optional("lamps", |lamps| lamps.items().into_iter().map(lamp).collect())?,
        yaw: single(section, "yaw", 0.0, [-360.0, 360.0])?,
        environment: entry.optional("environment", path)?,
        environment_strength: single(section, "environment_strength", 1.0, [0.0, 1e4])?,
        exposure: single(section, "exposure", 0.0, [-20.0, 20.0])?,
        ..preset(entry.optional("preset", Entry::text)?)
    };
    named(name, entry, value)
}

pub(super) fn fur(entry: Entry) -> Result<Level<Option<Fur>>> {
    if !entry.is_table() {
        let is_furred = entry.flag()?;
        let name = if is_furred { "furred" } else { "bare" };
        return named(name, entry, is_furred.then(Fur::default));
    }
    let (name, section) = described(entry, &["strands", "wind"])?;
    let speed = |entry: Entry| Ok(within(entry, -50.0..=50.0)? as f32);
    let value = Fur {
        strands: entry.optional("strands", |count| Ok(whole(count, u32::MAX.into())? as u32))?,
        wind: section
            .or("wind", [0.0; 3], |wind| wind.array("three numbers: X, Y and Z", speed))?,
    };
    named(name, entry, Some(value))
}
