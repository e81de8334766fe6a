//! How a setup file says where: lengths, directions, vertices and points on the surface.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use glam::{DMat3, DVec3, Vec3};
use mimique_core::{Result, Warnings, limits};
use mimique_mesh::{Mesh, SurfacePoint};
use mimique_rig::{Axes, FileSpace, Rig};

use super::entry::Entry;
use crate::mask;
use crate::references::Scope;

const AXES: [(&str, Axes); 3] =
    [("y-up", Axes::YUp), ("z-up", Axes::ZUp), ("y-up-facing-back", Axes::YUpFacingBack)];

/// The turn from a file's axes to those used in memory.
pub(super) fn memory_from_file(axes: Axes) -> DMat3 {
    let [x, y, z] = Vec3::AXES.map(|axis| axes.import(axis).as_dvec3());
    DMat3::from_cols(x, y, z)
}

/// What is needed to understand places on one mesh.
pub struct Places<'a> {
    pub space: FileSpace,
    /// Where files are looked for.
    folder: &'a Path,
    scope: Scope,
    vertex_count: usize,
    triangles: Vec<[u32; 3]>,
}

impl<'a> Places<'a> {
    /// Lengths are in the rig's units and axes, unless the file states others.
    pub fn new(root: Entry, folder: &'a Path, rig: &Rig) -> Result<Self> {
        let units = root.optional("units", |entry| {
            entry.text()?.parse().map_err(|error: mimique_core::Error| error.at(entry.place()))
        })?;
        let axes = root.optional("axes", |entry| entry.choice("set of axes", &AXES))?;
        Ok(Self {
            space: FileSpace::new(units.unwrap_or(rig.space.units), axes.unwrap_or(rig.space.axes)),
            folder,
            scope: Scope::of_folder(folder),
            vertex_count: rig.mesh.points.len(),
            triangles: rig.mesh.polygons.triangles(),
        })
    }

    /// The file that `entry` names, which need not exist.
    pub fn file(&self, entry: Entry) -> Result<PathBuf> {
        let name = entry.as_text().ok_or_else(|| entry.expected("a file in quotation marks"))?;
        self.scope.follow(self.folder, name).map_err(|error| error.at(entry.place()))
    }

    /// A vector of the file, in the axes used in memory.
    pub fn turn(&self, vector: DVec3) -> DVec3 {
        memory_from_file(self.space.axes) * vector
    }

    pub fn length(&self, entry: Entry) -> Result<f64> {
        Ok(entry.number()? * self.space.units.meters())
    }

    pub fn position(&self, entry: Entry) -> Result<DVec3> {
        Ok(self.turn(entry.array("[x, y, z]", |item| self.length(item))?.into()))
    }

    /// A vector of unit length.
    pub fn direction(&self, entry: Entry) -> Result<DVec3> {
        let vector = self.turn(entry.array("[x, y, z]", Entry::number)?.into());
        // Rounding is left alone, so that a written direction comes back as it was.
        let unit = Some(vector).filter(|vector| (vector.length() - 1.0).abs() < 1e-6);
        unit.or(vector.try_normalize()).ok_or_else(|| entry.expected("a direction that isn't zero"))
    }

    fn checked(&self, vertex: usize, entry: Entry) -> Result<u32> {
        if vertex < self.vertex_count {
            return Ok(vertex as u32);
        }
        let problem = format!("there is no vertex {vertex}");
        Err(entry.error(problem, format!("the rig has {}, counted from 0", self.vertex_count)))
    }

    fn vertex(&self, entry: Entry) -> Result<u32> {
        self.checked(entry.count()?, entry)
    }

