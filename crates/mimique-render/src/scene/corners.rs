//! The mesh as vertex and index buffers, in batches of one material.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use mimique_mesh::{Alpha, Material, Mesh};

/// A vertex with one of its UVs. Its posed place comes from the deformer.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Corner {
    pub vertex: u32,
    pub uv: [f32; 2],
    pub rest: [f32; 3],
    pub color: [f32; 4],
}

impl Corner {
    /// The layout of a buffer of them.
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Uint32, 1 => Float32x2, 2 => Float32x3, 3 => Float32x4],
    };
}

/// The corners of a mesh, and for each material its triangles as indices among them.
pub(super) fn batches(mesh: &Mesh) -> (Vec<Corner>, Vec<Vec<[u32; 3]>>) {
    let (mut corners, mut known) = (Vec::new(), HashMap::new());
    // The last batch is for a mesh that names no materials.
    let mut batches = vec![Vec::new(); mesh.materials.len() + 1];
    let mut own = Vec::new();
    for index in 0..mesh.polygons.len() {
        own.clear();
        for corner in mesh.polygons.corner_range(index) {
            let vertex = mesh.polygons.corners()[corner];
            let uv =
                mesh.corner_uvs.get(corner).map_or([0.0; 2], |&at| mesh.uvs[at as usize].into());
            own.push(*known.entry((vertex, uv.map(f32::to_bits))).or_insert_with(|| {
                let color = mesh.colors.get(vertex as usize).copied().unwrap_or([1.0; 4]);
                corners.push(Corner {
                    vertex,
                    uv,
                    rest: mesh.points[vertex as usize].into(),
                    color,
                });
                corners.len() as u32 - 1
            }));
        }
        let material =
            mesh.polygon_materials.get(index).map_or(mesh.materials.len(), |&m| m as usize);
        batches[material].extend((2..own.len()).map(|last| [own[0], own[last - 1], own[last]]));
    }
    (corners, batches)
}

/// Whether any of it can be seen.
pub(super) fn is_visible(material: &Material) -> bool {
    match material.alpha {
        Alpha::Mask(cut_off) => material.base_color[3] >= cut_off,
        Alpha::Blend => material.base_color[3] > 0.0,
        _ => true,
    }
}

/// Each edge of the polygons that can be seen, once, as two vertices.
pub(super) fn edges(mesh: &Mesh) -> Vec<[u32; 2]> {
    let material =
        |polygon| mesh.polygon_materials.get(polygon).map(|&at: &u32| &mesh.materials[at as usize]);
    let shown =
        mesh.polygons.iter().enumerate().filter(|pair| material(pair.0).is_none_or(is_visible));
    let sides = shown.flat_map(|(_, polygon)| polygon.iter().zip(polygon.iter().cycle().skip(1)));
    let mut edges: Vec<_> = sides.map(|(&a, &b)| [a.min(b), a.max(b)]).collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}
