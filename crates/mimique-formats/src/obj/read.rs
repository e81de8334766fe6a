//! The OBJ parser: one pass over the lines, with no allocation for most of them.

use std::collections::HashMap;

use glam::{Vec2, Vec3};
use mimique_core::{Error, Result, limits};
use mimique_mesh::{Group, Material, Mesh};

/// How much of a file is wanted.
#[derive(Clone, Copy)]
pub(crate) enum Detail<'a> {
    Everything,
    /// Points and polygons. Parsing stops at the first face if the rest of the
    /// text is `known_faces`, as it is for most shapes and frames.
    Geometry {
        known_faces: Option<&'a str>,
    },
}

#[derive(Default)]
pub(crate) struct Obj {
    pub mesh: Mesh,
    /// The argument of each `mtllib`.
    pub libraries: Vec<String>,
    /// Where the first face starts in the text, if no vertex follows it.
    pub faces_start: Option<usize>,
    /// Whether parsing stopped at the known faces, so that `mesh` has none.
    pub has_known_faces: bool,
    /// Whether it holds lines, curves or free-form surfaces.
    pub has_curves: bool,
}

/// Whether `start`, the first part of a file, reads as OBJ.
pub(crate) fn is_obj(start: &str) -> bool {
    start.split('\0').take(1).flat_map(str::lines).any(|line| {
        let mut words = line.split_ascii_whitespace();
        matches!(words.next(), Some("v" | "V")) && words.next().and_then(number::<f32>).is_some()
    })
}

/// Reads a number with a decimal point or, as some locales write it, a decimal comma.
pub(crate) fn number<T: fast_float2::FastFloat>(word: &str) -> Option<T> {
    fast_float2::parse(word).or_else(|_| fast_float2::parse(word.replacen(',', ".", 1))).ok()
}

pub(crate) fn parse(text: &str, detail: Detail) -> Result<Obj> {
    let mut parser = Parser { painted: matches!(detail, Detail::Everything), ..Parser::default() };
    let (mut next, mut continued) = (0, String::new());
    for physical in text.split_inclusive('\n') {
        let start = next;
        next += physical.len();
        parser.line += 1;
        let mut line = physical.trim_ascii();
        if let Some(head) = line.strip_suffix('\\').filter(|_| !line.starts_with('#')) {
            continued.extend([head, " "]);
            if next < text.len() {
                continue;
            }
            line = "";
        }
        let whole;
        if !continued.is_empty() {
            whole = std::mem::take(&mut continued) + line;
            line = &whole;
        } else if parser.obj.mesh.polygons.is_empty() && line.starts_with('f') {
            parser.obj.faces_start = Some(start);
            if matches!(detail, Detail::Geometry { known_faces: Some(f) } if f == &text[start..]) {
                parser.obj.has_known_faces = true;
                break;
            }
        }
        parser.statement(line).map_err(|error| error.at(format!("line {}", parser.line)))?;
    }
    parser.finish()
}

fn damaged(problem: impl Into<String>) -> Error {
    Error::input(problem, "correct the line or export the mesh again")
}

/// The highest index used and its line. It is checked last, as a face may precede its vertices.
#[derive(Default)]
struct Highest(Option<(u32, usize)>);

impl Highest {
    /// Turns an index from one, or back from the `count` items read so far, into one from zero.
    fn resolve(&mut self, word: &str, count: usize, line: usize) -> Result<u32> {
        let index = match word.parse::<i64>() {
            Ok(index @ 1..) => u32::try_from(index - 1).ok(),
            Ok(index @ ..=-1) => u32::try_from(count as i64 + index).ok(),
            _ => None,
        };
        let index = index.ok_or_else(|| {
            damaged(format!("\"{word}\" is not an index from 1, or back from the {count} so far"))
        })?;
        if self.0.is_none_or(|(highest, _)| index > highest) {
            self.0 = Some((index, line));
        }
        Ok(index)
    }

