//! What any viewer sees in a file: one mesh in world space, its shapes and its skeleton.
//!
//! The model also records where each vertex and shape came from, for writing back.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use glam::{DAffine3, Vec3};
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_mesh::Group;
use mimique_rig::{Rig, Shape};
use rayon::prelude::*;
use serde_json::Value;

use super::compression::DRACO;
use super::fingerprint::Fingerprint;
use super::json::{Within, damaged, list, name, optional, unique, whole};
use super::names::{mesh_label, target_names};
use super::primitive::{Primitive, per_vertex};
use super::scene::Scene;
use super::skin::{Bones, Palette, palette};
use super::surface::Surface;
use super::texture::Layout;
use super::{Document, vrm};

/// Vertices that one or more primitives share.
pub(super) struct Block {
    /// Its first vertex in the model.
    pub first: usize,
    pub count: usize,
    /// The indices of the mesh's primitives that use it.
    pub primitives: Vec<usize>,
    /// The accessor of each target's offsets.
    pub targets: Vec<Option<usize>>,
    /// World from stored: one for each vertex, or one for all.
    transforms: Vec<DAffine3>,
}

impl Block {
    pub fn vertices(&self) -> Range<usize> {
        self.first..self.first + self.count
    }

    /// World from stored, for a vertex counted within the block.
    pub fn transform(&self, vertex: usize) -> &DAffine3 {
        &self.transforms[vertex.min(self.transforms.len() - 1)]
    }
}

/// One showing of a mesh.
pub(super) struct Part {
    pub node: usize,
    pub mesh: usize,
    pub blocks: Vec<Block>,
    /// For each target, its index among the model's shapes.
    pub shapes: Vec<usize>,
}

pub(super) struct Model {
    /// In the file's own units and axes, with no graph, and with only the names of materials.
    pub rig: Rig,
    pub scene: Scene,
    pub parts: Vec<Part>,
    /// Each shape's weight at rest.
    pub defaults: Vec<f64>,
    /// Each joint's node.
    pub joint_nodes: Vec<usize>,
    /// How each material's UVs were read, by its index.
    pub layouts: HashMap<usize, Layout>,
    pub fingerprint: Fingerprint,
}

impl Model {
    pub fn read(document: &Document, warnings: &mut Warnings) -> Result<Self> {
        let (scene, mut print) = (Scene::read(document)?, Fingerprint::default());
        let bones = Bones::read(document, &scene, &mut print)?;
        let names = target_names(document, &scene, warnings)?;
        let mut reader = Reader { document, bones, surface: Surface::default(), print, warnings };
        let (mut parts, mut shapes, mut groups) =
            (Vec::new(), ShapeList::default(), HashSet::new());
        let mut listed = 0;
        for (node, json) in list(&document.json, "nodes").iter().enumerate() {
            let Some(mesh) = optional(json, "mesh")?.filter(|_| scene.shown[node]) else {
                continue;
            };
            let mesh_json = document.item("meshes", mesh)?;
            let label = mesh_label(mesh, mesh_json);
            let joints =
                optional(json, "skin")?.map(|s| palette(document, &scene, s).within("skin", s));
            let joints = joints.transpose()?.unwrap_or_default();
            let weights =
                list(if json["weights"].is_array() { json } else { mesh_json }, "weights");
            let targets = shapes.add(&names[&mesh], weights, reader.warnings);
            let first_polygon = reader.surface.mesh.polygons.len() as u32;
            for world in scene.instances(document, node).within("node", node)? {
                let blocks =
                    reader.blocks(mesh_json, node, world, &joints).map_err(|e| e.at(&label))?;
                if blocks.iter().any(|block| block.targets.len() < targets.len()) {
                    let message = format!(
                        "some primitives of {label} lack targets that others have, so they stay still"
                    );
                    reader.warnings.push(WarningKind::Repaired, message);
                }
                // Each copy lists its targets anew.
                listed += targets.len() * (1 + blocks.len());
                limits::OBJECTS.check(parts.len() + 1).and(limits::VERTICES.check(listed))?;
                parts.push(Part { node, mesh, blocks, shapes: targets.clone() });
            }
            let fallback = format!("part_{}", groups.len());
            let group = unique(name(json).or(name(mesh_json)).unwrap_or(&fallback), &mut groups);
            let polygons = (first_polygon..reader.surface.mesh.polygons.len() as u32).collect();
            reader.surface.mesh.groups.push(Group::new(group, polygons));
        }
        let Reader { bones, mut surface, mut print, .. } = reader;
        let layouts = std::mem::take(&mut surface.layouts);
        let mut rig = Rig::default();
        (rig.mesh, rig.skeleton) = (surface.finish(document), bones.skeleton);
        if rig.mesh.points.is_empty() {
            return Err(Error::input("its scene has no mesh", "export the head with its mesh"));
        }
        rig.shapes = read_shapes(document, &parts, &shapes.names, &mut print)?;
        print.add(&shapes.defaults.iter().map(|&weight| weight as f32).collect::<Vec<_>>());
        vrm::fingerprint(document, &mut print);
        let (defaults, joint_nodes) = (shapes.defaults, bones.nodes);
        Ok(Self { rig, scene, parts, defaults, joint_nodes, layouts, fingerprint: print })
    }

