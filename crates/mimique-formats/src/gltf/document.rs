//! A glTF file in memory: its JSON untouched, and the bytes of its buffers.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use base64::Engine;
use mimique_core::{Error, Result, limits};
use serde_json::{Value, json};

use super::compression::{self, MESHOPT};
use super::json::{Within, damaged, list, name, optional, push, required, whole};
use crate::folder::names::parent;
use crate::references::Scope;
use crate::text;

pub(super) const JSON_CHUNK: &[u8; 4] = b"JSON";
pub(super) const BINARY_CHUNK: &[u8; 4] = b"BIN\0";

/// A stretch of shared bytes, so that neither opening a GLB nor editing it copies its data.
#[derive(Clone)]
pub(super) struct Buffer {
    pub bytes: Arc<Vec<u8>>,
    pub range: Range<usize>,
}

impl Buffer {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), bytes: Arc::new(bytes) }
    }

    pub fn data(&self) -> &[u8] {
        &self.bytes[self.range.clone()]
    }
}

/// A `.gltf`, `.glb` or `.vrm` file, kept whole so that it can be written back.
#[derive(Clone)]
pub struct Document {
    pub(super) path: PathBuf,
    /// Where it may refer to, as that stood when it was opened.
    scope: Scope,
    pub(super) json: Value,
    /// `None` for a buffer that only reserves room for decompressed data.
    pub(super) buffers: Vec<Option<Buffer>>,
    /// Each compressed buffer view, once something has needed it.
    decoded: Arc<[OnceLock<Result<Vec<u8>>>]>,
}

impl std::fmt::Debug for Document {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Document").field("path", &self.path).finish_non_exhaustive()
    }
}

