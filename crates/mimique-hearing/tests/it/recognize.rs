use mimique_hearing::Audio;
use mimique_speech::{Phone, TimedPhone};
use mimique_testkit::data;

use crate::support::*;

/// How many of the closures in `these` overlap one in `those`, and how many there are.
fn overlapped(these: &[TimedPhone], those: &[TimedPhone]) -> [usize; 2] {
    let shut = |phone: &&TimedPhone| phone.phone.is_bilabial();
    let met =
        |a: &&TimedPhone| those.iter().filter(shut).any(|b| a.start < b.end && b.start < a.end);
    [these.iter().filter(shut).filter(met).count(), these.iter().filter(shut).count()]
}

/// The lines are joined into a take that spans several windows.
#[test]
fn most_closures_are_found_and_most_of_those_reported_are_real() {
    let Some(english) = English::get() else { return };
    let (mut hits, mut real, mut right, mut reported) = (0, 0, 0, 0);
    for speaker in ["arctic/bdl", "arctic/slt"] {
        let Some(lines) = lines(speaker) else { return };
        let text: String = lines.iter().map(|line| line.text.as_str()).collect();
        let samples: Vec<_> = lines.into_iter().flat_map(|line| line.samples).collect();
        let truth = english.align(&samples, &text).timing.phones;
        let found = english.recognize(&mono(&samples)).phones;
        let ([a, b], [c, d]) = (overlapped(&truth, &found), overlapped(&found, &truth));
        (hits, real, right, reported) = (hits + a, real + b, right + c, reported + d);
    }
    assert!(real > 100 && hits * 10 >= real * 8, "{hits} of {real}");
    assert!(right * 10 >= reported * 7, "{right} of {reported}");
}

#[test]
fn other_languages_get_syllables_at_a_speakers_pace() {
    let Some(english) = English::get() else { return };
    // The vowels, and the sounds of P, B and M, are counted from the transcripts.
    for (name, vowels, closures) in
        [("common_voice_ja_24511055.mp3", 27.0, 5), ("13697_11991_000000.opus", 85.0, 24)]
    {
        let Some(path) = data(&format!("speech/varied/{name}")) else { return };
        let phones = english.recognize(&Audio::read(path).unwrap()).phones;
        let count = |kind: fn(Phone) -> bool| phones.iter().filter(|at| kind(at.phone)).count();
        let (found, shut) = (count(Phone::is_vowel), count(Phone::is_bilabial));
        assert!((0.7..1.3).contains(&(found as f64 / vowels)), "{name}: {found}");
        assert!((closures / 2..=closures * 2).contains(&shut), "{name}: {shut}");
    }
}

#[test]
fn a_held_vowel_is_one_steady_shape() {
    let Some(english) = English::get() else { return };
    for (formants, alike) in [
        ([730.0, 1090.0, 2440.0], &[Phone::AA, Phone::AO, Phone::AW, Phone::AY][..]),
        ([270.0, 2290.0, 3010.0], &[Phone::IY, Phone::Y]),
    ] {
        let tone = room_tone(0.5, 0.0005);
        let audio = mono(&[&tone[..], &vowel(3.0, 130.0, formants), &tone].concat());
        for timing in [english.recognize(&audio), mimique_hearing::estimate(&audio)] {
            let held = timing.phones.iter().find(|phone| phone.start < 0.7 && phone.end > 3.3);
            assert!(held.is_some_and(|held| alike.contains(&held.phone)), "{timing:?}");
        }
    }
}

#[test]
fn the_mouth_rests_until_speech_starts() {
    let (Some(english), Some(hello)) = (English::get(), espeak("Hello", "-v en-us")) else {
        return;
    };
    let mut samples = room_tone(3.0, 0.002);
    samples[RATE..].iter_mut().zip(hello).for_each(|(sum, sample)| *sum += sample);
    let audio = mono(&samples);
    for timing in [english.recognize(&audio), mimique_hearing::estimate(&audio)] {
        let phones = spoken(&timing);
        assert!((0.92..1.15).contains(&phones[0].start), "{phones:?}");
        assert!(phones.last().unwrap().end < 1.8 && phones.iter().any(|at| at.phone.is_vowel()));
    }
}