    fn check(&self, what: &str, count: usize) -> Result<()> {
        match self.0 {
            Some((index, line)) if index as usize >= count => {
                let used = u64::from(index) + 1;
                let problem = format!("a face uses {what} {used}, but there are only {count}");
                Err(damaged(problem).at(format!("line {line}")))
            }
            _ => Ok(()),
        }
    }
}

const NO_UV: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Parser {
    obj: Obj,
    /// Whether UVs, colours, groups and materials are wanted.
    painted: bool,
    pub line: usize,
    corners: Vec<u32>,
    entries: usize,
    highest_vertex: Highest,
    highest_uv: Highest,
    object: Option<usize>,
    groups: Vec<usize>,
    group_indices: HashMap<String, usize>,
    material: Option<u32>,
    material_indices: HashMap<String, u32>,
    /// For each polygon, its material if it has one.
    polygon_materials: Vec<Option<u32>>,
    polypaint: Vec<[f32; 4]>,
}

impl Parser {
    pub fn statement(&mut self, line: &str) -> Result<()> {
        let end = line.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(line.len());
        let (keyword, rest) = (&line[..end], line[end..].trim_ascii());
        match keyword {
            "v" | "V" => self.vertex(rest)?,
            "f" | "fo" | "F" => self.face(rest)?,
            // Ignoring a mangled vertex would shift every index after it.
            _ if matches!(keyword.as_bytes(), [b'v' | b'f', next, ..] if !next.is_ascii_alphabetic()) =>
            {
                return Err(damaged(format!("\"{}\" is not a statement", keyword.escape_debug())));
            }
            _ if !self.painted => {}
            "vt" | "VT" => {
                let ([u, v, _], count) = numbers(rest)?;
                if count == 0 || !(u + v).is_finite() {
                    return Err(damaged("a UV needs finite numbers"));
                }
                self.obj.mesh.uvs.push(Vec2::new(u, v));
            }
            "o" => self.object = self.group(rest),
            "g" => self.groups = words(rest).filter_map(|name| self.group(name)).collect(),
            "usemtl" => self.material = Some(self.material(rest)),
            "mtllib" => self.obj.libraries.push(rest.to_owned()),
            "l" | "curv" | "surf" => self.obj.has_curves = true,
            // ZBrush's vertex colours: mask, red, green and blue in hexadecimal.
            "#MRGB" => self.polypaint.extend(rest.as_bytes().chunks_exact(8).filter_map(|hex| {
                let packed = u32::from_str_radix(str::from_utf8(hex).ok()?, 16).ok()?;
                Some((packed << 8 | 255).to_be_bytes().map(|level| f32::from(level) / 255.0))
            })),
            _ => {}
        }
        Ok(())
    }

    fn vertex(&mut self, rest: &str) -> Result<()> {
        let mesh = &mut self.obj.mesh;
        let ([x, y, z, r, g, b, a], count) = numbers(rest)?;
        if count < 3 {
            return Err(damaged(format!("a vertex needs 3 coordinates, but has {count}")));
        }
        if !(Vec3::new(x, y, z).is_finite() && (r + g + b + a).is_finite()) {
            return Err(damaged(format!("vertex {} is not a finite number", mesh.points.len())));
        }
        if count >= 6 && self.painted {
            mesh.colors.resize(mesh.points.len(), [1.0; 4]);
            mesh.colors.push([r, g, b, if count > 6 { a } else { 1.0 }]);
        }
        limits::VERTICES.check(mesh.points.len() + 1)?;
        mesh.points.push(Vec3::new(x, y, z));
        self.obj.faces_start = None;
        Ok(())
    }

