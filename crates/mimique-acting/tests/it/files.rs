//! Phoneme maps and emotion files.

use std::path::{Path, PathBuf};

use mimique_acting::{Actor, Emotions, Line, PhonemeMap};
use mimique_core::{Result, Warnings};
use mimique_formats::{gltf, setup};
use mimique_rig::Clip;
use mimique_speech::{CueKind, SentenceKind};

use crate::support::*;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn mapped(text: &str, warnings: &mut Warnings) -> Result<Actor> {
    Actor::new(None, Some(&PhonemeMap::parse(text)?), warnings)
}

fn held(actor: &Actor, phone: &str) -> Clip {
    perform(actor, &Line::new("line", &timing(&format!("SIL 0.3, {phone} 1, SIL 0.3"))), &at(30))
}

fn emotion(name: &str, text: impl AsRef<[u8]>) -> Result<Emotions> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    Emotions::with_folder(folder.path())
}

#[test]
fn a_version_1_map_goes_on_top_of_the_built_in_one() {
    let map = PhonemeMap::read(&fixture("phonemes-1.toml")).unwrap();
    let actor = Actor::new(None, Some(&map), &mut Warnings::new()).unwrap();
    assert!((0.65..0.75).contains(&value(&held(&actor, "AA"), "jawOpen", 0.8)));
    assert!(peak(&held(&actor, "IY"), "mouthFrownLeft") > 0.39);
    let glide = held(&actor, "OY");
    assert!(value(&glide, "mouthPucker", 0.8) > 0.8 && value(&glide, "mouthSmileLeft", 1.3) > 0.2);
    assert_eq!(held(&actor, "EH"), held(&ARKIT, "EH"));
}

#[test]
fn the_exported_files_change_nothing() {
    let (timing, mut warnings) = (sentence(), Warnings::new());
    let actor = mapped(PhonemeMap::BUILT_IN, &mut warnings).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in Emotions::BUILT_IN {
        std::fs::write(folder.path().join(format!("{name}.toml")), text).unwrap();
    }
    let emotions = Emotions::with_folder(folder.path()).unwrap();
    for name in emotions.names() {
        for kind in [SentenceKind::Statement, SentenceKind::Question, SentenceKind::Exclamation] {
            let (script, mut line) = (script(&timing, kind, Vec::new()), line(&timing, &name));
            line.script = Some(&script);
            let clip = actor.perform(&line, &emotions, &at(30), &mut warnings).unwrap();
            assert_eq!(clip, perform(&ARKIT, &line, &at(30)));
        }
    }
    assert_eq!(warnings, Warnings::new());
}

#[test]
fn a_setups_map_drives_its_own_controls_and_survives_a_glb_and_a_setup() {
    let Some(ict) = ict() else { return };
    let is_kept = |name: &str| ["jawOpen", "mouthPucker"].contains(&name);
    let mut shapes: Vec<_> = ict.shapes.iter().filter(|s| is_kept(&s.name)).cloned().collect();
    (shapes[0].name, shapes[1].name) = ("gape".into(), "kiss".into());
    let bare = mimique_rig::Rig::new(ict.mesh.clone(), shapes).unwrap();
    let (folder, mut warnings) = (tempfile::tempdir().unwrap(), Warnings::new());
    let [file, glb] = ["head.toml", "head.glb"].map(|name| folder.path().join(name));
    std::fs::write(&file, "[phonemes]\nAA = { gape = 0.5 }\nUW = 'kiss'\n").unwrap();
    let mut rig = bare.clone();
    setup::apply(&file, &mut rig, &mut warnings).unwrap();
    // None of these phones is stated, so each takes the shape of one that is alike.
    assert!(peak(&held(&actor(Some(&rig)), "AE"), "gape") > 0.45);
    assert!(peak(&held(&actor(Some(&rig)), "W"), "kiss") > 0.5);

    assert!(peak(&held(&actor(Some(&rig)), "S"), "gape") > 0.1);

    gltf::write(&glb, &rig, None, None, &mut warnings).unwrap();
    let stored =
        gltf::read_rig(&gltf::Document::open(&glb).unwrap(), &Default::default(), &mut warnings);
    setup::write(&file, &stored.unwrap()).unwrap();
    let mut again = bare;
    setup::apply(&file, &mut again, &mut warnings).unwrap();
    assert!(again.phonemes == rig.phonemes && warnings.is_empty(), "{warnings:?}");

    rig.phonemes = Some("AA = 'gap'".into());
    let error = Actor::new(Some(&rig), None, &mut warnings).err().unwrap().to_string();
    assert_eq!(error, "[phonemes]: AA drives \"gap\", which the rig lacks; did you mean \"gape\"?");
}