    /// The part that has most targets, which is taken to be the face.
    pub fn face(&self) -> usize {
        let size = |part: &Part| part.blocks.iter().map(|block| block.count).sum::<usize>();
        let rank = |&index: &usize| (self.parts[index].shapes.len(), size(&self.parts[index]));
        (0..self.parts.len()).rev().max_by_key(rank).unwrap_or(0)
    }
}

/// The distinct target names met so far.
#[derive(Default)]
struct ShapeList {
    names: Vec<String>,
    defaults: Vec<f64>,
    by_name: HashMap<String, usize>,
}

impl ShapeList {
    fn add(&mut self, names: &[String], weights: &[Value], warnings: &mut Warnings) -> Vec<usize> {
        let mut add = |(target, name): (usize, &String)| {
            let weight = weights.get(target).and_then(Value::as_f64).unwrap_or(0.0);
            let shape = *self.by_name.entry(name.clone()).or_insert_with(|| {
                self.names.push(name.clone());
                self.defaults.push(weight);
                self.names.len() - 1
            });
            if (self.defaults[shape] - weight).abs() > 1e-6 {
                let first = self.defaults[shape];
                let message =
                    format!("meshes differ on the rest weight of \"{name}\"; {first} is used");
                warnings.push(WarningKind::Repaired, message);
            }
            shape
        };
        names.iter().enumerate().map(&mut add).collect()
    }
}

struct Reader<'a> {
    document: &'a Document,
    bones: Bones,
    surface: Surface,
    print: Fingerprint,
    warnings: &'a mut Warnings,
}

