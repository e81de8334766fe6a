//! The stored form of a muscle rig's curves and known poses.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use mimique_core::{Error, Result};
use mimique_mesh::SurfacePoint;
use mimique_rig::{KnownPose, Muscle, Muscles, PoseKind};
use serde::{Deserialize, Serialize};

use super::DAMAGED;

/// A kind is stored as its place here.
const KINDS: [PoseKind; 4] =
    [PoseKind::Posed, PoseKind::Recorded, PoseKind::Added, PoseKind::Barred];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct MusclesRecord {
    actor: String,
    /// In decimal, since JSON's numbers hold only 53 bits for most readers.
    seed: String,
    atlas: String,
    curves: Vec<CurveRecord>,
    /// Base64 of little-endian `f32`: for each pose its kind, its weight and its vector.
    poses: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct CurveRecord {
    name: String,
    groups: Vec<String>,
    /// Each point's vertices and their weights.
    path: Vec<([u32; 3], [f32; 3])>,
}

impl MusclesRecord {
    pub(super) fn of(muscles: &Muscles) -> Self {
        let curve = |curve: &Muscle| CurveRecord {
            name: curve.name.clone(),
            groups: curve.groups.clone(),
            path: curve.path.iter().map(|point| (point.vertices, point.weights)).collect(),
        };
        let mut bytes = Vec::new();
        for pose in &muscles.poses {
            let kind = KINDS.iter().position(|&kind| kind == pose.kind).unwrap_or(0) as f32;
            bytes.extend(
                [kind, pose.weight].iter().chain(&pose.values).flat_map(|n| n.to_le_bytes()),
            );
        }
        Self {
            actor: muscles.actor.clone(),
            seed: muscles.seed.to_string(),
            atlas: muscles.atlas.clone(),
            curves: muscles.curves.iter().map(curve).collect(),
            poses: STANDARD.encode(bytes),
        }
    }

    pub(super) fn to_muscles(&self) -> Result<Muscles> {
        let damaged =
            |what: &str| Error::input(format!("the muscles' {what} can't be read"), DAMAGED);
        let curve = |curve: &CurveRecord| {
            let path =
                curve.path.iter().map(|&(vertices, weights)| SurfacePoint { vertices, weights });
            Muscle::new(&curve.name, curve.groups.clone(), path.collect())
        };
        let mut muscles = Muscles::new(self.curves.iter().map(curve).collect(), &self.atlas);
        muscles.actor.clone_from(&self.actor);
        muscles.seed = self.seed.parse().map_err(|_| damaged("seed"))?;
        let length = 4 * (2 + muscles.controls().count());
        let bytes = STANDARD.decode(&self.poses).ok().filter(|bytes| bytes.len() % length == 0);
        for pose in bytes.ok_or_else(|| damaged("poses"))?.chunks(length) {
            let mut numbers: Vec<_> =
                pose.as_chunks().0.iter().map(|&n| f32::from_le_bytes(n)).collect();
            let kind = *KINDS.get(numbers[0] as usize).ok_or_else(|| damaged("poses"))?;
            let values = numbers.split_off(2);
            muscles.poses.push(KnownPose::new(kind, numbers[1], values));
        }
        Ok(muscles)
    }
}