#[test]
fn a_slip_in_a_map_is_named() {
    for (text, expected) in [
        ("version = 2\nnew = 1", "line 1: it has version 2, and this Mimique reads 1; use a newer"),
        ("\nAX = { jawOpen = 1 }", "line 2: there is no phone \"AX\"; use one of AA AE"),
        ("perfer = ['arkit']", "did you mean \"prefer\"?"),
        ("prefer = ['arkti']", "no set \"arkti\"; did you mean \"arkit\"?"),
        ("AA = { jawOpen = 50 }", "\"jawOpen\" is 50; give a number from -10 to 10"),
        ("AA = { jawOpen = 0,5 }", "write numbers as 0.5"),
        ("AA = { face.jawOpen = 1 }", "in quotation marks"),
        ("AA = { jawOpne = 1 }", "did you mean \"jawOpen\"?"),
        ("AA = [{}, {}, {}]", "a list of two"),
        ("'P B' = {}\n'B M' = {}", "line 2: B has two shapes"),
    ] {
        let message = mapped(text, &mut Warnings::new()).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let mut warnings = Warnings::new();
    mapped("[sets.arkit]\nAA = { jawOpne = 1 }", &mut warnings).unwrap();
    assert!(warnings[0].message.contains("\"jawOpne\" drives nothing; did you mean \"jawOpen\"?"));
}

#[test]
fn a_version_1_emotion_draws_from_the_pool_for_its_sentence() {
    let emotions = Emotions::with_folder(&fixture("emotions-1")).unwrap();
    let act = |timing, emotion, kind| {
        let script = script(timing, kind, vec![cue(CueKind::Gesture("sniff".into()), 0..1, 1.0)]);
        let mut line = line(timing, emotion);
        line.script = Some(&script);
        let clip = ARKIT.perform(&line, &emotions, &at(30), &mut Warnings::new()).unwrap();
        assert!(peak(&clip, "browDownLeft") > 0.7 && peak(&clip, "eyeBlinkLeft") == 0.0);
        ["cheekPuff", "jawLeft", "mouthDimpleLeft"].map(|name| peak(&clip, name) > 0.3)
    };
    let (short, medium) = (timing("SIL 0.4, AA 0.5, SIL 0.5"), sentence());
    assert_eq!(act(&short, "smug", SentenceKind::Question), [true, false, true]);
    assert_eq!(act(&short, "smug", SentenceKind::Statement), [false, false, true]);
    assert_eq!(act(&medium, "smug", SentenceKind::Question), [false, true, true]);
    assert_eq!(act(&medium, "smug.faint", SentenceKind::Exclamation), [false, true, false]);
}

#[test]
fn a_fingerprint_follows_only_the_files_that_a_line_uses() {
    let utf16: Vec<u8> =
        "\u{feff}[pose]\r\nbrowDown = 1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let edited = emotion("Angry.TOML", utf16).unwrap();
    assert!(edited.check("angry.stern").is_err());
    let same =
        |name, script| edited.fingerprint_of(name, script) == EMOTIONS.fingerprint_of(name, script);
    let cues = vec![cue(CueKind::Emotion("angry".into()), 0..1, 1.0)];
    let script = script(&sentence(), SentenceKind::Statement, cues);
    assert!(same("sad", None) && !same("angry", None) && !same("sad", Some(&script)));
    assert_ne!(
        emotion("neutral.toml", "version = 1").unwrap().fingerprint("sad"),
        EMOTIONS.fingerprint("sad")
    );
}

#[test]
fn a_slip_in_an_emotion_is_named() {
    for (text, expected) in [
        ("", "odd.toml: it is empty"),
        ("version = 2", "odd.toml: line 1: it has version 2"),
        ("\n[poses]", "odd.toml: line 2: there is no key \"poses\"; did you mean \"pose\"?"),
        ("manner = { blink = 1 }", "did you mean \"blinks\"?"),
        ("[[clips]]\nlength = 'brief'\ncurves = {}", "use one of short, medium, long"),
        ("[[clips]]\nlength = 'short'", "lacks \"curves\""),
        ("gestures.x = { seconds = 0, curves = {} }", "from 0.05 to 60"),
        ("pose = { browDown = 80 }", "from -10 to 10"),
    ] {
        let message = emotion("odd.toml", text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(emotion("odd.txt", "").unwrap_err().problem().contains("no emotions"));
    let (emotions, mut warnings) =
        (emotion("odd.toml", "pose.browDwon = 1").unwrap(), Warnings::new());
    ARKIT.perform(&line(&sentence(), "odd"), &emotions, &at(30), &mut warnings).unwrap();
    assert!(
        warnings[0].message.ends_with("emotion odd drives nothing; did you mean \"browDown\"?")
    );
}
