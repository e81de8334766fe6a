//! `mimique transfer`

use mimique_testkit::{data, human_assets, ict, validate_gltf};
use serde_json::{Value, json};

use crate::desk::{Desk, VERTICES, farthest, obj, planted, posed};

/// The small rig's form, half as large again and moved.
fn enlarged(points: Vec<[f32; 3]>) -> Vec<[f32; 3]> {
    points.into_iter().map(|[x, y, z]| [1.5 * x, 1.5 * y + 4.0, 1.5 * z]).collect()
}

/// A desk with the small rig, and `head.obj` of its topology.
fn with_head() -> Desk {
    let desk = Desk::new();
    desk.write("head.obj", obj(&enlarged(posed([0.0; 4])), |index| index));
    desk
}

fn points(desk: &Desk, name: &str) -> Vec<f32> {
    let text = desk.text(name);
    let numbers =
        text.lines().filter_map(|line| line.strip_prefix("v ")).flat_map(str::split_whitespace);
    numbers.map(|number| number.parse().unwrap()).collect()
}

fn controls(desk: &Desk, rig: &str) -> Vec<String> {
    serde_json::from_value(desk.json(&format!("info {rig}"))["controls"].take()).unwrap()
}

/// The JSON and the buffer of a GLB.
fn chunks(bytes: &[u8]) -> (Value, &[u8]) {
    let end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    (serde_json::from_slice(&bytes[20..end]).unwrap(), &bytes[end + 8..])
}

#[test]
fn a_larger_head_plays_the_rigs_clip_larger() {
    let desk = with_head();
    desk.run("transfer rig head.obj --units cm -o rigged.glb");
    desk.run("bake rigged.glb clip.csv --fps 30 -o played.pc2");
    let expected = enlarged(posed(planted(20)));
    assert!(farthest(desk.frames("played.pc2")[20].concat(), expected.concat()) < 1e-3);
    validate_gltf(&desk.path("rigged.glb"));
}

#[test]
fn a_single_sculpt_is_carried_to_a_renumbered_mesh() {
    let desk = Desk::new();
    let shifted = |mut points: Vec<[f32; 3]>| {
        points.rotate_right(7);
        points
    };
    desk.write(
        "head.obj",
        obj(&shifted(enlarged(posed([0.0; 4]))), |index| (index + 7) % VERTICES),
    );
    desk.run("transfer rig/neutral.obj head.obj --sculpt rig/jawOpen.obj --units cm -o open.obj");
    let expected = shifted(enlarged(posed([1.0, 0.0, 0.0, 0.0])));
    assert!(farthest(points(&desk, "open.obj"), expected.concat()) < 1e-3);
}

#[test]
fn a_mask_and_a_choice_of_controls_limit_what_moves() {
    let desk = with_head();
    desk.write("low.json", format!("{:?}", (0..18).collect::<Vec<_>>()));
    desk.run("transfer rig head.obj --units cm --include jaw*,mouthSmile --exclude *_R --mask low.json -o out/");
    assert_eq!(controls(&desk, "out"), ["jawOpen", "mouthSmile_L"]);
    let (rest, open) = (points(&desk, "out/neutral.obj"), points(&desk, "out/jawOpen.obj"));
    assert_eq!(rest[3 * 18..], open[3 * 18..]);
    assert!(farthest(rest, open) > 2.0);
}

#[test]
fn an_example_is_reproduced_by_the_controls_that_its_name_gives() {
    let desk = with_head();
    let sculpt = enlarged(posed([1.4, 0.2, 0.0, 0.0]));
    desk.write("sculpts/jawOpen.obj", obj(&sculpt, |index| index));
    desk.run("transfer rig head.obj --units cm -o plain/");
    desk.run("transfer rig head.obj --units cm --example sculpts -o refined/");
    let miss = |folder| farthest(points(&desk, &format!("{folder}/jawOpen.obj")), sculpt.concat());
    assert!(miss("refined") < 0.1 * miss("plain"), "{} cm", miss("refined"));
}

