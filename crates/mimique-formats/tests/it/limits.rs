//! Small files that claim, or would unfold into, more than memory holds.

use std::path::Path;

use base64::Engine;
use mimique_core::{Result, Warnings};
use mimique_formats::clips::{self, ClipOptions};
use mimique_formats::gltf::{self, Document};
use mimique_formats::space::SpaceHint;
use mimique_formats::takes::{self, TakeOptions};
use mimique_formats::{folder, text};
use mimique_rig::{Clip, Rig};
use serde_json::{Value, json};

/// What `read` makes of a file called `name` that starts with `bytes` and is at least `length` long.
pub fn with_file<T>(
    name: &str,
    bytes: impl AsRef<[u8]>,
    length: u64,
    read: impl FnOnce(&Path) -> Result<T>,
) -> Result<T> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, &bytes).unwrap();
    let file = std::fs::File::options().write(true).open(&path).unwrap();
    file.set_len(length.max(bytes.as_ref().len() as u64)).unwrap();
    read(&path).inspect_err(|error| assert_eq!(error.file(), Some(&*path), "{error}"))
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, words: &str) {
    let error = result.map(drop).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

pub fn mesh(path: &Path) -> Result<Rig> {
    folder::read_rig(path, &SpaceHint::default(), &mut Warnings::new())
}

pub fn take(path: &Path) -> Result<usize> {
    let opened = takes::open(path, &TakeOptions::default(), None, &mut Warnings::new())?;
    Ok(opened.take.info().frame_count)
}

pub fn clip(path: &Path) -> Result<Clip> {
    clips::read(path, &ClipOptions::default(), &mut Warnings::new())
}

pub fn scene(path: &Path) -> Result<Rig> {
    gltf::read_rig(&Document::open(path)?, &SpaceHint::default(), &mut Warnings::new())
}

/// A glTF of one triangle.
pub fn triangle() -> Value {
    let points = [0.0_f32, 0.0, 0.0, 0.2, 0.0, 0.0, 0.0, 0.2, 0.0].map(f32::to_le_bytes);
    let data = base64::engine::general_purpose::STANDARD.encode(points.as_flattened());
    json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "byteLength": 36, "uri": format!("data:application/octet-stream;base64,{data}") }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "nodes": [{ "mesh": 0 }],
    })
}

fn pc2(points: u32, frames: u32) -> Result<usize> {
    let header = [1, points, 0, 1f32.to_bits(), frames].map(u32::to_le_bytes);
    let length = 32 + 12 * u64::from(points) * u64::from(frames);
    with_file("a.pc2", [b"POINTCACHE2\0", header.as_flattened()].concat(), length, take)
}

/// These files are holes, which take no room on the file systems of Unix.
#[cfg(unix)]
#[test]
fn real_sizes_open_and_larger_ones_are_refused_unread() {
    assert_eq!(pc2(5_000_000, 2), Ok(2));
    assert_eq!(pc2(100, 3 * 3600 * 240), Ok(3 * 3600 * 240));
    assert_refused(pc2(100_000_000, 1), "100000000 vertices are beyond the limit of 67108864");
    assert_refused(pc2(1, 6_000_000), "6000000 frames are beyond the limit");
    assert_refused(with_file("a.csv", "time", 5 << 30, text::read_text), "bytes are beyond");
    let header = b"\x93NUMPY\x02\0\0\0\0\x40";
    assert_refused(with_file("a.npy", header, 2 << 30, take), "bytes in one line are beyond");
}

#[test]
fn counts_in_headers_are_refused() {
    let ply = "ply\nformat ascii 1.0\nelement vertex 4000000000\nproperty float x\nend_header\n";
    assert_refused(with_file("a.ply", ply, 0, mesh), "vertices are beyond");
    let trc = "PathFileType\nDataRate\tNumMarkers\n30\t9000000\nFrame#\tTime\n";
    assert_refused(with_file("a.trc", trc, 0, take), "line 3: 9000000 markers are beyond");
}

#[test]
fn two_thousand_curves_open_and_far_more_are_refused() {
    let table = |count: usize| {
        let names: String = (0..count).map(|index| format!(",c{index}")).collect();
        with_file("a.csv", format!("time{names}\n0{}\n", ",0.5".repeat(count)), 0, clip)
    };
    assert_eq!(table(2000).unwrap().curves.len(), 2000);
    assert_refused(table(100_001), "shapes or curves are beyond");
}

#[test]
fn a_scene_can_not_multiply_what_it_stores() {
    let read = |change: &dyn Fn(&mut Value)| {
        let mut json = triangle();
        change(&mut json);
        with_file("a.gltf", json.to_string(), 0, scene)
    };
    assert_eq!(read(&|_| {}).unwrap().mesh.points.len(), 3);
    let instanced = read(&|json| {
        let unstored = json!({ "componentType": 5126, "count": 16_000_000, "type": "VEC3" });
        json["accessors"].as_array_mut().unwrap().push(unstored);
        json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["SCALE"] = 1.into();
    });
    assert_refused(instanced, "node 0: 16000000 objects are beyond");
    let images = read(&|json| {
        json["bufferViews"][0]["byteLength"] = 100_000_000.into();
        json["images"] = vec![json!({ "bufferView": 0 }); 50].into();
    });
    assert_refused(images, "5000000000 bytes are beyond");
    let packed = read(&|json| {
        let claim = json!({ "count": 4_000_000_000_u32, "byteStride": 12 });
        json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"] = claim;
    });
    assert_refused(packed, "48000000000 bytes are beyond");
}

#[test]
fn deep_nesting_is_an_error_and_not_a_crash() {
    let deep = "[".repeat(100_000);
    assert_refused(with_file("a.gltf", format!("{{\"a\": {deep}"), 0, scene), "recursion limit");
    assert!(with_file("a.toml", format!("a = {deep}"), 0, clips::read_name_map).is_err());
    for text in [format!("a: {deep}"), "<a>".repeat(30_000) + &"</a>".repeat(30_000)] {
        let read = |path: &Path| {
            let (files, warnings) = ([path.to_owned()], &mut Warnings::new());
            mimique_formats::stereo::read_calibration(&files, &Default::default(), warnings)
        };
        assert!(with_file("a.yml", text, 0, read).is_err());
    }
}

#[test]
fn capitals_and_whole_numbers_with_a_point_read_as_usual() {
    let ply = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n\
               property float z\nend_header\n0 0 0\n20 0 0\n0 20 1\n";
    for (name, text) in [("a.obj", "v 0 0 0\nv 20 0 0\nv 0 20 1\nf 1 2 3\n"), ("a.ply", ply)] {
        let [lower, upper] = [text.into(), text.to_uppercase()]
            .map(|text: String| with_file(name, text, 0, mesh).unwrap().mesh);
        assert_eq!((lower.points, lower.polygons), (upper.points, upper.polygons));
    }
    let text =
        r#"{"numPoses": 1.0, "numFrames": 2.0, "facsNames": ["a"], "weightMat": [[0], [1]]}"#;
    assert_eq!(with_file("a.json", text, 0, clip).unwrap().curves[0].keys.len(), 2);
}
