//! Damaged files get an error that names them, and never a panic.

use mimique_jobs::Runner;
use mimique_rig::Frame;

use crate::{Desk, fixture, performance, sheet, warned};

fn character() -> String {
    std::fs::read_to_string(fixture("character.usda")).unwrap()
}

#[test]
fn each_fault_is_named_with_its_place() {
    let desk = Desk::new();
    let edited = |old: &str, new: &str| character().replacen(old, new, 1).into_bytes();
    let long = format!("[(-4, -4, 0),\n{} (4, 6)]", "(1, 2, 3), ".repeat(30));
    for (name, bytes, words) in [
        ("old.abc", b"\x89HDF\r\n\x1a\n and so on".to_vec(), "HDF5"),
        ("open.abc", b"Ogawa\0\0\x01\0\0\0\0\0\0\0\0".to_vec(), "never finished"),
        ("text.abc", b"X:1\nT:A tune in another abc".to_vec(), "doesn't begin as an Alembic"),
        ("text.usdc", b"no scene at all, just words".to_vec(), "doesn't begin as a USD"),
        ("a.usda", edited("upAxis = \"Z\"", "upAxis = = \"Z\""), "line 6: it isn't valid USDA"),
        (
            "b.usda",
            edited("pointIndices = [1, 0]", "pointIndices = [1, 5]"),
            "/Actor/Face, blend shape \"smile\": it moves vertex 5",
        ),
        ("c.usda", edited("3, 3, 2, 4]", "3, 3, 2, -4]"), "/Actor/Face: a face uses vertex -4"),
        (
            "d.usda",
            edited("jointIndices = [2]", "jointIndices = [3]"),
            "/Actor/Teeth, vertex 0: joint 3",
        ),
        (
            "e.usda",
            edited("[(-5, -3, -4), (5, -3, -4), (0, -3, -2)]", &long),
            "an array of numbers is damaged",
        ),
        ("f.usda", character()[..2000].into(), "line "),
        ("g.usda", format!("#usda 1.0\n{}", "def \"a\" {".repeat(500)).into(), "levels of nesting"),
        ("h.usda", edited("endTimeCode = 19", "endTimeCode = 1e12"), "frames are beyond the limit"),
    ] {
        let error = Runner::default().info(desk.write(name, bytes)).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(words), "{error}");
    }
}

#[test]
fn layers_and_textures_stay_in_the_folder_unless_allowed() {
    let desk = Desk::new();
    desk.write("assets/character.usda", character());
    let text = std::fs::read_to_string(fixture("shot.usda")).unwrap();
    let shot = desk.write("shots/shot.usda", text.replace("@./", "@../assets/"));
    let mut runner = Runner::default();
    assert!(runner.open_rig(&shot).unwrap_err().advice().contains("--allow-folder"));
    runner.settings.allowed_folders = vec![desk.at("assets")];
    assert_eq!(runner.open_rig(&shot).unwrap().shapes.len(), 4);
    assert_eq!(runner.open_rig(desk.write("alone/shot.usda", text)).unwrap().shapes.len(), 0);
    assert!(warned(&runner, "its layer character.usda was left out"));

    runner.save_rig(&crate::round_trips::dressed(), desk.at("look/rig.usda")).unwrap();
    let text = std::fs::read_to_string(desk.at("look/rig.usda")).unwrap();
    let rig =
        runner.open_rig(desk.write("shots/rig.usda", text.replace("@./", "@../look/"))).unwrap();
    assert!(rig.mesh.materials[0].maps.color.is_none() && warned(&runner, "leads out"));
}

#[test]
fn a_damaged_byte_anywhere_is_survived() {
    let (desk, original) = (Desk::new(), sheet(&["a"]));
    let [rig, clip] = desk.save(&original, &performance(&original, 3, None));
    for (name, step) in [("take.abc", 7), ("rig.usda", 151), ("rig.usdz", 307)] {
        Runner::default().bake(&rig, &clip, desk.at(name)).unwrap();
        let (sound, mut refused) = (std::fs::read(desk.at(name)).unwrap(), 0);
        for place in (0..sound.len()).step_by(step) {
            let mut bytes = sound.clone();
            bytes[place] = bytes[place].wrapping_add([1, 0x80, 0xfe][place % 3]);
            bytes.truncate(if place % 5 == 0 { place } else { sound.len() });
            let path = desk.write(&format!("damaged-{name}"), bytes);
            let read = Runner::default()
                .open_take(&path, None)
                .and_then(|take| take.read(take.info().frame_count - 1, &mut Frame::default()));
            for error in [read.err(), Runner::default().open_rig(&path).err()].into_iter().flatten()
            {
                assert_eq!(error.file(), Some(&*path), "{error}");
                refused += 1;
            }
        }
        assert!(refused > 10, "{name}");
    }
}

#[test]
fn a_count_in_a_binary_layer_is_checked_before_memory_is_set_aside() {
    let Some(path) = mimique_testkit::data("usd/blendshape.usdc") else { return };
    let (desk, sound) = (Desk::new(), std::fs::read(path).unwrap());
    let points: Vec<u8> =
        [1f32, 1.0, 1.0, 1.0, 1.0, -1.0].iter().flat_map(|n| n.to_le_bytes()).collect();
    let array = sound.windows(points.len()).position(|bytes| bytes == points).unwrap() - 8;
    let number =
        |place: usize| u64::from_le_bytes(sound[place..][..8].try_into().unwrap()) as usize;
    let tables = (0..6).map(|index| number(number(16) + 24 + 32 * index));
    for place in tables.chain([array]) {
        let mut bytes = sound.clone();
        bytes[place + 5] = 1;
        let error = Runner::default().info(desk.write("huge.usdc", bytes)).unwrap_err();
        assert!(error.problem().contains("which it can't hold"), "{error}");
    }
}
