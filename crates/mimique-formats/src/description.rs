//! All that a mesh file can't say about a rig, in a form that serde can store.
//!
//! A [`Description`] refers to nodes, shapes and joints by name, so it outlives
//! a change in their order. Lengths are metres, angles are radians, and Y is up.

pub(crate) mod anatomy;
pub(crate) mod graph;
mod muscles;
mod relaxation;

use std::collections::{HashMap, HashSet};
use std::mem::swap;

use glam::DVec3;
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::{Alias, Drive, FaceGraph, Node, Rig};
use serde::{Deserialize, Deserializer, Serialize};

use anatomy::AnatomyRecord;
use graph::NodeRecord;
use muscles::MusclesRecord;
use relaxation::RelaxationRecord;

/// The newest version that this build reads, and the one that it writes.
const VERSION: u32 = 1;

const DAMAGED: &str = "export the rig again, or remove its stored description";

/// A rig's face graph, relaxations, joint drives, stated anatomy, aliases, phoneme map and muscles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    nodes: Vec<NodeRecord>,
    shapes: Vec<ShapeRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    relaxations: Vec<RelaxationRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    joints: Vec<JointRecord>,
    #[serde(default, skip_serializing_if = "is_default")]
    anatomy: AnatomyRecord,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    aliases: Vec<AliasRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    phonemes: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    muscles: Option<MusclesRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ShapeRecord {
    name: String,
    /// Absent if it is the shape's own name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    node: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct JointRecord {
    name: String,
    pivot: DVec3,
    drives: Vec<DriveRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct DriveRecord {
    node: String,
    #[serde(default, skip_serializing_if = "is_default")]
    rotation: DVec3,
    #[serde(default, skip_serializing_if = "is_default")]
    translation: DVec3,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct AliasRecord {
    name: String,
    control: String,
    weight: f64,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn known_version<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<u32, D::Error> {
    match u32::deserialize(from)? {
        version @ ..=VERSION => Ok(version),
        version => Err(serde::de::Error::custom(format!(
            "the rig description has version {version}, and this Mimique reads up to \
             {VERSION}, so it needs a newer Mimique"
        ))),
    }
}

/// The names, with `#2`, `#3` and so on after repeats. Files may repeat a joint's name.
pub fn distinct_names<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let (mut taken, mut counts) = (HashSet::new(), HashMap::new());
    let distinct = |name: &'a String| {
        let (mut candidate, count) = (name.clone(), counts.entry(name).or_insert(1));
        while !taken.insert(candidate.clone()) {
            *count += 1;
            candidate = format!("{name}#{count}");
        }
        candidate
    };
    names.into_iter().map(distinct).collect()
}

/// [`distinct_names`] of the rig's shapes.
pub fn shape_names(rig: &Rig) -> Vec<String> {
    distinct_names(rig.shapes.iter().map(|shape| &shape.name))
}

/// [`distinct_names`] of the rig's joints.
pub fn joint_names(rig: &Rig) -> Vec<String> {
    distinct_names(rig.skeleton.joints.iter().map(|joint| &joint.name))
}

impl Description {
    /// Puts the shapes of `rig`, which several meshes listed between them, back in their order.
    pub fn order_shapes(&self, rig: &mut Rig) {
        let places: HashMap<_, usize> = self.shapes.iter().map(|own| &own.name).zip(0..).collect();
        rig.shapes.sort_by_key(|shape| places.get(&shape.name).copied().unwrap_or(usize::MAX));
    }

    /// Describes `rig`.
    pub fn of(rig: &Rig) -> Self {
        let nodes = rig.graph.nodes();
        let shape = |(name, shape): (String, &mimique_rig::Shape)| ShapeRecord {
            node: Some(&nodes[shape.node].name).filter(|&node| *node != name).cloned(),
            name,
        };
        let drive = |drive: &Drive| DriveRecord {
            node: nodes[drive.node].name.clone(),
            rotation: drive.rotation,
            translation: drive.translation,
        };
        let joints = (joint_names(rig).into_iter().zip(&rig.skeleton.joints))
            .filter(|(_, joint)| !joint.drives.is_empty())
            .map(|(name, joint)| JointRecord {
                name,
                pivot: joint.pivot,
                drives: joint.drives.iter().map(drive).collect(),
            });
        let alias = |alias: &Alias| AliasRecord {
            name: alias.name.clone(),
            control: alias.control.clone(),
            weight: alias.weight,
        };
        Self {
            version: VERSION,
            nodes: nodes.iter().map(|node| NodeRecord::of(node, nodes)).collect(),
            shapes: shape_names(rig).into_iter().zip(&rig.shapes).map(shape).collect(),
            relaxations: rig.relaxations.iter().map(|r| RelaxationRecord::of(r, nodes)).collect(),
            joints: joints.collect(),
            anatomy: AnatomyRecord::of(&rig.anatomy),
            aliases: rig.aliases.iter().map(alias).collect(),
            phonemes: rig.phonemes.clone(),
            muscles: rig.muscles.as_ref().map(MusclesRecord::of),
        }
    }

    /// Replaces all of the rig that it describes. On an error it is unchanged.
    ///
    /// A shape that the description lacks gets a control of its own. Shapes and
    /// joints that the rig lacks are reported.
    pub fn apply(&self, rig: &mut Rig, warnings: &mut Warnings) -> Result<()> {
        let places: HashMap<_, _> = self.nodes.iter().map(NodeRecord::name).zip(0..).collect();
        let find = |name: &str| {
            let unknown = || Error::input(format!("there is no node \"{name}\""), DAMAGED);
            places.get(name).copied().ok_or_else(unknown)
        };
        let mut nodes: Vec<_> =
            self.nodes.iter().map(|node| node.to_node(find)).collect::<Result<_>>()?;

        let mut stated: HashMap<_, _> = (self.shapes.iter())
            .map(|shape| (&*shape.name, shape.node.as_ref().unwrap_or(&shape.name)))
            .collect();
        let mut shape_nodes = Vec::with_capacity(rig.shapes.len());
        for name in shape_names(rig) {
            shape_nodes.push(match stated.remove(&*name) {
                Some(node) => find(node).map_err(|error| error.at(format!("shape \"{name}\"")))?,
                None => find(&name).unwrap_or_else(|_| {
                    nodes.push(Node::control(&name));
                    nodes.len() - 1
                }),
            });
        }
        let lost = self.shapes.iter().filter(|shape| stated.contains_key(&*shape.name));
        let mut absent: Vec<_> = lost.map(|shape| format!("shape \"{}\"", shape.name)).collect();

        let mut joints = rig.skeleton.joints.clone();
        joints.iter_mut().for_each(|joint| joint.drives.clear());
        let joint_places: HashMap<_, usize> = joint_names(rig).into_iter().zip(0..).collect();
        for record in &self.joints {
            let place = format!("joint \"{}\"", record.name);
            let Some(&joint) = joint_places.get(&record.name) else {
                absent.push(place);
                continue;
            };
            joints[joint].pivot = record.pivot;
            for drive in &record.drives {
                let node = find(&drive.node).map_err(|error| error.at(&place))?;
                joints[joint].drives.push(Drive::new(node, drive.rotation, drive.translation));
            }
        }

        let relaxations = self.relaxations.iter().map(|record| record.to_relaxation(find));
        let mut relaxations = relaxations.collect::<Result<Vec<_>>>()?;
        let (mut graph, mut anatomy) = (FaceGraph::new(nodes)?, self.anatomy.to_anatomy()?);
        let mut muscles = self.muscles.as_ref().map(MusclesRecord::to_muscles).transpose()?;
        let mut exchange = |rig: &mut Rig| {
            swap(&mut rig.graph, &mut graph);
            swap(&mut rig.relaxations, &mut relaxations);
            swap(&mut rig.muscles, &mut muscles);
            swap(&mut rig.anatomy, &mut anatomy);
            swap(&mut rig.skeleton.joints, &mut joints);
            rig.shapes.iter_mut().zip(&mut shape_nodes).for_each(|(s, n)| swap(&mut s.node, n));
        };
        exchange(rig);
        rig.validate().inspect_err(|_| exchange(rig))?;
        rig.aliases =
            self.aliases.iter().map(|a| Alias::new(&a.name, &a.control, a.weight)).collect();
        rig.phonemes.clone_from(&self.phonemes);
        if !absent.is_empty() {
            let message =
                format!("the face graph drives {}, which the rig no longer has", absent.join(", "));
            warnings.push(WarningKind::Missing, message);
        }
        Ok(())
    }
}
