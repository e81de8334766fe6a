//! `mimique speak`, a line at a time.

use std::f32::consts::TAU;

use mimique_testkit::{english, program, validate_gltf};
use serde_json::Value;

use crate::desk::Desk;

const LINE: &str = "speech/arctic/slt/arctic_a0001";

/// A 16-bit mono WAV at 16 kHz.
pub fn wav(samples: impl Iterator<Item = f32>) -> Vec<u8> {
    let data: Vec<u8> =
        samples.flat_map(|value| ((value * 32767.0) as i16).to_le_bytes()).collect();
    let size = data.len() as u32;
    let format = [16, 0x0001_0001, 16_000, 32_000, 0x0010_0002].map(u32::to_le_bytes).concat();
    [
        b"RIFF",
        &(size + 36).to_le_bytes()[..],
        b"WAVEfmt ",
        &format,
        b"data",
        &size.to_le_bytes(),
        &data,
    ]
    .concat()
}

/// A synthetic "ah" from 0.4 s to 0.9 s, in 1.3 s.
pub fn vowel(pitch: f32) -> Vec<u8> {
    let gain = |hz: f32| [750.0, 1200.0].map(|peak| 1.0 / (1.0 + ((hz - peak) / 120.0).powi(2)));
    wav((0..20_800).map(|index| {
        let time = index as f32 / 16_000.0;
        let partial = |n: u8| f32::from(n) * pitch;
        let tone =
            (1..30).map(partial).map(|hz| gain(hz).iter().sum::<f32>() * (TAU * hz * time).sin());
        if (0.4..0.9).contains(&time) { 0.1 * tone.sum::<f32>() } else { 0.0 }
    }))
}

/// A folder with a real recording, `a.wav`, and its transcript.
pub fn recorded() -> Option<Desk> {
    english()?;
    let desk = Desk::empty();
    desk.borrow(&format!("{LINE}.wav"), "a.wav")?;
    desk.borrow(&format!("{LINE}.txt"), "a.txt")?;
    Some(desk)
}

pub fn clip(desk: &Desk, name: &str) -> mimique::Clip {
    mimique::jobs::Runner::default().open_clip(desk.path(name)).unwrap()
}

fn words(desk: &Desk, name: &str) -> String {
    clip(desk, name).words.iter().map(|word| &*word.label).collect::<Vec<_>>().join(" ")
}

fn result(desk: &Desk, line: &str) -> Value {
    desk.json(line)["results"][0].take()
}

fn peak(values: Vec<f32>) -> f32 {
    values.into_iter().fold(0.0, f32::max)
}

#[test]
fn a_recording_and_its_transcript_give_arkit_curves() {
    let Some(desk) = recorded() else { return };
    let line = result(&desk, "speak a.wav -o out/a.json");
    assert_eq!((&line["analysis"], &line["doubt"]), (&"align".into(), &Value::Null));
    assert!(line["confidence"].as_f64().unwrap() > 0.6, "{line}");
    assert!(words(&desk, "out/a.json").starts_with("author of the danger trail"));
    assert_eq!(clip(&desk, "out/a.json").audio.as_deref(), Some("../a.wav"));
    assert_eq!(desk.run("speak a.wav --fps 30 -o a.csv --quiet"), "");
    let jaw = desk.table("a.csv").column("jawOpen");
    assert!(jaw[0] < 0.01 && peak(jaw) > 0.2);
}

#[test]
fn a_wrong_transcript_is_flagged_and_the_audio_is_followed() {
    let Some(desk) = recorded() else { return };
    desk.write("a.txt", "Bring me my purple umbrella before Monday morning, Pam.");
    let line = result(&desk, "speak a.wav -o a.json");
    assert_eq!(line["analysis"], "recognize");
    let doubt = format!("warning: a: {} (confidence 0.", line["doubt"].as_str().unwrap());
    assert!(desk.run("speak a.wav -o a.json").contains(&doubt), "{line}");
}

