//! What USD can't say about a rig or a clip, as JSON in a string attribute.
//!
//! Each record has a hash of what plain viewers see, so that one that another tool has made stale is ignored.

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_formats::description::Description;
use mimique_formats::space::SpaceHint;
use mimique_mesh::Polygons;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::damaged;
use crate::names::{quoted, unescape};
use crate::scene::Prim;

/// The newest version that this build reads, and the one that it writes.
const VERSION: u32 = 1;

/// The attribute of a mesh that holds a [`RigRecord`].
pub const RIG: &str = "mimique:rig";
/// The attribute that gives the place of a mesh among the several of one rig.
pub const ORDER: &str = "mimique:order";
/// The attribute of an animation that holds its clip, as native JSON.
pub const CLIP: &str = "mimique:clip";

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    hash: u32,
    content: T,
}

#[derive(Serialize, Deserialize)]
pub struct RigRecord {
    /// The space of the file that the rig first came from, and so of its caches.
    pub source_space: String,
    /// The blend shapes that only imitate relaxations, or weights beyond 0 and 1.
    pub stand_ins: Vec<String>,
    pub description: Description,
}

/// A running hash of numbers.
#[derive(Default)]
pub struct Hash(crc32fast::Hasher);

impl Hash {
    pub fn add(&mut self, numbers: impl IntoIterator<Item = f32>) {
        // Adding zero makes −0 and +0 the same bits.
        numbers.into_iter().for_each(|number| self.0.update(&(number + 0.0).to_le_bytes()));
    }

    /// The hash of a mesh in its file's coordinates and space, and of its shapes' and joints' names.
    pub fn of_rig<'a>(
        (points, polygons): (&[Vec3], &Polygons),
        space: SpaceHint,
        names: impl Iterator<Item = &'a str>,
    ) -> Self {
        let mut hash = Self::default();
        hash.add(space.units.map(|units| units.meters() as f32));
        hash.add(space.axes.iter().flat_map(|axes| axes.import(Vec3::Z).to_array()));
        names.for_each(|name| hash.0.update(name.as_bytes()));
        hash.add(points.iter().flat_map(Vec3::to_array));
        hash.add(polygons.corners().iter().map(|&vertex| vertex as f32));
        hash
    }
}

/// The statement that stores `content` in the attribute `name`.
pub fn statement(name: &str, hash: Hash, content: impl Serialize) -> Result<String> {
    let envelope = Envelope { version: VERSION, hash: hash.0.finalize(), content };
    let json = serde_json::to_string(&envelope)
        .map_err(|cause| Error::input(cause.to_string(), "correct the rig"))?;
    Ok(format!("custom uniform string {name} = {}", quoted(&json)))
}

/// The content of the attribute `name`, unless it is absent or what it describes has another `hash`.
pub fn load<T: DeserializeOwned>(
    (prim, name): (&Prim, &str),
    hash: impl FnOnce() -> Result<Hash>,
    warnings: &mut Warnings,
) -> Result<Option<T>> {
    let Some(json) = prim.text(name).map(unescape) else { return Ok(None) };
    let broken = |cause: serde_json::Error| damaged(cause.to_string()).at(name);
    let envelope: Envelope<serde_json::Value> = serde_json::from_str(&json).map_err(broken)?;
    if envelope.version > VERSION {
        let problem = format!(
            "{name} has version {}, and this Mimique reads up to {VERSION}",
            envelope.version
        );
        return Err(Error::input(problem, "use a newer Mimique"));
    }
    if envelope.hash != hash()?.0.finalize() {
        let message = format!(
            "another tool has changed {}, so its stale {name} is ignored, and it is read as any viewer shows it",
            prim.path
        );
        warnings.push(WarningKind::Dropped, message);
        return Ok(None);
    }
    serde_json::from_value(envelope.content).map(Some).map_err(broken)
}
