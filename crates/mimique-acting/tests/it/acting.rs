//! Gestures, emotions, tags, seeds and the artist's curves.

use glam::EulerRot;
use mimique_acting::Line;
use mimique_core::Warnings;
use mimique_rig::{Clip, Curve, Key, Owner};
use mimique_speech::{Cue, CueKind, Prosody, SentenceKind};

use crate::support::*;

/// The head's degrees to the left, and down.
fn head(clip: &Clip, time: f64) -> [f64; 2] {
    let (left, down, _) = clip.head_at(time).rotation.to_euler(EulerRot::YXZ);
    [left.to_degrees(), down.to_degrees()]
}

/// The sentence with one tag, and no gestures but that tag's.
fn tagged(cue: Cue) -> mimique_core::Result<Clip> {
    let (timing, mut options) = (sentence(), at(30));
    let script = script(&timing, SentenceKind::Statement, vec![cue]);
    let mut line = Line::new("line", &timing);
    (line.script, options.gestures) = (Some(&script), 0.0);
    ARKIT.perform(&line, &EMOTIONS, &options, &mut Warnings::new())
}

fn middle_of(word: usize) -> f64 {
    let word = &sentence().words[word];
    (word.start + word.end) / 2.0
}

#[test]
fn a_new_seed_rerolls_the_acting_and_leaves_the_mouth_alone() {
    let Some(rig) = ict() else { return };
    let (timing, on_rig) = (sentence(), actor(Some(rig)));
    for (actor, emotion) in [&*ARKIT, &on_rig]
        .into_iter()
        .flat_map(|a| EMOTIONS.names().into_iter().map(move |e| (a, e)))
    {
        let mut line = line(&timing, &emotion);
        let first = perform(actor, &line, &at(30));
        assert_eq!(first, perform(actor, &line, &at(30)));
        line.seed = 1;
        let second = perform(actor, &line, &at(30));
        assert_ne!(first.head, second.head);
        let changed = first.curves.iter().zip(&second.curves).filter(|pair| pair.0 != pair.1);
        let changed: Vec<_> = changed.map(|pair| &pair.0.name).collect();
        assert!(changed.len() >= 4, "{emotion}");
        assert!(
            changed.iter().all(|n| ["eye", "brow", "cheekSquint"].iter().any(|s| n.starts_with(s))),
            "{changed:?}"
        );
        line.id = "another";
        assert_ne!(second.head, perform(actor, &line, &at(30)).head);
    }
}

#[test]
fn the_artists_curves_survive_exactly() {
    let timing = sentence();
    let mut line = line(&timing, "happy");
    let mut edited = perform(&ARKIT, &line, &at(30));
    let keys = vec![Key::new(-1.0, 0.1, 0.0, 0.3), Key::new(1.0 / 3.0, 1.7, -2.0, 5.0)];
    let mut owned =
        ["browInnerUp", "mouthSmile_L", "tail"].map(|name| Curve::new(name, keys.clone()));
    owned.iter_mut().for_each(|curve| curve.owner = Owner::Artist);
    edited.curves.retain(|curve| curve.name != "browInnerUp");
    edited.curves.extend(owned.clone());
    edited.curves[0].keys.clone_from(&keys);
    (line.previous, line.seed) = (Some(&edited), 5);
    let again = perform(&ARKIT, &line, &at(30));
    owned.iter().for_each(|curve| assert_eq!(again.curve(&curve.name), Some(curve)));
    assert!(again.curve("mouthSmileLeft").is_none(), "it would compete with mouthSmile_L");
    assert_ne!(again.curves[0].keys, keys);
}

#[test]
fn the_head_nods_and_the_brows_rise_where_the_voice_does() {
    let timing =
        timing("SIL 0.5, T AH T AH T AH T AH T AH T, AA 0.15, T AH T AH T AH T AH T AH, SIL 0.7");
    let Some(accent) = timing.phones.iter().find(|p| p.end - p.start > 0.14 && p.start > 1.0)
    else {
        panic!()
    };
    let is_accent = |step: usize| (accent.start..accent.end).contains(&(step as f64 / 100.0));
    let track =
        |usual, high| (0..320).map(|step| if is_accent(step) { high } else { usual }).collect();
    let prosody = Prosody { loudness: track(-26.0, -18.0), pitch: track(110.0, 160.0) };
    let (mut nod, mut brows) = (0.0, 0.0);
    for seed in 0..20 {
        let mut line = Line::new("line", &timing);
        (line.prosody, line.seed) = (Some(&prosody), seed);
        let (clip, time) = (perform(&ARKIT, &line, &at(30)), accent.start + 0.07);
        nod += (head(&clip, time)[1] - head(&clip, time - 0.22)[1]) / 20.0;
        brows +=
            (value(&clip, "browOuterUpLeft", time) - value(&clip, "browOuterUpLeft", 0.9)) / 20.0;
    }
    assert!(nod > 1.5 && brows > 0.15, "{nod} {brows}");
}

#[test]
fn blinks_shut_on_a_frame_and_favour_pauses() {
    let phrase = "T AA 0.2 T AA 0.2 T AA 0.2 T AA 0.2 T AA 0.2, SIL 0.4, ";
    let timing = timing(&format!("SIL 0.4, {}SIL", phrase.repeat(40)));
    let clip = perform(&ARKIT, &line(&timing, "surprised"), &at(24));
    let shut: Vec<f64> =
        frames(&clip).filter(|&t| value(&clip, "eyeBlinkLeft", t) > 0.985).collect();
    assert!(shut.iter().all(|&time| value(&clip, "eyeWideLeft", time) < 0.04));
    // Pauses are under a quarter of the time.
    let in_pauses = shut.iter().filter(|&time| time % 1.8 < 0.4).count();
    assert!(shut.len() > 10 && 2 * in_pauses > shut.len(), "{in_pauses} of {}", shut.len());
}

