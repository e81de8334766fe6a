//! The data of a PLY file, read number by number as its header declares.

use glam::{Vec2, Vec3};
use mimique_core::{Error, Result, limits};
use mimique_mesh::Mesh;

use super::header::{Element, Encoding, Header, Property, Scalar};
use crate::obj::number;

pub(super) fn damaged(problem: impl Into<String>) -> Error {
    Error::input(problem, "export or copy the mesh again")
}

pub(super) struct Numbers<'a> {
    pub rest: &'a [u8],
    pub encoding: Encoding,
}

impl Numbers<'_> {
    fn next(&mut self, scalar: Scalar) -> Result<f64> {
        let cut_short = || damaged("the file is cut short");
        if self.encoding == Encoding::Ascii {
            let text = self.rest.trim_ascii_start();
            let end = text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len());
            self.rest = &text[end..];
            let word = String::from_utf8_lossy(&text[..end]);
            return number(&word).ok_or_else(|| match end {
                0 => cut_short(),
                _ => damaged(format!("\"{}\" is not a number", word.escape_debug())),
            });
        }
        let (Scalar::Signed(size) | Scalar::Unsigned(size) | Scalar::Float(size)) = scalar;
        let bytes = self.rest.split_off(..size).ok_or_else(cut_short)?;
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = match self.encoding {
            Encoding::BigEndian => bytes.iter().fold(0, append),
            _ => bytes.iter().rfold(0, append),
        };
        Ok(match scalar {
            Scalar::Signed(_) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            Scalar::Unsigned(_) => bits as f64,
            Scalar::Float(4) => f32::from_bits(bits as u32).into(),
            Scalar::Float(_) => f64::from_bits(bits),
        })
    }

    /// Calls `take` with the values of each row of `element`, one list for each property.
    pub fn rows(
        &mut self,
        element: &Element,
        mut take: impl FnMut(&[Vec<f64>]) -> Result<()>,
    ) -> Result<()> {
        let mut row = vec![Vec::new(); element.properties.len()];
        // Rows without properties take no bytes, so nothing would bound their count.
        let count = if row.is_empty() { 0 } else { element.count };
        for index in 0..count {
            let mut cells = element.properties.iter().zip(&mut row);
            let read = cells.try_for_each(|(property, values)| self.cell(property, values));
            read.and_then(|()| take(&row))
                .map_err(|e| e.at(format!("{} {index}", element.name)))?;
        }
        Ok(())
    }

    fn cell(&mut self, property: &Property, values: &mut Vec<f64>) -> Result<()> {
        let length = property.length.map_or(Ok(1.0), |scalar| self.next(scalar))?;
        if length < 0.0 || length != f64::from(length as u32) {
            return Err(damaged(format!("a list can't have {length} entries")));
        }
        limits::VERTICES.check(length as u32)?;
        values.clear();
        (0..length as u32).try_for_each(|_| self.next(property.scalar).map(|v| values.push(v)))
    }
}

/// The place in `element` of the list, or the single number, with one of these `names`.
pub(super) fn column(element: &Element, names: &[&str], list: bool) -> Option<usize> {
    let matches = |p: &Property| p.length.is_some() == list && names.contains(&p.name.as_str());
    element.properties.iter().position(matches)
}