    /// A vertex, `[triangle, u, v]`, or three `vertices` with their `weights`.
    pub fn point(&self, entry: Entry) -> Result<SurfacePoint> {
        if entry.is_table() {
            entry.table(&["vertices", "weights"])?;
            let vertices = entry.required("vertices")?.array("three", |item| self.vertex(item))?;
            let weights = entry.required("weights")?.array("three", Entry::number)?;
            if (weights.iter().sum::<f64>() - 1.0).abs() > 0.02 {
                return Err(entry.error("a point's weights don't total 1", "correct them"));
            }
            return Ok(SurfacePoint { vertices, weights: weights.map(|weight| weight as f32) });
        }
        if !entry.is_list() {
            return self.vertex(entry).map(SurfacePoint::vertex);
        }
        let [triangle, u, v] = entry.array("a vertex or [triangle, u, v]", Ok)?;
        let (index, u, v) = (triangle.count()?, u.number()?, v.number()?);
        let Some(&triangle) = self.triangles.get(index) else {
            let advice = format!("the rig has {}, counted from 0", self.triangles.len());
            return Err(entry.error(format!("there is no triangle {index}"), advice));
        };
        if u.min(v).min(1.0 - u - v) < -1e-3 {
            let problem = format!("[{index}, {u}, {v}] lies outside its triangle");
            return Err(entry.error(problem, "keep u, v and their sum from 0 to 1"));
        }
        Ok(SurfacePoint::on_triangle(triangle, u as f32, v as f32))
    }

    /// The vertices of `12` or `12-40`, or `None` for any other text.
    fn range(&self, text: &str, entry: Entry) -> Result<Option<RangeInclusive<u32>>> {
        let (first, last) = text.split_once(['-', '–', ':']).unwrap_or((text, text));
        let (Ok(first), Ok(last)) = (first.trim().parse(), last.trim().parse()) else {
            return Ok(None);
        };
        if first > last {
            return Err(entry.error(format!("\"{text}\" runs backwards"), "put the lower first"));
        }
        Ok(Some(self.checked(first, entry)?..=self.checked(last, entry)?))
    }

    /// The vertices of a range, or those that a mask gives any weight.
    fn named(
        &self,
        text: &str,
        entry: Entry,
        mesh: &Mesh,
        warnings: &mut Warnings,
    ) -> Result<Vec<(u32, f32)>> {
        if let Some(range) = self.range(text, entry)? {
            return Ok(range.map(|vertex| (vertex, 1.0)).collect());
        }
        let mask = match self.scope.follow(self.folder, text) {
            Ok(file) if file.is_file() => mask::read(&file.to_string_lossy(), mesh, warnings),
            // A part's name may look like a path, so it goes before a refusal.
            file => mask::of_parts(text, mesh, warnings).map_err(|e| file.err().unwrap_or(e)),
        };
        let mask = mask.map_err(|error| match error.file() {
            Some(file) if file.is_file() => error,
            _ => entry.error(error.problem(), error.advice()),
        })?;
        Ok((0..).zip(mask.weights().iter().copied()).filter(|pair| pair.1 != 0.0).collect())
    }

    /// Vertices with weights, from vertices, ranges and masks, or a table from those to factors.
    ///
    /// A vertex may come more than once.
    pub fn weights(
        &self,
        entry: Entry,
        mesh: &Mesh,
        warnings: &mut Warnings,
    ) -> Result<Vec<(u32, f32)>> {
        let mut all = Vec::new();
        if entry.is_table() {
            for part in entry.entries()? {
                let factor = part.number()? as f32;
                let found = self.named(part.key, part, mesh, warnings)?;
                all.extend(found.into_iter().map(|(vertex, weight)| (vertex, weight * factor)));
                limits::VERTICES.check(all.len()).map_err(|error| error.at(part.place()))?;
            }
            return Ok(all);
        }
        for item in entry.items() {
            match item.as_text() {
                Some(text) => all.extend(self.named(text, item, mesh, warnings)?),
                None => all.push((self.vertex(item)?, 1.0)),
            }
            limits::VERTICES.check(all.len()).map_err(|error| error.at(item.place()))?;
        }
        Ok(all)
    }

    /// The vertices that [`Places::weights`] gives half a weight or more, each once.
    pub fn vertices(&self, entry: Entry, mesh: &Mesh, warnings: &mut Warnings) -> Result<Vec<u32>> {
        let mut seen = vec![false; self.vertex_count];
        let is_new = |&(vertex, weight): &(u32, f32)| {
            weight >= 0.5 && !std::mem::replace(&mut seen[vertex as usize], true)
        };
        Ok(self.weights(entry, mesh, warnings)?.into_iter().filter(is_new).map(|p| p.0).collect())
    }
}