#[test]
fn the_eyes_stay_on_the_listener_as_the_head_turns() {
    let clip = tagged(cue(CueKind::Curve("headLeft".into()), 2..5, 12.0)).unwrap();
    let time = middle_of(3);
    assert!((head(&clip, time)[0] - 12.0).abs() < 0.11);
    for (name, expected) in
        [("InLeft", 0.34), ("OutRight", 0.34), ("OutLeft", 0.0), ("InRight", 0.0)]
    {
        assert!((value(&clip, &format!("eyeLook{name}"), time) - expected).abs() < 0.011);
    }
}

#[test]
fn each_emotion_has_its_signs_in_proportion_and_ends_at_rest() {
    let timing = sentence();
    for (emotion, signs) in [
        ("happy", ["mouthSmileLeft", "cheekSquintRight"]),
        ("sad", ["browInnerUp", "mouthFrownLeft"]),
        ("angry", ["browDownLeft", "browDownRight"]),
        ("afraid", ["browInnerUp", "mouthStretchLeft"]),
        ("disgusted", ["noseSneerLeft", "mouthFrownRight"]),
        ("surprised", ["browOuterUpLeft", "browInnerUp"]),
        ("Flirting", ["mouthSmileLeft", "browOuterUpLeft"]),
    ] {
        let mut line = line(&timing, emotion);
        let [none, half, full] = [0.0, 0.5, 1.0].map(|intensity| {
            line.intensity = intensity;
            perform(&ARKIT, &line, &at(30))
        });
        for sign in signs {
            let mean = |clip| frames(clip).map(|t| value(clip, sign, t)).sum::<f64>() / 100.0;
            let [half, full] = [&half, &full].map(|clip| mean(clip) - mean(&none));
            assert!(
                full > 0.25 && (half / full - 0.5).abs() < 0.1,
                "{emotion} {sign} {half} {full}"
            );
        }
        for curve in &full.curves {
            assert!(curve.value_at(0.0) < 1e-6 && curve.value_at(9.0) < 1e-6, "{}", curve.name);
        }
    }
}

#[test]
fn a_question_ends_with_raised_brows() {
    let timing = sentence();
    for seed in 0..8 {
        let [statement, question] = [SentenceKind::Statement, SentenceKind::Question].map(|kind| {
            let script = script(&timing, kind, Vec::new());
            let mut line = Line::new("line", &timing);
            (line.script, line.seed) = (Some(&script), seed);
            value(&perform(&ARKIT, &line, &at(30)), "browInnerUp", middle_of(6))
        });
        assert!(question > statement + 0.15);
    }
}

#[test]
fn tags_act_over_their_words() {
    let clip = tagged(cue(CueKind::Emotion("angry.stern".into()), 3..5, 0.5)).unwrap();
    let brow = |word| value(&clip, "browDownLeft", middle_of(word));
    assert!(brow(0) < 0.011 && (brow(4) - 0.3).abs() < 0.011 && brow(6) < 0.011);

    let clip = tagged(cue(CueKind::Curve("cheek_puff".into()), 3..4, 0.7)).unwrap();
    let puff = |word| value(&clip, "cheekPuff", middle_of(word));
    assert!(puff(0) < 0.011 && (puff(3) - 0.7).abs() < 0.011 && puff(6) < 0.011);

    let [plain, strong] =
        [0.0, 1.0].map(|amount| tagged(cue(CueKind::Emphasis, 3..4, amount)).unwrap());
    let time = middle_of(3) - 0.02;
    assert!(value(&strong, "jawOpen", time) > 1.15 * value(&plain, "jawOpen", time));
    assert!(
        plain.head.is_empty()
            && head(&strong, time)[1] > 2.5
            && value(&strong, "browInnerUp", time) > 0.25
    );

    let clip = tagged(cue(CueKind::Gesture("wink".into()), 7..7, 1.0)).unwrap();
    assert!(peak(&clip, "eyeBlinkLeft") > 0.98 && peak(&clip, "eyeBlinkRight") == 0.0);
    assert!(value(&clip, "eyeBlinkLeft", middle_of(5)) < 0.011);

    let clip = tagged(cue(CueKind::Gesture("nod".into()), 0..5, 1.0)).unwrap();
    let down: Vec<bool> = frames(&clip).map(|time| head(&clip, time)[1] > 5.0).collect();
    assert_eq!(down.windows(2).filter(|pair| pair == &[false, true]).count(), 3);
}

#[test]
fn an_unknown_name_gives_its_place_and_a_suggestion() {
    for (kind, expected) in [
        (CueKind::Emotion("agnry".into()), "no emotion \"agnry\"; did you mean \"angry\"?"),
        (CueKind::Emotion("angry.strn".into()), "did you mean \"angry.stern\"?"),
        (CueKind::Emotion("furious".into()), "did you mean \"angry.furious\"?"),
        (CueKind::Emotion("bored".into()), "use one of afraid, angry, disgusted, flirting, happy"),
        (CueKind::Gesture("winc".into()), "no gesture \"winc\"; did you mean \"wink\"?"),
        (CueKind::Curve("mouthSmlie".into()), "did you mean \"mouthSmile\"?"),
    ] {
        let message = tagged(cue(kind, 0..0, 1.0)).unwrap_err().to_string();
        assert!(
            message.starts_with("line 2, column 7: ") && message.contains(expected),
            "{message}"
        );
    }
    assert!(tagged(cue(CueKind::Emphasis, 0..1, 50.0)).unwrap_err().advice().contains("0 to 3"));
}
