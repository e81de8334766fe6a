//! `mimique render`

use mimique_testkit::program;

use crate::desk::{Desk, adapter};
use crate::pictures::{decode, difference, rgba, samples};

const SMALL: &str = "--units cm --size 48x32 --supersampling 1";
const AREA: usize = 48 * 32;

/// One second of a 16-bit mono WAV at 8 kHz, silent until a tone starts at 0.5 s.
fn late_tone() -> Vec<u8> {
    let words = [16, 0x1_0001, 8000, 16_000, 0x10_0002].map(u32::to_le_bytes);
    let sample = |at: i16| if at < 4000 { 0 } else { (at % 20 - 10) * 2000 };
    let data: Vec<_> = (0..8000).flat_map(|at| sample(at).to_le_bytes()).collect();
    let (whole, own) = (16_036u32.to_le_bytes(), 16_000u32.to_le_bytes());
    [b"RIFF", &whole[..], b"WAVEfmt ", words.as_flattened(), b"data", &own, &data].concat()
}

#[test]
fn every_format_holds_the_same_film() {
    let Some(()) = adapter() else { return };
    let Some(_) = program("ffmpeg") else { return };
    let desk = Desk::new();
    let film = |output: &str| desk.run(&format!("render rig clip.csv {SMALL} --fps 4 -o {output}"));
    film("frames/");
    let frames = rgba(&desk, "frames/frame_%04d.png");
    assert_eq!(frames.len(), 5 * AREA);
    assert!(difference(&frames[..AREA], &frames[4 * AREA..]) > 0.2, "the face moves");
    assert_eq!(frames[0], [46, 49, 54, 255]);
    for (name, tolerance) in [("a.apng", 0.0), ("a.gif", 1.0), ("a.mp4", 3.0)] {
        film(name);
        let error = difference(&frames, &rgba(&desk, name));
        assert!(error <= tolerance, "{name} is {error} out");
    }

    desk.run(&format!("render rig clip.csv {SMALL} --time 0.5 --threads 1 -o still.png"));
    assert!(rgba(&desk, "still.png") == frames[2 * AREA..3 * AREA]);
    let before = desk.read("a.gif");
    film("a.gif --threads 3");
    assert!(desk.read("a.gif") == before);
}

#[test]
fn an_exr_is_linear_and_keeps_light_beyond_white() {
    let Some(()) = adapter() else { return };
    let Some(_) = program("ffmpeg") else { return };
    let desk = Desk::new();
    let [dim, bright] = [0, 4].map(|stops| {
        desk.run(&format!(
            "render rig {SMALL} --background none --exposure {stops} -o {stops}.exr"
        ));
        let planes = samples(&desk, &format!("{stops}.exr"), "gbrapf32le");
        let value = |at: usize| f32::from_le_bytes(planes.as_chunks().0[at]);
        let middle = 16 * 48 + 24;
        assert_eq!((value(3 * AREA), value(3 * AREA + middle)), (0.0, 1.0));
        value(middle)
    });
    assert!(bright > 1.0 && (bright / dim - 16.0).abs() < 0.1, "{dim} and {bright}");
}

#[test]
fn an_mp4_has_the_sound_that_lies_beside_its_clip() {
    let Some(()) = adapter() else { return };
    let Some(_) = program("ffmpeg") else { return };
    let desk = Desk::new();
    desk.run("convert clip.csv -o lines/a.json");
    let mut clip: serde_json::Value = serde_json::from_str(&desk.text("lines/a.json")).unwrap();
    clip["audio"] = "-voice.wav".into();
    desk.write("lines/a.json", clip.to_string());
    let line = format!("render rig lines/a.json {SMALL} --fps 4 --start 0.25 -o a.mp4");
    assert!(desk.run(&line).contains("the film is silent"));

    desk.write("lines/-voice.wav", late_tone());
    desk.run(&line);
    let sound = decode(&desk, "a.mp4", "-f s16le -ar 8000");
    let is_loud = |&pair: &[u8; 2]| i16::from_le_bytes(pair).unsigned_abs() > 5000;
    let onset = sound.as_chunks().0.iter().position(is_loud).unwrap() as f64 / 8000.0;
    assert!((onset - 0.25).abs() < 0.005, "the tone starts at {onset} s");
    desk.refuses(1, "render rig clip.csv --audio clip.csv -o b.mp4", &["clip.csv", "no sound"]);
}

#[test]
fn a_sheet_has_a_picture_for_each_control() {
    let Some(()) = adapter() else { return };
    let Some(_) = program("ffmpeg") else { return };
    let desk = Desk::new();
    let result = &desk.json(&format!("render rig {SMALL} --sheet -o sheet.png"))["results"][0];
    assert_eq!((&result["width"], &result["height"]), (&(3 * 48).into(), &(2 * 32).into()));
    desk.run(&format!("render rig {SMALL} --set jawOpen=1 -o jaw.png"));
    let (sheet, jaw) = (rgba(&desk, "sheet.png"), rgba(&desk, "jaw.png"));
    // Rest, the brow and then the jaw, each below its caption.
    let cell = |column: usize| -> Vec<_> {
        sheet
            .chunks(3 * 48)
            .take(32)
            .skip(12)
            .flat_map(|row| row[48 * column..][..48].to_vec())
            .collect()
    };
    assert!(cell(2) == jaw[12 * 48..] && cell(0) != cell(2));
}

