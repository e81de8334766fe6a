//! The tree of the user's file.
//!
//! A binary file states the type of every number, and is copied exactly. Text states none, and
//! readers of binary insist on them, so they follow from where each number stands.

use std::io::Cursor;

use fbxcel::tree::any::AnyTree;
use fbxcel::tree::v7400::NodeHandle;
use ufbx::DomValueType;

use super::file::label;
use super::tree::{Node, Value};

/// Properties whose numbers are whole.
const WHOLE: [&str; 8] =
    ["bool", "Bool", "int", "Integer", "enum", "Enum", "Visibility Inheritance", "Short"];

/// Nodes whose numbers are identifiers or times.
const LONG: [&str; 6] = ["C", "Node", "RootNode", "Document", "LocalTime", "ReferenceTime"];

/// Nodes whose numbers are real, even where they are written without a point.
const REAL: [&str; 4] = ["Default", "DeformPercent", "Link_DeformAcuracy", "Weight"];

/// Nodes that name an object by its class, as objects themselves do.
const LABELS: [&str; 3] = ["SceneInfo", "TextureName", "Media"];

/// The tree of a file, which `scene` was loaded from with its DOM.
pub(super) fn tree(bytes: &[u8], scene: &ufbx::Scene) -> Option<Node> {
    fn copy(node: NodeHandle) -> Node {
        let children = node.children().map(copy).collect();
        Node { name: node.name().into(), values: node.attributes().into(), children }
    }
    match AnyTree::from_seekable_reader(Cursor::new(bytes)) {
        Ok(AnyTree::V7400(_, tree, _)) => {
            Some(Node::default().with(tree.root().children().map(copy)))
        }
        _ => scene.dom_root.as_deref().map(|root| typed(root, "", scene.metadata.ascii)),
    }
}

fn typed(stored: &ufbx::DomNode, parent: &str, is_text: bool) -> Node {
    let name = &*stored.name;
    let is_object = parent == "Objects";
    let kind = stored.values.get(1).and_then(|kind| str::from_utf8(&kind.value_blob).ok());
    let kind = kind.unwrap_or_default();
    let mut values = Vec::new();
    for value in stored.values.iter() {
        let (whole, real) = (value.value_int, value.value_float);
        match (value.type_, name) {
            (DomValueType::String, _) => {
                let is_label = is_text && (is_object || LABELS.contains(&name));
                // The DOM has names of objects only as bytes.
                let raw = String::from_utf8_lossy(&value.value_blob);
                let parts = raw.split_once("::").filter(|_| is_label);
                let text =
                    parts.map_or_else(|| raw.to_string(), |(class, name)| label(name, class));
                values.push(text.into());
            }
            (DomValueType::Number, "Shading") => values.push(true.into()),
            (DomValueType::Number, "P") => values.push(match kind {
                "KTime" | "ULongLong" | "LongLong" => whole.into(),
                _ if WHOLE.contains(&kind) => (whole as i32).into(),
                _ => real.into(),
            }),
            (DomValueType::Number, _) => values.push(match i32::try_from(whole) {
                _ if is_object || LONG.contains(&name) => whole.into(),
                _ if REAL.contains(&name) || real.fract() != 0.0 => real.into(),
                narrow => narrow.map_or(whole.into(), Value::from),
            }),
            _ => values.extend(array(stored, value)),
        }
    }
    let children = stored.children.iter().map(|child| typed(child, name, is_text));
    // An array that `ufbx` doesn't know has lost its numbers, and would be damage if it stayed.
    let is_whole = |child: &Node| child.children.iter().all(|own| own.name != "a");
    Node { name: name.into(), values, children: children.filter(is_whole).collect() }
}

fn array(stored: &ufbx::DomNode, value: &ufbx::DomValue) -> Vec<Value> {
    let (reals, bytes) = (stored.as_double_list().iter(), value.value_blob.iter());
    vec![match (value.type_, &*stored.name) {
        (DomValueType::ArrayF64, "ModelUVTranslation" | "ModelUVScaling") => {
            return reals.map(|&real| real.into()).collect();
        }
        (DomValueType::ArrayF64, "Cropping") => return reals.map(|&r| (r as i32).into()).collect(),
        (DomValueType::ArrayF64, "KeyValueFloat") => {
            Value::ArrF32(reals.map(|&r| r as f32).collect())
        }
        (DomValueType::ArrayF64, _) => Value::ArrF64(reals.copied().collect()),
        // Text gives the bits of these, since some are no numbers.
        (DomValueType::ArrayI32, "KeyAttrDataFloat") => Value::ArrF32(
            stored.as_int32_list().iter().map(|&b| f32::from_bits(b as u32)).collect(),
        ),
        (DomValueType::ArrayI32, _) => Value::ArrI32(stored.as_int32_list().into()),
        (DomValueType::ArrayI64, _) => Value::ArrI64(stored.as_int64_list().into()),
        (DomValueType::ArrayF32, _) => Value::ArrF32(stored.as_float_list().into()),
        (DomValueType::Blob, "Smoothing") => Value::ArrI32(bytes.map(|&b| b.into()).collect()),
        (DomValueType::Blob, "ImageData") => Value::Binary(bytes.copied().collect()),
        (DomValueType::Blob, _) => Value::ArrBool(bytes.map(|&byte| byte != 0).collect()),
        (DomValueType::ArrayBlob, _) => Value::Binary(
            stored.as_blob_list().iter().flat_map(|own| own.iter().copied()).collect(),
        ),
        _ => return Vec::new(),
    }]
}
