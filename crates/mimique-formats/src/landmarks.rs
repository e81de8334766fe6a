//! Landmark files: JSON from each landmark's name to its place on a head.
//!
//! The full form has a version, a `target` section and perhaps a `source` section. A plain
//! object or list is a target section alone. A place is a vertex index or `[triangle, u, v]`,
//! as in a marker map, or `{"position": [x, y, z]}` in the units and axes of the head's file.

use std::cell::OnceCell;
use std::path::Path;

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_mesh::{Bounds, Mesh, SurfaceIndex, SurfacePoint};
use mimique_rig::Rig;
use serde::Deserialize;
use serde_json::Value;

use crate::marker_map::{describe, surface_point};
use crate::mask::json::{Entries, number, parse};
use crate::output::write_file;
use crate::text::read_text;

const FORMAT: &str = "mimique-landmarks";
const VERSION: u32 = 1;
const FORM: &str = "write a JSON object from each name to a vertex index, [triangle, u, v] or \
                    {\"position\": [x, y, z]}";
/// A position may lie this share of the mesh's longest side off its surface.
const FURTHEST: f32 = 0.05;
/// A list that has no names is the usual 68 points.
const LISTED: usize = 68;

/// The landmarks of one head, in the file's order and spelling.
pub type Section = Vec<(String, SurfacePoint)>;

/// What a landmark file holds.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LandmarkFile {
    /// The landmarks of the head that is to be rigged or wrapped.
    pub target: Section,
    /// The landmarks of the template.
    pub source: Section,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    format: Option<String>,
    #[serde(rename = "version")]
    _version: Option<Value>,
    target_vertices: Option<usize>,
    #[serde(alias = "landmarks")]
    target: Option<Entries>,
    source_vertices: Option<usize>,
    source: Option<Entries>,
}

/// Reads the file at `path`. Without a `source`, that section is passed over.
pub fn read(
    path: &Path,
    target: &Rig,
    source: Option<&Rig>,
    warnings: &mut Warnings,
) -> Result<LandmarkFile> {
    let mut read = || {
        let stored = stored(&read_text(path)?)?;
        let mut file = LandmarkFile::default();
        if let Some(entries) = stored.target {
            file.target = section(entries, stored.target_vertices, target, warnings)?;
        }
        if let Some((entries, source)) = stored.source.zip(source) {
            file.source = section(entries, stored.source_vertices, source, warnings)
                .map_err(|error| error.at("source"))?;
        }
        Ok(file)
    };
    read().map_err(|error: Error| error.in_file(path))
}

fn stored(text: &str) -> Result<Stored> {
    let plain = |entries| Ok(Stored { target: Some(Entries(entries)), ..Stored::default() });
    if text.trim_start().starts_with('[') {
        let list: Vec<Value> = parse(text, FORM)?;
        if list.len() != LISTED {
            let problem = format!("a list must hold the usual 68 points, not {}", list.len());
            return Err(Error::input(problem, FORM));
        }
        return plain((0..).map(|number: u32| number.to_string()).zip(list).collect());
    }
    let Entries(entries) = parse(text, FORM)?;
    let value = |key: &str| entries.iter().find(|entry| entry.0 == key).map(|entry| &entry.1);
    if let Some(version) = value("version").filter(|&v| number(v) != Some(VERSION.into())) {
        let problem = format!("it is of version {version}, and only version {VERSION} is known");
        return Err(Error::input(problem, "update Mimique"));
    }
    let stored =
        if ["format", "target", "source", "landmarks"].into_iter().any(|k| value(k).is_some()) {
            parse(text, "put the landmarks in the objects \"target\" and \"source\"")?
        } else {
            plain(entries.into_iter().filter(|entry| entry.0 != "version").collect())?
        };
    if let Some(format) = stored.format.as_ref().filter(|&format| format != FORMAT) {
        return Err(Error::input(format!("its format is \"{format}\", not \"{FORMAT}\""), FORM));
    }
    if stored.target.iter().chain(&stored.source).all(|entries| entries.0.is_empty()) {
        return Err(Error::input("it holds no landmarks", FORM));
    }
    Ok(stored)
}