#[test]
fn a_heads_own_shapes_are_kept_unless_replaced() {
    let desk = with_head();
    desk.write("own/neutral.obj", desk.text("head.obj"));
    desk.write("own/JawOpen.obj", obj(&enlarged(posed([0.3, 0.0, 0.0, 0.0])), |index| index));
    let drop = |folder: &str| {
        farthest(points(&desk, "head.obj"), points(&desk, &format!("{folder}/JawOpen.obj")))
    };
    assert!(desk.run("transfer rig own --units cm -o kept/").contains("--replace"));
    desk.run("transfer rig own --units cm --replace -o replaced/");
    assert!((drop("kept") - drop("own")).abs() < 1e-4);
    assert!((drop("replaced") - drop("own") / 0.3).abs() < 1e-2);
}

/// Rigs the small head as a VRM that has this `extension`, and returns the result's JSON.
fn rigged_vrm(desk: &Desk, name: &str, extension: Value) -> Value {
    desk.run("convert head.obj --units cm -o plain.gltf");
    let mut vrm: Value = serde_json::from_str(&desk.text("plain.gltf")).unwrap();
    (vrm["extensions"], vrm["extensionsUsed"]) = (json!({name: extension}), json!([name]));
    desk.write("head.gltf", vrm.to_string());
    desk.run("transfer rig head.gltf --add vrm -o rigged.vrm");
    validate_gltf(&desk.path("rigged.vrm"));
    chunks(&desk.read("rigged.vrm")).0
}

#[test]
fn new_expressions_are_bound_to_a_vrms_presets_in_both_versions() {
    let desk = with_head();
    let name_of = |file: &Value, bind: &Value| {
        file["meshes"][0]["extras"]["targetNames"][bind["index"].as_u64().unwrap() as usize].clone()
    };
    let own = json!({"expressions": {"preset": {"aa": {"overrideBlink": "none"}}}});
    let file = rigged_vrm(&desk, "VRMC_vrm", own);
    let presets = &file["extensions"]["VRMC_vrm"]["expressions"]["preset"];
    assert_eq!(presets["aa"]["overrideBlink"], "none");
    for name in ["aa", "happy"] {
        let binds = presets[name]["morphTargetBinds"].as_array().unwrap();
        assert_eq!((binds.len(), name_of(&file, &binds[0])), (1, json!(name)));
    }
    let tracked = &file["extensions"]["VRMC_vrm"]["expressions"]["custom"]["jawOpen"];
    assert_eq!(name_of(&file, &tracked["morphTargetBinds"][0]), "jawOpen");

    let own = json!({"blendShapeMaster": {"blendShapeGroups": [{"name": "A", "presetName": "a"}]}});
    let file = rigged_vrm(&desk, "VRM", own);
    let groups = file["extensions"]["VRM"]["blendShapeMaster"]["blendShapeGroups"].as_array();
    for (preset, name) in [("a", "aa"), ("joy", "happy")] {
        let found: Vec<_> = groups.unwrap().iter().filter(|g| g["presetName"] == preset).collect();
        assert_eq!((found.len(), name_of(&file, &found[0]["binds"][0])), (1, json!(name)));
    }
    let tracked = groups.unwrap().iter().find(|group| group["name"] == "jawOpen").unwrap();
    assert_eq!(tracked["presetName"], "unknown");
    assert_eq!(name_of(&file, &tracked["binds"][0]), "jawOpen");
}

#[test]
fn a_mirrored_face_keeps_its_left_on_its_left() {
    let desk = Desk::empty();
    desk.run("convert builtin:macaque -o head.obj");
    let mirror = |line: &str| match line.strip_prefix("v ") {
        Some(numbers) => format!("v -{numbers}\n").replace("--", ""),
        None => format!("{line}\n"),
    };
    desk.write("mirrored.obj", desk.text("head.obj").lines().map(mirror).collect::<String>());
    desk.run("transfer builtin:macaque mirrored.obj --include eyeBlinkLeft -o out/");
    let (rest, blink) = (points(&desk, "out/neutral.obj"), points(&desk, "out/eyeBlinkLeft.obj"));
    let moved = rest.chunks(3).zip(blink.chunks(3)).filter(|(a, b)| a[1] - b[1] > 2e-3);
    let sides: Vec<bool> = moved.map(|(rest, _)| rest[0] > 0.0).collect();
    assert!(!sides.is_empty() && !sides.contains(&false));
}