/// Reads a mesh in the file's own coordinates.
pub(crate) fn parse(bytes: &[u8]) -> Result<Mesh> {
    let (header, rest) = Header::split(bytes)?;
    let mut numbers = Numbers { rest, encoding: header.encoding };
    let vertices = header.elements.iter().find(|element| element.name == "vertex");
    let vertex_count = vertices.map_or(0, |element| element.count);
    let (mut mesh, mut corner_uvs) = (Mesh::default(), Vec::new());
    for element in &header.elements {
        match element.name.as_str() {
            "vertex" => read_vertices(&mut numbers, element, &mut mesh)?,
            "face" => read_faces(&mut numbers, element, vertex_count, &mut mesh, &mut corner_uvs)?,
            "tristrips" if element.count > 0 => {
                return Err(Error::input("it holds triangle strips", "export it with polygons"));
            }
            _ => numbers.rows(element, |_| Ok(()))?,
        }
    }
    if !numbers.rest.trim_ascii().is_empty() {
        return Err(damaged("it holds more data than its header declares"));
    }
    if !corner_uvs.is_empty() {
        // Corners that agree share a UV, as they would in other formats.
        let mut known = std::collections::HashMap::new();
        mesh.uvs.clear();
        for (&vertex, uv) in mesh.polygons.corners().iter().zip(corner_uvs) {
            let key = (vertex, uv.to_array().map(f32::to_bits));
            mesh.corner_uvs.push(*known.entry(key).or_insert_with(|| {
                mesh.uvs.push(uv);
                mesh.uvs.len() as u32 - 1
            }));
        }
    } else if !mesh.uvs.is_empty() {
        mesh.corner_uvs = mesh.polygons.corners().to_vec();
    }
    mesh.validate().map(|()| mesh)
}

fn read_vertices(numbers: &mut Numbers, element: &Element, mesh: &mut Mesh) -> Result<()> {
    let find = |names: &[&str]| column(element, names, false);
    let [Some(x), Some(y), Some(z)] = ["x", "y", "z"].map(|name| find(&[name])) else {
        return Err(damaged("its vertices lack x, y or z"));
    };
    let uv = find(&["s", "u", "texture_u"]).zip(find(&["t", "v", "texture_v"]));
    let channels = ["red", "green", "blue", "alpha"].map(|name| {
        let at = find(&[name, &name[..1], &format!("diffuse_{name}")])?;
        Some(match element.properties[at].scalar {
            Scalar::Float(_) => (at, 1.0),
            Scalar::Unsigned(2) => (at, 65535.0),
            _ => (at, 255.0),
        })
    });
    let colored = channels[..3].iter().all(Option::is_some);
    numbers.rows(element, |row| {
        let value = |at: usize| match row[at][0] as f32 {
            value if value.is_finite() => Ok(value),
            _ => Err(damaged(format!("{} is not a finite number", element.properties[at].name))),
        };
        mesh.points.push(Vec3::new(value(x)?, value(y)?, value(z)?));
        if let Some((u, v)) = uv {
            mesh.uvs.push(Vec2::new(value(u)?, value(v)?));
        }
        if colored {
            let [r, g, b, a] =
                channels.map(|c| c.map_or(Ok(1.0), |(at, full)| Ok(value(at)? / full)));
            mesh.colors.push([r?, g?, b?, a?]);
        }
        Ok(())
    })
}

fn read_faces(
    numbers: &mut Numbers,
    element: &Element,
    vertex_count: usize,
    mesh: &mut Mesh,
    corner_uvs: &mut Vec<Vec2>,
) -> Result<()> {
    let indices = column(element, &["vertex_indices", "vertex_index"], true);
    let uvs = column(element, &["texcoord"], true);
    let mut corners = Vec::new();
    numbers.rows(element, |row| {
        let indices = indices.map_or(&[][..], |at| &row[at]);
        if indices.len() < 3 {
            return Err(damaged(format!("a face needs 3 corners, but has {}", indices.len())));
        }
        corners.clear();
        for &index in indices {
            if index != f64::from(index as u32) || index as usize >= vertex_count {
                return Err(damaged(format!(
                    "it uses vertex {index}, but there are {vertex_count}"
                )));
            }
            corners.push(index as u32);
        }
        limits::CORNERS.check(mesh.polygons.corners().len() + corners.len())?;
        mesh.polygons.push(&corners);
        if let Some(at) = uvs {
            let stated = row[at].chunks_exact(2).map(|uv| Vec2::new(uv[0] as f32, uv[1] as f32));
            let finite = stated.map(|uv| if uv.is_finite() { uv } else { Vec2::ZERO });
            corner_uvs.extend(finite.chain(std::iter::repeat(Vec2::ZERO)).take(corners.len()));
        }
        Ok(())
    })
}
