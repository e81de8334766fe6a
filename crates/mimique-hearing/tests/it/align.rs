use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use mimique_core::{ErrorKind, Progress};
use mimique_hearing::{Alignment, Audio, Mismatch, Model};
use mimique_speech::{Phone, Sound, Timing};
use mimique_testkit::{data, english, seeded};
use proptest::prelude::*;

use crate::support::*;

fn assert_trusted(alignment: &Alignment) {
    assert_eq!(alignment.mismatch, None);
    assert!(alignment.confidence > Alignment::DOUBTFUL, "{}", alignment.confidence);
}

fn names(timing: &Timing) -> String {
    spoken(timing).iter().map(|phone| phone.phone.name()).collect::<Vec<_>>().join(" ")
}

#[test]
fn onsets_are_near_those_that_phoneticians_marked() {
    let Some(english) = English::get() else { return };
    let mut errors = Vec::new();
    for speaker in ["timit/dr1-fvmh0", "timit/dr2-marc0"] {
        let Some(lines) = lines(speaker) else { return };
        for line in lines {
            let found = spoken(&english.align(&line.samples, &line.text).timing);
            let labels = std::fs::read_to_string(line.path.with_extension("phn")).unwrap();
            for label in labels.lines().map(|label| label.split(' ').collect::<Vec<_>>()) {
                let start = label[0].parse::<f64>().unwrap() / RATE as f64;
                // These are seldom changed or dropped in running speech.
                let name = label[2].trim_end_matches("cl");
                if ["m", "s", "sh", "f", "w", "ay", "kcl", "pcl"].contains(&label[2]) {
                    let same = found.iter().filter(|found| Some(found.phone) == Phone::named(name));
                    errors.push(same.map(|found| (found.start - start).abs()).fold(0.1, f64::min));
                }
            }
        }
    }
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;
    assert!(errors.len() > 100 && mean < 0.014, "{mean} over {}", errors.len());
}

#[test]
fn digital_zeros_and_gain_only_shift_the_times() {
    let (Some(english), Some(line)) = (English::get(), line()) else { return };
    let plain = english.align(&line.samples, &line.text);
    assert_trusted(&plain);
    let zeros = vec![0.0; 3 * RATE + 37];
    let quiet = line.samples.iter().map(|sample| sample / 64.0).collect();
    let padded = english.align(&[zeros.clone(), quiet, zeros.clone()].concat(), &line.text);
    assert_eq!(names(&plain.timing), names(&padded.timing));
    for (a, b) in spoken(&plain.timing).iter().zip(spoken(&padded.timing)) {
        assert!((a.start + seconds(&zeros) - b.start).abs() < 0.001, "{a:?} {b:?}");
    }
}

#[test]
fn the_rate_and_the_voices_height_leave_the_timing_alone() {
    let (Some(english), Some(line)) = (English::get(), line()) else { return };
    let (folder, words) = (tempfile::tempdir().unwrap(), english.words(&line.text));
    let plain = english.align(&line.samples, &line.text).timing;
    for (flags, speed, tolerance) in [
        ("-ar 8000", 1.0, 0.010),
        ("-ar 24000", 1.0, 0.001),
        ("-ar 48000", 1.0, 0.001),
        ("-af asetrate=25600", 1.6, 0.020),
        ("-af asetrate=12000", 0.75, 0.020),
    ] {
        let Some(path) = ffmpeg(&line.path, flags, folder.path(), "line.wav") else { return };
        let mut found = english.align_words(&Audio::read(path).unwrap(), &words);
        assert_trusted(&found);
        found.timing.words.iter_mut().for_each(|word| word.start *= speed);
        let distance = distance(&plain, &found.timing, 0.0);
        assert!(distance < tolerance, "{flags}: {distance}");
    }
}

#[test]
fn the_mouth_rests_through_room_tone() {
    let (Some(english), Some(hello)) = (English::get(), espeak("Hello", "-v en-us")) else {
        return;
    };
    let mut samples = room_tone(3.0, 0.002);
    samples[RATE..].iter_mut().zip(hello).for_each(|(sum, sample)| *sum += sample);
    let found = english.align(&samples, "Hello");
    assert_trusted(&found);
    let word = &found.timing.words[0];
    assert!((0.95..1.1).contains(&word.start) && word.end < 1.7, "{word:?}");
}

#[test]
fn synthetic_voices_are_trusted() {
    let Some(english) = English::get() else { return };
    let text = "Bring me thirty three things before the moon comes up";
    for flags in ["-v en-us", "-v en-us+f3 -p 90", "-v en-us -s 260"] {
        let Some(samples) = espeak(text, flags) else { return };
        let found = english.align(&samples, text);
        assert_trusted(&found);
        assert_eq!(names(&found.timing).matches("TH").count(), 3);
    }
}

