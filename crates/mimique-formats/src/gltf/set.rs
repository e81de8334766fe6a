//! An animation set: many named clips for one rig, in a file without its geometry.
//!
//! glTF can animate weights only on a node with a mesh, so each mesh leaves behind one triangle of
//! no size, with targets of the same names. Nodes and skins are the rig's, so engines bind by name.

use std::collections::HashMap;
use std::path::Path;

use glam::Vec3;
use mimique_core::{Result, Warnings};
use mimique_rig::{Clip, Rate, Rig};
use serde_json::{Value, json};

use super::accessor::{Accessor, FLOAT, SHORT};
use super::append::VERTICES;
use super::container::Container;
use super::extension::{NAME, declare};
use super::json::{list, optional, push};
use super::model::Model;
use super::write::{Composed, Source, compose};
use super::{Document, animate};

/// Writes `clips` as the animations of a `.glb` or `.gltf`, each under its name and sampled at its rate.
///
/// Its nodes are those that [`write`](fn@super::write) gives `rig` and its `source`.
pub fn write_set<'a>(
    path: &Path,
    rig: &Rig,
    source: impl Into<Source<'a>>,
    clips: impl IntoIterator<Item = Result<(String, Clip, Rate)>>,
    warnings: &mut Warnings,
) -> Result<()> {
    let container = Container::of(path)?;
    let Composed { mut document, model, shown, space } =
        compose(path, rig, source.into(), true, warnings)?;
    animate::head_node(&mut document, &model);
    let model = Model::read(&document, &mut Warnings::new())?;
    let mut set = without_geometry(path, &document, &model)?;
    for clip in clips {
        let (name, clip, rate) = clip?;
        animate::add_named(&mut set, &model, &shown, space, (&name, &clip, rate), warnings)
            .map_err(|error| error.at(format!("animation \"{name}\"")))?;
    }
    container.save(path, set, warnings)
}

/// The members of `object` that are among `keys`.
fn only(object: &Value, keys: &[&str]) -> Value {
    let members = object.as_object().into_iter().flatten();
    let kept = members.filter(|(key, _)| keys.contains(&key.as_str()));
    Value::Object(kept.map(|(key, value)| (key.clone(), value.clone())).collect())
}

fn without_geometry(path: &Path, whole: &Document, model: &Model) -> Result<Document> {
    let mut set = Document::empty(path);
    declare(&mut set.json, "extensionsUsed", NAME);
    let scenes = list(&whole.json, "scenes").iter().map(|scene| only(scene, &["name", "nodes"]));
    set.json["scenes"] = scenes.collect();
    set.json["scene"] = optional(&whole.json, "scene")?.unwrap_or(0).into();
    let placement = ["name", "children", "matrix", "translation", "rotation", "scale"];
    set.json["nodes"] = list(&whole.json, "nodes").iter().map(|n| only(n, &placement)).collect();
    for skin in list(&whole.json, "skins") {
        let mut copy = only(skin, &["name", "joints", "skeleton"]);
        if let Some(matrices) = optional(skin, "inverseBindMatrices")? {
            let matrices = Accessor::new(whole, matrices, &[16])?.floats()?;
            copy["inverseBindMatrices"] = set.append_accessor(&matrices, [FLOAT, 16], None).into();
        }
        push(&mut set.json, "skins", copy);
    }
    let (nowhere, mut stubs) = (set.append_points(&[Vec3::ZERO; 3]), HashMap::new());
    for part in &model.parts {
        let skin = optional(&whole.json["nodes"][part.node], "skin")?;
        let stub = *stubs.entry((part.mesh, skin.is_some())).or_insert_with(|| {
            let mut primitive = json!({ "attributes": { "POSITION": nowhere } });
            if skin.is_some() {
                let weights = [[1.0f32, 0.0, 0.0, 0.0]; 3];
                primitive["attributes"]["JOINTS_0"] =
                    set.append_accessor(&[0u16; 12], [SHORT, 4], VERTICES).into();
                primitive["attributes"]["WEIGHTS_0"] =
                    set.append_accessor(&weights, [FLOAT, 4], VERTICES).into();
            }
            let mut mesh = only(&whole.json["meshes"][part.mesh], &["name"]);
            if !part.shapes.is_empty() {
                let names = part.shapes.iter().map(|&shape| model.rig.shapes[shape].name.as_str());
                mesh["extras"] = json!({ "targetNames": names.collect::<Value>() });
                primitive["targets"] =
                    vec![json!({ "POSITION": nowhere }); part.shapes.len()].into();
            }
            mesh["primitives"] = json!([primitive]);
            push(&mut set.json, "meshes", mesh)
        });
        set.json["nodes"][part.node]["mesh"] = stub.into();
        if let Some(skin) = skin {
            set.json["nodes"][part.node]["skin"] = skin.into();
        }
    }
    Ok(set)
}
