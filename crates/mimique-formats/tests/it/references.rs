//! A file's references stay within its folder, unless more is allowed.

use std::path::{Path, PathBuf};

use mimique_core::{Result, Warnings};
use mimique_formats::references::{allowing, follow, follow_recording};
use mimique_formats::space::SpaceHint;
use mimique_formats::{folder, setup};
use proptest::prelude::*;

use crate::limits::{assert_refused, mesh, scene, triangle};

const OBJ: &str = "v 0 0 0\nv 20 0 0\nv 0 20 0\nvt 0 0\nusemtl skin\nf 1/1 2/1 3/1\n";
const LEAVES: &str = "leads out of this file's folder; move it in, or if you trust the file add";

/// A scratch folder with `in/`, whose files are read, and `in-private/` beside it.
struct Disk(tempfile::TempDir);

impl Disk {
    fn new() -> Self {
        let disk = Self(tempfile::tempdir().unwrap());
        disk.write("in/sub/own.txt", "");
        disk.write("in-private/secret.txt", "");
        disk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    fn allowed<T>(&self, call: impl FnOnce() -> T) -> T {
        allowing(&[self.path("in-private")], call)
    }
}

#[test]
fn only_what_ends_up_inside_is_followed() {
    let disk = Disk::new();
    let file = disk.path("in/head.gltf");
    let [own, secret] = ["in/sub/own.txt", "in-private/secret.txt"].map(|name| disk.path(name));
    for name in ["sub/own.txt", "sub\\own.txt", "../in/sub/own.txt", own.to_str().unwrap()] {
        assert!(follow(&file, name).unwrap().is_file(), "{name}");
    }
    assert!(follow(&file, "not/yet.txt").is_ok());
    let ways = ["../in-private/secret.txt", "..\\in-private\\a", "none/../../in-private/a"];
    for name in ways.into_iter().chain(secret.to_str()) {
        assert_refused(follow(&file, name), LEAVES);
        assert!(disk.allowed(|| follow(&file, name)).is_ok(), "{name}");
    }
    assert_refused(disk.allowed(|| follow(&file, "../other.txt")), LEAVES);
    assert_refused(follow(&file, ways[0]), "in-private");
}

#[cfg(unix)]
#[test]
fn a_link_counts_as_where_it_leads() {
    let disk = Disk::new();
    let link = |to: &str, name| std::os::unix::fs::symlink(to, disk.path(name)).unwrap();
    link("../in-private", "in/door");
    link("../in-private/secret.txt", "in/voice.wav");
    link("sub", "in/alias");
    link("in", "shortcut");
    let file = disk.write("in/head.gltf", "");
    for name in ["door/secret.txt", "door/absent", "voice.wav", "door/../a", "none/../door/a"] {
        assert_refused(follow(&file, name), LEAVES);
    }
    assert_refused(follow_recording(&file, "voice.wav"), LEAVES);
    assert!(follow(&file, "alias/own.txt").is_ok());
    assert!(follow(&disk.path("shortcut/head.gltf"), "sub/own.txt").is_ok());
    // A download cache keeps all files in one store, and links to them.
    disk.write("in-private/blob", "");
    link("../in-private/blob", "in/cached.gltf");
    assert!(follow(&disk.path("in/cached.gltf"), "voice.wav").is_ok());
}

#[test]
fn a_recording_may_lie_outside_but_nothing_else_in_its_place() {
    let disk = Disk::new();
    let (clip, sound) = (disk.path("in/a.json"), disk.write("in-private/a.WAV", "sound"));
    let found = follow_recording(&clip, "../in-private/a.WAV").unwrap();
    assert_eq!(found.canonicalize().unwrap(), sound.canonicalize().unwrap());
    assert_refused(follow_recording(&clip, "../in-private/secret.txt"), LEAVES);
}

#[test]
fn a_scene_s_buffer_is_confined() {
    let disk = Disk::new();
    disk.write(
        "in-private/a.bin",
        [0.0_f32, 0.1, 0.2].repeat(3).iter().flat_map(|n| n.to_le_bytes()).collect::<Vec<_>>(),
    );
    for uri in ["../in-private/a.bin", "%2E%2E/in-private/a.bin"] {
        let mut json = triangle();
        json["buffers"][0]["uri"] = uri.into();
        let file = disk.write("in/head.gltf", json.to_string());
        assert_refused(scene(&file), LEAVES);
        assert_eq!(disk.allowed(|| scene(&file)).unwrap().mesh.points[0].z, 0.2);
    }
}

#[test]
fn a_material_library_and_its_maps_are_confined_to_the_mesh_s_folder() {
    let disk = Disk::new();
    let read = |library: &str| {
        let file = disk.write("in/head.obj", format!("mtllib {library}\n{OBJ}"));
        let mut warnings = Warnings::new();
        let mut rig = folder::read_rig(&file, &SpaceHint::default(), &mut warnings).unwrap();
        (rig.mesh.materials.remove(0), warnings.iter().any(|w| w.message.contains(LEAVES)))
    };
    disk.write("in-private/a.mtl", "newmtl skin\nKd 1 0 0\n");
    let (outside, is_told) = read("../in-private/a.mtl");
    assert!(is_told && outside.base_color[1] > 0.0);
    assert_eq!(disk.allowed(|| read("../in-private/a.mtl")).0.base_color, [1.0, 0.0, 0.0, 1.0]);

    for name in ["in/own.png", "in-private/other.png"] {
        image::RgbImage::new(2, 2).save(disk.path(name)).unwrap();
    }
    let map = |name: &str| {
        disk.write("in/sub/b.mtl", format!("newmtl skin\nmap_Kd {name}\n"));
        let texture = read("sub/b.mtl").0.maps.color.unwrap();
        texture.image.bitmap().map(|bitmap| bitmap.width).map_err(String::from)
    };
    assert_eq!(map("../own.png"), Ok(2));
    assert_eq!(map("/home/artist/../own.png"), Ok(2));
    assert!(map("../../in-private/other.png").unwrap_err().contains(LEAVES));
}

#[test]
fn a_setup_s_masks_maps_and_guides_are_confined() {
    let disk = Disk::new();
    disk.write("in-private/mask.json", "[0, 2]");
    let apply = |text: &str| -> Result<_> {
        let mut rig = mesh(&disk.write("in/head.obj", OBJ))?;
        let file = disk.write("in/head.mimique.toml", text);
        setup::apply(&file, &mut rig, &mut Warnings::new()).map(|()| rig)
    };
    let mask = "[anatomy]\njaw = \"../in-private/mask.json\"";
    let map = "[materials.skin]\ncolor_map = \"../in-private/a.png\"";
    for text in [mask, map, "[fur.coat]\nguides = \"../in-private/a.obj\""] {
        assert_refused(apply(text), "line 2: \"../in-private/");
    }
    assert_eq!(disk.allowed(|| apply(mask)).unwrap().anatomy.jaw, [0, 2]);
    // The working folder has this file, and the setup's folder doesn't.
    assert!(Path::new("Cargo.toml").is_file());
    assert_refused(apply("[anatomy]\njaw = \"Cargo.toml\""), "neither a file");
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(300))]

    #[test]
    fn no_name_reaches_the_private_file(
        parts in prop::collection::vec(prop::sample::select(vec!["..", "..", ".", "", "sub", "in", "none", "in-private"]), 0..6),
        slash in prop::sample::select(vec!["/", "\\"]),
    ) {
        let disk = Disk::new();
        let name = [parts, vec!["secret.txt"]].concat().join(slash);
        let followed = follow(&disk.path("in/head.gltf"), &name);
        prop_assert!(!followed.is_ok_and(|path| path.exists()));
    }
}