impl Reader<'_> {
    fn blocks(
        &mut self,
        mesh: &Value,
        node: usize,
        world: DAffine3,
        joints: &Palette,
    ) -> Result<Vec<Block>> {
        let (mut blocks, mut known) = (Vec::<Block>::new(), HashMap::new());
        for (index, json) in list(mesh, "primitives").iter().enumerate() {
            let mut add = || {
                let Some(primitive) = Primitive::new(self.document, json)? else { return Ok(()) };
                let targets =
                    list(json, "targets").iter().map(|target| optional(target, "POSITION"));
                let targets = targets.collect::<Result<Vec<_>>>()?;
                // Vertices are shared only where they also move alike.
                let key = (
                    ["POSITION", "JOINTS_0", "WEIGHTS_0"].map(|name| &json["attributes"][name]),
                    &json["extensions"][DRACO]["bufferView"],
                    targets.clone(),
                );
                let block = *known.entry(key).or_insert(blocks.len());
                if block == blocks.len() {
                    blocks.push(self.block(&primitive, targets, node, world, joints)?);
                }
                blocks[block].primitives.push(index);
                self.surface.add(self.document, &primitive, &blocks[block], &mut self.print)
            };
            add().within("primitive", index)?;
        }
        Ok(blocks)
    }

    fn block(
        &mut self,
        primitive: &Primitive,
        targets: Vec<Option<usize>>,
        node: usize,
        world: DAffine3,
        joints: &Palette,
    ) -> Result<Block> {
        let (first, count) = (self.surface.mesh.points.len(), primitive.count);
        // Instancing lets a small file describe more vertices than memory holds.
        limits::VERTICES.check(first.saturating_add(count))?;
        let stored = primitive.attribute("POSITION", &[3])?;
        let stored = stored.ok_or_else(|| damaged("it has no positions"))?.values;
        self.print.add(&stored);
        let skinned = self.bones.bind(primitive, joints, &mut self.print, self.warnings)?;
        let transforms = skinned.unwrap_or_else(|| {
            self.bones.attach(node, count);
            self.print.add_transform(&world);
            vec![world]
        });
        let block = Block { first, count, primitives: Vec::new(), targets, transforms };
        let place = |(vertex, point): (usize, &Vec3)| {
            block.transform(vertex).transform_point3(point.as_dvec3()).as_vec3()
        };
        self.surface
            .mesh
            .points
            .extend(bytemuck::cast_slice(&stored).iter().enumerate().map(place));
        Ok(block)
    }
}

/// Gathers each shape from every block that has a target of its name.
fn read_shapes(
    document: &Document,
    parts: &[Part],
    names: &[String],
    print: &mut Fingerprint,
) -> Result<Vec<Shape>> {
    let mut sources = vec![Vec::new(); limits::SHAPES.check(names.len())?];
    for part in parts {
        for block in &part.blocks {
            for (&shape, accessor) in part.shapes.iter().zip(&block.targets) {
                sources[shape].extend(accessor.map(|accessor| (block, accessor)));
            }
        }
    }
    // Any number of targets may share one accessor.
    let stored = |&(_, index): &(&Block, usize)| {
        let json = &document.json["accessors"][index];
        let count = if json["bufferView"].is_null() { &json["sparse"] } else { json };
        whole(&count["count"]).unwrap_or(0) as u64 * size_of::<Vec3>() as u64
    };
    let bytes = sources.iter().flatten().map(stored).fold(0, u64::saturating_add);
    limits::BYTES.check(bytes).map_err(|error| error.at("its shapes"))?;
    let read = |(name, sources): (&String, &Vec<(&Block, usize)>)| {
        let (mut shape, mut print) = (Shape::from_offsets(name, []), Fingerprint::default());
        print.add_text(name);
        for &(block, accessor) in sources {
            let stored =
                per_vertex(document, accessor, &[3], block.count).and_then(|a| a.nonzero());
            let (places, offsets) =
                stored.map_err(|error| error.at(format!("shape \"{name}\"")))?;
            print.add(&places);
            print.add(&offsets);
            shape.vertices.extend(places.iter().map(|place| place + block.first as u32));
            if block.transforms.len() == 1 && block.transforms[0].matrix3 == glam::DMat3::IDENTITY {
                shape.offsets.extend_from_slice(&offsets);
            } else {
                shape.offsets.extend(places.iter().zip(offsets).map(|(&place, offset)| {
                    block.transform(place as usize).transform_vector3(offset.as_dvec3()).as_vec3()
                }));
            }
        }
        Ok((shape, print.finish()))
    };
    // Gathering before checking makes the error the same for any number of threads.
    let results: Vec<Result<_>> = names.par_iter().zip(&sources).map(read).collect();
    let mut keep = |(shape, checksum): (Shape, String)| {
        print.add_text(&checksum);
        shape
    };
    results.into_iter().map(|result| result.map(&mut keep)).collect()
}