impl Document {
    /// Reads a file and its buffers. Its content, not its extension, tells GLB from JSON.
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(path, text::read_bytes(path)?).map_err(|error| error.in_file(path))
    }

    /// Whether it holds any mesh, as a rig must.
    pub fn has_mesh(&self) -> bool {
        !list(&self.json, "meshes").is_empty()
    }

    /// Whether it is a VRM avatar, of either version.
    pub fn is_vrm(&self) -> bool {
        super::vrm::Vrm::of(self).is_some()
    }

    /// Whether it is a VRM Animation.
    pub fn is_vrm_animation(&self) -> bool {
        self.json["extensions"].get(super::vrma::EXTENSION).is_some()
    }

    /// The name of each animation. One with no name is called by its number, from zero.
    pub fn animation_names(&self) -> Vec<String> {
        let animations = list(&self.json, "animations").iter().enumerate();
        animations.map(|(i, each)| name(each).map_or_else(|| i.to_string(), Into::into)).collect()
    }

    /// A document with nothing in it.
    pub(super) fn empty(path: &Path) -> Self {
        let generator = concat!("Mimique ", env!("CARGO_PKG_VERSION"));
        let json = json!({ "asset": { "version": "2.0", "generator": generator } });
        let (path, scope) = (path.to_owned(), Scope::default());
        Self { path, scope, json, buffers: Vec::new(), decoded: Arc::new([]) }
    }

    fn parse(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        let (source, binary) =
            if bytes.starts_with(b"glTF") { chunks(&bytes)? } else { (&bytes[..], None) };
        // Some exporters pad the JSON chunk with zeros where the format asks for spaces.
        let mut json: Value = serde_json::from_str(text::decode(source).trim_end_matches('\0'))
            .map_err(|cause| damaged(format!("its JSON is not valid: {cause}")))?;
        check_outline(&json)?;
        check_sizes(&json)?;
        if list(&json, "nodes").is_empty() {
            for mesh in 0..list(&json, "meshes").len() {
                push(&mut json, "nodes", json!({ "mesh": mesh }));
            }
        }
        let binary = binary.map(|range| Buffer { bytes: Arc::new(bytes), range });
        let decoded = list(&json, "bufferViews").iter().map(|_| OnceLock::new()).collect();
        let (path, scope) = (path.to_owned(), Scope::of(path));
        let mut document = Self { path, scope, json, buffers: Vec::new(), decoded };
        let mut held = 0;
        let load = |(index, buffer)| {
            let own = binary.as_ref().filter(|_| index == 0);
            let loaded = document.load(buffer, own).within("buffer", index)?;
            // Any number of buffers may name one file.
            held += loaded.as_ref().map_or(0, |buffer| buffer.bytes.len() as u64);
            limits::BYTES.check(held).map(|_| loaded).within("buffer", index)
        };
        let buffers = list(&document.json, "buffers").iter().enumerate().map(load);
        document.buffers = buffers.collect::<Result<_>>()?;
        Ok(document)
    }

    fn load(&self, buffer: &Value, binary: Option<&Buffer>) -> Result<Option<Buffer>> {
        let spare = MESHOPT.iter().any(|name| buffer["extensions"][name]["fallback"] == true);
        let mut loaded = match (buffer["uri"].as_str().map(|uri| self.fetch(uri)), binary) {
            (Some(Err(_)), _) if spare => return Ok(None),
            (Some(bytes), _) => Buffer::new(bytes?),
            (None, Some(binary)) if !spare => binary.clone(),
            (None, _) => return Ok(None),
        };
        let (stated, found) = (required(buffer, "byteLength")?, loaded.range.len());
        if found < stated {
            return Err(cut_short(found, stated));
        }
        loaded.range.end = loaded.range.start + stated;
        Ok(Some(loaded))
    }

    /// The bytes of a `data:` URI, or of a file named relative to the document.
    pub(super) fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some(rest) = uri.strip_prefix("data:") {
            let payload = rest.split_once(";base64,").map(|parts| parts.1.trim_end_matches('='));
            let engine = base64::engine::general_purpose::STANDARD_NO_PAD;
            let bytes = payload.and_then(|payload| engine.decode(payload).ok());
            return bytes.ok_or_else(|| damaged("its embedded data is not valid base64"));
        }
        let relative = unescape(uri).replace('\\', "/");
        let advice = "put that file beside this one and refer to it by name, or export a GLB";
        if relative.contains(':') || relative.starts_with('/') {
            return Err(Error::input(format!("\"{uri}\" is not a relative path"), advice));
        }
        let follow = |name| self.scope.follow(parent(&self.path), name);
        // Some exporters don't escape names, so a percent sign may mean itself.
        let mut candidates = std::iter::once(follow(&relative)?).chain(follow(uri));
        let absent = || Error::input(format!("the file \"{relative}\" is missing"), advice);
        text::read_bytes(&candidates.find(|file| file.is_file()).ok_or_else(absent)?)
    }

    /// Entry `index` of a top-level array such as `nodes`.
    pub(super) fn item(&self, array: &str, index: usize) -> Result<&Value> {
        let items = list(&self.json, array);
        items.get(index).ok_or_else(|| {
            damaged(format!("it refers to {array}[{index}], but there are only {}", items.len()))
        })
    }

    /// The bytes of a buffer view, decompressed if need be.
    pub(super) fn view(&self, index: usize) -> Result<&[u8]> {
        let view = self.item("bufferViews", index)?;
        let packed = MESHOPT.iter().find_map(|name| view["extensions"].get(name));
        let bytes = match packed.zip(self.decoded.get(index)) {
            Some((packed, cell)) => {
                let decode = || compression::decode_meshopt(packed, self.slice(packed)?);
                cell.get_or_init(decode).as_deref().map_err(Error::clone)
            }
            None => self.slice(view),
        };
        bytes.within("buffer view", index)
    }

    fn slice(&self, view: &Value) -> Result<&[u8]> {
        let index = required(view, "buffer")?;
        let buffer = self.buffers.get(index).and_then(Option::as_ref);
        let data = buffer.ok_or_else(|| damaged(format!("buffer {index} has no data")))?.data();
        let (start, length) = (optional(view, "byteOffset")?, required(view, "byteLength")?);
        data.get(start.unwrap_or(0)..)
            .and_then(|rest| rest.get(..length))
            .ok_or_else(|| damaged(format!("it runs past the end of buffer {index}")))
    }
}