#[test]
fn mistakes_are_named_and_leave_no_file() {
    let desk = with_head();
    desk.write("tile.obj", "v 0 0 0\nv 20 0 0\nv 20 20 0\nv 0 20 3\nf 1 2 3 4\n");
    let refuses = |status, line: &str, words: &[&str]| {
        desk.refuses(status, &format!("transfer {line} --units cm -o out.glb"), words);
    };
    refuses(1, "head.obj rig", &["head.obj", "no controls", "rig first"]);
    refuses(1, "builtin:macaque tile.obj", &["tile.obj", "head", "landmark"]);
    refuses(1, "rig head.obj --include jawOpne", &["\"jawOpne\""]);
    refuses(1, "rig head.obj --sculpt tile.obj", &["tile.obj", "sculpted from"]);
    refuses(1, "rig head.obj --mask nose", &["nose"]);
    refuses(1, "rig head.obj --example jawOpen=1:gone.obj", &["gone.obj"]);
    refuses(2, "rig head.obj --example jawOpen=wide:head.obj", &["jawOpen=wide"]);
    refuses(2, "rig head.obj --sculpt rig/jawOpen.obj --add visemes", &["--add", "sculpt"]);
    refuses(2, "rig head.obj --add emoji", &["visemes or vrm"]);
    desk.refuses(2, "transfer rig head.obj -o out.vrm", &["VRM"]);
}

#[test]
fn an_avatar_gains_every_shape_and_loses_nothing() {
    let desk = Desk::empty();
    let Some(_) = human_assets() else { return };
    let Some(()) = desk.borrow("avatar/Asian_F_1_Casual.glb", "avatar.glb") else { return };
    desk.run("transfer builtin:human avatar.glb --add visemes,vrm -o rigged.glb");
    validate_gltf(&desk.path("rigged.glb"));
    let (own, all) = (controls(&desk, "avatar.glb"), controls(&desk, "rigged.glb"));
    assert_eq!((&all[..own.len()], all.len()), (&own[..], own.len() + 52 + 15 + 18));

    let files = [desk.read("avatar.glb"), desk.read("rigged.glb")];
    let [(old, old_buffer), (new, new_buffer)] = files.each_ref().map(|file| chunks(file));
    assert!(new_buffer.starts_with(old_buffer));
    for key in ["materials", "textures", "images", "skins", "nodes"] {
        assert_eq!(old[key], new[key], "{key}");
    }
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    for key in ["accessors", "bufferViews"] {
        assert!(list(&new[key]).starts_with(&list(&old[key])), "{key}");
    }
    for (old, new) in list(&old["meshes"]).iter().zip(list(&new["meshes"])) {
        let [old, new] = [&old["primitives"][0], &new["primitives"][0]];
        assert_eq!([&old["attributes"], &old["indices"]], [&new["attributes"], &new["indices"]]);
        assert!(list(&new["targets"]).starts_with(&list(&old["targets"])));
    }
    let moves = |name: &str| {
        let mesh = list(&new["meshes"]).into_iter().find(|mesh| mesh["name"] == name).unwrap();
        list(&mesh["extras"]["targetNames"])
    };
    assert!(moves("h_TeethUp").is_empty() && moves("h_TeethDown").contains(&json!("jawOpen")));
    assert!(moves("h_L_eye").contains(&json!("eyeLookOutLeft")));
}

#[test]
fn a_scan_gets_warnings_and_the_same_bytes_from_its_landmarks_on_any_threads() {
    let desk = Desk::empty();
    let (Some(_), Some(_)) = (ict(), data("lee-perry-smith")) else { return };
    desk.borrow("lee-perry-smith/LeePerrySmith.obj", "scan.obj");
    let line = "transfer $ICT scan.obj --include jawOpen,eyeBlink,mouthSmile";
    let messages = desk.run(&format!("{line} --write-landmarks marks.json --threads 1 -o a.glb"));
    for words in ["no separate eyeballs", "no separate teeth", "eyes are closed"] {
        assert!(messages.contains(words), "{messages}");
    }
    desk.run(&format!("{line} --landmarks marks.json --threads 3 -o b.glb"));
    assert!(desk.read("a.glb") == desk.read("b.glb"));

    let swapped = desk.text("marks.json").replace("left", "\0").replace("right", "left");
    desk.write("swapped.json", swapped.replace('\0', "right"));
    let line = format!("{line} --landmarks swapped.json -o c.glb");
    desk.refuses(1, &line, &["swapped.json", "left and right"]);
}
