//! Triangles, UVs, colours and materials, gathered from primitives into one mesh.

use std::collections::HashMap;

use glam::{Affine2, Vec2};
use mimique_core::Result;
use mimique_mesh::{Material, Mesh};
use serde_json::Value;

use super::Document;
use super::fingerprint::Fingerprint;
use super::json::{list, optional};
use super::material;
use super::model::Block;
use super::primitive::Primitive;
use super::texture::{self, Layout};

/// Marks a corner with no UV, or a polygon with no material, until the mesh is finished.
const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Surface {
    pub mesh: Mesh,
    /// How each material's UVs were read, by its index.
    pub layouts: HashMap<usize, Layout>,
    /// Where a block's UVs begin, by the block's first vertex and the UV accessor.
    uv_starts: HashMap<(usize, usize), (u32, Layout)>,
}

impl Surface {
    /// Appends the triangles of `primitive`, whose vertices are those of `block`.
    pub fn add(
        &mut self,
        document: &Document,
        primitive: &Primitive,
        block: &Block,
        print: &mut Fingerprint,
    ) -> Result<()> {
        let mut triangles = primitive.triangles()?;
        let corners = self.mesh.polygons.corners().len() + 3 * triangles.len();
        mimique_core::limits::CORNERS.check(corners)?;
        print.add(&triangles);
        if block.transform(0).matrix3.determinant() < 0.0 {
            triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        let material = optional(primitive.json, "material")?;
        let json = material.map_or(Ok(&Value::Null), |index| document.item("materials", index))?;
        let (uv_start, layout) =
            self.add_uvs(primitive, block, texture::leading(json), print)?.unzip();
        self.layouts.extend(material.zip(layout));
        let (mesh, material) = (&mut self.mesh, material.map_or(NONE, |index| index as u32));
        print.add(&[material]);
        for triangle in triangles {
            mesh.polygons.push(&triangle.map(|vertex| vertex + block.first as u32));
            mesh.corner_uvs.extend(triangle.map(|vertex| uv_start.map_or(NONE, |s| s + vertex)));
            mesh.polygon_materials.push(material);
        }
        if let Some(colors) = primitive.attribute("COLOR_0", &[3, 4])? {
            mesh.colors.resize(mesh.points.len(), [1.0; 4]);
            let stored = colors.values.chunks(colors.width);
            for (color, stored) in mesh.colors[block.first..].iter_mut().zip(stored) {
                color[..stored.len()].copy_from_slice(stored);
            }
        }
        Ok(())
    }

    /// Adds the UVs that the texture `leading` lies on, and tells where they start.
    fn add_uvs(
        &mut self,
        primitive: &Primitive,
        block: &Block,
        leading: &Value,
        print: &mut Fingerprint,
    ) -> Result<Option<(u32, Layout)>> {
        let (attributes, name) = (&primitive.json["attributes"], |set| format!("TEXCOORD_{set}"));
        let set = Some(texture::uv_set(leading)).filter(|&set| attributes.get(name(set)).is_some());
        let set = set.unwrap_or(0);
        let accessor = optional(attributes, &name(set))?;
        let Some(key) = accessor.map(|accessor| (block.first, accessor)) else { return Ok(None) };
        if !self.uv_starts.contains_key(&key)
            && let Some(uvs) = primitive.attribute(&name(set), &[2])?
        {
            print.add(&uvs.values);
            let stated = texture::uv_transform(leading)?;
            let unpacks = uvs.quantized && stated.matrix2.determinant().is_normal();
            let unpack = if unpacks { stated } else { Affine2::IDENTITY };
            self.uv_starts.insert(key, (self.mesh.uvs.len() as u32, Layout { set, unpack }));
            let uvs = uvs.values.as_chunks().0.iter().map(|&uv| unpack.transform_point2(uv.into()));
            self.mesh.uvs.extend(uvs.map(flip));
        }
        Ok(self.uv_starts.get(&key).copied())
    }

    /// Fills in for the primitives that lack what others have.
    pub fn finish(self, document: &Document) -> Mesh {
        let mut mesh = self.mesh;
        let materials = list(&document.json, "materials").iter().enumerate();
        mesh.materials = materials.map(|(index, json)| material::plain(index, json)).collect();
        complete(&mut mesh.polygon_materials, &mut mesh.materials, Material::new("default"));
        complete(&mut mesh.corner_uvs, &mut mesh.uvs, Vec2::ZERO);
        if !mesh.colors.is_empty() {
            mesh.colors.resize(mesh.points.len(), [1.0; 4]);
        }
        mesh
    }
}

/// Turns a UV between glTF's V, which runs down the image, and ours.
pub(super) fn flip(uv: Vec2) -> Vec2 {
    Vec2::new(uv.x, 1.0 - uv.y)
}

fn complete<T>(indices: &mut Vec<u32>, items: &mut Vec<T>, filler: T) {
    if indices.iter().all(|&index| index == NONE) {
        indices.clear();
    } else if indices.contains(&NONE) {
        indices.iter_mut().filter(|index| **index == NONE).for_each(|i| *i = items.len() as u32);
        items.push(filler);
    }
}