#[test]
fn a_language_that_cant_be_pronounced_falls_back_and_its_tags_still_act() {
    let Some(desk) = recorded() else { return };
    // こんにちは、世界 in Shift-JIS.
    let japanese = b"\x82\xb1\x82\xf1\x82\xc9\x82\xbf\x82\xcd\x81\x41\x90\xa2\x8a\x45";
    desk.write("a.txt", [b"<curve name=\"cheekPuff\">", &japanese[..], b"</curve>"].concat());
    assert!(desk.run("speak a.wav -o a.csv").contains("recognised from the audio"));
    let table = desk.table("a.csv");
    assert!(peak(table.column("jawOpen")) > 0.2 && peak(table.column("cheekPuff")) > 0.8);
}

#[test]
fn with_no_model_the_signal_serves_and_says_so() {
    let desk = Desk::new();
    desk.write("ah.wav", vowel(120.0));
    let run = |line| desk.command(line).env("MIMIQUE_CACHE", desk.path("cache")).output().unwrap();
    let output = run("speak ah.wav --rig rig --offline --fps 10 -o ah.csv");
    assert!(String::from_utf8_lossy(&output.stderr).contains("signal-based analysis was used"));
    let jaw = desk.table("ah.csv").column("jawOpen");
    assert!(jaw[1] < 0.01 && jaw[6] > 0.15 && jaw[12] < 0.05, "{jaw:?}");
    assert_eq!(run("speak ah.wav --analysis recognize --offline -o b.csv").status.code(), Some(1));
}

#[test]
fn silence_gives_a_resting_mouth() {
    let Some(desk) = recorded() else { return };
    desk.write("hush.wav", wav(std::iter::repeat_n(0.0, 32_000)));
    for flags in ["", "--text hello", "--analysis signal"] {
        desk.run(&format!("speak hush.wav {flags} -o hush.csv"));
        let table = desk.table("hush.csv");
        assert_eq!(table.rows.len(), 121);
        for name in table.names.iter().filter(|n| n.starts_with("jaw") || n.starts_with("mouth")) {
            assert_eq!(peak(table.column(name)), 0.0, "{name} with {flags:?}");
        }
    }
}

#[test]
fn a_textgrid_replaces_the_analysis() {
    let Some(desk) = recorded() else { return };
    desk.run("speak a.wav -o a.TextGrid");
    desk.run("speak a.wav -o aligned.json");
    for input in ["a.wav --phones a.TextGrid", "a.wav --analysis textgrid", "a.TextGrid"] {
        assert_eq!(result(&desk, &format!("speak {input} -o b.json"))["analysis"], "textgrid");
        let [a, b] = ["aligned.json", "b.json"].map(|name| clip(&desk, name).phones);
        assert_eq!(a.len(), b.len());
        assert!(
            a.iter()
                .zip(b)
                .all(|(a, b)| a.label == b.label && (a.span.end - b.span.end).abs() < 1e-3)
        );
    }
}

#[test]
fn text_alone_gets_a_voice_or_an_estimate() {
    let (Some(desk), Some(_)) = (recorded(), program("espeak-ng")) else { return };
    desk.write("b.txt", "Selden’s ecommerce [coughs] made $5.");
    assert_eq!(result(&desk, "speak b.txt -o der-frühe-vogel.json")["placeholder"], true);
    let sound = clip(&desk, "der-frühe-vogel.json").audio.unwrap();
    assert!(desk.read(&sound).starts_with(b"RIFF"));
    assert_eq!(words(&desk, "der-frühe-vogel.json"), "selden's ecommerce made five dollars");
    let output = desk.command("speak b.txt -o mute.json").env("PATH", "").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("install eSpeak NG"));
    let mute = clip(&desk, "mute.json");
    assert!(mute.audio.is_none() && (1.5..4.5).contains(&mute.duration()));
}