fn section(
    Entries(entries): Entries,
    vertex_count: Option<usize>,
    rig: &Rig,
    warnings: &mut Warnings,
) -> Result<Section> {
    limits::MARKERS.check(entries.len())?;
    let actual = rig.mesh.points.len();
    if let Some(count) = vertex_count.filter(|&count| count != actual) {
        let problem = format!("it is for a mesh of {count} vertices, and this one has {actual}");
        return Err(Error::input(problem, "write the landmarks again for this mesh"));
    }
    let head = Head { rig, triangles: rig.mesh.polygons.triangles(), index: OnceCell::new() };
    // Three numbers mean a place on a triangle, unless they all make sense only as positions.
    let triples = || entries.iter().map(|entry| &entry.1).filter(|place| place.is_array());
    let are_positions = triples().any(|place| head.place(place).is_err())
        && triples().all(|place| head.snap(place).is_ok());
    if are_positions {
        let message = "the lists of three numbers were read as positions; \
                       write {\"position\": [x, y, z]} to say so";
        warnings.push(WarningKind::Guessed, message);
    }
    let mut section = Section::new();
    for (name, place) in entries.iter().filter(|entry| !entry.1.is_null()) {
        let name = name.trim();
        let point = if section.iter().any(|earlier| earlier.0 == name) {
            Err(Error::input("it is given twice", "remove one of the entries"))
        } else if are_positions && place.is_array() {
            head.snap(place)
        } else {
            head.place(place)
        };
        section.push((name.into(), point.map_err(|e| e.at(format!("landmark \"{name}\"")))?));
    }
    Ok(section)
}

/// The head that places refer to.
struct Head<'a> {
    rig: &'a Rig,
    triangles: Vec<[u32; 3]>,
    index: OnceCell<Option<SurfaceIndex>>,
}

impl Head<'_> {
    fn place(&self, place: &Value) -> Result<SurfacePoint> {
        let is_plain = place.is_number()
            || place.is_string()
            || place.as_array().is_some_and(|parts| parts.len() == 3);
        match place.as_object().filter(|object| object.len() == 1).and_then(|o| o.get("position")) {
            Some(position) => self.snap(position),
            None if is_plain => surface_point(place, &self.rig.mesh, &self.triangles),
            None => Err(Error::input(format!("{place} is not a place on the mesh"), FORM)),
        }
    }

    /// The point of the surface nearest to `position`.
    fn snap(&self, position: &Value) -> Result<SurfacePoint> {
        let numbers = position.as_array().and_then(|parts| parts.iter().map(number).collect());
        let in_file = numbers
            .and_then(|numbers: Vec<f64>| <[f64; 3]>::try_from(numbers).ok())
            .map(|numbers| Vec3::from(numbers.map(|number| number as f32)))
            .filter(|position| position.is_finite())
            .ok_or_else(|| Error::input(format!("{position} is not three numbers"), FORM))?;
        let (points, wanted) = (&self.rig.mesh.points, self.rig.space.import(in_file));
        let index = self.index.get_or_init(|| SurfaceIndex::new(points, &self.triangles));
        let reach = Bounds::of(points.iter().copied()).map_or(0.0, |b| b.size().max_element());
        // The search itself overflows for a position that is absurdly far off.
        let is_about = points.first().is_some_and(|first| first.distance(wanted) < 2.0 * reach);
        let nearest = index.as_ref().filter(|_| is_about).map(|index| index.closest(wanted));
        nearest.filter(|p| p.position(points).distance(wanted) <= FURTHEST * reach).ok_or_else(
            || {
                let advice = "give it in the units and axes of the head's own file";
                Error::input(format!("the position {position} is far from the surface"), advice)
            },
        )
    }
}

/// Writes the full form, with a line for each landmark of the `target` and of any `source`.
pub fn write(
    path: &Path,
    target: (&Mesh, &[(String, SurfacePoint)]),
    source: Option<(&Mesh, &[(String, SurfacePoint)])>,
) -> Result<()> {
    let mut text = format!("{{\n  \"format\": \"{FORMAT}\",\n  \"version\": {VERSION}");
    for (key, (mesh, section)) in
        [("target", target)].into_iter().chain(source.map(|s| ("source", s)))
    {
        let triangles = mesh.polygons.triangles();
        let line = |(name, point): &(String, SurfacePoint)| {
            let place = describe(point, mesh, &triangles).ok_or_else(|| {
                let error =
                    Error::input("it is not on the mesh", "find the landmarks on this mesh");
                error.at(format!("landmark \"{name}\"")).in_file(path)
            })?;
            Ok(format!("    {}: {place}", Value::from(name.as_str())))
        };
        let lines = section.iter().map(line).collect::<Result<Vec<_>>>()?.join(",\n");
        let count = mesh.points.len();
        text += &format!(",\n  \"{key}_vertices\": {count},\n  \"{key}\": {{\n{lines}\n  }}");
    }
    write_file(path, |output| output.put(text + "\n}\n"))
}
