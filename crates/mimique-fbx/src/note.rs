//! What FBX can't say, as JSON in text properties: the face graph on the scene's information, and
//! the control clip on its take. Each has a check, by which another program's changes are noticed.

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_formats::description::Description;
use mimique_formats::{clips, scenes};
use mimique_mesh::Mesh;
use mimique_rig::{Clip, FileSpace};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::document::{curves_of, damaged};

pub(crate) const RIG: &str = "MIMIQUE_rig";
pub(crate) const CLIP: &str = "MIMIQUE_clip";
/// Marks a file whose meshes only stand in for the rig's.
pub(crate) const ANIMATION_ONLY: &str = "MIMIQUE_animation_only";

/// The newest version that this build reads, and the one that it writes.
pub(crate) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct RigNote {
    pub version: u32,
    /// The [`faces`] of the mesh that it describes.
    pub faces: u32,
    /// That mesh's [`middle`].
    pub middle: [f64; 4],
    /// The space in which the file's coordinates are to be read.
    pub space: String,
    /// The space of the file that the rig first came from, and so of its caches.
    pub source_space: String,
    /// The shapes that only imitate relaxations.
    pub stand_ins: Vec<String>,
    pub description: Description,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ClipNote {
    pub version: u32,
    /// The sum of the [`key_print`] of every key of the take.
    pub keys: u32,
    pub clip: serde_json::Value,
}

fn load<T: DeserializeOwned>(props: &ufbx::Props, name: &str) -> Result<Option<T>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Some(prop) = props.find_prop(name) else { return Ok(None) };
    let unsound = |cause: serde_json::Error| damaged(cause.to_string()).at(name);
    match serde_json::from_str::<Versioned>(&prop.value_str).map_err(unsound)?.version {
        ..=VERSION => serde_json::from_str(&prop.value_str).map(Some).map_err(unsound),
        version => Err(Error::input(
            format!("{name} has version {version}, and this Mimique reads up to {VERSION}"),
            "use a newer Mimique",
        )),
    }
}

pub(crate) fn is_animation_only(scene: &ufbx::Scene) -> bool {
    scene.metadata.scene_props.find_prop(ANIMATION_ONLY).is_some()
}

/// A checksum of the mesh's polygons, and so of the order of its vertices.
pub(crate) fn faces(mesh: &Mesh) -> u32 {
    let mut sum = crc32fast::Hasher::new();
    let corners = mesh.polygons.iter().filter(|polygon| polygon.len() >= 3).flatten();
    corners.chain([&(mesh.points.len() as u32)]).for_each(|v| sum.update(&v.to_le_bytes()));
    sum.finalize()
}

/// The mean of the mesh's points, and their mean distance from it.
pub(crate) fn middle(mesh: &Mesh) -> [f64; 4] {
    let (points, count) = (|| mesh.points.iter().map(|p| p.as_dvec3()), mesh.points.len() as f64);
    let mean = points().sum::<glam::DVec3>() / count;
    mean.extend(points().map(|point| point.distance(mean)).sum::<f64>() / count).to_array()
}

impl RigNote {
    pub fn load(scene: &ufbx::Scene) -> Result<Option<Self>> {
        load(&scene.metadata.scene_props, RIG)
    }

    /// The space of the file's coordinates, and that of the rig's source.
    pub fn spaces(&self) -> Result<[FileSpace; 2]> {
        let [own, source] = [&self.space, &self.source_space].map(|note| scenes::noted_space(note));
        own.zip(source).map(Into::into).ok_or_else(|| damaged("it names no known space").at(RIG))
    }

    pub fn describes(&self, mesh: &Mesh) -> bool {
        let is_near = |(a, b): (&f64, f64)| (a - b).abs() <= 1e-4 * self.middle[3];
        self.faces == faces(mesh) && self.middle.iter().zip(middle(mesh)).all(is_near)
    }
}

/// A number for one key, to be added to those of the others in any order.
pub(crate) fn key_print(seconds: f64, value: f32) -> u32 {
    crc32fast::hash([(seconds as f32).to_le_bytes(), value.to_le_bytes()].as_flattened())
}

/// The clip that `stack` was sampled from. A stale one gives a warning and `None`.
pub(crate) fn stored_clip(
    stack: &ufbx::AnimStack,
    warnings: &mut Warnings,
) -> Result<Option<Clip>> {
    let Some(note) = load::<ClipNote>(&stack.element.props, CLIP)? else { return Ok(None) };
    let keys = curves_of(stack).flat_map(|curve| curve.keyframes.iter());
    if keys.map(|key| key_print(key.time, key.value as f32)).fold(0, u32::wrapping_add) != note.keys
    {
        let message = format!(
            "the animation has been changed, so the stale control curves in {CLIP} are ignored and \
             its own keys are read instead"
        );
        warnings.push(WarningKind::Dropped, message);
        return Ok(None);
    }
    clips::from_json_value(&note.clip).map(Some).map_err(|error| error.at(CLIP))
}
