//! The `[fur]` section.

use mimique_core::{Result, Warnings};
use mimique_groom::{GrowOptions, attach, grow};
use mimique_mesh::Mesh;
use mimique_rig::{Groom, Rig};

use super::entry::Entry;
use super::places::Places;
use super::values;
use crate::guides;
use crate::look::fields;

/// The keys that shape the guides which are grown.
const GROWING: [&str; 6] = ["length", "lift", "comb", "bend", "scatter", "points"];

pub(super) fn read(
    root: Entry,
    places: &Places,
    rig: &mut Rig,
    warnings: &mut Warnings,
) -> Result<()> {
    for table in root.section("fur")? {
        let index = rig.grooms.iter().position(|groom| groom.name == table.key);
        let old = index.map(|index| rig.grooms.remove(index));
        if table.flag() == Ok(false) {
            continue;
        }
        let extra = [&GROWING[..], &["guides", "mask", "strands", "seed"]].concat();
        // A mistyped key is told before the mistakes that follow from it.
        values::set(table, fields::of_groom(&mut Groom::new("", vec![], vec![])), &extra, places)?;
        let seed = table.optional("seed", seed)?.or(old.as_ref().map(|old| old.seed)).unwrap_or(0);
        let mut groom =
            match (planted(table, old.as_ref(), seed, places, &rig.mesh, warnings)?, old) {
                (Some(new), Some(mut old)) => {
                    (old.guides, old.growth) = (new.guides, new.growth);
                    old
                }
                (new, old) => new.or(old).ok_or_else(|| {
                    let problem = format!("the rig has no fur \"{}\" yet", table.key);
                    table.error(problem, "give a mask to grow it on, or a file of guides")
                })?,
            };
        (groom.name, groom.seed) = (table.key.into(), seed);
        if let Some(entry) = table.get("strands") {
            groom.strands = u32::try_from(entry.count()?).map_err(|_| entry.expected("fewer"))?;
        }
        values::set(table, fields::of_groom(&mut groom), &extra, places)?;
        rig.grooms.insert(index.unwrap_or(rig.grooms.len()), groom);
    }
    Ok(())
}

/// A whole number, which is quoted if TOML can't hold it.
fn seed(entry: Entry) -> Result<u64> {
    match entry.as_text().and_then(|text| text.parse().ok()) {
        Some(seed) => Ok(seed),
        None => entry.count().map(|seed| seed as u64),
    }
}

/// A groom with new guides, if `table` asks for them.
fn planted(
    table: Entry,
    old: Option<&Groom>,
    seed: u64,
    places: &Places,
    mesh: &Mesh,
    warnings: &mut Warnings,
) -> Result<Option<Groom>> {
    let mask = table.optional("mask", |entry| {
        let mut growth = vec![0.0f32; mesh.points.len()];
        for (vertex, weight) in places.weights(entry, mesh, warnings)? {
            growth[vertex as usize] = growth[vertex as usize].max(weight.min(1.0));
        }
        Ok(growth)
    })?;
    let growing = GROWING.iter().find_map(|key| table.get(key));
    if let Some(entry) = table.get("guides").filter(|entry| entry.as_text().is_some()) {
        if let Some(stray) = growing {
            let problem = format!("\"{}\" shapes grown guides, but these are in a file", stray.key);
            return Err(stray.error(problem, "remove it, or use length_map to shorten strands"));
        }
        let file = places.file(entry)?;
        let curves = guides::read(&file, places.space, warnings)?;
        let mut groom = attach(mesh, &curves, warnings).map_err(|error| error.in_file(&file))?;
        groom.growth = mask.unwrap_or(groom.growth);
        return Ok(Some(groom));
    }
    let regrows = growing.or(table.get("guides")).and(old).map(|old| &old.growth);
    let Some(growth) = mask.as_ref().or(regrows) else { return Ok(None) };
    let mut options = GrowOptions::default();
    options.seed = seed;
    for entry in table.entries()? {
        match entry.key {
            "guides" => options.guides = entry.count()?,
            "points" => options.points = entry.count()?,
            "length" => options.length = values::length(entry, places)?.into(),
            "lift" => options.lift = values::within(entry, 0.0, 1.0)?.into(),
            "comb" => options.comb = places.direction(entry)?.as_vec3().into(),
            "bend" => options.bend = values::within(entry, -1.0, 1.0)?.into(),
            "scatter" => options.scatter = values::within(entry, 0.0, 170.0)?.to_radians(),
            _ => {}
        }
    }
    grow(mesh, growth, &options).map(Some).map_err(|error| error.at(table.place()))
}
