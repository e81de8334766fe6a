//! The visible meshes of a scene as one mesh at rest, and where each vertex came from.

use std::ops::Range;

use glam::{DAffine3, DMat3, Vec2};
use mimique_core::{Result, WarningKind, Warnings, limits};
use mimique_formats::description::distinct_names;
use mimique_formats::scenes;
use mimique_mesh::{Material, Mesh};
use mimique_rig::Rig;

use crate::bones::{Bones, lineage};
use crate::math::vector;

/// One showing of a mesh.
pub(crate) struct Part<'a> {
    pub node: &'a ufbx::Node,
    pub mesh: &'a ufbx::Mesh,
    /// Its vertices in the model.
    pub vertices: Range<usize>,
    /// Its blend shape channels, each under a name that no other of them has.
    pub channels: Vec<(String, &'a ufbx::BlendChannel)>,
    /// Memory from stored: one for each vertex, or one for all.
    transforms: Vec<DAffine3>,
}

impl Part<'_> {
    /// Memory from stored, for a vertex counted within the part.
    pub fn transform(&self, vertex: usize) -> DAffine3 {
        self.transforms[vertex.min(self.transforms.len() - 1)]
    }
}

pub(crate) struct Model<'a> {
    pub scene: &'a ufbx::Scene,
    pub memory_from_file: DAffine3,
    /// The mesh and the skeleton, with no shapes.
    pub rig: Rig,
    pub bones: Bones<'a>,
    pub parts: Vec<Part<'a>>,
}

/// The nodes that show meshes, in the order of the file.
///
/// Hidden ones, which are often the sculpts behind shapes, and lower levels of detail are left out.
pub(crate) fn shown<'a>(
    scene: &'a ufbx::Scene,
    warnings: &mut Warnings,
) -> Vec<(&'a ufbx::Node, &'a ufbx::Mesh)> {
    let with_mesh = |node: &'a ufbx::Node| Some((node, node.mesh.as_deref()?));
    let mut all: Vec<_> = (&scene.nodes).into_iter().filter_map(with_mesh).collect();
    all.retain(|(_, mesh)| mesh.num_vertices > 0);
    all.sort_by_key(|(node, _)| node.element.element_id);
    let is_hidden = |node: &ufbx::Node| {
        let group = node.parent.as_deref().filter(|p| p.attrib_type == ufbx::ElementType::LodGroup);
        let finest = group.and_then(|group| group.children.first());
        !node.visible || finest.is_some_and(|own| own.element.typed_id != node.element.typed_id)
    };
    let (hidden, shown): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|(node, _)| lineage(node).any(is_hidden));
    if shown.is_empty() {
        return hidden;
    }
    if let Some((first, _)) = hidden.first() {
        let message = format!(
            "{} of its meshes, starting with \"{}\", are hidden or lower levels of detail, and \
             were not read",
            hidden.len(),
            first.element.name
        );
        warnings.push(WarningKind::Dropped, message);
    }
    shown
}

/// The polygons, UVs and colours of `stored`, whose points are placed by `place`.
pub(crate) fn surface(stored: &ufbx::Mesh, place: impl Fn(usize) -> DAffine3) -> Mesh {
    let point = |(vertex, &point)| place(vertex).transform_point3(vector(point)).as_vec3();
    let mut mesh =
        Mesh::new(stored.vertices.iter().enumerate().map(point).collect(), Default::default());
    let is_mirrored = place(0).matrix3.determinant() < 0.0;
    let (uv, color) = (&stored.vertex_uv, &stored.vertex_color);
    let has_uvs = uv.exists && !uv.values.is_empty();
    if has_uvs {
        let finite =
            |uv: &ufbx::Vec2| Some(Vec2::new(uv.x as f32, uv.y as f32)).filter(|uv| uv.is_finite());
        mesh.uvs = uv.values.iter().map(|uv| finite(uv).unwrap_or_default()).collect();
    }
    if color.exists {
        mesh.colors = vec![[1.0; 4]; mesh.points.len()];
    }
    let (mut corners, mut vertices) = (Vec::new(), Vec::new());
    for (number, face) in stored.faces.iter().enumerate().filter(|face| face.1.num_indices >= 3) {
        corners.clear();
        corners.extend((0..face.num_indices as usize).map(|at| face.index_begin as usize + at));
        if is_mirrored {
            corners.reverse();
        }
        vertices.clear();
        vertices.extend(corners.iter().map(|&corner| stored.vertex_indices[corner]));
        mesh.polygons.push(&vertices);
        mesh.polygon_materials.push(stored.face_material.get(number).copied().unwrap_or(0));
        for (&corner, &vertex) in corners.iter().zip(&vertices) {
            if has_uvs {
                let index = uv.indices.get(corner).filter(|&&at| (at as usize) < uv.values.len());
                mesh.corner_uvs.push(index.copied().unwrap_or(0));
            }
            let own = color.indices.get(corner).and_then(|&at| color.values.get(at as usize));
            if let Some((own, slot)) = own.zip(mesh.colors.get_mut(vertex as usize)) {
                *slot = [own.x, own.y, own.z, own.w].map(|value| value as f32);
            }
        }
    }
    mesh
}

