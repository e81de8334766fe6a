//! Lines without a recording.

use mimique_speech::Phone;
use mimique_testkit::{data, program};
use mimique_words::{Language, Reader, Voice, estimate_timing};

use crate::{dictionary, read};

fn espeak() -> Option<Voice> {
    program("espeak-ng")?;
    Voice::find(None).unwrap()
}

#[test]
fn estimated_timing_rests_at_punctuation() {
    let timing = estimate_timing(&read("Bob, go home. Now").script);
    assert!(timing.phones.windows(2).all(|pair| pair[0].end == pair[1].start));
    let gaps: Vec<_> = timing.words.windows(2).map(|pair| pair[1].start - pair[0].end).collect();
    assert!(gaps[1] == 0.0 && 0.1 < gaps[0] && gaps[0] < gaps[2]);
    let silent = estimate_timing(&read("[sighs]").script);
    assert!(silent.duration() > 0.0 && silent.phones.iter().all(|phone| phone.phone == Phone::SIL));
}

#[test]
fn estimated_timing_is_about_as_long_as_real_speech() {
    let (Some(timit), Some(dictionary)) = (data("speech/timit"), dictionary()) else { return };
    let reader =
        Reader { language: &Language::default(), dictionary: Some(dictionary), lexicon: None };
    let speakers =
        timit.read_dir().unwrap().filter_map(|entry| entry.unwrap().path().read_dir().ok());
    let files = speakers.flatten().map(|entry| entry.unwrap().path());
    let mut errors = Vec::new();
    for file in files.filter(|file| file.extension().is_some_and(|end| end == "txt")) {
        let labels = std::fs::read_to_string(file.with_extension("phn")).unwrap();
        let starts: Vec<f64> =
            labels.lines().map(|row| row.split(' ').next().unwrap().parse().unwrap()).collect();
        let real = (starts[starts.len() - 1] - starts[1]) / 16_000.0;
        let words =
            estimate_timing(&reader.read(&std::fs::read_to_string(file).unwrap()).unwrap().script)
                .words;
        errors.push(((words[words.len() - 1].end - words[0].start) / real - 1.0).abs());
    }
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;
    println!("{} lines: mean error of length {mean:.3}", errors.len());
    assert!(errors.len() >= 80 && mean < 0.15);
}

#[test]
fn espeak_speaks_options_as_words_and_always_alike() {
    let Some(voice) = espeak() else { return };
    let wav = voice.speak("--version", "en").unwrap();
    assert!(wav.starts_with(b"RIFF") && wav.len() > 20_000);
    assert_eq!(wav, voice.speak("--version", "en").unwrap());
    assert!(voice.speak("", "en").unwrap().starts_with(b"RIFF"));
}

#[test]
fn espeak_speaks_the_language_or_says_that_it_cannot() {
    let Some(voice) = espeak() else { return };
    assert_ne!(voice.speak("Schön", "de-AT").unwrap(), voice.speak("Schön", "en").unwrap());
    assert!(
        voice.speak("a", "qqq").unwrap_err().problem().contains("can't speak the line in \"qqq\"")
    );
}

#[test]
fn a_piper_voice_needs_its_two_files() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("voice.onnx");
    assert_eq!(Voice::find(Some(&model)).unwrap_err().file(), Some(&*model));
    std::fs::write(&model, "").unwrap();
    assert!(Voice::find(Some(&model)).unwrap_err().advice().contains(".onnx.json"));
}
