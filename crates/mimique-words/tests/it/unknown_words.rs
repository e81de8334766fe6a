//! The dictionary, and the words that it lacks.

use mimique_testkit::data;
use mimique_words::{Dictionary, Language, Reader, Reading};

use crate::{dictionary, names, phones, read};

fn english(text: &str) -> Option<Reading> {
    let reader =
        Reader { language: &Language::default(), dictionary: Some(dictionary()?), lexicon: None };
    Some(reader.read(text).unwrap())
}

fn ways(reading: &Reading, word: usize) -> Vec<String> {
    reading.script.words[word].pronunciations.iter().map(|way| names(way)).collect()
}

#[test]
fn every_entry_of_the_dictionary_is_found() {
    let (Some(dictionary), Some(folder)) = (dictionary(), mimique_testkit::english()) else {
        return;
    };
    for line in std::fs::read_to_string(folder.join("cmudict-en-us.dict")).unwrap().lines() {
        let (word, phones) = line.split_once(' ').unwrap();
        let ways = dictionary.get(word.split('(').next().unwrap());
        assert!(ways.iter().any(|way| names(way) == phones), "{line}");
    }
    assert!(["", "zzzzz", "a(2)", "é"].iter().all(|word| dictionary.get(word).is_empty()));
}

#[test]
fn a_truncated_dictionary_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "a AH\ngo G OW\nthe DH").unwrap();
    assert_eq!(Dictionary::open(file.path()).unwrap_err().file(), Some(file.path()));
}

#[test]
fn the_aligner_is_offered_the_ways_that_people_say_it() {
    let Some(reading) = english("read US 101 'em") else { return };
    assert_eq!(ways(&reading, 0), ["R EH D", "R IY D"]);
    assert!(ways(&reading, 1).contains(&"Y UW EH S".into()));
    assert!(ways(&reading, 2).contains(&"AH".into()));
    assert!(ways(&reading, 3).iter().any(|way| way.ends_with("D AH N D")));
    assert!(reading.script.words.iter().all(|word| !word.guessed));
}

#[test]
fn unknown_words_are_derived() {
    let Some(reading) = english("ecommerce Selden's") else { return };
    assert!(reading.script.words.iter().all(|word| word.guessed));
    assert!(ways(&reading, 0)[0].ends_with("M ER S"), "{}", phones(&reading));
    assert_eq!(ways(&reading, 1)[0], "S EH L D AH N Z");
    assert_eq!(phones(&read("Selden's")), "S EH L D AH N Z");
}

#[test]
fn the_spellings_of_dialogue_are_understood() {
    for (text, expected) in [
        ("Nooooo, goood", "N OW, G UH D"),
        ("W-w-what", "W AH, W AH, W AH T"),
        ("sneakin' café", "S N IY K IH N, K AH F EY"),
        ("the NPC pfft", "DH AH, EH N P IY S IY, P F T"),
        ("dragon'll", "D R AE G AH N AH L"),
        ("uh-huh", "AH HH AH"),
    ] {
        let Some(reading) = english(text) else { return };
        assert_eq!(phones(&reading), expected);
    }
}

#[test]
fn other_languages_are_reported_but_nonsense_and_names_are_not() {
    let lab =
        |name: &str| std::fs::read_to_string(data(&format!("speech/varied/{name}.lab"))?).ok();
    for (text, reason) in [
        (lab("common_voice_ja_24511055"), Some("can't be pronounced")),
        (lab("13697_11991_000000"), Some("doesn't look like English")),
        (lab("cold_corpus"), None),
        (Some("'Twas brillig, and the slithy toves did gyre and gimble in the wabe".into()), None),
        (Some("Garrux, Thrallin, Zevrani, Morrigath: attack!".into()), None),
    ] {
        let Some(reading) = text.and_then(|text| english(&text)) else { return };
        let found = reading.unpronounceable;
        assert_eq!(found.is_some(), reason.is_some(), "{found:?}");
        assert!(found.zip(reason).is_none_or(|(found, reason)| found.contains(reason)));
    }
}
