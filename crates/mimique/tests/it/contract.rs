//! What scripts rely on in every command.

use std::process::Stdio;

use serde_json::json;

use crate::desk::{Desk, FRAMES, VERTICES};

#[test]
fn info_describes_rigs_clips_and_takes_by_their_content() {
    let desk = Desk::new();
    let rig = desk.json("info rig");
    assert_eq!((&rig["kind"], &rig["vertices"]), (&json!("rig"), &json!(VERTICES)));
    assert_eq!(rig["controls"], json!(["browInnerUp", "jawOpen", "mouthSmile_L", "mouthSmile_R"]));
    assert_eq!(rig["units"], "cm");

    desk.write("clip.pc2", desk.read("clip.csv"));
    let clip = desk.json("info clip.pc2");
    assert_eq!((&clip["kind"], &clip["duration"]), (&json!("clip"), &json!(1.0)));
    assert_eq!(clip["controls"][0], "JawOpen");

    desk.write("take.csv", desk.read("take.pc2"));
    let take = desk.json("info take.csv --input-fps 15");
    assert_eq!((&take["kind"], &take["vertices"]), (&json!("take"), &json!(VERTICES)));
    assert_eq!((&take["frames"], &take["duration"]), (&json!(FRAMES), &json!(2.0)));

    assert_eq!(desk.json("info rig/neutral.obj")["kind"], "mesh");
    assert_eq!(desk.json("info builtin:macaque")["controls"].as_array().unwrap().len(), 75);
}

#[test]
fn results_go_to_standard_output_and_the_rest_to_standard_error() {
    let desk = Desk::new();
    let (stdout, stderr) = desk.expect(0, "info rig");
    assert!(stdout.contains("mouthSmile_L") && !stdout.contains("warning"), "{stdout}");
    assert!(stderr.contains("warning: ") && stderr.contains("--units"), "{stderr}");

    let (stdout, stderr) = desk.expect(0, "bake rig clip.csv --units cm -o a.mdd");
    assert_eq!((stdout.as_str(), stderr.lines().count()), ("", 1), "{stderr}");
    assert!(!stderr.contains(['\r', '\x1b']), "a pipe gets no progress bar");
    assert_eq!(desk.run("bake rig clip.csv --units cm --quiet -o a.mdd"), "");
}

#[test]
fn json_summarises_what_was_written() {
    let summary = Desk::new().json("bake rig clip.csv --fps 10 -o out/a.pc2");
    let result = json!({
        "input": "clip.csv", "ok": true, "outputs": ["out/a.pc2"],
        "frames": 11, "fps": 10.0, "duration": 1.0,
    });
    assert_eq!((&summary["ok"], &summary["results"]), (&json!(true), &json!([result])));
    assert!(summary["warnings"][0].as_str().unwrap().contains("--units"));
}

#[test]
fn wrong_usage_exits_with_two_before_any_work() {
    let desk = Desk::new();
    desk.refuses(2, "fit rig take.pc2", &["--output"]);
    desk.refuses(2, "fit rig take.pc2 --fps 0 -o a.csv", &["frame rate"]);
    desk.refuses(2, "fit absent take.pc2 -o a.txt", &["a.txt", ".csv", ".glb"]);
    desk.refuses(2, "fit rig take.pc2 --smoothing=-1 -o a.csv", &["smoothing"]);
    desk.refuses(2, "fit rig take.pc2 --regularize jawOpen -o a.csv", &["weight"]);
    desk.refuses(2, "bake rig clip.csv -o a.csv", &["a.csv", ".pc2"]);
    desk.refuses(2, "convert clip.csv --format live-link -o a.json", &[".csv"]);
    desk.run("convert rig -o rig.glb");
    desk.refuses(2, "fit rig.glb absent.pc2 -o a.vrm", &["a.vrm", ".glb"]);
    desk.refuses(2, "convert clip.csv -o a.glb", &["--rig"]);
}

#[test]
fn an_input_is_replaced_only_if_the_output_names_it() {
    let desk = Desk::new();
    desk.run("convert clip.csv -o take.json");
    desk.refuses(2, "smooth clip.csv -o ./", &["clip.csv", "input"]);
    desk.refuses(2, "smooth clip.csv -o new/../", &["clip.csv", "input"]);
    desk.refuses(2, "fit rig take.pc2 --initial take.json -o ./", &["take.json", "input"]);
    desk.refuses(2, "convert rig/neutral.obj -o rig/", &["neutral.obj"]);
    desk.refuses(2, "bake rig clip.csv -o rig/", &["another folder"]);
    desk.write("clip.html", desk.read("clip.csv"));
    desk.refuses(2, "fit rig take.pc2 --initial clip.html --report clip.html -o a.csv", &["input"]);

    desk.run("convert clip.csv --fps 10 -o clip.csv");
    assert_eq!(desk.table("clip.csv").rows.len(), 11);
    desk.run("convert take.pc2 --input-fps 30 --fps 10 -o take.pc2");
    assert_eq!(desk.frames("take.pc2").len(), 11);
}

#[test]
fn an_unusable_path_is_refused_before_the_inputs_are_read() {
    Desk::new().refuses(1, "fit absent take.pc2 -o clip.csv/a.csv", &["clip.csv", "not a folder"]);
}

#[test]
fn names_need_not_be_ascii() {
    let desk = Desk::new();
    desk.write("顔.v2.pc2", desk.read("take.pc2"));
    desk.run("fit rig 顔.v2.pc2 -o frühe/");
    desk.run("convert frühe/顔.v2.json -o der-frühe-vogel.csv");
    assert_eq!(desk.table("der-frühe-vogel.csv").rows.len(), FRAMES);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let desk = Desk::new();
    let output =
        desk.command("info clip.csv").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success());
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}
