//! Users' lexicons.

use mimique_words::{Language, Lexicon, Reader};

use crate::{bare, phones, words};

#[test]
fn a_lexicon_comes_first_and_lends_its_stems() {
    let text =
        "# Names\nKa’Thar K AH0 TH AA1 R\nR2-D2 = AA R T UW D IY T UW # a droid\ngeth /ɡɛθ/\n";
    let (language, lexicon) = (Language::default(), Lexicon::parse(text).unwrap());
    let reading = Reader { lexicon: Some(&lexicon), ..bare(&language) }
        .read("KA'THAR, R2-D2's geths")
        .unwrap();
    assert_eq!(words(&reading), "ka'thar r2-d2's geths");
    assert_eq!(phones(&reading), "K AH TH AA R, AA R T UW D IY T UW Z, G EH TH S");
    let stress: Vec<_> =
        reading.script.words[0].pronunciations[0].iter().map(|s| s.stressed).collect();
    assert_eq!(stress, [None, Some(false), None, Some(true), None]);
}

#[test]
fn every_way_of_writing_an_entry_means_the_same() {
    let expected = Lexicon::parse("tomato T AH0 M EY1 T OW0\ntomato T AH0 M AA1 T OW0").unwrap();
    for text in [
        "\u{feff};;; CMU\r\nTOMATO  T AH0 M EY1 T OW0\r\nTOMATO(2)  T AH0 M AA1 T OW0\r\n",
        "tomato\t0.99\t0.1\tt ə m ˈeɪ t oʊ\n\ntomato\t1.0\t0.1\tt ə m ˈɑː t əʊ",
        "word,pronunciation\n\"tomato\",\"/təˈmeɪtoʊ/\"\ntomato;[təˈmɑtoʊ];",
        "tomato = t ah0 m ey1 t ow0\ntomato=t ah0 m aa1 t ow0",
    ] {
        assert_eq!(Lexicon::parse(text).unwrap(), expected, "{text}");
    }
}

#[test]
fn a_bad_entry_is_named_by_its_line() {
    for (entry, problem) in [
        ("geth", "has no phones"),
        ("geth G EX TH", "\"EX\" is not a phone of ARPAbet"),
        ("geth GL EH TH", "\"GL\" is not a phone"),
        ("geth ɡ3θ", "\"3\" is not a phone of the IPA"),
        ("new york = nu jɔɹk", "more than a word"),
    ] {
        let error = Lexicon::parse(&format!("a AH\n{entry}")).unwrap_err();
        assert_eq!(error.place(), Some("line 2"));
        assert!(error.problem().contains(problem), "{error}");
    }
}
