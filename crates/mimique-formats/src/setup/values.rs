//! The numbers, colours and maps of materials and fur, as a setup file spells them.

use glam::{Affine2, Vec2};
use mimique_core::Result;
use mimique_mesh::{Texture, Wrap, linear_from_srgb};

use super::entry::Entry;
use super::places::Places;
use crate::look::fields::{Field, Fields};
use crate::look::read_image;

pub(super) const WRAPS: [(&str, Wrap); 3] =
    [("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)];

/// Sets those `fields` that `table` names. It may have no other keys but the `extra` ones.
pub(super) fn set(table: Entry, fields: Fields, extra: &[&str], places: &Places) -> Result<()> {
    let keys: Vec<&str> = fields.iter().map(|field| field.0).chain(extra.iter().copied()).collect();
    table.table(&keys)?;
    for (key, field) in fields {
        let Some(entry) = table.get(key) else { continue };
        match field {
            Field::Number(value, range) => *value = within(entry, *range.start(), *range.end())?,
            Field::Whole(value) => {
                let number = Some(entry.number()?).filter(|number| number.fract() == 0.0);
                *value = number.ok_or_else(|| entry.expected("a whole number"))? as i32;
            }
            Field::Length(value) => *value = length(entry, places)?,
            Field::Color(levels) => color(entry, levels)?,
            Field::Direction(value) => *value = places.direction(entry)?.as_vec3(),
            Field::Map(map) => *map = texture(entry, places)?,
        }
    }
    Ok(())
}

pub(super) fn within(entry: Entry, least: f32, most: f32) -> Result<f32> {
    let number = entry.number()? as f32;
    if (least..=most).contains(&number) {
        return Ok(number);
    }
    let problem = format!("\"{}\" is {number}", entry.key);
    Err(entry.error(problem, format!("give a number from {least} to {most}")))
}

/// Metres from a number in the file's unit, or from text such as `"2 mm"`.
pub(super) fn length(entry: Entry, places: &Places) -> Result<f32> {
    let meters = match entry.as_text() {
        None => Some(places.length(entry)?),
        Some(text) => {
            let number = text.trim_end().trim_end_matches(char::is_alphabetic);
            let unit = text[number.len()..].trim().parse::<mimique_rig::Units>().ok();
            crate::obj::number::<f64>(number.trim()).zip(unit).map(|(n, unit)| n * unit.meters())
        }
    };
    let usable = meters.map(|meters| meters as f32).filter(|m| (0.0..f32::INFINITY).contains(m));
    usable.ok_or_else(|| entry.expected("a length from 0, such as 0.2 or \"2 mm\""))
}

/// Linear levels in a list, or sRGB ones as `"#c08060"`. Opacity may follow, if `levels` has it.
fn color(entry: Entry, levels: &mut [f32]) -> Result<()> {
    let given: Option<Vec<f32>> = match entry.as_text() {
        Some(text) => {
            let pairs = text.trim().trim_start_matches('#').as_bytes().chunks(2).enumerate();
            let level = |(index, pair): (usize, &[u8])| {
                let [high, low] =
                    <[u8; 2]>::try_from(pair).ok()?.map(|d| char::from(d).to_digit(16));
                let level = (high? * 16 + low?) as f32 / 255.0;
                Some(if index < 3 { linear_from_srgb(level) } else { level })
            };
            pairs.map(level).collect()
        }
        None => {
            let most = if entry.key == "emissive" { 1e6 } else { 1.0 };
            Some(entry.items().into_iter().map(|i| within(i, 0.0, most)).collect::<Result<_>>()?)
        }
    };
    let given = given.filter(|given| (3..=levels.len()).contains(&given.len()));
    let given = given.ok_or_else(|| entry.expected("[red, green, blue] or \"#rrggbb\""))?;
    levels[..given.len()].copy_from_slice(&given);
    Ok(())
}

/// A file, a table with a file and how it lies, or `false` for none.
fn texture(entry: Entry, places: &Places) -> Result<Option<Texture>> {
    let open = |file: Entry| Ok(Texture::new(read_image(&places.file(file)?)));
    if entry.flag() == Ok(false) {
        return Ok(None);
    } else if !entry.is_table() {
        return open(entry).map(Some);
    }
    entry.table(&["file", "scale", "angle", "offset", "wrap"])?;
    let mut texture: Texture = open(entry.required("file")?)?;
    let pair = |key, usual: f64| -> Result<Vec2> {
        let pair = entry.optional(key, |pair| pair.array("[u, v]", Entry::number))?;
        Ok(pair.unwrap_or([usual; 2]).map(|number| number as f32).into())
    };
    let angle = entry.optional("angle", Entry::number)?.unwrap_or(0.0).to_radians() as f32;
    texture.transform =
        Affine2::from_scale_angle_translation(pair("scale", 1.0)?, angle, pair("offset", 0.0)?);
    if let Some(wrap) = entry.get("wrap") {
        let choice = |item: Entry| item.choice("wrap", &WRAPS);
        texture.wrap = if wrap.is_list() { wrap.array("two", choice)? } else { [choice(wrap)?; 2] };
    }
    Ok(Some(texture))
}
