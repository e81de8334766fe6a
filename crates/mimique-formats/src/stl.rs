//! STL, as binary or text. It repeats each corner, so corners at one place become one vertex.

use std::collections::HashMap;
use std::path::Path;

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_mesh::{Bounds, Mesh};
use mimique_rig::Units;

use crate::folder::mesh_file::read_start;
use crate::obj::number;
use crate::text::decode;

const HEADER: usize = 84;
const FACET: usize = 50;

/// The length that a binary file with this start should have.
fn stated_length(start: &[u8]) -> Option<u64> {
    let count = u32::from_le_bytes(*start.get(HEADER - 4..)?.first_chunk()?);
    Some(HEADER as u64 + FACET as u64 * u64::from(count))
}

/// Many binary files begin with `solid` too, so that word alone doesn't tell.
fn is_text(start: &[u8]) -> bool {
    let text = decode(&start[..start.len().min(1024)]).to_ascii_lowercase();
    text.trim_start().starts_with("solid") && text.contains("facet") && text.contains("vertex")
}

/// Whether the file at `path` is STL by its content, or at least by its name.
pub(crate) fn is_stl(path: &Path) -> bool {
    let (Ok(start), Ok(metadata)) = (read_start(path, 1024), path.metadata()) else { return false };
    stated_length(&start) == Some(metadata.len()) && metadata.len() > HEADER as u64
        || is_text(&start)
        || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("stl"))
}

/// Millimetres, as scanners and printers use, if they give `mesh` the size of some head.
pub(crate) fn usual_units(mesh: &Mesh, warnings: &mut Warnings) -> Option<Units> {
    let size = Bounds::of(mesh.points.iter().copied())?.size().max_element();
    (50.0..700.0).contains(&size).then(|| {
        let message = format!(
            "no units are stated, so it was read as mm (a head of {:.1} cm); --units overrides this",
            size / 10.0
        );
        warnings.push(WarningKind::Guessed, message);
        Units::Millimeters
    })
}

#[derive(Default)]
struct Welder {
    mesh: Mesh,
    vertices: HashMap<[u32; 3], u32>,
    corners: Vec<u32>,
}

impl Welder {
    fn corner(&mut self, point: Vec3) -> Result<()> {
        if !point.is_finite() {
            return Err(damaged("a corner is not three finite numbers"));
        }
        limits::VERTICES.check(self.mesh.points.len())?;
        // Adding zero makes −0 and +0 the same bits.
        let (key, points) = ((point + 0.0).to_array().map(f32::to_bits), &mut self.mesh.points);
        self.corners.push(*self.vertices.entry(key).or_insert_with(|| {
            points.push(point);
            points.len() as u32 - 1
        }));
        Ok(())
    }

    fn end_facet(&mut self) -> Result<()> {
        if self.corners.len() < 3 {
            return Err(damaged(format!(
                "a facet needs 3 corners, but has {}",
                self.corners.len()
            )));
        }
        self.mesh.polygons.push(&self.corners);
        self.corners.clear();
        Ok(())
    }
}

fn damaged(problem: impl Into<String>) -> Error {
    Error::input(problem, "export or copy the file again")
}

/// The mesh in the file's coordinates. Stored normals and colours aren't read.
pub(crate) fn parse(bytes: &[u8]) -> Result<Mesh> {
    let (found, stated) = (bytes.len() as u64, stated_length(bytes).unwrap_or(HEADER as u64));
    if found != stated && is_text(bytes) {
        return parse_text(&decode(bytes));
    }
    // A few bytes may follow the last facet, but a whole one more means that the count is wrong.
    if !(stated..stated + FACET as u64).contains(&found) {
        return Err(damaged(format!("it has {found} bytes, but as binary STL it needs {stated}")));
    }
    let mut welder = Welder::default();
    for (index, facet) in bytes[HEADER..].as_chunks::<FACET>().0.iter().enumerate() {
        let mut corners = facet[12..48].chunks_exact(12).map(bytemuck::pod_read_unaligned);
        let added = corners.try_for_each(|point| welder.corner(point));
        added.and_then(|()| welder.end_facet()).map_err(|e| e.at(format!("facet {index}")))?;
    }
    Ok(welder.mesh)
}

fn parse_text(text: &str) -> Result<Mesh> {
    let (mut welder, mut is_open) = (Welder::default(), false);
    for (index, line) in text.lines().enumerate() {
        let (mut words, place) = (line.split_whitespace(), || format!("line {}", index + 1));
        while let Some(word) = words.next() {
            let is = |keyword| word.eq_ignore_ascii_case(keyword);
            if is("vertex") {
                let point = [(); 3].map(|()| words.next().and_then(number).unwrap_or(f32::NAN));
                welder.corner(point.into()).map_err(|error| error.at(place()))?;
            } else if is("endloop") {
                welder.end_facet().map_err(|error| error.at(place()))?;
            } else if is("loop") && !welder.corners.is_empty() {
                return Err(damaged("the facet before this one has no \"endloop\"").at(place()));
            } else if is("solid") || is("endsolid") {
                is_open = is("solid");
                // The rest of the line is a name, unless the whole file is on it.
                if !line.contains("endloop") {
                    break;
                }
            }
        }
    }
    if is_open || !welder.corners.is_empty() {
        return Err(damaged("it is cut short, with no \"endsolid\""));
    }
    Ok(welder.mesh)
}