#[test]
fn a_held_vowel_is_one_long_phone() {
    let Some(english) = English::get() else { return };
    let found = english.align(&vowel(3.0, 130.0, [730.0, 1090.0, 2440.0]), "ah");
    assert_eq!((names(&found.timing).as_str(), found.mismatch), ("AA", None));
    assert!(found.timing.words[0].end - found.timing.words[0].start > 2.9);
}

#[test]
fn the_variant_that_was_said_is_chosen_and_keeps_its_stress() {
    let (Some(english), Some(line)) = (English::get(), line()) else { return };
    let mut words = english.words(&line.text);
    let shook = words.iter().position(|word| word.text == "shook").unwrap();
    words[shook] = word("shook", &["M AA L", "SH UH K", "F IY N"]);
    words[shook].pronunciations[1][1] = Sound { phone: Phone::UH, stressed: Some(true) };
    let timing = english.align_words(&mono(&line.samples), &words).timing;
    assert!(names(&timing).contains("SH UH K"));
    let stressed = timing.phones.iter().filter(|phone| phone.stressed.is_some());
    assert!(stressed.map(|phone| phone.phone).eq([Phone::UH]));
}

#[test]
fn a_word_without_a_pronunciation_is_recognised_in_its_place() {
    let (Some(english), Some(line)) = (English::get(), line()) else { return };
    let plain = english.align(&line.samples, &line.text).timing;
    let found = english.align(&line.samples, &line.text.replace("evening", "qqq"));
    assert_trusted(&found);
    assert!(distance(&plain, &found.timing, 0.0) < 0.03);
    let word = found.timing.words.iter().find(|word| word.text == "qqq").unwrap();
    let inside = |time: &f64| (word.start..word.end).contains(time);
    assert!(found.timing.phones.iter().map(|phone| phone.start).filter(inside).count() >= 3);
}

#[test]
fn a_noisy_take_of_spontaneous_speech_is_aligned() {
    let Some(english) = English::get() else { return };
    let Some(path) = data("speech/varied/cold_corpus.wav") else { return };
    let words = english.words(&std::fs::read_to_string(path.with_extension("lab")).unwrap());
    let found = english.align_words(&Audio::read(path).unwrap(), &words);
    assert!(found.confidence > Alignment::DOUBTFUL, "{found:?}");
    // A spectrogram shows room tone, and then the hiss of "corpus" and "pause".
    for (time, phone) in [(0.9, Phone::SIL), (3.5, Phone::S), (21.56, Phone::Z)] {
        assert_eq!(phone_at(&found.timing, time), phone, "{time}");
    }
}

#[test]
fn right_transcripts_are_trusted_and_wrong_ones_are_flagged() {
    let (Some(english), Some(lines)) = (English::get(), lines("arctic/slt")) else { return };
    for pair in lines.windows(2) {
        assert_trusted(&english.align(&pair[0].samples, &pair[0].text));
        let wrong = english.align(&pair[0].samples, &pair[1].text);
        assert_eq!(wrong.mismatch, Some(Mismatch::Different), "{}", pair[1].text);
        assert!(wrong.confidence < Alignment::DOUBTFUL);
    }
}

#[test]
fn words_that_were_not_said_are_named() {
    let (Some(english), Some(line)) = (English::get(), line()) else { return };
    let found = english.align(&line.samples, &line.text.replace("two men", "two large purple men"));
    let Some(Mismatch::Unspoken { words, time }) = &found.mismatch else { panic!("{found:?}") };
    assert_eq!(words, &["large", "purple"]);
    let message = found.mismatch.as_ref().unwrap().to_string();
    assert_eq!(message, format!("\"large purple\" isn't heard at {time:.2} s"));
    let plain = english.align(&line.samples, &line.text);
    assert_eq!(found.timing.phones.len(), plain.timing.phones.len());
    assert!(found.confidence < plain.confidence);
}

#[test]
fn speech_that_was_not_written_still_has_phones() {
    let (Some(english), Some(line)) = (English::get(), line()) else { return };
    let plain = english.align(&line.samples, &line.text).timing;
    let found = english.align(&line.samples, &line.text.replace("shook hands", ""));
    let Some(Mismatch::Unwritten { start, end }) = found.mismatch else { panic!("{found:?}") };
    let [.., shook, hands] = &plain.words[..] else { panic!() };
    assert!((start - shook.start).abs() < 0.1 && (end - hands.end).abs() < 0.15, "{start} {end}");
    assert_eq!(phone_at(&found.timing, shook.start + 0.06), Phone::SH);
}

