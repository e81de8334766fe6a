//! The mesh as the artist made it.

use glam::{Vec2, Vec3};
use mimique_core::{Error, Result};

use crate::{Material, Polygons};

/// Points and polygons in the artist's order, with what is painted on them.
///
/// The optional lists are either empty or complete.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// Vertex positions in metres.
    pub points: Vec<Vec3>,
    /// Faces, anticlockwise seen from outside.
    pub polygons: Polygons,
    /// Texture coordinates, with V running up the image.
    pub uvs: Vec<Vec2>,
    /// For each polygon corner, an index into `uvs`. Optional.
    pub corner_uvs: Vec<u32>,
    /// For each vertex, an RGBA colour from 0 to 1. Optional.
    pub colors: Vec<[f32; 4]>,
    /// The materials that `polygon_materials` refers to.
    pub materials: Vec<Material>,
    /// For each polygon, an index into `materials`. Optional.
    pub polygon_materials: Vec<u32>,
    /// Named parts.
    pub groups: Vec<Group>,
}

/// A named set of polygons.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// The name in the source file.
    pub name: String,
    /// Indices of its polygons.
    pub polygons: Vec<u32>,
}

impl Group {
    /// A group of `polygons`.
    pub fn new(name: impl Into<String>, polygons: Vec<u32>) -> Self {
        Self { name: name.into(), polygons }
    }
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Bounds {
    /// The smallest box round `points`, or `None` if there are none.
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let mut points = points.into_iter();
        let first = points.next()?;
        Some(points.fold(Self { min: first, max: first }, |bounds, point| Self {
            min: bounds.min.min(point),
            max: bounds.max.max(point),
        }))
    }

    /// Width, height and depth.
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// The middle of the box.
    pub fn center(&self) -> Vec3 {
        (self.min + self.max) / 2.0
    }
}

impl Mesh {
    /// A mesh with nothing painted on it.
    pub fn new(points: Vec<Vec3>, polygons: Polygons) -> Self {
        Self { points, polygons, ..Self::default() }
    }

    /// Checks that every number is finite and every index and length is in range.
    pub fn validate(&self) -> Result<()> {
        let fail = |problem: String| Err(Error::input(problem, "export the mesh again"));
        if let Some(vertex) = self.points.iter().position(|point| !point.is_finite()) {
            return fail(format!("vertex {vertex} is not a finite number"));
        }
        let (corners, faces) = (self.polygons.corners(), self.polygons.len());
        for (what, length, expected) in [
            ("UV indices", self.corner_uvs.len(), corners.len()),
            ("vertex colours", self.colors.len(), self.points.len()),
            ("material indices", self.polygon_materials.len(), faces),
        ] {
            if length != 0 && length != expected {
                return fail(format!("there are {length} {what} where {expected} are needed"));
            }
        }
        let groups = self.groups.iter().map(|group| ("polygon", &group.polygons[..], faces));
        let lists = [
            ("vertex", corners, self.points.len()),
            ("UV", &self.corner_uvs[..], self.uvs.len()),
            ("material", &self.polygon_materials[..], self.materials.len()),
        ];
        for (what, indices, count) in lists.into_iter().chain(groups) {
            if let Some(index) = indices.iter().find(|&&index| index as usize >= count) {
                return fail(format!("{what} {index} is used, but there are only {count}"));
            }
        }
        Ok(())
    }
}
