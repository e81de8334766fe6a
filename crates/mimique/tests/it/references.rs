//! `--allow-folder`, with the files that people write by hand.

use crate::desk::Desk;
use crate::speak::vowel;

#[test]
fn a_script_needs_leave_to_name_sound_outside_its_folder() {
    let desk = Desk::empty();
    desk.write("vo/a.wav", vowel(110.0));
    desk.write("scripts/act1.csv", "id,audio\na,../vo/a.wav\n");
    let line = "speak scripts/act1.csv --analysis signal -o out/";
    let messages = desk.expect(1, line).1;
    assert!(
        messages.contains("line 2 (\"a\")") && messages.contains("--allow-folder"),
        "{messages}"
    );
    assert!(!desk.path("out/a.json").exists());
    desk.run(&format!("{line} --allow-folder elsewhere --allow-folder vo"));
    assert!(desk.path("out/a.json").is_file());
}

#[test]
fn a_scene_needs_leave_to_name_a_buffer_outside_its_folder() {
    let desk = Desk::empty();
    let points = [0.0_f32, 0.0, 0.0, 0.2, 0.0, 0.0, 0.0, 0.2, 0.0].map(f32::to_le_bytes);
    desk.write("a.bin", points.as_flattened());
    let scene = r#"{"asset": {"version": "2.0"}, "buffers": [{"byteLength": 36, "uri": "../a.bin"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}]}"#;
    desk.write("model/head.gltf", scene);
    for line in ["info model/head.gltf", "convert model/head.gltf -o head.glb"] {
        desk.refuses(1, line, &["head.gltf", "buffer 0", "../a.bin", "--allow-folder"]);
        desk.run(&format!("{line} --allow-folder ."));
    }
}

#[cfg(feature = "render")]
#[test]
fn a_design_s_files_are_confined() {
    let desk = Desk::new();
    for (before, after) in [
        ("rig = \"../rig\"\n", ""),
        ("", "gamma = \"../gamma.csv\""),
        ("", "[examples]\ntalk = \"../clip.csv\""),
        ("", "[factors]\nidentity = \"../rig\""),
        ("", "[factors]\nlight = { name = \"room\", environment = \"../room.exr\" }"),
    ] {
        desk.write("study/design.toml", format!("{before}{}{after}", crate::stimuli::SCREEN));
        desk.refuses(1, "stimuli study/design.toml -o set/", &["line ", "--allow-folder"]);
    }
}
