//! `mimique speak` on folders and scripts.

use mimique::clip::Owner;
use mimique::jobs::Runner;
use mimique_testkit::validate_gltf;
use serde_json::Value;

use crate::desk::Desk;
use crate::speak::{clip, recorded, vowel};

const SPEAK: &str = "speak script.csv --analysis signal --no-voice";

/// A folder with the small rig, two sounds and a script of `rows`.
fn scripted(rows: &str) -> Desk {
    let desk = Desk::new();
    desk.write("vo/low.wav", vowel(110.0));
    desk.write("vo/high.wav", vowel(220.0));
    write_script(&desk, rows);
    desk
}

fn write_script(desk: &Desk, rows: &str) {
    desk.write("script.csv", format!("id,audio,text,emotion,seed,locked\n{rows}"));
}

/// What became of each line, as `id:state`.
fn states(desk: &Desk, line: &str) -> String {
    let results = desk.json(line)["results"].take();
    let state = |line: &Value| format!("{}:{}", line["id"], line["state"]).replace('"', "");
    results.as_array().unwrap().iter().map(state).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_rerun_does_only_what_changed() {
    let rows = "a,vo/low.wav,Ah.,,,\nact1/b,vo/high.wav,,happy,,\nc,,Hello there.,sad,7,\n";
    let desk = scripted(rows);
    let line = format!("{SPEAK} -o out/");
    assert_eq!(states(&desk, &line), "a:made act1/b:made c:made");
    let before = desk.contents();
    assert_eq!(states(&desk, &line), "a:unchanged act1/b:unchanged c:unchanged");
    assert!(desk.contents() == before);
    desk.write("vo/high.wav", vowel(200.0));
    assert_eq!(states(&desk, &line), "a:unchanged act1/b:made c:unchanged");
    write_script(&desk, &rows.replace("there.", "there?"));
    std::fs::remove_file(desk.path("out/a.json")).unwrap();
    assert_eq!(states(&desk, &line), "a:made act1/b:unchanged c:made");
    assert_eq!(states(&desk, &format!("{line} --seed 1")), "a:made act1/b:made c:unchanged");
    assert_eq!(states(&desk, &format!("{line} --seed 1 --force")), "a:made act1/b:made c:made");
    assert_eq!(states(&desk, &format!("{line} --seed 1 --rig rig")), "a:made act1/b:made c:made");
    desk.write("rig/jawOpen.obj", desk.read("rig/browInnerUp.obj"));
    assert_eq!(states(&desk, &format!("{line} --seed 1 --rig rig")), "a:made act1/b:made c:made");
}

#[test]
fn a_line_is_the_same_alone_among_others_and_on_any_threads() {
    let Some(desk) = recorded() else { return };
    desk.write("script.csv", "id,audio,emotion\nz,a.wav,sad\na,a.wav,happy\ny,a.wav,happy\n");
    desk.run("speak script.csv --threads 1 -o one/");
    desk.run("speak script.csv --threads 3 -o three/");
    desk.run("speak a.wav --emotion happy -o alone/");
    desk.run("speak a.wav --emotion happy --seed 5 -o other/");
    for file in ["a.json", "z.json", ".mimique-ledger.jsonl"] {
        assert_eq!(desk.text(&format!("one/{file}")), desk.text(&format!("three/{file}")));
    }
    assert_eq!(desk.text("one/a.json"), desk.text("alone/a.json"));
    let [a, y, other] = ["one/a.json", "one/y.json", "other/a.json"].map(|name| clip(&desk, name));
    assert!(a.head != y.head && a.head != other.head);
    for name in ["jawOpen", "mouthClose", "mouthPucker"] {
        assert_eq!(a.curve(name).unwrap(), other.curve(name).unwrap());
    }
}

#[test]
fn an_artists_curves_and_locked_lines_survive() {
    let desk = scripted("a,vo/low.wav,,,,\nb,vo/low.wav,,,,yes\n");
    desk.run(&format!("{SPEAK} -o out/"));
    let (mut edited, locked) = (clip(&desk, "out/a.json"), desk.read("out/b.json"));
    let jaw = edited.curves.iter_mut().find(|curve| curve.name == "jawOpen").unwrap();
    (jaw.owner, jaw.keys[1].value, jaw.keys[1].slope_out) =
        (Owner::Artist, 0.123_456_789, -1.0 / 3.0);
    Runner::default().save_clip(&edited, desk.path("out/a.json")).unwrap();
    let edited = clip(&desk, "out/a.json");
    assert_eq!(
        states(&desk, &format!("{SPEAK} --emotion angry --force -o out/")),
        "a:made b:locked"
    );
    let again = clip(&desk, "out/a.json");
    assert_eq!(again.curve("jawOpen"), edited.curve("jawOpen"));
    assert_ne!(again.curve("browDownLeft"), edited.curve("browDownLeft"));
    assert_eq!(desk.read("out/b.json"), locked);

    let one = "speak vo/low.wav --analysis signal --rig rig";
    desk.run(&format!("{one} --edits out/a.json -o a.glb"));
    desk.run(&format!("{one} --seed 2 -o a.glb"));
    assert_eq!(clip(&desk, "a.glb").curve("jawOpen"), edited.curve("jawOpen"));

    desk.refuses(1, &format!("{one} --format rhubarb-json -o out/a.json"), &["artist's curves"]);
    desk.write("out/a.json", desk.text("out/a.json").trim_end().trim_end_matches('}'));
    desk.refuses(1, &format!("{one} -o out/a.json"), &["a.json", "artist's curves", "kept"]);
}

#[test]
fn bad_lines_are_named_and_stop_no_other() {
    let rows = [
        ("../up,vo/low.wav,,,,", "out of the output folder"),
        ("/root,vo/low.wav,,,,", "out of the output folder"),
        ("C:\\x,vo/low.wav,,,,", "':'"),
        ("cross,vo/low.wav,,angyr,,", "\"angry\""),
        ("tag,,Oh <angry>no</sad>,,,", "column"),
        ("gone,vo/gone.wav,,,,", "gone.wav"),
        ("seed,vo/low.wav,,,soon,", "soon"),
        ("empty,,,,,", "nothing"),
        ("GOOD,vo/high.wav,,,,", "line 2 has the same id"),
    ];
    let desk = scripted(&format!("good,vo/low.wav,,,,\n{}", rows.map(|row| row.0).join("\n")));
    let before = desk.contents();
    let errors = desk.expect(1, &format!("{SPEAK} -o out/")).1;
    for (number, (_, sign)) in (3..).zip(rows) {
        let start = format!("error: script.csv: line {number} ");
        let is_it = |line: &str| line.starts_with(&start) && line.contains(sign);
        assert!(errors.lines().any(is_it), "no {sign} for line {number} in:\n{errors}");
    }
    assert!(errors.contains("1 made, 9 failed"), "{errors}");
    let new: Vec<_> =
        desk.contents().into_keys().filter(|path| !before.contains_key(path)).collect();
    assert_eq!(
        new,
        ["out", "out/.mimique-ledger.jsonl", "out/good.json"].map(std::path::PathBuf::from)
    );
}

#[test]
fn a_folder_is_read_by_content_and_a_cut_file_fails_alone() {
    let Some(desk) = recorded() else { return };
    desk.write("vo/good.wav", desk.read("a.wav"));
    desk.write("vo/cut.wav", &desk.read("a.wav")[..20_000]);
    desk.borrow("speech/varied/common_voice_en_22058266.mp3", "vo/deep/mp3.wav").unwrap();
    let errors = desk.expect(1, "speak vo --format textgrid -o out/").1;
    assert!(errors.contains("cut.wav") && errors.contains("2 made"), "{errors}");
    assert!(desk.path("out/good.TextGrid").exists() && desk.path("out/deep/mp3.TextGrid").exists());
    desk.write("vo/good.flac", "");
    desk.refuses(2, "speak vo -o out/", &["same stem"]);
    desk.refuses(2, "speak vo -o one.json", &["folder"]);
}

#[test]
fn a_killed_batch_resumes_to_the_same_files() {
    let desk = scripted(&(0..400).map(|n| format!("l{n},vo/low.wav,,,,\n")).collect::<String>());
    let mut child = desk.command(&format!("{SPEAK} --threads 1 -q -o out/")).spawn().unwrap();
    while !desk.path("out/l3.json").exists() {
        assert!(child.try_wait().unwrap().is_none(), "it ended before its fourth line");
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let resumed = states(&desk, &format!("{SPEAK} -o out/"));
    assert!(resumed.starts_with("l0:unchanged l1:unchanged l2:unchanged"), "{resumed}");
    desk.run(&format!("{SPEAK} -o all/"));
    let files = |folder: &str| {
        let all = desk.contents().into_iter();
        all.filter_map(|(path, bytes)| Some((path.strip_prefix(folder).ok()?.to_owned(), bytes)))
            .collect::<Vec<_>>()
    };
    assert!(files("out") == files("all"));
}

#[test]
fn a_ledger_of_version_1_is_read_and_a_later_one_is_refused() {
    let desk = scripted("a,vo/low.wav,,,,yes\n");
    desk.write("out/a.json", "");
    let ledger = include_str!("../fixtures/ledger-1.jsonl");
    desk.write("out/.mimique-ledger.jsonl", ledger);
    let errors = desk.run(&format!("{SPEAK} -o out/"));
    assert!(errors.contains("a: the transcript fits the audio poorly (confidence 0.31)"));
    desk.write("out/.mimique-ledger.jsonl", ledger.replace("\"version\":1", "\"version\":2"));
    desk.refuses(1, &format!("{SPEAK} -o out/"), &["version 2", "upgrade"]);
}

#[test]
fn an_animation_set_holds_named_clips_and_no_geometry() {
    let desk = scripted("low,vo/low.wav,,,,\nact1/high,vo/high.wav,,happy,,\n");
    for (flags, name) in [("--rig rig", "set"), ("", "arkit")] {
        desk.run(&format!("{SPEAK} {flags} -o {name}.glb"));
        validate_gltf(&desk.path(&format!("{name}.glb")));
        let info = desk.json(&format!("info {name}.glb"));
        assert_eq!(info["animations"], serde_json::json!(["low", "act1/high"]));
        assert!(info["vertices"].as_u64().unwrap() <= 3, "{info}");
        desk.run(&format!("convert {name}.glb --animation act1/high -o high.json"));
        let own = clip(&desk, &format!("{name}.clips/act1/high.json"));
        assert_eq!(clip(&desk, "high.json").curves, own.curves);
    }
}

#[test]
fn a_script_reads_the_same_as_spreadsheets_save_it() {
    let desk = scripted("a,vo/low.wav,\"Oh, café.\",sad,7,no\n");
    let line = format!("{SPEAK} -o out/");
    desk.run(&line);
    let saved = "sep=;\r\nAct one\r\n\r\nSpeaker;ID;Seed;Text;Audio;Emotion\r\nGuard;a;7.0;Oh, café.;vo\\low.wav;sad\r\n;;;;;\r\n";
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(saved.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let windows_1252: Vec<u8> = saved.chars().map(|letter| letter as u8).collect();
    for bytes in [utf16, windows_1252] {
        desk.write("script.csv", bytes);
        assert_eq!(states(&desk, &line), "a:unchanged");
    }
}

#[test]
fn exports_follow_the_edited_clips() {
    let desk = scripted("a,vo/low.wav,,,,\nb,vo/low.wav,,,,yes\n");
    desk.run(&format!("{SPEAK} --rig rig -o clips/"));
    let export = format!("{SPEAK} --rig rig --edits clips --format glb -o export/");
    let jaw = |name| clip(&desk, name).curve("jawOpen").unwrap().value_at(0.0);
    for (owner, expected) in [("artist", 0.75), ("analysis", 0.0)] {
        let curve =
            format!(r#"{{"name":"jawOpen","owner":"{owner}","times":[0,1],"values":[0.75,0.75]}}"#);
        let header = r#""format":"mimique-clip","version":1"#;
        for name in ["clips/a.json", "clips/b.json"] {
            desk.write(name, format!(r#"{{{header},"curves":[{curve}]}}"#));
        }
        desk.run(&export);
        assert_eq!((jaw("export/a.glb"), jaw("export/b.glb")), (expected, 0.75));
    }
    desk.write("clips/a.json", desk.text("clips/a.json").replace("analysis", "Artist"));
    desk.refuses(1, "speak vo/low.wav --analysis signal -o clips/a.json", &["artist's curves"]);
}

#[test]
fn a_line_that_fails_stays_in_its_set() {
    let desk = scripted("low,vo/low.wav,,,,\nhigh,vo/high.wav,,,,\n");
    desk.run(&format!("{SPEAK} -o set.glb"));
    let before = desk.read("set.glb");
    desk.write("vo/high.wav", "");
    desk.expect(1, &format!("{SPEAK} -o set.glb"));
    assert!(desk.read("set.glb") == before);
}

#[test]
fn what_may_be_lost_is_mentioned() {
    let desk = scripted("");
    desk.write("script.csv", "id,text,notes\na,Well, I never\n");
    assert!(desk.run(&format!("{SPEAK} -o out/")).contains("a: its text may run on"));
    desk.write("vo/notes.txt", "Record these again.");
    let warnings = desk.run("speak vo --analysis signal -o out/");
    assert!(warnings.contains("notes.txt: it has no recording"), "{warnings}");
    desk.write("words/a.txt", "Hello.");
    assert_eq!(states(&desk, "speak words --analysis signal --no-voice -o silent/"), "a:made");
    let warnings = desk.run("speak words/a.txt --analysis signal --no-voice -o a.TextGrid");
    assert!(!warnings.contains("warning"), "{warnings}");
    assert!(desk.run("speak vo/low.wav --phones a.TextGrid -o b.json").contains("belong together"));
}