#[test]
fn a_reference_stands_beside_the_result_with_their_distance() {
    let Some(()) = adapter() else { return };
    let desk = Desk::new();
    let compare = |flags: &str| {
        let line =
            format!("render rig clip.csv {SMALL} --time 0.5 --reference take.pc2 {flags} -o a.png");
        let result = &desk.json(&line)["results"][0];
        (result["width"].as_u64().unwrap(), result["rms_error_mm"].as_f64().unwrap())
    };
    let (width, error) = compare("--fps 4");
    assert!(width == 3 * 48 && error < 1e-3, "{width} and {error}");

    let (mut weights, truth) =
        (crate::desk::planted(15), crate::desk::posed(crate::desk::planted(15)));
    weights[0] = 1.0;
    let wrong = crate::desk::posed(weights);
    let squares = wrong
        .as_flattened()
        .iter()
        .zip(truth.as_flattened())
        .map(|(a, b)| f64::from(a - b).powi(2));
    let expected = 10.0 * (squares.sum::<f64>() / truth.len() as f64).sqrt();
    let (width, error) = compare("--set jawOpen=1 --view error");
    assert!(width == 48 && (error - expected).abs() < 1e-3, "{error} and not {expected}");
}

#[test]
fn beside_a_reference_the_chosen_objects_are_the_takes_alone() {
    let Some(()) = adapter() else { return };
    let desk = Desk::new();
    desk.run("convert rig -o rig.usda");
    desk.run("bake rig clip.csv -o take.abc");
    let flags = "--time 0.5 --reference take.abc --object headShape";
    let summary = desk.json(&format!("render rig.usda clip.csv {SMALL} {flags} -o a.png"));
    assert!(summary["results"][0]["rms_error_mm"].as_f64().unwrap() < 1e-3, "{summary}");
}

#[test]
fn the_macaque_plays_its_displays_in_fur() {
    let Some(()) = adapter() else { return };
    let desk = Desk::empty();
    let line =
        "render builtin:macaque builtin:yawn --time 2 --size 48 --supersampling 1 --strands 2000";
    let strands = desk.json(&format!("{line} -o a.png"))["results"][0]["strands"].as_u64().unwrap();
    assert!((1900..=2100).contains(&strands), "{strands}");
    assert_eq!(desk.json("info builtin:yawn")["duration"], 4.0);
    desk.refuses(1, "render builtin:macaque builtin:yawm -o b.gif", &["did you mean \"yawn\""]);
    desk.refuses(2, "render builtin:macaque --strands 4000000000 -o b.png", &["strands"]);
}

#[test]
fn a_missing_texture_gives_a_warning_and_a_picture() {
    let Some(()) = adapter() else { return };
    let desk = Desk::new();
    desk.write("head.mtl", "newmtl skin\nKd 0.8 0.6 0.5\nmap_Kd lost.png\n");
    desk.write(
        "head.obj",
        format!("mtllib head.mtl\nusemtl skin\n{}", desk.text("rig/neutral.obj")),
    );
    let message = desk.run(&format!("render head.obj {SMALL} -o a.png"));
    assert!(message.contains("warning: ") && message.contains("lost.png"), "{message}");
    assert!(desk.read("a.png").starts_with(b"\x89PNG"));
}

#[test]
fn what_cannot_be_drawn_is_named_first() {
    let Some(()) = adapter() else { return };
    let desk = Desk::new();
    desk.refuses(2, "render absent -o a.tiff", &["a.tiff", ".png"]);
    desk.refuses(2, "render absent --zoom 0 -o a.png", &["--zoom"]);
    desk.refuses(2, "render absent --light stdio -o a.png", &["did you mean \"studio\""]);
    desk.refuses(2, "render rig clip.csv -o a.png", &["31 frames", "--time"]);
    desk.refuses(2, "render rig clip.csv --fps 60 -o a.gif", &["--fps 50"]);
    desk.refuses(2, "render rig clip.csv --size 33x32 -o a.mp4", &["even"]);
    desk.refuses(2, "render rig --size 100000x100000 -o a.png", &["100000×100000", "keep to"]);
    desk.refuses(1, "render rig clip.csv --time 3 -o a.png", &["clip.csv", "ends at 1.000 s"]);
    desk.refuses(1, "render rig --set jawOpn=1 -o a.png", &["did you mean \"jawOpen\""]);
    desk.refuses(1, "render rig --environment clip.csv -o a.png", &["clip.csv", "not a picture"]);
}

#[test]
fn a_missing_program_or_adapter_says_what_to_install() {
    let Some(()) = adapter() else { return };
    let desk = Desk::new();
    let message = |line, name, value| {
        let output = desk.command(line).env(name, value).output().unwrap();
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(message("render rig clip.csv -o a.mp4", "PATH", "").contains("install ffmpeg"));
    assert!(
        message("render rig -o a.png", "WGPU_BACKEND", "webgpu").contains("mesa-vulkan-drivers")
    );
    assert!(!desk.path("a.mp4").exists() && !desk.path("a.png").exists());
}