#[test]
fn silence_gives_only_silence() {
    let Some(english) = English::get() else { return };
    let mut clicks = room_tone(2.0, 0.001);
    clicks[9000] = 0.9;
    let hum = (0..2 * RATE).map(|at| 0.004 * (at as f32 * 0.0471).sin()).collect();
    let gated = [room_tone(1.0, 0.01), vec![0.0; RATE], room_tone(1.0, 0.01)].concat();
    let steady = [vec![], vec![0.1], vec![0.0; RATE], vec![0.3; RATE], room_tone(2.0, 0.05)];
    for (index, samples) in steady.into_iter().chain([clicks, hum, gated]).enumerate() {
        let found = english.align(&samples, "Is anybody there");
        assert_eq!((found.mismatch, found.confidence), (Some(Mismatch::Silent), 0.0), "{index}");
        let audio = mono(&samples);
        for timing in [found.timing, english.recognize(&audio), mimique_hearing::estimate(&audio)] {
            assert_eq!(names(&timing), "", "{index}");
        }
    }
}

/// A minute and a half, with a long silence, a line that the text lacks, and a passage of text
/// that isn't spoken and is longer than a window is offered.
#[test]
fn a_long_take_keeps_its_place() {
    let (Some(english), Some(lines)) = (English::get(), lines("arctic/slt")) else { return };
    let (mut samples, mut words, mut expected) = (Vec::new(), Vec::new(), Vec::new());
    for (index, line) in lines[..24].iter().enumerate() {
        if index == 5 {
            samples.extend(room_tone(25.0, 0.0005));
        }
        if index == 12 {
            words.extend(english.words(&"purple monkeys juggle enormous vegetables ".repeat(15)));
        }
        if index != 8 {
            let alone = english.align(&line.samples, &line.text).timing.words;
            let starts = alone.iter().map(|word| seconds(&samples) + word.start);
            expected.extend((words.len()..).zip(starts));
            words.extend(english.words(&line.text));
        }
        samples.extend(&line.samples);
    }
    let (audio, last) = (mono(&samples), Arc::new(AtomicU64::new(0)));
    let found = english.align_words(&audio, &words);
    let near =
        |(word, start): &&(usize, f64)| (found.timing.words[*word].start - start).abs() < 0.05;
    let near = expected.iter().filter(near).count();
    assert!(near * 100 >= expected.len() * 95, "{near} of {}", expected.len());
    assert!(matches!(found.mismatch, Some(Mismatch::Unspoken { .. })), "{:?}", found.mismatch);

    let seen = last.clone();
    let progress = Progress::new(move |_, done, total| seen.store(100 * done / total, Relaxed));
    assert_eq!(english.model.align(&audio, &words, &progress).unwrap(), found);
    assert_eq!(last.load(Relaxed), 100);
    progress.cancel();
    let error = english.model.align(&audio, &words, &progress).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
}

#[test]
fn a_damaged_model_is_named() {
    let Some(folder) = english() else { return };
    let copy = tempfile::tempdir().unwrap();
    let names = [
        "feat.params",
        "mdef",
        "means",
        "variances",
        "transition_matrices",
        "sendump",
        "en-us-phone.lm.bin",
    ];
    for name in names {
        let (path, bytes) = (copy.path().join(name), std::fs::read(folder.join(name)).unwrap());
        assert_eq!(Model::load(copy.path()).unwrap_err().file(), Some(&*path));
        std::fs::write(&path, &bytes[..bytes.len() / 4]).unwrap();
        let error = Model::load(copy.path()).unwrap_err();
        assert!(error.file() == Some(&path) && error.advice().contains("fetch english"), "{error}");
        std::fs::write(&path, bytes).unwrap();
    }
    Model::load(copy.path()).unwrap();
}

proptest! {
    #![proptest_config(seeded(48))]

    /// `align_words` and `recognize` assert that the timing is whole.
    #[test]
    fn any_words_over_any_scrap_of_speech_give_a_whole_timing(
        start in 0usize..40_000,
        length in 0usize..12_000,
        spellings in prop::collection::vec(
            prop::collection::vec(prop::collection::vec(0usize..40, 0..6), 0..3),
            0..8,
        ),
    ) {
        let (Some(english), Some(line)) = (English::get(), line()) else { return Ok(()) };
        let mut words = vec![word("word", &["AA"]); spellings.len()];
        for (word, variants) in words.iter_mut().zip(spellings) {
            let sounds = |phones: Vec<usize>| phones.iter().map(|&at| Phone::ALL[at].into()).collect();
            word.pronunciations = variants.into_iter().map(sounds).collect();
        }
        let audio = mono(&line.samples[start..start + length]);
        english.align_words(&audio, &words);
        english.recognize(&audio);
    }
}