fn cut_short(found: usize, stated: usize) -> Error {
    let problem = format!("it is cut short, with {found} of its {stated} bytes");
    Error::input(problem, "export or copy the file again")
}

/// A GLB's JSON, and where its binary chunk lies.
fn chunks(bytes: &[u8]) -> Result<(&[u8], Option<Range<usize>>)> {
    let word = |at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk);
        word.map(|&word| u32::from_le_bytes(word) as usize)
            .ok_or_else(|| cut_short(bytes.len(), at + 4))
    };
    let (version, length) = (word(4)?, word(8)?);
    if version != 2 {
        return Err(Error::input(format!("it is GLB version {version}"), "export it as glTF 2.0"));
    }
    if bytes.len() < length {
        return Err(cut_short(bytes.len(), length));
    }
    let (mut json, mut binary, mut at) = (None, None, 12);
    while at + 8 <= length {
        let end = (at + 8).saturating_add(word(at)?);
        if end > bytes.len() {
            return Err(cut_short(bytes.len(), end).at(format!("the chunk at byte {at}")));
        }
        match &bytes[at + 4..at + 8] {
            kind if kind == JSON_CHUNK => json = json.or(Some(&bytes[at + 8..end])),
            kind if kind == BINARY_CHUNK => binary = binary.or(Some(at + 8..end)),
            _ => {}
        }
        at = end;
    }
    Ok((json.ok_or_else(|| damaged("it has no JSON chunk"))?, binary))
}

/// Refuses other versions, unknown compression, and top-level arrays of the wrong kind.
fn check_outline(json: &Value) -> Result<()> {
    match &json["asset"]["version"] {
        Value::String(version) if version.split('.').next() == Some("2") => {}
        Value::Null => return Err(damaged("it is not glTF, for it states no asset version")),
        other => {
            return Err(Error::input(format!("it is glTF {other}"), "export it as glTF 2.0"));
        }
    }
    for name in list(json, "extensionsRequired").iter().filter_map(Value::as_str) {
        let known = MESHOPT.contains(&name) || name == compression::DRACO;
        if !known && name.contains("compress") && !name.contains("texture") {
            let problem = format!("it needs the extension {name}, which Mimique can't decode");
            return Err(Error::input(problem, "export it with meshopt, Draco or no compression"));
        }
    }
    let arrays =
        "accessors animations bufferViews buffers images materials meshes nodes scenes skins";
    let sound =
        |value: &Value| value.as_array().is_some_and(|all| all.iter().all(Value::is_object));
    match arrays.split(' ').find(|key| json.get(key).is_some_and(|value| !sound(value))) {
        Some(key) => Err(damaged(format!("\"{key}\" is not a list of objects"))),
        None => Ok(()),
    }
}

/// Refuses counts beyond the limits, and the copies that shared or packed views would make.
fn check_sizes(json: &Value) -> Result<()> {
    limits::OBJECTS.check(list(json, "nodes").len())?;
    for primitive in list(json, "meshes").iter().flat_map(|mesh| list(mesh, "primitives")) {
        limits::SHAPES.check(list(primitive, "targets").len())?;
    }
    let (views, size) = (list(json, "bufferViews"), |value| whole(value).unwrap_or(0) as u128);
    let images = list(json, "images").iter().filter_map(|i| views.get(whole(&i["bufferView"])?));
    limits::BYTES.check(images.map(|view| size(&view["byteLength"])).sum::<u128>())?;
    let packed = views.iter().flat_map(|view| MESHOPT.map(|name| &view["extensions"][name]));
    let unpacked = packed.map(|view| size(&view["count"]) * size(&view["byteStride"]));
    limits::BYTES.check(unpacked.sum::<u128>()).map(drop)
}

/// Undoes a URI's percent escapes.
fn unescape(uri: &str) -> String {
    let mut pieces = uri.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
