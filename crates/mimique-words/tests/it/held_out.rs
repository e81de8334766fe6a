//! Derived pronunciations, measured on words taken out of the dictionary.

use mimique_speech::{Phone, Sound};
use mimique_words::{Dictionary, Language, Reader};

use crate::{dictionary, distance};

/// The shares of words that are right, of phones that are wrong, and of words whose lips are right.
fn score(reader: Reader, words: &[&str], truth: &Dictionary) -> [f64; 3] {
    let lips = |sounds: &[Sound]| -> Vec<bool> {
        let phones = sounds.iter().map(|sound| sound.phone);
        phones.filter(|p| p.is_bilabial() || p.is_labiodental()).map(Phone::is_bilabial).collect()
    };
    let (mut right, mut wrong, mut phones, mut lips_right) = (0, 0, 0, 0);
    for word in words {
        let (script, known) = (reader.read(word).unwrap().script, truth.get(word));
        let derived = &script.words[0].pronunciations[0];
        let (errors, length) =
            known.iter().map(|way| (distance(way, derived), way.len())).min().unwrap();
        (right, wrong, phones) =
            (right + usize::from(errors == 0), wrong + errors, phones + length);
        lips_right += usize::from(known.iter().any(|way| lips(way) == lips(derived)));
    }
    let shares = [(right, words.len()), (wrong, phones), (lips_right, words.len())];
    shares.map(|(part, whole)| part as f64 / whole as f64)
}

#[test]
fn held_out_words_are_mostly_right() {
    let (Some(truth), Some(folder)) = (dictionary(), mimique_testkit::english()) else { return };
    let text = std::fs::read_to_string(folder.join("cmudict-en-us.dict")).unwrap();
    let plain = text.lines().filter_map(|line| line.split(' ').next());
    let plain = plain.filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
    // The method's constants were chosen on the words halfway between these.
    let words: Vec<&str> = plain.skip(60).step_by(60).collect();
    let is_kept =
        |line: &&str| words.binary_search(&line.split([' ', '(']).next().unwrap()).is_err();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text.lines().filter(is_kept).collect::<Vec<_>>().join("\n")).unwrap();
    let (language, rest) = (Language::default(), Dictionary::open(file.path()).unwrap());
    assert!(words.iter().all(|word| rest.get(word).is_empty()));
    let [analogy, rules] = [Some(&rest), None].map(|dictionary| {
        score(Reader { language: &language, dictionary, lexicon: None }, &words, truth)
    });
    println!("{} words: by analogy {analogy:.3?}, by rules {rules:.3?}", words.len());
    assert!(analogy[0] > 0.65 && analogy[1] < 0.08 && analogy[2] > 0.98);
    assert!(rules[0] > 0.4 && rules[1] < 0.16 && rules[2] > 0.98);
}
