//! Binds new morphs to the VRM expressions that they are named after, so that VRM players use them.
//!
//! Those are the presets, and ARKit's names as custom expressions, which face trackers drive.

use mimique_rig::vocabulary::{ARKIT, VRM_PRESETS};
use serde_json::{Value, json};

use super::Document;
use super::json::{list, list_mut, member, push, whole};
use super::vrm::Vrm;

/// What version 0.x calls `expression`. It has no `surprised`, which is then a custom one.
fn early_name(expression: &str) -> String {
    let name = match expression {
        "happy" => "joy",
        "sad" => "sorrow",
        "relaxed" => "fun",
        _ if expression == "surprised" || !VRM_PRESETS.contains(&expression) => "unknown",
        "blinkLeft" => "blink_l",
        "blinkRight" => "blink_r",
        "ou" => "u",
        "aa" | "ih" | "ee" | "oh" => &expression[..1],
        _ => expression,
    };
    name.to_lowercase()
}

/// The mesh, index and name of each target that `before` lacked and that is named after an expression.
fn new_expressions(now: &Value, before: &Value) -> Vec<(usize, usize, &'static str)> {
    let mut found = Vec::new();
    for (mesh, json) in list(now, "meshes").iter().enumerate() {
        let primitives = list(&before["meshes"][mesh], "primitives").iter();
        let old_count = primitives.map(|own| list(own, "targets").len()).max().unwrap_or(0);
        let names = list(&json["extras"], "targetNames").iter().enumerate().skip(old_count);
        let known = |name: &Value| {
            VRM_PRESETS.into_iter().chain(ARKIT).find(|expression| name == expression)
        };
        found.extend(names.filter_map(|(index, name)| Some((mesh, index, known(name)?))));
    }
    found
}

/// Adds the binds for the targets that `document` has gained since its JSON was `before`.
pub(super) fn update(document: &mut Document, before: &Value) {
    let Some(is_early) = Vrm::of(document).map(|vrm| matches!(vrm, Vrm::Early(_))) else { return };
    for (mesh, index, expression) in new_expressions(&document.json, before) {
        let nodes = list(&document.json, "nodes").iter().enumerate();
        let nodes: Vec<usize> =
            nodes.filter(|(_, node)| whole(&node["mesh"]) == Some(mesh)).map(|own| own.0).collect();
        let extensions = member(&mut document.json, "extensions");
        if is_early {
            let master = member(member(extensions, "VRM"), "blendShapeMaster");
            let group = early_group(list_mut(master, "blendShapeGroups"), expression);
            push(group, "binds", json!({"mesh": mesh, "index": index, "weight": 100}));
        } else {
            let set = if VRM_PRESETS.contains(&expression) { "preset" } else { "custom" };
            let expressions = member(member(member(extensions, "VRMC_vrm"), "expressions"), set);
            for node in nodes {
                let bind = json!({"node": node, "index": index, "weight": 1});
                push(member(expressions, expression), "morphTargetBinds", bind);
            }
        }
    }
}

/// The group of `expression` among those of version 0.x, which is added if there is none.
fn early_group<'a>(groups: &'a mut Vec<Value>, expression: &str) -> &'a mut Value {
    let early = early_name(expression);
    let is_it = |group: &Value| match &*early {
        "unknown" => {
            group["name"].as_str().is_some_and(|name| name.eq_ignore_ascii_case(expression))
        }
        early => group["presetName"] == early,
    };
    let at = groups.iter().position(is_it).unwrap_or_else(|| {
        groups.push(json!({"name": expression, "presetName": early, "materialValues": []}));
        groups.len() - 1
    });
    &mut groups[at]
}