fn channels(mesh: &ufbx::Mesh) -> Vec<(String, &ufbx::BlendChannel)> {
    let all: Vec<_> = (&mesh.blend_deformers).into_iter().flat_map(|own| &own.channels).collect();
    let name = |(number, channel): (usize, &&ufbx::BlendChannel)| {
        let shape = channel.target_shape.as_deref().map(|shape| &shape.element);
        let mut names = [&channel.element].into_iter().chain(shape).map(|own| &*own.name);
        names.find(|name| !name.trim().is_empty()).map_or(format!("shape_{number}"), String::from)
    };
    let names: Vec<String> = all.iter().enumerate().map(name).collect();
    distinct_names(&names).into_iter().zip(all).collect()
}

impl<'a> Model<'a> {
    /// Reads the scene. Given the file's `materials`, by their numbers, the mesh is painted.
    pub fn read(
        scene: &'a ufbx::Scene,
        memory_from_file: DMat3,
        materials: &[Material],
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let memory_from_file = DAffine3::from_mat3(memory_from_file);
        let (mut rig, shown) = (Rig::default(), shown(scene, warnings));
        limits::VERTICES.check(shown.iter().map(|own| own.1.num_vertices as u64).sum::<u64>())?;
        limits::CORNERS.check(shown.iter().map(|own| own.1.num_indices as u64).sum::<u64>())?;
        let bones;
        (bones, rig.skeleton) = Bones::read(scene, memory_from_file);
        let is_painted =
            !materials.is_empty() && shown.iter().any(|own| !own.0.materials.is_empty());
        let (mut parts, mut meshes, mut first) = (Vec::new(), Vec::new(), 0);
        for (node, stored) in shown {
            let transforms = bones.bind((node, stored), &mut rig.skeleton, warnings);
            let vertices = first..first + stored.num_vertices;
            first = vertices.end;
            let part =
                Part { node, mesh: stored, vertices, channels: channels(stored), transforms };
            let mut mesh = surface(stored, |vertex| part.transform(vertex));
            if is_painted {
                let own =
                    node.materials.iter().map(|own| &materials[own.element.typed_id as usize]);
                mesh.materials = own.cloned().collect();
                if mesh.materials.is_empty() {
                    mesh.materials.push(Material::new("unpainted"));
                }
                let last = mesh.materials.len() as u32 - 1;
                mesh.polygon_materials.iter_mut().for_each(|index| *index = last.min(*index));
            } else {
                mesh.polygon_materials.clear();
            }
            meshes.push(mesh);
            parts.push(part);
        }
        let names: Vec<String> =
            parts.iter().map(|part| part.node.element.name.to_string()).collect();
        rig.mesh = scenes::join(distinct_names(&names).into_iter().zip(meshes).collect());
        Ok(Self { scene, memory_from_file, rig, bones, parts })
    }

    /// The number of the part that has most shapes, which is taken to be the face.
    pub fn face(&self) -> Option<usize> {
        let rank = |&at: &usize| (self.parts[at].channels.len(), self.parts[at].vertices.len());
        (0..self.parts.len()).rev().max_by_key(rank)
    }
}
