//! The `MIMIQUE_rig` extension on the document: what glTF can't say about a rig.

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::{Axes, FileSpace, Groom, Rig, Shape};
use serde::Deserialize;
use serde_json::{Value, json};

use super::json::{damaged, list, member, push, required};
use super::model::Model;
use super::source_mesh::{self, SourceMesh};
use super::{Document, grooms};
use crate::description::Description;

pub(super) const NAME: &str = "MIMIQUE_rig";

/// The newest version that this build reads, and the one that it writes.
pub(super) const VERSION: usize = 1;

const AXES: [(Axes, &str); 3] =
    [(Axes::YUp, "y-up"), (Axes::YUpFacingBack, "y-up-facing-back"), (Axes::ZUp, "z-up")];

/// An extension that still fits its document.
pub(super) struct Extension {
    /// The space of the document's own coordinates.
    pub space: FileSpace,
    /// The space of the file that the rig first came from, and so of its caches.
    pub source_space: FileSpace,
    pub description: Description,
    /// Absent if the document's vertices and triangles are the rig's own.
    pub source_mesh: Option<SourceMesh>,
    /// The targets that only imitate relaxations, and are no shapes of the rig.
    pub stand_ins: Vec<String>,
    pub grooms: Vec<Groom>,
}

/// Our extension on a document or an animation, unless it is of a later version.
pub(super) fn find(holder: &Value) -> Result<Option<&Value>> {
    let Some(json) = holder["extensions"].get(NAME) else { return Ok(None) };
    match required(json, "version").map_err(|error| error.at(NAME))? {
        ..=VERSION => Ok(Some(json)),
        version => Err(Error::input(
            format!("{NAME} has version {version}, and this Mimique reads up to {VERSION}"),
            "use a newer Mimique",
        )),
    }
}

/// Lists `name` under `key`, which is `extensionsUsed` or `extensionsRequired`.
pub(super) fn declare(json: &mut Value, key: &str, name: &str) {
    if !list(json, key).iter().any(|listed| listed == name) {
        push(json, key, name.into());
    }
}

impl Extension {
    /// The document's extension. A stale one gives a warning and `None`.
    pub fn load(
        document: &Document,
        model: &Model,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>> {
        let Some(json) = find(&document.json)? else { return Ok(None) };
        if !hash(document, model, json.get("sourceMesh"), list(json, "grooms"))
            .is_ok_and(|hash| json["hash"] == hash)
        {
            let message = format!(
                "another tool has changed the geometry, so the stale {NAME} extension is ignored, \
                 with its face graph, units and vertex order; convert the source rig again to renew it"
            );
            warnings.push(WarningKind::Dropped, message);
            return Ok(None);
        }
        Self::parse(document, model, json).map(Some).map_err(|error| error.at(NAME))
    }

    fn parse(document: &Document, model: &Model, json: &Value) -> Result<Self> {
        let description = Description::deserialize(&json["description"]);
        let source_mesh =
            json.get("sourceMesh").map(|json| SourceMesh::load(document, json, &model.rig.mesh));
        let stand_ins = Option::<Vec<String>>::deserialize(&json["standIns"]);
        Ok(Self {
            space: parse_space(&json["space"])?,
            source_space: parse_space(&json["sourceSpace"])?,
            description: description.map_err(|cause| damaged(cause.to_string()))?,
            source_mesh: source_mesh.transpose()?,
            stand_ins: stand_ins.map_err(|cause| damaged(cause.to_string()))?.unwrap_or_default(),
            grooms: grooms::load(document, list(json, "grooms"))?,
        })
    }
}

/// Describes `rig` in `document`, whose coordinates are in `space` and which `model` was read from.
pub(super) fn store(
    document: &mut Document,
    model: &Model,
    rig: &Rig,
    stand_ins: &[Shape],
    space: FileSpace,
    (source_mesh, grooms): (Option<Value>, Vec<Value>),
) -> Result<()> {
    let description = serde_json::to_value(Description::of(rig));
    let mut json = json!({
        "version": VERSION,
        "hash": hash(document, model, source_mesh.as_ref(), &grooms)?,
        "space": space_json(space),
        "sourceSpace": space_json(rig.space),
        "description": description.map_err(|cause| damaged(cause.to_string()))?,
    });
    if let Some(source_mesh) = source_mesh {
        json["sourceMesh"] = source_mesh;
    }
    if !grooms.is_empty() {
        json["grooms"] = grooms.into();
    }
    if !stand_ins.is_empty() {
        json["standIns"] = stand_ins.iter().map(|shape| &*shape.name).collect();
    }
    *member(member(&mut document.json, "extensions"), NAME) = json;
    declare(&mut document.json, "extensionsUsed", NAME);
    Ok(())
}

/// Covers our own buffer views too, since a tool that doesn't know them may renumber or drop them.
fn hash(
    document: &Document,
    model: &Model,
    source_mesh: Option<&Value>,
    grooms: &[Value],
) -> Result<String> {
    let mut print = model.fingerprint.clone();
    for key in source_mesh::VIEWS {
        print.add(source_mesh::bytes(document, source_mesh.unwrap_or(&Value::Null), key)?);
    }
    for (groom, key) in grooms.iter().flat_map(|groom| grooms::VIEWS.map(|key| (groom, key))) {
        print.add(source_mesh::bytes(document, groom, key)?);
    }
    Ok(print.finish())
}

fn space_json(space: FileSpace) -> Value {
    let axes = AXES.iter().find(|axes| axes.0 == space.axes).map(|axes| axes.1);
    json!({ "units": space.units.symbol(), "axes": axes })
}

fn parse_space(json: &Value) -> Result<FileSpace> {
    let axes = AXES.iter().find(|axes| json["axes"] == axes.1);
    let axes = axes.ok_or_else(|| damaged(format!("{} names no known axes", json["axes"])))?.0;
    Ok(FileSpace::new(json["units"].as_str().unwrap_or_default().parse()?, axes))
}