    fn face(&mut self, rest: &str) -> Result<()> {
        let mesh = &mut self.obj.mesh;
        self.corners.clear();
        for word in words(rest) {
            let mut parts = word.split('/');
            let vertex = parts.next().unwrap_or_default();
            self.corners.push(self.highest_vertex.resolve(vertex, mesh.points.len(), self.line)?);
            if self.painted {
                mesh.corner_uvs.push(match parts.next() {
                    None | Some("" | "0") => NO_UV,
                    Some(uv) => self.highest_uv.resolve(uv, mesh.uvs.len(), self.line)?,
                });
            }
        }
        if self.corners.len() < 3 {
            return Err(damaged(format!("a face needs 3 corners, but has {}", self.corners.len())));
        }
        // A face is listed in each of its groups, so these count as corners do.
        self.entries += self.corners.len().max(self.groups.len());
        limits::CORNERS.check(self.entries)?;
        let face = mesh.polygons.len() as u32;
        mesh.polygons.push(&self.corners);
        for &group in self.object.iter().chain(&self.groups) {
            let polygons = &mut mesh.groups[group].polygons;
            if polygons.last() != Some(&face) {
                polygons.push(face);
            }
        }
        if self.painted {
            self.polygon_materials.push(self.material);
        }
        Ok(())
    }

    fn group(&mut self, name: &str) -> Option<usize> {
        let groups = &mut self.obj.mesh.groups;
        (!matches!(name, "" | "default")).then(|| {
            *self.group_indices.entry(name.to_owned()).or_insert_with(|| {
                groups.push(Group::new(name, Vec::new()));
                groups.len() - 1
            })
        })
    }

    fn material(&mut self, name: &str) -> u32 {
        let materials = &mut self.obj.mesh.materials;
        let name = if name.is_empty() { "default" } else { name };
        *self.material_indices.entry(name.to_owned()).or_insert_with(|| {
            materials.push(Material::new(name));
            materials.len() as u32 - 1
        })
    }

    pub fn finish(mut self) -> Result<Obj> {
        if !self.obj.mesh.materials.is_empty() {
            let stated = std::mem::take(&mut self.polygon_materials).into_iter();
            self.obj.mesh.polygon_materials =
                stated.map(|material| material.unwrap_or_else(|| self.material(""))).collect();
        }
        let mesh = &mut self.obj.mesh;
        self.highest_vertex.check("vertex", mesh.points.len())?;
        mesh.groups.retain(|group| !group.polygons.is_empty());
        // Tools that strip UVs often leave their indices in the faces.
        if mesh.uvs.is_empty() || self.highest_uv.0.is_none() {
            (mesh.uvs, mesh.corner_uvs) = Default::default();
        } else {
            self.highest_uv.check("UV", mesh.uvs.len())?;
            if mesh.corner_uvs.contains(&NO_UV) {
                let spare = mesh.uvs.len() as u32;
                mesh.uvs.push(Vec2::ZERO);
                mesh.corner_uvs.iter_mut().for_each(|uv| *uv = spare.min(*uv));
            }
        }
        if mesh.colors.iter().flatten().any(|&level| level > 2.0) {
            for [r, g, b, a] in &mut mesh.colors {
                (*r, *g, *b) = (*r / 255.0, *g / 255.0, *b / 255.0);
                *a = if *a > 1.0 { *a / 255.0 } else { *a };
            }
        }
        if !mesh.colors.is_empty() {
            mesh.colors.resize(mesh.points.len(), [1.0; 4]);
        } else if self.polypaint.len() == mesh.points.len() {
            mesh.colors = self.polypaint;
        }
        Ok(self.obj)
    }
}

/// The words before any comment.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_ascii_whitespace().take_while(|word| !word.starts_with('#'))
}

/// Up to `N` numbers, and how many there were.
fn numbers<const N: usize>(text: &str) -> Result<([f32; N], usize)> {
    let (mut values, mut count) = ([0.0; N], 0);
    for (value, word) in values.iter_mut().zip(words(text)) {
        *value = number(word).ok_or_else(|| damaged(format!("\"{word}\" is not a number")))?;
        count += 1;
    }
    Ok((values, count))
}