#[test]
fn every_format_is_written() {
    let desk = Desk::new();
    desk.write("ah.wav", vowel(120.0));
    let formats = [
        ("a.json", "", "\"version\""),
        ("b.json", "--format audio2face", "weightMat"),
        ("c.json", "--format rhubarb-json", "\"soundFile\": \"ah.wav\""),
        ("a.csv", "--format live-link", "Timecode"),
        ("a.TextGrid", "", "name = \"phones\""),
        ("a.tsv", "--extended-shapes G", "0.00\tA"),
        ("der-frühe-vogel.xml", "", "<rhubarbResult>"),
        ("a.dat", "--preston-blair --fps 30", "1 rest"),
    ];
    for (name, flags, sign) in formats {
        desk.run(&format!("speak ah.wav --analysis signal {flags} -o {name}"));
        assert!(desk.text(name).contains(sign), "{name}: {}", desk.text(name));
    }
    desk.run("speak ah.wav --analysis signal --rig rig -o a.glb");
    validate_gltf(&desk.path("a.glb"));
    assert!(clip(&desk, "a.glb").curve("jawOpen").unwrap().value_at(0.6) > 0.15);
}

#[test]
fn exported_defaults_can_be_edited_and_are_never_overwritten() {
    let desk = Desk::empty();
    desk.write("ah.wav", vowel(120.0));
    desk.run("speak --defaults -o own/");
    desk.write("own/emotions/gruff.toml", desk.read("own/emotions/angry.toml"));
    let line =
        "speak ah.wav --analysis signal --emotions own/emotions --phoneme-map own/phonemes.toml";
    desk.run(&format!("{line} --emotion gruff -o a.csv"));
    assert!(peak(desk.table("a.csv").column("browDownLeft")) > 0.3);
    desk.write("own/phonemes.toml", "version = 1\n");
    desk.refuses(1, "speak --defaults -o own/", &["phonemes.toml", "edits"]);
}

#[test]
fn mistakes_are_named() {
    let desk = Desk::empty();
    desk.write("ah.wav", vowel(120.0));
    let speak = |flags: &str| format!("speak ah.wav --analysis signal {flags}");
    desk.refuses(2, &speak("-o a.glb"), &["--rig"]);
    desk.refuses(2, &speak("-o a.pc2"), &[".json", ".TextGrid"]);
    desk.refuses(2, &speak("--strength=-1 -o a.json"), &["strength"]);
    desk.refuses(1, &speak("--emotion angyr -o a.json"), &["angyr", "\"angry\""]);
    desk.refuses(1, "speak absent.wav --analysis signal -o a.json", &["absent.wav"]);
    desk.refuses(1, "speak ah.wav --analysis textgrid -o a.json", &["ah.wav", "no TextGrid"]);
    desk.write("ah.txt", "Fine.\nNot <angry>fine</sad>.");
    desk.refuses(1, &speak("-o a.json"), &["ah.txt", "line 2"]);
    desk.write("ah.txt", "<emotion name=\"cross\">No.</emotion>");
    desk.refuses(1, &speak("-o a.json"), &["ah.txt", "line 1", "cross"]);
}

#[test]
fn a_tag_round_no_words_covers_the_sound() {
    let desk = Desk::empty();
    desk.write("ah.wav", vowel(120.0));
    desk.write("ah.txt", "<happy>(laughs)</happy>");
    desk.run("speak ah.wav --analysis signal -o a.json");
    let clip = clip(&desk, "a.json");
    assert!(clip.words.is_empty() && clip.curve("mouthSmileLeft").unwrap().value_at(0.7) > 0.2);
}

#[test]
fn the_offset_moves_mouth_letters() {
    let desk = Desk::empty();
    desk.write("ah.wav", vowel(120.0));
    let opening = |offset: f32| {
        desk.run(&format!("speak ah.wav --analysis signal --offset {offset} -o a.tsv"));
        let text = desk.text("a.tsv");
        text.lines().nth(1).unwrap().split('\t').next().unwrap().parse::<f32>().unwrap() - offset
    };
    let own = opening(0.0);
    assert!([-0.2, 0.2].iter().all(|&offset| (opening(offset) - own).abs() < 0.011));
}

#[test]
fn english_with_curly_quotes_reads_the_same_in_shift_jis() {
    let desk = Desk::empty();
    desk.write("a.txt", b"\x81\x67Don\x81\x66t go,\x81\x68 he said.");
    desk.run("speak a.txt --analysis signal --no-voice -o a.json");
    assert_eq!(words(&desk, "a.json"), "don't go he said");
}
